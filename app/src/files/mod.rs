//! The disk: opening whatever a person names, and writing without ever spoiling what was there.

mod claim;
mod export;
mod flame;
mod growing;
mod indexing;
mod known;
mod load;
mod outputs;
mod private;
mod recovery;
mod save;
mod sessions;
#[cfg(unix)]
mod spill;
mod watch;

pub use export::{Export, ExportFormat};
pub use indexing::{Checked, InPlace, Indexing};
pub use known::{KnownFile, is_same_file};
pub use load::{Content, Location, bag_folder, load, open_input, parse_scenario};
pub use outputs::Outputs;
pub use recovery::{Abandoned, Keeper, abandoned_recoveries, load_recovery, remove_recovery};
pub use save::{OutputKind, save_session, write_session, write_whole};
pub use sessions::{
    LoadedRun, LoadedRuns, SavedRun, SavedRuns, is_session, load_beginning, load_runs, load_runs_checked, save_runs,
};
pub use watch::{Follower, Polled, Watcher};

/// A file with no name, for what may be large. Many systems keep `/tmp` in memory, and have `/var/tmp` for this.
fn temporary_file() -> std::io::Result<std::fs::File> {
    let large = std::path::Path::new("/var/tmp");
    let is_for_large = cfg!(unix) && std::env::var_os("TMPDIR").is_none() && large.is_dir();
    if is_for_large { tempfile::tempfile_in(large) } else { tempfile::tempfile() }
}

/// The memory for runs that are looked at here and there, as in the window. It holds about 12 million records.
pub const MEMORY_FOR_BROWSING: usize = 128 << 20;
/// The memory for runs that are read from end to end, which is as quick from a file.
pub const MEMORY_FOR_SCANNING: usize = 8 << 20;

/// From now on, runs that outgrow so many bytes go on in temporary files. On Windows they stay in memory.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn spill_runs_past(bytes: usize) {
    #[cfg(unix)]
    {
        spill::MEMORY_BYTES.store(bytes, std::sync::atomic::Ordering::Relaxed);
        crate::trace::packed::store_chunks_with(spill::store);
    }
}

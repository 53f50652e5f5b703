//! The disk: opening whatever a person names, and writing without ever spoiling what was there.

mod claim;
mod export;
mod flame;
mod growing;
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
pub use known::{KnownFile, is_same_file};
pub use load::{Content, Location, bag_folder, load, open_input, parse_scenario};
pub use outputs::Outputs;
pub use recovery::{Abandoned, Keeper, abandoned_recoveries, load_recovery, remove_recovery};
pub use save::{OutputKind, save_session, write_whole};
pub use sessions::{LoadedRun, LoadedRuns, SavedRun, SavedRuns, is_session, load_beginning, load_runs, save_runs};
pub use watch::{Follower, Polled, Watcher};

/// From now on, runs that outgrow a fixed share of memory go on in temporary files. On Windows they stay in memory.
pub fn spill_large_runs() {
    #[cfg(unix)]
    crate::trace::packed::store_chunks_with(spill::store);
}

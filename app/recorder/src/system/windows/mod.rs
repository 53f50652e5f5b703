//! Windows.

mod clock;
mod console;
mod processes;

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;

pub use self::clock::{CLOCK_NAME, CPU_TIME_RESOLUTION, TIMER_RESOLUTION, now, time_awake};
pub use self::console::close_own_console;
pub use self::processes::{Exits, Job, exit_of, signal_name};
use super::{Activity, Exit, StopRequest, Thread};
use crate::folder::{CONTROL, PREFIX};

/// Windows has no such limit.
pub fn survive_file_size_limit() {}

static HAS_HAD_CTRL_C: AtomicBool = AtomicBool::new(false);

pub fn catch_stop_requests(_may_ignore: bool, hear: fn(StopRequest)) -> io::Result<()> {
    let handler = move || {
        HAS_HAD_CTRL_C.store(true, Ordering::Relaxed);
        hear(StopRequest::Interrupt);
    };
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

pub fn exit_of_zombie(_pid: u32) -> Option<Exit> {
    None
}

/// Whether a file could not be removed only because another process has it open.
pub fn is_in_use(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32)
}

/// The temporary folder is the user's own already.
pub fn keep_private(_folder: &mut tempfile::Builder<'_, '_>) {}

/// So is the cache.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn free_start_of(_path: &Path, _length: u64) {}

pub fn activity(_thread: Thread) -> Activity {
    Activity::Unknown
}

pub fn writes_of(_pid: u32, _ours: &Path) -> Option<(u64, u64)> {
    None
}

/// Nothing of ours outlives us to remove the folder of a recording that was killed, so a later one does.
fn sweep_up_beside(sign_of_life: &Path) -> Option<()> {
    // A recording that is being closed has no sign of life either.
    const LEFT_FOR: Duration = Duration::from_secs(24 * 3600);
    for entry in fs::read_dir(sign_of_life.parent()?.parent()?).ok()?.flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.path().join(CONTROL).is_file()
            && !entry.path().join(sign_of_life.file_name()?).exists()
            && age().is_some_and(|age| age > LEFT_FOR)
        {
            // Its program may still be running, with a file open.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Some(())
}

/// Keeps a file that tells the probes that we are there. The system removes it when we end, even if we are killed.
pub struct Janitor(Option<File>);

impl Janitor {
    pub fn start(sign_of_life: &Path, _remove: &[&Path]) -> io::Result<Self> {
        sweep_up_beside(sign_of_life);
        const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
        let file =
            File::options().write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(sign_of_life)?;
        Ok(Self(Some(file)))
    }

    pub fn remove_sign_of_life(&mut self) {
        self.0.take();
    }
}

/// Ctrl+C goes to every process of a console.
pub struct Witness;

impl Witness {
    pub fn start() -> Self {
        Self
    }

    pub fn was_signalled(&mut self) -> bool {
        HAS_HAD_CTRL_C.load(Ordering::Relaxed)
    }
}

/// Windows does not stop a job.
pub struct Resumptions;

impl Resumptions {
    pub fn watch() -> Self {
        Self
    }

    pub fn has_resumed(&self) -> bool {
        false
    }
}

//! Windows.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Activity, Exit, StopRequest, Thread};

/// By how much a wait with a timeout usually overruns: one tick of the system's timer.
pub const TIMER_RESOLUTION: Duration = Duration::from_millis(16);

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

pub fn exit_of(status: ExitStatus) -> Exit {
    Exit::Status(status.code().unwrap_or(1))
}

pub fn exit_of_zombie(_pid: u32) -> Option<Exit> {
    None
}

pub fn signal_name(_signal: i32) -> Option<&'static str> {
    None
}

/// The temporary folder is the user's own already.
pub fn keep_private(_folder: &mut tempfile::Builder<'_, '_>) {}

/// So is the cache.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// No probe has this clock, so each is aligned by the calendar.
pub const CLOCK_NAME: &str = "recorder";

/// In nanoseconds.
pub fn now() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}

pub fn free_start_of(_path: &Path, _length: u64) {}

pub fn activity(_thread: Thread) -> Activity {
    Activity::Unknown
}

pub fn writes_of(_pid: u32, _ours: &Path) -> Option<(u64, u64)> {
    None
}

/// Keeps a file that tells the probes that we are there. The system removes it when we end, even if we are killed.
pub struct Janitor(Option<File>);

impl Janitor {
    pub fn start(sign_of_life: &Path, _remove: &[&Path]) -> io::Result<Self> {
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

/// A job object: the system's own list of a command's processes. An id that is used again cannot put a stranger on it.
pub struct Job(Option<win32job::Job>);

impl Job {
    pub fn none() -> Self {
        Self(None)
    }

    pub fn of(child: &Child) -> Self {
        Self(win32job::Job::create().ok().filter(|job| job.assign_process(child.as_raw_handle() as isize).is_ok()))
    }

    pub fn pids(&self) -> Option<Vec<u32>> {
        Some(self.0.as_ref()?.query_process_id_list().ok()?.into_iter().map(|pid| pid as u32).collect())
    }

    /// Returns whether it could. Closing the job kills by handle, and not by id.
    pub fn kill(&mut self) -> bool {
        let mut limits = win32job::ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close();
        self.0.take().is_some_and(|job| job.set_extended_limit_info(&limits).is_ok())
    }
}

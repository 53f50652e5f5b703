//! All that is particular to an operating system.

mod family;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
mod python_reader;

use std::io;
use std::sync::{Mutex, PoisonError};

pub(crate) use self::family::{Family, exists};
pub(crate) use self::native::{
    CLOCK_NAME, Janitor, Resumptions, Witness, activity, create_private_folder, exit_of, exit_of_zombie, free_start_of,
    keep_private, now,
};
pub use self::native::{TIMER_RESOLUTION, survive_file_size_limit};
pub(crate) use self::python_reader::{PythonReader, PythonStack};

/// What to add to a calendar time in nanoseconds to get [`now`].
pub(crate) fn unix_to_ours() -> i64 {
    now() - std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64)
}

/// A thread of a recorded program, by the system's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    pub pid: u32,
    pub id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "Windows does not say what a thread is doing"))]
pub(crate) enum Activity {
    Running,
    /// For a time, which will end by itself.
    Sleeping,
    /// On something that another must do.
    Blocked,
    Unknown,
}

/// Keeps a dense frame's meshes from being given back to the kernel and faulted in again, which can double its cost.
///
/// glibc keeps up to twice the largest block that it has seen freed: see `M_MMAP_THRESHOLD` in mallopt(3).
pub fn keep_memory_between_frames() {
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    Signal(i32),
}

impl Exit {
    pub const FINE: Self = Self::Status(0);

    /// As a shell would give it.
    pub fn code(self) -> i32 {
        match self {
            Self::Status(status) => status,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Status(status) => write!(f, "exited with status {status}"),
            Self::Signal(signal) => match native::signal_name(signal) {
                Some(name) => write!(f, "was ended by {name} (signal {signal})"),
                None => write!(f, "was ended by signal {signal}"),
            },
        }
    }
}

/// How we were asked to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopRequest {
    /// Ctrl+C.
    Interrupt,
    /// `kill`, or a service manager.
    Terminate,
    /// The terminal has closed. Never sent under `nohup`.
    HangUp,
}

type Listener = Box<dyn FnMut(StopRequest) + Send>;

static LISTENERS: Mutex<Vec<Listener>> = Mutex::new(Vec::new());

/// From now on a request to end no longer ends the process. Each listener hears of it, on another thread.
pub fn on_stop_request(listener: impl FnMut(StopRequest) + Send + 'static) -> io::Result<()> {
    listen(listener, false)
}

/// The same, for when we stand in for a command: a Ctrl+C that it would have ignored stays ignored.
pub fn on_stop_request_for_command(listener: impl FnMut(StopRequest) + Send + 'static) -> io::Result<()> {
    listen(listener, true)
}

fn listen(listener: impl FnMut(StopRequest) + Send + 'static, may_ignore: bool) -> io::Result<()> {
    let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    if listeners.is_empty() {
        native::catch_stop_requests(may_ignore, |request| {
            for listener in LISTENERS.lock().unwrap_or_else(PoisonError::into_inner).iter_mut() {
                listener(request);
            }
        })?;
    }
    listeners.push(Box::new(listener));
    Ok(())
}

//! All that is particular to an operating system.

mod family;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;
mod python_reader;
mod sleep;
mod typing;

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::Receiver;

pub(crate) use self::family::{Family, exists};
pub(crate) use self::native::{
    CLOCK_NAME, CPU_TIME_RESOLUTION, Janitor, Resumptions, Witness, activity, create_private_folder, exit_of,
    free_start_of, is_in_use, keep_private, now,
};
pub use self::native::{TIMER_RESOLUTION, close_own_console, survive_file_size_limit};
pub(crate) use self::python_reader::{PythonReader, PythonStack};
pub(crate) use self::sleep::Sleeps;
pub use self::typing::{join_words, split_words};

/// Whether a [`PythonReader`] can be had at all.
pub(crate) const CAN_READ_STACKS: bool = cfg!(target_os = "linux");

/// What to add to a calendar time in nanoseconds to get [`now`].
pub(crate) fn unix_to_ours() -> i64 {
    now() - std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64)
}

/// The same for a time of the clock that stands still while the machine sleeps.
pub(crate) fn awake_to_ours() -> i64 {
    if cfg!(target_os = "macos") { now() - native::time_awake() } else { 0 }
}

/// Waits a short while for a message. On Windows only a sleep can be shorter than a tick of the system's timer.
pub(crate) fn receive_within<T>(messages: &Receiver<T>, rest: Duration) -> Option<T> {
    if cfg!(windows) && messages.is_empty() {
        std::thread::sleep(rest);
        return messages.try_recv().ok();
    }
    messages.recv_timeout(rest).ok()
}

/// A thread of a recorded program, by the system's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub pid: u32,
    pub id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "Windows does not say what a thread is doing"))]
pub enum Activity {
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

    /// Whether a process ends so when another ends it. On Windows the other picks a status: usually 1, or a signal's.
    pub(crate) fn may_be_kill(self) -> bool {
        matches!(self, Self::Signal(9 | 15)) || cfg!(windows) && matches!(self, Self::Status(1 | 9 | 15))
    }
}

/// What the statuses mean with which Windows ends a process.
fn crash_of(status: i32) -> Option<&'static str> {
    Some(match status as u32 {
        0xC000_0005 => "an access violation",
        0xC000_001D => "an illegal instruction",
        0xC000_0094 => "a division by zero",
        0xC000_00FD => "a stack overflow",
        0xC000_0135 => "a missing DLL",
        0xC000_013A => "Ctrl+C",
        0xC000_0374 => "a corrupted heap",
        0xC000_0409 => "an abort",
        0xE06D_7363 => "a C++ exception",
        0xC000_0000..0xD000_0000 => "a crash",
        _ => return None,
    })
}

/// What has become of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(unix, allow(dead_code, reason = "only Windows leaves that doubt"))]
pub enum Fate {
    Running,
    Exited(Exit),
    /// With status 0. So does one that is killed by the closing of a job, as a venv's Python is with its launcher.
    ExitedOrKilled,
    /// Nobody can say how.
    Gone,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Status(status) => match crash_of(status) {
                Some(crash) => write!(f, "was ended by {crash} (status {status:#X})"),
                None => write!(f, "exited with status {status}"),
            },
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

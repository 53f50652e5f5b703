//! Linux and macOS.

use std::ffi::c_int;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clockscope_trace::time::Span;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::{Activity, Exit, Fate, StopRequest, Thread};

/// By how much a wait with a timeout usually overruns.
pub const TIMER_RESOLUTION: Duration = Duration::from_micros(100);
/// How finely a thread's processor time is counted.
pub const CPU_TIME_RESOLUTION: Span = Span::ZERO;

/// Makes a write past `ulimit -f` fail like any other, where it would have ended the process.
pub fn survive_file_size_limit() {
    // A handler, unlike ignoring the signal, is not inherited by the programs that we start.
    // Should it be refused, the signal keeps its usual effect.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

pub fn catch_stop_requests(may_ignore: bool, hear: fn(StopRequest)) -> io::Result<()> {
    let mut signals = Signals::new([SIGTERM])?;
    if !(may_ignore && is_ignored(SIGINT)) {
        signals.add_signal(SIGINT)?;
    }
    if !is_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        for signal in &mut signals {
            hear(match signal {
                SIGINT => StopRequest::Interrupt,
                SIGHUP => StopRequest::HangUp,
                _ => StopRequest::Terminate,
            });
        }
    })?;
    Ok(())
}

pub fn exit_of(status: ExitStatus) -> Exit {
    status.signal().map_or(Exit::Status(status.code().unwrap_or(1)), Exit::Signal)
}

/// Linux shows how anyone's child ended, until its parent has asked.
pub fn exit_of_zombie(pid: u32) -> Option<Exit> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    // The third and the fifty-second, in proc(5).
    let (&"Z", status) = (fields.first()?, fields.get(49)?) else { return None };
    Some(exit_of(ExitStatus::from_raw(status.parse().ok()?)))
}

pub fn signal_name(signal: i32) -> Option<&'static str> {
    signal_hook::low_level::signal_name(signal)
}

#[cfg(target_os = "linux")]
fn is_ignored(signal: c_int) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Safe Rust cannot ask, but a child inherits what is ignored, and so survives it.
#[cfg(not(target_os = "linux"))]
fn is_ignored(signal: c_int) -> bool {
    let status = Command::new("/bin/sh").args(["-c", &format!("kill -{signal} $$")]).status();
    status.is_ok_and(|status| status.success())
}

/// Other users must not put code among the probes.
pub fn keep_private(folder: &mut tempfile::Builder<'_, '_>) {
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The name that probes give the clock of [`now`].
pub const CLOCK_NAME: &str = if cfg!(target_os = "macos") { "monotonic_raw" } else { "monotonic" };

/// In nanoseconds.
#[cfg(not(target_os = "macos"))]
pub fn now() -> i64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// That clock stands still while the machine sleeps.
#[cfg(not(target_os = "macos"))]
pub use self::now as time_awake;

/// In nanoseconds. It is C++'s `steady_clock`, and so HELICS's, and goes on while the machine sleeps.
#[cfg(target_os = "macos")]
pub fn now() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC_RAW)
}

/// In nanoseconds. It is Python's `monotonic` and Java's `nanoTime`, and stands still while the machine sleeps.
#[cfg(target_os = "macos")]
pub fn time_awake() -> i64 {
    read_clock(libc::CLOCK_UPTIME_RAW)
}

#[cfg(target_os = "macos")]
#[expect(unsafe_code)]
fn read_clock(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one time to the place that it is given.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// An open file can be removed.
pub fn is_in_use(_error: &io::Error) -> bool {
    false
}

/// No console is ever opened for us.
pub fn close_own_console() -> bool {
    false
}

/// Gives the disk back the start of a file that has been read, where the system can. Its length stays.
pub fn free_start_of(path: &Path, length: u64) {
    #[cfg(target_os = "linux")]
    if let Ok(file) = File::options().write(true).open(path) {
        use rustix::fs::FallocateFlags;
        // Not every file system can.
        let _ = rustix::fs::fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, length);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (path, length);
}

/// Only Linux says.
pub fn activity(thread: Thread) -> Activity {
    let read = |name: &str| fs::read_to_string(format!("/proc/{}/task/{}/{name}", thread.pid, thread.id));
    let Ok(stat) = read("stat") else { return Activity::Unknown };
    match stat.rsplit_once(") ").and_then(|(_, rest)| rest.chars().next()) {
        Some('S') if read("wchan").is_ok_and(|place| place.contains("nanosleep")) => Activity::Sleeping,
        Some('S') => Activity::Blocked,
        _ => Activity::Running,
    }
}

/// Only Linux says: how many bytes the process has written anywhere, and a number that changes as its open files grow.
///
/// Its standard streams and whatever is in `ours` are no files of its own.
pub fn writes_of(pid: u32, ours: &Path) -> Option<(u64, u64)> {
    let counts = fs::read_to_string(format!("/proc/{pid}/io")).ok()?;
    let bytes = counts.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse().ok())?;
    let is_own = |entry: &fs::DirEntry| {
        let is_standard = ["0", "1", "2"].iter().any(|number| entry.file_name() == *number);
        !is_standard
            && fs::read_link(entry.path()).is_ok_and(|path| !path.starts_with(ours) && !path.starts_with("/proc"))
    };
    let open = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten().filter(is_own);
    let files = open.filter_map(|entry| fs::metadata(entry.path()).ok()).filter(fs::Metadata::is_file);
    Some((bytes, files.map(|file| file.len()).fold(0, u64::wrapping_add)))
}

/// A shell that waits for its input to close, as it does when we end, and then does `then`.
fn shell_that_outlives_us(then: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("read _; {then}"), "clockscope"]).env_clear().env("PATH", "/usr/bin:/bin");
    shell.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell
}

fn dismiss(shell: &mut Option<Child>) {
    if let Some(shell) = shell {
        // It may have ended already.
        let _ = shell.kill();
        let _ = shell.wait();
    }
}

/// Keeps a file that tells the probes that we are there, and removes it and our other files even if we are killed.
pub struct Janitor {
    sign_of_life: PathBuf,
    /// `None` on a system with no shell.
    shell: Option<Child>,
}

impl Janitor {
    pub fn start(sign_of_life: &Path, remove: &[&Path]) -> io::Result<Self> {
        File::create_new(sign_of_life)?;
        // In a group of its own, so that a signal for the whole job leaves it to do its work.
        let shell = shell_that_outlives_us(r#"rm -rf -- "$@""#).arg(sign_of_life).args(remove).process_group(0).spawn();
        Ok(Self { sign_of_life: sign_of_life.to_owned(), shell: shell.ok() })
    }

    pub fn remove_sign_of_life(&mut self) {
        // It may have gone already.
        let _ = fs::remove_file(&self.sign_of_life);
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.remove_sign_of_life();
        dismiss(&mut self.shell);
    }
}

/// Tells whether a signal came to the whole job, as from a terminal, or to us alone. A signal itself does not say.
///
/// It is an idle process in our group, which any of the signals that we pass on would end.
pub struct Witness(Option<Child>);

impl Witness {
    pub fn start() -> Self {
        Self(shell_that_outlives_us(":").spawn().ok())
    }

    pub fn was_signalled(&mut self) -> bool {
        let Some(shell) = &mut self.0 else { return true };
        // On a busy machine it may not have run since the signal came, and then it is not asleep.
        let is_awake = |shell: &Child| activity(Thread { pid: shell.id(), id: shell.id().into() }) == Activity::Running;
        for round in 0..400 {
            if matches!(shell.try_wait(), Ok(Some(_))) {
                return true;
            }
            if round >= 10 && !is_awake(shell) {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        false
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        dismiss(&mut self.0);
    }
}

/// Tells when we have been continued after being stopped, as by `fg` after Ctrl+Z.
pub struct Resumptions {
    has_resumed: Arc<AtomicBool>,
    handler: Option<signal_hook::SigId>,
}

impl Resumptions {
    pub fn watch() -> Self {
        let has_resumed = Arc::default();
        Self { handler: signal_hook::flag::register(SIGCONT, Arc::clone(&has_resumed)).ok(), has_resumed }
    }

    /// Since this was last asked.
    pub fn has_resumed(&self) -> bool {
        self.has_resumed.swap(false, Ordering::Relaxed)
    }
}

impl Drop for Resumptions {
    fn drop(&mut self) {
        self.handler.map(signal_hook::low_level::unregister);
    }
}

/// The system has no list of a command's processes, so [`Family`](super::Family) finds them itself.
#[derive(Default)]
pub struct Job;

impl Job {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        Ok((command.spawn()?, Self))
    }

    pub fn pids(&self) -> Option<Vec<u32>> {
        None
    }

    /// Returns whether it could.
    pub fn kill(&mut self) -> bool {
        false
    }
}

/// Nothing keeps the status of another's child for us.
#[derive(Default)]
pub struct Exits;

impl Exits {
    pub fn follow(&mut self, _pid: u32) {}

    pub fn keep_only(&mut self, _pids: &[u32]) {}

    /// `None` if it must be looked for among all processes.
    pub fn fate(&self, _pid: u32) -> Option<Fate> {
        None
    }
}

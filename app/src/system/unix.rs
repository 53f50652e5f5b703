//! Linux and macOS.

use std::ffi::c_int;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::{Exit, StopRequest};

/// By how much a wait with a timeout usually overruns.
pub const TIMER_RESOLUTION: Duration = Duration::from_micros(100);

/// Makes a write past `ulimit -f` fail like any other, where it would have ended the process.
pub fn survive_file_size_limit() {
    // A handler, unlike ignoring the signal, is not inherited by the programs that we start.
    // Should it be refused, the signal keeps its usual effect.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

pub fn catch_stop_requests(hear: fn(StopRequest)) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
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
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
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
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Safe Rust cannot ask, but a child inherits what is ignored, and so survives it.
#[cfg(not(target_os = "linux"))]
fn is_ignored(signal: c_int) -> bool {
    let status = std::process::Command::new("/bin/sh").args(["-c", &format!("kill -{signal} $$")]).status();
    status.is_ok_and(|status| status.success())
}

/// Other users must not put code among the probes.
pub fn keep_private(folder: &mut tempfile::Builder<'_, '_>) {
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
}

//! Windows.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use super::{Exit, StopRequest};

/// By how much a wait with a timeout usually overruns: one tick of the system's timer.
pub const TIMER_RESOLUTION: Duration = Duration::from_millis(16);

/// Windows has no such limit.
pub fn survive_file_size_limit() {}

pub fn catch_stop_requests(hear: fn(StopRequest)) -> io::Result<()> {
    ctrlc::set_handler(move || hear(StopRequest::Interrupt)).map_err(io::Error::other)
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

//! Windows.

use std::io;
use std::time::Duration;

use super::StopRequest;

/// By how much a wait with a timeout usually overruns: one tick of the system's timer.
pub const TIMER_RESOLUTION: Duration = Duration::from_millis(16);

/// Windows has no such limit.
pub fn survive_file_size_limit() {}

pub fn catch_stop_requests(hear: fn(StopRequest)) -> io::Result<()> {
    ctrlc::set_handler(move || hear(StopRequest::Interrupt)).map_err(io::Error::other)
}

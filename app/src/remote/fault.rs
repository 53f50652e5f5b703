//! Why a client is sent away. The text goes to it, to the user and into the trace.

use super::connection::{BACKLOG_BYTES, BYTES_A_TURN, LINES_A_TURN};
use super::wire::VERSION;
use crate::engine::Refusal;
use crate::limits::LINE_BYTES;
use crate::words::{UnknownName, excerpt, grouped};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("its connection closed")]
    Closed,
    #[error("it went away before the run started")]
    LeftEarly,
    #[error("it sent a line longer than the limit of {} MB", LINE_BYTES >> 20)]
    LongLine,
    #[error("it flooded the clock, with more than {} lines or {} MB in one turn", grouped(LINES_A_TURN), BYTES_A_TURN >> 20)]
    Flood,
    #[error("it stopped reading, with more than {} MB waiting for it", BACKLOG_BYTES >> 20)]
    StoppedReading,
    #[error("`{line}` is not a line of the wire: {}{}", excerpt(&error.to_string()), hint_for(error))]
    Unreadable { line: String, error: serde_json::Error },
    #[error("a line for it could not be written: {0}")]
    Unwritable(serde_json::Error),
    #[error("`{op}` needs `{field}`")]
    Lacks { op: String, field: &'static str },
    #[error("this Clockscope speaks version {VERSION} of the wire, not {0}")]
    Version(u32),
    #[error("a wait's time goes in `t`, as whole nanoseconds")]
    MisnamedTime,
    #[error("the first line must be a join")]
    NoJoin,
    #[error("it joined twice")]
    JoinedTwice,
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

fn hint_for(error: &serde_json::Error) -> &'static str {
    if error.to_string().contains("floating point") { " (times are whole nanoseconds)" } else { "" }
}

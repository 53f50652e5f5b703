//! What is kept of a recorded program beside its records.

use serde::{Deserialize, Serialize};

use crate::time::SimTime;

/// How a command was recorded, and how it ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub command: Vec<String>,
    /// The flags of `record`, as they would be typed.
    pub flags: Vec<String>,
    /// Where the command ran.
    pub folder: String,
    /// Its exit status as a shell gives it, once it is known.
    pub exit: Option<i32>,
    /// The last part of what it printed.
    pub output: String,
    pub snapshots: Vec<Snapshot>,
}

/// Where everyone was at one simulated time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub at: SimTime,
    pub lanes: Vec<LaneSnapshot>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaneSnapshot {
    pub who: String,
    /// The innermost first.
    pub frames: Vec<Frame>,
}

/// One call on a stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// Whether it is a library's code, and not the user's own.
    pub is_library: bool,
    /// Each name, with its value as text.
    pub variables: Vec<(String, String)>,
}

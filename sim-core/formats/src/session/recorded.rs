//! A recorded command, as a run's head stores it. These types are frozen, but that each may gain a field.

use clockscope_trace as live;
use clockscope_trace::time::SimTime;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recorded {
    command: Vec<String>,
    flags: Vec<String>,
    folder: String,
    exit: Option<i32>,
    output: String,
    snapshots: Vec<Snapshot>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Snapshot {
    at: i64,
    lanes: Vec<LaneSnapshot>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LaneSnapshot {
    who: String,
    frames: Vec<Frame>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Frame {
    function: String,
    file: String,
    line: u32,
    is_library: bool,
    variables: Vec<(String, String)>,
}

fn converted<A, B: From<A>>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

impl From<live::Recorded> for Recorded {
    fn from(live::Recorded { command, flags, folder, exit, output, snapshots }: live::Recorded) -> Self {
        Self { command, flags, folder, exit, output, snapshots: converted(snapshots) }
    }
}

impl From<Recorded> for live::Recorded {
    fn from(Recorded { command, flags, folder, exit, output, snapshots }: Recorded) -> Self {
        Self { command, flags, folder, exit, output, snapshots: converted(snapshots) }
    }
}

impl From<live::Snapshot> for Snapshot {
    fn from(live::Snapshot { at, lanes }: live::Snapshot) -> Self {
        Self { at: at.0, lanes: converted(lanes) }
    }
}

impl From<Snapshot> for live::Snapshot {
    fn from(Snapshot { at, lanes }: Snapshot) -> Self {
        Self { at: SimTime(at), lanes: converted(lanes) }
    }
}

impl From<live::LaneSnapshot> for LaneSnapshot {
    fn from(live::LaneSnapshot { who, frames }: live::LaneSnapshot) -> Self {
        Self { who, frames: converted(frames) }
    }
}

impl From<LaneSnapshot> for live::LaneSnapshot {
    fn from(LaneSnapshot { who, frames }: LaneSnapshot) -> Self {
        Self { who, frames: converted(frames) }
    }
}

impl From<live::Frame> for Frame {
    fn from(live::Frame { function, file, line, is_library, variables }: live::Frame) -> Self {
        Self { function, file, line, is_library, variables }
    }
}

impl From<Frame> for live::Frame {
    fn from(Frame { function, file, line, is_library, variables }: Frame) -> Self {
        Self { function, file, line, is_library, variables }
    }
}

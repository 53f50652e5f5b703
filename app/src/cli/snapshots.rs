//! A recording's snapshots, as its report gives them.

use serde_json::{Map, Value, json};

use crate::trace::{Frame, Snapshot};
use crate::words::count;

/// Of each snapshot. The JSON has all.
const LANES_SHOWN: usize = 12;

pub fn as_json(snapshots: &[Snapshot]) -> Vec<Value> {
    let frame = |Frame { function, file, line, is_library, variables }: &Frame| {
        let variables: Map<_, _> = variables.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        json!({"function": function, "file": file, "line": line, "is_library": is_library, "variables": variables})
    };
    let snapshot = |snapshot: &Snapshot| {
        let lanes = snapshot
            .lanes
            .iter()
            .map(|lane| json!({"who": lane.who, "frames": Vec::from_iter(lane.frames.iter().map(frame))}));
        json!({"at_ns": snapshot.at, "lanes": Vec::from_iter(lanes)})
    };
    snapshots.iter().map(snapshot).collect()
}

/// Only the program's own frames.
pub fn as_text(snapshots: &[Snapshot]) -> String {
    let mut text = String::new();
    for snapshot in snapshots {
        text += &format!("\nSnapshot at {}:\n", snapshot.at);
        for lane in snapshot.lanes.iter().take(LANES_SHOWN) {
            text += &format!("  {}\n", lane.who);
            for frame in lane.frames.iter().filter(|frame| !frame.is_library) {
                let line = if frame.line > 0 { format!(":{}", frame.line) } else { String::new() };
                text += &format!("    {}, {}{line}\n", frame.function, frame.file);
                text.extend(frame.variables.iter().map(|(name, value)| format!("      {name} = {value}\n")));
            }
        }
        if snapshot.lanes.len() > LANES_SHOWN {
            text += &format!("  --json has {} more.\n", count((snapshot.lanes.len() - LANES_SHOWN) as u64, "lane"));
        }
    }
    text
}

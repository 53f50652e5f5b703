//! Format 1, which is only read. These types are frozen: they are what the first release wrote.

use std::sync::Arc;

use clockscope_trace as live;
use clockscope_trace::{Kind, Kinds};
use serde::{Deserialize, Serialize};

/// The kinds whose `value` is stored relative to the record's simulated time.
pub(super) const TIME_VALUED: Kinds =
    Kinds::of(&[Kind::Request, Kind::RequestSent, Kind::Schedule, Kind::Event, Kind::Send, Kind::Recv, Kind::Phase]);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    source: Option<Source>,
    format: Option<String>,
    notices: Vec<String>,
    unread: Unread,
    run: Option<(usize, usize)>,
}

#[derive(Deserialize)]
struct Source {
    engine: u32,
    setup: Setup,
    scenario: String,
}

#[derive(Default, Deserialize)]
struct Unread {
    count: u64,
    lines: Vec<(u64, String)>,
}

#[derive(Serialize, Deserialize)]
struct Setup {
    changes: Vec<String>,
    at: Vec<(i64, String)>,
    seed: Option<u64>,
    until: Option<i64>,
    caps: Caps,
    listening: bool,
    guests: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Caps {
    records: u64,
    records_are_kept: bool,
    pause_at: Option<u64>,
    steps: u64,
    extensions: u64,
}

#[derive(Deserialize)]
struct Names {
    lanes: Vec<Lane>,
    words: Vec<Arc<str>>,
}

#[derive(Deserialize)]
struct Lane {
    name: String,
    #[serde(default)]
    role: Option<Role>,
}

#[derive(Deserialize)]
enum Role {
    Model,
    Sensor,
    Actuator,
}

#[derive(Serialize, Deserialize)]
struct Journalled {
    step: u64,
    position: usize,
    wall: i64,
    input: Input,
}

#[derive(Serialize, Deserialize)]
enum Input {
    Change(String),
    Inject { who: String, event: String },
    Remote(String, RemoteOp),
    Paused,
    GiveUp(i64),
    Detach,
}

#[derive(Serialize, Deserialize)]
enum RemoteOp {
    Join { answers: bool },
    Wait { time: Option<i64>, change: bool, wake: bool },
    Send { to: String, name: String, data: Option<String> },
    Answer { id: u64, accept: bool },
    Sync { with: String },
    Note(Note),
    Leave,
    Died(String),
}

#[derive(Serialize, Deserialize)]
enum Note {
    Event { name: String },
    Phase { name: String, start: i64, planned: i64 },
    Extend { name: String, by: i64 },
}

/// The engine is handed the setup as this format's own text, which it goes on reading.
pub(super) fn origin(bytes: &[u8]) -> Option<live::Origin> {
    let Head { source, format, notices, unread: Unread { count, lines }, run } = ron::de::from_bytes(bytes).ok()?;
    let source = match source {
        Some(Source { engine, setup, scenario }) => {
            Some(live::Source { engine, setup: ron::to_string(&setup).ok()?, scenario })
        }
        None => None,
    };
    Some(live::Origin { source, format, notices, unread: live::Unread { count, lines }, run, recording: None })
}

pub(super) fn names(bytes: &[u8]) -> Option<live::NewNames> {
    let Names { lanes, words } = ron::de::from_bytes(bytes).ok()?;
    let role = |role| match role {
        Role::Model => live::Role::Model,
        Role::Sensor => live::Role::Sensor,
        Role::Actuator => live::Role::Actuator,
    };
    let lanes = lanes.into_iter().map(|lane| live::LaneName::new(&lane.name, lane.role.map(role))).collect();
    Some(live::NewNames { lanes, words })
}

/// Each keeps its count of the engine's steps, by which the engine knows it for one of this format.
pub(super) fn inputs(bytes: &[u8]) -> Option<Vec<live::JournalEntry>> {
    let entry = |input: Journalled| {
        Some(live::JournalEntry { position: input.position, text: ron::to_string(&input).ok()?.into() })
    };
    ron::de::from_bytes::<Vec<Journalled>>(bytes).ok()?.into_iter().map(entry).collect()
}

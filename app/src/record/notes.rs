//! What the probes tell the recorder, besides the lines of the trace.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum Note {
    Began {
        script: String,
        is_pool_worker: bool,
    },
    /// Another process records this lane, but its work is done here.
    Serves {
        lane: String,
    },
    Stacks(Stacks),
    Ending(Farewell),
    Published(Value),
    Read(Value),
    /// A HELICS interface, of a federate that has no probe in it.
    Stranger {
        interface: String,
    },
    /// A parent has learnt that its child ended badly. A negative status is a signal.
    Reaped {
        pid: u32,
        status: i32,
    },
    /// The process can write no more lines.
    Lost {
        pid: u32,
        why: String,
    },
    Notice {
        text: String,
    },
    Step(StepSearch),
}

#[derive(Default, Deserialize)]
pub struct Stacks {
    pub main: String,
    pub threads: BTreeMap<String, String>,
    /// Each lane's thread.
    pub lanes: BTreeMap<String, u64>,
}

/// What a process knows of its own end.
#[derive(Default, Deserialize)]
pub struct Farewell {
    pub wall: i64,
    /// How far its lanes had come.
    pub t: Option<i64>,
    pub status: Option<i32>,
    /// The status given to `sys.exit`, whose exception may have been caught.
    pub intends: Option<i32>,
    pub raised: Option<String>,
    /// The lane in whose step it was raised.
    pub lane: Option<String>,
    pub stack: Option<String>,
}

/// A HELICS publication's.
#[derive(Deserialize)]
pub struct Value {
    pub lane: String,
    pub name: String,
    pub t: i64,
    pub wall: i64,
}

/// With neither a problem nor other names, it was found.
#[derive(Deserialize)]
pub struct StepSearch {
    pub target: String,
    pub problem: Option<String>,
    pub known: Option<Vec<String>>,
}

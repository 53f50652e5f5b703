//! What a probe says only now and then, as JSON. A `lane` is the probe's own number for one.

use serde::Deserialize;

use clockscope_trace::Frame;

#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum Note {
    Hello {
        script: String,
        clock: String,
        unix_ns: i64,
    },
    Word {
        id: u32,
        text: String,
    },
    Clock {
        id: u32,
        unit: f64,
        after: Option<u32>,
    },
    Running {
        clock: u32,
        on: bool,
    },
    Pace {
        lane: Option<u32>,
        clock: Option<u32>,
        speed: f64,
        t: f64,
    },
    Depends {
        lane: u32,
        /// `None` if it waits for no one.
        on: Option<Peer>,
    },
    Send(Message),
    Recv(Message),
    Owner {
        name: Option<String>,
    },
    Phase(PhaseNote),
    Answer {
        id: u32,
        rejects: bool,
    },
    Extend {
        id: u32,
        by: f64,
    },
    Done {
        id: u32,
        failed: bool,
    },
    Serves {
        name: String,
    },
    Shares {
        lane: u32,
        pid: u32,
        theirs: u32,
    },
    Stranger {
        interface: String,
    },
    Dismissible,
    Stacks(Stacks),
    Frames {
        lane: u32,
        frames: Vec<Frame>,
    },
    Failed {
        lane: Option<u32>,
        thread: Option<String>,
        why: String,
        stack: Option<String>,
    },
    Ending(ExitReport),
    Exec {
        #[serde(default)]
        has_failed: bool,
    },
    Step(StepSearch),
    Notice {
        text: String,
    },
    #[serde(untagged)]
    Wiring(WiringNote),
}

/// How the lanes are wired and set up, and what their library says of that.
#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum WiringNote {
    Port {
        lane: u32,
        name: String,
        kind: PortKind,
        #[serde(default)]
        to: Vec<String>,
        connected: Option<bool>,
    },
    Option {
        lane: Option<u32>,
        name: String,
        #[serde(default)]
        value: String,
    },
    Expects {
        name: String,
        count: u32,
    },
    Refused {
        name: String,
        why: String,
    },
    Error {
        lane: Option<u32>,
        text: String,
        #[serde(default)]
        is_warning: bool,
    },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PortKind {
    Output,
    Input,
    Endpoint,
}

/// Another lane.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Peer {
    InThisStream(u32),
    Named(String),
}

#[derive(Debug, Deserialize)]
pub struct Message {
    pub lane: u32,
    pub name: String,
    pub peer: Option<Peer>,
    pub id: Option<String>,
    pub sent: Option<f64>,
    /// The endpoint that it is addressed to.
    pub to: Option<String>,
    pub data: Option<f64>,
    pub digest: Option<u64>,
    /// It is read after a grant of the end of time.
    #[serde(default)]
    pub at_end: bool,
}

#[derive(Debug, Deserialize)]
pub struct PhaseNote {
    pub lane: u32,
    pub id: u32,
    pub name: String,
    pub planned: Option<f64>,
    /// Whose answer it needs.
    pub peer: Option<Peer>,
    /// For one that is told of only at its end.
    pub began: Option<f64>,
}

/// Where a process is, as tracebacks.
#[derive(Debug, Default, Deserialize)]
pub struct Stacks {
    pub main: String,
    pub lanes: Vec<(u32, String)>,
}

/// What a process knows of its own end.
#[derive(Debug, Default, Deserialize)]
pub struct ExitReport {
    pub status: Option<i32>,
    /// The status given to `sys.exit`, whose exception may have been caught.
    pub intends: Option<i32>,
    pub raised: Option<String>,
    /// The lane in whose step that happened.
    pub lane: Option<u32>,
    pub stack: Option<String>,
}

/// With neither a problem nor other names, it was found.
#[derive(Debug, Deserialize)]
pub struct StepSearch {
    pub target: String,
    pub problem: Option<String>,
    pub known: Option<Vec<String>>,
    /// How its time is told, in words that follow the target's name.
    pub time: Option<String>,
}

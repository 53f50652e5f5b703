//! What one participant does, with every name resolved.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use clockscope_trace::time::Duration;
use clockscope_trace::{Lane, Word};

/// A place in the file that gives a duration or draws a number.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub source: Source,
    /// Which of its owner's random streams is this place's own.
    pub stream: u32,
    /// Seeds that stream. It depends on where the place is, so that edits elsewhere leave it alone.
    pub key: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Written(Duration),
    Param(usize),
}

/// An index into [`Script::handlers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handler(pub u32);

/// A run of [`Script::ops`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Block {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Followups {
    pub then: Option<Handler>,
    /// On `otherwise` or `rejected`.
    pub failed: Option<Handler>,
}

#[derive(Debug)]
pub(crate) enum Stamp {
    Now,
    After(Place),
    At(Place),
    RealNow,
    RealAfter(Place),
}

#[derive(Debug)]
pub(crate) enum Op {
    Work(Place),
    Schedule(Handler, Stamp),
    Cancel(Handler),
    WaitForChange(Handler),
    Send { to: Lane, message: Word },
    Require { from: Lane, message: Word, followups: Followups, strict: Option<bool> },
    Await { from: Lane, message: Word, timeout: Option<Place>, followups: Followups },
    Ask { to: Lane, phase: Word, planned: Place, followups: Followups, strict: Option<bool> },
    Move { to: Lane, features: Arc<[Word]>, execution: Place, followups: Followups, strict: Option<bool> },
    Repeat(u64, Block),
    Chance(f64, Place, Block),
    InTurn(Place, Vec<Block>),
    Stop,
    Leave { crashed: bool },
    Hang,
}

/// How far a participant's own clock is ahead of the master's.
#[derive(Debug)]
pub(crate) enum Offset {
    /// Its own time is zero when it joins.
    Join,
    By(Place),
}

#[derive(Debug)]
pub(crate) struct Script {
    pub remote: bool,
    pub strict: bool,
    pub can_sync: bool,
    /// Whether it has a `Cancel`, and so must keep track of what is pending.
    pub cancels: bool,
    pub wake_on_message: bool,
    pub joins_at: Place,
    pub offset: Option<Offset>,
    pub cost: Place,
    /// Each direction draws for itself.
    pub latency_up: Place,
    pub latency_down: Place,
    pub answer: Place,
    pub extension: Place,
    pub feature_time: Place,
    pub initiation: Place,
    pub rejects: FxHashSet<Word>,
    pub every: Vec<(Handler, Place)>,
    pub start: Block,
    pub handlers: Vec<(Word, Block)>,
    pub handler_named: FxHashMap<Word, Handler>,
    pub ops: Vec<Op>,
    pub streams: u32,
}

impl Script {
    /// For a real program, whose costs and links are measured and not played out.
    pub fn remote() -> Self {
        let free = || Place { source: Source::Written(Duration::ZERO), stream: 0, key: 0 };
        Self {
            remote: true,
            strict: false,
            can_sync: false,
            cancels: false,
            wake_on_message: false,
            joins_at: free(),
            offset: None,
            cost: free(),
            latency_up: free(),
            latency_down: free(),
            answer: free(),
            extension: free(),
            feature_time: free(),
            initiation: free(),
            rejects: FxHashSet::default(),
            every: Vec::new(),
            start: Block::default(),
            handlers: Vec::new(),
            handler_named: FxHashMap::default(),
            ops: Vec::new(),
            streams: 0,
        }
    }

    pub fn name_of(&self, handler: Handler) -> Word {
        self.handlers[handler.0 as usize].0
    }

    pub fn body_of(&self, handler: Handler) -> Block {
        self.handlers[handler.0 as usize].1
    }
}

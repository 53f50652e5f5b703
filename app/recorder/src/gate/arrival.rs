//! What a lane asks at the gate, and what it is answered.

use std::sync::Arc;

use clockscope_trace::time::{SimTime, Span, Speed};
use clockscope_trace::{Lane, instance_of};

use crate::system::Thread;

/// A lane that waits to begin a step.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub lane: Lane,
    pub name: Arc<str>,
    pub thread: Thread,
    /// A call goes from one to the other. For a grant they are the same.
    pub start: SimTime,
    pub end: SimTime,
    pub steps_before: u64,
    pub ticket: u64,
}

impl Arrival {
    pub(super) fn reaches(&self, time: SimTime) -> bool {
        self.start >= time || self.end > time
    }

    /// `NAME` is all its instances, and `NAME #1` the first.
    pub(super) fn is_named(&self, wanted: &str) -> bool {
        *self.name == *wanted || wanted.strip_suffix(" #1") == Some(&self.name) || instance_of(&self.name) == wanted
    }

    pub(super) fn turn(&self) -> (SimTime, &str) {
        (self.start, &self.name)
    }
}

/// The real clock: it read `time` at the wall time `wall`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    pub wall: i64,
    pub time: SimTime,
    pub speed: Speed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pass {
    /// A step that reaches this must ask again. With zero, every step must.
    pub until: SimTime,
    pub delay: Span,
    pub pace: Option<Pace>,
    pub is_for_whole_clock: bool,
}

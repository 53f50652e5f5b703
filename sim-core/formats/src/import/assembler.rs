//! Makes a trace of what a live source saw, by the same rules as for a log's lines, but with no text in between.

use std::sync::Arc;

use super::Builder;
use super::jsonl::Links;
use super::line::{Line, States};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Batch, Flags, Lane, Names, Pos, Record, Traits};

/// Something that happened, whose cause and place in the trace are yet to be worked out.
#[derive(Clone, Copy)]
pub struct Observation {
    /// Its kind, flags, lanes and words.
    pub record: Record,
    /// On the source's own clock.
    pub wall: i64,
    /// What its lane's clock reads, if it says.
    pub sim: Option<SimTime>,
    /// The record's `value`, if it is stated.
    pub value: Option<i64>,
    /// What pairs a message's two ends, or a phase's planned length.
    pub extra: Option<i64>,
    /// An event whose name is a line of a cognitive model's trace.
    pub is_action: bool,
    /// Its lane was rolled back on purpose, so a time that goes back is no jump.
    pub is_rewound: bool,
}

impl Observation {
    pub fn new(record: Record, wall: i64) -> Self {
        Self { record, wall, sim: None, value: None, extra: None, is_action: false, is_rewound: false }
    }

    pub fn at(self, sim: SimTime) -> Self {
        Self { sim: Some(sim), ..self }
    }

    pub fn valued(self, value: i64) -> Self {
        Self { value: Some(value), ..self }
    }
}

/// Takes observations in the order of their wall times, and gives batches of records.
#[derive(Default)]
pub struct Assembler {
    builder: Builder,
    links: Links,
}

impl Assembler {
    pub fn names(&self) -> &Names {
        &self.builder.names
    }

    pub fn names_mut(&mut self) -> &mut Names {
        &mut self.builder.names
    }

    pub fn has_started(&self) -> bool {
        self.builder.has_started()
    }

    /// Must come before the first record. Only the first call counts.
    pub fn start(&mut self, title: &str, traits: Traits) {
        self.builder.start(title, traits);
    }

    #[inline(always)]
    pub fn push(&mut self, seen: Observation) {
        let mut line = Line::new(seen.record.valued(seen.value.unwrap_or(0))).at(Some(seen.wall), seen.sim);
        line.extra = seen.extra.unwrap_or(0);
        line.states.set(States::VALUE, seen.value.is_some());
        line.states.set(States::EXTRA, seen.extra.is_some());
        line.states.set(States::ACTION, seen.is_action);
        self.links.push(&line, &mut self.builder);
        if seen.is_rewound {
            self.builder.unflag_last(Flags::JUMP);
        }
    }

    /// For a record that already has its simulated time, value and cause.
    #[inline(always)]
    pub fn push_finished(&mut self, record: Record, wall: Option<i64>) -> Pos {
        self.builder.push(record, Some(record.sim), wall)
    }

    /// Gives the last record the fields of its line that mean nothing to us.
    pub fn attach(&mut self, text: Arc<str>) {
        self.builder.attach(text);
    }

    /// Where the lane is on the axis of simulated time.
    #[inline]
    pub fn time_of(&self, lane: Lane) -> SimTime {
        self.builder.time_of(lane)
    }

    /// The source's wall time at the trace's zero, once there is a record.
    pub fn wall_zero(&self) -> Option<i64> {
        self.builder.wall_zero
    }

    /// The source's wall time at the last record.
    pub fn last_wall(&self) -> Option<i64> {
        Some(self.builder.wall_zero?.saturating_add(self.builder.wall.0))
    }

    pub fn is_full(&self) -> bool {
        self.builder.is_full()
    }

    pub fn take(&mut self) -> Option<Batch> {
        self.builder.take()
    }
}

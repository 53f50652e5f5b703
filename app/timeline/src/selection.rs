//! A stretch of a run that a person has picked out.

use serde::{Deserialize, Serialize};

use crate::Viewport;
use clockscope_analysis::Scope;
use clockscope_trace::time::Span;
use clockscope_trace::words::count;
use clockscope_trace::{Axis, Place, Trace, Traits};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// The one that it was drawn along.
    pub axis: Axis,
    pub from: i64,
    pub to: i64,
}

impl Selection {
    pub fn between(axis: Axis, one: i64, other: i64) -> Self {
        Self { axis, from: one.min(other).max(0), to: one.max(other).max(0) }
    }

    /// The same records, along another axis.
    pub fn along(self, axis: Axis, trace: &Trace) -> Self {
        if axis == self.axis {
            return self;
        }
        let place_at = |value| -> Place { trace.place(trace.first_beyond(self.axis, value).saturating_sub(1)) };
        Self::between(axis, place_at(self.from).on(axis), place_at(self.to).on(axis))
    }

    /// With a margin on each side, so that its ends can be seen.
    pub fn viewport(self) -> Viewport {
        Viewport::placing(self.from, 0.05, self.length() as f64 / 0.9)
    }

    pub fn scope(self) -> Scope {
        Scope { axis: self.axis, range: self.from..=self.to }
    }

    fn length(self) -> i64 {
        self.to.saturating_sub(self.from)
    }

    /// Its length in both times: `2 s simulated, 176 ms of wall time, 40 records`.
    pub fn describe(self, trace: &Trace) -> String {
        let length = |axis| self.along(axis, trace).length();
        let mut parts = vec![format!("{} simulated", Span(length(Axis::Simulated)))];
        if trace.traits().contains(Traits::WALL) {
            parts.push(format!("{} of wall time", Span(length(Axis::Wall))));
        }
        parts.push(count(length(Axis::Steps).unsigned_abs(), "record"));
        parts.join(", ")
    }
}

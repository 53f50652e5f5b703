//! What a trace means: totals, findings, the state at a record, causes and comparisons.
//!
//! Nothing here asks the engine, so a live run, a session and an imported log are treated alike.

mod behaviour;
mod breakpoint;
mod describe;
mod diff;
mod findings;
mod holding;
mod report;
mod state;
mod steps;
mod totals;
mod why;

pub use behaviour::Behaviour;
pub use breakpoint::{Breakpoint, Direction};
pub use describe::describe;
pub use diff::{Difference, first_difference, side_by_side, trade};
pub use findings::{Finding, FindingKind, Severity};
pub use report::{ParticipantTotals, Report, Tally, total_drift};
pub use state::{InFlight, Standing, changes_up_to, holders_at, in_flight, queue_at, standing_at};
pub use why::{Why, why};

use crate::trace::{Batch, Origin, Trace};

/// A trace, and the tally that keeps up with it.
pub struct Run {
    pub trace: Trace,
    tally: Tally,
}

impl Run {
    pub fn new(origin: Origin) -> Self {
        Self { trace: Trace::new(origin), tally: Tally::default() }
    }

    pub fn append(&mut self, batch: &Batch) {
        self.trace.append(batch);
        self.tally.fold(&batch.records, &self.trace.names);
    }

    pub fn report(&self) -> Report {
        self.tally.report(&self.trace.names)
    }
}

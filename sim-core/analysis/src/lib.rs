//! What a trace means: totals, findings, the state at a record, causes and comparisons.
//!
//! Nothing here asks the engine, so a live run, a session and an imported log are treated alike.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod behaviour;
mod breakpoint;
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
pub use clockscope_trace::describe;
pub use diff::{Difference, first_difference, side_by_side, trade};
pub use findings::{Finding, FindingKind, Severity};
pub use report::{ParticipantTotals, Report, Tally, total_drift};
pub use state::{InFlight, Standing, changes_up_to, holders_at, in_flight, queue_at, standing_at};
pub use why::{Why, why};

use clockscope_trace::{Batch, Origin, Trace};

/// A trace, and the tally that keeps up with it.
pub struct Run {
    pub trace: Trace,
    tally: Tally,
}

impl Run {
    pub fn new(origin: Origin) -> Self {
        Self { trace: Trace::new(origin), tally: Tally::default() }
    }

    /// Tallies a trace that is already there.
    pub fn of(trace: Trace) -> Self {
        let mut tally = Tally::default();
        trace.batches().for_each(|batch| tally.fold(&batch.records, &trace.names));
        Self { trace, tally }
    }

    pub fn append(&mut self, batch: &Batch) {
        self.trace.append(batch);
        self.tally.fold(&batch.records, &self.trace.names);
    }

    pub fn report(&self) -> Report {
        self.tally.report(&self.trace.names)
    }
}

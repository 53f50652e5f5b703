//! A trace, and the tally that keeps up with it.

use std::sync::Arc;

use clockscope_trace::{Batch, Cut, Names, Origin, Pos, Record, Recording, Trace};

use crate::{Report, Tally};

/// How many records lie between two checkpoints of the tally, at the least.
const BETWEEN_CHECKPOINTS: usize = 1 << 17;
const CHECKPOINTS: usize = 32;

#[derive(Clone)]
pub struct Run {
    pub trace: Trace,
    tallies: Tallies,
    /// The report that it came with, for as long as it has not been tallied.
    known: Option<Arc<Report>>,
}

#[derive(Clone, Default)]
struct Tallies {
    latest: Tally,
    /// So that a fork need not be tallied from zero. They are closer together towards the end.
    checkpoints: Vec<Checkpoint>,
}

#[derive(Clone)]
struct Checkpoint {
    tally: Arc<Tally>,
    /// It is no use to a run that lacks one of the lanes that it knows.
    lanes: usize,
}

/// A run's tally, kept apart from its trace so that two threads can make them at once.
#[derive(Default)]
pub struct Tallying {
    names: Names,
    tallies: Tallies,
}

/// A run as it stood, for another thread.
#[derive(Clone)]
pub struct Snapshot {
    pub recording: Recording,
    tally: Tally,
    known: Option<Arc<Report>>,
}

impl Snapshot {
    pub fn report(&self) -> Report {
        let tallied = || self.tally.report_of(&self.recording.names, &self.recording.origin);
        self.known.as_deref().map_or_else(tallied, Report::clone)
    }
}

impl Tallies {
    fn fold(&mut self, records: &[Record], names: &Names) {
        self.latest.fold(records, names);
        // A copy costs in proportion to the lanes.
        let apart = BETWEEN_CHECKPOINTS.max(names.lane_count() << 10);
        let last = self.checkpoints.last().map_or(0, |last| last.tally.records());
        if self.latest.records() >= last + apart && self.latest.is_light() {
            if self.checkpoints.len() == CHECKPOINTS {
                self.checkpoints.remove(self.least_missed());
            }
            self.checkpoints.push(Checkpoint { tally: Arc::new(self.latest.clone()), lanes: names.lane_count() });
        }
    }

    fn least_missed(&self) -> usize {
        let at = |index: usize| -> Pos { self.checkpoints[index].tally.records() };
        let gap_for_age =
            |index: &usize| ((at(index + 1) - at(index - 1)) << 16) / (self.latest.records() - at(*index));
        (1..CHECKPOINTS - 1).min_by_key(gap_for_age).unwrap_or(0)
    }

    /// As they were at their last checkpoint within `cut`.
    fn before(&self, cut: Cut) -> Self {
        let fits =
            |checkpoint: &&Checkpoint| checkpoint.tally.records() <= cut.records && checkpoint.lanes <= cut.lanes;
        let checkpoints: Vec<_> = self.checkpoints.iter().take_while(fits).cloned().collect();
        let latest = checkpoints.last().map_or_else(Tally::default, |last| Tally::clone(&last.tally));
        Self { latest, checkpoints }
    }

    /// Catches up with a trace whose beginning they have tallied.
    fn into_run(mut self, trace: Trace) -> Run {
        const AT_A_TIME: usize = 1 << 12;
        let mut records = Vec::new();
        loop {
            let from = self.latest.records();
            records.clear();
            records.extend(trace.iter_range(from..trace.len().min(from + AT_A_TIME)));
            self.fold(&records, &trace.names);
            if records.is_empty() {
                return Run { trace, tallies: self, known: None };
            }
        }
    }
}

impl Tallying {
    pub fn append(&mut self, batch: &Batch) {
        self.names.extend(batch.names.clone());
        self.tallies.fold(&batch.records, &self.names);
    }

    /// `trace` must have been given the same batches.
    pub fn into_run(self, trace: Trace) -> Run {
        self.tallies.into_run(trace)
    }
}

impl Run {
    pub fn new(origin: Origin) -> Self {
        Self { trace: Trace::new(origin), tallies: Tallies::default(), known: None }
    }

    /// For a trace whose report is known, which is then not read. It is tallied only if it is to grow.
    pub fn reported(trace: Trace, report: Report) -> Self {
        Self { trace, tallies: Tallies::default(), known: Some(Arc::new(report)) }
    }

    /// Whether it can grow without first reading all its records.
    pub fn is_tallied(&self) -> bool {
        self.known.is_none()
    }

    pub fn tally(&mut self) {
        if !self.is_tallied() {
            *self = Self::of(std::mem::take(&mut self.trace));
        }
    }

    /// Tallies a trace that is already there.
    pub fn of(trace: Trace) -> Self {
        Tallies::default().into_run(trace)
    }

    /// Like [`of`](Self::of), but what the trace has in common with this run is not tallied again.
    pub fn of_relative(&self, trace: Trace) -> Self {
        self.tallies.before(self.trace.common_with(&trace)).into_run(trace)
    }

    /// The run as it was at `cut`, sharing its memory.
    pub fn prefix(&self, cut: Cut) -> Self {
        if cut.covers(self.trace.cut()) {
            return self.clone();
        }
        self.tallies.before(cut).into_run(self.trace.prefix(cut))
    }

    pub fn append(&mut self, batch: &Batch) {
        self.tally();
        self.trace.append(batch);
        self.tallies.fold(&batch.records, &self.trace.names);
    }

    /// In a log that is still being written, one that is at work at its end has not hung.
    pub fn set_growing(&mut self, is_growing: bool) {
        if is_growing {
            self.tally();
        }
        self.tallies.latest.set_growing(is_growing);
    }

    /// It works out the critical path of the run's last piece, which can take some tens of milliseconds.
    pub fn report(&self) -> Report {
        let tallied = || self.tallies.latest.report_of(&self.trace.names, &self.trace.origin);
        self.known.as_deref().map_or_else(tallied, Report::clone)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            recording: Recording::clone(&self.trace),
            tally: self.tallies.latest.clone(),
            known: self.known.clone(),
        }
    }
}

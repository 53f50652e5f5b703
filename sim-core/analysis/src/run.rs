//! A trace, and the tally that keeps up with it.

use std::sync::Arc;

use clockscope_trace::{Batch, Origin, Recording, Trace};

use crate::{Report, Tally};

/// How many records lie between two checkpoints of the tally, at the least.
const BETWEEN_CHECKPOINTS: usize = 1 << 17;
const CHECKPOINTS: usize = 32;

pub struct Run {
    pub trace: Trace,
    tally: Tally,
    /// So that a fork need not be tallied from zero. They are closer together towards the end.
    checkpoints: Vec<Arc<Tally>>,
}

/// A run as it stood, for another thread.
#[derive(Clone)]
pub struct Snapshot {
    pub recording: Recording,
    tally: Tally,
}

impl Snapshot {
    pub fn report(&self) -> Report {
        self.tally.report(&self.recording.names)
    }
}

impl Run {
    pub fn new(origin: Origin) -> Self {
        Self { trace: Trace::new(origin), tally: Tally::default(), checkpoints: Vec::new() }
    }

    /// Tallies a trace that is already there.
    pub fn of(trace: Trace) -> Self {
        Self::resuming(trace, Vec::new())
    }

    /// The run of a trace that is a prefix of this one's.
    pub fn of_prefix(&self, prefix: Trace) -> Self {
        let fits = |tally: &&Arc<Tally>| tally.records() <= prefix.len();
        let checkpoints = self.checkpoints.iter().take_while(fits).cloned().collect();
        Self::resuming(prefix, checkpoints)
    }

    fn resuming(trace: Trace, checkpoints: Vec<Arc<Tally>>) -> Self {
        const AT_A_TIME: usize = 1 << 12;
        let tally = checkpoints.last().map_or_else(Tally::default, |tally| Tally::clone(tally));
        let (mut run, mut records) = (Self { trace, tally, checkpoints }, Vec::new());
        loop {
            let from = run.tally.records();
            records.clear();
            records.extend((from..run.trace.len().min(from + AT_A_TIME)).map(|pos| run.trace.get(pos)));
            run.tally.fold(&records, &run.trace.names);
            if records.is_empty() {
                return run;
            }
            run.offer_checkpoint();
        }
    }

    pub fn append(&mut self, batch: &Batch) {
        self.trace.append(batch);
        self.tally.fold(&batch.records, &self.trace.names);
        self.offer_checkpoint();
    }

    fn offer_checkpoint(&mut self) {
        // A copy costs in proportion to the lanes.
        let apart = BETWEEN_CHECKPOINTS.max(self.trace.names.lane_count() << 10);
        if self.tally.records() < self.checkpoints.last().map_or(0, |last| last.records()) + apart
            || !self.tally.is_light()
        {
            return;
        }
        if self.checkpoints.len() == CHECKPOINTS {
            let (all, now) = (&self.checkpoints, self.tally.records());
            let gap_for_age = |index: &usize| {
                ((all[index + 1].records() - all[index - 1].records()) << 16) / (now - all[*index].records())
            };
            let least_missed = (1..CHECKPOINTS - 1).min_by_key(gap_for_age).unwrap_or(0);
            self.checkpoints.remove(least_missed);
        }
        self.checkpoints.push(Arc::new(self.tally.clone()));
    }

    /// In a log that is still being written, one that is at work at its end has not hung.
    pub fn set_growing(&mut self, is_growing: bool) {
        self.tally.set_growing(is_growing);
    }

    /// It works out the critical path of the run's last piece, which can take some tens of milliseconds.
    pub fn report(&self) -> Report {
        self.tally.report(&self.trace.names)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { recording: Recording::clone(&self.trace), tally: self.tally.clone() }
    }
}

//! Copies of an engine along its run, so that a fork need not run again from zero.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Engine;
use super::participant::{Participant, Rare};
use clockscope_trace::{Batch, Pos};

const BUDGET_BYTES: usize = 64 << 20;

/// About a millisecond of running.
const CLOSEST: Pos = 1 << 14;

/// Each record earns this much copying, so a large engine is copied less often.
const BYTES_A_RECORD: usize = 16;

/// One run's checkpoints. Clones share them.
#[derive(Clone, Default)]
pub struct Checkpoints(Arc<Mutex<Kept>>);

#[derive(Clone)]
struct Checkpoint {
    engine: Arc<Engine>,
    bytes: usize,
}

#[derive(Default)]
struct Kept {
    /// In the order of their positions.
    all: Vec<Checkpoint>,
    /// Doubles whenever they outgrow their budget.
    spacing: Pos,
    next_at: Pos,
}

impl Checkpoints {
    /// Keeps a copy if the engine is far enough past the last one.
    pub fn offer(&self, engine: &Engine) {
        let mut kept = self.lock();
        if engine.position < kept.next_at.max(CLOSEST) {
            return;
        }
        let bytes = engine.rough_bytes();
        kept.spacing = kept.spacing.max(CLOSEST);
        kept.next_at = engine.position + kept.spacing.max(bytes / BYTES_A_RECORD);
        if bytes <= BUDGET_BYTES {
            let engine = Engine { output: Batch::default(), deliveries: Vec::new(), ..engine.clone() };
            kept.all.push(Checkpoint { engine: Arc::new(engine), bytes });
            kept.thin_out();
        }
    }

    /// Those that hold for a fork at `position` too, as a set of its own.
    pub fn before(&self, position: Pos) -> Self {
        let kept = self.lock();
        let all = kept.before(position).to_vec();
        let next_at = all.last().map_or(0, |last| last.engine.position + kept.spacing);
        Self(Arc::new(Mutex::new(Kept { all, spacing: kept.spacing, next_at })))
    }

    /// Roughly what they hold.
    pub fn bytes(&self) -> usize {
        self.lock().bytes()
    }

    pub(super) fn last_before(&self, position: Pos) -> Option<Engine> {
        let last = self.lock().before(position).last()?.engine.clone();
        Some(Engine::clone(&last))
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    /// One that stands at `position` itself may have taken an input that a fork there lacks.
    fn before(&self, position: Pos) -> &[Checkpoint] {
        &self.all[..self.all.partition_point(|checkpoint| checkpoint.engine.position < position)]
    }

    fn bytes(&self) -> usize {
        self.all.iter().map(|checkpoint| checkpoint.bytes).sum()
    }

    /// Keeps the newest, and evenly spaced ones before it.
    fn thin_out(&mut self) {
        const MOST: usize = 1024;
        while self.bytes() > BUDGET_BYTES || self.all.len() > MOST {
            self.spacing *= 2;
            let mut wanted_by = Pos::MAX;
            self.all.reverse();
            self.all.retain(|checkpoint| {
                let is_wanted = checkpoint.engine.position < wanted_by;
                if is_wanted {
                    wanted_by = checkpoint.engine.position.saturating_sub(self.spacing - 1);
                }
                is_wanted
            });
            self.all.reverse();
        }
    }
}

/// What an entry in one of the engine's lists or maps takes at most, with its share of spare room.
const ENTRY_BYTES: usize = 96;

impl Engine {
    fn rough_bytes(&self) -> usize {
        let entries = self.names.lane_count()
            + self.names.word_count()
            + self.settings.params.len()
            + self.timed_changes.len()
            + self.agenda.len()
            + self.externals.len()
            + self.unclaimed.len()
            + self.watch.len();
        size_of::<Self>() + entries * ENTRY_BYTES + self.participants.iter().map(rough_bytes_of).sum::<usize>()
    }
}

fn rough_bytes_of(participant: &Participant) -> usize {
    let mut bytes = size_of::<Participant>() + participant.queue.bytes();
    let mut entries = 1 + participant.tickers.len() + participant.streams.len();
    if let Some(rare) = &participant.rare {
        bytes += size_of::<Rare>();
        entries += rare.inbox.len()
            + rare.taken.len()
            + rare.mailbox.len()
            + rare.latest.len()
            + rare.waiting_for_change.len()
            + rare.unhurried_stamps.len()
            + rare.phases.len()
            + 2 * rare.answering.len();
    }
    bytes + entries * ENTRY_BYTES
}

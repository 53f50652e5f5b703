//! A second run from a recording's scenario and inputs, checked record for record.
//!
//! Verifying, forking and going on with a session are all this one loop.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::sync::Arc;

use super::{Checkpoints, Engine, Input, Journalled, Refusal, Setup};
use crate::scenario::Scenario;
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Cut, JournalEntry, Kind, Names, NamesSeen, Pos, Record, Recording};

pub struct Replay<'a> {
    recording: &'a Recording,
    engine: Engine,
    checkpoints: Option<Checkpoints>,
    /// Stops with the step that makes this many records.
    target: Pos,
    journal: Peekable<Box<dyn Iterator<Item = JournalEntry> + Send + 'a>>,
    /// Read from the journal and not yet applied. All come before the same record.
    next_inputs: VecDeque<NextInput>,
    checked: Pos,
    /// The rest of a step, in the middle of which a session was cut short.
    beyond: Vec<Record>,
}

struct NextInput {
    entry: JournalEntry,
    journalled: Journalled,
    was_applied: bool,
}

/// Why a replay cannot take its next step.
#[derive(Debug, thiserror::Error)]
enum Stuck {
    #[error("the replay had nothing more to do")]
    RanOut,
    #[error("an input before it cannot be read")]
    Unreadable,
    #[error("the replay refused an input: {0}")]
    Refused(#[from] Refusal),
}

/// The first place at which a second run is not the stored one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Mismatch {
    pub record: Pos,
    pub text: String,
}

impl<'a> Replay<'a> {
    /// Prepares to run from the start, as far as `target` records.
    pub fn new(recording: &'a Recording, target: Pos) -> Result<Self, Mismatch> {
        Ok(Self::from_engine(recording, target, fresh_engine(recording)?))
    }

    /// The same from the last checkpoint before `target`. It adds checkpoints as it goes.
    pub fn resuming(recording: &'a Recording, target: Pos, checkpoints: &Checkpoints) -> Result<Self, Mismatch> {
        let engine = match checkpoints.last_before(target.min(recording.len())) {
            Some(engine) => engine,
            None => fresh_engine(recording)?,
        };
        Ok(Self { checkpoints: Some(checkpoints.clone()), ..Self::from_engine(recording, target, engine) })
    }

    fn from_engine(recording: &'a Recording, target: Pos, engine: Engine) -> Self {
        let journal: Box<dyn Iterator<Item = JournalEntry> + Send> =
            Box::new(recording.inputs.iter_from(engine.inputs_taken));
        Self {
            recording,
            checkpoints: None,
            target: target.min(recording.len()),
            journal: journal.peekable(),
            next_inputs: VecDeque::new(),
            checked: engine.position - engine.output.records.len(),
            beyond: Vec::new(),
            engine,
        }
    }

    /// The next stretch of the run, or `None` once it has reached its target.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Mismatch> {
        const RECORDS: usize = 2048;
        const INPUTS: usize = 1024;
        if self.checked == self.engine.position && self.has_arrived() {
            return Ok(None);
        }
        let (mut stepped, last_step) = (Ok(()), self.engine.steps + 4 * super::STEPS_A_BATCH);
        while stepped.is_ok()
            && !self.has_arrived()
            && self.engine.steps < last_step
            && self.engine.output.records.len() < RECORDS
            && self.engine.output.inputs.len() < INPUTS
        {
            stepped = self.move_on();
        }
        let batch = self.engine.take_batch();
        self.check(&batch.records)?;
        self.engine.take_deliveries();
        stepped.map_err(|stuck| self.mismatch(&stuck.to_string()))?;
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.offer(&self.engine);
        }
        Ok(Some(batch))
    }

    /// How many records have matched, or come before the checkpoint that it started from.
    pub fn checked(&self) -> Pos {
        self.checked
    }

    /// The engine, standing at the target. Its batches follow on from those of this replay.
    pub fn into_engine(self) -> Engine {
        self.engine
    }

    /// The engine, and how much of the recording it has behind it. Its batches follow on from that cut.
    pub fn go_on(self) -> (Engine, Cut) {
        let Self { mut engine, recording, beyond, .. } = self;
        // Of the two tables one is the start of the other, and the shorter is what they share.
        let count = |names: &Names| names.lane_count() + names.word_count();
        let shared = if count(&engine.names) <= count(&recording.names) { &engine.names } else { &recording.names };
        let cut = Cut::new(engine.position - beyond.len(), engine.inputs_taken, shared);
        let mut seen = NamesSeen::default();
        shared.since(&mut seen);
        (engine.names_seen, engine.output.records) = (seen, beyond);
        (engine, cut)
    }

    /// Inputs after the last record leave none of their own, but a run that goes on must have had them.
    fn has_arrived(&mut self) -> bool {
        let is_whole = self.target == self.recording.len();
        self.engine.position >= self.target && !(is_whole && self.next_input_position() == Some(self.target))
    }

    fn next_input_position(&mut self) -> Option<Pos> {
        match self.next_inputs.front() {
            Some(next) => Some(next.entry.position),
            None => self.journal.peek().map(|entry| entry.position),
        }
    }

    /// Applies one input, or takes steps toward the next.
    fn move_on(&mut self) -> Result<(), Stuck> {
        let goal = self.next_input_position().unwrap_or(Pos::MAX);
        if self.engine.position < goal {
            return if self.engine.step_toward(goal.min(self.target)) { Ok(()) } else { Err(Stuck::RanOut) };
        }
        if self.next_inputs.is_empty() {
            self.read_inputs(goal)?;
        }
        let Some(next) = self.next_inputs.pop_front_if(|next| !next.was_applied || next.is_due(&self.engine)) else {
            return if self.engine.step() { Ok(()) } else { Err(Stuck::RanOut) };
        };
        self.engine.enter_in_journal(next.entry);
        if next.was_applied {
            self.engine.check(&next.journalled.input)?;
            self.engine.take_input(self.engine.reachable(next.journalled.wall), next.journalled.input);
        }
        Ok(())
    }

    fn read_inputs(&mut self, position: Pos) -> Result<(), Stuck> {
        while let Some(entry) = self.journal.next_if(|entry| entry.position == position) {
            let journalled = Journalled::of(&entry).ok_or(Stuck::Unreadable)?;
            // The first release went on with a reopened session without the inputs after its last record.
            // Then the journal steps back.
            let is_later = |earlier: &NextInput| {
                earlier.journalled.step > journalled.step || earlier.journalled.wall > journalled.wall
            };
            if journalled.step.is_some() && journalled.input == Input::Detach && self.next_inputs.iter().any(is_later) {
                self.next_inputs.iter_mut().for_each(|earlier| earlier.was_applied = false);
            }
            self.next_inputs.push_back(NextInput { entry, journalled, was_applied: true });
        }
        Ok(())
    }

    fn check(&mut self, records: &[Record]) -> Result<(), Mismatch> {
        let (recording, names) = (self.recording, self.engine.names());
        let (within, beyond) = records.split_at(records.len().min(recording.len().saturating_sub(self.checked)));
        let from = self.checked.min(recording.len());
        for (again, stored) in within.iter().zip(recording.iter_range(from..from + within.len())) {
            if !is_same(&stored, &recording.names, again, names) {
                return Err(self.mismatch(&format!("the replay has {}", brief(again, names))));
            }
            self.checked += 1;
        }
        self.checked += beyond.len();
        self.beyond.extend_from_slice(beyond);
        Ok(())
    }

    fn mismatch(&self, again: &str) -> Mismatch {
        let stored = if self.checked < self.recording.len() {
            brief(&self.recording.get(self.checked), &self.recording.names)
        } else {
            "no more".to_owned()
        };
        Mismatch {
            record: self.checked,
            text: format!("record {} differs: the session has {stored}, but {again}", self.checked),
        }
    }
}

impl NextInput {
    /// For an engine that has made all the records before it.
    fn is_due(&self, engine: &Engine) -> bool {
        let Journalled { step, wall, last, .. } = self.journalled;
        match (step, engine.due()) {
            (Some(step), _) => step <= engine.steps,
            (None, Some(due)) => due.wall > wall || due.wall == wall && !last,
            (None, None) => true,
        }
    }
}

fn fresh_engine(recording: &Recording) -> Result<Engine, Mismatch> {
    let refused = |text: String| Mismatch { record: 0, text };
    let Some(source) = &recording.origin.source else {
        return Err(refused("an imported log has no scenario to run again".to_owned()));
    };
    let scenario =
        Scenario::parse(&source.scenario).map_err(|error| refused(format!("its scenario no longer loads: {error}")))?;
    let setup = Setup::of(&recording.origin).ok_or_else(|| refused("its settings cannot be read".to_owned()))?;
    Engine::new(Arc::new(scenario), &setup).map_err(|refusal| refused(refusal.to_string()))
}

/// Names are compared as text, since another version may number them differently.
fn is_same(stored: &Record, stored_names: &Names, again: &Record, names: &Names) -> bool {
    let numbers = |record: &Record| {
        (record.kind, record.flags, record.lane, record.peer, record.wall, record.sim, record.value, record.cause)
    };
    numbers(stored) == numbers(again)
        && stored_names.word(stored.name) == names.word(again.name)
        && stored_names.word(stored.note) == names.word(again.note)
        && (stored.kind != Kind::Join || stored_names.lane(stored.lane) == names.lane(again.lane))
}

fn brief(record: &Record, names: &Names) -> String {
    let what = format!("{} {} {}", names.lane(record.lane), record.kind.name(), names.word(record.name));
    let exact = |nanos| Span(nanos).exact();
    format!("`{}` at {} (wall {}, value {})", what.trim_end(), exact(record.sim.0), exact(record.wall.0), record.value)
}

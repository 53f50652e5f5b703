//! A second run from a recording's scenario and inputs, checked record for record.
//!
//! Verifying, forking and going on with a session are all this one loop.

use std::sync::Arc;

use super::{Engine, Journalled, Setup};
use crate::scenario::Scenario;
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Kind, Names, Pos, Record, Recording};

pub struct Replay<'a> {
    recording: &'a Recording,
    engine: Engine,
    /// Stops with the step that makes this many records.
    target: Pos,
    next_input: usize,
    checked: Pos,
}

/// The first place at which a second run is not the stored one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Mismatch {
    pub record: Pos,
    pub text: String,
}

impl<'a> Replay<'a> {
    /// Prepares to run as far as `target` records.
    pub fn new(recording: &'a Recording, target: Pos) -> Result<Self, Mismatch> {
        let refused = |text: String| Mismatch { record: 0, text };
        let source = recording
            .origin
            .source
            .as_ref()
            .ok_or_else(|| refused("an imported log has no scenario to run again".to_owned()))?;
        let scenario = Scenario::parse(&source.scenario)
            .map_err(|error| refused(format!("its scenario no longer loads: {error}")))?;
        let setup = Setup::of(&recording.origin).ok_or_else(|| refused("its settings cannot be read".to_owned()))?;
        let engine = Engine::new(Arc::new(scenario), &setup).map_err(refused)?;
        Ok(Self { recording, engine, target: target.min(recording.len()), next_input: 0, checked: 0 })
    }

    /// The next stretch of the run, or `None` once it has reached its target.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Mismatch> {
        const STEPS: usize = 4096;
        if self.checked >= self.target {
            return Ok(None);
        }
        let mut ran_out = None;
        for _ in 0..STEPS {
            if self.engine.position() >= self.target {
                break;
            }
            if let Err(why) = self.take_one_step() {
                ran_out = Some(why);
                break;
            }
        }
        let batch = self.engine.take_batch();
        for record in &batch.records {
            self.check(record)?;
            self.checked += 1;
        }
        self.engine.take_deliveries();
        match ran_out {
            Some(why) => Err(self.mismatch(why)),
            None => Ok(Some(batch)),
        }
    }

    /// How many records have matched.
    pub fn checked(&self) -> Pos {
        self.checked
    }

    /// The engine, standing at the target.
    pub fn into_engine(self) -> Engine {
        self.engine
    }

    fn take_one_step(&mut self) -> Result<(), String> {
        let next = self
            .recording
            .inputs
            .iter_from(self.next_input)
            .next()
            .filter(|next| next.position <= self.engine.position);
        match next.as_ref().and_then(Journalled::of).filter(|next| next.step <= self.engine.steps) {
            Some(next) => {
                self.next_input += 1;
                self.engine.apply(next.wall, next.input).map_err(|why| format!("the replay refused an input: {why}"))
            }
            None if self.engine.step() => Ok(()),
            None => Err("the replay had nothing more to do".to_owned()),
        }
    }

    fn check(&self, again: &Record) -> Result<(), Mismatch> {
        // A session cut short may end in the middle of a step.
        if self.checked >= self.recording.len()
            || is_same(&self.recording.get(self.checked), &self.recording.names, again, self.engine.names())
        {
            return Ok(());
        }
        Err(self.mismatch(format!("the replay has {}", brief(again, self.engine.names()))))
    }

    fn mismatch(&self, again: String) -> Mismatch {
        let stored = brief(&self.recording.get(self.checked), &self.recording.names);
        Mismatch {
            record: self.checked,
            text: format!("record {} differs: the session has {stored}, but {again}", self.checked),
        }
    }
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

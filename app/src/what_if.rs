//! What a speed-up would gain: a scenario is run again, and anything else has its graph run again.

use std::sync::Arc;

use anyhow::Result;
use clockscope_core::Report;

use crate::analysis::{Basis, Blame, Prediction, Tally};
use crate::engine::{Faster, Setup};
use crate::progress::Progress;
use crate::runs;
use crate::scenario::Scenario;
use crate::time::Span;
use crate::trace::{Lane, Outcome, Recording};

/// A run that its scenario and setup alone make.
pub struct Rerunnable {
    pub scenario: Arc<Scenario>,
    pub setup: Setup,
}

impl Rerunnable {
    /// Inputs came at wall times that a quicker run would not share, and an unfinished run has no end to run to.
    pub fn of(recording: &Recording) -> Option<Self> {
        let setup = Setup::of(&recording.origin)?;
        if setup.listening || recording.has_inputs() || recording.outcome() == Outcome::Open {
            return None;
        }
        Some(Self { scenario: Arc::new(Scenario::parse(&recording.origin.source.as_ref()?.scenario).ok()?), setup })
    }

    /// With each of these lanes' work divided by its factor.
    pub fn report(&self, faster: &[(Lane, f64)], progress: &Progress) -> Result<Report> {
        let (mut setup, mut tally) = (self.setup.clone(), Tally::default());
        let named =
            |(lane, factor): &(Lane, f64)| Faster { who: self.scenario.names.lane(*lane).to_owned(), factor: *factor };
        setup.faster.extend(faster.iter().map(named));
        let mut engine = runs::scripted_engine(&self.scenario, &setup)?;
        progress.begin(0);
        runs::drain(&mut engine, |batch, names| {
            tally.fold(&batch.records, names);
            progress.advance(batch.records.len() as u64)
        })?;
        Ok(tally.report(engine.names()))
    }
}

/// `rerun` is the report of a run of `wall` with `faster` applied.
pub fn prediction_of(wall: Span, rerun: &Report, faster: &[(Lane, f64)]) -> Prediction {
    let predicted = Span(rerun.wall_ns.unwrap_or(0));
    let others = (1..).map(Lane).zip(&rerun.participants).filter(|(lane, _)| faster.iter().all(|(one, _)| one != lane));
    let next =
        others.max_by_key(|(_, one)| one.critical_ns).filter(|(_, one)| one.critical_ns > Some(predicted.0 / 10));
    Prediction { wall, predicted, basis: Basis::Engine, next: next.map(|(lane, _)| lane) }
}

/// `blame` must be that of `recording`.
pub fn predict(
    recording: &Recording,
    blame: &Blame,
    faster: &[(Lane, f64)],
    progress: &Progress,
) -> Result<Prediction> {
    match (Rerunnable::of(recording), recording.last()) {
        (Some(run), Some(last)) => Ok(prediction_of(Span(last.wall.0), &run.report(faster, progress)?, faster)),
        _ => Ok(blame.what_if(recording, faster)),
    }
}

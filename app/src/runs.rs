//! Whole runs with no pacing: for reports, comparisons, hunts and replays.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use crate::analysis::Run;
use crate::engine::{Engine, Input, Journalled, Mismatch, Replay, Setup, origin_of};
use crate::progress::{Cancelled, Progress};
use crate::scenario::{Change, Scenario};
use crate::time::{SimTime, Span, WallTime};
use crate::trace::{Batch, Names, Pos, Recording};
use crate::words::list;

const RECORDS_A_BATCH: usize = 4096;

/// Refuses a scenario that cannot run without real programs.
pub fn scripted_engine(scenario: &Arc<Scenario>, setup: &Setup) -> Result<Engine> {
    let remotes = scenario.remotes();
    if !remotes.is_empty() {
        bail!(
            "{} must be played by a real program; run this scenario with `clockscope serve`, or Listen in the window",
            list(&remotes)
        );
    }
    Engine::new(scenario.clone(), setup).map_err(|why| anyhow!(why))
}

/// Steps to the end, handing over each batch.
pub fn drain(
    engine: &mut Engine,
    mut take: impl FnMut(&Batch, &Names) -> Result<(), Cancelled>,
) -> Result<(), Cancelled> {
    loop {
        let goes_on = engine.step_batch();
        take(&engine.take_batch(), engine.names())?;
        if !goes_on {
            return Ok(());
        }
    }
}

pub fn run_to_end(scenario: &Arc<Scenario>, setup: &Setup, progress: &Progress) -> Result<Run> {
    progress.begin(0);
    finish(Run::new(origin_of(&scenario.text, setup)), &mut scripted_engine(scenario, setup)?, progress)
}

fn finish(mut run: Run, engine: &mut Engine, progress: &Progress) -> Result<Run> {
    drain(engine, |batch, _| {
        run.append(batch);
        progress.advance(batch.records.len() as u64)
    })?;
    Ok(run)
}

/// An input that a person gave, placed so that it can be given again in a run whose records differ.
struct Given {
    sim: SimTime,
    /// How many records that simulated instant had had.
    records_before: usize,
    /// The wall time since the record before it.
    delay: Span,
    input: Input,
}

impl Given {
    fn of(recording: &Recording, Journalled { position, wall, input, .. }: Journalled) -> Self {
        let before = recording.place(position.clamp(1, recording.len()) - 1);
        let records_before = (0..=before.pos).rev().take_while(|pos| recording.place(*pos).sim == before.sim).count();
        Self { sim: before.sim, records_before, delay: wall - before.wall, input }
    }
}

/// Runs a scripted recording again from zero with one setting changed throughout. Every other change
/// and every injected event comes again at its simulated time.
pub fn rerun_with(
    change: &Change,
    recording: &Recording,
    scenario: &Arc<Scenario>,
    mut setup: Setup,
    progress: &Progress,
) -> Result<Run> {
    let is_overruled = |other: &Change| {
        change.is_same_setting(other)
            || matches!((change, other), (Change::Strict { who: None, .. }, Change::Strict { .. }))
    };
    setup.at.retain(|(_, other)| !is_overruled(other));
    setup.changes.retain(|other| !is_overruled(other));
    setup.changes.push(change.clone());
    let mut inputs = (recording.inputs.iter().filter_map(|entry| Journalled::of(&entry)))
        .filter(|given| !matches!(&given.input, Input::Change(other) if is_overruled(other)))
        .map(|given| Given::of(recording, given))
        .peekable();

    let mut run = Run::new(origin_of(&scenario.text, &setup));
    let mut engine = scripted_engine(scenario, &setup)?;
    let mut instant_began = 0;
    progress.begin(0);
    while let (Some(next), None) = (inputs.peek(), engine.outcome()) {
        let (sim, position) = (engine.sim(), engine.position());
        let is_due = engine.due().is_none_or(|due| due.sim > next.sim)
            || sim == next.sim && position - instant_began >= next.records_before;
        if is_due {
            engine.apply(engine.wall().checked_add(next.delay).unwrap_or(WallTime::MAX), next.input.clone())?;
            inputs.next();
        } else if engine.step() && engine.sim() > sim {
            let fresh = engine.fresh_records().iter().rev().take_while(|record| record.sim > sim).count();
            instant_began = engine.position() - fresh;
        }
        if engine.fresh_records().len() >= RECORDS_A_BATCH {
            run.append(&engine.take_batch());
            progress.advance(RECORDS_A_BATCH as u64)?;
        }
    }
    finish(run, &mut engine, progress)
}

/// Runs a recording again as far as `target` records, and returns the engine that stands there.
pub fn replay(
    recording: &Recording,
    target: Pos,
    progress: &Progress,
    mut take: impl FnMut(&Batch),
) -> Result<Result<Engine, Mismatch>, Cancelled> {
    progress.begin(target as u64);
    let mut replay = match Replay::new(recording, target) {
        Ok(replay) => replay,
        Err(mismatch) => return Ok(Err(mismatch)),
    };
    loop {
        match replay.next_batch() {
            Ok(Some(batch)) => {
                take(&batch);
                progress.advance(batch.records.len() as u64)?;
            }
            Ok(None) => return Ok(Ok(replay.into_engine())),
            Err(mismatch) => return Ok(Err(mismatch)),
        }
    }
}

//! Whole runs with no pacing: for reports, comparisons, hunts and replays.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use crate::analysis::{self, Difference, Run};
use crate::engine::{Engine, Mismatch, Replay, Setup};
use crate::progress::{Cancelled, Progress};
use crate::scenario::Scenario;
use crate::trace::{Batch, Names, Pos, Recording};
use crate::words::list;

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
    let mut run = Run::new(crate::engine::origin_of(&scenario.text, setup));
    progress.begin(0);
    drain(&mut scripted_engine(scenario, setup)?, |batch, _| {
        run.append(batch);
        progress.advance(batch.records.len() as u64)
    })?;
    Ok(run)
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

pub fn first_difference(
    [a, b]: [&Recording; 2],
    labels: [&str; 2],
    may_go_on: bool,
    progress: &Progress,
) -> Result<Option<Difference>, Cancelled> {
    progress.begin((a.len() + b.len()) as u64);
    let difference = analysis::first_difference(a, b, labels, may_go_on, &|records| progress.advance(records).is_ok());
    progress.advance(0).map(|()| difference)
}

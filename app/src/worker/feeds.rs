//! Workers that turn no engine: one follows a log, and one hands on what a program is recorded doing.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossbeam_channel::{RecvTimeoutError, never, select};

use super::link::{Link, Update};
use crate::analysis::Run;
use crate::files::{Follower, KnownFile, LoadedRuns, Polled, is_session, load_runs};
use crate::progress::Progress;
use crate::record::{self, Recorder};
use crate::trace::{Flags, Kind, Record, Recording};

const LOOK_EVERY: Duration = Duration::from_millis(300);

/// What to make of a log that has been read again: the same run grown, or another.
pub(crate) fn reread(old: &Recording, new: Run) -> Update {
    // A reader closes what a log leaves open, and more lines may close it otherwise.
    let is_guess = |record: Record| record.kind == Kind::End || record.is(Flags::INFERRED);
    let stated = (0..old.len()).rposition(|pos| !is_guess(old.get(pos))).map_or(0, |last| last + 1);
    let essence = |record: Record| (record.kind, record.lane, record.sim, record.wall);
    if old.iter().take(stated).map(essence).eq(new.trace.iter().take(stated).map(essence)) {
        Update::Begins(Box::new(new))
    } else {
        Update::Another(Box::new(new))
    }
}

/// Sends what is added to the log of which `known` has been read, until the window hangs up.
pub(crate) fn follow(path: &Path, known: Recording, link: &Link) -> Result<()> {
    if is_session(path) {
        return follow_session(path, known, link);
    }
    let mut follower = Follower::open(path, known.origin.run.map(|(run, _)| run))?;
    let mut known = Some(known);
    // A run that is being read from its start, until it has something to show.
    let mut unsent = Some(Run::new(follower.origin()));
    loop {
        let batches = match follower.poll()? {
            Polled::Quiet => Vec::new(),
            Polled::Grew(batches) => batches,
            Polled::Restarted(batches) => {
                unsent = Some(Run::new(follower.origin()));
                batches
            }
        };
        let is_quiet = batches.is_empty();
        if let Some(run) = &mut unsent {
            batches.iter().for_each(|batch| run.append(batch));
        } else if !is_quiet {
            batches.into_iter().for_each(|batch| link.send(Update::Batch(batch)));
            link.send(Update::Origin(Box::new(follower.origin())));
        }
        // A follower holds the newest lines back while they may yet be overtaken.
        let least = if is_quiet { 1 } else { known.as_ref().map_or(1, Recording::len) };
        if let Some(mut run) = unsent.take_if(|run| run.trace.len() >= least) {
            *run.trace.origin_mut() = follower.origin();
            run.set_growing(true);
            link.send(match known.take() {
                Some(known) => reread(&known, run),
                None => Update::Another(Box::new(run)),
            });
        }
        if matches!(link.orders.recv_timeout(LOOK_EVERY), Err(RecvTimeoutError::Disconnected)) {
            return Ok(());
        }
    }
}

/// For a session that another process is recording into. It is read whole each time, so a large one is read less often.
fn follow_session(path: &Path, mut known: Recording, link: &Link) -> Result<()> {
    let mut file = None::<KnownFile>;
    loop {
        let began = Instant::now();
        if file.as_ref().is_none_or(KnownFile::has_changed) {
            file = Some(KnownFile::as_it_is(path));
            let LoadedRuns { mut runs, shown, is_damaged: is_unfinished, .. } =
                load_runs(path, None, &Progress::default())?;
            let mut run = runs.swap_remove(shown).run;
            run.set_growing(is_unfinished);
            let earlier = std::mem::replace(&mut known, (*run.trace).clone());
            link.send(reread(&earlier, run));
        }
        if matches!(link.orders.recv_timeout(LOOK_EVERY.max(began.elapsed() * 3)), Err(RecvTimeoutError::Disconnected))
        {
            return Ok(());
        }
    }
}

/// Waits for a recording's first records. What it has to say meanwhile is among the run's notices.
pub(crate) fn first_recorded(recorder: &Recorder, progress: &Progress) -> Result<Run> {
    let (mut run, mut notices) = (Run::new(recorder.origin()), Vec::new());
    while run.trace.is_empty() {
        progress.advance(0)?;
        match recorder.updates().recv_timeout(LOOK_EVERY) {
            Ok(record::Update::Records(batch)) => run.append(&batch),
            Ok(record::Update::Notice(notice)) => notices.push(notice),
            Ok(record::Update::Ended(ending)) => bail!("{}", [notices, ending.errors].concat().join("\n")),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => bail!("the recording ended before it began"),
        }
    }
    run.trace.origin_mut().notices.extend(notices);
    run.set_growing(true);
    Ok(run)
}

/// Hands on the rest of a recording. Hanging up ends the program.
pub(crate) fn relay(recorder: &Recorder, link: &Link) -> Result<()> {
    let mut orders = link.orders.clone();
    loop {
        select! {
            recv(orders) -> order => if order.is_err() {
                recorder.stop();
                orders = never();
            },
            recv(recorder.updates()) -> update => match update? {
                record::Update::Records(batch) => link.send(Update::Batch(batch)),
                record::Update::Notice(notice) => link.send(Update::Notice(notice)),
                record::Update::Ended(ending) => {
                    ending.errors.into_iter().for_each(|notice| link.send(Update::Notice(notice)));
                    link.send(Update::Origin(Box::new(ending.origin)));
                    if ending.recorded {
                        link.send(Update::Recorded(ending.session));
                    }
                    return Ok(());
                }
            },
        }
    }
}

//! The worker that follows a log, or a session that another process is writing.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::RecvTimeoutError;

use super::link::{Link, Update};
use crate::analysis::Run;
use crate::files::{Follower, KnownFile, LoadedRuns, Polled, is_session, load_runs};
use crate::progress::Progress;
use crate::trace::{Flags, Kind, Record, Recording};

const LOOK_EVERY: Duration = Duration::from_millis(300);

/// A log that has been read again.
pub struct Reread {
    run: Run,
    /// Whether it is the same run grown, and not another.
    has_grown: bool,
}

impl From<Reread> for Update {
    fn from(Reread { run, has_grown }: Reread) -> Self {
        if has_grown { Self::Begins(Box::new(run)) } else { Self::Another(Box::new(run)) }
    }
}

pub(crate) fn reread(old: &Recording, new: Run) -> Reread {
    // A reader closes what a log leaves open, and more lines may close it otherwise.
    let is_guess = |record: Record| record.kind == Kind::End || record.is(Flags::INFERRED);
    let stated = (0..old.len()).rposition(|pos| !is_guess(old.get(pos))).map_or(0, |last| last + 1);
    let essence = |record: Record| (record.kind, record.lane, record.sim, record.wall);
    let has_grown = old.iter().take(stated).map(essence).eq(new.trace.iter().take(stated).map(essence));
    Reread { run: new, has_grown }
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
                Some(known) => reread(&known, run).into(),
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
            link.send(reread(&earlier, run).into());
        }
        if matches!(link.orders.recv_timeout(LOOK_EVERY.max(began.elapsed() * 3)), Err(RecvTimeoutError::Disconnected))
        {
            return Ok(());
        }
    }
}

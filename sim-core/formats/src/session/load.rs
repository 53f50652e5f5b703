//! Sessions read into memory.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use clockscope_trace::{Batch, Origin, OutOfMemory, Trace};

use super::{Contents, Flaws, Part, SessionError, SessionReader};

/// One run of a session.
pub struct Session {
    pub run: Trace,
    /// The window's own text: cursor, view, bookmarks.
    pub view: Option<String>,
    pub flaws: Flaws,
    /// See [`Contents::place_of`].
    pub place: Option<(usize, usize)>,
}

/// All the runs of a session.
pub struct Runs {
    pub contents: Contents,
    /// For each of its runs. `None` for one that was lost to damage, which the shown run never is.
    /// A run may have no records here, which [`read_run`] refuses.
    pub traces: Vec<Option<Trace>>,
}

impl Runs {
    pub fn into_run(self, index: usize) -> Result<Session, SessionError> {
        let Self { mut contents, mut traces } = self;
        let run = traces[index].take().ok_or(SessionError::Damaged)?;
        let place = contents.place_of(index);
        Ok(Session { run, view: contents.runs[index].view.take(), flaws: contents.flaws, place })
    }
}

/// `run` counts from 1, and is otherwise the one that was shown.
pub fn read_run(file: impl Read, run: Option<usize>) -> Result<Session, SessionError> {
    let mut reader = SessionReader::new(file)?;
    let index = reader.only(run)?;
    load(reader, None, |_| Ok(()), |_| {})?.into_run(index)
}

/// Also hands each batch of the shown run to `on_shown`, on a thread of its own.
pub fn read_all(file: impl Read, on_shown: impl FnMut(&Batch) + Send) -> Result<Runs, SessionError> {
    load(SessionReader::new(file)?, None, |_| Ok(()), on_shown)
}

/// Other threads work on each batch while this one decodes the next. `shown` is that run, if the reader is past it.
pub(super) fn load(
    mut reader: SessionReader<impl Read>,
    shown: Option<Trace>,
    mut progress: impl FnMut(u64) -> io::Result<()>,
    on_first_run: impl FnMut(&Batch) + Send,
) -> Result<Runs, SessionError> {
    const PARTS_IN_FLIGHT: usize = 2;
    let mut traces = vec![None; reader.contents().runs.len()];
    traces[reader.contents().shown] = shown;
    let mut traces = thread::scope(|scope| {
        let (to_index, parts) = sync_channel(PARTS_IN_FLIGHT);
        let indexer = thread::Builder::new().spawn_scoped(scope, move || index(&parts, traces))?;
        let (to_watch, parts) = sync_channel(PARTS_IN_FLIGHT);
        thread::Builder::new().spawn_scoped(scope, move || watch_first_run(&parts, on_first_run))?;
        while let Some(part) = reader.next_part()? {
            if let Part::Batch(batch) = &part {
                progress(batch.records.len() as u64)?;
            }
            let part = Arc::new(part);
            // The watcher hangs up when its run ends, and the indexer when memory does.
            _ = to_watch.send(part.clone());
            if to_index.send(part).is_err() {
                break;
            }
        }
        drop(to_index);
        let indexed = indexer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok::<_, SessionError>(indexed?)
    })?;
    let contents = reader.finish();
    for (trace, head) in traces.iter_mut().zip(&contents.runs) {
        if let Some(trace) = trace {
            *trace.origin_mut() = head.origin.clone();
        }
    }
    Ok(Runs { contents, traces })
}

fn watch_first_run(parts: &Receiver<Arc<Part>>, mut on_batch: impl FnMut(&Batch)) {
    for part in parts.iter().skip(1) {
        let Part::Batch(batch) = &*part else { return };
        on_batch(batch);
    }
}

fn index(parts: &Receiver<Arc<Part>>, mut traces: Vec<Option<Trace>>) -> Result<Vec<Option<Trace>>, OutOfMemory> {
    let mut growing = 0;
    for part in parts {
        match *part {
            Part::Begin { run, base } => {
                let shared = base.and_then(|base| Some(traces[base.run].as_ref()?.prefix(base.cut)));
                traces[run] = Some(shared.unwrap_or_else(|| Trace::new(Origin::default())));
                growing = run;
            }
            Part::Batch(ref batch) => traces[growing].get_or_insert_default().try_append(batch)?,
        }
    }
    Ok(traces)
}

//! Sessions read into memory.

use std::io::Read;
use std::sync::mpsc::{Receiver, sync_channel};

use clockscope_trace::{Origin, OutOfMemory, Trace};

use super::{Contents, Flaws, Part, SessionError, SessionReader};

/// One run of a session.
pub struct Session {
    pub run: Trace,
    /// The window's own text: cursor, view, bookmarks.
    pub view: Option<String>,
    pub flaws: Flaws,
}

/// All the runs of a session.
pub struct Runs {
    pub contents: Contents,
    /// For each of its runs. `None` for one that was lost to damage, which the shown run never is.
    pub traces: Vec<Option<Trace>>,
}

/// `run` counts from 1, and is otherwise the one that was shown.
pub fn read_run(file: impl Read, run: Option<usize>) -> Result<Session, SessionError> {
    let mut reader = SessionReader::new(file)?;
    let index = reader.only(run)?;
    let Runs { mut contents, mut traces } = load(reader)?;
    let run = traces[index].take().ok_or(SessionError::Damaged)?;
    Ok(Session { run, view: contents.runs[index].view.take(), flaws: contents.flaws })
}

pub fn read_all(file: impl Read) -> Result<Runs, SessionError> {
    load(SessionReader::new(file)?)
}

/// Another thread indexes each batch while this one decodes the next.
fn load(mut reader: SessionReader<impl Read>) -> Result<Runs, SessionError> {
    const PARTS_IN_FLIGHT: usize = 2;
    let runs = reader.contents().runs.len();
    let mut traces = std::thread::scope(|scope| {
        let (sender, parts) = sync_channel(PARTS_IN_FLIGHT);
        let indexer = std::thread::Builder::new().spawn_scoped(scope, move || index(&parts, runs))?;
        while let Some(part) = reader.next_part()? {
            if sender.send(part).is_err() {
                break;
            }
        }
        drop(sender);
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

fn index(parts: &Receiver<Part>, runs: usize) -> Result<Vec<Option<Trace>>, OutOfMemory> {
    let (mut traces, mut growing): (Vec<Option<Trace>>, _) = (vec![None; runs], 0);
    for part in parts {
        match part {
            Part::Begin { run, base } => {
                let shared = base.and_then(|base| Some(traces[base.run].as_ref()?.prefix(base.cut)));
                traces[run] = Some(shared.unwrap_or_else(|| Trace::new(Origin::default())));
                growing = run;
            }
            Part::Batch(batch) => traces[growing].get_or_insert_default().try_append(&batch)?,
        }
    }
    Ok(traces)
}

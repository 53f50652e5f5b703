//! Gives a large session its index, and opens it by that.
//!
//! The index is made on other threads, which read the session back as it grows. So it is all but ready when the last
//! record is written, and whoever writes is never held up. A session whose index cannot be made is whole without it.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::temporary_file;
use crate::analysis::{EDITION, Report, Run, Tally, Tallying};
use crate::folding::Folding;
use crate::formats::session::{self, Analysis, Indexed, Runs, Session, SessionError, Wanted};
use crate::progress::{Cancelled, Progress};
use crate::trace::paged::reading;
use crate::trace::{Batch, Origin, Trace};

/// A smaller session opens in a second or two from its blocks.
pub(super) const INDEXED_FROM_RECORDS: usize = 1 << 23;

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Dropping it stops the work.
pub struct Indexing {
    /// Dropped once the session is whole.
    is_growing: Option<Sender<()>>,
    stop: Progress,
    index: Receiver<File>,
}

/// A file whose end is waited at, for as long as it is growing.
struct Following {
    file: File,
    is_growing: Receiver<()>,
}

impl Read for Following {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer)? {
                0 if self.is_growing.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) => {}
                0 => return self.file.read(buffer),
                count => return Ok(count),
            }
        }
    }
}

impl Analysis for Folding {
    fn take(&mut self, batch: Batch) {
        Folding::take(self, batch);
    }

    /// Nothing, unless the report reads back as it is.
    fn finish(self, origin: &Origin) -> Vec<u8> {
        let to_keep = |report: Report| Some(format!("{EDITION}\n{}", ron::to_string(&report).ok()?).into_bytes());
        let kept = to_keep(self.finish_as(origin).report);
        kept.filter(|kept| kept_report(kept).and_then(to_keep).as_ref() == Some(kept)).unwrap_or_default()
    }
}

/// `None` if another edition of the analysis made it, which may have found something else.
fn kept_report(kept: &[u8]) -> Option<Report> {
    ron::de::from_bytes(kept.strip_prefix(EDITION.as_bytes())?.strip_prefix(b"\n")?).ok()
}

impl Indexing {
    /// For a session that is being written to `path`.
    pub fn start(path: &Path) -> io::Result<Self> {
        let (file, pages) = (File::open(path)?, temporary_file()?);
        let ((is_growing, heard), (made, index), stop) = (bounded(0), bounded(1), Progress::default());
        let session = stop.watch(Following { file, is_growing: heard });
        std::thread::Builder::new().spawn(move || {
            let out = BufWriter::with_capacity(1 << 18, &pages);
            if session::write_index(session, out, Folding::start(Tally::default())).is_ok() {
                let _given_up = made.send(pages);
            }
        })?;
        Ok(Self { is_growing: Some(is_growing), stop, index })
    }

    /// Once all of the session is in the file: waits for the index, and appends it.
    pub fn finish(mut self, mut session: &File, progress: &Progress) -> Result<(), Cancelled> {
        self.is_growing = None;
        let mut index = loop {
            match self.index.recv_timeout(LOOK_EVERY) {
                Ok(index) => break index,
                Err(RecvTimeoutError::Timeout) => progress.advance(0)?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        };
        if let Ok(length) = session.seek(SeekFrom::End(0))
            && index.rewind().and_then(|()| io::copy(&mut index, &mut session)).is_err()
        {
            // Part of an index is ignored, and only takes up a disk that may be full.
            let _harmless = session.set_len(length);
        }
        Ok(())
    }
}

impl Drop for Indexing {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// When damage to a large session is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    /// Before anything else, so that a damaged session opens as far as it can.
    First,
    /// As each part is read. The session opens at once.
    AsItIsRead,
}

/// A session whose shown run is left in the file.
pub struct InPlace {
    pub runs: Runs,
    /// The shown run's, with the origin that it has in the file.
    pub report: Option<Report>,
}

impl InPlace {
    /// `None` for anything that must be read from end to end. `run` is the one that is asked for, counted from 1.
    pub fn open(
        path: &Path,
        run: Option<usize>,
        wanted: Wanted,
        checked: Checked,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let Some(mut indexed) = Some(path).filter(|path| *path != "-").and_then(Indexed::open) else { return Ok(None) };
        progress.begin(path.metadata()?.len());
        let advance = |by| progress.advance(by).map_err(io::Error::other);
        if checked == Checked::First && !indexed.is_intact(advance)? {
            return Ok(None);
        }
        progress.begin(0);
        let report = kept_report(&indexed.take_analysis());
        let runs = match reading(|| indexed.read(wanted, advance)) {
            Ok(Ok(Some(runs))) => runs,
            Ok(Err(error @ (SessionError::Io(_) | SessionError::OutOfMemory(_)))) => return Err(error.into()),
            _ => return Ok(None),
        };
        let is_the_run = wanted == Wanted::AllRuns || runs.contents.index_of(run)? == runs.contents.shown;
        let shown = runs.traces[runs.contents.shown].as_ref();
        let report = report.filter(|report| shown.is_some_and(|trace| is_about(report, trace)));
        Ok(is_the_run.then_some(Self { runs, report }))
    }

    /// The shown run as a command takes it, which knows its place among the others, and its report if that is known.
    pub fn into_shown(self) -> Result<(Session, Option<Report>)> {
        let shown = self.runs.contents.shown;
        let mut session = self.runs.into_run(shown)?;
        let origin = session.run.origin_mut();
        // It matters to the findings of a log, or of a recording, that another run follows.
        let is_alike = std::mem::replace(&mut origin.run, session.place) == session.place || origin.source.is_some();
        Ok((session, self.report.filter(|_| is_alike)))
    }
}

fn is_about(report: &Report, trace: &Trace) -> bool {
    report.records == trace.len() as u64
        && report.participants.len() == trace.names.participants().len()
        && report.findings.iter().all(|finding| finding.record < trace.len())
}

/// With no report to go by, the records are read for one.
pub(super) fn run_in_place(trace: Trace, report: Option<Report>, progress: &Progress) -> Result<Run> {
    if let Some(report) = report {
        return Ok(Run::reported(trace, report));
    }
    let mut tallying = Tallying::default();
    progress.begin(trace.len() as u64);
    for batch in trace.batches() {
        tallying.append(&batch);
        progress.advance(batch.records.len() as u64)?;
    }
    Ok(tallying.into_run(trace))
}

//! The files that are written while a run goes on.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::growing::GrowingFile;
use super::indexing::{INDEXED_FROM_RECORDS, Indexing};
use super::save::OutputKind;
use crate::formats::export::JsonLines;
use crate::formats::session::SessionWriter;
use crate::progress::Progress;
use crate::trace::{Batch, Names, Origin};

type Session = SessionWriter<BufWriter<File>>;

/// One that fails is reported once and then left out; the others go on.
#[derive(Default)]
pub struct Outputs {
    session: Option<(Session, GrowingFile)>,
    trace: Option<(JsonLines<BufWriter<File>>, GrowingFile)>,
    flushed: Option<Instant>,
    records: usize,
    /// Of the session, once that is large.
    indexing: Option<Indexing>,
}

fn attempt<W>(output: &mut Option<(W, GrowingFile)>, write: impl FnOnce(&mut W) -> io::Result<()>) -> Result<()> {
    let Some((writer, file)) = output else { return Ok(()) };
    let written = write(writer).with_context(|| file.failure());
    output.take_if(|_| written.is_err());
    written
}

impl Outputs {
    /// So a kill loses well under a second, as long as the caller flushes before a long sleep.
    pub const FLUSH_EVERY: Duration = Duration::from_millis(200);

    /// Each replaces only a file of its own kind, and none that another run is writing.
    pub fn create(session: Option<&Path>, trace: Option<&Path>, origin: &Origin) -> Result<Self> {
        let mut outputs = match session {
            Some(path) => Self::of_session(GrowingFile::create(path, OutputKind::Session)?, origin)?,
            None => Self::default(),
        };
        match trace.map(|path| GrowingFile::create(path, OutputKind::Trace)) {
            Some(Ok((growing, file))) => {
                outputs.trace = Some((JsonLines::new(BufWriter::with_capacity(1 << 16, file)), growing));
            }
            Some(Err(error)) => {
                outputs.abandon();
                return Err(error);
            }
            None => {}
        }
        Ok(outputs)
    }

    /// A session called `STEM.clockscope`, or else `STEM-2.clockscope` and so on, with the path that it got. Runs that
    /// start at the same moment each get their own.
    pub fn create_under_free_name(folder: &Path, stem: &str, origin: &Origin) -> Result<(Self, PathBuf)> {
        let (growing, file) = GrowingFile::create_new(|number| match number {
            1 => folder.join(format!("{stem}.clockscope")),
            _ => folder.join(format!("{stem}-{number}.clockscope")),
        })?;
        let path = growing.path().to_owned();
        Ok((Self::of_session((growing, file), origin)?, path))
    }

    fn of_session((growing, file): (GrowingFile, File), origin: &Origin) -> Result<Self> {
        let writer = SessionWriter::new(BufWriter::new(file), origin).with_context(|| growing.failure())?;
        Ok(Self { session: Some((writer, growing)), ..Self::default() })
    }

    /// For a run that came to nothing: removes what `create` made, and leaves any earlier files as they were.
    pub fn abandon(self) {
        let files = [self.session.map(|(_, file)| file), self.trace.map(|(_, file)| file)];
        files.into_iter().flatten().for_each(GrowingFile::abandon);
    }

    /// `names` are needed only where there is a JSON-lines trace.
    pub fn append(&mut self, batch: &Batch, names: Option<&Names>) -> Result<()> {
        let lines = attempt(&mut self.trace, |lines| {
            names.map_or(Ok(()), |names| batch.records.iter().try_for_each(|record| lines.write(record, names)))
        });
        let appended = attempt(&mut self.session, |session| session.append(batch)).and(lines);
        self.count(batch.records.len());
        if self.flushed.is_none_or(|flushed| flushed.elapsed() >= Self::FLUSH_EVERY) {
            appended.and(self.flush())
        } else {
            appended
        }
    }

    fn count(&mut self, records: usize) {
        let was_small = self.records < INDEXED_FROM_RECORDS;
        self.records += records;
        match &self.session {
            Some((_, file)) if was_small && self.records >= INDEXED_FROM_RECORDS => {
                self.indexing = file.readable_path().and_then(|path| Indexing::start(path).ok());
            }
            Some(_) => {}
            None => self.indexing = None,
        }
    }

    /// For what is known about a run only at its end.
    pub fn origin(&mut self, origin: &Origin) -> Result<()> {
        attempt(&mut self.session, |session| session.origin(origin))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flushed = Some(Instant::now());
        attempt(&mut self.session, Session::flush).and(attempt(&mut self.trace, JsonLines::flush))
    }

    /// Closes the session and the trace, and puts them in place.
    pub fn finish(&mut self) -> Result<()> {
        let place = |buffered: io::Result<BufWriter<File>>, growing: GrowingFile, indexing: Option<Indexing>| {
            let failure = growing.failure();
            let finished = buffered.and_then(|buffered| {
                let file = buffered.into_inner()?;
                let _never_cancelled = indexing.map(|indexing| indexing.finish(&file, &Progress::default()));
                growing.finish(&file)
            });
            finished.context(failure)
        };
        let indexing = self.indexing.take();
        let session =
            self.session.take().map_or(Ok(()), |(session, growing)| place(session.finish(), growing, indexing));
        session.and(self.trace.take().map_or(Ok(()), |(lines, growing)| place(Ok(lines.into_inner()), growing, None)))
    }
}

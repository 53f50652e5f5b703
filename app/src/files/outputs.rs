//! The files that are written while a run goes on.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::save::GrowingFile;
use crate::formats::export::JsonLines;
use crate::formats::session::SessionWriter;
use crate::trace::{Batch, Names, Origin};

type Session = SessionWriter<BufWriter<File>>;

/// One that fails is reported once and then left out; the others go on.
#[derive(Default)]
pub struct Outputs {
    session: Option<(Session, GrowingFile)>,
    trace: Option<(JsonLines<BufWriter<File>>, GrowingFile)>,
    flushed: Option<Instant>,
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

    pub fn create(session: Option<&Path>, trace: Option<&Path>, origin: &Origin) -> Result<Self> {
        let mut outputs = Self::default();
        if let Some(path) = session {
            let (growing, file) = GrowingFile::create(path)?;
            outputs.session =
                Some((SessionWriter::new(BufWriter::new(file), origin).with_context(|| growing.failure())?, growing));
        }
        match trace.map(GrowingFile::create) {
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
        if self.flushed.is_none_or(|flushed| flushed.elapsed() >= Self::FLUSH_EVERY) {
            appended.and(self.flush())
        } else {
            appended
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
        let place = |buffered: io::Result<BufWriter<File>>, growing: &GrowingFile| {
            buffered.and_then(|buffered| growing.finish(&buffered.into_inner()?)).with_context(|| growing.failure())
        };
        let session = self.session.take().map_or(Ok(()), |(session, growing)| place(session.finish(), &growing));
        session.and(self.trace.take().map_or(Ok(()), |(lines, growing)| place(Ok(lines.into_inner()), &growing)))
    }
}

//! The one way in for a log, whether it is opened, followed or recorded.

use std::io::{ErrorKind, Read};

use super::bag::{self, Bag};
use super::text::Text;
use super::{Builder, Importer, LogError, Release};
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Origin};

enum Source {
    /// Too few bytes to tell text from a bag.
    Undecided(Vec<u8>),
    Text(Box<Text>),
    Bag(Box<Bag>),
}

impl Source {
    fn importer(&mut self) -> Option<&mut dyn Importer> {
        match self {
            Self::Undecided(_) => None,
            Self::Text(text) => text.importer(),
            Self::Bag(bag) => Some(&mut **bag),
        }
    }

    fn format(&self) -> Option<&'static str> {
        match self {
            Self::Undecided(_) => None,
            Self::Text(text) => text.format(),
            Self::Bag(_) => Some(bag::NAME),
        }
    }
}

/// Is fed a log's bytes as they come, finds its format, and gives its records in batches.
///
/// Where a format's lines may be out of order, the last could belong first. So those are held, packed and mostly on
/// disk, until [`release`](Self::release) or [`finish`](Self::finish).
pub struct LogReader {
    source: Source,
    builder: Builder,
    is_finished: bool,
}

impl LogReader {
    /// `run` picks one of several runs, from 1.
    pub fn new(run: Option<usize>) -> Self {
        Self { source: Source::Undecided(Vec::new()), builder: Builder::new(run.unwrap_or(1)), is_finished: false }
    }

    /// The same, with no cap on its records but what a trace can index.
    pub fn without_cap(run: Option<usize>) -> Self {
        let mut reader = Self::new(run);
        reader.builder.has_no_cap = true;
        reader
    }

    /// The bytes may be cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), LogError> {
        match &mut self.source {
            Source::Undecided(head) => {
                head.extend_from_slice(bytes);
                if !bag::MAGIC.starts_with(head) {
                    self.decide()?;
                }
            }
            Source::Text(text) => text.feed(bytes, &mut self.builder)?,
            Source::Bag(bag) => bag.feed(bytes, &mut self.builder),
        }
        self.builder.check_limits()
    }

    fn decide(&mut self) -> Result<(), LogError> {
        let Source::Undecided(head) = &mut self.source else { return Ok(()) };
        let head = std::mem::take(head);
        self.source =
            if head.starts_with(bag::MAGIC) { Source::Bag(Box::default()) } else { Source::Text(Box::default()) };
        self.feed(&head)
    }

    /// Says that one file has ended, and that the log may go on in another.
    pub(super) fn end_file(&mut self) -> Result<(), LogError> {
        self.decide()?;
        match &mut self.source {
            Source::Undecided(_) => {}
            Source::Text(text) => text.end(&mut self.builder)?,
            Source::Bag(bag) => bag.end(&mut self.builder),
        }
        Ok(())
    }

    /// Lets go of the lines that are at least this much wall time older than the newest. Zero says that the writer
    /// is quiet, and lets go of all.
    pub fn release(&mut self, older_than: Span) -> Result<(), LogError> {
        self.let_go(Release::OlderThan(older_than))
    }

    /// Says that no more will come. What is left is still to be [taken](Self::take).
    pub fn finish(&mut self) -> Result<(), LogError> {
        self.end_file()?;
        self.is_finished = true;
        self.let_go(Release::Everything)
    }

    fn let_go(&mut self, how: Release) -> Result<(), LogError> {
        match self.source.importer() {
            Some(importer) => importer.release(how, &mut self.builder),
            None => Ok(()),
        }
    }

    /// The next batch that is ready. After the end, a log that gave no record is an error.
    pub fn take(&mut self) -> Result<Option<Batch>, LogError> {
        if let Some(importer) = self.source.importer() {
            while !self.builder.is_full() && importer.write_next(&mut self.builder)? {}
        }
        self.builder.check_limits()?;
        match self.builder.take() {
            None if self.is_finished && !self.builder.has_records() => Err(self.why_no_records()),
            batch => Ok(batch),
        }
    }

    fn why_no_records(&self) -> LogError {
        let (wanted, runs) = (self.builder.wanted_run, self.builder.runs);
        match (self.source.format(), &self.source) {
            (None, Source::Text(text)) if text.unread.count > 0 => LogError::Unknown,
            (None, _) => LogError::Empty,
            _ if !(1..=runs).contains(&wanted) => LogError::NoSuchRun { wanted, runs },
            (Some(format), _) => {
                let Origin { unread, notices, .. } = self.origin();
                let first = unread.lines.first().map(|(number, line)| format!("Line {number} is: {line}"));
                LogError::NoRecords { format, clues: first.into_iter().chain(notices).collect() }
            }
        }
    }

    /// What is known of the log so far: its format, notices and runs.
    pub fn origin(&self) -> Origin {
        let mut origin = Origin { format: self.source.format().map(str::to_owned), ..Origin::default() };
        match &self.source {
            Source::Undecided(_) => {}
            Source::Text(text) => (origin.notices, origin.unread) = (text.notices(), text.unread.clone()),
            Source::Bag(bag) => origin.notices = bag.notices(),
        }
        if self.builder.runs > 1 {
            origin.run = Some((self.builder.wanted_run, self.builder.runs));
        }
        origin
    }

    /// The furthest, in wall time, that a line came after its place had been released. Such a line is put at the
    /// latest wall time so far; reading the log again puts it right.
    pub fn misplaced(&self) -> Span {
        self.builder.misplaced
    }

    /// The log's own wall time, in nanoseconds, at the trace's zero.
    pub fn wall_zero(&self) -> Option<i64> {
        self.builder.wall_zero
    }

    /// Feeds it one read's worth. Returns whether there was any.
    pub fn feed_from(&mut self, file: &mut impl Read, buffer: &mut Vec<u8>) -> Result<bool, LogError> {
        const READ_BYTES: usize = 1 << 19;
        buffer.resize(READ_BYTES, 0);
        match file.read(buffer) {
            Ok(length) => self.feed(&buffer[..length]).map(|()| length > 0),
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(true),
            Err(error) => Err(error.into()),
        }
    }
}

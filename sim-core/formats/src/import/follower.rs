//! Follows a log as it grows, at the cost of only what is new.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{LogError, LogReader};
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Origin};

/// Writers that share a file are out of step by their buffers. Lines are held back at least this long, and for
/// longer once some have come later still.
const HELD_BACK: Duration = Duration::from_millis(500);
const LONGEST_HELD_BACK: Duration = Duration::from_secs(600);

/// A log that has been quiet for this long is shown to its end, however long its lines are held back.
const LONGEST_QUIET: Duration = Duration::from_secs(5);

/// A line that comes later than this after its place would change what is shown.
const HARMLESS: Span = Span::MILLISECOND;

/// How much of each end of what has been read is compared, to tell a file that grew from one that was replaced.
const COMPARED_BYTES: u64 = 4096;

/// What a followed log has gained since it was last asked.
pub enum Polled {
    Quiet,
    Grew(Vec<Batch>),
    /// It was cut or replaced, or has new lines that belong among the old. The batches are a whole new trace.
    Restarted(Vec<Batch>),
}

/// Reads only what is added to a log.
pub struct Follower {
    path: PathBuf,
    run: Option<usize>,
    reader: LogReader,
    buffer: Vec<u8>,
    /// How much has been read, and the ends of that.
    length: u64,
    ends: Vec<u8>,
    held_back: Duration,
    /// How far lines were out of place when the log was read from its start, which reading it again would not mend.
    disorder: Span,
    /// When the file last grew, until its lines have all been let go.
    grew_at: Option<Instant>,
}

fn ends_of(mut file: &File, length: u64) -> io::Result<Vec<u8>> {
    let (mut ends, compared) = (Vec::new(), length.min(COMPARED_BYTES));
    for start in [0, length - compared] {
        file.seek(SeekFrom::Start(start))?;
        file.take(compared).read_to_end(&mut ends)?;
    }
    Ok(ends)
}

impl Follower {
    /// `run` picks one of several runs, from 1.
    pub fn open(path: impl Into<PathBuf>, run: Option<usize>) -> Result<Self, LogError> {
        let path = path.into();
        File::open(&path)?;
        let (reader, buffer, ends) = (LogReader::new(run), Vec::new(), Vec::new());
        Ok(Self {
            path,
            run,
            reader,
            buffer,
            length: 0,
            ends,
            held_back: HELD_BACK,
            disorder: Span::ZERO,
            grew_at: None,
        })
    }

    pub fn origin(&self) -> Origin {
        self.reader.origin()
    }

    /// The first answer has all that the file holds.
    pub fn poll(&mut self) -> Result<Polled, LogError> {
        let file = match File::open(&self.path) {
            // It is being replaced.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Polled::Quiet),
            file => file?,
        };
        if ends_of(&file, self.length)? == self.ends {
            let batches = self.take_new(&file)?;
            let misplaced = self.reader.misplaced();
            if misplaced <= self.disorder + HARMLESS {
                return Ok(if batches.is_empty() { Polled::Quiet } else { Polled::Grew(batches) });
            }
            let needed = Duration::from_nanos(misplaced.0.unsigned_abs()) + self.held_back;
            self.held_back = (2 * needed).min(LONGEST_HELD_BACK);
        }
        (self.reader, self.length, self.grew_at) = (LogReader::new(self.run), 0, None);
        self.take_new(&file).map(Polled::Restarted)
    }

    fn take_new(&mut self, mut file: &File) -> Result<Vec<Batch>, LogError> {
        let (before, mut batches) = (self.length, Vec::new());
        // A writer that is faster than we are must not keep us here.
        let length = file.metadata()?.len().max(before);
        file.seek(SeekFrom::Start(before))?;
        let mut new = file.take(length - before);
        while self.reader.feed_from(&mut new, &mut self.buffer)? {
            batches.extend(self.reader.take()?);
        }
        self.length = length - new.limit();
        self.ends = ends_of(file, self.length)?;
        if self.length > before {
            self.grew_at = Some(Instant::now());
            let is_at_rest = before == 0 && self.held_back == HELD_BACK;
            self.reader.release(if is_at_rest { Span::ZERO } else { Span(self.held_back.as_nanos() as i64) })?;
        } else if self.grew_at.take_if(|grew_at| grew_at.elapsed() >= self.held_back.min(LONGEST_QUIET)).is_some() {
            self.reader.release(Span::ZERO)?;
        }
        while let Some(batch) = self.reader.take()? {
            batches.push(batch);
        }
        if before == 0 {
            self.disorder = self.reader.misplaced();
        }
        Ok(batches)
    }
}

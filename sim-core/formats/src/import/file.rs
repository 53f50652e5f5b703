//! A whole log, a batch at a time, with no trace kept.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

use super::{LogError, LogReader};
use clockscope_trace::{Batch, Origin};

/// How far the merging of sorted lines may run ahead of the caller.
const BATCHES_AHEAD: usize = 4;

enum Stage {
    Reading(Box<LogReader>),
    /// The files are read. Their lines become records on another core while the caller takes them in.
    Merging {
        batches: Receiver<Batch>,
        thread: JoinHandle<Result<Origin, LogError>>,
    },
    Done,
}

pub struct LogFile<R> {
    file: Option<R>,
    later_files: Option<Box<dyn Iterator<Item = io::Result<R>>>>,
    buffer: Vec<u8>,
    stage: Stage,
    origin: Origin,
}

impl<R: Read> LogFile<R> {
    /// `run` picks one of several runs, from 1.
    pub fn new(file: R, run: Option<usize>) -> Self {
        Self { file: Some(file), ..Self::unopened(run) }
    }

    /// One log that was split into files, as a long bag is.
    pub fn in_parts(files: impl Iterator<Item = io::Result<R>> + 'static, run: Option<usize>) -> Self {
        Self { later_files: Some(Box::new(files)), ..Self::unopened(run) }
    }

    fn unopened(run: Option<usize>) -> Self {
        let stage = Stage::Reading(Box::new(LogReader::new(run)));
        Self { file: None, later_files: None, buffer: Vec::new(), stage, origin: Origin::default() }
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>, LogError> {
        loop {
            match std::mem::replace(&mut self.stage, Stage::Done) {
                Stage::Reading(mut reader) => {
                    if let Some(batch) = self.read_on(&mut reader)? {
                        self.stage = Stage::Reading(reader);
                        return Ok(Some(batch));
                    }
                    reader.finish()?;
                    self.origin = reader.origin();
                    self.stage = merge(reader)?;
                }
                Stage::Merging { batches, thread } => {
                    if let Ok(batch) = batches.recv() {
                        self.stage = Stage::Merging { batches, thread };
                        return Ok(Some(batch));
                    }
                    self.origin = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                }
                Stage::Done => return Ok(None),
            }
        }
    }

    /// Until there is a batch, or the last file ends.
    fn read_on(&mut self, reader: &mut LogReader) -> Result<Option<Batch>, LogError> {
        loop {
            if let Some(batch) = reader.take()? {
                return Ok(Some(batch));
            }
            if self.file.is_none() {
                self.file = self.later_files.as_mut().and_then(Iterator::next).transpose()?;
            }
            let Some(file) = &mut self.file else { return Ok(None) };
            if !reader.feed_from(file, &mut self.buffer)? {
                reader.end_file()?;
                self.file = None;
            }
        }
    }

    /// Complete once the last batch has been taken.
    pub fn origin(&self) -> Origin {
        match &self.stage {
            Stage::Reading(reader) => reader.origin(),
            _ => self.origin.clone(),
        }
    }
}

fn merge(mut reader: Box<LogReader>) -> io::Result<Stage> {
    let (sender, batches) = sync_channel(BATCHES_AHEAD);
    let thread = std::thread::Builder::new().spawn(move || {
        while let Some(batch) = reader.take()?
            && sender.send(batch).is_ok()
        {}
        Ok(reader.origin())
    })?;
    Ok(Stage::Merging { batches, thread })
}

//! A file that other processes append lines to.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use clockscope_trace::limits;

use crate::system;

/// What has been read is given back to the disk in pieces of this size.
const FREED_AT_ONCE: u64 = 4 << 20;

pub struct Tail {
    path: PathBuf,
    offset: u64,
    freed: u64,
    /// The start of a line that has no end yet.
    unfinished: Vec<u8>,
}

impl Tail {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, freed: 0, unfinished: Vec::new() }
    }

    /// Gives the whole lines that have come, a bounded piece at a time.
    pub fn read(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let length = match self.path.metadata() {
            Ok(metadata) => metadata.len(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
            Err(error) => return Err(error),
        };
        // A writer has opened it to write, not to append.
        if length < self.offset {
            *self = Self::new(self.path.clone());
        }
        if length == self.offset {
            return Ok(());
        }
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        // So that one round of reading stays short, however far behind we are.
        let mut new = file.take((length - self.offset).min(FREED_AT_ONCE));
        while let read @ 1.. = new.by_ref().take(1 << 18).read_to_end(&mut self.unfinished)? {
            self.offset += read as u64;
            match self.unfinished.iter().rposition(|byte| *byte == b'\n') {
                Some(last) => take(self.unfinished.drain(..=last).as_slice()),
                None if self.unfinished.len() > limits::LINE_BYTES / 2 => take(&self.rest()),
                None => {}
            }
        }
        if self.offset - self.freed >= FREED_AT_ONCE {
            system::free_start_of(&self.path, self.offset);
            self.freed = self.offset;
        }
        Ok(())
    }

    pub fn is_behind(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| metadata.len() > self.offset)
    }

    /// The unfinished line, with an ending.
    pub fn rest(&mut self) -> Vec<u8> {
        if !self.unfinished.is_empty() {
            self.unfinished.push(b'\n');
        }
        std::mem::take(&mut self.unfinished)
    }
}

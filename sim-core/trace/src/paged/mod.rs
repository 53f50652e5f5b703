//! Parts of a trace that lie in a file, and are read a page at a time as they are needed.
//!
//! Pages are copied and checked, never mapped, so a file that is cut, damaged or changed cannot give wrong records.
//! Reading a record has no way to fail, though. So a page that cannot be read unwinds its thread with [`Unreadable`],
//! which is no panic and prints nothing, as far as the nearest [`reading`].

pub(crate) mod cache;
pub(crate) mod list;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

/// Some bytes of a file, and what they must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub length: u32,
    /// Their CRC-32.
    pub checksum: u32,
}

impl Extent {
    pub fn of(bytes: &[u8], offset: u64) -> io::Result<Self> {
        let length = bytes.len().try_into().map_err(io::Error::other)?;
        Ok(Self { offset, length, checksum: crc32fast::hash(bytes) })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} can no longer be read: {why}", file.display())]
pub struct Unreadable {
    pub file: PathBuf,
    why: String,
}

/// Does some work that may read pages.
pub fn reading<T>(work: impl FnOnce() -> T) -> Result<T, Unreadable> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|thrown| *thrown.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

pub struct PagedFile {
    file: File,
    /// For messages.
    name: PathBuf,
    /// Tells its pages from those of every other.
    number: u64,
    fault: OnceLock<Unreadable>,
}

impl PagedFile {
    pub fn new(file: File, name: PathBuf) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self { file, name, number: OPENED.fetch_add(1, Ordering::Relaxed), fault: OnceLock::new() }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// The first page that could not be read, by any thread.
    pub fn fault(&self) -> Option<&Unreadable> {
        self.fault.get()
    }

    /// Unlike the file's own position, this is shared with no one.
    pub fn read_from(&self, offset: u64) -> impl Read + Seek {
        Positioned { file: &self.file, offset }
    }

    pub fn try_read(&self, extent: Extent) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(extent.length as usize)?;
        bytes.resize(extent.length as usize, 0);
        self.read_from(extent.offset).read_exact(&mut bytes)?;
        if crc32fast::hash(&bytes) == extent.checksum { Ok(bytes) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    /// `decode` gives `None` for bytes that make no sense.
    pub(crate) fn read<T>(&self, extent: Extent, decode: impl FnOnce(Vec<u8>) -> Option<T>) -> T {
        let decoded = self.try_read(extent).and_then(|bytes| decode(bytes).ok_or(io::ErrorKind::InvalidData.into()));
        decoded.unwrap_or_else(|error| {
            let why = match error.kind() {
                io::ErrorKind::UnexpectedEof => "it was cut short while it was open".to_owned(),
                io::ErrorKind::InvalidData => "it is damaged, or was changed while it was open".to_owned(),
                _ => error.to_string(),
            };
            resume_unwind(Box::new(self.fault.get_or_init(|| Unreadable { file: self.name.clone(), why }).clone()))
        })
    }
}

struct Positioned<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Positioned<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.file, bytes, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.file, bytes, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for Positioned<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(by) => self.offset.checked_add_signed(by),
            SeekFrom::End(by) => self.file.metadata()?.len().checked_add_signed(by),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

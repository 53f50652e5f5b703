//! One Python process's lines: the other end of `assets/probes/clockscope_probes/core/stream.py`.
//!
//! The process writes into `NAME.live`, which is otherwise zeros. When that is full it copies it to `NAME.0`, `NAME.1`
//! and so on, and clears it. The header counts the copies and the clearings.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

const HEADER_BYTES: usize = 16;

pub struct Stream {
    stem: PathBuf,
    copies_read: u64,
    offset: usize,
}

#[derive(PartialEq)]
struct Header {
    copied: u64,
    cleared: u64,
}

fn header(live: &mut File) -> io::Result<Header> {
    let (mut copied, mut cleared) = ([0; 8], [0; 8]);
    live.rewind()?;
    live.read_exact(&mut copied)?;
    live.read_exact(&mut cleared)?;
    Ok(Header { copied: u64::from_le_bytes(copied), cleared: u64::from_le_bytes(cleared) })
}

/// No line has a zero in it, so one that is still being written is left for later.
fn whole_lines(bytes: &[u8]) -> &[u8] {
    let written = std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, std::ffi::CStr::to_bytes);
    &written[..written.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1)]
}

impl Stream {
    pub fn new(stem: PathBuf) -> Self {
        Self { stem, copies_read: 0, offset: HEADER_BYTES }
    }

    /// Gives the lines that had come when it was called, a bounded piece at a time.
    pub fn read(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let mut live = File::open(self.stem.with_extension("live"))?;
        let before = header(&mut live)?;
        while self.copies_read < before.copied {
            let path = self.stem.with_extension(self.copies_read.to_string());
            take(whole_lines(fs::read(&path)?.get(self.offset..).unwrap_or_default()));
            fs::remove_file(path)?;
            (self.copies_read, self.offset) = (self.copies_read + 1, HEADER_BYTES);
        }
        let mut bytes = Vec::new();
        live.seek(SeekFrom::Start(self.offset as u64))?;
        while live.by_ref().take(bytes.len().max(1 << 12) as u64).read_to_end(&mut bytes)? > 0 && !bytes.ends_with(&[0])
        {
        }
        if before.cleared == before.copied && header(&mut live)? == before {
            let lines = whole_lines(&bytes);
            self.offset += lines.len();
            take(lines);
        }
        Ok(())
    }

    /// What `faulthandler` has written, on a crash or while C code kept the probes from running.
    pub fn dump(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stem.with_extension("dump")).unwrap_or_default()).into_owned()
    }

    /// Once the process has ended. What cannot be removed now goes with the folder.
    pub fn remove(self) {
        for extension in ["live", "dump"] {
            let _ = fs::remove_file(self.stem.with_extension(extension));
        }
    }
}

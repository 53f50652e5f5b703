//! A file that has been read or written, and what must be kept of it before it is written again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

#[derive(Clone)]
pub struct KnownFile {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    /// Whether it holds something that could not be read.
    is_damaged: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self { bytes: file.len(), modified: file.modified().ok()? })
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl KnownFile {
    pub fn as_it_is(path: &Path) -> Self {
        Self { path: path.to_owned(), stamp: Stamp::of(path), is_damaged: false }
    }

    pub fn damaged(self, is_damaged: bool) -> Self {
        Self { is_damaged, ..self }
    }

    pub fn has_changed(&self) -> bool {
        Stamp::of(&self.path).is_some_and(|now| Some(now) != self.stamp)
    }

    /// If writing `target` would destroy something in this file that the writer has not seen, copies
    /// the file to a free name beside it, and returns that.
    pub fn keep_from(&self, target: &Path) -> Result<Option<PathBuf>> {
        let why = match (self.has_changed(), self.is_damaged) {
            _ if !is_same_file(&self.path, target) => return Ok(None),
            (true, _) => "earlier",
            (false, true) => "damaged",
            (false, false) => return Ok(None),
        };
        let ending = target.extension().unwrap_or_default();
        let mut copy = target.with_extension(why).with_added_extension(ending);
        for number in 2.. {
            if !copy.exists() {
                break;
            }
            copy = target.with_extension(format!("{why}-{number}")).with_added_extension(ending);
        }
        fs::copy(target, &copy)
            .with_context(|| format!("{} is unchanged, since no copy of it could be kept", target.display()))?;
        Ok(Some(copy))
    }
}

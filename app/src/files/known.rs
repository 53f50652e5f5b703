//! A file that has been read or written, and what must be kept of it before it is written again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::claim::first_free;

#[derive(Clone)]
pub struct KnownFile {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    /// Whether it holds something that could not be read.
    is_damaged: bool,
}

/// What tells that a file has changed, without reading it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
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
        keep_copy(target, why).map(Some)
    }
}

/// Copies `NAME.EXT` to `NAME.WHY.EXT`, or to `NAME.WHY-2.EXT` and so on if that is taken.
pub(super) fn keep_copy(path: &Path, why: &str) -> Result<PathBuf> {
    let name = |number| {
        let word = if number == 1 { why.to_owned() } else { format!("{why}-{number}") };
        path.with_extension(word).with_added_extension(path.extension().unwrap_or_default())
    };
    let attempt = || {
        let mut original = File::open(path)?;
        let (copy, claim) = first_free(name)?;
        let copied = (claim.file().set_permissions(original.metadata()?.permissions()))
            .and_then(|()| io::copy(&mut original, &mut claim.file()))
            .and_then(|_| claim.file().sync_all());
        match copied {
            Ok(()) => Ok(copy),
            Err(error) => fs::remove_file(copy).and(Err(error)),
        }
    };
    attempt().with_context(|| format!("{} is unchanged, since no copy of it could be kept", path.display()))
}

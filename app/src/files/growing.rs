//! A file that is written as a run goes, and is of use before it is whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::claim::{Claim, first_free};
use super::known::KnownFile;
use super::save::{OutputKind, existing_file, failure};

pub(super) struct GrowingFile {
    path: PathBuf,
    place: Place,
}

/// Where it grows.
enum Place {
    /// A pipe or a device.
    Stream,
    /// Under its own name, which was free or an empty file's.
    Itself { _claim: Claim, is_new: bool },
    /// As `NAME.partial`, so that a kill loses neither the earlier file nor the new.
    Beside { partial: PathBuf, _claim: Claim, earlier: KnownFile, earlier_claim: Claim },
}

impl GrowingFile {
    /// Refuses a name that another run is writing to, or whose file is not of this kind.
    pub fn create(path: &Path, kind: OutputKind) -> Result<(Self, File)> {
        let (place, file) = Self::find_place(path, kind).with_context(|| failure(path))?;
        Ok((Self { path: path.to_owned(), place }, file))
    }

    fn find_place(path: &Path, kind: OutputKind) -> io::Result<(Place, File)> {
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return Ok((Place::Stream, File::create(path)?));
        }
        let is_new = fs::symlink_metadata(path).is_err();
        let target = existing_file(path)?.map_or_else(|| path.to_owned(), |(target, _)| target);
        let claim = Claim::of(&target)?;
        let old = claim.file().metadata()?;
        if old.len() == 0 {
            let file = claim.file().try_clone()?;
            return Ok((Place::Itself { _claim: claim, is_new }, file));
        }
        kind.check_replaceable(&target)?;
        // One left by an earlier kill is a recording too.
        let (partial, partial_claim) = first_free(|number| match number {
            1 => target.with_added_extension("partial"),
            _ => target.with_added_extension(format!("{number}.partial")),
        })?;
        let file = partial_claim.file().try_clone()?;
        file.set_permissions(old.permissions())?;
        let earlier = KnownFile::as_it_is(&target);
        Ok((Place::Beside { partial, _claim: partial_claim, earlier, earlier_claim: claim }, file))
    }

    /// Under the first of `name(1)`, `name(2)`… that is free.
    pub fn create_new(name: impl Fn(u32) -> PathBuf) -> Result<(Self, File)> {
        let (path, claim) = first_free(&name).with_context(|| format!("cannot write {}", name(1).display()))?;
        let file = claim.file().try_clone()?;
        Ok((Self { path, place: Place::Itself { _claim: claim, is_new: true } }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where it can be read as it grows. A pipe cannot be.
    pub fn readable_path(&self) -> Option<&Path> {
        match &self.place {
            Place::Stream => None,
            Place::Itself { .. } => Some(&self.path),
            Place::Beside { partial, .. } => Some(partial),
        }
    }

    /// What to say if writing to it fails.
    pub fn failure(&self) -> String {
        match &self.place {
            Place::Beside { partial, .. } => {
                format!("{}, and the run so far is in {}", failure(&self.path), partial.display())
            }
            _ => format!("cannot write {}", self.path.display()),
        }
    }

    /// Leaves the disk as it was before `create`. A file that cannot be removed does no harm.
    pub fn abandon(self) {
        let _ = match &self.place {
            Place::Beside { partial, .. } => fs::remove_file(partial),
            Place::Itself { is_new: true, .. } => fs::remove_file(&self.path),
            _ => Ok(()),
        };
    }

    /// Puts it in place of the earlier file, unless something else has written that in the meantime.
    pub fn finish(self, file: &File) -> io::Result<()> {
        let Place::Beside { partial, earlier, earlier_claim, .. } = self.place else { return Ok(()) };
        file.sync_all()?;
        if earlier.has_changed() {
            return Err(io::Error::other("something else wrote to it during the run"));
        }
        earlier_claim.replace_by(|| fs::rename(&partial, &earlier.path))
    }
}

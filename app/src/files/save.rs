use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::formats::session::SessionWriter;
use crate::progress::Progress;
use crate::trace::Recording;
use crate::view::View;

/// The file that a path really names, if one is there, having checked that it may be replaced.
fn existing_file(path: &Path) -> io::Result<Option<(PathBuf, fs::Permissions)>> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() && old.permissions().readonly() => {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
        }
        Ok(old) if old.is_file() => Ok(Some((fs::canonicalize(path)?, old.permissions()))),
        _ => Ok(None),
    }
}

fn failure(path: &Path) -> String {
    let kept = if path.is_file() { "; the earlier file is unchanged" } else { "" };
    format!("cannot write {}{kept}", path.display())
}

/// Writes a file beside `path`, and puts it in place only once it is whole.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        write(&mut out)?;
        anyhow::Ok(out.flush()?)
    };
    let attempt = || {
        // A pipe or a device cannot be swapped for another file.
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return fill(&File::create(path)?);
        }
        let (target, permissions) = existing_file(path)?.unzip();
        let target = std::path::absolute(target.as_deref().unwrap_or(path))?;
        let folder = target.parent().unwrap_or(&target);
        let draft = tempfile::Builder::new().prefix(".clockscope-").make_in(folder, |path| File::create_new(path))?;
        fill(draft.as_file())?;
        permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    attempt().with_context(|| failure(path))
}

pub fn save_session(path: &Path, recording: &Recording, view: Option<&View>, progress: &Progress) -> Result<()> {
    progress.begin(recording.len() as u64);
    write_whole(path, |out| {
        let mut writer = SessionWriter::new(out, &recording.origin.for_new_file())?;
        for batch in recording.batches() {
            writer.append(&batch)?;
            progress.advance(batch.records.len() as u64)?;
        }
        view.map_or(Ok(()), |view| writer.view(&view.to_ron()))?;
        writer.finish()?;
        Ok(())
    })
}

/// A file that is useful while it grows. If its name is taken it grows as `NAME.partial`, so that
/// a kill loses neither the old file nor the new.
pub(super) struct GrowingFile {
    path: PathBuf,
    /// Where it grows, and the file that it will replace.
    partial: Option<(PathBuf, PathBuf)>,
    /// Whether there was nothing at `path` before.
    is_new: bool,
}

impl GrowingFile {
    pub fn create(path: &Path) -> Result<(Self, File)> {
        let attempt = || {
            let old = existing_file(path)?.filter(|_| fs::metadata(path).is_ok_and(|old| old.len() > 0));
            let Some((target, permissions)) = old else {
                return io::Result::Ok((None, File::create(path)?));
            };
            // One left by an earlier kill is a recording too.
            let mut names = (1..).map(|number| {
                target.with_added_extension(if number == 1 {
                    "partial".to_owned()
                } else {
                    format!("{number}.partial")
                })
            });
            let partial = names.find(|name| !name.exists()).unwrap_or_default();
            let file = File::create_new(&partial)?;
            file.set_permissions(permissions)?;
            Ok((Some((partial, target)), file))
        };
        let is_new = fs::symlink_metadata(path).is_err();
        let (partial, file) = attempt().with_context(|| failure(path))?;
        Ok((Self { path: path.to_owned(), partial, is_new }, file))
    }

    /// What to say if writing to it fails.
    pub fn failure(&self) -> String {
        match &self.partial {
            Some((partial, _)) => format!("{}, and the run so far is in {}", failure(&self.path), partial.display()),
            None => format!("cannot write {}", self.path.display()),
        }
    }

    /// Leaves the disk as it was before `create`. A file that cannot be removed does no harm.
    pub fn abandon(self) {
        let _ = match self.partial {
            Some((partial, _)) => fs::remove_file(partial),
            None if self.is_new => fs::remove_file(self.path),
            None => Ok(()),
        };
    }

    pub fn finish(&self, file: &File) -> io::Result<()> {
        self.partial
            .as_ref()
            .map_or(Ok(()), |(partial, target)| file.sync_all().and_then(|()| fs::rename(partial, target)))
    }
}

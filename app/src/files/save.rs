//! Writing a file whole, and what it may replace.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::claim::Claim;
use super::indexing::{INDEXED_FROM_RECORDS, Indexing};
use crate::formats::export;
use crate::formats::session::{self, SessionWriter};
use crate::progress::Progress;
use crate::trace::Recording;
use crate::view::View;

/// The file that a path really names, if one is there, having checked that it may be replaced.
pub(super) fn existing_file(path: &Path) -> io::Result<Option<(PathBuf, fs::Permissions)>> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() && old.permissions().readonly() => {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
        }
        Ok(old) if old.is_file() => Ok(Some((fs::canonicalize(path)?, old.permissions()))),
        _ => Ok(None),
    }
}

pub(super) fn failure(path: &Path) -> String {
    let kept = if path.is_file() { "; the earlier file is unchanged" } else { "" };
    format!("cannot write {}{kept}", path.display())
}

/// What a command writes under a name that it is given. It replaces only a file of the same kind.
#[derive(Clone, Copy)]
pub enum OutputKind {
    Session,
    Trace,
}

impl OutputKind {
    /// A pipe, a device and an empty file have nothing to lose.
    pub(super) fn check_replaceable(self, path: &Path) -> io::Result<()> {
        let head = head_of(path)?;
        let (is_same_kind, name) = match self {
            Self::Session => (head.starts_with(session::MAGIC), "a session"),
            Self::Trace => (export::is_json_lines(&head), "a trace that Clockscope wrote"),
        };
        if is_same_kind || head.is_empty() {
            return Ok(());
        }
        Err(io::Error::other(format!("it is not {name}, so it is not replaced; choose another name, or remove it")))
    }

    /// For refusing a name before the work that would fill it.
    pub fn check(self, path: &Path) -> Result<()> {
        self.check_replaceable(path).with_context(|| failure(path))
    }
}

/// Enough of a file to tell its kind by. Empty if it is no file.
pub(super) fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    const BYTES: u64 = 1 << 16;
    let mut head = Vec::new();
    if path.is_file() {
        File::open(path)?.take(BYTES).read_to_end(&mut head)?;
    }
    Ok(head)
}

/// Writes a file beside `path`, and puts it in place only once it is whole.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    write_and_replace(path, write, |_| Ok(()))
}

/// As [`write_whole`], for a session whose shown run has so many records. A large one is given an index.
pub fn write_session(
    path: &Path,
    records: usize,
    progress: &Progress,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    replace(path, (records >= INDEXED_FROM_RECORDS).then_some(progress), write, |_| Ok(()))
}

/// As [`write_whole`]. If there is an earlier file, `before_replacing` gets the new one's draft, and can refuse.
pub(super) fn write_and_replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
    before_replacing: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    replace(path, None, write, before_replacing)
}

/// `indexed` is for a session that is to have an index, and can stop the wait for that.
fn replace(
    path: &Path,
    indexed: Option<&Progress>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
    before_replacing: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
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
        let (earlier, permissions) = existing_file(path)?.unzip();
        let target = std::path::absolute(earlier.as_deref().unwrap_or(path))?;
        let folder = target.parent().unwrap_or(&target);
        let draft = tempfile::Builder::new().prefix(".clockscope-").make_in(folder, |path| File::create_new(path))?;
        // Before it is filled, so that what replaces a private file is never open to others.
        permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
        let indexing = indexed.and_then(|progress| Some((Indexing::start(draft.path()).ok()?, progress)));
        fill(draft.as_file())?;
        indexing.map_or(Ok(()), |(indexing, progress)| indexing.finish(draft.as_file(), progress))?;
        draft.as_file().sync_all()?;
        // Looked at again, since a run may have taken the name meanwhile.
        if !target.exists() {
            return Ok(draft.persist(&target).map(drop)?);
        }
        let claim = Claim::of(&target)?;
        before_replacing(draft.path())?;
        // On Windows `persist` cannot replace a file that is open, as a large session is while it is shown.
        let mut draft = draft.into_temp_path();
        claim.replace_by(|| fs::rename(&draft, &target))?;
        draft.disable_cleanup(true);
        Ok(())
    };
    attempt().with_context(|| failure(path))
}

/// It replaces only a session.
pub fn save_session(path: &Path, recording: &Recording, view: Option<&View>, progress: &Progress) -> Result<()> {
    progress.begin(recording.len() as u64);
    let write = |out: &mut dyn Write| {
        let mut writer = SessionWriter::new(out, &recording.origin.for_new_file())?;
        for batch in recording.batches() {
            writer.append(&batch)?;
            progress.advance(batch.records.len() as u64)?;
        }
        view.map_or(Ok(()), |view| writer.view(&view.to_ron()))?;
        writer.finish()?;
        Ok(())
    };
    let indexed = (recording.len() >= INDEXED_FROM_RECORDS).then_some(progress);
    replace(path, indexed, write, |_| Ok(OutputKind::Session.check_replaceable(path)?))
}

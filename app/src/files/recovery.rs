//! The window's copy of the run in progress, which outlives it only if it is killed.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

const SUFFIX: &str = ".clockscope";

/// A new recovery file, removed when its path is dropped. The system frees its lock when the
/// process dies, which tells an abandoned file from one that another window is still writing.
pub(super) fn create_recovery(folder: &Path) -> io::Result<(File, TempPath)> {
    fs::create_dir_all(folder)?;
    let (file, path) = tempfile::Builder::new().prefix("run-").suffix(SUFFIX).tempfile_in(folder)?.into_parts();
    file.lock()?;
    Ok((file, path))
}

/// The newest first.
pub fn abandoned_recoveries(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_abandoned = |path: &PathBuf| {
        path.to_string_lossy().ends_with(SUFFIX) && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    };
    let mut abandoned: Vec<PathBuf> = paths.filter(is_abandoned).collect();
    abandoned.sort_by_cached_key(|path| Reverse(fs::metadata(path).and_then(|file| file.modified()).ok()));
    abandoned
}

//! Finds the program that the user's shell would have run.

use std::env::{current_exe, join_paths, split_paths, var_os};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

/// The user's own `PATH`, if ours is not that.
///
/// `uvx` puts the environment that it has made for Clockscope first. Its `python` has none of the user's libraries.
pub fn without_uvx() -> Option<OsString> {
    var_os("UV")?;
    let path = var_os("PATH")?;
    let mut folders = split_paths(&path);
    let real = |path: &Path| fs::canonicalize(path).ok();
    let first = real(&folders.next()?)?;
    let environment = first.parent()?;
    let is_ours = real(current_exe().ok()?.parent()?)? == first;
    let is_activated = var_os("VIRTUAL_ENV").and_then(|path| real(path.as_ref())).is_some_and(|it| it == environment);
    if is_ours && !is_activated && has_only_clockscope(environment) { join_paths(folders).ok() } else { None }
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// With `uvx --with simpy` it has more, and is the one that the user means.
fn has_only_clockscope(environment: &Path) -> bool {
    // `Lib/site-packages` on Windows, and `lib/python3.11/site-packages` elsewhere.
    let libraries = entries(environment.join("lib")).chain([environment.join("Lib")]);
    let installed = libraries.flat_map(|library| entries(library.join("site-packages")));
    let packages: Vec<_> = installed.filter(|path| path.extension().is_some_and(|it| it == "dist-info")).collect();
    matches!(&packages[..], [only] if only.file_name().is_some_and(|it| it.to_string_lossy().starts_with("clockscope-")))
}

/// Left to itself, `std` finds no `.bat`, and prefers a `python.exe` beside our own program to the one on `PATH`.
#[cfg(windows)]
pub fn find(program: &OsStr, folder: &Path) -> OsString {
    let path = without_uvx().or_else(|| var_os("PATH")).unwrap_or_default();
    let folder = std::path::absolute(folder.join(".")).unwrap_or_default();
    let path = join_paths(split_paths(&path).chain([folder.clone()])).ok();
    which::which_in(program, path, folder).map_or_else(|_| program.to_owned(), Into::into)
}

/// The system searches as the shell does.
#[cfg(unix)]
pub fn find(program: &OsStr, _folder: &Path) -> OsString {
    program.to_owned()
}

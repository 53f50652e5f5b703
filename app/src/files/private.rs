//! Files and folders that only their owner can read.
//!
//! On Windows they take their rights from the folder above, and a user's application data is already private.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

/// Makes it and the missing folders above it, or else closes the one that is there.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    close_folder(path)
}

#[cfg(unix)]
pub(super) fn close_folder(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(not(unix))]
pub(super) fn close_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(super) fn create_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

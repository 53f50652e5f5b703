//! The sole right to write a file, among all the Clockscopes that are running.
//!
//! The system gives it up when its process ends, so a kill leaves nothing to clear away. Readers are not kept out.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long to wait on Windows for a reader, such as a virus scanner, that keeps a file from being replaced.
const READERS: Duration = Duration::from_secs(2);

pub(super) struct Claim(File);

impl Claim {
    /// Makes the file. The error is `AlreadyExists` or `ResourceBusy` if someone else was first.
    pub fn of_new(path: &Path) -> io::Result<Self> {
        Self::open(File::options().write(true).create_new(true), path)
    }

    /// Changes nothing in a file that is there. One that is not is made.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::open(File::options().write(true).create(true).truncate(false), path)
    }

    pub fn file(&self) -> &File {
        &self.0
    }

    #[cfg(not(windows))]
    fn open(options: &mut OpenOptions, path: &Path) -> io::Result<Self> {
        let file = options.open(path)?;
        match file.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => {
                Err(io::Error::new(ErrorKind::ResourceBusy, "another run is writing it"))
            }
            // Some network drives have no locks, and must still be written to.
            _ => Ok(Self(file)),
        }
    }

    /// A lock there would keep readers out too, so the file is opened as one that no other may write.
    #[cfg(windows)]
    fn open(options: &mut OpenOptions, path: &Path) -> io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_SHARE_READ: u32 = 1;
        const FILE_SHARE_DELETE: u32 = 4;
        const ERROR_SHARING_VIOLATION: i32 = 32;
        match options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => {
                Err(io::Error::new(ErrorKind::ResourceBusy, "another program is writing it"))
            }
            opened => opened.map(Self),
        }
    }

    /// Puts another file in the place of this one.
    pub fn replace_by(self, rename: impl Fn() -> io::Result<()>) -> io::Result<()> {
        // Not every drive on Windows lets an open file be replaced.
        let _held = Some(self).filter(|_| !cfg!(windows));
        let began = Instant::now();
        loop {
            match rename() {
                Err(error)
                    if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied && began.elapsed() < READERS =>
                {
                    std::thread::sleep(Duration::from_millis(20))
                }
                renamed => return renamed,
            }
        }
    }
}

impl Drop for Claim {
    /// A child that is being started holds a copy of every open file for a moment, and the lock with it.
    fn drop(&mut self) {
        let _never_locked = self.0.unlock();
    }
}

/// Makes the first of `name(1)`, `name(2)`… that nobody has. Of two that try at once, each gets its own.
pub(super) fn first_free(name: impl Fn(u32) -> PathBuf) -> io::Result<(PathBuf, Claim)> {
    let mut number = 1;
    loop {
        let path = name(number);
        match Claim::of_new(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::ResourceBusy) => number += 1,
            claim => return Ok((path, claim?)),
        }
    }
}

#[cfg(all(test, windows))]
mod tests {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn a_file_that_is_being_read_is_replaced_once_its_reader_lets_go() -> io::Result<()> {
        const FILE_SHARE_READ_AND_WRITE: u32 = 3;
        let folder = tempfile::tempdir()?;
        let (old, new) = (folder.path().join("old"), folder.path().join("new"));
        std::fs::write(&old, "old")?;
        std::fs::write(&new, "new")?;
        let reader = File::options().read(true).share_mode(FILE_SHARE_READ_AND_WRITE).open(&old)?;
        let reader = std::cell::Cell::new(Some(reader));
        Claim::of(&old)?.replace_by(|| {
            let renamed = std::fs::rename(&new, &old);
            assert_eq!(renamed.is_err(), reader.take().is_some());
            renamed
        })?;
        assert_eq!(std::fs::read_to_string(old)?, "new");
        Ok(())
    }
}

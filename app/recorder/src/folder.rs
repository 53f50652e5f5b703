//! The files that a recording needs while it runs.
//!
//! What a process may need after the recording has ended is in the user's cache, where it lasts: the probes' code, and
//! the folder of the file that `CLOCKSCOPE_TRACE` names. The rest is in a private temporary folder, which goes when the
//! recording does, however that ends.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use include_dir::{Dir, DirEntry, include_dir};
use rustc_hash::FxHasher;
use tempfile::TempDir;

use crate::languages;
use crate::system::{self, Janitor};

pub static PYTHON_PROBES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/probes/python");

/// How the private folder's name begins.
pub const PREFIX: &str = "clockscope-record-";

// In the private folder.
pub const CONTROL: &str = "control";
pub const STREAMS: &str = "streams";
pub const READY: &str = "ready";
/// Where the probes of several processes tell each other what their library does not.
const SHARED: &str = "shared";
const ALIVE: &str = "alive";
/// A file of lines that a late writer made anew is removed once it has been left alone for this long.
const STALE: Duration = Duration::from_secs(24 * 3600);

pub struct Folder {
    /// Where the probes of every language are.
    pub probes: PathBuf,
    /// The file to which any program may append JSON lines.
    pub lines: PathBuf,
    janitor: Janitor,
    private: TempDir,
}

/// Compiled Python, which running the probes in place leaves behind, is no part of them.
fn python_files(folder: &'static Dir<'static>) -> Vec<(PathBuf, &'static [u8])> {
    let files = |entry: &'static DirEntry<'static>| match entry {
        DirEntry::Dir(folder) => python_files(folder),
        DirEntry::File(file) => vec![(Path::new("python").join(file.path()), file.contents())],
    };
    let all = folder.entries().iter().flat_map(files);
    all.filter(|(path, _)| path.extension().is_some_and(|extension| extension == "py")).collect()
}

/// Gives their folder inside `home`. It is named by their contents, so it never changes once it is there.
fn install_probes(home: &Path) -> io::Result<PathBuf> {
    let mut files = python_files(&PYTHON_PROBES);
    files.extend(languages::files().into_iter().map(|(path, contents)| (path.into(), contents)));
    let mut hasher = FxHasher::default();
    files.hash(&mut hasher);
    let folder = home.join(format!("probes-{:016x}", hasher.finish()));
    if files.iter().all(|(path, _)| folder.join(path).is_file()) {
        return Ok(folder);
    }
    // Each is put in place whole, since another recording may be doing the same, or be using it.
    for (path, contents) in files {
        let path = folder.join(path);
        let parent = path.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let draft = tempfile::NamedTempFile::new_in(parent)?;
        fs::write(&draft, contents)?;
        draft.persist(&path)?;
    }
    Ok(folder)
}

/// Gives the probes' folder, and a new file of lines with this name.
fn furnish(home: &Path, name: &str) -> io::Result<(PathBuf, PathBuf)> {
    let lines = home.join("lines");
    system::create_private_folder(&lines)?;
    for entry in fs::read_dir(&lines)?.flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|modified| modified.elapsed());
        let owner = entry.file_name().to_string_lossy().split('-').next().and_then(|pid| pid.parse().ok());
        if matches!(age, Ok(Ok(age)) if age > STALE) && !owner.is_some_and(system::exists) {
            // Another recording may have removed it first.
            let _ = fs::remove_file(entry.path());
        }
    }
    let probes = install_probes(home)?;
    let lines = lines.join(format!("{}-{name}.jsonl", std::process::id()));
    File::create_new(&lines)?;
    Ok((probes, lines))
}

impl Folder {
    pub fn create() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        system::keep_private(builder.prefix(PREFIX));
        let private = builder.tempdir_in(std::path::absolute(std::env::temp_dir())?)?;
        for name in [STREAMS, READY, SHARED] {
            fs::create_dir(private.path().join(name))?;
        }
        let name = private.path().file_name().unwrap_or_default().to_string_lossy();
        // A user with no home of their own, as in some containers, still gets a recording.
        let cache = dirs::cache_dir().ok_or(io::ErrorKind::NotFound.into());
        let furnished = cache.and_then(|cache| furnish(&cache.join("clockscope"), &name));
        let (probes, lines) = furnished.or_else(|_| furnish(private.path(), &name))?;
        let janitor = Janitor::start(&private.path().join(ALIVE), &[private.path(), &lines])?;
        Ok(Self { probes, lines, janitor, private })
    }

    pub fn path(&self) -> &Path {
        self.private.path()
    }

    pub fn python_probes(&self) -> PathBuf {
        self.probes.join("python")
    }

    /// Standard output's, and standard error's.
    pub fn output_paths(&self) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|name| self.path().join(name))
    }

    /// From now on the probes step aside, and hold nobody.
    pub fn dismiss_probes(&mut self) {
        self.janitor.remove_sign_of_life();
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // What cannot be removed now is swept up by a later recording.
        let _ = fs::remove_file(&self.lines);
    }
}

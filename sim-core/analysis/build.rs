//! Sets `ANALYSIS_EDITION` to a hash of this crate's source, so that no one has to remember to raise a number.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_folder(&path, hasher)?;
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            // By lines, which are the same in a checkout with CRLF.
            fs::read_to_string(path)?.lines().for_each(|line| line.hash(hasher));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_folder(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=ANALYSIS_EDITION={}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    Ok(())
}

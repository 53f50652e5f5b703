use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::indexing::{Checked, InPlace, run_in_place};
use crate::analysis::Run;
use crate::formats::session::Wanted;
use crate::formats::{LogFile, Opened, Recognised, SqliteBag, open, read_log, recognise};
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::view::View;
use crate::{examples, limits};

/// A file, or `example:NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Example(String),
    File(PathBuf),
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        match path.to_str().and_then(|text| text.strip_prefix("example:")) {
            Some(name) => Self::Example(name.to_owned()),
            None => Self::File(path),
        }
    }
}

impl From<&std::ffi::OsStr> for Location {
    fn from(argument: &std::ffi::OsStr) -> Self {
        PathBuf::from(argument).into()
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Example(name) => write!(f, "example:{name}"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl Location {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Example(_) => None,
        }
    }

    /// Without its folders.
    pub fn short_name(&self) -> String {
        match self {
            Self::Example(name) => name.clone(),
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
        }
    }
}

pub enum Content {
    /// Its text, which may have mistakes.
    Scenario(String),
    Session(Box<Run>, Option<Box<View>>),
    Log(Box<Run>),
}

/// `run` picks one of several runs in a log, counted from 1.
pub fn load(location: &Location, run: Option<usize>, progress: &Progress) -> Result<Content> {
    match location {
        Location::Example(name) => {
            Ok(Content::Scenario(examples::find(name).map_err(|why| anyhow!(why))?.1.to_owned()))
        }
        Location::File(path) => load_file(path, run, progress).with_context(|| format!("cannot open {location}")),
    }
}

/// `-` is standard input. That is kept in a temporary file, since a log of several runs may be read once for each.
pub fn open_input(path: &Path, progress: &Progress) -> io::Result<File> {
    static KEPT: OnceLock<io::Result<File>> = OnceLock::new();
    if path != "-" {
        return File::open(path);
    }
    let keep = || {
        let mut copy = tempfile::tempfile()?;
        progress.begin(0);
        io::copy(&mut progress.watch(io::stdin()).take(limits::FILE_BYTES + 1), &mut copy)?;
        Ok(copy)
    };
    let mut file = KEPT.get_or_init(keep).as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))?;
    file.rewind()?;
    file.try_clone()
}

fn load_file(path: &Path, run: Option<usize>, progress: &Progress) -> Result<Content> {
    if let Some(folder) = bag_folder(path) {
        return Ok(Content::Log(Box::new(Run::of(read_log(open_bag(folder, run, progress)?)?))));
    }
    if let Some(in_place) = InPlace::open(path, run, Wanted::ShownRun, Checked::First, progress)? {
        let (session, report) = in_place.into_shown()?;
        return Ok(with_view(run_in_place(session.run, report, progress)?, session.view.as_deref()));
    }
    let file = open_input(path, progress).map_err(|error| match path.to_str().map(examples::find) {
        Some(Ok((name, _))) => anyhow!("{error}; for the example, write example:{name}"),
        _ => error.into(),
    })?;
    let size = file.metadata()?.len();
    if size > limits::FILE_BYTES {
        bail!("it is larger than the limit of {} GB", limits::FILE_BYTES >> 30);
    }
    progress.begin(size);
    Ok(match open(progress.watch(file), run)? {
        Opened::Scenario(text) => Content::Scenario(text),
        Opened::Log(run) => Content::Log(Box::new(Run::of(*run))),
        Opened::Session(mut session) => {
            session.run.origin_mut().run = session.place;
            with_view(Run::of(session.run), session.view.as_deref())
        }
    })
}

fn with_view(mut run: Run, view: Option<&str>) -> Content {
    let view = view.map(View::from_ron);
    if view.as_ref().is_some_and(Option::is_none) {
        run.trace.origin_mut().notices.push("Its view and bookmarks could not be read.".to_owned());
    }
    Content::Session(Box::new(run), view.flatten().map(Box::new))
}

/// A bag that is not one file to read from start to end: a folder, or an SQLite database. A file dialog cannot pick a
/// folder, so a bag's `metadata.yaml` stands for it.
pub fn bag_folder(path: &Path) -> Option<&Path> {
    if path.ends_with("metadata.yaml") {
        return path.parent().map(|folder| if folder == "" { Path::new(".") } else { folder });
    }
    Some(path).filter(|path| path.is_dir() || SqliteBag::is_at(path))
}

/// A ROS 2 bag is a folder of files numbered `NAME_0.mcap`, `NAME_1.mcap` and so on.
fn bag_parts(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.to_string_lossy().to_lowercase();
        if [".mcap", ".mcap.zstd", ".db3", ".db3.zstd"].iter().any(|ending| name.ends_with(ending)) {
            paths.push(path);
        }
    }
    ensure!(!paths.is_empty(), "it is a folder, and holds no ROS 2 bag (no .mcap or .db3 file)");
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    // A player unpacks a compressed part beside it, and leaves it there.
    let all = paths.clone();
    paths.retain(|path| !all.contains(&path.with_extension("")));
    Ok(paths)
}

fn open_bag(path: &Path, run: Option<usize>, progress: &Progress) -> Result<LogFile<Box<dyn Read>>> {
    let paths = if path.is_dir() { bag_parts(path)? } else { vec![path.to_owned()] };
    let sizes = paths.iter().map(|path| Ok(path.metadata()?.len())).collect::<Result<Vec<u64>>>()?;
    // Most of a database is never read, so how much will be is not known.
    progress.begin(if paths.iter().any(|path| SqliteBag::is_at(path)) { 0 } else { sizes.iter().sum() });
    // A recorder that was killed may have left its last file empty.
    let filled = paths.into_iter().zip(sizes).filter(|(_, size)| *size > 0);
    let progress = progress.clone();
    let open_part = move |path: &Path| -> Result<Box<dyn Read>> {
        if SqliteBag::is_at(path) {
            return Ok(Box::new(progress.watch(SqliteBag::open(path)?)));
        }
        match recognise(progress.watch(File::open(path)?))? {
            Recognised::Log(part) => Ok(part),
            _ => bail!("it is not a bag"),
        }
    };
    let parts = filled.map(move |(path, _)| {
        open_part(&path).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
    });
    Ok(LogFile::in_parts(parts, run))
}

/// Checks a scenario. A mistake is shown with its line, as a compiler would.
pub fn parse_scenario(location: &Location, text: &str) -> Result<Arc<Scenario>> {
    const SHOWN: usize = 100;
    Scenario::parse(text).map(Arc::new).map_err(|error| {
        let skipped = error.column.saturating_sub(SHOWN);
        let line = text.lines().nth(error.line - 1).unwrap_or_default().replace('\t', " ");
        let line: String = line.chars().skip(skipped).take(SHOWN + 20).collect();
        let (message, indent) = (error.message.replace('\n', "\\n"), " ".repeat(error.column - skipped - 1));
        anyhow!("{location}:{}:{}: {message}\n  | {line}\n  | {indent}^", error.line, error.column)
    })
}

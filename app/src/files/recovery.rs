//! The window's copy of unsaved work. It goes when that is saved or discarded, and at no other time.
//!
//! A copy is a folder: a growing session for each run, an index with their names and views, and a
//! lock. The system frees the lock when the process ends, which tells an abandoned copy from one
//! that another window is still writing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::SystemTime;

use anyhow::{Context, Error, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use serde::{Deserialize, Serialize};

use super::private;
use super::sessions::{LoadedRun, LoadedRuns, SavedRuns, is_session, load_runs};
use crate::formats::session::SessionWriter;
use crate::progress::Progress;
use crate::trace::Cut;
use crate::trace::paged::reading;
use crate::view::View;

const INDEX: &str = "runs.ron";
const LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
struct Index {
    title: String,
    runs: Vec<IndexedRun>,
    shown: usize,
    compared: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct IndexedRun {
    key: u64,
    name: String,
    view: View,
}

impl Index {
    fn read(folder: &Path) -> Result<Self> {
        Ok(ron::from_str(&fs::read_to_string(folder.join(INDEX))?)?)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let mut draft = tempfile::Builder::new().make_in(folder, private::create_file)?;
        draft.write_all(ron::to_string(self)?.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(folder.join(INDEX)).map(drop)?)
    }
}

fn run_file(folder: &Path, key: u64) -> PathBuf {
    folder.join(format!("run-{key}.clockscope"))
}

/// A copy that is being written.
struct OpenCopy {
    folder: PathBuf,
    runs: BTreeMap<u64, GrowingRun>,
    lock: File,
}

struct GrowingRun {
    writer: SessionWriter<BufWriter<File>>,
    written: Cut,
}

impl OpenCopy {
    fn create(parent: &Path) -> io::Result<Self> {
        private::create_folder(parent)?;
        let folder = tempfile::Builder::new().prefix("work-").tempdir_in(parent)?;
        private::close_folder(folder.path())?;
        let lock = private::create_file(&folder.path().join(LOCK))?;
        lock.lock()?;
        Ok(Self { folder: folder.keep(), runs: BTreeMap::new(), lock })
    }

    fn update_or_create(copy: &mut Option<Self>, parent: &Path, work: SavedRuns) -> Result<()> {
        match copy {
            Some(copy) => copy.update(work),
            None => copy.insert(Self::create(parent)?).update(work),
        }
    }

    /// The index comes after the records, so that it never names a run that cannot be read.
    fn update(&mut self, SavedRuns { title, runs, shown, compared }: SavedRuns) -> Result<()> {
        for run in &runs {
            let growing = match self.runs.entry(run.key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let file = BufWriter::new(private::create_file(&run_file(&self.folder, run.key))?);
                    let writer = SessionWriter::new(file, &run.recording.origin.for_new_file())?;
                    new.insert(GrowingRun { writer, written: Cut::default() })
                }
            };
            for batch in run.recording.batches_after(growing.written) {
                growing.writer.append(&batch)?;
            }
            growing.writer.flush()?;
            growing.written = run.recording.cut();
        }
        let runs = runs.into_iter().map(|run| IndexedRun { key: run.key, name: run.name, view: run.view }).collect();
        let index = Index { title, runs, shown, compared };
        index.write(&self.folder)?;
        for (key, removed) in self.runs.extract_if(.., |key, _| index.runs.iter().all(|run| run.key != *key)) {
            drop(removed);
            fs::remove_file(run_file(&self.folder, key))?;
        }
        Ok(())
    }

    /// Some systems remove no file that is open.
    fn close(self) -> PathBuf {
        drop((self.runs, self.lock));
        self.folder
    }
}

/// Writes one document's copy, on a thread of its own. Dropping it waits for that, and leaves the copy.
pub struct Keeper {
    wanted: Option<Sender<Option<SavedRuns>>>,
    failures: Receiver<Error>,
    thread: Option<JoinHandle<()>>,
}

impl Keeper {
    /// The copy that the document was `recovered` from is removed once this one stands in for it.
    pub fn new(parent: PathBuf, recovered: Option<PathBuf>) -> Self {
        let ((wanted, heard), (failed, failures)) = (bounded(1), bounded(1));
        let thread = std::thread::spawn(move || {
            let mut outdated: Vec<PathBuf> = recovered.into_iter().collect();
            let (mut copy, mut has_failed) = (None::<OpenCopy>, false);
            for work in heard {
                let kept = match work {
                    // The disk is not filled again and again, and what was written stays.
                    Some(_) if has_failed => continue,
                    Some(work) => match reading(|| OpenCopy::update_or_create(&mut copy, &parent, work)) {
                        Ok(kept) => kept,
                        // The window says so, and goes on without that run.
                        Err(_unreadable) => continue,
                    },
                    None => {
                        outdated.extend(copy.take().map(OpenCopy::close));
                        Ok(())
                    }
                };
                has_failed = kept.is_err();
                match kept {
                    // One that cannot be removed is merely offered again.
                    Ok(()) => outdated.drain(..).for_each(|path| drop(remove_recovery(&path))),
                    Err(error) => {
                        drop(failed.try_send(error.context("Save your work, since no recovery copy can be kept")))
                    }
                }
            }
        });
        Self { wanted: Some(wanted), failures, thread: Some(thread) }
    }

    /// Whether `keep` would return at once.
    pub fn is_ready(&self) -> bool {
        self.wanted.as_ref().is_some_and(Sender::is_empty)
    }

    /// `None` when nothing is unsaved.
    pub fn keep(&self, work: Option<SavedRuns>) {
        if let Some(wanted) = &self.wanted {
            // The thread outlives this end.
            let _ = wanted.send(work);
        }
    }

    pub fn failure(&self) -> Option<Error> {
        self.failures.try_recv().ok()
    }

    pub fn discard(self) {
        self.keep(None);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.wanted = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// A copy whose window has gone.
#[derive(Clone, Debug, PartialEq)]
pub struct Abandoned {
    pub path: PathBuf,
    pub title: String,
    pub runs: usize,
    pub written: SystemTime,
}

impl Abandoned {
    fn at(path: PathBuf) -> Option<Self> {
        // The first release kept each run as a lone session, which was its own lock.
        let is_lone = is_session(&path);
        File::open(if is_lone { path.clone() } else { path.join(LOCK) }).ok()?.try_lock().ok()?;
        let written = fs::metadata(&path).and_then(|file| file.modified()).ok()?;
        if is_lone {
            return Some(Self { path, title: "A run".to_owned(), runs: 1, written });
        }
        let index = Index::read(&path).ok()?;
        Some(Self { path, title: index.title, runs: index.runs.len(), written })
    }
}

/// The newest first.
pub fn abandoned_recoveries(folder: &Path) -> Vec<Abandoned> {
    // Earlier releases left it open to everyone.
    let _not_there = private::close_folder(folder);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut abandoned: Vec<Abandoned> = entries.filter_map(|entry| Abandoned::at(entry.path())).collect();
    abandoned.sort_by_key(|copy| Reverse(copy.written));
    abandoned
}

pub fn load_recovery(path: &Path, progress: &Progress) -> Result<LoadedRuns> {
    let mut loaded = if path.is_dir() {
        let Index { runs: indexed, shown, compared, .. } = Index::read(path)?;
        let mut runs = Vec::new();
        for IndexedRun { key, name, view } in indexed {
            let file = run_file(path, key);
            let run = load_runs(&file, None, progress).with_context(|| format!("cannot read {}", file.display()))?;
            runs.extend(run.runs.into_iter().next().map(|run| LoadedRun { name: Some(name), view: Some(view), ..run }));
        }
        LoadedRuns { runs, shown, compared, is_damaged: false }
    } else {
        load_runs(path, None, progress)?
    };
    // A copy is never closed, so it always reads as cut short.
    loaded.runs.iter_mut().for_each(|run| run.run.trace.origin_mut().notices.clear());
    Ok(loaded)
}

pub fn remove_recovery(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

//! Every run of a document, to and from one session file.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::indexing::{Checked, InPlace, run_in_place};
use super::save::write_session;
use crate::analysis::{Run, Tallying};
use crate::formats::session::{self, Indexed, RunToSave, Runs, Wanted};
use crate::progress::Progress;
use crate::trace::{Recording, Trace};
use crate::view::View;
use crate::words::count;

pub struct SavedRun {
    /// The same for as long as the recording only grows.
    pub key: u64,
    pub name: String,
    pub recording: Recording,
    pub view: View,
}

pub struct SavedRuns {
    /// What to call them in a list.
    pub title: String,
    pub runs: Vec<SavedRun>,
    pub shown: usize,
    pub compared: Option<usize>,
}

pub struct LoadedRun {
    pub name: Option<String>,
    pub run: Run,
    pub view: Option<View>,
}

pub struct LoadedRuns {
    pub runs: Vec<LoadedRun>,
    pub shown: usize,
    pub compared: Option<usize>,
    /// Whether the file holds anything that is not here.
    pub is_damaged: bool,
}

/// What the window keeps in a session beside its runs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct DocumentText {
    compared: Option<usize>,
}

pub fn save_runs(path: &Path, saved: &SavedRuns, progress: &Progress) -> Result<()> {
    let views: Vec<String> = saved.runs.iter().map(|run| run.view.to_ron()).collect();
    let runs: Vec<RunToSave<'_>> = (saved.runs.iter().zip(&views))
        .map(|(run, view)| RunToSave { name: &run.name, parent: None, view: Some(view), recording: &run.recording })
        .collect();
    let document = ron::to_string(&DocumentText { compared: saved.compared })?;
    progress.begin(runs.iter().map(|run| run.recording.len() as u64).sum());
    write_session(path, runs.get(saved.shown).map_or(0, |shown| shown.recording.len()), progress, |out| {
        let advance = |records| progress.advance(records).map_err(io::Error::other);
        Ok(session::write(out, &runs, saved.shown, Some(&document), advance)?)
    })
}

/// A pipe is not looked into, since that would use it up.
pub fn is_session(path: &Path) -> bool {
    let mut magic = [0; session::MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == session::MAGIC
}

/// `shown` picks the run to show, counted from 1.
pub fn load_runs(path: &Path, shown: Option<usize>, progress: &Progress) -> Result<LoadedRuns> {
    load_runs_checked(path, shown, Checked::First, progress)
}

pub fn load_runs_checked(
    path: &Path,
    shown: Option<usize>,
    checked: Checked,
    progress: &Progress,
) -> Result<LoadedRuns> {
    if let Some(InPlace { runs, report }) = InPlace::open(path, shown, Wanted::AllRuns, checked, progress)? {
        return tallied(runs, shown, |trace| run_in_place(trace, report, progress));
    }
    let file = File::open(path)?;
    progress.begin(file.metadata()?.len());
    read(progress.watch(file), shown)
}

/// `None` for a file that is quick to open whole, or is no session.
pub fn load_beginning(path: &Path) -> Option<LoadedRuns> {
    const BYTES: u64 = 1 << 20;
    if !is_session(path) || fs::metadata(path).ok()?.len() < 4 * BYTES || Indexed::open(path).is_some() {
        return None;
    }
    read(File::open(path).ok()?.take(BYTES), None).ok()
}

fn read(file: impl Read, wanted: Option<usize>) -> Result<LoadedRuns> {
    let (file, mut tallying) = (BufReader::with_capacity(1 << 18, file), Tallying::default());
    let runs = session::read_all(file, |batch| tallying.append(batch))?;
    tallied(runs, wanted, |trace| Ok(tallying.into_run(trace)))
}

/// `tally` is for the run that was saved as shown.
fn tallied(runs: Runs, wanted: Option<usize>, tally: impl FnOnce(Trace) -> Result<Run>) -> Result<LoadedRuns> {
    let Runs { contents, mut traces } = runs;
    // The cursor is always on a record, so a run with none cannot be shown.
    let empty = traces.iter_mut().filter_map(|trace| trace.take_if(|trace| trace.is_empty())).count();
    ensure!(traces.iter().any(Option::is_some), "this session has no records");
    let shown = contents.index_of(wanted)?;
    ensure!(wanted.is_none() || traces[shown].is_some(), "no record of its run {} could be read", shown + 1);
    let document: DocumentText = contents.document.and_then(|text| ron::from_str(&text).ok()).unwrap_or_default();
    // Runs that were lost to damage leave gaps in the numbering.
    let place_of = |index: usize| traces.get(index)?.as_ref().map(|_| traces[..index].iter().flatten().count());
    let (shown, compared) = (place_of(shown).unwrap_or(0), document.compared.and_then(place_of));

    // The others may begin as that one does.
    let tallied = traces.get_mut(contents.shown).and_then(Option::take).map(tally).transpose()?;
    let mut is_damaged = contents.flaws.any() || empty > 0;
    let mut runs = Vec::new();
    for (index, (head, trace)) in contents.runs.into_iter().zip(traces).enumerate() {
        let mut run = match (trace, &tallied) {
            (Some(trace), Some(tallied)) => tallied.of_relative(trace),
            (Some(trace), None) => Run::of(trace),
            (None, Some(tallied)) if index == contents.shown => tallied.clone(),
            (None, _) => continue,
        };
        let view = head.view.as_deref().and_then(View::from_ron);
        if head.view.is_some() && view.is_none() {
            run.trace.origin_mut().notices.push("Its view and bookmarks could not be read.".to_owned());
            is_damaged = true;
        }
        runs.push(LoadedRun { name: if head.name.is_empty() { None } else { Some(head.name) }, run, view });
    }
    if empty > 0 {
        let notice = format!("Left out of this session: {} with no record to show.", count(empty as u64, "run"));
        runs[shown].run.trace.origin_mut().notices.push(notice);
    }
    Ok(LoadedRuns { runs, shown, compared, is_damaged })
}

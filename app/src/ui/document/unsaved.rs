//! What is saved and what is not, and the recovery copy of what is not.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Document;
use super::kept_run::{KeptRun, RunId, next_number};
use super::runs::Runs;
use crate::files::{Keeper, KnownFile, Location, SavedRun, SavedRuns};
use crate::view::{Bookmark, Notes, View};

#[derive(Default)]
pub struct Files {
    /// What was opened.
    pub location: Option<Location>,
    /// Where Save writes the session, and where it writes the scenario.
    pub session: Option<KnownFile>,
    pub scenario: Option<KnownFile>,
    /// For recovered work, what its file was called.
    pub recovered_name: Option<String>,
    /// Whether only the beginning of the file has been read so far.
    pub is_partial: bool,
}

/// All in a document that only a save would keep. Records that a scenario or a log can give again are not.
#[derive(Clone, Default, PartialEq)]
pub struct Revision {
    /// A save may finish after another document has been opened.
    document: u64,
    runs: Vec<RunRevision>,
    /// But for the bookmarks.
    notes: Notes,
}

impl Revision {
    /// Whether the person has done nothing in between, though programs may have.
    pub fn has_same_work_as(&self, other: &Self) -> bool {
        let own = |run: &RunRevision| RunRevision { inputs: 0, recorded: 0, ..run.clone() };
        self.notes == other.notes && self.runs.iter().map(own).eq(other.runs.iter().map(own))
    }
}

#[derive(Clone, PartialEq)]
struct RunRevision {
    id: RunId,
    name: String,
    inputs: usize,
    /// How many records came from a program, and are in no file.
    recorded: usize,
    bookmarks: Vec<Bookmark>,
}

pub struct Unsaved {
    saved: Revision,
    /// `None` where there is no folder for it, or once the work has been discarded.
    keeper: Option<Keeper>,
    /// What the keeper was last given: the revision, and the records in all runs.
    kept: Option<(Revision, usize)>,
    kept_at: Option<Instant>,
}

/// So that a kill loses well under a second.
const KEEP_EVERY: Duration = Duration::from_millis(200);

/// A run with more records than this gets no recovery copy while it is just as it was saved or opened.
const COPIED_ANYWAY: usize = 1_000_000;

impl Unsaved {
    /// The copy that the document was `recovered` from goes once there is another.
    pub(super) fn new(folder: Option<PathBuf>, recovered: Option<PathBuf>) -> Self {
        Self {
            saved: Revision { document: next_number(), ..Revision::default() },
            keeper: folder.map(|folder| Keeper::new(folder, recovered)),
            kept: None,
            kept_at: None,
        }
    }

    /// Returns whether the revision was this document's.
    pub(in crate::ui) fn mark_saved(&mut self, revision: Revision) -> bool {
        let is_own = revision.document == self.saved.document;
        if is_own {
            self.saved = revision;
        }
        is_own
    }

    /// For a run that its own file holds.
    pub(super) fn mark_run_saved(&mut self, id: RunId, runs: &Runs, view: &View) {
        self.mark_run_unsaved(id);
        self.saved.runs.extend(runs.every_run().find(|run| run.id == id).map(|run| RunRevision::of(run, runs, view)));
        self.saved.runs.sort_by_key(|run| run.id);
    }

    /// Whether some file has the run, if perhaps not all of it.
    pub(super) fn is_saved(&self, id: RunId) -> bool {
        self.saved.runs.iter().any(|run| run.id == id)
    }

    /// For a run that its own file no longer holds.
    pub(super) fn mark_run_unsaved(&mut self, id: RunId) {
        self.saved.runs.retain(|run| run.id != id);
    }

    fn revision(&self, runs: &Runs, view: &View) -> Revision {
        Revision {
            document: self.saved.document,
            runs: runs.in_order().into_iter().map(|run| RunRevision::of(run, runs, view)).collect(),
            notes: Notes { bookmarks: Vec::new(), ..view.notes.clone() },
        }
    }

    /// What a kill would lose.
    fn at_risk(&self, runs: &Runs, view: &View, title: String) -> Option<SavedRuns> {
        if self.revision(runs, view) == self.saved {
            return None;
        }
        let mut copied = runs.in_order();
        copied.retain(|run| {
            run.id == runs.shown.id
                || run.trace().len() <= COPIED_ANYWAY
                || !self.saved.runs.contains(&RunRevision::of(run, runs, view))
        });
        Some(as_saved(&copied, runs, view, title))
    }

    /// Brings the recovery copy up to date. Returns how soon to come back, if it is not yet.
    fn keep_safe(&mut self, runs: &Runs, view: &View, title: String) -> Option<Duration> {
        let keeper = self.keeper.as_ref()?;
        let (revision, records) = (self.revision(runs, view), runs.every_run().map(|run| run.trace().len()).sum());
        let wanted = if revision == self.saved { None } else { Some((revision, records)) };
        if wanted == self.kept {
            return None;
        }
        if !keeper.is_ready() || self.kept_at.is_some_and(|at| at.elapsed() < KEEP_EVERY) {
            return Some(KEEP_EVERY / 4);
        }
        keeper.keep(self.at_risk(runs, view, title));
        (self.kept, self.kept_at) = (wanted, Some(Instant::now()));
        None
    }
}

impl RunRevision {
    fn of(run: &KeptRun, runs: &Runs, view: &View) -> Self {
        let is_in_no_file = run.program().is_some_and(|program| !program.is_in_a_file);
        Self {
            id: run.id,
            name: run.name.clone(),
            inputs: run.trace().inputs.len(),
            recorded: if is_in_no_file { run.trace().len() } else { 0 },
            bookmarks: runs.bookmarks_of(run, view).to_vec(),
        }
    }
}

/// Some of the runs, as a session holds them.
fn as_saved(some: &[&KeptRun], runs: &Runs, view: &View, title: String) -> SavedRuns {
    let saved = |run: &&KeptRun| {
        let mut view = view.clone();
        if run.id != runs.shown.id {
            let notes = Notes { bookmarks: run.parked.bookmarks.clone(), draft: None, ..view.notes };
            view = View { cursor: run.parked.cursor, viewport: None, notes, ..view };
        }
        SavedRun { key: run.records.edition, name: run.name.clone(), recording: (**run.trace()).clone(), view }
    };
    SavedRuns {
        title,
        runs: some.iter().map(saved).collect(),
        shown: some.iter().position(|run| run.id == runs.shown.id).unwrap_or(0),
        compared: some.iter().position(|run| Some(run.id) == runs.compared),
    }
}

impl Document {
    pub fn revision(&self) -> Revision {
        self.unsaved.revision(&self.runs, &self.view)
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.revision() != self.unsaved.saved
            || !self.runs.forks.is_empty()
            || self.runs.every_run().any(|run| run.live.inputs_awaited > 0)
    }

    /// The scenario is on disk as `text`. A lone run of just that needs no session.
    pub(in crate::ui) fn mark_scenario_saved(&mut self, text: &str) {
        self.unsaved.saved.notes.draft = self.view.notes.draft.clone().filter(|draft| draft == text);
        let is_what_ran = self.scenario().is_some_and(|scenario| scenario.text == text);
        if is_what_ran && self.runs.others.is_empty() && !self.trace().has_inputs() && self.files.session.is_none() {
            let revision = RunRevision::of(&self.runs.shown, &self.runs, &self.view);
            self.unsaved.saved.runs = vec![RunRevision { bookmarks: Vec::new(), ..revision }];
        }
    }

    /// Every run, as a session holds it.
    pub(in crate::ui) fn to_save(&self) -> SavedRuns {
        as_saved(&self.runs(), &self.runs, &self.view, self.file_name())
    }

    /// Once a frame. Returns how soon to come back, if the recovery copy is not yet up to date.
    pub(in crate::ui) fn keep_safe(&mut self) -> Option<Duration> {
        self.notices.extend(self.unsaved.keeper.as_ref()?.failure().map(|error| format!("{error:#}")));
        let title = self.file_name();
        self.unsaved.keep_safe(&self.runs, &self.view, title)
    }

    /// The person has agreed to lose whatever is not saved.
    pub(in crate::ui) fn discard(&mut self) {
        if let Some(keeper) = self.unsaved.keeper.take() {
            keeper.discard();
        }
        self.close();
    }

    /// Ends any programs, and leaves what is neither saved nor discarded in the recovery folder, to its last record.
    pub(in crate::ui) fn close(&mut self) {
        self.runs.every_run_mut().filter(|run| run.has_programs()).for_each(KeptRun::hang_up_and_wait);
        if let Some(keeper) = self.unsaved.keeper.take() {
            keeper.keep(self.unsaved.at_risk(&self.runs, &self.view, self.file_name()));
        }
    }
}

impl Drop for Document {
    /// So that a panic loses nothing either.
    fn drop(&mut self) {
        self.close();
    }
}

//! What is saved and what is not, and the recovery copy of what is not.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Document;
use super::kept_run::{Feed, KeptRun, RunId, next_number};
use crate::files::{Keeper, KnownFile, Location, SavedRun, SavedRuns};
use crate::view::{Bookmark, Notes, View};

#[derive(Default)]
pub struct Files {
    /// What was opened.
    pub location: Option<Location>,
    /// Where Save writes the session, and where it writes the scenario.
    pub session: Option<KnownFile>,
    pub scenario: Option<KnownFile>,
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

pub(super) struct Keeping {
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

impl Keeping {
    /// The copy that the document was `recovered` from goes once there is another.
    pub fn new(folder: Option<PathBuf>, recovered: Option<PathBuf>) -> Self {
        Self {
            saved: Revision { document: next_number(), ..Revision::default() },
            keeper: folder.map(|folder| Keeper::new(folder, recovered)),
            kept: None,
            kept_at: None,
        }
    }
}

impl Document {
    fn revision_of(&self, run: &KeptRun) -> RunRevision {
        RunRevision {
            id: run.id,
            name: run.name.clone(),
            inputs: run.trace().inputs.len(),
            recorded: if matches!(run.live.feed, Feed::Program { is_in_a_file: false, .. }) {
                run.trace().len()
            } else {
                0
            },
            bookmarks: self.bookmarks_of(run).to_vec(),
        }
    }

    pub fn revision(&self) -> Revision {
        Revision {
            document: self.keeping.saved.document,
            runs: self.runs().into_iter().map(|run| self.revision_of(run)).collect(),
            notes: Notes { bookmarks: Vec::new(), ..self.view.notes.clone() },
        }
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.revision() != self.keeping.saved
            || !self.forks.is_empty()
            || self.every_run().any(|run| run.live.inputs_awaited > 0)
    }

    /// Returns whether the revision was this document's.
    pub(in crate::ui) fn mark_saved(&mut self, revision: Revision) -> bool {
        let is_own = revision.document == self.keeping.saved.document;
        if is_own {
            self.keeping.saved = revision;
        }
        is_own
    }

    /// For a run that its own file holds.
    pub(super) fn mark_run_saved(&mut self, id: RunId) {
        let Some(revision) = self.every_run().find(|run| run.id == id).map(|run| self.revision_of(run)) else { return };
        let saved = &mut self.keeping.saved.runs;
        saved.retain(|run| run.id != id);
        saved.push(revision);
        saved.sort_by_key(|run| run.id);
    }

    /// For a run that its own file no longer holds.
    pub(super) fn mark_run_unsaved(&mut self, id: RunId) {
        self.keeping.saved.runs.retain(|run| run.id != id);
    }

    /// The scenario is on disk as `text`. A lone run of just that needs no session.
    pub(in crate::ui) fn mark_scenario_saved(&mut self, text: &str) {
        self.keeping.saved.notes.draft = self.view.notes.draft.clone().filter(|draft| draft == text);
        let is_what_ran = self.scenario().is_some_and(|scenario| scenario.text == text);
        if is_what_ran && self.others.is_empty() && !self.trace().has_inputs() && self.files.session.is_none() {
            self.keeping.saved.runs = vec![RunRevision { bookmarks: Vec::new(), ..self.revision_of(&self.shown) }];
        }
    }

    /// Every run, as a session holds it.
    pub(in crate::ui) fn to_save(&self) -> SavedRuns {
        self.saved_runs(&self.runs())
    }

    fn saved_runs(&self, runs: &[&KeptRun]) -> SavedRuns {
        let saved = |run: &&KeptRun| {
            let mut view = self.view.clone();
            if run.id != self.shown.id {
                let notes = Notes { bookmarks: run.parked.bookmarks.clone(), draft: None, ..view.notes };
                view = View { cursor: run.parked.cursor, viewport: None, notes, ..view };
            }
            SavedRun { key: run.records.edition, name: run.name.clone(), recording: (**run.trace()).clone(), view }
        };
        SavedRuns {
            title: self.file_name(),
            runs: runs.iter().map(saved).collect(),
            shown: runs.iter().position(|run| run.id == self.shown.id).unwrap_or(0),
            compared: runs.iter().position(|run| Some(run.id) == self.compared),
        }
    }

    /// What a kill would lose.
    fn at_risk(&self) -> Option<SavedRuns> {
        let (revision, saved) = (self.revision(), &self.keeping.saved);
        if revision == *saved {
            return None;
        }
        let mut runs = self.runs();
        runs.retain(|run| {
            run.id == self.shown.id
                || run.trace().len() <= COPIED_ANYWAY
                || !saved.runs.contains(&self.revision_of(run))
        });
        Some(self.saved_runs(&runs))
    }

    /// Brings the recovery copy up to date. Returns how soon to come back, if it is not yet.
    pub(in crate::ui) fn keep_safe(&mut self) -> Option<Duration> {
        let keeper = self.keeping.keeper.as_ref()?;
        self.notices.extend(keeper.failure().map(|error| format!("{error:#}")));
        let revision = self.revision();
        let records = self.every_run().map(|run| run.trace().len()).sum();
        let wanted = if revision == self.keeping.saved { None } else { Some((revision, records)) };
        if wanted == self.keeping.kept {
            return None;
        }
        if !keeper.is_ready() || self.keeping.kept_at.is_some_and(|at| at.elapsed() < KEEP_EVERY) {
            return Some(KEEP_EVERY / 4);
        }
        keeper.keep(self.at_risk());
        (self.keeping.kept, self.keeping.kept_at) = (wanted, Some(Instant::now()));
        None
    }

    /// The person has agreed to lose whatever is not saved.
    pub(in crate::ui) fn discard(&mut self) {
        if let Some(keeper) = self.keeping.keeper.take() {
            keeper.discard();
        }
        self.close();
    }

    /// Ends any programs, and leaves what is neither saved nor discarded in the recovery folder, to its last record.
    pub(in crate::ui) fn close(&mut self) {
        self.every_run_mut().filter(|run| run.is_attached() || run.is_recording()).for_each(KeptRun::hang_up_and_wait);
        if let Some(keeper) = self.keeping.keeper.take() {
            keeper.keep(self.at_risk());
        }
    }
}

impl Drop for Document {
    /// So that a panic loses nothing either.
    fn drop(&mut self) {
        self.close();
    }
}

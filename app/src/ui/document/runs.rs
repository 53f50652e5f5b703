//! The runs of a document: the one that is shown, the others, and those that are still being forked.

use std::path::Path;

use super::changes::Fork;
use super::comparison::Contrast;
use super::kept_run::{KeptRun, RunId};
use crate::progress::Progress;
use crate::scenario::Change;
use crate::view::{Bookmark, View};

pub struct Runs {
    pub(super) shown: KeptRun,
    pub(super) others: Vec<KeptRun>,
    /// One of the others.
    pub(super) compared: Option<RunId>,
    /// As last worked out, perhaps for another pair.
    pub(super) contrast: Option<Contrast>,
    /// Runs that will join the list once their past has been run again.
    pub(super) forks: Vec<Fork>,
}

impl Runs {
    pub(super) fn new(shown: KeptRun, others: Vec<KeptRun>) -> Self {
        Self { shown, others, compared: None, contrast: None, forks: Vec::new() }
    }

    pub fn every_run(&self) -> impl Iterator<Item = &KeptRun> {
        [&self.shown].into_iter().chain(&self.others)
    }

    pub(super) fn every_run_mut(&mut self) -> impl Iterator<Item = &mut KeptRun> {
        [&mut self.shown].into_iter().chain(&mut self.others)
    }

    /// In the order in which they were made.
    pub fn in_order(&self) -> Vec<&KeptRun> {
        let mut runs: Vec<&KeptRun> = self.every_run().collect();
        runs.sort_by_key(|run| run.id);
        runs
    }

    pub(super) fn run_mut(&mut self, id: RunId) -> Option<&mut KeptRun> {
        self.every_run_mut().find(|run| run.id == id)
    }

    /// Its place in the list, from 1.
    pub fn number_of(&self, run: &KeptRun) -> usize {
        self.every_run().filter(|other| other.id <= run.id).count()
    }

    /// The shown run's are in the view.
    pub fn bookmarks_of<'a>(&self, run: &'a KeptRun, view: &'a View) -> &'a [Bookmark] {
        if run.id == self.shown.id { &view.notes.bookmarks } else { &run.parked.bookmarks }
    }

    /// The last run stays, and so does one that is still taking records from outside.
    pub fn can_remove(&self, run: &KeptRun) -> bool {
        !self.others.is_empty() && !run.is_attached() && !run.is_fed()
    }

    /// The run that is the shown one with only that setting different.
    pub fn trial_with(&self, change: &Change) -> Option<&KeptRun> {
        let is_it = |(parent, tried): &(RunId, Change)| *parent == self.shown.id && tried == change;
        self.others.iter().find(|run| run.trial_of.as_ref().is_some_and(is_it))
    }

    pub(super) fn is_forking(&self) -> bool {
        self.forks.iter().any(|fork| fork.parent == self.shown.id)
    }

    /// The progress of running the past again, while that is under way.
    pub fn catching_up(&self) -> Option<&Progress> {
        let workers = self.forks.iter().map(|fork| &fork.worker).chain(&self.shown.live.worker);
        workers.map(|worker| &worker.catching_up).find(|progress| progress.fraction().is_some())
    }

    /// Whether something that the person did has yet to show in the records.
    pub fn awaits_inputs(&self) -> bool {
        !self.forks.is_empty() || self.every_run().any(|run| run.live.inputs_awaited > 0 || run.is_ending())
    }

    /// Whether the shown run stands still, in the window and on its worker.
    pub fn stands_still(&self) -> bool {
        !self.shown.is_playing()
            && self.shown.player.pauses_awaited == 0
            && !self.awaits_inputs()
            && self.catching_up().is_none()
    }

    /// Whether nothing is under way, in the window or on another thread.
    pub fn are_at_rest(&self) -> bool {
        let is_done = |run: &KeptRun| run.analyst.is_up_to_date() && (!run.player.is_worker_told || run.is_attached());
        self.stands_still() && self.every_run().all(is_done)
    }

    /// Whether leaving the document would end someone's programs.
    pub fn have_programs_running(&self) -> bool {
        self.every_run().any(|run| run.has_programs_running() && !run.is_ending())
    }

    pub fn is_any_listening(&self) -> bool {
        self.every_run().any(KeptRun::is_attached)
    }

    pub fn is_any_recording(&self) -> bool {
        self.every_run().any(KeptRun::is_recording)
    }

    /// Ends the server and any recording. What they have made still comes in.
    pub(in crate::ui) fn end_programs(&mut self) {
        self.every_run_mut().filter(|run| run.is_attached() || run.is_recording()).for_each(KeptRun::hang_up);
    }

    /// Frees the port for another run.
    pub(in crate::ui) fn stop_listening_now(&mut self) {
        self.every_run_mut().filter(|run| run.is_attached()).for_each(KeptRun::hang_up_and_wait);
    }

    /// The file now holds something else.
    pub(in crate::ui) fn forget_log(&mut self, path: &Path) {
        for run in self.every_run_mut() {
            run.live.log.take_if(|log| log == path);
        }
    }

    /// That run of the shown run's log, if it is in the list.
    pub(in crate::ui) fn run_of_log(&self, number: usize) -> Option<RunId> {
        let is_it = |run: &&KeptRun| run.trace().origin.run.is_some_and(|(run, _)| run == number);
        self.every_run().filter(|run| run.live.log == self.shown.live.log).find(is_it).map(KeptRun::id)
    }
}

//! The list of runs. One joins it or leaves it here and nowhere else.

use super::Document;
use super::history::Edit;
use super::kept_run::{KeptRun, RunId};
use super::opened::NewRun;
use crate::analysis::Direction;
use crate::trace::{Axis, Traits};
use crate::view::{Bookmark, View};

/// What becomes of a run as it joins the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Shown,
    /// Shown, and compared with the run that it is a variation of.
    ForkOf(RunId),
    Compared,
    Listed,
}

impl Document {
    pub(super) fn every_run(&self) -> impl Iterator<Item = &KeptRun> {
        [&self.shown].into_iter().chain(&self.others)
    }

    pub(super) fn every_run_mut(&mut self) -> impl Iterator<Item = &mut KeptRun> {
        [&mut self.shown].into_iter().chain(&mut self.others)
    }

    /// In the order in which they were made.
    pub fn runs(&self) -> Vec<&KeptRun> {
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

    pub fn bookmarks_of<'a>(&'a self, run: &'a KeptRun) -> &'a [Bookmark] {
        if run.id == self.shown.id { &self.view.notes.bookmarks } else { &run.parked.bookmarks }
    }

    pub(in crate::ui) fn add(&mut self, new: NewRun, arrival: Arrival) -> RunId {
        let (is_yet_to_be_made, is_in_a_file, first_view) =
            (new.is_yet_to_be_made(), new.is_in_a_file, new.view.clone());
        let is_same_text = self.scenario().map(|old| &old.text) == new.scenario.as_ref().map(|new| &new.text);
        let (speed, clock) = (self.speed(), self.settings().clock);
        let run = new.start(&self.wake);
        let id = self.join(run, arrival);
        if is_in_a_file {
            self.mark_run_saved(id);
        }
        if id != self.shown.id {
            return id;
        }
        if !is_same_text {
            self.view = View { axis: first_view.axis, plot: first_view.plot, viewport: None, ..self.view.clone() };
        } else if speed.is_infinite() || clock == self.settings().clock {
            self.set_speed(speed);
        }
        if is_yet_to_be_made {
            self.watch_from_start();
        } else {
            self.view.viewport = None;
        }
        id
    }

    pub(super) fn join(&mut self, run: KeptRun, arrival: Arrival) -> RunId {
        let (id, before, compared) = (run.id, self.shown.id, self.compared);
        let is_placeholder = self.shows_a_placeholder();
        let can_be_made_again = run.scenario().is_some() && !run.has_listened();
        self.others.push(run);
        match arrival {
            Arrival::Shown => self.show(id),
            Arrival::ForkOf(parent) => {
                self.show(id);
                self.compare_with(Some(parent));
            }
            Arrival::Compared => self.compare_with(Some(id)),
            Arrival::Listed => {}
        }
        if is_placeholder && self.shown.id == id {
            self.take_out(before);
        } else if can_be_made_again {
            self.history.push(Edit::Remove { id, shown: before, compared });
        }
        id
    }

    /// Whether nothing has been opened yet.
    pub fn is_blank(&self) -> bool {
        self.files.location.is_none() && self.view.notes.draft.is_none() && self.shows_a_placeholder()
    }

    /// Whether the shown run only stands in for a scenario that has not run, and nothing was noted on it.
    fn shows_a_placeholder(&self) -> bool {
        let is_blank =
            self.scenario().is_some_and(|scenario| scenario.text == NewRun::BLANK) && !self.shown.has_listened();
        is_blank && self.view.notes.bookmarks.is_empty() && !self.trace().has_inputs()
    }

    pub(super) fn watch_from_start(&mut self) {
        self.view.cursor = self.trace().len() - 1;
        (self.selected, self.shown.player.awaits_verdict) = (None, false);
        self.frame_from_start();
        self.play();
    }

    /// The comparison and the shown run change places, if it is the comparison that is asked for.
    pub(in crate::ui) fn show(&mut self, id: RunId) {
        let Some(index) = self.others.iter().position(|run| run.id == id) else { return };
        // Real programs are not held up by a look at another run.
        if !self.is_attached() {
            self.pause();
        }
        self.shown.parked.cursor = self.cursor();
        self.shown.parked.bookmarks = std::mem::take(&mut self.view.notes.bookmarks);
        if self.compared == Some(id) {
            self.compared = Some(self.shown.id);
        }
        let is_alike = self.scenario().is_some() && self.trace().title() == self.others[index].trace().title();
        std::mem::swap(&mut self.shown, &mut self.others[index]);
        self.unpark();
        if !is_alike {
            self.view.viewport = None;
        }
        self.keep_cursor_in_view();
    }

    /// After the last comes the first.
    pub(in crate::ui) fn show_next(&mut self, direction: Direction) {
        let runs = self.runs();
        let step = if direction == Direction::Forward { 1 } else { runs.len() - 1 };
        self.show(runs[(self.number_of(&self.shown) - 1 + step) % runs.len()].id);
    }

    pub(super) fn unpark(&mut self) {
        let last = self.trace().len() - 1;
        self.view.cursor = self.shown.parked.cursor.min(last);
        self.view.notes.bookmarks = std::mem::take(&mut self.shown.parked.bookmarks);
        self.selected = if self.cursor() < last { Some(self.cursor()) } else { None };
        self.shown.player.awaits_verdict = self.cursor() == last;
        self.offered.clear();
        if self.view.axis == Axis::Wall && !self.trace().traits().contains(Traits::WALL) {
            (self.view.axis, self.view.viewport) = (Axis::Simulated, None);
        }
    }

    /// The last run stays, and so does one that is still taking records from outside.
    pub fn can_remove(&self, run: &KeptRun) -> bool {
        !self.others.is_empty() && !run.is_attached() && !run.is_fed()
    }

    /// Returns its name, if it could be removed.
    pub(in crate::ui) fn remove(&mut self, id: RunId) -> Option<String> {
        let name = self.every_run().find(|run| run.id == id && self.can_remove(run))?.name.clone();
        self.edit(Edit::Remove { id, shown: self.shown.id, compared: self.compared });
        Some(name)
    }

    pub(in crate::ui) fn rename(&mut self, id: RunId, name: &str) {
        let name = name.trim().to_owned();
        if !name.is_empty() && self.every_run().any(|run| run.id == id && run.name != name) {
            self.edit(Edit::Rename { id, name });
        }
    }

    pub(super) fn take_out(&mut self, id: RunId) -> Option<KeptRun> {
        if id == self.shown.id {
            self.show(self.compared.or(self.others.iter().map(|run| run.id).max())?);
        }
        self.compared.take_if(|compared| *compared == id);
        let mut run = self.others.remove(self.others.iter().position(|run| run.id == id)?);
        run.pause();
        Some(run)
    }
}

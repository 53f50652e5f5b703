//! A run joins the document, is shown, or leaves it here and nowhere else.

use super::Document;
use super::history::Edit;
use super::kept_run::{KeptRun, RunId};
use super::opened::NewRun;
use crate::analysis::Direction;
use crate::trace::{Axis, Traits};
use crate::view::View;

/// What becomes of a run as it joins the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Shown,
    /// Shown, and compared with the run that it is a variation of.
    ForkOf(RunId),
    /// The same, with whichever is shown by then.
    ForkOfShown,
    Compared,
    Listed,
}

impl Document {
    pub(in crate::ui) fn add(&mut self, new: NewRun, arrival: Arrival) -> RunId {
        let (is_yet_to_be_made, is_in_a_file, first_view) =
            (new.is_yet_to_be_made(), new.is_in_a_file, new.view.clone());
        let is_same_text = self.scenario().map(|old| &old.text) == new.scenario.as_ref().map(|new| &new.text);
        let (speed, clock) = (self.speed(), self.settings().clock);
        let mut run = new.start(&self.wake);
        if run.is_recording() && self.runs.every_run().any(|other| other.name == run.name) {
            run.name.push_str(", again");
        }
        let id = self.join(run, arrival);
        if is_in_a_file {
            self.unsaved.mark_run_saved(id, &self.runs, &self.view);
        }
        if id != self.runs.shown.id {
            return id;
        }
        if !is_same_text {
            self.view = View {
                axis: first_view.axis,
                plot: first_view.plot,
                tracks: None,
                viewport: None,
                ..self.view.clone()
            };
        } else if speed.is_infinite() || clock == self.settings().clock {
            self.playback().set_speed(speed);
        }
        if is_yet_to_be_made {
            self.watch_from_start();
        } else {
            self.view.viewport = None;
        }
        id
    }

    pub(super) fn join(&mut self, run: KeptRun, arrival: Arrival) -> RunId {
        let (id, before, compared) = (run.id, self.runs.shown.id, self.runs.compared);
        let is_placeholder = self.shows_a_placeholder();
        let can_be_made_again = run.scenario().is_some() && !run.has_listened();
        self.runs.others.push(run);
        match arrival {
            Arrival::Shown => self.show(id),
            Arrival::ForkOf(parent) => {
                self.show(id);
                self.runs.compare_with(Some(parent));
            }
            Arrival::ForkOfShown => {
                self.show(id);
                self.runs.compare_with(Some(before));
            }
            Arrival::Compared => self.runs.compare_with(Some(id)),
            Arrival::Listed => {}
        }
        if is_placeholder && self.runs.shown.id == id {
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
            self.scenario().is_some_and(|scenario| scenario.text == NewRun::BLANK) && !self.runs.shown.has_listened();
        is_blank && self.view.notes.bookmarks.is_empty() && !self.trace().has_inputs()
    }

    pub(super) fn watch_from_start(&mut self) {
        self.view.cursor = self.trace().len() - 1;
        (self.selected, self.runs.shown.player.awaits_verdict) = (None, false);
        self.playback().frame_from_start();
        self.playback().play();
    }

    /// The comparison and the shown run change places, if it is the comparison that is asked for.
    pub(in crate::ui) fn show(&mut self, id: RunId) {
        let Some(index) = self.runs.others.iter().position(|run| run.id == id) else { return };
        // Real programs are not held up by a look at another run.
        if !self.runs.shown.has_programs() {
            self.playback().pause();
        }
        self.runs.shown.parked.cursor = self.cursor();
        self.runs.shown.parked.bookmarks = std::mem::take(&mut self.view.notes.bookmarks);
        if self.runs.compared == Some(id) {
            self.runs.compared = Some(self.runs.shown.id);
        }
        let is_alike = self.scenario().is_some() && self.trace().title() == self.runs.others[index].trace().title();
        std::mem::swap(&mut self.runs.shown, &mut self.runs.others[index]);
        self.unpark();
        if !is_alike {
            self.view.viewport = None;
        }
        self.playback().keep_cursor_in_view();
    }

    /// After the last comes the first.
    pub(in crate::ui) fn show_next(&mut self, direction: Direction) {
        let runs = self.runs();
        let step = if direction == Direction::Forward { 1 } else { runs.len() - 1 };
        self.show(runs[(self.runs.number_of(&self.runs.shown) - 1 + step) % runs.len()].id);
    }

    pub(super) fn unpark(&mut self) {
        let last = self.trace().len() - 1;
        self.view.cursor = self.runs.shown.parked.cursor.min(last);
        self.view.notes.bookmarks = std::mem::take(&mut self.runs.shown.parked.bookmarks);
        self.selected = if self.cursor() < last { Some(self.cursor()) } else { None };
        self.runs.shown.player.awaits_verdict = self.cursor() == last;
        self.offered.clear();
        if self.view.axis == Axis::Wall && !self.trace().traits().contains(Traits::WALL) {
            (self.view.axis, self.view.viewport) = (Axis::Simulated, None);
        }
    }

    /// Returns its name, if it could be removed.
    pub(in crate::ui) fn remove(&mut self, id: RunId) -> Option<String> {
        let name = self.runs.every_run().find(|run| run.id == id && self.runs.can_remove(run))?.name.clone();
        self.edit(Edit::Remove { id, shown: self.runs.shown.id, compared: self.runs.compared });
        Some(name)
    }

    pub(in crate::ui) fn rename(&mut self, id: RunId, name: &str) {
        let name = name.trim().to_owned();
        if !name.is_empty() && self.runs.every_run().any(|run| run.id == id && run.name != name) {
            self.edit(Edit::Rename { id, name });
        }
    }

    pub(super) fn take_out(&mut self, id: RunId) -> Option<KeptRun> {
        if id == self.runs.shown.id {
            self.show(self.runs.compared.or(self.runs.others.iter().map(|run| run.id).max())?);
        }
        self.runs.compared.take_if(|compared| *compared == id);
        let mut run = self.runs.others.remove(self.runs.others.iter().position(|run| run.id == id)?);
        run.pause();
        Some(run)
    }
}

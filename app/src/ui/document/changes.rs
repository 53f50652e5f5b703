//! Changing a run: from the live end on, as a fork in the past, or by starting again.

use std::sync::Arc;

use anyhow::Result;

use super::{Comparison, Document, Opened, next_run_id};
use crate::analysis::Run;
use crate::engine::{Input, Setup};
use crate::files::Outputs;
use crate::scenario::{Change, Scenario};
use crate::trace::{Axis, Outcome};
use crate::view::Notes;
use crate::worker::{Order, Start, Worker};

impl Document {
    pub(in crate::ui) fn change(&mut self, change: Change) {
        if !self.takes_inputs() || !self.offered.is_empty() {
            self.offered.push(change);
        } else {
            self.apply(Input::Change(change));
        }
    }

    /// Whether an input at the cursor would have any run to go into.
    pub fn takes_inputs(&self) -> bool {
        self.scenario.is_some()
            && !self.awaits_listening()
            && (self.can_grow() || self.cursor() + 1 < self.trace().len())
    }

    /// A fork would cut the real programs off, so with them a change is always from now on.
    pub fn would_fork(&self) -> bool {
        let goes_on = self.is_forking || self.can_grow() && (self.is_at_live_end() || self.is_attached());
        !goes_on && self.takes_inputs()
    }

    pub(in crate::ui) fn apply(&mut self, input: Input) {
        if self.would_fork() {
            let was_playing = self.is_playing();
            self.dismiss_worker();
            let start = Start::Fork(Box::new((**self.trace()).clone()), self.cursor() + 1);
            (self.worker, self.is_forking) =
                (Some(Worker::spawn(start, Outputs::default(), self.surroundings.clone())), true);
            if was_playing {
                self.play();
            }
        }
        self.worker().order(Order::Apply(input));
        self.inputs_awaited += 1;
        self.keep_to_end();
    }

    pub(super) fn take_fork(&mut self, run: Run) {
        let (kept, was_whole) = (run.trace.len(), run.trace.len() >= self.trace().len() && !self.is_forking);
        let old = self.replace_run(run);
        let bookmarks = self.view.notes.bookmarks.clone();
        self.view.notes.bookmarks.retain(|bookmark| bookmark.record < kept);
        if !was_whole {
            self.comparison = Some(Comparison::new("the run before the fork", old, bookmarks).against("the fork"));
        }
        (self.view.cursor, self.is_forking, self.failure) = (kept - 1, false, None);
    }

    /// Returns the run that was there.
    pub(super) fn replace_run(&mut self, run: Run) -> Run {
        let old = std::mem::replace(&mut self.run, run);
        self.view.cursor = self.cursor().min(self.trace().len() - 1);
        self.selected = self.selected.filter(|pos| *pos < self.trace().len());
        self.run_id = next_run_id();
        self.forget_head();
        self.refresh_report();
        old
    }

    /// The setup for a run from zero with the settings at the cursor, as far as `scenario` has them.
    pub fn present_setup(&self, scenario: &Scenario) -> Setup {
        let (old, setup) = (self.scenario.as_deref().unwrap_or(scenario), self.setup().unwrap_or_default());
        let is_attaching = setup.listening || !scenario.remotes().is_empty();
        let guests: Vec<&str> = setup.guests.iter().filter(|_| is_attaching).map(String::as_str).collect();
        // Where an edit to the file changes a setting, the file wins.
        let edited = scenario.settings.changes_from(&old.settings);
        let is_edited = |change: &Change| edited.iter().any(|edit| edit.is_same_setting(change));
        let mut changes = self.settings().changes_from(&old.settings);
        changes.retain(|change| scenario.check(change, &guests).is_ok() && !is_edited(change));
        // The timed changes that have happened are among the present settings by now.
        let now = self.trace().get(self.cursor()).sim;
        let at = setup
            .at
            .iter()
            .filter(|(time, change)| *time > now && scenario.check(change, &guests).is_ok())
            .cloned()
            .collect();
        Setup { changes, at, listening: false, guests: Vec::new(), ..setup.clone() }
    }

    /// Runs `scenario` from zero, with the present settings.
    pub(in crate::ui) fn restart(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        let mut setup = self.present_setup(&scenario);
        setup.changes.retain(|change| scenario.check(change, &[]).is_ok());
        self.start_over(Opened::of_scenario(scenario, setup)?);
        Ok(())
    }

    /// Puts a new run in this one's place, and keeps this one to compare with if it differs.
    pub(in crate::ui) fn start_over(&mut self, opened: Opened) {
        self.dismiss_worker();
        let is_same_text = |other: &Self| {
            self.scenario.as_ref().map(|scenario| &scenario.text)
                == other.scenario.as_ref().map(|scenario| &scenario.text)
        };
        let mut new = Self::new(opened, self.surroundings.clone());
        let (is_same_text, is_rerun) =
            (is_same_text(&new), is_same_text(&new) && self.setup() == new.setup() && !self.trace().has_inputs());
        let notes = std::mem::take(&mut self.view.notes);
        let draft = notes.draft.filter(|draft| new.scenario.as_ref().is_none_or(|scenario| scenario.text != *draft));
        let (kept_bookmarks, old_bookmarks) =
            if is_rerun { (notes.bookmarks, Vec::new()) } else { (Vec::new(), notes.bookmarks) };
        new.view.notes = Notes { bookmarks: kept_bookmarks, draft, ..notes };
        if is_same_text {
            new.view.plot = self.view.plot;
            new.set_axis(self.view.axis);
            new.frame_from_start();
            if self.speed().is_infinite() || self.settings().clock == new.settings().clock {
                new.set_speed(self.speed());
            }
        }
        std::mem::swap(self, &mut new);
        let old = new;
        (self.location, self.session_path, self.scenario_path) = (old.location, old.session_path, old.scenario_path);
        (self.edits, self.saved) =
            (old.edits + u64::from(!is_same_text || !is_rerun && self.session_path.is_some()), old.saved);
        let is_worth_keeping = !is_rerun
            && old.run.trace.names.lane_count() > 1
            && (old.run.trace.outcome() != Outcome::Open || old.run.trace.extent(Axis::Wall) > 0);
        self.comparison = if is_worth_keeping {
            Some(Comparison::new("the previous run", old.run, old_bookmarks).against("the later run"))
        } else {
            old.comparison.map(Comparison::unmatched)
        };
    }
}

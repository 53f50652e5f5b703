//! Changing a run: from the live end on, as a fork in the past, or by starting again.

use std::sync::Arc;

use anyhow::Result;

use super::kept_run::{KeptRun, Records, RunId};
use super::list::Arrival;
use super::opened::NewRun;
use super::source::{Ability, Source};
use super::{Document, naming};
use crate::analysis::Run;
use crate::engine::{Checkpoints, Input, Setup};
use crate::hunt::RECORDS_A_RUN;
use crate::progress::Progress;
use crate::record::Request;
use crate::runs;
use crate::scenario::{Change, ClockMode, Scenario};
use crate::time::SimTime;
use crate::trace::Kind;
use crate::worker::{Order, Start, Update, Worker, drive};

/// A run whose past is being run again.
pub(super) struct Fork {
    pub parent: RunId,
    name: String,
    scenario: Option<Arc<Scenario>>,
    checkpoints: Checkpoints,
    pub worker: Worker,
    inputs: u32,
}

impl Document {
    pub(in crate::ui) fn change(&mut self, change: Change) {
        if self.source() == Source::Program {
            let input = Input::Change(change);
            self.runs.shown.name_after(&input);
            self.runs.shown.tell_program(Order::Apply(input));
        } else if !self.takes_inputs() || !self.offered.is_empty() {
            self.offered.retain(|earlier| !earlier.is_same_setting(&change));
            self.offered.push(change);
        } else {
            self.apply(Input::Change(change));
        }
    }

    /// Whether an input at the cursor would have any run to go into.
    pub fn takes_inputs(&self) -> bool {
        self.scenario().is_some()
            && !self.awaits_listening()
            && (self.runs.shown.can_run_on() || self.cursor() + 1 < self.trace().len())
    }

    /// Where the source cannot fork, a change is always from now on.
    pub fn would_fork(&self) -> bool {
        let is_from_now = self.is_at_live_end() || !self.source().can(Ability::Fork);
        let goes_on = self.runs.is_forking() || self.runs.shown.can_run_on() && is_from_now;
        !goes_on && self.takes_inputs()
    }

    pub(in crate::ui) fn apply(&mut self, input: Input) {
        if self.would_fork() {
            let was_playing = self.is_playing();
            self.playback().pause();
            self.runs.shown.player.is_playing = was_playing;
            let start = Start::Fork(Box::new(self.run().clone()), self.cursor() + 1);
            let checkpoints = self.runs.shown.live.checkpoints.before(self.cursor() + 1);
            self.runs.forks.push(Fork {
                parent: self.runs.shown.id,
                name: naming::of_fork(&input, self.trace().place(self.cursor()).sim),
                scenario: self.scenario().cloned(),
                checkpoints: checkpoints.clone(),
                worker: Worker::spawn(&self.wake, |link| drive(start, checkpoints, link)),
                inputs: 0,
            });
        }
        let is_taken = if let Some(fork) = self.runs.forks.iter_mut().find(|fork| fork.parent == self.runs.shown.id) {
            let is_taken = fork.worker.order(Order::Apply(input));
            fork.inputs += u32::from(is_taken);
            is_taken
        } else {
            self.runs.shown.player.keeps_to_end = true;
            self.runs.shown.name_after(&input);
            self.takes_inputs() && self.runs.shown.give(input, &self.wake)
        };
        if !is_taken {
            self.notices.push("That could not be done, since the run is not taking changes now.".to_owned());
        }
    }

    pub(super) fn take_forks(&mut self) {
        for fork in std::mem::take(&mut self.runs.forks) {
            match fork.worker.next_update() {
                None => self.runs.forks.push(fork),
                Some(Update::Begins(run)) => self.take_fork(fork, *run),
                Some(update) => {
                    if let Update::Failed(error) = update {
                        self.notices.push(format!("This run cannot be forked: {error:#}."));
                    }
                    if let Some(parent) = self.runs.run_mut(fork.parent) {
                        parent.pause();
                    }
                }
            }
        }
    }

    fn take_fork(&mut self, Fork { parent, name, scenario, checkpoints, worker, inputs }: Fork, run: Run) {
        let mut fork = KeptRun::new(name, Records::new(run, scenario), None, self.runs.shown.preview.clone());
        (fork.live.worker, fork.live.inputs_awaited, fork.player.keeps_to_end) = (Some(worker), inputs, true);
        fork.live.checkpoints = checkpoints;
        if self.runs.shown.id != parent {
            self.join(fork, Arrival::Listed);
            return;
        }
        let player = &self.runs.shown.player;
        (fork.player.is_playing, fork.player.goal, fork.player.speeds) =
            (player.is_playing, player.goal, player.speeds);
        let shared = self.view.notes.bookmarks.iter().filter(|bookmark| bookmark.record < fork.trace().len());
        fork.parked.bookmarks = shared.cloned().collect();
        let (selected, viewport) = (self.selected.filter(|pos| *pos < fork.trace().len()), self.view.viewport);
        self.join(fork, Arrival::ForkOf(parent));
        (self.selected, self.view.viewport, self.runs.shown.player.awaits_verdict) = (selected, viewport, false);
    }

    /// Whether a change would apply from here on, rather than fork.
    fn is_at_live_end(&self) -> bool {
        let player = &self.runs.shown.player;
        player.keeps_to_end
            || self.cursor() + 1 == self.trace().len()
            || self.runs.stands_still() && self.cursor() >= player.live_from
    }

    /// The setup for a run from zero with the settings at the cursor, as far as `scenario` has them.
    pub fn present_setup(&self, scenario: &Scenario) -> Setup {
        let old = self.scenario().map_or(scenario, |old| old);
        let setup = self.setup().cloned().unwrap_or_default();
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

    /// What would record the shown run's command again, with the breakpoints and any settings that wait for that.
    pub fn next_request(&self) -> Option<Request> {
        let mut request = self.runs.shown.request()?.clone();
        for change in &self.offered {
            request.gate.changes.retain(|earlier| !earlier.is_same_setting(change));
            let is_usual = matches!(change, Change::Clock(ClockMode::Fast) | Change::Strict { on: Some(false), .. });
            request.gate.changes.extend((!is_usual).then(|| change.clone()));
        }
        let breakpoints = self.view.notes.breakpoints.iter().filter(|(_, is_on)| *is_on);
        request.gate.breakpoints = breakpoints.map(|(breakpoint, _)| breakpoint.clone()).collect();
        Some(request)
    }

    /// Adds a run of `scenario` from zero, with the present settings.
    pub(in crate::ui) fn restart(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        let mut setup = self.present_setup(&scenario);
        setup.changes.retain(|change| scenario.check(change, &[]).is_ok());
        let old = self.scenario().filter(|old| old.text != scenario.text && old.text != NewRun::BLANK);
        let edit = old.map(|old| naming::of_edit(&old.text, &scenario.text));
        self.view.notes.draft.take_if(|draft| *draft == scenario.text);
        let mut new = NewRun::of_scenario(scenario, setup)?;
        if let Some(edit) = edit {
            new.name = edit;
        } else if self.runs.every_run().any(|run| run.name == new.name) && self.trace().names.lane_count() > 1 {
            new.name.push_str(", again");
        }
        self.add(new, Arrival::Shown);
        Ok(())
    }

    /// Whether the shown run can be made again with that setting throughout.
    pub fn can_try(&self, change: &Change) -> bool {
        match self.source() {
            Source::Recording => crate::record::refusal_of(change).is_none() && !self.runs.is_any_recording(),
            _ => self.is_scripted() && self.scenario().is_some_and(|scenario| scenario.check(change, &[]).is_ok()),
        }
    }

    /// The work of making the shown run again, with only that setting different.
    pub(in crate::ui) fn trial(
        &self,
        change: Change,
    ) -> Option<impl FnOnce(&Progress) -> Result<NewRun> + Send + use<>> {
        let (scenario, mut setup) = (self.scenario()?.clone(), self.setup()?.clone());
        let (parent, recording) = (self.runs.shown.id, (**self.trace()).clone());
        setup.caps.records = setup.caps.records.min(RECORDS_A_RUN.max(2 * recording.len() as u64));
        Some(move |progress: &Progress| {
            let run = runs::rerun_with(&change, &recording, &scenario, setup, progress)?;
            let mut trial = NewRun::of_run(run).named(naming::of_change(&change, SimTime::ZERO));
            trial.trial_of = Some((parent, change));
            Ok(trial)
        })
    }

    /// Has a paused run made to its end, so that all of it can be compared.
    pub(in crate::ui) fn finish_run(&mut self, id: RunId) {
        let wake = self.wake.clone();
        if let Some(run) = self.runs.run_mut(id)
            && run.can_run_on()
        {
            run.pause();
            run.player.keeps_to_end = false;
            run.player.is_worker_told = run.order(Order::Seek(Kind::End.into(), None), &wake);
        }
    }
}

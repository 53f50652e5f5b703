//! The cursor: playing and pausing, over stored records and then on into new ones.

use super::player::{Stride, speeds_along};
use super::runs::Runs;
use crate::analysis::{Direction, Severity};
use crate::scenario::{Change, ClockMode};
use crate::trace::{Axis, Pos, Trace};
use crate::view::View;
use crate::worker::{Order, Pace, Wake};

/// The parts of a document that moving the cursor and the viewport changes.
pub struct Playback<'a> {
    pub(super) runs: &'a mut Runs,
    pub(super) view: &'a mut View,
    pub(super) selected: &'a mut Option<Pos>,
    pub(super) follows: &'a mut bool,
    pub(super) offered: &'a mut Vec<Change>,
    pub(super) notices: &'a mut Vec<String>,
    pub(super) wake: &'a Wake,
}

impl Playback<'_> {
    pub(super) fn trace(&self) -> &Trace {
        self.runs.shown.trace()
    }

    pub(super) fn cursor(&self) -> Pos {
        self.view.cursor
    }

    fn speed(&self) -> f64 {
        self.runs.shown.speed(self.view)
    }

    pub(in crate::ui) fn set_speed(&mut self, speed: f64) {
        let (slot, _) = self.runs.shown.speed_slot(self.view);
        self.runs.shown.player.speeds[slot] = speed;
    }

    pub(in crate::ui) fn shift_speed(&mut self, direction: Direction) {
        let is_beyond = |speed: &&f64| {
            if direction == Direction::Forward { **speed > self.speed() } else { **speed < self.speed() }
        };
        let next = direction.first(speeds_along(self.view.axis).iter().filter(is_beyond)).copied();
        self.set_speed(next.unwrap_or(self.speed()));
    }

    fn pace(&self) -> Pace {
        match self.runs.shown.speed_slot(self.view).1 {
            _ if self.speed().is_infinite() || self.runs.shown.has_programs() => Pace::FlatOut,
            Axis::Steps => Pace::Along { axis: Axis::Steps, per_second: self.speed() },
            axis => Pace::Along { axis, per_second: self.speed() * 1e9 },
        }
    }

    pub(in crate::ui) fn play(&mut self) {
        if self.cursor() + 1 == self.trace().len() && !self.runs.shown.can_grow() {
            self.go_to(0);
        }
        (self.runs.shown.player.is_playing, *self.follows) = (true, true);
    }

    pub(in crate::ui) fn pause(&mut self) {
        self.runs.shown.pause();
        // A program that owns the clock goes on regardless, so there only the cursor stops.
        if self.runs.shown.is_attached()
            && matches!(self.runs.shown.settings_at(self.cursor()).clock, ClockMode::Owned(_))
        {
            self.runs.shown.player.keeps_to_end = false;
        }
    }

    /// Moving the cursor by hand pauses playback.
    pub(in crate::ui) fn go_to(&mut self, pos: Pos) {
        self.scrub(pos);
        self.keep_cursor_in_view();
    }

    pub(in crate::ui) fn scrub(&mut self, pos: Pos) {
        self.pause();
        self.view.cursor = pos.min(self.trace().len() - 1);
        (*self.selected, self.runs.shown.player.head, self.runs.shown.player.keeps_to_end) =
            (Some(self.view.cursor), None, false);
        self.runs.shown.player.awaits_verdict = false;
        self.offered.clear();
    }

    pub(in crate::ui) fn go_to_live_end(&mut self) {
        let (was_playing, offered) = (self.runs.shown.player.is_playing, std::mem::take(self.offered));
        self.go_to(Pos::MAX);
        self.runs.shown.player.is_playing = was_playing;
        self.runs.shown.player.keeps_to_end = true;
        *self.follows = true;
        *self.offered = offered;
    }

    /// Once a frame.
    pub(super) fn play_on(&mut self) {
        self.runs.shown.player.now = std::time::Instant::now();
        if self.runs.is_forking() {
            return;
        }
        if let Some(goal) = self.runs.shown.player.goal {
            return self.pursue(goal);
        }
        let (last, from) = (self.trace().len() - 1, self.cursor());
        if !self.runs.shown.player.is_playing {
            if self.runs.shown.player.keeps_to_end && from < last {
                self.view.cursor = last;
                if !self.runs.shown.is_fed() {
                    self.keep_cursor_in_view();
                }
            }
            return;
        }
        let pace = self.pace();
        let is_new_pace = self.runs.shown.player.pace != Some(pace);
        let axis = if let Pace::Along { axis, .. } = pace { axis } else { self.view.axis };
        let at_cursor = self.trace().place(from).on(axis);
        let head = self.runs.shown.player.run_head(pace, axis, at_cursor);
        let reached = match pace {
            Pace::Along { axis, .. } if !self.runs.shown.player.keeps_to_end => {
                self.trace().first_beyond(axis, head).saturating_sub(1).max(from)
            }
            _ => last,
        };
        if let Some(hit) = self.find(Stride::Breakpoint, from + 1..reached + 1, Direction::Forward) {
            return self.go_to(hit);
        }
        // Why follows what is notable, since every record in turn could not be read.
        let passed = self.trace().notables(from + 1..reached + 1).next_back();
        *self.selected = passed.or(*self.selected);
        self.view.cursor = reached;
        if from < reached && reached == last {
            let newest = self.trace().place(last).on(axis);
            self.runs.shown.player.wait_for_worker(axis, newest);
        }
        if reached == last && !self.runs.shown.can_run_on() {
            self.pause();
            self.runs.shown.player.head = None;
            (self.runs.shown.player.awaits_verdict, self.runs.shown.player.keeps_to_end) =
                (true, self.runs.shown.is_fed());
        } else if reached == last && (is_new_pace || !self.runs.shown.player.is_worker_told) {
            (self.runs.shown.player.keeps_to_end, self.runs.shown.player.is_worker_told) = (true, true);
            self.runs.shown.order(Order::Play(pace, head), self.wake);
        }
        self.follow_head();
    }

    /// At the end of a run, Why turns to its gravest finding.
    pub(super) fn select_verdict(&mut self) {
        if !self.runs.shown.analyst.is_up_to_date() || !std::mem::take(&mut self.runs.shown.player.awaits_verdict) {
            return;
        }
        let kind_at = |pos| self.trace().get(pos).kind;
        if let Some(gravest) = self.runs.shown.report().findings.first()
            && gravest.severity < Severity::Note
            && self.selected.is_none_or(|pos| kind_at(pos) != kind_at(gravest.record))
        {
            *self.selected = Some(gravest.record);
        }
    }
}

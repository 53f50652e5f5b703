//! The cursor: playing and pausing, over stored records and then on into new ones.

use super::Document;
use super::player::{RECORD_SPEEDS, Stride, TIME_SPEEDS};
use crate::analysis::{Direction, Severity};
use crate::scenario::ClockMode;
use crate::trace::{Axis, Pos, Traits};
use crate::worker::{Order, Pace};

impl Document {
    pub fn is_playing(&self) -> bool {
        self.shown.player.is_playing || self.shown.player.goal.is_some()
    }

    /// Whether the shown run stands still, in the window and on its worker.
    pub fn stands_still(&self) -> bool {
        !self.is_playing()
            && self.shown.player.pauses_awaited == 0
            && !self.awaits_inputs()
            && self.catching_up().is_none()
    }

    /// Whether a change would apply from here on, rather than fork.
    pub fn is_at_live_end(&self) -> bool {
        self.shown.player.keeps_to_end
            || self.cursor() + 1 == self.trace().len()
            || self.stands_still() && self.cursor() >= self.shown.player.live_from
    }

    /// Which speed applies, and the axis that it is measured along. In real time the clock sleeps
    /// through simulated time, so its speed goes by the wall, and 1× is the machine's own clock.
    fn speed_slot(&self) -> (usize, Axis) {
        match self.view.axis {
            Axis::Steps => (2, Axis::Steps),
            _ if matches!(self.settings().clock, ClockMode::RealTime(_))
                && self.trace().traits().contains(Traits::WALL) =>
            {
                (0, Axis::Wall)
            }
            axis => (axis as usize, axis),
        }
    }

    pub fn speed(&self) -> f64 {
        self.shown.player.speeds[self.speed_slot().0]
    }

    pub(in crate::ui) fn set_speed(&mut self, speed: f64) {
        self.shown.player.speeds[self.speed_slot().0] = speed;
    }

    /// The speeds on offer for the axis in view, from the slowest.
    pub(in crate::ui) fn speeds(&self) -> &'static [f64] {
        if self.view.axis == Axis::Steps { RECORD_SPEEDS } else { TIME_SPEEDS }
    }

    pub(in crate::ui) fn shift_speed(&mut self, direction: Direction) {
        let is_beyond = |speed: &&f64| {
            if direction == Direction::Forward { **speed > self.speed() } else { **speed < self.speed() }
        };
        let next = direction.first(self.speeds().iter().filter(is_beyond)).copied();
        self.set_speed(next.unwrap_or(self.speed()));
    }

    fn pace(&self) -> Pace {
        match self.speed_slot().1 {
            _ if self.speed().is_infinite() || self.is_attached() => Pace::FlatOut,
            Axis::Steps => Pace::Along { axis: Axis::Steps, per_second: self.speed() },
            axis => Pace::Along { axis, per_second: self.speed() * 1e9 },
        }
    }

    /// Where the playhead is along the axis in view, if that is past the cursor's record.
    pub fn head(&self) -> Option<i64> {
        self.shown
            .player
            .head_on(self.view.axis)
            .filter(|head| *head > self.trace().place(self.cursor()).on(self.view.axis))
    }

    pub(in crate::ui) fn play(&mut self) {
        if self.cursor() + 1 == self.trace().len() && !self.can_grow() {
            self.go_to(0);
        }
        (self.shown.player.is_playing, self.follows) = (true, true);
    }

    pub(in crate::ui) fn pause(&mut self) {
        self.shown.pause();
        // A program that owns the clock goes on regardless, so there only the cursor stops.
        if self.is_attached() && matches!(self.settings().clock, ClockMode::Owned(_)) {
            self.shown.player.keeps_to_end = false;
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
        (self.selected, self.shown.player.head, self.shown.player.keeps_to_end) = (Some(self.view.cursor), None, false);
        self.shown.player.awaits_verdict = false;
        self.offered.clear();
    }

    pub(in crate::ui) fn go_to_live_end(&mut self) {
        let (was_playing, offered) = (self.shown.player.is_playing, std::mem::take(&mut self.offered));
        self.go_to(Pos::MAX);
        (self.shown.player.is_playing, self.shown.player.keeps_to_end, self.follows, self.offered) =
            (was_playing, true, true, offered);
    }

    /// Once a frame.
    pub(super) fn play_on(&mut self) {
        if self.is_forking() {
            return;
        }
        if let Some(goal) = self.shown.player.goal {
            return self.pursue(goal);
        }
        let (last, from) = (self.trace().len() - 1, self.cursor());
        if !self.shown.player.is_playing {
            if self.shown.player.keeps_to_end && from < last {
                self.view.cursor = last;
                self.keep_cursor_in_view();
            }
            return;
        }
        let pace = self.pace();
        let is_new_pace = self.shown.player.pace != Some(pace);
        let axis = if let Pace::Along { axis, .. } = pace { axis } else { self.view.axis };
        let at_cursor = self.trace().place(from).on(axis);
        let head = self.shown.player.run_head(pace, axis, at_cursor);
        let reached = match pace {
            Pace::Along { axis, .. } if !self.shown.player.keeps_to_end => {
                self.trace().first_beyond(axis, head).saturating_sub(1).max(from)
            }
            _ => last,
        };
        if let Some(hit) = self.find(Stride::Breakpoint, from + 1..reached + 1, Direction::Forward) {
            return self.go_to(hit);
        }
        // Why follows what is notable, since every record in turn could not be read.
        let notables = self.trace().notables();
        let passed = notables[..notables.partition_point(|pos| *pos as Pos <= reached)].last().map(|pos| *pos as Pos);
        self.selected = passed.filter(|pos| *pos > from).or(self.selected);
        self.view.cursor = reached;
        if from < reached && reached == last {
            let newest = self.trace().place(last).on(axis);
            self.shown.player.wait_for_worker(axis, newest);
        }
        if reached == last && !self.shown.can_run_on() {
            self.pause();
            self.shown.player.head = None;
            (self.shown.player.awaits_verdict, self.shown.player.keeps_to_end) = (true, self.shown.is_fed());
        } else if reached == last && (is_new_pace || !self.shown.player.is_worker_told) {
            (self.shown.player.keeps_to_end, self.shown.player.is_worker_told) = (true, true);
            self.shown.order(Order::Play(pace, head), &self.wake);
        }
        self.follow_head();
    }

    /// At the end of a run, Why turns to its gravest finding.
    pub(super) fn select_verdict(&mut self) {
        if !self.shown.analyst.is_up_to_date() || !std::mem::take(&mut self.shown.player.awaits_verdict) {
            return;
        }
        let kind_at = |pos| self.trace().get(pos).kind;
        if let Some(gravest) = self.report().findings.first()
            && gravest.severity < Severity::Note
            && self.selected.is_none_or(|pos| kind_at(pos) != kind_at(gravest.record))
        {
            self.selected = Some(gravest.record);
        }
    }
}

//! The cursor: playing and pausing, over stored records and then on into new ones.

use std::time::Instant;

use clockscope_core::Severity;

use super::Document;
use super::opened::Preview;
use crate::analysis::Direction;
use crate::files::Outputs;
use crate::scenario::ClockMode;
use crate::trace::{Axis, Pos, Trace, Traits};
use crate::ui::actions::Stride;
use crate::worker::{Order, Pace, Start, Worker};

/// Seconds of the axis for each real second; infinity is flat out.
const TIME_SPEEDS: &[f64] = &[
    1e-6,
    1e-5,
    1e-4,
    0.001,
    0.002,
    0.005,
    0.01,
    0.02,
    0.05,
    0.1,
    0.25,
    0.5,
    1.0,
    2.0,
    5.0,
    10.0,
    100.0,
    1000.0,
    f64::INFINITY,
];
/// Records for each real second.
const RECORD_SPEEDS: &[f64] = &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1000.0, 10_000.0, f64::INFINITY];

pub(super) struct Playback {
    is_playing: bool,
    /// By axis.
    speeds: [f64; 3],
    /// Between records: where it was, on which axis, and since when it has been moving.
    head: Option<(Axis, i64, Option<Instant>)>,
    /// Whether the cursor moves along as records come.
    pub keeps_to_end: bool,
    /// A step that is waiting for the worker, and how far it has looked.
    pub goal: Option<(Stride, Pos)>,
    /// The pace at which the head is moving.
    pace: Option<Pace>,
    /// Whether the worker has been told to play at that pace, or to look for the goal.
    pub is_worker_told: bool,
    /// Pauses that the worker has not confirmed yet.
    pauses_awaited: u32,
    /// From here on, the records came from the engine's last step.
    pub live_from: Pos,
}

impl Playback {
    pub fn suiting(preview: &Preview, trace: &Trace) -> Self {
        // A handful of records needs less watching.
        let seconds = (preview.watchable[Axis::Steps as usize] / 7.0).clamp(3.0, 7.0);
        let nearest = |ladder: &[f64], wanted: f64| {
            ladder
                .iter()
                .copied()
                .min_by(|a, b| (a / wanted).ln().abs().total_cmp(&(b / wanted).ln().abs()))
                .unwrap_or(1.0)
        };
        let [sim, wall, _] = preview.watchable.map(|amount| nearest(TIME_SPEEDS, amount.max(1.0) / 1e9 / seconds));
        Self {
            is_playing: false,
            speeds: [if preview.is_real_time { sim.max(wall) } else { sim }, wall, 10.0],
            head: None,
            keeps_to_end: false,
            goal: None,
            pace: None,
            is_worker_told: false,
            pauses_awaited: 0,
            live_from: trace.len() - 1,
        }
    }

    pub fn lose_worker(&mut self) {
        (self.is_playing, self.goal, self.pace, self.is_worker_told, self.pauses_awaited) =
            (false, None, None, false, 0);
    }

    fn head_on(&self, axis: Axis) -> Option<i64> {
        let (_, from, since) = self.head.filter(|head| head.0 == axis)?;
        match (self.pace, since) {
            (Some(Pace::Along { per_second, .. }), Some(since)) => {
                Some(from.saturating_add((since.elapsed().as_secs_f64() * per_second) as i64))
            }
            _ => Some(from),
        }
    }
}

impl Document {
    pub fn is_playing(&self) -> bool {
        self.playback.is_playing || self.playback.goal.is_some()
    }

    /// Whether nothing is under way, in the window or on the worker.
    pub fn is_at_rest(&self) -> bool {
        !self.is_playing()
            && self.playback.pauses_awaited + self.inputs_awaited == 0
            && !self.is_forking
            && self.catching_up().is_none()
    }

    /// Whether a change would apply from here on, rather than fork.
    pub fn is_at_live_end(&self) -> bool {
        self.playback.keeps_to_end
            || self.cursor() + 1 == self.trace().len()
            || self.is_at_rest() && self.cursor() >= self.playback.live_from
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
        self.playback.speeds[self.speed_slot().0]
    }

    pub(in crate::ui) fn set_speed(&mut self, speed: f64) {
        self.playback.speeds[self.speed_slot().0] = speed;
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
        self.playback
            .head_on(self.view.axis)
            .filter(|head| *head > self.trace().place(self.cursor()).on(self.view.axis))
    }

    pub(in crate::ui) fn play(&mut self) {
        if self.cursor() + 1 == self.trace().len() && !self.can_grow() {
            self.go_to(0);
        }
        (self.playback.is_playing, self.follows) = (true, true);
    }

    pub(in crate::ui) fn pause(&mut self) {
        let playback = &mut self.playback;
        playback.head = playback.head.and_then(|(axis, ..)| Some((axis, playback.head_on(axis)?, None)));
        let was_ordered = std::mem::take(&mut playback.is_worker_told);
        (playback.is_playing, playback.goal, playback.pace) = (false, None, None);
        if let Some(worker) = self.worker.as_ref().filter(|_| was_ordered) {
            playback.pauses_awaited += 1;
            worker.order(Order::Pause);
        }
        // A program that owns the clock goes on regardless, so there only the cursor stops.
        if self.is_attached() && matches!(self.settings().clock, ClockMode::Owned(_)) {
            self.playback.keeps_to_end = false;
        }
    }

    pub(super) fn worker_stopped(&mut self, last_step_began: Pos, was_asked_to: bool) {
        let playback = &mut self.playback;
        playback.live_from = last_step_began;
        if was_asked_to {
            playback.pauses_awaited = playback.pauses_awaited.saturating_sub(1);
        } else if playback.pauses_awaited == 0 {
            playback.is_worker_told = false;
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
        (self.selected, self.playback.head, self.playback.keeps_to_end) = (Some(self.view.cursor), None, false);
        self.offered.clear();
    }

    pub(in crate::ui) fn go_to_live_end(&mut self) {
        let (was_playing, offered) = (self.playback.is_playing, std::mem::take(&mut self.offered));
        self.go_to(Pos::MAX);
        (self.playback.is_playing, self.playback.keeps_to_end, self.follows, self.offered) =
            (was_playing, true, true, offered);
    }

    /// The cursor moves on with whatever the change brings about.
    pub(super) fn keep_to_end(&mut self) {
        self.playback.keeps_to_end = true;
    }

    pub(super) fn forget_head(&mut self) {
        (self.playback.head, self.playback.live_from) = (None, self.trace().len() - 1);
    }

    /// The worker, started if this is a reopened session's first step past its end.
    pub(super) fn worker(&mut self) -> &Worker {
        let resume = || {
            Worker::spawn(
                Start::Resume(Box::new((*self.run.trace).clone())),
                Outputs::default(),
                self.surroundings.clone(),
            )
        };
        self.worker.get_or_insert_with(resume)
    }

    /// Once a frame.
    pub(super) fn play_on(&mut self) {
        if self.is_forking {
            return;
        }
        if let Some((stride, searched)) = self.playback.goal {
            return self.pursue(stride, searched);
        }
        let (last, from) = (self.trace().len() - 1, self.cursor());
        if !self.playback.is_playing {
            if self.playback.keeps_to_end && from < last {
                self.view.cursor = last;
                self.keep_cursor_in_view();
            }
            return;
        }
        let pace = self.pace();
        let is_new_pace = self.playback.pace != Some(pace);
        let head = self.run_head(pace);
        let reached = match pace {
            Pace::Along { axis, .. } if !self.playback.keeps_to_end => {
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
        if reached == last && !self.can_grow() {
            self.pause();
            self.playback.head = None;
            self.select_verdict();
        } else if reached == last && (is_new_pace || !self.playback.is_worker_told) {
            (self.playback.keeps_to_end, self.playback.is_worker_told) = (true, true);
            self.worker().order(Order::Play(pace, head));
        }
        self.follow_head();
    }

    /// Sets the playhead going at this pace, if it is not already, and says where it is.
    fn run_head(&mut self, pace: Pace) -> i64 {
        let axis = if let Pace::Along { axis, .. } = pace { axis } else { self.view.axis };
        let head = self.playback.head_on(axis).unwrap_or(0).max(self.trace().place(self.cursor()).on(axis));
        if self.playback.pace != Some(pace) {
            (self.playback.pace, self.playback.head) = (Some(pace), Some((axis, head, Some(Instant::now()))));
        }
        head
    }

    /// At the end of a run, Why turns to its gravest finding.
    pub(super) fn select_verdict(&mut self) {
        let gravest = self.report.findings.first().filter(|finding| finding.severity < Severity::Note);
        let is_explained = |finding: &&clockscope_core::Finding| {
            self.selected.is_none_or(|pos| self.trace().get(pos).kind != self.trace().get(finding.record).kind)
        };
        self.selected = gravest.filter(is_explained).map(|finding| finding.record).or(self.selected);
    }
}

//! The state of a run's playback: its speeds, its playhead, and what its worker has been told.

use std::time::Instant;

use super::kept_run::KeptRun;
use super::preview::Preview;
use crate::scenario::ClockMode;
use crate::trace::{Axis, Pos, Trace, Traits};
use crate::view::View;
use crate::worker::Pace;

/// Seconds of the axis for each real second; infinity is flat out.
pub(super) const TIME_SPEEDS: &[f64] = &[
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
pub(super) const RECORD_SPEEDS: &[f64] = &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1000.0, 10_000.0, f64::INFINITY];

/// How far one step goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Record,
    Advance,
    InLane,
    Finding,
    Breakpoint,
}

/// A step that is waiting for the worker.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub stride: Stride,
    pub searched: Pos,
}

/// The playhead, which moves between records.
#[derive(Clone, Copy)]
pub(super) struct Head {
    axis: Axis,
    from: i64,
    /// `None` while it stands still.
    since: Option<Instant>,
}

pub(super) struct Player {
    pub is_playing: bool,
    /// By axis.
    pub speeds: [f64; 3],
    pub head: Option<Head>,
    /// When this frame began, so that every panel sees the playhead in the same place.
    pub now: Instant,
    /// Whether the cursor moves along as records come.
    pub keeps_to_end: bool,
    pub goal: Option<Goal>,
    /// The pace at which the head is moving.
    pub pace: Option<Pace>,
    /// Whether the worker has been told to play at that pace, or to look for the goal.
    pub is_worker_told: bool,
    /// Pauses that the worker has not confirmed yet.
    pub pauses_awaited: u32,
    /// Whether Why is to turn to the gravest finding, once the report is there.
    pub awaits_verdict: bool,
    /// From here on, the records came from the engine's last step.
    pub live_from: Pos,
    /// Whether the view of a run that is fed from outside sets its own scale, as it does until a person zooms.
    pub rolls: bool,
    /// Whether the view is framed for a program that is held.
    pub is_framed_for_pause: bool,
}

impl Player {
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
            now: Instant::now(),
            keeps_to_end: false,
            goal: None,
            pace: None,
            is_worker_told: false,
            pauses_awaited: 0,
            awaits_verdict: false,
            live_from: trace.len() - 1,
            rolls: true,
            is_framed_for_pause: false,
        }
    }

    /// Returns whether the worker must be told.
    pub fn pause(&mut self) -> bool {
        if let Some(Head { axis, .. }) = self.head {
            self.head = self.head_on(axis).map(|from| Head { axis, from, since: None });
        }
        (self.is_playing, self.goal, self.pace) = (false, None, None);
        std::mem::take(&mut self.is_worker_told)
    }

    pub fn lose_worker(&mut self) {
        self.pause();
        self.pauses_awaited = 0;
    }

    pub fn worker_stopped(&mut self, last_step_began: Pos, was_asked_to: bool) {
        self.live_from = last_step_began;
        if was_asked_to {
            self.pauses_awaited = self.pauses_awaited.saturating_sub(1);
        } else if self.pauses_awaited == 0 {
            self.is_worker_told = false;
        }
    }

    pub fn head_on(&self, axis: Axis) -> Option<i64> {
        let head = self.head.filter(|head| head.axis == axis)?;
        match (self.pace, head.since) {
            (Some(Pace::Along { per_second, .. }), Some(since)) => {
                Some(head.from.saturating_add((self.now.duration_since(since).as_secs_f64() * per_second) as i64))
            }
            _ => Some(head.from),
        }
    }

    /// Brings the playhead back to the newest record, if the worker cannot keep up with it.
    pub fn wait_for_worker(&mut self, axis: Axis, newest: i64) {
        const SECONDS_AHEAD: f64 = 0.25;
        let per_second = if let Some(Pace::Along { per_second, .. }) = self.pace { per_second } else { 0.0 };
        if self.head_on(axis).is_some_and(|head| head.saturating_sub(newest) as f64 > per_second * SECONDS_AHEAD) {
            self.head = Some(Head { axis, from: newest, since: Some(self.now) });
        }
    }

    /// Sets the playhead going at this pace from no earlier than `least`, if it is not already, and says where it is.
    pub fn run_head(&mut self, pace: Pace, axis: Axis, least: i64) -> i64 {
        let from = self.head_on(axis).unwrap_or(0).max(least);
        if self.pace != Some(pace) {
            (self.pace, self.head) = (Some(pace), Some(Head { axis, from, since: Some(self.now) }));
        }
        from
    }
}

impl KeptRun {
    pub fn is_playing(&self) -> bool {
        self.player.is_playing || self.player.goal.is_some()
    }

    /// Which speed applies, and the axis that it is measured along. In real time the clock sleeps
    /// through simulated time, so its speed goes by the wall, and 1× is the machine's own clock.
    pub(super) fn speed_slot(&self, view: &View) -> (usize, Axis) {
        let is_in_real_time = || matches!(self.settings_at(view.cursor).clock, ClockMode::RealTime(_));
        match view.axis {
            Axis::Steps => (2, Axis::Steps),
            _ if self.trace().traits().contains(Traits::WALL) && is_in_real_time() => (0, Axis::Wall),
            axis => (axis as usize, axis),
        }
    }

    pub(super) fn speed(&self, view: &View) -> f64 {
        self.player.speeds[self.speed_slot(view).0]
    }

    pub(super) fn head(&self, view: &View) -> Option<i64> {
        // A paused program stands at the time of the step that goes next. And where each lane has its own time,
        // the last record may be a straggler's.
        let is_at_the_end = view.axis == Axis::Simulated && view.cursor + 1 == self.trace().len();
        let next = self.paused_gate().filter(|_| is_at_the_end).and_then(|gate| gate.held.first());
        next.map(|held| held.time.0)
            .or_else(|| self.player.head_on(view.axis))
            .or(is_at_the_end.then(|| self.trace().extent(Axis::Simulated)))
            .filter(|head| *head > self.trace().place(view.cursor).on(view.axis))
    }

    pub(super) fn cursor_value(&self, view: &View) -> i64 {
        self.head(view).unwrap_or_else(|| self.trace().place(view.cursor).on(view.axis))
    }
}

/// The speeds on offer for an axis, from the slowest.
pub fn speeds_along(axis: Axis) -> &'static [f64] {
    if axis == Axis::Steps { RECORD_SPEEDS } else { TIME_SPEEDS }
}

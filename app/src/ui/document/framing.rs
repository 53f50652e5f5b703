//! Which part of the run is in view.

use super::playback::Playback;
use super::runs::Runs;
use crate::timeline::Viewport;
use crate::trace::{Axis, Kind, Kinds, Traits};
use crate::view::View;

/// While following, the playhead stays this far across the view.
const FOLLOW_AT: f64 = 0.85;

/// A run that is fed from outside is seen whole for this much wall time, and then rolls at that scale.
const ROLLS_AFTER: i64 = 4_000_000_000;

/// A paused program is seen with so many of a lane's steps, the last of them this far across the view.
const STEPS_IN_VIEW: usize = 14;
const HELD_AT: f64 = 0.72;

impl Runs {
    /// All of the shown run, and of the one that it is compared with.
    pub fn whole(&self, axis: Axis) -> Viewport {
        Viewport::fitting([self.shown.trace()].into_iter().chain(self.comparison().map(|other| other.trace())), axis)
    }

    pub(super) fn viewport(&self, view: &View) -> Viewport {
        view.viewport.map_or_else(|| self.whole(view.axis), |viewport| viewport.zoomed(1.0, 0.0))
    }
}

impl Playback<'_> {
    fn cursor_value(&self) -> i64 {
        self.runs.shown.cursor_value(self.view)
    }

    /// A person's own choice of scale, which stays.
    pub(in crate::ui) fn zoom_to(&mut self, viewport: Option<Viewport>) {
        self.runs.shown.player.rolls = false;
        match viewport {
            Some(viewport) => self.set_viewport(viewport),
            None => self.view.viewport = None,
        }
    }

    pub(in crate::ui) fn set_viewport(&mut self, viewport: Viewport) {
        let other = self.runs.comparison().map_or(0, |other| other.trace().extent(self.view.axis));
        self.view.viewport =
            Some(viewport.kept_near(self.trace().extent(self.view.axis).max(other).max(self.cursor_value())));
    }

    /// Once a frame: keeps the newest records of a live run in view, at a steady scale.
    pub(super) fn roll(&mut self) {
        let (run, axis) = (&self.runs.shown, self.view.axis);
        if !(run.is_fed() || run.is_attached()) || !run.player.keeps_to_end || !*self.follows {
            return;
        }
        if run.player.rolls && run.paused_gate().is_some() {
            return self.frame_held_lanes();
        }
        let wall = if run.trace().traits().contains(Traits::WALL) { run.trace().extent(Axis::Wall) } else { 0 };
        let running = wall - run.report().held_by_user_ns.unwrap_or(0);
        let was_paused = std::mem::take(&mut self.runs.shown.player.is_framed_for_pause);
        let is_due = was_paused || self.view.viewport.is_none() && running > ROLLS_AFTER;
        if self.runs.shown.player.rolls && is_due && self.trace().extent(axis) > 0 {
            let made_in = if axis == Axis::Wall { wall } else { running };
            let span = self.trace().extent(axis) as f64 * (ROLLS_AFTER as f64 / made_in.max(ROLLS_AFTER) as f64);
            let span = span.max(self.recent_span() as f64) / FOLLOW_AT;
            self.set_viewport(Viewport::placing(self.cursor_value(), FOLLOW_AT, span));
        }
        self.follow_head();
    }

    /// How much of the axis the last few steps of the lane that last made one take.
    fn recent_span(&self) -> i64 {
        let (trace, axis) = (self.trace(), self.view.axis);
        let steps = Kinds::of(&[Kind::Grant, Kind::Call]);
        let mut latest = (0..trace.len()).rev().take(1000).map(|pos| trace.get(pos));
        let Some(last) = latest.find(|record| steps.has(record.kind)) else { return 0 };
        let first = trace.find(last.lane, 0..trace.len(), steps).rev().take(STEPS_IN_VIEW).last();
        trace.extent(axis) - first.map_or(0, |(pos, _)| trace.place(pos).on(axis))
    }

    /// A pause has no length in simulated time, so that is where single steps can be seen around it.
    fn frame_held_lanes(&mut self) {
        let Some(next) = self.runs.shown.paused_gate().and_then(|gate| gate.held.first()).map(|held| held.time.0)
        else {
            return;
        };
        let is_new = !std::mem::replace(&mut self.runs.shown.player.is_framed_for_pause, true);
        if is_new && self.view.axis == Axis::Wall && self.trace().extent(Axis::Simulated).max(next) > 0 {
            self.view.axis = Axis::Simulated;
        }
        let newest = self.cursor_value();
        let beyond = (newest - self.trace().extent(self.view.axis)).max(0);
        let is_in_view =
            self.view.viewport.is_some_and(|viewport| (0.0..FOLLOW_AT).contains(&viewport.share_of(newest)));
        if (is_new || !is_in_view) && newest > 0 {
            let span = (self.recent_span() + beyond).max(1) as f64 / (HELD_AT - 0.02);
            self.set_viewport(Viewport::placing(newest, HELD_AT, span));
        }
    }

    /// A live run that has ended is seen whole, unless a person has chosen otherwise.
    pub(super) fn stop_rolling(&mut self) {
        if self.runs.shown.player.rolls && self.runs.shown.player.keeps_to_end {
            self.view.viewport = None;
        }
    }

    /// The cursor stays where it is on screen, and each axis keeps its own zoom.
    pub(in crate::ui) fn set_axis(&mut self, axis: Axis) {
        let across = self.runs.viewport(self.view).share_of(self.cursor_value()).clamp(0.0, 0.98);
        self.runs.shown.preview.spans[self.view.axis as usize] = self.view.viewport.map(Viewport::span);
        (self.view.axis, self.view.viewport) = (axis, None);
        if let Some(span) = self.runs.shown.preview.spans[axis as usize] {
            self.set_viewport(Viewport::placing(self.cursor_value(), across, span));
        }
    }

    pub(super) fn frame_from_start(&mut self) {
        self.view.viewport = None;
        if let Some(span) = self.runs.shown.preview.spans[self.view.axis as usize] {
            self.set_viewport(Viewport::placing(0, 1.0, span));
        }
    }

    pub(in crate::ui) fn keep_cursor_in_view(&mut self) {
        let Some(viewport) = self.view.viewport else { return };
        match viewport.share_of(self.cursor_value()) {
            0.0..=0.95 => {}
            // A small step moves the view a little; a jump puts the cursor in the middle, unless nothing follows.
            0.95..1.15 => self.set_viewport(Viewport::placing(self.cursor_value(), FOLLOW_AT, viewport.span())),
            _ => {
                let left = (self.trace().extent(self.view.axis) - self.cursor_value()) as f64 / viewport.span();
                let at = if self.runs.shown.can_grow() { 0.5 } else { (0.8 - left).max(0.5) };
                self.set_viewport(Viewport::placing(self.cursor_value(), at, viewport.span()));
            }
        }
    }

    pub(super) fn follow_head(&mut self) {
        let (value, extent) = (self.cursor_value(), self.runs.shown.preview.watchable[self.view.axis as usize]);
        // A run that fits in the view has no need to scroll.
        let edge = |viewport: &Viewport| {
            if !self.runs.shown.is_fed() && viewport.span() >= extent && viewport.share_of(0) >= 0.0 {
                0.98
            } else {
                FOLLOW_AT
            }
        };
        if let Some(viewport) = self
            .view
            .viewport
            .filter(|viewport| *self.follows && !(0.0..=edge(viewport)).contains(&viewport.share_of(value)))
        {
            self.set_viewport(Viewport::placing(value, edge(&viewport), viewport.span()));
        }
    }
}

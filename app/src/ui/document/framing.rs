//! Which part of the run is in view.

use super::Document;
use crate::timeline::Viewport;
use crate::trace::Axis;

/// While following, the playhead stays this far across the view.
const FOLLOW_AT: f64 = 0.85;

impl Document {
    pub fn whole_run(&self) -> Viewport {
        Viewport::fitting(
            [self.trace()].into_iter().chain(self.comparison().map(|other| other.trace())),
            self.view.axis,
        )
    }

    pub fn viewport(&self) -> Viewport {
        self.view.viewport.map_or_else(|| self.whole_run(), |viewport| Viewport::zoomed(viewport, 1.0, 0.0))
    }

    /// Where the cursor's line is drawn.
    pub fn cursor_value(&self) -> i64 {
        self.head().unwrap_or_else(|| self.trace().place(self.cursor()).on(self.view.axis))
    }

    pub(in crate::ui) fn set_viewport(&mut self, viewport: Viewport) {
        let other = self.comparison().map_or(0, |other| other.trace().extent(self.view.axis));
        self.view.viewport =
            Some(viewport.kept_near(self.trace().extent(self.view.axis).max(other).max(self.cursor_value())));
    }

    /// The cursor stays where it is on screen, and each axis keeps its own zoom.
    pub(in crate::ui) fn set_axis(&mut self, axis: Axis) {
        let across = self.viewport().share_of(self.cursor_value()).clamp(0.0, 0.98);
        self.shown.preview.spans[self.view.axis as usize] = self.view.viewport.map(Viewport::span);
        (self.view.axis, self.view.viewport) = (axis, None);
        if let Some(span) = self.shown.preview.spans[axis as usize] {
            self.set_viewport(Viewport::placing(self.cursor_value(), across, span));
        }
    }

    pub(super) fn frame_from_start(&mut self) {
        self.view.viewport = None;
        if let Some(span) = self.shown.preview.spans[self.view.axis as usize] {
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
                let at = if self.can_grow() { 0.5 } else { (0.8 - left).max(0.5) };
                self.set_viewport(Viewport::placing(self.cursor_value(), at, viewport.span()));
            }
        }
    }

    pub(super) fn follow_head(&mut self) {
        let (value, extent) = (self.cursor_value(), self.shown.preview.watchable[self.view.axis as usize]);
        // A run that fits in the view has no need to scroll.
        let edge = |viewport: &Viewport| {
            if viewport.span() >= extent && viewport.share_of(0) >= 0.0 { 0.98 } else { FOLLOW_AT }
        };
        if let Some(viewport) = self
            .view
            .viewport
            .filter(|viewport| self.follows && !(0.0..=edge(viewport)).contains(&viewport.share_of(value)))
        {
            self.set_viewport(Viewport::placing(value, edge(&viewport), viewport.span()));
        }
    }
}

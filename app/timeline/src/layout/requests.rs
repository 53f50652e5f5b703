//! The request that stands at the cursor: a firm line to a hollow marker, with its time.

use egui::{Align, pos2};

use super::Picture;
use super::pen::Pen;
use crate::{Shape, text_width};
use clockscope_trace::{Axis, Flags};

/// From a marker to its label.
const GAP: f32 = 8.0;
/// With more than this many tied, bright labels would pick out no one.
const FEW: usize = 3;

impl Picture<'_> {
    pub(super) fn standing_request(&self, pen: &mut Pen<'_>) {
        let (Some(requests), Some(pos)) = (self.requests, pen.standing) else { return };
        let Some(time) = requests.standing(pen.row.lane).requested else { return };
        let (pixels, y, is_simulated) = (self.scale.pixels, pen.row.line, pen.is_on(Axis::Simulated));
        // A lane that is held has been granted already, and goes before any that still asks.
        let is_earliest = requests.earliest == Some(time) && self.goes_next.is_none();
        let rank = match requests.earliest_lanes.len() {
            _ if !is_earliest => "",
            1 => ", earliest",
            _ if pen.row.is_compact => "",
            2..=FEW => ", tied earliest",
            _ => ", tied",
        };
        // Where the time asked for has no place on the axis, the marker stays by the cursor.
        let from = pen.x_of(pos);
        let to = if is_simulated { self.scale.x(time.0).max(from) } else { self.cursor_x() + GAP };
        if from > pixels.max || to < pixels.min || !is_simulated && to > pixels.max {
            return;
        }
        let (radius, is_beyond) = (if pen.row.is_compact { 3.0 } else { 4.5 }, to > pixels.max - 5.0);
        if to - radius > from {
            let width = if is_simulated { 2.2 } else { 1.0 };
            let line = Shape::Line(pos2(from.max(pixels.min), y), pos2((to - radius).min(pixels.max - 4.0), y), width);
            pen.mark(line, pen.color, pos);
        }
        if !is_beyond {
            pen.mark(Shape::Dot(pos2(to, y), radius), self.palette.canvas, pos);
            pen.mark(Shape::Ring(pos2(to, y), radius), pen.color, pos);
        }
        // A lane that the gate holds has been granted, and has a label that says so.
        if super::hold_at(self.trace, pen.row.lane, self.cursor).is_some_and(|(_, hold)| !hold.is(Flags::REAL)) {
            return;
        }
        let text = format!(
            "{}{time}{rank}{}",
            if is_simulated { "" } else { "until " },
            if is_beyond && is_simulated { " →" } else { "" }
        );
        // A compact lane has no room beneath its line, so a label to the left would cover its newest marks.
        let fits = |text: &String| to + GAP + text_width(text) + 8.0 <= pixels.max;
        let text =
            if pen.row.is_compact && !is_beyond { [text, time.to_string()].into_iter().find(fits) } else { Some(text) };
        let Some(text) = text else { return };
        let (x, align) = match to + GAP + text_width(&text) + 8.0 {
            _ if is_beyond => (pixels.max - 1.0, Align::Max),
            end if end > pixels.max => (to - GAP, Align::Max),
            _ => (to + GAP, Align::Min),
        };
        // Where work has width, a bright plate would pass for a step.
        let (plate, ink) = if is_earliest && is_simulated && requests.earliest_lanes.len() <= FEW {
            (pen.color, self.palette.canvas)
        } else {
            (self.palette.canvas, pen.color)
        };
        // In a compact lane the line lies low, and the label must not reach into the next.
        // One that must go to the left of its marker goes below the line, where it covers no work.
        let y = if align == Align::Max { pen.row.bar().max + 9.0 } else { y };
        let y = y.min(pen.row.ghost_top.unwrap_or(pen.row.extent.max) - 10.0);
        pen.mark(Shape::tag(pos2(x, y), align, text, ink), plate, pos);
    }
}

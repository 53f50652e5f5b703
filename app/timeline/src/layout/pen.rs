//! What the parts of one lane draw with.

use egui::{Align, Color32, Rangef, Rect, pos2};

use super::Picture;
use crate::rows::Row;
use crate::{Palette, Scale, Scene, Shape, Target, text_width};
use clockscope_analysis::Caller;
use clockscope_trace::{Axis, Kind, Kinds, Pos, Trace};

/// How much is left of the colour of what comes after the cursor.
pub(super) const DIMMED: f32 = 0.3;

/// A strip runs on across a gap this narrow, which would only look like a stripe.
const BRIDGED: f32 = 4.0;

pub(super) struct Pen<'a> {
    scene: &'a mut Scene,
    pub trace: &'a Trace,
    pub scale: Scale,
    pub palette: &'a Palette,
    pub row: Row,
    pub color: Color32,
    /// Fainter while the critical path is shown.
    pub work_color: Color32,
    /// For a lane that makes calls, whose work its own records do not show.
    pub own_work: Option<&'a Caller>,
    /// Its request for a time that stands at the cursor.
    pub standing: Option<Pos>,
    /// Whether a finding says that it never came back.
    pub is_stuck: bool,
    pub live_end: f32,
    pub cursor: Pos,
    cursor_x: f32,
    /// The comparison's rows are faint, unlabelled and cannot be clicked.
    is_ghost: bool,
}

/// Blocks along one line, joined wherever they touch, so that there are never more than pixels.
#[derive(Default)]
pub(super) struct Strip {
    last_mark: Option<usize>,
}

impl<'a> Pen<'a> {
    pub fn new(
        scene: &'a mut Scene,
        picture: &'a Picture<'a>,
        trace: &'a Trace,
        row: Row,
        color: Color32,
        is_ghost: bool,
    ) -> Self {
        let mut pen = Self {
            scene,
            trace,
            scale: picture.scale,
            palette: picture.palette,
            row,
            color,
            work_color: color,
            own_work: None,
            standing: None,
            is_stuck: false,
            live_end: picture.live_end(trace),
            cursor: Pos::MAX,
            cursor_x: f32::INFINITY,
            is_ghost,
        };
        if is_ghost {
            return pen;
        }
        (pen.cursor, pen.cursor_x, pen.is_stuck) = (picture.cursor, picture.dimmed_from(), picture.is_stuck(row.lane));
        pen.own_work = picture.study.and_then(|study| study.statistics.caller(row.lane));
        if picture.dims_work() {
            pen.work_color = color.gamma_multiply(DIMMED);
        }
        if let Some(standing) = picture.requests.map(|requests| requests.standing(row.lane))
            && standing.requested.is_some()
        {
            pen.standing = standing.since;
        }
        pen
    }

    pub fn is_on(&self, axis: Axis) -> bool {
        self.scale.axis == axis
    }

    pub fn x_of(&self, pos: Pos) -> f32 {
        self.scale.x_of(self.trace.place(pos))
    }

    /// Cut to the view and a little more, and never too thin to see.
    pub fn clipped(&self, x: Rangef, least: f32) -> Rangef {
        let view = self.scale.pixels.expand(12.0);
        let left = view.clamp(x.min);
        Rangef::new(left, view.clamp(x.max).max(left + least))
    }

    #[inline]
    fn tone(&self, color: Color32, pos: Pos) -> Color32 {
        match (self.is_ghost, pos > self.cursor) {
            (true, _) => color.gamma_multiply(0.5),
            (_, true) => color.gamma_multiply(DIMMED),
            _ => color,
        }
    }

    pub fn mark(&mut self, shape: Shape, color: Color32, pos: Pos) {
        self.mark_as(shape, color, pos, Target::Record(pos));
    }

    /// `pos` decides whether it is dimmed.
    pub fn mark_as(&mut self, shape: Shape, color: Color32, pos: Pos, target: Target) {
        let (shape, color) = match shape {
            Shape::Hatched(rect, ground) => (Shape::Hatched(rect, self.tone(ground, pos)), self.tone(color, pos)),
            Shape::Tag(..) => (shape, color),
            other => (other, self.tone(color, pos)),
        };
        self.scene.add(shape, color, if self.is_ghost { Target::Nothing } else { target });
    }

    /// A block that is dimmed from the cursor on, if it reaches across it.
    pub fn span(&mut self, x: Rangef, y: Rangef, color: Color32, pos: Pos) {
        let split = if pos <= self.cursor { self.cursor_x.clamp(x.min, x.max) } else { x.max };
        self.mark(Shape::Block(Rect::from_x_y_ranges(x.min..=split, y)), color, pos);
        if split < x.max {
            self.mark(Shape::Block(Rect::from_x_y_ranges(split..=x.max, y)), color.gamma_multiply(DIMMED), pos);
        }
    }

    /// Part of a strip. A click on it picks the nearest record of `kinds`.
    #[inline]
    pub fn dense(&mut self, strip: &mut Strip, x: Rangef, y: Rangef, color: Color32, pos: Pos, kinds: Kinds) {
        let (color, x) = (self.tone(color, pos), Rangef::new(x.min, x.max.max(x.min + 1.2)));
        if let Some(last) = strip.last_mark.map(|index| &mut self.scene.marks[index])
            && let Shape::Block(rect) = &mut last.shape
            && x.min <= rect.max.x + BRIDGED
            && (last.color == color || x.max < rect.max.x + 1.0)
        {
            rect.max.x = rect.max.x.max(x.max);
            return;
        }
        strip.last_mark = Some(self.scene.marks.len());
        let target = if self.is_ghost { Target::Nothing } else { Target::Nearest(self.row.lane, kinds) };
        self.scene.add(Shape::Block(Rect::from_x_y_ranges(x, y)), color, target);
    }

    /// Something that must be seen however dense its surroundings: wider than a pixel, and on top.
    pub fn beacon_over(&mut self, last_end: &mut f32, x: Rangef, y: Rangef, color: Color32, pos: Pos) {
        if x.max > *last_end {
            let rect = Rect::from_x_y_ranges((x.min - 1.5).max(*last_end)..=x.max + 1.5, y);
            let target = if self.is_ghost { Target::Nothing } else { Target::Nearest(self.row.lane, Kinds::NOTABLE) };
            self.scene.add(Shape::Beacon(rect), self.tone(color, pos), target);
            *last_end = rect.max.x;
        }
    }

    /// A compact lane has room for its events' names only if no phase or hop shares their line.
    pub fn has_event_labels(&self) -> bool {
        let kinds = self.trace.lane_kinds(self.row.lane);
        let has_hops = self.is_on(Axis::Simulated) && kinds.meets(Kinds::of(&[Kind::Request, Kind::Call]));
        self.has_labels() || !self.is_ghost && !kinds.has(Kind::PhaseStart) && !has_hops
    }

    pub fn has_labels(&self) -> bool {
        !self.is_ghost && !self.row.is_compact
    }

    /// Centres a label in the part of `room` that is in view. Returns where it ends, if it fits.
    pub fn label_within(&mut self, room: Rangef, y: f32, text: &str, color: Color32, pos: Pos) -> Option<f32> {
        let middle = self.middle_for(room, text)?;
        self.mark(Shape::Text(pos2(middle, y), Align::Center, text.to_owned()), color, pos);
        Some(middle + text_width(text) / 2.0)
    }

    /// The same, on a bar. Returns whether it fits.
    pub fn caption(&mut self, room: Rangef, y: f32, text: &str, color: Color32, pos: Pos) -> bool {
        let Some(middle) = self.middle_for(room, text) else { return false };
        self.mark(Shape::Caption(pos2(middle, y), text.to_owned()), color, pos);
        true
    }

    fn middle_for(&self, room: Rangef, text: &str) -> Option<f32> {
        let room = room.intersection(self.scale.pixels);
        if self.is_ghost || text_width(text) > room.span() { None } else { Some(room.center()) }
    }
}

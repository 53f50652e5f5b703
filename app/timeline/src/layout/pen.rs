//! What the parts of one lane draw with.

use egui::{Align, Color32, Rangef, Rect, pos2};

use super::Picture;
use crate::rows::Row;
use crate::{Palette, Scale, Scene, Shape, Target, text_width};
use clockscope_trace::{Axis, Kind, Kinds, Pos, Trace};

pub(super) struct Pen<'a> {
    scene: &'a mut Scene,
    pub trace: &'a Trace,
    pub scale: Scale,
    pub palette: &'a Palette,
    pub row: Row,
    pub color: Color32,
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
        let is_at_end = is_ghost || picture.cursor + 1 >= trace.len();
        let cursor_x = if is_at_end {
            f32::INFINITY
        } else {
            picture.scale.x(trace.place(picture.cursor).on(picture.scale.axis).max(picture.head.unwrap_or(0)))
        };
        let cursor = if is_ghost { Pos::MAX } else { picture.cursor };
        Self {
            scene,
            trace,
            scale: picture.scale,
            palette: picture.palette,
            row,
            color,
            live_end: picture.live_end(trace),
            cursor,
            cursor_x,
            is_ghost,
        }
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
            (_, true) => color.gamma_multiply(0.3),
            _ => color,
        }
    }

    pub fn mark(&mut self, shape: Shape, color: Color32, pos: Pos) {
        let shape = match shape {
            Shape::Hatched(rect, ground) => Shape::Hatched(rect, self.tone(ground, pos)),
            other => other,
        };
        self.scene.add(shape, self.tone(color, pos), if self.is_ghost { Target::Nothing } else { Target::Record(pos) });
    }

    /// A block that is dimmed from the cursor on, if it reaches across it.
    pub fn span(&mut self, x: Rangef, y: Rangef, color: Color32, pos: Pos) {
        let split = if pos <= self.cursor { self.cursor_x.clamp(x.min, x.max) } else { x.max };
        self.mark(Shape::Block(Rect::from_x_y_ranges(x.min..=split, y)), color, pos);
        if split < x.max {
            self.mark(Shape::Block(Rect::from_x_y_ranges(split..=x.max, y)), color.gamma_multiply(0.3), pos);
        }
    }

    /// Part of a strip. A click on it picks the nearest record of `kinds`.
    #[inline]
    pub fn dense(&mut self, strip: &mut Strip, x: Rangef, y: Rangef, color: Color32, pos: Pos, kinds: Kinds) {
        let (color, x) = (self.tone(color, pos), Rangef::new(x.min, x.max.max(x.min + 1.2)));
        if let Some(last) = strip.last_mark.map(|index| &mut self.scene.marks[index])
            && let Shape::Block(rect) = &mut last.shape
            && x.min <= rect.max.x + 0.5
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

    /// A compact lane has room for its events' names only if no phase shares their line.
    pub fn has_event_labels(&self) -> bool {
        self.has_labels() || !self.is_ghost && !self.trace.lane_kinds(self.row.lane).has(Kind::PhaseStart)
    }

    pub fn has_labels(&self) -> bool {
        !self.is_ghost && !self.row.is_compact
    }

    /// Centres a label in the part of `room` that is in view. Returns where it ends, if it fits.
    pub fn label_within(&mut self, room: Rangef, y: f32, text: &str, color: Color32, pos: Pos) -> Option<f32> {
        let (room, width) = (room.intersection(self.scale.pixels), text_width(text));
        (!self.is_ghost && width <= room.span()).then(|| {
            self.mark(Shape::Text(pos2(room.center(), y), Align::Center, text.to_owned()), color, pos);
            room.center() + width / 2.0
        })
    }
}

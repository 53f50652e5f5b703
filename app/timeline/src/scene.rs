//! Marks, and finding the one under a point.

use egui::{Color32, Pos2, Rect, vec2};

use crate::{Palette, Scale, Shape};
use clockscope_analysis::Part;
use clockscope_trace::{Kinds, Lane, Pos, Trace};

/// What a mark stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Nothing,
    Record(Pos),
    /// A mark that stands for many records: whichever of these kinds is nearest.
    Nearest(Lane, Kinds),
    /// What the run waited for.
    Waited(Part),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub shape: Shape,
    pub color: Color32,
    pub target: Target,
}

#[derive(Default)]
pub struct Scene {
    pub marks: Vec<Mark>,
}

impl Scene {
    #[inline]
    pub fn add(&mut self, shape: Shape, color: Color32, target: Target) {
        self.marks.push(Mark { shape, color, target });
    }

    /// Something that only decorates.
    pub fn draw(&mut self, shape: Shape, color: Color32) {
        self.add(shape, color, Target::Nothing);
    }

    /// A patch of a lane's colour, with the slits that tell it from others of that colour.
    pub fn swatch(&mut self, rect: Rect, lane: Lane, palette: &Palette) {
        self.draw(Shape::Block(rect), palette.lane(lane));
        self.slit(rect, lane, palette);
    }

    pub(crate) fn slit(&mut self, rect: Rect, lane: Lane, palette: &Palette) {
        let slits = Palette::slits(lane);
        for slit in 1..=slits {
            let y = (rect.top() + rect.height() * slit as f32 / (slits + 1) as f32).round();
            let thickness = if rect.height() > 14.0 { 2.0 } else { 1.0 };
            self.draw(
                Shape::Block(Rect::from_x_y_ranges(rect.x_range(), y - 1.0..=y - 1.0 + thickness)),
                palette.canvas,
            );
        }
    }

    /// Drops each label that an earlier tag covers, and puts ground under those that a line would cross.
    pub(crate) fn settle_labels(&mut self, ground: Color32) {
        let (mut plates, mut lines) = (Vec::<Rect>::new(), Vec::new());
        self.marks.retain(|mark| match mark.shape {
            Shape::Tag(plate, ..) if plates.iter().any(|earlier| earlier.intersects(plate)) => false,
            Shape::Tag(plate, ..) => {
                plates.push(plate);
                true
            }
            Shape::Arrow(from, to) | Shape::Dashed(from, to) | Shape::Line(from, to, _) => {
                lines.push([from, to]);
                true
            }
            _ => true,
        });
        let mut backings = Vec::new();
        self.marks.retain(|mark| {
            if !matches!(mark.shape, Shape::Text(..) | Shape::Caption(..)) {
                return true;
            }
            let bounds = mark.shape.bounds();
            if plates.iter().any(|plate| plate.intersects(bounds)) {
                return false;
            }
            if matches!(mark.shape, Shape::Text(..)) && lines.iter().any(|line| crosses(*line, bounds.expand(1.0))) {
                backings.push(bounds.expand2(vec2(1.5, 1.0)));
            }
            true
        });
        backings.into_iter().for_each(|rect| self.draw(Shape::Backing(rect), ground));
    }

    /// What the mark at `point` stands for.
    pub fn target_at(&self, point: Pos2) -> Target {
        const REACH: f32 = 6.0;
        let is_near =
            |mark: &&Mark| mark.target != Target::Nothing && mark.shape.bounds().expand(REACH).contains(point);
        let rank = |mark: &Mark| {
            let head_start = if matches!(mark.shape, Shape::Beacon(_)) { 2.0 } else { 0.0 };
            mark.shape.distance_to(point) - head_start
        };
        let near = self.marks.iter().rev().filter(is_near).map(|mark| (rank(mark), mark.target));
        let nearest = near.filter(|(distance, _)| *distance <= REACH).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map_or(Target::Nothing, |(_, target)| target)
    }
}

impl Target {
    /// The record that a click at `x` on its mark means.
    pub fn record(self, x: f32, trace: &Trace, scale: &Scale) -> Option<Pos> {
        match self {
            Self::Nothing | Self::Waited(_) => None,
            Self::Record(pos) => Some(pos),
            Self::Nearest(lane, kinds) => {
                let value = scale.value_at(x);
                let split = trace.lane_range(lane, scale.axis, value, value).end;
                let before = trace.find(lane, 0..split, kinds).next_back();
                let after = trace.find(lane, split..trace.len(), kinds).next();
                let neighbours = before.into_iter().chain(after).map(|(pos, _)| pos);
                neighbours.min_by_key(|pos| trace.place(*pos).on(scale.axis).abs_diff(value))
            }
        }
    }
}

fn crosses([from, to]: [Pos2; 2], rect: Rect) -> bool {
    let side = |corner: Pos2| (to - from).rot90().dot(corner - from) > 0.0;
    let corners = [rect.left_top(), rect.right_top(), rect.left_bottom(), rect.right_bottom()];
    Rect::from_two_pos(from, to).intersects(rect) && corners.iter().any(|corner| side(*corner) != side(corners[0]))
}

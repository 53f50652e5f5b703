//! The ruler with its flags, the clock's own lane, and the strip that shows the whole run.

use egui::{Align, Rangef, Rect, pos2};

use super::{Flag, GROUP_PIXELS, Picture};
use crate::timeline::{Palette, Scale, Scene, Shape, Target, text_width, ticks};
use crate::trace::{Axis, Flags, Item, Kind, Lane, Place, Pos, Trace};

impl Picture<'_> {
    pub(super) fn ruler(&self, scene: &mut Scene, bottom: f32) {
        let (palette, pixels) = (self.palette, self.scale.pixels);
        for (x, label) in ticks(&self.scale) {
            scene.add(
                Shape::Block(Rect::from_x_y_ranges(x.floor()..=x.floor() + 1.0, bottom - Self::RULER + 4.0..=bottom)),
                palette.rule,
                Target::Nothing,
            );
            if x + 5.0 + text_width(&label) < pixels.max {
                scene.add(
                    Shape::Text(pos2(x + 5.0, bottom - Self::RULER + 10.0), Align::Min, label),
                    palette.faint,
                    Target::Nothing,
                );
            }
        }
        for y in [bottom, bottom + Self::CLOCK] {
            scene.add(Shape::Block(Rect::from_x_y_ranges(pixels, y - 1.0..=y)), palette.rule, Target::Nothing);
        }
        let (from, to) = self.scale.ends();
        let settings =
            self.trace.find(Lane::CLOCK, self.trace.lane_range(Lane::CLOCK, self.scale.axis, from, to), Kind::Setting);
        let foot = |pos: Pos| pos2(self.scale.x_of(self.trace.place(pos)), bottom - 1.0);
        for (pos, _) in settings.filter(|(_, setting)| !setting.is(Flags::INITIAL)).take(200) {
            scene.add(Shape::Flag(foot(pos)), palette.text, Target::Record(pos));
        }
        for (pos, flag) in self.flags.iter().filter(|(pos, _)| *pos < self.trace.len()) {
            let (shape, color) = match flag {
                Flag::Bookmark => (Shape::Flag(foot(*pos)), palette.link),
                Flag::Warning => (Shape::Pin(foot(*pos)), palette.amber),
                Flag::Error => (Shape::Cross(foot(*pos) - egui::Vec2::Y * 6.0), palette.red),
                Flag::Difference => (Shape::Diamond(foot(*pos) - egui::Vec2::Y * 6.0), palette.link),
            };
            scene.add(shape, color, Target::Record(*pos));
        }
    }

    pub(super) fn clock_lane(&self, scene: &mut Scene, lane: Rangef) {
        let (axis, (from, to)) = (self.scale.axis, self.scale.ends());
        if axis == Axis::Wall {
            self.holding_alone(scene, Rangef::point(lane.center()).expand(4.0));
        }
        let range = self.trace.lane_range(Lane::CLOCK, axis, from, to);
        let narrow = if self.trace.lane_len(Lane::CLOCK, range.clone()) < 1000 {
            -1
        } else {
            self.scale.span_of(GROUP_PIXELS) as i64
        };
        let mut drawn_to = f32::MIN;
        for item in
            self.trace.sweep(Lane::CLOCK, range, |group| group.last().on(axis) - group.first().on(axis) > narrow)
        {
            let (x, height, color, pos, target) = match item {
                Item::One(pos, record) if record.kind == Kind::Advance => {
                    let x = self.scale.x_of(Place::of(pos, &record)).round();
                    (
                        Rangef::new(x - 1.0, x + 1.0),
                        lane.shrink(7.0),
                        self.palette.lane(record.peer),
                        pos,
                        Target::Record(pos),
                    )
                }
                Item::Group(group) if group.kinds.has(Kind::Advance) => {
                    let x = Rangef::new(self.scale.x_of(group.first()), self.scale.x_of(group.last()) + 1.0);
                    // On the wall axis, who held the clock is the better use of the middle.
                    let height = if axis == Axis::Wall {
                        Rangef::new(lane.max - 9.0, lane.max - 6.0)
                    } else {
                        lane.shrink(10.0)
                    };
                    (
                        x,
                        height,
                        self.palette.faint.gamma_multiply(0.6),
                        group.first().pos,
                        Target::Nearest(Lane::CLOCK, Kind::Advance.into()),
                    )
                }
                _ => continue,
            };
            if x.max > drawn_to + 0.9 {
                scene.add(
                    Shape::Block(Rect::from_x_y_ranges(x.min.max(drawn_to)..=x.max, height)),
                    self.dimmed_after_cursor(color, pos),
                    target,
                );
                drawn_to = x.max;
            }
        }
    }

    /// One search for each bar drawn, so the cost follows the pixels.
    fn holding_alone(&self, scene: &mut Scene, height: Rangef) {
        let (solos, pixels) = (self.trace.solos(), self.scale.pixels);
        let mut left = pixels.min;
        let mut rest = solos;
        while left < pixels.max {
            let edge = self.scale.value_at(left);
            rest = &rest[rest.partition_point(|solo| self.trace.get(solo.to as Pos).wall.0 <= edge)..];
            let Some((solo, after)) = rest.split_first() else { return };
            let x = |pos: u32| self.scale.x_of(self.trace.place(pos as Pos));
            let from = x(solo.from).max(left);
            let to = x(solo.to).max(from + 1.0).min(pixels.max);
            let color = self.dimmed_after_cursor(self.palette.lane(solo.lane).gamma_multiply(0.75), solo.from as Pos);
            if from < pixels.max {
                scene.add(
                    Shape::Block(Rect::from_x_y_ranges(from..=to, height)),
                    color,
                    Target::Record(solo.to as Pos),
                );
            }
            (left, rest) = (to.max(from + 2.0), after);
        }
    }
}

/// A tick for everything notable in the whole run, which `scale` spans.
pub fn overview(trace: &Trace, scale: &Scale, height: Rangef, palette: &Palette) -> Scene {
    let mut scene = Scene::default();
    let mut rest = trace.notables();
    while let Some((pos, later)) = rest.split_first().filter(|_| scene.marks.len() < 2000) {
        let (pos, record) = (*pos as Pos, trace.get(*pos as Pos));
        let x = scale.x_of(Place::of(pos, &record)).round();
        let color = match record.kind {
            Kind::Setting => palette.text,
            _ if record.kind == Kind::Hang || record.is(Flags::FAILED) => palette.red,
            _ => palette.amber,
        };
        scene.add(Shape::Block(Rect::from_x_y_ranges(x - 1.0..=x + 2.0, height)), color, Target::Record(pos));
        let covered = scale.value_at(x + 2.5);
        rest = &later[later.partition_point(|pos| trace.place(*pos as Pos).on(scale.axis) < covered)..];
    }
    scene
}

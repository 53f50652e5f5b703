//! The ruler with its flags, the clock's own lane, and the strip that shows the whole run.

use egui::{Align, Rangef, Rect, pos2};

use super::{Flag, GROUP_PIXELS, Picture};
use crate::{Palette, Scale, Scene, Shape, Target, text_width, ticks};
use clockscope_trace::{Axis, Flags, Item, Kind, Lane, Place, Pos, Trace};

const SAMPLE_PIXELS: f32 = 6.0;

/// The first index from `from` on that is not before. Searching the whole list, and not just the
/// rest of it, makes every search begin with the same probes, which are then in the cache.
fn next_beyond<T>(sorted: &[T], from: usize, is_before: impl Fn(&T) -> bool) -> usize {
    if sorted.get(from).is_some_and(&is_before) { sorted.partition_point(is_before).max(from + 1) } else { from }
}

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
        let mut next = 0;
        while left < pixels.max {
            let edge = self.scale.value_at(left);
            next = next_beyond(solos, next, |solo| self.trace.place(solo.to as Pos).wall.0 <= edge);
            let Some(solo) = solos.get(next) else { return };
            let x = |pos: u32| self.scale.x_of(self.trace.place(pos as Pos));
            let from = x(solo.from).max(left);
            // Where they crowd, one stands for the few pixels that it begins.
            let is_crowded = solos.get(next + 8).is_some_and(|later| x(later.from) < from + SAMPLE_PIXELS);
            let to = x(solo.to).max(from + if is_crowded { SAMPLE_PIXELS } else { 1.0 }).min(pixels.max);
            let color = self.dimmed_after_cursor(self.palette.lane(solo.lane).gamma_multiply(0.75), solo.from as Pos);
            if from < pixels.max {
                scene.add(
                    Shape::Block(Rect::from_x_y_ranges(from..=to, height)),
                    color,
                    Target::Record(solo.to as Pos),
                );
            }
            (left, next) = (to.max(from + 2.0), next + 1);
        }
    }
}

/// A tick for everything notable in the whole run, which `scale` spans.
pub fn overview(trace: &Trace, scale: &Scale, height: Rangef, palette: &Palette) -> Scene {
    let mut scene = Scene::default();
    let (notables, mut next) = (trace.notables(), 0);
    while let Some(pos) = notables.get(next).filter(|_| scene.marks.len() < 2000) {
        let (pos, record) = (*pos as Pos, trace.get(*pos as Pos));
        let x = scale.x_of(Place::of(pos, &record)).round();
        let color = match record.kind {
            Kind::Setting => palette.text,
            _ if record.kind == Kind::Hang || record.is(Flags::FAILED) => palette.red,
            _ => palette.amber,
        };
        scene.add(Shape::Block(Rect::from_x_y_ranges(x - 1.0..=x + 2.0, height)), color, Target::Record(pos));
        let covered = scale.value_at(x + 2.5);
        next = next_beyond(notables, next + 1, |pos| trace.place(*pos as Pos).on(scale.axis) < covered);
    }
    scene
}

//! The clock's own lane: its advances, or in wall time whom the run waited for.

use egui::{Align, Rangef, Rect, pos2};

use super::Picture;
use super::alerts::{beside, jump_text};
use crate::{Scene, Shape, Target, text_width};
use clockscope_analysis::jump_at;
use clockscope_trace::{Axis, Flags, Item, Kind, Kinds, Lane, Place, Pos, RecordView, Traits};

/// Ticks closer than this are drawn as one band, since they would beat against the pixel grid.
const APART: f32 = 4.0;
const GROUP_PIXELS: f32 = 12.0;

/// One advance, or many that are too close to tell apart.
struct Ticks {
    x: Rangef,
    first: Pos,
    /// Known while one participant has set them all.
    setter: Option<Lane>,
}

impl Picture<'_> {
    pub(super) fn clock_lane(&self, scene: &mut Scene, height: Rangef) {
        self.jumps(scene, height.center());
        if !self.waited_for().is_empty() {
            self.waited_lane(scene, height);
            return self.advances(scene, Rangef::new(height.max + 1.0, height.max + 4.0));
        }
        self.advances(scene, height);
        let has_a_clock =
            self.trace.lane_kinds(Lane::CLOCK).has(Kind::Advance) || self.trace.traits().contains(Traits::MASTER_CLOCK);
        if !has_a_clock && self.scale.axis == Axis::Simulated && self.range.is_none() && self.trace.len() > 1 {
            let text = "no master clock: each lane has its own time".to_owned();
            scene.draw(
                Shape::Text(pos2(self.scale.pixels.min + 26.0, height.center()), Align::Min, text),
                self.palette.faint,
            );
        }
        for (band, first) in self.instants().unwrap_or_default() {
            let step = (1.0 / self.scale.span_of(1.0)) as f32;
            let (label, left) = (first.sim.to_string(), (band.min + step / 2.0 + 8.0).max(self.scale.pixels.min + 4.0));
            if left + text_width(&label) < band.max.min(self.scale.pixels.max) {
                scene.draw(Shape::Text(pos2(left, height.center()), Align::Min, label), self.palette.faint);
            }
        }
    }

    /// Those of the master clock itself, which a log can have.
    fn jumps(&self, scene: &mut Scene, y: f32) {
        const MOST: usize = 64;
        if self.trace.origin.source.is_some() {
            return;
        }
        let (from, to) = self.scale.ends();
        let range = self.trace.lane_range(Lane::CLOCK, self.scale.axis, from, to);
        let notable = self.trace.find(Lane::CLOCK, range, Kinds::NOTABLE).take(MOST);
        let jumps = notable.filter(|(_, record)| record.is(Flags::JUMP));
        let jumps: Vec<(Pos, f32)> =
            jumps.map(|(pos, record)| (pos, self.scale.x_of(Place::of(pos, &record)))).collect();
        for (index, &(pos, x)) in jumps.iter().enumerate() {
            scene.add(Shape::Break(pos2(x, y)), self.palette.amber, Target::Record(pos));
            let text = jump_text(jump_at(self.trace, pos).unwrap_or_default());
            let tag = beside(Rangef::point(x).expand(3.0), y, self.scale.pixels, &text, self.palette.amber);
            if jumps.get(index + 1).is_none_or(|(_, next)| tag.bounds().right() + 4.0 < *next) {
                scene.add(tag, self.palette.canvas, Target::Record(pos));
            }
        }
    }

    fn advances(&self, scene: &mut Scene, height: Rangef) {
        let (axis, (from, to)) = (self.scale.axis, self.scale.ends());
        let range = self.trace.lane_range(Lane::CLOCK, axis, from, to);
        let is_sparse = self.trace.lane_len(Lane::CLOCK, range.clone()) < 1000;
        let narrow = if is_sparse { -1 } else { self.scale.span_of(GROUP_PIXELS) as i64 };
        let mut open: Option<Ticks> = None;
        for item in
            self.trace.sweep(Lane::CLOCK, range, |group| group.last().on(axis) - group.first().on(axis) > narrow)
        {
            let next = match item {
                Item::One(pos, record) if let RecordView::Advance { setter, .. } = record.view() => {
                    Ticks { x: Rangef::point(self.scale.x_of(Place::of(pos, &record))), first: pos, setter }
                }
                Item::Group(group) if group.kinds.has(Kind::Advance) => Ticks {
                    x: Rangef::new(self.scale.x_of(group.first()), self.scale.x_of(group.last())),
                    first: group.first().pos,
                    setter: None,
                },
                _ => continue,
            };
            match &mut open {
                Some(ticks)
                    if next.x.min - ticks.x.max < APART
                        && (ticks.first > self.cursor) == (next.first > self.cursor) =>
                {
                    ticks.x.max = next.x.max;
                    ticks.setter.take_if(|setter| Some(*setter) != next.setter);
                }
                _ => open.replace(next).into_iter().for_each(|done| self.ticks(scene, &done, height)),
            }
        }
        open.into_iter().for_each(|done| self.ticks(scene, &done, height));
    }

    fn ticks(&self, scene: &mut Scene, ticks: &Ticks, height: Rangef) {
        let x = Rangef::new(ticks.x.min.round() - 1.0, ticks.x.max.round() + 1.0);
        let color = self.dimmed_after_cursor(self.palette.lane(ticks.setter.unwrap_or(Lane::CLOCK)), ticks.first);
        if ticks.x.span() == 0.0 {
            let rect = Rect::from_x_y_ranges(x, height);
            scene.add(Shape::Block(rect), color, Target::Record(ticks.first));
            if let Some(setter) = ticks.setter
                && height.span() > 8.0
            {
                scene.slit(rect, setter, self.palette);
            }
        } else {
            let band = Rect::from_x_y_ranges(x, height.shrink(height.span() / 6.0));
            scene.add(
                Shape::Block(band),
                color.gamma_multiply(0.6),
                Target::Nearest(Lane::CLOCK, Kind::Advance.into()),
            );
        }
    }
}

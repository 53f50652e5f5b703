//! The ruler with its flags, the selected range, and the strip that shows the whole run.

use egui::{Align, Rangef, Rect, Vec2, pos2};

use super::alerts::fault_symbol;
use super::{Flag, Picture};
use crate::{Palette, Scale, Scene, Shape, Target, text_width, ticks};
use clockscope_analysis::{Finding, Severity};
use clockscope_trace::{Flags, Kind, Place, Pos, Trace};

impl Picture<'_> {
    pub(super) fn ruler(&self, scene: &mut Scene, bottom: f32) {
        let (palette, pixels, top) = (self.palette, self.scale.pixels, bottom - Self::RULER);
        for (x, label) in ticks(&self.scale) {
            let line = Rect::from_x_y_ranges(x.floor()..=x.floor() + 1.0, top + 3.0..=bottom);
            scene.draw(Shape::Block(line), palette.rule);
            if x + 5.0 >= pixels.min && x + 5.0 + text_width(&label) < pixels.max {
                scene.draw(Shape::Text(pos2(x + 5.0, top + 9.0), Align::Min, label), palette.faint);
            }
        }
        for y in [bottom, bottom + Self::CLOCK] {
            scene.draw(Shape::Block(Rect::from_x_y_ranges(pixels, y - 1.0..=y)), palette.rule);
        }
        let foot = |pos: Pos| pos2(self.scale.x_of(self.trace.place(pos)), bottom - 1.0);
        for finding in self.faults() {
            let symbol = fault_symbol(finding, foot(finding.record));
            scene.add(symbol, palette.severity(finding.severity), Target::Record(finding.record));
        }
        for flag in self.flags {
            match *flag {
                Flag::Bookmark(pos) | Flag::Difference(pos) if pos >= self.trace.len() => {}
                Flag::Bookmark(pos) => scene.add(Shape::Flag(foot(pos)), palette.link, Target::Record(pos)),
                Flag::Difference(pos) => {
                    scene.add(Shape::Diamond(foot(pos) - Vec2::Y * 6.0), palette.link, Target::Record(pos))
                }
            }
        }
    }

    pub(super) fn range_pixels(&self) -> Option<Rangef> {
        let range = self.range?.along(self.scale.axis, self.trace);
        let left = self.scale.x(range.from);
        Some(Rangef::new(left, self.scale.x(range.to).max(left + 1.0)))
    }

    pub(super) fn range_label(&self, scene: &mut Scene, y: f32) {
        let (Some(range), Some(x)) = (self.range, self.range_pixels()) else { return };
        let (text, pixels) = (range.describe(self.trace), self.scale.pixels);
        if x.intersects(pixels) {
            let room = pixels.shrink((text_width(&text) / 2.0 + 6.0).min(pixels.span() / 2.0));
            let at = pos2(room.clamp(x.intersection(pixels).center()), y);
            scene.draw(Shape::tag(at, Align::Center, text, self.palette.text), self.palette.selection);
        }
    }
}

/// A tick for everything notable in the whole run, which `scale` spans, and for each finding.
pub fn overview(trace: &Trace, findings: &[Finding], scale: &Scale, height: Rangef, palette: &Palette) -> Scene {
    let mut scene = Scene::default();
    let tick = |x: f32| Shape::Block(Rect::from_x_y_ranges(x.round() - 1.0..=x.round() + 2.0, height));
    let mut next = trace.notables(0..trace.len()).next();
    while let Some(pos) = next
        && scene.marks.len() < 2000
    {
        let record = trace.get(pos);
        let x = scale.x_of(Place::of(pos, &record));
        let color = match record.kind {
            Kind::Setting => palette.text,
            _ if record.kind == Kind::Hang || record.is(Flags::FAILED) => palette.red,
            _ => palette.amber,
        };
        scene.add(tick(x), color, Target::Record(pos));
        next = trace.next_notable(pos, scale.axis, scale.value_at(x.round() + 2.5));
    }
    for finding in findings.iter().take(200).rev() {
        if finding.severity != Severity::Note && finding.record < trace.len() {
            let x = scale.x_of(trace.place(finding.record));
            scene.add(tick(x), palette.severity(finding.severity), Target::Record(finding.record));
        }
    }
    scene
}

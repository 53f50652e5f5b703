//! Lays a trace out. The cost follows the pixels, not the records: each lane's summaries are swept
//! from one edge of the view to the other, and opened only where they are wide.

mod activity;
mod arrows;
mod clock;
mod events;
mod pen;
mod phases;

use std::collections::BTreeSet;

use egui::{Color32, Rangef, Rect, pos2};

use self::activity::ActivityLine;
pub use self::clock::overview;
use self::events::EventLine;
use self::pen::Pen;
use self::phases::PhaseLine;
use super::rows::Row;
use super::{Palette, Rows, Scale, Scene, Shape, Target};
use clockscope_trace::{Axis, Item, Kind, Kinds, Lane, Outcome, Place, Pos, Summary, Trace};

/// Everything that decides how the timeline looks.
pub struct Picture<'a> {
    pub trace: &'a Trace,
    pub comparison: Option<&'a Trace>,
    pub scale: Scale,
    pub palette: &'a Palette,
    /// What comes after it is dimmed.
    pub cursor: Pos,
    /// The playhead, which may be past the last record while the run sleeps or works.
    pub head: Option<i64>,
    pub selected: Option<Pos>,
    pub causes: &'a [Pos],
    pub flags: &'a [(Pos, Flag)],
}

/// Something marked on the ruler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Bookmark,
    Warning,
    Error,
    Difference,
}

/// A group of records narrower than this is drawn as density.
const GROUP_PIXELS: f32 = 12.0;

/// Up to this many records in view, over all lanes, every one is looked at.
const DETAILED_RECORDS: usize = 6000;

/// Up to this many notable records in a trace, each is worth placing to the pixel.
const RARE: usize = 500;

impl Picture<'_> {
    pub const RULER: f32 = 30.0;
    pub const CLOCK: f32 = 32.0;

    /// The ruler and the clock's lane, from `top` down. They stay put while the lanes scroll.
    pub fn header(&self, top: f32) -> Scene {
        let mut scene = Scene::default();
        let lane = Rangef::new(top + Self::RULER, top + Self::RULER + Self::CLOCK);
        self.backdrop(&mut scene, lane, true);
        self.ruler(&mut scene, lane.min);
        self.clock_lane(&mut scene, lane);
        self.highlights(&mut scene, |pos| (self.trace.get(pos).lane == Lane::CLOCK).then_some(lane.center()));
        scene
    }

    /// The participants' lanes that show between these heights.
    pub fn lanes(&self, rows: &Rows, screen: Rangef) -> Scene {
        let mut scene = Scene::default();
        self.backdrop(&mut scene, screen, false);
        let mut traffic = Some(BTreeSet::new());
        let budget = DETAILED_RECORDS / rows.within(screen).len().max(3);
        for row in rows.within(screen) {
            let rule = |y: f32| Shape::Block(Rect::from_x_y_ranges(self.scale.pixels, y - 1.0..=y));
            scene.add(rule(row.extent.max), self.palette.rule, Target::Nothing);
            if let Some(top) = row.ghost_top {
                let band = Rect::from_x_y_ranges(self.scale.pixels, top..=row.extent.max - 1.0);
                scene.add(Shape::Block(band), self.palette.grid.gamma_multiply(0.6), Target::Nothing);
            }
            let color = self.palette.lane(row.lane);
            self.lane(&mut Pen::new(&mut scene, self, self.trace, row, color, false), budget, &mut traffic);
            if let Some(other) = self.comparison
                && let Some(ghost) =
                    other.names.find_lane(self.trace.names.lane(row.lane)).and_then(|lane| row.ghost(lane))
            {
                self.lane(&mut Pen::new(&mut scene, self, other, ghost, color, true), budget / 2, &mut None);
            }
        }
        self.arrows(&mut scene, rows, &traffic.unwrap_or_default());
        self.highlights(&mut scene, |pos| {
            let record = self.trace.get(pos);
            rows.of(record.lane).map(|row| row.y_of(record.kind))
        });
        scene
    }

    /// `traffic` gathers the arrows to draw, and becomes `None` once there are too many.
    fn lane(&self, pen: &mut Pen<'_>, budget: usize, traffic: &mut Option<BTreeSet<Pos>>) {
        let (trace, Row { lane, .. }, axis) = (pen.trace, pen.row, self.scale.axis);
        let (from, to) = self.scale.ends();
        let range = trace.lane_range(lane, axis, from, to);
        let narrow =
            if trace.lane_len(lane, range.clone()) <= budget { -1 } else { self.scale.span_of(GROUP_PIXELS) as i64 };
        let mut activity = ActivityLine::entering(pen, range.start);
        let mut phases = PhaseLine::entering(pen, range.start);
        let mut events = EventLine::default();
        let pinpoint = if trace.notables().len() <= RARE { narrow.min(self.scale.span_of(1.0) as i64) } else { narrow };
        let is_wide = |group: &Summary| {
            group.last().on(axis) - group.first().on(axis)
                > if group.kinds.meets(Kinds::NOTABLE) { pinpoint } else { narrow }
        };
        for item in trace.sweep(lane, range.clone(), is_wide) {
            match item {
                Item::One(pos, record) => {
                    let x = self.scale.x_of(Place::of(pos, &record));
                    activity.record(pen, pos, &record, x);
                    phases.record(pen, pos, &record, x);
                    events.record(pos, &record, x);
                    if let Some(arrows) = traffic {
                        arrows.extend(arrows::opener(trace, pos, &record));
                        traffic.take_if(|arrows| arrows.len() > arrows::FEW);
                    }
                }
                Item::Group(group) => {
                    let x = Rangef::new(self.scale.x_of(group.first()), self.scale.x_of(group.last()));
                    activity.group(pen, &group, x);
                    phases.group(pen, &group, x);
                    events.group(pen, &group, x);
                    // Arrows for only some of the traffic would mislead.
                    traffic.take_if(|_| group.kinds.meets(arrows::TRAFFIC));
                }
            }
        }
        activity.finish(pen, range.end);
        phases.finish(pen, range.end);
        events.finish(pen);
    }

    /// Where a span that has not closed is drawn to.
    fn live_end(&self, trace: &Trace) -> f32 {
        if trace.outcome() == Outcome::Stalled {
            return self.scale.pixels.max + 8.0;
        }
        self.scale
            .x(trace.extent(self.scale.axis).max(self.head.filter(|_| std::ptr::eq(trace, self.trace)).unwrap_or(0)))
    }

    fn dimmed_after_cursor(&self, color: Color32, pos: Pos) -> Color32 {
        if pos > self.cursor { color.gamma_multiply(0.3) } else { color }
    }

    /// Grid lines; or on the steps axis, a band behind each simulated instant.
    fn backdrop(&self, scene: &mut Scene, height: Rangef, with_labels: bool) {
        let (from, to) = self.scale.ends();
        if self.scale.axis != Axis::Steps || self.scale.span_of(1.0) > 1.0 {
            for (x, _) in super::ticks(&self.scale) {
                scene.add(
                    Shape::Block(Rect::from_x_y_ranges(x.floor()..=x.floor() + 1.0, height)),
                    self.palette.grid,
                    Target::Nothing,
                );
            }
            return;
        }
        let places: Vec<Place> = (from.max(1) as Pos - 1..self.trace.len().min(to.max(0) as Pos + 2))
            .map(|pos| self.trace.place(pos))
            .collect();
        let half_step = (0.5 / self.scale.span_of(1.0)) as f32;
        for instant in places.chunk_by(|a, b| a.sim == b.sim) {
            let band = Rangef::new(
                self.scale.x_of(instant[0]) - half_step + 1.5,
                self.scale.x_of(instant[instant.len() - 1]) + half_step - 1.5,
            );
            scene.add(Shape::Block(Rect::from_x_y_ranges(band, height)), self.palette.grid, Target::Nothing);
            let (label, left) =
                (instant[0].sim.to_string(), (band.min + half_step + 8.0).max(self.scale.pixels.min + 4.0));
            if with_labels && left + super::text_width(&label) < band.max.min(self.scale.pixels.max) {
                scene.add(
                    Shape::Text(pos2(left, height.center()), egui::Align::Min, label),
                    self.palette.faint,
                    Target::Nothing,
                );
            }
        }
    }

    /// A ring around the selection, and lesser ones around its causes.
    fn highlights(&self, scene: &mut Scene, y_of: impl Fn(Pos) -> Option<f32>) {
        let causes = self.causes.iter().map(|pos| (*pos, self.palette.link, 6.0));
        for (pos, color, radius) in causes.chain(self.selected.map(|pos| (pos, self.palette.text, 7.0))) {
            let is_its_bar = |mark: &&super::Mark| {
                mark.target == Target::Record(pos)
                    && matches!(mark.shape, Shape::Bar(rect) | Shape::Hatched(rect, _) if rect.height() > 11.0)
            };
            let shape = match scene.marks.iter().find(is_its_bar) {
                Some(bar) => Some(Shape::Outline(bar.shape.bounds().expand(1.0))),
                // A phase with no bar has no length, and its extension or its end is marked in its place.
                None if self.selected != Some(pos) && self.trace.get(pos).kind == Kind::PhaseStart => None,
                None => y_of(pos).map(|y| Shape::Ring(pos2(self.scale.x_of(self.trace.place(pos)), y), radius)),
            };
            shape.into_iter().for_each(|shape| scene.add(shape, color, Target::Nothing));
        }
    }
}

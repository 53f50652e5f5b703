//! Lays a trace out. The cost follows the pixels, not the records: each lane's summaries are swept
//! from one edge of the view to the other, and opened only where they are wide.

mod activity;
mod alerts;
mod arrows;
mod clock;
mod events;
mod folded;
mod holds;
mod modes;
mod path;
mod pen;
mod phases;
mod requests;
mod ruler;
mod shading;

use std::collections::BTreeSet;

use egui::{Color32, Rangef, Rect, pos2};

use self::activity::ActivityLine;
use self::events::EventLine;
pub use self::holds::hold_at;
pub use self::path::{Column, part_name};
use self::pen::Pen;
use self::phases::PhaseLine;
pub use self::ruler::overview;

use crate::{Palette, Row, Rows, Scale, Scene, Selection, Shape, Slot, Study, Target};
use clockscope_analysis::{Finding, Requests};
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
    pub shows_cursor: bool,
    /// At the cursor.
    pub requests: Option<&'a Requests>,
    pub selected: Option<Pos>,
    pub causes: &'a [Pos],
    pub range: Option<Selection>,
    pub findings: &'a [Finding],
    pub flags: &'a [Flag],
    pub study: Option<&'a Study>,
    pub shows_path: bool,
    /// The lane that the next step of a paused program lets through.
    pub goes_next: Option<Lane>,
    /// [`Self::waited_for`], which the header and the lanes both need.
    pub columns: std::cell::OnceCell<Vec<Column>>,
}

/// Something marked on the ruler, besides the findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Bookmark(Pos),
    Difference(Pos),
}

/// Up to about this many records in view, over all lanes, every one is looked at.
const DETAILED_RECORDS: usize = 11_000;

/// A lane's name, labels and searches cost about as much as this many records.
const LANE_COST: usize = 150;

/// However many lanes there are, each may show this many.
const LEAST_DETAILED: usize = 160;

/// A little more than the records of the smallest summary.
const UNOPENED_RECORDS: f32 = 45.0;

/// Up to this many notable records in a trace, each is worth placing to the pixel.
const RARE: usize = 500;

/// How much each of the lanes in view may cost.
#[derive(Clone, Copy)]
struct Detail {
    records: usize,
    /// With more records than that, a group narrower than this is drawn as density.
    group_pixels: f32,
}

impl Detail {
    fn among(lanes: usize) -> Self {
        let (lanes_sharing, beyond_few) = (lanes.max(3), lanes.saturating_sub(3));
        let records = DETAILED_RECORDS.saturating_sub(LANE_COST * beyond_few) / lanes_sharing;
        Self { records: records.max(LEAST_DETAILED), group_pixels: (1.5 * lanes as f32).clamp(8.0, 24.0) }
    }

    /// For a lane with so many records across so many pixels. Were its smallest groups opened, all its records would be read.
    fn widest_group(self, records: usize, pixels: f32) -> f32 {
        self.group_pixels.max(pixels * UNOPENED_RECORDS / records as f32)
    }
}

impl<'a> Picture<'a> {
    pub const RULER: f32 = 28.0;
    pub const CLOCK: f32 = 50.0;

    /// A trace alone, with the cursor at its end.
    pub fn of(trace: &'a Trace, scale: Scale, palette: &'a Palette) -> Self {
        Self {
            trace,
            comparison: None,
            scale,
            palette,
            cursor: trace.len().saturating_sub(1),
            head: None,
            shows_cursor: false,
            requests: None,
            selected: None,
            causes: &[],
            range: None,
            findings: &[],
            flags: &[],
            study: None,
            shows_path: false,
            goes_next: None,
            columns: Default::default(),
        }
    }

    /// The ruler and the clock's lane, from `top` down. They stay put while the lanes scroll.
    pub fn header(&self, top: f32) -> Scene {
        let mut scene = Scene::default();
        let lane = Rangef::new(top + Self::RULER, top + Self::RULER + Self::CLOCK);
        self.backdrop(&mut scene, lane);
        self.range_label(&mut scene, lane.min + 10.0);
        self.ruler(&mut scene, lane.min);
        let has_band = self.modes(&mut scene, Rangef::new(lane.min + 2.0, lane.min + 17.0));
        let line = if has_band { Rangef::new(lane.min + 21.0, lane.max - 5.0) } else { lane.shrink(8.0) };
        self.clock_lane(&mut scene, line);
        self.highlights(
            &mut scene,
            |pos| if self.trace.get(pos).lane == Lane::CLOCK { Some(line.center()) } else { None },
        );
        self.finish(scene, Rangef::new(top + 17.0, lane.max))
    }

    /// The participants' lanes that show between these heights.
    pub fn lanes(&self, rows: &Rows, screen: Rangef) -> Scene {
        let mut scene = Scene::default();
        self.backdrop(&mut scene, screen);
        let mut traffic = Some(BTreeSet::new());
        let detail = Detail::among(rows.slots(screen).len() * if self.comparison.is_some() { 2 } else { 1 });
        let folded =
            rows.slots(screen).filter(|slot| matches!(slot, Slot::Group(group, _) if group.is_collapsed)).count();
        for slot in rows.slots(screen) {
            let bottom = slot.extent().max;
            match slot {
                Slot::Lane(row) => self.row(&mut scene, row, detail, &mut traffic),
                Slot::Group(group, extent) => self.heading(&mut scene, group, extent, folded::SEARCHES / folded.max(1)),
                // Whoever paints draws its chart.
                Slot::Track(..) => {}
            }
            scene
                .draw(Shape::Block(Rect::from_x_y_ranges(self.scale.pixels, bottom - 1.0..=bottom)), self.palette.rule);
        }
        if self.dims_work() {
            self.path_on_lanes(&mut scene, rows, screen);
        }
        self.arrows(&mut scene, rows, &traffic.unwrap_or_default());
        self.highlights(&mut scene, |pos| {
            let record = self.trace.get(pos);
            Some(rows.of(record.lane)?.y_of(record.kind))
        });
        self.finish(scene, screen)
    }

    fn finish(&self, mut scene: Scene, height: Rangef) -> Scene {
        if self.shows_cursor {
            let x = self.cursor_x();
            scene.draw(
                Shape::Line(pos2(x, height.min), pos2(x, height.max), 1.2),
                self.palette.text.gamma_multiply(0.8),
            );
        }
        scene.settle_labels(self.palette.canvas);
        scene
    }

    fn cursor_x(&self) -> f32 {
        self.scale.x(self.head.unwrap_or_else(|| self.trace.place(self.cursor).on(self.scale.axis)))
    }

    fn row(&self, scene: &mut Scene, row: Row, detail: Detail, traffic: &mut Option<BTreeSet<Pos>>) {
        let color = self.palette.lane(row.lane);
        if let Some(top) = row.ghost_top {
            let band = Rect::from_x_y_ranges(self.scale.pixels, top..=row.extent.max - 1.0);
            scene.draw(Shape::Block(band), self.palette.grid.gamma_multiply(0.6));
        }
        let mut pen = Pen::new(scene, self, self.trace, row, color, false);
        self.lane(&mut pen, detail, traffic);
        self.holds(&mut pen);
        self.standing_request(&mut pen);
        self.alerts(&mut pen);
        if let Some(other) = self.comparison
            && let Some(lane) = other.names.find_lane(self.trace.names.lane(row.lane))
            && let Some(ghost) = row.ghost(lane)
        {
            self.lane(&mut Pen::new(scene, self, other, ghost, color, true), detail, &mut None);
        }
    }

    /// `traffic` gathers the arrows to draw, and becomes `None` once there are too many.
    fn lane(&self, pen: &mut Pen<'_>, detail: Detail, traffic: &mut Option<BTreeSet<Pos>>) {
        let (trace, Row { lane, .. }, axis) = (pen.trace, pen.row, self.scale.axis);
        let (from, to) = self.scale.ends();
        let (mut range, mut narrow) = (trace.lane_range(lane, axis, from, to), -1);
        let records = trace.lane_len(lane, range.clone());
        if records > detail.records {
            let run = Rangef::new(self.scale.x(0), self.scale.x(trace.extent(axis))).intersection(self.scale.pixels);
            let widest = detail.widest_group(records, run.span());
            narrow = self.scale.span_of(widest) as i64;
            if widest > 2.0 * detail.group_pixels.min(12.0) {
                // The records before the first whole group and after the last are drawn one by one, so out of sight.
                range = trace.lane_range(lane, axis, from.saturating_sub(narrow), to.saturating_add(narrow));
            }
        }
        let mut activity = ActivityLine::entering(pen, range.clone());
        let mut phases = PhaseLine::entering(pen, range.start);
        let mut events = EventLine::default();
        let pinpoint = if trace.notable_count() <= RARE { narrow.min(self.scale.span_of(1.0) as i64) } else { narrow };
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
                    events.record(pen, pos, &record, x);
                    if let Some(arrows) = traffic {
                        arrows.extend(arrows::opener(trace, pos, &record));
                        traffic.take_if(|arrows| arrows.len() > arrows::FEW);
                    }
                }
                Item::Group(ref group) => {
                    let x = Rangef::new(self.scale.x_of(group.first()), self.scale.x_of(group.last()));
                    activity.group(pen, group, x);
                    phases.group(pen, group, x);
                    events.group(pen, group, x);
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
        let head = if std::ptr::eq(trace, self.trace) { self.head.unwrap_or(0) } else { 0 };
        self.scale.x(trace.extent(self.scale.axis).max(head))
    }

    fn dimmed_after_cursor(&self, color: Color32, pos: Pos) -> Color32 {
        if pos > self.cursor { color.gamma_multiply(pen::DIMMED) } else { color }
    }

    /// Grid lines, or on the steps axis a band behind each simulated instant; and the selected range.
    fn backdrop(&self, scene: &mut Scene, height: Rangef) {
        let mut block = |x: Rangef, color| scene.draw(Shape::Block(Rect::from_x_y_ranges(x, height)), color);
        match self.instants() {
            Some(instants) => instants.into_iter().for_each(|(band, _)| block(band, self.palette.grid)),
            None => {
                for (x, _) in crate::ticks(&self.scale) {
                    block(Rangef::new(x.floor(), x.floor() + 1.0), self.palette.grid);
                }
            }
        }
        if let Some(x) = self.range_pixels() {
            block(x, self.palette.link.gamma_multiply(0.13));
        }
    }

    /// A ring around the selection, and lesser ones around its causes.
    fn highlights(&self, scene: &mut Scene, y_of: impl Fn(Pos) -> Option<f32>) {
        let causes = self.causes.iter().map(|pos| (*pos, self.palette.link, 6.0));
        for (pos, color, radius) in causes.chain(self.selected.map(|pos| (pos, self.palette.text, 7.0))) {
            let is_its_bar = |mark: &&crate::Mark| {
                mark.target == Target::Record(pos)
                    && matches!(mark.shape, Shape::Bar(rect) | Shape::Hatched(rect, _) if rect.height() > 11.0)
            };
            match (scene.marks.iter().find(is_its_bar), y_of(pos)) {
                (Some(bar), _) => scene.draw(Shape::Outline(bar.shape.bounds().expand(1.0)), color),
                // A phase with no bar has no length, and its extension or its end is marked in its place.
                _ if self.selected != Some(pos) && self.trace.get(pos).kind == Kind::PhaseStart => {}
                (None, Some(y)) => {
                    scene.draw(Shape::Ring(pos2(self.scale.x_of(self.trace.place(pos)), y), radius), color)
                }
                (None, None) => {}
            }
        }
    }

    /// On the steps axis, once each record has a pixel: the stretch of each simulated instant, and its first record.
    fn instants(&self) -> Option<Vec<(Rangef, Place)>> {
        if self.scale.axis != Axis::Steps || self.scale.span_of(1.0) > 1.0 {
            return None;
        }
        let (from, to) = self.scale.ends();
        let shown = from.max(1) as Pos - 1..self.trace.len().min((to.max(0) as Pos).saturating_add(2));
        let places: Vec<Place> = shown.map(|pos| self.trace.place(pos)).collect();
        let reach = (0.5 / self.scale.span_of(1.0)) as f32 - 1.5;
        let band = |instant: &[Place]| {
            let x = Rangef::new(self.scale.x_of(instant[0]), self.scale.x_of(instant[instant.len() - 1]));
            (x.expand(reach), instant[0])
        };
        Some(places.chunk_by(|a, b| a.sim == b.sim).map(band).filter(|(x, _)| x.span() > 0.0).collect())
    }
}

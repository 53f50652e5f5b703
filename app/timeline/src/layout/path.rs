//! Whom the run waited for: on the clock's lane, and as the critical path through the others.

use std::ops::RangeInclusive;

use egui::{Rangef, Rect, pos2};

use super::Picture;
use super::pen::DIMMED;
use crate::{Rows, Scene, Shape, Target, text_width};
use clockscope_analysis::{CriticalPath, Part, Stretch};
use clockscope_trace::time::WallTime;
use clockscope_trace::{Axis, Lane, Names};

/// With more stretches in view than one to so many pixels, the path is too fine to join up.
const JOINED_PIXELS: f32 = 4.0;

/// A stretch at least this wide is drawn as itself. Narrower ones are pooled, and drawn as a stack of shares.
const OWN_PIXELS: f32 = 5.0;

/// A pool is at least this wide, the wider the more lanes share it, and has at least this many stretches, so that where it happens to cut a
/// regular run's cycle makes no visible difference.
const POOL_PIXELS: RangeInclusive<f32> = 16.0..=40.0;
const POOL_STRETCHES: usize = 48;

/// A pool of this many may be cut short, to where it is quick to add up.
const ROUNDED_FROM: usize = 2 * POOL_STRETCHES;

/// Up to this many narrow stretches between two wide ones are still drawn in their order.
const IN_ORDER: usize = 3;

/// A part's share of some pixels' time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub x: Rangef,
    pub part: Part,
    /// Its place in the stack, from 0 at the bottom to 1 at the top.
    pub share: Rangef,
}

pub fn part_name(part: Part, names: &Names) -> &str {
    match part {
        Part::Work(lane) => names.lane(lane),
        Part::Coordination => "coordination",
        Part::Pacing => "the real clock",
        Part::Startup => "starting up",
        Part::Unexplained => "something not recorded",
        Part::Held => "your pause",
    }
}

impl Picture<'_> {
    /// Only wall time has waiting in it.
    fn path(&self) -> Option<&CriticalPath> {
        if self.scale.axis == Axis::Wall { self.study?.path() } else { None }
    }

    /// What the clock's lane is called, which depends on what it shows.
    pub fn clock_name(&self) -> &'static str {
        if self.path().is_some() { "waited for" } else { "clock" }
    }

    pub(super) fn dims_work(&self) -> bool {
        self.shows_path && self.path().is_some()
    }

    pub fn waited_for(&self) -> &[Column] {
        self.columns.get_or_init(|| self.path().map(|path| self.columns_along(path)).unwrap_or_default())
    }

    fn columns_along(&self, path: &CriticalPath) -> Vec<Column> {
        let (scale, mut columns) = (&self.scale, Vec::new());
        let (mut from, end) = (WallTime(scale.ends().0.max(0)), WallTime(scale.ends().1));
        let x = |from: WallTime, to: WallTime| Rangef::new(scale.x(from.0).round(), scale.x(to.0).round());
        let is_wide = |one: &Stretch| (one.to - one.from).0 as f64 >= scale.span_of(OWN_PIXELS);
        let pool_pixels = egui::remap_clamp(self.trace.names.lane_count() as f32, 8.0..=48.0, POOL_PIXELS);
        while from < end {
            let next: Vec<Stretch> = path.between(from, end).take(POOL_STRETCHES).collect();
            let narrow = next.iter().position(is_wide).unwrap_or(next.len());
            let Some(last) = next.last().filter(|last| last.to > from) else { break };
            if narrow <= IN_ORDER {
                let wide = next[narrow..].iter().take_while(|one| is_wide(one)).count();
                for one in &next[..narrow + wide] {
                    columns.push(Column { x: x(from, one.to.min(end)), part: one.part, share: Rangef::new(0.0, 1.0) });
                    from = one.to;
                }
                continue;
            }
            let mut to = next[narrow - 1].to.min(end);
            let least = WallTime(from.0.saturating_add(scale.span_of(pool_pixels) as i64)).min(end);
            if narrow == next.len() && last.to < least {
                // It ends with a whole stretch, and before one that is wide.
                to = match path.between(from, least).next_back() {
                    Some(cut) if is_wide(&cut) => cut.from,
                    cut => cut.map_or(least, |cut| cut.to.min(end)),
                };
                if to < end && path.count_between(from, to) >= ROUNDED_FROM {
                    to = path.round_end(from, to);
                }
            }
            let mut parts = path.parts_of(from, to);
            parts.sort_unstable();
            let (all, mut below) = (parts.iter().map(|(_, time)| time.0).sum::<i64>().max(1) as f32, 0.0);
            for (part, time) in parts {
                let share = Rangef::new(below, below + time.0 as f32 / all);
                columns.push(Column { x: x(from, to), part, share });
                below = share.max;
            }
            from = to.max(last.to.min(next[narrow - 1].to));
        }
        columns.retain(|column| column.x.span() > 0.0);
        columns
    }

    pub(super) fn waited_lane(&self, scene: &mut Scene, height: Rangef) {
        let dimmed_from = self.dimmed_from();
        for column in self.waited_for() {
            self.column(scene, column, height);
            let name = part_name(column.part, &self.trace.names);
            let has_room = column.share.span() == 1.0 && text_width(name).max(16.0) + 8.0 < column.x.span();
            if has_room && column.x.max <= dimmed_from {
                let (at, text) = (pos2(column.x.center(), height.center()), name.to_owned());
                match column.part {
                    // On a plate of its own colour, so that no slit runs through the name.
                    Part::Work(lane) => scene
                        .draw(Shape::tag(at, egui::Align::Center, text, self.palette.canvas), self.palette.lane(lane)),
                    _ => scene.draw(Shape::Caption(at, text), self.palette.text),
                }
            }
        }
    }

    /// The columns of some lanes alone.
    pub(super) fn columns_of(&self, scene: &mut Scene, height: Rangef, is_wanted: impl Fn(Lane) -> bool) {
        for column in self.waited_for() {
            if matches!(column.part, Part::Work(lane) if is_wanted(lane)) {
                self.column(scene, column, height);
            }
        }
    }

    fn column(&self, scene: &mut Scene, column: &Column, height: Rangef) {
        let (Column { x, part, share }, color) = (*column, self.palette.part(column.part));
        let height = Rangef::new(height.max - share.max * height.span(), height.max - share.min * height.span());
        let split = x.clamp(self.dimmed_from().round());
        for (x, color) in
            [(Rangef::new(x.min, split), color), (Rangef::new(split, x.max), color.gamma_multiply(DIMMED))]
        {
            if x.span() > 0.0 {
                scene.add(Shape::Block(Rect::from_x_y_ranges(x, height)), color, Target::Waited(part));
            }
        }
        if let Part::Work(lane) = part
            && share.span() == 1.0
        {
            scene.slit(Rect::from_x_y_ranges(x, height), lane, self.palette);
        }
    }

    /// Where on screen what comes after the cursor begins.
    pub(super) fn dimmed_from(&self) -> f32 {
        if self.cursor + 1 >= self.trace.len() { f32::INFINITY } else { self.cursor_x() }
    }

    pub(super) fn path_on_lanes(&self, scene: &mut Scene, rows: &Rows, screen: Rangef) {
        let (Some(path), (from, to)) = (self.path(), self.scale.ends()) else { return };
        let (from, to) = (WallTime(from), WallTime(to));
        let pixels_each = self.scale.pixels.span() / path.count_between(from, to) as f32;
        if pixels_each < JOINED_PIXELS {
            for column in self.waited_for() {
                if let Part::Work(lane) = column.part
                    && let Some(row) = rows.of(lane)
                    && screen.intersects(row.extent)
                {
                    let share = Rangef::new(0.0, column.share.span());
                    self.column(scene, &Column { share, ..*column }, row.bar());
                }
            }
            return;
        }
        // The closer the joins, the fainter, or they would hide the work.
        let (ink, mut last) = (self.palette.text.gamma_multiply((pixels_each / 40.0).clamp(0.25, 0.85)), None::<Rect>);
        for stretch in path.between(from, to) {
            let Part::Work(lane) = stretch.part else { continue };
            let Some(row) = rows.of(lane) else {
                last = None;
                continue;
            };
            let left = self.scale.x(stretch.from.0).round();
            let x = Rangef::new(left, self.scale.x(stretch.to.0).round().max(left + 1.0));
            let (bar, color) = (Rect::from_x_y_ranges(x, row.bar()), self.palette.lane(lane));
            let color = if x.min >= self.dimmed_from() { color.gamma_multiply(DIMMED) } else { color };
            scene.add(Shape::Block(bar), color, Target::Waited(stretch.part));
            if bar.width() > 24.0 {
                scene.draw(Shape::Outline(bar.shrink(1.0)), ink);
            }
            if let Some(earlier) = last.replace(bar) {
                let ends = match bar.top() - earlier.top() {
                    1.0.. => [earlier.right_bottom(), bar.left_top()],
                    ..-1.0 => [earlier.right_top(), bar.left_bottom()],
                    // Within one lane, a join across a hair's gap would only speckle the bar.
                    _ if bar.left() - earlier.right() < 4.0 => continue,
                    _ => [earlier.right_center(), bar.left_center()],
                };
                scene.draw(Shape::Line(ends[0], ends[1], 1.0), ink);
            }
        }
    }
}

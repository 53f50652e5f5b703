//! Whom the run waited for: on the clock's lane, and as the critical path through the others.

use egui::{Rangef, Rect, pos2};

use super::Picture;
use super::pen::DIMMED;
use crate::{Rows, Scene, Shape, Target, text_width};
use clockscope_analysis::{CriticalPath, Part};
use clockscope_trace::time::WallTime;
use clockscope_trace::{Axis, Lane, Names};

/// With more stretches in view than one to so many pixels, the path is too fine to join up.
const JOINED_PIXELS: f32 = 4.0;

/// Pixels in a row, in each of which the run waited mostly for the same part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub x: Rangef,
    pub part: Part,
}

pub fn part_name(part: Part, names: &Names) -> &str {
    match part {
        Part::Work(lane) => names.lane(lane),
        Part::Coordination => "coordination",
        Part::Pacing => "the real clock",
        Part::Startup => "starting up",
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
        self.columns.get_or_init(|| {
            let mut columns: Vec<Column> = Vec::new();
            let Some(path) = self.path() else { return columns };
            let pixels = self.scale.pixels;
            let lefts = (pixels.min.floor() as i32..pixels.max.ceil() as i32).map(|left| left as f32);
            let lefts = lefts.skip_while(|left| self.scale.value_at(left + 1.0) <= 0);
            let range = |left: f32| {
                let (from, to) = (self.scale.value_at(left), self.scale.value_at(left + 1.0));
                (WallTime(from), WallTime(to.max(from.saturating_add(1))))
            };
            for (left, part) in lefts.clone().zip(path.most_of_each(lefts.map(range))) {
                match (part, columns.last_mut()) {
                    (None, _) => {}
                    (Some(part), Some(last)) if last.part == part && last.x.max == left => last.x.max += 1.0,
                    (Some(part), _) => columns.push(Column { x: Rangef::new(left, left + 1.0), part }),
                }
            }
            columns
        })
    }

    pub(super) fn waited_lane(&self, scene: &mut Scene, height: Rangef) {
        let dimmed_from = self.dimmed_from();
        for column in self.waited_for() {
            self.column(scene, column, height);
            let name = part_name(column.part, &self.trace.names);
            if column.x.span() > 24.0 && text_width(name) + 8.0 < column.x.span() && column.x.max <= dimmed_from {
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
        let (Column { x, part }, color) = (*column, self.palette.part(column.part));
        let split = x.clamp(self.dimmed_from().round());
        for (x, color) in
            [(Rangef::new(x.min, split), color), (Rangef::new(split, x.max), color.gamma_multiply(DIMMED))]
        {
            if x.span() > 0.0 {
                scene.add(Shape::Block(Rect::from_x_y_ranges(x, height)), color, Target::Waited(part));
            }
        }
        if let Part::Work(lane) = part {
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
                    self.column(scene, column, row.bar());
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
                    _ => [earlier.right_center(), bar.left_center()],
                };
                scene.draw(Shape::Line(ends[0], ends[1], 1.0), ink);
            }
        }
    }
}

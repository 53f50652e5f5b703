//! Where the gate kept a lane of a real program back, and the lane that it is holding at the cursor.

use egui::{Align, Color32, Rangef, Rect, pos2};

use super::Picture;
use super::alerts::beside;
use super::pen::Pen;
use crate::Shape;
use clockscope_analysis::Part;
use clockscope_trace::{Axis, Flags, Kind, Kinds, Lane, Pos, Record, Trace};

/// A hold lasts until the lane's next record of one of these kinds.
const RELEASES: Kinds = Kinds::of(&[Kind::Grant, Kind::Call, Kind::Leave]);

/// With more in a lane's view, as under real time, most are too narrow to draw.
const MOST_HOLDS: usize = 200;

/// The `Hold` that a lane is under just after the record at `pos`.
pub fn hold_at(trace: &Trace, lane: Lane, pos: Pos) -> Option<(Pos, Record)> {
    if !trace.lane_kinds(lane).has(Kind::Hold) {
        return None;
    }
    let last = trace.find(lane, 0..pos + 1, RELEASES.union(Kind::Hold.into())).next_back();
    last.filter(|(_, record)| record.kind == Kind::Hold)
}

impl Picture<'_> {
    pub(super) fn holds(&self, pen: &mut Pen<'_>) {
        let (trace, lane) = (self.trace, pen.row.lane);
        if !trace.lane_kinds(lane).has(Kind::Hold) {
            return;
        }
        if !pen.is_on(Axis::Simulated) {
            let (from, to) = self.scale.ends();
            let range = trace.lane_range(lane, self.scale.axis, from, to);
            let entering = range.start.checked_sub(1).and_then(|before| hold_at(trace, lane, before));
            let holds: Vec<_> =
                entering.into_iter().chain(trace.find(lane, range, Kind::Hold)).take(MOST_HOLDS).collect();
            if holds.len() < MOST_HOLDS {
                holds.into_iter().for_each(|(pos, hold)| stretch(pen, pos, &hold));
            } else {
                self.long_holds(lane).into_iter().for_each(|(pos, hold)| stretch(pen, pos, &hold));
            }
        }
        let Some((pos, hold)) = hold_at(trace, lane, self.cursor).filter(|_| self.shows_cursor) else { return };
        if pen.is_on(Axis::Simulated) {
            self.step_to_come(pen, pos, &hold);
        }
        if !hold.is(Flags::REAL) {
            self.held_tag(pen, pos, &hold);
        }
    }

    /// Among very many, those that the whole run waited for.
    fn long_holds(&self, lane: Lane) -> Vec<(Pos, Record)> {
        let pauses = self.waited_for().iter().filter(|column| column.part == Part::Held && column.share.span() == 1.0);
        let hold_in = |column: &super::Column| {
            let middle = self.scale.value_at(column.x.center());
            hold_at(self.trace, lane, self.trace.first_beyond(Axis::Wall, middle).checked_sub(1)?)
        };
        let mut holds: Vec<_> = pauses.filter_map(hold_in).collect();
        holds.dedup_by_key(|(pos, _)| *pos);
        holds
    }

    /// From the lane's last step to the one that it is held before.
    fn step_to_come(&self, pen: &mut Pen<'_>, pos: Pos, hold: &Record) {
        let turns = Kinds::of(&[Kind::Grant, Kind::Return]);
        let last = self.trace.find(pen.row.lane, 0..pos, turns).next_back();
        let (to, y) = (self.scale.x(hold.value), pen.row.line);
        let x = Rangef::new(last.map_or(to, |(last, _)| pen.x_of(last)), to - 5.0).intersection(self.scale.pixels);
        if x.span() > 0.0 {
            pen.mark(Shape::Dashed(pos2(x.min, y), pos2(x.max, y)), pen.color, pos);
        }
        if self.scale.pixels.contains(to) {
            pen.mark(Shape::Dot(pos2(to, y), if pen.row.is_compact { 3.0 } else { 4.5 }), pen.color, pos);
        }
    }

    fn held_tag(&self, pen: &mut Pen<'_>, pos: Pos, hold: &Record) {
        let x = if pen.is_on(Axis::Simulated) { self.scale.x(hold.value) } else { self.cursor_x() };
        if !self.scale.pixels.contains(x) {
            return;
        }
        let (text, plate, ink) = match self.goes_next == Some(pen.row.lane) {
            true => ("held; goes next", pen.color, self.palette.canvas),
            false => ("held", self.palette.control, pen.color),
        };
        let y = pen.row.line.min(pen.row.ghost_top.unwrap_or(pen.row.extent.max) - 10.0);
        pen.mark(beside(Rangef::point(x).expand(6.0), y, self.scale.pixels, text, ink), plate, pos);
    }
}

fn stretch(pen: &mut Pen<'_>, pos: Pos, hold: &Record) {
    let release = pen.trace.find(pen.row.lane, pos..pen.trace.len(), RELEASES).next();
    let x = Rangef::new(pen.x_of(pos), release.map_or(pen.live_end, |(release, _)| pen.x_of(release)));
    if x.span() < 4.0 {
        return;
    }
    let (x, faint) = (pen.clipped(x, 1.0), pen.palette.faint);
    if hold.is(Flags::REAL) {
        return pen.mark(Shape::Dashed(pos2(x.min, pen.row.line), pos2(x.max, pen.row.line)), faint, pos);
    }
    let bar = Rect::from_x_y_ranges(x, pen.row.bar());
    pen.mark(Shape::Hatched(bar, Color32::TRANSPARENT), faint.gamma_multiply(0.45), pos);
    if let Some((release, _)) = release
        && x.span() > 110.0
        && pen.has_labels()
    {
        let text = format!("held {}", pen.trace.get(release).wall - hold.wall);
        pen.mark(Shape::tag(bar.center(), Align::Center, text, faint), pen.palette.canvas, pos);
    }
}

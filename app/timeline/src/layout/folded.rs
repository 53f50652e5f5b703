//! The work of many lanes as one: a collapsed group, or the instances of one name.

use egui::{Rangef, Rect};

use super::Picture;
use super::shading::TURNS;
use crate::{Group, Scene, Shape, Target};
use clockscope_trace::{Axis, Kinds, Lane};

/// Each member costs a search for each column, and all the groups in view share this many.
pub(super) const SEARCHES: usize = 1200;
const NARROWEST: f32 = 8.0;
const FEWEST_COLUMNS: usize = 6;

impl Picture<'_> {
    /// A column's height is the members' work in it, against that of the tallest column in view.
    /// Returns whether it was drawn, which for a group of very many it is not.
    pub(super) fn folded_work(&self, scene: &mut Scene, group: &Group, height: Rangef, searches: usize) -> bool {
        let end = self.scale.x(self.trace.extent(self.scale.axis));
        let run = Rangef::new(self.scale.x(0), end + 1.0).intersection(self.scale.pixels);
        let columns = (searches / group.members.len()).min((run.span() / NARROWEST) as usize);
        if columns < FEWEST_COLUMNS {
            return false;
        }
        let edges: Vec<f32> = (0..=columns).map(|edge| egui::lerp(run, edge as f32 / columns as f32).round()).collect();
        let work_before = |x: &f32| {
            let value = self.scale.value_at(*x);
            group.members.iter().map(|lane| self.work_before(*lane, value)).fold(0, i64::saturating_add)
        };
        let sums: Vec<i64> = edges.iter().map(work_before).collect();
        let tallest = sums.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0).max(1);
        let (first, color) = (group.members[0], self.palette.lane(group.members[0]));
        for (x, work) in edges.windows(2).zip(sums.windows(2)).filter(|(_, work)| work[1] > work[0]) {
            let top = height.max - (height.span() * (work[1] - work[0]) as f32 / tallest as f32).max(1.0);
            let color = color.gamma_multiply(if x[0] >= self.dimmed_from() { 0.25 } else { 0.75 });
            let column = Rect::from_x_y_ranges(x[0]..=x[1], top..=height.max);
            scene.add(Shape::Block(column), color, Target::Nearest(first, TURNS));
        }
        true
    }

    /// In nanoseconds; or where there is no wall time, in records.
    fn work_before(&self, lane: Lane, value: i64) -> i64 {
        let (trace, axis) = (self.trace, self.scale.axis);
        let pos = trace.lane_range(lane, axis, value, value).start;
        if trace.extent(Axis::Wall) == 0 {
            return trace.lane_len(lane, 0..pos) as i64;
        }
        let state = trace.state_before(lane, pos);
        let is_in_a_step = axis == Axis::Wall && state.activity.holds_the_clock();
        let last = if is_in_a_step { trace.find(lane, 0..pos, Kinds::ALL).next_back() } else { None };
        state.busy.0 + last.map_or(0, |(_, record)| value.min(trace.extent(axis)) - record.wall.0)
    }
}

//! Messages, asks and answers, as arrows between lanes: all when few are in view, else the selection's.

use std::collections::BTreeSet;

use egui::pos2;

use super::Picture;
use crate::{Rows, Scene, Shape, Target};
use clockscope_trace::{Axis, Flags, Kind, Kinds, Pos, Record, Trace, Traits};

pub(super) const FEW: usize = 90;

pub(super) const TRAFFIC: Kinds =
    Kinds::of(&[Kind::Send, Kind::Recv, Kind::Read, Kind::Ask, Kind::Answer, Kind::Schedule, Kind::Call]);

/// The record at the tail of the arrow that this one is an end of.
#[inline]
pub(super) fn opener(trace: &Trace, pos: Pos, record: &Record) -> Option<Pos> {
    match record.kind {
        Kind::Send | Kind::Ask | Kind::Answer | Kind::Call => Some(pos),
        // One value may have many readers, so the read stands for the arrow.
        Kind::Read if !record.is(Flags::AGAIN) => Some(pos),
        Kind::Arrive | Kind::Recv | Kind::AskArrived => record.cause,
        // With no grants to show, what scheduled what is the picture.
        Kind::Schedule if !trace.traits().contains(Traits::GRANTS) => Some(pos),
        Kind::Event if !trace.traits().contains(Traits::GRANTS) => {
            record.cause.filter(|cause| trace.get(*cause).kind == Kind::Schedule)
        }
        _ => None,
    }
}

/// Whether arrows at these places mostly lie too close to be followed. Those that leave together count as one.
fn is_a_thicket(places: impl Iterator<Item = f32> + Clone) -> bool {
    let columns = |width: f32| places.clone().map(|x| (x / width) as i32).collect::<BTreeSet<_>>().len();
    let taken = columns(3.0);
    taken > 6 && 2 * taken > 5 * columns(18.0)
}

impl Picture<'_> {
    pub(super) fn arrows(&self, scene: &mut Scene, rows: &Rows, traffic: &BTreeSet<Pos>) {
        let chain = self.selected.iter().chain(self.causes);
        let mut lit: BTreeSet<Pos> = chain.filter_map(|pos| opener(self.trace, *pos, &self.trace.get(*pos))).collect();
        if let Some(event) = self.selected.filter(|_| !self.trace.traits().contains(Traits::GRANTS)) {
            let scheduled =
                (event + 1..self.trace.len()).take(FEW).filter(|pos| self.trace.get(*pos).cause == Some(event));
            lit.extend(scheduled.filter(|pos| self.trace.get(*pos).kind == Kind::Schedule));
        }
        // Among the joins of the critical path, other arrows would only confuse.
        let traffic = if self.dims_work() { &lit } else { traffic };
        let arrows: Vec<_> = traffic.union(&lit).filter_map(|pos| Some((*pos, self.arrow(rows, *pos)?))).collect();
        // The more there are, the fainter, so that they never outweigh the work.
        let plain =
            self.palette.faint.gamma_multiply(egui::remap_clamp(arrows.len() as f32, 12.0..=FEW as f32, 0.7..=0.3));
        let is_a_thicket = is_a_thicket(arrows.iter().map(|(_, shape)| shape.bounds().center().x));
        for (pos, shape) in arrows.into_iter().filter(|(pos, _)| !is_a_thicket || lit.contains(pos)) {
            let color = if lit.contains(&pos) { self.palette.link } else { plain };
            scene.add(shape, self.dimmed_after_cursor(color, pos), Target::Record(pos));
        }
    }

    fn arrow(&self, rows: &Rows, pos: Pos) -> Option<Shape> {
        let (trace, record) = (self.trace, self.trace.get(pos));
        let effect = |lane, cause, kind: Kind| trace.effects(lane, cause, kind).next().map(|(pos, _)| pos);
        let arrival =
            |cause, kind| if record.is(Flags::DELAYED) { effect(record.peer, cause, kind) } else { Some(pos) };
        let (tail, head, to_lane) = match record.kind {
            // In simulated time what matters is when it was read; in wall time, when it came.
            Kind::Send if self.scale.axis != Axis::Wall || !trace.traits().contains(Traits::MASTER_CLOCK) => {
                (pos, effect(record.peer, pos, Kind::Recv).or_else(|| arrival(pos, Kind::Arrive)), record.peer)
            }
            Kind::Send => (pos, arrival(pos, Kind::Arrive), record.peer),
            Kind::Read => (record.cause?, Some(pos), record.lane),
            Kind::Ask => (pos, arrival(pos, Kind::AskArrived), record.peer),
            Kind::Answer => (pos, arrival(record.cause?, Kind::AnswerArrived), record.peer),
            Kind::Call if self.scale.axis != Axis::Simulated => (pos, Some(pos), record.lane),
            Kind::Schedule => (record.cause?, Some(effect(record.lane, pos, Kind::Event)?), record.lane),
            _ => return None,
        };
        let from_lane = if record.kind == Kind::Call { record.peer } else { trace.get(tail).lane };
        let (from_row, to_row) = (rows.of(from_lane)?, rows.of(to_lane)?);
        let (from_y, to_y) = if record.kind == Kind::Schedule || !trace.traits().contains(Traits::GRANTS) {
            (from_row.events, to_row.events)
        } else {
            (from_row.line, to_row.line)
        };
        let from = pos2(self.scale.x_of(trace.place(tail)), from_y);
        let Some(head) = head else {
            // Still on its way.
            return Some(Shape::Dashed(
                from,
                pos2(self.live_end(trace).min(self.scale.pixels.max).max(from.x), from_y.midpoint(to_y)),
            ));
        };
        let to = pos2(self.scale.x_of(trace.place(head)), to_y);
        // An answer that takes no simulated time would only cover its own ask.
        if record.kind == Kind::Answer && self.scale.axis == Axis::Simulated && to.x - from.x < 4.0
            || from.distance(to) < 16.0
        {
            return None;
        }
        if record.kind == Kind::Schedule && from_y == to_y {
            // Along its own lane it would run through the names, so it goes beneath them.
            return Some(Shape::Arrow(pos2(from.x, from_row.line), pos2(to.x, from_row.line)));
        }
        if self.scale.axis != Axis::Simulated && from_y == from_row.line && from_lane != to_lane {
            // From the edge of one bar of work to that of the other, and over neither.
            let [tail, head] = [from_row, to_row].map(|row| row.bar().expand(1.0));
            let (from_y, to_y) = if from_y < to_y { (tail.max, head.min) } else { (tail.min, head.max) };
            return Some(Shape::Arrow(pos2(from.x, from_y), pos2(to.x, to_y)));
        }
        let inset = (to - from).normalized() * 5.0;
        Some(Shape::Arrow(from + inset, to - inset))
    }
}

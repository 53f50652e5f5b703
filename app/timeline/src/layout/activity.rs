//! A lane's lowest line: work, blocks, requests and answers.

use std::ops::Range;

use egui::{Rangef, Rect, pos2};

use super::pen::{Pen, Strip};
use super::shading::{Shading, TURNS};
use crate::Shape;
use clockscope_analysis::Caller;
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Activity, Axis, Flags, Kind, Kinds, LaneState, Pos, Record, RecordView, Summary, Traits};

const CHANGES: Kinds = TURNS.union(Kinds::of(&[
    Kind::Return,
    Kind::GrantArrived,
    Kind::RequestSent,
    Kind::Sync,
    Kind::Synced,
    Kind::Await,
    Kind::Awaited,
    Kind::Hang,
    Kind::Leave,
]));

/// Markers and hops closer than this would run into each other.
const MARKER_ROOM: f32 = 8.0;

/// Where the present activity began.
#[derive(Clone, Copy)]
struct Since {
    x: f32,
    pos: Pos,
    /// Unknown after a group.
    record: Option<Record>,
}

pub(super) struct ActivityLine {
    state: LaneState,
    wall: WallTime,
    since: Since,
    /// Where the ask being answered reached this lane.
    answering_since: Option<f32>,
    last_marker: f32,
    last_sync: f32,
    work: Shading,
    /// Hops, markers and answers that are too close to tell apart.
    crowd: Strip,
}

impl ActivityLine {
    pub fn entering(pen: &Pen<'_>, range: Range<Pos>) -> Self {
        let first = range.start;
        let before = pen.trace.find(pen.row.lane, 0..first, CHANGES).next_back();
        let last = pen.trace.find(pen.row.lane, 0..first, Kinds::ALL).next_back();
        Self {
            state: pen.trace.state_before(pen.row.lane, first),
            wall: last.map_or(WallTime::ZERO, |(_, record)| record.wall),
            since: match before {
                Some((pos, record)) => Since { x: pen.x_of(pos), pos, record: Some(record) },
                None => Since { x: f32::MIN, pos: 0, record: None },
            },
            answering_since: None,
            last_marker: f32::MIN,
            last_sync: f32::MIN,
            work: Shading::of(pen, range),
            crowd: Strip::default(),
        }
    }

    #[inline]
    pub fn record(&mut self, pen: &mut Pen<'_>, pos: Pos, record: &Record, x: f32) {
        if CHANGES.has(record.kind) {
            self.close(pen, x, Some((pos, record)));
            self.since = Since { x, pos, record: Some(*record) };
        } else if record.kind == Kind::AskArrived {
            self.answering_since.get_or_insert(x);
        } else if record.kind == Kind::Answer {
            self.answer(pen, pos, record, x);
        } else if pen.is_on(Axis::Steps) && pen.scale.span_of(5.0) < 1.0 && pen.row.y_of(record.kind) == pen.row.line {
            let tick = Rect::from_x_y_ranges(x - 1.0..=x + 1.0, pen.row.bar().expand(2.0));
            pen.mark(Shape::Bar(tick), pen.palette.faint, pos);
        }
        self.state.fold(record, record.wall - self.wall);
        self.wall = record.wall;
    }

    pub fn group(&mut self, pen: &mut Pen<'_>, group: &Summary, x: Rangef) {
        if group.kinds.meets(CHANGES) {
            let (first, last) = (group.first(), group.last());
            self.close(pen, x.min, None);
            if pen.is_on(Axis::Simulated) {
                self.crowded(pen, x, first.pos, TURNS);
            } else if pen.own_work.is_none() {
                let lead_in = if self.state.activity.holds_the_clock() { first.wall - self.wall } else { Span::ZERO };
                let worked = group.after.busy - self.state.busy - lead_in;
                let share = worked.0 as f32 / (last.wall - first.wall).0.max(1) as f32;
                self.work.group(pen, x, share, first.pos);
            }
            self.since = Since { x: x.max, pos: last.pos, record: None };
        }
        (self.state, self.wall) = (group.after, group.last().wall);
    }

    pub fn finish(&mut self, pen: &mut Pen<'_>, beyond: Pos) {
        match pen.trace.find(pen.row.lane, beyond..pen.trace.len(), CHANGES).next() {
            Some((pos, record)) => self.close(pen, pen.x_of(pos), Some((pos, &record))),
            None if self.state.activity == Activity::Hung || pen.is_stuck && self.state.activity.holds_the_clock() => {
                self.hang(pen, pen.scale.pixels.max + 8.0)
            }
            None => self.close(pen, pen.live_end, None),
        }
        if let Some(work) = pen.own_work
            && !pen.is_on(Axis::Simulated)
        {
            self.between_calls(pen, work);
        }
        self.work.finish(pen);
    }

    /// Draws the present activity as far as `x`, where `next` ends it.
    fn close(&mut self, pen: &mut Pen<'_>, x: f32, next: Option<(Pos, &Record)>) {
        let Since { x: from, pos, record } = self.since;
        let span = Rangef::new(from, x.max(from));
        match self.state.activity {
            Activity::Absent | Activity::Gone => {}
            Activity::Hung => self.hang(pen, x),
            Activity::Waiting if record.is_some_and(|record| record.kind == Kind::Return) => {}
            Activity::Waiting => self.request(pen, x, next),
            Activity::Blocked if span.span() >= 5.0 => {
                let rect = Rect::from_x_y_ranges(pen.clipped(span, 5.0), pen.row.bar());
                pen.mark(Shape::Hatched(rect, pen.color.gamma_multiply(0.25)), pen.color, pos);
            }
            // A sync takes no simulated time, but shows that strict timing was at work here.
            Activity::Blocked
                if pen.is_on(Axis::Simulated) && record.is_some_and(|record| record.kind == Kind::Sync) =>
            {
                if pen.has_labels() && from - self.last_sync > 16.0 {
                    pen.mark(Shape::sync(pos2(from, pen.row.line)), pen.color, pos);
                    self.last_sync = from;
                }
            }
            // A call takes its lane from one time to another, as a request does.
            _ if pen.is_on(Axis::Simulated) && next.is_some_and(|(_, next)| next.kind == Kind::Return) => {
                self.hop(pen, span, pos)
            }
            _ if pen.is_on(Axis::Simulated) && span.span() < 4.0 => {}
            _ if pen.is_on(Axis::Simulated) => {
                pen.span(pen.clipped(span, 1.0), Rangef::point(pen.row.line).expand(2.0), pen.color, pos)
            }
            _ if pen.own_work.is_some() => {}
            Activity::InTransit if span.span() >= 4.0 => {
                self.work.finish(pen);
                let height = Rangef::point(pen.row.line).expand(pen.row.bar().span() / 4.0);
                pen.span(pen.clipped(span, 1.0), height, pen.work_color.gamma_multiply(0.45), pos)
            }
            Activity::Working | Activity::Blocked | Activity::InTransit => self.work.step(pen, span, pos),
        }
        if let Some((pos, next)) = next
            && matches!(next.kind, Kind::Grant | Kind::Return)
            && pen.is_on(Axis::Simulated)
        {
            self.marker(pen, x, pos);
        }
    }

    fn hang(&mut self, pen: &mut Pen<'_>, to: f32) {
        let x = pen.clipped(Rangef::new(self.since.x, to), 4.0);
        pen.mark(Shape::Bar(Rect::from_x_y_ranges(x, pen.row.bar())), pen.palette.red, self.since.pos);
        if pen.has_labels() {
            pen.caption(x, pen.row.line, "hung", pen.palette.canvas, self.since.pos);
        }
    }

    /// A wait, which only simulated time draws as a hop. In wall time it is the gap between two bars.
    fn request(&mut self, pen: &mut Pen<'_>, x: f32, next: Option<(Pos, &Record)>) {
        let Since { x: from, pos, record: request } = self.since;
        let asked = request.and_then(|request| request.time());
        let is_idle = request.is_some_and(|request| asked.is_none() && !request.is(Flags::CHANGE))
            && pen.trace.traits().contains(Traits::REQUESTED_TIMES);
        if is_idle || pen.is_on(Axis::Wall) {
            return;
        }
        let y = pen.row.line;
        if pen.is_on(Axis::Steps) {
            if x - from >= MARKER_ROOM {
                let line = Rangef::new(y - 0.5, y + 0.5);
                pen.span(pen.clipped(Rangef::new(from, x), 1.0), line, pen.color.gamma_multiply(0.6), pos);
            }
            return;
        }
        match next {
            // It stands at the cursor, and has a mark of its own.
            _ if pen.standing == Some(pos) => {}
            Some((_, next)) if next.kind == Kind::Leave => {}
            Some(_) => self.hop(pen, Rangef::new(from, x), pos),
            // Where a group follows, its first grant ends the hop.
            None if x < pen.live_end => self.hop(pen, Rangef::new(from, x), pos),
            None => {}
        }
        if let Some((granted, grant)) = next
            && let (RecordView::Grant { late, .. }, Some(asked)) = (grant.view(), asked)
            && late > Span::ZERO
            && x - pen.scale.x(asked.0).max(from) >= MARKER_ROOM
        {
            let span = pen.clipped(Rangef::new(pen.scale.x(asked.0).max(from), x - 4.0), 1.0);
            pen.mark(Shape::Dashed(pos2(span.min, y), pos2(span.max, y)), pen.palette.amber, granted);
            if pen.has_labels() {
                pen.label_within(span.shrink(2.0), y + 9.0, &format!("{late} late"), pen.palette.amber, granted);
            }
        }
    }

    fn hop(&mut self, pen: &mut Pen<'_>, x: Rangef, pos: Pos) {
        if x.span() >= MARKER_ROOM {
            let height = (x.span() * 0.4).min(if pen.has_labels() { 10.0 * pen.row.stretch } else { 5.0 });
            let arch = Rect::from_x_y_ranges(x, pen.row.line - height..=pen.row.line);
            pen.mark(Shape::Hop(arch), pen.color.gamma_multiply(0.8), pos);
        } else if x.span() > 0.0 {
            self.crowded(pen, x, pos, TURNS);
        }
    }

    fn crowded(&mut self, pen: &mut Pen<'_>, x: Rangef, pos: Pos, kinds: Kinds) {
        let height = Rangef::point(pen.row.line).expand(2.0);
        pen.dense(&mut self.crowd, x, height, pen.color.gamma_multiply(0.7), pos, kinds);
        self.last_marker = x.max;
    }

    fn marker(&mut self, pen: &mut Pen<'_>, x: f32, pos: Pos) {
        if x - self.last_marker >= MARKER_ROOM && pen.scale.pixels.expand(4.0).contains(x) {
            pen.mark(Shape::Dot(pos2(x, pen.row.line), if pen.row.is_compact { 2.2 } else { 3.2 }), pen.color, pos);
            self.last_marker = x;
        }
    }

    /// Answering goes on beside the lane's own thread, so it has a thin bar of its own.
    fn answer(&mut self, pen: &mut Pen<'_>, pos: Pos, answer: &Record, x: f32) {
        let arrived = self.answering_since.take();
        if x - self.last_marker < MARKER_ROOM {
            let since = Rangef::new(self.last_marker.min(x), x);
            return self.crowded(pen, since, pos, Kind::Answer.into());
        }
        let from = match (arrived, answer.view()) {
            (Some(from), _) => from,
            (None, RecordView::Answer { ask: Some(ask), .. }) if pen.trace.get(ask).is(Flags::DELAYED) => {
                pen.trace.effects(answer.lane, ask, Kind::AskArrived).next().map_or(x, |(pos, _)| pen.x_of(pos))
            }
            (None, RecordView::Answer { ask: Some(ask), .. }) => pen.x_of(ask),
            _ => x,
        };
        let color = if answer.is(Flags::FAILED) { pen.palette.red } else { pen.color };
        if x - from >= 3.0 {
            let height = Rangef::point(pen.row.line).expand(if pen.is_on(Axis::Simulated) { 1.0 } else { 2.0 });
            pen.span(pen.clipped(Rangef::new(from, x), 1.0), height, color.gamma_multiply(0.7), pos);
        }
        pen.mark(Shape::Dot(pos2(x, pen.row.line), 3.0), color, pos);
        self.last_marker = x;
    }

    /// A caller's work. One search passes over all the stretches within a few pixels.
    fn between_calls(&mut self, pen: &mut Pen<'_>, caller: &Caller) {
        let (axis, (from, to), narrow) = (pen.scale.axis, pen.scale.ends(), pen.scale.span_of(4.0) as i64);
        let mut index = caller.ended_by(axis, from.saturating_sub(1));
        while let Some(first) = caller.work(index)
            && first.from.on(axis) <= to
        {
            let count = caller.ended_by(axis, first.from.on(axis).saturating_add(narrow)).max(index + 1) - index;
            let last = caller.work(index + count - 1).unwrap_or(first);
            let x = Rangef::new(pen.scale.x_of(first.from), pen.scale.x_of(last.to));
            if count == 1 {
                self.work.step(pen, x, first.from.pos);
            } else {
                let share = (last.so_far() - first.earlier).0 as f32 / (last.to.wall - first.from.wall).0.max(1) as f32;
                self.work.group(pen, x, share, first.from.pos);
            }
            index += count;
        }
    }
}

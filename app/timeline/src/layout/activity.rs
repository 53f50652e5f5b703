//! A lane's lowest line: work, blocks, requests and answers.

use egui::{Rangef, Rect, pos2};

use super::pen::{Pen, Strip};
use crate::Shape;
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Activity, Axis, Flags, Kind, Kinds, LaneState, Pos, Record, Summary, Traits};

const TURNS: Kinds = Kinds::of(&[Kind::Grant, Kind::Request]);
const CHANGES: Kinds = TURNS.union(Kinds::of(&[
    Kind::GrantArrived,
    Kind::RequestSent,
    Kind::Sync,
    Kind::Synced,
    Kind::Await,
    Kind::Awaited,
    Kind::Hang,
    Kind::Leave,
]));

/// Markers closer than this would run into each other.
const MARKER_ROOM: f32 = 8.0;

pub(super) struct ActivityLine {
    state: LaneState,
    wall: WallTime,
    /// Where the present activity began, and the record that began it if it is known.
    since: (f32, Pos, Option<Record>),
    /// Where the ask being answered reached this lane.
    answering_since: Option<f32>,
    last_marker: f32,
    last_label: f32,
    bars: Strip,
    lines: Strip,
}

impl ActivityLine {
    pub fn entering(pen: &Pen<'_>, first: Pos) -> Self {
        let before = pen.trace.find(pen.row.lane, 0..first, CHANGES).next_back();
        Self {
            state: pen.trace.state_before(pen.row.lane, first),
            wall: before.map_or(WallTime::ZERO, |(_, record)| record.wall),
            since: before.map_or((f32::MIN, 0, None), |(pos, record)| (pen.x_of(pos), pos, Some(record))),
            answering_since: None,
            last_marker: f32::MIN,
            last_label: f32::MIN,
            bars: Strip::default(),
            lines: Strip::default(),
        }
    }

    #[inline]
    pub fn record(&mut self, pen: &mut Pen<'_>, pos: Pos, record: &Record, x: f32) {
        if CHANGES.has(record.kind) {
            self.close(pen, x, Some((pos, record)));
            self.since = (x, pos, Some(*record));
        } else if record.kind == Kind::AskArrived {
            self.answering_since.get_or_insert(x);
        } else if record.kind == Kind::Answer {
            self.answer(pen, pos, record, x);
        } else if pen.is_on(Axis::Steps) && pen.scale.span_of(5.0) < 1.0 && pen.row.y_of(record.kind) == pen.row.line {
            pen.mark(
                Shape::Bar(Rect::from_center_size(pos2(x, pen.row.line), egui::vec2(2.0, 13.0))),
                pen.palette.faint,
                pos,
            );
        }
        self.state.fold(record, record.wall - self.wall);
        self.wall = record.wall;
    }

    pub fn group(&mut self, pen: &mut Pen<'_>, group: &Summary, x: Rangef) {
        if group.kinds.meets(CHANGES) {
            self.close(pen, x.min, None);
            // Shaded by the share of its wall time for which the lane held the clock.
            let share = (group.after.busy - self.state.busy).0 as f32 / (group.last().wall - self.wall).0.max(1) as f32;
            let (shade, half) = if pen.is_on(Axis::Simulated) {
                (0.6, 2.0)
            } else {
                (0.25 + (share * 3.0).round().min(3.0) / 4.0, half_height(pen))
            };
            pen.dense(
                &mut self.bars,
                x,
                Rangef::point(pen.row.line).expand(half),
                pen.color.gamma_multiply(shade),
                group.first().pos,
                TURNS,
            );
            self.since = (x.max, group.last().pos, None);
        }
        (self.state, self.wall) = (group.after, group.last().wall);
    }

    pub fn finish(&mut self, pen: &mut Pen<'_>, beyond: Pos) {
        match pen.trace.find(pen.row.lane, beyond..pen.trace.len(), CHANGES).next() {
            Some((pos, record)) => self.close(pen, pen.x_of(pos), Some((pos, &record))),
            None if self.state.activity == Activity::Hung => {
                self.close(pen, pen.live_end.max(pen.scale.pixels.max + 8.0), None)
            }
            None => self.close(pen, pen.live_end, None),
        }
    }

    /// Draws the present activity as far as `x`, where `next` ends it.
    fn close(&mut self, pen: &mut Pen<'_>, x: f32, next: Option<(Pos, &Record)>) {
        let (from, pos, _) = self.since;
        let (y, width) = (pen.row.line, x - from);
        let thick = Rangef::point(y).expand(half_height(pen));
        match self.state.activity {
            Activity::Waiting => self.request(pen, x, next),
            Activity::Hung => pen.mark(
                Shape::Bar(Rect::from_x_y_ranges(pen.clipped(Rangef::new(from, x), 4.0), thick.expand(1.0))),
                pen.palette.red,
                pos,
            ),
            Activity::Blocked if width >= 5.0 || from - self.last_label > MARKER_ROOM * 2.0 && pen.has_labels() => {
                // Even with no width, a block shows that strict timing was at work here.
                let span =
                    if width < 5.0 { Rangef::point(from).expand(2.5) } else { pen.clipped(Rangef::new(from, x), 5.0) };
                pen.mark(
                    Shape::Hatched(Rect::from_x_y_ranges(span, thick.expand(2.0)), pen.color.gamma_multiply(0.25)),
                    pen.color,
                    pos,
                );
                self.last_label = from;
            }
            _ if width <= 0.0 && pen.is_on(Axis::Simulated) => {}
            Activity::Working | Activity::Blocked if width < 4.0 => {
                pen.dense(&mut self.bars, Rangef::new(from, x), thick, pen.color, pos, TURNS)
            }
            Activity::Working | Activity::Blocked => {
                pen.span(pen.clipped(Rangef::new(from, x), 1.0), thick, pen.color, pos)
            }
            Activity::InTransit if width >= 0.5 => {
                pen.span(pen.clipped(Rangef::new(from, x), 1.0), thick.shrink(1.5), pen.color.gamma_multiply(0.4), pos)
            }
            Activity::InTransit | Activity::Absent | Activity::Gone => {}
        }
        // A grant that no request with a time led to still gets a marker.
        if let Some((pos, _)) = next.filter(|(_, next)| next.kind == Kind::Grant && pen.is_on(Axis::Simulated)) {
            self.marker(pen, x, true, pos, pos);
        }
    }

    /// A thin line to the time asked for, and a marker that fills when it is granted.
    fn request(&mut self, pen: &mut Pen<'_>, x: f32, next: Option<(Pos, &Record)>) {
        let (from, pos, request) = self.since;
        let is_idle = request.is_some_and(|request| request.time().is_none() && !request.is(Flags::CHANGE))
            && pen.trace.traits().contains(Traits::REQUESTED_TIMES);
        if is_idle {
            return;
        }
        let grant = next.filter(|(_, next)| next.kind == Kind::Grant);
        let is_cut_short = next.is_some() && grant.is_none_or(|(_, grant)| grant.is(Flags::WAKE));
        let asked = request
            .and_then(|request| request.time())
            .filter(|_| pen.is_on(Axis::Simulated) && !is_cut_short)
            .map(|time| pen.scale.x(time.0).max(from));
        let (end, y) = (asked.unwrap_or(x), pen.row.line);
        let line = Rangef::point(y).expand(0.6);
        if end - from < 4.0 {
            pen.dense(&mut self.lines, Rangef::new(from, end), line, pen.color.gamma_multiply(0.7), pos, TURNS);
        } else {
            pen.span(pen.clipped(Rangef::new(from, end), 1.0), line, pen.color.gamma_multiply(0.7), pos);
        }
        let late = grant.filter(|(_, grant)| grant.value > 0 && x - end >= MARKER_ROOM && asked.is_some());
        let is_granted = late.is_none() && grant.is_some_and(|(granted, _)| granted <= pen.cursor);
        // Where work has width, its bar takes the place of the filled marker.
        if request.is_some() && !is_cut_short && end - from >= 4.0 && (!is_granted || pen.is_on(Axis::Simulated)) {
            self.marker(pen, end, is_granted, pos, grant.map_or(pos, |(granted, _)| granted));
        }
        if let Some((granted, grant)) = late {
            let span = pen.clipped(Rangef::new(end + 4.0, x), 1.0);
            pen.mark(Shape::Dashed(pos2(span.min, y), pos2(span.max, y)), pen.palette.amber, granted);
            if pen.has_labels() {
                pen.label_within(
                    span.shrink(4.0),
                    y + 9.0,
                    &format!("{} late", Span(grant.value)),
                    pen.palette.amber,
                    granted,
                );
            }
        }
    }

    /// Once filled it stands for the grant, and until then for the request.
    fn marker(&mut self, pen: &mut Pen<'_>, x: f32, is_filled: bool, request: Pos, grant: Pos) {
        if x - self.last_marker < MARKER_ROOM || !pen.scale.pixels.expand(4.0).contains(x) {
            if x != self.last_marker && pen.scale.pixels.contains(x) && pen.is_on(Axis::Simulated) {
                pen.dense(
                    &mut self.bars,
                    Rangef::point(x),
                    Rangef::point(pen.row.line).expand(2.0),
                    pen.color.gamma_multiply(0.6),
                    grant,
                    TURNS,
                );
            }
            return;
        }
        let (at, radius) = (pos2(x, pen.row.line), if pen.row.is_compact { 2.2 } else { 3.6 });
        self.last_marker = x;
        if is_filled {
            pen.mark(Shape::Dot(at, radius), pen.color, grant);
        } else {
            pen.mark(Shape::Dot(at, radius), pen.palette.canvas, request);
            pen.mark(Shape::Ring(at, radius), pen.color, request);
        }
    }

    /// Answering goes on beside the lane's own thread, so its bar lies above the line.
    fn answer(&mut self, pen: &mut Pen<'_>, pos: Pos, answer: &Record, x: f32) {
        let asked = answer.cause.filter(|ask| !pen.trace.get(*ask).is(Flags::DELAYED)).map(|ask| pen.x_of(ask));
        let reached = || {
            answer
                .cause
                .and_then(|ask| pen.trace.effects(answer.lane, ask, Kind::AskArrived).next())
                .map_or(x, |(pos, _)| pen.x_of(pos))
        };
        let from = match self.answering_since.take().or(asked) {
            Some(from) => from,
            None if x - self.last_marker > MARKER_ROOM => reached(),
            None => x,
        };
        let color = if answer.is(Flags::FAILED) { pen.palette.red } else { pen.color };
        if x - from >= 3.0 && !pen.is_on(Axis::Simulated) {
            pen.span(
                pen.clipped(Rangef::new(from, x), 1.0),
                Rangef::point(pen.row.line).expand(2.0),
                color.gamma_multiply(0.7),
                pos,
            );
        }
        if x - self.last_marker >= MARKER_ROOM {
            pen.mark(Shape::Dot(pos2(x, pen.row.line), 3.0), color, pos);
            self.last_marker = x;
        } else {
            pen.dense(
                &mut self.lines,
                Rangef::point(x),
                Rangef::point(pen.row.line).expand(2.0),
                color,
                pos,
                Kind::Answer.into(),
            );
        }
    }
}

fn half_height(pen: &Pen<'_>) -> f32 {
    if pen.row.is_compact { 2.5 } else { 4.5 }
}

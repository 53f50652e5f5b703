//! Conditions to stop at, searched for in either direction.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Watch;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Axis, Item, Kind, Kinds, Lane, Pos, Record, Summary, Trace};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Breakpoint {
    /// An event of this name runs.
    Event(String),
    /// This participant has a record.
    Participant(String),
    /// A record of the kind with this name.
    Kind(String),
    /// The clock reaches this time.
    Time(SimTime),
    /// An extension takes a participant's drift above this.
    Drift(Span),
    /// An advance is further behind the real clock than this.
    Lag(Span),
    /// A value meets this condition.
    Value(Watch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

impl Direction {
    /// The first of these in this direction.
    pub fn first<T>(self, mut items: impl DoubleEndedIterator<Item = T>) -> Option<T> {
        match self {
            Self::Forward => items.next(),
            Self::Back => items.next_back(),
        }
    }

    /// Searches each lane in turn, only as far as the nearest hit so far.
    fn nearest(
        self,
        lanes: impl Iterator<Item = Lane>,
        mut range: Range<Pos>,
        search: impl Fn(Lane, Range<Pos>) -> Option<Pos>,
    ) -> Option<Pos> {
        let hits = lanes.filter_map(|lane| {
            let hit = search(lane, range.clone())?;
            range = if self == Self::Forward { range.start..hit } else { hit + 1..range.end };
            Some(hit)
        });
        hits.last()
    }

    /// The nearest record of some kinds, in any lane.
    pub fn find(self, trace: &Trace, range: Range<Pos>, kinds: Kinds) -> Option<Pos> {
        self.nearest(trace.all_lanes(), range, |lane, range| {
            self.first(trace.find(lane, range, kinds)).map(|(pos, _)| pos)
        })
    }
}

impl Breakpoint {
    /// The nearest record in `range` that meets the condition.
    pub fn find(&self, trace: &Trace, range: Range<Pos>, direction: Direction) -> Option<Pos> {
        let in_lane = |lane, range, may_hold: &dyn Fn(&Summary) -> bool, holds: &dyn Fn(Pos, &Record) -> bool| {
            let records = trace.sweep(lane, range, may_hold).filter_map(Item::record);
            direction.first(records.filter(|(pos, record)| holds(*pos, record))).map(|(pos, _)| pos)
        };
        match self {
            Self::Event(name) => {
                let name = trace.names.find_word(name)?;
                let is_it = |_, record: &Record| record.kind == Kind::Event && record.name == name;
                direction.nearest(trace.all_lanes(), range, |lane, range| {
                    in_lane(lane, range, &|group| group.kinds.has(Kind::Event), &is_it)
                })
            }
            Self::Value(Watch { name, test }) => {
                let name = trace.names.find_word(name)?;
                let is_it = |_, record: &Record| record.name == name && test.is_met_by(record);
                direction.nearest(trace.all_lanes(), range, |lane, range| {
                    in_lane(lane, range, &|group| group.kinds.has(Kind::Value), &is_it)
                })
            }
            Self::Participant(name) => in_lane(trace.names.find_lane(name)?, range, &|_| true, &|_, _| true),
            Self::Kind(name) => direction.find(trace, range, Kind::from_name(name)?.into()),
            Self::Time(time) => Some(trace.first_beyond(Axis::Simulated, time.0 - 1)).filter(|pos| range.contains(pos)),
            Self::Drift(limit) => direction.nearest(trace.names.participants(), range, |lane, range| {
                let is_over = |pos, record: &Record| {
                    record.kind == Kind::Extend && trace.state_before(lane, pos + 1).drift > *limit
                };
                in_lane(lane, range, &|group| group.kinds.has(Kind::Extend) && group.after.drift > *limit, &is_over)
            }),
            Self::Lag(limit) => {
                let is_over = |_, record: &Record| record.kind == Kind::Advance && record.span() > *limit;
                in_lane(Lane::CLOCK, range, &|group| group.lateness().is_some_and(|(_, most)| most > *limit), &is_over)
            }
        }
    }
}

impl std::fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Event(name) => write!(f, "event {name}"),
            Self::Participant(name) => write!(f, "anything in {name}"),
            Self::Kind(kind) if kind == Kind::Extend.name() => f.write_str("any extension"),
            Self::Kind(kind) => write!(f, "any {kind}"),
            Self::Time(time) => write!(f, "the clock at {time}"),
            Self::Drift(limit) => write!(f, "drift over {limit}"),
            Self::Value(watch) => watch.fmt(f),
            Self::Lag(limit) => write!(f, "lag over {limit}"),
        }
    }
}

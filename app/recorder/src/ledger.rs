//! Keeps count of a recording's records as they pass, for the records that close it.

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Batch, Flags, Kind, Lane, Names, NamesSeen, Outcome, Record};

/// How a recording ends.
#[derive(Clone)]
pub struct Close {
    pub outcome: Outcome,
    pub reason: String,
    /// How long after the last record that was.
    pub waited: Span,
}

#[derive(Clone, Copy, Default)]
struct LaneEnd {
    sim: SimTime,
    is_there: bool,
}

#[derive(Default)]
pub struct Ledger {
    names: Names,
    lanes: Vec<LaneEnd>,
    wall: WallTime,
    records: usize,
}

impl Ledger {
    pub fn records(&self) -> usize {
        self.records
    }

    pub fn append(&mut self, batch: &Batch) {
        self.names.extend(batch.names.clone());
        self.lanes.resize(self.names.lane_count(), LaneEnd::default());
        for record in &batch.records {
            let lane = &mut self.lanes[record.lane.index()];
            // A lane's stack may be written after it has left, just before it is found to have died.
            let is_there = match record.kind {
                // These may be about a lane that has left, or never got in.
                Kind::Give | Kind::Release | Kind::Complaint => lane.is_there,
                kind => kind != Kind::Leave,
            };
            *lane = LaneEnd { sim: record.sim, is_there };
            self.wall = record.wall;
        }
        self.records += batch.records.len();
    }

    /// The last records, yet to be appended. They are made here, since a log's own may be on any clock, or on none.
    pub fn closing(&self, close: &Close) -> Batch {
        let (mut names, mut seen) = (self.names.clone(), NamesSeen::default());
        names.since(&mut seen);
        let is_there = |lane: &Lane| close.outcome != Outcome::Stalled && self.lanes[lane.index()].is_there;
        let still_there = self.names.participants().filter(is_there);
        let mut records: Vec<_> =
            still_there.map(|lane| Record::new(Kind::Leave, lane).flagged(Flags::INFERRED)).collect();
        records
            .push(Record::new(Kind::End, Lane::CLOCK).valued(close.outcome as i64).named(names.intern(&close.reason)));
        let waited = if self.wall > WallTime::ZERO { close.waited } else { Span::ZERO };
        let furthest = self.lanes.iter().map(|lane| lane.sim).max().unwrap_or_default();
        for record in &mut records {
            record.sim = if record.kind == Kind::End { furthest } else { self.lanes[record.lane.index()].sim };
            record.wall = self.wall.checked_add(waited).unwrap_or(self.wall);
        }
        Batch { names: names.since(&mut seen), records, ..Batch::default() }
    }
}

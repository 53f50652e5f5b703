//! What every source writes and every analysis reads: the two times, records, lanes, their store,
//! and the indexes that answer "what is in this range".
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod chunked;
mod cut;
mod data;
mod describe;
mod holders;
pub mod index;
mod journal;
mod kind;
mod lane_index;
pub mod limits;
mod names;
mod numbered;
mod open;
mod origin;
pub mod packed;
pub mod paged;
mod record;
mod recorded;
mod recording;
mod room;
mod search;
pub mod settings;
mod side_tables;
mod summary;
mod tags;
pub mod terms;
pub mod time;
mod view;
pub mod words;

use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

pub use chunked::Chunked;
pub use cut::Cut;
pub use data::{Data, Trips};
pub use describe::describe;
pub use holders::Holders;
pub use journal::Journal;
pub use kind::{Flags, Kind, Kinds};
pub use lane_index::Item;
pub use names::{Lane, LaneName, Names, NamesSeen, NewNames, Role, Word, instance_of};
pub use open::Pending;
pub use origin::{JournalEntry, Origin, Source, Unread};
pub use packed::Packed;
pub use record::{NO_TIME, OUTCOMES, Outcome, Pos, Record, Traits, outcome_of};
pub use recorded::{Frame, LaneSnapshot, Recorded, Snapshot};
pub use recording::{Batch, Recording};
pub use room::{OutOfMemory, check_room};
pub use search::Search;
pub use side_tables::{Fields, SideTables};
pub use summary::{Activity, LaneState, Place, Summary};
pub use tags::{Tag, Tags};
pub use view::RecordView;

use self::lane_index::{LaneIndex, Sweep};
use self::open::OpenRecords;
use crate::time::{SimTime, WallTime};

/// A way of placing records along a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    #[default]
    Simulated,
    Wall,
    Steps,
}

/// A [`Recording`] with its indexes. No question costs more than a walk down a lane's tree, so
/// there are no checkpoints to replay from.
#[derive(Clone, Default)]
pub struct Trace {
    recording: Recording,
    lanes: Vec<LaneIndex>,
    kinds: Kinds,
    open: OpenRecords,
    /// Each one's position, simulated time and wall time.
    notables: Packed<3>,
    last_sim: SimTime,
    last_wall: WallTime,
    /// In some imports each lane keeps its own time. This is the first record that is behind an earlier one.
    first_behind: Option<Pos>,
}

impl Deref for Trace {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        &self.recording
    }
}

impl Trace {
    pub fn new(origin: Origin) -> Self {
        Self { recording: Recording::new(origin), lanes: vec![LaneIndex::default()], ..Self::default() }
    }

    pub fn origin_mut(&mut self) -> &mut Origin {
        &mut self.recording.origin
    }

    pub fn append(&mut self, batch: &Batch) {
        let first = self.recording.len();
        self.recording.append(batch);
        self.lanes.resize_with(self.recording.names.lane_count(), LaneIndex::default);
        for (record, pos) in batch.records.iter().zip(first..) {
            self.lanes[record.lane.index()].push(pos, record);
            self.kinds = self.kinds.union(record.kinds());
            self.open.fold(pos, record);
            if record.is_notable() {
                self.notables.push([pos as i64, record.sim.0, record.wall.0]);
            }
            if self.first_behind.is_none() && record.sim < self.last_sim {
                self.first_behind = Some(pos);
            }
            (self.last_sim, self.last_wall) = (self.last_sim.max(record.sim), record.wall);
        }
    }

    /// For a source of any size: refuses a batch that there may be no memory for.
    pub fn try_append(&mut self, batch: &Batch) -> Result<(), OutOfMemory> {
        self.check_room_for(batch)?;
        self.append(batch);
        Ok(())
    }

    /// Asking the system takes a tenth of a millisecond, so small batches take turns.
    pub fn check_room_for(&self, batch: &Batch) -> Result<(), OutOfMemory> {
        const RECORDS_UNCHECKED: usize = 1 << 15;
        const INPUTS_UNCHECKED: usize = 1 << 5;
        let passes = |before: usize, more: usize, step: usize| before / step < (before + more) / step;
        if passes(self.len(), batch.records.len(), RECORDS_UNCHECKED)
            || passes(self.inputs.len(), batch.inputs.len(), INPUTS_UNCHECKED)
        {
            check_room(self.len())?;
        }
        Ok(())
    }

    /// The trace as it was at `cut`. It shares its memory, so the cost goes by lanes and not by records.
    pub fn prefix(&self, cut: Cut) -> Self {
        let recording = self.recording.prefix(cut);
        let end = recording.len();
        let lanes = self.lanes.iter().take(recording.names.lane_count());
        let lanes: Vec<_> = lanes.map(|lane| lane.prefix(&self.recording, end)).collect();
        Self {
            kinds: lanes.iter().map(LaneIndex::kinds).fold(Kinds::default(), Kinds::union),
            open: self.open_before(end),
            notables: self.notables.prefix(self.notables_before(end)),
            last_sim: lanes.iter().map(|lane| lane.latest.last().sim).max().unwrap_or_default(),
            last_wall: recording.last().map_or(WallTime::ZERO, |last| last.wall),
            first_behind: self.first_behind.filter(|first| *first < end),
            lanes,
            recording,
        }
    }

    fn open_before(&self, end: Pos) -> OpenRecords {
        let mut open = OpenRecords::default();
        let Some(last) = end.checked_sub(1) else { return open };
        for lane in self.all_lanes() {
            for opener in Pending::ALL.into_iter().flat_map(|what| self.pending(lane, last, what)) {
                open.fold(opener, &self.get(opener));
            }
        }
        open
    }

    /// How many records [must stay in sight](Record::is_notable), in every lane.
    pub fn notable_count(&self) -> usize {
        self.notables.len()
    }

    fn notables_before(&self, end: Pos) -> usize {
        self.notables.count_up_to(0, end.min(self.len()) as i64 - 1)
    }

    /// The positions of those in a range.
    pub fn notables(&self, range: Range<Pos>) -> impl DoubleEndedIterator<Item = Pos> {
        let indexes = self.notables_before(range.start)..self.notables_before(range.end);
        indexes.map(|index| self.notables.cell(index, 0) as Pos)
    }

    /// The first of them after `pos` that lies at `x` or beyond. Where lanes keep their own times, one may be missed.
    pub fn next_notable(&self, pos: Pos, axis: Axis, x: i64) -> Option<Pos> {
        let column = match axis {
            Axis::Steps => 0,
            Axis::Simulated => 1,
            Axis::Wall => 2,
        };
        let next = self.notables_before(pos + 1);
        let is_before = next < self.notables.len() && self.notables.cell(next, column) < x;
        let index = if is_before { self.notables.count_up_to(column, x - 1).max(next + 1) } else { next };
        (index < self.notables.len()).then(|| self.notables.cell(index, 0) as Pos)
    }

    /// The furthest that any record lies along an axis.
    pub fn extent(&self, axis: Axis) -> i64 {
        Place { pos: self.len().saturating_sub(1), sim: self.last_sim, wall: self.last_wall }.on(axis)
    }

    /// The first position whose record lies beyond `x`, or the trace's length if none does.
    pub fn first_beyond(&self, axis: Axis, x: i64) -> Pos {
        if axis == Axis::Simulated && self.first_behind.is_some() {
            let firsts = self.lanes.iter().filter_map(|lane| lane.first_beyond(&self.recording, axis, x));
            return firsts.min().unwrap_or(self.len());
        }
        self.recording.count_up_to(axis, x)
    }

    /// The positions within which a lane's records lie from `from` to `to`, both included.
    pub fn lane_range(&self, lane: Lane, axis: Axis, from: i64, to: i64) -> Range<Pos> {
        let beyond = |x| self.lanes[lane.index()].first_beyond(&self.recording, axis, x).unwrap_or(self.len());
        beyond(from.saturating_sub(1))..beyond(to)
    }

    pub fn lane_len(&self, lane: Lane, range: Range<Pos>) -> usize {
        self.lanes[lane.index()].indexes(range).len()
    }

    /// Every kind that any lane has.
    pub fn kinds(&self) -> Kinds {
        self.kinds
    }

    /// Every kind that a lane has.
    pub fn lane_kinds(&self, lane: Lane) -> Kinds {
        self.lanes[lane.index()].kinds()
    }

    /// A lane's records in a range, from either end. Groups come as their summaries, except those
    /// that `open_up` wants to look into.
    pub fn sweep<F>(&self, lane: Lane, range: Range<Pos>, open_up: F) -> impl DoubleEndedIterator<Item = Item>
    where
        F: FnMut(&Summary) -> bool,
    {
        Sweep::new(&self.recording, &self.lanes[lane.index()], range, open_up)
    }

    /// A lane's records of some kinds.
    pub fn find(
        &self,
        lane: Lane,
        range: Range<Pos>,
        kinds: impl Into<Kinds>,
    ) -> impl DoubleEndedIterator<Item = (Pos, Record)> {
        let kinds = kinds.into();
        let range = if self.lane_kinds(lane).meets(kinds) { range } else { 0..0 };
        let items = self.sweep(lane, range, move |group| group.kinds.meets(kinds));
        items.filter_map(Item::record).filter(move |(_, record)| record.kinds().meets(kinds))
    }

    /// The clock's lane, then the participants'.
    pub fn all_lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        (0..self.lanes.len() as u32).map(Lane)
    }

    /// A lane's records after `pos` whose cause is at or before it.
    fn reaching_back(&self, lane: Lane, pos: Pos, kinds: Kinds) -> impl Iterator<Item = (Pos, Record)> {
        let later = if self.lane_kinds(lane).meets(kinds) { pos + 1..self.len() } else { 0..0 };
        let items = self.sweep(lane, later, move |group| group.kinds.meets(kinds) && group.earliest_cause() <= pos);
        items
            .filter_map(Item::record)
            .filter(move |(_, record)| kinds.has(record.kind) && record.cause.is_some_and(|cause| cause <= pos))
    }

    /// A lane's records of some kinds that name `cause` as theirs.
    pub fn effects(&self, lane: Lane, cause: Pos, kinds: impl Into<Kinds>) -> impl Iterator<Item = (Pos, Record)> {
        self.reaching_back(lane, cause, kinds.into()).filter(move |(_, record)| record.cause == Some(cause))
    }

    /// What is outstanding for a lane just after `pos`: the opening records, in the order in which
    /// they were later closed, and then those that never were.
    pub fn pending(&self, lane: Lane, pos: Pos, what: Pending) -> impl Iterator<Item = Pos> {
        let closed_later = self.reaching_back(lane, pos, what.closers()).filter_map(|(_, closer)| closer.cause);
        let closed_later = closed_later.filter(move |opener| self.get(*opener).kind == what.opener());
        closed_later.chain(self.open.still_open(lane, what, pos))
    }

    /// A lane's state before the record at `end`.
    pub fn state_before(&self, lane: Lane, end: Pos) -> LaneState {
        self.lanes[lane.index()].state_before(&self.recording, end)
    }

    /// The time last granted to a lane, at or before `pos`. It is its "now".
    pub fn now_at(&self, lane: Lane, pos: Pos) -> SimTime {
        let grant = self
            .find(lane, 0..pos + 1, Kind::Grant)
            .next_back()
            .filter(|_| self.traits().contains(Traits::MASTER_CLOCK));
        grant.map_or_else(|| self.get(pos).sim, |(_, grant)| grant.sim)
    }
}

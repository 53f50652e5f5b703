//! Turns an importer's records into batches, keeping the order that every trace must have.

use std::sync::Arc;

use super::LogError;
use super::dates::Dates;
use clockscope_trace::limits;
use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span, WallTime};
use clockscope_trace::{Batch, Fields, Flags, Kind, Lane, LaneName, Names, NamesSeen, Pos, Record, Traits};

const RECORDS_A_BATCH: usize = 1 << 12;

#[derive(Clone, Copy, Default)]
struct LaneTime {
    /// Where it is on the axis.
    placed: SimTime,
    /// What its clock last said.
    stated: Option<SimTime>,
}

#[derive(Default)]
pub(super) struct Builder {
    pub names: Names,
    /// Which of the log's runs to build, and how many it has shown; both count from 1.
    pub wanted_run: usize,
    pub runs: usize,
    /// For a log that is read as it is written, and is never all in memory.
    pub has_no_cap: bool,
    /// Lines that an importer has put by for sorting.
    pub held: u64,
    /// The log's own wall time at the trace's zero. Unless it is set, that of the first record to have one.
    pub wall_zero: Option<i64>,
    /// The furthest that a record came after its place in wall time.
    pub misplaced: Span,
    dates: Dates,
    seen: NamesSeen,
    batch: Batch,
    len: usize,
    lanes: Vec<LaneTime>,
    pub wall: WallTime,
}

impl Builder {
    pub fn new(wanted_run: usize) -> Self {
        Self { wanted_run, runs: 1, ..Self::default() }
    }

    /// For an importer that meets the runs one after another.
    pub fn is_in_wanted_run(&self) -> bool {
        self.runs == self.wanted_run
    }

    pub fn has_started(&self) -> bool {
        self.len > 0
    }

    /// Besides its `Start`.
    pub fn has_records(&self) -> bool {
        self.len > 1
    }

    /// Only the first call counts.
    pub fn start(&mut self, title: &str, traits: Traits) {
        if !self.has_started() {
            let title = self.names.intern(title);
            self.push(Record::new(Kind::Start, Lane::CLOCK).named(title).valued(traits.bits().into()), None, None);
        }
    }

    /// The lane whose name is a path, in the groups that its leading parts name.
    pub fn lane_at(&mut self, path: &str, separator: char) -> Lane {
        self.names.find_lane(path).unwrap_or_else(|| {
            let mut groups: Vec<Arc<str>> =
                path.split(separator).filter(|part| !part.is_empty()).map(Arc::from).collect();
            groups.pop();
            self.names.intern_grouped(LaneName { groups, ..LaneName::new(path, None) })
        })
    }

    /// Takes note of a clock's time as it is read, before any record is made of it.
    pub fn foresee(&mut self, time: SimTime) {
        self.dates.note(time);
    }

    pub fn has_simulated_times(&self) -> bool {
        self.dates.has_simulated_times()
    }

    #[inline]
    pub fn time_of(&self, lane: Lane) -> SimTime {
        self.lanes.get(lane.index()).map_or(SimTime::ZERO, |lane| lane.placed)
    }

    /// What the lane's clock last said, which may be off the axis.
    #[inline]
    pub fn stated_time_of(&self, lane: Lane) -> Option<SimTime> {
        self.lanes.get(lane.index())?.stated
    }

    #[inline]
    fn lane_time(&mut self, lane: Lane) -> &mut LaneTime {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, LaneTime::default());
        }
        &mut self.lanes[lane.index()]
    }

    #[inline]
    pub fn is_stray_date(&self, time: SimTime) -> bool {
        self.dates.is_stray(time)
    }

    #[inline]
    pub fn can_place(&self, lane: Lane, time: SimTime) -> bool {
        !self.is_stray_date(time) && self.time_of(lane) - time <= FLOAT_NOISE
    }

    /// Whether a clock that says `from` and then `to` has jumped.
    #[inline]
    pub fn is_jump(&self, from: Option<SimTime>, to: SimTime) -> bool {
        from.is_some_and(|from| from - to > FLOAT_NOISE || self.is_stray_date(from) != self.is_stray_date(to))
    }

    /// A time that is not given, or cannot be placed, stays where it was. `wall` is as the log has it.
    #[inline(always)]
    pub fn push(&mut self, record: Record, sim: Option<SimTime>, wall: Option<i64>) -> Pos {
        let sim = sim.filter(|sim| !self.is_stray_date(*sim)).unwrap_or_default();
        let lane = self.lane_time(record.lane);
        lane.placed = lane.placed.max(sim);
        let sim = lane.placed;
        if let Some(wall) = wall {
            let wall = WallTime(wall.saturating_sub(*self.wall_zero.get_or_insert(wall)));
            self.misplaced = self.misplaced.max(self.wall - wall);
            self.wall = self.wall.max(wall);
        }
        self.batch.records.push(Record { sim, wall: self.wall, ..record });
        self.len += 1;
        self.len - 1
    }

    /// For a record that says what its lane's clock reads, which in a log may be anything.
    #[inline(always)]
    pub fn push_reading(&mut self, mut record: Record, time: SimTime, wall: Option<i64>) -> Pos {
        let before = self.lane_time(record.lane).stated.replace(time);
        record.flags |= Flags::JUMP.when(self.is_jump(before, time));
        if !self.can_place(record.lane, time) {
            record = record.flagged(Flags::DISPLACED).valued(time.0);
        }
        self.push(record, Some(time), wall)
    }

    /// For a log with one clock for all its lanes.
    pub fn advance_to(&mut self, time: SimTime) {
        if time > self.time_of(Lane::CLOCK) {
            self.push(Record::new(Kind::Advance, Lane::CLOCK), Some(time), None);
        }
    }

    /// Gives the last record the fields of its line that mean nothing to us.
    pub fn attach(&mut self, text: Arc<str>) {
        self.batch.fields.push(Fields { record: self.len - 1, text });
    }

    pub fn unflag_last(&mut self, flags: Flags) {
        self.batch.records.last_mut().into_iter().for_each(|last| last.flags.remove(flags));
    }

    pub fn check_limits(&self) -> Result<(), LogError> {
        if self.names.lane_count() > limits::PARTICIPANTS + 1 {
            return Err(LogError::TooManyLanes);
        }
        if self.held.max(self.len as u64) > if self.has_no_cap { limits::RECORDS_AT_MOST } else { limits::RECORDS } {
            return Err(LogError::TooManyRecords);
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.batch.records.len() >= RECORDS_A_BATCH
    }

    pub fn take(&mut self) -> Option<Batch> {
        if self.batch.records.is_empty() {
            return None;
        }
        // With a little to spare, so that the next need not move as it fills.
        let next = Batch { records: Vec::with_capacity(self.batch.records.len() * 9 / 8), ..Batch::default() };
        Some(Batch { names: self.names.since(&mut self.seen), ..std::mem::replace(&mut self.batch, next) })
    }
}

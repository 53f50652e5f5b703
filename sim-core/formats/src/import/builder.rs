//! Turns an importer's records into a trace, keeping the order that every trace must have.

use clockscope_trace::Trace;
use clockscope_trace::limits;
use clockscope_trace::time::{SimTime, WallTime};
use clockscope_trace::words::count;
use clockscope_trace::{Batch, Kind, Lane, Names, NamesSeen, Origin, Pos, Record, Traits};

const RECORDS_A_BATCH: usize = 1 << 12;

pub(super) struct Builder {
    pub names: Names,
    seen: NamesSeen,
    run: Trace,
    batch: Batch,
    lane_times: Vec<SimTime>,
    wall: WallTime,
    /// Records whose lane's time had gone backwards.
    set_forward: u64,
    /// Lines that an importer holds until it can sort them.
    pub held: u64,
}

impl Builder {
    pub fn new(format: &str) -> Self {
        Self {
            names: Names::default(),
            seen: NamesSeen::default(),
            run: Trace::new(Origin { format: Some(format.to_owned()), ..Origin::default() }),
            batch: Batch::default(),
            lane_times: Vec::new(),
            wall: WallTime::ZERO,
            set_forward: 0,
            held: 0,
        }
    }

    pub fn origin(&mut self) -> &mut Origin {
        self.run.origin_mut()
    }

    pub fn len(&self) -> usize {
        self.run.len() + self.batch.records.len()
    }

    pub fn has_started(&self) -> bool {
        self.len() > 0
    }

    /// Besides its `Start`.
    pub fn has_records(&self) -> bool {
        self.len() > 1
    }

    pub fn start(&mut self, title: &str, traits: Traits) {
        let title = self.names.intern(title);
        self.push(Record::new(Kind::Start, Lane::CLOCK).named(title).valued(traits.bits().into()), None, None);
    }

    pub fn time_of(&self, lane: Lane) -> SimTime {
        self.lane_times.get(lane.index()).copied().unwrap_or_default()
    }

    /// A time that is not given stays where it was.
    pub fn push(&mut self, record: Record, sim: Option<SimTime>, wall: Option<WallTime>) -> Pos {
        self.lane_times.resize(self.names.lane_count(), SimTime::ZERO);
        let time = &mut self.lane_times[record.lane.index()];
        self.set_forward += u64::from(sim.is_some_and(|sim| sim < *time));
        *time = sim.map_or(*time, |sim| sim.max(*time));
        self.wall = wall.map_or(self.wall, |wall| wall.max(self.wall));
        self.batch.records.push(Record { sim: *time, wall: self.wall, ..record });
        if self.batch.records.len() >= RECORDS_A_BATCH {
            self.flush();
        }
        self.len() - 1
    }

    /// For a log with one clock for all its lanes.
    pub fn advance_to(&mut self, time: SimTime) {
        if time > self.time_of(Lane::CLOCK) {
            self.push(Record::new(Kind::Advance, Lane::CLOCK), Some(time), None);
        }
    }

    pub fn check_limits(&self) -> Result<(), String> {
        if self.names.lane_count() > limits::PARTICIPANTS + 1 {
            return Err(format!("a log may have at most {}", count(limits::PARTICIPANTS as u64, "lane")));
        }
        if self.held.max(self.len() as u64) > limits::RECORDS {
            return Err(format!("a log may have at most {}", count(limits::RECORDS, "record")));
        }
        Ok(())
    }

    fn flush(&mut self) {
        self.batch.names = self.names.since(&mut self.seen);
        self.run.append(&self.batch);
        self.batch.records.clear();
    }

    pub fn finish(mut self) -> Trace {
        self.flush();
        if self.set_forward > 0 {
            let lines = count(self.set_forward, "line");
            self.origin().notices.push(format!("Simulated time goes backwards in {lines}, shown at their lane's latest time. Does the file hold more than one run?"));
        }
        self.run
    }
}

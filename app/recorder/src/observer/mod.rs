//! Turns what the probes saw into a trace, and tells the gate of it.
//!
//! Probes are thin, so everything that takes judgement is here, once for every language: lanes' names ([`lanes`]),
//! episodes ([`time`]), steps ([`turns`]), what flowed between lanes ([`flows`]), and who died ([`deaths`]). Events must
//! come in the order of their wall times. Nothing here reads a clock, a file or a process.

mod blocks;
mod by_number;
mod deaths;
mod flows;
mod lanes;
mod notes;
mod phases;
mod probe;
mod queues;
mod samples;
mod standing;
mod steps;
#[cfg(test)]
mod tests;
mod time;
mod turns;
mod wiring;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use clockscope_formats::{Assembler, Observation};
use clockscope_trace::settings::Change;
use clockscope_trace::time::{SimTime, Speed};
use clockscope_trace::{Flags, Frame, Kind, Lane, LaneSnapshot, Record, Traits, Word};

use self::by_number::ByNumber;
pub use self::deaths::Failure;
use self::flows::Flows;
use self::lanes::{Lanes, State};
use self::probe::Probe;
use self::queues::Callbacks;
pub use self::steps::Steps;
use self::time::Axis;
pub use self::turns::NEW_EPISODE;
use crate::Request;
use crate::gate::{Arrival, Gate, Pace, Pass};
use crate::protocol::{Answer, Body, Event};
use crate::secrets::Masker;

/// Stands for one stream.
pub type ProbeId = u32;

pub struct Observer {
    pub trace: Assembler,
    pub gate: Gate,
    pub steps: Steps,
    pub axis: Axis,
    pub masker: Masker,
    /// To be said, and kept with the recording.
    pub notices: Vec<String>,
    /// Each goes up: when a lane does anything, and when a lane's time changes.
    pub moves: u64,
    pub advances: u64,
    /// Python processes that raised an exception and had no lane to die in.
    pub failures: Vec<Failure>,
    /// One of the interfaces that belong to no lane with a probe in it.
    pub stranger: Option<String>,
    /// Processes are being ended on purpose, so that is no death.
    pub is_interrupted: bool,
    /// The wall time at which a lane last did anything.
    moved_at: i64,
    title: String,
    stated_speed: Option<Speed>,
    /// Made before there was a trace to put them in.
    early_changes: Vec<Change>,
    early_records: Vec<Record>,
    first_traits: Option<Traits>,
    has_timed_lanes: bool,
    has_counting_lanes: bool,
    has_stepped: bool,
    has_had_death: bool,
    probes: ByNumber<Probe>,
    probes_seen: usize,
    lanes: Lanes,
    senders: blocks::Senders,
    flows: Flows,
    callbacks: Callbacks,
    /// The real clock that the program keeps to by itself.
    pace: Option<Pace>,
    frames: BTreeMap<Lane, Vec<Frame>>,
    /// Each sampled stack as a word. Masking one takes much longer than finding it here.
    masked_stacks: FxHashMap<String, Word>,
}

impl Observer {
    pub fn new(request: &Request) -> Self {
        Self {
            trace: Assembler::default(),
            gate: Gate::new(request.gate.clone()),
            steps: Steps::new(&request.steps),
            axis: Axis::default(),
            masker: request.masker().0,
            notices: Vec::new(),
            moves: 0,
            advances: 0,
            failures: Vec::new(),
            stranger: None,
            is_interrupted: false,
            moved_at: 0,
            title: request.title(),
            stated_speed: request.speed,
            early_changes: Vec::new(),
            early_records: Vec::new(),
            first_traits: None,
            has_timed_lanes: false,
            has_counting_lanes: false,
            has_stepped: false,
            has_had_death: false,
            probes: ByNumber::default(),
            probes_seen: 0,
            lanes: Lanes::default(),
            senders: blocks::Senders::default(),
            flows: Flows::default(),
            callbacks: Callbacks::default(),
            pace: None,
            frames: BTreeMap::new(),
            masked_stacks: FxHashMap::default(),
        }
    }

    pub fn add_probe(&mut self, id: ProbeId, pid: u32) {
        self.probes.insert(id, Probe::new(pid));
        self.probes_seen += 1;
    }

    #[inline(always)]
    pub fn hear(&mut self, id: ProbeId, Event { lane: number, wall, body }: Event) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        let lane = probe.lane(number).filter(|lane| self.lanes[*lane].state != State::Gone);
        match (body, lane) {
            (Body::Note(note), _) => return self.note(id, *note, wall),
            (Body::Usage { thread, cpu, queued }, _) => return self.usage(id, lane, thread, [cpu, queued], wall),
            (Body::Give { id: claim, is_unawaited }, _) => self.settle(id, claim, Kind::Give, is_unawaited, wall),
            (Body::Release { id: claim }, _) => self.settle(id, claim, Kind::Release, false, wall),
            // A client that only polls its simulator moves nothing.
            (Body::Trips { name, trips }, Some(lane)) => return self.trips(lane, self.word(id, name), trips, wall),
            (Body::Join { time, name, clock, style }, _) => self.join(id, number, name, (clock, time), style, wall),
            (Body::Cancel { id: event }, _) => self.cancel(id, event, wall),
            (_, None) => return,
            (Body::Leave, Some(lane)) => {
                probe.lanes.remove(number);
                probe.left_last = Some((number, lane));
                probe.stacks = None;
                self.leave(lane, wall);
            }
            (body, Some(lane)) => {
                probe.stacks = None;
                self.act(id, lane, body, wall);
            }
        }
        self.moves += 1;
        self.moved_at = wall;
    }

    #[inline(always)]
    fn act(&mut self, id: ProbeId, lane: Lane, body: Body, wall: i64) {
        match body {
            Body::Request { time } => self.request(lane, time, wall),
            Body::Grant { time, is_initial, is_at_end } => {
                self.grant(lane, time, Flags::INITIAL.when(is_initial) | Flags::OUT_OF_TIME.when(is_at_end), wall);
            }
            Body::Call { start, end, caller } => {
                self.call(lane, [start, end], self.lane_of(id, caller), wall);
                self.check_grid(lane, [start, end], wall);
            }
            Body::Return { reached, has_jumped } => self.come_back(lane, reached, has_jumped, wall),
            Body::Happened { time, name, is_action } => self.happen(lane, self.word(id, name), time, is_action, wall),
            Body::Blocking(blocking) => self.block(id, lane, blocking, wall),
            Body::Rewind { is_reset } => self.rewind(lane, is_reset),
            Body::Arrive { start, end, caller, thread, ticket } => {
                self.arrive(lane, [start, end], self.lane_of(id, caller), thread, ticket, wall);
            }
            Body::Claim { resource, id: claim, sort } => {
                self.claim(id, lane, (self.word(id, resource), claim), sort, wall)
            }
            Body::Give { .. } | Body::Release { .. } | Body::Trips { .. } => {}
            Body::Write { name, data } => self.write(lane, self.word(id, name), data, wall),
            Body::Read { name, data } => self.read(lane, self.word(id, name), data, wall),
            Body::Schedule { event, by, is_external, is_real } => {
                let flags = Flags::EXTERNAL.when(is_external) | Flags::REAL.when(is_real);
                self.schedule(id, lane, event, by, flags, wall);
            }
            Body::Handle { event, caller } => self.handle(id, lane, event, caller, wall),
            Body::Join { .. } | Body::Leave | Body::Cancel { .. } | Body::Usage { .. } | Body::Note(_) => {}
        }
    }

    fn lane_of(&self, id: ProbeId, number: u32) -> Option<Lane> {
        self.probes.get(id)?.lane(number)
    }

    fn word(&self, id: ProbeId, number: u32) -> Word {
        self.probes.get(id).and_then(|probe| probe.words.get(number)).copied().unwrap_or(Word::NONE)
    }

    /// For a text of the program's.
    fn intern(&mut self, text: &str) -> Word {
        let masked = self.masker.text(text);
        self.trace.names_mut().intern(&masked)
    }

    /// What a trace of the run so far can tell.
    pub fn traits(&self) -> Traits {
        let counts_steps = self.has_counting_lanes && !self.has_timed_lanes;
        Traits::ENDINGS | if counts_steps { Traits::COUNTS_STEPS } else { Traits::empty() }
    }

    /// Begins the trace, unless it has begun.
    pub fn start(&mut self, wall: i64) {
        if self.trace.has_started() {
            return;
        }
        let traits = self.traits();
        self.first_traits = Some(traits);
        self.trace.start(&self.title, traits);
        if let Some(speed) = self.stated_speed {
            self.trace.push_finished(Record::new(Kind::Pace, Lane::CLOCK).valued(speed.billionths()), None);
        }
        std::mem::take(&mut self.early_changes).iter().for_each(|change| self.write_change(change, true, wall));
        std::mem::take(&mut self.early_records).into_iter().for_each(|record| _ = self.put(record, wall));
    }

    pub fn changed(&mut self, change: Change, wall: i64) {
        if self.trace.has_started() { self.write_change(&change, false, wall) } else { self.early_changes.push(change) }
    }

    fn write_change(&mut self, change: &Change, is_initial: bool, wall: i64) {
        let name = self.trace.names_mut().intern(&change.to_string());
        let flags = Flags::INITIAL.when(is_initial);
        let time = self.gate.held().first().map_or_else(|| self.furthest(), |next| next.start);
        self.trace
            .push(Observation::new(Record::new(Kind::Setting, Lane::CLOCK).named(name).flagged(flags), wall).at(time));
    }

    /// The latest simulated time of any lane.
    pub fn furthest(&self) -> SimTime {
        self.trace.names().participants().map(|lane| self.trace.time_of(lane)).max().unwrap_or_default()
    }

    /// The pass in the lane's own times, and whom to give it to.
    pub fn answer(&self, arrival: &Arrival, pass: Pass) -> (ProbeId, Answer) {
        let status = &self.lanes[arrival.lane];
        let own = status.held_at.map_or(0.0, |time| time.nanos(status.time.unit) as f64 / (status.time.unit * 1e9));
        // The step may begin a new episode, whose times the lane's clock does not have yet.
        let stated =
            |time| own + (status.time.stated(time, &self.axis) - status.time.stated(arrival.start, &self.axis));
        // A little early, since a question too many is harmless and floats are not exact.
        let slack = own.abs() * 1e-12 + 2e-9 / status.time.unit;
        let answer = Answer {
            gate: self.gate.epoch(),
            is_for_whole_clock: pass.is_for_whole_clock && status.clock != 0,
            from: own - slack,
            until: match pass.until {
                SimTime::ZERO => f64::NEG_INFINITY,
                SimTime::MAX => f64::INFINITY,
                until => stated(until) - slack - stated(until).abs() * 1e-12,
            },
            delay: pass.delay.0,
            pace_wall: pass.pace.map_or(0, |pace| pace.wall),
            pace_time: pass.pace.map_or(0.0, |pace| stated(pace.time)),
            pace_rate: pass.pace.map_or(0.0, |pace| status.time.unit * 1e9 / pace.speed.as_f64()),
        };
        (status.stepping_probe(), answer)
    }

    pub fn forget_frames(&mut self) {
        self.frames.clear();
    }

    /// Whether each process that takes a lane's steps has said where it is.
    pub fn has_frames_of_all(&self) -> bool {
        let has_told = |id: ProbeId| self.frames.keys().any(|lane| self.lanes[*lane].stepping_probe() == id);
        self.lanes.present().all(|(_, status)| has_told(status.stepping_probe()))
    }

    /// The held lanes first.
    pub fn frames(&self) -> Vec<LaneSnapshot> {
        let held = self.gate.held();
        let mut frames: Vec<_> = self.frames.iter().collect();
        frames.sort_by_key(|(lane, _)| held.iter().position(|it| it.lane == **lane).unwrap_or(held.len()));
        let name = |lane: Lane| self.trace.names().lane(lane).to_owned();
        frames.into_iter().map(|(lane, frames)| LaneSnapshot { who: name(*lane), frames: frames.clone() }).collect()
    }
}

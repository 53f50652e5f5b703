//! The rules of the time model, as a state machine.
//!
//! It is handed [`Input`]s, is asked to [`step`](Engine::step), and says when it is next
//! [`due`](Engine::due). The same scenario, setup and inputs always give the same records.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod actions;
mod agenda;
mod answering;
mod blocking;
mod calendar;
mod checkpoints;
mod clock;
mod draws;
mod ending;
mod expectations;
mod external;
mod hub;
mod input;
mod journal;
mod links;
mod participant;
mod phases;
mod queue;
mod real_clock;
mod refusal;
mod remote;
mod remote_checks;
mod replay;
pub mod scenario;
mod settings;
mod sightings;
mod sprint;
mod ticks;
mod turn;
mod unclaimed;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use checkpoints::Checkpoints;
pub use input::{Caps, Faster, Input, Setup};
pub use journal::{Journalled, origin_of};
pub use refusal::Refusal;
pub use remote::{Delivery, Letter, Note, RemoteOp};
pub use replay::{Mismatch, Replay};

use self::agenda::{Agenda, Task};
use self::clock::{Clock, Move};
use self::draws::Streams;
use self::ending::Halt;
use self::expectations::Watch;
use self::external::Externals;
use self::hub::Hub;
use self::participant::Participant;
use self::phases::PhaseNames;
use self::unclaimed::Unclaimed;
use crate::scenario::{Change, Scenario, Settings};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Batch, Kind, Lane, Names, NamesSeen, Outcome, Pos, Record, Traits};

/// Raised whenever the same inputs would give different records.
pub const ENGINE_VERSION: u32 = 1;

/// Few enough that a command is heard well within a millisecond.
const STEPS_A_BATCH: u64 = 2048;

/// A step goes on, or ends the run.
type Flow<T = ()> = Result<T, Box<Halt>>;

#[derive(Clone)]
pub struct Engine {
    scenario: Arc<Scenario>,
    seed: u64,
    caps: Caps,
    settings: Settings,
    /// Changes that wait for the clock to reach a time, the latest first.
    timed_changes: Vec<(SimTime, Change)>,
    names: Names,
    phase_names: PhaseNames,
    /// For the places outside any participant.
    streams: Streams,

    wall: WallTime,
    clock: Clock,
    hub: Hub,
    agenda: Agenda,
    externals: Externals,
    /// By lane; the clock's entry is a placeholder.
    participants: Vec<Participant>,
    remotes: Vec<Lane>,
    /// Those of them that have joined and not left.
    present: BTreeSet<Lane>,
    a_remote_came: bool,
    unclaimed: Unclaimed,
    /// Whether the run waits for programs that it does not know yet.
    door_open: bool,
    /// In the middle of a handler, and so ahead of everything else.
    running: Option<Lane>,
    watch: Watch,

    steps: u64,
    steps_standing_still: u64,
    /// Whether the last step made no record, with no input since.
    is_between_records: bool,
    inputs_taken: usize,
    position: Pos,
    last_step_began: Pos,
    /// The position from which the record cap counts.
    cap_base: Pos,
    outcome: Option<Outcome>,
    output: Batch,
    names_seen: NamesSeen,
    deliveries: Vec<(Lane, Delivery)>,
}

/// Where the two times will stand after the next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Due {
    pub wall: WallTime,
    pub sim: SimTime,
}

enum Next {
    /// Something is ready in this wall instant.
    Task,
    Advance(Move),
    /// Wall time moves on to what is next on the agenda.
    Later(WallTime),
    End,
    /// Only a remote participant can make anything happen.
    Wait,
}

impl Engine {
    pub fn caps(&self) -> Caps {
        self.caps
    }

    /// Fails if the setup names something that the scenario lacks.
    pub fn new(scenario: Arc<Scenario>, setup: &Setup) -> Result<Self, Refusal> {
        let guests: Vec<&str> = setup.guests.iter().map(String::as_str).collect();
        for change in setup.changes.iter().chain(setup.at.iter().map(|timed| &timed.1)) {
            scenario.check(change, &guests)?;
        }
        let mut engine = Self::with_checked(scenario, setup);
        engine.speed_up(&setup.faster)?;
        Ok(engine)
    }

    /// For a setup whose every change has passed [`Scenario::check`], and in which no one is `faster`.
    pub fn with_checked(scenario: Arc<Scenario>, setup: &Setup) -> Self {
        let mut names = scenario.names.clone();
        let mut timed_changes = setup.at.clone();
        timed_changes.sort_by_key(|timed| timed.0);
        timed_changes.reverse();
        let seed = setup.seed.unwrap_or(scenario.seed);
        let mut engine = Self {
            seed,
            caps: setup.caps,
            settings: setup.settings(&scenario),
            timed_changes,
            phase_names: PhaseNames::intern(&mut names),
            names,
            streams: Streams::new(seed, "", scenario.streams),
            wall: WallTime::ZERO,
            clock: Clock::default(),
            hub: Hub::default(),
            agenda: Agenda::default(),
            externals: Externals::default(),
            participants: Vec::new(),
            remotes: Vec::new(),
            present: BTreeSet::new(),
            a_remote_came: false,
            unclaimed: Unclaimed::default(),
            door_open: setup.listening && scenario.scripts.is_empty() && setup.guests.is_empty(),
            running: None,
            watch: Watch::default(),
            steps: 0,
            steps_standing_still: 0,
            is_between_records: false,
            inputs_taken: 0,
            position: 0,
            last_step_began: 0,
            cap_base: 0,
            outcome: None,
            output: Batch::default(),
            names_seen: NamesSeen::default(),
            deliveries: Vec::new(),
            scenario,
        };
        engine.begin(setup);
        engine
    }

    fn begin(&mut self, setup: &Setup) {
        let scenario = self.scenario.clone();
        let title = self.names.intern(&scenario.name);
        self.emit(Record::new(Kind::Start, Lane::CLOCK).named(title).valued(Traits::ENGINE.bits().into()));
        self.seat_participants();
        for guest in &setup.guests {
            self.remote_lane(guest);
        }
        let until = scenario.until.as_ref().map(|until| self.streams.draw(until, &self.settings));
        self.clock.until = setup.until.or(until.map(|until| SimTime(until.0)));
        self.watch = Watch::new(&scenario.expectations, |place| self.streams.draw(place, &self.settings));
        self.queue_externals();
        self.begin_settings();
    }

    /// `None` once the run has ended, or while it waits for a remote participant.
    pub fn due(&self) -> Option<Due> {
        let here = Due { wall: self.wall, sim: self.clock.now };
        match self.next() {
            Next::Task | Next::End => Some(here),
            Next::Advance(planned) => Some(Due { wall: planned.at, sim: planned.to }),
            Next::Later(wall) => Some(Due { wall, ..here }),
            Next::Wait => None,
        }
    }

    /// Does one small thing. Returns `false` if there was nothing to do.
    pub fn step(&mut self) -> bool {
        let (before, began) = ((self.wall, self.clock.now), self.position);
        let flow = match self.next() {
            Next::Wait => return false,
            Next::Task => self.do_task(),
            Next::Later(wall) => {
                self.remember_helpful_external();
                self.move_wall(wall).and_then(|()| self.do_task())
            }
            Next::Advance(planned) => self.move_wall(planned.at).and_then(|()| self.advance(planned)),
            Next::End => Err(self.natural_end()),
        };
        self.steps += 1;
        self.steps_standing_still =
            if before == (self.wall, self.clock.now) { self.steps_standing_still + 1 } else { 0 };
        self.settle(flow.and_then(|()| self.check_caps()));
        self.is_between_records = self.position == began;
        if self.position > began {
            self.last_step_began = began;
        }
        true
    }

    /// Steps until a batch's worth of records is ready. Returns `false` if it ran out of steps first.
    pub fn step_batch(&mut self) -> bool {
        self.step_toward(Pos::MAX)
    }

    /// The same, but stops with the step that brings the run to `position` records.
    pub fn step_toward(&mut self, position: Pos) -> bool {
        let last_step = self.steps + STEPS_A_BATCH;
        let scenario = self.scenario.clone();
        while self.steps < last_step && self.position < position {
            if let Some(lane) = self.lone_runner()
                && let Some(script) = scenario.script(lane)
            {
                let flow = self.sprint(lane, script, position, last_step);
                self.settle(flow);
            }
            if !self.step() {
                return false;
            }
        }
        true
    }

    /// The names, inputs and records since the last call.
    pub fn take_batch(&mut self) -> Batch {
        let room = Vec::with_capacity(self.output.records.len());
        Batch {
            names: self.names.since(&mut self.names_seen),
            inputs: std::mem::take(&mut self.output.inputs),
            records: std::mem::replace(&mut self.output.records, room),
            fields: Vec::new(),
        }
    }

    /// The records that the next batch will hold.
    pub fn fresh_records(&self) -> &[Record] {
        &self.output.records
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// How many records there have been.
    pub fn position(&self) -> Pos {
        self.position
    }

    /// The first record of the last step that made any. No input can come between it and the rest.
    pub fn last_step_began(&self) -> Pos {
        self.last_step_began
    }

    pub fn wall(&self) -> WallTime {
        self.wall
    }

    pub fn sim(&self) -> SimTime {
        self.clock.now
    }

    /// `None` until the run has ended.
    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }

    fn next(&self) -> Next {
        if self.outcome.is_some() {
            return Next::Wait;
        }
        if self.running.is_some() || self.agenda.has_ready() {
            return Next::Task;
        }
        let planned = self.plan_move();
        let mut later = self.agenda.next_wall();
        if let Some(external) = self.externals.next_wall()
            && (later.is_some() || planned.is_some() || self.externals_can_help())
        {
            later = Some(later.map_or(external, |wall| wall.min(external)));
        }
        match (planned, later) {
            (Some(planned), later) if later.is_none_or(|wall| planned.at < wall) => Next::Advance(planned),
            (_, Some(wall)) => Next::Later(wall),
            _ if self.a_remote_may_act() => Next::Wait,
            _ => Next::End,
        }
    }

    fn move_wall(&mut self, wall: WallTime) -> Flow {
        if wall == WallTime::MAX {
            return Err(Halt::overflow());
        }
        if wall > self.wall {
            self.note_sleep();
            self.wall = wall;
        }
        while let Some(external) = self.externals.pop_due(wall) {
            self.agenda.add(Task::External(external), wall, wall);
        }
        self.agenda.release(wall);
        Ok(())
    }

    fn do_task(&mut self) -> Flow {
        if let Some(lane) = self.running {
            return self.continue_handler(lane);
        }
        match self.agenda.pop_ready() {
            Some(Task::Join(lane)) => self.join(lane),
            Some(Task::External(index)) => self.fire_external(index),
            Some(Task::AtHub(packet)) => self.reach_hub(packet),
            Some(Task::Delivered(packet)) => self.reach_participant(packet),
            Some(Task::Answered(lane)) => self.finish_answer(lane),
            Some(Task::Timeout(lane, opened)) => self.time_out(lane, opened),
            Some(Task::Act(lane)) => self.act(lane),
            None => Ok(()),
        }
    }

    /// Puts a task on the agenda for `delay` from now.
    fn after(&mut self, delay: Span, task: Task) -> Flow {
        let at = self.wall.checked_add(delay).ok_or_else(Halt::overflow)?;
        self.agenda.add(task, at, self.wall);
        Ok(())
    }

    #[inline(always)]
    fn emit(&mut self, record: Record) -> Pos {
        self.output.records.push(Record { wall: self.wall, sim: self.clock.now, ..record });
        self.position += 1;
        self.position - 1
    }

    fn participant(&mut self, lane: Lane) -> &mut Participant {
        &mut self.participants[lane.index()]
    }
}

//! What can be asked of the gate, before a run and during it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use clockscope_analysis::Breakpoint;
use clockscope_trace::settings::{Change, ChangeError, ClockMode, RealTime};
use clockscope_trace::time::{SimTime, Span, Speed};
use clockscope_trace::{Flags, Kind, Lane, LaneSnapshot, Pos, Record, Recording};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub starts_paused: bool,
    /// In force from the start.
    pub changes: Vec<Change>,
    pub at: Vec<Timed>,
    /// The program is ended before its first step beyond this.
    pub until: Option<SimTime>,
    pub delays: Vec<Delay>,
    pub breakpoints: Vec<Breakpoint>,
    pub stop_before: Option<StepMark>,
}

impl Plan {
    /// Gives each change to real time this speed, if there is one. Returns whether there is any such change.
    pub fn set_speed(&mut self, speed: Option<Speed>) -> bool {
        let mut is_ever_real_time = false;
        for change in self.changes.iter_mut().chain(self.at.iter_mut().filter_map(|timed| timed.change.as_mut())) {
            if let Change::Clock(ClockMode::RealTime(real)) = change {
                real.speed = speed.unwrap_or(real.speed);
                is_ever_real_time = true;
            }
        }
        is_ever_real_time
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Pause,
    Continue,
    /// Lets one step through, and stays paused.
    Step,
    /// Lets through all the steps of the earliest instant that is held, and stays paused.
    Instant,
    Change(Change),
    /// In place of those so far.
    Breakpoints(Vec<Breakpoint>),
}

/// Why a real program cannot be given this setting, if it cannot.
pub fn refusal_of(change: &Change) -> Option<&'static str> {
    match change {
        Change::Clock(ClockMode::Owned(_)) => {
            Some("a real program's library decides who may move its clock; Clockscope can only hold a step back")
        }
        Change::Clock(ClockMode::RealTime(options))
            if *options != RealTime { speed: options.speed, ..RealTime::default() } =>
        {
            Some("real time in a real program has only a speed")
        }
        Change::Clock(_) | Change::Strict { who: None, .. } => None,
        Change::Strict { .. } => Some("strict timing in a real program is for all of its lanes at once"),
        Change::Legacy(_) | Change::Param { .. } => Some("only a scenario has that setting"),
    }
}

/// `TIME:CHANGE`, or `TIME:snapshot`.
#[derive(Clone, Debug, PartialEq)]
pub struct Timed {
    pub time: SimTime,
    /// `None` for a snapshot.
    pub change: Option<Change>,
}

impl FromStr for Timed {
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        const FORM: &str = "TIME:CHANGE, such as 1s:strict=on, 1s:clock=realtime or 1s:snapshot";
        let (time, what) = text.split_once(':').ok_or_else(|| ChangeError::not_of_form(text, FORM))?;
        let change = match what.trim() {
            what if what.eq_ignore_ascii_case("snapshot") => None,
            what if what.contains('=') => Some(what.parse()?),
            _ => return Err(ChangeError::not_of_form(text, FORM)),
        };
        Ok(Self { time: SimTime(time.parse::<Span>()?.0), change })
    }
}

impl fmt::Display for Timed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = self.change.as_ref().map_or("snapshot".to_owned(), Change::to_string);
        write!(f, "{}:{what}", Span(self.time.0).exact())
    }
}

/// `NAME=DURATION`: wall time to add to each step of a lane.
#[derive(Clone, Debug, PartialEq)]
pub struct Delay {
    /// `NAME` is all its instances, and `NAME #1` the first.
    pub who: String,
    pub by: Span,
    /// The times of the steps that are delayed.
    pub during: Range<SimTime>,
}

impl FromStr for Delay {
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        let named = text.rsplit_once('=').filter(|(who, _)| !who.trim().is_empty());
        let (who, by) = named.ok_or_else(|| ChangeError::not_of_form(text, "NAME=DURATION, such as camera=80ms"))?;
        Ok(Self { who: who.trim().to_owned(), by: by.parse()?, during: SimTime::ZERO..SimTime::MAX })
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.who, self.by.exact())
    }
}

/// One step of an earlier run.
#[derive(Clone, Debug, PartialEq)]
pub struct StepMark {
    pub who: String,
    /// How many steps that lane had made before it.
    pub steps_before: u64,
    pub time: SimTime,
}

fn begins_step(record: &Record) -> bool {
    matches!(record.kind, Kind::Grant | Kind::Call) && !record.flags.intersects(Flags::INITIAL | Flags::INFERRED)
}

impl StepMark {
    /// The step that the record at `pos` belongs to. A call inside another step is not gated, so that one stands for it.
    pub fn of(recording: &Recording, pos: Pos) -> Option<Self> {
        let last_step = |lane: Lane, end: Pos| {
            let earlier = (0..=end).rev().map(|pos| (pos, recording.get(pos)));
            earlier.into_iter().find(|(_, record)| record.lane == lane && begins_step(record))
        };
        let record = recording.get(pos);
        let own = last_step(record.lane, pos).filter(|_| record.kind != Kind::Hold);
        // A script's work, or the clock's record, belongs to no step, and the next one is taken.
        let next = || (pos..).zip(recording.iter_range(pos..recording.len())).find(|(_, it)| begins_step(it));
        let last = || (0..pos).rev().map(|pos| (pos, recording.get(pos))).find(|(_, it)| begins_step(it));
        let (mut pos, mut step) = own.or_else(next).or_else(last)?;
        while let Some(outer) = last_step(step.peer, pos).filter(|(outer, _)| step.kind == Kind::Call && *outer < pos) {
            (pos, step) = outer;
        }
        let steps_before = recording.iter_range(0..pos).filter(|it| it.lane == step.lane && begins_step(it)).count();
        Some(Self {
            who: recording.names.lane(step.lane).to_owned(),
            steps_before: steps_before as u64,
            time: step.sim,
        })
    }
}

/// How things stand at the gate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GateStatus {
    /// Why it is paused, as a sentence.
    pub paused: Option<String>,
    /// The held lane that a breakpoint or a chosen step names. An earlier one may go before it.
    pub stopped_for: Option<String>,
    /// While it is paused. The next to go comes first.
    pub held: Vec<Held>,
    /// While it is paused: where the lanes are, and their variables.
    pub frames: Vec<LaneSnapshot>,
    pub clock: ClockMode,
    pub is_strict: bool,
    /// False while only logs or JSON lines have come, which cannot be held.
    pub has_gate: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    pub who: String,
    pub time: SimTime,
}

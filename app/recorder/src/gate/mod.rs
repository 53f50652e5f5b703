//! The gate: where a real program's lanes can be held before each step.
//!
//! A lane that finds the gate closed *arrives*, and waits for an answer. The answer is a *pass*, which says up to what
//! simulated time it need not ask again, so a breakpoint that is far off costs one question and not one a step. An
//! order that could hold a lane sooner changes the gate's *epoch*, which ends all passes. The gate can only hold a lane
//! back, so the library's own rules stay in force.
//!
//! This is a state machine with time passed in. It reads no clock, file or process.

mod arrival;
mod plan;
#[cfg(test)]
mod tests;
mod turns;

use clockscope_analysis::Breakpoint;
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::unknown;
use clockscope_trace::{Kind, Lane, Names, Record};

pub use self::arrival::{Arrival, Pace, Pass};
pub use self::plan::{Delay, GateStatus, Held, Order, Plan, StepMark, Timed, refusal_of};
use self::turns::Turns;
use crate::system::{Activity, Thread};

#[derive(Debug)]
pub enum Effect {
    Admit(Arrival, Pass),
    Changed(Change),
    /// This lane was at work, and is taken to wait for a held one.
    NotWaitedFor(Lane),
    /// Everyone has come as far as they can. The gate waits for [`Gate::snapshot_taken`].
    Snapshot(SimTime),
    ReachedUntil(SimTime),
    Refused(String),
}

struct Pause {
    why: String,
    /// The lane before whose step it paused, where that was asked for by name.
    stopped_for: Option<Lane>,
    /// How many steps may go.
    steps: u32,
    /// Steps up to this time may go.
    instant: Option<SimTime>,
    /// The same for the next lane to arrive, since none was held when the order came.
    wants_instant: bool,
    /// Lanes that are behind a breakpoint's time come up to it, so that what is seen there does not depend on who was first.
    catch_up_to: Option<SimTime>,
}

impl Pause {
    fn new(why: String) -> Self {
        Self { why, stopped_for: None, steps: 0, instant: None, wants_instant: false, catch_up_to: None }
    }

    /// Whether this step goes without being counted.
    fn lets_through(&self, arrival: &Arrival) -> bool {
        self.instant.is_some_and(|instant| arrival.start <= instant)
            || self.catch_up_to.is_some_and(|time| !arrival.reaches(time))
    }
}

#[derive(Default)]
pub struct Gate {
    /// The part that has yet to be carried out.
    plan: Plan,
    pause: Option<Pause>,
    clock: ClockMode,
    /// Set by the first step that goes in real time, and again after each halt.
    pace: Option<Pace>,
    is_strict: bool,
    /// The next to go comes first.
    held: Vec<Arrival>,
    turns: Turns,
    furthest: Option<SimTime>,
    epoch: u8,
    delayed: Vec<String>,
    is_taking_snapshot: bool,
    /// The program is ending, and must not be kept from it.
    is_open_for_good: bool,
    effects: Vec<Effect>,
}

impl Gate {
    pub fn new(mut plan: Plan) -> Self {
        plan.at.sort_by_key(|timed| timed.time);
        let changes = std::mem::take(&mut plan.changes);
        let mut gate = Self { plan, epoch: 1, ..Self::default() };
        changes.into_iter().for_each(|change| gate.change(change));
        if gate.plan.starts_paused {
            gate.pause("Paused before the first step".to_owned());
        }
        gate
    }

    /// The byte that the probes read: zero while nobody need ask.
    pub fn epoch(&self) -> u8 {
        let Plan { at, until, delays, breakpoints, stop_before, .. } = &self.plan;
        let has_plan = !(at.is_empty() && delays.is_empty() && breakpoints.is_empty());
        let is_closed = self.pause.is_some() || self.is_strict || self.clock != ClockMode::Fast;
        let is_needed = is_closed || has_plan || until.is_some() || stop_before.is_some();
        if is_needed && !self.is_open_for_good { self.epoch } else { 0 }
    }

    fn end_passes(&mut self) {
        self.epoch = self.epoch % u8::MAX + 1;
    }

    pub fn order(&mut self, order: Order) {
        match order {
            Order::Pause => self.pause("Paused".to_owned()),
            Order::Continue => self.pause = None,
            Order::Step => self.keep_paused().steps += 1,
            Order::Instant => self.keep_paused().wants_instant = true,
            Order::Change(change) => self.change(change),
            Order::Breakpoints(mut breakpoints) => {
                breakpoints.retain(|it| !matches!(it, Breakpoint::Time(time) if Some(*time) <= self.furthest));
                self.plan.breakpoints = breakpoints;
                self.end_passes();
            }
        }
    }

    pub fn pause(&mut self, why: String) {
        self.pause = Some(Pause::new(why));
        self.pace = None;
        self.end_passes();
    }

    fn keep_paused(&mut self) -> &mut Pause {
        if self.pause.is_none() {
            self.pace = None;
            self.end_passes();
        }
        let pause = self.pause.get_or_insert(Pause::new(String::new()));
        "Paused".clone_into(&mut pause.why);
        pause.stopped_for = None;
        pause
    }

    fn change(&mut self, change: Change) {
        if let Some(why) = refusal_of(&change) {
            return self.effects.push(Effect::Refused(format!("{} was not applied: {why}.", change.describe())));
        }
        match &change {
            Change::Clock(mode) if *mode != self.clock => {
                self.clock = mode.clone();
                self.pace = None;
            }
            Change::Strict { on, .. } if on.unwrap_or(false) != self.is_strict => self.is_strict = !self.is_strict,
            _ => return,
        }
        self.end_passes();
        self.effects.push(Effect::Changed(change));
    }

    pub fn open_for_good(&mut self) {
        self.is_open_for_good = true;
        self.pause = None;
    }

    pub fn join(&mut self, lane: Lane) {
        self.turns.join(lane);
    }

    /// The lane has been seen in this thread.
    pub fn place(&mut self, lane: Lane, thread: Thread) {
        self.turns.place(lane, thread);
    }

    #[inline]
    pub fn begin_step(&mut self, lane: Lane, time: SimTime, now: i64) {
        // One that found the gate open again has gone on with no answer.
        self.held.retain(|arrival| arrival.lane != lane);
        self.furthest = self.furthest.max(Some(time));
        self.turns.begin_step(lane, Span::ZERO, now);
    }

    #[inline]
    pub fn end_step(&mut self, lane: Lane, asked: Option<SimTime>, now: i64) {
        self.held.retain(|arrival| arrival.lane != lane);
        self.turns.end_step(lane, asked, now);
    }

    pub fn leave(&mut self, lane: Lane, now: i64) {
        self.held.retain(|arrival| arrival.lane != lane);
        self.turns.leave(lane, now);
    }

    pub fn arrive(&mut self, arrival: Arrival, now: i64) {
        self.turns.arrive(&arrival, now);
        self.furthest = self.furthest.max(Some(arrival.end));
        let reached = |breakpoint: &Breakpoint| match breakpoint {
            Breakpoint::Time(time) if arrival.reaches(*time) => Some(*time),
            _ => None,
        };
        let catch_up_to = self.plan.breakpoints.iter().filter_map(reached).min();
        if let Some((why, stopped_for)) = self.reason_to_stop_before(&arrival) {
            self.pause(why);
            self.pause = self.pause.take().map(|pause| Pause { stopped_for, catch_up_to, ..pause });
        }
        let is_due = |timed: &mut Timed| timed.change.is_some() && arrival.reaches(timed.time);
        let due: Vec<Change> = self.plan.at.extract_if(.., is_due).filter_map(|timed| timed.change).collect();
        due.into_iter().for_each(|change| self.change(change));
        self.held.retain(|held| held.ticket != arrival.ticket || held.thread != arrival.thread);
        self.held.insert(self.held.partition_point(|held| held.turn() <= arrival.turn()), arrival);
    }

    /// With the lane, if the reason names it.
    fn reason_to_stop_before(&mut self, arrival: &Arrival) -> Option<(String, Option<Lane>)> {
        let is_marked = |mark: &mut StepMark| *mark.who == *arrival.name && arrival.steps_before >= mark.steps_before;
        let marked = self.plan.stop_before.take_if(is_marked).map(|_| "the chosen step".to_owned());
        let is_met = |breakpoint: &&Breakpoint| match breakpoint {
            Breakpoint::Time(time) => arrival.reaches(*time),
            Breakpoint::Participant(name) => arrival.is_named(name),
            _ => false,
        };
        let met = self.plan.breakpoints.iter().find(is_met).cloned();
        self.plan.breakpoints.retain(|it| !matches!(it, Breakpoint::Time(time) if arrival.reaches(*time)));
        let reason = match (marked, met) {
            (Some(marked), _) => marked,
            // Whichever lane came to that time first need not be the one that goes next.
            (None, Some(time @ Breakpoint::Time(_))) => {
                return Some((format!("Paused at a breakpoint on {time}"), None));
            }
            (None, met) => format!("a breakpoint on {}", met?),
        };
        Some((format!("Paused before {}'s step at {}: {reason}", arrival.name, arrival.start), Some(arrival.lane)))
    }

    /// Whether [`see`](Self::see) must be given each record before the next [`tick`](Self::tick).
    pub fn watches_records(&self) -> bool {
        self.plan.breakpoints.iter().any(|it| !matches!(it, Breakpoint::Time(_) | Breakpoint::Participant(_)))
    }

    /// What happens inside a step cannot be foreseen, so a breakpoint on it holds the steps that follow.
    pub fn see(&mut self, record: &Record, names: &Names) {
        let is_met = |breakpoint: &&Breakpoint| match breakpoint {
            Breakpoint::Event(name) => record.kind == Kind::Event && names.word(record.name) == name,
            Breakpoint::Value(watch) => watch.test.is_met_by(record) && names.word(record.name) == watch.name,
            Breakpoint::Kind(kind) => record.kind.name() == kind,
            _ => false,
        };
        if let Some(met) = self.plan.breakpoints.iter().find(is_met) {
            self.pause(format!("Paused at {}, in {}: a breakpoint on {met}", record.sim, names.lane(record.lane)));
        }
    }

    /// Decides who goes. `activity` says what a thread is doing.
    pub fn tick(&mut self, now: i64, names: &Names, activity: &mut dyn FnMut(Thread) -> Activity) -> Vec<Effect> {
        if self.epoch() == 0 {
            self.held.clear();
        }
        let mut next = 0;
        while next < self.held.len() {
            if self.halt_before(&self.held[next]).is_some() {
                next += 1;
            } else if self.may_go(next, now, names, activity) {
                self.admit(next, now);
            } else if self.pause.as_ref().is_some_and(|pause| pause.steps == 0 && !pause.lets_through(&self.held[next]))
            {
                next += 1;
            } else {
                break;
            }
        }
        if next > 0 && next == self.held.len() && self.pause.is_none() && !self.is_taking_snapshot {
            self.halt_if_settled(now, activity);
        }
        std::mem::take(&mut self.effects)
    }

    /// The snapshot, or else the end, that this step must wait for.
    fn halt_before(&self, arrival: &Arrival) -> Option<Effect> {
        let snapshot = self.plan.at.iter().find(|timed| timed.change.is_none() && arrival.reaches(timed.time));
        let until = self.plan.until.filter(|until| arrival.end > *until);
        snapshot.map(|timed| Effect::Snapshot(timed.time)).or(until.map(Effect::ReachedUntil))
    }

    fn halt_if_settled(&mut self, now: i64, activity: &mut dyn FnMut(Thread) -> Activity) {
        let first = &self.held[0];
        let Some(halt @ (Effect::Snapshot(time) | Effect::ReachedUntil(time))) = self.halt_before(first) else {
            return;
        };
        if self.turns.is_anyone_at_work(&self.held, now, activity, |_| {})
            || self.turns.is_anyone_coming(&self.held, first, now, activity, |_, asked| asked <= time)
        {
            return;
        }
        self.is_taking_snapshot = matches!(halt, Effect::Snapshot(_));
        self.effects.push(halt);
    }

    pub fn snapshot_taken(&mut self, time: SimTime) {
        self.plan.at.retain(|timed| timed.change.is_some() || timed.time != time);
        self.is_taking_snapshot = false;
        self.pace = None;
        self.end_passes();
    }

    fn may_go(&mut self, index: usize, now: i64, names: &Names, activity: &mut dyn FnMut(Thread) -> Activity) -> bool {
        let next = &self.held[index];
        if let Some(pause) = &mut self.pause {
            if std::mem::take(&mut pause.wants_instant) {
                pause.instant = Some(next.start);
            }
            if pause.steps == 0 && !pause.lets_through(next) {
                return false;
            }
        }
        let goes_before = |lane, asked| (asked, names.lane(lane)) < next.turn();
        let effects = &mut self.effects;
        !self.is_strict
            || !self.turns.is_anyone_at_work(&self.held, now, activity, |lane| effects.push(Effect::NotWaitedFor(lane)))
                && !self.turns.is_anyone_coming(&self.held, next, now, activity, goes_before)
    }

    fn admit(&mut self, index: usize, now: i64) {
        let arrival = self.held.remove(index);
        let mut pass = Pass { until: self.next_stop(&arrival), ..Pass::default() };
        for delay in self.plan.delays.iter().filter(|delay| arrival.is_named(&delay.who)) {
            if !self.delayed.contains(&delay.who) {
                self.delayed.push(delay.who.clone());
            }
            if delay.during.contains(&arrival.start) {
                pass.delay += delay.by;
            }
        }
        let singles_out_lanes = self.plan.breakpoints.iter().any(|it| matches!(it, Breakpoint::Participant(_)));
        pass.is_for_whole_clock = self.plan.delays.is_empty() && self.plan.stop_before.is_none() && !singles_out_lanes;
        match (&mut self.pause, &self.clock) {
            (Some(pause), _) if !pause.lets_through(&arrival) => pause.steps -= 1,
            (None, ClockMode::RealTime(real)) => {
                pass.pace = Some(*self.pace.get_or_insert(Pace { wall: now, time: arrival.start, speed: real.speed }));
            }
            _ => {}
        }
        self.turns.begin_step(arrival.lane, pass.delay, now);
        self.effects.push(Effect::Admit(arrival, pass));
    }

    /// The earliest time at which this lane must ask again.
    fn next_stop(&self, arrival: &Arrival) -> SimTime {
        if self.pause.is_some() || self.is_strict {
            return SimTime::ZERO;
        }
        let Plan { at, until, delays, breakpoints, stop_before, .. } = &self.plan;
        let breaks = breakpoints.iter().filter_map(|breakpoint| match breakpoint {
            Breakpoint::Time(time) => Some(*time),
            Breakpoint::Participant(name) if !arrival.is_named(name) => None,
            _ => Some(SimTime::ZERO),
        });
        let own_delays = delays.iter().filter(|delay| arrival.is_named(&delay.who));
        let delays_change = own_delays.flat_map(|it| [it.during.start, it.during.end]).filter(|it| *it > arrival.start);
        let mark = stop_before.iter().filter(|mark| *mark.who == *arrival.name).map(|mark| mark.time);
        let stops = breaks.chain(delays_change).chain(mark).chain(at.iter().map(|timed| timed.time)).chain(*until);
        stops.min().unwrap_or(SimTime::MAX)
    }

    /// Whether it is the gate that keeps the program from moving.
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty() && (self.pause.is_some() || self.is_taking_snapshot)
    }

    /// Whether a lane that has just arrived is only to be told the pace of real time.
    pub fn only_paces(&self, lane: Lane) -> bool {
        let is_halted = self.held.iter().any(|held| held.lane == lane && self.halt_before(held).is_some());
        matches!(self.clock, ClockMode::RealTime(_)) && self.pause.is_none() && !self.is_strict && !is_halted
    }

    /// Whether some lane waits for a decision that may come at any moment.
    pub fn is_busy(&self) -> bool {
        !self.held.is_empty() && !self.is_holding()
    }

    pub fn lanes_at_work(&self) -> impl Iterator<Item = Lane> {
        self.turns.lanes_at_work()
    }

    pub fn held(&self) -> &[Arrival] {
        &self.held
    }

    /// With no frames, which the gate does not see.
    pub fn status(&self) -> GateStatus {
        let held = self.held.iter().filter(|_| self.pause.is_some());
        let lane = self.pause.as_ref().and_then(|pause| pause.stopped_for);
        GateStatus {
            paused: self.pause.as_ref().map(|pause| pause.why.clone()),
            stopped_for: held
                .clone()
                .find(|arrival| Some(arrival.lane) == lane)
                .map(|arrival| arrival.name.to_string()),
            held: held.map(|arrival| Held { who: arrival.name.to_string(), time: arrival.start }).collect(),
            clock: self.clock.clone(),
            is_strict: self.is_strict,
            ..GateStatus::default()
        }
    }

    /// Each delay that was added to no step, and why.
    pub fn unused_delays(&self, names: &Names) -> Vec<String> {
        let unused = self.plan.delays.iter().filter(|delay| !self.delayed.contains(&delay.who));
        let why = |who: &str| match names.find_lane(who) {
            Some(_) => format!("{who} has no step of its own at which it can be held"),
            None => unknown("lane", who, names.participant_names()),
        };
        unused.map(|delay| format!("--delay {delay} delayed nothing: {}", why(&delay.who))).collect()
    }

    /// What was planned for a time or a step that the run never reached.
    pub fn never_reached(&self) -> Vec<String> {
        let times = self.plan.breakpoints.iter().filter(|it| matches!(it, Breakpoint::Time(_)));
        let mark = self.plan.stop_before.iter().map(|mark| format!("{}'s step at {}", mark.who, mark.time));
        let timed = self.plan.at.iter().map(|timed| format!("--at {timed}"));
        times.map(|it| format!("the breakpoint on {it}")).chain(mark).chain(timed).collect()
    }
}

//! Who is at work, and whether the lanes that are not at the gate have had their chance to come.
//!
//! Strict timing needs both before it lets the earliest lane through, and so does a halt for a snapshot. Neither can be
//! known for certain from outside a library, so every wait here has a limit: the gate must never cause a deadlock.

use rustc_hash::FxHashMap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span};

use super::Arrival;
use crate::system::{Activity, Thread};

/// How long a lane is waited for that has asked for an earlier time than the one that is held.
const LONGEST_WAIT: Span = Span::millis(250);
/// How long any other thread is waited for, once it has stopped running.
const SHORTEST_WAIT: Span = Span::millis(5);
/// After so many waits in vain, a lane is taken to depend on the held one, and is waited for no more.
const MISSES: u8 = 2;
/// How long a lane at work may be blocked before it is taken to wait for a held one.
const BLOCKED: Span = Span::millis(300);
/// A lane may also wait for a held one by polling, which looks like work. So a step has at least this long, and at
/// least `USUAL_FACTOR` times the lane's longest so far.
const POLLING: Span = Span::millis(5_000);
/// The same, where the system does not say what a thread is doing.
const UNSEEN: Span = Span::millis(1_000);
const USUAL_FACTOR: i64 = 4;

#[derive(Clone, Copy, Default)]
struct Known {
    is_there: bool,
    thread: Option<Thread>,
    /// While it waits for a grant.
    asked: Option<SimTime>,
    longest_step: Span,
}

struct Step {
    lane: Lane,
    began: i64,
    delay: Span,
    blocked_since: Option<i64>,
    /// It has been taken to wait for a held lane.
    is_excused: bool,
}

#[derive(Default)]
pub struct Turns {
    lanes: Vec<Known>,
    steps: Vec<Step>,
    /// When a step last began or ended, or a lane last arrived.
    moved: i64,
    /// By a lane and the held one that it did not come before.
    misses: FxHashMap<(Lane, Lane), u8>,
}

impl Turns {
    #[inline]
    fn lane(&mut self, lane: Lane) -> &mut Known {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, Known::default());
        }
        &mut self.lanes[lane.index()]
    }

    pub fn place(&mut self, lane: Lane, thread: Thread) {
        self.lane(lane).thread = Some(thread);
    }

    pub fn join(&mut self, lane: Lane) {
        self.lane(lane).is_there = true;
    }

    pub fn leave(&mut self, lane: Lane, now: i64) {
        self.end_step(lane, None, now);
        *self.lane(lane) = Known::default();
    }

    pub fn arrive(&mut self, arrival: &Arrival, now: i64) {
        self.end_step(arrival.lane, None, now);
        self.join(arrival.lane);
        self.place(arrival.lane, arrival.thread);
    }

    /// Also as soon as it is let through, so that no other is let through before its step is heard of.
    #[inline]
    pub fn begin_step(&mut self, lane: Lane, delay: Span, now: i64) {
        self.moved = self.moved.max(now);
        self.lane(lane).asked = None;
        match self.steps.iter_mut().find(|step| step.lane == lane) {
            Some(step) => step.began = now,
            None => self.steps.push(Step { lane, began: now, delay, blocked_since: None, is_excused: false }),
        }
    }

    #[inline]
    pub fn end_step(&mut self, lane: Lane, asked: Option<SimTime>, now: i64) {
        self.moved = self.moved.max(now);
        let ended = self.steps.iter().position(|step| step.lane == lane).map(|index| self.steps.swap_remove(index));
        let known = self.lane(lane);
        known.asked = asked;
        if let Some(step) = ended.filter(|step| !step.is_excused) {
            known.longest_step = known.longest_step.max(Span(now - step.began));
        }
    }

    pub fn lanes_at_work(&self) -> impl Iterator<Item = Lane> {
        self.steps.iter().map(|step| step.lane)
    }

    /// Whether some lane is at work that can finish without the held ones. `excused` hears of each that cannot.
    pub fn is_anyone_at_work(
        &mut self,
        held: &[Arrival],
        now: i64,
        activity: &mut dyn FnMut(Thread) -> Activity,
        mut excused: impl FnMut(Lane),
    ) -> bool {
        let mut is_anyone = false;
        for step in self.steps.iter_mut().filter(|step| !step.is_excused) {
            let known = self.lanes[step.lane.index()];
            // Its thread is at the gate for another lane, so it cannot go on before that one does.
            if held.iter().any(|arrival| Some(arrival.thread) == known.thread) {
                continue;
            }
            let doing = known.thread.map_or(Activity::Unknown, &mut *activity);
            step.blocked_since = if doing == Activity::Blocked { step.blocked_since.or(Some(now)) } else { None };
            let least = if doing == Activity::Unknown { UNSEEN } else { POLLING };
            let allowed = least.max(Span(known.longest_step.0.saturating_mul(USUAL_FACTOR))) + step.delay;
            step.is_excused = step.blocked_since.is_some_and(|since| Span(now - since) >= BLOCKED)
                || Span(now - step.began) >= allowed;
            if step.is_excused {
                excused(step.lane);
            }
            is_anyone |= !step.is_excused;
        }
        is_anyone
    }

    /// Whether a lane may yet arrive that should go before `next`. `goes_before` says if a request would.
    pub fn is_anyone_coming(
        &mut self,
        held: &[Arrival],
        next: &Arrival,
        now: i64,
        activity: &mut dyn FnMut(Thread) -> Activity,
        goes_before: impl Fn(Lane, SimTime) -> bool,
    ) -> bool {
        let quiet = Span(now - self.moved);
        let mut looked_at: Vec<Thread> = Vec::new();
        for (lane, known) in (0..).map(Lane).zip(&self.lanes).filter(|(_, known)| known.is_there) {
            // A lane that has not been seen in any thread has made no step, and is taken to be in the held one.
            let Some(thread) = known.thread.filter(|thread| held.iter().all(|it| it.thread != *thread)) else {
                continue;
            };
            if known.asked.is_some_and(|asked| goes_before(lane, asked)) {
                let misses = self.misses.entry((lane, next.lane)).or_default();
                if *misses < MISSES && quiet < LONGEST_WAIT {
                    return true;
                }
                *misses = misses.saturating_add(1);
            }
            if !looked_at.contains(&thread) {
                looked_at.push(thread);
            }
        }
        let is_running = |thread: &Thread| activity(*thread) == Activity::Running;
        !looked_at.is_empty() && (quiet < SHORTEST_WAIT || quiet < LONGEST_WAIT && looked_at.iter().any(is_running))
    }
}

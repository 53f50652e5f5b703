//! Lanes that do not get the steps that they ask for: woken early, held to a period, or called to a time already reached.

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::setup::PortSort;
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::thresholds::MOST;
use crate::thresholds::asking::{ENOUGH_IDLE_CALLS, ENOUGH_STEPS, STEPS_IN_A_RUN};
use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word, terms};

/// So many of the things that woke a lane are told apart.
const WAKERS_KEPT: usize = 4;

pub(super) struct NotAsAsked {
    pub lane: Lane,
    pub how: How,
    pub habit: Habit,
}

pub(super) enum How {
    /// With what woke it most often, and whose that is. After each it asks for a whole step again.
    Woken {
        by: Vec<(Word, Lane)>,
    },
    HeldToPeriod {
        period: Span,
    },
    /// Calls to the time that it is at.
    Idle,
}

/// Steps that went one way.
#[derive(Clone, Copy, Default)]
pub(super) struct Habit {
    pub count: u64,
    /// Of the first: the time that the lane was at, and how far it asked to go and went.
    pub from: SimTime,
    pub asked: Span,
    pub got: Span,
    record: Pos,
}

impl Habit {
    fn add(&mut self, step: Self) {
        *self = Self { count: self.count + 1, ..if self.count == 0 { step } else { *self } };
    }
}

#[derive(Clone, Default)]
struct Asker {
    /// Its standing request: from when, and for how long.
    request: Option<(SimTime, Span)>,
    /// Its step, if that came early.
    woken: Option<Habit>,
    restarts: Habit,
    wakers: Vec<((Word, Lane), u64)>,
    late: Habit,
    has_been_moved: bool,
    /// Its latest calls, if they moved nothing.
    idle: Habit,
}

#[derive(Clone, Default)]
pub(super) struct Askers(Vec<Asker>);

impl Detector for Askers {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Request, Kind::Grant, Kind::Call, Kind::Read, Kind::Recv]);

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        if self.0.len() <= record.lane.index() {
            self.0.resize_with(record.lane.index() + 1, Asker::default);
        }
        if !record.flags.intersects(Flags::DISPLACED | Flags::INITIAL | Flags::AGAIN) {
            self.0[record.lane.index()].fold(pos, record);
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        let is_stuck = any_of(earlier, &[FindingKind::Livelock]);
        let lanes = (0..).map(Lane).zip(&self.0).filter(|_| !context.counts_steps());
        let found = lanes.filter_map(|(lane, asker)| {
            let is_usual =
                |habit: Habit, least| habit.count >= least && MOST.is_reached(habit.count, context.totals[lane].grants);
            let (how, habit) = if is_usual(asker.restarts, ENOUGH_STEPS) {
                (asker.woken_by(context, lane)?, asker.restarts)
            } else if is_usual(asker.idle, ENOUGH_IDLE_CALLS) && !is_stuck {
                (How::Idle, asker.idle)
            } else if is_usual(asker.late, 2) {
                let seconds = context.option(lane, terms::PERIOD)?.1.data().number()?;
                (How::HeldToPeriod { period: Span((seconds * 1e9).round() as i64) }, asker.late)
            } else {
                return None;
            };
            Some(context.conclude(&NotAsAsked { lane, how, habit }))
        });
        found.collect()
    }
}

impl Asker {
    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record) {
        match record.kind {
            Kind::Request => {
                self.request = record.time().map(|time| (record.sim, time - record.sim));
                // One that asks again for the time that it had wanted, or for the end, knows that it may be woken.
                let (Some(woken), Some((_, asked))) = (self.woken.take(), self.request) else { return };
                let step = if self.restarts.count == 0 { woken.asked } else { self.restarts.asked };
                // It counts a step from where it is, or from where it had wanted to be.
                let lengths = [asked, woken.got + asked - woken.asked];
                if lengths.iter().any(|length| (*length - step).0.saturating_abs() <= FLOAT_NOISE.0) {
                    self.restarts.add(woken);
                } else if self.restarts.count < ENOUGH_STEPS {
                    self.restarts = Habit::default();
                }
            }
            Kind::Grant => {
                let Some((from, asked)) = self.request.take() else { return };
                let step = Habit { count: 1, from, asked, got: record.sim - from, record: pos };
                self.woken = (step.got > FLOAT_NOISE && asked - step.got > FLOAT_NOISE).then_some(step);
                if asked > FLOAT_NOISE && step.got - asked > FLOAT_NOISE {
                    self.late.add(step);
                }
            }
            Kind::Call if record.value > record.sim.0 => (self.has_been_moved, self.idle) = (true, Habit::default()),
            Kind::Call if self.has_been_moved => {
                self.idle =
                    Habit { count: if self.idle.from == record.sim { self.idle.count } else { 0 }, ..self.idle };
                self.idle.add(Habit { from: record.sim, record: pos, ..Habit::default() });
            }
            Kind::Read | Kind::Recv if self.woken.is_some() => {
                let (waker, has_room) = ((record.name, record.peer), self.wakers.len() < WAKERS_KEPT);
                match self.wakers.iter_mut().find(|(known, _)| *known == waker) {
                    Some((_, count)) => *count += 1,
                    None => self.wakers.extend(has_room.then_some((waker, 1))),
                }
            }
            _ => {}
        }
    }

    /// `None` if no input is known to have done it, or if what it asks for is too far off to be a step.
    fn woken_by(&self, context: &Context<'_>, lane: Lane) -> Option<How> {
        let most = self.wakers.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let usual = self.wakers.iter().filter(|(_, count)| MOST.is_reached(*count, most));
        let mut by: Vec<(Word, Lane)> = usual.map(|(waker, _)| *waker).collect();
        if by.is_empty() {
            let inputs = context.ports(PortSort::Input).into_iter().filter(|(_, port)| !port.is(Flags::FAILED));
            by.extend(inputs.filter(|(_, port)| port.lane == lane).map(|(_, port)| (port.name, Lane::CLOCK)));
        }
        let span = context.totals.sim - context.totals[lane].first_time;
        (!by.is_empty() && self.restarts.asked * STEPS_IN_A_RUN <= span).then_some(How::Woken { by })
    }
}

impl Diagnosis for NotAsAsked {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let Habit { count, from, asked, got, record } = self.habit;
        let facts = |severity| Facts::new(FindingKind::NotAsAsked, severity, record).at(from).counted(count);
        match &self.how {
            How::Woken { by } => facts(Severity::Warning)
                .about(std::iter::once(self.lane).chain(by.iter().map(|(_, from)| *from)))
                .figure("asked_ns", asked)
                .figure("got_ns", got),
            How::HeldToPeriod { .. } => {
                facts(Severity::Note).about([self.lane]).figure("asked_ns", asked).figure("got_ns", got)
            }
            How::Idle => {
                facts(Severity::Warning).about(context.totals[self.lane].caller.into_iter().chain([self.lane]))
            }
        }
    }
}

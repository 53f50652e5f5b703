//! A lane's own clock going back, leaping, or telling calendar time.

use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Traits};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::Histogram;
use crate::thresholds::MOST;
use crate::thresholds::clocks::{FEW_LEAPS, LEAP, LIKE_THE_PAUSE, REGULAR, USUAL_STRIDE};

pub(super) struct ClockJump {
    pub lane: Lane,
    pub how: How,
    /// The first of them.
    pub jump: Jump,
    pub count: u64,
}

pub(super) enum How {
    /// With its first time that is not calendar time, after one that is.
    Calendar {
        back: Option<SimTime>,
    },
    Back {
        has_two_sources: bool,
    },
    Leap {
        usual: Span,
        again: Vec<SimTime>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub record: Pos,
    pub from: SimTime,
    pub to: SimTime,
    pub wall: Span,
    /// How many steps came before it.
    after_steps: u64,
}

#[derive(Clone, Default)]
struct Clock {
    last: Option<(SimTime, WallTime)>,
    has_turns: bool,
    has_jumped: bool,
    strides: Histogram,
    first_back: Option<Jump>,
    backs: u64,
    /// Where it stood before its last jump back, until it is there again; and how often it was at once.
    left_off: Option<(SimTime, u64)>,
    returns: u64,
    is_on_calendar: bool,
    first_calendar: Option<Jump>,
    calendar_spells: u64,
    /// Its first time that is not calendar time, after one that is.
    back_from_calendar: Option<SimTime>,
    /// Its longest strides past everyone else, the longest first.
    leaps: Vec<Jump>,
}

#[derive(Clone, Default)]
pub(super) struct Clocks {
    lanes: Vec<Clock>,
    /// The furthest that any lane has got, calendar time aside.
    furthest: SimTime,
}

impl Detector for Clocks {
    const RUNS: Runs = Runs::Foreign;

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let is_turn = matches!(record.kind, Kind::Grant | Kind::Return | Kind::Advance);
        if !is_turn && record.kind != Kind::Event || record.is(Flags::INITIAL) {
            return;
        }
        if self.lanes.len() <= record.lane.index() {
            self.lanes.resize_with(record.lane.index() + 1, Clock::default);
        }
        let (clock, time) = (&mut self.lanes[record.lane.index()], record.stated());
        // The source tells a date from a long run, and keeps it off the axis.
        let is_calendar = time > record.sim;
        clock.has_turns |= is_turn;
        clock.has_jumped |= record.is(Flags::JUMP);
        // A state that was restored on purpose goes over old times with no jump.
        if record.is(Flags::DISPLACED) && !is_calendar && !clock.has_jumped {
            return;
        }
        if is_turn == clock.has_turns {
            clock.tick(pos, time, is_calendar, record.wall, self.furthest);
        }
        if !is_calendar && is_turn {
            self.furthest = self.furthest.max(time);
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let mut found = Vec::new();
        for (lane, clock) in (0..).map(Lane).zip(&self.lanes) {
            let back = clock.back(lane).filter(|_| lane == Lane::CLOCK || !clock.goes_back_with(&self.lanes[0]));
            let leap = clock.leap(lane).filter(|_| context.traits.contains(Traits::WALL) && !context.counts_steps());
            found.extend(clock.calendar(lane).into_iter().chain(back).chain(leap));
        }
        found.sort_by_key(|one| one.jump.record);
        found.iter().map(|one| context.conclude(one)).collect()
    }
}

impl Clocks {
    /// How far a lane's time usually moves at a step.
    pub fn usual_stride(&self, lane: Lane) -> Span {
        self.lanes.get(lane.index()).filter(|clock| clock.has_turns).map_or(Span::ZERO, |clock| clock.strides.median())
    }

    /// How often a lane's time moved on.
    pub fn strides(&self, lane: Lane) -> u64 {
        self.lanes.get(lane.index()).map_or(0, |clock| clock.strides.count())
    }

    pub fn longest_stride(&self, lane: Lane) -> Span {
        self.lanes.get(lane.index()).map_or(Span::ZERO, |clock| clock.strides.max())
    }
}

impl Clock {
    /// Whether it only follows the master when that goes back.
    fn goes_back_with(&self, master: &Self) -> bool {
        let first = |clock: &Self| clock.first_back.map(|jump| jump.record);
        master.backs >= self.backs && first(master) < first(self)
    }

    #[inline(always)]
    fn tick(&mut self, record: Pos, to: SimTime, is_calendar: bool, wall: WallTime, furthest: SimTime) {
        let last = self.last.replace((to, wall));
        let (was_calendar, from) = (self.is_on_calendar, last.map_or(SimTime::ZERO, |(from, _)| from));
        self.is_on_calendar = is_calendar;
        if self.is_on_calendar != was_calendar {
            if was_calendar {
                self.back_from_calendar.get_or_insert(to);
            } else {
                self.first_calendar.get_or_insert(Jump { record, from, to, wall: Span::ZERO, after_steps: 0 });
                self.calendar_spells += 1;
            }
            return;
        }
        let Some((from, then)) = last else { return };
        let jump = Jump { record, from, to, wall: wall - then, after_steps: self.strides.count() };
        if from - to > FLOAT_NOISE {
            self.first_back.get_or_insert(jump);
            (self.backs, self.left_off) = (self.backs + 1, Some((from, jump.after_steps)));
        } else if let Some((_, steps)) = self.left_off.take_if(|(left_off, _)| to >= *left_off) {
            self.returns += u64::from(jump.after_steps - steps <= 1);
        } else if to > from {
            self.strides.add(to - from);
            // While the others went on through that time, it only sat out.
            let is_past_everyone = to - furthest >= (to - from) * MOST;
            if is_past_everyone && self.leaps.get(FEW_LEAPS).is_none_or(|least| to - from > least.length()) {
                let place = self.leaps.partition_point(|longer| longer.length() >= to - from);
                self.leaps.insert(place, jump);
                self.leaps.truncate(FEW_LEAPS + 1);
            }
        }
    }

    fn calendar(&self, lane: Lane) -> Option<ClockJump> {
        let jump = self.first_calendar?;
        Some(ClockJump {
            lane,
            how: How::Calendar { back: self.back_from_calendar },
            jump,
            count: self.calendar_spells,
        })
    }

    fn back(&self, lane: Lane) -> Option<ClockJump> {
        let has_two_sources = self.returns > 1 && MOST.is_exceeded(self.returns, self.backs);
        Some(ClockJump { lane, how: How::Back { has_two_sources }, jump: self.first_back?, count: self.backs })
    }

    fn leap(&self, lane: Lane) -> Option<ClockJump> {
        let (strides, usual) = (&self.strides, self.strides.median());
        // A first or last stride is often to the start or the end of the run.
        let is_leap = |jump: &&Jump| {
            jump.length() >= usual * LEAP && (2..strides.count().saturating_sub(2)).contains(&jump.after_steps)
        };
        let mut leaps: Vec<&Jump> = self.leaps.iter().filter(is_leap).collect();
        let regular = strides.count_between(usual - usual * USUAL_STRIDE, usual + usual * USUAL_STRIDE);
        let is_regular = (strides.count() - regular) * REGULAR <= strides.count();
        // Bursts have gaps that repeat.
        let repeats = leaps.windows(2).any(|pair| pair[0].length() - pair[1].length() <= usual);
        let most = if leaps.iter().all(|jump| jump.is_as_long_as_its_pause()) { FEW_LEAPS } else { 1 };
        if !self.has_turns || !is_regular || repeats || leaps.len() > most {
            return None;
        }
        leaps.sort_by_key(|jump| jump.record);
        let (first, later) = leaps.split_first()?;
        let how = How::Leap { usual, again: later.iter().map(|jump| jump.from).collect() };
        Some(ClockJump { lane, how, jump: **first, count: leaps.len() as u64 })
    }
}

impl Jump {
    pub fn length(&self) -> Span {
        self.to - self.from
    }

    pub fn is_as_long_as_its_pause(&self) -> bool {
        Span((self.wall - self.length()).0.saturating_abs()) <= self.length() * LIKE_THE_PAUSE
    }
}

impl Diagnosis for ClockJump {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let at = if let How::Calendar { back } = self.how { back.unwrap_or_default() } else { self.jump.from };
        Facts::new(FindingKind::ClockJump, Severity::Warning, self.jump.record)
            .about([self.lane])
            .at(at)
            .counted(self.count)
            .figure("from_ns", self.jump.from)
            .figure("to_ns", self.jump.to)
    }
}

//! A lane's own clock going back, leaping, or telling calendar time.

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::{list, times};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Traits};

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding, FindingKind, Severity};
use crate::Histogram;

/// Seconds printed as floats differ by less than this when they mean the same time.
const FLOAT_NOISE: Span = Span(1_000);

/// More leaps than this are the lane's way of life.
const FEW: usize = 4;

/// How many usual steps make a leap.
const LEAP: u64 = 32;

/// A regular lane has at most one odd step in so many.
const REGULAR: u64 = 20;

#[derive(Clone, Copy)]
struct Jump {
    record: Pos,
    from: SimTime,
    to: SimTime,
    wall: Span,
    /// How many steps came before it.
    after_steps: u64,
}

#[derive(Clone, Default)]
struct Clock {
    last: Option<(SimTime, WallTime)>,
    has_turns: bool,
    strides: Histogram,
    is_on_calendar: bool,
    first_back: Option<Jump>,
    backs: u64,
    /// Where it stood before its last jump back, until it is there again; and how often it was at once.
    left_off: Option<(SimTime, u64)>,
    returns: u64,
    first_calendar: Option<(Pos, SimTime)>,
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
            let subject = Subject { context, lane, clock };
            let back = subject.back().filter(|_| lane == Lane::CLOCK || !clock.goes_back_with(&self.lanes[0]));
            found.extend(subject.calendar().into_iter().chain(back).chain(subject.leap()));
        }
        found.sort_by_key(|finding| finding.record);
        found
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

    #[inline]
    fn tick(&mut self, record: Pos, to: SimTime, is_calendar: bool, wall: WallTime, furthest: SimTime) {
        let last = self.last.replace((to, wall));
        let was_calendar = std::mem::replace(&mut self.is_on_calendar, is_calendar);
        if is_calendar != was_calendar {
            if was_calendar {
                self.back_from_calendar.get_or_insert(to);
            } else {
                self.first_calendar.get_or_insert((record, to));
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
            let is_past_everyone = to - furthest >= (to - from).per(2);
            if is_past_everyone && self.leaps.get(FEW).is_none_or(|least| to - from > least.to - least.from) {
                let place = self.leaps.partition_point(|longer| longer.to - longer.from >= to - from);
                self.leaps.insert(place, jump);
                self.leaps.truncate(FEW + 1);
            }
        }
    }
}

struct Subject<'a> {
    context: &'a Context<'a>,
    lane: Lane,
    clock: &'a Clock,
}

impl Subject<'_> {
    fn who(&self) -> &str {
        self.lane.participant().map_or("The clock", |lane| self.context.names.lane(lane))
    }

    fn finding(&self, record: Pos, title: String, cause: String) -> Finding {
        self.context.finding(FindingKind::ClockJump, Severity::Warning, &[self.lane], record, title, cause)
    }

    fn calendar(&self) -> Option<Finding> {
        const YEAR: i64 = 31_556_952 * Span::SECOND.0;
        let (who, clock) = (self.who(), self.clock);
        let (record, time) = clock.first_calendar?;
        let then = match clock.back_from_calendar {
            Some(back) => format!("and then jumps back to {back}"),
            None => "while the rest of the run counts from zero".to_owned(),
        };
        let cause = format!(
            "{who} gives its time as {} s, which is a date in {}, {then}. That is calendar time mistaken for simulated time.",
            time.0 / Span::SECOND.0,
            1970 + time.0 / YEAR
        );
        let finding =
            self.finding(record, format!("{who} runs on calendar time"), cause).counted(clock.calendar_spells);
        let at = clock.back_from_calendar.unwrap_or_default();
        Some(finding.at(at).remedy("Have it wait for the simulated clock's first value, and never read the machine's (in ROS, set use_sim_time)."))
    }

    fn back(&self) -> Option<Finding> {
        let (who, clock) = (self.who(), self.clock);
        let Jump { record, from, to, .. } = clock.first_back?;
        let what = match clock.backs {
            1 => format!("{who} goes back from {from} to {to}."),
            backs => format!("{who} goes back {}, first from {from} to {to}.", times(backs)),
        };
        let finding = if clock.returns >= 2 && clock.returns * 2 > clock.backs {
            let cause = format!(
                "{what} Each time it then goes on from where it was, as when two sources feed one clock and one is stale."
            );
            self.finding(record, format!("{who} has two sources of time"), cause)
                .remedy("Find the second source or relay, and keep only one.")
        } else {
            self.finding(record, format!("{who} goes back in time"), what)
                .remedy("Look for a reset, a rollback or a restart there; timers and filters seldom survive one.")
        };
        Some(finding.at(from).counted(clock.backs))
    }

    fn leap(&self) -> Option<Finding> {
        let (who, strides) = (self.who(), &self.clock.strides);
        let (usual, length) = (strides.median(), |jump: &Jump| jump.to - jump.from);
        // A first or last stride is often to the start or the end of the run.
        let is_leap = |jump: &&Jump| {
            length(jump).per(LEAP) >= usual && (2..strides.count().saturating_sub(2)).contains(&jump.after_steps)
        };
        let mut leaps: Vec<&Jump> = self.clock.leaps.iter().filter(is_leap).collect();
        let regular = strides.count_between(usual - usual.per(4), usual + usual.per(4));
        let is_regular = (strides.count() - regular) * REGULAR <= strides.count();
        let is_as_long_as_the_pause = |jump: &Jump| (jump.wall - length(jump)).0.abs() <= length(jump).per(10).0;
        // Bursts have gaps that repeat.
        let repeats = leaps.windows(2).any(|pair| length(pair[0]) - length(pair[1]) <= usual);
        let most = if leaps.iter().all(|jump| is_as_long_as_the_pause(jump)) { FEW } else { 1 };
        if !self.clock.has_turns
            || !self.context.traits.contains(Traits::WALL)
            || !is_regular
            || repeats
            || leaps.len() > most
        {
            return None;
        }
        leaps.sort_by_key(|jump| jump.record);
        let first = **leaps.first()?;
        let others: Vec<String> = leaps[1..].iter().map(|jump| jump.from.to_string()).collect();
        let again = if others.is_empty() { String::new() } else { format!(" It leaps again at {}.", list(&others)) };
        let what = format!("{who} leaps from {} to {}, where its usual step is {usual}.{again}", first.from, first.to);
        let title = format!("{who} leaps {}", length(&first));
        let finding = if is_as_long_as_the_pause(&first) {
            let cause = format!(
                "{what} The leap is as long as the pause in wall time before it ({}), so the pause was counted as simulated time.",
                first.wall
            );
            self.finding(first.record, title, cause)
                .remedy("Step by a fixed amount, or set the real clock anew on resuming.")
        } else {
            self.finding(first.record, title, what)
                .remedy("Unless it means to skip that time, look at how it works out its next step, and in which unit.")
        };
        Some(finding.at(first.from).counted(leaps.len() as u64))
    }
}

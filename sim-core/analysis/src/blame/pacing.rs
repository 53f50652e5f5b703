//! Whether a run keeps to real time, where no one says so.
//!
//! Steady work makes a straight line too. What tells pacing apart is a speed that a person would
//! choose, kept too closely for chance, or waits that make up for the work's ups and downs.

use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span, Speed, WallTime};
use clockscope_trace::{Lane, Traits};

use super::turns::{Turns, What};
use crate::thresholds::own_pace::FAR_AHEAD;
use crate::thresholds::pacing::{
    ENOUGH_TICKS, FOLLOWED_JITTER, LEAST_IDLE, LEAST_SLEEP, MADE_UP_JITTER, NEAR_ROUND_SPEED, OFF_REAL_TIME,
    STAYS_ON_LINE, STRAYS_FROM_LINE, TICKS_TO_MAKE_UP, TICKS_TO_STRAY, WORK_AFTER_SLEEP,
};
use crate::thresholds::slow::SHORTEST_SLEEP;

/// How many lanes are tried alone, when the run as a whole keeps to no line.
const TRIED_ALONE: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Pacing {
    pub speed: Option<Speed>,
    pub is_inferred: bool,
    /// Those whose grants wait for the real clock, if not everyone's do.
    pub(super) lanes: Vec<Lane>,
    pub sleeper: Option<Sleeper>,
    /// A lane that is taken to be busy, though its steps come at real time and so might hold a sleep.
    pub may_sleep: Option<Lane>,
}

/// A lane that waits for the real clock inside its own steps, where that looks like work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sleeper {
    pub lane: Lane,
    pub(super) line: Line,
    /// How long after its sleep a step usually ends.
    pub(super) work: Span,
    /// Whether all that is taken for its sleep could as well be work.
    pub may_be_busy: bool,
    /// Whether its jitter adds up, which a wait for the real clock would prevent.
    strays: bool,
}

/// Simulated time, against the wall time at which it is due.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub wall: WallTime,
    pub time: SimTime,
    pub speed: Speed,
}

impl Line {
    pub fn due(&self, time: SimTime) -> WallTime {
        WallTime(self.wall.0.saturating_add(((time - self.time).0 as f64 / self.speed.as_f64()) as i64))
    }
}

/// The first grant of a new time, or the end of a step.
#[derive(Clone, Copy)]
struct Tick {
    wall: WallTime,
    time: SimTime,
    /// When the work before it ended; for the end of a step, when that began.
    ready: WallTime,
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// A script that runs far ahead of its speed does not sleep, whatever was said of it.
fn may_keep_to(ends: &[Tick], speed: Speed) -> bool {
    let [first, .., last] = ends else { return false };
    speed.wall_for(last.time - first.time).is_some_and(|due| due <= (last.wall - first.ready) * FAR_AHEAD)
}

/// The median distance from the median.
fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let middle = median(values.clone());
    median(values.map(|value| (value - middle).abs()))
}

impl Pacing {
    pub(super) fn of(turns: &Turns) -> Self {
        let stated = Self { speed: turns.stated.speed, lanes: turns.stated.paced.clone(), ..Self::default() };
        let counts_steps = turns.stated.traits.contains(Traits::COUNTS_STEPS);
        if turns.stated.is_gate_paced || counts_steps && stated.speed.is_none() {
            return stated;
        }
        if let Some(sleeper) = sleeper(turns) {
            if sleeper.may_be_busy && sleeper.strays {
                return Self { may_sleep: Some(sleeper.lane), ..Self::default() };
            }
            let is_inferred = stated.speed.is_none();
            return Self { speed: Some(sleeper.line.speed), is_inferred, sleeper: Some(sleeper), ..Self::default() };
        }
        if stated.speed.is_some() {
            return stated;
        }
        let mut found = Self { is_inferred: true, speed: speed_of(&first_grants(turns, None)), ..Self::default() };
        if found.speed.is_none() && (3..=TRIED_ALONE + 1).contains(&turns.lanes) {
            for lane in (1..turns.lanes as u32).map(Lane) {
                if let Some(speed) = speed_of(&first_grants(turns, Some(lane))) {
                    found.speed.get_or_insert(speed);
                    found.lanes.push(lane);
                }
            }
        }
        found
    }
}

/// A few thousand ticks settle it.
const SAMPLED: usize = 2048;

fn first_grants(turns: &Turns, only: Option<Lane>) -> Vec<Tick> {
    let (mut ticks, mut ready) = (Vec::<Tick>::new(), WallTime::ZERO);
    for turn in &turns.list {
        match turn.what {
            What::Request => ready = turn.wall,
            // The library granted a lane that comes to the gate.
            What::Grant | What::Hold(Lane::CLOCK)
                if only.is_none_or(|lane| lane == turn.lane)
                    && turn.time > ticks.last().map_or(SimTime::ZERO, |last| last.time) =>
            {
                ticks.push(Tick { wall: turn.wall, time: turn.time, ready });
                if ticks.len() == SAMPLED {
                    break;
                }
            }
            _ => {}
        }
    }
    ticks
}

/// Simulated time for each unit of wall time, over stretches long enough for jitter not to count.
fn slope(ticks: &[Tick]) -> f64 {
    let apart = (ticks.len() / 4).clamp(1, 32);
    let pairs = ticks.iter().zip(&ticks[apart..]);
    median(pairs.map(|(a, b)| (b.time - a.time).0 as f64 / (b.wall - a.wall).0.max(1) as f64))
}

fn speed_of(ticks: &[Tick]) -> Option<Speed> {
    if ticks.len() < ENOUGH_TICKS {
        return None;
    }
    let slope = slope(ticks);
    // To two digits. With `powf`, some systems would not make 1 exactly.
    let round = format!("{slope:.1e}").parse().unwrap_or(slope);
    let speed = if (slope / round - 1.0).abs() < NEAR_ROUND_SPEED { round } else { slope };
    let gaps = || ticks.windows(2).map(|pair| (pair[0], pair[1]));
    let period = median(gaps().map(|(a, b)| (b.wall - a.wall).0 as f64));
    let idle = median(gaps().map(|(_, b)| (b.wall - b.ready).0 as f64));
    let off_line = spread(gaps().map(|(a, b)| (b.wall - a.wall).0 as f64 - (b.time - a.time).0 as f64 / speed));
    let work_jitter = spread(gaps().map(|(a, b)| (b.ready - a.wall).0 as f64));
    let idle_jitter = spread(gaps().map(|(_, b)| (b.wall - b.ready).0 as f64));
    let is_real_time = speed == 1.0 && off_line < period * OFF_REAL_TIME;
    let waits_make_up = off_line < work_jitter.min(idle_jitter) * MADE_UP_JITTER && ticks.len() >= TICKS_TO_MAKE_UP;
    let waits_follow_time = speed == round && off_line < idle_jitter * FOLLOWED_JITTER;
    let never_strays = speed == round && stays_on_line(ticks, speed);
    // Work that repeats itself keeps to a line too, and many a speed is round by chance. So there must be room to sleep.
    let may_sleep = idle >= SHORTEST_SLEEP.0 as f64;
    if idle < period * LEAST_IDLE
        || !(is_real_time || waits_make_up || may_sleep && (waits_follow_time || never_strays))
    {
        return None;
    }
    Speed::from_billionths((speed * 1e9).round() as i64)
}

/// Whether the jitter fails to add up, as it would if each step simply followed the last.
fn stays_on_line(ticks: &[Tick], speed: f64) -> bool {
    ticks.len() >= TICKS_TO_STRAY && strayed(ticks, speed, ticks.len() / 3) < STAYS_ON_LINE * strayed(ticks, speed, 1)
}

/// How far two ticks that lie so many apart usually are from keeping to a speed.
fn strayed(ticks: &[Tick], speed: f64, apart: usize) -> f64 {
    let pairs = ticks.iter().zip(&ticks[apart..]);
    median(pairs.map(|(a, b)| ((b.wall - a.wall).0 as f64 - (b.time - a.time).0 as f64 / speed).abs()))
}

/// HELICS sleeps after the grant, and a script that paces its calls sleeps between them.
fn sleeper(turns: &Turns) -> Option<Sleeper> {
    let sleeps_in_steps = turns.stated.traits.contains(Traits::SLEEPS_IN_STEPS);
    let mut ends: Vec<Vec<Tick>> = vec![Vec::new(); turns.lanes];
    let mut begun: Vec<Option<(WallTime, SimTime)>> = vec![None; turns.lanes];
    let mut has_grants = vec![false; turns.lanes];
    for turn in &turns.list {
        let (lane, time) = match turn.what {
            What::Grant => {
                (begun[turn.lane.index()], has_grants[turn.lane.index()]) = (Some((turn.wall, turn.time)), true);
                continue;
            }
            What::Return(caller) if !has_grants[caller.index()] => {
                begun[caller.index()] = Some((turn.wall, turn.time));
                continue;
            }
            What::Request if sleeps_in_steps => (turn.lane, None),
            What::Call(caller) | What::Hold(caller) if caller != Lane::CLOCK && !has_grants[caller.index()] => {
                (caller, Some(turn.time))
            }
            _ => continue,
        };
        let ends = &mut ends[lane.index()];
        if let Some((ready, granted)) = begun[lane.index()] {
            let time = time.unwrap_or(granted);
            if time >= SimTime::ZERO && ends.len() < SAMPLED && ends.last().is_none_or(|last| time > last.time) {
                ends.push(Tick { wall: turn.wall, time, ready });
            }
        }
    }
    let speed = turns.stated.speed.unwrap_or(Speed::NORMAL);
    let on_line = (0..).map(Lane).zip(&ends).filter(|(lane, ends)| {
        let is_told = turns.stated.speed.is_some() && !has_grants[lane.index()] && may_keep_to(ends, speed);
        let measured = turns.measured[lane.index()];
        let is_busy = measured.length > Span::ZERO && measured.idle < measured.length * LEAST_SLEEP;
        !is_busy
            && (is_told || ends.len() >= ENOUGH_TICKS && (slope(ends) / speed.as_f64() - 1.0).abs() < NEAR_ROUND_SPEED)
    });
    // Those that wait for the sleeper are on the line too, but their steps end before their time is due.
    let length = |ends: &[Tick]| median(ends.iter().map(|end| (end.wall - end.ready).0 as f64));
    let from_start = |ends: &[Tick]| {
        let line = Line { wall: ends[0].ready, time: ends[0].time, speed };
        (line, median(ends.iter().map(|end| (end.wall - line.due(end.time)).0 as f64)))
    };
    let ends_when_due = |ends: &[Tick]| from_start(ends).1 >= 0.0;
    let (lane, ends) = on_line.max_by_key(|(_, ends)| (ends_when_due(ends), length(ends) as i64))?;
    let (line, work) = from_start(ends);
    if has_grants[lane.index()]
        && ends[0].time == SimTime::ZERO
        && (0.0..length(ends) * WORK_AFTER_SLEEP).contains(&work)
    {
        return Some(Sleeper { lane, line, work: Span(work as i64), may_be_busy: false, strays: false });
    }
    // Its work cannot be told from its sleep, so all up to the line counts as sleep.
    let early = ends.iter().take(ENOUGH_TICKS).map(|end| (end.wall - line.due(end.time)).0).min()?;
    Some(Sleeper {
        lane,
        line: Line { wall: WallTime(line.wall.0.saturating_add(early)), ..line },
        work: Span::ZERO,
        may_be_busy: turns.stated.speed.is_none() && turns.measured[lane.index()].length == Span::ZERO,
        strays: strayed(ends, speed.as_f64(), ends.len() / 3)
            > STRAYS_FROM_LINE * strayed(ends, speed.as_f64(), 1).max(FLOAT_NOISE.0 as f64),
    })
}

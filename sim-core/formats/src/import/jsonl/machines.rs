//! Finds lanes whose wall times come from different clocks, as when logs of several machines are joined.
//!
//! Programs that share a simulated clock are granted each time at about the same moment. So if one lane's grants all come
//! a steady amount after another's, and so does its first line, that amount may be the gap between their wall clocks. Two
//! runs at one pace, one after the other, look the same. What tells them apart is waiting: if the lanes on one clock stand
//! idle for much of their run, they wait for someone on another.

use super::walls::{LaneWalls, Walls};
use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::list;

/// Fewer times in common show nothing.
const COMMON_TIMES: usize = 3;

/// A steady gap varies by less than this share of the wall time over which it is seen.
const STEADY: f64 = 0.05;

/// A gap of less than this, or of fewer steps than that, may be one lane really running ahead.
const LEAST_GAP: Span = Span::millis(50);
const LEAST_STEPS: i64 = 10;

/// Lanes that together work for less than this share of their wall time are waiting for something else.
const SELF_CONTAINED: f64 = 0.75;

/// Lanes that lie this many lengths of their run apart are remarked on, whatever else is known.
const FAR_APART: i64 = 10;

/// The lanes on one clock.
struct Machine<'a> {
    /// How far it is ahead of the first machine's.
    ahead: i64,
    lanes: Vec<&'a LaneWalls>,
    named_by: Lane,
}

impl Machine<'_> {
    fn first_line(&self) -> i64 {
        self.lanes[0].first
    }

    fn waits_for_others(&self) -> bool {
        let longest = self.lanes.iter().map(|lane| lane.length()).max().unwrap_or(0);
        self.lanes.iter().map(|lane| lane.worked as f64).sum::<f64>() < SELF_CONTAINED * longest as f64
    }
}

#[derive(Default)]
pub(super) struct Alignment {
    /// What to add to each lane's wall times. Empty if nothing.
    pub shifts: Vec<i64>,
    pub notice: Option<String>,
}

/// For each time that both were granted: when `base` was, and how much later `lane`.
fn common_grants(base: &LaneWalls, lane: &LaneWalls) -> Vec<(i64, i64)> {
    let with_base = |(time, wall): (_, &i64)| base.grants.get(time).map(|at| (*at, wall.saturating_sub(*at)));
    lane.grants.iter().filter_map(with_base).collect()
}

fn steady_gap(common: &[(i64, i64)]) -> Option<i64> {
    let mut gaps: Vec<i64> = common.iter().map(|(_, gap)| *gap).collect();
    gaps.sort_unstable();
    let seen_for = common.last()?.0.abs_diff(common[0].0);
    let outliers = gaps.len() / 10;
    let spread = gaps[gaps.len() - 1 - outliers].abs_diff(gaps[outliers]);
    (gaps.len() >= COMMON_TIMES && spread as f64 <= STEADY * seen_for as f64).then_some(gaps[gaps.len() / 2])
}

/// How long after one lane's last line the other's first comes. Negative if they overlap.
fn distance(one: &LaneWalls, other: &LaneWalls) -> i64 {
    one.first.max(other.first).saturating_sub(one.last.min(other.last))
}

/// Whether so large a gap between two lanes' grants is more than one of them running ahead.
fn is_another_clock(gap: i64, one: &LaneWalls, other: &LaneWalls) -> bool {
    let least = LEAST_GAP.0.max(one.step().max(other.step()).saturating_mul(LEAST_STEPS));
    let starts_as_late = other.first.saturating_sub(one.first).abs_diff(gap) <= gap.unsigned_abs() / 4;
    starts_as_late && (gap.saturating_abs() >= least || gap.saturating_abs() >= LEAST_GAP.0 && distance(one, other) > 0)
}

pub(super) fn align<'a>(walls: &Walls, name_of: impl Fn(Lane) -> &'a str) -> Alignment {
    /// Each lane is compared with each machine.
    const MOST_MACHINES: usize = 256;
    let Some((base_lane, base)) = walls.lanes().min_by_key(|(_, lane)| std::cmp::Reverse(lane.granted)) else {
        return Alignment::default();
    };
    let mut machines = vec![Machine { ahead: 0, lanes: vec![base], named_by: base_lane }];
    let (mut homes, mut doubtful) = (vec![None; walls.lane_count()], Vec::new());
    for (number, lane) in walls.lanes().filter(|(number, _)| *number != base_lane) {
        let common = common_grants(base, lane);
        let Some(gap) = steady_gap(&common) else {
            if !common.is_empty() && distance(base, lane) / FAR_APART > base.length().max(lane.length()) {
                doubtful.push(number);
            }
            continue;
        };
        let is_home =
            |machine: &Machine<'_>| !is_another_clock(gap.saturating_sub(machine.ahead), machine.lanes[0], lane);
        let home = machines.iter().position(is_home).unwrap_or(machines.len());
        if home == MOST_MACHINES {
            continue;
        } else if home == machines.len() {
            machines.push(Machine { ahead: gap, lanes: Vec::new(), named_by: number });
        }
        machines[home].lanes.push(lane);
        homes[number.index()] = Some(home);
    }
    let base_name = name_of(base_lane);
    if machines.len() == 1 || !machines.iter().any(Machine::waits_for_others) {
        doubtful.extend(machines[1..].iter().map(|machine| machine.named_by));
        let names = Vec::from_iter(doubtful.into_iter().map(&name_of));
        let notice = (!names.is_empty()).then(|| {
            format!(
                "The same simulated times come at far different wall times in {} and in {base_name}. They are taken as they are. If those ran together on different machines, the wall time and the blame here are wrong: take `wall` from the calendar clock on each.",
                list(&names)
            )
        });
        return Alignment { shifts: Vec::new(), notice };
    }
    let mut shifts = vec![0; walls.lane_count()];
    for (number, lane) in walls.lanes() {
        let nearest = || machines.iter().min_by_key(|machine| machine.first_line().abs_diff(lane.first));
        let home = homes[number.index()].map(|home| &machines[home]).or_else(nearest);
        shifts[number.index()] = home.map_or(0, |machine| machine.ahead.saturating_neg());
    }
    let gap_of = |machine: &Machine<'_>| {
        let side = if machine.ahead > 0 { "ahead" } else { "behind" };
        format!("that of {} is {} {side}", name_of(machine.named_by), Span(machine.ahead.saturating_abs()))
    };
    let notice = format!(
        "The lanes seem to be on different machines' clocks: against the wall time of {base_name}, {}. They were aligned by their grants, which were taken to come at the same moment, so delays between the machines do not show.",
        list(&Vec::from_iter(machines[1..].iter().map(gap_of)))
    );
    Alignment { shifts, notice: Some(notice) }
}

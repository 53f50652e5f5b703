//! What each lane's wall times show about the clock that they were read from.

use std::collections::BTreeMap;

use crate::import::line::{Line, States};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Lane};

/// How many of a lane's grants are kept, at most and at least.
const MOST_GRANTS: usize = 256;
const FEWEST_GRANTS: usize = 8;

/// No program writes lines this many nanoseconds apart for long.
const FASTEST_LINES: i64 = 100;

pub(super) struct LaneWalls {
    pub first: i64,
    pub last: i64,
    lines: u64,
    has_fractions: bool,
    pub granted: u64,
    /// From its grants to its requests.
    pub worked: i64,
    at_work_since: Option<i64>,
    /// The wall times of the grants of round times, which lanes of different rates have in common.
    pub grants: BTreeMap<SimTime, i64>,
    /// What a time must be a multiple of to be kept. `None` once no more are.
    round: Option<i64>,
}

impl LaneWalls {
    fn new(wall: i64) -> Self {
        Self {
            first: wall,
            last: wall,
            lines: 0,
            has_fractions: false,
            granted: 0,
            worked: 0,
            at_work_since: None,
            grants: BTreeMap::new(),
            round: Some(1),
        }
    }

    pub fn length(&self) -> i64 {
        self.last.saturating_sub(self.first)
    }

    /// The mean wall time from one grant to the next.
    pub fn step(&self) -> i64 {
        self.length() / self.granted.max(1) as i64
    }

    fn keep_grant(&mut self, time: SimTime, wall: i64) {
        self.grants.entry(time).or_insert(wall);
        while self.grants.len() >= MOST_GRANTS
            && let Some(round) = self.round
        {
            let leaves_enough =
                |round: &i64| self.grants.keys().filter(|time| time.0 % round == 0).count() >= FEWEST_GRANTS;
            self.round = round.checked_mul(10).filter(leaves_enough);
            if let Some(round) = self.round {
                self.grants.retain(|time, _| time.0 % round == 0);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Walls(Vec<Option<LaneWalls>>);

impl Walls {
    #[inline]
    pub fn note(&mut self, line: &Line) {
        let Some(wall) = line.wall() else { return };
        let index = line.record.lane.index();
        if self.0.len() <= index {
            self.0.resize_with(index + 1, || None);
        }
        let lane = self.0[index].get_or_insert_with(|| LaneWalls::new(wall));
        lane.first = lane.first.min(wall);
        lane.last = lane.last.max(wall);
        lane.lines += 1;
        lane.has_fractions |= line.states.contains(States::ROUNDED_WALL);
        match (line.record.kind, line.sim()) {
            (Kind::Grant, Some(time)) => {
                lane.granted += 1;
                lane.at_work_since = Some(wall);
                if lane.round.is_some_and(|round| time.0 % round == 0) {
                    lane.keep_grant(time, wall);
                }
            }
            (Kind::Request, _) => {
                let worked = lane.at_work_since.take().map_or(0, |since| wall.saturating_sub(since).max(0));
                lane.worked = lane.worked.saturating_add(worked);
            }
            _ => {}
        }
    }

    pub fn lane_count(&self) -> usize {
        self.0.len()
    }

    /// Those that have a wall time.
    pub fn lanes(&self) -> impl Iterator<Item = (Lane, &LaneWalls)> {
        (0..).map(Lane).zip(&self.0).filter_map(|(number, lane)| Some((number, lane.as_ref()?)))
    }

    /// Whether some lane's have fractions, and lie too close together to be nanoseconds.
    pub fn are_in_a_larger_unit(&self) -> bool {
        self.lanes().any(|(_, lane)| {
            lane.has_fractions && lane.lines > 2 && lane.length() / (lane.lines as i64) < FASTEST_LINES
        })
    }
}

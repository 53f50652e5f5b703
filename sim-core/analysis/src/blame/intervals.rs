//! From when to when the bottleneck was whose.
//!
//! The run is cut into equal periods, and each is given to one lane or to no one. Viterbi's algorithm finds the
//! assignment that explains most of the critical path, where each change of hands has a cost.

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span};

use super::graph::{Charge, Leg};
use crate::instances::Instances;
use crate::thresholds::bottleneck::{CHANGE_COST, INTERVAL_SHARE, LEAST_INTERVAL, LEAST_INTERVAL_STEPS, LIKE_STEPS};

/// The run is kept in at most this many equal periods of wall time.
const PERIODS: usize = 512;

/// So many of the lanes on the path are remembered for each period.
const LANES: usize = 3;

#[derive(Clone, Copy, Default)]
struct OnPath {
    lane: Lane,
    total: Span,
    legs: u64,
    longest: Span,
    /// The simulated times of its first and last legs that are like its longest.
    first: SimTime,
    last: SimTime,
}

#[derive(Clone, Copy, Default)]
struct Period {
    total: Span,
    on_path: [OnPath; LANES],
}

impl Period {
    #[inline]
    fn add(&mut self, later: OnPath) {
        let Some(on_path) = self.on_path.iter_mut().find(|on_path| on_path.lane == later.lane) else {
            let least = self.on_path.iter_mut().min_by_key(|on_path| on_path.total);
            return least.filter(|least| later.total > least.total).map_or((), |least| *least = later);
        };
        if later.longest > on_path.longest * LIKE_STEPS {
            on_path.first = later.first;
        }
        if later.longest * LIKE_STEPS >= on_path.longest {
            on_path.last = later.last;
        }
        (on_path.total, on_path.legs) = (on_path.total + later.total, on_path.legs + later.legs);
        on_path.longest = on_path.longest.max(later.longest);
    }

    fn of(&self, lane: Lane) -> Option<&OnPath> {
        self.on_path.iter().find(|on_path| on_path.lane == lane && on_path.legs > 0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Periods {
    list: Vec<Period>,
    length_bits: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BottleneckInterval {
    pub lane: Lane,
    pub from: SimTime,
    pub to: SimTime,
    legs: u64,
    total: Span,
}

impl Periods {
    #[inline]
    pub fn add(&mut self, leg: &Leg, instances: &Instances) {
        while (leg.end.wall.0 >> self.length_bits) as usize >= PERIODS {
            self.double();
        }
        let index = (leg.end.wall.0 >> self.length_bits) as usize;
        if self.list.len() <= index {
            self.list.resize(index + 1, Period::default());
        }
        self.list[index].total += leg.length;
        if let Charge::Work(lane) = leg.charge {
            let (lane, length, time) = (instances.first_of(lane), leg.length, leg.end.time);
            self.list[index].add(OnPath { lane, total: length, legs: 1, longest: length, first: time, last: time });
        }
    }

    fn double(&mut self) {
        let merged = |pair: &[Period]| {
            let mut both = pair[0];
            for later in &pair[1..] {
                both.total += later.total;
                later.on_path.iter().filter(|on_path| on_path.legs > 0).for_each(|on_path| both.add(*on_path));
            }
            both
        };
        self.list = self.list.chunks(2).map(merged).collect();
        self.length_bits += 1;
    }

    /// The intervals of these lanes that explain the most.
    pub fn intervals(&self, lanes: &[Lane]) -> Vec<BottleneckInterval> {
        let periods: Vec<&Period> = self.list.iter().filter(|period| period.total > Span::ZERO).collect();
        let whole = periods.iter().fold(Span::ZERO, |sum, period| sum + period.total);
        // The last state is no one's interval.
        let explained = |period: &Period, state: usize| match lanes.get(state) {
            Some(lane) => period.of(*lane).map_or(Span::ZERO, |on_path| on_path.total),
            None => period.total * INTERVAL_SHARE,
        };
        let best_of = |scores: &[Span]| (0..scores.len()).max_by_key(|state| scores[*state]).unwrap_or(0);
        let mut scores = vec![Span::ZERO; lanes.len() + 1];
        let mut came_from: Vec<Vec<usize>> = Vec::new();
        for period in &periods {
            let best = best_of(&scores);
            let changed = scores[best] - whole * CHANGE_COST;
            came_from.push((0..scores.len()).map(|state| if changed > scores[state] { best } else { state }).collect());
            for (state, score) in scores.iter_mut().enumerate() {
                *score = changed.max(*score) + explained(period, state);
            }
        }
        let (mut state, mut intervals) = (best_of(&scores), Vec::<BottleneckInterval>::new());
        let mut later_state = state;
        for (period, came_from) in periods.iter().zip(&came_from).rev() {
            // An interval may begin in the last period of the one before.
            if let Some(interval) = intervals
                .last_mut()
                .filter(|interval| state != later_state && lanes.get(later_state) == Some(&interval.lane))
                && let Some(on_path) =
                    period.of(interval.lane).filter(|on_path| on_path.longest >= interval.total.per(2 * interval.legs))
            {
                interval.from = on_path.first;
            }
            if let Some(on_path) = lanes.get(state).and_then(|lane| period.of(*lane)) {
                let OnPath { lane, first: from, last: to, legs, total, .. } = *on_path;
                match intervals.last_mut().filter(|later| later.lane == lane) {
                    Some(interval) => {
                        *interval = BottleneckInterval {
                            from,
                            legs: interval.legs + legs,
                            total: interval.total + total,
                            ..*interval
                        }
                    }
                    None => intervals.push(BottleneckInterval { lane, from, to, legs, total }),
                }
            }
            later_state = state;
            state = came_from[state];
        }
        intervals.retain(|interval| interval.legs >= LEAST_INTERVAL_STEPS && interval.total >= whole * LEAST_INTERVAL);
        intervals.reverse();
        intervals
    }
}

//! From when to when the bottleneck was whose.

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span};

use super::graph::{Charge, Leg};

/// The run is kept in at most this many equal periods of wall time.
const PERIODS: usize = 512;

/// So many of the lanes on the path are remembered for each period.
const LANES: usize = 3;

/// A lane reigns where it has more than this share of the path.
const REIGNING_PERCENT: i64 = 40;

/// A reign of fewer steps is a few slow ones.
const LEAST_LEGS: u64 = 8;

#[derive(Clone, Copy, Default)]
struct Held {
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
    held: [Held; LANES],
}

impl Period {
    fn add(&mut self, later: Held) {
        let Some(held) = self.held.iter_mut().min_by_key(|held| (held.lane != later.lane, held.total)) else { return };
        if held.lane != later.lane {
            if later.total > held.total {
                *held = later;
            }
            return;
        }
        if later.longest.per(3) > held.longest {
            held.first = later.first;
        }
        if later.longest >= held.longest.per(3) {
            held.last = later.last;
        }
        (held.total, held.legs) = (held.total + later.total, held.legs + later.legs);
        held.longest = held.longest.max(later.longest);
    }

    fn of(&self, lane: Lane) -> Option<&Held> {
        self.held.iter().find(|held| held.lane == lane && held.legs > 0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Periods {
    list: Vec<Period>,
    length_bits: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reign {
    pub lane: Lane,
    pub from: SimTime,
    pub to: SimTime,
    legs: u64,
    total: Span,
}

impl Periods {
    #[inline]
    pub fn add(&mut self, leg: &Leg) {
        while (leg.end.wall.0 >> self.length_bits) as usize >= PERIODS {
            self.double();
        }
        let index = (leg.end.wall.0 >> self.length_bits) as usize;
        if self.list.len() <= index {
            self.list.resize(index + 1, Period::default());
        }
        self.list[index].total += leg.length;
        if let Charge::Work(lane) = leg.charge {
            let (length, time) = (leg.length, leg.end.time);
            self.list[index].add(Held { lane, total: length, legs: 1, longest: length, first: time, last: time });
        }
    }

    fn double(&mut self) {
        let merged = |pair: &[Period]| {
            let mut both = pair[0];
            for later in &pair[1..] {
                both.total += later.total;
                later.held.iter().filter(|held| held.legs > 0).for_each(|held| both.add(*held));
            }
            both
        };
        self.list = self.list.chunks(2).map(merged).collect();
        self.length_bits += 1;
    }

    /// The reigns of these lanes that explain the most, where each change of hands must explain a fortieth of the run.
    pub fn reigns(&self, lanes: &[Lane]) -> Vec<Reign> {
        let periods: Vec<&Period> = self.list.iter().filter(|period| period.total > Span::ZERO).collect();
        let whole = periods.iter().fold(Span::ZERO, |sum, period| sum + period.total);
        // The last state is no one's reign.
        let explained = |period: &Period, state: usize| match lanes.get(state) {
            Some(lane) => period.of(*lane).map_or(Span::ZERO, |held| held.total),
            None => Span(period.total.0 / 100 * REIGNING_PERCENT),
        };
        let best_of = |scores: &[Span]| (0..scores.len()).max_by_key(|state| scores[*state]).unwrap_or(0);
        let mut scores = vec![Span::ZERO; lanes.len() + 1];
        let mut came_from: Vec<Vec<usize>> = Vec::new();
        for period in &periods {
            let best = best_of(&scores);
            let changed = scores[best] - whole.per(40);
            came_from.push((0..scores.len()).map(|state| if changed > scores[state] { best } else { state }).collect());
            for (state, score) in scores.iter_mut().enumerate() {
                *score = changed.max(*score) + explained(period, state);
            }
        }
        let (mut state, mut reigns) = (best_of(&scores), Vec::<Reign>::new());
        let mut later_state = state;
        for (period, came_from) in periods.iter().zip(&came_from).rev() {
            // A reign may begin in the last period of the one before.
            if let Some(reign) =
                reigns.last_mut().filter(|reign| state != later_state && lanes.get(later_state) == Some(&reign.lane))
                && let Some(held) = period.of(reign.lane).filter(|held| held.longest >= reign.total.per(2 * reign.legs))
            {
                reign.from = held.first;
            }
            if let Some(held) = lanes.get(state).and_then(|lane| period.of(*lane)) {
                let Held { lane, first: from, last: to, legs, total, .. } = *held;
                match reigns.last_mut().filter(|later| later.lane == lane) {
                    Some(reign) => {
                        *reign = Reign { from, legs: reign.legs + legs, total: reign.total + total, ..*reign }
                    }
                    None => reigns.push(Reign { lane, from, to, legs, total }),
                }
            }
            later_state = state;
            state = came_from[state];
        }
        reigns.retain(|reign| reign.legs >= LEAST_LEGS && reign.total >= whole.per(12));
        reigns.reverse();
        reigns
    }
}

//! Puts the times that libraries state onto the trace's one axis, which starts at zero and never goes back.
//!
//! A library's time may start again for each episode, be rolled back, begin below zero, or pass what nanoseconds in 64
//! bits can hold. None of that is a fault, so none of it may be clamped in silence.

use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span};

use crate::protocol::Stated;

const SECOND: i128 = 1_000_000_000;
/// 253 years. Later times are squeezed in above it at a nanosecond for each second, until the run can be scaled.
const LAST_EXACT: i128 = 8_000_000_000 * SECOND;

#[derive(Clone, Default)]
pub struct Axis {
    /// Added to every time, for a run that starts below zero.
    shift: i128,
    furthest: i128,
    has_fractions: bool,
    has_clamped: bool,
}

impl Axis {
    /// For a time that a lane has reached.
    #[inline]
    pub fn place(&mut self, nanos: i128) -> SimTime {
        if nanos + self.shift < 0 {
            match self.furthest {
                0 => self.shift = -nanos,
                _ => self.has_clamped = true,
            }
        }
        self.furthest = self.furthest.max(nanos + self.shift);
        self.has_fractions = self.has_fractions || nanos % SECOND != 0;
        self.position(nanos)
    }

    #[inline]
    pub fn position(&self, nanos: i128) -> SimTime {
        let nanos = (nanos + self.shift).max(0);
        let squeezed = if nanos > LAST_EXACT { LAST_EXACT + (nanos - LAST_EXACT) / SECOND } else { nanos };
        SimTime(i64::try_from(squeezed).unwrap_or(i64::MAX))
    }

    /// For a time that is only asked for. Libraries use huge ones to mean "never".
    #[inline]
    pub fn position_asked(&self, nanos: i128) -> Option<SimTime> {
        (nanos + self.shift <= LAST_EXACT.max(self.furthest.saturating_mul(2))).then(|| self.position(nanos))
    }

    /// The furthest time that any lane has reached.
    pub fn reached(&self) -> i128 {
        self.furthest - self.shift
    }

    fn nanos_at(&self, time: SimTime) -> i128 {
        let time = i128::from(time.0);
        if time > LAST_EXACT { LAST_EXACT + (time - LAST_EXACT) * SECOND } else { time }
    }

    /// By how much the run's times must be divided to fit, if they must. Whole numbers are taken for ticks.
    pub fn divisor(&self) -> Option<i128> {
        let fits = |divisor: &i128| self.furthest / divisor <= LAST_EXACT;
        let least = [1_000, 1_000_000].into_iter().find(fits).filter(|_| self.has_fractions);
        (self.furthest > LAST_EXACT).then(|| least.unwrap_or(SECOND))
    }

    /// Where a time that was placed belongs, now that the whole run is known.
    pub fn scaled(&self, time: SimTime) -> SimTime {
        self.divisor().map_or(time, |divisor| SimTime((self.nanos_at(time) / divisor) as i64))
    }

    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if self.shift > 0 {
            let early = Span(i64::try_from(self.shift).unwrap_or(i64::MAX));
            notices.push(format!(
                "Its time starts at -{early}. Negative times cannot be shown, so every time here is {early} more than its own."
            ));
        }
        if self.has_clamped {
            notices.push("A lane had times from before the start of the run, and those are shown at 0.".to_owned());
        }
        if let Some(divisor) = self.divisor() {
            notices.push(format!(
                "Its times pass 8e9, which does not fit as seconds. They are scaled: one unit of its time is shown as {}.",
                Span((SECOND / divisor) as i64)
            ));
        }
        notices
    }
}

/// How a lane's time has moved.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Move {
    Forward,
    NewEpisode,
    /// It goes over times that it has had before, on purpose.
    Repeat,
    Jump,
}

/// One lane's time, in nanoseconds since its first episode began.
#[derive(Clone, Default)]
pub struct LaneTime {
    /// In seconds.
    pub unit: f64,
    /// How far this episode's times are moved on.
    pub offset: i128,
    /// The furthest that it has come.
    pub latest: i128,
    /// Where it is, which is earlier while it repeats.
    pub now: i128,
    pub restarts: bool,
    pub is_rewound: bool,
    /// As stated.
    first: Option<i128>,
    step_began: i128,
}

impl LaneTime {
    pub fn new(unit: f64, offset: i128) -> Self {
        Self { unit, offset, latest: i128::MIN / 2, now: offset, ..Self::default() }
    }

    #[inline]
    pub fn nanos(&self, time: Stated) -> i128 {
        time.nanos(self.unit) + self.offset
    }

    /// What its library would call this time on the axis.
    pub fn stated(&self, time: SimTime, axis: &Axis) -> f64 {
        (axis.nanos_at(time) - axis.shift - self.offset) as f64 / (self.unit * 1e9)
    }

    /// For the time at which a step begins.
    #[inline]
    pub fn begin_step(&mut self, time: Stated) -> Move {
        let nanos = self.nanos(time);
        let first = *self.first.get_or_insert(nanos - self.offset);
        let is_at_start = nanos - self.offset <= first.min(0);
        // A step that is only tried again goes back no further than to its own start.
        let is_retry = nanos >= self.step_began;
        let moved = match self.is_rewound {
            _ if nanos >= self.latest - i128::from(FLOAT_NOISE.0) => Move::Forward,
            true if is_at_start && !is_retry => Move::NewEpisode,
            true => Move::Repeat,
            false if self.restarts => Move::NewEpisode,
            false => Move::Jump,
        };
        match moved {
            Move::Forward => self.reach(nanos.max(self.latest)),
            Move::Repeat => self.now = nanos,
            Move::Jump => self.jump_to(nanos),
            Move::NewEpisode => {
                self.offset += self.latest - nanos;
                self.now = self.latest;
            }
        }
        self.step_began = self.now;
        moved
    }

    #[inline]
    pub fn reach(&mut self, nanos: i128) {
        self.now = nanos;
        self.latest = self.latest.max(nanos);
    }

    pub fn jump_to(&mut self, nanos: i128) {
        self.now = nanos;
        self.latest = nanos;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step takes a second. Gives how each began, and where the last one ends.
    fn moves(restarts: bool, is_rewound: bool, starts: &[f64]) -> (Vec<Move>, i128) {
        let mut time = LaneTime { restarts, is_rewound, ..LaneTime::new(1.0, 0) };
        let step = |start: &f64| {
            let moved = time.begin_step(Stated::Float(*start));
            time.reach(time.now + SECOND);
            moved
        };
        (starts.iter().map(step).collect(), time.latest / SECOND)
    }

    #[test]
    fn time_that_goes_back_is_an_episode_a_repeat_or_a_jump() {
        use Move::*;
        assert_eq!(moves(true, false, &[0.0, 1.0, 0.0, 1.0]), (vec![Forward, Forward, NewEpisode, Forward], 4));
        assert_eq!(moves(false, false, &[0.0, 1.0, 0.0]), (vec![Forward, Forward, Jump], 1));
        assert_eq!(moves(false, true, &[0.0, 0.0, 1.0, 1.0]), (vec![Forward, Repeat, Forward, Repeat], 2));
        assert_eq!(moves(false, true, &[0.0, 1.0, 0.0]), (vec![Forward, Forward, NewEpisode], 3));
    }

    #[test]
    fn a_negative_start_is_shifted_and_huge_times_are_scaled() {
        let mut axis = Axis::default();
        assert_eq!([-5, 2].map(|seconds| axis.place(seconds * SECOND).0), [0, 7_000_000_000]);
        assert!(axis.notices()[0].starts_with("Its time starts at -5 s."));

        let mut axis = Axis::default();
        assert_eq!(axis.position_asked(10_i128.pow(12) * SECOND), None);
        let placed = [100_000_000, 80_000_000_000].map(|ticks| axis.place(ticks * SECOND));
        assert!(placed[0] < placed[1]);
        assert_eq!(placed.map(|time| axis.scaled(time).0), [100_000_000, 80_000_000_000]);
        axis.place(1_000_000);
        assert_eq!(axis.divisor(), Some(1_000));
    }
}

//! Ties a run to the machine's clock.

use std::time::{Duration, Instant};

use crate::trace::Axis;

/// How fast a run is played.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    FlatOut,
    /// `per_second` nanoseconds, or records, for each second of the machine's.
    Along {
        axis: Axis,
        per_second: f64,
    },
}

impl Pace {
    pub const MACHINE_CLOCK: Self = Self::Along { axis: Axis::Wall, per_second: 1e9 };
}

/// A playhead that moves along an axis, and stands still while paused.
pub(super) struct Pacer {
    pub pace: Pace,
    from: i64,
    /// `None` while paused.
    since: Option<Instant>,
}

impl Pacer {
    pub fn paused(pace: Pace, from: i64) -> Self {
        Self { pace, from, since: None }
    }

    pub fn head(&self) -> i64 {
        match (self.pace, self.since) {
            (Pace::Along { per_second, .. }, Some(since)) => {
                self.from.saturating_add((since.elapsed().as_secs_f64() * per_second) as i64)
            }
            _ => self.from,
        }
    }

    pub fn pause(&mut self) {
        *self = Self::paused(self.pace, self.head());
    }

    pub fn resume(&mut self) {
        self.since.get_or_insert_with(Instant::now);
    }

    /// When the head will reach `x`; for one that is very far off, a time to look again.
    pub fn reaches(&self, x: i64) -> Instant {
        const HORIZON: Duration = Duration::from_secs(3600);
        let now = Instant::now();
        let Pace::Along { per_second, .. } = self.pace else { return now };
        let delay = Duration::try_from_secs_f64(x.saturating_sub(self.from).max(0) as f64 / per_second).ok();
        delay
            .and_then(|delay| self.since.unwrap_or(now).checked_add(delay))
            .map_or(now + HORIZON, |at| at.min(now + HORIZON))
    }
}

/// Sleeps up to a deadline without overshooting it.
pub struct Sleeper {
    /// How much too long the system's sleeps tend to be. That much is spun instead.
    margin: Duration,
}

impl Default for Sleeper {
    fn default() -> Self {
        Self { margin: Duration::from_micros(100) }
    }
}

impl Sleeper {
    /// Above this, each sleep takes a fraction of what is left, since long sleeps err the most.
    const LAST_STRETCH: Duration = Duration::from_millis(2);
    const LONGEST_SPIN: Duration = Duration::from_micros(200);

    /// `sleep` waits for about that long, or returns whatever interrupts it.
    pub fn until<T>(&mut self, deadline: Instant, mut sleep: impl FnMut(Duration) -> Option<T>) -> Option<T> {
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            if left <= self.margin {
                std::hint::spin_loop();
                continue;
            }
            let is_last = left <= Self::LAST_STRETCH;
            if let Some(interruption) = sleep(if is_last { left - self.margin } else { left * 3 / 4 }) {
                return Some(interruption);
            }
            if is_last {
                // Steps of 2 up and 1 down settle where one sleep in three overshoots.
                let nudge = Duration::from_micros(1);
                self.margin = if Instant::now() > deadline {
                    (self.margin + 2 * nudge).min(Self::LONGEST_SPIN)
                } else {
                    self.margin.saturating_sub(nudge)
                };
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_spent_paused_is_not_counted() {
        let mut pacer = Pacer::paused(Pace::MACHINE_CLOCK, 0);
        pacer.resume();
        pacer.pause();
        let paused_at = pacer.head();
        std::thread::sleep(Duration::from_millis(20));
        let resumed = Instant::now();
        pacer.resume();
        assert!(u128::from(pacer.head().abs_diff(paused_at)) <= resumed.elapsed().as_nanos());
    }

    #[test]
    fn a_long_wait_is_slept_in_fractions_and_can_be_interrupted() {
        let hour = Duration::from_secs(3600);
        let first_sleep = Sleeper::default().until(Instant::now() + hour, Some);
        assert!(first_sleep.is_some_and(|span| hour / 2 < span && span <= hour * 3 / 4));
    }
}

//! Finds which clock a bag's messages were logged by.
//!
//! `ros2 bag record --use-sim-time` logs each message at the recorder's latest `/clock`. So the log times of `/clock` itself
//! are, to the nanosecond, values that it had just before or after, as the readings of a wall clock never are.

use std::collections::VecDeque;

use crate::import::dates::is_calendar_time;
use clockscope_trace::time::SimTime;

/// How many ticks the recorder's own clock may be out of step with the messages that it logs.
const TICKS_APART: usize = 32;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum WallTimes {
    #[default]
    Logged,
    /// The log times are simulated, but the bag says when each `/clock` was published, as it does from Jazzy on.
    Published,
    Unknown,
}

#[derive(Default)]
pub(super) struct LogClock {
    /// The log times and values of the latest ticks.
    recent: VecDeque<(i64, SimTime)>,
    ticks: u64,
    logged_at_a_tick: u64,
    published_at_a_date: u64,
}

impl LogClock {
    pub fn note_tick(&mut self, value: SimTime, logged: i64, published: i64) {
        if self.recent.len() == TICKS_APART {
            self.recent.pop_front();
        }
        self.recent.push_back((logged, value));
        self.ticks += 1;
        let is_at_a_tick = self.recent.iter().any(|(at, tick)| tick.0 == logged || *at == value.0);
        self.logged_at_a_tick += u64::from(is_at_a_tick);
        self.published_at_a_date += u64::from(published != logged && is_calendar_time(SimTime(published)));
    }

    /// The value of the latest tick.
    pub fn now(&self) -> Option<SimTime> {
        self.recent.back().map(|(_, value)| *value)
    }

    pub fn wall_times(&self) -> WallTimes {
        if self.logged_at_a_tick * 2 <= self.ticks {
            WallTimes::Logged
        } else if self.published_at_a_date == self.ticks {
            WallTimes::Published
        } else {
            WallTimes::Unknown
        }
    }
}

impl WallTimes {
    pub fn notice(self) -> Option<String> {
        let consequence = match self {
            Self::Logged => return None,
            Self::Published => "Wall time is taken from when each /clock was published.",
            Self::Unknown => "It has no wall time, and cannot tell how fast the run went.",
        };
        Some(format!("The bag's log times are simulated, as `--use-sim-time` makes them. {consequence}"))
    }
}

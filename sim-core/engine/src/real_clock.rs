//! The real clock of `RealTime` mode.

use super::draws::Streams;
use crate::scenario::{Late, Place, Settings};
use clockscope_trace::time::{SimTime, Span, Speed, WallTime};

#[derive(Clone)]
pub(super) struct RealClock {
    pub anchor_sim: SimTime,
    pub anchor_wall: WallTime,
    pub speed: Speed,
    pub late: Late,
    pub hard_limit: Option<Span>,
    pub oversleep: Place,
    pub streams: Streams,
    /// Drawn ahead, so that asking when the next step is due draws nothing.
    pub next_oversleep: Span,
    /// The sleep under way: the time slept for, and when it will end.
    pub sleep: Option<(SimTime, WallTime)>,
}

impl RealClock {
    pub fn read(&self, wall: WallTime) -> SimTime {
        self.anchor_sim.checked_add(self.speed.simulated_in(wall - self.anchor_wall)).unwrap_or(SimTime::MAX)
    }

    /// When a sleep for `time` ends, or `None` if the real clock is already there.
    pub fn wakes_at(&self, time: SimTime, wall: WallTime) -> Option<WallTime> {
        if let Some((_, ends)) = self.sleep.filter(|sleep| sleep.0 == time) {
            return Some(ends.max(wall));
        }
        (self.read(wall) < time).then(|| {
            let reached =
                self.speed.wall_for(time - self.anchor_sim).and_then(|span| self.anchor_wall.checked_add(span));
            reached.and_then(|wall| wall.checked_add(self.next_oversleep)).unwrap_or(WallTime::MAX)
        })
    }

    pub fn draw_oversleep(&mut self, settings: &Settings) {
        self.next_oversleep = self.streams.draw(&self.oversleep, settings);
    }
}

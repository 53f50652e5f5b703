//! The master clock: where it goes next, and when.

use super::ending::Halt;
use super::hub::Seat;
use super::real_clock::RealClock;
use super::{Engine, Flow};
use crate::scenario::Late;
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Record};

#[derive(Clone, Default)]
pub(super) struct Clock {
    pub now: SimTime,
    pub until: Option<SimTime>,
    /// In `Owned` mode.
    pub owner: Option<Lane>,
    /// In `RealTime` mode.
    pub real: Option<RealClock>,
    /// Drawn ahead, like an oversleep.
    pub next_idle_step: Span,
}

impl Clock {
    pub fn allows(&self, time: SimTime) -> bool {
        self.until.is_none_or(|until| time <= until)
    }
}

/// An advance that nothing in the hub stands in the way of.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: SimTime,
    pub at: WallTime,
    /// Whose request sets it.
    setter: Lane,
    /// `CHANGE` for an idle step, `SLEPT` after a sleep.
    flags: Flags,
}

impl Engine {
    /// The owner, until it leaves.
    pub(super) fn owner(&self) -> Option<Lane> {
        self.clock.owner.filter(|owner| !matches!(self.hub.seat(*owner), Seat::Left))
    }

    /// The real clock, never before `floor`; outside `RealTime` mode, `floor` itself.
    pub(super) fn real_now(&self, floor: SimTime) -> SimTime {
        self.clock.real.as_ref().map_or(floor, |real| real.read(self.wall).max(floor))
    }

    /// The time that the standing requests ask for, though it may lie beyond `until`.
    pub(super) fn wanted(&self) -> Option<(SimTime, Lane, Flags)> {
        let (timed, waiter) = match self.owner() {
            Some(owner) => {
                let request = self.hub.request_of(owner)?;
                (request.time.map(|time| (time, owner)), request.waits_for_change().then_some(owner))
            }
            None if self.hub.is_held() => return None,
            None => (self.hub.earliest(), self.hub.first_waiting_for_change()),
        };
        match (timed, waiter) {
            (Some((time, setter)), _) => Some((time.max(self.clock.now), setter, Flags::empty())),
            (None, waiter) => Some((
                self.clock.now.checked_add(self.clock.next_idle_step).unwrap_or(SimTime::MAX),
                waiter?,
                Flags::CHANGE,
            )),
        }
    }

    pub(super) fn plan_move(&self) -> Option<Move> {
        let (mut to, setter, flags) = self.wanted()?;
        if !self.clock.allows(to) {
            to = self.clock.until.filter(|until| self.owner().is_some() && self.clock.now < *until)?;
        }
        let wakes = self.clock.real.as_ref().and_then(|real| real.wakes_at(to, self.wall));
        Some(Move { to, at: wakes.unwrap_or(self.wall), setter, flags: flags | Flags::SLEPT.when(wakes.is_some()) })
    }

    /// Wall time is about to pass: if the clock is asleep, it must still oversleep afterwards.
    pub(super) fn note_sleep(&mut self) {
        if self.clock.real.is_some() {
            let sleep = self.plan_move().filter(|planned| planned.flags.contains(Flags::SLEPT));
            if let Some(real) = &mut self.clock.real {
                real.sleep = sleep.map(|planned| (planned.to, planned.at));
            }
        }
    }

    #[inline]
    pub(super) fn move_clock(&mut self, to: SimTime) {
        self.clock.now = to;
        if !self.caps.records_are_kept && self.clock.until.is_some() {
            self.cap_base = self.position;
        }
    }

    pub(super) fn advance(&mut self, planned: Move) -> Flow {
        if planned.to == SimTime::MAX {
            return Err(Halt::overflow());
        }
        let moved = planned.to > self.clock.now;
        if moved {
            self.move_clock(planned.to);
        }
        if planned.flags.contains(Flags::CHANGE) {
            self.draw_idle_step();
        }
        let lag = self.real_now(planned.to) - planned.to;
        let request = self.hub.request_of(planned.setter).and_then(|request| request.cause);
        let advance = Record::new(Kind::Advance, Lane::CLOCK).with(planned.setter).valued(lag.0).flagged(planned.flags);
        let advance = self.emit(advance.after(request));
        if let Some(real) = &mut self.clock.real {
            real.sleep = None;
            if planned.flags.contains(Flags::SLEPT) {
                real.draw_oversleep(&self.settings);
            }
            if real.late == Late::Slip && lag > Span::ZERO {
                (real.anchor_sim, real.anchor_wall) = (planned.to, self.wall);
                self.emit(Record::new(Kind::Slip, Lane::CLOCK).valued(lag.0).after(advance));
            }
        }
        self.grant_reached(moved)?;
        self.apply_timed_changes()
    }

    /// A joiner in real time gets the present, not the time at which the clock fell asleep.
    pub(super) fn catch_up_for_joiner(&mut self) -> Flow {
        let present = self.real_now(self.clock.now).min(self.clock.until.unwrap_or(SimTime::MAX));
        let (to, setter) =
            self.hub.earliest().filter(|earliest| earliest.0 <= present).unwrap_or((present, Lane::CLOCK));
        if self.hub.is_held() || to <= self.clock.now {
            return Ok(());
        }
        self.advance(Move { to, at: self.wall, setter, flags: Flags::empty() })
    }

    pub(super) fn draw_idle_step(&mut self) {
        self.clock.next_idle_step = self.streams.draw(&self.scenario.idle_step, &self.settings).max(Span(1));
    }
}

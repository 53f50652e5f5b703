//! Settings taking effect, at the start of a run or between any two steps.

use super::draws::Streams;
use super::real_clock::RealClock;
use super::{Engine, Flow};
use crate::scenario::{Change, ClockMode, Place, RealTime, Source, param_index};
use clockscope_trace::time::Duration;
use clockscope_trace::{Flags, Kind, Lane, Record};

impl Engine {
    pub(super) fn begin_settings(&mut self) {
        let mut initial = self.settings.changes_from(&self.scenario.settings);
        initial.retain(|change| !matches!(change, Change::Clock(_)));
        initial.insert(0, Change::Clock(self.settings.clock.clone()));
        for change in &initial {
            self.record_setting(change, Flags::INITIAL);
        }
        self.take_up_settings();
        self.take_up_strict();
        let flow = self.apply_timed_changes();
        self.settle(flow);
    }

    pub(super) fn apply_timed_changes(&mut self) -> Flow {
        while let Some((_, change)) = self.timed_changes.pop_if(|timed| timed.0 <= self.clock.now) {
            self.change(&change)?;
        }
        Ok(())
    }

    pub(super) fn change(&mut self, change: &Change) -> Flow {
        self.settings.apply(change);
        self.record_setting(change, Flags::empty());
        match change {
            Change::Strict { who: Some(who), .. } => {
                if let Some(lane) = self.names.find_lane(who) {
                    self.participant(lane).strict = self.settings.strict_for(who);
                }
            }
            Change::Strict { who: None, .. } => self.take_up_strict(),
            Change::Legacy(_) => {}
            Change::Clock(_) | Change::Param { .. } => self.take_up_settings(),
        }
        // Followers that the clock has reached no longer wait for anyone.
        if self.owner().is_some() { self.grant_reached(false) } else { Ok(()) }
    }

    fn record_setting(&mut self, change: &Change, flags: Flags) {
        let text = self.names.intern(&change.to_string());
        self.emit(Record::new(Kind::Setting, Lane::CLOCK).named(text).flagged(flags));
    }

    fn take_up_settings(&mut self) {
        let mode = self.settings.clock.clone();
        self.clock.owner = match &mode {
            ClockMode::Owned(owner) => self.names.find_lane(owner),
            _ => None,
        };
        self.clock.real = match &mode {
            ClockMode::RealTime(options) => Some(self.anchored_now(options)),
            _ => None,
        };
        self.draw_idle_step();
    }

    fn take_up_strict(&mut self) {
        for lane in self.names.participants() {
            self.participants[lane.index()].strict = self.settings.strict_for(self.names.lane(lane));
        }
    }

    /// A real clock that reads, now, what the old one did, so that time never jumps.
    fn anchored_now(&self, options: &RealTime) -> RealClock {
        let place = |duration: &Duration, stream: u32| {
            let param = match duration {
                Duration::Param(name) => param_index(&self.settings, name).ok(),
                _ => None,
            };
            Place {
                source: param.map_or_else(|| Source::Written(duration.clone()), Source::Param),
                stream,
                key: stream.into(),
            }
        };
        let mut streams = Streams::new(self.seed, "real clock", 2);
        let mut real = RealClock {
            anchor_sim: self.real_now(self.clock.now),
            anchor_wall: self.wall,
            speed: options.speed,
            late: options.late,
            hard_limit: options.hard_limit.as_ref().map(|limit| streams.draw(&place(limit, 0), &self.settings)),
            oversleep: place(&options.oversleep, 1),
            streams,
            next_oversleep: Default::default(),
            sleep: None,
        };
        real.draw_oversleep(&self.settings);
        real
    }
}

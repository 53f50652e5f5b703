//! Events from another thread: the scenario's `external`, and those injected by hand.

use std::collections::BTreeSet;

use super::ending::Halt;
use super::hub::Request;
use super::participant::Status;
use super::queue::Job;
use super::{Engine, Flow, Refusal};
use crate::scenario::{Handler, Source};
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::words::UnknownName;
use clockscope_trace::{Flags, Lane};

#[derive(Clone, Default)]
pub(super) struct Externals {
    due: BTreeSet<(WallTime, usize)>,
    /// For each, when it first came and how often it has come.
    history: Vec<(WallTime, u64)>,
    /// The last of `due` that was seen to be able to run, which spares a search past all that cannot.
    helpful: (WallTime, usize),
}

impl Externals {
    pub fn len(&self) -> usize {
        self.history.len()
    }

    pub fn next_wall(&self) -> Option<WallTime> {
        self.due.first().map(|next| next.0)
    }

    pub fn pop_due(&mut self, wall: WallTime) -> Option<usize> {
        self.next_wall().filter(|next| *next <= wall)?;
        self.due.pop_first().map(|next| next.1)
    }
}

impl Engine {
    pub(super) fn queue_externals(&mut self) {
        for (index, external) in self.scenario.externals.iter().enumerate() {
            let at = WallTime(self.streams.draw(&external.at, &self.settings).0);
            self.externals.history.push((at, 0));
            if external.times != Some(0) {
                self.externals.due.insert((at, index));
            }
        }
        while let Some(index) = self.externals.pop_due(WallTime::ZERO) {
            self.agenda.make_ready(super::agenda::Task::External(index));
        }
    }

    /// With nothing else to come, whether an external event could still make something run.
    pub(super) fn externals_can_help(&self) -> bool {
        let frozen = match self.owner() {
            Some(owner) => self.participants[owner.index()].status == Status::Hung,
            None => self.hub.is_held(),
        };
        self.a_remote_may_act() || !frozen && self.helpful_external().is_some()
    }

    fn helpful_external(&self) -> Option<(WallTime, usize)> {
        let can_run = |&(at, index): &(WallTime, usize)| {
            let external = &self.scenario.externals[index];
            let in_time = match &self.clock.real {
                Some(real) => self.clock.allows(real.read(at)),
                None => external.times.is_some() || !self.is_out_of_time(),
            };
            let status = self.participants[external.to.index()].status;
            in_time && !matches!(status, Status::Gone | Status::Hung | Status::Blocked)
        };
        let Externals { due, helpful, .. } = &self.externals;
        due.get(helpful).into_iter().chain(due).copied().find(can_run)
    }

    pub(super) fn remember_helpful_external(&mut self) {
        if !self.externals.due.is_empty()
            && self.agenda.next_wall().is_none()
            && self.plan_move().is_none()
            && let Some(helpful) = self.helpful_external()
        {
            self.externals.helpful = helpful;
        }
    }

    pub(super) fn fire_external(&mut self, index: usize) -> Flow {
        let scenario = self.scenario.clone();
        let external = &scenario.externals[index];
        let (first, count) = &mut self.externals.history[index];
        *count += 1;
        if let Some(every) = &external.every
            && external.times.is_none_or(|times| *count < times)
        {
            // Multiples of a written period are each rounded on their own, like ticks.
            let next = match &every.source {
                Source::Written(period) if period.fixed().is_some() => {
                    period.multiple(*count).and_then(|span| first.checked_add(span))
                }
                _ => self.wall.checked_add(self.streams.draw(every, &self.settings).max(Span(1))),
            };
            self.externals.due.insert((next.ok_or_else(Halt::overflow)?, index));
        }
        self.inject(external.to, external.event)
    }

    pub(super) fn injectable(&self, who: &str, event: &str) -> Result<(Lane, Handler), Refusal> {
        let lane = self
            .names
            .find_lane(who)
            .ok_or_else(|| UnknownName::new("participant", who, self.names.participant_names()))?;
        let handler = self
            .names
            .find_word(event)
            .and_then(|word| self.participants[lane.index()].script.handler_named.get(&word));
        Ok((lane, *handler.ok_or_else(|| UnknownName::new("event", event, self.scenario.events_of(lane)))?))
    }

    pub(super) fn inject(&mut self, lane: Lane, event: Handler) -> Flow {
        if matches!(self.participant(lane).status, Status::Gone | Status::Hung) {
            return Ok(());
        }
        let (stamp, real) = (self.real_now(self.clock.now), self.clock.real.is_some());
        let queued = self.enqueue(
            lane,
            Job::External(event, real),
            event,
            stamp,
            Flags::EXTERNAL | Flags::REAL.when(real),
            None,
        );
        let participant = self.participant(lane);
        if participant.status != Status::Waiting || participant.request.time.is_some_and(|time| time <= stamp) {
            return Ok(());
        }
        participant.request = Request { time: Some(stamp), flags: participant.request.flags, cause: Some(queued) };
        // A request still on its way is heard in its lowered form; a grant on its way makes it moot.
        if self.hub.request_of(lane).is_some() { self.hear_request(lane, Flags::EXTERNAL) } else { Ok(()) }
    }
}

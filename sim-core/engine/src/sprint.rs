//! A short cut for a participant that has the run to itself.
//!
//! While no one else has anything to do, its request, the advance and its grant follow each other
//! with nothing in between, and need not pass through the agenda and the hub. The records and the
//! count of steps are exactly those of the long way, which takes over at the first thing that is
//! not this simple.

use super::agenda::Task;
use super::draws::duration_at;
use super::queue::{Entry, Job};
use super::{Engine, Flow};
use crate::scenario::{Op, Script};
use clockscope_trace::time::{Duration, SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record};

/// A longer handler goes the long way.
const MOST_ACTIONS: usize = 8;

/// More steps and more records than one event or one leap makes. A sprint stays this far from any limit.
const MARGIN: u64 = MOST_ACTIONS as u64 + 4;

impl Engine {
    /// The participant between two handlers that is all there is to attend to, if it has only its queue.
    #[inline]
    pub(super) fn lone_runner(&self) -> Option<Lane> {
        let lane = self.agenda.lone_actor()?;
        let participant = &self.participants[lane.index()];
        let is_simple = participant.rare.is_none() && participant.started && participant.frames.is_empty();
        let is_fast = self.clock.real.is_none() && self.clock.owner.is_none();
        (is_simple && is_fast && self.running.is_none() && self.outcome.is_none()).then_some(lane)
    }

    /// Its task stays on the agenda throughout. It stops short of `position`.
    pub(super) fn sprint(&mut self, lane: Lane, script: &Script, position: Pos, last_step: u64) -> Flow {
        let horizon = self.horizon(lane, script);
        while self.steps < last_step
            && self.position + (MARGIN as Pos) < position
            && self.steps_standing_still + MARGIN < self.caps.steps
            && (self.position - self.cap_base) as u64 + MARGIN < self.caps.records
        {
            let participant = &self.participants[lane.index()];
            let Some(&next) = participant.queue.first() else { break };
            if next.stamp <= participant.now {
                if !self.run_if_plain(lane, script, next)? {
                    break;
                }
            } else if self.clock.now < next.stamp && next.stamp < horizon {
                let cost = self.leap(lane, script, next);
                if cost > Span::ZERO {
                    self.agenda.pop_ready();
                    return self.after(cost, Task::Act(lane));
                }
            } else {
                break;
            }
        }
        Ok(())
    }

    /// A request before this is granted at once, and to this participant alone.
    fn horizon(&self, lane: Lane, script: &Script) -> SimTime {
        let is_near = *duration_at(&script.latency_up, &self.settings) == Duration::ZERO
            && self.participants[lane.index()].link.is_clear(self.wall);
        if !is_near || !self.hub.waits_only_for(lane) || self.externals.next_wall() == Some(self.wall) {
            return SimTime::ZERO;
        }
        let limits = [
            self.hub.earliest().map(|(time, _)| time),
            self.clock.until,
            self.timed_changes.last().map(|(time, _)| *time),
        ];
        limits.into_iter().flatten().fold(SimTime::MAX, Ord::min)
    }

    /// Requests, advances and grants. Returns the cost of the grant.
    #[inline]
    fn leap(&mut self, lane: Lane, script: &Script, next: Entry) -> Span {
        let request = Record::new(Kind::Request, lane).valued(next.stamp.0).after(next.queued);
        let request = self.emit(request.flagged(Flags::WAKE.when(script.wake_on_message)));
        self.move_clock(next.stamp);
        self.last_step_began = self.emit(Record::new(Kind::Advance, Lane::CLOCK).with(lane).after(request));
        let grant = self.emit(Record::new(Kind::Grant, lane).after(request));
        // Sending the request, hearing it, advancing, and taking the grant.
        self.steps += 4;
        (self.steps_standing_still, self.is_between_records) = (1, true);
        let participant = &mut self.participants[lane.index()];
        (participant.now, participant.cause) = (next.stamp, grant);
        let cost = participant.streams.draw(&script.cost, &self.settings);
        participant.time_for(cost)
    }

    /// Runs the next event if all that it does is schedule others.
    #[inline]
    fn run_if_plain(&mut self, lane: Lane, script: &Script, next: Entry) -> Flow<bool> {
        let (handler, flags) = match next.job {
            Job::Event(handler) => (handler, Flags::empty()),
            Job::Tick(index) => (script.every[index as usize].0, Flags::TICK),
            _ => return Ok(false),
        };
        let body = script.body_of(handler);
        let actions = &script.ops[body.start as usize..body.end as usize];
        if script.cancels || actions.len() > MOST_ACTIONS || !actions.iter().all(|op| matches!(op, Op::Schedule(..))) {
            return Ok(false);
        }
        self.participant(lane).queue.pop_due(next.stamp);
        let event = Record::new(Kind::Event, lane).named(script.name_of(handler)).valued(next.stamp.0);
        self.last_step_began = self.record_event(event.flagged(flags).after(next.queued));
        self.participant(lane).cause = self.last_step_began;
        if let Job::Tick(index) = next.job {
            self.queue_tick(lane, index)?;
        }
        for op in actions {
            if let Op::Schedule(event, stamp) = op {
                self.last_step_began = self.position;
                self.schedule(lane, *event, stamp)?;
            }
        }
        self.steps += 1 + actions.len() as u64;
        self.steps_standing_still += 1 + actions.len() as u64;
        self.is_between_records = false;
        Ok(true)
    }
}

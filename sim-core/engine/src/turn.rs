//! A participant's turn: from a grant, through its handlers, to its next request.

use rustc_hash::FxHashSet;

use super::agenda::Task;
use super::ending::Halt;
use super::hub::Request;
use super::links::{Body, Message, Packet};
use super::participant::{ChangeWait, Status};
use super::queue::{Entry, Job};
use super::{Engine, Flow};
use crate::scenario::Handler;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

impl Engine {
    pub(super) fn take_grant(&mut self, lane: Lane, time: SimTime, record: Pos) -> Flow {
        let participant = &mut self.participants[lane.index()];
        if participant.status == Status::Gone {
            return Ok(());
        }
        (participant.status, participant.now, participant.cause) = (Status::Working, time, record);
        if participant.script.remote {
            self.deliver_grant(lane);
            return Ok(());
        }
        if let Some(rare) = &mut participant.rare {
            rare.inbox.sort_by_key(|message| (message.sent, message.from, message.record));
            rare.taken.extend(rare.inbox.drain(..));
            let changed = rare.waiting_for_change.partition_point(|waiting| waiting.since < time);
            for ChangeWait { event, queued, .. } in rare.waiting_for_change.drain(..changed) {
                participant.queue.push(Entry { stamp: time, queued, job: Job::Event(event) });
            }
        }
        let cost = self.draw_work(lane, |script| &script.cost);
        self.after(cost, Task::Act(lane))
    }

    /// Takes up the next thing that this participant has to do.
    pub(super) fn act(&mut self, lane: Lane) -> Flow {
        let participant = self.participant(lane);
        if !participant.frames.is_empty() {
            return self.continue_handler(lane);
        }
        if !participant.started {
            participant.started = true;
            participant.enter(participant.script.start, 1);
            self.start_tickers(lane)?;
        } else if let Some(message) = participant.rare.as_mut().and_then(|rare| rare.taken.pop_front()) {
            self.handle_message(lane, &message)?;
        } else if let Some(entry) = participant.queue.pop_due(participant.now) {
            self.run_entry(lane, entry)?;
        } else {
            return self.request_next(lane);
        }
        match self.participant(lane) {
            participant if participant.status == Status::Blocked => Ok(()),
            participant if participant.frames.is_empty() => self.finish_handler(lane),
            _ => {
                self.running = Some(lane);
                Ok(())
            }
        }
    }

    /// After a handler or a phase step: stop, sync, or give way.
    pub(super) fn finish_handler(&mut self, lane: Lane) -> Flow {
        self.running = None;
        let participant = self.participant(lane);
        let cause = participant.cause;
        match participant.rare.as_deref_mut() {
            Some(rare) if rare.stopping => Err(Halt::stopped(lane, cause)),
            Some(rare) if !rare.to_sync.is_empty() => {
                let (mut peers, mut seen) = (std::mem::take(&mut rare.to_sync), FxHashSet::default());
                peers.retain(|peer| seen.insert(*peer));
                self.sync_with(lane, &peers)
            }
            _ => {
                self.agenda.make_ready(Task::Act(lane));
                Ok(())
            }
        }
    }

    pub(super) fn read_message(&mut self, lane: Lane, message: &Message) -> Pos {
        let recv = Record::new(Kind::Recv, lane).with(message.from).named(message.name).valued(message.sent.0);
        let read = self.emit(recv.after(message.record));
        let age = self.participant(lane).now - message.sent;
        self.watch.message_read(lane, message.name, age, read);
        read
    }

    fn handle_message(&mut self, lane: Lane, message: &Message) -> Flow {
        let now = self.participant(lane).now;
        self.check_hard_limit(lane, message.name, now, message.record)?;
        let read = self.read_message(lane, message);
        if let Some(handler) = self.participant(lane).script.handler_named.get(&message.name).copied() {
            self.begin_event(
                lane,
                handler,
                Record::new(Kind::Event, lane).valued(now.0).flagged(Flags::MESSAGE).after(read),
            );
        }
        Ok(())
    }

    fn run_entry(&mut self, lane: Lane, entry: Entry) -> Flow {
        let script = &self.participant(lane).script;
        let (handler, flags) = match entry.job {
            Job::Check(slot) => return self.check_phase(lane, slot),
            Job::Event(handler) => (handler, Flags::empty()),
            Job::RealEvent(handler) => (handler, Flags::REAL),
            Job::External(handler, real) => (handler, Flags::EXTERNAL | Flags::REAL.when(real)),
            Job::Tick(index) => (script.every[index as usize].0, Flags::TICK),
        };
        let name = script.name_of(handler);
        self.check_hard_limit(lane, name, entry.stamp, entry.queued)?;
        let overtaker = self.note_order(lane, handler, name, entry);
        let event = Record::new(Kind::Event, lane)
            .valued(entry.stamp.0)
            .flagged(flags | Flags::OVERTAKEN.when(overtaker.is_some()));
        self.begin_event(lane, handler, event.noting(overtaker.unwrap_or_default()).after(entry.queued));
        match entry.job {
            Job::Tick(index) => self.queue_tick(lane, index),
            _ => Ok(()),
        }
    }

    /// Returns the event that ran ahead of this one only because the real clock stamped this one.
    fn note_order(&mut self, lane: Lane, handler: Handler, name: Word, entry: Entry) -> Option<Word> {
        let rare = self.participant(lane).rare.as_deref_mut()?;
        if let Some(latest) = rare.latest.get_mut(handler.0 as usize) {
            latest.take_if(|latest| *latest == entry.queued);
        }
        if rare.unhurried_stamps.is_empty() {
            return None;
        }
        let unhurried = rare.unhurried_stamps.remove(&entry.queued);
        let place = (unhurried.unwrap_or(entry.stamp), entry.queued, name);
        let ahead = rare.furthest_run.filter(|furthest| *furthest > place);
        rare.furthest_run = ahead.or(Some(place));
        unhurried.and(ahead).map(|furthest| furthest.2)
    }

    fn begin_event(&mut self, lane: Lane, handler: Handler, event: Record) {
        let name = self.participant(lane).script.name_of(handler);
        let position = self.record_event(event.named(name));
        let participant = self.participant(lane);
        participant.cause = position;
        participant.enter(participant.script.body_of(handler), 1);
    }

    #[inline(always)]
    pub(super) fn record_event(&mut self, event: Record) -> Pos {
        let position = self.emit(event);
        if self.watch.is_watching() {
            let stamp = SimTime(event.value);
            let (now, lag) = (self.participant(event.lane).now, self.real_now(stamp) - stamp);
            self.watch.event_ran(event.lane, event.name, now, lag, position);
        }
        position
    }

    fn check_hard_limit(&self, lane: Lane, name: Word, stamp: SimTime, cause: Pos) -> Flow {
        let Some(limit) = self.clock.real.as_ref().and_then(|real| real.hard_limit) else {
            return Ok(());
        };
        let lag = self.real_now(stamp) - stamp;
        if lag <= limit {
            return Ok(());
        }
        let (who, event) = (self.names.lane(lane), self.names.word(name));
        Err(Halt::aborted(
            lane,
            cause,
            format!("{who} was about to run {event} {lag} behind the real clock, past the hard limit of {limit}"),
        ))
    }

    fn request_next(&mut self, lane: Lane) -> Flow {
        let participant = self.participant(lane);
        let change =
            participant.rare.as_ref().and_then(|rare| rare.waiting_for_change.first()).map(|waiting| waiting.queued);
        let first = participant.queue.first();
        let request = Request {
            time: first.map(|entry| entry.stamp),
            flags: Flags::CHANGE.when(change.is_some()) | Flags::WAKE.when(participant.script.wake_on_message),
            cause: first.map(|entry| entry.queued).or(change),
        };
        self.send_request(lane, request)
    }

    pub(super) fn send_request(&mut self, lane: Lane, request: Request) -> Flow {
        let participant = self.participant(lane);
        (participant.status, participant.request) = (Status::Waiting, request);
        let at = self.uplink_arrival(lane)?;
        let delayed = at > self.wall;
        if delayed {
            self.emit(request.record(Kind::RequestSent, lane));
        }
        self.agenda.add(
            Task::AtHub(Packet { from: lane, to: Lane::CLOCK, delayed, body: Body::Request }),
            at,
            self.wall,
        );
        self.reply_to_syncs(lane)
    }
}

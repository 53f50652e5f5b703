//! The hub's view of the participants: who holds the clock, and who has asked for what.

use std::collections::BTreeSet;

use super::agenda::Task;
use super::links::{Body, Packet};
use super::{Engine, Flow};
use crate::scenario::Offset;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, NO_TIME, Pos, Record, Word};

#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    pub time: Option<SimTime>,
    /// Of `CHANGE`, `WAKE`, `PAST`, `EXTERNAL` and `PAUSED`.
    pub flags: Flags,
    /// What it is for; once the hub has heard it, its own record.
    pub cause: Option<Pos>,
}

impl Request {
    pub fn waits_for_change(&self) -> bool {
        self.flags.contains(Flags::CHANGE)
    }

    pub fn is_idle(&self) -> bool {
        self.time.is_none() && !self.waits_for_change()
    }

    fn wakes_on_message(&self) -> bool {
        self.is_idle() || self.flags.contains(Flags::WAKE)
    }

    pub fn record(&self, kind: Kind, lane: Lane) -> Record {
        Record::new(kind, lane).valued(self.time.map_or(NO_TIME, |time| time.0)).flagged(self.flags).after(self.cause)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) enum Seat {
    #[default]
    Absent,
    Holding,
    Asked(Request),
    Left,
}

#[derive(Clone, Default)]
pub(super) struct Hub {
    seats: Vec<Seat>,
    /// For each, whether a message has gone down since its last grant.
    has_mail: Vec<bool>,
    holders: usize,
    timed: BTreeSet<(SimTime, Lane)>,
    waiting_for_change: BTreeSet<Lane>,
}

impl Hub {
    pub fn add_seat(&mut self) {
        self.seats.push(Seat::Absent);
        self.has_mail.push(false);
    }

    pub fn seat(&self, lane: Lane) -> Seat {
        self.seats[lane.index()]
    }

    pub fn request_of(&self, lane: Lane) -> Option<Request> {
        match self.seat(lane) {
            Seat::Asked(request) => Some(request),
            _ => None,
        }
    }

    pub fn has_joined(&self, lane: Lane) -> bool {
        !matches!(self.seat(lane), Seat::Absent)
    }

    pub fn is_held(&self) -> bool {
        self.holders > 0
    }

    /// Whether the clock would move on this holder's next request, and grant by time alone.
    pub fn waits_only_for(&self, holder: Lane) -> bool {
        self.holders == 1 && self.waiting_for_change.is_empty() && !self.has_mail[holder.index()]
    }

    /// Ties go by place in the file, which no cost can change.
    pub fn earliest(&self) -> Option<(SimTime, Lane)> {
        self.timed.first().copied()
    }

    pub fn first_waiting_for_change(&self) -> Option<Lane> {
        self.waiting_for_change.first().copied()
    }

    /// Stops waiting for one that will never join.
    pub fn close_seat(&mut self, lane: Lane) {
        self.set(lane, Seat::Left);
    }

    fn set(&mut self, lane: Lane, seat: Seat) {
        match std::mem::replace(&mut self.seats[lane.index()], seat) {
            Seat::Holding => self.holders -= 1,
            Seat::Asked(old) => {
                if let Some(time) = old.time {
                    // Nearly always the earliest, which needs no search.
                    if self.timed.first() == Some(&(time, lane)) {
                        self.timed.pop_first();
                    } else {
                        self.timed.remove(&(time, lane));
                    }
                }
                if old.waits_for_change() {
                    self.waiting_for_change.remove(&lane);
                }
            }
            Seat::Absent | Seat::Left => {}
        }
        match seat {
            Seat::Holding => self.holders += 1,
            Seat::Asked(new) => {
                self.timed.extend(new.time.map(|time| (time, lane)));
                self.waiting_for_change.extend(new.waits_for_change().then_some(lane));
            }
            Seat::Absent | Seat::Left => {}
        }
    }
}

impl Engine {
    pub(super) fn join(&mut self, lane: Lane) -> Flow {
        self.catch_up_for_joiner()?;
        let participant = &mut self.participants[lane.index()];
        participant.offset = match &participant.script.offset {
            Some(Offset::Join) => SimTime::ZERO - self.clock.now,
            Some(Offset::By(place)) => participant.streams.draw(place, &self.settings),
            None => Span::ZERO,
        };
        let join = Record::new(Kind::Join, lane).valued(participant.offset.0);
        let remote = Flags::REMOTE.when(participant.script.remote);
        let joined = self.emit(join.flagged(remote));
        for packet in self.unclaimed.claim(lane) {
            self.send_down(packet)?;
        }
        self.send_grant(Record::new(Kind::Grant, lane).after(joined))
    }

    /// Puts the participant's last request in place, and grants it if it need not wait.
    pub(super) fn hear_request(&mut self, lane: Lane, flags: Flags) -> Flow {
        let request = self.participant(lane).request;
        let heard = self.emit(request.record(Kind::Request, lane).flagged(flags));
        self.hub.set(lane, Seat::Asked(Request { cause: Some(heard), ..request }));
        let clock_has_changed = request.waits_for_change() && self.clock.now > self.participants[lane.index()].now;
        let follows = self.owner().is_some_and(|owner| owner != lane);
        if clock_has_changed || follows && request.time.is_some_and(|time| time <= self.clock.now) {
            return self.grant(lane, Flags::empty());
        }
        self.wake_for_mail(lane)
    }

    pub(super) fn hear_leave(&mut self, lane: Lane, flags: Flags, why: Word) -> Flow {
        let cause = self.participant(lane).cause;
        self.emit(Record::new(Kind::Leave, lane).flagged(flags).noting(why).after(cause));
        self.hub.set(lane, Seat::Left);
        Ok(())
    }

    pub(super) fn forward(&mut self, packet: Packet) -> Flow {
        let (to, is_message) = (packet.to, matches!(packet.body, Body::Message(_)));
        if !self.hub.has_joined(to) {
            self.unclaimed.keep(packet);
            return Ok(());
        }
        self.send_down(packet)?;
        self.hub.has_mail[to.index()] |= is_message;
        self.wake_for_mail(to)
    }

    /// A remote reads its mail when a sync returns, so none of it is left to wake it.
    pub(super) fn mail_was_read(&mut self, lane: Lane) {
        self.hub.has_mail[lane.index()] = false;
    }

    fn wake_for_mail(&mut self, lane: Lane) -> Flow {
        match self.hub.seat(lane) {
            Seat::Asked(request) if self.hub.has_mail[lane.index()] && request.wakes_on_message() => {
                self.grant(lane, Flags::WAKE)
            }
            _ => Ok(()),
        }
    }

    /// Grants the requests that the clock has reached, and if it has `moved`, those waiting for that.
    pub(super) fn grant_reached(&mut self, moved: bool) -> Flow {
        while let Some((time, lane)) = self.hub.earliest()
            && time <= self.clock.now
        {
            self.grant(lane, Flags::empty())?;
        }
        while moved && let Some(lane) = self.hub.first_waiting_for_change() {
            self.grant(lane, Flags::empty())?;
        }
        Ok(())
    }

    fn grant(&mut self, lane: Lane, flags: Flags) -> Flow {
        let request = self.hub.request_of(lane).unwrap_or_default();
        let late = request.time.map_or(0, |time| (self.clock.now - time).0.max(0));
        self.send_grant(Record::new(Kind::Grant, lane).valued(late).flagged(flags).after(request.cause))
    }

    fn send_grant(&mut self, grant: Record) -> Flow {
        let lane = grant.lane;
        self.hub.set(lane, Seat::Holding);
        self.mail_was_read(lane);
        let at = self.downlink_arrival(lane)?;
        let delayed = at > self.wall;
        let record = self.emit(grant.flagged(Flags::DELAYED.when(delayed)));
        let packet =
            Packet { from: Lane::CLOCK, to: lane, delayed, body: Body::Grant { time: self.clock.now, record } };
        self.agenda.add(Task::Delivered(packet), at, self.wall);
        Ok(())
    }
}

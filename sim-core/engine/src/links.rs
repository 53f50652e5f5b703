//! Traffic: up the sender's link to the hub, and down the receiver's.

use std::sync::Arc;

use super::agenda::Task;
use super::ending::Halt;
use super::participant::Status;
use super::phases::Ask;
use super::{Engine, Flow};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

/// When the last packet in each direction arrives. No later one overtakes it, whatever the jitter.
#[derive(Clone, Default)]
pub(super) struct Link {
    up: WallTime,
    down: WallTime,
}

impl Link {
    /// Whether nothing that is on it arrives after `wall`.
    pub fn is_clear(&self, wall: WallTime) -> bool {
        self.up.max(self.down) <= wall
    }
}

#[derive(Clone)]
pub(super) struct Message {
    pub from: Lane,
    pub name: Word,
    pub sent: SimTime,
    pub record: Pos,
    /// JSON from a real program, passed on untouched.
    pub data: Option<Arc<str>>,
}

#[derive(Clone)]
pub(super) struct Packet {
    pub from: Lane,
    pub to: Lane,
    /// Whether the arrival gets a record of its own.
    pub delayed: bool,
    pub body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Request,
    Leave { crashed: bool },
    Grant { time: SimTime, record: Pos },
    Message(Box<Message>),
    Ask(Box<Ask>),
    Answer { slot: u32, ask: Pos, accepted: bool },
    Sync { record: Pos },
    SyncReply { sync: Pos },
}

impl Engine {
    /// Whether traffic between two participants may take wall time.
    pub(super) fn is_far(&self, from: Lane, to: Lane) -> bool {
        !self.hub.has_joined(to) || self.has_latency(from) || self.has_latency(to)
    }

    fn has_latency(&self, lane: Lane) -> bool {
        let participant = &self.participants[lane.index()];
        let latency = super::draws::duration_at(&participant.script.latency_up, &self.settings);
        latency.fixed() != Some(Span::ZERO) || !participant.link.is_clear(self.wall)
    }

    /// When something sent up this participant's link now will reach the hub.
    pub(super) fn uplink_arrival(&mut self, lane: Lane) -> Flow<WallTime> {
        let at = self.wall.checked_add(self.draw(lane, |script| &script.latency_up)).ok_or_else(Halt::overflow)?;
        let link = &mut self.participant(lane).link;
        link.up = link.up.max(at);
        Ok(link.up)
    }

    pub(super) fn downlink_arrival(&mut self, lane: Lane) -> Flow<WallTime> {
        let at = self.wall.checked_add(self.draw(lane, |script| &script.latency_down)).ok_or_else(Halt::overflow)?;
        let link = &mut self.participant(lane).link;
        link.down = link.down.max(at);
        Ok(link.down)
    }

    pub(super) fn send_up(&mut self, packet: Packet) -> Flow {
        let at = self.uplink_arrival(packet.from)?;
        self.agenda.add(Task::AtHub(packet), at, self.wall);
        Ok(())
    }

    pub(super) fn send_down(&mut self, packet: Packet) -> Flow {
        let at = self.downlink_arrival(packet.to)?;
        self.agenda.add(Task::Delivered(packet), at, self.wall);
        Ok(())
    }

    pub(super) fn send_message(&mut self, from: Lane, to: Lane, name: Word, data: Option<Arc<str>>) -> Flow {
        let delayed = self.is_far(from, to);
        let (sent, cause) = (self.participant(from).now, self.participant(from).cause);
        let send =
            Record::new(Kind::Send, from).with(to).named(name).valued(sent.0).flagged(Flags::DELAYED.when(delayed));
        // A scripted receiver is sure to join.
        if let Some(limit) = self.caps.unclaimed_bytes
            && !self.hub.has_joined(to)
            && self.participant(to).script.remote
            && !self.unclaimed.reserve(to, data.as_deref(), limit)
        {
            self.emit(send.flagged(Flags::FAILED).after(cause));
            return Ok(());
        }
        let record = self.emit(send.after(cause));
        self.send_up(Packet {
            from,
            to,
            delayed,
            body: Body::Message(Box::new(Message { from, name, sent, record, data })),
        })
    }

    pub(super) fn reach_hub(&mut self, packet: Packet) -> Flow {
        match packet.body {
            Body::Request => self.hear_request(packet.from, Flags::DELAYED.when(packet.delayed)),
            Body::Leave { crashed } => self.hear_leave(packet.from, Flags::FAILED.when(crashed), Word::NONE),
            _ => self.forward(packet),
        }
    }

    pub(super) fn reach_participant(&mut self, packet: Packet) -> Flow {
        let Packet { from, to, delayed, body } = packet;
        match body {
            Body::Grant { time, record } => {
                let arrived =
                    if delayed { self.emit(Record::new(Kind::GrantArrived, to).after(record)) } else { record };
                self.take_grant(to, time, arrived)
            }
            Body::Message(message) => {
                if delayed {
                    self.emit(Record::new(Kind::Arrive, to).with(from).named(message.name).after(message.record));
                }
                if !matches!(self.participant(to).status, Status::Gone | Status::Hung) {
                    self.participant(to).rare().inbox.push(Message::clone(&message));
                    self.count_arrival(to, &message)?;
                }
                Ok(())
            }
            Body::Ask(ask) => self.receive_ask(to, *ask, delayed),
            Body::Answer { slot, ask, accepted } => self.receive_answer(to, from, slot, ask, accepted, delayed),
            Body::Sync { record } => self.receive_sync(to, from, record),
            Body::SyncReply { sync } => self.receive_sync_reply(to, from, sync),
            Body::Request | Body::Leave { .. } => Ok(()),
        }
    }
}

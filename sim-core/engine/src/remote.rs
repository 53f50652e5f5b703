//! Participants whose thread is a real program: what it says comes in as inputs, and what it
//! must be told goes out as deliveries.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ending::Halt;
use super::hub::{Request, Seat};
use super::participant::Status;
use super::phases::Ask;
use super::{Engine, Flow};
use crate::scenario::Script;
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RemoteOp {
    Join {
        answers: bool,
    },
    Wait {
        time: Option<SimTime>,
        change: bool,
        wake: bool,
    },
    Send {
        to: String,
        name: String,
        data: Option<Arc<str>>,
    },
    Answer {
        id: u64,
        accept: bool,
    },
    Sync {
        with: String,
    },
    Note(Note),
    Leave,
    /// The connection ended without a `Leave`, for this reason.
    Died(String),
}

/// Something that a real program did by itself, for its own lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    Event { name: String },
    Phase { name: String, start: SimTime, planned: Span },
    Extend { name: String, by: Span },
}

/// Its times, like those in a [`RemoteOp`], are by the program's own clock.
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    Grant { time: SimTime, inbox: Vec<Letter> },
    Ask { id: u64, from: String, phase: String, features: Vec<String> },
    Synced { inbox: Vec<Letter> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Letter {
    pub from: String,
    pub name: String,
    pub sent: SimTime,
    pub data: Option<Arc<str>>,
}

impl Engine {
    /// What the real programs must be told, in order.
    pub fn take_deliveries(&mut self) -> Vec<(Lane, Delivery)> {
        std::mem::take(&mut self.deliveries)
    }

    /// The real programs that hold the clock or owe an answer, and since when.
    pub fn remotes_at_work(&self) -> impl Iterator<Item = (Lane, WallTime)> {
        self.present.iter().filter_map(|lane| {
            let participant = &self.participants[lane.index()];
            let rare = participant.rare.as_ref()?;
            let since = match rare.answering.owing_since() {
                Some(asked) if participant.status == Status::Working => asked.min(rare.working_since),
                None if participant.status == Status::Working => rare.working_since,
                asked => asked?,
            };
            Some((*lane, since))
        })
    }

    /// Those that have not joined, and for whom more was sent than is kept.
    pub fn overflowed(&self) -> &[Lane] {
        &self.unclaimed.overflowed
    }

    /// Whether a real program sets the clock, so that the run cannot be paused.
    pub fn has_remote_owner(&self) -> bool {
        self.owner().is_some_and(|owner| self.participants[owner.index()].script.remote && self.hub.has_joined(owner))
    }

    pub(super) fn a_remote_may_act(&self) -> bool {
        let is_seated = |lane: &Lane| matches!(self.hub.seat(*lane), Seat::Asked(_));
        let more_may_join =
            self.door_open && !self.is_out_of_time() && (!self.a_remote_came || self.present.iter().any(is_seated));
        more_may_join || self.remotes_at_work().next().is_some()
    }

    /// The lane for a real program, made if it is new.
    pub(super) fn remote_lane(&mut self, name: &str) -> Lane {
        let lane = self.names.intern_lane(name, None);
        if lane.index() == self.participants.len() {
            self.add_participant(lane, Arc::new(Script::remote()));
        }
        lane
    }

    pub(super) fn remote_op(&mut self, who: &str, op: RemoteOp) -> Flow {
        let lane = self.remote_lane(who);
        match op {
            RemoteOp::Join { answers } => {
                let participant = self.participant(lane);
                participant.status = Status::Absent;
                participant.rare().answers_asks = answers;
                self.present.insert(lane);
                self.a_remote_came = true;
                self.join(lane)
            }
            RemoteOp::Wait { time, change, wake } => {
                let participant = self.participant(lane);
                let (now, time) = (participant.now, time.map(|own| participant.master_time(own)));
                let flags = Flags::CHANGE.when(change)
                    | Flags::WAKE.when(wake)
                    | Flags::PAST.when(time.is_some_and(|time| time < now))
                    | Flags::PAUSED.when(std::mem::take(&mut participant.rare().overlapped_pause));
                self.send_request(lane, Request { time: time.map(|time| time.max(now)), flags, cause: None })
            }
            RemoteOp::Send { to, name, data } => {
                let (to, name) = (self.remote_lane(&to), self.names.intern(&name));
                self.send_message(lane, to, name, data)
            }
            RemoteOp::Answer { id, accept } => {
                if let Some(ask) = self.participant(lane).rare().answering.take(id as Pos) {
                    self.answer(lane, &ask, accept)?;
                }
                self.reply_to_syncs(lane)
            }
            RemoteOp::Sync { with } => {
                let peer = self.remote_lane(&with);
                self.sync_with(lane, &[peer])
            }
            RemoteOp::Note(note) => {
                self.record_note(lane, note);
                Ok(())
            }
            RemoteOp::Leave => self.remote_leaves(lane, Flags::empty(), ""),
            RemoteOp::Died(why) => self.remote_leaves(lane, Flags::FAILED, &why),
        }
    }

    fn record_note(&mut self, lane: Lane, note: Note) {
        let (now, cause) = (self.participant(lane).now, self.participant(lane).cause);
        let (Note::Event { name } | Note::Phase { name, .. } | Note::Extend { name, .. }) = &note;
        let name = self.names.intern(name);
        let record = |kind, value| Record::new(kind, lane).named(name).valued(value);
        match note {
            Note::Event { .. } => self.record_event(record(Kind::Event, now.0).after(cause)),
            Note::Extend { by, .. } => self.record_extension(record(Kind::Extend, by.0)),
            Note::Phase { start, planned, .. } => {
                let start = self.participant(lane).master_time(start);
                let opened = self.emit(record(Kind::PhaseStart, planned.0).flagged(Flags::BACKDATED).after(cause));
                self.emit(record(Kind::Phase, start.0).flagged(Flags::BACKDATED).after(opened))
            }
        };
    }

    fn remote_leaves(&mut self, lane: Lane, flags: Flags, why: &str) -> Flow {
        let participant = self.participant(lane);
        participant.status = Status::Gone;
        let rare = participant.rare();
        rare.blocked = None;
        rare.inbox.clear();
        self.present.remove(&lane);
        // No one is left to answer them.
        while let Some(ask) = self.participant(lane).rare().answering.take_oldest() {
            self.answer(lane, &ask, false)?;
        }
        self.reply_to_syncs(lane)?;
        let why = self.names.intern(why);
        self.hear_leave(lane, flags, why)
    }

    pub(super) fn detach(&mut self) -> Flow {
        self.door_open = false;
        for lane in self.remotes.clone() {
            match self.hub.seat(lane) {
                Seat::Left => {}
                Seat::Holding | Seat::Asked(_) => self.remote_leaves(lane, Flags::empty(), "")?,
                Seat::Absent => {
                    self.participant(lane).status = Status::Gone;
                    self.hub.close_seat(lane);
                    self.unclaimed.claim(lane).into_iter().try_for_each(|packet| self.send_down(packet))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn mark_paused_work(&mut self) {
        for (lane, _) in self.remotes_at_work().collect::<Vec<_>>() {
            self.participant(lane).rare().overlapped_pause = true;
        }
    }

    pub(super) fn give_up(&mut self, after: Span) -> Box<Halt> {
        for (lane, since) in self.remotes_at_work().collect::<Vec<_>>() {
            if self.wall - since >= after {
                let cause = self.participant(lane).cause;
                self.emit(Record::new(Kind::Hang, lane).after(cause));
            }
        }
        Halt::new(Outcome::Stalled, format!("a program was silent for {after}"))
    }

    pub(super) fn pass_ask_on(&mut self, lane: Lane, ask: Ask) -> Flow {
        if !self.participant(lane).rare().answers_asks {
            return self.answer(lane, &ask, true);
        }
        let delivery = Delivery::Ask {
            id: ask.record as u64,
            from: self.names.lane(ask.from).to_owned(),
            phase: self.names.word(ask.phase).to_owned(),
            features: ask.features.iter().map(|feature| self.names.word(*feature).to_owned()).collect(),
        };
        self.deliveries.push((lane, delivery));
        let wall = self.wall;
        self.participant(lane).rare().answering.add(ask, wall);
        Ok(())
    }

    pub(super) fn deliver_grant(&mut self, lane: Lane) {
        let participant = self.participant(lane);
        let (time, inbox) = (participant.own_time(participant.now), self.hand_over_inbox(lane));
        self.deliveries.push((lane, Delivery::Grant { time, inbox }));
    }

    pub(super) fn deliver_synced(&mut self, lane: Lane) {
        self.mail_was_read(lane);
        let inbox = self.hand_over_inbox(lane);
        self.deliveries.push((lane, Delivery::Synced { inbox }));
    }

    fn hand_over_inbox(&mut self, lane: Lane) -> Vec<Letter> {
        let wall = self.wall;
        let rare = self.participant(lane).rare();
        rare.working_since = wall;
        let mut inbox = std::mem::take(&mut rare.inbox);
        inbox.sort_by_key(|message| (message.sent, message.from, message.record));
        let letters = inbox.into_iter().map(|message| {
            self.read_message(lane, &message);
            Letter {
                from: self.names.lane(message.from).to_owned(),
                name: self.names.word(message.name).to_owned(),
                sent: self.participants[lane.index()].own_time(message.sent),
                data: message.data,
            }
        });
        letters.collect()
    }
}

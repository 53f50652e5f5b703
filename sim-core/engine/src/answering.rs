//! The side of a participant that answers asks and syncs, beside its own thread.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::agenda::Task;
use super::links::{Body, Packet};
use super::participant::Status;
use super::phases::Ask;
use super::{Engine, Flow};
use clockscope_trace::time::WallTime;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record};

#[derive(Clone, Copy)]
struct OpenSync {
    arrival: u64,
    from: Lane,
    record: Pos,
}

#[derive(Clone)]
struct OpenAsk {
    ask: Ask,
    came: WallTime,
    /// Those for which it is the last ask that came before.
    syncs: Vec<OpenSync>,
}

#[derive(Clone, Default)]
pub(super) struct Answering {
    /// Asks and syncs are numbered as they come.
    arrivals: u64,
    asks: BTreeMap<u64, OpenAsk>,
    /// A real program answers in any order, naming each ask by its record.
    arrival_of: FxHashMap<Pos, u64>,
    /// They wait only for this participant to stop working.
    cleared: Vec<OpenSync>,
}

impl Answering {
    pub fn len(&self) -> usize {
        self.asks.len() + self.cleared.len()
    }

    pub fn owes(&self, ask: Pos) -> bool {
        self.arrival_of.contains_key(&ask)
    }

    /// When the oldest open ask came.
    pub fn owing_since(&self) -> Option<WallTime> {
        self.asks.first_key_value().map(|(_, open)| open.came)
    }

    pub fn add(&mut self, ask: Ask, came: WallTime) {
        self.arrivals += 1;
        self.arrival_of.insert(ask.record, self.arrivals);
        self.asks.insert(self.arrivals, OpenAsk { ask, came, syncs: Vec::new() });
    }

    pub fn take(&mut self, ask: Pos) -> Option<Ask> {
        let open = self.asks.remove(&self.arrival_of.remove(&ask)?)?;
        self.cleared.extend(open.syncs);
        Some(open.ask)
    }

    pub fn take_oldest(&mut self) -> Option<Ask> {
        self.take(self.asks.first_key_value()?.1.ask.record)
    }
}

impl Engine {
    pub(super) fn receive_ask(&mut self, lane: Lane, ask: Ask, delayed: bool) -> Flow {
        if delayed {
            self.emit(Record::new(Kind::AskArrived, lane).with(ask.from).named(ask.phase).after(ask.record));
        }
        let wall = self.wall;
        let participant = self.participant(lane);
        match participant.status {
            Status::Hung => Ok(()),
            Status::Gone => self.answer(lane, &ask, false),
            _ if participant.script.remote => self.pass_ask_on(lane, ask),
            _ => {
                let answering = &mut participant.rare().answering;
                answering.add(ask, wall);
                if answering.asks.len() == 1 { self.begin_answer(lane) } else { Ok(()) }
            }
        }
    }

    fn begin_answer(&mut self, lane: Lane) -> Flow {
        let cost = self.draw_work(lane, |script| &script.answer);
        self.after(cost, Task::Answered(lane))
    }

    pub(super) fn finish_answer(&mut self, lane: Lane) -> Flow {
        let participant = self.participant(lane);
        let Some(ask) = participant.rare().answering.take_oldest() else {
            return Ok(());
        };
        let accepted = !ask.features.iter().any(|feature| participant.script.rejects.contains(feature));
        self.answer(lane, &ask, accepted)?;
        if !self.participant(lane).rare().answering.asks.is_empty() {
            self.begin_answer(lane)?;
        }
        self.reply_to_syncs(lane)
    }

    pub(super) fn answer(&mut self, lane: Lane, ask: &Ask, accepted: bool) -> Flow {
        let delayed = self.is_far(lane, ask.from);
        let flags = Flags::DELAYED.when(delayed) | Flags::FAILED.when(!accepted);
        self.emit(Record::new(Kind::Answer, lane).with(ask.from).named(ask.phase).flagged(flags).after(ask.record));
        let body = Body::Answer { slot: ask.slot, ask: ask.record, accepted };
        self.send_up(Packet { from: lane, to: ask.from, delayed, body })
    }

    pub(super) fn receive_sync(&mut self, lane: Lane, from: Lane, record: Pos) -> Flow {
        let answering = &mut self.participant(lane).rare().answering;
        answering.arrivals += 1;
        let sync = OpenSync { arrival: answering.arrivals, from, record };
        match answering.asks.last_entry() {
            Some(last) => last.into_mut().syncs.push(sync),
            None => answering.cleared.push(sync),
        }
        self.reply_to_syncs(lane)
    }

    /// Replies to each sync whose earlier asks are answered, unless this participant is at work.
    pub(super) fn reply_to_syncs(&mut self, lane: Lane) -> Flow {
        let participant = self.participant(lane);
        let is_free = matches!(participant.status, Status::Waiting | Status::Blocked | Status::Gone);
        let mut cleared = match &mut participant.rare {
            Some(rare) if is_free => std::mem::take(&mut rare.answering.cleared),
            _ => return Ok(()),
        };
        cleared.sort_by_key(|sync| sync.arrival);
        for sync in cleared {
            let body = Body::SyncReply { sync: sync.record };
            self.send_up(Packet { from: lane, to: sync.from, delayed: false, body })?;
        }
        Ok(())
    }
}

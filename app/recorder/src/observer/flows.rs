//! What passes between lanes: messages, and values, whose reads are paired here with their writes.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use clockscope_formats::Observation;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Lane, Record, Word};

use super::{Observer, ProbeId};
use crate::protocol::{Data, Message, Stated};

/// How far a writer may run ahead of a reader, in values, before the reader's are no longer traced.
const VALUES_KEPT: usize = 4096;

#[derive(Default)]
pub struct Flows {
    outputs: FxHashMap<Word, Output>,
}

#[derive(Default)]
struct Output {
    lane: Lane,
    written: VecDeque<SimTime>,
}

impl Observer {
    pub(super) fn message(&mut self, id: ProbeId, kind: Kind, message: &Message, wall: i64) {
        let Some(lane) = self.lane_of(id, message.lane) else { return };
        let peer = message.peer.as_ref().and_then(|peer| self.peer(id, peer)).unwrap_or(Lane::CLOCK);
        let record = Record::new(kind, lane).named(self.intern(&message.name)).with(peer);
        let sent = message.sent.map(|sent| self.axis.position(self.lanes[lane].time.nanos(Stated::Float(sent))).0);
        let extra = message.id.as_ref().map(|id| FxBuildHasher.hash_one(id) as i64);
        self.moves += 1;
        self.trace.push(Observation { value: sent, extra, ..Observation::new(record, wall) });
    }

    pub(super) fn write(&mut self, lane: Lane, name: Word, _data: Data, wall: i64) {
        let output = self.flows.outputs.entry(name).or_default();
        if output.lane != lane {
            *output = Output { lane, written: VecDeque::new() };
        }
        if output.written.len() == VALUES_KEPT {
            output.written.pop_front();
        }
        output.written.push_back(self.trace.time_of(lane));
        self.tell_of_value(lane, "publishes", name, wall);
    }

    pub(super) fn read(&mut self, lane: Lane, name: Word, _data: Data, wall: i64) {
        let now = self.trace.time_of(lane);
        // It has the last one from before its own time, or one of that very time if there is no other.
        let written = self.flows.outputs.get(&name).and_then(|output| {
            let earlier = output.written.partition_point(|time| *time < now);
            Some((output.lane, *output.written.get(earlier.saturating_sub(1)).filter(|time| **time <= now)?))
        });
        match written {
            Some((writer, time)) => {
                self.trace.push(
                    Observation::new(Record::new(Kind::Recv, lane).named(name).with(writer), wall).valued(time.0),
                );
            }
            None => self.tell_of_value(lane, "reads", name, wall),
        }
    }

    fn tell_of_value(&mut self, lane: Lane, verb: &str, name: Word, wall: i64) {
        let names = self.trace.names_mut();
        let name = names.intern(&format!("{verb} {}", names.word(name)));
        self.happen(lane, name, None, false, wall);
    }
}

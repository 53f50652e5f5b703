//! What passes between lanes: messages, and values, whose reads are paired here with their writes.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use clockscope_formats::Observation;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Data, Flags, Kind, Lane, Pos, Record, Word};

use super::wiring::Wiring;
use super::{Observer, ProbeId};
use crate::protocol::{Message, Stated, Value};

/// How far a writer may run ahead of a reader, in values, before the reader's are no longer traced.
const WRITES_KEPT: usize = 4096;
/// How far back a read's data is looked for among an output's writes.
const WRITES_SEARCHED: usize = 64;
/// Twice so many of the latest values, of any output, can be found by their data.
const DATA_KEPT: usize = 1 << 14;
/// A value this soon after the last record takes that record's wall time. Its own would be a fifth of its size on disk.
const SAME_MOMENT: Span = Span(50_000);

#[derive(Default)]
pub struct Flows {
    outputs: FxHashMap<Word, Output>,
    inputs: FxHashMap<(Lane, Word), Input>,
    /// Which output last had some data: lately, and before that.
    by_data: [FxHashMap<i64, Word>; 2],
    /// For an input that an output names as its target, that output.
    pub(super) fed_by: FxHashMap<Word, Word>,
    /// Lanes whose step comes after their writers' steps of the same instant.
    pub(super) go_last: FxHashSet<Lane>,
    pub(super) wiring: Wiring,
}

#[derive(Default)]
struct Output {
    lane: Lane,
    writes: VecDeque<Write>,
}

#[derive(Clone, Copy)]
struct Write {
    record: Pos,
    time: SimTime,
    data: Data,
}

#[derive(Default)]
struct Input {
    /// The write that it read last.
    last: Option<Pos>,
    /// Whether it gets what was written at its own instant, once its data have shown that.
    gets_own_instant: Option<bool>,
    /// For one that its caller sets: what it was set to last, the output that had that, and whether that output also had
    /// the value before.
    set_to: Option<Data>,
    source: Option<(Word, bool)>,
}

impl Output {
    /// The write that a read at `now` got.
    fn read_at(&self, now: SimTime, data: Data, input: &mut Input, goes_last: bool) -> Option<Write> {
        let (before, through) =
            (self.writes.partition_point(|it| it.time < now), self.writes.partition_point(|it| it.time <= now));
        let has_it = |write: &&Write| !data.is_known() || write.data == data;
        let earlier = self.writes.range(..before).next_back();
        let own_instant = self.writes.range(before..through).rev().take(WRITES_SEARCHED).find(has_it);
        let found = match (earlier.filter(has_it), own_instant) {
            (Some(earlier), Some(own)) => Some(if input.gets_own_instant.unwrap_or(goes_last) { own } else { earlier }),
            (None, Some(own)) => {
                input.gets_own_instant = earlier.map(|_| true).or(input.gets_own_instant);
                Some(own)
            }
            (Some(earlier), None) => {
                input.gets_own_instant = (before < through).then_some(false).or(input.gets_own_instant);
                Some(earlier)
            }
            // The connection has a delay, or else the library has converted the value on its way.
            (None, None) => self.writes.range(..before).rev().take(WRITES_SEARCHED).find(has_it).or(earlier),
        };
        found.copied()
    }

    fn last_with(&self, data: Data) -> Option<Write> {
        self.writes.iter().rev().take(WRITES_SEARCHED).find(|write| write.data == data).copied()
    }
}

impl Flows {
    fn remember(&mut self, name: Word, data: Data) {
        if self.by_data[0].len() >= DATA_KEPT {
            self.by_data.swap(0, 1);
            self.by_data[0].clear();
        }
        self.by_data[0].insert(data.bits(), name);
    }

    /// Where a caller took a value from is not seen, so it is taken to be another lane's output that had the same data.
    /// A constant proves nothing, since many outputs are 0 or 1: it only goes with a source that changes have shown.
    fn source_of_set(&mut self, lane: Lane, name: Word, data: Data) -> Option<(Word, Lane, Write)> {
        let input = self.inputs.entry((lane, name)).or_default();
        let has_changed = input.set_to.replace(data).is_some_and(|before| before != data);
        let offer = |source: Word| {
            let output = self.outputs.get(&source).filter(|output| output.lane != lane && data.is_known())?;
            Some((source, output.lane, output.last_with(data)?))
        };
        let usual = input.source.filter(|(_, is_sure)| *is_sure || has_changed).and_then(|(source, _)| offer(source));
        if !has_changed {
            return usual;
        }
        let found = usual.or_else(|| self.by_data.iter().find_map(|known| offer(*known.get(&data.bits())?)));
        input.source = found.map(|(source, ..)| (source, usual.is_some()));
        // One match of a whole number may be chance.
        found.filter(|_| usual.is_some() || data.number().is_none_or(|number| number.fract() != 0.0))
    }
}

impl Observer {
    pub(super) fn message(&mut self, id: ProbeId, kind: Kind, message: &Message, wall: i64) {
        let Some(lane) = self.lane_of(id, message.lane) else { return };
        let peer = message.peer.as_ref().and_then(|peer| self.peer(id, peer)).unwrap_or(Lane::CLOCK);
        let (name, to) = (self.intern(&message.name), message.to.as_ref().map_or(Word::NONE, |to| self.intern(to)));
        let record = Record::new(kind, lane).named(name).with(peer).noting(to);
        let record = record.flagged(Flags::OUT_OF_TIME.when(message.at_end));
        let sent = message.sent.map(|sent| self.axis.position(self.lanes[lane].time.nanos(Stated::Float(sent))).0);
        let extra = message.id.as_ref().map(|id| FxBuildHasher.hash_one(id) as i64);
        self.moves += 1;
        self.trace.push(Observation { value: sent, extra, ..Observation::new(record, wall) });
        let data = message.data.map(Data::Number).or(message.digest.map(Data::Digest));
        if let Some(data) = data.filter(|_| self.masker.keeps_values()) {
            let flags = Flags::MESSAGE | Flags::INPUT.when(kind == Kind::Recv);
            self.put(Record::new(Kind::Value, lane).named(name).with(peer).holding(data).flagged(flags), wall);
        }
    }

    /// Adds a record at its lane's own time.
    pub(super) fn put(&mut self, record: Record, wall: i64) -> Pos {
        self.trace.push_finished(record, Some(wall))
    }

    fn moment_of(&self, wall: i64) -> i64 {
        self.trace.last_wall().filter(|last| Span(wall - last) < SAME_MOMENT).unwrap_or(wall)
    }

    fn value(&self, lane: Lane, name: Word, value: Value) -> Record {
        let record = Record::new(Kind::Value, lane).named(name).flagged(Flags::INVALID.when(value.is_missing));
        self.masker.record(record.holding(value.data))
    }

    pub(super) fn write(&mut self, lane: Lane, name: Word, value: Value, wall: i64) {
        let (record, time, wall) = (self.value(lane, name, value), self.trace.time_of(lane), self.moment_of(wall));
        let (data, output) = (record.data(), self.flows.outputs.entry(name).or_default());
        if output.lane != lane {
            *output = Output { lane, writes: VecDeque::new() };
        }
        // A master often gets an output twice: to pass it on, and to log it.
        if output.writes.back().is_some_and(|last| data.is_known() && (last.time, last.data) == (time, data)) {
            return;
        }
        if output.writes.len() == WRITES_KEPT {
            output.writes.pop_front();
        }
        output.writes.push_back(Write { record: self.trace.push_finished(record, Some(wall)), time, data });
        if data.is_known() {
            self.flows.remember(name, data);
        }
    }

    pub(super) fn read(&mut self, lane: Lane, name: Word, value: Value, wall: i64) {
        let got = self.value(lane, name, value).flagged(Flags::INPUT);
        let (data, wall) = (got.data(), self.moment_of(wall));
        let source = match value.is_set {
            true => self.flows.source_of_set(lane, name, data),
            false => self.source_by_name(lane, name, data).filter(|_| !value.is_missing),
        };
        if value.is_set || source.is_none_or(|(.., write)| write.data != data) {
            self.put(got, wall);
        }
        let Some((output, writer, write)) = source else { return };
        let is_again =
            self.flows.inputs.entry((lane, name)).or_default().last.replace(write.record) == Some(write.record);
        let flags = (got.flags & Flags::INVALID) | Flags::AGAIN.when(is_again) | Flags::INFERRED.when(value.is_set);
        let read = Record::new(Kind::Read, lane).named(output).noting(if output == name { Word::NONE } else { name });
        self.put(read.with(writer).valued(write.time.0).flagged(flags).after(write.record), wall);
    }

    fn source_by_name(&mut self, lane: Lane, name: Word, data: Data) -> Option<(Word, Lane, Write)> {
        let flows = &mut self.flows;
        let source = flows.fed_by.get(&name).copied().filter(|_| !flows.outputs.contains_key(&name)).unwrap_or(name);
        let output = flows.outputs.get(&source)?;
        // One scheduler steps a writer before its reader.
        let goes_last = self.lanes[lane].clock != 0 || flows.go_last.contains(&lane);
        let input = flows.inputs.entry((lane, name)).or_default();
        Some((source, output.lane, output.read_at(self.trace.time_of(lane), data, input, goes_last)?))
    }
}

//! Finds each line's cause: by its `n` in our own traces, and by what must be so in others'.

use std::collections::BTreeMap;

use crate::import::Builder;
use crate::import::cognitive::Bars;
use crate::import::line::{Line, States};
use clockscope_trace::time::{FLOAT_NOISE, SimTime};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record};

/// Lines with consecutive numbers that became consecutive records.
struct Stretch {
    number: usize,
    pos: Pos,
    length: usize,
}

/// Where each numbered line went.
#[derive(Default)]
pub(super) struct Numbered(Vec<Stretch>);

impl Numbered {
    fn position_of(&self, number: usize) -> Option<Pos> {
        let stretch = self.0[..self.0.partition_point(|stretch| stretch.number <= number)].last()?;
        let offset = number.checked_sub(stretch.number).filter(|offset| *offset < stretch.length)?;
        Some(stretch.pos + offset)
    }

    pub fn push(&mut self, line: &Line, builder: &mut Builder) {
        let cause = line.record.cause.and_then(|number| self.position_of(number));
        let pos = builder.push(line.record.after(cause), line.sim(), line.wall());
        match self.0.last_mut() {
            Some(last) if (last.number.wrapping_add(last.length), last.pos + last.length) == (line.number, pos) => {
                last.length += 1
            }
            _ => self.0.push(Stretch { number: line.number, pos, length: 1 }),
        }
    }
}

#[derive(Clone, Default)]
struct Open {
    request: Option<(Pos, Option<SimTime>)>,
    sync: Option<Pos>,
    /// The innermost last.
    calls: Vec<(Pos, Record)>,
    /// If so, grants or calls are its clock, and an event's time is only that event's stamp.
    takes_turns: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
struct MessageKey {
    id: i64,
    from: Lane,
    send: Pos,
}

struct InFlight {
    to: Lane,
    sent: i64,
}

#[derive(Default)]
pub(in crate::import) struct Links {
    lanes: Vec<Open>,
    in_flight: BTreeMap<MessageKey, InFlight>,
    bars: Bars,
}

impl Links {
    /// A caller that knows the record's kind is left with only the code for that kind.
    #[inline(always)]
    pub fn push(&mut self, line: &Line, builder: &mut Builder) {
        let (mut record, sim, wall) = (line.record.after(None), line.sim(), line.wall());
        if self.lanes.len() <= record.lane.index() {
            self.lanes.resize(record.lane.index() + 1, Open::default());
        }
        let open = &mut self.lanes[record.lane.index()];
        let now = sim.or(builder.stated_time_of(record.lane).filter(|_| open.takes_turns));
        let now = now.unwrap_or(builder.time_of(record.lane));
        let value = line.value().unwrap_or(now.0);
        open.takes_turns |= matches!(record.kind, Kind::Request | Kind::Grant | Kind::Call);
        match record.kind {
            Kind::Request => open.request = Some((builder.push(record, sim, wall), record.time())),
            Kind::Grant => {
                let (request, asked) = open.request.take().unzip();
                if let Some(asked) = asked.flatten().filter(|asked| now - *asked > FLOAT_NOISE) {
                    record.value = (now - asked).0;
                }
                builder.push_reading(record.after(request), now, wall);
            }
            Kind::Call => {
                record = record
                    .valued(value)
                    .flagged(Flags::DISPLACED.when(!builder.can_place(record.lane, SimTime(value))));
                open.calls.push((builder.push(record, sim, wall), record));
            }
            Kind::Return => {
                let (call, asked) = open.calls.pop().unzip();
                let reached = line.value().or(asked.map(|call| call.value)).unwrap_or(now.0);
                let caller = record.peer.participant().or(asked.map(|call| call.peer)).unwrap_or(Lane::CLOCK);
                builder.push_reading(record.with(caller).valued(reached).after(call), SimTime(reached), wall);
            }
            _ => self.push_rarer(line, now, builder),
        }
    }

    fn push_rarer(&mut self, line: &Line, now: SimTime, builder: &mut Builder) {
        let (mut record, sim, wall) = (line.record.after(None), line.sim(), line.wall());
        let (open, value) = (&mut self.lanes[record.lane.index()], line.value().unwrap_or(now.0));
        match record.kind {
            Kind::Advance if sim.is_some() => drop(builder.push_reading(record, now, wall)),
            Kind::Event if line.states.contains(States::ACTION) => self.bars.push_at_once(record, now, wall, builder),
            Kind::Event if sim.is_some() && !open.takes_turns => {
                builder.push_reading(record.valued(value), now, wall);
            }
            Kind::Event | Kind::Schedule => drop(builder.push(record.valued(value), sim, wall)),
            Kind::Leave => {
                // Whoever takes up the lane has asked for nothing yet.
                open.request = None;
                builder.push(record, sim, wall);
            }
            Kind::Sync => open.sync = Some(builder.push(record, sim, wall)),
            Kind::Synced => drop(builder.push(record.after(open.sync.take()), sim, wall)),
            Kind::Send => {
                let send = builder.push(record.valued(value), sim, wall);
                if let Some(id) = line.extra() {
                    let key = MessageKey { id, from: record.lane, send };
                    self.in_flight.insert(key, InFlight { to: record.peer, sent: value });
                }
            }
            Kind::Recv => {
                record = match line.extra().and_then(|id| self.land(id, record.peer, record.lane)) {
                    Some((key, message)) => {
                        record.after(key.send).with(key.from).valued(line.value().unwrap_or(message.sent))
                    }
                    None => record.valued(value),
                };
                builder.push(record, sim, wall);
            }
            Kind::Phase => {
                let planned = line.extra().unwrap_or((now.0 - value).max(0));
                let start = Record::new(Kind::PhaseStart, record.lane).named(record.name).valued(planned);
                let start = builder.push(start.flagged(Flags::BACKDATED), sim, wall);
                builder.push(record.valued(value).flagged(Flags::BACKDATED).after(start), sim, wall);
            }
            _ => drop(builder.push(record, sim, wall)),
        }
    }

    /// An id is unique only for its sender. Among those that have it, the message is the one sent to this reader.
    fn land(&mut self, id: i64, from: Lane, reader: Lane) -> Option<(MessageKey, InFlight)> {
        const LOOKED_AT: usize = 1_000;
        let (first, last) = (from, from.participant().unwrap_or(Lane(u32::MAX)));
        let range = MessageKey { id, from: first, send: 0 }..=MessageKey { id, from: last, send: Pos::MAX };
        let candidates = self.in_flight.range(range).take(LOOKED_AT);
        let misfit = |key: &MessageKey, to: Lane| (to != reader, to != Lane::CLOCK, key.from == reader, key.send);
        let (key, _) = candidates.min_by_key(|(key, message)| misfit(key, message.to))?;
        let key = *key;
        self.in_flight.remove_entry(&key)
    }
}

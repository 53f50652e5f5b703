//! Phases that wait for a peer's answer, as jACT-R's movements do. They get the records that a scenario's have.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

use super::{Observer, ProbeId};
use crate::protocol::{PhaseNote, Stated};

/// Phases that never end must not fill the memory.
const PHASES_OPEN: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Phase {
    lane: Lane,
    name: Word,
    began: SimTime,
    start: Pos,
    /// Whom it asked, and the record of that.
    ask: Option<(Lane, Pos)>,
    flags: Flags,
}

impl Phase {
    fn record(&self, kind: Kind) -> Record {
        Record::new(kind, self.lane).named(self.name).with(self.ask.map_or(Lane::CLOCK, |(peer, _)| peer))
    }
}

impl Observer {
    /// At the time that its lane has.
    fn push_now(&mut self, record: Record, wall: i64) -> Pos {
        self.trace.push_finished(Record { sim: self.trace.time_of(record.lane), ..record }, Some(wall))
    }

    fn length(&self, lane: Lane, length: f64) -> Span {
        Span(Stated::Float(length).nanos(self.lanes[lane].time.unit).clamp(0, i64::MAX.into()) as i64)
    }

    fn open_phase(&self, id: ProbeId, number: u32) -> Option<Phase> {
        self.probes.get(id)?.phases.get(&number).copied().filter(|phase| self.lanes[phase.lane].is_present())
    }

    pub(super) fn begin_phase(&mut self, id: ProbeId, note: &PhaseNote, wall: i64) -> Option<()> {
        let lane = self.probes.get(id).filter(|probe| probe.phases.len() < PHASES_OPEN)?.lane(note.lane)?;
        let (name, now) = (self.intern(&note.name), self.trace.time_of(lane));
        let peer = note.peer.as_ref().and_then(|peer| self.peer(id, peer));
        let began = note
            .began
            .map_or(now, |began| self.axis.position(self.lanes[lane].time.nanos(Stated::Float(began))).min(now));
        let planned = note.planned.map_or(now - began, |planned| self.length(lane, planned));
        let flags = Flags::BACKDATED.when(note.began.is_some());
        let record = |kind| Record::new(kind, lane).named(name).with(peer.unwrap_or(Lane::CLOCK));
        let start = self.push_now(record(Kind::PhaseStart).valued(planned.0).flagged(flags), wall);
        let ask = peer.map(|peer| (peer, self.push_now(record(Kind::Ask).after(start), wall)));
        self.probes.get_mut(id)?.phases.insert(note.id, Phase { lane, name, began, start, ask, flags });
        Some(())
    }

    pub(super) fn extend_phase(&mut self, id: ProbeId, number: u32, by: f64, wall: i64) -> Option<Pos> {
        let phase = self.open_phase(id, number)?;
        Some(self.push_now(phase.record(Kind::Extend).valued(self.length(phase.lane, by).0).after(phase.start), wall))
    }

    pub(super) fn answer_phase(&mut self, id: ProbeId, number: u32, rejects: bool, wall: i64) -> Option<Pos> {
        let phase = self.open_phase(id, number)?;
        let (peer, ask) = phase.ask?;
        let answer = Record::new(Kind::Answer, peer).named(phase.name).with(phase.lane);
        Some(self.push_now(answer.flagged(Flags::FAILED.when(rejects)).after(ask), wall))
    }

    pub(super) fn end_phase(&mut self, id: ProbeId, number: u32, has_failed: bool, wall: i64) -> Option<Pos> {
        let phase = self.open_phase(id, number);
        self.probes.get_mut(id)?.phases.remove(&number);
        let phase = phase?;
        let end = phase.record(Kind::Phase).valued(phase.began.0).flagged(phase.flags | Flags::FAILED.when(has_failed));
        Some(self.push_now(end.after(phase.start), wall))
    }
}

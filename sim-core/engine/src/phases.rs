//! Phases and their extensions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ending::Halt;
use super::links::{Body, Packet};
use super::queue::{Entry, Job};
use super::{Engine, Flow};
use crate::scenario::Followups;
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::times;
use clockscope_trace::{Flags, Kind, Lane, Names, Pos, Record, Word};

#[derive(Clone)]
pub(super) struct PhaseNames {
    preparation: Word,
    initiation: Word,
    execution: Word,
}

impl PhaseNames {
    pub fn intern(names: &mut Names) -> Self {
        Self {
            preparation: names.intern("preparation"),
            initiation: names.intern("initiation"),
            execution: names.intern("execution"),
        }
    }
}

#[derive(Clone, Copy)]
enum Stage {
    /// Each carries the execution that is still to come.
    Preparation(Span),
    Initiation(Span),
    /// An execution, or an `Ask` of its own.
    Last,
}

/// What stays the same through the phases of one action.
#[derive(Clone, Copy)]
struct Errand {
    peer: Lane,
    followups: Followups,
    strict: Option<bool>,
}

#[derive(Clone, Copy)]
struct Phase {
    errand: Errand,
    stage: Stage,
    name: Word,
    start: SimTime,
    record: Pos,
    /// Whether it was accepted, once the answer is in.
    answer: Option<bool>,
    extensions: u64,
    last_extended: Option<WallTime>,
}

#[derive(Clone, Default)]
pub(super) struct Phases {
    slots: Vec<Phase>,
    free: Vec<u32>,
    last_moves: FxHashMap<Lane, Arc<[Word]>>,
}

#[derive(Clone)]
pub(super) struct Ask {
    pub from: Lane,
    pub slot: u32,
    pub record: Pos,
    pub phase: Word,
    pub features: Arc<[Word]>,
}

impl Phases {
    pub fn len(&self) -> usize {
        self.slots.len() + self.last_moves.len()
    }
}

impl Engine {
    pub(super) fn begin_ask(
        &mut self,
        lane: Lane,
        peer: Lane,
        name: Word,
        planned: Span,
        followups: Followups,
        strict: Option<bool>,
    ) -> Flow {
        self.begin_phase(lane, Errand { peer, followups, strict }, Stage::Last, name, planned, Arc::default())
    }

    pub(super) fn begin_move(
        &mut self,
        lane: Lane,
        peer: Lane,
        features: &Arc<[Word]>,
        execution: Span,
        followups: Followups,
        strict: Option<bool>,
    ) -> Flow {
        let last = self.participant(lane).rare().phases.last_moves.insert(peer, features.clone()).unwrap_or_default();
        let shared = features.iter().zip(last.iter()).take_while(|(new, old)| new == old).count();
        let each = self.draw(lane, |script| &script.feature_time);
        let planned = each.0.checked_mul((features.len() - shared) as i64).ok_or_else(Halt::overflow)?;
        let errand = Errand { peer, followups, strict };
        self.begin_phase(
            lane,
            errand,
            Stage::Preparation(execution),
            self.phase_names.preparation,
            Span(planned),
            features.clone(),
        )
    }

    fn begin_phase(
        &mut self,
        lane: Lane,
        errand: Errand,
        stage: Stage,
        name: Word,
        planned: Span,
        features: Arc<[Word]>,
    ) -> Flow {
        let (start, cause) = (self.participant(lane).now, self.participant(lane).cause);
        let stamp = start.checked_add(planned).ok_or_else(Halt::overflow)?;
        let asks = !matches!(stage, Stage::Initiation(_));
        let peer = if asks { errand.peer } else { Lane::CLOCK };
        let record =
            self.emit(Record::new(Kind::PhaseStart, lane).named(name).with(peer).valued(planned.0).after(cause));
        let phase = Phase {
            errand,
            stage,
            name,
            start,
            record,
            answer: (!asks).then_some(true),
            extensions: 0,
            last_extended: None,
        };

        let participant = self.participant(lane);
        let phases = &mut participant.rare().phases;
        let slot = phases.free.pop().unwrap_or_else(|| {
            phases.slots.push(phase);
            phases.slots.len() as u32 - 1
        });
        phases.slots[slot as usize] = phase;
        participant.queue.push(Entry { stamp, queued: record, job: Job::Check(slot) });
        if !asks {
            return Ok(());
        }
        if participant.is_strict(errand.strict) {
            participant.rare().to_sync.push(peer);
        }
        let delayed = self.is_far(lane, peer);
        let record = self.emit(
            Record::new(Kind::Ask, lane).named(name).with(peer).flagged(Flags::DELAYED.when(delayed)).after(record),
        );
        let ask = Ask { from: lane, slot, record, phase: name, features };
        self.send_up(Packet { from: lane, to: peer, delayed, body: Body::Ask(Box::new(ask)) })
    }

    /// At a phase's planned end: finish it, extend it, or block for its answer.
    pub(super) fn check_phase(&mut self, lane: Lane, slot: u32) -> Flow {
        let wall = self.wall;
        let phase = self.participant(lane).rare().phases.slots[slot as usize];
        match phase.answer {
            Some(accepted) => self.end_phase(lane, slot, accepted),
            None if phase.last_extended == Some(wall) => {
                self.await_answer(lane, phase.errand.peer, phase.name, slot, phase.record)
            }
            None if phase.extensions >= self.caps.extensions => {
                let (who, name, peer) =
                    (self.names.lane(lane), self.names.word(phase.name), self.names.lane(phase.errand.peer));
                let times = times(phase.extensions);
                let reason = format!(
                    "{who} extended one {name} {times} with no answer from {peer}; --max-extensions raises this cap"
                );
                Err(Halt::limit(phase.errand.peer, reason))
            }
            None => {
                let by = self.draw(lane, |script| &script.extension).max(Span(1));
                let stamp = self.participant(lane).now.checked_add(by).ok_or_else(Halt::overflow)?;
                let extend = Record::new(Kind::Extend, lane).named(phase.name).with(phase.errand.peer).valued(by.0);
                let queued = self.record_extension(extend.after(phase.record));
                let participant = self.participant(lane);
                participant.rare().phases.slots[slot as usize] =
                    Phase { extensions: phase.extensions + 1, last_extended: Some(wall), ..phase };
                participant.queue.push(Entry { stamp, queued, job: Job::Check(slot) });
                Ok(())
            }
        }
    }

    pub(super) fn record_extension(&mut self, extend: Record) -> Pos {
        let position = self.emit(extend);
        self.watch.extended(extend.lane, extend.span(), position);
        position
    }

    pub(super) fn end_phase(&mut self, lane: Lane, slot: u32, accepted: bool) -> Flow {
        let phases = &mut self.participant(lane).rare().phases;
        let Phase { errand, stage, name, start, record, .. } = phases.slots[slot as usize];
        phases.free.push(slot);
        let end = Record::new(Kind::Phase, lane)
            .named(name)
            .with(errand.peer)
            .valued(start.0)
            .flagged(Flags::FAILED.when(!accepted));
        let ended = self.emit(end.after(record));
        self.participant(lane).cause = ended;
        match stage {
            _ if !accepted => self.follow_up(lane, errand.followups.failed, ended),
            Stage::Last => self.follow_up(lane, errand.followups.then, ended),
            Stage::Preparation(execution) => {
                let planned = self.draw(lane, |script| &script.initiation);
                self.begin_phase(
                    lane,
                    errand,
                    Stage::Initiation(execution),
                    self.phase_names.initiation,
                    planned,
                    Arc::default(),
                )?;
            }
            Stage::Initiation(execution) => {
                self.begin_phase(lane, errand, Stage::Last, self.phase_names.execution, execution, Arc::default())?
            }
        }
        Ok(())
    }

    pub(super) fn receive_answer(
        &mut self,
        lane: Lane,
        from: Lane,
        slot: u32,
        ask: Pos,
        accepted: bool,
        delayed: bool,
    ) -> Flow {
        let phase = &mut self.participant(lane).rare().phases.slots[slot as usize];
        phase.answer = Some(accepted);
        let name = phase.name;
        if delayed {
            self.emit(Record::new(Kind::AnswerArrived, lane).with(from).named(name).after(ask));
        }
        self.unblock_for_answer(lane, slot, accepted)
    }
}

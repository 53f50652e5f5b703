//! What a log or a recording says about who worked when. It is kept, a piece at a time, because
//! who waits for whom can only be told from all of it.

use std::sync::Arc;

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span, Speed, WallTime};
use clockscope_trace::{Flags, Lane, Names, Outcome, Pos, Record, RecordView, Traits};
use rustc_hash::FxHashMap;

use super::graph::{Mark, ORIGIN};
use super::pauses::Pauses;
use super::samples::Sample;
use super::{Piece, Seen};
use crate::instances::Instances;
use crate::thresholds::graph::SUSPENDED;

const TURNS: usize = 1 << 17;

/// The time of an initializing mode.
pub(super) const BEFORE_TIME: SimTime = SimTime(-1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum What {
    Join,
    /// It was at work when this piece began: after a call to this lane, or with the clock's, in a step of its own.
    Resume(Lane),
    Grant,
    /// `time` is what it asked for, or `MAX` for no time.
    Request,
    Leave {
        died: bool,
    },
    Call(Lane),
    Return(Lane),
    /// The user holds it at the gate. With its caller.
    Hold(Lane),
    WaitForRealClock(Lane),
    Send,
    /// With the index of its `Send`.
    Recv(u32),
    Block,
    /// With the peer waited for.
    Unblock(Lane),
    /// `time` is the speed, in billionths, or 0 for none.
    Pace,
    Strict(bool),
    /// `time` is how long the step that now ends was in the run queue.
    Preempted,
    /// The same, where its program was stopped for all that time.
    Suspended,
    /// `time` is how long that step waited, unseen, for a lane that was held.
    HeldUp,
    /// The run ended well.
    Finish,
}

/// A moment at which something changed that the graph depends on, mostly who is at work.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub wall: WallTime,
    pub time: SimTime,
    pub record: u32,
    pub lane: Lane,
    pub what: What,
}

impl Turn {
    pub fn mark(&self) -> Mark {
        Mark { wall: self.wall, time: self.time.max(SimTime::ZERO), record: self.record }
    }
}

/// What the source stated, which holds for every later piece too.
#[derive(Clone, Default)]
pub(super) struct Stated {
    pub depends: FxHashMap<Lane, Vec<Lane>>,
    /// The last speed that it had, and the one that it has now.
    pub speed: Option<Speed>,
    pub speed_now: Option<Speed>,
    /// Whether it is our gate that keeps it to real time.
    pub is_gate_paced: bool,
    pub is_strict: bool,
    /// Those that keep to real time, if it is not the whole run.
    pub paced: Vec<Lane>,
    pub traits: Traits,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Measured {
    pub length: Span,
    pub idle: Span,
}

#[derive(Clone, Default)]
pub(super) struct Turns {
    pub stated: Stated,
    /// The speed that the piece began with.
    pub speed: Option<Speed>,
    pub began_strict: bool,
    pub began: WallTime,
    pub pauses: Pauses,
    pub samples: Vec<Sample>,
    /// The length of the pauses before the first step, once there has been one.
    pub held_at_start: Option<Span>,
    /// By lane, over the steps whose processor time was measured: how long they took, and how much of that they slept.
    pub measured: Vec<Measured>,
    pub list: Vec<Turn>,
    pub lanes: usize,
    /// For each lane, the first lane of its process or model, or else the clock's.
    pub groups: Vec<Lane>,
    first_of_group: FxHashMap<Arc<str>, Lane>,
    sends: FxHashMap<Pos, u32>,
}

impl Turns {
    pub fn learn(&mut self, names: &Names) {
        for lane in (self.lanes as u32..names.lane_count() as u32).map(Lane) {
            let first =
                names.groups(lane).first().map(|group| *self.first_of_group.entry(group.clone()).or_insert(lane));
            self.groups.push(first.unwrap_or_default());
        }
        self.lanes = names.lane_count();
        self.measured.resize(self.lanes, Measured::default());
    }

    /// Returns the piece that this record completes.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record, seen: Seen<'_>, instances: &Instances) -> Option<Box<Piece>> {
        let states = seen.states;
        // Under strict timing, those that are held wait their turn behind one that waits for the real clock.
        let is_paced = self.stated.is_strict && states.held_for_real_clock > 0;
        self.pauses.set(states.held_by_user > 0 && states.working.is_empty() && !is_paced, record.wall);
        if let Some(step) = seen.step
            && let Some(idle) = step.idle()
        {
            self.measured[step.lane.index()].length += step.length;
            self.measured[step.lane.index()].idle += idle;
        }
        let (what, time) = match record.view() {
            RecordView::Start { traits, .. } => {
                self.stated.traits = traits;
                return None;
            }
            RecordView::Depends { on } => {
                let known = self.stated.depends.entry(record.lane).or_default();
                // One that depends on the clock's lane alone waits for no one.
                if on != Lane::CLOCK && !known.iter().rev().take(64).any(|lane| *lane == on) {
                    known.push(on);
                }
                return None;
            }
            RecordView::Pace { speed: Some(speed) } => {
                self.stated.paced.extend(record.lane.participant());
                self.set_speed(Some(speed))
            }
            RecordView::Setting { change } => self.set(seen.names.word(change).parse().ok()?)?,
            RecordView::Hold { time, caller, is_for_real_clock: true } => {
                self.stated.is_gate_paced = true;
                (What::WaitForRealClock(caller.unwrap_or_default()), time)
            }
            RecordView::Hold { time, caller, .. } => (What::Hold(caller.unwrap_or_default()), time),
            RecordView::Sample { stack, takes } => {
                let (lane, wall, takes) = (record.lane, record.wall, takes.max(Span::ZERO));
                self.samples.push(Sample { lane, wall, stack, takes, node: ORIGIN });
                return None;
            }
            RecordView::Cpu { .. } => {
                let (_, length) = states[record.lane].held_up.filter(|(found_at, _)| *found_at == pos)?;
                (What::HeldUp, SimTime(length.0))
            }
            RecordView::Preempted { lost } => {
                let step = states[record.lane].step_up_to(record.wall)?;
                let is_suspended = step.cpu.is_none() && lost >= SUSPENDED;
                (if is_suspended { What::Suspended } else { What::Preempted }, SimTime(lost.min(step.length).0))
            }
            RecordView::End { outcome: Outcome::Finished, .. } => (What::Finish, record.sim),
            RecordView::Join { .. } => (What::Join, record.sim),
            RecordView::Grant { .. } if record.is(Flags::INITIAL) => (What::Grant, BEFORE_TIME),
            RecordView::Grant { .. } => (What::Grant, record.sim),
            RecordView::Request { time, .. } => (What::Request, time.unwrap_or(SimTime::MAX)),
            RecordView::Leave { died, .. } => (What::Leave { died }, record.sim),
            RecordView::Call { caller, to_reach } => (What::Call(caller.unwrap_or_default()), to_reach),
            RecordView::Return { caller, .. } => (What::Return(caller.unwrap_or_default()), record.sim),
            RecordView::Send { .. } if record.wall > WallTime::ZERO => {
                self.sends.insert(pos, self.list.len() as u32);
                (What::Send, record.sim)
            }
            RecordView::Recv { send, .. } => (What::Recv(*self.sends.get(&send?)?), record.sim),
            RecordView::Sync { .. } | RecordView::Await { .. } => (What::Block, record.sim),
            RecordView::Synced { with: peer, .. } | RecordView::Awaited { from: peer, .. } => {
                (What::Unblock(peer.unwrap_or_default()), record.sim)
            }
            _ => return None,
        };
        if self.held_at_start.is_none() && matches!(what, What::Grant | What::Call(_)) && time != BEFORE_TIME {
            self.held_at_start = Some(self.pauses.total());
        }
        self.list.push(Turn { wall: record.wall, time, record: pos as u32, lane: record.lane, what });
        // A piece begins with a few turns for each lane, which must not fill it.
        if self.list.len() < TURNS.max(8 * self.lanes) {
            return None;
        }
        Some(self.cut(Mark { wall: record.wall, time: record.sim, record: pos as u32 }, instances).into())
    }

    pub fn set_speed(&mut self, speed: Option<Speed>) -> (What, SimTime) {
        self.stated.speed = speed.or(self.stated.speed);
        self.stated.speed_now = speed;
        (What::Pace, SimTime(speed.map_or(0, Speed::billionths)))
    }

    /// An order that the gate was given.
    fn set(&mut self, change: Change) -> Option<(What, SimTime)> {
        match change {
            Change::Clock(ClockMode::RealTime(options)) => {
                self.stated.is_gate_paced = true;
                self.stated.paced.clear();
                Some(self.set_speed(Some(options.speed)))
            }
            Change::Clock(_) if self.stated.is_gate_paced => Some(self.set_speed(None)),
            Change::Strict { who: None, on } => {
                self.stated.is_strict = on == Some(true);
                Some((What::Strict(self.stated.is_strict), SimTime::ZERO))
            }
            _ => None,
        }
    }

    /// Ends a piece in the middle of the run, and begins the next with how everyone stands.
    #[cold]
    fn cut(&mut self, mark: Mark, instances: &Instances) -> Piece {
        let carried = self.standing(mark);
        let piece = super::inferred::piece_of(self, instances, mark, false);
        self.list.clear();
        self.list.extend(carried);
        self.began = mark.wall;
        self.speed = self.stated.speed_now;
        self.began_strict = self.stated.is_strict;
        self.sends.clear();
        piece
    }

    fn standing(&self, mark: Mark) -> Vec<Turn> {
        let mut own_turns: Vec<Option<Turn>> = vec![None; self.lanes];
        let mut waits: Vec<Option<Turn>> = vec![None; self.lanes];
        for turn in &self.list {
            let lane = turn.lane.index();
            match turn.what {
                What::Grant => {
                    own_turns[lane] = Some(Turn { what: What::Resume(Lane::CLOCK), ..*turn });
                    waits[lane] = None;
                }
                What::Resume(_) => own_turns[lane] = Some(*turn),
                What::Request | What::Call(_) | What::Hold(_) | What::WaitForRealClock(_) => waits[lane] = Some(*turn),
                What::Leave { .. } => (own_turns[lane], waits[lane]) = (None, None),
                What::Return(caller) => {
                    (own_turns[lane], waits[lane]) = (None, None);
                    let own = &mut own_turns[caller.index()];
                    if caller != Lane::CLOCK && own.is_none_or(|own| own.what != What::Resume(Lane::CLOCK)) {
                        *own = Some(Turn { lane: caller, what: What::Resume(turn.lane), ..*turn });
                    }
                }
                _ => {}
            }
        }
        let mut waits: Vec<Turn> = waits.into_iter().flatten().collect();
        waits.sort_by_key(|turn| turn.record);
        own_turns.into_iter().flatten().chain(waits).map(|turn| Turn { wall: mark.wall, ..turn }).collect()
    }
}

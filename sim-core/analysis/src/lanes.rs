//! The one state machine that says what each lane is doing, and cuts its time into steps.
//!
//! A step runs from a grant to the next request, or from a call to its return. A script that only calls others works
//! between its calls. A lane does no work while a call of its own is out, and a call is out from the moment at which
//! the gate holds it back.
//!
//! A program can also wait for a held lane where we do not see it, as on a pipe. That shows as a step that was idle
//! all through a hold, and ended after it. Such time is taken out of the step.

use std::collections::BTreeMap;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Holders, Lane, Outcome, Pos, Record, RecordView, Traits, Word};

use crate::thresholds::graph::{HELD_UP, IDLE_THROUGH_HOLD};
use crate::{Step, StepSort};

/// Where a lane stands with the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum LaneStatus {
    #[default]
    Absent,
    /// It was granted a time or called, and has not come back.
    Stepping,
    /// `None` is idle, unless it waits for change.
    Asked {
        time: Option<SimTime>,
        change: bool,
    },
    /// It works only when called.
    Returned,
    Held(Hold),
    Left,
}

/// The gate keeps a lane from beginning its step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hold {
    pub caller: Option<Lane>,
    /// Otherwise the user holds it: by a pause, a breakpoint or strict timing.
    pub is_for_real_clock: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Awaiting {
    Sync,
    /// To the ask of this phase.
    Answer(Word),
    Message(Word),
}

/// A wait for another lane in the middle of a step.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub record: Pos,
    pub peer: Lane,
    pub awaiting: Awaiting,
}

/// For how long the user has held one lane or more, and how many such holds have ended.
#[derive(Clone, Copy, Default)]
struct HoldClock {
    total: Span,
    as_of: WallTime,
    ended: u64,
}

#[derive(Clone, Default)]
pub(crate) struct LaneState {
    pub status: LaneStatus,
    /// The record that gave it that status, and its wall time.
    pub since: Pos,
    pub since_wall: WallTime,
    /// Its `length` is as of its `ended`.
    step: Option<Step>,
    /// How the holds stood when that step began, unless the gate let it through while it held others.
    holds_before: Option<HoldClock>,
    /// The record at which its step was last found to have waited for a held lane, and for how long it had.
    pub held_up: Option<(Pos, Span)>,
    calls_out: u32,
    /// Under our own clock a lane that is blocked holds the clock, which counts. In a recording it only waits.
    stops_when_blocked: bool,
    /// By their records.
    blocks: BTreeMap<Pos, Block>,
}

impl LaneState {
    pub fn first_block(&self) -> Option<&Block> {
        self.blocks.values().next()
    }

    pub fn hold(&self) -> Option<Hold> {
        if let LaneStatus::Held(hold) = self.status { Some(hold) } else { None }
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.status, LaneStatus::Asked { .. })
    }

    /// Whether it waits for a call of its own.
    pub fn is_calling(&self) -> bool {
        self.calls_out > 0
    }

    /// Whether it is in a step and not in a call. It may be blocked.
    pub fn is_busy(&self) -> bool {
        self.step.is_some() && self.calls_out == 0
    }

    /// The step that it is in, as far as `wall`.
    #[inline]
    pub fn step_up_to(&self, wall: WallTime) -> Option<Step> {
        let mut step = self.step?;
        if self.stops_when_blocked && !self.blocks.is_empty() {
            return Some(Step { ended: wall, ..step });
        }
        if self.calls_out == 0 {
            step.length += wall - step.ended;
            if !self.blocks.is_empty() {
                step.blocked += wall - step.ended;
            }
        }
        step.ended = wall;
        Some(step)
    }

    /// Returns the step that this ends.
    #[inline]
    fn replace_step(&mut self, wall: WallTime, next: Option<Step>) -> Option<Step> {
        let done = self.step_up_to(wall);
        self.step = next;
        done
    }
}

#[derive(Clone, Default)]
pub(crate) struct LaneStates {
    lanes: Vec<LaneState>,
    pub busy: Holders,
    /// Those that are busy and not blocked.
    pub working: Holders,
    /// How many lanes are held, for each of the two reasons.
    pub held_by_user: usize,
    pub held_for_real_clock: usize,
    holds: HoldClock,
    is_recording: bool,
}

impl std::ops::Index<Lane> for LaneStates {
    type Output = LaneState;

    #[inline]
    fn index(&self, lane: Lane) -> &LaneState {
        &self.lanes[lane.index()]
    }
}

impl LaneStates {
    pub fn with_lanes(count: usize) -> Self {
        let mut states = Self::default();
        states.grow_to(count);
        states
    }

    pub fn grow_to(&mut self, lanes: usize) {
        self.lanes.resize_with(lanes, LaneState::default);
    }

    /// Returns the step that this record ends, if it ends one.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record) -> Option<Step> {
        match record.view() {
            RecordView::Grant { time, .. } => {
                let sort = if record.is(Flags::INITIAL) { StepSort::Initializing } else { StepSort::Granted };
                let step = Step::beginning(record.lane, time, sort, pos, record.wall);
                self.enter(pos, record, LaneStatus::Stepping, Some(step))
            }
            RecordView::Request { time, .. } => {
                self.enter(pos, record, LaneStatus::Asked { time, change: record.is(Flags::CHANGE) }, None)
            }
            RecordView::Advance { .. } | RecordView::Schedule { .. } | RecordView::Work { .. } => None,
            RecordView::Event { .. } if self.held_by_user + self.held_for_real_clock == 0 => None,
            view => self.fold_rarer(pos, &record.copy(), view),
        }
    }

    fn fold_rarer(&mut self, pos: Pos, record: &Record, view: RecordView) -> Option<Step> {
        let (lane, wall) = (record.lane, record.wall);
        let other = |caller: Option<Lane>| caller.filter(|caller| *caller != lane);
        match view {
            RecordView::Call { caller, to_reach } => {
                let callers_step = other(caller).and_then(|caller| self.begin_call(caller, wall));
                let step = Step::beginning(lane, to_reach, StepSort::Called, pos, wall);
                self.enter(pos, record, LaneStatus::Stepping, Some(step));
                return callers_step;
            }
            RecordView::Return { caller, reached, .. } => {
                if let Some(caller) = other(caller) {
                    self.end_call(caller, wall);
                    self.go_on_between_calls(Step::beginning(caller, reached, StepSort::BetweenCalls, pos, wall));
                }
                return self.enter(pos, record, LaneStatus::Returned, None);
            }
            RecordView::Hold { caller, is_for_real_clock, .. } => {
                let hold = Hold { caller: other(caller), is_for_real_clock };
                let callers_step = hold.caller.and_then(|caller| self.begin_call(caller, wall));
                self.holds = self.holds_at(wall);
                *self.holds_like(hold) += 1;
                return self.enter(pos, record, LaneStatus::Held(hold), None).or(callers_step);
            }
            RecordView::Leave { died, .. } => {
                let last = self.enter(pos, record, LaneStatus::Left, None);
                self.lanes[lane.index()].blocks.clear();
                return if died { last } else { last.map(Step::into_last) };
            }
            // A simulator that only runs events is held before one.
            RecordView::Event { .. } if self[lane].hold().is_some() => {
                self.enter(pos, record, LaneStatus::Absent, None);
            }
            RecordView::End { outcome: Outcome::Finished, .. } => {
                self.lanes.iter_mut().for_each(|state| state.step = state.step.map(Step::into_last));
            }
            RecordView::Join { .. } if self[lane].status == LaneStatus::Absent => {
                self.lanes[lane.index()].since = pos;
                self.lanes[lane.index()].since_wall = wall;
            }
            RecordView::Start { traits, .. } => self.is_recording = traits.contains(Traits::ENDINGS),
            RecordView::Cpu { used } => {
                if let Some(step) = &mut self.lanes[lane.index()].step {
                    step.cpu = Some(step.cpu.unwrap_or_default() + used.max(Span::ZERO));
                }
                self.take_out_holds(pos, lane, wall);
            }
            RecordView::Preempted { lost } => {
                if let Some(step) = &mut self.lanes[lane.index()].step {
                    step.preempted += lost.max(Span::ZERO);
                }
            }
            RecordView::Sync { with } => self.block(pos, record, with, Awaiting::Sync),
            RecordView::Await { what, from } if record.is(Flags::ANSWER) => {
                self.block(pos, record, from, Awaiting::Answer(what));
            }
            RecordView::Await { what, from } => self.block(pos, record, from, Awaiting::Message(what)),
            RecordView::Synced { sync: opened, .. } | RecordView::Awaited { opened, .. } => {
                self.change(lane, wall, |state| match opened {
                    Some(opened) => _ = state.blocks.remove(&opened),
                    // A foreign trace need not say which wait this closes.
                    None => state.blocks.clear(),
                });
            }
            _ => {}
        }
        None
    }

    /// Gives the record's lane a new status and step. Returns the step that it was in.
    #[inline(always)]
    fn enter(&mut self, pos: Pos, record: &Record, status: LaneStatus, step: Option<Step>) -> Option<Step> {
        if let Some(hold) = self[record.lane].hold() {
            self.release(hold, record.wall);
        }
        let state = &mut self.lanes[record.lane.index()];
        state.status = status;
        state.since = pos;
        state.since_wall = record.wall;
        state.holds_before = (self.held_by_user == 0).then_some(self.holds);
        let done = state.replace_step(record.wall, step);
        if step.is_some() && !state.blocks.is_empty() {
            state.blocks.clear();
        }
        self.update_sets(record.lane);
        done
    }

    #[cold]
    fn release(&mut self, hold: Hold, wall: WallTime) {
        self.holds = self.holds_at(wall);
        self.holds.ended += u64::from(!hold.is_for_real_clock);
        *self.holds_like(hold) -= 1;
        if let Some(caller) = hold.caller {
            self.end_call(caller, wall);
        }
    }

    fn holds_at(&self, wall: WallTime) -> HoldClock {
        let since = if self.held_by_user > 0 { wall - self.holds.as_of } else { Span::ZERO };
        HoldClock { total: self.holds.total + since, as_of: wall, ..self.holds }
    }

    /// Once the processor time of a lane's step is known.
    fn take_out_holds(&mut self, pos: Pos, lane: Lane, wall: WallTime) {
        let (now, state) = (self.holds_at(wall), &mut self.lanes[lane.index()]);
        let (Some(before), Some(mut step)) = (state.holds_before.take(), state.step_up_to(wall)) else { return };
        let (held, idle) = (now.total - before.total, step.idle().unwrap_or_default());
        if now.ended > before.ended && held >= HELD_UP && idle >= held * IDLE_THROUGH_HOLD {
            step.length = step.length - held.min(idle);
            state.step = Some(step);
            state.held_up = Some((pos, held.min(idle)));
        }
    }

    fn holds_like(&mut self, hold: Hold) -> &mut usize {
        if hold.is_for_real_clock { &mut self.held_for_real_clock } else { &mut self.held_by_user }
    }

    /// Returns the caller's work since its last call, if it has no steps of its own.
    fn begin_call(&mut self, caller: Lane, wall: WallTime) -> Option<Step> {
        self.change(caller, wall, |state| {
            state.calls_out += 1;
            state.step.take_if(|step| step.sort == StepSort::BetweenCalls)
        })
    }

    fn end_call(&mut self, caller: Lane, wall: WallTime) {
        self.change(caller, wall, |state| state.calls_out = state.calls_out.saturating_sub(1));
    }

    fn go_on_between_calls(&mut self, step: Step) {
        let holds = self.holds_at(step.began);
        self.change(step.lane, step.began, |state| {
            if state.calls_out == 0 && state.status != LaneStatus::Left {
                state.step.get_or_insert(step);
                state.holds_before = Some(holds);
            }
        });
    }

    fn block(&mut self, pos: Pos, record: &Record, peer: Option<Lane>, awaiting: Awaiting) {
        let block = Block { record: pos, peer: peer.unwrap_or_default(), awaiting };
        self.lanes[record.lane.index()].stops_when_blocked = self.is_recording;
        self.change(record.lane, record.wall, |state| state.blocks.insert(pos, block));
    }

    /// Brings a lane's step up to `wall`, and then changes its state.
    fn change<T>(&mut self, lane: Lane, wall: WallTime, change: impl FnOnce(&mut LaneState) -> T) -> T {
        let state = &mut self.lanes[lane.index()];
        state.step = state.step_up_to(wall);
        let result = change(state);
        self.update_sets(lane);
        result
    }

    #[inline(always)]
    fn update_sets(&mut self, lane: Lane) {
        let state = &self.lanes[lane.index()];
        self.busy.set(lane, state.is_busy());
        self.working.set(lane, state.is_busy() && state.blocks.is_empty());
    }
}

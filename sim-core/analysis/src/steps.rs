//! A participant's steps: from a grant to its next request, from a call to its return, or, for a
//! script that only calls others, from one return to its next call.

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, RecordView};

use crate::Histogram;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub lane: Lane,
    /// In wall time, less the calls that it made.
    pub length: Span,
    /// The time that it was granted, or was called to reach.
    pub time: SimTime,
    /// The record that began it.
    pub record: Pos,
    pub began: WallTime,
    pub ended: WallTime,
    pub sort: StepSort,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepSort {
    #[default]
    Granted,
    /// In an initializing mode, before simulated time begins.
    Initializing,
    Called,
    BetweenCalls,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// Its `length` and `ended` are as of its last call or return.
    open: Option<Step>,
    calls_out: u32,
    has_left: bool,
}

impl Thread {
    #[inline]
    fn up_to(&self, wall: WallTime) -> Option<Step> {
        let step = self.open?;
        let worked = if self.calls_out == 0 { wall - step.ended } else { Span::ZERO };
        Some(Step { length: step.length + worked, ended: wall, ..step })
    }

    #[inline]
    fn replace(&mut self, wall: WallTime, next: Option<Step>) -> Option<Step> {
        let done = self.up_to(wall);
        self.open = next;
        done
    }
}

#[derive(Clone, Default)]
pub struct StepFold {
    threads: Vec<Thread>,
}

impl StepFold {
    /// The step that this record ends, if it ends one.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record) -> Option<Step> {
        if !matches!(record.kind, Kind::Grant | Kind::Request | Kind::Leave | Kind::Call | Kind::Return) {
            return None;
        }
        let wall = record.wall;
        let begin = |lane, time, sort| {
            Some(Step { lane, length: Span::ZERO, time, record: pos, began: wall, ended: wall, sort })
        };
        match record.view() {
            RecordView::Grant { time, .. } => {
                let sort = if record.is(Flags::INITIAL) { StepSort::Initializing } else { StepSort::Granted };
                let thread = self.thread(record.lane);
                thread.has_left = false;
                thread.replace(wall, begin(record.lane, time, sort))
            }
            RecordView::Call { caller, to_reach } => {
                self.thread(record.lane).open = begin(record.lane, to_reach, StepSort::Called);
                let caller = self.thread(caller.filter(|caller| *caller != record.lane)?);
                caller.open = caller.up_to(wall);
                caller.calls_out += 1;
                caller.open.take_if(|step| step.sort == StepSort::BetweenCalls)
            }
            RecordView::Return { caller, reached, .. } => {
                if let Some(lane) = caller.filter(|caller| *caller != record.lane) {
                    let caller = self.thread(lane);
                    caller.open = caller.up_to(wall);
                    caller.calls_out = caller.calls_out.saturating_sub(1);
                    if caller.open.is_none() && caller.calls_out == 0 && !caller.has_left {
                        caller.open = begin(lane, reached, StepSort::BetweenCalls);
                    }
                }
                self.thread(record.lane).replace(wall, None)
            }
            _ => {
                let thread = self.thread(record.lane);
                thread.has_left = record.kind == Kind::Leave;
                thread.replace(wall, None)
            }
        }
    }

    #[inline]
    fn thread(&mut self, lane: Lane) -> &mut Thread {
        if self.threads.len() <= lane.index() {
            self.threads.resize(lane.index() + 1, Thread::default());
        }
        &mut self.threads[lane.index()]
    }

    /// The step that a lane is in, as far as `wall`.
    pub fn unfinished(&self, lane: Lane, wall: WallTime) -> Option<Step> {
        self.threads.get(lane.index())?.up_to(wall)
    }

    /// Whether a lane waits for a call of its own to return.
    pub fn is_calling(&self, lane: Lane) -> bool {
        self.threads.get(lane.index()).is_some_and(|thread| thread.calls_out > 0)
    }

    pub fn is_at_work(&self, lane: Lane) -> bool {
        self.threads.get(lane.index()).is_some_and(|thread| thread.open.is_some() && thread.calls_out == 0)
    }
}

/// How long one participant's steps take.
#[derive(Clone, Default)]
pub(crate) struct Steps {
    pub lengths: Histogram,
    /// With initializing, which is no step.
    pub total: Span,
    initializing: Span,
    first: Span,
    pub longest: Step,
    /// The total after 16 steps, after 32, after 64, and so on.
    at_doublings: Vec<Span>,
    on_link: Span,
    link_crossings: u64,
}

impl Steps {
    #[inline]
    pub fn add(&mut self, step: &Step) {
        self.total += step.length;
        if step.sort == StepSort::Initializing {
            self.initializing += step.length;
            return;
        }
        if self.count() == 0 {
            (self.first, self.longest) = (step.length, *step);
        } else if step.length > self.longest.length {
            self.longest = *step;
        }
        self.lengths.add(step.length);
        if self.count().is_power_of_two() && self.count() >= 16 {
            self.at_doublings.push(self.total);
        }
    }

    pub fn add_crossing(&mut self, length: Span) {
        (self.link_crossings, self.on_link) = (self.link_crossings + 1, self.on_link + length);
    }

    pub fn count(&self) -> u64 {
        self.lengths.count()
    }

    pub fn initializing(&self) -> Span {
        self.initializing
    }

    /// The first step is start-up, and like no other.
    pub fn typical(&self) -> Span {
        let stepping = self.total - self.initializing;
        if self.count() > 1 { (stepping - self.first).per(self.count() - 1) } else { stepping }
    }

    /// Of all the steps but the longest.
    pub fn mean_of_rest(&self) -> Span {
        (self.total - self.initializing - self.longest.length).per(self.count().saturating_sub(1))
    }

    /// The mean step early in the run and in its second half, if it has kept growing in between.
    pub fn growth(&self) -> Option<[Span; 2]> {
        let [eighth, quarter, half, _] = *self.at_doublings.last_chunk()?;
        let steps = 1 << self.count().ilog2();
        let (early, middle) = ((quarter - eighth).per(steps / 8), (half - quarter).per(steps / 4));
        let late = (self.total - half).per(self.count() - steps / 2);
        let is_longer = |later: Span, earlier: Span| later - later.per(4) > earlier;
        // The median keeps a few slow steps from passing for a trend.
        let grows = is_longer(middle, early) && is_longer(late, middle) && is_longer(self.lengths.median(), early);
        (grows && late.per(5) > early.per(2)).then_some([early, late])
    }

    pub fn has_spike(&self) -> bool {
        self.count() > 2 && self.longest.length.per(4) > self.mean_of_rest()
    }

    /// To the hub and back.
    pub fn round_trip(&self) -> Span {
        (self.on_link + self.on_link).per(self.link_crossings)
    }
}

//! A participant's steps, and how long they take.

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Lane, Pos};

use crate::Histogram;
use crate::thresholds::slow::{GROWTH_IN_ALL, GROWTH_PER_STRETCH, SHORTEST_SLEEP, SLOW_FACTOR, UNMEASURED_STEP};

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
    /// The parts of its length in which it was blocked on another lane, and stood in the run queue.
    pub blocked: Span,
    pub preempted: Span,
    /// Its time on the processor, if that was measured.
    pub cpu: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepSort {
    #[default]
    Granted,
    /// In an initializing mode, before simulated time begins.
    Initializing,
    Called,
    BetweenCalls,
    /// What a script does after its last call. It is no step.
    Closing,
}

impl Step {
    #[inline]
    pub(crate) fn beginning(lane: Lane, time: SimTime, sort: StepSort, record: Pos, wall: WallTime) -> Self {
        Self { lane, time, record, began: wall, ended: wall, sort, ..Self::default() }
    }

    /// The same, now that its lane is known to take no other.
    pub(crate) fn into_last(self) -> Self {
        if self.sort == StepSort::BetweenCalls { Self { sort: StepSort::Closing, ..self } } else { self }
    }

    /// Its length without the time in the run queue, which is the machine's.
    #[inline]
    pub fn own_length(&self) -> Span {
        (self.length - self.preempted).max(Span::ZERO)
    }

    /// How long it slept, or waited for something that has no lane. That takes its processor time to tell.
    pub fn idle(&self) -> Option<Span> {
        self.cpu.map(|cpu| (self.own_length() - self.blocked - cpu).max(Span::ZERO))
    }
}

/// What a lane's steps did with their time.
#[derive(Clone, Copy, Default)]
pub(crate) struct ProcessorTime {
    pub cpu: Span,
    pub preempted: Span,
    pub idle: Span,
    /// The part of `cpu` that is in steps which were not measured, and were long enough to have slept.
    pub assumed: Span,
}

/// How long one participant's steps take.
#[derive(Clone, Default)]
pub(crate) struct Steps {
    pub lengths: Histogram,
    /// The same without time in the run queue, once there has been any.
    own_lengths: Option<Histogram>,
    /// With initializing, which is no step.
    pub total: Span,
    initializing: Span,
    first: Span,
    pub longest: Step,
    longest_after_first: Span,
    /// How many different times in a row its steps have had, and the last of them.
    instants: u64,
    last_time: SimTime,
    processor: ProcessorTime,
    is_measured: bool,
    /// The total after 16 steps, after 32, after 64, and so on.
    at_doublings: Vec<Span>,
    on_link: Span,
    link_crossings: u64,
}

impl Steps {
    #[inline(always)]
    pub fn add(&mut self, step: &Step) {
        if step.sort == StepSort::Closing {
            return;
        }
        self.total += step.length;
        if step.cpu.is_some() || step.preempted > Span::ZERO {
            self.add_measured(step);
        } else if step.length < UNMEASURED_STEP {
            self.processor.cpu += step.length;
            if step.length >= SHORTEST_SLEEP {
                self.processor.assumed += step.length;
            }
        }
        if step.sort == StepSort::Initializing {
            self.initializing += step.length;
            return;
        }
        if self.count() == 0 {
            self.first = step.own_length();
            self.longest = *step;
        } else if step.length > self.longest_after_first {
            self.longest_after_first = step.length;
            if step.length > self.longest.length {
                self.longest = *step;
            }
        }
        self.instants += u64::from(self.count() == 0 || step.time != self.last_time);
        self.last_time = step.time;
        self.lengths.add(step.length);
        if let Some(own_lengths) = &mut self.own_lengths {
            own_lengths.add(step.own_length());
        }
        if self.count().is_power_of_two() && self.count() >= 16 {
            self.at_doublings.push(self.total - self.processor.preempted);
        }
    }

    fn add_measured(&mut self, step: &Step) {
        self.is_measured = true;
        self.processor.cpu += step.cpu.unwrap_or(step.own_length());
        self.processor.preempted += step.preempted.min(step.length);
        self.processor.idle += step.idle().unwrap_or_default();
        if step.preempted > Span::ZERO && self.own_lengths.is_none() {
            self.own_lengths = Some(self.lengths.clone());
        }
    }

    pub fn add_crossing(&mut self, length: Span) {
        self.link_crossings += 1;
        self.on_link += length;
    }

    pub fn count(&self) -> u64 {
        self.lengths.count()
    }

    pub fn instants(&self) -> u64 {
        self.instants
    }

    pub fn own_lengths(&self) -> &Histogram {
        self.own_lengths.as_ref().unwrap_or(&self.lengths)
    }

    /// `None` if none of its steps was measured.
    pub fn processor(&self) -> Option<ProcessorTime> {
        self.is_measured.then_some(self.processor)
    }

    pub fn initializing(&self) -> Span {
        self.initializing
    }

    /// The longest step, but for a first one that has others after it.
    pub fn longest_usual(&self) -> Span {
        if self.count() > 1 { self.longest_after_first } else { self.first }
    }

    /// The first step is start-up, and like no other. Time in the run queue is left out.
    pub fn typical(&self) -> Span {
        let stepping = (self.total - self.initializing - self.processor.preempted).max(self.first);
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
        let late = (self.total - self.processor.preempted - half).per(self.count() - steps / 2);
        let is_longer = |later: Span, earlier: Span| later > earlier * GROWTH_PER_STRETCH;
        // The median keeps a few slow steps from passing for a trend.
        let grows = is_longer(middle, early) && is_longer(late, middle) && is_longer(self.lengths.median(), early);
        (grows && late > early * GROWTH_IN_ALL).then_some([early, late])
    }

    pub fn has_spike(&self) -> bool {
        self.count() > 2 && self.longest.own_length() > self.mean_of_rest() * SLOW_FACTOR
    }

    /// To the hub and back.
    pub fn round_trip(&self) -> Span {
        (self.on_link + self.on_link).per(self.link_crossings)
    }
}

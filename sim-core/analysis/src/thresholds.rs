//! Every number at which the analysis changes its mind, with the reason for it.
//!
//! Sizes that only bound memory or time stay beside the code that they bound, unless a user can notice them.

use std::ops::{Div, Mul};

use clockscope_trace::time::Span;

/// So many times a length, or such a share of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Factor(pub f64);

impl Mul<Factor> for Span {
    type Output = Self;

    #[inline]
    fn mul(self, factor: Factor) -> Self {
        // `round` is a call on most processors, and this is done for every record.
        let product = self.0 as f64 * factor.0;
        Self((product + 0.5_f64.copysign(product)) as i64)
    }
}

impl Div<Factor> for Span {
    type Output = Self;

    fn div(self, factor: Factor) -> Self {
        self * Factor(1.0 / factor.0)
    }
}

impl Factor {
    /// Whether `part` is at least this share of `whole`.
    pub fn is_reached(self, part: impl Into<u64>, whole: impl Into<u64>) -> bool {
        part.into() as f64 >= whole.into() as f64 * self.0
    }

    /// Whether `part` is more than this share of `whole`.
    pub fn is_exceeded(self, part: u64, whole: u64) -> bool {
        part as f64 > whole as f64 * self.0
    }
}

/// More than this share is "most of it".
pub(crate) const MOST: Factor = Factor(0.5);

/// Who waited for whom.
pub(crate) mod graph {
    use super::{Factor, Span};

    /// So many grants must agree before an order that chance could give is believed.
    pub const CONVINCING_GRANTS: u32 = 4;
    /// Only so many of the busiest lanes are tried, pair by pair, as something that another waits for.
    pub const LANES_TRIED: usize = 24;
    /// Only so many pairs are tried for a lookahead in one piece.
    pub const PAIRS_TRIED: usize = 1024;
    /// Waking a thread takes this long, so a shorter gap before a grant needs no explaining.
    pub const SHORTEST_WAIT: Span = Span(100_000);
    /// A broker or a local link hands the clock over within this. A longer gap that ends with another's step is a wait.
    pub const USUAL_HANDOVER: Span = Span::MILLISECOND;
    /// Even on a busy machine a handover seldom takes longer, so a longer gap is not put down to coordination.
    pub const LONGEST_HANDOVER: Span = Span::millis(10);
    /// A grant follows a step promptly if what lies between them is at most this share of the step, and of the wait.
    pub const PROMPT_SHARE: Factor = Factor(0.25);
    /// Chance ends a quarter of all waits promptly, so far more of a lane's unexplained waits must end so.
    pub const WAITS_ENDED_BY_ANYONE: Factor = Factor(0.6);
    /// A lane may wait for a few others, each of which ends a part of those waits.
    pub const WAITS_ENDED_BY_ONE: Factor = Factor(0.1);
    /// A lookahead is believed if it foretells the end of this share of the waits.
    pub const LOOKAHEAD_AGREES: Factor = Factor(0.75);
    /// A step that was kept off the processor for this long, with no time on it measured, was suspended.
    pub const SUSPENDED: Span = Span::SECOND;
    /// A step waited for a held lane if it outlasted a hold of this length. Strict timing's holds are mostly shorter.
    pub const HELD_UP: Span = Span::millis(100);
    /// And if it was idle for this share of the hold.
    pub const IDLE_THROUGH_HOLD: Factor = Factor(0.9);
    /// A read blocked if the time since the sending is under this share of the time since the reader last stirred.
    pub const BLOCKING_READ: Factor = Factor(0.1);
}

/// Whether a run keeps to real time, and whether it was late.
pub(crate) mod pacing {
    use super::{Factor, Span};

    /// Fewer ticks than this prove nothing.
    pub const ENOUGH_TICKS: usize = 12;
    /// Waits that make up for the work's ups and downs need more ticks to show.
    pub const TICKS_TO_MAKE_UP: usize = 24;
    /// Jitter needs this many ticks to add up beyond doubt.
    pub const TICKS_TO_STRAY: usize = 96;
    /// A speed this near to a round one is that one, since a paced run keeps time far better than steady work does.
    pub const NEAR_ROUND_SPEED: f64 = 0.004;
    /// A paced run is idle for at least this share of each period.
    pub const LEAST_IDLE: f64 = 0.02;
    /// A lane that is off the processor for less than this share of its steps does not sleep in them.
    pub const LEAST_SLEEP: Factor = Factor(0.05);
    /// Ticks at real time lie within this share of a period of their line.
    pub const OFF_REAL_TIME: f64 = 0.1;
    /// Where waits make up for the work, the ticks vary at most this much as either does.
    pub const MADE_UP_JITTER: f64 = 0.25;
    /// Where waits follow uneven steps of time, the ticks vary at most this much as the waits do.
    pub const FOLLOWED_JITTER: f64 = 0.1;
    /// Over many ticks, a paced run strays no more than this many times as far as over one.
    pub const STAYS_ON_LINE: f64 = 1.5;
    /// Jitter that grows this many times over has added up, as it does where nothing holds a run to a line.
    pub const STRAYS_FROM_LINE: f64 = 2.5;
    /// A lane whose work after its due time is more than this share of its step did not sleep in that step.
    pub const WORK_AFTER_SLEEP: f64 = 0.98;
    /// A run that misses more than this share of its deadlines at an odd speed only happens to average that speed.
    pub const MISSED_AT_ODD_SPEED: Factor = Factor(0.125);
    /// A machine that is not a real-time system is late by this much all the time.
    pub const USUAL_LATENESS: Span = Span::MILLISECOND;
    /// Lateness under this share of a step harms no one.
    pub const HARMLESS_LATENESS: Factor = Factor(0.05);
    /// A busy machine makes any program this late now and then.
    pub const MACHINE_HICCUP: Span = Span::millis(10);
    /// So many misses by one lane, or so many advances in a row that each fall further behind, are no accident.
    pub const REPEATED_MISSES: u64 = 3;
}

/// Steps that take many times their lane's usual.
pub(crate) mod slow {
    use super::{Factor, Span};

    /// A slow step takes this many times its lane's median.
    pub const SLOW_FACTOR: Factor = Factor(4.0);
    /// It also takes this many times what the lane takes on a bad day, so that a long tail is not a spike.
    pub const APART_FACTOR: Factor = Factor(3.0);
    /// At this many times the usual, a step is a spike beyond doubt.
    pub const SPIKE_FACTOR: Factor = Factor(20.0);
    /// A busy machine takes this long from any step now and then.
    pub const MACHINE_JITTER: Span = Span::millis(15);
    /// It can take this long from a step that is long enough to be interrupted several times.
    pub const LONG_STEP_JITTER: Span = Span::millis(45);
    /// A machine is busy if steps stand in the run queue for more than this share of the time that they run.
    pub const BUSY_MACHINE: Factor = Factor(0.1);
    /// There, a step can wait this long for a process or a thread that stands in the run queue.
    pub const BUSY_MACHINE_WAIT: Span = Span::millis(250);
    /// A step under this length need not be measured, and is then taken to have computed throughout.
    pub const UNMEASURED_STEP: Span = Span::millis(2);
    /// No sleep is much shorter than this, so only a longer step may hide one.
    pub const SHORTEST_SLEEP: Span = Span(100_000);
    /// A lane's processor time is not given if more than this share of its work may hide sleep.
    pub const MOST_UNMEASURED: Factor = Factor(0.1);
    /// No shorter step is looked at.
    pub const SHORTEST_SPIKE: Span = Span::MILLISECOND;
    /// Spikes no longer than the machine's jitter count only if they are this share of the run.
    pub const SHORT_SPIKES_SHARE: Factor = Factor(0.25);
    /// And only if they add up to this, which is the least that a person notices.
    pub const SHORT_SPIKES_TOTAL: Span = Span::millis(50);
    /// The machine strikes at random and for any length, so spikes within this share of one length are the program's.
    pub const ALIKE_LENGTHS: Factor = Factor(0.1);
    /// Unless they are no longer than this, for which the system runs one other program.
    pub const TIME_SLICE: Span = Span::millis(5);
    /// So many spikes must be alike, or evenly spaced, to rule chance out.
    pub const ALIKE_SPIKES: u64 = 6;
    /// Slow steps are rare: at most one in so many. More are the lane's way of working.
    pub const RARE: u64 = 12;
    /// Spikes beyond doubt may come this often.
    pub const RARE_SPIKES: u64 = 8;
    /// With fewer steps than `RARE`, this many show a habit, from which only a spike beyond doubt stands out.
    pub const LEAST_STEPS: u64 = 5;
    /// A group of slow steps stands apart if at most this share as many lie just below it.
    pub const NEAR_GROUP: Factor = Factor(0.125);
    /// Slow steps that cost this share of the run are a warning.
    pub const WARNING_SHARE: Factor = Factor(0.02);
    /// Steps keep growing if each stretch of the run has them this much longer than the one before.
    pub const GROWTH_PER_STRETCH: Factor = Factor(4.0 / 3.0);
    /// And if the last has them this much longer than the first.
    pub const GROWTH_IN_ALL: Factor = Factor(2.5);
}

/// What to speed up first.
pub(crate) mod bottleneck {
    use super::{Factor, Span};

    /// Where a handover takes less than this, the probe's own few microseconds may be much of it.
    pub const SHORT_HANDOVER: Span = Span(20_000);
    /// A gain under this share of the run is not worth a name.
    pub const WORTHWHILE_GAIN: Factor = Factor(0.1);
    /// Gains within this many percent of the largest are as large. Steps that vary much can double it.
    pub const NEAR_PERCENT: f64 = 12.0;
    /// More lanes than this are not "a few" that tie.
    pub const MOST_IN_A_TIE: usize = 8;
    /// Lanes hold each other's gain back if together they gain this many times the sum of their gains alone.
    pub const TOGETHER_FACTOR: Factor = Factor(1.5);
    /// One more lane belongs to a tie if it multiplies the gain by this.
    pub const WIDER_TIE_FACTOR: Factor = Factor(2.0);
    /// A lane that gains less than this share of the run alone is a bystander in a tie of lanes that take turns.
    pub const BYSTANDER_GAIN: Factor = Factor(0.02);
    /// With this share of the run unexplained, a wait that is not seen could outweigh any lane.
    pub const TOO_MUCH_UNEXPLAINED: Factor = Factor(0.25);
    /// Work beyond this many times its time on the critical path is said to be partly off it.
    pub const OFF_PATH_FACTOR: Factor = Factor(1.125);
    /// A lane that gains less than this share of its time on the path only comes last among equals.
    pub const LAST_AMONG_EQUALS: Factor = Factor(0.125);
    /// A lane with this share of all steps sets their number.
    pub const NEARLY_ALL_STEPS: Factor = Factor(0.9);
    /// A lane that is granted each of its times this often, on average, iterates.
    pub const ITERATES: Factor = Factor(2.5);
    /// Time in the run queue is worth a sentence from this share of a lane's work.
    pub const NOTABLY_PREEMPTED: Factor = Factor(0.25);
    /// A lane is the bottleneck for as long as it has more than this share of the path.
    pub const INTERVAL_SHARE: Factor = Factor(0.4);
    /// Each change of bottleneck must explain this share of the run.
    pub const CHANGE_COST: Factor = Factor(0.025);
    /// A bottleneck that changes hands more often than this is not told as moving.
    pub const MOST_INTERVALS: usize = 4;
    /// An interval of fewer steps is a few slow ones.
    pub const LEAST_INTERVAL_STEPS: u64 = 8;
    /// An interval under this share of the run is not worth telling.
    pub const LEAST_INTERVAL: Factor = Factor(1.0 / 12.0);
    /// Steps within this factor of each other are of one sort, when an interval's ends are dated.
    pub const LIKE_STEPS: Factor = Factor(3.0);
}

/// Telling a run that hung from a log that was cut.
pub(crate) mod endings {
    use super::{Factor, Span};

    /// A step is overdue at this many times its lane's longest.
    pub const OVERDUE: Factor = Factor(4.0);
    /// This is enough when everyone else has come to a stop behind it.
    pub const OVERDUE_AT_STANDSTILL: Factor = Factor(1.5);
    /// A busy machine can keep any lane silent for less than this.
    pub const LEAST_SILENCE: Span = Span::millis(20);
    /// A shorter silence counts if it is this share of the whole run.
    pub const LONG_FOR_THE_RUN: Factor = Factor(0.4);
    /// While records still come, or where a lane has shown no habit, no step is overdue before this.
    pub const PATIENCE: Span = Span::millis(2000);
    /// So many steps show how long a lane's steps take.
    pub const STEPS_FOR_HABIT: u64 = 3;
    /// A lane that dies this long into an unusually long step had probably hung.
    pub const HUNG_BEFORE_DYING: Span = Span::SECOND;
    /// A log with this share of its lines unread is a warning. Less may be a program's own output among them.
    pub const NEARLY_ALL_UNREAD: Factor = Factor(0.8);
    /// Two runs that both finish did the same job if one gets at least this share as far as the other.
    pub const LIKE_REACH: Factor = Factor(0.75);
    /// A livelock repeats an instant this many times as often as its lane ever did.
    pub const REPEATS_BEYOND_USUAL: u64 = 8;
    /// And at least this often, since iterating a few times is healthy.
    pub const LEAST_REPEATS: u64 = 20;
    /// Or this often, where fewer than `INSTANTS_FOR_HABIT` instants came before.
    pub const LEAST_REPEATS_WITH_NO_HABIT: u64 = 100;
    pub const INSTANTS_FOR_HABIT: u64 = 3;
    /// Events come in bursts more often than grants do, so this many times as many are needed.
    pub const REPEATS_FOR_EVENTS: u64 = 50;
}

/// Clocks that jump, or part from each other.
pub(crate) mod clocks {
    use super::{Factor, Span};

    /// More leaps than this are the lane's way of life.
    pub const FEW_LEAPS: usize = 4;
    /// So many usual steps make a leap.
    pub const LEAP: Factor = Factor(32.0);
    /// A regular lane has at most one odd step in so many.
    pub const REGULAR: u64 = 20;
    /// A step within this share of the usual one is not odd.
    pub const USUAL_STRIDE: Factor = Factor(0.25);
    /// A leap within this share of the pause before it is that pause.
    pub const LIKE_THE_PAUSE: Factor = Factor(0.1);
    /// Fewer exchanges than this show no trend.
    pub const ENOUGH_MEETINGS: u64 = 6;
    /// A gap keeps growing if it has gone back by at most this share of its growth.
    pub const GOES_BACK: Factor = Factor(0.125);
    /// And if no one move makes more than this share of that growth.
    pub const ONE_MOVE: Factor = Factor(2.0 / 3.0);
    /// Clocks whose first gap is one small move, of less than this share of the growth, began together.
    pub const SMALL_MOVE: Factor = Factor(0.25);
    /// A gap that moves by less than this share of a step comes of rounding.
    pub const ROUNDED_STEP: Factor = Factor(0.01);
    /// The same for lanes that are called strictly in turn, where two rates would make one of them miss a turn.
    /// 33 ms for 1/30 s is 1% off, and 8 ms for 1/120 s is 4%.
    pub const ROUNDED_STEP_IN_TURN: Factor = Factor(0.1);
    /// With more messages than this unread, the reader is falling behind, which is another fault.
    pub const UNREAD_IN_STEP: i64 = 2;
    /// One that calls another, and counts this many times faster or slower, may just count in another unit.
    pub const OTHER_UNIT: f64 = 2.5;
    /// The same where one of them seems to count its steps.
    pub const OTHER_THAN_STEPS: f64 = 1.1;
    /// Each tick of a period such as 30 Hz is rounded on its own, so equal steps differ by this.
    pub const TICK_ROUNDING: Span = Span(2);
}

/// Messages that are old when read.
pub(crate) mod messages {
    use super::Factor;

    /// Fewer reads than this show no habit.
    pub const ENOUGH_READS: u64 = 3;
    /// A message that is usually this many of the longest steps old stands in a queue.
    pub const BACKLOG_STEPS: Factor = Factor(3.0);
    /// A sender whose messages are at most this many of its steps apart sends at every step.
    pub const EVERY_STEP: Factor = Factor(1.5);
    /// So does one that sends at this share of its steps.
    pub const MOST_STEPS: Factor = Factor(2.0 / 3.0);
    /// Lockstep makes a message one of its sender's steps old, give or take this much.
    pub const ONE_STEP_OLD: Factor = Factor(1.05);
    /// A wait for the reader's next step matters from this share of that step.
    pub const NOTABLE_WAIT: Factor = Factor(0.2);
    /// A message that is sent only once is old at this share of the run.
    pub const OLD_FOR_THE_RUN: Factor = Factor(0.1);
}

/// Values, and calls to a simulator.
pub(crate) mod flows {
    use super::Factor;

    /// Fewer values than this show no habit.
    pub const ENOUGH_VALUES: u64 = 5;
    /// A habit may have exceptions, as at the start and the end.
    pub const NEARLY_ALL: Factor = Factor(0.9);
    /// HELICS's "no value" is -1e49, and nothing that is measured comes near that.
    pub const MADE_OF_NO_VALUE: f64 = 1e40;
    /// Fewer round trips a step than this are hardly worth a subscription.
    pub const TRIPS_A_STEP: u64 = 5;
    /// Round trips are worth a note from this share of the stepping.
    pub const NOTABLE_TRIPS: Factor = Factor(0.25);
    /// So many a step, if they take most of the time, are one for each thing in the scene, and grow with it.
    pub const STORM_OF_TRIPS: u64 = 50;
}

/// Lanes that do not get the steps that they ask for.
pub(crate) mod asking {
    use super::Factor;

    /// A lane must be woken early this often to show a habit.
    pub const ENOUGH_STEPS: u64 = 5;
    /// A length is a step if so many fit into the run. A longer one is a way to wait for input.
    pub const STEPS_IN_A_RUN: Factor = Factor(3.0);
    /// A few calls that move nothing are how a caller settles an event.
    pub const ENOUGH_IDLE_CALLS: u64 = 10;
}

/// What should be regular.
pub(crate) mod rhythm {
    use super::{Factor, Span};

    /// Fewer beats than this show no period.
    pub const ENOUGH_BEATS: u64 = 20;
    /// With more long gaps than this share, the period is simply no whole number of ticks.
    pub const FEW_SLIPS: Factor = Factor(0.15);
    /// Gaps are steady if the long ones are at most this many times the short ones.
    pub const STEADY: Factor = Factor(1.25);
    /// And unsteady from this many times.
    pub const UNSTEADY: Factor = Factor(1.4);
    /// This share of the shortest gaps, and of the longest, is left out as chance.
    pub const TAIL: f64 = 0.08;
    /// Reading a clock that ticks makes a gap one tick shorter or longer.
    pub const JITTER_TICKS: Factor = Factor(2.1);
    /// An operating system's timers do not keep a shorter period.
    pub const QUICKEST_TIMER: Span = Span::MILLISECOND;
    /// A timer must have gone off this often with nothing else happening.
    pub const TIMER_BEATS: u64 = 100;
    /// And that must have lasted this many times as long as all that came before.
    pub const IDLE_TAIL: Factor = Factor(5.0);
}

/// Samples of the stack.
pub(crate) mod functions {
    use super::{Factor, Span};

    /// Less time between steps than this has too few samples to name a function.
    pub const LEAST_BETWEEN_STEPS: Span = Span::millis(100);
    /// A function with less than this share of the samples is one among many, and is not named.
    pub const LEAST_SHARE: Factor = Factor(0.2);
    /// Samples that cover less than this share of the work do not speak for it.
    pub const LEAST_COVERED: Factor = Factor(0.25);
    /// With fewer samples than this, one step says too little about itself.
    pub const SAMPLES_FOR_A_STEP: usize = 8;
}

pub(crate) mod queues {
    use super::Factor;

    /// A queue that copes is seldom longer than this.
    pub const LONG_QUEUE: u64 = 20;
    /// It falls behind for good if this share of those that have joined it still wait.
    pub const LEFT_WAITING: Factor = Factor(0.2);
}

pub(crate) mod own_pace {
    use super::Factor;

    /// A run that should have taken this many times as long is not paced at all.
    pub const FAR_AHEAD: Factor = Factor(1.5);
    /// A run that waited for the real clock for more than this share of its time is paced.
    pub const SLIGHTLY_PACED: Factor = Factor(0.1);
    /// A run that takes this many times as long as it should has lost more than a late start would cost.
    pub const STEADILY_BEHIND: Factor = Factor(1.02);
    /// A turn of over this many periods waits for something else than the end of its period.
    pub const OVERSLEEP: Factor = Factor(1.5);
}

//! A few steps that cost many times their lane's usual, and that the run waited for.
//!
//! Time in the run queue is taken out of every step first. Where that was not measured, a spike that is no longer than
//! a busy machine makes them must show in some other way that it is the program's.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Kinds, Lane, Pos, Record, RecordView, Word};
use rustc_hash::FxHashMap;

use super::detector::{Before, Detector};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::functions::HotFunction;
use crate::thresholds::MOST;
use crate::thresholds::slow::{
    ALIKE_LENGTHS, ALIKE_SPIKES, APART_FACTOR, BUSY_MACHINE_WAIT, LEAST_STEPS, LONG_STEP_JITTER, MACHINE_JITTER,
    NEAR_GROUP, RARE, RARE_SPIKES, SHORT_SPIKES_SHARE, SHORT_SPIKES_TOTAL, SHORTEST_SPIKE, SLOW_FACTOR, SPIKE_FACTOR,
    TIME_SLICE, WARNING_SHARE,
};
use crate::totals::Totals;
use crate::{Histogram, Step, StepSort};

/// So many slow steps are looked at one by one. More must stand apart from the rest as a group.
const FEW: usize = 16;

#[derive(Clone)]
pub(super) struct Numbered {
    pub step: Step,
    /// Its place among its lane's steps.
    number: u64,
    /// What its samples stand for.
    stacks: Vec<(Word, Span)>,
}

#[derive(Clone, Default)]
pub(super) struct SlowSteps {
    /// Each lane's slowest steps, the slowest first.
    slowest: FxHashMap<Lane, Vec<Numbered>>,
    /// The samples of the step that each lane is in.
    sampled: FxHashMap<Lane, FxHashMap<Word, Span>>,
}

pub(super) struct SlowStep {
    pub worst: Step,
    /// The slowest of them, in their order.
    pub listed: Vec<Numbered>,
    pub count: u64,
    pub mean: Span,
    pub usual: Span,
    /// They come once in so many steps.
    pub one_in: u64,
    pub lost: Span,
    pub function: Option<HotFunction>,
    /// Whether a busy machine could have done the same.
    pub may_be_the_machine: bool,
    severity: Severity,
}

impl Detector for SlowSteps {
    const READS: Kinds = Kinds::of(&[Kind::Sample]);

    fn fold(&mut self, _: Pos, record: &Record, _: Before<'_>) {
        if let RecordView::Sample { stack, takes } = record.view() {
            *self.sampled.entry(record.lane).or_default().entry(stack).or_default() += takes.max(Span::ZERO);
        }
    }

    #[inline]
    fn fold_step(&mut self, step: &Step, end: &Record, totals: &Totals) {
        let length = step.own_length();
        if length >= SHORTEST_SPIKE
            && (length >= MACHINE_JITTER || length >= totals[step.lane].steps.lengths.min() * SLOW_FACTOR)
            && !matches!(step.sort, StepSort::Initializing | StepSort::Closing)
            && (end.kind != Kind::Leave || totals.master_clock)
        {
            self.keep(step, totals);
        }
        if !self.sampled.is_empty() {
            self.sampled.remove(&step.lane);
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let lanes = ranked(&self.slowest, |slowest| slowest.first().map(|first| first.step.own_length()));
        let is_busy = context.is_machine_busy();
        let found = lanes.into_iter().filter_map(|(lane, slowest)| diagnose(context, *lane, slowest, is_busy));
        found.map(|slow| context.conclude(&slow)).collect()
    }
}

impl SlowSteps {
    #[cold]
    fn keep(&mut self, step: &Step, totals: &Totals) {
        // A grant of time 0 is often a formality, and the step after it the first real one.
        let lane = &totals[step.lane];
        if lane.steps.count() <= if lane.first_time == SimTime::ZERO && !totals.master_clock { 2 } else { 1 } {
            return;
        }
        // A script that starts a simulator anew is starting up again.
        if step.sort == StepSort::BetweenCalls && totals.last_join > step.record {
            return;
        }
        let slowest = self.slowest.entry(step.lane).or_default();
        let place = slowest.partition_point(|slower| slower.step.own_length() >= step.own_length());
        if place <= FEW {
            let stacks = self.sampled.remove(&step.lane).into_iter().flatten().collect();
            slowest.insert(place, Numbered { step: *step, number: lane.steps.count(), stacks });
            slowest.truncate(FEW + 1);
        }
    }
}

/// The least length of a group of over [`FEW`] steps with next to nothing below it, as a long tail never has.
fn group_apart(lengths: &Histogram, slowest: &[Numbered]) -> Option<Span> {
    let mut floor = slowest.get(FEW)?.step.own_length();
    while floor >= SHORTEST_SPIKE {
        let ((above, _), (near, _)) = (lengths.at_least(floor), lengths.at_least(floor / APART_FACTOR));
        if above > lengths.count() / rarity(floor, lengths.median()) {
            return None;
        }
        if !NEAR_GROUP.is_exceeded(near - above, above) {
            return Some(floor);
        }
        floor = floor - floor.per(8);
    }
    None
}

/// Steps of this length are slow only if at most one in so many has it.
fn rarity(length: Span, usual: Span) -> u64 {
    if length >= usual * SPIKE_FACTOR { RARE_SPIKES } else { RARE }
}

/// Whether they come at multiples of one number of steps, as chance would not have it.
fn are_evenly_spaced(in_order: &[Numbered]) -> bool {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let period = in_order.windows(2).map(|pair| pair[1].number.abs_diff(pair[0].number)).fold(0, gcd);
    in_order.len() as u64 >= ALIKE_SPIKES && period >= RARE_SPIKES
}

fn diagnose(context: &Context<'_>, lane: Lane, slowest: &[Numbered], is_machine_busy: bool) -> Option<SlowStep> {
    let (figures, steps) = (context.figures?, &context.totals[lane].steps);
    let (lengths, legs) = (steps.own_lengths(), figures.long_legs.get(&lane)?);
    let (usual, group) = (lengths.median(), group_apart(lengths, slowest));
    // What it takes on a bad day: the longest step once the few, and the first, are left out.
    let high = |length: Span| {
        let few = (lengths.count() / rarity(length, usual)).clamp(1, FEW as u64);
        group.map_or(lengths.quantile(1.0 - (few + 1) as f64 / lengths.count() as f64), |floor| floor / APART_FACTOR)
    };
    let stands_out = |one: &&Numbered| {
        let length = one.step.own_length();
        let factor = if lengths.count() >= RARE { SLOW_FACTOR } else { SPIKE_FACTOR };
        length >= usual * factor && length / APART_FACTOR >= high(length)
    };
    let was_waited_for = |one: &&Numbered| {
        let within = legs.iter().filter(|leg| one.step.began < leg.end.wall && leg.end.wall <= one.step.ended);
        within.fold(Span::ZERO, |sum, leg| sum + leg.length) >= one.step.length * MOST
    };
    let is_beyond_jitter = |one: &Numbered| {
        let length = one.step.own_length();
        length - usual >= if length >= usual * SPIKE_FACTOR { MACHINE_JITTER } else { LONG_STEP_JITTER }
    };
    let mut listed: Vec<Numbered> = slowest.iter().filter(stands_out).filter(was_waited_for).cloned().collect();
    let worst = listed.first().filter(|_| lengths.count() >= LEAST_STEPS)?.step;
    let long = listed.iter().filter(|one| is_beyond_jitter(one)).count();
    let are_short = long == 0 || group.is_some() && long <= FEW / 2;
    if !are_short {
        listed.retain(is_beyond_jitter);
    }
    let (count, sum) = match group {
        // The slowest speak for the group, in whether the run waited for it.
        Some(floor) if listed.len() > FEW / 2 => lengths.at_least(floor - floor.per(2)),
        _ => (listed.len() as u64, listed.iter().fold(Span::ZERO, |sum, one| sum + one.step.own_length())),
    };
    // A script that does its own work once for each round of calls does nothing unusual.
    if count > (steps.instants() / RARE_SPIKES).max(1) && steps.instants() < lengths.count() {
        return None;
    }
    listed.sort_by_key(|one| one.number);
    let (mean, running) = (sum.per(count), context.wall() - figures.startup);
    let lost = (sum - Span(usual.0.saturating_mul(count as i64))).min(figures.share(lane).critical);
    let are_alike = || {
        let alike = lengths.count_between(mean - mean * ALIKE_LENGTHS, mean + mean * ALIKE_LENGTHS);
        alike >= ALIKE_SPIKES.max(count - count / 4) && mean > TIME_SLICE
    };
    let is_known = context.totals.master_clock || worst.cpu.is_some() || are_evenly_spaced(&listed) || are_alike();
    // A step that waits for another process or thread also waits while that one stands in the run queue.
    // It does so again at each round trip.
    let may_be_trips = || context.detectors.callers.of(lane).is_some_and(|trips| trips.all.takes >= lost);
    let waits_on_busy_machine = is_machine_busy
        && (worst.own_length() < BUSY_MACHINE_WAIT || may_be_trips())
        && worst.idle().is_none_or(|idle| idle > worst.own_length() * MOST)
        && !are_evenly_spaced(&listed);
    let may_be_the_machine = waits_on_busy_machine || are_short && long == 0 && !is_known;
    let matters = match long {
        0 => lost >= running * SHORT_SPIKES_SHARE && lost >= SHORT_SPIKES_TOTAL,
        _ => lost >= running * WARNING_SHARE,
    };
    let is_spike = worst.own_length() >= (high(worst.own_length()) * SPIKE_FACTOR).max(LONG_STEP_JITTER);
    let severity = match matters {
        true if !may_be_the_machine => Severity::Warning,
        _ if matters || is_spike => Severity::Note,
        _ => return None,
    };
    let one_in = (lengths.count() + count / 2) / count.max(1);
    let listed_time = listed.iter().fold(Span::ZERO, |sum, one| sum + one.step.own_length());
    let function =
        HotFunction::of(listed.iter().flat_map(|one| one.stacks.iter().copied()), listed_time, false, context.names);
    Some(SlowStep { worst, listed, count, mean, usual, one_in, lost, function, may_be_the_machine, severity })
}

impl Diagnosis for SlowStep {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::SlowStep, self.severity, self.worst.record)
            .about([self.worst.lane])
            .at(self.worst.time)
            .counted(self.count)
            .figure("longest_ns", self.worst.own_length())
            .in_function(self.function.as_ref())
            .figure("mean_ns", self.mean)
            .figure("median_step_ns", self.usual)
            .figure("lost_ns", self.lost)
            .figure_if("cpu_ns", self.worst.cpu)
    }
}

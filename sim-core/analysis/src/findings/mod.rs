//! What is wrong with a run, in the user's names and numbers, and what would change it.
//!
//! Each [`Detector`] has a file of its own, and a line in the table here. What it finds is a [`Diagnosis`](diagnosis::Diagnosis),
//! which is data, and the file of the same name in [`wording`] makes the sentences.

mod bad_value;
mod beats;
mod bottleneck;
mod claims;
mod complaints;
mod connections;
mod coverage;
mod deadlines;
mod detector;
mod diagnosis;
mod diverge;
mod drift;
mod finding;
mod incidents;
mod irregular;
mod jumps;
mod lag;
mod leak;
mod livelock;
mod messages;
mod never_ends;
mod not_as_asked;
mod own_pace;
mod queues;
mod setup;
mod silence;
mod slow_step;
mod stall;
mod stamps;
mod trips;
mod unconnected;
mod unread;
mod wording;

use std::cmp::Reverse;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Lane, Names, Origin, Outcome, Pos, Record, Traits, Word};

pub(crate) use self::coverage::coverage;
pub(crate) use self::detector::Before;
use self::detector::{Detector, Runs};
pub use self::finding::{Figure, Finding, FindingKind, Remedy, Severity};
use crate::blame::{Figures, GraphFold, Share};
use crate::functions::{HotFunction, StackTime};
use crate::holding::Holding;
use crate::instances::Instances;
use crate::thresholds::bottleneck::NOTABLY_PREEMPTED;
use crate::thresholds::slow::BUSY_MACHINE;
use crate::totals::Totals;
use crate::{Connection, Histogram, Step};

/// What a run's last record says.
#[derive(Clone, Copy)]
pub(crate) struct EndRecord {
    pub record: Pos,
    pub time: SimTime,
    pub outcome: Outcome,
    pub reason: Word,
    pub by: Option<Lane>,
    pub is_as_expected: bool,
}

/// What every detector may read once the records are folded.
pub(crate) struct Context<'a> {
    pub names: &'a Names,
    pub origin: &'a Origin,
    pub records: u64,
    pub traits: Traits,
    pub totals: &'a Totals,
    pub holding: &'a Holding,
    pub graph: &'a GraphFold,
    pub detectors: &'a Detectors,
    /// `None` if the trace has no wall time or no turns.
    pub figures: Option<&'a Figures>,
    pub end: Option<EndRecord>,
    /// Whether it is a log that is still being written.
    pub is_growing: bool,
}

impl Context<'_> {
    pub fn outcome(&self) -> Outcome {
        self.end.map_or(Outcome::Open, |end| end.outcome)
    }

    /// How old a lane's stamped events were, if the trace can tell.
    pub fn ages(&self, lane: Lane) -> Option<&Histogram> {
        self.detectors.stamps.ages(lane)
    }

    pub fn has_ages(&self) -> bool {
        self.detectors.stamps.are_told(self)
    }

    /// In the order in which they were first used.
    pub fn connections(&self) -> Vec<Connection> {
        let mut rows = self.detectors.connections.table(self);
        rows.extend(self.detectors.claims.table(self));
        rows.sort_by_key(|row| row.record);
        rows
    }

    fn clocks(&self) -> &jumps::Clocks {
        &self.detectors.clocks
    }

    pub fn share(&self, lane: Lane) -> Share {
        self.figures.map(|figures| figures.share(lane)).unwrap_or_default()
    }

    pub fn instances(&self) -> &Instances {
        &self.graph.instances
    }

    pub fn counts_steps(&self) -> bool {
        self.traits.contains(Traits::COUNTS_STEPS)
    }

    /// For how long the user held the run.
    pub fn held(&self) -> Span {
        self.figures.map_or(Span::ZERO, |figures| figures.held)
    }

    /// The run's wall time, less the time for which it was held.
    fn wall(&self) -> Span {
        self.totals.wall - WallTime::ZERO - self.held()
    }

    /// A lane's time in steps, less what was found to be a real-time sleep or closing down.
    pub fn work(&self, lane: Lane) -> Span {
        let share = self.share(lane);
        // What a script does after its last call was never counted as a step, though the path may have a round of it.
        let closing = if self.totals[lane].grants > 0 { share.closing } else { Span::ZERO };
        let least = if self.totals[lane].grants > 0 { Span::ZERO } else { share.critical };
        (self.totals.busy(lane) - share.slept - closing).max(least)
    }

    /// What halving the work of all the lane's instances would save.
    fn set_gain(&self, lane: Lane) -> Span {
        self.share(self.instances().first_of(lane)).set_gain.saved
    }

    /// How long the run waited for any of the lane's instances.
    fn set_critical(&self, lane: Lane) -> Span {
        self.instances().lanes_of(lane).iter().fold(Span::ZERO, |sum, lane| sum + self.share(*lane).critical)
    }

    /// The stacks that these lanes were sampled in.
    pub fn stacks(&self, lanes: &[Lane]) -> impl Iterator<Item = (Word, StackTime)> {
        let of_lane =
            |lane: &Lane| self.figures.map(|figures| figures.stacks.range((*lane, Word(0))..=(*lane, Word(u32::MAX))));
        lanes.iter().filter_map(of_lane).flatten().map(|((_, stack), time)| (*stack, *time))
    }

    /// The function that has most of some `part` of the samples of a lane's instances, which were drawn from `whole`.
    fn hot_function(&self, lane: Lane, part: fn(StackTime) -> Span, whole: Span) -> Option<HotFunction> {
        let stacks = self.stacks(self.instances().lanes_of(lane));
        let is_called = self.totals[lane].caller.is_some();
        HotFunction::of(stacks.map(|(stack, time)| (stack, part(time))), whole, is_called, self.names)
    }

    /// The steps of all the lane's instances.
    fn set_lengths(&self, lane: Lane) -> Histogram {
        let mut lengths = Histogram::default();
        self.instances().lanes_of(lane).iter().for_each(|lane| lengths.merge(&self.totals[*lane].steps.lengths));
        lengths
    }

    /// Whether these lanes spent a notable share of their steps waiting for a processor.
    fn is_notably_preempted(&self, lanes: &[Lane]) -> bool {
        let (mut work, mut preempted) = (Span::ZERO, Span::ZERO);
        for lane in lanes {
            work += self.work(*lane);
            preempted += self.totals[*lane].steps.processor().unwrap_or_default().preempted;
        }
        preempted > work * NOTABLY_PREEMPTED
    }

    /// Whether the steps that were measured stood in the run queue for a notable share of their time on the processor.
    fn is_machine_busy(&self) -> bool {
        let (mut cpu, mut preempted) = (Span::ZERO, Span::ZERO);
        for time in self.names.participants().filter_map(|lane| self.totals[lane].steps.processor()) {
            cpu += time.cpu;
            preempted += time.preempted;
        }
        preempted > cpu * BUSY_MACHINE
    }
}

macro_rules! detectors {
    ($($name:ident: $detector:ty,)*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Detectors {
            $($name: $detector,)*
        }

        impl Detectors {
            #[inline(always)]
            pub fn fold(&mut self, pos: Pos, record: Record, before: Before<'_>) {
                // So that each detector need not ask again.
                match before.totals.master_clock {
                    true => self.fold_unless(Runs::Foreign, pos, record, before),
                    false => self.fold_unless(Runs::UnderOurClock, pos, record, before),
                }
            }

            #[inline(always)]
            fn fold_unless(&mut self, other_runs: Runs, pos: Pos, record: Record, before: Before<'_>) {
                $(if <$detector>::READS.has(record.kind) && <$detector>::RUNS != other_runs {
                    self.$name.fold(pos, &record.copy(), before);
                })*
            }

            #[inline(always)]
            pub fn fold_step(&mut self, step: &Step, end: &Record, totals: &Totals) {
                $(if <$detector>::RUNS.include(totals) {
                    self.$name.fold_step(step, end, totals);
                })*
            }

            fn each_finding(&self, context: &Context<'_>) -> Vec<Finding> {
                let mut all = Vec::new();
                $(if <$detector>::RUNS.include(context.totals) {
                    all.extend(self.$name.findings(context, &all));
                })*
                all
            }
        }
    };
}

detectors! {
    hangs: stall::Hangs,
    lag: lag::Lag,
    livelocks: livelock::Livelocks,
    silence: silence::Silence,
    clocks: jumps::Clocks,
    gaps: diverge::Gaps,
    stamps: stamps::Stamps,
    deadlines: deadlines::Deadlines,
    incidents: incidents::Incidents,
    drift: drift::Drift,
    messages: messages::Messages,
    slow_steps: slow_step::SlowSteps,
    bottleneck: bottleneck::Bottlenecks,
    unread: unread::UnreadLines,
    setup: setup::Setup,
    beats: beats::Beats,
    complaints: complaints::Complaints,
    loose_ends: unconnected::LooseEnds,
    connections: connections::Connections,
    askers: not_as_asked::Askers,
    rhythms: irregular::Rhythms,
    leaks: leak::Leaks,
    claims: claims::Claims,
    queues: queues::Queues,
    own_pace: own_pace::OwnPace,
    bad_values: bad_value::BadValues,
    timers: never_ends::Timers,
    callers: trips::Callers,
}

/// The gravest first.
pub(crate) fn findings(context: &Context<'_>) -> Vec<Finding> {
    let mut all = context.detectors.each_finding(context);
    all.sort_by_key(|finding| (finding.severity, finding.kind.rank()));
    all.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)).flat_map(fold_alike).collect()
}

fn any_of(findings: &[Finding], kinds: &[FindingKind]) -> bool {
    findings.iter().any(|finding| kinds.contains(&finding.kind))
}

/// Two hundred copies with one fault make one finding, not two hundred.
fn fold_alike(alike: &[Finding]) -> Vec<Finding> {
    const KEPT_APART: usize = 3;
    let [first, rest @ ..] = alike else { return Vec::new() };
    if alike.len() <= KEPT_APART || first.kind == FindingKind::Expectation {
        return alike.to_vec();
    }
    let mut folded = first.clone();
    let mut named: rustc_hash::FxHashSet<&String> = first.who.iter().take(1).collect();
    let others: Vec<&String> =
        rest.iter().filter_map(|finding| finding.who.first()).filter(|who| named.insert(who)).collect();
    folded.count = alike.iter().map(|finding| finding.count).sum();
    wording::add_alike(&mut folded, rest, &others);
    let already: rustc_hash::FxHashSet<&String> = first.who.iter().collect();
    folded.who.extend(others.into_iter().filter(|who| !already.contains(who)).cloned());
    vec![folded]
}

/// A map's entries, the weightiest first and otherwise by their keys, so that the order is stable.
/// Words are numbered differently in a run and in its export, so a weight must settle ties between them.
fn ranked<K: Ord, V, W: Ord>(map: &rustc_hash::FxHashMap<K, V>, weight: impl Fn(&V) -> W) -> Vec<(&K, &V)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by_key(|(key, value)| (Reverse(weight(value)), *key));
    entries
}

//! What is wrong with a run, in the user's names and numbers, and what would change it.
//!
//! Each [`Detector`] has a file of its own, and a line in the table here.

mod bottleneck;
mod coverage;
mod deadlines;
mod detector;
mod diverge;
mod drift;
mod finding;
mod incidents;
mod jumps;
mod lag;
mod livelock;
mod messages;
mod silence;
mod slow_step;
mod stall;
mod stamps;
mod step_cost;

use std::cmp::Reverse;

use clockscope_trace::settings::Change;
use clockscope_trace::time::SimTime;
use clockscope_trace::words::{grouped, list};
use clockscope_trace::{Lane, Names, Outcome, Pos, Record, Traits, Word};

pub(crate) use self::coverage::coverage;
pub(crate) use self::detector::Before;
use self::detector::Detector;
pub use self::finding::{Finding, FindingKind, Remedy, Severity};
use crate::blame::{Figures, GraphFold, Share};
use crate::holding::Holding;
use crate::totals::Totals;
use crate::{Histogram, Step};

/// What a run's last record says.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    pub record: Pos,
    pub time: SimTime,
    pub outcome: Outcome,
    pub reason: Word,
    pub by: Option<Lane>,
    pub is_as_expected: bool,
}

/// What every detector may read when it words its findings.
pub(crate) struct Context<'a> {
    pub names: &'a Names,
    pub traits: Traits,
    pub totals: &'a Totals,
    pub holding: &'a Holding,
    pub graph: &'a GraphFold,
    pub detectors: &'a Detectors,
    /// `None` if the trace has no wall time or no turns.
    pub figures: Option<&'a Figures>,
    pub end: Option<Ending>,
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

    fn clocks(&self) -> &jumps::Clocks {
        &self.detectors.clocks
    }

    fn share(&self, lane: Lane) -> Share {
        self.figures.map(|figures| figures.share(lane)).unwrap_or_default()
    }

    /// A setting, if it can be applied to this participant by running the scenario again.
    fn settable(&self, lane: Lane, change: Change) -> Option<Change> {
        (self.totals.master_clock && !self.totals[lane].is_remote).then_some(change)
    }

    fn finding(
        &self,
        kind: FindingKind,
        severity: Severity,
        who: &[Lane],
        record: Pos,
        title: String,
        cause: String,
    ) -> Finding {
        let mut seen = rustc_hash::FxHashSet::default();
        let named = who.iter().filter(|lane| **lane != Lane::CLOCK && seen.insert(**lane));
        let mut finding = Finding::new(kind, severity, title, cause);
        (finding.who, finding.record) = (named.map(|lane| self.names.lane(*lane).to_owned()).collect(), record);
        if matches!(kind, FindingKind::Stall | FindingKind::Died | FindingKind::Livelock) {
            let stack = who.first().and_then(|lane| self.totals[*lane].stack);
            finding.stack = stack.map(|stack| self.names.word(stack).to_owned());
        }
        finding
    }
}

const STRICT_FOR_ALL: Change = Change::Strict { who: None, on: Some(true) };

macro_rules! detectors {
    ($($name:ident: $detector:ty,)*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Detectors {
            $($name: $detector,)*
        }

        impl Detectors {
            #[inline(always)]
            pub fn fold(&mut self, pos: Pos, record: &Record, before: Before<'_>) {
                $(if <$detector>::READS.has(record.kind) && <$detector>::RUNS.include(before.totals) {
                    self.$name.fold(pos, record, before);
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
    deadlines: deadlines::MissedDeadlines,
    incidents: incidents::Incidents,
    drift: drift::Drift,
    messages: messages::Messages,
    slow_steps: slow_step::SlowSteps,
    bottleneck: bottleneck::Bottleneck,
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
    folded.title += &format!(", and {} more like it", grouped(rest.len() as u64));
    let titles: Vec<&String> = rest.iter().map(|finding| &finding.title).collect();
    folded.add_to_cause(&match others.is_empty() {
        true => format!("Likewise: {}.", list(&titles)),
        false => format!("The same goes for {}.", list(&others)),
    });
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

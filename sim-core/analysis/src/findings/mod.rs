//! What is wrong with a run, in the user's names and numbers, and what would change it.
//!
//! Each detector is a fold in a file of its own, and a line in [`Detectors`].

mod bottleneck;
mod coverage;
mod deadlines;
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
mod step_cost;

use std::cmp::Reverse;

use clockscope_trace::settings::Change;
use clockscope_trace::time::SimTime;
use clockscope_trace::words::{grouped, list};
use clockscope_trace::{Kind, Kinds, Lane, Names, Outcome, Pos, Record, Traits, Word};

pub(crate) use self::coverage::Coverage;
pub use self::finding::{Finding, FindingKind, Remedy, Severity};
use crate::Step;
use crate::blame::{Figures, GraphFold, Share};
use crate::holding::Holding;
use crate::totals::Totals;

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

#[derive(Clone, Default)]
pub(crate) struct Detectors {
    drift: drift::Drift,
    incidents: incidents::Incidents,
    messages: messages::Messages,
    slow_steps: slow_step::SlowSteps,
    // Under our own master clock.
    lag: lag::Lag,
    hangs: stall::Hangs,
    // In logs and recordings.
    clocks: jumps::Clocks,
    gaps: diverge::Gaps,
    livelocks: livelock::Livelocks,
}

impl Detectors {
    /// `totals` and `holding` stand as they did just before the record.
    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals, holding: &Holding) {
        const FREQUENT: Kinds =
            Kinds::of(&[Kind::Request, Kind::Advance, Kind::Grant, Kind::Schedule, Kind::Event, Kind::Work]);
        if !FREQUENT.has(record.kind) {
            self.drift.fold(pos, record);
            self.messages.fold(pos, record, totals);
            self.hangs.fold(pos, record);
        }
        self.incidents.fold(pos, record, totals, holding.owner);
        if totals.master_clock {
            self.lag.fold(pos, record, holding);
        } else {
            self.clocks.fold(pos, record);
            self.gaps.fold(pos, record, totals);
            self.livelocks.fold(pos, record);
        }
    }

    /// `totals` has counted the step, which `end` ended.
    #[inline]
    pub fn fold_step(&mut self, step: &Step, end: &Record, totals: &Totals) {
        self.slow_steps.fold(step, end, totals);
    }

    pub fn findings(&self, context: &Context<'_>) -> (Vec<Finding>, Coverage) {
        let (mut all, mut unsure) = (Vec::new(), Vec::new());
        if context.totals.master_clock {
            all.extend(self.hangs.findings(context));
            all.extend(self.lag.finding(context));
        } else {
            match self.livelocks.finding(context) {
                Some(livelock) => all.push(livelock),
                None => (all, unsure) = silence::findings(context),
            }
            all.extend(self.clocks.findings(context));
            all.extend(self.gaps.findings(context, &self.clocks));
            all.extend(deadlines::finding(context, &self.clocks));
        }
        all.extend(self.incidents.findings(context));
        all.extend(self.drift.findings(context));
        let has = |kinds: &[FindingKind]| all.iter().any(|finding| kinds.contains(&finding.kind));
        // The age of a message means nothing between clocks that disagree, nor a bottleneck in a run that stuck.
        let clocks_agree = !has(&[FindingKind::ClockJump, FindingKind::ClocksDiverge]);
        let is_stuck = has(&[FindingKind::Stall, FindingKind::Livelock])
            || context.outcome() == Outcome::Stalled
            || !context.totals.master_clock && has(&[FindingKind::Died]);
        all.extend(self.messages.findings(context, clocks_agree.then_some(&self.clocks)));
        all.extend(self.slow_steps.findings(context));
        all.extend(bottleneck::finding(context).filter(|_| !is_stuck));
        all.sort_by_key(|finding| (finding.severity, finding.kind.rank()));
        let folded = all.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)).flat_map(fold_alike).collect();
        (folded, coverage::coverage(context, self.messages.any_were_read(), &unsure))
    }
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

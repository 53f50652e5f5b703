//! What is wrong with a run, in the user's names and numbers, and what would change it.

mod bottleneck;
mod drift;
mod incidents;
mod lag;
mod messages;
mod stall;

use std::cmp::Reverse;

use serde::Serialize;

use super::holding::Holding;
use super::totals::Totals;
use clockscope_trace::words::{grouped, list};
use clockscope_trace::{Lane, Names, Outcome, Pos, Record, Traits, outcome_of};

/// One thing worth knowing about a run. Repeats fold into one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// How much it matters.
    pub severity: Severity,
    /// The participants concerned, the one most to blame first.
    pub who: Vec<String>,
    /// The position of the record that shows it best.
    pub record: usize,
    /// How often it happened.
    pub count: u64,
    /// A few words.
    pub title: String,
    /// The cause, and what would change it.
    pub text: String,
}

/// The sorts of [`Finding`], in the order in which equally grave ones are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// Nothing could move.
    Stall,
    /// A participant went without leaving.
    Died,
    /// An `expect` was not met.
    Expectation,
    /// A message was not there when it was needed.
    Missing,
    /// An event stamped by the real clock was overtaken.
    Reordered,
    /// Phases were extended.
    Drift,
    /// The run fell behind the real clock.
    Lag,
    /// A follower was granted later than it asked, or skipped ticks.
    LateFollower,
    /// A phase was rejected.
    Rejected,
    /// Someone asked for a time already gone.
    PastRequest,
    /// A message was read long after it was sent, or never.
    StaleMessage,
    /// The run had nothing left to do before its `until`.
    Idle,
    /// One participant took most of the wall time.
    Bottleneck,
}

/// How much a [`Finding`] matters. A healthy run has only notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The run broke.
    Error,
    /// It ran, but not as it was meant to.
    Warning,
    /// Worth knowing.
    Note,
}

/// What every detector may read when it words its findings.
pub(super) struct Context<'a> {
    pub names: &'a Names,
    pub traits: Traits,
    pub totals: &'a Totals,
    pub holding: &'a Holding,
    pub end: Option<(Pos, Record)>,
}

impl Context<'_> {
    pub fn outcome(&self) -> Outcome {
        self.end.map_or(Outcome::Open, |(_, end)| outcome_of(&end))
    }

    fn finding(
        &self,
        kind: FindingKind,
        severity: Severity,
        who: &[Lane],
        record: Pos,
        title: String,
        text: String,
    ) -> Finding {
        let mut seen = rustc_hash::FxHashSet::default();
        let who = who
            .iter()
            .filter(|lane| **lane != Lane::CLOCK && seen.insert(**lane))
            .map(|lane| self.names.lane(*lane).to_owned());
        Finding { kind, severity, who: who.collect(), record, count: 1, title, text }
    }
}

#[derive(Clone, Default)]
pub(super) struct Detectors {
    drift: drift::Drift,
    incidents: incidents::Incidents,
    lag: lag::Lag,
    messages: messages::Messages,
    stall: stall::Hangs,
}

impl Detectors {
    /// `totals` and `holding` stand as they did just before the record.
    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals, holding: &Holding) {
        self.drift.fold(pos, record);
        self.incidents.fold(pos, record, totals, holding.owner);
        self.lag.fold(pos, record, holding);
        self.messages.fold(pos, record, totals);
        self.stall.fold(pos, record);
    }

    pub fn findings(&self, context: &Context<'_>) -> Vec<Finding> {
        let lag = self.lag.finding(context);
        // A run that keeps up with the real clock would gain nothing from being quicker.
        let bottleneck = (lag.is_some() || !self.lag.has_slept()).then(|| bottleneck::finding(context)).flatten();
        let lists = [
            self.stall.findings(context),
            self.drift.findings(context),
            self.messages.findings(context),
            self.incidents.findings(context),
        ];
        let mut all: Vec<Finding> = lists.into_iter().flatten().chain(lag).chain(bottleneck).collect();
        all.sort_by_key(|finding| (finding.severity, finding.kind));
        all.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)).flat_map(fold_alike).collect()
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
    folded.text += &if others.is_empty() {
        format!(" Likewise: {}.", list(&titles))
    } else {
        format!(" The same goes for {}.", list(&others))
    };
    folded.who.extend(others.into_iter().filter(|who| !first.who.contains(who)).cloned());
    vec![folded]
}

/// A map's entries, the weightiest first and otherwise by their keys, so that the order is stable.
/// Words are numbered differently in a run and in its export, so a weight must settle ties between them.
fn ranked<K: Ord, V, W: Ord>(map: &rustc_hash::FxHashMap<K, V>, weight: impl Fn(&V) -> W) -> Vec<(&K, &V)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by_key(|(key, value)| (Reverse(weight(value)), *key));
    entries
}

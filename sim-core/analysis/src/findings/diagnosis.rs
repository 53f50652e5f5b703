//! A finding before it has words.
//!
//! A detector works out a value of a type of its own, which says what happened in lanes, times and counts. That type
//! is a [`Diagnosis`], which gives the data that every finding has, and a [`Wording`], which gives its sentences.

use std::collections::BTreeMap;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Lane, Pos};

use super::wording::Wording;
use super::{Context, Figure, Finding, FindingKind, Severity};
use crate::functions::HotFunction;

pub(super) trait Diagnosis: Wording {
    fn facts(&self, context: &Context<'_>) -> Facts;
}

/// The part of a finding that a program reads.
pub(super) struct Facts {
    kind: FindingKind,
    severity: Severity,
    record: Pos,
    who: Vec<Lane>,
    /// Whether each of `who` stands for all its instances.
    names_sets: bool,
    at: Option<SimTime>,
    count: u64,
    figures: BTreeMap<&'static str, Figure>,
}

impl Facts {
    /// `record` is the one that shows it best.
    pub fn new(kind: FindingKind, severity: Severity, record: Pos) -> Self {
        let figures = BTreeMap::new();
        Self { kind, severity, record, who: Vec::new(), names_sets: false, at: None, count: 1, figures }
    }

    /// The one most to blame first. The clock's lane is no one.
    pub fn about(self, who: impl IntoIterator<Item = Lane>) -> Self {
        Self { who: who.into_iter().collect(), ..self }
    }

    /// Like [`about`](Self::about), but each lane stands for all its instances.
    pub fn about_sets(self, who: impl IntoIterator<Item = Lane>) -> Self {
        Self { names_sets: true, ..self.about(who) }
    }

    pub fn at(self, time: impl Into<Option<SimTime>>) -> Self {
        Self { at: time.into(), ..self }
    }

    pub fn counted(self, count: u64) -> Self {
        Self { count, ..self }
    }

    /// The name of a length or a time ends in `_ns`.
    pub fn figure(mut self, name: &'static str, value: impl Into<Figure>) -> Self {
        self.figures.insert(name, value.into());
        self
    }

    pub fn in_function(self, function: Option<&HotFunction>) -> Self {
        self.figure_if("function", function.map(|function| function.name.as_str()))
    }

    pub fn figure_if(self, name: &'static str, value: Option<impl Into<Figure>>) -> Self {
        match value {
            Some(value) => self.figure(name, value),
            None => self,
        }
    }
}

impl From<Span> for Figure {
    fn from(length: Span) -> Self {
        Self::Nanos(length.0)
    }
}

impl From<SimTime> for Figure {
    fn from(time: SimTime) -> Self {
        Self::Nanos(time.0)
    }
}

impl From<u64> for Figure {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Figure {
    fn from(ratio: f64) -> Self {
        Self::Ratio(ratio)
    }
}

impl From<bool> for Figure {
    fn from(is_so: bool) -> Self {
        Self::Flag(is_so)
    }
}

impl From<&str> for Figure {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl Context<'_> {
    /// Where the one to blame was in its program, if that was recorded.
    pub(super) fn stack_of(&self, lane: Lane) -> Option<&str> {
        self.totals[lane].stack.map(|stack| self.names.word(stack))
    }

    pub(super) fn conclude(&self, diagnosis: &impl Diagnosis) -> Finding {
        let (facts, words) = (diagnosis.facts(self), diagnosis.words(self));
        let mut seen = rustc_hash::FxHashSet::default();
        let named = facts.who.iter().filter(|lane| **lane != Lane::CLOCK && seen.insert(**lane));
        let name = |lane: &Lane| if facts.names_sets { self.set_name(*lane) } else { self.name(*lane) }.to_owned();
        let mut finding = Finding::new(facts.kind, facts.severity, words);
        finding.who = named.map(name).collect();
        finding.record = facts.record;
        finding.count = facts.count;
        finding.at_ns = facts.at.map(|time| time.0);
        if matches!(facts.kind, FindingKind::Stall | FindingKind::Died | FindingKind::Livelock) {
            finding.stack = facts.who.first().and_then(|lane| self.stack_of(*lane)).map(str::to_owned);
        }
        if let Some(Figure::Nanos(apart)) = facts.figures.get("apart_ns") {
            finding.apart_ns = Some(*apart);
        }
        finding.figures = facts.figures;
        finding
    }
}

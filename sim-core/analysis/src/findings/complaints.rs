//! The library's own errors and warnings, which a program often swallows or never shows.

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use clockscope_trace::{Kind, Kinds, Lane, Pos, Record, terms};

/// So many different ones are kept.
const KEPT: usize = 64;

pub(super) struct LibraryError {
    /// The first error, or if there is none the first warning.
    pub first: Record,
    /// What else it said.
    pub others: Vec<Record>,
    pub is_error: bool,
    /// Lanes that each wait for all the others to finish an instant, if that is more than one.
    pub go_last: Vec<Lane>,
    severity: Severity,
    record: Pos,
}

#[derive(Clone, Default)]
pub(super) struct Complaints(Vec<(Pos, Record)>);

impl Detector for Complaints {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Complaint]);

    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let is_known = |(_, it): &(Pos, Record)| (it.lane, it.name, it.note) == (record.lane, record.name, record.note);
        if self.0.len() < KEPT && !self.0.iter().any(is_known) {
            self.0.push((pos, *record));
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        let mut said = context.complaints(terms::ERROR).chain(context.complaints(terms::WARNING));
        let Some((record, first)) = said.next() else { return Vec::new() };
        let is_error = context.names.word(first.name) == terms::ERROR;
        let mut go_last: Vec<Lane> = context.names.participants().collect();
        go_last.retain(|lane| is_error && context.option(*lane, terms::WAITS_FOR_CURRENT_TIME).is_some());
        // A program may well expect an error and go on, so it is a fault only in a run that went wrong.
        let went_wrong = any_of(earlier, &[FindingKind::Died, FindingKind::Stall, FindingKind::Livelock]);
        let found = LibraryError {
            first,
            others: said.map(|(_, it)| it).collect(),
            is_error,
            go_last: if go_last.len() > 1 && went_wrong { go_last } else { Vec::new() },
            severity: if is_error && went_wrong { Severity::Error } else { Severity::Note },
            record,
        };
        vec![context.conclude(&found)]
    }
}

impl Context<'_> {
    /// Those of one of the sorts in [`terms`], the earliest first.
    pub(super) fn complaints(&self, sort: &str) -> impl Iterator<Item = (Pos, Record)> {
        self.detectors.complaints.0.iter().filter(move |(_, it)| self.names.word(it.name) == sort).copied()
    }
}

impl Diagnosis for LibraryError {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::LibraryError, self.severity, self.record)
            .about(std::iter::once(self.first.lane).chain(self.go_last.iter().copied()))
            .at(self.first.sim)
            .counted(self.others.len() as u64 + 1)
    }
}

//! A log of which little was understood, so that silence about it means nothing.

use clockscope_trace::Kinds;

use super::detector::Detector;
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::thresholds::MOST;
use crate::thresholds::endings::NEARLY_ALL_UNREAD;

#[derive(Clone, Default)]
pub(super) struct UnreadLines;

pub(super) struct MostlyUnread {
    pub unread: u64,
    /// About how many lines there were: each that was understood made a record.
    pub lines: u64,
}

impl Detector for UnreadLines {
    const READS: Kinds = Kinds::of(&[]);

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        // The first record is the trace's own.
        let unread = context.origin.unread.count;
        let lines = unread.saturating_add(context.records.saturating_sub(1));
        Vec::from_iter(MOST.is_exceeded(unread, lines).then(|| context.conclude(&MostlyUnread { unread, lines })))
    }
}

impl Diagnosis for MostlyUnread {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let is_nearly_all = NEARLY_ALL_UNREAD.is_reached(self.unread, self.lines);
        let severity = if is_nearly_all { Severity::Warning } else { Severity::Note };
        Facts::new(FindingKind::Unread, severity, 0).counted(self.unread).figure("lines", self.lines)
    }
}

//! Falling behind the real clock, and who made it so.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::step_cost::step_cost;
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::holding::Holding;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::count;
use clockscope_trace::{Flags, Lane, Outcome, Pos, Record, RecordView};

/// A lag below this is noise, unless it keeps growing.
const NOTICEABLE: Span = Span::MILLISECOND;
const GROWING_STEPS: u64 = 3;

#[derive(Clone, Default)]
pub(super) struct Lag {
    current: Span,
    /// Among the advances that were late without having slept: how much, where and when.
    worst: (Span, Pos, SimTime),
    late_advances: u64,
    /// Advances in a row that each fell further behind, and by how much in all.
    growth: (u64, Span),
    slipped: Span,
    /// How much lag each added; oversleeping is the clock's.
    added_by: FxHashMap<Lane, Span>,
}

impl Detector for Lag {
    const RUNS: Runs = Runs::UnderOurClock;

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { holding, .. }: Before<'_>) {
        match record.view() {
            RecordView::Advance { lag: Span::ZERO, .. } if self.current == Span::ZERO => {
                self.growth = Default::default()
            }
            RecordView::Advance { lag, .. } => self.advanced(pos, record, lag, holding),
            RecordView::Slip { by } => (self.slipped, self.current) = (self.slipped + by, Span::ZERO),
            _ => {}
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(self.finding(context))
    }
}

impl Lag {
    fn advanced(&mut self, pos: Pos, record: &Record, lag: Span, holding: &Holding) {
        let slept = record.is(Flags::SLEPT);
        let added = if slept { lag } else { lag - self.current };
        self.current = lag;
        if added > Span::ZERO {
            *self.added_by.entry(if slept { Lane::CLOCK } else { holding.culprit_of_step() }).or_default() += added;
        }
        self.growth =
            if !slept && added > Span::ZERO { (self.growth.0 + 1, self.growth.1 + added) } else { Default::default() };
        if !slept && lag > Span::ZERO {
            self.late_advances += 1;
            if lag > self.worst.0 {
                self.worst = (lag, pos, record.sim);
            }
        }
    }

    fn finding(&self, context: &Context<'_>) -> Option<Finding> {
        let aborted = context.end.filter(|_| context.outcome() == Outcome::Aborted);
        let (worst, record, at) = self.worst;
        let is_growing = self.growth.0 >= GROWING_STEPS;
        if aborted.is_none() && !is_growing && worst.max(self.slipped) < NOTICEABLE {
            return None;
        }
        let mut blamed: Vec<Lane> =
            ranked(&self.added_by, |added| *added).into_iter().map(|(lane, _)| *lane).take(4).collect();
        if let Some(end) = aborted {
            // What tipped it over may lie since the last advance.
            let since = context.holding.culprit_of_step().participant().or(end.by).unwrap_or_default();
            blamed.insert(if self.current > Span::ZERO { blamed.len() } else { 0 }, since);
        }
        let (title, course) = match aborted {
            Some(end) => ("The hard limit aborted the run".to_owned(), context.names.word(end.reason).to_owned()),
            None if self.slipped > Span::ZERO => (
                format!("The real clock slipped by {}", self.slipped),
                format!("It was set back by {} in all", self.slipped),
            ),
            None if is_growing => (
                format!("{} behind the real clock, and growing", self.current),
                format!(
                    "The run falls {} further behind at each step, and is {} behind at {}",
                    self.growth.1.per(self.growth.0),
                    self.current,
                    context.totals.sim
                ),
            ),
            None => (
                format!("Up to {worst} behind the real clock"),
                format!("{} came late, by up to {worst} at {at}", count(self.late_advances, "advance")),
            ),
        };
        let (cause, remedy) = match blamed.first().and_then(|lane| lane.participant()) {
            Some(lane) => {
                let cost = step_cost(context, lane, !is_growing);
                (
                    format!("Most of it is due to {}: {}.", context.names.lane(lane), cost.cause),
                    format!("{} would help, and so would a lower speed.", cost.remedy),
                )
            }
            None => (
                "Most of it is the clock's own oversleeping.".to_owned(),
                "Less `oversleep`, or a lower speed, would help.".to_owned(),
            ),
        };
        let (severity, record, at) =
            aborted.map_or((Severity::Warning, record, at), |end| (Severity::Error, end.record, end.time));
        let finding = context.finding(FindingKind::Lag, severity, &blamed, record, title, format!("{course}. {cause}"));
        Some(finding.at(at).counted(self.late_advances.max(1)).remedy(remedy))
    }
}

//! Falling behind the real clock, and who made it so.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::holding::Holding;
use crate::thresholds::pacing::{REPEATED_MISSES, USUAL_LATENESS};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Lane, Outcome, Pos, Record, RecordView, Word};

pub(super) struct Behind {
    pub course: Course,
    pub is_growing: bool,
    /// Who added most first. Oversleeping is the clock's.
    pub blamed: Vec<Lane>,
    pub late_advances: u64,
    pub worst: Span,
    pub last: Span,
    pub at: SimTime,
    record: Pos,
}

pub(super) enum Course {
    /// With the reason that the run gave.
    Aborted(Word),
    Slipped(Span),
    Growing {
        each_step: Span,
    },
    Late,
}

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
        Vec::from_iter(self.diagnose(context).map(|behind| context.conclude(&behind)))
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

    fn diagnose(&self, context: &Context<'_>) -> Option<Behind> {
        let aborted = context.end.filter(|_| context.outcome() == Outcome::Aborted);
        let (worst, record, at) = self.worst;
        let is_growing = self.growth.0 >= REPEATED_MISSES;
        if aborted.is_none() && !is_growing && worst.max(self.slipped) < USUAL_LATENESS {
            return None;
        }
        let mut blamed: Vec<Lane> =
            ranked(&self.added_by, |added| *added).into_iter().map(|(lane, _)| *lane).take(4).collect();
        if let Some(end) = aborted {
            // What tipped it over may lie since the last advance.
            let since = context.holding.culprit_of_step().participant().or(end.by).unwrap_or_default();
            blamed.insert(if self.current > Span::ZERO { blamed.len() } else { 0 }, since);
        }
        let course = match aborted {
            Some(end) => Course::Aborted(end.reason),
            None if self.slipped > Span::ZERO => Course::Slipped(self.slipped),
            None if is_growing => Course::Growing { each_step: self.growth.1.per(self.growth.0) },
            None => Course::Late,
        };
        let (record, at) = aborted.map_or((record, at), |end| (end.record, end.time));
        Some(Behind {
            course,
            is_growing,
            blamed,
            late_advances: self.late_advances,
            worst,
            last: self.current,
            at,
            record,
        })
    }
}

impl Diagnosis for Behind {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let severity = if matches!(self.course, Course::Aborted(_)) { Severity::Error } else { Severity::Warning };
        Facts::new(FindingKind::Lag, severity, self.record)
            .about(self.blamed.iter().copied())
            .at(self.at)
            .counted(self.late_advances.max(1))
            .figure("worst_ns", self.worst)
            .figure("behind_ns", self.last)
            .figure_if("slipped_ns", if let Course::Slipped(by) = self.course { Some(by) } else { None })
    }
}

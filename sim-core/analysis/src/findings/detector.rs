//! What a file that looks for one sort of fault provides.

use clockscope_trace::{Kind, Kinds, Pos, Record};

use super::{Context, Finding};
use crate::Step;
use crate::holding::Holding;
use crate::totals::Totals;

/// The runs that a detector looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    All,
    /// Scenarios and attached programs.
    UnderOurClock,
    /// Logs and recordings.
    Foreign,
}

impl Runs {
    #[inline]
    pub fn include(self, totals: &Totals) -> bool {
        self == Self::All || (self == Self::UnderOurClock) == totals.master_clock
    }
}

/// Most of a run's records are of other kinds than these.
pub(super) const RARE_KINDS: Kinds = Kinds::ALL.without(Kinds::of(&[
    Kind::Request,
    Kind::Advance,
    Kind::Grant,
    Kind::Schedule,
    Kind::Event,
    Kind::Work,
]));

/// How the run stood just before a record.
#[derive(Clone, Copy)]
pub(crate) struct Before<'a> {
    pub totals: &'a Totals,
    pub holding: &'a Holding,
}

/// A fold whose size must not grow with the run.
pub(super) trait Detector: Clone + Default {
    const RUNS: Runs = Runs::All;

    /// The records that it is given.
    const READS: Kinds = Kinds::ALL;

    #[inline]
    fn fold(&mut self, _pos: Pos, _record: &Record, _before: Before<'_>) {}

    /// `totals` has counted the step, which `end` ended.
    #[inline]
    fn fold_step(&mut self, _step: &Step, _end: &Record, _totals: &Totals) {}

    /// `earlier` is what the detectors listed before it have found.
    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding>;
}

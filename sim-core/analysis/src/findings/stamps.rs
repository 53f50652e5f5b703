//! Events whose stamps are not the clock's time, as a bag's messages are: how old they are, and whether that grows.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, RecordView, Traits};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::Histogram;

/// A lane's events are kept in at most so many stretches of equal count, and a trend needs half as many.
const STRETCHES: usize = 16;

#[derive(Clone, Default)]
struct Ages {
    all: Histogram,
    /// The freshest of each stretch, since a delay only ever adds to an age.
    freshest: Vec<Span>,
    stretch_bits: u32,
    first_time: SimTime,
    last_time: SimTime,
    last_record: Pos,
    last_age: Span,
}

impl Ages {
    fn add(&mut self, pos: Pos, now: SimTime, age: Span) {
        if self.all.count() == 0 {
            self.first_time = now;
        }
        if (self.all.count() >> self.stretch_bits) as usize == STRETCHES {
            self.freshest = self.freshest.chunks(2).map(|pair| pair[0].min(pair[1])).collect();
            self.stretch_bits += 1;
        }
        match self.freshest.get_mut((self.all.count() >> self.stretch_bits) as usize) {
            Some(freshest) => *freshest = age.min(*freshest),
            None => self.freshest.push(age),
        }
        self.all.add(age);
        (self.last_time, self.last_record, self.last_age) = (now, pos, age);
    }

    /// By how much the age has changed, if it has gone one way all through and by more than `noise`.
    fn trend(&self, noise: Span) -> Option<Span> {
        let change = *self.freshest.last()? - *self.freshest.first()?;
        let moves = self.freshest.windows(2).map(|pair| (pair[1] - pair[0]).0.signum() * change.0.signum());
        let is_steady = moves.clone().all(|sign| sign >= 0) && moves.sum::<i64>() >= STRETCHES as i64 / 2 - 1;
        (is_steady && change.0.saturating_abs() > noise.0).then_some(change)
    }
}

#[derive(Clone, Default)]
pub(super) struct Stamps(Vec<Ages>);

impl Detector for Stamps {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Event]);

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        if let RecordView::Event { stamp, .. } = record.view()
            && !record.is(Flags::DISPLACED)
            // A simulator's own log has no wall time, and its events no age. A bag may have ages without it.
            && (record.wall.0 > 0 || stamp < record.sim || self.ages(record.lane).is_some())
            && totals[record.lane].grants == 0
        {
            if self.0.len() <= record.lane.index() {
                self.0.resize_with(record.lane.index() + 1, Ages::default);
            }
            self.0[record.lane.index()].add(pos, record.sim, record.sim - stamp);
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        if !self.are_told(context) || any_of(earlier, &[FindingKind::ClockJump]) {
            return Vec::new();
        }
        let found = (0..).map(Lane).zip(&self.0).filter_map(|(lane, ages)| diagnose(context, lane, ages));
        found.map(|drift| context.conclude(&drift)).collect()
    }
}

impl Stamps {
    /// Whether the trace has stamps, and a clock to hold them against.
    pub fn are_told(&self, context: &Context<'_>) -> bool {
        let has_clock = context.totals.first_advance.is_some() || self.0.iter().any(|ages| ages.all.max() > Span::ZERO);
        has_clock && !self.0.is_empty() && !context.traits.contains(Traits::GRANTS)
    }

    pub fn ages(&self, lane: Lane) -> Option<&Histogram> {
        self.0.get(lane.index()).map(|ages| &ages.all).filter(|ages| ages.count() > 0)
    }
}

pub(super) struct StampsDrift {
    pub lane: Lane,
    pub messages: u64,
    /// By how much their age has grown.
    pub change: Span,
    pub apart: Span,
    at: SimTime,
    record: Pos,
}

fn diagnose(context: &Context<'_>, lane: Lane, ages: &Ages) -> Option<StampsDrift> {
    // Two rates beat against each other by up to a step of either.
    let interval = (ages.last_time - ages.first_time).per(ages.all.count());
    let change = ages.trend(interval + context.clocks().usual_stride(Lane::CLOCK))?;
    let apart = Span(ages.last_age.0.saturating_abs());
    Some(StampsDrift { lane, messages: ages.all.count(), change, apart, at: ages.last_time, record: ages.last_record })
}

impl Diagnosis for StampsDrift {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::ClocksDiverge, Severity::Warning, self.record)
            .about([self.lane])
            .at(self.at)
            .figure("apart_ns", self.apart)
            .figure("age_change_ns", self.change)
    }
}

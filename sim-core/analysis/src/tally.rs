//! The fold that builds the report, in memory that does not grow with the run.

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Flags, Kind, Lane, Names, Outcome, Pos, Record, RecordView, Traits};

use crate::blame::{Basis, Figures, GraphFold};
use crate::findings::{Before, Context, Detectors, Ending, coverage, findings};
use crate::holding::Holding;
use crate::report::{ParticipantTotals, Report, StepFigures};
use crate::totals::Totals;
use crate::{Histogram, Severity, StepSort};

#[derive(Clone, Default)]
pub struct Tally {
    count: Pos,
    traits: Traits,
    totals: Totals,
    holding: Holding,
    graph: GraphFold,
    figures: Figures,
    detectors: Detectors,
    end: Option<Ending>,
    expectation_failed: bool,
    is_growing: bool,
}

impl Tally {
    /// For a log that was meant to keep to real time at this speed.
    pub fn paced_at(speed: Speed) -> Self {
        Self { graph: GraphFold::paced_at(speed), ..Self::default() }
    }

    /// In a log that is still being written, one that is at work at its end has not hung.
    pub fn set_growing(&mut self, is_growing: bool) {
        self.is_growing = is_growing;
    }

    pub(crate) fn records(&self) -> Pos {
        self.count
    }

    pub(crate) fn is_light(&self) -> bool {
        self.graph.is_light()
    }

    pub fn fold(&mut self, records: &[Record], names: &Names) {
        self.totals.learn(names);
        self.holding.learn(names);
        self.graph.learn(names);
        for (record, pos) in records.iter().zip(self.count..) {
            // Each frequent kind gets a copy of the fold in which nothing asks again what kind it is.
            match record.kind {
                Kind::Request => self.fold_one(pos, &Record { kind: Kind::Request, ..*record }, names),
                Kind::Advance => self.fold_one(pos, &Record { kind: Kind::Advance, ..*record }, names),
                Kind::Grant => self.fold_one(pos, &Record { kind: Kind::Grant, ..*record }, names),
                Kind::Event => self.fold_one(pos, &Record { kind: Kind::Event, ..*record }, names),
                Kind::Schedule => self.fold_one(pos, &Record { kind: Kind::Schedule, ..*record }, names),
                _ => self.fold_one(pos, record, names),
            }
        }
        self.count += records.len();
    }

    #[inline(always)]
    fn fold_one(&mut self, pos: Pos, record: &Record, names: &Names) {
        self.holding.pass_time(record);
        self.detectors.fold(pos, record, Before { totals: &self.totals, holding: &self.holding });
        if let Some(step) = self.totals.fold(pos, record) {
            self.detectors.fold_step(&step, record, &self.totals);
        }
        self.holding.fold(pos, record, names, &self.totals.turns);
        if let Some(piece) = self.graph.fold(pos, record, names) {
            self.figures.add(&piece);
        }
        if !self.totals.master_clock || pos == 0 {
            self.traits |= record.shows();
        }
        match record.view() {
            RecordView::Expect { met, .. } => self.expectation_failed |= !met,
            RecordView::End { outcome, reason, by } => {
                let is_as_expected = !record.is(Flags::FAILED);
                self.end = Some(Ending { record: pos, time: record.sim, outcome, reason, by, is_as_expected });
            }
            _ => {}
        }
    }

    /// `None` if the trace has no wall time or no turns.
    pub(crate) fn figures(&self) -> Option<Figures> {
        if !self.traits.contains(Traits::WALL | Traits::GRANTS) {
            return None;
        }
        let mut figures = self.figures.clone();
        figures.add(&self.graph.clone().into_rest());
        Some(figures)
    }

    /// `names` must be those that the last `fold` was given.
    pub fn report(&self, names: &Names) -> Report {
        let figures = self.figures();
        let figures = figures.as_ref();
        let Self { traits, end, is_growing, .. } = *self;
        let Self { totals, holding, graph, detectors, .. } = self;
        let context = Context { names, traits, totals, holding, graph, detectors, figures, end, is_growing };
        let findings = findings(&context);
        let coverage = coverage(&context, &findings);
        let has_ages = context.has_ages();
        let ages_of = |lane| context.ages(lane).filter(|_| has_ages);
        let outcome = context.outcome();
        let ended_well = self.end.is_some_and(|end| end.is_as_expected) && outcome != Outcome::Open;
        let has_no_error = findings.iter().all(|finding| finding.severity != Severity::Error);
        Report {
            outcome,
            reason: self.end.map(|end| names.word(end.reason).to_owned()).unwrap_or_default(),
            passed: match totals.master_clock {
                true => ended_well && !self.expectation_failed,
                false => has_no_error && matches!(outcome, Outcome::Open | Outcome::Finished),
            },
            sim_ns: totals.sim.0,
            wall_ns: traits.contains(Traits::WALL).then_some(totals.wall.0),
            real_time_factor: totals.real_time_factor(),
            coordination_ns: figures.map(|figures| figures.coordination.0),
            pacing_ns: figures.map(|figures| figures.pacing.0),
            startup_ns: figures.map(|figures| figures.startup.0),
            basis: figures.map(|figures| if figures.is_inferred { Basis::Inferred } else { Basis::Observed }),
            records: self.count as u64,
            fingerprint: totals.fingerprint(names),
            participants: names
                .participants()
                .map(|lane| self.participant(lane, names, figures, ages_of(lane)))
                .collect(),
            findings,
            checked: coverage.checked,
            cannot_tell: coverage.cannot_tell,
        }
    }

    fn participant(
        &self,
        lane: Lane,
        names: &Names,
        figures: Option<&Figures>,
        ages: Option<&Histogram>,
    ) -> ParticipantTotals {
        let (totals, share) = (&self.totals[lane], figures.map(|figures| figures.share(lane)));
        let awake = |time: Span| share.map(|share| (time - share.slept).0.max(0));
        ParticipantTotals {
            name: names.lane(lane).to_owned(),
            grants: self.traits.contains(Traits::GRANTS).then_some(totals.grants),
            events: totals.events,
            busy_ns: awake(self.totals.busy(lane)),
            held_ns: awake(self.holding.lanes[lane.index()].alone),
            critical_ns: share.map(|share| share.critical.0),
            gain_ns: share.filter(|share| !share.gain_is_partial).map(|share| share.gain.0),
            steps: figures.and_then(|_| self.steps(lane)),
            median_age_ns: ages.map(|ages| ages.median().0),
            extensions: totals.extensions,
            drift_ns: totals.drift.0,
        }
    }

    fn steps(&self, lane: Lane) -> Option<StepFigures> {
        let mut steps = self.totals[lane].steps.clone();
        if let Some(last) = self.totals.turns.unfinished(lane, self.totals.wall)
            && (last.sort != StepSort::BetweenCalls || last.length > Span::ZERO)
        {
            steps.add(&last);
        }
        (steps.count() > 0).then(|| StepFigures {
            count: steps.count(),
            median_ns: steps.lengths.median().0,
            p99_ns: steps.lengths.quantile(0.99).0,
            max_ns: steps.longest.length.0,
            max_record: steps.longest.record,
        })
    }
}

//! The fold that builds the report, in memory that does not grow with the run.

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Flags, Kind, Lane, Names, Origin, Outcome, Pos, Record, RecordView, Traits};

use crate::blame::{Basis, Figures, Gain, GraphFold, Piece, Seen};
use crate::findings::{Before, Context, Detectors, EndRecord, coverage, findings};
use crate::holding::Holding;
use crate::instances::Instances;
use crate::lanes::LaneStatus;
use crate::report::{Ending, InferredWait, InstanceTotals, ParticipantTotals, Report, StepFigures};
use crate::thresholds::slow::MOST_UNMEASURED;
use crate::totals::Totals;
use crate::{Finding, FindingKind, Histogram, Severity, Step, StepSort, functions};

#[derive(Clone, Default)]
pub struct Tally {
    count: Pos,
    traits: Traits,
    totals: Totals,
    holding: Holding,
    graph: GraphFold,
    figures: Figures,
    detectors: Detectors,
    end: Option<EndRecord>,
    expectation_failed: bool,
    is_growing: bool,
}

/// A stretch of the run's graph, whose critical path and gains have yet to be worked out.
pub struct Unweighed(Box<Piece>, Instances);

/// Works those out. It can be half of a tally's work, so it may be done apart from the rest.
#[derive(Default)]
pub struct Weighing(Figures);

impl Weighing {
    /// They must come in order.
    pub fn add(&mut self, Unweighed(piece, instances): Unweighed) {
        self.0.add(&piece, &instances);
    }
}

type OnPiece<'a> = dyn FnMut(&mut Figures, Box<Piece>, &Instances) + 'a;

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
        self.fold_with(records, names, &mut |figures, piece, instances| figures.add(&piece, instances));
    }

    /// In place of every [`fold`](Self::fold), for a tally that will be given its [`Weighing`] at the end.
    pub fn fold_unweighed(&mut self, records: &[Record], names: &Names, mut take: impl FnMut(Unweighed)) {
        self.fold_with(records, names, &mut |_, piece, instances| take(Unweighed(piece, instances.clone())));
    }

    pub fn weighed(self, Weighing(figures): Weighing) -> Self {
        Self { figures, ..self }
    }

    fn fold_with(&mut self, records: &[Record], names: &Names, on_piece: &mut OnPiece<'_>) {
        self.totals.learn(names);
        self.holding.learn(names);
        self.graph.learn(names);
        for (record, pos) in records.iter().zip(self.count..) {
            // Each frequent kind gets a copy of the fold in which nothing asks again what kind it is.
            match record.kind {
                Kind::Request => self.fold_one(pos, Record { kind: Kind::Request, ..*record }, names, on_piece),
                Kind::Advance => self.fold_one(pos, Record { kind: Kind::Advance, ..*record }, names, on_piece),
                Kind::Grant => self.fold_one(pos, Record { kind: Kind::Grant, ..*record }, names, on_piece),
                Kind::Event => self.fold_one(pos, Record { kind: Kind::Event, ..*record }, names, on_piece),
                Kind::Schedule => self.fold_one(pos, Record { kind: Kind::Schedule, ..*record }, names, on_piece),
                _ => self.fold_one(pos, *record, names, on_piece),
            }
        }
        self.count += records.len();
    }

    #[inline(always)]
    fn fold_one(&mut self, pos: Pos, record: Record, names: &Names, on_piece: &mut OnPiece<'_>) {
        self.holding.pass_time(&record.copy(), &self.totals.states);
        self.detectors.fold(pos, record, Before { totals: &self.totals, holding: &self.holding });
        let step = self.totals.fold(pos, &record.copy());
        if let Some(step) = &step {
            self.detectors.fold_step(step, &record.copy(), &self.totals);
        }
        self.holding.fold(&record.copy(), names);
        let seen = Seen { names, states: &self.totals.states, step: step.as_ref() };
        if let Some(piece) = self.graph.fold(pos, &record.copy(), seen) {
            on_piece(&mut self.figures, piece, &self.graph.instances);
        }
        if !self.totals.master_clock || pos == 0 {
            self.traits |= record.shows();
        }
        match record.view() {
            RecordView::Expect { met, .. } => self.expectation_failed |= !met,
            RecordView::End { outcome, reason, by } => {
                let is_as_expected = !record.is(Flags::FAILED);
                self.end = Some(EndRecord { record: pos, time: record.sim, outcome, reason, by, is_as_expected });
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
        figures.add(&self.graph.clone().into_rest(), &self.graph.instances);
        figures.finish(&self.graph.instances);
        Some(figures)
    }

    /// `names` must be those that the last `fold` was given.
    pub fn report(&self, names: &Names) -> Report {
        self.report_of(names, &Origin::default())
    }

    /// Like [`report`](Self::report), for a log: it matters how much of it was understood, and what follows this run.
    pub fn report_of(&self, names: &Names, origin: &Origin) -> Report {
        let figures = self.figures();
        let figures = figures.as_ref();
        let Self { traits, end, is_growing, .. } = *self;
        let Self { totals, holding, graph, detectors, .. } = self;
        let records = self.count as u64;
        let context =
            Context { names, origin, records, traits, totals, holding, graph, detectors, figures, end, is_growing };
        let findings = findings(&context);
        let coverage = coverage(&context, &findings);
        let has_ages = context.has_ages();
        let outcome = context.outcome();
        let ended_well = self.end.is_some_and(|end| end.is_as_expected) && outcome != Outcome::Open;
        let has_no_error = findings.iter().all(|finding| finding.severity != Severity::Error);
        let held_since_start = context.held() - graph.held_at_start().min(context.held());
        let part = |length: fn(&Figures) -> Span| figures.map(|figures| length(figures).0);
        Report {
            outcome,
            ending: ending(&context, &findings),
            reason: self.end.map(|end| names.word(end.reason).to_owned()).unwrap_or_default(),
            passed: match totals.master_clock {
                true => ended_well && !self.expectation_failed,
                false => has_no_error && matches!(outcome, Outcome::Open | Outcome::Finished),
            },
            sim_ns: totals.sim.0,
            counts_steps: context.counts_steps(),
            wall_ns: traits.contains(Traits::WALL).then_some(totals.wall.0),
            real_time_factor: totals.real_time_factor(held_since_start).filter(|_| !context.counts_steps()),
            coordination_ns: part(|figures| figures.coordination.total),
            pacing_ns: part(|figures| figures.pacing),
            startup_ns: part(|figures| figures.startup),
            closing_ns: part(|figures| figures.closing),
            unexplained_ns: part(|figures| figures.unexplained.total),
            held_by_user_ns: part(|figures| figures.held),
            basis: figures.map(|figures| if figures.is_inferred() { Basis::Inferred } else { Basis::Observed }),
            evidence: figures.map(|figures| figures.evidence),
            inferred_waits: figures.map(|figures| inferred_waits(figures, names)).unwrap_or_default(),
            records,
            fingerprint: totals.fingerprint(names),
            participants: names.participants().map(|lane| participant(&context, lane, has_ages)).collect(),
            instances: graph.instances.firsts().filter_map(|first| instances(&context, first)).collect(),
            connections: context.connections(),
            findings,
            checked: coverage.checked,
            cannot_tell: coverage.cannot_tell,
        }
    }
}

fn ending(context: &Context<'_>, findings: &[Finding]) -> Ending {
    let found = |kind: FindingKind| findings.iter().any(|finding| finding.kind == kind);
    let (totals, lanes) = (context.totals, context.names.participants());
    let takers = lanes.filter(|lane| totals[*lane].grants > 0);
    let have_left =
        takers.clone().count() > 0 && takers.clone().all(|lane| totals.states[lane].status == LaneStatus::Left);
    let is_held = totals.states.held_by_user + totals.states.held_for_real_clock > 0;
    match context.outcome() {
        Outcome::Stalled => Ending::Hung,
        Outcome::Aborted | Outcome::Limit => Ending::Aborted,
        Outcome::Finished if totals.master_clock => Ending::Finished,
        _ if totals.master_clock => Ending::Unfinished,
        _ if found(FindingKind::Died) => Ending::Died,
        _ if found(FindingKind::Stall) || found(FindingKind::Livelock) => Ending::Hung,
        Outcome::Finished => Ending::Finished,
        _ if context.is_growing || context.traits.contains(Traits::ENDINGS) || is_held => Ending::Unfinished,
        _ if found(FindingKind::CutShort) => Ending::Unfinished,
        _ if have_left => Ending::Finished,
        _ => Ending::Unknown,
    }
}

fn inferred_waits(figures: &Figures, names: &Names) -> Vec<InferredWait> {
    let waits = figures.found_waits.iter().map(|((who, on), need)| InferredWait {
        who: names.lane(*who).to_owned(),
        on: names.lane(*on).to_owned(),
        evidence: need.evidence,
        lookahead_ns: need.lookahead.0,
    });
    waits.collect()
}

fn participant(context: &Context<'_>, lane: Lane, has_ages: bool) -> ParticipantTotals {
    let (instances, names) = (context.instances(), context.names);
    ParticipantTotals {
        instance_of: (instances.lanes_of(lane).len() > 1).then(|| instances.name(names, lane).to_owned()),
        median_age_ns: context.ages(lane).filter(|_| has_ages).map(|ages| ages.median().0),
        ..totals_of(context, names.lane(lane), &[lane], context.share(lane).gain)
    }
}

fn instances(context: &Context<'_>, first: Lane) -> Option<InstanceTotals> {
    let (name, lanes) = (context.instances().name(context.names, first), context.instances().lanes_of(first));
    let totals = || totals_of(context, name, lanes, context.share(first).set_gain);
    (lanes.len() > 1).then(|| InstanceTotals { count: lanes.len(), totals: totals() })
}

/// What some lanes add up to.
fn totals_of(context: &Context<'_>, name: &str, lanes: &[Lane], gain: Gain) -> ParticipantTotals {
    let totals = context.totals;
    let count = |of: &dyn Fn(Lane) -> u64| lanes.iter().map(|lane| of(*lane)).sum::<u64>();
    let sum = |of: &dyn Fn(Lane) -> Span| lanes.iter().fold(Span::ZERO, |sum, lane| sum + of(*lane)).0;
    let timed = |of: &dyn Fn(Lane) -> Span| context.figures.map(|_| sum(of));
    let processor = |lane: Lane| totals[lane].steps.processor();
    let is_measured = lanes.iter().any(|lane| processor(*lane).is_some());
    let assumed = Span(sum(&|lane| processor(lane).unwrap_or_default().assumed));
    let is_mostly_measured = assumed <= Span(sum(&|lane| totals.busy(lane))) * MOST_UNMEASURED;
    ParticipantTotals {
        name: name.to_owned(),
        instance_of: None,
        grants: context.traits.contains(Traits::GRANTS).then(|| count(&|lane| totals[lane].grants)),
        events: count(&|lane| totals[lane].events),
        busy_ns: timed(&|lane| context.work(lane)),
        held_ns: timed(&|lane| {
            let alone = context.holding.lanes[lane.index()].alone - context.share(lane).slept;
            alone.clamp(Span::ZERO, context.work(lane))
        }),
        cpu_ns: (is_measured && is_mostly_measured).then(|| sum(&|lane| processor(lane).unwrap_or_default().cpu)),
        preempted_ns: is_measured.then(|| sum(&|lane| processor(lane).unwrap_or_default().preempted)),
        critical_ns: timed(&|lane| context.share(lane).critical),
        gain_ns: context.figures.and(gain.whole()).map(|gain| gain.0),
        steps: context.figures.and_then(|_| step_figures(totals, lanes)),
        functions: functions::totals(context.stacks(lanes), context.names),
        median_age_ns: None,
        extensions: count(&|lane| totals[lane].extensions),
        drift_ns: sum(&|lane| totals[lane].drift),
    }
}

fn step_figures(totals: &Totals, lanes: &[Lane]) -> Option<StepFigures> {
    let (mut lengths, mut longest) = (Histogram::default(), None::<Step>);
    for lane in lanes {
        let mut steps = totals[*lane].steps.clone();
        let last = totals.unfinished(*lane);
        last.filter(|last| last.sort != StepSort::BetweenCalls || last.length > Span::ZERO)
            .inspect(|last| steps.add(last));
        lengths.merge(&steps.lengths);
        if steps.count() > 0 && longest.is_none_or(|longest| steps.longest.length > longest.length) {
            longest = Some(steps.longest);
        }
    }
    longest.map(|longest| StepFigures {
        count: lengths.count(),
        median_ns: lengths.median().0,
        p99_ns: lengths.quantile(0.99).0,
        max_ns: longest.length.0,
        max_record: longest.record,
    })
}

//! What to speed up first: whoever has the largest gain, not the largest total or the longest step.
//!
//! The instances of one function or class count as one here. A lane stands for its set, of which it is the first.

use std::cmp::Reverse;

use clockscope_trace::time::Span;
use clockscope_trace::{Kinds, Lane, Outcome};

use super::detector::Detector;
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::blame::{BottleneckInterval, Figures};
use crate::functions::{BetweenSteps, HotFunction};
use crate::thresholds::MOST;
use crate::thresholds::bottleneck::{
    BYSTANDER_GAIN, ITERATES, LAST_AMONG_EQUALS, MOST_IN_A_TIE, MOST_INTERVALS, NEAR_PERCENT, NEARLY_ALL_STEPS,
    TOGETHER_FACTOR, TOO_MUCH_UNEXPLAINED, WORTHWHILE_GAIN,
};

#[derive(Clone, Default)]
pub(super) struct Bottlenecks;

pub(super) struct Bottleneck {
    /// A part of the wall time that is no one's work, and is larger than anyone's.
    pub overhead: Option<(Overhead, Span)>,
    /// `None` where naming work would send the reader astray.
    pub culprits: Option<Culprits>,
    /// For one culprit, where it spent the time for which the run waited.
    pub function: Option<HotFunction>,
    /// Where the overhead went, if it lies between steps.
    pub between_steps: Option<BetweenSteps>,
    /// From when to when it was whose, if it moves.
    pub intervals: Vec<BottleneckInterval>,
}

/// Whose work sets the pace.
pub(super) enum Culprits {
    One(Lane),
    /// Each gains about as much alone.
    InTurn(Vec<Lane>),
    /// None gains much alone, and together they gain this.
    Together(Vec<Lane>, Span),
    NoOne,
}

pub(super) enum Overhead {
    Startup,
    /// Mostly by this lane, if by any.
    Closing(Option<Lane>),
    Pacing,
    /// With the lane that has the largest gain among what is seen.
    Unexplained(Option<Lane>),
    Coordination(Coordination),
}

/// What most of the coordination comes of.
pub(super) enum Coordination {
    Timeouts(Lane),
    Link(Lane),
    /// Each of this lane's times is granted over and over.
    Iterations(Lane),
    /// This lane takes that percentage of all steps.
    ShortSteps(Lane, u64),
    Handovers,
}

impl Culprits {
    pub fn lanes(&self) -> &[Lane] {
        match self {
            Self::One(lane) => std::slice::from_ref(lane),
            Self::InTurn(lanes) | Self::Together(lanes, _) => lanes,
            Self::NoOne => &[],
        }
    }
}

impl Detector for Bottlenecks {
    const READS: Kinds = Kinds::of(&[]);

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        // Speed is beside the point in a run that stuck.
        let is_stuck = any_of(earlier, &[FindingKind::Stall, FindingKind::Livelock])
            || context.outcome() == Outcome::Stalled
            || !context.totals.master_clock && any_of(earlier, &[FindingKind::Died]);
        let found = context.figures.filter(|_| !is_stuck).and_then(|figures| Ranking { context, figures }.diagnose());
        Vec::from_iter(found.map(|found| context.conclude(&found)))
    }
}

impl Diagnosis for Bottleneck {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let facts = |record| Facts::new(FindingKind::Bottleneck, Severity::Note, record);
        let lanes = self.culprits.as_ref().map_or(&[][..], Culprits::lanes);
        let facts = match (lanes.first(), &self.overhead, context.figures) {
            (Some(first), ..) => {
                let shares = context.instances().lanes_of(*first).iter().map(|lane| context.share(*lane));
                let longest = shares.max_by_key(|share| share.longest).unwrap_or_default().longest_at;
                let gain = match self.culprits {
                    Some(Culprits::Together(_, gain)) => gain,
                    _ => lanes.iter().map(|lane| context.set_gain(*lane)).max().unwrap_or_default(),
                };
                let critical = lanes.iter().fold(Span::ZERO, |sum, lane| sum + context.set_critical(*lane));
                let facts = facts(longest.pos()).about_sets(lanes.iter().copied()).at(longest.time);
                facts.figure("critical_ns", critical).figure("gain_ns", gain).in_function(self.function.as_ref())
            }
            (_, Some((Overhead::Coordination(cause), _)), Some(figures)) => {
                let facts = facts(figures.coordination.longest.map_or(0, |gap| gap.end.pos()));
                match cause {
                    Coordination::Timeouts(lane) | Coordination::Link(lane) => facts.about([*lane]),
                    _ => facts.figure("handovers", figures.coordination.count),
                }
            }
            (_, Some((Overhead::Unexplained(_), _)), Some(figures)) => {
                facts(figures.unexplained.longest.map_or(0, |gap| gap.end.pos()))
            }
            _ => facts(0),
        };
        let facts = facts.figure_if("function_between_steps", self.between_steps.as_ref().map(|it| it.name.as_str()));
        match &self.overhead {
            Some((Overhead::Startup, length)) => facts.figure("startup_ns", *length),
            Some((Overhead::Closing(_), length)) => facts.figure("closing_ns", *length),
            Some((Overhead::Pacing, length)) => facts.figure("pacing_ns", *length),
            Some((Overhead::Unexplained(_), length)) => facts.figure("unexplained_ns", *length),
            Some((Overhead::Coordination(_), length)) => facts.figure("coordination_ns", *length),
            None => facts,
        }
    }
}

struct Ranking<'a> {
    context: &'a Context<'a>,
    figures: &'a Figures,
}

impl Ranking<'_> {
    /// What there is to gain from.
    fn running(&self) -> Span {
        self.context.wall() - self.figures.startup
    }

    fn gain(&self, lane: Lane) -> Span {
        self.context.set_gain(lane)
    }

    fn top(&self) -> Option<Lane> {
        self.context.instances().firsts().max_by_key(|lane| (self.gain(*lane), Reverse(*lane)))
    }

    fn diagnose(&self) -> Option<Bottleneck> {
        let (context, figures) = (self.context, self.figures);
        let work = context.instances().firsts().map(|lane| context.set_critical(lane));
        let (most_work, all_work) = (work.clone().max()?, work.fold(Span::ZERO, |sum, work| sum + work));
        let unexplained = figures.unexplained.total;
        if unexplained > self.running() * TOO_MUCH_UNEXPLAINED {
            let seen = self.top().filter(|top| self.gain(*top) > Span::ZERO);
            let overhead = Some((Overhead::Unexplained(seen), unexplained));
            let between_steps = self.between_steps();
            return Some(Bottleneck { overhead, culprits: None, function: None, between_steps, intervals: Vec::new() });
        }
        let overhead = Some(self.largest_overhead()).filter(|(_, length)| *length > most_work);
        // An owner sets the pace by definition, and so does a lane that is alone.
        let has_choice = context.names.participants().len() > 1 && context.holding.owner.is_none();
        let culprits = (has_choice && figures.coordination.total <= all_work).then(|| self.culprits());
        // In a paced run it is the real clock that keeps any one gain small.
        let needs_a_name = overhead.is_some() || figures.pacing > Span::ZERO || all_work == Span::ZERO;
        let culprits = culprits.filter(|culprits| !needs_a_name || !culprits.lanes().is_empty());
        let function = match culprits {
            Some(Culprits::One(lane)) => context.hot_function(lane, |time| time.critical, context.set_critical(lane)),
            _ => None,
        };
        let intervals = if culprits.is_some() { self.intervals() } else { Vec::new() };
        let between_steps =
            matches!(overhead, Some((Overhead::Coordination(_), _))).then(|| self.between_steps()).flatten();
        (overhead.is_some() || culprits.is_some()).then_some(Bottleneck {
            overhead,
            culprits,
            function,
            between_steps,
            intervals,
        })
    }

    fn between_steps(&self) -> Option<BetweenSteps> {
        let stacks = self.context.stacks(&[Lane::CLOCK]).map(|(stack, time)| (stack, time.all));
        BetweenSteps::of(stacks, self.figures.between_steps(), self.context.names)
    }

    /// By how many percent a lane's total could be off by chance: two standard errors.
    fn noise(&self, lane: Lane) -> f64 {
        /// A normal distribution's quartiles lie this many standard deviations apart.
        const BETWEEN_QUARTILES: f64 = 1.35;
        let lengths = self.context.set_lengths(lane);
        let deviation = (lengths.quantile(0.75) - lengths.quantile(0.25)).0 as f64 / BETWEEN_QUARTILES;
        200.0 * deviation / lengths.quantile(0.6).0.max(1) as f64 / (lengths.count().max(1) as f64).sqrt()
    }

    fn culprits(&self) -> Culprits {
        let Some(top) = self.top() else { return Culprits::NoOne };
        let tops_noise = self.noise(top);
        let is_as_large = |lane: &Lane| {
            let near = tops_noise.hypot(self.noise(*lane)).clamp(NEAR_PERCENT, 2.0 * NEAR_PERCENT);
            self.gain(*lane).0 as f64 >= self.gain(top).0 as f64 * (1.0 - near / 100.0)
        };
        let lanes = self.context.instances().firsts();
        let equals: Vec<Lane> =
            lanes.filter(|lane| self.gain(*lane) > self.gain(top) * MOST).filter(is_as_large).collect();
        let sum_of = |lanes: &[Lane]| lanes.iter().fold(Span::ZERO, |sum, lane| sum + self.gain(*lane));
        let worthwhile = (self.running() * WORTHWHILE_GAIN).max(Span(1));
        let has_no_bystander =
            |lanes: &[Lane]| lanes.iter().all(|lane| self.gain(*lane) >= self.running() * BYSTANDER_GAIN);
        match self.figures.ties.iter().max_by_key(|tie| tie.gain).filter(|tie| tie.gain >= worthwhile) {
            _ if self.gain(top) >= worthwhile && equals.len() == 1 => Culprits::One(top),
            Some(tie) if self.gain(top) < worthwhile && tie.gain > sum_of(&tie.lanes) * TOGETHER_FACTOR => {
                Culprits::Together(tie.lanes.clone(), tie.gain)
            }
            _ if (2..=MOST_IN_A_TIE).contains(&equals.len()) && sum_of(&equals) >= worthwhile => {
                Culprits::InTurn(equals)
            }
            Some(tie) if equals.len() == 1 && has_no_bystander(&tie.lanes) => {
                Culprits::Together(tie.lanes.clone(), tie.gain)
            }
            _ => Culprits::NoOne,
        }
    }

    fn intervals(&self) -> Vec<BottleneckInterval> {
        const CONSIDERED: usize = 6;
        let context = self.context;
        let mut lanes: Vec<Lane> = context.instances().firsts().collect();
        lanes.sort_by_cached_key(|lane| Reverse(context.set_critical(*lane)));
        lanes.truncate(CONSIDERED);
        let instances: Vec<Lane> = lanes.iter().flat_map(|lane| context.instances().lanes_of(*lane)).copied().collect();
        // Whom the machine happened to put aside would then decide it.
        if context.is_notably_preempted(&instances) {
            return Vec::new();
        }
        let intervals = self.figures.periods.intervals(&lanes);
        // Among equals, who is last is chance.
        let gains =
            |one: &BottleneckInterval| self.gain(one.lane) >= context.set_critical(one.lane) * LAST_AMONG_EQUALS;
        let moves = intervals.iter().any(|one| one.lane != intervals[0].lane);
        if moves && intervals.len() <= MOST_INTERVALS && intervals.iter().all(gains) { intervals } else { Vec::new() }
    }

    fn largest_overhead(&self) -> (Overhead, Span) {
        let (context, figures) = (self.context, self.figures);
        let length = figures.coordination.total.max(figures.pacing).max(figures.startup);
        if length == figures.startup && figures.closing > length * MOST {
            let closer =
                context.names.participants().find(|lane| context.share(*lane).closing > figures.closing * MOST);
            (Overhead::Closing(closer), figures.closing)
        } else if length == figures.startup {
            (Overhead::Startup, length)
        } else if length == figures.pacing {
            (Overhead::Pacing, length)
        } else {
            (Overhead::Coordination(self.coordination()), length)
        }
    }

    fn coordination(&self) -> Coordination {
        let (context, lanes) = (self.context, self.context.names.participants());
        let is_most = |part: Span| part > self.figures.coordination.total * MOST;
        let round_trip = |lane: Lane| context.totals[lane].steps.round_trip();
        let is_far =
            |lane: &Lane| lanes.clone().all(|other| other == *lane || round_trip(other) <= round_trip(*lane) * MOST);
        if let Some(lane) = lanes.clone().find(|lane| is_most(context.share(*lane).timeouts)) {
            return Coordination::Timeouts(lane);
        }
        if let Some(lane) = lanes.clone().find(|lane| is_most(context.share(*lane).link)).filter(is_far) {
            return Coordination::Link(lane);
        }
        let all: u64 = lanes.clone().map(|lane| context.totals[lane].grants).sum();
        let Some(most) = lanes.max_by_key(|lane| (context.totals[*lane].grants, Reverse(*lane))) else {
            return Coordination::Handovers;
        };
        let (grants, instants) = (context.totals[most].grants, context.totals[most].steps.instants());
        if instants > 1 && ITERATES.is_reached(grants, instants) {
            Coordination::Iterations(most)
        } else if (2..all).contains(&grants) && NEARLY_ALL_STEPS.is_reached(grants, all) {
            Coordination::ShortSteps(most, grants * 100 / all)
        } else {
            Coordination::Handovers
        }
    }
}

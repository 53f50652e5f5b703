//! What to speed up first: whoever has the largest gain, not the largest total or the longest step.

mod overhead;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::words::list;
use clockscope_trace::{Lane, Outcome};

use super::detector::Detector;
use super::step_cost::step_cost;
use super::{Context, Finding, FindingKind, Severity, any_of};

/// Gains this close to the largest are as large.
const NEAR_PERCENT: f64 = 12.0;

/// More than this many are not "a few".
const MOST_NAMED: usize = 8;

/// Whose work sets the pace.
enum Culprits {
    One(Lane),
    /// Each gains about as much alone.
    InTurn(Vec<Lane>),
    /// None gains much alone, and together they gain this.
    Together(Vec<Lane>, Span),
    NoOne,
}

struct Run<'a> {
    context: &'a Context<'a>,
    wall: Span,
    /// What there is to gain from: the wall time after start-up.
    running: Span,
}

#[derive(Clone, Default)]
pub(super) struct Bottleneck;

impl Detector for Bottleneck {
    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        // Speed is beside the point in a run that stuck.
        let is_stuck = any_of(earlier, &[FindingKind::Stall, FindingKind::Livelock])
            || context.outcome() == Outcome::Stalled
            || !context.totals.master_clock && any_of(earlier, &[FindingKind::Died]);
        if is_stuck { Vec::new() } else { Vec::from_iter(finding(context)) }
    }
}

fn finding(context: &Context<'_>) -> Option<Finding> {
    let (figures, wall) = (context.figures?, context.totals.wall - WallTime::ZERO);
    let run = Run { context, wall, running: wall - figures.startup };
    let lanes = context.names.participants();
    let most_work = lanes.clone().map(|lane| figures.share(lane).critical).max()?;
    let all_work = lanes.fold(Span::ZERO, |sum, lane| sum + figures.share(lane).critical);
    let overhead = run.largest_overhead().filter(|overhead| overhead.length > most_work);
    // Where the transport takes more than everyone's work together, a name would send the reader astray.
    let of_work = if figures.coordination > all_work { None } else { run.of_work(run.culprits()) };
    let mut finding = match (overhead, of_work) {
        (Some(overhead), Some(mut finding)) if !finding.who.is_empty() => {
            let (title, cause) = (format!("{}; of the rest, {}", overhead.title, finding.title), finding.cause());
            let mut both = Finding::new(finding.kind, finding.severity, title, format!("{} {cause}", overhead.cause));
            (both.who, both.record, both.at_ns) = (std::mem::take(&mut finding.who), finding.record, finding.at_ns);
            finding.remedies.into_iter().fold(both.remedy(overhead.remedy), |both, remedy| both.remedy(remedy.text))
        }
        (Some(overhead), _) => {
            let record =
                figures.longest_gap.filter(|_| overhead.length == figures.coordination).map_or(0, |gap| gap.end.pos());
            let who = overhead.lane.as_slice();
            context
                .finding(FindingKind::Bottleneck, Severity::Note, who, record, overhead.title, overhead.cause)
                .remedy(overhead.remedy)
        }
        (None, finding) => finding?,
    };
    if figures.paced.is_inferred && figures.pacing > most_work {
        finding.add_to_cause("(The pacing is inferred from the log's timing.)");
    } else if figures.is_inferred && context.names.participants().len() > 1 {
        finding.add_to_cause("(Inferred: the log shows who was at work, not who waited for whom.)");
    }
    Some(finding)
}

impl Run<'_> {
    fn name(&self, lane: Lane) -> &str {
        self.context.names.lane(lane)
    }

    fn gain(&self, lane: Lane) -> Span {
        self.context.share(lane).gain
    }

    fn with_percent(&self, part: Span) -> String {
        format!("{part} ({}%)", part.percent_of(self.wall))
    }

    /// By how many percent a lane's total could be off by chance: two standard errors.
    fn noise(&self, lane: Lane) -> f64 {
        let lengths = &self.context.totals[lane].steps.lengths;
        let deviation = (lengths.quantile(0.75) - lengths.quantile(0.25)).0 as f64 / 1.35;
        200.0 * deviation / lengths.quantile(0.6).0.max(1) as f64 / (lengths.count().max(1) as f64).sqrt()
    }

    fn culprits(&self) -> Culprits {
        let lanes = self.context.names.participants();
        let Some(top) = lanes.clone().max_by_key(|lane| (self.gain(*lane), std::cmp::Reverse(*lane))) else {
            return Culprits::NoOne;
        };
        let is_as_large = |lane: &Lane| {
            let near = self.noise(top).hypot(self.noise(*lane)).clamp(NEAR_PERCENT, 2.0 * NEAR_PERCENT);
            self.gain(*lane).0 as f64 >= self.gain(top).0 as f64 * (1.0 - near / 100.0)
        };
        let equals: Vec<Lane> =
            lanes.filter(|lane| self.gain(*lane) > self.gain(top).per(2)).filter(is_as_large).collect();
        let sum_of = |lanes: &[Lane]| lanes.iter().fold(Span::ZERO, |sum, lane| sum + self.gain(*lane));
        let tenth = self.running.per(10).max(Span(1));
        let ties = self.context.figures.iter().flat_map(|figures| &figures.ties);
        match ties.max_by_key(|tie| tie.gain).filter(|tie| tie.gain >= tenth) {
            _ if self.gain(top) >= tenth && equals.len() == 1 => Culprits::One(top),
            Some(tie) if self.gain(top) < tenth && tie.gain.per(3) > sum_of(&tie.lanes).per(2) => {
                Culprits::Together(tie.lanes.clone(), tie.gain)
            }
            _ if (2..=MOST_NAMED).contains(&equals.len()) && sum_of(&equals) >= tenth => Culprits::InTurn(equals),
            Some(tie) if equals.len() == 1 && tie.lanes.iter().all(|lane| self.gain(*lane) >= tenth.per(5)) => {
                Culprits::Together(tie.lanes.clone(), tie.gain)
            }
            _ => Culprits::NoOne,
        }
    }

    fn of_work(&self, culprits: Culprits) -> Option<Finding> {
        let context = self.context;
        let lanes = context.names.participants();
        // An owner sets the pace by definition.
        if lanes.len() < 2 || context.holding.owner.is_some() {
            return None;
        }
        let found = |who: &[Lane], title, cause| {
            let longest = who.first().map(|lane| context.share(*lane).longest_at).unwrap_or_default();
            let mut finding =
                context.finding(FindingKind::Bottleneck, Severity::Note, who, longest.pos(), title, cause);
            if let Some(moves) = self.movement() {
                finding.add_to_cause(&moves);
            }
            if who.is_empty() { finding } else { finding.at(longest.time) }
        };
        let names = |lanes: &[Lane]| list(&lanes.iter().map(|lane| self.name(*lane)).collect::<Vec<_>>());
        let most_alone =
            |lanes: &[Lane]| self.with_percent(lanes.iter().map(|lane| self.gain(*lane)).max().unwrap_or_default());
        Some(match culprits {
            Culprits::One(lane) => {
                let (who, critical, cost) =
                    (self.name(lane), context.share(lane).critical, step_cost(context, lane, false));
                let is_partly_off_path =
                    context.totals.busy(lane) - context.share(lane).slept > critical + critical.per(8);
                let partly = if is_partly_off_path { ", not all of which holds the run up" } else { "" };
                let cause = format!(
                    "The run waited on {who} for {critical} of its {} ({}%): {}{partly}. Halving its work would save {}.",
                    self.wall,
                    critical.percent_of(self.wall),
                    cost.cause,
                    self.with_percent(self.gain(lane))
                );
                found(&[lane], format!("{who} is the bottleneck"), cause)
                    .remedy(format!("{} would save the most.", cost.remedy))
            }
            Culprits::InTurn(lanes) => {
                let critical = lanes.iter().fold(Span::ZERO, |sum, lane| sum + context.share(*lane).critical);
                let cause = format!(
                    "The run waited on them in turn for {}, about equally. Halving the work of one would save up to {}.",
                    self.with_percent(critical),
                    most_alone(&lanes)
                );
                found(&lanes, format!("{} tie as the bottleneck", names(&lanes)), cause)
                    .remedy("Speed up whichever is easiest, or let them work at the same time.")
            }
            Culprits::Together(lanes, gain) => {
                let cause = format!(
                    "Halving the work of one alone would save at most {}, but of all of them together, {}.",
                    most_alone(&lanes),
                    self.with_percent(gain)
                );
                found(&lanes, format!("{} tie as the bottleneck", names(&lanes)), cause)
                    .remedy("Speed them up together.")
            }
            Culprits::NoOne => {
                let lanes: Vec<Lane> = lanes.collect();
                // In a paced run it is the real clock that keeps any one gain small.
                let is_paced = context.figures.is_some_and(|figures| figures.pacing > Span::ZERO);
                if is_paced || lanes.iter().all(|lane| context.share(*lane).critical == Span::ZERO) {
                    return None;
                }
                let most = if lanes.iter().any(|lane| context.share(*lane).gain_is_partial) {
                    "Too many share the critical path for each one's gain to be worked out.".to_owned()
                } else {
                    format!(
                        "Halving the work of any one would save at most {}, and no few together save a tenth.",
                        most_alone(&lanes)
                    )
                };
                found(&[], "No one participant is the bottleneck".to_owned(), most)
                    .remedy("Speed up what they have in common, or take fewer steps.")
            }
        })
    }

    fn movement(&self) -> Option<String> {
        const CONSIDERED: usize = 6;
        let mut lanes: Vec<Lane> = self.context.names.participants().collect();
        lanes.sort_by_key(|lane| std::cmp::Reverse(self.context.share(*lane).critical));
        lanes.truncate(CONSIDERED);
        let reigns = self.context.figures?.periods.reigns(&lanes);
        // Among equals, who is last is chance.
        let is_steady = |lane: Lane| self.gain(lane) < self.context.share(lane).critical.per(8);
        if !(2..=4).contains(&reigns.len())
            || reigns.iter().all(|reign| reign.lane == reigns[0].lane)
            || reigns.iter().any(|reign| is_steady(reign.lane))
        {
            return None;
        }
        let spells =
            reigns.iter().map(|reign| format!("{} from {} to {}", self.name(reign.lane), reign.from, reign.to));
        Some(format!("The bottleneck moves: {}.", spells.collect::<Vec<_>>().join(", then ")))
    }
}

//! A few steps that cost many times their lane's usual, and that the run waited for.

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::{count, list};
use clockscope_trace::{Kind, Lane, Record};
use rustc_hash::FxHashMap;

use super::detector::Detector;
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::blame::Charge;
use crate::totals::Totals;
use crate::{Histogram, Step, StepSort};

/// A busy machine takes this long from any step now and then.
const JITTER: Span = Span::millis(15);

/// So many slow steps are looked at one by one. More must stand apart from the rest as a group.
const FEW: usize = 16;

/// Fewer steps than this show no habit.
const ENOUGH: u64 = 12;

/// Each lane's slowest steps, the slowest first.
#[derive(Clone, Default)]
pub(super) struct SlowSteps(FxHashMap<Lane, Vec<Step>>);

impl Detector for SlowSteps {
    #[inline]
    fn fold_step(&mut self, step: &Step, end: &Record, totals: &Totals) {
        if step.length >= JITTER
            && step.sort != StepSort::Initializing
            && (end.kind != Kind::Leave || totals.master_clock)
        {
            self.keep(step, totals);
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let lanes = ranked(&self.0, |slowest| slowest.first().map(|step| step.length));
        lanes.into_iter().filter_map(|(lane, slowest)| finding(context, *lane, slowest)).collect()
    }
}

impl SlowSteps {
    #[cold]
    fn keep(&mut self, step: &Step, totals: &Totals) {
        // A grant of time 0 is often a formality, and the step after it the first real one.
        let lane = &totals[step.lane];
        if lane.steps.count() <= if lane.first_time == SimTime::ZERO && !totals.master_clock { 2 } else { 1 } {
            return;
        }
        // A script that starts a simulator anew is starting up again.
        if step.sort == StepSort::BetweenCalls && totals.last_join > step.record {
            return;
        }
        let slowest = self.0.entry(step.lane).or_default();
        let place = slowest.partition_point(|slower| slower.length >= step.length);
        if place <= FEW {
            slowest.insert(place, *step);
            slowest.truncate(FEW + 1);
        }
    }
}

/// The least length of a group of over [`FEW`] steps with next to nothing below it, as a long tail never has.
fn group_apart(lengths: &Histogram, slowest: &[Step]) -> Option<Span> {
    let mut floor = slowest.get(FEW)?.length;
    while floor >= JITTER {
        let ((above, _), (near, _)) = (lengths.at_least(floor), lengths.at_least(floor.per(3)));
        if above > lengths.count() / ENOUGH {
            return None;
        }
        if near - above <= above / 8 {
            return Some(floor);
        }
        floor = floor - floor.per(8);
    }
    None
}

fn finding(context: &Context<'_>, lane: Lane, slowest: &[Step]) -> Option<Finding> {
    let (figures, lengths) = (context.figures?, &context.totals[lane].steps.lengths);
    let (usual, group) = (lengths.median(), group_apart(lengths, slowest));
    let few = (lengths.count() / ENOUGH).clamp(1, FEW as u64);
    // What it takes on a bad day: the longest step once the few, and the first, are left out.
    let high = group.map_or(lengths.quantile(1.0 - (few + 1) as f64 / lengths.count() as f64), |floor| floor.per(3));
    let is_slow = |step: &&Step| {
        let least_excess = if step.length.per(20) >= usual { JITTER } else { JITTER + JITTER + JITTER };
        step.length.per(4) >= usual && step.length.per(3) >= high && step.length - usual >= least_excess
    };
    let was_waited_for = |step: &&Step| {
        let own = figures.long_legs.iter().filter(|leg| leg.charge == Charge::Work(lane));
        let within = own.filter(|leg| step.began < leg.end.wall && leg.end.wall <= step.ended);
        within.fold(Span::ZERO, |sum, leg| sum + leg.length) >= step.length.per(2)
    };
    let mut slow: Vec<&Step> = slowest.iter().filter(is_slow).filter(was_waited_for).collect();
    let worst = **slow.first().filter(|_| lengths.count() >= ENOUGH)?;
    let (many, sum) = match group {
        // The slowest speak for the group, in whether the run waited for it.
        Some(floor) if slow.len() > FEW / 2 => lengths.at_least(floor - floor.per(2)),
        _ => (slow.len() as u64, slow.iter().fold(Span::ZERO, |sum, step| sum + step.length)),
    };
    let lost = (sum - Span(usual.0.saturating_mul(many as i64))).min(figures.share(lane).critical);
    let wall = context.totals.wall - WallTime::ZERO;
    let severity = match lost {
        _ if lost >= (wall - figures.startup).per(50) => Severity::Warning,
        _ if worst.length.per(20) >= high && worst.length.per(3) >= JITTER => Severity::Note,
        _ => return None,
    };
    slow.sort_by_key(|step| step.record);
    let (who, times) = (context.names.lane(lane), slow.iter().map(|step| step.time.to_string()).collect::<Vec<_>>());
    let (title, which) = match many {
        1 => (
            format!("One step of {who} takes {}", worst.length),
            format!("step at {} takes {}", worst.time, worst.length),
        ),
        _ if many > slow.len() as u64 => (
            format!("{} of {who} take about {}", count(many, "step"), sum.per(many)),
            format!("steps take about {} one time in {}", sum.per(many), (lengths.count() + many / 2) / many),
        ),
        _ => (
            format!("{} of {who} take up to {}", count(many, "step"), worst.length),
            format!("steps at {} take up to {}", list(&times), worst.length),
        ),
    };
    let cause = format!(
        "{who}'s {which}, against a median of {usual}. The run waited for that, and lost {lost} of its {wall}."
    );
    let finding = context.finding(FindingKind::SlowStep, severity, &[lane], worst.record, title, cause);
    Some(finding.at(worst.time).counted(many).remedy(format!(
        "Look at what {who} does at {} and not at other times: output, a new plan, collecting garbage.",
        worst.time
    )))
}

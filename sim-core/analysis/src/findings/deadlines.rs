//! A paced log or recording that misses its deadlines.

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Kinds, Lane, Traits};

use super::detector::{Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::blame::{Caused, Misses};
use crate::functions::HotFunction;
use crate::thresholds::MOST;
use crate::thresholds::pacing::{MACHINE_HICCUP, REPEATED_MISSES};
use crate::thresholds::slow::BUSY_MACHINE_WAIT;

#[derive(Clone, Default)]
pub(super) struct Deadlines;

pub(super) struct MissedDeadlines<'a> {
    pub misses: &'a Misses,
    pub speed: Speed,
    /// Each set of instances with its part, the largest first. The clock's lane has those that were no one's.
    pub culprits: Vec<(Lane, &'a Caused)>,
    /// Where the first of them spent the steps that overran.
    pub function: Option<HotFunction>,
    /// Whether a machine that is busy, or merely not a real-time system, accounts for them.
    is_noise: bool,
}

impl Detector for Deadlines {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[]);

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(diagnose(context).map(|missed| context.conclude(&missed)))
    }
}

fn diagnose<'a>(context: &Context<'a>) -> Option<MissedDeadlines<'a>> {
    let figures = context.figures?;
    let (misses, speed) = (&figures.misses, figures.paced.speed?);
    let mut culprits: Vec<_> = misses.by_lane.iter().map(|(lane, caused)| (*lane, caused)).collect();
    culprits.sort_by_key(|(_, caused)| std::cmp::Reverse(caused.lateness));
    let (first, caused) = *culprits.first()?;
    // Slight lateness is the machine's doing, or that of two steps due close together, unless one lane keeps overrunning.
    let between_deadlines = Span(context.totals.sim.0).per(misses.deadlines);
    let period = speed.wall_for(context.clocks().usual_stride(first).max(between_deadlines)).unwrap_or_default();
    // A script that paces itself may choose to be a little late now and then, as for a redraw, and make up for it.
    let is_made_up = |lane: Lane, caused: &Caused| {
        let is_its_own_pace = figures.paced.is_inferred && context.totals[lane].grants == 0;
        let is_brief = caused.lateness.per(caused.count) < MACHINE_HICCUP && misses.behind < BUSY_MACHINE_WAIT;
        is_its_own_pace && is_brief && !MOST.is_exceeded(caused.count, misses.deadlines)
    };
    let is_repeated = caused.count >= REPEATED_MISSES && caused.longest >= period * MOST;
    let keeps_overrunning = first != Lane::CLOCK && is_repeated && !is_made_up(first, caused);
    let is_no_ones = culprits
        .iter()
        .all(|(lane, caused)| *lane == Lane::CLOCK || caused.lateness < MACHINE_HICCUP || is_made_up(*lane, caused));
    // A recording would show whose work it was. Waking from the wait for a deadline is not in any step, so not measured.
    let is_measured = misses.preempted > 0 || context.traits.contains(Traits::ENDINGS);
    let is_passing = misses.worst < BUSY_MACHINE_WAIT || MOST.is_exceeded(misses.preempted, misses.count);
    let is_the_machines = is_no_ones && is_measured && is_passing && misses.behind < BUSY_MACHINE_WAIT;
    let is_noise = (misses.worst < MACHINE_HICCUP || is_the_machines) && !keeps_overrunning;
    let function = context.hot_function(first, |time| time.late, caused.longest);
    Some(MissedDeadlines { misses, speed, culprits, function, is_noise })
}

impl Diagnosis for MissedDeadlines<'_> {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let (misses, severity) = (self.misses, if self.is_noise { Severity::Note } else { Severity::Warning });
        Facts::new(FindingKind::Lag, severity, misses.worst_at.pos())
            .about_sets(self.culprits.iter().map(|(lane, _)| *lane).take_while(|lane| *lane != Lane::CLOCK))
            .at(misses.worst_at.time)
            .counted(misses.count)
            .in_function(self.function.as_ref())
            .figure("speed", self.speed.as_f64())
            .figure("deadlines", misses.deadlines)
            .figure("worst_ns", misses.worst)
            .figure("behind_ns", misses.behind)
    }
}

//! What was looked for, and what this trace could not tell, so that silence is not taken for health.

use clockscope_trace::words::{count, list};
use clockscope_trace::{Lane, Outcome, Traits};

use super::{Context, Finding, FindingKind, any_of, silence};
use crate::thresholds::clocks::ENOUGH_MEETINGS;
use crate::thresholds::slow::LEAST_STEPS;

#[derive(Default)]
pub(crate) struct Coverage {
    /// Only what could have been found in this trace.
    pub checked: Vec<String>,
    pub cannot_tell: Vec<String>,
}

impl Coverage {
    fn check(&mut self, is_checked: bool, faults: &[&str]) {
        self.checked.extend(faults.iter().filter(|_| is_checked).map(|fault| (*fault).to_owned()));
    }

    fn lack(&mut self, is_lacking: bool, what: &str) {
        self.cannot_tell.extend(is_lacking.then(|| what.to_owned()));
    }
}

pub(crate) fn coverage(context: &Context<'_>, findings: &[Finding]) -> Coverage {
    let mut coverage = Coverage::default();
    let (has, lanes) = (|traits| context.traits.contains(traits), context.names.participants());
    let has_enough = |least: u64| lanes.clone().any(|lane| context.totals[lane].steps.count() >= least);
    let has_messages = context.detectors.messages.any_were_read();
    if has(Traits::MASTER_CLOCK) {
        coverage.check(true, &["stalls", "deaths", "drift", "lag", "late followers", "missing and stale messages"]);
        coverage.check(has_enough(LEAST_STEPS), &["slow steps"]);
        return coverage;
    }
    let connections = &context.detectors.connections;
    let (has_values, has_reads) = (connections.has_values(), connections.any_values_were_read());
    let (has_steps, has_times) = (has(Traits::GRANTS), !context.counts_steps());
    coverage.check(has_steps, &["stalls"]);
    coverage.check(has_steps && has_times, &["livelocks"]);
    coverage.lack(!has_steps, "who waits for whom, or whether anyone hung (it has no grants)");
    coverage.check(has_times, &["clock jumps"]);
    coverage.lack(!has_times, "what any clock read (no step states a time, so steps are counted)");
    coverage.check(context.has_ages(), &["stamps that drift from the clock"]);
    coverage.check(context.figures.is_some() && has_enough(LEAST_STEPS), &["slow steps"]);
    coverage.lack(
        context.figures.is_some() && !has_enough(LEAST_STEPS),
        "whether a step is unusually slow (it has too few)",
    );
    coverage.lack(!has(Traits::WALL), "where the wall time went (it has none)");
    if has_steps {
        coverage.check(has_times && context.detectors.gaps.most_meetings() >= ENOUGH_MEETINGS, &["diverging clocks"]);
        coverage.check(has_messages, &["stale messages"]);
        coverage.lack(!has_messages && !has_values, "how old messages were (it has none)");
        coverage.check(has_times && has(Traits::REQUESTED_TIMES) && (has_messages || has_reads), &["early wakes"]);
    }
    coverage.check(context.has_ports(), &["loose connections"]);
    coverage.check(has_reads, &["stale values"]);
    coverage.check(context.detectors.bad_values.has_numbers(), &["bad values"]);
    coverage.check(context.detectors.leaks.has_claims(), &["leaks", "deadlocks", "growing queues"]);
    if let Some(paced) = context.figures.map(|figures| &figures.paced) {
        coverage.check(paced.speed.is_some(), &["missed deadlines"]);
        coverage.lack(paced.speed.is_none(), "whether it was meant to keep to real time (--speed says so)");
        if let Some(lane) = paced.sleeper.map(|sleeper| sleeper.lane).or(paced.may_sleep) {
            coverage.lack(true, &format!("how much of each step of {} is sleep, but by inference", context.name(lane)));
        }
    }
    coverage.cannot_tell.extend(unknown_ending(context, findings));
    let unread = context.origin.unread.count;
    coverage.lack(unread > 0, &format!("what is in the {} that it did not understand", count(unread, "line")));
    coverage
}

fn unknown_ending(context: &Context<'_>, findings: &[Finding]) -> Option<String> {
    let (states, lanes) = (&context.totals.states, context.names.participants());
    if context.outcome() != Outcome::Open || any_of(findings, &[FindingKind::Stall, FindingKind::Livelock]) {
        return None;
    }
    if states.held_by_user > 0 {
        return Some("how the run would have gone on (its records end while it is held)".to_owned());
    }
    let is_in_step = |lane: &Lane| states.busy.has(*lane) && !silence::is_under_way(context);
    let in_steps: Vec<&str> = lanes.clone().filter(is_in_step).map(|lane| context.name(lane)).collect();
    if !in_steps.is_empty() {
        return Some(format!("whether {} finished (the records end in the middle of a step)", list(&in_steps)));
    }
    let is_anyone_waiting = lanes.clone().any(|lane| states[lane].is_waiting());
    is_anyone_waiting.then(|| "whether the run ended or stuck (its records end in waiting)".to_owned())
}

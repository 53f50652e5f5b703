//! The sentences of a comparison.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::list;

use super::{are_alike, is_bad};
use crate::thresholds::endings::LIKE_REACH;
use crate::{Ending, Finding, FindingKind, Report, Severity, simulated_time, total_drift, unheld_wall};

/// For a cell of a table.
pub fn ending_words(ending: Ending) -> &'static str {
    match ending {
        Ending::Finished => "finished",
        Ending::Hung => "hung",
        Ending::Died => "died",
        Ending::Aborted => "aborted",
        Ending::Unfinished => "unfinished",
        Ending::Unknown => "not known",
    }
}

fn capitalised(sentence: String) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn reach(report: &Report) -> String {
    simulated_time(SimTime(report.sim_ns), report.counts_steps)
}

/// The finding that says how a run came to a bad end.
fn undoing(report: &Report) -> Option<&Finding> {
    let is_fatal = |finding: &&Finding| finding.severity == Severity::Error && finding.kind != FindingKind::Expectation;
    report.findings.iter().find(is_fatal).filter(|_| is_bad(report.ending))
}

/// `hangs at 2 s`.
fn ends(report: &Report) -> String {
    let at = undoing(report).and_then(|finding| finding.at_ns);
    let at = simulated_time(SimTime(at.unwrap_or(report.sim_ns)), report.counts_steps);
    match report.ending {
        Ending::Finished => format!("finishes at {at}"),
        Ending::Hung => format!("hangs at {at}"),
        Ending::Died => format!("fails at {at}"),
        Ending::Aborted => format!("is aborted at {at}"),
        Ending::Unfinished => format!("is unfinished at {at}"),
        Ending::Unknown => format!("gets to {at}"),
    }
}

/// `Run 3 hangs at 2 s, but run 1 finishes at 5 s.`
pub(super) fn both_endings([a, b]: &[Report; 2], [first, second]: [&str; 2]) -> String {
    let joint = if a.ending == b.ending { "and" } else { "but" };
    capitalised(format!("{second} {}, {joint} {first} {}.", ends(b), ends(a)))
}

fn drift_change(from: &Report, to: &Report) -> Option<String> {
    match Span(total_drift(to)) - Span(total_drift(from)) {
        Span::ZERO => None,
        less if less < Span::ZERO => Some(format!("removes {} of drift", Span::ZERO - less)),
        more => Some(format!("adds {more} of drift")),
    }
}

fn wall_change(from: &Report, to: &Report) -> Option<String> {
    let (before, after) = (unheld_wall(from)?, unheld_wall(to)?);
    let (change, sense) = if after >= before { (after - before, "more") } else { (before - after, "less") };
    Some(match change.percent_of(before) {
        _ if change == Span::ZERO => "takes the same wall time".to_owned(),
        percent @ 1..1000 => format!("takes {percent}% {sense} wall time"),
        _ => format!("takes {change} {sense} wall time"),
    })
}

/// `totals` are of the stretch that is compared, if there is one, and `differs` is whether they part in it.
pub(super) fn headline(
    reports: &[Report; 2],
    totals: Option<[&Report; 2]>,
    differs: bool,
    labels: [&str; 2],
) -> String {
    let ([a, b], [first, second]) = (reports, labels);
    let Some([from, to]) = totals.filter(|_| !is_bad(a.ending) && !is_bad(b.ending)) else {
        return both_endings(reports, labels);
    };
    let wall = wall_change(from, to);
    let change = match (drift_change(from, to), wall) {
        (Some(drift), wall) => {
            let wall = wall.map(|wall| format!(" and {wall}")).unwrap_or_default();
            format!("{drift}{wall}, compared with {first}")
        }
        (None, wall) => {
            let simulates = if differs { "behaves differently from" } else { "simulates the same as" };
            format!("{simulates} {first}{}", wall.map(|wall| format!(", and {wall}")).unwrap_or_default())
        }
    };
    let (near, far) = (a.sim_ns.min(b.sim_ns), a.sim_ns.max(b.sim_ns));
    if !are_alike(a, b) {
        format!("{} As far as both go, {second} {change}.", both_endings(reports, labels))
    } else if Span(near) < Span(far) * LIKE_REACH {
        capitalised(format!("{second} ends at {}, and {first} at {}. It {change}.", reach(b), reach(a)))
    } else {
        capitalised(format!("{second} {change}."))
    }
}

/// The titles of the faults of kinds that the other run does not have.
fn faults_only_in(report: &Report, other: &Report) -> Vec<String> {
    let is_fault = |finding: &&Finding| finding.severity < Severity::Note && finding.kind != FindingKind::Drift;
    let is_its_own =
        |fault: &&Finding| other.findings.iter().filter(is_fault).all(|finding| finding.kind != fault.kind);
    report.findings.iter().filter(is_fault).filter(is_its_own).map(|fault| format!("“{}”", fault.title)).collect()
}

pub(super) fn details([a, b]: &[Report; 2], [first, second]: [&str; 2]) -> Vec<String> {
    let mut details = Vec::new();
    for (label, report, other) in [(second, b, a), (first, a, b)] {
        let faults = faults_only_in(report, other);
        // A run that has not got as far may yet have the same fault.
        if other.ending == Ending::Unfinished && !is_bad(report.ending) {
            continue;
        }
        match undoing(report) {
            _ if !faults.is_empty() => details.push(format!("Only {label} has {}.", list(&faults))),
            Some(undoing) => details.push(format!("In {label}, {}.", undoing.title)),
            None => {}
        }
    }
    details
}

/// What going from one whole run to the other gains and costs: `removes 350 ms of drift; takes 24% more wall time`.
pub fn trade(from: &Report, to: &Report) -> String {
    let are_alike = are_alike(from, to);
    let mut parts = Vec::from_iter((!are_alike).then(|| format!("{}, where the other {}", ends(to), ends(from))));
    parts.extend(drift_change(from, to).filter(|_| are_alike));
    for (verb, faults) in
        [("loses the finding", faults_only_in(from, to)), ("gains the finding", faults_only_in(to, from))]
    {
        parts.extend((!faults.is_empty()).then(|| format!("{verb} {}", list(&faults))));
    }
    if parts.is_empty() {
        parts.push(
            if from.fingerprint == to.fingerprint { "runs the same events" } else { "runs other events" }.to_owned(),
        );
    }
    parts.extend(wall_change(from, to).filter(|_| are_alike));
    parts.join("; ")
}

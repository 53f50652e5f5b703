//! Where two runs part in simulated behaviour. Wall time plays no part in it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Report;
use super::report::total_drift;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{grouped, list};
use clockscope_trace::{Flags, Kind, Outcome, Pos, RecordView, Recording, Traits};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub who: Option<String>,
    /// The earlier of the two sides' simulated times.
    pub sim_ns: i64,
    /// In each run, the record at which they part, if it has one there.
    pub record_a: Option<Pos>,
    pub record_b: Option<Pos>,
    pub text: String,
}

#[derive(Clone, Copy)]
struct Step<'a> {
    kind: Kind,
    name: &'a str,
    at: SimTime,
    /// Of a message that is read.
    age: Span,
    pos: Pos,
}

#[derive(Clone, Copy)]
enum Aspect {
    Events,
    Extensions,
    Reads,
}

#[derive(Default)]
struct Steps<'a> {
    events: Vec<Step<'a>>,
    /// These stand in for events where a participant has none.
    grants: Vec<Step<'a>>,
    extensions: Vec<Step<'a>>,
    reads: Vec<Step<'a>>,
    now: Option<SimTime>,
}

fn steps_by_participant<'a>(recording: &'a Recording, goes_on: &dyn Fn(u64) -> bool) -> BTreeMap<&'a str, Steps<'a>> {
    const STRIDE: usize = 1 << 16;
    let mut lanes: Vec<Steps<'_>> = std::iter::repeat_with(Steps::default).take(recording.names.lane_count()).collect();
    let master_clock = recording.traits().contains(Traits::MASTER_CLOCK);
    for (pos, record) in recording.iter().enumerate().take_while(|(pos, _)| pos % STRIDE != 0 || goes_on(STRIDE as u64))
    {
        let lane = &mut lanes[record.lane.index()];
        if record.kind == Kind::Grant && master_clock {
            lane.now = Some(record.sim);
        }
        let step = Step {
            kind: record.kind,
            name: recording.names.word(record.name),
            at: lane.now.unwrap_or(record.stated()),
            age: Span::ZERO,
            pos,
        };
        match record.view() {
            RecordView::Event { .. } => lane.events.push(step),
            RecordView::Grant { .. } if lane.events.is_empty() && !record.is(Flags::INITIAL) => lane.grants.push(step),
            RecordView::Call { to_reach, .. } if lane.events.is_empty() => {
                lane.grants.push(Step { at: to_reach, ..step })
            }
            RecordView::Extend { .. } => lane.extensions.push(step),
            RecordView::Recv { sent, .. } => lane.reads.push(Step { age: step.at - sent, ..step }),
            _ => {}
        }
    }
    // The order of the reads at one instant is often chance.
    lanes.iter_mut().for_each(|lane| lane.reads.sort_by_key(|read| (read.at, read.name, read.age)));
    recording.names.participant_names().zip(lanes.into_iter().skip(1)).collect()
}

/// `labels` name the two runs in the text. With `may_go_on`, what a paused run has not reached yet
/// is no difference.
/// `is_wanted` is told of each stretch of records read; once it says no, the result means nothing.
pub fn first_difference(
    a: &Recording,
    b: &Recording,
    labels: [&str; 2],
    may_go_on: bool,
    is_wanted: &dyn Fn(u64) -> bool,
) -> Option<Difference> {
    let (in_a, in_b, none) = (steps_by_participant(a, is_wanted), steps_by_participant(b, is_wanted), Steps::default());
    let everyone: BTreeSet<&str> = in_a.keys().chain(in_b.keys()).copied().collect();
    let reached = |recording: &Recording| recording.last().map_or(SimTime::ZERO, |last| last.sim);
    let is_settled = |difference: &Difference| {
        [(a, difference.record_a), (b, difference.record_b)].into_iter().all(|(run, record)| {
            let is_paused = may_go_on && run.is_unfinished();
            !is_paused || record.is_some() || difference.sim_ns < reached(run).0
        })
    };
    let earliest = |aspect: Aspect| {
        let differences = everyone.iter().filter_map(|who| {
            let (a, b) = (in_a.get(who).unwrap_or(&none), in_b.get(who).unwrap_or(&none));
            let (a, b) = match (aspect, a.events.is_empty() && b.events.is_empty()) {
                (Aspect::Reads, _) => (&a.reads, &b.reads),
                (Aspect::Extensions, _) => (&a.extensions, &b.extensions),
                (Aspect::Events, true) => (&a.grants, &b.grants),
                (Aspect::Events, false) => (&a.events, &b.events),
            };
            parting(who, a, b, labels)
        });
        differences.filter(is_settled).min_by_key(|difference| (difference.sim_ns, difference.record_a))
    };
    [Aspect::Events, Aspect::Extensions, Aspect::Reads].into_iter().find_map(earliest).or_else(|| {
        let outcomes = [a.outcome(), b.outcome()];
        (outcomes[0] != outcomes[1] && !outcomes.contains(&Outcome::Open)).then(|| Difference {
            who: None,
            sim_ns: reached(a).min(reached(b)).0,
            record_a: a.len().checked_sub(1),
            record_b: b.len().checked_sub(1),
            text: format!("{} ends as {}, but {} as {}.", labels[0], outcomes[0], labels[1], outcomes[1]),
        })
    })
}

fn parting(who: &str, a: &[Step<'_>], b: &[Step<'_>], labels: [&str; 2]) -> Option<Difference> {
    let shared = a.iter().zip(b).take_while(|(a, b)| (a.name, a.at, a.age) == (b.name, b.at, b.age)).count();
    let (a, b) = (a.get(shared), b.get(shared));
    let at = a.into_iter().chain(b).map(|step| step.at).min()?;
    let doing = |step: Option<&Step<'_>>| match step.map(|step| (step.kind, step.name, Span(step.at.0).exact())) {
        Some((Kind::Grant, _, at)) => format!("is granted {at}"),
        Some((Kind::Call, _, at)) => format!("is called to reach {at}"),
        Some((Kind::Recv, name, at)) => {
            format!("reads {name} at {at}, {} old", step.map_or(Span::ZERO, |step| step.age))
        }
        Some((Kind::Extend, name, at)) => format!("extends {name} at {at}"),
        Some((_, name, at)) => format!("runs {name} at {at}"),
        None => "does no more".to_owned(),
    };
    Some(Difference {
        who: Some(who.to_owned()),
        sim_ns: at.0,
        record_a: a.map(|step| step.pos),
        record_b: b.map(|step| step.pos),
        text: format!("{who} {} in {}, but {} in {}.", doing(a), labels[0], doing(b), labels[1]),
    })
}

/// What going from one run to the other gains and costs: `removes 350 ms of drift; takes 24% more wall time`.
pub fn trade(from: &Report, to: &Report) -> String {
    let mut parts = Vec::new();
    match Span(total_drift(to)) - Span(total_drift(from)) {
        Span::ZERO => {}
        less if less < Span::ZERO => parts.push(format!("removes {} of drift", Span::ZERO - less)),
        more => parts.push(format!("adds {more} of drift")),
    }
    if from.outcome != to.outcome {
        parts.push(format!("ends as {} instead of {}", to.outcome, from.outcome));
    }
    let faults_only_in = |report: &Report, other: &Report| -> Vec<String> {
        let faults = report
            .findings
            .iter()
            .filter(|finding| finding.severity < super::Severity::Note && finding.kind != super::FindingKind::Drift);
        faults
            .filter(|fault| other.findings.iter().all(|finding| finding.kind != fault.kind))
            .map(|fault| format!("“{}”", fault.title))
            .collect()
    };
    for (verb, faults) in
        [("loses the finding", faults_only_in(from, to)), ("gains the finding", faults_only_in(to, from))]
    {
        if !faults.is_empty() {
            parts.push(format!("{verb} {}", list(&faults)));
        }
    }
    if parts.is_empty() {
        parts.push(
            if from.fingerprint == to.fingerprint { "changes no event" } else { "changes the events" }.to_owned(),
        );
    }
    if let (Some(before), Some(after)) = (from.wall_ns.map(Span), to.wall_ns.map(Span)) {
        let (change, sense) = if after >= before { (after - before, "more") } else { (before - after, "less") };
        parts.push(match change.percent_of(before) {
            _ if change == Span::ZERO => "takes the same wall time".to_owned(),
            percent @ 1..1000 => format!("takes {percent}% {sense} wall time"),
            _ => format!("takes {change} {sense} wall time"),
        });
    }
    parts.join("; ")
}

/// Rows of a label and the two runs' figures, with a row for up to `participants` of the busiest.
pub fn side_by_side(a: &Report, b: &Report, participants: usize) -> Vec<[String; 3]> {
    let span = |nanos: Option<i64>| nanos.map_or_else(|| "-".to_owned(), |nanos| Span(nanos).to_string());
    let row = |label: &str, cell: &dyn Fn(&Report) -> String| [label.to_owned(), cell(a), cell(b)];
    let mut rows = vec![
        row("outcome", &|report| report.outcome.to_string()),
        row("simulated", &|report| span(Some(report.sim_ns))),
        row("wall", &|report| span(report.wall_ns)),
        row("events", &|report| grouped(report.participants.iter().map(|one| one.events).sum())),
        row("extensions", &|report| grouped(report.participants.iter().map(|one| one.extensions).sum())),
        row("drift", &|report| span(Some(total_drift(report)))),
    ];
    let mut holders: Vec<_> =
        a.participants.iter().chain(&b.participants).filter(|one| one.critical_ns > Some(0)).collect();
    holders.sort_by_key(|one| std::cmp::Reverse(one.critical_ns));
    let mut listed = BTreeSet::new();
    for one in holders.into_iter().filter(|one| listed.insert(&one.name)).take(participants) {
        let held = |report: &Report| {
            span(report.participants.iter().find(|other| other.name == one.name).and_then(|other| other.critical_ns))
        };
        rows.push(row(&format!("waited for {}", one.name), &held));
    }
    rows
}

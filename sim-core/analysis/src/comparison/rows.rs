//! The table of a comparison.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::grouped;

use super::ending_words;
use crate::{Report, ranked_together, simulated_time, total_drift, unheld_wall};

/// A label, the first run's figure, and the second's.
pub type Row = [String; 3];

fn row(label: &str, [a, b]: [&Report; 2], cell: impl Fn(&Report) -> String) -> Row {
    [label.to_owned(), cell(a), cell(b)]
}

/// `totals` are of the stretch that is compared, if the two have one in common.
pub(super) fn rows(whole: [&Report; 2], totals: Option<[&Report; 2]>, most_waits: usize) -> Vec<Row> {
    let mut rows = vec![
        row("outcome", whole, |report| ending_words(report.ending).to_owned()),
        row("simulated", whole, |report| simulated_time(SimTime(report.sim_ns), report.counts_steps)),
    ];
    let Some(totals) = totals else { return rows };
    rows.push(row("wall", totals, |report| {
        unheld_wall(report).map_or_else(|| "-".to_owned(), |wall| wall.to_string())
    }));
    let events = |report: &Report| report.participants.iter().map(|one| one.events).sum::<u64>();
    let extensions = |report: &Report| report.participants.iter().map(|one| one.extensions).sum::<u64>();
    if totals.into_iter().any(|report| events(report) > 0) {
        rows.push(row("events", totals, |report| grouped(events(report))));
    }
    if totals.into_iter().any(|report| extensions(report) > 0) {
        rows.push(row("extensions", totals, |report| grouped(extensions(report))));
        rows.push(row("drift", totals, |report| Span(total_drift(report)).to_string()));
    }
    rows.extend(waits(totals).take(most_waits));
    rows
}

/// The parts of the wall time, those that differ most first, since they explain its difference.
fn waits(reports: [&Report; 2]) -> impl Iterator<Item = Row> {
    let mut parts: BTreeMap<String, [Span; 2]> = BTreeMap::new();
    for (side, report) in reports.into_iter().enumerate() {
        let work = ranked_together(report).map(|(one, _)| (format!("waited for {}", one.name), one.critical_ns));
        let rest = [
            ("coordination", report.coordination_ns),
            ("unexplained", report.unexplained_ns),
            ("pacing", report.pacing_ns),
            ("starting and closing", report.startup_ns),
        ];
        for (label, length) in work.chain(rest.map(|(label, length)| (label.to_owned(), length))) {
            if let Some(length) = length.filter(|length| *length > 0) {
                parts.entry(label).or_default()[side] = Span(length);
            }
        }
    }
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_key(|(_, [a, b])| Reverse((a.0.abs_diff(b.0), *a)));
    parts.into_iter().map(|(label, [a, b])| [label, a.to_string(), b.to_string()])
}

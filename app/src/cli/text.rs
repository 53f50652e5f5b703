//! Reports as text: the verdict first, and the figures after it.

use clockscope_core::{Outcome, ParticipantTotals, Report, Severity};
use textwrap::core::display_width;

use crate::time::Span;
use crate::words::{count, grouped, printable, with_units_joined};

const WIDTH: usize = 100;

/// With more participants than this, only the busiest are listed.
const ROWS: usize = 16;

pub fn paragraph(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(indent)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&with_units_joined(&printable(text)), options).replace('\u{a0}', " ") + "\n"
}

/// The first column is set to the left, and the others to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column) - display_width(cell));
            if column == 0 { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn report(title: &str, report: &Report) -> String {
    let mut text = if title.is_empty() { String::new() } else { paragraph(title, "") };
    text += &paragraph(&verdict(report), "");
    for finding in &report.findings {
        let severity = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "note",
        };
        let kind = serde_json::to_value(finding.kind).unwrap_or_default();
        text += &format!(
            "\n{severity}: {} [{}, record {}]\n",
            printable(&finding.title),
            kind.as_str().unwrap_or_default(),
            finding.record
        );
        text += &paragraph(&finding.text, "  ");
    }
    format!(
        "{text}\n{}\n{}; fingerprint {}\n",
        participants(report),
        count(report.records, "record"),
        report.fingerprint
    )
}

fn verdict(report: &Report) -> String {
    let wall = report.wall_ns.map(|wall| format!(", after {} of wall time", Span(wall))).unwrap_or_default();
    let times = format!("at {} of simulated time{wall}", Span(report.sim_ns));
    let ending = match report.outcome {
        Outcome::Open => format!("The run is open: its records end {times}."),
        Outcome::Limit => format!("The run hit a limit {times}: {}.", report.reason),
        Outcome::Finished if report.reason.starts_with("it reached") => format!("The run finished {times}."),
        outcome => format!("The run {outcome} {times}: {}.", report.reason),
    };
    let is_healthy = report.findings.iter().all(|finding| finding.severity == Severity::Note);
    if is_healthy && (report.passed || report.outcome == Outcome::Open) {
        ending + " Nothing looks wrong."
    } else {
        ending
    }
}

fn participants(report: &Report) -> String {
    type Column = (&'static str, fn(&ParticipantTotals) -> Option<String>);
    let all: [Column; 7] = [
        ("participant", |one| Some(one.name.clone())),
        ("grants", |one| one.grants.map(grouped)),
        ("events", |one| (one.events > 0).then(|| grouped(one.events))),
        ("busy", |one| one.busy_ns.map(|busy| Span(busy).to_string())),
        ("held alone", |one| one.held_ns.map(|held| Span(held).to_string())),
        ("extensions", |one| (one.extensions > 0).then(|| grouped(one.extensions))),
        ("drift", |one| (one.extensions > 0).then(|| Span(one.drift_ns).to_string())),
    ];
    let mut shown: Vec<&ParticipantTotals> = report.participants.iter().collect();
    if shown.len() > ROWS {
        shown.sort_by_key(|one| std::cmp::Reverse((one.held_ns, one.busy_ns, one.events)));
        shown.truncate(ROWS);
    }
    let columns: Vec<Column> =
        all.into_iter().filter(|(_, cell)| shown.iter().any(|one| cell(one).is_some())).collect();
    let heading = columns.iter().map(|(title, _)| (*title).to_owned()).collect();
    let rows =
        shown.iter().map(|one| columns.iter().map(|(_, cell)| cell(one).unwrap_or_else(|| "-".to_owned())).collect());
    let rest = report.participants.len() - shown.len();
    let more =
        if rest > 0 { format!("and {} more; --json has them all\n", grouped(rest as u64)) } else { String::new() };
    table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>()) + &more
}

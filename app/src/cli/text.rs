//! Reports as text: the verdict first, and the figures after it.

use clockscope_core::{Carries, Connection, Ending, FindingKind, Outcome, ParticipantTotals, Report, Severity};
use textwrap::core::display_width;

use crate::analysis::{ranked_together, simulated_length};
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
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(widths[column] - display_width(cell));
            if column == 0 { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// `run` is which of a file's runs it is, and how many there are.
pub fn report(title: &str, report: &Report, run: Option<(usize, usize)>) -> String {
    let mut text = if title.is_empty() { String::new() } else { paragraph(title, "") };
    text += &paragraph(&verdict(report, run), "");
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
        text.extend(
            finding.stack.iter().flat_map(|stack| stack.lines()).map(|line| format!("    {}\n", printable(line))),
        );
    }
    format!(
        "{text}\n{}{}{}{}\n{}{}; fingerprint {}\n",
        participants(report),
        connections(report),
        claims(report),
        wall_time(report),
        coverage(report),
        count(report.records, "record"),
        report.fingerprint
    )
}

fn verdict(report: &Report, run: Option<(usize, usize)>) -> String {
    let wall = report.wall_ns.map(|wall| format!(", after {} of wall time", Span(wall))).unwrap_or_default();
    let times = match report.counts_steps {
        true => format!("after {}{}", simulated_length(Span(report.sim_ns), true), wall.replace(", after", " and")),
        false => format!("at {} of simulated time{wall}", Span(report.sim_ns)),
    };
    let ending = match report.outcome {
        _ if report.ending == Ending::Died => format!("The run ended badly {times}."),
        Outcome::Open => format!("The records end {times}."),
        Outcome::Stalled | Outcome::Aborted if report.reason.is_empty() => {
            format!("The run {} {times}.", report.outcome)
        }
        Outcome::Limit => format!("The run hit a limit {times}: {}.", report.reason),
        Outcome::Finished if report.reason.is_empty() || report.reason.starts_with("it reached") => {
            format!("The run finished {times}.")
        }
        outcome => format!("The run {outcome} {times}: {}.", report.reason),
    };
    let is_healthy = report.findings.iter().all(|finding| finding.severity == Severity::Note);
    let found = |kind| report.findings.iter().any(|finding| finding.kind == kind);
    if found(FindingKind::Unread) {
        ending + " Too little of the log was understood to say whether the run had a fault."
    } else if found(FindingKind::CutShort) && report.ending == Ending::Unfinished {
        ending + " They do not show whether the run hung or the log was cut."
    } else if is_healthy && (report.passed || report.outcome == Outcome::Open) {
        let which = run.map(|(run, runs)| format!(" in run {run} of {runs}")).unwrap_or_default();
        format!("{ending} No fault was found{which}.")
    } else {
        ending
    }
}

/// Those that someone reads or should come first, if not all can be listed.
fn connections(report: &Report) -> String {
    let mut all: Vec<&Connection> = report.connections.iter().filter(|one| one.carries != Carries::Claims).collect();
    if all.len() > ROWS {
        all.sort_by_key(|one| (one.from.is_some(), one.to.is_none() && one.lost == 0));
    }
    let row = |one: &Connection| {
        let target = one.target.as_ref().map(|target| format!(" → {target}")).unwrap_or_default();
        let [from, to] = [&one.from, &one.to].map(|lane| lane.clone().unwrap_or_else(|| "-".to_owned()));
        let name = format!("{}{target}", if one.name.is_empty() { "(no name)" } else { &one.name });
        let (overwritten, unread) = (unless_zero(one.overwritten), unless_zero(one.lost));
        vec![name, from, to, grouped(one.sent), grouped(one.read), overwritten, unread, median_age(one, report)]
    };
    first_rows(&["connection", "from", "to", "sent", "read", "overwritten", "unread", "median age"], &all, row)
}

/// The most used come first, if not all can be listed.
fn claims(report: &Report) -> String {
    let mut all: Vec<&Connection> = report.connections.iter().filter(|one| one.carries == Carries::Claims).collect();
    if all.len() > ROWS {
        all.sort_by_key(|one| std::cmp::Reverse(one.sent));
    }
    let row = |one: &Connection| {
        let (name, by) = (one.name.clone(), one.from.clone().unwrap_or_default());
        vec![name, by, grouped(one.sent), grouped(one.read), unless_zero(one.lost), median_age(one, report)]
    };
    first_rows(&["claim", "by", "made", "met", "not met", "median wait"], &all, row)
}

fn unless_zero(number: u64) -> String {
    if number == 0 { "-".to_owned() } else { grouped(number) }
}

fn median_age(connection: &Connection, report: &Report) -> String {
    connection.median_age_ns.map_or("-".to_owned(), |age| simulated_length(Span(age), report.counts_steps))
}

fn first_rows(heading: &[&str], all: &[&Connection], row: impl Fn(&Connection) -> Vec<String>) -> String {
    let heading = heading.iter().map(|title| (*title).to_owned()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(heading).chain(all.iter().take(ROWS).map(|one| row(one))).collect();
    match all.len().saturating_sub(ROWS) {
        _ if all.is_empty() => String::new(),
        0 => format!("\n{}", table(&rows)),
        rest => format!("\n{}and {} more; --json has them all\n", table(&rows), grouped(rest as u64)),
    }
}

/// The parts that add up to the wall time.
fn wall_time(report: &Report) -> String {
    let Some(wall) = report.wall_ns.filter(|wall| *wall > 0 && report.coordination_ns.is_some()) else {
        let factor = report.real_time_factor.filter(|_| report.coordination_ns.is_none());
        return factor.map(|factor| format!("\nThe clock ran at {factor:.2}× real time.\n")).unwrap_or_default();
    };
    let work = report.participants.iter().filter_map(|one| one.critical_ns).reduce(i64::saturating_add);
    let parts = [
        ("work", work),
        ("coordination", report.coordination_ns),
        ("unexplained", report.unexplained_ns),
        ("pacing", report.pacing_ns),
        ("start-up", report.startup_ns.zip(report.closing_ns).map(|(both, closing)| both - closing)),
        ("closing down", report.closing_ns),
        ("held by you", report.held_by_user_ns),
    ];
    let mut shown = Vec::new();
    for (name, length) in parts {
        if let Some(length) = length.filter(|length| *length > 0).map(Span) {
            shown.push(format!("{length} ({}%) {name}", length.percent_of(Span(wall))));
        }
    }
    format!("\n{}", paragraph(&format!("The run waited for: {}.", shown.join(", ")), ""))
}

/// With no fault to show, it matters what was looked for.
fn coverage(report: &Report) -> String {
    if report.findings.iter().any(|finding| finding.severity != Severity::Note) {
        return String::new();
    }
    let mut text = paragraph(&format!("Checked for: {}.", report.checked.join(", ")), "");
    if !report.cannot_tell.is_empty() {
        text += &paragraph(&format!("It cannot tell: {}.", report.cannot_tell.join("; ")), "");
    }
    text + "\n"
}

/// `oven ×10`, or only the name of one that is alone.
pub fn with_instances(name: &str, count: usize) -> String {
    if count > 1 { format!("{name} ×{}", grouped(count as u64)) } else { name.to_owned() }
}

fn participants(report: &Report) -> String {
    type Column = (&'static str, fn(&ParticipantTotals) -> Option<String>);
    let all: [Column; 12] = [
        ("participant", |one| Some(one.name.clone())),
        ("grants", |one| one.grants.map(grouped)),
        ("events", |one| (one.events > 0).then(|| grouped(one.events))),
        ("median age", |one| one.median_age_ns.map(|age| Span(age).to_string())),
        ("median step", |one| one.steps.as_ref().map(|steps| Span(steps.median_ns).to_string())),
        ("longest", |one| one.steps.as_ref().map(|steps| Span(steps.max_ns).to_string())),
        ("busy", |one| one.busy_ns.map(|busy| Span(busy).to_string())),
        ("computing", |one| one.cpu_ns.map(|cpu| Span(cpu).to_string())),
        ("preempted", |one| one.preempted_ns.filter(|lost| *lost > 0).map(|lost| Span(lost).to_string())),
        ("waited for", |one| one.critical_ns.map(|critical| Span(critical).to_string())),
        ("gain at 2×", |one| one.gain_ns.map(|gain| Span(gain).to_string())),
        ("drift", |one| (one.extensions > 0).then(|| Span(one.drift_ns).to_string())),
    ];
    let together = |(one, count): (&ParticipantTotals, usize)| {
        let mut row = one.clone();
        row.name = with_instances(&one.name, count);
        row
    };
    let mut shown: Vec<ParticipantTotals> = ranked_together(report).map(together).collect();
    let listed = shown.len();
    if shown.len() > ROWS {
        shown.sort_by_key(|one| std::cmp::Reverse((one.critical_ns, one.busy_ns, one.events)));
        shown.truncate(ROWS);
    }
    let columns: Vec<Column> =
        all.into_iter().filter(|(_, cell)| shown.iter().any(|one| cell(one).is_some())).collect();
    // A run that died as it began has nothing but a name to list.
    if columns.len() < 2 && listed < 2 {
        return String::new();
    }
    let heading = columns.iter().map(|(title, _)| (*title).to_owned()).collect();
    let rows =
        shown.iter().map(|one| columns.iter().map(|(_, cell)| cell(one).unwrap_or_else(|| "-".to_owned())).collect());
    let rest = listed - shown.len();
    let more =
        if rest > 0 { format!("and {} more; --json has them all\n", grouped(rest as u64)) } else { String::new() };
    table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>()) + &more
}

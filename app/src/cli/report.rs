use anyhow::Result;
use clockscope_core::{Report, Severity};
use serde::Serialize;

use super::flags::RunFlags;
use super::tallied::{Tallied, tallied};
use super::{Passed, drive, input, terminal, text};
use crate::files::{Location, parse_scenario};
use crate::folding::Folded;
use crate::trace::Origin;
use crate::words::{grouped, printable};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope report run.clockscope --json
  clockscope report actr-trace.txt --run 2 --unread
  clockscope report profile.txt --speed 1 --fail-on warning

On a log, --speed says that the run was meant to keep to real time at that speed.")]
pub struct Args {
    /// A session or a log; a scenario is run first
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Which of a file's runs to read, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Also list the lines that were not understood
    #[arg(long)]
    unread: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fail_on: FailOn,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gravity {
    Warning,
    Error,
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct FailOn {
    /// Exit with status 1 if there is a finding this grave or graver, in any run of a log
    #[arg(long, value_name = "warning|error", ignore_case = true, hide_possible_values = true)]
    fail_on: Option<Gravity>,
}

impl FailOn {
    pub fn is_met(&self, report: &Report) -> bool {
        let least = match self.fail_on {
            Some(Gravity::Warning) => Severity::Warning,
            Some(Gravity::Error) => Severity::Error,
            None => return false,
        };
        report.findings.iter().any(|finding| finding.severity <= least)
    }
}

pub fn report(args: &Args) -> Result<Passed> {
    let mut other_runs = 0..0;
    let report = match read(args, args.run)? {
        Tallied::Scenario(text) => {
            let scenario = parse_scenario(&args.file, &text)?;
            let report = drive::report_of(&scenario, &args.flags.setup_keeping_nothing(&scenario)?)?;
            print(&scenario.name, &report, None, args.json)?;
            report
        }
        Tallied::Records { read, is_log } => {
            let (Folded { title, report, has_master_clock }, origin) = *read;
            input::check_no_flags(&if has_master_clock { args.flags.clone() } else { args.flags.without_speed() })?;
            input::tell_notices(&args.file, &origin);
            print(&title, &report, Some(&origin), args.json)?;
            // A session's other runs are forks and comparisons of the one that it shows.
            if let (None, Some((_, runs)), true) = (args.run, origin.run, is_log) {
                other_runs = 2..runs + 1;
            }
            if args.unread {
                let listing = unread_lines(&origin);
                if args.json { terminal::say(&listing) } else { terminal::print(&listing)? }
            }
            report
        }
    };
    Ok(!args.fail_on.is_met(&report) && other_runs_pass(args, other_runs)?)
}

fn read(args: &Args, run: Option<usize>) -> Result<Tallied> {
    terminal::with_progress("Reading", |progress| tallied(&args.file, run, args.flags.speed, progress))
}

/// A fault in any run of a log is a fault in that log.
fn other_runs_pass(args: &Args, runs: std::ops::Range<usize>) -> Result<Passed> {
    for run in runs.filter(|_| args.fail_on.fail_on.is_some()) {
        if let Tallied::Records { read, .. } = read(args, Some(run))?
            && args.fail_on.is_met(&read.0.report)
        {
            let title = printable(&read.0.report.findings[0].title);
            terminal::say(&format!("Run {run} fails --fail-on: {title}. --run {run} shows its report."));
            return Ok(false);
        }
    }
    Ok(true)
}

fn unread_lines(origin: &Origin) -> String {
    let unread = &origin.unread;
    let lines: String =
        unread.lines.iter().map(|(number, line)| format!("{number:>8}  {}\n", printable(line))).collect();
    format!(
        "\nLines not understood: {}, of which these are the first {}\n{lines}",
        grouped(unread.count),
        grouped(unread.lines.len() as u64)
    )
}

/// The report, and what the reader should know about its file where there is anything.
#[derive(Serialize)]
struct Annotated<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notices: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    unread_lines: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    snapshots: Vec<serde_json::Value>,
}

pub(super) fn render(title: &str, report: &Report, origin: Option<&Origin>, json: bool) -> Result<String> {
    let snapshots = origin.and_then(|origin| origin.recording.as_ref()).map_or(&[][..], |recorded| &recorded.snapshots);
    if !json {
        return Ok(
            text::report(title, report, origin.and_then(|origin| origin.run)) + &super::snapshots::as_text(snapshots)
        );
    }
    let annotated = Annotated {
        report,
        notices: origin.map_or(&[], |origin| &origin.notices),
        unread_lines: origin.map(|origin| origin.unread.count).filter(|count| *count > 0),
        runs: origin.and_then(|origin| origin.run).map(|(_, runs)| runs),
        snapshots: super::snapshots::as_json(snapshots),
    };
    Ok(serde_json::to_string_pretty(&annotated)? + "\n")
}

pub(super) fn print(title: &str, report: &Report, origin: Option<&Origin>, json: bool) -> Result<()> {
    let text = render(title, report, origin, json)?;
    if json { terminal::print_verbatim(text.as_bytes()) } else { terminal::print(&text) }
}

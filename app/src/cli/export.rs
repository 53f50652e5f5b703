use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::flags::RunFlags;
use super::{Passed, input, terminal};
use crate::analysis::{Compared, Run};
use crate::files::{Export, ExportFormat, LoadedRuns, Location, is_session, load_runs};
use crate::trace::Axis;
use crate::view::View;
use crate::words::unknown;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope export example:key-press -o figure.svg
  clockscope export helics-profile.txt -o report.html
  clockscope export helics-profile.txt -o perfetto.json
  clockscope export run.clockscope -o flame.svg --flame")]
pub struct Args {
    /// A session or a log; a scenario is run first
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Ends in .svg or .png (the timeline), .html (the report), .ron (a scenario fitted to the run), .jsonl, .csv or .json (a Chrome trace, for Perfetto)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Another run to show beside it, in .html, .svg or .png. Without this, a session's own comparison is kept
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    compare: Option<Location>,
    /// For a figure or a Chrome trace
    #[arg(long, value_name = "simulated|wall|steps", value_parser = parse_axis)]
    axis: Option<Axis>,
    /// Draw a flame graph as .svg: of the sampled work that the run waited for, or of all of it
    #[arg(long, value_name = "critical|all", num_args = 0..=1, default_missing_value = "critical", ignore_case = true, hide_possible_values = true, conflicts_with_all = ["axis", "compare"])]
    flame: Option<Flame>,
    /// Which of a file's runs to read, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Flame {
    Critical,
    All,
}

fn parse_axis(text: &str) -> Result<Axis> {
    match text.trim().to_lowercase().as_str() {
        "simulated" | "sim" => Ok(Axis::Simulated),
        "wall" => Ok(Axis::Wall),
        "steps" => Ok(Axis::Steps),
        _ => bail!(unknown("axis", text, ["simulated", "wall", "steps"])),
    }
}

/// The run that the exported one is shown beside, and what each of the two is called.
fn other_run(args: &Args, format: ExportFormat) -> Result<Option<(Run, [String; 2])>> {
    let can_show_both = format.is_a_picture() || format == ExportFormat::Html;
    if let Some(other) = &args.compare {
        ensure!(can_show_both, "--compare needs an output that can show two runs: .html, .svg or .png");
        input::check_outputs(Some(other), &[Some(&args.output)])?;
        let (run, _) = input::into_run(other, input::content(other, None)?, &RunFlags::default())?;
        let names = [other, &args.file].map(|file| format!("“{}”", file.short_name()));
        return Ok(Some((
            run,
            if names[0] == names[1] { ["the other", "this one"].map(str::to_owned) } else { names },
        )));
    }
    let Some(path) = args.file.path().filter(|path| can_show_both && is_session(path)) else { return Ok(None) };
    let LoadedRuns { mut runs, shown, compared, .. } =
        terminal::with_progress("Opening", |progress| load_runs(path, args.run, progress))?;
    let label = |index: usize| format!("run {}", index + 1);
    Ok(compared
        .filter(|other| *other != shown)
        .map(|other| (runs.swap_remove(other).run, [label(other), label(shown)])))
}

pub fn export(args: &Args) -> Result<Passed> {
    let format = ExportFormat::of(&args.output)?;
    input::check_outputs(Some(&args.file), &[Some(&args.output)])?;
    let content = input::content(&args.file, args.run)?;
    input::check_flags_apply(&[&content], &args.flags)?;
    let (run, view) = input::into_run(&args.file, content, &args.flags)?;
    let other = other_run(args, format)?;
    let view = view.unwrap_or_else(|| View::whole(&run.trace));
    let (report, short_name) = (run.report(), args.file.short_name());
    let title = if run.trace.title().is_empty() { &short_name } else { run.trace.title() };
    let compared = other.as_ref().map(|(other, [theirs, ours])| {
        [(theirs, other), (ours, &run)].map(|(label, run)| Compared { label, run, may_go_on: false })
    });
    let export = Export { title, trace: &run.trace, report: &report, view: &view, axis: args.axis, compared };
    if let Some(kept) = terminal::with_progress("Bytes written", |progress| match args.flame {
        Some(flame) => export.write_flame_graph(&args.output, flame == Flame::All, progress),
        None => export.write_unasked(&args.output, progress),
    })? {
        terminal::say(&format!("note: what was in {} is kept as {}", args.output.display(), kept.display()));
    }
    Ok(true)
}

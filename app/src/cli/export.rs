use std::path::PathBuf;

use anyhow::{Result, bail};

use super::flags::RunFlags;
use super::{Passed, input, terminal};
use crate::files::{Export, ExportFormat, Location};
use crate::trace::Axis;
use crate::view::View;
use crate::words::unknown;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope export example:key-press -o figure.svg
  clockscope export helics-profile.txt -o report.html
  clockscope export helics-profile.txt -o perfetto.json")]
pub struct Args {
    /// A session or a log; a scenario is run first
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Ends in .svg or .png (the timeline), .html (the report), .ron (a scenario fitted to the run), .jsonl, .csv or .json (a Chrome trace, for Perfetto)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a figure or a Chrome trace
    #[arg(long, value_name = "simulated|wall|steps", value_parser = parse_axis)]
    axis: Option<Axis>,
    /// Which of a file's runs to read, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    #[command(flatten)]
    flags: RunFlags,
}

fn parse_axis(text: &str) -> Result<Axis> {
    match text.trim().to_lowercase().as_str() {
        "simulated" | "sim" => Ok(Axis::Simulated),
        "wall" => Ok(Axis::Wall),
        "steps" => Ok(Axis::Steps),
        _ => bail!(unknown("axis", text, ["simulated", "wall", "steps"])),
    }
}

pub fn export(args: &Args) -> Result<Passed> {
    ExportFormat::of(&args.output)?;
    input::check_outputs(Some(&args.file), &[Some(&args.output)])?;
    let content = input::content(&args.file, args.run)?;
    input::check_flags_apply(&[&content], &args.flags)?;
    let (run, view) = input::into_run(&args.file, content, &args.flags)?;
    let view = view.unwrap_or_else(|| View::whole(&run.trace));
    let (report, short_name) = (run.report(), args.file.short_name());
    let title = if run.trace.title().is_empty() { &short_name } else { run.trace.title() };
    let export = Export { title, trace: &run.trace, report: &report, view: &view, axis: args.axis };
    if let Some(kept) =
        terminal::with_progress("Bytes written", |progress| export.write_unasked(&args.output, progress))?
    {
        terminal::say(&format!("note: what was in {} is kept as {}", args.output.display(), kept.display()));
    }
    Ok(true)
}

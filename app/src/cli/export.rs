use std::path::PathBuf;

use anyhow::Result;

use super::flags::RunFlags;
use super::{Passed, input, terminal};
use crate::files::{self, ExportFormat, Location};
use crate::trace::Axis;
use crate::view::View;
use crate::words::unknown;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope export example:key-press -o figure.svg
  clockscope export helics-profile.txt -o perfetto.json")]
pub struct Args {
    /// A session or a log; a scenario is run first
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Ends in .svg (the timeline), .jsonl, .csv or .json (a Chrome trace, for Perfetto)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a figure or a Chrome trace
    #[arg(long, value_name = "simulated|wall|steps", value_parser = parse_axis)]
    axis: Option<Axis>,
    /// Which of a log's runs to read, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    #[command(flatten)]
    flags: RunFlags,
}

fn parse_axis(text: &str) -> Result<Axis, String> {
    match text.trim().to_lowercase().as_str() {
        "simulated" | "sim" => Ok(Axis::Simulated),
        "wall" => Ok(Axis::Wall),
        "steps" => Ok(Axis::Steps),
        _ => Err(unknown("axis", text, ["simulated", "wall", "steps"])),
    }
}

pub fn export(args: &Args) -> Result<Passed> {
    ExportFormat::of(&args.output)?;
    input::check_outputs(Some(&args.file), &[Some(&args.output)])?;
    let content = input::content(&args.file, args.run)?;
    input::check_flags_apply(&[&content], &args.flags)?;
    let (run, view) = input::into_run(&args.file, content, &args.flags)?;
    let view = view.unwrap_or_else(|| View::whole(&run.trace));
    terminal::with_progress("Bytes written", |progress| {
        files::export(&args.output, &run.trace, &view, args.axis, progress)
    })
    .map(|()| true)
}

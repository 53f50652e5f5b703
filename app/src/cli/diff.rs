use anyhow::Result;
use serde_json::json;

use super::flags::RunFlags;
use super::{Passed, input, terminal, text};
use crate::analysis::{side_by_side, trade};
use crate::files::Location;
use crate::runs;

#[derive(clap::Args)]
#[command(after_help = "Example:
  clockscope run example:key-press --strict on --save strict.clockscope
  clockscope diff example:key-press strict.clockscope")]
pub struct Args {
    /// A session or a log; a scenario is run first, with the flags below
    #[arg(value_hint = clap::ValueHint::FilePath)]
    a: Location,
    /// The same
    #[arg(value_hint = clap::ValueHint::FilePath)]
    b: Location,
    /// Which run to read from each file, as N or N,M
    #[arg(long, value_name = "N", value_delimiter = ',')]
    run: Vec<usize>,
    /// Print the difference and both reports as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: RunFlags,
}

pub fn diff(args: &Args) -> Result<Passed> {
    let (a, b) =
        (input::content(&args.a, args.run.first().copied())?, input::content(&args.b, args.run.last().copied())?);
    input::check_flags_apply(&[&a, &b], &args.flags)?;
    let ((a, _), (b, _)) = (input::into_run(&args.a, a, &args.flags)?, input::into_run(&args.b, b, &args.flags)?);
    let difference = terminal::with_progress("Comparing", |progress| {
        runs::first_difference([&a.trace, &b.trace], ["A", "B"], false, progress)
    })?;
    let (report_a, report_b) = (a.report(), b.report());
    let trade = trade(&report_a, &report_b);
    if args.json {
        terminal::print_json(
            &json!({"same": difference.is_none(), "difference": difference, "trade": trade, "a": report_a, "b": report_b}),
        )?;
    } else {
        let verdict = difference.as_ref().map_or_else(
            || "Their simulated behaviour is the same.".to_owned(),
            |difference| format!("First difference: {}", difference.text),
        );
        let heading = ["", "A", "B"].map(str::to_owned);
        let rows: Vec<Vec<String>> =
            std::iter::once(heading).chain(side_by_side(&report_a, &report_b, 12)).map(Vec::from).collect();
        let (verdict, trade) = (text::paragraph(&verdict, ""), text::paragraph(&format!("Against A, B {trade}."), ""));
        terminal::print(&format!("A: {}\nB: {}\n\n{verdict}{trade}\n{}", args.a, args.b, text::table(&rows)))?;
    }
    Ok(difference.is_none())
}

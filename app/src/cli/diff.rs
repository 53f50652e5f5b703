use anyhow::Result;
use serde_json::json;

use super::flags::RunFlags;
use super::{Passed, input, terminal, text};
use crate::analysis::{Compared, Comparison, has_values, simulated_time, trade};
use crate::files::Location;

/// So many parts of the wall time get a row.
const WAITS: usize = 12;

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
    /// Take two numbers as the same if they differ by at most this share of the larger, or below 1 by this much
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = tolerance)]
    tolerance: f64,
    /// Print the difference and both reports as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: RunFlags,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    tolerance.ok_or("it must be a number from 0 up, such as 1e-6")
}

pub fn diff(args: &Args) -> Result<Passed> {
    let (a, b) =
        (input::content(&args.a, args.run.first().copied())?, input::content(&args.b, args.run.last().copied())?);
    input::check_flags_apply(&[&a, &b], &args.flags)?;
    let ((a, _), (b, _)) = (input::into_run(&args.a, a, &args.flags)?, input::into_run(&args.b, b, &args.flags)?);
    let comparison = terminal::with_progress("Comparing", |progress| {
        progress.begin((a.trace.len() + b.trace.len()) as u64);
        let sides = [("A", &a), ("B", &b)].map(|(label, run)| Compared { label, run, may_go_on: false });
        let comparison = Comparison::within(args.tolerance, sides, WAITS, &|records| progress.advance(records).is_ok());
        progress.advance(0).map(|()| comparison)
    })?;
    let Comparison { headline, details, difference, until, rows, compared, reports: [report_a, report_b], .. } =
        comparison;
    let with_values = [&a, &b].map(|run| has_values(&run.trace));
    if args.json {
        terminal::print_json(&json!({
            "same": difference.is_none(),
            "headline": headline,
            "difference": difference,
            "values_compared": with_values == [true; 2],
            "until_ns": until,
            "trade": trade(&report_a, &report_b),
            "a": report_a,
            "b": report_b,
        }))?;
    } else {
        let parting = difference.as_ref().filter(|difference| difference.text != headline);
        let parting = parting.map(|difference| format!("First difference: {}", difference.text));
        let sentences = std::iter::once(headline).chain(parting).chain(details);
        let sentences = sentences.chain(match with_values {
            [true, true] if difference.is_none() && args.tolerance > 0.0 => {
                Some(format!("Their values agree to within {}.", args.tolerance))
            }
            [true, true] => difference.is_none().then(|| "Their values are the same.".to_owned()),
            [true, false] => Some("Values were not compared, since B has none.".to_owned()),
            [false, true] => Some("Values were not compared, since A has none.".to_owned()),
            [false, false] => (a.trace.origin.recording.is_some() && difference.is_none())
                .then(|| "Values were not compared, since neither has any.".to_owned()),
        });
        let until = until.filter(|_| compared.is_some()).map(|until| simulated_time(until, report_a.counts_steps));
        let sentences = sentences.chain(until.map(|until| {
            format!("The totals from wall down are for the time before {until}, which both runs got through.")
        }));
        let sentences: String = sentences.map(|sentence| text::paragraph(&sentence, "")).collect();
        let rows: Vec<Vec<String>> =
            std::iter::once(["", "A", "B"].map(str::to_owned)).chain(rows).map(Vec::from).collect();
        terminal::print(&format!("A: {}\nB: {}\n\n{sentences}\n{}", args.a, args.b, text::table(&rows)))?;
    }
    Ok(difference.is_none())
}

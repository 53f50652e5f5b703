use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clockscope_core::Report;
use serde::Serialize;

use super::flags::RunFlags;
use super::program::ProgramFlags;
use super::{Passed, drive, hunt_program, input, terminal, text};
use crate::files::{Location, OutputKind, save_session};
use crate::hunt::{CAVEAT, Catch, Hunt, RECORDS_A_RUN, SAMPLES, Vary};
use crate::record::Request;
use crate::record::hunt::{self, PLAIN_RUNS};
use crate::runs;
use crate::words::count;

#[derive(clap::Args)]
#[command(after_help = "\
A real program is run plainly a few times, and then with each lane delayed in turn.
In a scenario with neither --vary nor --seeds, each parameter is varied from 0 to four times its value.

Examples:
  clockscope hunt --save race.clockscope -- python cosim.py
  clockscope hunt example:schedule-now --legacy-schedule-now on --vary work=0..300ms
  clockscope hunt model.ron --seeds 500 --save failing.clockscope")]
pub struct Args {
    /// A scenario, or example:NAME
    #[arg(value_hint = clap::ValueHint::FilePath, required_unless_present = "command")]
    file: Option<Location>,
    /// A parameter and its range; each that is given is varied alone
    #[arg(long, value_name = "NAME=LO..HI")]
    vary: Vec<Vary>,
    /// How many seeds to try, counting up from the scenario's own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    seeds: Option<u32>,
    /// How many evenly spaced gaps to sample each range with
    #[arg(long, value_name = "N", default_value_t = SAMPLES, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    samples: u32,
    /// Keep a run that fails, or else one just past the first threshold; of a real program, the two runs that differ
    #[arg(long, value_name = "SESSION")]
    save: Option<PathBuf>,
    /// Print the result as JSON; for a scenario, the unvaried run's report with the thresholds added
    #[arg(long)]
    json: bool,
    /// How often to run a real program plainly, before any delay [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=10_000), requires = "command")]
    runs: Option<u32>,
    #[command(flatten)]
    program: ProgramFlags,
    /// A real program's command, after --
    #[arg(last = true, conflicts_with_all = ["file", "vary", "seeds", "samples"])]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    catch: &'a Catch,
    caveat: &'static str,
}

pub fn hunt(args: &Args) -> Result<Passed> {
    let Some(file) = &args.file else {
        let request = Request { gate: args.flags.gate_plan()?, ..Request::default() };
        let request = args.program.apply(request, &args.command)?;
        let hunt = hunt::Hunt { request, plain_runs: args.runs.unwrap_or(PLAIN_RUNS) };
        return hunt_program::hunt(&hunt, args.save.as_deref(), args.json);
    };
    ensure!(args.program == ProgramFlags::default(), "--step and the like are for a real program, given after --");
    input::check_outputs(Some(file), &[args.save.as_deref()])?;
    args.save.iter().try_for_each(|path| OutputKind::Session.check(path))?;
    let scenario = input::scenario(file)?;
    let mut setup = args.flags.setup(&scenario)?;
    setup.caps.records = args.flags.max_records.unwrap_or(RECORDS_A_RUN);
    let vary = match (args.vary.is_empty(), args.seeds) {
        (true, None) => {
            setup.settings(&scenario).params.iter().map(|(name, value)| Vary::around(&scenario, name, value)).collect()
        }
        _ => args.vary.clone(),
    };
    let hunt = Hunt { scenario, setup, vary, seeds: args.seeds.unwrap_or(1), samples: args.samples };
    let catch = terminal::with_progress("Hunting", |progress| hunt.run(progress))?;
    match (&args.save, &catch.exhibit) {
        (Some(path), Some(setup)) => {
            terminal::with_progress("Saving", |progress| {
                save_session(path, &runs::run_to_end(&hunt.scenario, setup, progress)?.trace, None, progress)
            })?;
            terminal::say(&format!("saved {}", path.display()));
        }
        (Some(_), None) => terminal::say("nothing was saved, since no run failed or differed"),
        (None, _) => {}
    }
    if args.json {
        terminal::print_json(&Json {
            report: drive::report_of(&hunt.scenario, &hunt.setup)?,
            catch: &catch,
            caveat: CAVEAT,
        })?;
    } else {
        terminal::print(&in_words(&hunt, &catch))?;
    }
    Ok(catch.exhibit.is_none())
}

fn in_words(hunt: &Hunt, catch: &Catch) -> String {
    let mut out = String::new();
    for (vary, sweep) in hunt.vary.iter().zip(&catch.sweeps) {
        let found: Vec<_> = catch.thresholds.iter().filter(|threshold| threshold.param == vary.param).collect();
        let result = if found.is_empty() { "no threshold".to_owned() } else { count(found.len() as u64, "threshold") };
        let failed = sweep.samples.iter().map(|sample| sample.share_failed).sum::<f64>() / sweep.samples.len() as f64;
        let failing =
            if failed > 0.0 { format!(", and {:.0}% of the runs fail", failed * 100.0) } else { String::new() };
        out += &text::paragraph(
            &format!(
                "{} from {} to {}, in {}: {result}{failing}.",
                vary.param,
                vary.low,
                vary.high,
                count(sweep.samples.len() as u64, "sample")
            ),
            "",
        );
        out.extend(found.iter().map(|threshold| text::paragraph(&threshold.text, "  ")));
        out += "\n";
    }
    out.extend(catch.seeds.iter().map(|seeds| text::paragraph(&seeds.text, "") + "\n"));
    out + if hunt.vary.is_empty() { "Seeds are samples, so a rare failure can be missed." } else { CAVEAT }
}

//! `run` and `serve`: one loop, with or without real programs in it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clockscope_core::Report;

use super::drive::Drive;
use super::flags::RunFlags;
use super::report::FailOn;
use super::terminal::{self, say};
use super::{Passed, input, report};
use crate::engine::{Engine, Setup};
use crate::files::{Location, Outputs};
use crate::remote::{DEFAULT_ADDRESS, ListenOptions, Server};
use crate::runs;
use crate::scenario::Scenario;
use crate::time::Span;
use crate::ui::{self, Launch};
use crate::words::list;
use crate::worker::{Driver, Pace};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope run example:key-press --set answer=9ms
  clockscope run model.ron --at 1s:strict=on --save model.clockscope
  clockscope run model.ron --clock realtime --speed 2 --paced")]
pub struct RunArgs {
    /// A scenario, or example:NAME
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Location,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope serve --wait-for arm,eye --save run.clockscope
  clockscope serve model.ron --window")]
pub struct ServeArgs {
    /// A scenario whose scripted participants take part too
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Option<Location>,
    /// A loopback address; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Start only once these have joined
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    wait_for: Vec<String>,
    /// End as `stalled` if a program holds the clock for this long
    #[arg(long, value_name = "DURATION")]
    stall_after: Option<Span>,
    /// Admit the programs of other users of this machine too
    #[arg(long)]
    any_user: bool,
    /// Show the run live in the window
    #[arg(long, conflicts_with_all = ["json", "fail_on"])]
    window: bool,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
struct Shared {
    /// Follow the machine's clock, as `serve` always does
    #[arg(long)]
    paced: bool,
    /// Write a session as the run goes
    #[arg(long, value_name = "SESSION")]
    save: Option<PathBuf>,
    /// Write JSON lines as the run goes
    #[arg(long, value_name = "FILE.jsonl")]
    trace: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fail_on: FailOn,
    #[command(flatten)]
    flags: RunFlags,
}

impl Shared {
    fn setup(&self, scenario: &Scenario) -> Result<Setup> {
        if self.save.is_some() || self.trace.is_some() {
            self.flags.setup(scenario)
        } else {
            self.flags.setup_keeping_nothing(scenario)
        }
    }

    fn passes(&self, report: &Report) -> Passed {
        report.passed && !self.fail_on.is_met(report)
    }

    fn replaces_a_file(&self) -> bool {
        [&self.save, &self.trace].into_iter().flatten().any(|path| path.metadata().is_ok_and(|file| file.len() > 0))
    }

    fn outputs(&self, input: Option<&Location>, scenario: &Scenario, setup: &Setup) -> Result<Outputs> {
        let (save, trace) = (self.save.as_deref(), self.trace.as_deref());
        input::check_outputs(input, &[save, trace])?;
        Outputs::create(save, trace, &crate::engine::origin_of(&scenario.text, setup))
    }
}

pub fn run(args: &RunArgs) -> Result<Passed> {
    let (scenario, shared) = (input::scenario(&args.file)?, &args.shared);
    let setup = shared.setup(&scenario)?;
    let driver = Driver::new(
        runs::scripted_engine(&scenario, &setup)?,
        if shared.paced { Pace::MACHINE_CLOCK } else { Pace::FlatOut },
    );
    let mut drive = Drive::new(driver, shared.outputs(Some(&args.file), &scenario, &setup)?);
    terminal::with_progress("Records", |progress| drive.run(progress));
    drive.close()?;
    let report = drive.report();
    for (time, change) in setup.at.iter().filter(|(time, _)| time.0 > report.sim_ns) {
        say(&format!("note: the clock never reached {time}, so `{change}` was not applied"));
    }
    report::print(&scenario.name, &report, None, shared.json).map(|()| shared.passes(&report))
}

pub fn serve(args: &ServeArgs) -> Result<Passed> {
    let scenario =
        args.file.as_ref().map_or_else(|| Ok(Arc::new(Scenario::parse(Scenario::EMPTY)?)), input::scenario)?;
    let options = ListenOptions {
        address: args.listen.clone(),
        wait_for: args.wait_for.clone(),
        stall_after: args.stall_after,
        any_user: args.any_user,
    };
    let mut setup = options.admit(&scenario, &args.shared.setup(&scenario)?)?;
    if args.window {
        setup = ui::for_window(setup);
    }
    let engine = Engine::new(scenario.clone(), &setup)?;
    let server = Server::bind(&options, &scenario, &setup)?;
    let replaces_a_file = args.shared.replaces_a_file();
    let outputs = args.shared.outputs(args.file.as_ref(), &scenario, &setup)?;
    // Whoever reads the next line may send Ctrl+C at once.
    let progress = terminal::progress();
    let attendance = server.attendance();
    attendance.address.iter().for_each(|address| say(&format!("listening on {address}")));
    if !attendance.awaited.is_empty() {
        say(&format!("waiting for {}", list(&attendance.awaited)));
    }
    let driver = Driver::serving(engine, server);
    if args.window {
        let serving = ui::Serving { location: args.file.clone(), scenario, setup, options, driver, outputs };
        return ui::show(Launch::Serve(Box::new(serving), progress)).map(|()| true);
    }
    let mut drive = Drive::new(driver, outputs);
    drive.run(&progress);
    if replaces_a_file && drive.came_to_nothing() {
        drive.abandon_files();
        say("The run never started, so the earlier files are unchanged");
    }
    // The run cannot be made again, so its report is printed whatever became of its files.
    let (closed, report) = (drive.close(), drive.report());
    let printed = report::print(&scenario.name, &report, None, args.shared.json);
    closed.and(printed).map(|()| args.shared.passes(&report))
}

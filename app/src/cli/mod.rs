//! The command line: one file a command.

mod diff;
mod drive;
mod examples;
mod export;
mod flags;
mod hunt;
mod hunt_program;
mod input;
mod program;
mod record;
mod replay;
mod report;
mod run;
mod snapshots;
mod tallied;
mod terminal;
mod text;
mod what_if;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::flags::RunFlags;
use crate::files::{self, Location};
use crate::progress::Cancelled;
use crate::trace::paged::reading;
use crate::ui::{self, Launch};
use crate::words::unknown;

const AFTER_HELP: &str = "\
Examples:
  clockscope                                     open the window on the key-press example
  clockscope record -- python cosim.py           record a program, with no change to it
  clockscope run example:key-press --strict on   run with no window, and print the verdict
  clockscope hunt example:schedule-now --legacy-schedule-now on --vary work=0..300ms
  clockscope serve --wait-for arm,eye --window   be the master clock for real programs
  clockscope report helics-profile.txt           name the bottleneck in a log
  clockscope what-if run.clockscope              rank what a speed-up would gain

FILE is a scenario, a session, a JSON-lines trace, a HELICS profile, an ACT-R or pyactr trace, an
ns-3 log, an OMNeT++ event log, a ROS 2 bag, or example:NAME. After a command, - is standard input.

Exit status: 0 fine; 1 the run did not finish, an expectation failed or a difference was found;
2 bad input or usage.";

/// A timeline debugger for simulation clocks: who holds the clock, why it was late, and what
/// would change it
#[derive(Parser)]
#[command(name = "clockscope", version, after_help = AFTER_HELP, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// What to open in the window
    #[arg(default_value = "example:key-press", value_hint = clap::ValueHint::FilePath)]
    file: Location,
    /// Keep reading a log as it grows
    #[arg(long)]
    follow: bool,
    /// Which of a file's runs to open, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Run any program unchanged, record its simulation, and print the report
    Record(record::Args),
    /// Run a scenario with no window, and print its report
    Run(run::RunArgs),
    /// Print the report of a session or a log
    Report(report::Args),
    /// Predict what making a participant faster would gain
    WhatIf(what_if::Args),
    /// Run a session or a recorded command again, and name the first difference
    Replay(replay::Args),
    /// Show the first difference between two runs, then their totals
    Diff(diff::Args),
    /// Find out whether a program's result hangs on timing, or at which values a scenario's changes
    Hunt(hunt::Args),
    /// Be the master clock for real programs
    Serve(run::ServeArgs),
    /// Write a run as a picture, a report, a scenario, JSON lines, CSV or a Chrome trace
    Export(export::Args),
    /// List the examples, or print one to start from
    Examples(examples::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  clockscope completions bash > ~/.local/share/bash-completion/completions/clockscope"
    )]
    Completions { shell: clap_complete::Shell },
}

/// Whether all was well: exit status 0, or else 1.
type Passed = bool;

pub fn main() -> ExitCode {
    crate::system::survive_file_size_limit();
    let cli = Cli::parse();
    let only_scans = matches!(cli.command, Some(Command::Diff(_) | Command::Replay(_) | Command::WhatIf(_)));
    files::spill_runs_past(if only_scans { files::MEMORY_FOR_SCANNING } else { files::MEMORY_FOR_BROWSING });
    match reading(|| dispatch(cli)).unwrap_or_else(|unreadable| Err(unreadable.into())) {
        Ok(status) => status,
        Err(error) if error.is::<Cancelled>() || terminal::was_interrupted() => {
            terminal::say("interrupted");
            ExitCode::from(1)
        }
        Err(error) => {
            terminal::say(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    let passed = match cli.command {
        Some(Command::Record(args)) => return record::record(&args),
        Some(Command::Run(args)) => run::run(&args),
        Some(Command::Report(args)) => report::report(&args),
        Some(Command::WhatIf(args)) => what_if::what_if(&args),
        Some(Command::Replay(args)) => replay::replay(&args),
        Some(Command::Diff(args)) => diff::diff(&args),
        Some(Command::Hunt(args)) => hunt::hunt(&args),
        Some(Command::Serve(args)) => run::serve(&args),
        Some(Command::Export(args)) => export::export(&args),
        Some(Command::Examples(args)) => examples::examples(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clockscope", &mut script);
            terminal::print_verbatim(&script).map(|()| true)
        }
        None => {
            // A mistyped command is taken for a file, and deserves better than an empty window.
            if let Some(missing) = cli.file.path().filter(|path| !path.exists()) {
                let commands: Vec<String> =
                    Cli::command().get_subcommands().map(|command| command.get_name().to_owned()).collect();
                let hint = unknown("command", &missing.to_string_lossy(), commands.iter().map(String::as_str));
                anyhow::bail!(
                    "there is no file {}{}",
                    missing.display(),
                    if hint.ends_with('?') { format!("; {hint}") } else { String::new() }
                );
            }
            ui::show(Launch::Open {
                location: cli.file,
                flags: Box::new(move |scenario| cli.flags.setup(scenario)),
                run: cli.run,
                follow: cli.follow,
            })
            .map(|()| true)
        }
    }?;
    Ok(ExitCode::from(u8::from(!passed)))
}

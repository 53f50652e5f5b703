use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::report::{self, FailOn};
use super::terminal;
use crate::record::{self, Ending, Request, StepTarget, Update};
use crate::system;
use crate::time::{Span, Speed};

fn after_help() -> String {
    format!(
        "\
Examples:
  clockscope record --window -- python cosim.py
  clockscope record --stall-after 30s -- sh start-federation.sh
  clockscope record --step reactor:Reactor.step -- python reactor.py

It knows {}.
Any program can append JSON lines to the file that CLOCKSCOPE_TRACE names.

Exit status: the command's own, if that is not 0. Otherwise 1 if the command had to be ended or
--fail-on is met, and 2 if the recording failed.",
        record::libraries()
    )
}

#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Args {
    /// The session to write [default: a new name in this folder]
    #[arg(short, long, value_name = "SESSION", value_hint = clap::ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Show the run as it goes
    #[arg(long)]
    window: bool,
    /// End the command, with all that it started, once nobody has moved for this long
    #[arg(long, value_name = "DURATION")]
    stall_after: Option<Span>,
    /// The run is meant to keep to real time, at this many simulated seconds for each real one
    #[arg(long, value_name = "X")]
    speed: Option<Speed>,
    /// Record each call of a Python function or method as a step; may be repeated
    #[arg(long, value_name = "MODULE:CALLABLE")]
    step: Vec<StepTarget>,
    /// The command runs ns-3, though it names no file that shows this
    #[arg(long)]
    ns3: bool,
    /// Print the report as JSON, and send the command's output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fail_on: FailOn,
    /// The command, after --
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn record(args: &Args) -> Result<ExitCode> {
    ensure!(args.stall_after.is_none_or(|limit| limit > Span::ZERO), "--stall-after must be above zero");
    let request = Request {
        command: args.command.clone(),
        folder: None,
        steps: args.step.clone(),
        stall_after: args.stall_after.map(|limit| Duration::from_nanos(limit.0.unsigned_abs())),
        speed: args.speed,
        output: args.output.clone(),
        ns3: args.ns3,
        output_to_stderr: args.json,
    };
    if args.window {
        return conclude(args, &request, &*crate::ui::show_recording(request.clone())?);
    }
    // Heard from before the command starts, so that no request can end us and leave it running.
    let (stop, stops) = crossbeam_channel::unbounded();
    system::on_stop_request(move |how| stop.send(how).unwrap_or_default()).context("cannot listen for Ctrl+C")?;
    let recorder = record::start(&request)?;
    let stopper = recorder.stopper();
    std::thread::spawn(move || stops.iter().for_each(|how| stopper.stop(how)));
    for update in recorder.updates() {
        match update {
            Update::Records(_) => {}
            Update::Notice(text) => terminal::say(&format!("clockscope: {text}")),
            Update::Ended(ending) => return conclude(args, &request, &ending),
        }
    }
    anyhow::bail!("the recording broke off")
}

fn conclude(args: &Args, request: &Request, ending: &Ending) -> Result<ExitCode> {
    let report = report::render(&request.title(), &ending.report, Some(&ending.origin), args.json)?;
    if args.json {
        terminal::print_verbatim(report.as_bytes())?;
    } else if ending.recorded {
        terminal::say(&format!("\n{report}"));
    }
    if let Some(session) = &ending.session {
        let session = session.to_string_lossy();
        let quoted = shlex::try_quote(&session).unwrap_or(session.clone());
        terminal::say(&format!("\nTo see it: clockscope {quoted}"));
    }
    Ok(ExitCode::from(match ending.exit.map(system::Exit::code) {
        Some(code) if code != 0 => u8::try_from(code).unwrap_or(1),
        _ if !ending.errors.is_empty() => 2,
        None => 1,
        Some(_) => u8::from(args.fail_on.is_met(&ending.report)),
    }))
}

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::program::ProgramFlags;
use super::report::{self, FailOn};
use super::terminal;
use crate::analysis::Breakpoint;
use crate::record::{self, Console, Ending, Plan, Request, Timed, Update};
use crate::scenario::{Change, ClockMode, parse_switch};
use crate::system;
use crate::time::{SimTime, Span, Speed};

fn after_help() -> String {
    format!(
        "\
Examples:
  clockscope record --window -- python cosim.py
  clockscope record --window --break 30s -- python cosim.py
  clockscope record --stall-after 30s -- sh start-federation.sh
  clockscope record --strict on --delay camera=80ms --at 5s:snapshot -- python cosim.py
  clockscope record --step reactor:Reactor.step@self.now -- python reactor.py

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
    /// Show the run as it goes, where it can be paused and stepped
    #[arg(long)]
    window: bool,
    /// Start held, before the first step
    #[arg(long, requires = "window")]
    paused: bool,
    /// Hold the program before the first step that reaches this simulated time; may be repeated
    #[arg(long = "break", value_name = "TIME", requires = "window")]
    breaks: Vec<Span>,
    /// With realtime, hold each step until its time is due
    #[arg(long, value_name = "fast|realtime")]
    clock: Option<ClockMode>,
    /// Simulated seconds for each real one. Alone, it says that the program keeps to that pace by itself
    #[arg(long, value_name = "X")]
    speed: Option<Speed>,
    /// Let one lane work at a time: the earliest first, then by name
    #[arg(long, value_name = "on|off", value_parser = parse_switch)]
    strict: Option<bool>,
    /// End the command before its first step beyond this simulated time
    #[arg(long, value_name = "DURATION")]
    until: Option<Span>,
    /// Once the clock has reached a time: 1s:strict=on, 1s:clock=realtime, or 1s:snapshot for everyone's variables
    #[arg(long, value_name = "TIME:CHANGE")]
    at: Vec<Timed>,
    #[command(flatten)]
    program: ProgramFlags,
    /// Print the report as JSON, and send the command's output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fail_on: FailOn,
    /// The command, after --
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Args {
    fn request(&self) -> Result<Request> {
        let strict = self.strict.map(|on| Change::Strict { who: None, on: Some(on) });
        let mut gate = Plan {
            starts_paused: self.paused,
            changes: self.clock.clone().map(Change::Clock).into_iter().chain(strict).collect(),
            at: self.at.clone(),
            until: self.until.map(|until| SimTime(until.0)),
            breakpoints: self.breaks.iter().map(|time| Breakpoint::Time(SimTime(time.0))).collect(),
            ..Plan::default()
        };
        // Where the gate keeps real time, the speed is the gate's and not the program's own.
        let is_paced_by_gate = gate.set_speed(self.speed);
        let own_speed = self.speed.filter(|_| !is_paced_by_gate);
        let console = match (self.json, self.window) {
            (true, _) => Console::ToStderr,
            (false, true) => Console::Copied,
            (false, false) => Console::Shared,
        };
        let request = Request { speed: own_speed, output: self.output.clone(), console, gate, ..Request::default() };
        self.program.apply(request, &self.command)
    }
}

pub fn record(args: &Args) -> Result<ExitCode> {
    let request = args.request()?;
    if args.window {
        return conclude(args, &request, &*crate::ui::show_recording(request.clone())?);
    }
    // Heard from before the command starts, so that no signal can end us and leave it running.
    let (signal, signals) = crossbeam_channel::unbounded();
    system::on_stop_request_for_command(move |how| signal.send(how).unwrap_or_default())
        .context("cannot listen for Ctrl+C")?;
    let recorder = record::start(&request)?;
    let controller = recorder.controller();
    std::thread::spawn(move || signals.iter().for_each(|signal| controller.pass_on(signal)));
    for update in recorder.updates() {
        match update {
            Update::Notice(text) => terminal::say(&format!("clockscope: {text}")),
            Update::Ended(ending) => return conclude(args, &request, &ending),
            Update::Records(_) | Update::Replaced(_) | Update::Gate(_) | Update::Output(_) => {}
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
        let quoted = system::join_words([&*session.to_string_lossy()]);
        terminal::say(&format!("\nTo see it: clockscope {quoted}"));
    }
    Ok(ExitCode::from(match ending.exit.map(system::Exit::code) {
        // Windows has wider statuses than `ExitCode` does.
        Some(code) if code != 0 => u8::try_from(code).unwrap_or_else(|_| std::process::exit(code)),
        _ if !ending.errors.is_empty() => 2,
        None if !ending.has_reached_until => 1,
        _ => u8::from(args.fail_on.is_met(&ending.report)),
    }))
}

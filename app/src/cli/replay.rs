use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::program::ProgramFlags;
use super::{Passed, input, terminal, text};
use crate::analysis::Run;
use crate::engine::ENGINE_VERSION;
use crate::files::{Content, Location};
use crate::record::hunt::{Behaviour, Trial};
use crate::record::{Console, Request};
use crate::runs;
use crate::words::{count, printable};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clockscope run example:key-press --save key.clockscope && clockscope replay key.clockscope
  clockscope replay cosim.clockscope -- python cosim.py")]
pub struct Args {
    /// A session saved by `record`, `run`, `serve` or the window
    #[arg(value_hint = clap::ValueHint::FilePath)]
    session: Location,
    /// Which of its runs to replay, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Print the result as JSON, with the session's report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramFlags,
    /// For a recording: the command to run, after --. It gets the flags that it was recorded with
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn replay(args: &Args) -> Result<Passed> {
    let run = match input::content(&args.session, args.run)? {
        Content::Session(run, _) if run.trace.origin.source.is_some() => run,
        Content::Session(run, _) if Request::of(&run.trace).is_some() => return replay_program(args, &run),
        Content::Scenario(_) => bail!("{} is a scenario; `clockscope run --save` makes a session of it", args.session),
        _ => bail!("{} holds an imported log, which has no scenario to run again", args.session),
    };
    ensure!(args.command.is_empty(), "{} holds a scenario's run, which needs no command", args.session);
    let mismatch =
        terminal::with_progress("Replaying", |progress| runs::replay(&run.trace, run.trace.len(), progress, |_| {}))?
            .err();
    let saved_by = run.trace.origin.source.as_ref().map_or(ENGINE_VERSION, |source| source.engine);
    let text = match &mismatch {
        None => format!("The replay is the same, in all {}.", count(run.trace.len() as u64, "record")),
        Some(mismatch) if saved_by == ENGINE_VERSION => format!("The replay is not the same: {mismatch}."),
        Some(mismatch) => format!(
            "The replay is not the same: {mismatch}. Engine {saved_by} saved it, and this is engine {ENGINE_VERSION}."
        ),
    };
    if args.json {
        let mut report = json!(run.report());
        (report["same"], report["first_different_record"], report["text"]) =
            (json!(mismatch.is_none()), json!(mismatch.as_ref().map(|mismatch| mismatch.record)), json!(text));
        terminal::print_json(&report)?;
    } else {
        terminal::print(&printable(&text))?;
    }
    Ok(mismatch.is_none())
}

fn replay_program(args: &Args, run: &Run) -> Result<Passed> {
    let recorded = Request::of(&run.trace).context("it is no recording")?;
    // A session may come from anyone, so nothing in it is run unasked.
    let title = recorded.title();
    ensure!(
        !args.command.is_empty(),
        "{} is a recording of `{title}`; to run that, give the command after --",
        args.session
    );
    let has_code = recorded.steps.iter().any(|step| step.time.is_some());
    ensure!(
        !has_code || args.program.has_steps(),
        "it was recorded as `{title}`, with code after an @; give --step again"
    );
    let console = if args.json { Console::ToStderr } else { Console::Shared };
    let request = args.program.apply(Request { folder: None, console, ..recorded }, &args.command)?;
    let progress = terminal::progress();
    let trial = Trial::run(&request, &mut || !progress.is_cancelled(), &mut |text| {
        terminal::say(&format!("clockscope: {text}"))
    })?;
    ensure!(trial.ending.errors.is_empty(), "the new run was not recorded whole, and cannot be compared");

    let difference =
        Behaviour::of((*run.trace).clone()).first_difference(&trial.behaviour, ["the recording", "this run"]);
    let exits =
        [&run.trace.origin, &trial.ending.origin].map(|origin| origin.recording.as_ref().and_then(|it| it.exit));
    let other_exit = match exits {
        [Some(then), Some(now)] if then != now => {
            Some(format!("it exited with status {then} then, and with {now} now"))
        }
        _ => None,
    };
    let why = difference.as_ref().map(|difference| difference.text.clone()).or(other_exit);
    let verdict = match &why {
        Some(why) => format!("The replay is not the same: {why}."),
        None => "The replay is the same, in every lane's steps, events and values by simulated time.".to_owned(),
    };
    if args.json {
        let mut report = json!(run.report());
        report["same"] = json!(why.is_none());
        report["first_different_record"] = json!(difference.as_ref().and_then(|it| it.record));
        report["who"] = json!(difference.as_ref().and_then(|it| it.who.clone()));
        report["at_ns"] = json!(difference.as_ref().and_then(|it| it.at));
        report["text"] = json!(verdict);
        terminal::print_json(&report)?;
    } else {
        terminal::print(&text::paragraph(&verdict, ""))?;
    }
    Ok(why.is_none())
}

use anyhow::{Result, bail};
use serde_json::json;

use super::{Passed, input, terminal};
use crate::engine::ENGINE_VERSION;
use crate::files::{Content, Location};
use crate::runs;
use crate::words::{count, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  clockscope run example:key-press --save key.clockscope && clockscope replay key.clockscope"
)]
pub struct Args {
    /// A session saved by `run`, `serve` or the window
    #[arg(value_hint = clap::ValueHint::FilePath)]
    session: Location,
    /// Which of its runs to replay, from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Print the result as JSON, with the session's report
    #[arg(long)]
    json: bool,
}

pub fn replay(args: &Args) -> Result<Passed> {
    let run = match input::content(&args.session, args.run)? {
        Content::Session(run, _) if run.trace.origin.source.is_some() => run,
        Content::Scenario(_) => bail!("{} is a scenario; `clockscope run --save` makes a session of it", args.session),
        _ => bail!("{} holds an imported log, which has no scenario to run again", args.session),
    };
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

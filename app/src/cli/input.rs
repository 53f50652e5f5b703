//! A command's FILE, as the scenario or the run that the command needs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::flags::RunFlags;
use super::terminal::{say, with_progress};
use crate::analysis::Run;
use crate::files::{Content, Location, load, parse_scenario};
use crate::runs;
use crate::scenario::Scenario;
use crate::trace::Origin;
use crate::view::View;
use crate::words::printable;

pub fn content(location: &Location, run: Option<usize>) -> Result<Content> {
    let content = with_progress("Opening", |progress| load(location, run, progress))?;
    if let Content::Session(run, _) | Content::Log(run) = &content {
        tell_notices(location, &run.trace.origin);
    }
    Ok(content)
}

pub fn tell_notices(location: &Location, origin: &Origin) {
    for notice in &origin.notices {
        // Some hold a stack. Its lines are indented, so that none can pass for a message of ours.
        let lines: Vec<String> = notice.lines().map(printable).collect();
        say(&format!("note: {location}: {}", lines.join("\n  ")));
    }
    if origin.unread.count > 0 {
        say("note: `clockscope report --unread` lists the lines that were not understood");
    }
    if let Some((run, runs)) = origin.run {
        say(&format!("note: {location} holds {runs} runs, and this is run {run}; --run N picks another"));
    }
}

pub fn scenario(location: &Location) -> Result<Arc<Scenario>> {
    match content(location, None)? {
        Content::Scenario(text) => parse_scenario(location, &text),
        Content::Session(..) => {
            bail!("{location} is a session, not a scenario; try `clockscope report` or `clockscope replay`")
        }
        Content::Log(_) => bail!("{location} is a log, not a scenario; try `clockscope report`"),
    }
}

/// A recorded run as it is, or a scenario run to its end.
pub fn into_run(location: &Location, content: Content, flags: &RunFlags) -> Result<(Run, Option<View>)> {
    match content {
        Content::Session(run, view) => Ok((*run, view.map(|view| *view))),
        Content::Log(run) => Ok((*run, None)),
        Content::Scenario(text) => {
            let scenario = parse_scenario(location, &text)?;
            Ok((
                with_progress("Running", |progress| runs::run_to_end(&scenario, &flags.setup(&scenario)?, progress))?,
                None,
            ))
        }
    }
}

/// Flags that would change nothing are a mistake, not something to pass over.
pub fn check_flags_apply(contents: &[&Content], flags: &RunFlags) -> Result<()> {
    if contents.iter().any(|content| matches!(content, Content::Scenario(_))) { Ok(()) } else { check_no_flags(flags) }
}

pub fn check_no_flags(flags: &RunFlags) -> Result<()> {
    if *flags != RunFlags::default() {
        bail!("flags such as --strict and --set apply to a scenario; a session or a log is already recorded");
    }
    Ok(())
}

/// Refuses to write over the input, or to write two things to one file.
pub fn check_outputs(input: Option<&Location>, outputs: &[Option<&Path>]) -> Result<()> {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<_> = input.and_then(Location::path).and_then(real).into_iter().collect();
    for output in outputs.iter().flatten() {
        match real(output) {
            Some(path) if taken.contains(&path) => {
                bail!("{} is already used by this command; choose another name for the output", output.display())
            }
            path => taken.extend(path),
        }
    }
    Ok(())
}

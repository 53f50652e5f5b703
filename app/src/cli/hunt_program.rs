//! `hunt -- COMMAND`.

use std::path::Path;

use anyhow::Result;

use super::{Passed, terminal, text};
use crate::files::{OutputKind, SavedRun, SavedRuns, save_runs};
use crate::record::hunt::{Exhibit, Hunt, Verdict};
use crate::view::View;

pub fn hunt(hunt: &Hunt, save: Option<&Path>, json: bool) -> Result<Passed> {
    save.map_or(Ok(()), |path| OutputKind::Session.check(path))?;
    terminal::say(&format!(
        "This runs `{}` at least {} times and at most {}, with no input, and keeps what it prints.",
        hunt.request.title(),
        hunt.plain_runs,
        hunt.most_runs()
    ));
    let (progress, mut told) = (terminal::progress(), None);
    let mut catch = hunt.run(&mut |step| {
        if told.replace(step.done) != Some(step.done) {
            terminal::say(&format!("  run {} of at most {}: {}", step.done + 1, step.most, step.doing));
        }
        !progress.is_cancelled()
    })?;
    // The verdict comes first, so that it is not lost if the session cannot be written.
    if json {
        terminal::print_json(&catch)?;
    } else {
        terminal::print(&catch.text.lines().map(|line| text::paragraph(line, "")).collect::<String>())?;
    }
    match (save, catch.pair.take()) {
        (Some(path), Some(pair)) => {
            let saved = |(key, Exhibit { name, recording })| SavedRun { key, name, recording, view: View::default() };
            let runs = (0..).zip(pair).map(saved).collect();
            save_runs(path, &SavedRuns { title: hunt.request.title(), runs, shown: 1, compared: Some(0) }, &progress)?;
            terminal::say(&format!("saved {}", path.display()));
        }
        (Some(_), None) => terminal::say("nothing was saved, since no run differed"),
        (None, _) => {}
    }
    Ok(catch.verdict == Verdict::Same)
}

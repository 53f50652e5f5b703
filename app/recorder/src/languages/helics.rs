//! Compiled HELICS federates, through the profiler that their environment turns on.
//!
//! A profile file is written only at a clean end, so the profiler is sent to a log file, which is flushed at each line.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use clockscope_trace::words::excerpt;

use crate::Console;
use crate::sources::Tail;

const LOG: &str = "helics.log";
const VARIABLE: &str = "HELICS_CORE_INIT_STRING";

/// Whether these flags say where HELICS's log goes, or what is in it. Ours would clash with them.
fn sets_log(flags: &str) -> bool {
    const BEGINNINGS: [&str; 5] = ["log", "filelog", "consolelog", "forcelogging", "profiler"];
    let names = flags.split_whitespace().filter_map(|word| word.strip_prefix("--"));
    let mut names = names.map(|name| name.replace(['_', '-'], "").to_lowercase());
    names.any(|name| BEGINNINGS.iter().any(|beginning| name.starts_with(beginning)))
}

/// HELICS's parser reads a backslash between double quotes as an escape, and leaves alone what is between the others.
fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let quote = if path.contains('\'') { '`' } else { '\'' };
    format!("{quote}{path}{quote}")
}

/// HELICS reads the variable only for a core that the program gives no flags of its own.
pub fn turn_on_profiler(command: &mut Command, private: &Path) {
    let theirs = std::env::var(VARIABLE).unwrap_or_default();
    if sets_log(&theirs) {
        return;
    }
    // Any level that shows warnings on the console shows the profile too, so we print the warnings.
    let ours = format!(
        "--profiler=log --logfile={} --force_logging_flush --fileloglevel=warning --consoleloglevel=error",
        quoted(&private.join(LOG))
    );
    command.env(VARIABLE, format!("{theirs} {ours}").trim()).env("CLOCKSCOPE_HELICS_FLAGS", ours);
}

/// As in `[date] [core] [warning] core (id)::text`. A federate's own reaches the console at any level.
fn is_the_cores_warning(line: &str) -> bool {
    let Some((head, text)) = line.split_once("] [warning] ") else { return false };
    head.rsplit_once('[').is_some_and(|(_, core)| text.starts_with(core))
}

/// What to say of a federate that others read from, where the profile has none.
pub fn notice_of_unrecorded(interface: &str) -> String {
    format!(
        "The federate that has `{}` was not recorded, so waiting for it counts as coordination. The broker's --profiler=log would show it.",
        excerpt(interface)
    )
}

pub struct Profile {
    log: Tail,
    console: Box<dyn Write + Send>,
}

impl Profile {
    pub fn new(private: &Path, console: Console) -> Self {
        let console: Box<dyn Write + Send> = match console {
            Console::Shared | Console::Copied => Box::new(io::stdout()),
            Console::ToStderr => Box::new(io::stderr()),
            Console::Kept => Box::new(io::sink()),
        };
        Self { log: Tail::new(private.join(LOG)), console }
    }

    /// Gives the profile's new lines, and prints the warnings among them.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut profile = Vec::new();
        self.log.read(|lines| {
            for line in String::from_utf8_lossy(lines).split_inclusive('\n') {
                if line.contains("<PROFILING>") {
                    profile.extend_from_slice(line.as_bytes());
                } else if is_the_cores_warning(line) {
                    // As for the federate itself, a console that has gone is no error.
                    let _ = self.console.write_all(line.as_bytes());
                }
            }
        })?;
        Ok(profile)
    }

    pub fn is_behind(&self) -> bool {
        self.log.is_behind()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flag_about_the_log_turns_the_profiler_off() {
        assert!(!sets_log("--name=topology --broker catalog"));
        assert!(sets_log("--name=a --log_level=debug") && sets_log("--profiler p.txt"));
    }
}

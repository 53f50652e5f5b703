//! Compiled HELICS federates, through the profiler that their environment turns on.
//!
//! A profile file is written only at a clean end, so the profiler is sent to a log file, which is flushed at each line.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::sink::Sink;
use super::tail::Tail;
use crate::formats::{LogError, LogReader};
use crate::time::Span;
use crate::trace::{Flags, Kind, Names};
use crate::words::excerpt;

pub const LOG: &str = "helics.log";
const VARIABLE: &str = "HELICS_CORE_INIT_STRING";

/// HELICS reads the variable only for a core that the program gives no flags of its own.
pub fn turn_on_profiler(command: &mut Command, private: &Path) {
    let theirs = std::env::var(VARIABLE).unwrap_or_default();
    if theirs.contains("--profiler") || theirs.contains("log") {
        return;
    }
    // Any level that shows warnings on the console shows the profile too, so we print the warnings.
    let ours = format!(
        "--profiler=log --logfile=\"{}\" --force_logging_flush --fileloglevel=warning --consoleloglevel=error",
        private.join(LOG).display()
    );
    command.env(VARIABLE, format!("{theirs} {ours}").trim()).env("CLOCKSCOPE_HELICS_FLAGS", ours);
}

/// As in `[date] [core] [warning] core (id)::text`. A federate's own reaches the console at any level.
fn is_the_cores_warning(line: &str) -> bool {
    let Some((head, text)) = line.split_once("] [warning] ") else { return false };
    head.rsplit_once('[').is_some_and(|(_, core)| text.starts_with(core))
}

/// Passes the profile on as JSON lines, since Python federates may be in the same federation.
pub struct Profile {
    log: Tail,
    reader: LogReader,
    names: Names,
    console: Box<dyn Write + Send>,
}

impl Profile {
    pub fn new(private: &Path, output_to_stderr: bool) -> Self {
        let console: Box<dyn Write + Send> =
            if output_to_stderr { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        Self { log: Tail::new(private.join(LOG)), reader: LogReader::new(None), names: Names::default(), console }
    }

    pub fn read(&mut self, sink: &mut Sink) -> Result<(), LogError> {
        let (mut fed, mut is_quiet) = (Ok(()), true);
        self.log.read(|lines| {
            for line in String::from_utf8_lossy(lines).split_inclusive('\n') {
                if line.contains("<PROFILING>") && fed.is_ok() {
                    (fed, is_quiet) = (self.reader.feed(line.as_bytes()), false);
                } else if is_the_cores_warning(line) {
                    // As for the federate itself, a console that has gone is no error.
                    let _ = self.console.write_all(line.as_bytes());
                }
            }
        })?;
        fed?;
        if !is_quiet {
            sink.note_movement();
        }
        self.reader.release(if is_quiet { Span::ZERO } else { Span::millis(100) })?;
        self.pass_on(sink)
    }

    /// What to say of a federate that Python ones read from, if it cannot be among those in the profile.
    pub fn notice_of(&self, stranger: &str) -> Option<String> {
        if self.names.participants().next().is_some() {
            return None;
        }
        Some(format!(
            "The federate that has `{}` was not recorded, so waiting for it counts as coordination. The broker's --profiler=log would show it.",
            excerpt(stranger)
        ))
    }

    fn pass_on(&mut self, sink: &mut Sink) -> Result<(), LogError> {
        while let Some(batch) = self.reader.take()? {
            self.names.extend(batch.names);
            sink.expect_sleeps_in_steps();
            for record in batch.records.iter().filter(|record| record.lane.participant().is_some()) {
                let flags = record.flags & (Flags::FAILED | Flags::INITIAL | Flags::INFERRED);
                sink.line(&json!({
                    "ev": record.kind.name(),
                    "who": self.names.lane(record.lane),
                    "t": if record.kind == Kind::Grant { Some(record.stated().0) } else { None },
                    "wall": self.reader.wall_zero().map(|zero| zero + record.wall.0),
                    "flags": flags.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>(),
                    "note": self.names.word(record.note),
                }));
            }
        }
        Ok(())
    }
}

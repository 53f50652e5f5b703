//! A run with no window: its records are folded and streamed, and none is kept.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use clockscope_core::Report;

use crate::analysis::Tally;
use crate::cli::terminal::{self, say};
use crate::engine::Setup;
use crate::files::Outputs;
use crate::folding::Folding;
use crate::progress::Progress;
use crate::remote::Server;
use crate::runs;
use crate::scenario::Scenario;
use crate::words::printable;
use crate::worker::{Driver, Pace, Sleeper, Turn};

/// The longest sleep between two looks at Ctrl+C.
const NAP: Duration = Duration::from_millis(50);

/// How long a server that is told to stop goes on reading what programs have already sent.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// Runs a scenario flat out, and writes nothing.
pub fn report_of(scenario: &Arc<Scenario>, setup: &Setup) -> Result<Report> {
    let mut drive = Drive::new(Driver::new(runs::scripted_engine(scenario, setup)?, Pace::FlatOut), Outputs::default());
    terminal::with_progress("Records", |progress| drive.run(progress));
    Ok(drive.report())
}

pub struct Drive {
    driver: Driver,
    outputs: Outputs,
    folding: Folding,
    /// The first failure to write.
    failure: Option<anyhow::Error>,
}

impl Drive {
    pub fn new(driver: Driver, outputs: Outputs) -> Self {
        Self { driver, outputs, folding: Folding::start(Tally::default()), failure: None }
    }

    /// Until the run ends, or Ctrl+C leaves it `open`. [`close`](Self::close) must follow.
    pub fn run(&mut self, progress: &Progress) {
        progress.begin(0);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.take_turns(progress))) {
            let batch = self.driver.engine.take_batch();
            let appended = self.outputs.append(&batch, Some(self.driver.engine.names()));
            // Not `finish`, which would put what is cut short in the place of an earlier file.
            if let Err(error) = appended.and(self.outputs.flush()) {
                say(&format!("error: {error:#}"));
            }
            resume_unwind(panic);
        }
    }

    fn take_turns(&mut self, progress: &Progress) {
        let mut sleeper = Sleeper::default();
        loop {
            let turn = self.driver.turn(None);
            let records = self.take_records();
            // Real programs cannot simply be run again, so their run outlives a file.
            if turn == Turn::Ended || self.failure.is_some() && self.driver.server.is_none() {
                return;
            }
            if progress.advance(records).is_err() {
                return self.hear_last_words();
            }
            if let Turn::SleepUntil(deadline) = turn {
                if deadline > Instant::now() + Outputs::FLUSH_EVERY {
                    let flushed = self.outputs.flush();
                    self.note(flushed);
                }
                sleeper.until(deadline, |span| {
                    std::thread::sleep(span.min(NAP));
                    progress.advance(0).err()
                });
            }
        }
    }

    fn hear_last_words(&mut self) {
        let began = Instant::now();
        while began.elapsed() < LAST_WORDS && self.driver.server.as_mut().is_some_and(Server::has_unread_lines) {
            self.driver.turn(None);
            self.take_records();
        }
    }

    /// Returns how many there were.
    fn take_records(&mut self) -> u64 {
        let batch = self.driver.engine.take_batch();
        let appended = self.outputs.append(&batch, Some(self.driver.engine.names()));
        self.note(appended);
        let records = batch.records.len() as u64;
        self.folding.take(batch);
        for notice in self.driver.server.iter_mut().flat_map(Server::take_notices) {
            say(&printable(&notice.text));
        }
        records
    }

    fn note(&mut self, written: Result<()>) {
        if let Err(error) = written {
            if self.driver.server.is_some() {
                say(&format!("warning: {error:#}"));
            }
            self.failure.get_or_insert(error);
        }
    }

    pub fn report(self) -> Report {
        self.folding.finish().report
    }

    /// Whether it was a server that no program ever took part in.
    pub fn came_to_nothing(&self) -> bool {
        self.driver.server.as_ref().is_some_and(|server| !server.has_started())
    }

    /// Leaves any earlier files as they were.
    pub fn abandon_files(&mut self) {
        std::mem::take(&mut self.outputs).abandon();
    }

    /// Puts the files in place, and lets the programs go. Fails if anything could not be written.
    pub fn close(&mut self) -> Result<()> {
        let finished = match &self.failure {
            // The run stopped short, so its other file must not replace a whole one.
            Some(_) if self.driver.server.is_none() => self.outputs.flush(),
            _ => self.outputs.finish(),
        };
        if let Some(server) = &mut self.driver.server {
            server.close(&self.driver.engine);
        }
        self.failure.take().map_or(finished, Err)
    }
}

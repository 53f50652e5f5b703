//! Where a recording's records and news go: to its session, and to whoever is watching.

use std::path::{Path, PathBuf};

use anyhow::Result;

use clockscope_analysis::Report;
use clockscope_trace::{Batch, Origin, Recording};

use crate::Update;
use crate::ledger::Ledger;
use crate::relay::Relay;

/// A program that has something new to say at every step must not fill the report.
const NOTICES_KEPT: usize = 50;

/// The file that a recording is written to as it runs.
pub trait SessionFile: Send {
    fn path(&self) -> &Path;
    fn append(&mut self, batch: &Batch) -> Result<()>;
    fn flush(&mut self) -> Result<()>;
    /// Closes it, with what is known only at the end.
    fn finish(&mut self, origin: &Origin) -> Result<()>;
    /// For a run that came to nothing: leaves the disk as it was.
    fn abandon(&mut self);
    /// After `finish`: its records.
    fn read_back(&self) -> Result<Recording>;
    /// After `finish`: writes these runs in its place.
    fn replace(&mut self, runs: &[Recording], shown: usize) -> Result<()>;
}

pub struct Sink {
    pub ledger: Ledger,
    pub origin: Origin,
    pub errors: Vec<String>,
    session: Option<Box<dyn SessionFile>>,
    /// With no file, the records are kept here in case they must be made again.
    in_memory: Option<Recording>,
    relay: Relay,
}

impl Sink {
    pub fn new(origin: Origin, session: Option<Box<dyn SessionFile>>, relay: Relay) -> Self {
        let in_memory = session.is_none().then(Recording::default);
        Self { ledger: Ledger::default(), origin, errors: Vec::new(), session, in_memory, relay }
    }

    pub fn append(&mut self, batch: Batch) {
        self.ledger.append(&batch);
        self.in_memory.iter_mut().for_each(|recording| recording.append(&batch));
        self.with_session(|session| session.append(&batch));
        self.send(Update::Records(batch));
    }

    /// One that fails is reported once, and the recording goes on without it.
    pub fn with_session(&mut self, write: impl FnOnce(&mut dyn SessionFile) -> Result<()>) {
        if let Some(session) = &mut self.session
            && let Err(error) = write(session.as_mut())
        {
            self.session = None;
            self.error(format!("{error:#}"));
        }
    }

    pub fn abandon(&mut self) {
        self.session.take().iter_mut().for_each(|session| session.abandon());
    }

    pub fn session_path(&self) -> Option<PathBuf> {
        self.session.as_ref().map(|session| session.path().to_owned())
    }

    /// All that was appended, once the session is finished.
    pub fn read_back(&mut self) -> Option<Recording> {
        self.in_memory.take().or_else(|| self.session.as_ref()?.read_back().ok())
    }

    pub fn send(&self, update: Update) {
        self.relay.send(update);
    }

    /// Of all that was appended.
    pub fn report(&self) -> Report {
        self.relay.report()
    }

    pub fn say(&self, text: String) {
        self.send(Update::Notice(text));
    }

    /// Says it once, and keeps it with the recording.
    pub fn notice(&mut self, text: String) {
        if self.origin.notices.len() < NOTICES_KEPT && !self.origin.notices.contains(&text) {
            self.origin.notices.push(text.clone());
            self.say(text);
        }
    }

    pub fn error(&mut self, text: String) {
        if self.errors.len() < NOTICES_KEPT && !self.errors.contains(&text) {
            self.say(format!("error: {text}"));
            self.origin.notices.push(format!("While it was recorded: {text}."));
            self.errors.push(text);
        }
    }
}

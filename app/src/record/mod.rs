//! Runs a command unchanged, and gathers what its processes do into one trace.
//!
//! Python processes are watched by the probes in `assets/probes`. Others are reached through their environment.

mod helics;
mod launch;
mod notes;
mod nothing;
mod ns3;
mod probed;
mod process;
mod request;
mod roster;
mod sink;
mod steps;
mod stream;
mod tail;
mod values;
mod watch;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};

pub use self::launch::libraries;
pub use self::request::{Request, StepTarget};
use self::sink::Sink;
use self::watch::Watch;
use crate::analysis::Report;
use crate::system::{Exit, StopRequest};
use crate::trace::{Batch, Origin};

pub enum Update {
    Records(Batch),
    /// To be said now, such as who holds things up. It may have several lines.
    Notice(String),
    /// The last.
    Ended(Box<Ending>),
}

pub struct Ending {
    /// `None` if it was we who ended the command.
    pub exit: Option<Exit>,
    /// `None` if nothing was recorded, or it could not be written.
    pub session: Option<PathBuf>,
    pub recorded: bool,
    /// What went wrong on our side, or with what we were asked.
    pub errors: Vec<String>,
    /// With every notice about the recording.
    pub origin: Origin,
    pub report: Report,
}

/// A recording under way, on a thread of its own. Dropping it ends the command, and waits until the session is whole.
pub struct Recorder {
    session: PathBuf,
    updates: Receiver<Update>,
    stopper: Stopper,
    thread: Option<JoinHandle<()>>,
}

/// Ends a recording's command from any thread. A second request kills at once.
#[derive(Clone)]
pub struct Stopper(Sender<StopRequest>);

impl Stopper {
    pub fn stop(&self, how: StopRequest) {
        // It has been asked often enough, or is over.
        let _ = self.0.try_send(how);
    }
}

pub fn start(request: &Request) -> Result<Recorder> {
    let (update, updates) = bounded(64);
    let (stop, stops) = bounded(4);
    let session = request.session_path();
    let prepared = launch::prepare(request)?;
    let sink = Sink::new(request, &session, update)?;
    let launched = match prepared.spawn() {
        Ok(launched) => launched,
        Err(error) => {
            sink.abandon();
            return Err(error);
        }
    };
    let watch = Watch::new(request, launched, sink, stops);
    let thread = std::thread::Builder::new().name("record".to_owned()).spawn(|| watch.run());
    Ok(Recorder { session, updates, stopper: Stopper(stop), thread: Some(thread.context("cannot start to record")?) })
}

impl Recorder {
    pub fn origin(&self) -> Origin {
        sink::origin()
    }

    pub fn session_path(&self) -> &Path {
        &self.session
    }

    /// The recording waits while these are not taken; the command does not.
    pub fn updates(&self) -> &Receiver<Update> {
        &self.updates
    }

    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Returns at once. The last records and the ending follow.
    pub fn stop(&self) {
        self.stopper.stop(StopRequest::Terminate);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
        self.updates.iter().for_each(drop);
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

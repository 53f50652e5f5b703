//! Runs a command unchanged, gathers what its processes do into one trace, and holds them at a gate when asked to.
//!
//! ```text
//! probes ──► sources ──► observer ──► sink ──► session, report, window
//!    ▲                      │
//!    └────── answers ───── gate ◄── orders
//! ```
//!
//! [`observer`], [`gate`] and [`supervisor`] decide everything, and are state machines with time passed in. [`watch`] is
//! the shell around them that has the processes, files and signals.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod folder;
mod gate;
pub mod hunt;
mod languages;
mod launch;
mod ledger;
mod nothing;
pub mod observer;
pub mod protocol;
mod rebuild;
mod relay;
mod request;
mod sampler;
mod search_path;
mod secrets;
mod sink;
mod sources;
mod supervisor;
pub mod system;
mod watch;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use clockscope_analysis::Report;
use clockscope_trace::{Batch, Origin, Recording};

pub use self::gate::{Delay, GateStatus, Held, Order, Plan, StepMark, Timed, refusal_of};
pub use self::launch::libraries;
use self::relay::Relay;
pub use self::request::{Console, Request, StepTarget};
pub use self::secrets::MASK;
pub use self::sink::SessionFile;
use self::sink::Sink;
use self::system::{Exit, StopRequest};
use self::watch::{Message, Watch};

pub enum Update {
    Records(Batch),
    /// To be said now, such as who holds things up. It may have several lines.
    Notice(String),
    /// Comes after the records that it speaks of.
    Gate(GateStatus),
    /// More lines of what the command prints, where the request asks for them.
    Output(String),
    /// The true records, in place of all that were sent: some came too late for their place, or their times did not fit.
    Replaced(Box<Recording>),
    /// The last.
    Ended(Box<Ending>),
}

pub struct Ending {
    /// `None` if it was we who ended the command.
    pub exit: Option<Exit>,
    /// Whether that was because it had come as far as it was asked to.
    pub has_reached_until: bool,
    /// `None` if nothing was recorded, or it could not be written.
    pub session: Option<PathBuf>,
    pub recorded: bool,
    /// What went wrong on our side, or with what we were asked.
    pub errors: Vec<String>,
    /// With every notice about the recording, and how the command ended.
    pub origin: Origin,
    pub report: Report,
    /// The last part of its standard output and of its standard error, where those were kept.
    pub printed: [String; 2],
}

/// A recording under way, on a thread of its own. Dropping it ends the command, and waits until the session is whole.
pub struct Recorder {
    origin: Origin,
    session: PathBuf,
    updates: Receiver<Update>,
    controller: Controller,
    thread: Option<JoinHandle<()>>,
}

/// Gives a recording its orders, from any thread. None of them waits.
#[derive(Clone)]
pub struct Controller(Sender<Message>);

impl Controller {
    fn send(&self, message: Message) {
        // A recording that is over needs no orders.
        let _ = self.0.send(message);
    }

    pub fn order(&self, order: Order) {
        self.send(Message::Order(order));
    }

    /// Asks the command to end, and kills it if it does not. A second request kills it at once.
    pub fn stop(&self) {
        self.send(Message::Stop);
    }

    /// We got this signal. The command gets it once, and has as long as it needs; a second one kills it.
    pub fn pass_on(&self, signal: StopRequest) {
        self.send(Message::Signal(signal));
    }
}

/// `create` makes the session that the run is written to, once all else is ready. With none, it is only sent as updates.
pub fn start(
    request: &Request,
    create: impl FnOnce(&Origin) -> Result<Option<Box<dyn SessionFile>>>,
) -> Result<Recorder> {
    let (update, updates) = bounded(64);
    let (message, messages) = unbounded();
    let relay = Relay::start(update).context("cannot start to record")?;
    let prepared = launch::prepare(request)?;
    let origin = Origin {
        format: Some(request::FORMAT.to_owned()),
        recording: Some(request.to_recorded()),
        ..Origin::default()
    };
    let session = create(&origin)?;
    let path = session.as_ref().map(|session| session.path().to_owned()).unwrap_or_default();
    let mut sink = Sink::new(origin.clone(), session, relay);
    let launched = prepared.spawn().inspect_err(|_| sink.abandon())?;
    let watch = Watch::new(request, launched, sink, messages);
    let thread = std::thread::Builder::new().name("record".to_owned()).spawn(|| watch.run());
    let thread = Some(thread.context("cannot start to record")?);
    Ok(Recorder { origin, session: path, updates, controller: Controller(message), thread })
}

impl Recorder {
    pub fn origin(&self) -> Origin {
        self.origin.clone()
    }

    pub fn session_path(&self) -> &Path {
        &self.session
    }

    /// The recording waits while these are not taken, and in the end the command waits for the recording.
    pub fn updates(&self) -> &Receiver<Update> {
        &self.updates
    }

    pub fn controller(&self) -> Controller {
        self.controller.clone()
    }

    pub fn order(&self, order: Order) {
        self.controller.order(order);
    }

    /// Returns at once. The last records and the ending follow.
    pub fn stop(&self) {
        self.controller.stop();
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.controller.send(Message::Abandoned);
        self.updates.iter().for_each(drop);
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

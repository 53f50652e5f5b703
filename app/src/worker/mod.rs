//! The thread that owns the engine: orders go in and updates come out, over bounded channels.
//!
//! A full channel slows the worker and drops nothing. Each run has a worker and channels of its
//! own, so nothing from before a fork can reach the run after it.

mod driver;
mod pacer;
mod thread;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded, never};

pub use driver::{Driver, Turn};
pub use pacer::{Pace, Sleeper};

use crate::analysis::Run;
use crate::engine::Input;
use crate::files::Outputs;
use crate::progress::Progress;
use crate::remote::Attendance;
use crate::trace::{Batch, Kinds, Lane, Origin, Pos, Recording};
use crate::view::View;

pub(crate) enum Order {
    /// With where the playhead stands on the pace's axis.
    Play(Pace, i64),
    /// Flat out, to the next record of these kinds in this lane or any.
    Seek(Kinds, Option<Lane>),
    Pause,
    Apply(Input),
    /// For the recovery file.
    Remember(Box<View>),
}

pub(crate) enum Update {
    Batch(Batch),
    /// A fork's trace, as far as the fork.
    Forked(Box<Run>),
    /// It has stopped, because it was asked to or by itself.
    Stopped {
        last_step_began: Pos,
        was_asked_to: bool,
    },
    /// An input has been dealt with, and any record of it sent.
    Applied,
    /// It has paused because it holds this many records.
    AtCap(u64),
    Attendance(Attendance),
    Notice(String),
    Failed(String),
}

pub(crate) enum Start {
    /// With the batch that was taken from it to begin the window's trace.
    Fresh(Box<Driver>, Box<Origin>, Batch),
    /// Runs a recording again, and goes on from its end.
    Resume(Box<Recording>),
    /// The same, but only as far as this many records.
    Fork(Box<Recording>, Pos),
}

/// What a worker needs from the program around it.
#[derive(Clone)]
pub(crate) struct Surroundings {
    /// Called when there is an update to collect.
    pub wake: Arc<dyn Fn() + Send + Sync>,
    pub recovery_folder: Option<PathBuf>,
}

pub(crate) struct Worker {
    orders: Sender<Order>,
    updates: Receiver<Update>,
    /// Of running a recording again.
    pub catching_up: Progress,
    thread: Option<JoinHandle<()>>,
}

/// About what one frame takes in, so a pause is felt within a frame or two.
const UPDATES_IN_FLIGHT: usize = 12;
const ORDERS_IN_FLIGHT: usize = 1024;

impl Worker {
    /// It starts paused. `copies` are further files to write the run to.
    pub fn spawn(start: Start, copies: Outputs, surroundings: Surroundings) -> Self {
        let ((orders, heard), (report, updates)) = (bounded(ORDERS_IN_FLIGHT), bounded(UPDATES_IN_FLIGHT));
        let catching_up = Progress::default();
        let progress = catching_up.clone();
        let thread = std::thread::spawn(move || {
            let failure = match catch_unwind(AssertUnwindSafe(|| {
                thread::work(start, copies, &heard, &report, &progress, &surroundings)
            })) {
                Ok(Ok(())) => return,
                Ok(Err(why)) => why,
                Err(panic) => {
                    let message =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                    format!("the engine crashed: {}", message.unwrap_or("no reason given"))
                }
            };
            if report.send(Update::Failed(failure)).is_ok() {
                (surroundings.wake)();
            }
        });
        Self { orders, updates, catching_up, thread: Some(thread) }
    }

    /// Never blocks. A worker that has failed has said so through its updates.
    pub fn order(&self, order: Order) {
        let _ = self.orders.try_send(order);
    }

    pub fn next_update(&self) -> Option<Update> {
        self.updates.try_recv().ok()
    }
}

impl Drop for Worker {
    /// Waits for the thread, so that its files are closed before the program exits.
    fn drop(&mut self) {
        self.catching_up.cancel();
        (self.orders, self.updates) = (bounded(0).0, never());
        self.thread.take().map(JoinHandle::join);
    }
}

//! The two ends of the channels between the window and a worker.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Error, Result, anyhow};
use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, never};

use super::pacer::Pace;
use crate::analysis::{Breakpoint, Run};
use crate::engine::Input;
use crate::progress::Progress;
use crate::record::GateStatus;
use crate::remote::Attendance;
use crate::trace::paged::reading;
use crate::trace::{Batch, Kinds, Lane, Origin, Pos};

pub(crate) enum Order {
    /// With where the playhead stands on the pace's axis.
    Play(Pace, i64),
    /// Flat out, to the next record of these kinds in this lane or any.
    Seek(Kinds, Option<Lane>),
    Pause,
    Apply(Input),
    /// For a source that cannot be run ahead of the cursor, and so must stop by itself.
    Break(Vec<Breakpoint>),
}

pub(crate) enum Update {
    Batch(Batch),
    /// The records from which the batches go on, where those are not quite the window's.
    Begins(Box<Run>),
    /// A log has begun anew. The batches go on from this run, and the one before stays as it is.
    Another(Box<Run>),
    /// What is known about a log by now.
    Origin(Box<Origin>),
    /// A recording is over, with the session that holds it if that could be written.
    Recorded(Option<PathBuf>),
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
    /// How things stand at a real program's gate, once the records before have been taken in.
    Gate(Box<GateStatus>),
    /// More of what a real program prints.
    Output(String),
    Notice(String),
    Failed(Error),
    /// The thread has ended, and everything that it made has been handed over.
    Gone,
}

/// Called when there is something for the window to collect.
pub(crate) type Wake = Arc<dyn Fn() + Send + Sync>;

/// The thread's end.
pub(crate) struct Link {
    /// Closed when the window hangs up.
    pub orders: Receiver<Order>,
    pub updates: Sender<Update>,
    pub progress: Progress,
    pub wake: Wake,
}

impl Link {
    /// Waits for room. A window that has gone has also hung up, which ends the work.
    pub fn send(&self, update: Update) {
        if self.updates.send(update).is_ok() {
            (self.wake)();
        }
    }
}

/// The window's end.
pub(crate) struct Worker {
    orders: Option<Sender<Order>>,
    updates: Receiver<Update>,
    /// Of running a recording again.
    pub catching_up: Progress,
    thread: Option<JoinHandle<()>>,
}

/// About what one frame takes in, so a pause is felt within a frame or two.
const UPDATES_IN_FLIGHT: usize = 6;
const ORDERS_IN_FLIGHT: usize = 1024;

impl Worker {
    pub fn spawn(wake: &Wake, work: impl FnOnce(&Link) -> Result<()> + Send + 'static) -> Self {
        let ((orders, heard), (report, updates)) = (bounded(ORDERS_IN_FLIGHT), bounded(UPDATES_IN_FLIGHT));
        let (catching_up, wake) = (Progress::default(), wake.clone());
        let link = Link { orders: heard, updates: report, progress: catching_up.clone(), wake: wake.clone() };
        let thread = std::thread::spawn(move || {
            match catch_unwind(AssertUnwindSafe(|| reading(|| work(&link))?)) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => link.send(Update::Failed(error)),
                Err(panic) => {
                    let message =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                    link.send(Update::Failed(anyhow!("it crashed: {}", message.unwrap_or("no reason given"))));
                }
            }
            drop(link);
            wake();
        });
        Self { orders: Some(orders), updates, catching_up, thread: Some(thread) }
    }

    /// Never blocks. Returns whether the order was taken.
    pub fn order(&self, order: Order) -> bool {
        self.orders.as_ref().is_some_and(|orders| orders.try_send(order).is_ok())
    }

    /// The worker obeys the orders that it has, hands over all that it has made, and ends.
    pub fn hang_up(&mut self) {
        self.orders = None;
    }

    pub fn is_hung_up(&self) -> bool {
        self.orders.is_none()
    }

    pub fn next_update(&self) -> Option<Update> {
        match self.updates.try_recv() {
            Ok(update) => Some(update),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Update::Gone),
        }
    }

    /// Hangs up, and waits for the updates that are still to come.
    pub fn last_updates(mut self) -> Vec<Update> {
        self.hang_up();
        self.updates.iter().collect()
    }
}

impl Drop for Worker {
    /// Waits for the thread, so that its files are closed before the program exits.
    fn drop(&mut self) {
        self.catching_up.cancel();
        (self.orders, self.updates) = (None, never());
        if let Some(thread) = self.thread.take() {
            // Its panics have been caught and reported.
            let _ = thread.join();
        }
    }
}

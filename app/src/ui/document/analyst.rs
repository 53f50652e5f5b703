//! Keeps a run's report up to date, away from the window's thread.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError, bounded};

use crate::analysis::{Report, Run};
use crate::worker::Wake;

pub(super) struct Analyst {
    pub report: Report,
    is_stale: bool,
    /// The report that is being made.
    awaited: Option<Receiver<Report>>,
}

/// A growing run is reported on no more often than this, and for no more than a fifth of the time.
const REST: Duration = Duration::from_millis(50);

impl Analyst {
    /// It begins with a report that is known, or else with one of no records.
    pub fn new(report: Option<Report>) -> Self {
        let is_stale = report.is_none();
        Self { report: report.unwrap_or_else(|| Run::new(Default::default()).report()), is_stale, awaited: None }
    }

    pub fn is_up_to_date(&self) -> bool {
        !self.is_stale && self.awaited.is_none()
    }

    pub fn run_changed(&mut self) {
        self.is_stale = true;
    }

    pub fn keep_up(&mut self, run: &Run, is_growing: bool, wake: &Wake) {
        while let Some(awaited) = &self.awaited {
            match awaited.try_recv() {
                Ok(report) => self.report = report,
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => self.awaited = None,
            }
        }
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let (snapshot, wake, (done, awaited)) = (run.snapshot(), wake.clone(), bounded(1));
        self.awaited = Some(awaited);
        std::thread::spawn(move || {
            let began = Instant::now();
            if done.send(snapshot.report()).is_ok() && is_growing {
                wake();
                std::thread::sleep(REST.max(began.elapsed() * 4));
            }
            drop(done);
            wake();
        });
    }
}

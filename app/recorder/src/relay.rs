//! Passes a recording's updates on from a thread of its own, which folds the records into the report on their way.
//!
//! That is about half of the work of recording, and a quick program would otherwise wait for it.

use std::io;

use crossbeam_channel::{Receiver, Sender, bounded};

use clockscope_analysis::{Report, Tally};
use clockscope_trace::Names;

use crate::Update;

/// Enough to go on while a piece of the graph is worked out.
const IN_FLIGHT: usize = 16;

enum Job {
    Pass(Update),
    Report(Sender<Report>),
}

/// Its thread ends when this is dropped.
pub struct Relay(Sender<Job>);

impl Relay {
    pub fn start(updates: Sender<Update>) -> io::Result<Self> {
        let (job, jobs) = bounded(IN_FLIGHT);
        std::thread::Builder::new().name("report".to_owned()).spawn(move || work(&jobs, &updates))?;
        Ok(Self(job))
    }

    pub fn send(&self, update: Update) {
        // Only a panic ends the thread early, and the session is then still written.
        let _ = self.0.send(Job::Pass(update));
    }

    /// Of all the records that have been sent.
    pub fn report(&self) -> Report {
        let (answer, report) = bounded(1);
        let report = self.0.send(Job::Report(answer)).ok().and_then(|()| report.recv().ok());
        // After a panic there, which has been printed, no one gets the ending that this would be part of.
        report.unwrap_or_else(|| Tally::default().report(&Names::default()))
    }
}

fn work(jobs: &Receiver<Job>, updates: &Sender<Update>) {
    let (mut tally, mut names) = (Tally::default(), Names::default());
    for job in jobs {
        match job {
            Job::Pass(update) => {
                if let Update::Records(batch) = &update {
                    names.extend(batch.names.clone());
                    tally.fold(&batch.records, &names);
                }
                // With nobody watching, the report is still made.
                let _ = updates.send(update);
            }
            Job::Report(answer) => answer.send(tally.report(&names)).unwrap_or_default(),
        }
    }
}

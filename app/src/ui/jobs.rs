//! Slow work, off the window's thread. Each job ends in a command.

use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, TryRecvError, bounded};

use super::command::Command;
use crate::progress::{PATIENCE, Progress};
use crate::trace::paged::reading;
use crate::worker::Wake;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Open,
    /// Of the beginning of the file that is being opened; it shows no progress.
    Glimpse,
    Reload,
    Write,
    Dialog,
    /// Of a run that will join the list.
    Make,
    Contrast,
    Verify,
    Hunt,
}

pub struct Job {
    pub kind: JobKind,
    pub label: String,
    pub progress: Progress,
    started: Instant,
    result: Receiver<Result<Command>>,
}

pub struct Jobs {
    running: Vec<Job>,
    wake: Wake,
}

impl Drop for Jobs {
    /// A hunt may have a real program running, which must not outlive the window.
    fn drop(&mut self) {
        const TIME_TO_END_IT: Duration = Duration::from_secs(10);
        for hunt in self.running.iter().filter(|job| job.kind == JobKind::Hunt) {
            hunt.progress.cancel();
            let _ = hunt.result.recv_timeout(TIME_TO_END_IT);
        }
    }
}

impl Jobs {
    pub fn new(wake: Wake) -> Self {
        Self { running: Vec::new(), wake }
    }

    /// It takes the place of any job of its kind, unless that is writing a file or making a run.
    pub fn start(
        &mut self,
        kind: JobKind,
        label: impl Into<String>,
        work: impl FnOnce(&Progress) -> Result<Command> + Send + 'static,
    ) {
        self.cancel(|other| other == kind && !matches!(kind, JobKind::Write | JobKind::Make));
        let ((done, result), progress) = (bounded(1), Progress::default());
        let (wake, watched) = (self.wake.clone(), progress.clone());
        std::thread::spawn(move || {
            if done.send(reading(|| work(&watched)).unwrap_or_else(|unreadable| Err(unreadable.into()))).is_ok() {
                wake();
            }
        });
        self.running.push(Job { kind, label: label.into(), progress, started: Instant::now(), result });
    }

    pub fn cancel(&mut self, is_unwanted: impl Fn(JobKind) -> bool) {
        self.running.extract_if(.., |job| is_unwanted(job.kind)).for_each(|job| job.progress.cancel());
    }

    pub fn find(&self, kind: JobKind) -> Option<&Job> {
        self.running.iter().find(|job| job.kind == kind)
    }

    pub fn is_writing(&self) -> bool {
        self.find(JobKind::Write).is_some()
    }

    /// Whether any is at work, as opposed to waiting for a person.
    pub fn is_busy(&self) -> bool {
        self.running.iter().any(|job| job.kind != JobKind::Dialog)
    }

    /// Those that have taken long enough to show.
    pub fn slow(&self) -> impl Iterator<Item = &Job> {
        self.running
            .iter()
            .filter(|job| job.started.elapsed() > PATIENCE && !matches!(job.kind, JobKind::Dialog | JobKind::Glimpse))
    }

    pub fn finished(&mut self) -> Vec<Command> {
        let mut commands = Vec::new();
        self.running.retain(|job| {
            commands.extend(match job.result.try_recv() {
                Err(TryRecvError::Empty) => return true,
                Ok(Err(_)) if job.progress.is_cancelled() => Some(Command::Cancelled),
                Ok(result) => Some(result.unwrap_or_else(|error| Command::Complain(format!("{error:#}")))),
                Err(TryRecvError::Disconnected) => {
                    Some(Command::Complain(format!("{} failed unexpectedly", job.label)))
                }
            });
            false
        });
        commands
    }
}

//! Slow work, off the window's thread. Each job ends in a command.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use crossbeam_channel::{Receiver, TryRecvError, bounded};

use super::command::Command;
use crate::progress::{PATIENCE, Progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Open,
    /// Of a file that is being followed; it shows no progress.
    Reload,
    Write,
    Dialog,
    Compare,
    Difference,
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
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Jobs {
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        Self { running: Vec::new(), wake }
    }

    /// It takes the place of any job of its kind, unless that is writing a file.
    pub fn start(
        &mut self,
        kind: JobKind,
        label: impl Into<String>,
        work: impl FnOnce(&Progress) -> Result<Command> + Send + 'static,
    ) {
        self.cancel(|other| other == kind && kind != JobKind::Write);
        let ((done, result), progress) = (bounded(1), Progress::default());
        let (wake, watched) = (self.wake.clone(), progress.clone());
        std::thread::spawn(move || {
            if done.send(work(&watched)).is_ok() {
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

    /// Whether any is at work, as opposed to waiting for a person.
    pub fn is_busy(&self) -> bool {
        self.running.iter().any(|job| job.kind != JobKind::Dialog)
    }

    /// Those that have taken long enough to show.
    pub fn slow(&self) -> impl Iterator<Item = &Job> {
        self.running
            .iter()
            .filter(|job| job.started.elapsed() > PATIENCE && !matches!(job.kind, JobKind::Dialog | JobKind::Reload))
    }

    pub fn finished(&mut self) -> Vec<Command> {
        let mut commands = Vec::new();
        self.running.retain(|job| {
            commands.extend(match job.result.try_recv() {
                Err(TryRecvError::Empty) => return true,
                Ok(Err(_)) if job.progress.is_cancelled() => None,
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

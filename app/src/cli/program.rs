//! The flags that every command takes wherever it runs a real program.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::record::{Delay, Request, StepTarget};
use crate::time::Span;

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct ProgramFlags {
    /// Record each call of a Python function or method as a step, at the time that EXPR gives; may be repeated
    #[arg(long, value_name = "MODULE:CALLABLE[@EXPR]")]
    step: Vec<StepTarget>,
    /// End the command, with all that it started, once its run has been stuck for this long
    #[arg(long, value_name = "DURATION")]
    stall_after: Option<Span>,
    /// Add this much wall time to each step of a lane; may be repeated
    #[arg(long, value_name = "NAME=DURATION")]
    delay: Vec<Delay>,
    /// Leave out the values that pass between lanes
    #[arg(long)]
    no_values: bool,
}

impl ProgramFlags {
    pub fn has_steps(&self) -> bool {
        !self.step.is_empty()
    }

    /// `request` with these flags added, for this command.
    pub fn apply(&self, mut request: Request, command: &[OsString]) -> Result<Request> {
        ensure!(self.stall_after.is_none_or(|limit| limit > Span::ZERO), "--stall-after must be above zero");
        request.command = command.to_vec();
        if !self.step.is_empty() {
            request.steps.clone_from(&self.step);
        }
        let stall_after = self.stall_after.map(|limit| Duration::from_nanos(limit.0.unsigned_abs()));
        request.stall_after = stall_after.or(request.stall_after);
        request.gate.delays.extend_from_slice(&self.delay);
        request.keeps_values &= !self.no_values;
        Ok(request)
    }
}

//! The report, as data.

use clockscope_trace::Outcome;
use serde::Serialize;

use crate::{Basis, Finding};

/// What a run came to. It serialises as `clockscope run --json` prints it.
///
/// Times are nanoseconds. A figure that the trace cannot give is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How the run ended.
    pub outcome: Outcome,
    /// Why it ended, in words; empty while it is open.
    pub reason: String,
    /// Whether it ended as it should and met every expectation; for a log or a recording, whether it has no error.
    pub passed: bool,
    /// The furthest that simulated time got.
    pub sim_ns: i64,
    /// How long it took.
    pub wall_ns: Option<i64>,
    /// Simulated seconds for each real one, from the first step on.
    pub real_time_factor: Option<f64>,
    /// The part of `wall_ns` in which it waited for brokers, links and the operating system. With `pacing_ns`,
    /// `startup_ns` and the participants' `critical_ns`, it adds up to `wall_ns`.
    pub coordination_ns: Option<i64>,
    /// The part in which it kept to the real clock.
    pub pacing_ns: Option<i64>,
    /// The part before everyone had joined.
    pub startup_ns: Option<i64>,
    /// What those parts rest on.
    pub basis: Option<Basis>,
    /// How many records it made.
    pub records: u64,
    /// A stable hash of each participant's events, by name and simulated time.
    pub fingerprint: String,
    /// In the scenario's order, then in the order of joining.
    pub participants: Vec<ParticipantTotals>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The faults that were looked for, in words.
    pub checked: Vec<String>,
    /// What this trace could not tell, in words.
    pub cannot_tell: Vec<String>,
}

/// One participant's share of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ParticipantTotals {
    /// Its name.
    pub name: String,
    /// Including the first.
    pub grants: Option<u64>,
    /// Handlers run, for events and messages.
    pub events: u64,
    /// Wall time from grants to requests as the hub sees them, so a slow link counts.
    pub busy_ns: Option<i64>,
    /// The part of `busy_ns` in which no one else was busy.
    pub held_ns: Option<i64>,
    /// Its work on the critical path: the wall time for which the run waited for it.
    pub critical_ns: Option<i64>,
    /// What halving its work, and no one else's, would save.
    pub gain_ns: Option<i64>,
    /// How long its steps took.
    pub steps: Option<StepFigures>,
    /// In a bag, the median of how far its messages' stamps lay behind the clock.
    pub median_age_ns: Option<i64>,
    /// How often its phases were extended.
    pub extensions: u64,
    /// The sum of those extensions.
    pub drift_ns: i64,
}

/// How long one participant's steps took, in wall time. The median and the 99th percentile are within 3%.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StepFigures {
    /// Steps begun, so one that hangs counts.
    pub count: u64,
    /// Half of them took no longer.
    pub median_ns: i64,
    /// All but a hundredth took no longer.
    pub p99_ns: i64,
    /// The longest.
    pub max_ns: i64,
    /// The position of the record that began the longest.
    pub max_record: usize,
}

/// The sum of every participant's drift.
pub fn total_drift(report: &Report) -> i64 {
    report.participants.iter().fold(0, |sum, participant| participant.drift_ns.saturating_add(sum))
}

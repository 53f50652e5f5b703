//! The report, as data.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{count, grouped};
use clockscope_trace::{Lane, Outcome};
use serde::{Deserialize, Serialize};

use crate::{Basis, Evidence, Finding};

/// What a run came to. It serialises as `clockscope run --json` prints it.
///
/// Times are nanoseconds. A figure that the trace cannot give is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How the run ended.
    pub outcome: Outcome,
    /// The same as the records show it, which a log has too.
    pub ending: Ending,
    /// Why it ended, in words; empty while it is open.
    pub reason: String,
    /// Whether it ended as it should and met every expectation; for a log or a recording, whether it has no error.
    pub passed: bool,
    /// The furthest that simulated time got.
    pub sim_ns: i64,
    /// Whether no participant states a time. Each step then stands as one second in every simulated time here.
    pub counts_steps: bool,
    /// How long it took.
    pub wall_ns: Option<i64>,
    /// Simulated seconds for each real one, from the first step on.
    pub real_time_factor: Option<f64>,
    /// The part of `wall_ns` in which it waited for brokers, links and the operating system. With `pacing_ns`,
    /// `startup_ns`, `unexplained_ns`, `held_by_user_ns` and the participants' `critical_ns`, it adds up to `wall_ns`.
    pub coordination_ns: Option<i64>,
    /// The part in which it kept to the real clock.
    pub pacing_ns: Option<i64>,
    /// The part before everyone had joined, and after the last step.
    pub startup_ns: Option<i64>,
    /// How much of `startup_ns` came after the last step.
    pub closing_ns: Option<i64>,
    /// The part in which it waited for something that the records do not show.
    pub unexplained_ns: Option<i64>,
    /// The part in which the user held it: paused, at a breakpoint, or by strict timing with no one at work.
    pub held_by_user_ns: Option<i64>,
    /// What those parts rest on.
    pub basis: Option<Basis>,
    /// The weakest evidence for any wait on the critical path.
    pub evidence: Option<Evidence>,
    /// The waits that were not stated, and came to light only because a participant kept waiting.
    pub inferred_waits: Vec<InferredWait>,
    /// How many records it made.
    pub records: u64,
    /// A stable hash of each participant's events, by name and simulated time.
    pub fingerprint: String,
    /// In the scenario's order, then in the order of joining.
    pub participants: Vec<ParticipantTotals>,
    /// The participants that are instances of one function or class, taken together.
    pub instances: Vec<InstanceTotals>,
    /// What passed between the participants, in the order of first use.
    pub connections: Vec<Connection>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The faults that were looked for, in words.
    pub checked: Vec<String>,
    /// What this trace could not tell, in words.
    pub cannot_tell: Vec<String>,
}

/// How a run ended, as far as its records show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// It came to its end, or everyone left.
    Finished,
    /// It stalled, or never got past an instant.
    Hung,
    /// A participant's program ended badly.
    Died,
    /// The hard limit or a cap ended it.
    Aborted,
    /// It is still going, was stopped, or its records break off in the middle of a step.
    Unfinished,
    /// Its log does not say.
    Unknown,
}

/// The values or the messages of one name, from one participant to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Connection {
    /// The output's name, or the message's.
    pub name: String,
    /// The writer. It is `None` for an input that nothing feeds.
    pub from: Option<String>,
    /// The reader. It is `None` if no one was seen to read it.
    pub to: Option<String>,
    /// The input's name if it has its own, or the address of messages that reached no participant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Whether it is for values, messages or claims.
    pub carries: Carries,
    /// How many were written or sent.
    pub sent: u64,
    /// How many of those were read. One that was read twice counts once.
    pub read: u64,
    /// Values that gave way to a newer one before the reader saw them.
    pub overwritten: u64,
    /// Messages that were not read, or a last value that was not.
    pub lost: u64,
    /// How much simulated time usually lay between the writing and the first reading.
    pub median_age_ns: Option<i64>,
    /// Whether it is known only from a caller setting an input to what an output had.
    pub is_inferred: bool,
    /// The position of its first record.
    pub record: usize,
}

/// What a [`Connection`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Carries {
    /// Each takes the place of the one before.
    Values,
    /// Each waits until it is read.
    Messages,
    /// Requests, gets or puts on a resource. `sent` were made and `read` were met, and the age is the wait for that.
    Claims,
}

/// One participant is taken to wait for another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InferredWait {
    /// The one that waits.
    pub who: String,
    /// The one that it waits for.
    pub on: String,
    /// Why it is taken to.
    pub evidence: Evidence,
    /// How far it may run ahead of what the other has asked for, in simulated time.
    pub lookahead_ns: i64,
}

/// The share of a run that the lanes `name`, `name #2` and so on have together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstanceTotals {
    /// How many there are.
    pub count: usize,
    /// Their sums, under their one name. Its `gain_ns` is for halving all of them.
    #[serde(flatten)]
    pub totals: ParticipantTotals,
}

/// One participant's share of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ParticipantTotals {
    /// Its name.
    pub name: String,
    /// The name that it has in `instances`, if it is one of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_of: Option<String>,
    /// Including the first.
    pub grants: Option<u64>,
    /// Handlers run, for events and messages.
    pub events: u64,
    /// Wall time from grants to requests as the hub sees them, so a slow link counts.
    pub busy_ns: Option<i64>,
    /// The part of `busy_ns` in which no one else was busy.
    pub held_ns: Option<i64>,
    /// The part of `busy_ns` on the processor, where nearly all of that was measured.
    pub cpu_ns: Option<i64>,
    /// The part in which it was ready to run, and the machine ran something else.
    pub preempted_ns: Option<i64>,
    /// Its work on the critical path: the wall time for which the run waited for it.
    pub critical_ns: Option<i64>,
    /// What halving its work, and no one else's, would save.
    pub gain_ns: Option<i64>,
    /// How long its steps took.
    pub steps: Option<StepFigures>,
    /// The functions that it was sampled in, those with most time of their own first.
    pub functions: Vec<FunctionTotals>,
    /// In a bag, the median of how far its messages' stamps lay behind the clock.
    pub median_age_ns: Option<i64>,
    /// How often its phases were extended.
    pub extensions: u64,
    /// The sum of those extensions.
    pub drift_ns: i64,
}

/// The wall time for which a participant was seen in one function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionTotals {
    /// Its name.
    pub name: String,
    /// The file that it is in; empty if that is not known.
    pub file: String,
    /// The line at which it begins.
    pub line: Option<u32>,
    /// In its own code.
    pub self_ns: i64,
    /// With all that it called.
    pub total_ns: i64,
    /// The part of `total_ns` for which the run waited.
    pub critical_ns: i64,
}

/// How long one participant's steps took, in wall time. The median and the 99th percentile are within 3%.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// What a ranking lists: each set of instances as one, in the place of its first, and everyone else alone.
pub fn ranked_together(report: &Report) -> impl Iterator<Item = (&ParticipantTotals, usize)> {
    ranked_lanes(report).map(|(_, totals, count)| (totals, count))
}

/// Like [`ranked_together`], each with its first lane.
pub fn ranked_lanes(report: &Report) -> impl Iterator<Item = (Lane, &ParticipantTotals, usize)> {
    let mut sets = report.instances.iter().peekable();
    (1..).map(Lane).zip(&report.participants).filter_map(move |(lane, one)| match &one.instance_of {
        Some(name) => sets.next_if(|set| set.totals.name == *name).map(|set| (lane, &set.totals, set.count)),
        None => Some((lane, one, 1)),
    })
}

/// The wall time in which the user did not hold the run.
pub fn unheld_wall(report: &Report) -> Option<Span> {
    Some(Span(report.wall_ns?) - Span(report.held_by_user_ns.unwrap_or(0)))
}

fn whole_steps(nanos: i64) -> u64 {
    (nanos.unsigned_abs() + Span::SECOND.0 as u64 / 2) / Span::SECOND.0 as u64
}

/// `5 s`, or in a run that counts steps, `step 5`.
pub fn simulated_time(time: SimTime, counts_steps: bool) -> String {
    if counts_steps { format!("step {}", grouped(whole_steps(time.0))) } else { time.to_string() }
}

/// `5 s`, or in a run that counts steps, `5 steps`.
pub fn simulated_length(length: Span, counts_steps: bool) -> String {
    if counts_steps { count(whole_steps(length.0), "step") } else { length.to_string() }
}

//! The sentences of every finding. A file here words the diagnoses of the detector of the same name, and decides nothing.

mod bad_value;
mod bottleneck;
mod complaints;
mod connections;
mod deadlines;
mod diverge;
mod drift;
mod incidents;
mod irregular;
mod jumps;
mod lag;
mod leak;
mod livelock;
mod messages;
mod never_ends;
mod not_as_asked;
mod overhead;
mod own_pace;
mod queues;
mod silence;
mod slow_step;
mod stall;
mod stamps;
mod step_cost;
mod trips;
mod unconnected;
mod unread;

use clockscope_trace::Lane;
use clockscope_trace::settings::Change;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{grouped, list};

use super::{Context, Finding, Remedy};
use crate::functions::{HotFunction, TOP_LEVEL};
use crate::report::{simulated_length, simulated_time};

const STRICT_FOR_ALL: Change = Change::Strict { who: None, on: Some(true) };

pub(super) trait Wording {
    fn words(&self, context: &Context<'_>) -> Words;
}

pub(super) struct Words {
    /// A few words.
    pub title: String,
    /// Whole sentences.
    pub cause: String,
    pub remedies: Vec<Remedy>,
}

impl Words {
    fn new(title: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { title: title.into(), cause: cause.into(), remedies: Vec::new() }
    }

    /// One more sentence of the cause, if there is one.
    fn and(mut self, sentence: impl Into<Option<String>>) -> Self {
        self.cause.extend(sentence.into().map(|sentence| format!(" {sentence}")));
        self
    }

    fn remedy(self, text: impl Into<String>) -> Self {
        self.remedy_by(text, None)
    }

    fn remedy_by(mut self, text: impl Into<String>, change: Option<Change>) -> Self {
        self.remedies.push(Remedy { text: text.into(), change: change.map(|change| change.to_string()) });
        self
    }
}

impl Context<'_> {
    pub(super) fn name(&self, lane: Lane) -> &str {
        self.names.lane(lane)
    }

    /// The one name of all the lane's instances.
    pub(super) fn set_name(&self, lane: Lane) -> &str {
        self.instances().name(self.names, lane)
    }

    /// `a, b and c`.
    fn listed(&self, lanes: impl IntoIterator<Item = Lane>) -> String {
        list(&lanes.into_iter().map(|lane| self.name(lane)).collect::<Vec<_>>())
    }

    /// `5 s`, or `step 5` where no lane states a time.
    fn time(&self, time: SimTime) -> String {
        simulated_time(time, self.counts_steps())
    }

    /// `5 s`, or `5 steps`.
    fn simulated(&self, length: Span) -> String {
        simulated_length(length, self.counts_steps())
    }

    /// `600 ms (49%)`, of the time in which the run was not held.
    fn with_percent(&self, part: Span) -> String {
        format!("{part} ({}%)", part.percent_of(self.wall()))
    }

    /// A setting, if it can be applied to this participant by running the scenario again.
    fn settable(&self, lane: Lane, change: Change) -> Option<Change> {
        (self.totals.master_clock && !self.totals[lane].is_remote).then_some(change)
    }
}

/// To follow a sentence about some time that a participant took.
fn in_function(function: Option<&HotFunction>) -> Option<String> {
    let HotFunction { name, place, percent, library_call } = function?;
    let place = match place.as_str() {
        "" => name.clone(),
        place if name == TOP_LEVEL => format!("the top level of {}", place.strip_suffix(":1").unwrap_or(place)),
        place => format!("{name} ({place})"),
    };
    let call = library_call.as_ref().map(|call| format!(", mostly in its calls of {call}")).unwrap_or_default();
    Some(format!("By the samples, {percent}% of that is in {place}{call}."))
}

/// Says in a finding that it stands for `rest` too. `others` are those to blame in them.
pub(super) fn add_alike(finding: &mut Finding, rest: &[Finding], others: &[&String]) {
    finding.title += &format!(", and {} more like it", grouped(rest.len() as u64));
    let titles: Vec<&String> = rest.iter().map(|finding| &finding.title).collect();
    finding.add_to_cause(&match others {
        [] => format!("Likewise: {}.", list(&titles)),
        others => format!("The same goes for {}.", list(others)),
    });
}

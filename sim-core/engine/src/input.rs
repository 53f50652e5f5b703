//! Everything that reaches a run from outside its scenario.

use serde::{Deserialize, Serialize};

use super::{Engine, Journalled, Refusal, RemoteOp};
use crate::scenario::{Change, Scenario, Settings};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{JournalEntry, limits};

/// What is decided before a run starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub changes: Vec<Change>,
    /// Each applies once the clock has reached its time.
    pub at: Vec<(SimTime, Change)>,
    pub seed: Option<u64>,
    pub until: Option<SimTime>,
    pub caps: Caps,
    /// Whether real programs may join.
    pub listening: bool,
    /// Real programs that are expected, though the scenario does not name them.
    pub guests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faster: Vec<Faster>,
}

/// Divides a participant's `cost`, `Work` and `answer`, after they are drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Faster {
    /// A participant, or the name that a set of copies was made under.
    pub who: String,
    /// Above zero. Infinity makes the work free.
    pub factor: f64,
}

impl Setup {
    /// The settings that a run begins with.
    pub fn settings(&self, scenario: &Scenario) -> Settings {
        let mut settings = scenario.settings.clone();
        self.changes.iter().for_each(|change| settings.apply(change));
        settings
    }
}

/// Where a runaway ends as `limit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caps {
    pub records: u64,
    /// Records that are not kept cost nothing, so with an `until` ahead only those at one
    /// simulated instant count.
    pub records_are_kept: bool,
    /// For a run that a person is watching: where to pause it and ask. The engine itself goes on.
    pub pause_at: Option<u64>,
    /// Steps with neither time moving.
    pub steps: u64,
    /// Extensions of one phase.
    pub extensions: u64,
    /// Of messages for one real program that has not joined. Later ones are dropped, and the run goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unclaimed_bytes: Option<u64>,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            records: limits::RECORDS,
            records_are_kept: true,
            pause_at: None,
            steps: 10_000_000,
            extensions: 10_000,
            unclaimed_bytes: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Change(Change),
    /// An external event, now.
    Inject {
        who: String,
        event: String,
    },
    Remote(String, RemoteOp),
    /// The run was paused, and the remote participants at work were not.
    Paused,
    /// Remote participants that have been silent this long count as hung.
    GiveUp(Span),
    /// The real programs are no longer there: this is a fork, or a reopened session.
    Detach,
}

impl Engine {
    /// Applies an input at `wall`, or as near to it as lies between the last step and the next.
    /// An input that is refused leaves no mark on the run.
    pub fn apply(&mut self, wall: WallTime, input: Input) -> Result<(), Refusal> {
        self.come_to_rest();
        self.check(&input)?;
        let wall = self.reachable(wall);
        let last = self.is_between_records && wall == self.wall;
        let journalled = Journalled { step: None, position: self.position, wall, last, input };
        self.enter_in_journal(journalled.entry());
        self.take_input(wall, journalled.input);
        Ok(())
    }

    /// Goes on to the next record or to the end of this wall instant, whichever is first. An input
    /// comes only at such a place, since a journal can name it without counting steps.
    pub fn come_to_rest(&mut self) {
        while self.is_between_records && self.due().is_some_and(|due| due.wall <= self.wall) {
            self.step();
        }
    }

    pub(super) fn check(&self, input: &Input) -> Result<(), Refusal> {
        match input {
            _ if self.outcome.is_some() => Err(Refusal::Ended),
            Input::Change(change) => {
                let guests: Vec<&str> = self.remotes.iter().map(|lane| self.names.lane(*lane)).collect();
                self.scenario.check(change, &guests)
            }
            Input::Inject { who, event } => self.injectable(who, event).map(drop),
            Input::Remote(who, op) => self.check_remote(who, op),
            Input::Paused | Input::GiveUp(_) | Input::Detach => Ok(()),
        }
    }

    pub(super) fn reachable(&self, wall: WallTime) -> WallTime {
        self.due().map_or(wall, |due| wall.min(due.wall)).max(self.wall)
    }

    pub(super) fn enter_in_journal(&mut self, entry: JournalEntry) {
        self.output.inputs.push(entry);
        self.inputs_taken += 1;
    }

    /// For an input that has passed [`check`](Self::check), at a time that is [`reachable`](Self::reachable).
    pub(super) fn take_input(&mut self, wall: WallTime, input: Input) {
        (self.steps_standing_still, self.is_between_records) = (0, false);
        let flow = self.move_wall(wall).and_then(|()| match input {
            Input::Change(change) => self.change(&change),
            Input::Inject { who, event } => {
                self.injectable(&who, &event).map_or(Ok(()), |(lane, event)| self.inject(lane, event))
            }
            Input::Remote(who, op) => self.remote_op(&who, op),
            Input::Paused => {
                self.mark_paused_work();
                Ok(())
            }
            Input::GiveUp(after) => Err(self.give_up(after)),
            Input::Detach => self.detach(),
        });
        self.settle(flow);
    }
}

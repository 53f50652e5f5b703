//! Where a run's records come from, and what that source can be told to do.

use super::kept_run::KeptRun;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The engine, alone.
    Scenario,
    /// The engine, as the clock of real programs that have joined it.
    Attached,
    /// A real program that is running now.
    Program,
    /// The same, but seen only through the lines that it writes, so that it has no gate.
    Writer,
    /// A real program that has ended, whose command is known.
    Recording,
    /// A file that some other tool wrote.
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// Stop making records, and go on.
    Pause,
    /// Make records up to the next one of some sort.
    Step,
    /// Keep to the real clock, or go as fast as it can.
    Pace,
    BeStrict,
    /// Let one participant set the clock.
    BeOwned,
    /// Go on differently from a place in its past.
    Fork,
}

impl Source {
    /// Why it cannot do that, in words for the person who asked.
    pub fn refusal(self, ability: Ability) -> Option<&'static str> {
        match (self, ability) {
            (Self::Attached, Ability::Fork) => Some("A fork would cut the attached programs off."),
            (Self::Scenario | Self::Attached, _) => None,
            (Self::Program | Self::Writer | Self::Recording, Ability::BeOwned) => {
                Some("A real program keeps its own clock, so no owner can be imposed on it.")
            }
            (Self::Program | Self::Writer | Self::Recording, Ability::Fork) => {
                Some("A real program cannot go back. Debug from here runs it again.")
            }
            (Self::Program, _) => None,
            (Self::Writer, _) => {
                Some("This program is seen only through the lines that it writes, so it cannot be held.")
            }
            // The setting is kept for its next run.
            (Self::Recording, Ability::Pace | Ability::BeStrict) => None,
            (Self::Recording, _) => Some("This program has ended. Record it again to drive it."),
            (Self::Log, _) => Some("A log has already happened. Make a scenario of it to try this."),
        }
    }

    pub fn can(self, ability: Ability) -> bool {
        self.refusal(ability).is_none()
    }

    pub fn is_a_command(self) -> bool {
        matches!(self, Self::Program | Self::Writer | Self::Recording)
    }
}

impl KeptRun {
    pub fn source(&self) -> Source {
        match self.gate() {
            Some(gate) if gate.has_gate => Source::Program,
            Some(_) => Source::Writer,
            _ if self.is_attached() => Source::Attached,
            _ if self.scenario().is_some() => Source::Scenario,
            _ if self.request().is_some() => Source::Recording,
            _ => Source::Log,
        }
    }
}

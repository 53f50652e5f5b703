//! The scenario language: its syntax, its checks, and the compiled form that the engine runs.

mod compile;
mod compile_script;
pub mod edit;
mod error;
mod script;
mod syntax;

use std::sync::Arc;

pub use clockscope_trace::settings::{Change, ChangeError, ClockMode, Late, RealTime, Settings, parse_switch};
pub use error::ScenarioError;
pub(crate) use script::{Block, Followups, Handler, Offset, Op, Place, Script, Source, Stamp};

use crate::Refusal;
use clockscope_trace::limits;
use clockscope_trace::time::Duration;
use clockscope_trace::words::UnknownName;
use clockscope_trace::{Lane, Names, Outcome, Word};

/// A checked scenario, ready to run any number of times.
#[derive(Debug)]
pub struct Scenario {
    pub text: String,
    pub name: String,
    pub about: String,
    pub seed: u64,
    /// As the file sets them.
    pub settings: Settings,
    pub names: Names,
    pub(crate) until: Option<Place>,
    pub(crate) idle_step: Place,
    /// Which parameters serve as a period or a step.
    pub(crate) must_be_above_zero: Vec<bool>,
    /// One for each lane after the clock's. Copies share theirs.
    pub(crate) scripts: Vec<Arc<Script>>,
    pub(crate) externals: Vec<External>,
    pub(crate) expectations: Vec<Expectation>,
    /// How many places outside any participant draw random numbers.
    pub(crate) streams: u32,
}

#[derive(Debug)]
pub(crate) struct External {
    pub at: Place,
    pub to: Lane,
    pub event: Handler,
    pub every: Option<Place>,
    /// `None` repeats without end.
    pub times: Option<u64>,
}

/// An event of one participant, or of any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EventName {
    pub lane: Option<Lane>,
    pub name: Word,
}

#[derive(Debug)]
pub(crate) enum Expectation {
    Before(EventName, EventName),
    Happens(EventName),
    Never(EventName),
    At(EventName, Place),
    Count(EventName, u64),
    Ends(Outcome),
    MaxDrift(Place),
    MaxLag(Place),
    MaxMessageAge(Place),
}

/// Each level of nesting takes ron a few levels of recursion.
const RON_RECURSION: usize = 6 * limits::NESTING + 32;

fn ron_options() -> ron::Options {
    ron::Options::default()
        .with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
        .with_recursion_limit(RON_RECURSION)
}

impl Scenario {
    /// A scenario with no participants, for real programs to join.
    pub const EMPTY: &str = "Scenario(name: \"Attached programs\", participants: [])\n";

    pub fn parse(text: &str) -> Result<Self, ScenarioError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if text.len() > limits::SCENARIO_BYTES {
            return Err(error::error_at(
                text,
                0,
                format!("a scenario may be at most {} MB", limits::SCENARIO_BYTES >> 20),
            ));
        }
        let file = ron_options().from_str(text).map_err(|error| error::syntax_error(text, error))?;
        compile::compile(text, &file)
    }

    pub(crate) fn script(&self, lane: Lane) -> Option<&Arc<Script>> {
        self.scripts.get(lane.index().checked_sub(1)?)
    }

    /// The participants that real programs must play.
    pub fn remotes(&self) -> Vec<String> {
        let remotes = self.names.participants().filter(|lane| self.script(*lane).is_some_and(|script| script.remote));
        remotes.map(|lane| self.names.lane(lane).to_owned()).collect()
    }

    /// The events that can be injected into a participant.
    pub fn events_of(&self, lane: Lane) -> Vec<&str> {
        let scripted = self.script(lane).filter(|script| !script.remote);
        scripted.iter().flat_map(|script| &script.handlers).map(|(name, _)| self.names.word(*name)).collect()
    }

    /// Whether the file itself makes a participant strict.
    pub fn is_strict(&self, lane: Lane) -> bool {
        self.script(lane).is_some_and(|script| script.strict)
    }

    /// Whether strict timing would make a participant sync with anyone.
    pub fn can_sync(&self, lane: Lane) -> bool {
        self.script(lane).is_some_and(|script| script.can_sync)
    }

    /// The participant of that name, or else all the copies that were made under it.
    pub fn lanes_called(&self, name: &str) -> Result<Vec<Lane>, Refusal> {
        if let Some(lane) = self.names.find_lane(name) {
            return Ok(vec![lane]);
        }
        let is_copy = |lane: &Lane| self.names.groups(*lane).iter().any(|group| **group == *name);
        let copies: Vec<Lane> = self.names.participants().filter(is_copy).collect();
        if copies.is_empty() {
            return Err(UnknownName::new("participant", name, self.names.participant_names()).into());
        }
        Ok(copies)
    }

    /// Checks a change against this scenario. `guests` are remote participants that it does not name.
    pub fn check(&self, change: &Change, guests: &[&str]) -> Result<(), Refusal> {
        let participant = |name: &str| match self.names.find_lane(name) {
            None if !guests.contains(&name) => {
                let known = self.names.participant_names().chain(guests.iter().copied());
                Err(UnknownName::new("participant", name, known).into())
            }
            _ => Ok(()),
        };
        match change {
            Change::Clock(ClockMode::Owned(who)) | Change::Strict { who: Some(who), .. } => participant(who),
            Change::Clock(ClockMode::RealTime(options)) => {
                options.hard_limit.iter().chain([&options.oversleep]).try_for_each(|duration| match duration {
                    Duration::Param(name) => param_index(&self.settings, name).map(drop),
                    _ => Ok(()),
                })
            }
            Change::Param { value: Duration::Param(_), .. } => Err(Refusal::ParamOfParam),
            Change::Param { name, value }
                if self.must_be_above_zero[param_index(&self.settings, name)?] && !value.is_above_zero() =>
            {
                Err(Refusal::NotAboveZero(name.clone()))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn param_index(settings: &Settings, name: &str) -> Result<usize, Refusal> {
    let names = settings.params.iter().map(|param| param.0.as_str());
    names.clone().position(|param| param == name).ok_or_else(|| UnknownName::new("parameter", name, names).into())
}

/// Checks the name of a participant, an event or a message.
pub(crate) fn check_name(name: &str) -> Result<(), Refusal> {
    match name.trim().len() {
        0 => Err(Refusal::EmptyName),
        1..=limits::NAME_BYTES => Ok(()),
        _ => Err(Refusal::LongName),
    }
}

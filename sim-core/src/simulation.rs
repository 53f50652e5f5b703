//! The stable way to run a scenario from another program.

use std::sync::Arc;

use clockscope_analysis::{Report, Tally};
use clockscope_engine::scenario::{Change, Scenario, ScenarioError};
use clockscope_engine::{Engine, Setup};
use clockscope_trace::Kind;
use clockscope_trace::time::{SimTime, Span};

/// A scenario with its settings, which can be run any number of times.
#[derive(Clone, Debug)]
pub struct Simulation {
    scenario: Arc<Scenario>,
    setup: Setup,
}

/// A setting that cannot be read, or that names something which the scenario lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(String);

/// One handler run by one participant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The participant.
    pub who: &'a str,
    /// The event or message.
    pub name: &'a str,
    /// The participant's granted time, in nanoseconds.
    pub sim_ns: i64,
    /// Wall time since the run began, in nanoseconds.
    pub wall_ns: i64,
}

impl Simulation {
    /// Reads and checks a scenario's text.
    pub fn new(scenario: &str) -> Result<Self, ScenarioError> {
        let mut setup = Setup::default();
        setup.caps.records_are_kept = false;
        Ok(Self { scenario: Arc::new(Scenario::parse(scenario)?), setup })
    }

    /// Overrides one setting: `strict=on`, `clock=realtime`, `clock=owned:stage`,
    /// `legacy-schedule-now=on`, or a parameter, as in `answer=9ms`.
    pub fn set(mut self, setting: &str) -> Result<Self, SettingError> {
        self.setup.changes.push(self.checked(setting)?);
        Ok(self)
    }

    /// Like [`set`](Self::set), but only once the clock has reached `time`, such as `1s`.
    pub fn set_at(mut self, time: &str, setting: &str) -> Result<Self, SettingError> {
        let time = time.parse::<Span>().map_err(|error| SettingError(error.to_string()))?;
        self.setup.at.push((SimTime(time.0), self.checked(setting)?));
        Ok(self)
    }

    /// Overrides the scenario's seed.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.setup.seed = Some(seed);
        self
    }

    /// Runs to the end, as fast as it can. Participants marked `remote` never join.
    pub fn run(&self) -> Report {
        self.run_with(|_| {})
    }

    /// Like [`run`](Self::run), handing over each event in the order in which it happens.
    pub fn run_with(&self, mut on_event: impl FnMut(Event<'_>)) -> Report {
        let mut engine = Engine::with_checked(self.scenario.clone(), &self.setup);
        let mut tally = Tally::default();
        let mut nows = vec![0; engine.names().lane_count()];
        loop {
            let goes_on = engine.step_batch();
            let (batch, names) = (engine.take_batch(), engine.names());
            tally.fold(&batch.records, names);
            for record in &batch.records {
                let now = &mut nows[record.lane.index()];
                match record.kind {
                    Kind::Grant => *now = record.sim.0,
                    Kind::Event => on_event(Event {
                        who: names.lane(record.lane),
                        name: names.word(record.name),
                        sim_ns: *now,
                        wall_ns: record.wall.0,
                    }),
                    _ => {}
                }
            }
            if !goes_on {
                return tally.report(names);
            }
        }
    }

    fn checked(&self, setting: &str) -> Result<Change, SettingError> {
        let change = setting.parse::<Change>().map_err(|error| SettingError(error.to_string()))?;
        self.scenario.check(&change, &[]).map_err(|error| SettingError(error.to_string()))?;
        Ok(change)
    }
}

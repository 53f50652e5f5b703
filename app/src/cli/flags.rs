//! The flags that every command takes wherever a scenario runs.

use anyhow::{Result, bail};

use crate::engine::{Caps, Setup};
use crate::limits;
use crate::record::{Plan, Timed};
use crate::scenario::{Change, ChangeError, ClockMode, Late, RealTime, Scenario, parse_switch};
use crate::time::{Duration, SimTime, Span, Speed};

#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Wherever a scenario runs")]
pub struct RunFlags {
    /// The clock's mode
    #[arg(long, value_name = "fast|realtime|owned:NAME")]
    clock: Option<ClockMode>,
    /// In real time: simulated seconds for each real one
    #[arg(long)]
    pub speed: Option<Speed>,
    /// In real time: abort if an event is more than this behind
    #[arg(long, value_name = "DURATION")]
    hard_limit: Option<Duration>,
    /// In real time: what to do when behind
    #[arg(long, value_name = "catch-up|slip")]
    late: Option<Late>,
    /// Strict timing for everyone, whatever the scenario says
    #[arg(long, value_name = "on|off", value_parser = parse_switch)]
    strict: Option<bool>,
    /// Make ScheduleNow read the real clock, as ns-3 did before its bug 376 was fixed
    #[arg(long, value_name = "on|off", value_parser = parse_switch)]
    legacy_schedule_now: Option<bool>,
    /// Set a parameter, as in answer=9ms
    #[arg(long, value_name = "NAME=VALUE", value_parser = Change::param)]
    set: Vec<Change>,
    /// The seed for random durations
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The simulated time at which to end
    #[arg(long, value_name = "DURATION")]
    until: Option<Span>,
    /// Make a change once the clock has reached a time, as in 1s:strict=on, 1s:clock=realtime or 1s:answer=9ms
    #[arg(long, value_name = "TIME:CHANGE", value_parser = parse_timed)]
    at: Vec<(SimTime, Change)>,
    /// End as `limit` after this many records [default: 100000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=limits::RECORDS_AT_MOST))]
    pub max_records: Option<u64>,
    /// End as `limit` after this many steps with neither time moving [default: 10000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_steps: Option<u64>,
    /// End as `limit` after this many extensions of one phase [default: 10000]
    #[arg(long, value_name = "N")]
    max_extensions: Option<u64>,
}

fn parse_timed(text: &str) -> Result<(SimTime, Change), ChangeError> {
    let (time, change) =
        text.split_once(':').ok_or_else(|| ChangeError::not_of_form(text, "TIME:CHANGE, such as 1s:strict=on"))?;
    Ok((SimTime(time.parse::<Span>()?.0), change.parse()?))
}

impl RunFlags {
    pub fn setup(&self, scenario: &Scenario) -> Result<Setup> {
        let written = &scenario.settings.clock;
        // A bare `realtime` keeps the options that the file gives it.
        let tuned = |mode: &ClockMode| match (mode, written) {
            (ClockMode::RealTime(asked), ClockMode::RealTime(own)) if *asked == RealTime::default() => self.tuned(own),
            (ClockMode::RealTime(asked), _) => self.tuned(asked),
            _ => mode.clone(),
        };
        let clock = tuned(self.clock.as_ref().unwrap_or(written));
        let mut at = self.at.clone();
        let mut is_ever_real_time = matches!(clock, ClockMode::RealTime(_));
        for (_, change) in &mut at {
            if let Change::Clock(mode) = change {
                *mode = tuned(mode);
                is_ever_real_time |= matches!(mode, ClockMode::RealTime(_));
            }
        }
        if !is_ever_real_time && (self.speed.is_some() || self.hard_limit.is_some() || self.late.is_some()) {
            bail!("--speed, --hard-limit and --late are options of real time; add --clock realtime");
        }
        let mut changes = Vec::new();
        if clock != *written {
            changes.push(Change::Clock(clock));
        }
        changes.extend(self.strict.map(|on| Change::Strict { who: None, on: Some(on) }));
        changes.extend(self.legacy_schedule_now.map(Change::Legacy));
        changes.extend_from_slice(&self.set);
        let usual = Caps::default();
        Ok(Setup {
            changes,
            at,
            seed: self.seed,
            until: self.until.map(|until| SimTime(until.0)),
            caps: Caps {
                records: self.max_records.unwrap_or(usual.records),
                steps: self.max_steps.unwrap_or(usual.steps),
                extensions: self.max_extensions.unwrap_or(usual.extensions),
                ..usual
            },
            ..Setup::default()
        })
    }

    /// The same for a run whose records are folded and then forgotten.
    pub fn setup_keeping_nothing(&self, scenario: &Scenario) -> Result<Setup> {
        let mut setup = self.setup(scenario)?;
        setup.caps.records_are_kept = self.max_records.is_some();
        Ok(setup)
    }

    /// What the gate is to do, where these flags are given with a real program.
    pub fn gate_plan(&self) -> Result<Plan> {
        let Self { clock, speed, strict, until, at, .. } = self.clone();
        let taken = Self { clock: clock.clone(), speed, strict, until, at: at.clone(), ..Self::default() };
        if *self != taken {
            bail!(
                "a real program takes --clock, --speed, --strict, --until and --at; the other flags are for scenarios"
            );
        }
        let strict = strict.map(|on| Change::Strict { who: None, on: Some(on) });
        let mut plan = Plan {
            changes: clock.map(Change::Clock).into_iter().chain(strict).collect(),
            at: at.into_iter().map(|(time, change)| Timed { time, change: Some(change) }).collect(),
            until: until.map(|until| SimTime(until.0)),
            ..Plan::default()
        };
        plan.set_speed(speed);
        Ok(plan)
    }

    /// The flags but for `--speed`, which a log can take too.
    pub fn without_speed(&self) -> Self {
        Self { speed: None, ..self.clone() }
    }

    fn tuned(&self, options: &RealTime) -> ClockMode {
        ClockMode::RealTime(RealTime {
            speed: self.speed.unwrap_or(options.speed),
            hard_limit: self.hard_limit.clone().or(options.hard_limit.clone()),
            late: self.late.unwrap_or(options.late),
            oversleep: options.oversleep.clone(),
        })
    }
}

//! What can be set from outside a scenario, before a run or during it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::time::{Duration, Speed};
use crate::words::unknown;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClockMode {
    #[default]
    Fast,
    RealTime(RealTime),
    Owned(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RealTime {
    pub speed: Speed,
    pub hard_limit: Option<Duration>,
    pub late: Late,
    pub oversleep: Duration,
}

impl Default for RealTime {
    fn default() -> Self {
        Self { speed: Speed::NORMAL, hard_limit: None, late: Late::CatchUp, oversleep: Duration::ZERO }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Late {
    #[default]
    CatchUp,
    Slip,
}

/// One setting's new value. Its text is what `--at` takes, and what records and sessions keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Change {
    Clock(ClockMode),
    /// For everyone if `who` is `None`; back to what the scenario says if `on` is.
    Strict {
        who: Option<String>,
        on: Option<bool>,
    },
    Legacy(bool),
    Param {
        name: String,
        value: Duration,
    },
}

/// The settings in force at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub clock: ClockMode,
    pub strict: Option<bool>,
    pub strict_lanes: BTreeMap<String, bool>,
    pub legacy: bool,
    /// In the file's order.
    pub params: Vec<(String, Duration)>,
}

impl Settings {
    pub fn apply(&mut self, change: &Change) {
        match change.clone() {
            Change::Clock(mode) => self.clock = mode,
            Change::Strict { who: None, on } => {
                self.strict = on;
                self.strict_lanes.clear();
            }
            Change::Strict { who: Some(who), on: Some(on) } => drop(self.strict_lanes.insert(who, on)),
            Change::Strict { who: Some(who), on: None } => drop(self.strict_lanes.remove(&who)),
            Change::Legacy(on) => self.legacy = on,
            Change::Param { name, value } => {
                if let Some(param) = self.params.iter_mut().find(|param| param.0 == name) {
                    param.1 = value;
                }
            }
        }
    }

    /// The switch that overrides what the scenario says of this participant, if one is set.
    pub fn strict_for(&self, who: &str) -> Option<bool> {
        self.strict_lanes.get(who).copied().or(self.strict)
    }

    /// The changes that turn `base` into these settings.
    pub fn changes_from(&self, base: &Self) -> Vec<Change> {
        let clock = (self.clock != base.clock).then(|| Change::Clock(self.clock.clone()));
        let legacy = (self.legacy != base.legacy).then_some(Change::Legacy(self.legacy));
        let strict = self.strict.map(|on| Change::Strict { who: None, on: Some(on) });
        let lanes = self.strict_lanes.iter().map(|(who, on)| Change::Strict { who: Some(who.clone()), on: Some(*on) });
        let params = self.params.iter().filter(|param| !base.params.contains(param)).cloned();
        let params = params.map(|(name, value)| Change::Param { name, value });
        [clock, legacy, strict].into_iter().flatten().chain(lanes).chain(params).collect()
    }
}

impl Change {
    /// Reads `NAME=VALUE`.
    pub fn param(text: &str) -> Result<Self, String> {
        let (name, value) = text.rsplit_once('=').ok_or_else(|| format!("`{text}` is not NAME=VALUE"))?;
        let name = name.trim();
        let value = value.parse::<Duration>().map_err(|error| error.to_string())?;
        Ok(Self::Param { name: name.strip_prefix('$').unwrap_or(name).to_owned(), value })
    }

    /// Whether the two set the same thing, to whatever value.
    pub fn is_same_setting(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Param { name, .. }, Self::Param { name: other, .. }) => name == other,
            (Self::Strict { who, .. }, Self::Strict { who: other, .. }) => who == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// In words.
    pub fn describe(&self) -> String {
        match self {
            Self::Clock(ClockMode::Fast) => "clock as fast as possible".to_owned(),
            Self::Clock(ClockMode::Owned(owner)) => format!("clock owned by {owner}"),
            Self::Clock(ClockMode::RealTime(options)) => {
                let slip = if options.late == Late::Slip { ", slipping" } else { "" };
                let limit = options.hard_limit.as_ref().map(|limit| format!(", hard limit {limit}"));
                format!("clock in real time at {}×{slip}{}", options.speed, limit.unwrap_or_default())
            }
            Self::Strict { who, on } => {
                let whose = who.as_ref().map(|who| format!(" for {who}")).unwrap_or_default();
                format!("strict timing {}{whose}", on.map_or("as in the scenario", on_off))
            }
            Self::Legacy(on) => format!("legacy ScheduleNow {}", on_off(*on)),
            Self::Param { name, value } => format!("{name} = {value}"),
        }
    }
}

fn on_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

/// Reads `on` or `off`.
pub fn parse_switch(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "on" | "true" | "yes" => Ok(true),
        "off" | "false" | "no" => Ok(false),
        _ => Err(format!("`{text}` is neither on nor off")),
    }
}

impl FromStr for Late {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "catchup" => Ok(Self::CatchUp),
            "slip" => Ok(Self::Slip),
            _ => Err(format!("`{text}` is neither catch-up nor slip")),
        }
    }
}

impl FromStr for ClockMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mode, rest) = text.split_once([':', ';']).unwrap_or((text, ""));
        match mode.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "fast" if rest.is_empty() => Ok(Self::Fast),
            "owned" if rest.trim().is_empty() => Err("say who owns the clock: owned:NAME".to_owned()),
            "owned" => Ok(Self::Owned(rest.trim().to_owned())),
            "realtime" => real_time_options(rest).map(Self::RealTime),
            _ => Err(unknown("clock mode", text, ["fast", "realtime", "owned:NAME"])),
        }
    }
}

fn real_time_options(text: &str) -> Result<RealTime, String> {
    let mut options = RealTime::default();
    for option in text.split(';').filter(|option| !option.trim().is_empty()) {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        let duration = || value.parse::<Duration>().map_err(|error| error.to_string());
        match key.trim() {
            "speed" => options.speed = value.parse()?,
            "late" => options.late = value.parse()?,
            "hard-limit" => options.hard_limit = Some(duration()?),
            "oversleep" => options.oversleep = duration()?,
            other => return Err(unknown("option", other, ["speed", "late", "hard-limit", "oversleep"])),
        }
    }
    Ok(options)
}

impl fmt::Display for ClockMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = match self {
            Self::Fast => return f.write_str("fast"),
            Self::Owned(owner) => return write!(f, "owned:{owner}"),
            Self::RealTime(options) => options,
        };
        f.write_str("realtime")?;
        if options.speed != Speed::NORMAL {
            write!(f, ";speed={}", options.speed)?;
        }
        if options.late == Late::Slip {
            f.write_str(";late=slip")?;
        }
        if let Some(limit) = &options.hard_limit {
            write!(f, ";hard-limit={limit}")?;
        }
        if options.oversleep != Duration::ZERO {
            write!(f, ";oversleep={}", options.oversleep)?;
        }
        Ok(())
    }
}

impl FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let strict = |who: Option<&str>, value: &str| {
            let on = if value.trim() == "scenario" { None } else { Some(parse_switch(value)?) };
            Ok(Self::Strict { who: who.map(|who| who.trim().to_owned()), on })
        };
        if let Some((who, value)) = text.trim().strip_prefix("strict:").and_then(|rest| rest.rsplit_once('=')) {
            return strict(Some(who), value);
        }
        let (key, value) = text.split_once('=').ok_or_else(|| format!("`{text}` is not SETTING=VALUE"))?;
        match key.trim().to_lowercase().replace('_', "-").as_str() {
            "clock" => value.parse().map(Self::Clock),
            "strict" => strict(None, value),
            "legacy" | "legacy-schedule-now" => parse_switch(value).map(Self::Legacy),
            "speed" | "late" | "hard-limit" if Self::param(text).is_err() => {
                Err(format!("that is an option of real time; write 'clock=realtime;{}'", text.trim()))
            }
            key if parse_switch(value).is_ok() && Self::param(text).is_err() => {
                Err(unknown("switch", key, ["strict", "legacy"]))
            }
            _ => Self::param(text),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clock(mode) => write!(f, "clock={mode}"),
            Self::Strict { who: None, on } => write!(f, "strict={}", on.map_or("scenario", on_off)),
            Self::Strict { who: Some(who), on } => write!(f, "strict:{who}={}", on.map_or("scenario", on_off)),
            Self::Legacy(on) => write!(f, "legacy-schedule-now={}", on_off(*on)),
            Self::Param { name, value } => write!(f, "${name}={value}"),
        }
    }
}

impl TryFrom<String> for Change {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Change> for String {
    fn from(change: Change) -> Self {
        change.to_string()
    }
}

//! What can be set from outside a scenario, before a run or during it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::time::{Duration, DurationError, Speed, SpeedError};
use crate::words::UnknownName;

/// Why a text is not a setting.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChangeError {
    #[error("`{text}` is not {form}")]
    NotOfForm { text: String, form: &'static str },
    #[error("`{text}` is neither {either} nor {or}")]
    Neither { text: String, either: &'static str, or: &'static str },
    #[error("say who owns the clock: owned:NAME")]
    NoOwner,
    #[error("that is an option of real time; write 'clock=realtime;{0}'")]
    OptionOfRealTime(String),
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error(transparent)]
    Duration(#[from] DurationError),
    #[error(transparent)]
    Speed(#[from] SpeedError),
}

impl ChangeError {
    pub fn not_of_form(text: &str, form: &'static str) -> Self {
        Self::NotOfForm { text: text.to_owned(), form }
    }
}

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
        let mut changes = Vec::new();
        if self.clock != base.clock {
            changes.push(Change::Clock(self.clock.clone()));
        }
        if self.legacy != base.legacy {
            changes.push(Change::Legacy(self.legacy));
        }
        if self.strict.is_some() {
            changes.push(Change::Strict { who: None, on: self.strict });
        }
        for (who, on) in &self.strict_lanes {
            changes.push(Change::Strict { who: Some(who.clone()), on: Some(*on) });
        }
        let base_values: BTreeMap<_, _> = base.params.iter().map(|(name, value)| (name, value)).collect();
        for (name, value) in &self.params {
            if base_values.get(name) != Some(&value) {
                changes.push(Change::Param { name: name.clone(), value: value.clone() });
            }
        }
        changes
    }
}

impl Change {
    /// Reads `NAME=VALUE`.
    pub fn param(text: &str) -> Result<Self, ChangeError> {
        let (name, value) = text.rsplit_once('=').ok_or_else(|| ChangeError::not_of_form(text, "NAME=VALUE"))?;
        let name = name.trim();
        let value = value.parse::<Duration>()?;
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
pub fn parse_switch(text: &str) -> Result<bool, ChangeError> {
    match text.trim().to_lowercase().as_str() {
        "on" | "true" | "yes" => Ok(true),
        "off" | "false" | "no" => Ok(false),
        _ => Err(ChangeError::Neither { text: text.to_owned(), either: "on", or: "off" }),
    }
}

impl FromStr for Late {
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        match text.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "catchup" => Ok(Self::CatchUp),
            "slip" => Ok(Self::Slip),
            _ => Err(ChangeError::Neither { text: text.to_owned(), either: "catch-up", or: "slip" }),
        }
    }
}

impl FromStr for ClockMode {
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        let (mode, rest) = text.split_once([':', ';']).unwrap_or((text, ""));
        match mode.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "fast" if rest.is_empty() => Ok(Self::Fast),
            "owned" if rest.trim().is_empty() => Err(ChangeError::NoOwner),
            "owned" => Ok(Self::Owned(rest.trim().to_owned())),
            "realtime" => real_time_options(rest).map(Self::RealTime),
            _ => Err(UnknownName::new("clock mode", text, ["fast", "realtime", "owned:NAME"]).into()),
        }
    }
}

fn real_time_options(text: &str) -> Result<RealTime, ChangeError> {
    let mut options = RealTime::default();
    for option in text.split(';').filter(|option| !option.trim().is_empty()) {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        let duration = || value.parse::<Duration>();
        match key.trim() {
            "speed" => options.speed = value.parse()?,
            "late" => options.late = value.parse()?,
            "hard-limit" => options.hard_limit = Some(duration()?),
            "oversleep" => options.oversleep = duration()?,
            other => return Err(UnknownName::new("option", other, ["speed", "late", "hard-limit", "oversleep"]).into()),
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
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        let strict = |who: Option<&str>, value: &str| {
            let on = if value.trim() == "scenario" { None } else { Some(parse_switch(value)?) };
            Ok(Self::Strict { who: who.map(|who| who.trim().to_owned()), on })
        };
        if let Some((who, value)) = text.trim().strip_prefix("strict:").and_then(|rest| rest.rsplit_once('=')) {
            return strict(Some(who), value);
        }
        let (key, value) = text.split_once('=').ok_or_else(|| ChangeError::not_of_form(text, "SETTING=VALUE"))?;
        match key.trim().to_lowercase().replace('_', "-").as_str() {
            "clock" => value.parse().map(Self::Clock),
            "strict" => strict(None, value),
            "legacy" | "legacy-schedule-now" => parse_switch(value).map(Self::Legacy),
            "speed" | "late" | "hard-limit" if Self::param(text).is_err() => {
                Err(ChangeError::OptionOfRealTime(text.trim().to_owned()))
            }
            key if parse_switch(value).is_ok() && Self::param(text).is_err() => {
                Err(UnknownName::new("switch", key, ["strict", "legacy"]).into())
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
    type Error = ChangeError;

    fn try_from(text: String) -> Result<Self, ChangeError> {
        text.parse()
    }
}

impl From<Change> for String {
    fn from(change: Change) -> Self {
        change.to_string()
    }
}

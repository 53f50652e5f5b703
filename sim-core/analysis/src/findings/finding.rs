//! A finding, as data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize};

use super::wording::Words;

/// One thing worth knowing about a run. Repeats fold into one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// How much it matters.
    pub severity: Severity,
    /// The participants concerned, the one most to blame first. It is empty if none is to blame.
    pub who: Vec<String>,
    /// The position of the record that shows it best.
    pub record: usize,
    /// How often it happened.
    pub count: u64,
    /// A few words.
    pub title: String,
    /// The cause, and what would change it.
    pub text: String,
    /// The simulated time of its first or worst case.
    pub at_ns: Option<i64>,
    /// The numbers in its text, by name. A name that ends in `_ns` is of a time.
    #[serde(deserialize_with = "figures_by_name")]
    pub figures: BTreeMap<&'static str, Figure>,
    /// What would change it, the likeliest first.
    pub remedies: Vec<Remedy>,
    /// Where the one to blame was in its program, if that was recorded.
    pub stack: Option<String>,
    /// For clocks that diverge, how far apart they are at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apart_ns: Option<i64>,
}

/// One of a [`Finding`]'s figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Figure {
    /// A time, or a length of time.
    Nanos(i64),
    /// A number of things.
    Count(u64),
    /// So many times as much.
    Ratio(f64),
    /// Whether something is so.
    Flag(bool),
    /// The name of a message, an event or the like.
    Name(String),
}

/// Something that would change a [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remedy {
    /// A sentence.
    pub text: String,
    /// The setting that does it, such as `strict=on`, if one does.
    pub change: Option<String>,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// Nothing could move.
    Stall,
    /// A participant went without leaving.
    Died,
    /// An `expect` was not met.
    Expectation,
    /// A message was not there when it was needed.
    Missing,
    /// An event stamped by the real clock was overtaken.
    Reordered,
    /// Phases were extended.
    Drift,
    /// The run fell behind the real clock.
    Lag,
    /// A follower was granted later than it asked, or skipped ticks.
    LateFollower,
    /// A phase was rejected.
    Rejected,
    /// Someone asked for a time already gone.
    PastRequest,
    /// A message was read long after it was sent, or never.
    StaleMessage,
    /// The run had nothing left to do before its `until`.
    Idle,
    /// What to speed up first.
    Bottleneck,
    /// A lane's time went back, leapt, or was calendar time.
    ClockJump,
    /// Lanes that go in step count different times.
    ClocksDiverge,
    /// A lane was granted one instant over and over.
    Livelock,
    /// A few steps cost many times their lane's usual.
    SlowStep,
    /// A log ends in the middle of a step, with nothing to tell a cut from a hang.
    CutShort,
    /// Most of a log's lines were not understood.
    Unread,
    /// An input that nothing feeds, a message that no one gets, or a participant turned away or expected in vain.
    Unconnected,
    /// A lane is woken early again and again, or is called for a time that moves nothing.
    NotAsAsked,
    /// Something that should be regular in simulated time is not.
    Irregular,
    /// A resource or an item went to a process that had ended, or no longer waited.
    Leak,
    /// A NaN, an infinity or a library's "no value" appeared.
    BadValue,
    /// Only timers were left when the run was stopped.
    NeverEnds,
    /// The simulation library's own error or warning.
    LibraryError,
    /// Calls to a simulator between its steps take much of the time.
    RoundTrips,
    /// Processes each hold a resource that the next one waits for.
    Deadlock,
    /// The queue for a resource keeps growing.
    Backlog,
    /// A program that should keep to real time by itself runs far ahead, or sleeps though it is behind.
    OffPace,
}

impl FindingKind {
    /// Among equally grave findings, causes come before their symptoms.
    pub(super) fn rank(self) -> (Self, Self) {
        match self {
            Self::Livelock | Self::CutShort | Self::Unread => (Self::Stall, self),
            Self::ClockJump | Self::ClocksDiverge => (Self::Expectation, self),
            Self::SlowStep | Self::RoundTrips => (Self::Lag, self),
            Self::Unconnected => (Self::Stall, Self::Stall),
            Self::Stall => (Self::Stall, Self::Died),
            Self::LibraryError | Self::NeverEnds => (Self::Stall, self),
            Self::NotAsAsked
            | Self::Irregular
            | Self::Leak
            | Self::BadValue
            | Self::Deadlock
            | Self::Backlog
            | Self::OffPace => (Self::Expectation, self),
            _ => (self, self),
        }
    }
}

/// How much a [`Finding`] matters. A healthy run has only notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The run broke.
    Error,
    /// It ran, but not as it was meant to.
    Warning,
    /// Worth knowing.
    Note,
}

/// A whole number is a time if its name says so. Each name is kept for good, and there are only some dozens.
fn figures_by_name<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<&'static str, Figure>, D::Error> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let named = |(name, figure): (String, Figure)| {
        let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
        names.insert(name);
        match figure {
            Figure::Nanos(count @ 0..) if !name.ends_with("_ns") => (name, Figure::Count(count as u64)),
            figure => (name, figure),
        }
    };
    Ok(BTreeMap::deserialize(from)?.into_iter().map(named).collect())
}

impl Finding {
    /// Its `text` without the remedies.
    pub fn cause(&self) -> &str {
        let remedies: usize = self.remedies.iter().map(|remedy| 1 + remedy.text.len()).sum();
        self.text.get(..self.text.len().wrapping_sub(remedies)).unwrap_or(&self.text)
    }

    pub(super) fn new(kind: FindingKind, severity: Severity, Words { title, cause, remedies }: Words) -> Self {
        Self {
            kind,
            severity,
            who: Vec::new(),
            record: 0,
            count: 1,
            title,
            text: remedies.iter().fold(cause, |text, remedy| text + " " + &remedy.text),
            at_ns: None,
            figures: BTreeMap::new(),
            remedies,
            stack: None,
            apart_ns: None,
        }
    }

    pub(super) fn add_to_cause(&mut self, sentence: &str) {
        self.text.insert_str(self.cause().len(), &format!(" {sentence}"));
    }
}

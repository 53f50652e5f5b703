//! The file as it is written, before any name is checked.

use std::fmt;
use std::marker::PhantomData;

use ron::value::RawValue;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Late;
use clockscope_trace::Role;

#[derive(Deserialize)]
#[serde(rename = "Scenario", deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub seed: u64,
    pub until: Option<Text>,
    #[serde(default)]
    pub clock: Clock,
    pub idle_step: Option<Text>,
    #[serde(default)]
    pub legacy_schedule_now: bool,
    #[serde(default)]
    pub params: Entries<Text>,
    pub participants: Vec<Participant>,
    #[serde(default)]
    pub external: Vec<External>,
    #[serde(default)]
    pub expect: Vec<Expect>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) enum Clock {
    #[default]
    Fast,
    RealTime {
        speed: Option<Checked<Speed>>,
        hard_limit: Option<Text>,
        #[serde(default)]
        late: Late,
        oversleep: Option<Text>,
    },
    Owned(Text),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Participant {
    pub name: Text,
    pub role: Option<Role>,
    pub copies: Option<u64>,
    pub joins_at: Option<Text>,
    pub offset: Option<Offset>,
    pub cost: Option<Text>,
    pub latency: Option<Text>,
    pub answer: Option<Text>,
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub wake_on_message: bool,
    pub extension: Option<Text>,
    pub feature_time: Option<Text>,
    pub initiation: Option<Text>,
    #[serde(default)]
    pub rejects: Vec<Text>,
    #[serde(default)]
    pub every: Entries<Text>,
    #[serde(default)]
    pub start: Vec<Action>,
    #[serde(default)]
    pub on: Entries<Vec<Action>>,
    #[serde(default)]
    pub remote: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) enum Action {
    Work(Text),
    Schedule(Text, Text),
    ScheduleNow(Text),
    ScheduleAt(Text, Text),
    ScheduleReal(Text, Text),
    ScheduleRealNow(Text),
    Cancel(Text),
    WaitForChange(Text),
    Send {
        to: Text,
        message: Text,
    },
    Require {
        from: Text,
        message: Text,
        then: Option<Text>,
        otherwise: Option<Text>,
        strict: Option<bool>,
    },
    Await {
        from: Text,
        message: Text,
        timeout: Option<Text>,
        then: Option<Text>,
        otherwise: Option<Text>,
    },
    Ask {
        to: Text,
        phase: Text,
        planned: Text,
        then: Option<Text>,
        rejected: Option<Text>,
        strict: Option<bool>,
    },
    Move {
        to: Text,
        features: Vec<Text>,
        execution: Text,
        then: Option<Text>,
        rejected: Option<Text>,
        strict: Option<bool>,
    },
    Repeat(u64, Vec<Action>),
    Chance(Checked<Probability>, Vec<Action>),
    InTurn(Vec<Vec<Action>>),
    Stop,
    Leave,
    Crash,
    Hang,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct External {
    pub at: Text,
    pub to: Text,
    pub event: Text,
    pub every: Option<Text>,
    pub times: Option<u64>,
}

#[derive(Deserialize)]
pub(super) enum Expect {
    Before(Text, Text),
    Happens(Text),
    Never(Text),
    At(Text, Text),
    Count(Text, u64),
    Ends(Ending),
    MaxDrift(Text),
    MaxLag(Text),
    MaxMessageAge(Text),
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Ending {
    Finished,
    Stalled,
    Aborted,
    Limit,
}

/// A number that is checked as it is read, which gives a bad one its line and column.
pub(super) struct Checked<T>(pub T);

pub(super) type Speed = clockscope_trace::time::Speed;

pub(super) struct Probability(pub f64);

#[derive(Debug, thiserror::Error)]
#[error("a probability is from 0 to 1, not {0}")]
pub(super) struct NotAProbability(String);

impl std::str::FromStr for Probability {
    type Err = NotAProbability;

    fn from_str(text: &str) -> Result<Self, NotAProbability> {
        match text.parse() {
            Ok(chance) if (0.0..=1.0).contains(&chance) => Ok(Self(chance)),
            _ => Err(NotAProbability(text.to_owned())),
        }
    }
}

impl<'de, T: std::str::FromStr<Err: fmt::Display>> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f64::deserialize(deserializer)?.to_string().parse().map(Self).map_err(de::Error::custom)
    }
}

pub(super) enum Offset {
    Join,
    By(Text),
}

impl<'de> Deserialize<'de> for Offset {
    /// ron forgets a bare name unless it is told to expect one, so the value is read as written.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = <&RawValue>::deserialize(deserializer)?.trim().get_ron();
        if written.trim_matches('"').trim().eq_ignore_ascii_case("join") {
            return Ok(Self::Join);
        }
        ron::from_str(written)
            .map(Self::By)
            .map_err(|_| de::Error::custom("an offset is `Join`, or a duration in double quotes, like \"10s\""))
    }
}

/// A string that remembers where it stood, so that a later check can point at it.
pub(super) struct Text {
    pub value: String,
    /// ron lends a string straight from the source unless it has escapes.
    address: Option<usize>,
}

impl Text {
    /// The byte offset of its opening quote.
    pub fn offset_in(&self, source: &str) -> usize {
        let lent = self.address.and_then(|address| address.checked_sub(source.as_ptr().addr() + 1));
        lent.or_else(|| source.find(&format!("{:?}", self.value))).unwrap_or(0)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextVisitor;

        impl<'de> Visitor<'de> for TextVisitor {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text in double quotes")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Text, E> {
                Ok(Text { value: text.trim().to_owned(), address: Some(text.as_ptr().addr()) })
            }

            fn visit_str<E>(self, text: &str) -> Result<Text, E> {
                Ok(Text { value: text.trim().to_owned(), address: None })
            }
        }

        deserializer.deserialize_str(TextVisitor)
    }
}

/// A map in the file's order, repeated keys included.
pub(super) struct Entries<T>(pub Vec<(Text, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EntriesVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for EntriesVisitor<T> {
            type Value = Entries<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map such as {\"name\": …}")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries<T>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entries)
            }
        }

        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

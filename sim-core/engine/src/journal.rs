//! A run's setup and inputs, as the texts that its trace keeps.

use clockscope_trace::time::WallTime;
use clockscope_trace::{JournalEntry, Origin, Pos, Source};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ENGINE_VERSION, Input, Setup};

/// An input, and the moment at which it was applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Journalled {
    /// How many steps came before it. Only the first release wrote this, and placed inputs by it.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "bare", deserialize_with = "present")]
    pub step: Option<u64>,
    /// How many records came before it.
    pub position: Pos,
    pub wall: WallTime,
    /// Whether it came after all else that was due at `wall`, as opposed to as soon as it could.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub last: bool,
    pub input: Input,
}

fn bare<S: Serializer>(step: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
    step.unwrap_or_default().serialize(serializer)
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    u64::deserialize(deserializer).map(Some)
}

impl Journalled {
    pub fn entry(&self) -> JournalEntry {
        JournalEntry { position: self.position, text: text_of(self).into() }
    }

    pub fn of(entry: &JournalEntry) -> Option<Self> {
        ron::from_str(&entry.text).ok()
    }
}

impl Setup {
    pub fn of(origin: &Origin) -> Option<Self> {
        ron::from_str(&origin.source.as_ref()?.setup).ok()
    }
}

pub fn origin_of(scenario: &str, setup: &Setup) -> Origin {
    let source = Source { engine: ENGINE_VERSION, setup: text_of(setup), scenario: scenario.to_owned() };
    Origin { source: Some(source), ..Origin::default() }
}

/// RON fails only on what nests deeper than these types can.
fn text_of(value: &impl Serialize) -> String {
    ron::to_string(value).unwrap_or_default()
}

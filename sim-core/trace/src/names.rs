//! Lanes and words: records carry their numbers, and this table their text.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Cut;
use crate::numbered::Numbered;

/// The master clock, or one participant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane(pub u32);

impl Lane {
    /// Also stands for "no one" where a record has no peer.
    pub const CLOCK: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The lane, unless it is the clock's.
    pub fn participant(self) -> Option<Self> {
        (self != Self::CLOCK).then_some(self)
    }
}

/// The name of an event, message or phase, or any other text in a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub u32);

impl Word {
    pub const NONE: Self = Self(0);
}

/// `oven` for the lane `oven #2`, and for `oven (others)`, which its instances share once there are too many.
pub fn instance_of(lane_name: &str) -> &str {
    match lane_name.rsplit_once(" #") {
        Some((name, number)) if !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => lane_name.strip_suffix(" (others)").unwrap_or(lane_name),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Model,
    Sensor,
    Actuator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneName {
    pub name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Its place in the tree of lanes, the outermost group first: a process, a model, a set of copies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Arc<str>>,
}

impl LaneName {
    pub fn new(name: &str, role: Option<Role>) -> Self {
        Self { name: name.into(), role, groups: Vec::new() }
    }
}

/// Only ever grows, so a reader catches up with the [`NewNames`] that it has not seen.
#[derive(Clone, Debug)]
pub struct Names {
    lanes: Numbered<LaneName>,
    words: Numbered<Arc<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct NewNames {
    pub lanes: Vec<LaneName>,
    pub words: Vec<Arc<str>>,
}

impl NewNames {
    pub fn append(&mut self, later: &Self) {
        self.lanes.extend_from_slice(&later.lanes);
        self.words.extend_from_slice(&later.words);
    }

    pub fn lane_count(&self) -> usize {
        self.lanes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty() && self.words.is_empty()
    }
}

/// How much of a [`Names`] a reader has been given.
#[derive(Clone, Copy, Debug, Default)]
pub struct NamesSeen {
    lanes: usize,
    words: usize,
}

impl From<Cut> for NamesSeen {
    fn from(cut: Cut) -> Self {
        Self { lanes: cut.lanes - 1, words: cut.words - 1 }
    }
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { lanes: Numbered::default(), words: Numbered::default() };
        // It has no key, since a participant may be called "clock" too.
        names.lanes.items.push(LaneName::new("clock", None));
        names.push_word("".into());
        names
    }
}

impl Names {
    pub fn lane(&self, lane: Lane) -> &str {
        &self.lanes.items[lane.index()].name
    }

    pub fn role(&self, lane: Lane) -> Option<Role> {
        self.lanes.items[lane.index()].role
    }

    /// The groups that a lane lies in, the outermost first.
    pub fn groups(&self, lane: Lane) -> &[Arc<str>] {
        &self.lanes.items[lane.index()].groups
    }

    pub fn word(&self, word: Word) -> &str {
        &self.words.items[word.0 as usize]
    }

    /// Including the clock's.
    pub fn lane_count(&self) -> usize {
        self.lanes.items.len()
    }

    pub fn word_count(&self) -> usize {
        self.words.items.len()
    }

    pub fn participants(&self) -> impl ExactSizeIterator<Item = Lane> + Clone + use<> {
        (1..self.lanes.items.len() as u32).map(Lane)
    }

    pub fn participant_names(&self) -> impl Iterator<Item = &str> {
        self.participants().map(|lane| self.lane(lane))
    }

    pub fn find_lane(&self, name: &str) -> Option<Lane> {
        self.lanes.find(name, |lane| *lane.name == *name).map(Lane)
    }

    pub fn find_word(&self, text: &str) -> Option<Word> {
        self.words.find(text, |word| **word == *text).map(Word)
    }

    pub fn intern_lane(&mut self, name: &str, role: Option<Role>) -> Lane {
        self.find_lane(name).unwrap_or_else(|| self.push_lane(LaneName::new(name, role)))
    }

    /// A lane that is already known stays in the groups that it has.
    pub fn intern_grouped(&mut self, name: LaneName) -> Lane {
        self.find_lane(&name.name).unwrap_or_else(|| self.push_lane(name))
    }

    pub fn intern(&mut self, text: &str) -> Word {
        self.find_word(text).unwrap_or_else(|| self.push_word(text.into()))
    }

    /// What was added since `seen`, which moves up to date.
    pub fn since(&self, seen: &mut NamesSeen) -> NewNames {
        let new = NewNames {
            lanes: self.lanes.items.iter_from(seen.lanes + 1).cloned().collect(),
            words: self.words.items.iter_from(seen.words + 1).cloned().collect(),
        };
        *seen = NamesSeen { lanes: self.lanes.items.len() - 1, words: self.words.items.len() - 1 };
        new
    }

    pub fn extend(&mut self, new: NewNames) {
        for lane in new.lanes {
            self.push_lane(lane);
        }
        for word in new.words {
            self.push_word(word);
        }
    }

    /// Whether each of `other`'s lanes and words has the same number here.
    pub fn starts_with(&self, other: &Self) -> bool {
        self.common_with(other) == Cut::new(0, 0, other)
    }

    /// How many lanes and words the two begin with alike.
    pub(crate) fn common_with(&self, other: &Self) -> Cut {
        let lanes = self.lanes.items.common_len(&other.lanes.items);
        Cut { lanes, words: self.words.items.common_len(&other.words.items), ..Cut::START }
    }

    pub(crate) fn prefix(&self, cut: Cut) -> Self {
        Self { lanes: self.lanes.prefix(cut.lanes), words: self.words.prefix(cut.words) }
    }

    fn push_lane(&mut self, name: LaneName) -> Lane {
        Lane(self.lanes.push(name.name.clone(), name))
    }

    fn push_word(&mut self, text: Arc<str>) -> Word {
        Word(self.words.push(text.clone(), text))
    }
}

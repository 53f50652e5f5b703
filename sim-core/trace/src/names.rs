//! Lanes and words: records carry their numbers, and this table their text.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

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
    lanes: Vec<LaneName>,
    words: Vec<Arc<str>>,
    lane_numbers: FxHashMap<Arc<str>, Lane>,
    word_numbers: FxHashMap<Arc<str>, Word>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

impl Default for Names {
    fn default() -> Self {
        Self {
            lanes: vec![LaneName::new("clock", None)],
            words: vec!["".into()],
            lane_numbers: FxHashMap::default(),
            word_numbers: [("".into(), Word::NONE)].into_iter().collect(),
        }
    }
}

impl Names {
    pub fn lane(&self, lane: Lane) -> &str {
        &self.lanes[lane.index()].name
    }

    pub fn role(&self, lane: Lane) -> Option<Role> {
        self.lanes[lane.index()].role
    }

    /// The groups that a lane lies in, the outermost first.
    pub fn groups(&self, lane: Lane) -> &[Arc<str>] {
        &self.lanes[lane.index()].groups
    }

    pub fn word(&self, word: Word) -> &str {
        &self.words[word.0 as usize]
    }

    /// Including the clock's.
    pub fn lane_count(&self) -> usize {
        self.lanes.len()
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn participants(&self) -> impl ExactSizeIterator<Item = Lane> + Clone + use<> {
        (1..self.lanes.len() as u32).map(Lane)
    }

    pub fn participant_names(&self) -> impl Iterator<Item = &str> {
        self.participants().map(|lane| self.lane(lane))
    }

    pub fn find_lane(&self, name: &str) -> Option<Lane> {
        self.lane_numbers.get(name).copied()
    }

    pub fn find_word(&self, text: &str) -> Option<Word> {
        self.word_numbers.get(text).copied()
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
        let new =
            NewNames { lanes: self.lanes[seen.lanes + 1..].to_vec(), words: self.words[seen.words + 1..].to_vec() };
        *seen = NamesSeen { lanes: self.lanes.len() - 1, words: self.words.len() - 1 };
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

    fn push_lane(&mut self, name: LaneName) -> Lane {
        let lane = Lane(self.lanes.len() as u32);
        self.lane_numbers.insert(name.name.clone(), lane);
        self.lanes.push(name);
        lane
    }

    fn push_word(&mut self, text: Arc<str>) -> Word {
        let word = Word(self.words.len() as u32);
        self.word_numbers.insert(text.clone(), word);
        self.words.push(text);
        word
    }
}

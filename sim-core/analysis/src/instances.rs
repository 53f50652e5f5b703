//! The instances of one function or class: the lanes `oven`, `oven #2` and `oven #3`.
//!
//! One edit speeds up all of them, so they are ranked, named and predicted together. Such a set is known by its first
//! lane, and a lane with no fellows is a set of one.

use std::sync::Arc;

use clockscope_trace::words::UnknownName;
use clockscope_trace::{Lane, Names, instance_of};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Instances {
    /// By lane.
    firsts: Vec<Lane>,
    first_by_name: FxHashMap<Arc<str>, Lane>,
    /// The sets of more than one, by their first lanes.
    sets: FxHashMap<Lane, Vec<Lane>>,
}

impl Instances {
    pub fn of(names: &Names) -> Self {
        let mut instances = Self::default();
        instances.learn(names);
        instances
    }

    /// Takes in the lanes that are new since it last looked.
    pub fn learn(&mut self, names: &Names) {
        if self.firsts.is_empty() {
            self.firsts.push(Lane::CLOCK);
        }
        for lane in (self.firsts.len() as u32..names.lane_count() as u32).map(Lane) {
            let first = *self.first_by_name.entry(instance_of(names.lane(lane)).into()).or_insert(lane);
            self.firsts.push(first);
            if first != lane {
                self.sets.entry(first).or_insert_with(|| vec![first]).push(lane);
            }
        }
    }

    /// The first lane of this lane's set.
    #[inline]
    pub fn first_of(&self, lane: Lane) -> Lane {
        self.firsts[lane.index()]
    }

    /// Every lane of this lane's set.
    pub fn lanes_of(&self, lane: Lane) -> &[Lane] {
        let alone = std::slice::from_ref(&self.firsts[lane.index()]);
        self.sets.get(&self.first_of(lane)).map_or(alone, Vec::as_slice)
    }

    /// The first lane of each set, in the order of the lanes.
    pub fn firsts(&self) -> impl Iterator<Item = Lane> + Clone {
        (1..self.firsts.len() as u32).map(Lane).filter(|lane| self.first_of(*lane) == *lane)
    }

    /// The name of this lane's set.
    pub fn name<'a>(&self, names: &'a Names, lane: Lane) -> &'a str {
        if self.lanes_of(lane).len() > 1 { instance_of(names.lane(lane)) } else { names.lane(lane) }
    }

    pub(crate) fn are_all_alone(&self) -> bool {
        self.sets.is_empty()
    }
}

/// The lanes that a user means by a name: all its instances, one of them (`oven #1` is the first), or else a group,
/// such as a set of copies.
pub fn lanes_named(names: &Names, name: &str) -> Result<Vec<Lane>, UnknownName> {
    let those = |is_meant: &dyn Fn(Lane) -> bool| {
        Some(names.participants().filter(|lane| is_meant(*lane)).collect::<Vec<_>>()).filter(|lanes| !lanes.is_empty())
    };
    let find = |name: &str| {
        those(&|lane| names.lane(lane) == name || instance_of(names.lane(lane)) == name)
            .or_else(|| Some(vec![names.find_lane(name.strip_suffix(" #1")?)?]))
            .or_else(|| those(&|lane| names.groups(lane).iter().any(|group| **group == *name)))
    };
    find(name)
        .or_else(|| find(name.trim()))
        .ok_or_else(|| UnknownName::new("participant", name, names.participant_names()))
}

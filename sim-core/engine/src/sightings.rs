//! When one event ran, as far as its expectations need to know.

use std::collections::BTreeMap;

use clockscope_trace::time::SimTime;
use clockscope_trace::{Lane, Pos};

/// Something that happened, ordered by simulated time and then by position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sighting {
    pub at: SimTime,
    pub record: Pos,
    pub who: Lane,
}

/// The ends of what was seen between two aims. Of those at one time, the first seen is kept.
#[derive(Clone, Copy)]
struct Ends {
    earliest: Sighting,
    latest: Sighting,
}

#[derive(Clone, Default)]
pub(super) struct Sightings {
    pub count: u64,
    pub first: Option<Sighting>,
    /// The times that an `At` names, in order.
    aims: Vec<SimTime>,
    /// By how many aims are at or before them.
    between: BTreeMap<usize, Ends>,
}

impl Sightings {
    pub fn aiming_at(mut aims: Vec<SimTime>) -> Self {
        aims.sort();
        Self { aims, ..Self::default() }
    }

    pub fn add(&mut self, seen: Sighting) {
        self.count += 1;
        self.first = Some(self.first.map_or(seen, |first| first.min(seen)));
        if !self.aims.is_empty() {
            let ends = self.between.entry(self.gap_of(seen.at)).or_insert(Ends { earliest: seen, latest: seen });
            if seen.at < ends.earliest.at {
                ends.earliest = seen;
            } else if seen.at > ends.latest.at {
                ends.latest = seen;
            }
        }
    }

    /// For one of its aims.
    pub fn nearest(&self, aim: SimTime) -> Option<Sighting> {
        let gap = self.gap_of(aim);
        let before = self.between.range(..gap).next_back().map(|(_, ends)| ends.latest);
        let after = self.between.range(gap..).next().map(|(_, ends)| ends.earliest);
        before.into_iter().chain(after).min_by_key(|seen| (seen.at.0.abs_diff(aim.0), seen.record))
    }

    fn gap_of(&self, time: SimTime) -> usize {
        self.aims.partition_point(|aim| *aim <= time)
    }
}

//! One lane's positions, and the tree of summaries over them that serves all three axes.

use std::ops::Range;

use super::chunked::Chunked;
use super::{Axis, Kinds, LaneState, Pos, Record, Recording, Summary};
use crate::time::WallTime;

/// A leaf has 16 records, and each level up has 4 times as many: 8 bytes a record in all.
const LEAF_BITS: usize = 4;
const LEVEL_BITS: usize = 2;
const LEAF: usize = 1 << LEAF_BITS;
const CHILDREN: usize = 1 << LEVEL_BITS;

#[derive(Default)]
pub(super) struct LaneIndex {
    positions: Chunked<u32, 1024>,
    /// Whole groups only, the leaves first.
    levels: Vec<Chunked<Summary, 64>>,
    unfinished_leaf: Option<Summary>,
    state: LaneState,
    last_wall: WallTime,
    pub kinds: Kinds,
}

/// What a sweep meets.
pub enum Item<'a> {
    Group(&'a Summary),
    One(Pos, Record),
}

impl Item<'_> {
    pub fn record(self) -> Option<(Pos, Record)> {
        match self {
            Self::One(pos, record) => Some((pos, record)),
            Self::Group(_) => None,
        }
    }
}

impl LaneIndex {
    #[inline]
    pub fn push(&mut self, pos: Pos, record: &Record) {
        self.state.fold(record, record.wall - self.last_wall);
        self.last_wall = record.wall;
        let one = Summary::of(pos, record, self.state);
        self.kinds = self.kinds.union(one.kinds);
        match &mut self.unfinished_leaf {
            Some(leaf) => *leaf = leaf.then(&one),
            none => *none = Some(one),
        }
        self.positions.push(pos as u32);
        if let Some(leaf) = self.unfinished_leaf.take_if(|_| self.positions.len().is_multiple_of(LEAF)) {
            self.add_group(0, leaf);
        }
    }

    fn add_group(&mut self, level: usize, group: Summary) {
        if self.levels.len() == level {
            self.levels.push(Chunked::default());
        }
        let groups = &mut self.levels[level];
        groups.push(group);
        if groups.len().is_multiple_of(CHILDREN) {
            let first = groups.len() - CHILDREN;
            let parent = (first + 1..groups.len()).fold(groups[first], |parent, child| parent.then(&groups[child]));
            self.add_group(level + 1, parent);
        }
    }

    /// Which of this lane's records, counted along the lane, lie in a range of positions.
    pub fn indexes(&self, range: Range<Pos>) -> Range<usize> {
        let before = |pos: Pos| match (self.positions.get(0), self.positions.get(self.positions.len().wrapping_sub(1)))
        {
            (Some(first), _) if pos <= *first as Pos => 0,
            (_, Some(last)) if pos > *last as Pos => self.positions.len(),
            _ => self.positions.partition_point(|own| (*own as Pos) < pos),
        };
        let start = before(range.start);
        start..before(range.end).max(start)
    }

    pub fn first_beyond(&self, recording: &Recording, axis: Axis, x: i64) -> Option<Pos> {
        let leaves = self.levels.first().map_or(0, |leaves| leaves.partition_point(|leaf| leaf.last().on(axis) <= x));
        let mut rest = (leaves * LEAF..self.positions.len()).map(|index| self.positions[index] as Pos);
        rest.find(|pos| recording.place(*pos).on(axis) > x)
    }

    /// Each leaf is a checkpoint, so this folds fewer than 16 records.
    pub fn state_before(&self, recording: &Recording, end: Pos) -> LaneState {
        let count = self.indexes(0..end).end;
        if count == self.positions.len() {
            return self.state;
        }
        let leaf = (count / LEAF).checked_sub(1).map(|leaf| &self.levels[0][leaf]);
        let (mut state, mut wall) = leaf.map_or_else(Default::default, |leaf| (leaf.after, leaf.last().wall));
        for index in count / LEAF * LEAF..count {
            let record = recording.get(self.positions[index] as Pos);
            state.fold(&record, record.wall - wall);
            wall = record.wall;
        }
        state
    }
}

/// Walks a range with the largest groups that fit, opening up only those that are asked for.
pub(super) struct Sweep<'a, F> {
    recording: &'a Recording,
    lane: &'a LaneIndex,
    left: Range<usize>,
    open_up: F,
}

impl<'a, F: FnMut(&Summary) -> bool> Sweep<'a, F> {
    pub fn new(recording: &'a Recording, lane: &'a LaneIndex, range: Range<Pos>, open_up: F) -> Self {
        Self { recording, lane, left: lane.indexes(range), open_up }
    }

    /// The largest group that may stay closed and has an end at `edge`, with its size.
    #[inline]
    fn group_at(&mut self, edge: usize, ends_there: bool) -> Option<(&'a Summary, usize)> {
        let bits = (edge.trailing_zeros().min(self.left.len().ilog2()) as usize).checked_sub(LEAF_BITS)?;
        (0..=bits / LEVEL_BITS).rev().find_map(|level| {
            let size_bits = LEAF_BITS + level * LEVEL_BITS;
            let group = &self.lane.levels[level][(edge >> size_bits) - usize::from(ends_there)];
            (!(self.open_up)(group)).then_some((group, 1 << size_bits))
        })
    }

    #[inline]
    fn one(&self, index: usize) -> Item<'a> {
        let pos = self.lane.positions[index] as Pos;
        Item::One(pos, self.recording.get(pos))
    }
}

impl<'a, F: FnMut(&Summary) -> bool> Iterator for Sweep<'a, F> {
    type Item = Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Item<'a>> {
        if self.left.is_empty() {
            return None;
        }
        let (item, size) = match self.group_at(self.left.start, false) {
            Some((group, size)) => (Item::Group(group), size),
            None => (self.one(self.left.start), 1),
        };
        self.left.start += size;
        Some(item)
    }
}

impl<'a, F: FnMut(&Summary) -> bool> DoubleEndedIterator for Sweep<'a, F> {
    fn next_back(&mut self) -> Option<Item<'a>> {
        if self.left.is_empty() {
            return None;
        }
        let (item, size) = match self.group_at(self.left.end, true) {
            Some((group, size)) => (Item::Group(group), size),
            None => (self.one(self.left.end - 1), 1),
        };
        self.left.end -= size;
        Some(item)
    }
}

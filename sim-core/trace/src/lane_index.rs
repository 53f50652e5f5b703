//! One lane's positions, and the tree of summaries over them that serves all three axes.

use std::ops::Range;

use crate::packed::Packed;
use crate::summary::{SUMMARY_CELLS, SummaryRow};
use crate::{Axis, Kinds, LaneState, Pos, Record, Recording, Summary};

/// A leaf has 32 records, and each level up has 4 times as many.
const LEAF_BITS: usize = 5;
const LEVEL_BITS: usize = 2;
const LEAF: usize = 1 << LEAF_BITS;
const CHILDREN: usize = 1 << LEVEL_BITS;

#[derive(Clone)]
pub(super) struct LaneIndex {
    pub positions: Packed<1>,
    /// Whole groups only, the leaves first.
    pub levels: Vec<Packed<SUMMARY_CELLS>>,
    /// The leaf that has the lane's last record.
    pub latest: Summary,
    /// Those of the whole leaves.
    pub earlier_kinds: Kinds,
}

/// What a sweep meets.
pub enum Item {
    Group(Summary),
    One(Pos, Record),
}

impl Item {
    #[inline]
    pub fn record(self) -> Option<(Pos, Record)> {
        match self {
            Self::One(pos, record) => Some((pos, record)),
            Self::Group(_) => None,
        }
    }
}

impl Default for LaneIndex {
    fn default() -> Self {
        Self {
            positions: Packed::default(),
            levels: Vec::new(),
            latest: Summary::NOTHING,
            earlier_kinds: Kinds::default(),
        }
    }
}

impl LaneIndex {
    #[inline(always)]
    pub fn push(&mut self, pos: Pos, record: &Record) {
        let in_leaf = self.positions.len() % LEAF;
        if in_leaf == 0 {
            self.latest.restart(pos, record);
        }
        self.latest.take_in(pos, record);
        self.positions.push([pos as i64]);
        if in_leaf == LEAF - 1 {
            self.earlier_kinds = self.kinds();
            self.add_group(0, self.latest);
        }
    }

    fn add_group(&mut self, level: usize, group: Summary) {
        if self.levels.len() == level {
            self.levels.reserve_exact(1);
            self.levels.push(Packed::default());
        }
        let count = self.levels[level].len();
        let has_parent = (count + 1).is_multiple_of(CHILDREN);
        let siblings = if has_parent { count + 1 - CHILDREN..count } else { 0..0 };
        let parent = siblings.rev().fold(group, |later, sibling| self.group(level, sibling).then(&later));
        self.levels[level].push(SummaryRow::of(&group));
        if has_parent {
            self.add_group(level + 1, parent);
        }
    }

    fn group(&self, level: usize, index: usize) -> Summary {
        SummaryRow::summary(self.levels[level].get(index))
    }

    #[inline]
    fn position(&self, index: usize) -> Pos {
        self.positions.cell(index, 0) as Pos
    }

    #[inline]
    pub fn kinds(&self) -> Kinds {
        self.earlier_kinds.union(self.latest.kinds)
    }

    /// How many of the lane's records lie before a position.
    fn count_before(&self, pos: Pos) -> usize {
        match pos {
            0 => 0,
            _ if pos > self.latest.last().pos => self.positions.len(),
            _ => self.positions.count_up_to(0, pos as i64 - 1),
        }
    }

    /// Which of this lane's records, counted along the lane, lie in a range of positions.
    pub fn indexes(&self, range: Range<Pos>) -> Range<usize> {
        let start = self.count_before(range.start);
        start..self.count_before(range.end).max(start)
    }

    pub fn first_beyond(&self, recording: &Recording, axis: Axis, x: i64) -> Option<Pos> {
        let leaves = self.levels.first().map_or(0, |leaves| leaves.count_up_to(SummaryRow::end_on(axis), x));
        let (mut low, mut high) = (leaves * LEAF, self.positions.len().min((leaves + 1) * LEAF));
        while low < high {
            let middle = low.midpoint(high);
            if recording.place(self.position(middle)).on(axis) <= x { low = middle + 1 } else { high = middle }
        }
        (low < self.positions.len()).then(|| self.position(low))
    }

    /// The latest leaf as it was when the lane had `count` records. Each leaf is a checkpoint to fold from.
    fn latest_at(&self, recording: &Recording, count: usize) -> Summary {
        if count == self.positions.len() {
            return self.latest;
        }
        let leaves = count / LEAF;
        let mut latest = if leaves == 0 { Summary::NOTHING } else { self.group(0, leaves - 1) };
        for index in leaves * LEAF..count {
            let pos = self.position(index);
            let record = recording.get(pos);
            if index % LEAF == 0 {
                latest.restart(pos, &record);
            }
            latest.take_in(pos, &record);
        }
        latest
    }

    pub fn state_before(&self, recording: &Recording, end: Pos) -> LaneState {
        self.latest_at(recording, self.count_before(end)).after
    }

    /// The index as it was before the record at `end`.
    pub fn prefix(&self, recording: &Recording, end: Pos) -> Self {
        let count = self.count_before(end);
        if count == self.positions.len() {
            return self.clone();
        }
        let levels = self.levels.iter().zip((LEAF_BITS..).step_by(LEVEL_BITS));
        let groups = Sweep { recording, lane: self, left: 0..count / LEAF * LEAF, open_up: |_: &Summary| false };
        Self {
            positions: self.positions.prefix(count),
            levels: levels.map(|(groups, size_bits)| groups.prefix(count >> size_bits)).collect(),
            latest: self.latest_at(recording, count),
            earlier_kinds: groups.fold(Kinds::default(), |kinds, item| match item {
                Item::Group(group) => kinds.union(group.kinds),
                Item::One(_, record) => kinds.union(record.kinds()),
            }),
        }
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
    fn group_at(&mut self, edge: usize, ends_there: bool) -> Option<(Summary, usize)> {
        let bits = (edge.trailing_zeros().min(self.left.len().ilog2()) as usize).checked_sub(LEAF_BITS)?;
        (0..=bits / LEVEL_BITS).rev().find_map(|level| {
            let size_bits = LEAF_BITS + level * LEVEL_BITS;
            let group = self.lane.group(level, (edge >> size_bits) - usize::from(ends_there));
            (!(self.open_up)(&group)).then_some((group, 1 << size_bits))
        })
    }

    #[inline]
    fn one(&self, index: usize) -> Item {
        let pos = self.lane.position(index);
        Item::One(pos, self.recording.get(pos))
    }
}

impl<F: FnMut(&Summary) -> bool> Iterator for Sweep<'_, F> {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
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

impl<F: FnMut(&Summary) -> bool> DoubleEndedIterator for Sweep<'_, F> {
    fn next_back(&mut self) -> Option<Item> {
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

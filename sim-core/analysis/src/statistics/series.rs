//! Values measured along a run, with a tree over them that keeps every peak.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Range, RangeInclusive};

use crate::histogram::{Histogram, Histograms};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Axis, Packed, Place, Pos, Recording};

/// A leaf has 16 samples, and each level up has 4 times as many.
const LEAF_BITS: usize = 4;
const LEVEL_BITS: usize = 2;
const CHILDREN: usize = 1 << LEVEL_BITS;

/// From this level up, which is 4,096 samples, a block also has a histogram.
const FIRST_COUNTED_LEVEL: usize = 4;

/// One value, and the record that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub record: Pos,
    pub value: i64,
}

impl Sample {
    fn unpacked([record, value]: [i64; 2]) -> Self {
        Self { record: record as Pos, value }
    }
}

/// What some samples in a row come to. One sample alone makes a block too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its lowest value on each axis.
    pub first: Place,
    /// Its highest value on each axis.
    pub last: Place,
    pub least: i64,
    pub most: i64,
}

impl Block {
    fn of(place: Place, value: i64) -> Self {
        Self { first: place, last: place, least: value, most: value }
    }

    #[inline]
    fn with(self, other: Self) -> Self {
        let (a, b) = (self.first, other.first);
        let first = Place { pos: a.pos.min(b.pos), sim: a.sim.min(b.sim), wall: a.wall.min(b.wall) };
        let (a, b) = (self.last, other.last);
        let last = Place { pos: a.pos.max(b.pos), sim: a.sim.max(b.sim), wall: a.wall.max(b.wall) };
        Self { first, last, least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn packed(self) -> [i64; 8] {
        let Self { first, last, least, most } = self;
        [first.pos as i64, first.sim.0, first.wall.0, last.pos as i64, last.sim.0, last.wall.0, least, most]
    }

    fn unpacked(row: [i64; 8]) -> Self {
        Self { first: place_from(&row[..3]), last: place_from(&row[3..6]), least: row[6], most: row[7] }
    }
}

/// From its position, simulated time and wall time.
pub(super) fn place_from(cells: &[i64]) -> Place {
    Place { pos: cells[0] as Pos, sim: SimTime(cells[1]), wall: WallTime(cells[2]) }
}

/// A stretch of one axis, with both ends included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub axis: Axis,
    pub range: RangeInclusive<i64>,
}

impl Scope {
    pub const WHOLE: Self = Self { axis: Axis::Steps, range: 0..=i64::MAX };

    /// What a comparison covers, given its [`until`](crate::Comparison::until).
    pub fn compared(until: Option<SimTime>) -> Self {
        until.map_or(Self::WHOLE, |until| Self { axis: Axis::Simulated, range: 0..=until.0 - 1 })
    }

    fn meets(&self, block: &Block) -> bool {
        block.first.on(self.axis) <= *self.range.end() && block.last.on(self.axis) >= *self.range.start()
    }

    fn covers(&self, block: &Block) -> bool {
        self.range.contains(&block.first.on(self.axis)) && self.range.contains(&block.last.on(self.axis))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Block { level: usize, index: usize },
    Sample(usize),
}

#[derive(Default)]
pub struct Series {
    /// Each one's record and value.
    samples: Packed<2>,
    /// The leaves first. Once finished, the last level has one block.
    levels: Vec<Packed<8>>,
    unfinished_leaf: Option<Block>,
    /// For the levels from [`FIRST_COUNTED_LEVEL`] up.
    histograms: Vec<Histograms>,
}

impl Series {
    #[inline]
    pub(super) fn push(&mut self, place: Place, value: i64) {
        let one = Block::of(place, value);
        self.unfinished_leaf = Some(self.unfinished_leaf.map_or(one, |leaf| leaf.with(one)));
        self.samples.push([place.pos as i64, value]);
        if self.samples.len().is_multiple_of(1 << LEAF_BITS) {
            self.close_leaf();
        }
    }

    fn close_leaf(&mut self) {
        if let Some(leaf) = self.unfinished_leaf.take() {
            self.levels.resize_with(1, Packed::default);
            self.levels[0].push(leaf.packed());
        }
    }

    /// Builds the tree over the leaves.
    pub(super) fn finish(&mut self) {
        self.close_leaf();
        while let Some(top) = self.levels.last()
            && top.len() > 1
        {
            let (mut children, mut parents) = (top.rows(0..top.len()).map(Block::unpacked), Packed::default());
            while let Some(parent) = children.by_ref().take(CHILDREN).reduce(Block::with) {
                parents.push(parent.packed());
            }
            drop(children);
            self.levels.push(parents);
        }
    }

    /// Lets [`Self::histogram`] merge, where it would otherwise count every sample.
    pub(super) fn count_blocks(&mut self) {
        for level in FIRST_COUNTED_LEVEL..self.levels.len() {
            let mut histograms = Histograms::default();
            for index in 0..self.levels[level].len() {
                histograms.push(match self.histograms.last() {
                    Some(below) => merged(below, index * CHILDREN..below.len().min((index + 1) * CHILDREN)),
                    None => self.counted(level, index),
                });
            }
            self.histograms.push(histograms);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    pub fn first(&self) -> Option<Sample> {
        if self.is_empty() { None } else { Some(self.sample(0)) }
    }

    pub fn most(&self) -> Option<i64> {
        Some(Block::unpacked(self.levels.last()?.get(0)).most)
    }

    fn sample(&self, index: usize) -> Sample {
        Sample::unpacked(self.samples.get(index))
    }

    fn counted(&self, level: usize, index: usize) -> Histogram {
        let mut histogram = Histogram::default();
        self.samples.rows(self.samples_under(level, index)).for_each(|[_, value]| histogram.add(Span(value)));
        histogram
    }

    fn root(&self) -> Option<Node> {
        Some(Node::Block { level: self.levels.len().checked_sub(1)?, index: 0 })
    }

    fn block(&self, node: Node, recording: &Recording) -> Block {
        match node {
            Node::Block { level, index } => Block::unpacked(self.levels[level].get(index)),
            Node::Sample(index) => {
                let Sample { record, value } = self.sample(index);
                Block::of(recording.place(record), value)
            }
        }
    }

    fn samples_under(&self, level: usize, index: usize) -> Range<usize> {
        let bits = LEAF_BITS + level * LEVEL_BITS;
        index << bits..((index + 1) << bits).min(self.samples.len())
    }

    fn children(&self, level: usize, index: usize) -> impl DoubleEndedIterator<Item = Node> {
        let range = match level {
            0 => self.samples_under(level, index),
            _ => index * CHILDREN..((index + 1) * CHILDREN).min(self.levels[level - 1].len()),
        };
        range.map(move |index| if level == 0 { Node::Sample(index) } else { Node::Block { level: level - 1, index } })
    }

    /// Goes through what meets `scope`, in order. `visit` says whether to look inside a block.
    fn walk(&self, recording: &Recording, scope: &Scope, mut visit: impl FnMut(Node, &Block) -> bool) {
        let mut stack = Vec::from_iter(self.root());
        while let Some(node) = stack.pop() {
            let block = self.block(node, recording);
            if scope.meets(&block)
                && visit(node, &block)
                && let Node::Block { level, index } = node
            {
                stack.extend(self.children(level, index).rev());
            }
        }
    }

    /// Everything in `scope`, as blocks no wider than `narrow` along its axis.
    pub fn reduced(&self, recording: &Recording, scope: &Scope, narrow: i64) -> Vec<Block> {
        let mut blocks = Vec::new();
        self.walk(recording, scope, |node, block| {
            let is_wide = block.last.on(scope.axis) - block.first.on(scope.axis) > narrow;
            let opens = matches!(node, Node::Block { .. }) && (is_wide || !scope.covers(block));
            if !opens {
                blocks.push(*block);
            }
            opens
        });
        blocks
    }

    /// The first sample in `scope`, or the last.
    pub fn nearest(&self, recording: &Recording, scope: &Scope, is_last: bool) -> Option<Block> {
        let mut stack = Vec::from_iter(self.root());
        while let Some(node) = stack.pop() {
            let block = self.block(node, recording);
            match node {
                _ if !scope.meets(&block) => {}
                Node::Sample(_) => return Some(block),
                Node::Block { level, index } if is_last => stack.extend(self.children(level, index)),
                Node::Block { level, index } => stack.extend(self.children(level, index).rev()),
            }
        }
        None
    }

    pub fn histogram(&self, recording: &Recording, scope: &Scope) -> Histogram {
        let mut histogram = Histogram::default();
        self.walk(recording, scope, |node, block| {
            match node {
                Node::Sample(_) => histogram.add(Span(block.most)),
                Node::Block { .. } if !scope.covers(block) => return true,
                Node::Block { level, index } => match self.histograms.get(level.wrapping_sub(FIRST_COUNTED_LEVEL)) {
                    Some(counted) => histogram.merge(&counted.get(index)),
                    None => histogram.merge(&self.counted(level, index)),
                },
            }
            false
        });
        histogram
    }

    /// The largest few in `scope`, the largest first; of equals, the earliest.
    pub fn largest(&self, recording: &Recording, scope: &Scope, count: usize) -> Vec<Sample> {
        let (mut found, mut heap) = (Vec::new(), BinaryHeap::new());
        let mut offered = Vec::from_iter(self.root());
        while found.len() < count {
            for node in offered.drain(..) {
                let block = self.block(node, recording);
                if scope.meets(&block) {
                    heap.push((block.most, Reverse(block.first.pos), node));
                }
            }
            match heap.pop() {
                Some((.., Node::Sample(index))) => found.push(self.sample(index)),
                Some((.., Node::Block { level, index })) => offered.extend(self.children(level, index)),
                None => break,
            }
        }
        found
    }

    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        self.samples.rows(0..self.samples.len()).map(Sample::unpacked)
    }
}

fn merged(all: &Histograms, parts: Range<usize>) -> Histogram {
    let mut histogram = Histogram::default();
    parts.for_each(|part| histogram.merge(&all.get(part)));
    histogram
}

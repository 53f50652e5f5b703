//! Whom the run waited for at each moment, for drawing.

use std::ops::Range;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Lane, Pos};

use super::Piece;
use super::graph::Charge;

/// What a run's wall time is split into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Work(Lane),
    Coordination,
    Pacing,
    Startup,
}

impl Part {
    const OTHERS: [Self; 3] = [Self::Coordination, Self::Pacing, Self::Startup];

    fn number(self) -> u32 {
        match self {
            Self::Coordination => 0,
            Self::Pacing => 1,
            Self::Startup => 2,
            Self::Work(lane) => 3 + lane.0,
        }
    }

    fn numbered(number: u32) -> Self {
        Self::OTHERS.get(number as usize).copied().unwrap_or_else(|| Self::Work(Lane(number - 3)))
    }
}

impl From<Charge> for Part {
    fn from(charge: Charge) -> Self {
        match charge {
            Charge::Work(lane) => Self::Work(lane),
            Charge::Link(_) | Charge::Timeout(_) | Charge::Coordination => Self::Coordination,
            Charge::Pacing => Self::Pacing,
            Charge::Startup => Self::Startup,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub from: WallTime,
    pub to: WallTime,
    pub part: Part,
    /// The record at its end.
    pub record: Pos,
}

/// It begins where the one before it ends.
#[derive(Clone, Copy)]
struct Packed {
    to: WallTime,
    part: u32,
    record: u32,
}

const GROUP: usize = 16;

/// A group with more parts than this keeps only its largest.
const PARTS_KEPT: usize = 64;

/// Each part's number and its time.
type Totals = Vec<(u32, Span)>;

#[derive(Default)]
pub struct CriticalPath {
    stretches: Vec<Packed>,
    /// Groups of 16 stretches, of 16 such groups, and so on.
    levels: Vec<Vec<Totals>>,
}

fn add_up(totals: &mut Totals) {
    totals.sort_unstable_by_key(|(part, _)| *part);
    totals.dedup_by(|(part, length), (kept, sum)| {
        if part == kept {
            *sum += *length;
        }
        part == kept
    });
}

impl CriticalPath {
    pub(super) fn extend(&mut self, piece: &Piece) {
        let legs: Vec<_> = piece.graph.path_to(piece.end).collect();
        for leg in legs.into_iter().rev() {
            let next = Packed { to: leg.end.wall, part: Part::from(leg.charge).number(), record: leg.end.record };
            self.stretches.pop_if(|last| last.part == next.part);
            self.stretches.push(next);
        }
    }

    pub(super) fn index(&mut self) {
        self.stretches.shrink_to_fit();
        let summed = |mut totals: Totals| {
            add_up(&mut totals);
            totals.sort_unstable_by_key(|(_, length)| std::cmp::Reverse(*length));
            totals[..totals.len().min(PARTS_KEPT)].to_vec()
        };
        let leaf =
            |group: usize| summed((group * GROUP..(group + 1) * GROUP).map(|index| self.total_of(index)).collect());
        let mut level: Vec<Totals> = (0..self.stretches.len() / GROUP).map(leaf).collect();
        while !level.is_empty() {
            let above = level.chunks_exact(GROUP).map(|groups| summed(groups.concat())).collect();
            self.levels.push(std::mem::replace(&mut level, above));
        }
    }

    fn get(&self, index: usize) -> Stretch {
        let Packed { to, part, record } = self.stretches[index];
        let from = index.checked_sub(1).map_or(WallTime::ZERO, |before| self.stretches[before].to);
        Stretch { from, to, part: Part::numbered(part), record: record as Pos }
    }

    fn total_of(&self, index: usize) -> (u32, Span) {
        let stretch = self.get(index);
        (stretch.part.number(), stretch.to - stretch.from)
    }

    fn indexes(&self, from: WallTime, to: WallTime) -> Range<usize> {
        let first = self.stretches.partition_point(|stretch| stretch.to <= from);
        let last = first + self.stretches[first..].partition_point(|stretch| stretch.to < to);
        first..self.stretches.len().min(last + 1)
    }

    /// The stretches that reach into a range, whole.
    pub fn between(&self, from: WallTime, to: WallTime) -> impl DoubleEndedIterator<Item = Stretch> {
        self.indexes(from, to).map(|index| self.get(index))
    }

    pub fn count_between(&self, from: WallTime, to: WallTime) -> usize {
        self.indexes(from, to).len()
    }

    /// How a range of wall time is split, the largest part first.
    pub fn parts_of(&self, from: WallTime, to: WallTime) -> Vec<(Part, Span)> {
        let Range { start: mut index, end } = self.indexes(from, to);
        let (first, mut totals) = (index, Totals::new());
        while index < end {
            let size = |level: usize| GROUP.pow(level as u32 + 1);
            let fits =
                |level: &usize| index > first && index.is_multiple_of(size(*level)) && index + size(*level) < end;
            if let Some(level) = (0..self.levels.len()).take_while(fits).last() {
                totals.extend(&self.levels[level][index / size(level)]);
                index += size(level);
            } else {
                let stretch = self.get(index);
                totals.push((stretch.part.number(), stretch.to.min(to) - stretch.from.max(from)));
                index += 1;
            }
        }
        add_up(&mut totals);
        totals.sort_by_key(|(_, length)| std::cmp::Reverse(*length));
        totals.into_iter().map(|(part, length)| (Part::numbered(part), length)).collect()
    }

    /// The part that has most of a range.
    pub fn most_of(&self, from: WallTime, to: WallTime) -> Option<Part> {
        self.parts_of(from, to).first().map(|(part, _)| *part)
    }
}

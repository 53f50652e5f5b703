//! Whom the run waited for at each moment, for drawing.

use std::ops::Range;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Lane, Packed, Pos};

use super::Piece;
use super::graph::Charge;
use super::totals::Totals;

/// What a run's wall time is split into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Work(Lane),
    Coordination,
    Pacing,
    /// With closing down.
    Startup,
    /// Waiting that nothing in the trace accounts for.
    Unexplained,
    /// By the user: in a pause, at a breakpoint, or by strict timing.
    Held,
}

impl Part {
    const OTHERS: [Self; 5] = [Self::Coordination, Self::Pacing, Self::Startup, Self::Unexplained, Self::Held];

    fn number(self) -> u32 {
        match self {
            Self::Coordination => 0,
            Self::Pacing => 1,
            Self::Startup => 2,
            Self::Unexplained => 3,
            Self::Held => 4,
            Self::Work(lane) => Self::OTHERS.len() as u32 + lane.0,
        }
    }

    fn numbered(number: u32) -> Self {
        Self::OTHERS
            .get(number as usize)
            .copied()
            .unwrap_or_else(|| Self::Work(Lane(number - Self::OTHERS.len() as u32)))
    }
}

impl From<Charge> for Part {
    fn from(charge: Charge) -> Self {
        match charge {
            Charge::Work(lane) => Self::Work(lane),
            Charge::Link(_) | Charge::Timeout(_) | Charge::Coordination => Self::Coordination,
            Charge::Pacing => Self::Pacing,
            Charge::Startup | Charge::Closing(_) => Self::Startup,
            Charge::Unexplained => Self::Unexplained,
            Charge::Held => Self::Held,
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

const GROUP: usize = 16;

/// A group with more parts than this keeps only its largest.
const PARTS_KEPT: usize = 64;

/// The totals of each group of stretches.
#[derive(Default)]
struct Level {
    /// Where each group's rows end.
    ends: Packed<1>,
    rows: Packed<2>,
}

impl Level {
    fn push(&mut self, totals: &mut Totals) {
        totals.drain_ranked().take(PARTS_KEPT).for_each(|(part, length)| self.rows.push([i64::from(part), length.0]));
        self.ends.push([self.rows.len() as i64]);
    }

    fn totals(&self, groups: Range<usize>) -> impl Iterator<Item = (u32, Span)> {
        let start_of = |group: usize| group.checked_sub(1).map_or(0, |before| self.ends.cell(before, 0) as usize);
        (start_of(groups.start)..start_of(groups.end))
            .map(|row| self.rows.get(row))
            .map(|[part, length]| (part as u32, Span(length)))
    }
}

#[derive(Default)]
pub struct CriticalPath {
    /// Each one's end, part and record. It begins where the one before it ends.
    stretches: Packed<3>,
    /// The last, which the next piece may continue.
    open: Option<[i64; 3]>,
    /// Groups of 16 stretches, of 16 such groups, and so on.
    levels: Vec<Level>,
}

impl CriticalPath {
    pub(super) fn extend(&mut self, piece: &Piece) {
        for leg in piece.path().into_iter().rev() {
            let next = [leg.end.wall.0, Part::from(leg.charge).number().into(), leg.end.record.into()];
            if let Some(last) = self.open.replace(next).filter(|last| last[1] != next[1]) {
                self.stretches.push(last);
            }
        }
    }

    pub(super) fn index(&mut self) {
        self.open.take().into_iter().for_each(|last| self.stretches.push(last));
        let (mut level, mut totals) = (Level::default(), Totals::default());
        for group in 0..self.stretches.len() / GROUP {
            totals.extend((group * GROUP..(group + 1) * GROUP).map(|index| self.total_of(index)));
            level.push(&mut totals);
        }
        while !level.ends.is_empty() {
            let mut above = Level::default();
            for group in 0..level.ends.len() / GROUP {
                totals.extend(level.totals(group * GROUP..(group + 1) * GROUP));
                above.push(&mut totals);
            }
            self.levels.push(std::mem::replace(&mut level, above));
        }
    }

    fn get(&self, index: usize) -> Stretch {
        let [to, part, record] = self.stretches.get(index);
        let from = index.checked_sub(1).map_or(0, |before| self.stretches.cell(before, 0));
        Stretch { from: WallTime(from), to: WallTime(to), part: Part::numbered(part as u32), record: record as Pos }
    }

    fn total_of(&self, index: usize) -> (u32, Span) {
        let stretch = self.get(index);
        (stretch.part.number(), stretch.to - stretch.from)
    }

    fn indexes(&self, from: WallTime, to: WallTime) -> Range<usize> {
        let first = self.stretches.count_up_to(0, from.0);
        let last = self.stretches.count_on_to(first, 0, to.0.saturating_sub(1));
        first..self.stretches.len().min(last + 1)
    }

    /// The stretches that reach into a range, whole.
    pub fn between(&self, from: WallTime, to: WallTime) -> impl DoubleEndedIterator<Item = Stretch> {
        self.indexes(from, to).map(|index| self.get(index))
    }

    pub fn count_between(&self, from: WallTime, to: WallTime) -> usize {
        self.indexes(from, to).len()
    }

    /// An end for a range, no later than `to`, that keeps over half of its stretches. Ranges between such ends are made of
    /// a few whole groups, so [`Self::parts_of`] has little to add up, and they stay in place as a view is panned.
    pub fn round_end(&self, from: WallTime, to: WallTime) -> WallTime {
        let all = self.indexes(from, to);
        let sizes = (1..=self.levels.len() as u32).rev().map(|height| GROUP.pow(height));
        let end = sizes.map(|size| all.end / size * size).find(|end| *end > all.start + all.len() / 2);
        end.map_or(to, |end| self.get(end - 1).to.min(to))
    }

    /// How a range of wall time is split, the largest part first.
    pub fn parts_of(&self, from: WallTime, to: WallTime) -> Vec<(Part, Span)> {
        let (all, mut totals) = (self.indexes(from, to), Totals::default());
        if all.is_empty() {
            return Vec::new();
        }
        // The first and the last stretch may be cut.
        let whole = all.start + usize::from(self.get(all.start).from < from)
            ..all.end - usize::from(self.get(all.end - 1).to > to);
        // From the largest groups outwards.
        let mut added: Option<Range<usize>> = None;
        for (height, level) in self.levels.iter().enumerate().rev() {
            let size = GROUP.pow(height as u32 + 1);
            let groups = whole.start.div_ceil(size)..whole.end / size;
            if !groups.is_empty() {
                let inner = added.replace(groups.start * size..groups.end * size);
                let inner = inner.map_or(groups.end..groups.end, |inner| inner.start / size..inner.end / size);
                totals.extend(level.totals(groups.start..inner.start).chain(level.totals(inner.end..groups.end)));
            }
        }
        let inner = added.unwrap_or(all.end..all.end);
        for stretch in (all.start..inner.start).chain(inner.end..all.end).map(|index| self.get(index)) {
            totals.add(stretch.part.number(), stretch.to.min(to) - stretch.from.max(from));
        }
        totals.drain_ranked().map(|(part, length)| (Part::numbered(part), length)).collect()
    }
}

//! The stretches of wall time in which the user held the run: a lane stood at the gate, and no one worked.

use clockscope_trace::time::{Span, WallTime};

use super::graph::{Charge, Leg, Mark};

#[derive(Clone, Copy)]
struct Pause {
    from: WallTime,
    to: WallTime,
    /// The length of all the pauses before it.
    earlier: Span,
}

#[derive(Clone, Default)]
pub(super) struct Pauses {
    list: Vec<Pause>,
    open_since: Option<WallTime>,
}

impl Pauses {
    /// Whether the run is held from `wall` on.
    #[inline]
    pub fn set(&mut self, is_held: bool, wall: WallTime) {
        if is_held {
            self.open_since.get_or_insert(wall);
        } else if let Some(from) = self.open_since.take().filter(|from| *from < wall) {
            self.list.push(Pause { from, to: wall, earlier: self.total() });
        }
    }

    /// Takes out the pauses up to `wall`. One that is still open goes on from there.
    pub fn split_off(&mut self, wall: WallTime) -> Self {
        let is_held = self.open_since.is_some();
        self.set(false, wall);
        let earlier = std::mem::take(self);
        self.set(is_held, wall);
        earlier
    }

    pub fn total(&self) -> Span {
        self.up_to(WallTime::MAX)
    }

    #[inline]
    pub fn between(&self, from: WallTime, to: WallTime) -> Span {
        if self.list.is_empty() { Span::ZERO } else { self.up_to(to) - self.up_to(from) }
    }

    fn up_to(&self, wall: WallTime) -> Span {
        let begun = &self.list[..self.list.partition_point(|pause| pause.from < wall)];
        begun.last().map_or(Span::ZERO, |last| last.earlier + (last.to.min(wall) - last.from))
    }

    /// Charges whatever part of a path lies in a pause to the user. The path runs backwards, and so does the result.
    pub fn charge(&self, path: impl Iterator<Item = Leg>, legs: &mut Vec<Leg>) {
        let mut pauses = self.list.iter().rev().peekable();
        if self.list.is_empty() {
            return legs.extend(path);
        }
        for leg in path {
            let (start, mut end) = (WallTime(leg.end.wall.0 - leg.length.0), leg.end.wall);
            while end > start {
                while pauses.next_if(|pause| pause.from >= end).is_some() {}
                let (from, charge) = match pauses.peek() {
                    Some(pause) if pause.to >= end => (pause.from.max(start), Charge::Held),
                    Some(pause) => (pause.to.max(start), leg.charge),
                    None => (start, leg.charge),
                };
                legs.push(Leg { charge, length: end - from, end: Mark { wall: end, ..leg.end }, ..leg });
                end = from;
            }
        }
    }
}

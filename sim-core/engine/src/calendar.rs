//! The later part of a long queue, sorted only roughly: into days of a few entries each, and a
//! rest that lies beyond the last day. Filing an entry and taking it out cost a constant time.

use super::queue::Entry;

const NONE: u32 = u32::MAX;

/// Fewer than this are not worth a calendar.
pub(super) const FEWEST: usize = 32;

#[derive(Clone, Copy)]
struct Node {
    entry: Entry,
    next: u32,
}

#[derive(Clone, Default)]
pub(super) struct Calendar {
    /// Day `n` starts at `origin + (n << shift)`.
    origin: i64,
    shift: u32,
    /// The first day that has not been handed out.
    today: usize,
    /// For each day, the start of its list in `nodes`.
    days: Vec<u32>,
    nodes: Vec<Node>,
    free: u32,
    rest: Vec<Entry>,
}

impl Calendar {
    /// [`next_day`](Self::next_day) must come before anything is filed.
    pub fn of(entries: Vec<Entry>) -> Self {
        Self { rest: entries, ..Self::default() }
    }

    /// Gives the entry back if its day has already been handed out.
    #[inline]
    pub fn file(&mut self, entry: Entry) -> Option<Entry> {
        let day = (entry.stamp.0 - self.origin) >> self.shift;
        if day < self.today as i64 {
            return Some(entry);
        }
        if day >= self.days.len() as i64 {
            self.rest.push(entry);
            return None;
        }
        let list = &mut self.days[day as usize];
        let node = Node { entry, next: *list };
        match self.nodes.get_mut(self.free as usize) {
            Some(unused) => {
                (*list, self.free) = (self.free, unused.next);
                *unused = node;
            }
            None => {
                *list = self.nodes.len() as u32;
                self.nodes.push(node);
            }
        }
        None
    }

    /// Hands out the earliest entries, in any order. Returns `false` if that was all that it held.
    #[inline]
    pub fn next_day(&mut self, mut take: impl FnMut(Entry)) -> bool {
        loop {
            let Some(&first) = self.days.get(self.today) else {
                if self.rest.len() < FEWEST {
                    self.rest.drain(..).for_each(take);
                    return false;
                }
                self.lay_out_days();
                continue;
            };
            self.today += 1;
            let mut at = first;
            while let Some(node) = self.nodes.get_mut(at as usize) {
                take(node.entry);
                let next = std::mem::replace(&mut node.next, self.free);
                (self.free, at) = (at, next);
            }
            if first != NONE {
                return true;
            }
        }
    }

    pub fn empty_into(&self, entries: &mut Vec<Entry>) {
        for first in &self.days[self.today..] {
            let mut at = *first;
            while let Some(node) = self.nodes.get(at as usize) {
                entries.push(node.entry);
                at = node.next;
            }
        }
        entries.extend_from_slice(&self.rest);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.days) + size_of_val(&*self.nodes) + size_of_val(&*self.rest)
    }

    /// The days reach past the median, so at least half of the rest moves in and pays for this.
    #[cold]
    fn lay_out_days(&mut self) {
        let mut rest = std::mem::take(&mut self.rest);
        let count = rest.len();
        let (earlier, median, _) = rest.select_nth_unstable_by_key(count / 2, |entry| entry.stamp);
        self.origin = earlier.iter().map(|entry| entry.stamp).fold(median.stamp, Ord::min).0;
        let day_length = (median.stamp.0 - self.origin) / (count as i64 / 4);
        self.shift = day_length.max(1).ilog2();
        (self.today, self.free) = (0, NONE);
        self.days.clear();
        self.days.resize(2 * count, NONE);
        self.nodes.clear();
        for entry in rest {
            self.file(entry);
        }
    }
}

//! One participant's events, by stamp and then by order of scheduling.

use std::cmp::Ordering;

use dary_heap::QuaternaryHeap;
use rustc_hash::FxHashSet;

use crate::scenario::Handler;
use clockscope_trace::Pos;
use clockscope_trace::time::SimTime;

#[derive(Clone, Copy)]
pub(super) enum Job {
    Event(Handler),
    /// An event stamped by the real clock, which others may overtake.
    RealEvent(Handler),
    /// From another thread; `true` if the real clock stamped it.
    External(Handler, bool),
    /// An entry of `every`.
    Tick(u32),
    /// The planned end of the phase in this slot.
    Check(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub stamp: SimTime,
    /// The record that queued it; these come in the order of scheduling.
    pub queued: Pos,
    pub job: Job,
}

impl Entry {
    /// One number compares faster than a pair.
    fn rank(&self) -> u128 {
        (self.stamp.0 as u128) << 64 | self.queued as u128
    }
}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        other.rank().cmp(&self.rank())
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.queued == other.queued
    }
}

impl Eq for Entry {}

#[derive(Default)]
pub(super) struct Queue {
    /// Its top is never a cancelled entry. Four children a node halve the cache misses of a long queue.
    heap: QuaternaryHeap<Entry>,
    cancelled: FxHashSet<Pos>,
}

impl Queue {
    pub fn push(&mut self, entry: Entry) {
        self.heap.push(entry);
    }

    pub fn first(&self) -> Option<&Entry> {
        self.heap.peek()
    }

    pub fn pop_due(&mut self, now: SimTime) -> Option<Entry> {
        self.first().filter(|first| first.stamp <= now)?;
        let entry = self.heap.pop();
        self.drop_cancelled();
        entry
    }

    pub fn cancel(&mut self, queued: Pos) {
        self.cancelled.insert(queued);
        // A watchdog that is set and cancelled at every step must not pile up.
        if self.cancelled.len() > self.heap.len() / 2 {
            self.heap.retain(|entry| !self.cancelled.contains(&entry.queued));
            self.cancelled.clear();
        }
        self.drop_cancelled();
    }

    fn drop_cancelled(&mut self) {
        while !self.cancelled.is_empty() && self.heap.peek().is_some_and(|first| self.cancelled.remove(&first.queued)) {
            self.heap.pop();
        }
    }
}

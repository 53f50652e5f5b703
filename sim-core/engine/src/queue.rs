//! One participant's events, by stamp and then by order of scheduling.

use std::cmp::Ordering;

use dary_heap::QuaternaryHeap;
use rustc_hash::FxHashSet;

use super::calendar::{Calendar, FEWEST};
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

#[derive(Clone, Default)]
pub(super) struct Queue {
    /// All that comes before the calendar's entries. It is empty only if the queue is, and its top
    /// is never a cancelled entry.
    soon: QuaternaryHeap<Entry>,
    later: Option<Box<Calendar>>,
    /// With the cancelled ones.
    len: usize,
    /// Since `soon` was last spread over a calendar.
    pops: usize,
    cancelled: FxHashSet<Pos>,
}

impl Queue {
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        self.len += 1;
        let for_soon = match &mut self.later {
            Some(calendar) => calendar.file(entry),
            None => Some(entry),
        };
        if let Some(entry) = for_soon {
            self.soon.push(entry);
        }
    }

    pub fn bytes(&self) -> usize {
        self.soon.len() * size_of::<Entry>() + self.later.as_ref().map_or(0, |calendar| calendar.bytes())
    }

    pub fn first(&self) -> Option<&Entry> {
        self.soon.peek()
    }

    #[inline]
    pub fn pop_due(&mut self, now: SimTime) -> Option<Entry> {
        if self.first()?.stamp > now {
            return None;
        }
        let entry = self.pop();
        if !self.cancelled.is_empty() {
            self.drop_cancelled();
        }
        entry
    }

    #[inline]
    fn pop(&mut self) -> Option<Entry> {
        let entry = self.soon.pop()?;
        self.len -= 1;
        self.pops += 1;
        // Entries with one stamp cannot be spread, so each try has to be earned.
        let is_cluttered = |calendar: &Calendar| calendar.filed_this_week() > 4 * self.len;
        if self.pops > self.len / 4 && (self.soon.len() > 2 * FEWEST || self.later.as_deref().is_some_and(is_cluttered))
        {
            self.spread();
        }
        if self.soon.is_empty()
            && let Some(calendar) = &mut self.later
            && !calendar.next_day(|entry| self.soon.push(entry))
        {
            self.later = None;
        }
        Some(entry)
    }

    #[cold]
    fn spread(&mut self) {
        self.later = Some(Box::new(Calendar::of(self.take_all())));
        self.pops = 0;
    }

    fn take_all(&mut self) -> Vec<Entry> {
        let mut entries = std::mem::take(&mut self.soon).into_vec();
        if let Some(calendar) = self.later.take() {
            calendar.empty_into(&mut entries);
        }
        entries
    }

    pub fn cancel(&mut self, queued: Pos) {
        self.cancelled.insert(queued);
        // A watchdog that is set and cancelled at every step must not pile up.
        if self.cancelled.len() > self.len / 2 {
            let mut entries = self.take_all();
            entries.retain(|entry| !self.cancelled.contains(&entry.queued));
            self.cancelled.clear();
            (self.len, self.soon) = (entries.len(), entries.into());
        }
        self.drop_cancelled();
    }

    fn drop_cancelled(&mut self) {
        while self.soon.peek().is_some_and(|first| self.cancelled.remove(&first.queued)) {
            self.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand_core::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn entries_come_in_order_however_they_are_spread() {
        for seed in 0..40 {
            let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
            let (mut queue, mut sorted, mut now) = (Queue::default(), BTreeSet::new(), 0_i64);
            let (pending, widths) = ([100, 6000][seed as usize % 2], [1 + seed % 7, 1 + seed * 13 % 62]);
            for queued in 0..6 * pending {
                let delay = random.next_u64() >> (64 - widths[usize::from(random.next_u32() % 4 > 0)]);
                let stamp = now.saturating_add(delay as i64);
                if queued < 5 * pending {
                    queue.push(Entry { stamp: SimTime(stamp), queued, job: Job::Tick(0) });
                    sorted.insert((stamp, queued));
                }
                if queued >= pending {
                    let entry = queue.pop_due(SimTime::MAX).map(|entry| (entry.stamp.0, entry.queued));
                    assert_eq!(entry, sorted.pop_first(), "seed {seed}");
                    now = entry.map_or(now, |(stamp, _)| stamp);
                }
            }
            assert!(queue.first().is_none());
        }
    }
}

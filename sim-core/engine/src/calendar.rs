//! The later part of a long queue, sorted only roughly: this week into days of a few entries each,
//! then weeks of some hundreds, and a rest beyond the last week. Filing an entry and taking it out
//! cost a constant time, and only this week is ever touched out of order, so it stays in the cache.

use super::queue::Entry;

const NONE: u32 = u32::MAX;

/// Fewer than this are not worth a calendar.
pub(super) const FEWEST: usize = 32;

/// About so many entries fall in one of the first weeks.
const IN_A_WEEK: usize = 1024;

/// Period `n` starts at `origin + (n << shift)`.
#[derive(Clone, Copy, Default)]
struct Scale {
    origin: i64,
    shift: u32,
}

impl Scale {
    #[inline]
    fn period_of(self, entry: &Entry) -> i64 {
        (entry.stamp.0 - self.origin) >> self.shift
    }
}

#[derive(Clone, Default)]
pub(super) struct Calendar {
    day_scale: Scale,
    /// The first day that has not been handed out.
    today: usize,
    /// For each day, the start of its list in `this_week`.
    days: Vec<u32>,
    this_week: Vec<Entry>,
    /// For each of those, the next on its day's list.
    links: Vec<u32>,
    week_scale: Scale,
    next_week: usize,
    weeks: Vec<Vec<Entry>>,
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
        let day = self.day_scale.period_of(&entry);
        if day < self.today as i64 {
            return Some(entry);
        }
        match self.days.get_mut(day as usize) {
            Some(first) => {
                self.links.push(std::mem::replace(first, self.this_week.len() as u32));
                self.this_week.push(entry);
            }
            None => self.file_by_week(entry),
        }
        None
    }

    #[inline]
    fn file_by_week(&mut self, entry: Entry) {
        self.weeks.get_mut(self.week_scale.period_of(&entry) as usize).unwrap_or(&mut self.rest).push(entry);
    }

    fn day_from(&self, first: u32) -> impl Iterator<Item = Entry> {
        let known = |at: u32| (at != NONE).then_some(at as usize);
        std::iter::successors(known(first), move |at| known(self.links[*at])).map(|at| self.this_week[at])
    }

    /// Hands out the earliest entries, in any order. Returns `false` if that was all that it held.
    #[inline]
    pub fn next_day(&mut self, mut take: impl FnMut(Entry)) -> bool {
        loop {
            let Some(&first) = self.days.get(self.today) else {
                if self.begin_week() {
                    continue;
                }
                self.rest.drain(..).for_each(take);
                return false;
            };
            self.today += 1;
            if first != NONE {
                self.day_from(first).for_each(&mut take);
                return true;
            }
        }
    }

    pub fn empty_into(&self, entries: &mut Vec<Entry>) {
        entries.extend(self.days[self.today..].iter().flat_map(|first| self.day_from(*first)));
        entries.extend(self.weeks.iter().flatten().chain(&self.rest));
    }

    /// How many entries this week has had, including those handed out.
    pub fn filed_this_week(&self) -> usize {
        self.this_week.len()
    }

    pub fn bytes(&self) -> usize {
        let entries = self.this_week.len() + self.weeks.iter().map(Vec::len).sum::<usize>() + self.rest.len();
        entries * size_of::<Entry>() + size_of_val(&*self.days) + size_of_val(&*self.links)
    }

    /// Lays out the days of the next week that has entries. Returns `false` if only a small rest is left.
    #[cold]
    fn begin_week(&mut self) -> bool {
        while self.weeks.get(self.next_week).is_none_or(Vec::is_empty) {
            if self.next_week < self.weeks.len() {
                self.next_week += 1;
            } else if self.rest.len() >= FEWEST {
                self.lay_out_weeks();
            } else {
                return false;
            }
        }
        self.this_week = std::mem::take(&mut self.weeks[self.next_week]);
        let Scale { origin, shift } = self.week_scale;
        let day_bits = (self.this_week.len().ilog2() + 1).min(shift);
        self.day_scale = Scale { origin: origin + ((self.next_week as i64) << shift), shift: shift - day_bits };
        (self.today, self.next_week) = (0, self.next_week + 1);
        self.days.clear();
        self.days.resize(1 << day_bits, NONE);
        self.links.clear();
        self.links.extend(
            self.this_week
                .iter()
                .zip(0..)
                .map(|(entry, at)| std::mem::replace(&mut self.days[self.day_scale.period_of(entry) as usize], at)),
        );
        true
    }

    /// The weeks reach past the median, so at least half of the rest moves in and pays for this.
    fn lay_out_weeks(&mut self) {
        let mut rest = std::mem::take(&mut self.rest);
        let count = rest.len();
        let (earlier, median, _) = rest.select_nth_unstable_by_key(count / 2, |entry| entry.stamp);
        let origin = earlier.iter().map(|entry| entry.stamp).fold(median.stamp, Ord::min).0;
        let week_length = (median.stamp.0 - origin) / (count / 2).div_ceil(IN_A_WEEK) as i64;
        (self.week_scale, self.next_week) = (Scale { origin, shift: week_length.max(1).ilog2() }, 0);
        self.weeks.resize_with(8 * (self.week_scale.period_of(median) as usize + 1), Vec::new);
        rest.into_iter().for_each(|entry| self.file_by_week(entry));
    }
}

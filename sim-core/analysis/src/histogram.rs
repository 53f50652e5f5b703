//! Lengths of time, counted in buckets that are 3% wide.

use clockscope_trace::Packed;
use clockscope_trace::time::Span;

/// Each doubling is cut into this many bits' worth of buckets.
const FINE_BITS: u32 = 5;

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    count: u64,
    /// So that a bucket of equal lengths gives exactly that length.
    sum: Span,
}

/// Its size depends on the spread of the lengths, not on their number, and two can be merged.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    zeros: u64,
    /// The number of `buckets[0]`.
    first: usize,
    buckets: Vec<Bucket>,
    count: u64,
    min: Span,
    max: Span,
}

fn number_of(nanos: u64) -> usize {
    let shift = nanos.ilog2().saturating_sub(FINE_BITS);
    ((shift as usize) << FINE_BITS) + (nanos >> shift) as usize
}

fn lowest_in(number: usize) -> Span {
    let shift = (number >> FINE_BITS).saturating_sub(1);
    Span(i64::try_from(((number - (shift << FINE_BITS)) as u128) << shift).unwrap_or(i64::MAX))
}

impl Histogram {
    /// A length below zero counts as zero.
    #[inline]
    pub fn add(&mut self, length: Span) {
        let length = length.max(Span::ZERO);
        self.widen(length, length, 1);
        if length == Span::ZERO {
            self.zeros += 1;
        } else {
            self.fill(number_of(length.0 as u64), Bucket { count: 1, sum: length });
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.count > 0 {
            self.widen(other.min, other.max, other.count);
            self.zeros += other.zeros;
            (other.first..).zip(&other.buckets).for_each(|(number, bucket)| self.fill(number, *bucket));
        }
    }

    #[inline]
    fn widen(&mut self, min: Span, max: Span, count: u64) {
        self.min = if self.count == 0 { min } else { self.min.min(min) };
        self.max = self.max.max(max);
        self.count += count;
    }

    #[inline]
    fn fill(&mut self, number: usize, more: Bucket) {
        if number.wrapping_sub(self.first) >= self.buckets.len() {
            self.make_room(number);
        }
        let bucket = &mut self.buckets[number - self.first];
        bucket.count += more.count;
        bucket.sum += more.sum;
    }

    #[cold]
    fn make_room(&mut self, number: usize) {
        if self.buckets.is_empty() {
            self.first = number;
        }
        if number < self.first {
            self.buckets.splice(0..0, std::iter::repeat_n(Bucket::default(), self.first - number));
            self.first = number;
        } else {
            self.buckets.resize(number - self.first + 1, Bucket::default());
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn min(&self) -> Span {
        self.min
    }

    pub fn max(&self) -> Span {
        self.max
    }

    pub fn median(&self) -> Span {
        self.quantile(0.5)
    }

    /// The length that this share of them do not exceed.
    pub fn quantile(&self, share: f64) -> Span {
        let rank = (share * self.count as f64).ceil().max(1.0) as u64;
        if rank >= self.count {
            return self.max;
        }
        let mut seen = self.zeros;
        if seen >= rank {
            return Span::ZERO;
        }
        for bucket in &self.buckets {
            seen += bucket.count;
            if seen >= rank {
                return bucket.sum.per(bucket.count).clamp(self.min, self.max);
            }
        }
        self.max
    }

    /// Those that are not empty: the lowest length of each, the lowest of the next, and its count.
    pub fn buckets(&self) -> impl Iterator<Item = (Span, Span, u64)> {
        let rest = (self.first..).zip(&self.buckets);
        let rest = rest.map(|(number, bucket)| (lowest_in(number), lowest_in(number + 1), bucket.count));
        std::iter::once((Span::ZERO, Span(1), self.zeros)).chain(rest).filter(|(.., count)| *count > 0)
    }

    /// The count and the sum of those in the bucket of `least`, and above.
    pub(crate) fn at_least(&self, least: Span) -> (u64, Span) {
        let buckets = self.buckets.iter().skip(number_of(least.0.max(1) as u64).saturating_sub(self.first));
        buckets.fold((0, Span::ZERO), |(count, sum), bucket| (count + bucket.count, sum + bucket.sum))
    }

    /// How many lie in the buckets that reach into a range.
    pub fn count_between(&self, least: Span, most: Span) -> u64 {
        self.buckets().filter(|(low, high, _)| *high > least && *low <= most).map(|(.., count)| count).sum()
    }
}

/// A list of histograms, in which a long run has many.
#[derive(Default)]
pub(crate) struct Histograms {
    /// Each one's zeros, first bucket, count, least and most, and where its buckets end.
    heads: Packed<6>,
    /// The count and the sum of each.
    buckets: Packed<2>,
}

impl Histograms {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn push(&mut self, Histogram { zeros, first, buckets, count, min, max }: Histogram) {
        buckets.iter().for_each(|bucket| self.buckets.push([bucket.count as i64, bucket.sum.0]));
        self.heads.push([zeros as i64, first as i64, count as i64, min.0, max.0, self.buckets.len() as i64]);
    }

    pub fn get(&self, index: usize) -> Histogram {
        let [zeros, first, count, min, max, end] = self.heads.get(index);
        let start = index.checked_sub(1).map_or(0, |before| self.heads.cell(before, 5));
        let bucket = |[count, sum]: [i64; 2]| Bucket { count: count as u64, sum: Span(sum) };
        let buckets = self.buckets.rows(start as usize..end as usize).map(bucket).collect();
        Histogram {
            zeros: zeros as u64,
            first: first as usize,
            buckets,
            count: count as u64,
            min: Span(min),
            max: Span(max),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_lies_in_its_own_bucket() {
        for nanos in (1..5000).chain([999_999, 1 << 40, i64::MAX - 1]) {
            let number = number_of(nanos as u64);
            assert!((lowest_in(number)..lowest_in(number + 1)).contains(&Span(nanos)), "{nanos}");
        }
    }

    #[test]
    fn two_halves_merge_into_the_whole() {
        let (mut low, mut high) = (Histogram::default(), Histogram::default());
        (0..500).for_each(|step| low.add(Span(step * 1000)));
        (500..1000).rev().for_each(|step| high.add(Span(step * 1000)));
        high.merge(&low);
        assert_eq!((high.count(), high.min(), high.max()), (1000, Span::ZERO, Span(999_000)));
        assert!(high.median().0.abs_diff(499_000) < 10_000 && high.quantile(0.99).0.abs_diff(989_000) < 20_000);
    }
}

//! Time added up by the number of its part. A frame does that for every pixel, so adding needs no search or sort.

use std::cmp::Reverse;

use clockscope_trace::time::Span;

#[derive(Default)]
pub(super) struct Totals {
    rows: Vec<(u32, Span)>,
    /// By part, where its row is. It is never cleared, so it holds only if that row names the part.
    places: Vec<u32>,
}

/// The longest first, and of equals the lowest number.
fn rank(&(part, length): &(u32, Span)) -> (Reverse<Span>, u32) {
    (Reverse(length), part)
}

impl Totals {
    pub fn add(&mut self, part: u32, length: Span) {
        if self.places.len() <= part as usize {
            self.places.resize(part as usize + 1, 0);
        }
        let place = &mut self.places[part as usize];
        match self.rows.get_mut(*place as usize) {
            Some((owner, sum)) if *owner == part => *sum += length,
            _ => {
                *place = self.rows.len() as u32;
                self.rows.push((part, length));
            }
        }
    }

    /// Empties it, the largest part first.
    pub fn drain_ranked(&mut self) -> impl Iterator<Item = (u32, Span)> {
        self.rows.sort_unstable_by_key(rank);
        self.rows.drain(..)
    }
}

impl Extend<(u32, Span)> for Totals {
    fn extend<I: IntoIterator<Item = (u32, Span)>>(&mut self, rows: I) {
        rows.into_iter().for_each(|(part, length)| self.add(part, length));
    }
}

//! How long one participant's steps take, each from a grant to the next request.

use clockscope_trace::time::{SimTime, Span};

#[derive(Clone, Default)]
pub(super) struct Steps {
    pub count: u64,
    pub total: Span,
    first: Span,
    /// With the time that it had been granted.
    pub longest: (Span, SimTime),
    on_link: Span,
    link_crossings: u64,
}

impl Steps {
    #[inline]
    pub fn add(&mut self, length: Span, granted: SimTime) {
        if self.count == 0 {
            self.first = length;
        }
        if length > self.longest.0 {
            self.longest = (length, granted);
        }
        (self.count, self.total) = (self.count + 1, self.total + length);
    }

    pub fn add_crossing(&mut self, length: Span) {
        (self.link_crossings, self.on_link) = (self.link_crossings + 1, self.on_link + length);
    }

    /// The first step is start-up, and like no other.
    pub fn typical(&self) -> Span {
        if self.count > 1 { (self.total - self.first).per(self.count - 1) } else { self.total }
    }

    /// Of all the steps but the longest.
    pub fn mean_of_rest(&self) -> Span {
        (self.total - self.longest.0).per(self.count.saturating_sub(1))
    }

    pub fn has_spike(&self) -> bool {
        self.count > 2 && self.longest.0.per(4) > self.mean_of_rest()
    }

    /// To the hub and back.
    pub fn round_trip(&self) -> Span {
        (self.on_link + self.on_link).per(self.link_crossings)
    }
}

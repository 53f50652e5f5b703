//! The least time that a long run can take: each lane must get through its own steps, one after another.
//!
//! A long log is taken in pieces. A lane that ran far ahead is then missing from the pieces in which the others use
//! its work, so the pieces alone would promise too much.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;

use super::Piece;

#[derive(Clone, Copy, Default)]
pub(super) struct OwnTime {
    pub work: Span,
    /// Between its steps, where it waited for no one else.
    pub handovers: Span,
}

#[derive(Clone, Default)]
pub(super) struct OwnTimes {
    lanes: Vec<OwnTime>,
    held: Span,
    pieces: usize,
}

impl OwnTimes {
    pub fn add(&mut self, piece: &Piece) {
        self.lanes.resize(self.lanes.len().max(piece.own_times.len()), OwnTime::default());
        for (total, more) in self.lanes.iter_mut().zip(&piece.own_times) {
            total.work += more.work;
            total.handovers += more.handovers;
        }
        self.held += piece.pauses.total();
        self.pieces += 1;
    }

    /// What a lane needs with its work multiplied by `scale`. One piece knows better, so then it is zero.
    pub fn of(&self, lane: Lane, scale: f64) -> Span {
        let own = self.lanes.get(lane.index()).filter(|_| self.pieces > 1);
        own.map_or(Span::ZERO, |own| Span((own.work.0 as f64 * scale) as i64) + own.handovers + self.held)
    }

    /// The lane that needs longest, and how long.
    pub fn longest(&self, scale: impl Fn(Lane) -> f64) -> (Span, Lane) {
        let lanes = (0..self.lanes.len() as u32).map(Lane);
        lanes.map(|lane| (self.of(lane, scale(lane)), lane)).max().unwrap_or_default()
    }
}

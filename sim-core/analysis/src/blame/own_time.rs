//! The least time that a long run can take: each lane must get through its own steps, one after another.
//!
//! A long log is taken in pieces. A lane that ran far ahead is then missing from the pieces in which the others use
//! its work, so the pieces alone would promise too much. Two bounds make up for that. No lane is done sooner than its
//! own steps take. And if P needs Q, then for any time T, the run takes at least Q's steps up to T and P's from T on.
//! The second is worked out from a few hundred checkpoints.

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span};

use super::Piece;

/// A run of more lanes than this, with the clock's, gets only the first bound.
pub(super) const LANES_FOLLOWED: usize = 32;

/// A checkpoint is taken every so many turns, and every other one is dropped when there are too many.
pub(super) const TURNS_APART: usize = 1 << 10;
const CHECKPOINTS: usize = 512;

#[derive(Clone, Copy, Default)]
pub(super) struct OwnTime {
    pub work: Span,
    /// Between its steps, where it waited for no one else.
    pub handovers: Span,
    /// The time of its latest step.
    pub reached: SimTime,
}

impl OwnTime {
    fn then(self, later: Self) -> Self {
        let reached = self.reached.max(later.reached);
        Self { work: self.work + later.work, handovers: self.handovers + later.handovers, reached }
    }

    fn scaled(self, scale: f64) -> Span {
        Span((self.work.0 as f64 * scale) as i64) + self.handovers
    }
}

/// What one piece adds. Each list is by lane, and all are empty under our own clock, where no one runs ahead.
#[derive(Default)]
pub(super) struct OwnTimesOfPiece {
    pub lanes: Vec<OwnTime>,
    pub checkpoints: Vec<Vec<OwnTime>>,
    /// A bit for each lane that it was seen to do without.
    pub does_without: Vec<u32>,
}

#[derive(Clone, Default)]
pub(super) struct OwnTimes {
    lanes: Vec<OwnTime>,
    checkpoints: Vec<Vec<OwnTime>>,
    /// How many checkpoints have been offered, and how often those kept have been thinned.
    offered: usize,
    thinnings: u32,
    does_without: Vec<u32>,
    held: Span,
    pieces: usize,
}

impl OwnTimes {
    pub fn add(&mut self, piece: &Piece) {
        let own = &piece.own_times;
        self.lanes.resize(self.lanes.len().max(own.lanes.len()), OwnTime::default());
        for checkpoint in &own.checkpoints {
            self.offer(checkpoint);
        }
        self.lanes.iter_mut().zip(&own.lanes).for_each(|(total, more)| *total = total.then(*more));
        self.does_without.resize(own.does_without.len(), 0);
        self.does_without.iter_mut().zip(&own.does_without).for_each(|(all, more)| *all |= more);
        self.held += piece.pauses.total();
        self.pieces += 1;
    }

    fn offer(&mut self, checkpoint: &[OwnTime]) {
        if self.offered.is_multiple_of(1 << self.thinnings) {
            self.checkpoints.push(self.lanes.iter().zip(checkpoint).map(|(before, more)| before.then(*more)).collect());
        }
        self.offered += 1;
        if self.checkpoints.len() == CHECKPOINTS {
            self.checkpoints = std::mem::take(&mut self.checkpoints).into_iter().step_by(2).collect();
            self.thinnings += 1;
        }
    }

    /// Whether the bounds depend on more than the one lane that needs longest.
    pub fn has_pairs(&self) -> bool {
        !self.does_without.is_empty()
    }

    /// The least that the run takes with each lane's work multiplied by its `scale`, and the lane that holds it to that.
    /// One piece knows better, so then it is zero.
    pub fn longest(&self, scale: impl Fn(Lane) -> f64) -> (Span, Lane) {
        if self.pieces < 2 || self.lanes.is_empty() {
            return Default::default();
        }
        let alone = (0..).map(Lane).zip(&self.lanes).map(|(lane, own)| (own.scaled(scale(lane)), lane));
        let followed = || (1..self.does_without.len() as u32).map(Lane);
        let pairs = followed().flat_map(|lane| followed().map(move |on| (lane, on)));
        let pairs = pairs.filter(|(lane, on)| lane != on && self.does_without[lane.index()] & 1 << on.0 == 0);
        let in_pairs = pairs.map(|(lane, on)| (self.one_after_other([on, lane], [scale(on), scale(lane)]), on));
        let (longest, lane) = alone.chain(in_pairs).max().unwrap_or_default();
        (longest + self.held, lane)
    }

    /// The most that the first lane's steps up to some time, and the second's after that time, add up to.
    fn one_after_other(&self, [first, second]: [Lane; 2], scales: [f64; 2]) -> Span {
        let of = |lane: Lane| {
            self.checkpoints.iter().map(move |checkpoint| checkpoint.get(lane.index()).copied().unwrap_or_default())
        };
        let (all, mut seconds) = (self.lanes[second.index()].scaled(scales[1]), of(second).peekable());
        // A lane that is only called has no time of its own here, and one that stands still is not being waited for.
        let mut reached = SimTime::ZERO;
        let moving = of(first).filter(|own| std::mem::replace(&mut reached, own.reached) < own.reached);
        let sums = moving.map_while(|before| {
            while seconds.next_if(|own| own.reached <= before.reached).is_some() {}
            Some(before.scaled(scales[0]) + all - seconds.peek()?.scaled(scales[1]))
        });
        sums.max().unwrap_or_default()
    }
}

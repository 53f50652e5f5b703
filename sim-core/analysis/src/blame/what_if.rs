//! The critical path of a whole recording, and its graph run again with some work made quicker.

use clockscope_trace::time::{Span, Speed, WallTime};
use clockscope_trace::{Lane, Recording};
use serde::Serialize;

use super::graph::ORIGIN;
use super::{CriticalPath, GraphFold, Piece, heaviest};

/// A graph of more nodes is not kept, but made again for each question.
const NODES_KEPT: usize = 1 << 21;

/// What figures about waiting rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The scenario was run again.
    Engine,
    /// The trace says who waited for whom.
    Observed,
    /// Who waited for whom, or the pacing, was worked out from the order and timing of the trace.
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub wall: Span,
    pub predicted: Span,
    pub basis: Basis,
    /// Of those left as they are, whoever would then have most of the critical path.
    pub next: Option<Lane>,
}

pub struct Blame {
    path: CriticalPath,
    pieces: Option<Vec<Piece>>,
    pace: Option<Speed>,
}

/// `is_wanted` is told of each stretch of records read; once it says no, the rest is left out.
fn for_each_piece(recording: &Recording, is_wanted: &dyn Fn(u64) -> bool, mut take: impl FnMut(Piece)) {
    const STRIDE: usize = 1 << 16;
    let mut fold = GraphFold::default();
    fold.learn(&recording.names);
    for (pos, record) in recording.iter().enumerate() {
        if pos % STRIDE == STRIDE - 1 && !is_wanted(STRIDE as u64) {
            break;
        }
        if let Some(piece) = fold.fold(pos, &record, &recording.names) {
            take(*piece);
        }
    }
    take(fold.into_rest());
}

impl Blame {
    /// `is_wanted` is told of each stretch of records read; once it says no, the result means nothing.
    pub fn of(recording: &Recording, is_wanted: &dyn Fn(u64) -> bool) -> Self {
        let (mut blame, mut nodes) = (Self { path: CriticalPath::default(), pieces: Some(Vec::new()), pace: None }, 0);
        for_each_piece(recording, is_wanted, |piece| {
            blame.path.extend(&piece);
            nodes += piece.graph.len();
            blame.pace = piece.pacing.speed.or(blame.pace);
            match &mut blame.pieces {
                Some(pieces) if nodes <= NODES_KEPT => pieces.push(piece),
                too_many => *too_many = None,
            }
        });
        blame.path.index();
        blame
    }

    /// The speed at which a log or a recording keeps to real time, stated or inferred.
    pub fn pace(&self) -> Option<Speed> {
        self.pace
    }

    pub fn path(&self) -> &CriticalPath {
        &self.path
    }

    /// With each of these lanes' work divided by its factor. `recording` must be the one that this was made of.
    pub fn what_if(&self, recording: &Recording, faster: &[(Lane, f64)]) -> Prediction {
        let mut rerun = Rerun::new(recording.names.lane_count(), faster);
        match &self.pieces {
            Some(pieces) => pieces.iter().for_each(|piece| rerun.add(piece)),
            None => for_each_piece(recording, &|_| true, |piece| rerun.add(&piece)),
        }
        rerun.prediction()
    }
}

struct Rerun {
    scales: Vec<f64>,
    wall: Span,
    saved: Span,
    pieces: usize,
    is_inferred: bool,
    /// By lane: all its work, and what it would have on the path.
    work: Vec<Span>,
    critical: Vec<Span>,
    ends: Vec<f64>,
}

impl Rerun {
    fn new(lanes: usize, faster: &[(Lane, f64)]) -> Self {
        let mut scales = vec![1.0; lanes];
        for (lane, factor) in faster.iter().filter(|(lane, factor)| lane.index() < lanes && *factor > 0.0) {
            scales[lane.index()] = 1.0 / factor;
        }
        let (work, critical) = (vec![Span::ZERO; lanes], vec![Span::ZERO; lanes]);
        let (wall, saved) = (Span::ZERO, Span::ZERO);
        Self { scales, wall, saved, pieces: 0, is_inferred: false, work, critical, ends: Vec::new() }
    }

    fn add(&mut self, piece: &Piece) {
        let scales = &self.scales;
        self.saved += piece.graph.saving(ORIGIN..piece.end, |lane| scales[lane.index()], &mut self.ends);
        let mut on_path = Vec::new();
        heaviest(piece.graph.path_after(piece.end, &self.ends), &mut on_path);
        on_path.into_iter().for_each(|(lane, length)| self.critical[lane.index()] += length);
        if piece.is_inferred {
            piece.graph.work().for_each(|(lane, length)| self.work[lane.index()] += length);
        }
        self.wall = piece.graph.wall(piece.end) - WallTime::ZERO;
        (self.pieces, self.is_inferred) = (self.pieces + 1, self.is_inferred || piece.is_inferred);
    }

    fn prediction(&self) -> Prediction {
        let mut predicted = self.wall - self.saved;
        if self.pieces > 1 {
            // One that ran far ahead is missing from the later pieces, and still needs its own time.
            let own_times =
                self.work.iter().zip(&self.scales).map(|(work, scale)| Span((work.0 as f64 * scale) as i64));
            predicted = own_times.fold(predicted, Span::max);
        }
        let others = (0..self.scales.len()).filter(|lane| self.scales[*lane] == 1.0);
        let next =
            others.max_by_key(|lane| self.critical[*lane]).filter(|lane| self.critical[*lane] > predicted.per(10));
        Prediction {
            wall: self.wall,
            predicted,
            basis: if self.is_inferred { Basis::Inferred } else { Basis::Observed },
            next: next.map(|lane| Lane(lane as u32)),
        }
    }
}

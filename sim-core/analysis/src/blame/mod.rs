//! Where the wall time went: a graph of what waited for what, its critical path, and what-ifs.
//!
//! A long run is taken in pieces whose figures add up, so memory does not grow with the run.

mod causes;
mod deadlines;
mod figures;
mod graph;
mod needs;
mod pacing;
mod path;
mod reigns;
mod totals;
mod turns;
mod waits;
mod what_if;

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Kind, Lane, Names, Pos, Record, Traits};

use self::causes::Causes;
use self::deadlines::Misses;
pub(crate) use self::figures::{Figures, Share};
pub(crate) use self::graph::Charge;
use self::graph::{Graph, Id, Leg, Mark};
use self::pacing::Pacing;
pub use self::path::{CriticalPath, Part, Stretch};
use self::turns::Turns;
pub use self::what_if::{Basis, Blame, Prediction};

/// The graph of a stretch of the run.
pub(crate) struct Piece {
    graph: Graph,
    end: Id,
    is_inferred: bool,
    pacing: Pacing,
    misses: Misses,
    /// By the pacing's sleeper.
    slept: Span,
}

impl Piece {
    fn new(graph: Graph, end: Id) -> Self {
        Self { graph, end, is_inferred: false, pacing: Pacing::default(), misses: Misses::default(), slept: Span::ZERO }
    }
}

/// Fills `lanes` with each one's work on a path, the most first.
fn heaviest(path: impl Iterator<Item = Leg>, lanes: &mut Vec<(Lane, Span)>) {
    /// While there are few, a search is quicker than sorting.
    const SEARCHED: usize = 16;
    lanes.clear();
    for leg in path {
        if let Charge::Work(lane) = leg.charge {
            match lanes.iter_mut().take(SEARCHED).find(|(known, _)| *known == lane) {
                Some((_, total)) => *total += leg.length,
                None => lanes.push((lane, leg.length)),
            }
        }
    }
    if lanes.len() > SEARCHED {
        lanes.sort_unstable();
        lanes.dedup_by(|(lane, length), (kept, total)| {
            if lane == kept {
                *total += *length;
            }
            lane == kept
        });
    }
    lanes.sort_unstable_by_key(|(lane, total)| (std::cmp::Reverse(*total), *lane));
}

#[derive(Clone, Default)]
pub(crate) struct GraphFold {
    causes: Causes,
    turns: Turns,
    has_master_clock: bool,
    last: Mark,
}

impl GraphFold {
    pub fn paced_at(speed: Speed) -> Self {
        let mut fold = Self::default();
        (fold.turns.speed, fold.turns.stated.speed) = (Some(speed), Some(speed));
        fold
    }

    pub fn learn(&mut self, names: &Names) {
        self.causes.learn(names);
        self.turns.learn(names);
    }

    /// Returns the piece that this record completes.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record, names: &Names) -> Option<Box<Piece>> {
        self.last = Mark { wall: record.wall, time: record.sim, record: pos as u32 };
        if record.kind == Kind::Start {
            self.has_master_clock = record.shows().contains(Traits::MASTER_CLOCK);
        }
        if self.has_master_clock { self.causes.fold(pos, record, names) } else { self.turns.fold(pos, record) }
    }

    /// Whether a copy would cost little.
    pub fn is_light(&self) -> bool {
        self.has_master_clock && self.causes.len() < 1 << 13
    }

    /// The dependencies that the trace states for a lane.
    pub fn stated_needs(&self, lane: Lane) -> &[Lane] {
        self.turns.stated.depends.get(&lane).map_or(&[], Vec::as_slice)
    }

    /// The piece that is not complete, ending at the last record.
    pub fn into_rest(mut self) -> Piece {
        if self.has_master_clock {
            self.causes.cut(self.last)
        } else {
            waits::piece_of(&mut self.turns, self.last, true)
        }
    }
}

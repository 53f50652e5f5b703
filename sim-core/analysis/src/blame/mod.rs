//! Where the wall time went: a graph of what waited for what, its critical path, and what-ifs.
//!
//! A long run is taken in pieces whose figures add up, so memory does not grow with the run.

mod deadlines;
mod figures;
mod graph;
mod hidden_waits;
mod inferred;
mod intervals;
mod needs;
mod observed;
mod own_time;
mod pacing;
mod path;
mod pauses;
mod samples;
mod totals;
mod turns;
mod what_if;

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Kind, Lane, Names, Pos, Record, Traits};

pub(crate) use self::deadlines::{Caused, Misses};
pub(crate) use self::figures::{Figures, Gain, Share};
pub(crate) use self::graph::Charge;
pub use self::graph::Evidence;
use self::graph::{Graph, Id, Leg, Mark};
pub(crate) use self::intervals::BottleneckInterval;
use self::needs::Need;
use self::observed::ObservedGraph;
use self::own_time::OwnTimesOfPiece;
use self::pacing::Pacing;
pub use self::path::{CriticalPath, Part, Stretch};
use self::pauses::Pauses;
pub use self::samples::FasterFunction;
use self::samples::Sample;
use self::turns::Turns;
pub use self::what_if::{Basis, Blame, Prediction};
use crate::Step;
use crate::instances::Instances;
use crate::lanes::LaneStates;

/// The graph of a stretch of the run.
pub(crate) struct Piece {
    graph: Graph,
    end: Id,
    pacing: Pacing,
    misses: Misses,
    /// By the pacing's sleeper.
    slept: Span,
    pauses: Pauses,
    own_times: OwnTimesOfPiece,
    found_waits: Vec<(Lane, Need)>,
    samples: Vec<Sample>,
    /// The work that made the run miss deadlines.
    overruns: Vec<Id>,
}

impl Piece {
    fn new(graph: Graph, end: Id) -> Self {
        Self {
            graph,
            end,
            pacing: Pacing::default(),
            misses: Misses::default(),
            slept: Span::ZERO,
            pauses: Pauses::default(),
            own_times: OwnTimesOfPiece::default(),
            found_waits: Vec::new(),
            samples: Vec::new(),
            overruns: Vec::new(),
        }
    }

    /// The critical path, from its end backwards.
    fn path(&self) -> Vec<Leg> {
        let mut legs = Vec::with_capacity(self.graph.len());
        self.pauses.charge(self.graph.path_to(self.end), &mut legs);
        legs
    }

    fn has_inferred_pacing(&self) -> bool {
        self.pacing.is_inferred && self.pacing.speed.is_some()
    }
}

/// What the lane state machine made of a record.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub names: &'a Names,
    /// Just after the record.
    pub states: &'a LaneStates,
    /// The step that it ended.
    pub step: Option<&'a Step>,
}

/// Fills `lanes` with each one's work on a path, the most first. A lane's work counts as that of its `owner`.
fn heaviest(path: impl Iterator<Item = Leg>, owner: impl Fn(Lane) -> Lane, lanes: &mut Vec<(Lane, Span)>) {
    /// While there are few, a search is quicker than sorting.
    const SEARCHED: usize = 16;
    lanes.clear();
    for leg in path {
        if let Charge::Work(lane) = leg.charge {
            let lane = owner(lane);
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
    pub instances: Instances,
    observed: ObservedGraph,
    turns: Turns,
    has_master_clock: bool,
    last: Mark,
}

impl GraphFold {
    pub fn paced_at(speed: Speed) -> Self {
        let mut fold = Self::default();
        fold.turns.set_speed(Some(speed));
        fold.turns.speed = Some(speed);
        fold
    }

    pub fn learn(&mut self, names: &Names) {
        self.observed.learn(names);
        self.turns.learn(names);
        self.instances.learn(names);
    }

    /// Returns the piece that this record completes.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record, seen: Seen<'_>) -> Option<Box<Piece>> {
        self.last = Mark { wall: record.wall, time: record.sim, record: pos as u32 };
        if record.kind == Kind::Start {
            self.has_master_clock = record.shows().contains(Traits::MASTER_CLOCK);
        }
        if self.has_master_clock {
            self.observed.fold(pos, &record.copy(), seen.names)
        } else {
            self.turns.fold(pos, record, seen, &self.instances)
        }
    }

    /// Whether a copy would cost little.
    pub fn is_light(&self) -> bool {
        self.has_master_clock && self.observed.len() < 1 << 13
    }

    /// For how long the user held the run before its first step.
    pub fn held_at_start(&self) -> Span {
        self.turns.held_at_start.unwrap_or(Span(i64::MAX))
    }

    /// The dependencies that the trace states for a lane.
    pub fn stated_needs(&self, lane: Lane) -> &[Lane] {
        self.turns.stated.depends.get(&lane).map_or(&[], Vec::as_slice)
    }

    /// The piece that is not complete, ending at the last record.
    pub fn into_rest(mut self) -> Piece {
        if self.has_master_clock {
            self.observed.cut(self.last)
        } else {
            inferred::piece_of(&mut self.turns, &self.instances, self.last, true)
        }
    }
}

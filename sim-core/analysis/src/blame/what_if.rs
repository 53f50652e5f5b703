//! The critical path of a whole recording, and its graph run again with some work made quicker.

use clockscope_trace::time::{Span, Speed, WallTime};
use clockscope_trace::{Lane, Names, Recording};
use serde::{Deserialize, Serialize};

use super::graph::{Evidence, ORIGIN};
use super::own_time::OwnTimes;
use super::samples::{FasterFunction, FunctionScales};
use super::{CriticalPath, GraphFold, Piece, Seen, heaviest};
use crate::instances::Instances;
use crate::lanes::LaneStates;
use crate::thresholds::bottleneck::WORTHWHILE_GAIN;

/// A graph of more nodes is not kept, but made again for each question.
const NODES_KEPT: usize = 1 << 21;

/// What figures about waiting rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Of those left as they are, whoever would then have most of the critical path: the first of its instances.
    pub next: Option<Lane>,
}

pub struct Blame {
    path: CriticalPath,
    pieces: Option<Vec<Piece>>,
    pace: Option<Speed>,
    /// The speed that the user says the run was meant to keep.
    told_speed: Option<Speed>,
}

/// `is_wanted` is told of each stretch of records read; once it says no, the rest is left out.
fn for_each_piece(
    recording: &Recording,
    speed: Option<Speed>,
    is_wanted: &dyn Fn(u64) -> bool,
    mut take: impl FnMut(Piece),
) {
    const STRIDE: usize = 1 << 16;
    let mut fold = speed.map_or_else(GraphFold::default, GraphFold::paced_at);
    let mut states = LaneStates::with_lanes(recording.names.lane_count());
    fold.learn(&recording.names);
    for (pos, record) in recording.iter().enumerate() {
        if pos % STRIDE == STRIDE - 1 && !is_wanted(STRIDE as u64) {
            break;
        }
        let step = states.fold(pos, &record);
        let seen = Seen { names: &recording.names, states: &states, step: step.as_ref() };
        if let Some(piece) = fold.fold(pos, &record, seen) {
            take(*piece);
        }
    }
    take(fold.into_rest());
}

impl Blame {
    /// `is_wanted` is told of each stretch of records read; once it says no, the result means nothing.
    pub fn of(recording: &Recording, is_wanted: &dyn Fn(u64) -> bool) -> Self {
        Self::paced_at(recording, None, is_wanted)
    }

    /// Like [`of`](Self::of), for a log that may have been meant to keep to real time at a speed.
    pub fn paced_at(recording: &Recording, told_speed: Option<Speed>, is_wanted: &dyn Fn(u64) -> bool) -> Self {
        let mut blame = Self { path: CriticalPath::default(), pieces: Some(Vec::new()), pace: None, told_speed };
        let mut nodes = 0;
        for_each_piece(recording, told_speed, is_wanted, |piece| {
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
        self.what_if_functions(recording, faster, &[])
    }

    /// Like [`what_if`](Self::what_if), with some functions made quicker too.
    pub fn what_if_functions(
        &self,
        recording: &Recording,
        faster: &[(Lane, f64)],
        functions: &[FasterFunction],
    ) -> Prediction {
        let mut rerun = Rerun::new(&recording.names, faster, functions);
        match &self.pieces {
            Some(pieces) => pieces.iter().for_each(|piece| rerun.add(piece)),
            None => for_each_piece(recording, self.told_speed, &|_| true, |piece| rerun.add(&piece)),
        }
        rerun.prediction()
    }
}

struct Rerun<'a> {
    names: &'a Names,
    functions: &'a [FasterFunction],
    /// By lane: all its work, and how much of that the functions save.
    work: Vec<(f64, f64)>,
    instances: Instances,
    scales: Vec<f64>,
    wall: Span,
    saved: Span,
    is_inferred: bool,
    own_times: OwnTimes,
    /// By the first lane of each set of instances: what those left as they are would have on the path.
    critical: Vec<Span>,
    ends: Vec<f64>,
}

impl<'a> Rerun<'a> {
    fn new(names: &'a Names, faster: &[(Lane, f64)], functions: &'a [FasterFunction]) -> Self {
        let lanes = names.lane_count();
        let mut scales = vec![1.0; lanes];
        for (lane, factor) in faster.iter().filter(|(lane, factor)| lane.index() < lanes && *factor > 0.0) {
            scales[lane.index()] = 1.0 / factor;
        }
        Self {
            names,
            functions,
            work: vec![(0.0, 0.0); lanes],
            instances: Instances::of(names),
            scales,
            wall: Span::ZERO,
            saved: Span::ZERO,
            is_inferred: false,
            own_times: OwnTimes::default(),
            critical: vec![Span::ZERO; lanes],
            ends: Vec::new(),
        }
    }

    fn add(&mut self, piece: &Piece) {
        let (graph, scales) = (&piece.graph, &self.scales);
        let by_function = FunctionScales::of(piece, self.functions, self.names);
        let scale = |node, lane: Lane| scales[lane.index()] * by_function.scale(node, lane);
        self.saved += graph.saving_by_node(ORIGIN..piece.end, scale, &mut self.ends);
        for (lane, saved) in by_function.saved {
            self.work[lane.index()].0 += piece.own_times.lanes.get(lane.index()).map_or(0.0, |own| own.work.0 as f64);
            self.work[lane.index()].1 += saved;
        }
        let (mut on_path, functions) = (Vec::new(), self.functions);
        let is_as_it_was = |lane: Lane| {
            scales[lane.index()] == 1.0 && functions.iter().all(|function| !function.lanes.contains(&lane))
        };
        heaviest(graph.path_after(piece.end, &self.ends), |lane| lane, &mut on_path);
        for (lane, length) in on_path.into_iter().filter(|(lane, _)| is_as_it_was(*lane)) {
            self.critical[self.instances.first_of(lane).index()] += length;
        }
        let mut both_paths = graph.path_to(piece.end).chain(graph.path_after(piece.end, &self.ends));
        self.is_inferred =
            self.is_inferred || piece.has_inferred_pacing() || both_paths.any(|leg| leg.evidence != Evidence::Stated);
        self.own_times.add(piece);
        self.wall = graph.wall(piece.end) - WallTime::ZERO;
    }

    fn prediction(&self) -> Prediction {
        let scale = |lane: Lane| {
            let (work, saved) = self.work[lane.index()];
            self.scales[lane.index()] * (1.0 - saved / work.max(1.0))
        };
        let (needed, slowest) = self.own_times.longest(scale);
        let predicted = (self.wall - self.saved).max(needed);
        let next = if predicted > self.wall - self.saved {
            Some(self.instances.first_of(slowest)).filter(|_| scale(slowest) == 1.0)
        } else {
            let most = self.instances.firsts().max_by_key(|lane| self.critical[lane.index()]);
            most.filter(|lane| self.critical[lane.index()] > predicted * WORTHWHILE_GAIN)
        };
        let basis = if self.is_inferred { Basis::Inferred } else { Basis::Observed };
        Prediction { wall: self.wall, predicted, basis, next }
    }
}

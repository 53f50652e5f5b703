//! Samples of the stack, joined to the work that they were taken in.

use std::collections::VecDeque;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Lane, Names, Word};
use rustc_hash::FxHashMap;

use super::Piece;
use super::graph::{Graph, Id, ORIGIN};
use crate::functions::frames;
use crate::thresholds::functions::SAMPLES_FOR_A_STEP;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub lane: Lane,
    pub wall: WallTime,
    pub stack: Word,
    pub takes: Span,
    /// The work that it lies in, or the origin if it lies in none.
    pub node: Id,
}

/// Gives each sample its node. They must be in the order of their wall times.
pub(super) fn join_to_work(samples: &mut [Sample], graph: &Graph) {
    let mut waiting: FxHashMap<Lane, VecDeque<&mut Sample>> = FxHashMap::default();
    samples.iter_mut().for_each(|sample| waiting.entry(sample.lane).or_default().push_back(sample));
    if waiting.is_empty() {
        return;
    }
    for (lane, leg) in graph.work() {
        let Some(own) = waiting.get_mut(&lane) else { continue };
        while let Some(sample) = own.pop_front_if(|sample| sample.wall <= leg.end.wall) {
            if leg.end.wall - sample.wall <= leg.length {
                sample.node = leg.id;
            }
        }
    }
}

/// One function made quicker, with all that it calls.
#[derive(Clone, Debug)]
pub struct FasterFunction {
    pub lanes: Vec<Lane>,
    /// `solve` also means `Grid.solve`.
    pub name: String,
    pub factor: f64,
}

impl FasterFunction {
    /// Whether a sample of this lane with this stack lies in the function.
    pub fn covers(&self, lane: Lane, stack: &str) -> bool {
        self.lanes.contains(&lane) && frames(stack).any(|frame| frame.is_called(&self.name))
    }
}

#[derive(Clone, Copy, Default)]
struct Sampled {
    count: usize,
    all: f64,
    saved: f64,
}

impl Sampled {
    /// What is left of work of this length. Whatever part of it no sample covers stays as it is.
    fn scale(&self, length: Span) -> f64 {
        1.0 - self.saved / self.all.max(length.0 as f64).max(1.0)
    }
}

/// What quicker functions leave of the work in one piece.
///
/// A step with several samples has a share of its own. A short one has a sample only by chance, so all of a lane's
/// short steps share theirs.
#[derive(Default)]
pub(super) struct FunctionScales {
    long_steps: FxHashMap<Id, f64>,
    short_steps: FxHashMap<Lane, f64>,
    /// By lane, how much work that saves, on the path or off it.
    pub saved: FxHashMap<Lane, f64>,
}

impl FunctionScales {
    pub fn of(piece: &Piece, functions: &[FasterFunction], names: &Names) -> Self {
        let mut scales = Self::default();
        if functions.is_empty() {
            return scales;
        }
        let (mut left_of_stack, mut by_node) = (FxHashMap::default(), FxHashMap::<Id, Sampled>::default());
        for Sample { lane, stack, takes, node, .. } in piece.samples.iter().filter(|sample| sample.node != ORIGIN) {
            let left: f64 = *left_of_stack.entry((*lane, *stack)).or_insert_with(|| {
                let around = functions.iter().filter(|function| function.covers(*lane, names.word(*stack)));
                around.map(|function| 1.0 / function.factor).product::<f64>()
            });
            let sampled = by_node.entry(*node).or_default();
            sampled.count += 1;
            sampled.all += takes.0 as f64;
            sampled.saved += takes.0 as f64 * (1.0 - left);
        }
        let mut short: FxHashMap<Lane, (Sampled, Span)> = FxHashMap::default();
        for (lane, leg) in piece.graph.work() {
            let sampled = by_node.get(&leg.id).copied().unwrap_or_default();
            if sampled.count >= SAMPLES_FOR_A_STEP {
                scales.long_steps.insert(leg.id, sampled.scale(leg.length));
                *scales.saved.entry(lane).or_default() += leg.length.0 as f64 * (1.0 - sampled.scale(leg.length));
            } else {
                let (pooled, length) = short.entry(lane).or_default();
                pooled.all += sampled.all;
                pooled.saved += sampled.saved;
                *length += leg.length;
            }
        }
        for (lane, (pooled, length)) in short {
            scales.short_steps.insert(lane, pooled.scale(length));
            *scales.saved.entry(lane).or_default() += length.0 as f64 * (1.0 - pooled.scale(length));
        }
        scales
    }

    #[inline]
    pub fn scale(&self, node: Id, lane: Lane) -> f64 {
        self.long_steps.get(&node).or_else(|| self.short_steps.get(&lane)).copied().unwrap_or(1.0)
    }
}

//! Samples merged into a tree of calls, as a flame graph draws it.

use std::collections::BTreeMap;
use std::ops::Range;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Kind, Lane, Pos, Record, RecordView, Trace, Word};

use super::{Frame, frames, place};
use crate::{CriticalPath, Instances, Part, Scope};

/// A function as it was reached by one chain of calls, or at depth 0, a participant with all its instances,
/// or the time between steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: String,
    /// `model.py:12`, or as much of that as is known.
    pub place: String,
    /// The first of the instances whose call it is.
    pub lane: Lane,
    pub depth: usize,
    /// Where it begins when calls are laid end to end, each above its caller.
    pub start: Span,
    pub total: Span,
    /// Without the calls that it made.
    pub own: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallTree {
    /// Each comes just before those that it made, which are in the order of their names.
    pub calls: Vec<Call>,
    pub total: Span,
}

impl CallTree {
    /// Of the samples in a scope. With a path, only of those that the run waited for.
    pub fn of(trace: &Trace, scope: &Scope, path: Option<&CriticalPath>) -> Self {
        let is_wanted = |sample: &Record| {
            let at = |path: &CriticalPath| path.between(WallTime(sample.wall.0 - 1), sample.wall).next();
            // Between steps, the run waits for nothing else.
            sample.lane == Lane::CLOCK
                || path.is_none_or(|path| at(path).is_some_and(|stretch| stretch.part == Part::Work(sample.lane)))
        };
        let samples = trace.names.participants().chain([Lane::CLOCK]).flat_map(|lane| {
            let range = trace.lane_range(lane, scope.axis, *scope.range.start(), *scope.range.end());
            samples_in(trace, lane, range)
        });
        Self::of_samples(trace, samples.filter(is_wanted))
    }

    /// Of the step that this record begins: a grant, a call, or for a script's work between calls, a return.
    pub fn of_step(trace: &Trace, pos: Pos) -> Self {
        let first = trace.get(pos);
        let lane = if first.kind == Kind::Return { first.peer } else { first.lane };
        let ends_it = |record: &Record| match record.kind {
            Kind::Request | Kind::Return | Kind::Leave => record.lane == lane,
            Kind::Call | Kind::Hold => first.kind == Kind::Return && record.peer == lane,
            _ => false,
        };
        let length = trace.iter_range(pos + 1..trace.len()).take_while(|record| !ends_it(record)).count();
        Self::of_samples(trace, samples_in(trace, lane, pos..pos + 1 + length))
    }

    fn of_samples(trace: &Trace, samples: impl Iterator<Item = Record>) -> Self {
        let (names, instances) = (&trace.names, Instances::of(&trace.names));
        let mut by_word: BTreeMap<(Lane, Word), Span> = BTreeMap::new();
        for sample in samples {
            if let RecordView::Sample { stack, takes } = sample.view() {
                *by_word.entry((instances.first_of(sample.lane), stack)).or_default() += takes.max(Span::ZERO);
            }
        }
        let stack_of = |((lane, stack), time): ((Lane, Word), Span)| {
            let name = if lane == Lane::CLOCK { "between steps" } else { instances.name(names, lane) };
            let root = Frame { name, file: "", line: None };
            (lane, std::iter::once(root).chain(frames(names.word(stack))).collect::<Vec<_>>(), time)
        };
        let mut stacks: Vec<_> = by_word.into_iter().filter(|(_, time)| *time > Span::ZERO).map(stack_of).collect();
        stacks.sort_unstable();
        let mut tree = Self::default();
        // The calls of the last stack. In sorted order, the next can share only a beginning with it.
        let mut open: Vec<(Frame<'_>, usize)> = Vec::new();
        for (lane, stack, time) in stacks {
            open.truncate(open.iter().zip(&stack).take_while(|((known, _), frame)| known == *frame).count());
            for frame in &stack[open.len()..] {
                let (name, place) = (frame.name.to_owned(), place(frame.file, frame.line));
                let (depth, start) = (open.len(), tree.total);
                open.push((*frame, tree.calls.len()));
                tree.calls.push(Call { name, place, lane, depth, start, total: Span::ZERO, own: Span::ZERO });
            }
            open.iter().for_each(|(_, index)| tree.calls[*index].total += time);
            open.last().into_iter().for_each(|(_, index)| tree.calls[*index].own += time);
            tree.total += time;
        }
        tree
    }

    /// Each chain of calls that has time of its own, from the participant inwards, with that time.
    pub fn stacks(&self) -> impl Iterator<Item = (Vec<&Call>, Span)> {
        let mut chain = Vec::new();
        self.calls.iter().filter_map(move |call| {
            chain.truncate(call.depth);
            chain.push(call);
            (call.own > Span::ZERO).then(|| (chain.clone(), call.own))
        })
    }
}

fn samples_in(trace: &Trace, lane: Lane, range: Range<Pos>) -> impl Iterator<Item = Record> {
    trace.find(lane, range, Kind::Sample).map(|(_, sample)| sample)
}

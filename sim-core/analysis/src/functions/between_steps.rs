//! Where the time goes in which no participant is at work, from the samples that are on the clock's lane.

use std::collections::BTreeMap;

use clockscope_trace::time::Span;
use clockscope_trace::{Names, Word};

use super::{Frame, frames, place};
use crate::thresholds::MOST;
use crate::thresholds::functions::{LEAST_BETWEEN_STEPS, LEAST_COVERED};

/// The innermost function that has most of that time, with all that it calls. It is often the library's own.
pub(crate) struct BetweenSteps {
    pub name: String,
    pub place: String,
    /// The nearest function in another file through which most of that came, with its place.
    pub caller: Option<(String, String)>,
    /// Of the time that was sampled.
    pub percent: i64,
}

impl BetweenSteps {
    /// `whole` is the time that the samples were drawn from.
    pub fn of(stacks: impl Iterator<Item = (Word, Span)>, whole: Span, names: &Names) -> Option<Self> {
        let mut stacks: Vec<(Vec<Frame<'_>>, Span)> =
            stacks.map(|(stack, time)| (frames(names.word(stack)).collect(), time)).collect();
        let sampled = stacks.iter().fold(Span::ZERO, |sum, (_, time)| sum + *time);
        if sampled < whole * LEAST_COVERED || sampled < LEAST_BETWEEN_STEPS {
            return None;
        }
        // Follows the calls inwards for as long as one has most of the samples.
        let mut chain: Vec<(Frame<'_>, Span)> = Vec::new();
        loop {
            let mut callees: BTreeMap<Frame<'_>, Span> = BTreeMap::new();
            for (frame, time) in stacks.iter().filter_map(|(frames, time)| Some((*frames.get(chain.len())?, *time))) {
                *callees.entry(frame).or_default() += time;
            }
            let Some((frame, time)) = callees.into_iter().find(|(_, time)| *time > sampled * MOST) else { break };
            stacks.retain(|(frames, _)| frames.get(chain.len()) == Some(&frame));
            chain.push((frame, time));
        }
        // Such as `<listcomp>`, which is part of the function around it.
        chain.retain(|(frame, _)| !frame.name.starts_with('<'));
        let (frame, time) = chain.pop()?;
        let caller = chain.iter().rev().map(|(caller, _)| caller).find(|caller| caller.file != frame.file);
        Some(Self {
            name: frame.name.to_owned(),
            place: place(frame.file, frame.line),
            caller: caller.map(|caller| (caller.name.to_owned(), place(caller.file, caller.line))),
            percent: time.percent_of(sampled),
        })
    }
}

//! Waits that no rule explains, and that end with another lane's step again and again.
//!
//! There are two readings of such a pair. If the one that waits is never granted a time more than some lookahead beyond
//! what the other has asked for, and its waits end just when that bound moves, the order says what each grant needs.
//! Otherwise only the timing does, and only for the grants that did wait.

use std::collections::BTreeMap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, WallTime};

use super::graph::Evidence;
use super::needs::{Need, Needs, reach_after};
use super::turns::{Turns, What};
use crate::thresholds::graph::{
    CONVINCING_GRANTS, LOOKAHEAD_AGREES, PAIRS_TRIED, PROMPT_SHARE, WAITS_ENDED_BY_ANYONE, WAITS_ENDED_BY_ONE,
};

/// A lane's step that has just ended.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub lane: Lane,
    /// The time of the step.
    pub time: SimTime,
    pub wall: WallTime,
    pub length: Span,
}

impl Stop {
    /// Whether a wait came to its end on the heels of this step.
    pub fn ends_wait(&self, from: WallTime, to: WallTime) -> bool {
        self.wall > from && to - self.wall <= (to - from).min(self.length) * PROMPT_SHARE
    }
}

/// What a first pass over the turns saw.
#[derive(Default)]
pub(super) struct HiddenWaits {
    /// How often each lane waited with nothing to explain it, and how often another's step then ended the wait.
    unexplained: BTreeMap<Lane, (u32, u32)>,
    /// By the one that waited, and the one whose step ended.
    pairs: BTreeMap<(Lane, Lane), Pair>,
}

#[derive(Default)]
struct Pair {
    unexplained: u32,
    /// For each wait that ended so, how far the time granted lay beyond the time of the other's step.
    leads: Vec<Span>,
}

impl HiddenWaits {
    /// A wait of `lane` for `time`, which `stop` ended if there is one.
    pub fn note(&mut self, lane: Lane, time: SimTime, stop: Option<Stop>, is_explained: bool) {
        if !is_explained {
            let (waits, ended) = self.unexplained.entry(lane).or_default();
            *waits += 1;
            *ended += u32::from(stop.is_some());
        }
        if let Some(stop) = stop {
            let pair = self.pairs.entry((lane, stop.lane)).or_default();
            pair.unexplained += u32::from(!is_explained);
            pair.leads.push(time - stop.time);
        }
    }

    /// Adds what they show to `needs`. Returns whether there was anything.
    pub fn explain(self, turns: &Turns, needs: &mut Needs) -> bool {
        let is_stated = |lane: Lane, on: Lane| turns.stated.depends.get(&lane).is_some_and(|all| all.contains(&on));
        let is_hidden = |lane: Lane, pair: &Pair| {
            let (waits, ended) = self.unexplained.get(&lane).copied().unwrap_or_default();
            pair.unexplained >= CONVINCING_GRANTS
                && WAITS_ENDED_BY_ANYONE.is_reached(ended, waits)
                && WAITS_ENDED_BY_ONE.is_reached(pair.unexplained, waits)
        };
        let mut suspects: Vec<_> = self.pairs.iter().collect();
        suspects.retain(|((lane, on), pair)| {
            is_hidden(*lane, pair) || is_stated(*lane, *on) && pair.leads.len() >= CONVINCING_GRANTS as usize
        });
        if suspects.is_empty() {
            return false;
        }
        suspects.sort_by_key(|(_, pair)| std::cmp::Reverse((pair.unexplained, pair.leads.len())));
        suspects.truncate(PAIRS_TRIED);
        let furthest = furthest_ahead(turns, suspects.iter().map(|(lanes, _)| **lanes));
        let mut found = false;
        for (&(lane, on), pair) in suspects {
            let lookahead = furthest[lane.index()].iter().find(|(other, _)| *other == on).map(|(_, most)| *most);
            let lookahead = lookahead.filter(|lookahead| {
                let agreeing = pair.leads.iter().filter(|lead| *lead > lookahead).count();
                let is_news = *lookahead > Span::ZERO || !is_stated(lane, on);
                is_news && LOOKAHEAD_AGREES.is_reached(agreeing as u32, pair.leads.len() as u32)
            });
            let own = &mut needs.of[lane.index()];
            if let Some(lookahead) = lookahead {
                own.retain(|need| need.on != on);
                own.push(Need { on, goes_after: false, lookahead, evidence: Evidence::Order, was_hidden: true });
            } else if is_hidden(lane, pair) {
                own.push(Need {
                    on,
                    goes_after: false,
                    lookahead: Span::ZERO,
                    evidence: Evidence::Timing,
                    was_hidden: true,
                });
            } else {
                continue;
            }
            found = true;
        }
        found
    }
}

/// For each pair, by its first lane: the most by which that was granted a time beyond what the second had asked for.
fn furthest_ahead(turns: &Turns, pairs: impl Iterator<Item = (Lane, Lane)>) -> Vec<Vec<(Lane, Span)>> {
    let mut furthest = vec![Vec::new(); turns.lanes];
    pairs.for_each(|(lane, on)| furthest[lane.index()].push((on, Span::ZERO)));
    let mut reaches = vec![SimTime::MAX; turns.lanes];
    for turn in &turns.list {
        if turn.what == What::Grant {
            for (on, most) in &mut furthest[turn.lane.index()] {
                *most = (turn.time - reaches[on.index()]).max(*most);
            }
        }
        if let Some(reach) = reach_after(turn) {
            reaches[turn.lane.index()] = reach;
        }
    }
    furthest
}

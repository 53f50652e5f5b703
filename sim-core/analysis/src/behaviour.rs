//! What a hunt compares between runs: the order of events, not their times.

use std::collections::BTreeSet;

use clockscope_trace::time::Span;
use clockscope_trace::words::count;
use clockscope_trace::{Flags, Kind, Lane, Names, Outcome, Record, Word, outcome_of};

/// Beyond this many events, a participant's order is no longer followed.
const EVENTS_KEPT: usize = 1 << 20;

/// Comparable only between runs of one scenario, whose names have the same numbers.
#[derive(Clone, Debug, Default)]
pub struct Behaviour {
    pub outcome: Outcome,
    pub extensions: u64,
    pub wall: Span,
    /// Whether it ended as it should and met every expectation.
    pub passed: bool,
    /// Each expectation, and whether it was met.
    verdicts: Vec<(String, bool)>,
    /// By lane.
    orders: Vec<Vec<Word>>,
    /// Whether its `until` ended it, so that it might have had more events.
    cut_short: bool,
}

impl Behaviour {
    pub fn fold(&mut self, records: &[Record], names: &Names) {
        self.orders.resize_with(names.lane_count(), Vec::new);
        for record in records {
            match record.kind {
                Kind::Event if self.orders[record.lane.index()].len() < EVENTS_KEPT => {
                    self.orders[record.lane.index()].push(record.name)
                }
                Kind::Extend => self.extensions += 1,
                Kind::Expect => self.verdicts.push((names.word(record.name).to_owned(), !record.is(Flags::FAILED))),
                Kind::End => {
                    (self.outcome, self.wall) = (outcome_of(record), Span(record.wall.0));
                    self.passed = !record.is(Flags::FAILED) && self.verdicts.iter().all(|verdict| verdict.1);
                    self.cut_short = record.is(Flags::OUT_OF_TIME) || self.outcome == Outcome::Limit;
                }
                _ => {}
            }
        }
    }

    /// The first expectation that failed, or else the outcome, if the run did not pass.
    pub fn failure(&self) -> Option<String> {
        let expectation = self.verdicts.iter().find(|verdict| !verdict.1).map(|(claim, _)| format!("expected {claim}"));
        (!self.passed).then(|| expectation.unwrap_or_else(|| format!("it ends as {}", self.outcome)))
    }

    /// What is different in `next`, in words; `None` if times have merely slid.
    pub fn change_to(&self, next: &Self, names: &Names) -> Option<String> {
        let mut changes = Vec::new();
        if self.outcome != next.outcome {
            changes.push(format!("the run ends as {} instead of {}", next.outcome, self.outcome));
        }
        for ((_, was_met), (claim, is_met)) in self.verdicts.iter().zip(&next.verdicts) {
            if was_met != is_met {
                changes.push(format!(
                    "the expectation of {claim} {}",
                    if *is_met { "starts to hold" } else { "starts to fail" }
                ));
            }
        }
        if self.extensions != next.extensions {
            changes.push(format!("{} instead of {}", count(next.extensions, "extension"), self.extensions));
        }
        changes.extend(names.participants().find_map(|lane| self.reordering(next, lane, names)));
        (!changes.is_empty()).then(|| changes.join("; "))
    }

    fn reordering(&self, next: &Self, lane: Lane, names: &Names) -> Option<String> {
        let (old, new) = (self.orders.get(lane.index())?, next.orders.get(lane.index())?);
        let shared = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let who = names.lane(lane);
        // One more round of the same events, fitted in before `until`, is only a slide.
        let only_repeats = |shorter: &Self, longer: &[Word]| {
            let seen: BTreeSet<&Word> = longer[..shared].iter().collect();
            shorter.cut_short && longer[shared..].iter().all(|event| seen.contains(event))
        };
        match (old.get(shared), new.get(shared)) {
            (Some(old), Some(new)) => {
                Some(format!("{who} runs {} where it ran {}", names.word(*new), names.word(*old)))
            }
            (Some(lost), None) if !only_repeats(next, old) => {
                Some(format!("{who} stops after {}, before {}", count(shared as u64, "event"), names.word(*lost)))
            }
            (None, Some(gained)) if !only_repeats(self, new) => {
                Some(format!("{who} goes on to {} after {}", names.word(*gained), count(shared as u64, "event")))
            }
            _ => None,
        }
    }
}

//! Watches a run for its scenario's `expect`. The verdicts become records, so that a saved
//! session keeps them.

use rustc_hash::FxHashMap;

use crate::scenario::{EventName, Expectation, Place};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::times;
use clockscope_trace::{Flags, Lane, Names, Outcome, Pos, Word};

/// Something that happened, ordered by simulated time and then by position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    at: SimTime,
    record: Pos,
    who: Lane,
}

struct Counter {
    event: EventName,
    count: u64,
    first: Option<Sighting>,
    /// The occurrence nearest to `aim`.
    nearest: Option<Sighting>,
    aim: SimTime,
}

/// The largest of something seen so far.
#[derive(Clone, Copy, Default)]
struct Worst {
    amount: Span,
    who: Lane,
    name: Word,
    record: Option<Pos>,
}

impl Worst {
    fn consider(&mut self, amount: Span, who: Lane, name: Word, record: Pos) {
        if amount > self.amount {
            *self = Self { amount, who, name, record: Some(record) };
        }
    }
}

/// Numbers are indexes into [`Watch::counters`].
enum Claim {
    Before(usize, usize),
    Happens(usize),
    Count(usize, u64),
    At(usize),
    Ends(Outcome),
    MaxDrift(Span),
    MaxLag(Span),
    MaxMessageAge(Span),
}

#[derive(Default)]
pub(super) struct Watch {
    claims: Vec<Claim>,
    counters: Vec<Counter>,
    drifts: FxHashMap<Lane, Span>,
    drift: Worst,
    lag: Worst,
    age: Worst,
}

pub(super) struct Verdict {
    pub claim: String,
    pub found: String,
    pub who: Lane,
    pub record: Option<Pos>,
    pub flags: Flags,
}

impl Watch {
    pub fn new(expectations: &[Expectation], mut resolve: impl FnMut(&Place) -> Span) -> Self {
        let mut counters = Vec::new();
        let mut counter = |event: &EventName, aim: Span| {
            counters.push(Counter { event: *event, count: 0, first: None, nearest: None, aim: SimTime(aim.0) });
            counters.len() - 1
        };
        let claims = expectations.iter().map(|expectation| match expectation {
            Expectation::Before(first, second) => {
                Claim::Before(counter(first, Span::ZERO), counter(second, Span::ZERO))
            }
            Expectation::Happens(event) => Claim::Happens(counter(event, Span::ZERO)),
            Expectation::Never(event) => Claim::Count(counter(event, Span::ZERO), 0),
            Expectation::Count(event, count) => Claim::Count(counter(event, Span::ZERO), *count),
            Expectation::At(event, time) => Claim::At(counter(event, resolve(time))),
            Expectation::Ends(outcome) => Claim::Ends(*outcome),
            Expectation::MaxDrift(limit) => Claim::MaxDrift(resolve(limit)),
            Expectation::MaxLag(limit) => Claim::MaxLag(resolve(limit)),
            Expectation::MaxMessageAge(limit) => Claim::MaxMessageAge(resolve(limit)),
        });
        Self { claims: claims.collect(), counters, ..Self::default() }
    }

    pub fn is_watching(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn event_ran(&mut self, who: Lane, name: Word, at: SimTime, lag: Span, record: Pos) {
        self.lag.consider(lag, who, name, record);
        let seen = Sighting { at, record, who };
        for counter in &mut self.counters {
            if counter.event.name == name && counter.event.lane.is_none_or(|lane| lane == who) {
                counter.count += 1;
                counter.first = counter.first.into_iter().chain([seen]).min();
                counter.nearest = counter
                    .nearest
                    .into_iter()
                    .chain([seen])
                    .min_by_key(|sighting| sighting.at.0.abs_diff(counter.aim.0));
            }
        }
    }

    pub fn extended(&mut self, who: Lane, by: Span, record: Pos) {
        let drift = self.drifts.entry(who).or_default();
        *drift += by;
        self.drift.consider(*drift, who, Word::NONE, record);
    }

    pub fn message_read(&mut self, who: Lane, name: Word, age: Span, record: Pos) {
        self.age.consider(age, who, name, record);
    }

    pub fn verdicts(&self, outcome: Outcome, names: &Names) -> Vec<Verdict> {
        self.claims.iter().map(|claim| self.verdict(claim, outcome, names)).collect()
    }

    fn verdict(&self, claim: &Claim, outcome: Outcome, names: &Names) -> Verdict {
        let label = |index: usize| {
            let EventName { lane, name } = self.counters[index].event;
            lane.map_or_else(
                || names.word(name).to_owned(),
                |lane| format!("{}/{}", names.lane(lane), names.word(name)),
            )
        };
        let on_event = |holds: bool, claim: String, found: String, index: usize, seen: Option<Sighting>| Verdict {
            claim,
            found,
            who: seen.map(|seen| seen.who).or(self.counters[index].event.lane).unwrap_or_default(),
            record: seen.map(|seen| seen.record),
            flags: Flags::FAILED.when(!holds),
        };
        let on_worst = |worst: Worst, limit: Span, claim: String, found: &dyn Fn(&str, &str) -> String| Verdict {
            claim,
            found: if worst.record.is_some() {
                found(names.lane(worst.who), names.word(worst.name))
            } else {
                "there was none".to_owned()
            },
            who: worst.who,
            record: worst.record,
            flags: Flags::FAILED.when(worst.amount > limit),
        };
        let ran = |index: usize, seen: Option<Sighting>| match seen {
            Some(seen) => format!("{} ran at {}", label(index), Span(seen.at.0).exact()),
            None => format!("{} never ran", label(index)),
        };
        match *claim {
            Claim::Before(a, b) => {
                let (first, second) = (self.counters[a].first, self.counters[b].first);
                let holds = first.is_some() && first < second;
                let found = match (first, second) {
                    (Some(_), Some(_)) if !holds => format!("{}, and only then {}", ran(b, second), ran(a, first)),
                    _ => format!("{}, and {}", ran(a, first), ran(b, second)),
                };
                on_event(holds, format!("{} before {}", label(a), label(b)), found, a, first.or(second))
            }
            Claim::Happens(index) => {
                let first = self.counters[index].first;
                on_event(first.is_some(), format!("{} to happen", label(index)), ran(index, first), index, first)
            }
            Claim::Count(index, wanted) => {
                let Counter { count, first, .. } = self.counters[index];
                let claim = if wanted == 0 {
                    format!("{} never to happen", label(index))
                } else {
                    format!("{} {}", label(index), times(wanted))
                };
                let found = first.map_or_else(
                    || ran(index, None),
                    |first| format!("it ran {}, first at {}", times(count), first.at),
                );
                on_event(count == wanted, claim, found, index, first)
            }
            Claim::At(index) => {
                let Counter { nearest, aim, .. } = self.counters[index];
                let holds = nearest.is_some_and(|nearest| nearest.at == aim);
                on_event(
                    holds,
                    format!("{} at {}", label(index), Span(aim.0).exact()),
                    ran(index, nearest),
                    index,
                    nearest,
                )
            }
            Claim::Ends(wanted) => Verdict {
                claim: format!("the run to end as {wanted}"),
                found: format!("it ended as {outcome}"),
                who: Lane::CLOCK,
                record: None,
                flags: Flags::OUTCOME | Flags::FAILED.when(outcome != wanted),
            },
            Claim::MaxDrift(limit) => on_worst(self.drift, limit, format!("drift of at most {limit}"), &|who, _| {
                format!("{who} drifted {}", self.drift.amount)
            }),
            Claim::MaxLag(limit) => on_worst(self.lag, limit, format!("lag of at most {limit}"), &|who, event| {
                format!("{who} ran {event} {} behind the real clock", self.lag.amount)
            }),
            Claim::MaxMessageAge(limit) => {
                on_worst(self.age, limit, format!("messages at most {limit} old"), &|who, message| {
                    format!("{who} read {message} when it was {} old", self.age.amount)
                })
            }
        }
    }
}

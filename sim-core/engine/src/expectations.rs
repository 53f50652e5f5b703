//! Watches a run for its scenario's `expect`. The verdicts become records, so that a saved
//! session keeps them.

use rustc_hash::FxHashMap;

use super::sightings::{Sighting, Sightings};
use crate::scenario::{EventName, Expectation, Place};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::times;
use clockscope_trace::{Flags, Lane, Names, Outcome, Pos, Word};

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

#[derive(Clone)]
enum Claim {
    Before(EventName, EventName),
    Happens(EventName),
    Count(EventName, u64),
    At(EventName, SimTime),
    Ends(Outcome),
    MaxDrift(Span),
    MaxLag(Span),
    MaxMessageAge(Span),
}

#[derive(Clone, Default)]
pub(super) struct Watch {
    claims: Vec<Claim>,
    events: FxHashMap<EventName, Sightings>,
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
        let mut aims: FxHashMap<EventName, Vec<SimTime>> = FxHashMap::default();
        let mut watched = |event: &EventName, aim: Option<SimTime>| {
            aims.entry(*event).or_default().extend(aim);
            *event
        };
        let claims = expectations.iter().map(|expectation| match expectation {
            Expectation::Before(first, second) => Claim::Before(watched(first, None), watched(second, None)),
            Expectation::Happens(event) => Claim::Happens(watched(event, None)),
            Expectation::Never(event) => Claim::Count(watched(event, None), 0),
            Expectation::Count(event, count) => Claim::Count(watched(event, None), *count),
            Expectation::At(event, time) => {
                let aim = SimTime(resolve(time).0);
                Claim::At(watched(event, Some(aim)), aim)
            }
            Expectation::Ends(outcome) => Claim::Ends(*outcome),
            Expectation::MaxDrift(limit) => Claim::MaxDrift(resolve(limit)),
            Expectation::MaxLag(limit) => Claim::MaxLag(resolve(limit)),
            Expectation::MaxMessageAge(limit) => Claim::MaxMessageAge(resolve(limit)),
        });
        let claims = claims.collect();
        let events = aims.into_iter().map(|(event, aims)| (event, Sightings::aiming_at(aims))).collect();
        Self { claims, events, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.claims.len() + self.drifts.len()
    }

    pub fn is_watching(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn event_ran(&mut self, who: Lane, name: Word, at: SimTime, lag: Span, record: Pos) {
        self.lag.consider(lag, who, name, record);
        for lane in [None, Some(who)] {
            if let Some(sightings) = self.events.get_mut(&EventName { lane, name }) {
                sightings.add(Sighting { at, record, who });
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
        let label = |event: EventName| match event.lane {
            Some(lane) => format!("{}/{}", names.lane(lane), names.word(event.name)),
            None => names.word(event.name).to_owned(),
        };
        let on_event = |holds: bool, claim: String, found: String, event: EventName, seen: Option<Sighting>| Verdict {
            claim,
            found,
            who: seen.map(|seen| seen.who).or(event.lane).unwrap_or_default(),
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
        let ran = |event: EventName, seen: Option<Sighting>| match seen {
            Some(seen) => format!("{} ran at {}", label(event), Span(seen.at.0).exact()),
            None => format!("{} never ran", label(event)),
        };
        match *claim {
            Claim::Before(a, b) => {
                let (first, second) = (self.events[&a].first, self.events[&b].first);
                let holds = first.is_some() && first < second;
                let found = match (first, second) {
                    (Some(_), Some(_)) if !holds => format!("{}, and only then {}", ran(b, second), ran(a, first)),
                    _ => format!("{}, and {}", ran(a, first), ran(b, second)),
                };
                on_event(holds, format!("{} before {}", label(a), label(b)), found, a, first.or(second))
            }
            Claim::Happens(event) => {
                let first = self.events[&event].first;
                on_event(first.is_some(), format!("{} to happen", label(event)), ran(event, first), event, first)
            }
            Claim::Count(event, wanted) => {
                let Sightings { count, first, .. } = self.events[&event];
                let claim = if wanted == 0 {
                    format!("{} never to happen", label(event))
                } else {
                    format!("{} {}", label(event), times(wanted))
                };
                let found = first.map_or_else(
                    || ran(event, None),
                    |first| format!("it ran {}, first at {}", times(count), first.at),
                );
                on_event(count == wanted, claim, found, event, first)
            }
            Claim::At(event, aim) => {
                let nearest = self.events[&event].nearest(aim);
                let holds = nearest.is_some_and(|nearest| nearest.at == aim);
                on_event(
                    holds,
                    format!("{} at {}", label(event), Span(aim.0).exact()),
                    ran(event, nearest),
                    event,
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

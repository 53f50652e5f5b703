//! Where two runs part in simulated behaviour. Wall time plays no part in it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diff_values::first_value_difference;
use crate::simulated_time;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Outcome, Pos, RecordView, Recording, Traits};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub who: Option<String>,
    /// The earlier of the two sides' simulated times.
    pub sim_ns: i64,
    /// In each run, the record at which they part, if it has one there.
    pub record_a: Option<Pos>,
    pub record_b: Option<Pos>,
    pub text: String,
}

#[derive(Clone, Copy)]
struct Step<'a> {
    kind: Kind,
    name: &'a str,
    at: SimTime,
    /// Of a message that is read.
    age: Span,
    pos: Pos,
}

#[derive(Clone, Copy)]
enum Aspect {
    Events,
    Grants,
    Extensions,
    Sends,
    Reads,
}

impl Aspect {
    /// Of two differences at one time, the one that comes first here is told.
    const ALL: [Self; 5] = [Self::Events, Self::Grants, Self::Extensions, Self::Sends, Self::Reads];
}

#[derive(Default)]
struct Steps<'a> {
    events: Vec<Step<'a>>,
    /// Under our own clock they depend on when messages come, and count only where a participant has no events.
    grants: Vec<Step<'a>>,
    extensions: Vec<Step<'a>>,
    sends: Vec<Step<'a>>,
    reads: Vec<Step<'a>>,
    now: Option<SimTime>,
    is_in_step: bool,
}

fn steps_by_participant<'a>(recording: &'a Recording, goes_on: &dyn Fn(u64) -> bool) -> BTreeMap<&'a str, Steps<'a>> {
    const STRIDE: usize = 1 << 16;
    let mut lanes: Vec<Steps<'_>> = std::iter::repeat_with(Steps::default).take(recording.names.lane_count()).collect();
    let master_clock = recording.traits().contains(Traits::MASTER_CLOCK);
    for (pos, record) in recording.iter().enumerate().take_while(|(pos, _)| pos % STRIDE != 0 || goes_on(STRIDE as u64))
    {
        let lane = &mut lanes[record.lane.index()];
        if record.kind == Kind::Grant && master_clock {
            lane.now = Some(record.sim);
        }
        match record.kind {
            Kind::Grant | Kind::Call => lane.is_in_step = true,
            Kind::Request | Kind::Return | Kind::Leave => lane.is_in_step = false,
            _ => {}
        }
        let step = Step {
            kind: record.kind,
            name: recording.names.word(record.name),
            at: lane.now.unwrap_or(record.stated()),
            age: Span::ZERO,
            pos,
        };
        match record.view() {
            RecordView::Event { .. } => lane.events.push(step),
            RecordView::Grant { .. } if (!master_clock || lane.events.is_empty()) && !record.is(Flags::INITIAL) => {
                lane.grants.push(step)
            }
            RecordView::Call { to_reach, .. } => lane.grants.push(Step { at: to_reach, ..step }),
            RecordView::Extend { .. } => lane.extensions.push(step),
            RecordView::Send { .. } => lane.sends.push(step),
            RecordView::Recv { sent, .. } => lane.reads.push(Step { age: step.at - sent, ..step }),
            RecordView::Read { written, .. } if !record.is(Flags::INFERRED) => {
                lane.reads.push(Step { kind: Kind::Recv, age: step.at - written, ..step });
            }
            _ => {}
        }
    }
    // The order of the messages at one instant is often chance.
    for messages in lanes.iter_mut().flat_map(|lane| [&mut lane.sends, &mut lane.reads]) {
        messages.sort_by_key(|message| (message.at, message.name, message.age));
    }
    recording.names.participant_names().zip(lanes.into_iter().skip(1)).collect()
}

/// The earliest difference of any kind. `labels` name the two runs in the text. With `may_go_on`, what a paused run has not reached yet
/// is no difference.
/// `is_wanted` is told of each stretch of records read; once it says no, the result means nothing.
pub fn first_difference(
    a: &Recording,
    b: &Recording,
    labels: [&str; 2],
    may_go_on: bool,
    is_wanted: &dyn Fn(u64) -> bool,
) -> Option<Difference> {
    parting_of([a, b], labels, [a, b].map(|run| may_go_on && run.is_unfinished()), 0.0, is_wanted).or_else(|| {
        let outcomes = [a.outcome(), b.outcome()];
        (outcomes[0] != outcomes[1] && !outcomes.contains(&Outcome::Open)).then(|| Difference {
            who: None,
            sim_ns: reached(a).min(reached(b)).0,
            record_a: a.len().checked_sub(1),
            record_b: b.len().checked_sub(1),
            text: format!("{} ends as {}, but {} as {}.", labels[0], outcomes[0], labels[1], outcomes[1]),
        })
    })
}

fn reached(recording: &Recording) -> SimTime {
    recording.last().map_or(SimTime::ZERO, |last| last.sim)
}

/// The earliest difference in what the participants do, however the runs end.
pub(crate) fn parting_of(
    [a, b]: [&Recording; 2],
    labels: [&str; 2],
    may_go_on: [bool; 2],
    tolerance: f64,
    is_wanted: &dyn Fn(u64) -> bool,
) -> Option<Difference> {
    let (in_a, in_b, none) = (steps_by_participant(a, is_wanted), steps_by_participant(b, is_wanted), Steps::default());
    let everyone: BTreeSet<&str> = in_a.keys().chain(in_b.keys()).copied().collect();
    let is_settled = |difference: &Difference| {
        let mut sides = [(a, difference.record_a), (b, difference.record_b)].into_iter().zip(may_go_on);
        sides.all(|((run, record), may_go_on)| !may_go_on || record.is_some() || difference.sim_ns < reached(run).0)
    };
    let has = |traits| [a, b].map(|run| run.traits().contains(traits));
    let (are_foreign, counts_steps) = (has(Traits::MASTER_CLOCK) == [false; 2], has(Traits::COUNTS_STEPS) == [true; 2]);
    let earliest = |aspect: Aspect| {
        let differences = everyone.iter().filter_map(|who| {
            let (a, b) = (in_a.get(who).unwrap_or(&none), in_b.get(who).unwrap_or(&none));
            let (a, b) = match aspect {
                Aspect::Events => (&a.events, &b.events),
                Aspect::Grants if are_foreign || a.events.is_empty() && b.events.is_empty() => (&a.grants, &b.grants),
                Aspect::Grants => return None,
                Aspect::Extensions => (&a.extensions, &b.extensions),
                Aspect::Sends => (&a.sends, &b.sends),
                Aspect::Reads => (&a.reads, &b.reads),
            };
            parting(who, a, b, labels, counts_steps)
        });
        // Where several part at one time, whoever never came back from its last step is the cause.
        let is_back = |difference: &Difference| {
            let who = difference.who.as_deref().unwrap_or_default();
            let mut ended = [(&in_a, difference.record_a), (&in_b, difference.record_b)].into_iter();
            !ended.any(|(lanes, record)| record.is_none() && lanes.get(who).is_some_and(|lane| lane.is_in_step))
        };
        differences
            .filter(is_settled)
            .min_by_key(|difference| (difference.sim_ns, is_back(difference), difference.record_a))
    };
    let in_steps = Aspect::ALL.into_iter().filter_map(earliest).min_by_key(|difference| difference.sim_ns);
    let in_values = first_value_difference([a, b], labels, tolerance, &is_settled);
    // A value that only one run has goes with a step that only one has.
    let place = |difference: &Difference| difference.record_b.and(difference.record_a).unwrap_or(Pos::MAX);
    in_steps.into_iter().chain(in_values).min_by_key(|difference| (difference.sim_ns, place(difference)))
}

fn parting(who: &str, a: &[Step<'_>], b: &[Step<'_>], labels: [&str; 2], counts_steps: bool) -> Option<Difference> {
    let shared = a.iter().zip(b).take_while(|(a, b)| (a.name, a.at, a.age) == (b.name, b.at, b.age)).count();
    let (a, b) = (a.get(shared), b.get(shared));
    let doing = |step: &Step<'_>| {
        let at = if counts_steps { simulated_time(step.at, true) } else { Span(step.at.0).exact() };
        let name = if step.name.is_empty() { "a message" } else { step.name };
        match step.kind {
            Kind::Grant => format!("is granted {at}"),
            Kind::Call => format!("is called to reach {at}"),
            Kind::Send => format!("sends {name} at {at}"),
            Kind::Recv => format!("reads {name} at {at}, {} old", step.age),
            Kind::Extend => format!("extends {name} at {at}"),
            _ => format!("runs {} at {at}", if step.name.is_empty() { "an event" } else { name }),
        }
    };
    let text = match (a, b) {
        (Some(a), Some(b)) => format!("{who} {} in {}, but {} in {}.", doing(a), labels[0], doing(b), labels[1]),
        (Some(a), None) => format!("{who} {} in {}, but not in {}.", doing(a), labels[0], labels[1]),
        (None, b) => format!("{who} {} in {}, but not in {}.", doing(b?), labels[1], labels[0]),
    };
    Some(Difference {
        who: Some(who.to_owned()),
        sim_ns: a.into_iter().chain(b).map(|step| step.at).min()?.0,
        record_a: a.map(|step| step.pos),
        record_b: b.map(|step| step.pos),
        text,
    })
}

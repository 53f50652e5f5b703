//! Where two runs part in simulated behaviour. Wall time plays no part in it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diff_values::first_value_difference;
use crate::simulated_time;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record, RecordView, Recording, Traits};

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
    has_events: bool,
}

impl<'a> Steps<'a> {
    /// With whether their order at one instant is chance.
    fn each_aspect(&mut self) -> [(&mut Vec<Step<'a>>, bool); 5] {
        let Self { events, grants, extensions, sends, reads, .. } = self;
        [(events, false), (grants, false), (extensions, false), (sends, true), (reads, true)]
    }

    fn take(&mut self, pos: Pos, record: &Record, name: &'a str, master_clock: bool) {
        if record.kind == Kind::Grant && master_clock {
            self.now = Some(record.sim);
        }
        match record.kind {
            Kind::Grant | Kind::Call => self.is_in_step = true,
            Kind::Request | Kind::Return | Kind::Leave => self.is_in_step = false,
            Kind::Event => self.has_events = true,
            _ => {}
        }
        let step = Step { kind: record.kind, name, at: self.now.unwrap_or(record.stated()), age: Span::ZERO, pos };
        match record.view() {
            RecordView::Event { .. } => self.events.push(step),
            RecordView::Grant { .. } if (!master_clock || !self.has_events) && !record.is(Flags::INITIAL) => {
                self.grants.push(step)
            }
            RecordView::Call { to_reach, .. } => self.grants.push(Step { at: to_reach, ..step }),
            RecordView::Extend { .. } => self.extensions.push(step),
            RecordView::Send { .. } => self.sends.push(step),
            RecordView::Recv { sent, .. } => self.reads.push(Step { age: step.at - sent, ..step }),
            RecordView::Read { written, .. } if !record.is(Flags::INFERRED) => {
                self.reads.push(Step { kind: Kind::Recv, age: step.at - written, ..step });
            }
            _ => {}
        }
    }
}

impl Step<'_> {
    fn is_like(&self, other: &Self) -> bool {
        (self.name, self.at, self.age) == (other.name, other.at, other.age)
    }
}

/// Drops what two runs have in common, and all but the first of what they do not. `are_whole` says which can get no more.
fn trim(mut sides: [&mut Vec<Step<'_>>; 2], has_chance_order: bool, are_whole: [bool; 2]) {
    let settled = [0, 1].map(|side| {
        let steps = &mut *sides[side];
        if has_chance_order {
            steps.sort_by_key(|step| (step.at, step.name, step.age));
        }
        // More may come at the last instant, and sort before these.
        let last = steps.last().filter(|_| has_chance_order && !are_whole[side]).map(|last| last.at);
        last.map_or(steps.len(), |last| steps.partition_point(|step| step.at < last))
    });
    let pairs = sides[0][..settled[0]].iter().zip(&sides[1][..settled[1]]);
    let shared = pairs.take_while(|(a, b)| a.is_like(b)).count();
    let have_parted = [0, 1].into_iter().all(|side| settled[side] > shared || are_whole[side]);
    for steps in &mut sides {
        steps.drain(..shared);
        steps.truncate(if have_parted { 1 } else { usize::MAX });
    }
}

/// For each participant of either run, the first of its steps that the other run lacks.
///
/// The runs are read side by side, so memory goes by how far a lane of one is ahead, and not by their length.
fn unshared_steps<'a>(runs: [&'a Recording; 2], goes_on: &dyn Fn(u64) -> bool) -> BTreeMap<&'a str, [Steps<'a>; 2]> {
    const STRIDE: usize = 1 << 16;
    let everyone: BTreeSet<&str> = runs.iter().flat_map(|run| run.names.participant_names()).collect();
    let everyone = Vec::from_iter(everyone);
    let places =
        runs.map(|run| Vec::from_iter(run.names.participant_names().flat_map(|name| everyone.binary_search(&name))));
    let mut lanes: Vec<[Steps<'_>; 2]> = everyone.iter().map(|_| Default::default()).collect();
    let (mut read, mut reached) = ([0; 2], [SimTime::ZERO; 2]);
    while let Some(side) =
        (0..2).filter(|side| read[*side] < runs[*side].len()).min_by_key(|side| (reached[*side], read[*side]))
        && goes_on(STRIDE as u64)
    {
        let (run, stretch) = (runs[side], read[side]..runs[side].len().min(read[side] + STRIDE));
        let master_clock = run.traits().contains(Traits::MASTER_CLOCK);
        read[side] = stretch.end;
        for (pos, record) in stretch.clone().zip(run.iter_range(stretch)).filter(|(_, it)| it.lane != Lane::CLOCK) {
            lanes[places[side][record.lane.index() - 1]][side].take(
                pos,
                &record,
                run.names.word(record.name),
                master_clock,
            );
            reached[side] = reached[side].max(record.sim);
        }
        let are_whole = [0, 1].map(|side| read[side] == runs[side].len());
        for [a, b] in &mut lanes {
            for ((a, has_chance_order), (b, _)) in a.each_aspect().into_iter().zip(b.each_aspect()) {
                trim([a, b], has_chance_order, are_whole);
            }
        }
    }
    everyone.into_iter().zip(lanes).collect()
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
    let everyone = unshared_steps([a, b], is_wanted);
    let is_settled = |difference: &Difference| {
        let mut sides = [(a, difference.record_a), (b, difference.record_b)].into_iter().zip(may_go_on);
        sides.all(|((run, record), may_go_on)| !may_go_on || record.is_some() || difference.sim_ns < reached(run).0)
    };
    let has = |traits| [a, b].map(|run| run.traits().contains(traits));
    let (are_foreign, counts_steps) = (has(Traits::MASTER_CLOCK) == [false; 2], has(Traits::COUNTS_STEPS) == [true; 2]);
    let earliest = |aspect: Aspect| {
        let differences = everyone.iter().filter_map(|(who, [a, b])| {
            let (a, b) = match aspect {
                Aspect::Events => (&a.events, &b.events),
                Aspect::Grants if are_foreign || !a.has_events && !b.has_events => (&a.grants, &b.grants),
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
            let mut ended = everyone.get(who).into_iter().flatten().zip([difference.record_a, difference.record_b]);
            !ended.any(|(lane, record)| record.is_none() && lane.is_in_step)
        };
        differences
            .filter(is_settled)
            .min_by_key(|difference| (difference.sim_ns, is_back(difference), difference.record_a))
    };
    let in_steps = Aspect::ALL.into_iter().filter_map(earliest).min_by_key(|difference| difference.sim_ns);
    let in_values = is_wanted(0).then(|| first_value_difference([a, b], labels, tolerance, &is_settled)).flatten();
    // A value that only one run has goes with a step that only one has.
    let place = |difference: &Difference| difference.record_b.and(difference.record_a).unwrap_or(Pos::MAX);
    in_steps.into_iter().chain(in_values).min_by_key(|difference| (difference.sim_ns, place(difference)))
}

fn parting(who: &str, a: &[Step<'_>], b: &[Step<'_>], labels: [&str; 2], counts_steps: bool) -> Option<Difference> {
    let (a, b) = (a.first(), b.first());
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

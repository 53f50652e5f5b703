//! Why a record happened: a sentence in the user's names and numbers, and its chain of causes.

mod calls;
mod clock;
mod events;
mod flows;
mod phases;

use super::{describe, simulated_time};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Trace, Traits, Word, outcome_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Why {
    pub title: String,
    pub text: String,
    /// The nearest first.
    pub causes: Vec<Pos>,
}

const CHAIN: usize = 4;

/// The record being explained, and what its sentence is made from.
struct Subject<'a> {
    trace: &'a Trace,
    pos: Pos,
    record: Record,
    who: &'a str,
    peer: &'a str,
    name: &'a str,
    /// Records that the sentence speaks of, besides its own chain.
    cited: Vec<Pos>,
}

pub fn why(trace: &Trace, pos: Pos) -> Why {
    let record = trace.get(pos);
    let names = &trace.names;
    let mut subject = Subject {
        trace,
        pos,
        record,
        who: names.lane(record.lane),
        peer: names.lane(record.peer),
        name: names.word(record.name),
        cited: Vec::new(),
    };
    let (mut title, mut text) = match record.kind {
        Kind::Advance => subject.advance(),
        Kind::Grant => subject.grant(),
        Kind::Request | Kind::RequestSent => subject.request(),
        Kind::Event => subject.event(),
        Kind::Schedule => subject.schedule(),
        Kind::Send | Kind::Arrive | Kind::Recv => subject.message(),
        Kind::Require | Kind::Await | Kind::Awaited => subject.need(),
        Kind::Extend => subject.extension(),
        Kind::PhaseStart | Kind::Phase => subject.phase(),
        Kind::Ask | Kind::AskArrived | Kind::Answer | Kind::AnswerArrived => subject.ask(),
        Kind::Sync | Kind::Synced => subject.sync(),
        Kind::Call | Kind::Return => subject.call(),
        Kind::Value => subject.value(),
        Kind::Read => subject.read(),
        Kind::Claim | Kind::Give | Kind::Release => subject.claim(),
        Kind::Port | Kind::Trips | Kind::Config | Kind::Complaint => subject.wiring(),
        _ => subject.plain(),
    };
    if record.is(Flags::JUMP) {
        (title, text) = subject.jump();
    } else if record.is(Flags::DISPLACED) {
        text += &format!(" Its stated time is out of line with its lane, so it is drawn at {}.", record.sim);
    }
    if record.is(Flags::INFERRED) && record.kind == Kind::Read {
        text += " Its caller set it, and that output had the same value: the connection is inferred from that.";
    } else if record.is(Flags::INFERRED) {
        text += " The log does not state this: it is inferred.";
    }
    let mut causes = subject.cited;
    // Bookkeeping is passed over, unless it is the direct cause.
    let is_telling = |(index, pos): &(usize, Pos)| {
        *index == 0 || !matches!(trace.get(*pos).kind, Kind::Schedule | Kind::Recv | Kind::GrantArrived | Kind::Join)
    };
    let chain =
        std::iter::successors(record.cause, |pos| trace.get(*pos).cause).take(4 * CHAIN).enumerate().filter(is_telling);
    for (_, cause) in chain {
        if causes.len() < CHAIN && !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    Why { title, text, causes }
}

impl<'a> Subject<'a> {
    fn lane_name(&self, lane: Lane) -> &'a str {
        self.trace.names.lane(lane)
    }

    fn time(&self, since_start: Span) -> String {
        simulated_time(SimTime(since_start.0), self.has(Traits::COUNTS_STEPS))
    }

    fn has(&self, traits: Traits) -> bool {
        self.trace.traits().contains(traits)
    }

    /// A record's cause, if it is of this kind.
    fn cause_of(&self, record: &Record, kind: Kind) -> Option<(Pos, Record)> {
        record.cause.map(|pos| (pos, self.trace.get(pos))).filter(|(_, cause)| cause.kind == kind)
    }

    /// The subject if it is of this kind, else its cause if that is.
    fn opener(&self, kind: Kind) -> Option<(Pos, Record)> {
        if self.record.kind == kind { Some((self.pos, self.record)) } else { self.cause_of(&self.record, kind) }
    }

    fn effect(&self, lane: Lane, cause: Pos, kind: Kind) -> Option<(Pos, Record)> {
        self.trace.effects(lane, cause, kind).next()
    }

    fn plain(&self) -> (String, String) {
        let Self { who, name, record, .. } = self;
        let what = describe(record, &self.trace.names, self.trace.traits());
        let (at, span, failed) = (record.sim, record.span(), record.is(Flags::FAILED));
        match record.kind {
            Kind::Start => {
                ("The run begins".to_owned(), "Step forward, or click any mark, to see why it happened.".to_owned())
            }
            Kind::Setting => {
                let title = if record.is(Flags::INITIAL) {
                    format!("The run begins with {what}")
                } else {
                    format!("Changed at {at}: {what}")
                };
                (title, format!("From {at} on, the run has this setting: {what}."))
            }
            Kind::Slip => (
                format!("The real clock slips {span}"),
                format!(
                    "The clock reached {at} {span} late, so the real clock was set back by as much instead of catching up."
                ),
            ),
            Kind::Expect => (
                format!("Expectation {}", if failed { "failed" } else { "met" }),
                format!("Expected {name}; {}.", self.trace.names.word(record.note)),
            ),
            Kind::End => (
                format!("The run ends: {}", outcome_of(record)),
                if record.is(Flags::OUT_OF_TIME) {
                    format!("The clock reached {at}, and nothing else is due before the scenario ends.")
                } else {
                    format!("It ended at {at} because {name}.")
                },
            ),
            Kind::Join if span != Span::ZERO => (
                format!("{who} joins"),
                format!("{who} joined at {at}, which on its own clock was {}.", Span(at.0) + span),
            ),
            Kind::Depends if record.peer == Lane::CLOCK => (
                format!("{who} depends on no one"),
                format!("{who} can be granted a time whatever the others have asked for."),
            ),
            Kind::Depends => (
                format!("{who} depends on {}", self.peer),
                format!("{who} cannot be granted a time until {} has asked for it.", self.peer),
            ),
            Kind::Pace => {
                let whose = if record.lane == Lane::CLOCK { "the run" } else { who };
                (format!("Pacing for {whose}"), format!("From {at} on, {whose} is meant to keep to {what}."))
            }
            Kind::Hold if record.is(Flags::REAL) => (
                format!("{who} waits for the real clock"),
                format!(
                    "{who} was ready for its step at {} before that was due in real time, so Clockscope held it back.",
                    self.time(span)
                ),
            ),
            Kind::Hold => (
                format!("{who} is held at {}", self.time(span)),
                format!(
                    "Clockscope kept {who} from beginning this step: for a pause, a breakpoint or strict timing. That time is no one's work."
                ),
            ),
            Kind::Cpu | Kind::Preempted | Kind::Sample => {
                (format!("{who}'s step"), format!("This step of {who} spent {what}."))
            }
            Kind::Stack => (
                format!("Where {who} was"),
                format!("This is {who}'s stack, taken {} of wall time into the run.", Span(record.wall.0)),
            ),
            Kind::Join => {
                (format!("{who} joins"), format!("{who} joined at {at}. From here on the clock counts it in."))
            }
            Kind::Leave if failed => {
                let how = match self.trace.names.word(record.note) {
                    "" => String::new(),
                    note => format!(": {note}"),
                };
                (format!("{who} died"), format!("{who} went at {at} without leaving{how}."))
            }
            Kind::Leave if self.record.note != Word::NONE => (
                format!("{who} leaves"),
                format!("{who} left the run at {at}: {}.", self.trace.names.word(self.record.note)),
            ),
            Kind::Leave => {
                (format!("{who} leaves"), format!("{who} left the run at {at}. The clock no longer waits for it."))
            }
            Kind::Hang => (
                format!("{who} hangs"),
                format!("{who} fell silent at {at}, and never asks or answers again. Whoever needs it waits for ever."),
            ),
            Kind::GrantArrived => {
                let link =
                    self.cause_of(record, Kind::Grant).map(|(_, grant)| record.wall - grant.wall).unwrap_or_default();
                (
                    format!("The grant reaches {who}"),
                    format!("It spent {link} on the link, during which {who} already held the clock."),
                )
            }
            Kind::Work => (
                format!("{who} works for {span}"),
                format!(
                    "That is wall time. {who} holds the clock meanwhile, and its own time stays at {}.",
                    self.trace.now_at(record.lane, self.pos)
                ),
            ),
            Kind::Cancel => {
                (format!("{name} cancelled"), format!("{who} dropped the {name} that it had scheduled last, at {at}."))
            }
            Kind::Skip => (
                format!("{who} skips {what}"),
                format!("{who} was granted so late that more than one tick had passed. They run once, not once each."),
            ),
            _ => (name.to_string(), format!("The log has this line for {who} at {at}: {what}")),
        }
    }
}

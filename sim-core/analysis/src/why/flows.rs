//! Values, their reads, and claims on resources.

use super::Subject;
use crate::describe;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::list;
use clockscope_trace::{Flags, Kind};

/// A value's readers are looked for in so many lanes.
const LANES_SEARCHED: usize = 64;

impl Subject<'_> {
    pub(super) fn value(&mut self) -> (String, String) {
        let Self { who, name, record, .. } = *self;
        let (data, at) = (record.data(), self.time(Span(record.sim.0)));
        let title = if data.is_known() { format!("{name} is {data}") } else { format!("A value of {name}") };
        if record.is(Flags::MESSAGE) {
            let verb = if record.is(Flags::INPUT) { "read" } else { "sent" };
            return (title, format!("The message {name} that {who} {verb} at {at} carried {data}."));
        }
        if record.is(Flags::INPUT) {
            return (title, format!("{who} got {data} for its input {name} at {at}."));
        }
        let readers = self.trace.names.participants().filter(|lane| self.trace.lane_kinds(*lane).has(Kind::Read));
        let reads: Vec<_> =
            readers.take(LANES_SEARCHED).filter_map(|lane| self.effect(lane, self.pos, Kind::Read)).collect();
        let told: Vec<String> = reads
            .iter()
            .map(|(_, read)| format!("{} at {}", self.lane_name(read.lane), self.time(Span(read.sim.0))))
            .collect();
        self.cited.extend(reads.iter().take(2).map(|(pos, _)| *pos));
        let fate = match told.is_empty() {
            true => "No one was seen to read it.".to_owned(),
            false => format!("It was read by {}.", list(&told)),
        };
        (title, format!("{who} wrote {data} to {name} at {at}. {fate}"))
    }

    pub(super) fn read(&mut self) -> (String, String) {
        let Self { who, peer, name, record, .. } = *self;
        let data = self.cause_of(&record, Kind::Value).map(|(_, write)| write.data()).filter(|data| data.is_known());
        let what = data.map_or_else(|| "the value".to_owned(), |data| format!("{data}, the value"));
        let age = match record.sim - SimTime(record.value) {
            Span::ZERO => "at that same instant".to_owned(),
            age if age < Span::ZERO => format!("for {}, which lay ahead of it", self.time(record.span())),
            age => format!("at {}, so it was {age} old", self.time(record.span())),
        };
        let again = if record.is(Flags::AGAIN) { " It had read that one before: nothing newer had come." } else { "" };
        let at = self.time(Span(record.sim.0));
        (format!("{who} reads {name}"), format!("At {at} {who} got {what} that {peer} wrote {age}.{again}"))
    }

    pub(super) fn claim(&mut self) -> (String, String) {
        let Self { who, name, record, .. } = *self;
        let (sort, at) = (self.trace.names.word(record.note), record.sim);
        let made = self.cause_of(&record, Kind::Claim).map_or(at, |(_, claim)| claim.sim);
        match record.kind {
            Kind::Claim => {
                let given = self.effect(record.lane, self.pos, Kind::Give);
                self.cited.extend(given.map(|(pos, _)| pos));
                let fate = given.map_or("It was not met.".to_owned(), |(_, it)| format!("It was met at {}.", it.sim));
                (format!("{who}'s {sort} on {name}"), format!("{who} made this {sort} at {at}. {fate}"))
            }
            Kind::Give => {
                let idle = if record.is(Flags::IDLE) { " By then no process was waiting for it." } else { "" };
                let text = format!("{who} made this {sort} at {made}, and it was met {} later.{idle}", at - made);
                (format!("{name} meets {who}'s {sort}"), text)
            }
            _ => (
                format!("{who}'s {sort} on {name} ends"),
                format!("{who} made it at {made}, and it was given back or cancelled at {at}."),
            ),
        }
    }

    pub(super) fn wiring(&self) -> (String, String) {
        let what = describe(&self.record, &self.trace.names, self.trace.traits());
        let who = if self.record.lane.participant().is_some() { self.who } else { "the run" };
        match self.record.kind {
            Kind::Port => (format!("{} of {who}", self.name), format!("{who} has the {what}.")),
            Kind::Trips => (format!("Round trips by {who}"), format!("Since its last step, {who} made {what}.")),
            Kind::Config => (format!("How {who} is set up"), format!("The recording has this of {who}: {what}.")),
            _ => (
                "The library complains".to_owned(),
                format!("Of {who} it said: “{}”.", self.trace.names.word(self.record.note)),
            ),
        }
    }
}

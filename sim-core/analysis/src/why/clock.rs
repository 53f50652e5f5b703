//! Advances, grants and requests.

use super::Subject;
use crate::state::owner_at;
use clockscope_trace::time::Span;
use clockscope_trace::words::list;
use clockscope_trace::{Flags, Kind, Kinds, Lane, Record, Traits};

impl Subject<'_> {
    fn owner(&self) -> Option<&str> {
        owner_at(self.trace, self.pos).map(|lane| self.lane_name(lane))
    }

    /// Everyone who is granted the new time because they asked for it.
    fn tied_at_advance(&self) -> Vec<&str> {
        let after = (self.pos + 1..self.trace.len()).take(20_000).map(|pos| self.trace.get(pos));
        let grants = after.take_while(|record| !matches!(record.kind, Kind::Advance | Kind::Request));
        let asked_for_it = |grant: &Record| {
            let request = self.cause_of(grant, Kind::Request);
            grant.kind == Kind::Grant
                && request.is_some_and(|(at, asked)| at < self.pos && asked.time() == Some(grant.sim))
        };
        grants.filter(asked_for_it).map(|grant| self.lane_name(grant.lane)).collect()
    }

    pub(super) fn advance(&mut self) -> (String, String) {
        let (record, setter, to) = (self.record, self.peer, self.record.sim);
        let mut text = match record.peer.participant() {
            None if self.has(Traits::MASTER_CLOCK) => {
                "Someone joined, so the clock first moved toward the real clock.".to_owned()
            }
            None => format!("The clock moved to {to}."),
            Some(_) if self.owner().is_some() => {
                format!("{setter} owns the clock, so its request set it at once, without waiting for anyone.")
            }
            Some(_) if record.is(Flags::CHANGE) => {
                format!("{setter} waits for a change and no one asked for a time, so the clock moved by its idle step.")
            }
            Some(_) => match self.tied_at_advance() {
                tied if tied.len() > 1 => format!("{} tied for the earliest request, {to}.", list(&tied)),
                _ => format!("{setter}'s request for {to} was the earliest."),
            },
        };
        let previous = self.trace.find(Lane::CLOCK, 0..self.pos, Kind::Advance).next_back().map_or(0, |(pos, _)| pos);
        let last_to_ask = (previous..self.pos)
            .rev()
            .take(4096)
            .map(|pos| (pos, self.trace.get(pos)))
            .find(|(_, record)| matches!(record.kind, Kind::Request | Kind::Leave));
        if let Some((pos, last)) = last_to_ask.filter(|_| self.owner().is_none()) {
            let verb = if last.kind == Kind::Leave { "left the run" } else { "asked" };
            let waited = last.wall - self.trace.get(previous).wall;
            let after =
                if self.has(Traits::WALL) { format!(", {waited} of wall time into the step") } else { String::new() };
            text += &format!(" {} {verb} last{after}.", self.lane_name(last.lane));
            self.cited.extend(record.cause.filter(|request| *request != pos));
            self.cited.push(pos);
            if record.is(Flags::SLEPT) {
                text += &format!(" The clock then slept {} for the real clock.", record.wall - last.wall);
            }
        }
        if record.value > 0 {
            text += &format!(" By then it was {} behind the real clock.", record.span());
        }
        (format!("The clock advances to {to}"), text)
    }

    pub(super) fn grant(&mut self) -> (String, String) {
        let (record, who, time) = (self.record, self.who, self.record.stated());
        let request = self.cause_of(&record, Kind::Request);
        let mut text = match request.map(|(_, request)| (request, request.time())) {
            _ if record.is(Flags::INITIAL) => format!("{who} may now initialize, before simulated time begins."),
            Some((_, Some(asked))) if asked != time && !self.has(Traits::MASTER_CLOCK) => {
                format!("{who} had asked for {asked}.")
            }
            None if !self.has(Traits::MASTER_CLOCK) => format!("The log has no request of {who}'s that this answers."),
            None => format!("On joining, {who} gets the clock's present time."),
            Some(_) if record.is(Flags::WAKE) => {
                format!("A message came, and {who} was idle or wakes on messages, so it got the present time at once.")
            }
            Some((_, Some(asked))) if record.value > 0 => {
                let owner = self.owner().unwrap_or("the owner");
                format!(
                    "{who} asked for {asked}, but {owner} sets the clock without waiting, and its first value from there on was {time}: {} late.",
                    record.span()
                )
            }
            Some((_, Some(asked))) if asked == time => {
                format!("{who} asked for {asked}, and the clock has reached it.")
            }
            Some((request, _)) if request.is(Flags::CHANGE) => {
                format!("{who} waited for any change, and the clock has moved.")
            }
            Some(_) => format!("{who}'s wait is over."),
        };
        if self.has(Traits::WALL) {
            if let Some((_, request)) = request.filter(|(_, request)| request.wall < record.wall) {
                text += &format!(" It had waited {} of wall time.", record.wall - request.wall);
            }
            text += &match self
                .trace
                .find(record.lane, self.pos..self.trace.len(), Kinds::of(&[Kind::Request, Kind::Leave]))
                .next()
            {
                Some((_, next)) => format!(" It then held the clock for {}.", next.wall - record.wall),
                None => " It has not asked again.".to_owned(),
            };
        }
        if request.is_some() && !record.is(Flags::WAKE) {
            self.cited.extend(self.trace.find(Lane::CLOCK, 0..self.pos, Kind::Advance).next_back().map(|(pos, _)| pos));
        }
        (format!("{who} is granted the time {time}"), text)
    }

    pub(super) fn request(&mut self) -> (String, String) {
        let (record, who) = (self.record, self.who);
        let purpose =
            record.cause.map(|pos| self.trace.get(pos)).map(|cause| (cause.kind, self.trace.names.word(cause.name)));
        let (title, mut text) = match (record.time(), purpose) {
            (Some(time), _) if record.is(Flags::PAST) => (
                format!("{who} asks for the past"),
                format!("The clock never goes back, so it counts as a request for {time}."),
            ),
            (Some(time), purpose) => {
                let text = match purpose {
                    Some((_, name)) if record.is(Flags::EXTERNAL) => {
                        format!("{name} came from outside, and lowered its standing request.")
                    }
                    Some((Kind::Schedule, name)) => format!("Next in its queue is the event “{name}”."),
                    Some((_, name)) => format!("That is when it next checks its {name}."),
                    None => format!("It has nothing more to do before {time}."),
                };
                (format!("{who} asks for {time}"), text)
            }
            (None, _) if record.is(Flags::CHANGE) => {
                (format!("{who} waits for change"), "It will be granted as soon as the clock moves.".to_owned())
            }
            (None, _) if self.has(Traits::REQUESTED_TIMES) => (
                format!("{who} is idle"),
                "It has nothing to do, so it asks for no time. A message would wake it.".to_owned(),
            ),
            (None, _) => (format!("{who} starts to wait"), "This log does not say for which time.".to_owned()),
        };
        if let Some((_, grant)) = self
            .trace
            .find(record.lane, 0..self.pos, Kind::Grant)
            .next_back()
            .filter(|_| self.has(Traits::WALL) && !record.is(Flags::EXTERNAL))
        {
            let held = record.wall - grant.wall;
            if held > Span::ZERO {
                text += &format!(" It had held the clock for {held} of wall time.");
            }
        }
        if record.is(Flags::PAUSED) {
            text += " That is under-measured: the program kept working while the run was paused.";
        }
        (title, text)
    }
}

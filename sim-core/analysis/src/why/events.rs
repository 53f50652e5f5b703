//! Events, and the messages between participants.

use super::Subject;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Pos, Record, Traits};

impl Subject<'_> {
    pub(super) fn event(&mut self) -> (String, String) {
        let (record, who, name) = (self.record, self.who, self.name);
        let now = self.trace.now_at(record.lane, self.pos);
        let title = format!("{who} runs {name} at {now}");
        if let Some((_, read)) = self.cause_of(&record, Kind::Recv) {
            return (
                title,
                self.cause_of(&read, Kind::Send).map(|(pos, send)| self.journey(pos, &send)).unwrap_or_default(),
            );
        }
        let note = self.trace.names.word(record.note);
        let mut text = match self.cause_of(&record, Kind::Schedule) {
            Some((_, schedule)) => self.how_scheduled(&schedule),
            None if self.has(Traits::MASTER_CLOCK) => format!("{who} reported it."),
            None => format!("The log has it as: {name} {note}").trim_end().to_owned() + ".",
        };
        if let Some(stamp) = record.time().filter(|stamp| *stamp < now) {
            text += &format!(
                " It ran {} late, since {who} was not granted anything between {stamp} and {now}.",
                now - stamp
            );
            self.cited.extend(self.trace.find(record.lane, 0..self.pos, Kind::Grant).next_back().map(|(pos, _)| pos));
        }
        if record.is(Flags::OVERTAKEN) {
            text += &format!(" That let {note} run first. Stamped from simulated time, it would have gone ahead.");
        }
        (title, text)
    }

    pub(super) fn schedule(&mut self) -> (String, String) {
        (format!("{} is scheduled", self.name), self.how_scheduled(&self.record))
    }

    fn how_scheduled(&self, schedule: &Record) -> String {
        let stamp = Span(schedule.value);
        let source = schedule.cause.map(|pos| self.trace.get(pos));
        let by = match source.map(|source| (source, self.trace.names.word(source.name), source.is(Flags::FAILED))) {
            Some((Record { kind: Kind::Event, lane, .. }, name, _)) if lane != schedule.lane => {
                format!("{name} in {}", self.lane_name(lane))
            }
            Some((Record { kind: Kind::Event, .. }, name, _)) => format!("The handler of {name}"),
            Some((Record { kind: Kind::Phase, .. }, name, failed)) => {
                format!("The {} of {name}", if failed { "rejection" } else { "end" })
            }
            Some((Record { kind: Kind::Require | Kind::Awaited, peer, .. }, name, failed)) => {
                return format!(
                    "{name} from {} {}, so this followed at once.",
                    self.lane_name(peer),
                    if failed { "had not arrived" } else { "was there" }
                );
            }
            _ => "The start".to_owned(),
        };
        match schedule.flags {
            flags if flags.contains(Flags::EXTERNAL) => {
                let clock = if flags.contains(Flags::REAL) { "real" } else { "master" };
                format!("It came from another thread, and was stamped {stamp} by the {clock} clock.")
            }
            flags if flags.contains(Flags::TICK) => format!("It is periodic, and this tick is for {stamp}."),
            flags if flags.contains(Flags::CHANGE) => {
                format!("{by} asked for it at {}, for when the clock next moved.", schedule.sim)
            }
            flags if flags.contains(Flags::REAL) => {
                format!("{by} scheduled it at {}, but by the real clock, which stamped it {stamp}.", schedule.sim)
            }
            flags if flags.contains(Flags::PAST) => {
                format!("{by} scheduled it for a time already gone, so it was stamped {stamp}.")
            }
            _ => format!("{by} scheduled it at {}, for {stamp}.", schedule.sim),
        }
    }

    pub(super) fn message(&mut self) -> (String, String) {
        match self.opener(Kind::Send) {
            Some((pos, send)) => (
                format!("{} from {} to {}", self.name, self.lane_name(send.lane), self.lane_name(send.peer)),
                self.journey(pos, &send),
            ),
            None => (
                format!("{} reads {}", self.who, self.name),
                format!(
                    "It was sent at {}, and read at {}.",
                    self.record.span(),
                    self.trace.now_at(self.record.lane, self.pos)
                ),
            ),
        }
    }

    /// When a message was sent, arrived and was read, and the rule that held it.
    fn journey(&mut self, sent_at: Pos, send: &Record) -> String {
        let (sender, receiver, sent) = (self.lane_name(send.lane), self.lane_name(send.peer), SimTime(send.value));
        let arrival = if send.is(Flags::DELAYED) {
            self.effect(send.peer, sent_at, Kind::Arrive).map(|(_, arrive)| arrive.wall)
        } else {
            Some(send.wall)
        };
        let mut text = format!("{sender} sent it at {sent}");
        text += &match arrival.map(|wall| wall - send.wall) {
            _ if !self.has(Traits::MASTER_CLOCK) => ".".to_owned(),
            Some(Span::ZERO) => ", and it arrived at once.".to_owned(),
            Some(link) => format!(", and it arrived {link} of wall time later."),
            None => return text + ", and it has not arrived.",
        };
        let Some((read_at, _)) = self.effect(send.peer, sent_at, Kind::Recv) else {
            return text + &format!(" {receiver} has not read it: a message waits for the receiver's next grant.");
        };
        let grant = self.trace.find(send.peer, 0..read_at, Kind::Grant).next_back();
        self.cited.extend(grant.map(|(pos, _)| pos));
        let now = self.trace.now_at(send.peer, read_at);
        text + &match grant {
            Some((_, grant)) if grant.is(Flags::WAKE) => format!(" It woke {receiver}, which read it at {now}."),
            _ if now > sent && !self.has(Traits::MASTER_CLOCK) => {
                format!(" {receiver} read it at {now}, {} old.", now - sent)
            }
            _ if now > sent => format!(
                " {receiver} read it at {now}, {} old: a message waits for the receiver's next grant, unless it has wake_on_message.",
                now - sent
            ),
            _ => format!(" {receiver} read it at {now}."),
        }
    }

    /// A `Require` or an `Await`.
    pub(super) fn need(&mut self) -> (String, String) {
        let (record, who, peer, name) = (self.record, self.who, self.peer, self.name);
        if record.kind == Kind::Require {
            if !record.is(Flags::FAILED) {
                return (format!("{who} finds {name}"), format!("It had already arrived from {peer}."));
            }
            let is_it = |(_, send): &(Pos, Record)| (send.peer, send.name) == (record.lane, record.name);
            let send = self.trace.find(record.peer, 0..self.trace.len(), Kind::Send).take(50_000).find(is_it);
            let arrival = send.and_then(|(pos, send)| {
                if send.is(Flags::DELAYED) { self.effect(record.lane, pos, Kind::Arrive) } else { Some((pos, send)) }
            });
            self.cited.extend(send.map(|(pos, _)| pos));
            let came = match arrival {
                _ if let Some((_, send)) = send.filter(|(_, send)| send.sim > record.sim) => {
                    format!("{peer} first sends it at {} of simulated time.", send.sim)
                }
                Some((_, arrival)) => format!(
                    "it arrived from {peer} {} later. Strict timing would have made {who} wait for {peer} first.",
                    arrival.wall - record.wall
                ),
                None => format!("it has not come from {peer}."),
            };
            return (
                format!("{who} misses {name}"),
                format!("{who} looked for it {} of wall time into the run, but {came}", Span(record.wall.0)),
            );
        }
        let what = if record.is(Flags::ANSWER) { format!("the answer for {name}") } else { name.to_owned() };
        let opened = self.opener(Kind::Await);
        let text = match opened
            .and_then(|(pos, opening)| Some((opening, self.effect(record.lane, pos, Kind::Awaited)?.1)))
        {
            Some((opening, closing)) if closing.is(Flags::FAILED) => {
                format!("{peer} did not send it, and after {} of wall time {who} gave up.", closing.wall - opening.wall)
            }
            Some((opening, closing)) => format!(
                "{who} held the clock for {} of wall time, until it came from {peer}.",
                closing.wall - opening.wall
            ),
            None => format!("{who} holds the clock until it comes from {peer}, and it has not come."),
        };
        (format!("{who} awaits {what}"), text)
    }
}

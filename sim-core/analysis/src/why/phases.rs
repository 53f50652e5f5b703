//! Phases, their asks and extensions, and strict timing's syncs.

use super::Subject;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Pos, Record};

/// The wall time that an answer took.
struct RoundTrip {
    total: Span,
    in_peer: Span,
}

impl Subject<'_> {
    fn round_trip(&self, asked: Pos, ask: &Record) -> Option<RoundTrip> {
        let (_, answer) = self.effect(ask.peer, asked, Kind::Answer)?;
        let end_of = |start: &Record, lane, kind| {
            if start.is(Flags::DELAYED) {
                self.effect(lane, asked, kind).map(|(_, end)| end.wall)
            } else {
                Some(start.wall)
            }
        };
        let (reached, back) =
            (end_of(ask, ask.peer, Kind::AskArrived)?, end_of(&answer, ask.lane, Kind::AnswerArrived)?);
        Some(RoundTrip { total: back - ask.wall, in_peer: answer.wall - reached })
    }

    fn what_the_answer_took(&self, asked: Pos, ask: &Record) -> String {
        let peer = self.lane_name(ask.peer);
        match self.round_trip(asked, ask) {
            Some(RoundTrip { total, in_peer }) if in_peer == total => {
                format!("The answer needed {total} of wall time in {peer}")
            }
            Some(RoundTrip { total, in_peer }) => format!(
                "The answer needed {total} of wall time ({} on the links, {in_peer} in {peer})",
                total - in_peer
            ),
            None => format!("{peer}'s answer has not come"),
        }
    }

    pub(super) fn extension(&mut self) -> (String, String) {
        let (record, who, name) = (self.record, self.who, self.name);
        let title = format!("{who} extends {name} by {}", record.span());
        let phase = self.cause_of(&record, Kind::PhaseStart);
        let Some(((_, start), (asked, ask))) =
            phase.and_then(|phase| Some((phase, self.effect(record.lane, phase.0, Kind::Ask)?)))
        else {
            return (
                title,
                format!(
                    "{who} reported that its {name} had not been answered by its planned end, and added {} to it.",
                    record.span()
                ),
            );
        };
        self.cited.push(asked);
        let plan = match (start.span(), name) {
            (Span::ZERO, "preparation") => {
                format!("The movement needs nothing new prepared, so {who} planned 0 ms and checked at once.")
            }
            (planned, _) => format!("{who} planned {planned}, and at its end had no answer."),
        };
        let had = record.wall - ask.wall;
        let answer = match self.round_trip(asked, &ask) {
            Some(_) => format!("{}, and had {had}.", self.what_the_answer_took(asked, &ask)),
            None => format!("{} had {had} of wall time in which to answer.", self.lane_name(ask.peer)),
        };
        (title, format!("{plan} {answer} With no answer, {who} looks again {} of simulated time later.", record.span()))
    }

    pub(super) fn phase(&mut self) -> (String, String) {
        let (who, name, lane) = (self.who, self.name, self.record.lane);
        let title = format!("{who} {} {name}", if self.record.kind == Kind::PhaseStart { "starts" } else { "ends" });
        let Some((opened, start)) = self.opener(Kind::PhaseStart) else {
            return (title, format!("It ran from {} to {}.", self.record.span(), self.record.sim));
        };
        let mut text = match self.effect(lane, opened, Kind::Phase) {
            Some((ended, end)) => {
                let (from, to) = (SimTime(end.value), self.trace.now_at(lane, ended));
                let over = (to - from) - start.span();
                let plan = if over > Span::ZERO {
                    format!("{over} more than the {} planned", start.span())
                } else {
                    "as planned".to_owned()
                };
                let rejected = if end.is(Flags::FAILED) {
                    format!(" {} rejected it.", self.lane_name(end.peer))
                } else {
                    String::new()
                };
                format!("It ran from {from} to {to}, {plan}.{rejected}")
            }
            None => format!("It began at {}, planned for {}, and has not ended.", start.sim, start.span()),
        };
        if let Some((asked, ask)) = self.effect(lane, opened, Kind::Ask) {
            text += &format!(" {}.", self.what_the_answer_took(asked, &ask));
        }
        (title, text)
    }

    pub(super) fn ask(&mut self) -> (String, String) {
        let Some((asked, ask)) = self.opener(Kind::Ask) else { return self.plain() };
        let (asker, peer) = (self.lane_name(ask.lane), self.lane_name(ask.peer));
        let title = match self.record.kind {
            Kind::Ask => format!("{asker} asks {peer}"),
            Kind::AskArrived => format!("The ask reaches {peer}"),
            Kind::Answer => {
                format!("{peer} {} {asker}'s ask", if self.record.is(Flags::FAILED) { "rejects" } else { "accepts" })
            }
            _ => format!("The answer reaches {asker}"),
        };
        (title, format!("{asker}'s {} cannot end without it. {}.", self.name, self.what_the_answer_took(asked, &ask)))
    }

    pub(super) fn sync(&mut self) -> (String, String) {
        let (who, peer) = (self.who, self.peer);
        let times =
            self.opener(Kind::Sync).and_then(|(pos, sync)| Some((sync, self.effect(sync.lane, pos, Kind::Synced)?.1)));
        let cost = times.map_or_else(
            || "It has not replied.".to_owned(),
            |(sync, synced)| format!("That took {} of wall time.", synced.wall - sync.wall),
        );
        (
            format!("{who} syncs with {peer}"),
            format!(
                "Under strict timing {who} holds the clock until {peer} has answered its asks and is not at work. {cost}"
            ),
        )
    }
}

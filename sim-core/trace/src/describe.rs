//! A record in a few words, for a table row or a link.

use crate::settings::Change;
use crate::time::Span;
use crate::words::count;
use crate::{Flags, Kind, Names, Record, Traits, Trips, outcome_of};

/// What follows the record's kind: `preparation by 50 ms`.
pub fn describe(record: &Record, names: &Names, traits: Traits) -> String {
    let (name, note, peer) = (names.word(record.name), names.word(record.note), names.lane(record.peer));
    let (value, failed) = (Span(record.value), record.is(Flags::FAILED));
    let suffix = |flag, text: &'static str| if record.is(flag) { text } else { "" };
    let with_peer = |joint: &str| record.peer.participant().map(|_| format!("{joint} {peer}")).unwrap_or_default();
    let text = match record.kind {
        Kind::Start | Kind::Other => name.to_owned(),
        Kind::Setting => name.parse::<Change>().map_or_else(|_| name.to_owned(), |change| change.describe()),
        Kind::Advance | Kind::Grant if record.is(Flags::DISPLACED) => format!("{value}, out of line with its lane"),
        Kind::Advance if record.value > 0 => {
            format!("to {}{}; {value} behind the real clock", record.sim, with_peer(", for"))
        }
        Kind::Advance => format!("to {}{}", record.sim, with_peer(", for")),
        Kind::Slip => format!("real clock set back by {value}"),
        Kind::Expect => return format!("{name}: {}", if failed { note } else { "met" }),
        Kind::End => format!("{}: {name}", outcome_of(record)),
        Kind::Join => suffix(Flags::REMOTE, "a real program").to_owned(),
        Kind::Leave => suffix(Flags::FAILED, "died").to_owned(),
        Kind::Hang => "silent, and holding the clock".to_owned(),
        Kind::Grant if record.value > 0 => format!("{}, {value} late", record.sim),
        Kind::Grant => format!("{}{}", record.sim, suffix(Flags::WAKE, ", for a message")),
        Kind::GrantArrived => String::new(),
        Kind::Request | Kind::RequestSent => match (record.time(), record.is(Flags::CHANGE)) {
            (Some(time), change) => format!(
                "{time}{}{}",
                if change { ", or any change" } else { "" },
                suffix(Flags::PAST, ", having asked for the past")
            ),
            (None, true) => "any change".to_owned(),
            (None, false) if traits.contains(Traits::REQUESTED_TIMES) => "nothing: idle".to_owned(),
            (None, false) => "starts to wait".to_owned(),
        },
        Kind::Work => value.to_string(),
        Kind::Schedule if record.is(Flags::CHANGE) => format!("{name} for the next change"),
        Kind::Schedule => format!(
            "{name} for {value}{}{}",
            suffix(Flags::REAL, ", by the real clock"),
            suffix(Flags::EXTERNAL, ", from outside")
        ),
        Kind::Event if record.is(Flags::OVERTAKEN) => return format!("{name}, overtaken by {note}"),
        Kind::Event | Kind::Cancel => name.to_owned(),
        Kind::Skip => format!("{} of {name}", count(record.value.unsigned_abs(), "tick")),
        Kind::Send if !note.is_empty() && record.peer.participant().is_none() => format!("{name}, to"),
        Kind::Send | Kind::Ask => format!("{name}{}", with_peer(", to")),
        Kind::Arrive | Kind::AskArrived | Kind::AnswerArrived => format!("{name}{}", with_peer(", from")),
        Kind::Recv => format!("{name}{}; sent at {value}", with_peer(", from")),
        Kind::PhaseStart => format!("{name}; planned {value}"),
        Kind::Extend => format!("{name} by {value}"),
        Kind::Phase => format!("{name} {}", if failed { "rejected" } else { "ends" }),
        Kind::Answer => format!("{name} {}{}", if failed { "rejected" } else { "accepted" }, with_peer(", to")),
        Kind::Sync | Kind::Synced => with_peer("with"),
        Kind::Await => format!("{}{name} from {peer}", suffix(Flags::ANSWER, "the answer for ")),
        Kind::Awaited => format!("{name}: {}", if failed { "timed out" } else { "here" }),
        Kind::Call => format!("to reach {value}{}", with_peer(", from")),
        Kind::Return => format!("at {value}{}", with_peer(", to")),
        Kind::Depends => with_peer("on"),
        Kind::Pace => record.speed().map(|speed| format!("real time at {speed}×")).unwrap_or_default(),
        Kind::Stack => return note.lines().next().unwrap_or_default().to_owned(),
        Kind::Hold => format!("before its step at {value}{}", suffix(Flags::REAL, ", for the real clock")),
        Kind::Cpu => format!("{value} on a processor"),
        Kind::Preempted => format!("{value} waiting for a processor"),
        Kind::Value | Kind::Config if record.is(Flags::NO_DATA) => name.to_owned(),
        Kind::Value | Kind::Config => format!("{name} = {}", record.data()),
        Kind::Read => {
            let input = if note.is_empty() { String::new() } else { format!(" into {note}") };
            return format!("{name}{input}{}; written at {value}", with_peer(", from"));
        }
        Kind::Port if record.is(Flags::MESSAGE) => format!("endpoint {name}"),
        Kind::Port if record.is(Flags::INPUT) => {
            format!("input {name}{}", suffix(Flags::FAILED, ", which nothing feeds"))
        }
        Kind::Port => format!("output {name}"),
        Kind::Claim | Kind::Give | Kind::Release => {
            return format!("{note} on {name}{}", suffix(Flags::IDLE, ", which no one waits for"));
        }
        Kind::Trips => {
            let trips = Trips::from_value(record.value);
            format!("{} of {name}, in {}", count(trips.count, "call"), trips.takes)
        }
        Kind::Sample => {
            let function = note.lines().next_back().and_then(|frame| frame.split('\t').next());
            return format!("{value} in {}", function.unwrap_or("no function"));
        }
        Kind::Complaint => return format!("{name}: {note}"),
        Kind::Require => format!("{name} from {peer}: {}", if failed { "missing" } else { "here" }),
    };
    match (text.is_empty(), note.is_empty()) {
        (_, true) => text,
        (true, false) => note.to_owned(),
        (false, false) => format!("{text}{} {note}", if record.kind == Kind::Leave { ":" } else { "" }),
    }
}

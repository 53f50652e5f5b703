//! How things stand just after any record.

use clockscope_trace::settings::Change;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Activity, Flags, Kind, Kinds, Lane, Pending, Pos, Record, Trace, Traits};

/// What one participant is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub activity: Activity,
    /// The time of its standing request, if it has asked for one.
    pub requested: Option<SimTime>,
    /// The record that put it in this state.
    pub since: Option<Pos>,
    /// In a few words: `waits for 1 s`.
    pub text: String,
}

pub fn standing_at(trace: &Trace, lane: Lane, pos: Pos) -> Standing {
    use Kind::{Await, Grant, GrantArrived, Hang, Leave, Request, RequestSent};
    let activity = trace.state_before(lane, pos + 1).activity;
    let latest = |kinds: &[Kind]| trace.find(lane, 0..pos + 1, Kinds::of(kinds)).next_back();
    let since = match activity {
        Activity::Blocked => trace
            .pending(lane, pos, Pending::Syncs)
            .next()
            .map(|sync| (sync, trace.get(sync)))
            .or_else(|| latest(&[Await])),
        _ => latest(&[Grant, GrantArrived, RequestSent, Request, Hang, Leave]),
    };
    let text = match since.map(|(_, record)| record) {
        None if trace.traits().contains(Traits::GRANTS) => "not joined".to_owned(),
        None => latest(&[Kind::Event]).map(|(_, event)| trace.names.word(event.name).to_owned()).unwrap_or_default(),
        Some(record) => in_words(trace, activity, &record),
    };
    let requested = since.filter(|(_, record)| record.kind == Request).and_then(|(_, request)| request.time());
    Standing { activity, requested, since: since.map(|(pos, _)| pos), text }
}

fn in_words(trace: &Trace, activity: Activity, record: &Record) -> String {
    let (peer, name) = (trace.names.lane(record.peer), trace.names.word(record.name));
    match (activity, record.kind, record.time()) {
        (Activity::InTransit, Kind::Grant, _) => "grant on its way".to_owned(),
        (Activity::InTransit, ..) => "request on its way".to_owned(),
        (Activity::Blocked, Kind::Sync, _) => format!("syncs with {peer}"),
        (Activity::Blocked, ..) if record.is(Flags::ANSWER) => format!("awaits {peer}'s answer"),
        (Activity::Blocked, ..) => format!("awaits {name} from {peer}"),
        (Activity::Hung, ..) => "hung".to_owned(),
        (Activity::Gone, ..) if record.is(Flags::FAILED) => "died".to_owned(),
        (Activity::Gone, ..) => "left".to_owned(),
        (Activity::Waiting, _, Some(time)) => format!("waits for {time}"),
        (Activity::Waiting, ..) if record.is(Flags::CHANGE) => "waits for change".to_owned(),
        (Activity::Waiting, ..) if trace.traits().contains(Traits::REQUESTED_TIMES) => "idle".to_owned(),
        (Activity::Waiting, ..) => "waiting".to_owned(),
        (Activity::Working | Activity::Absent, ..) => "working".to_owned(),
    }
}

/// Everyone between a grant and the next request.
pub fn holders_at(trace: &Trace, pos: Pos) -> Vec<Lane> {
    trace.names.participants().filter(|lane| trace.state_before(*lane, pos + 1).activity.holds_the_clock()).collect()
}

/// The `Schedule` records of a lane's next few events, in the order in which they are due.
pub fn queue_at(trace: &Trace, lane: Lane, pos: Pos, most: usize) -> Vec<Pos> {
    /// Events that ran later come in their order, so only a queue that never ran needs more.
    const CONSIDERED: usize = 20_000;
    let queued = trace.state_before(lane, pos + 1).queued as usize;
    let mut queue: Vec<_> = trace
        .pending(lane, pos, Pending::Events)
        .take(queued.min(CONSIDERED))
        .map(|pos| (trace.get(pos).value, pos))
        .collect();
    queue.sort_unstable();
    queue.into_iter().take(most).map(|(_, pos)| pos).collect()
}

/// A message or an ask that has been sent, and not yet read or answered.
#[derive(Clone, Debug, PartialEq)]
pub struct InFlight {
    pub record: Pos,
    pub text: String,
}

/// Up to `most` messages on their way to a lane, and as many asks of its own.
pub fn in_flight(trace: &Trace, lane: Lane, pos: Pos, most: usize) -> Vec<InFlight> {
    let names = &trace.names;
    let has_happened = |lane, cause, kind: Kind| trace.effects(lane, cause, kind).next().filter(|(at, _)| *at <= pos);
    let message = |sent: Pos| {
        let send = trace.get(sent);
        let arrived = !send.is(Flags::DELAYED) || has_happened(lane, sent, Kind::Arrive).is_some();
        let stage = if arrived { "has arrived, unread" } else { "is on its way" };
        InFlight { record: sent, text: format!("{} from {} {stage}", names.word(send.name), names.lane(send.lane)) }
    };
    let ask = |phase: Pos| {
        let (asked, ask) = has_happened(lane, phase, Kind::Ask)?;
        let peer = names.lane(ask.peer);
        let stage = match has_happened(ask.peer, asked, Kind::Answer) {
            Some((_, answer))
                if !answer.is(Flags::DELAYED) || has_happened(lane, asked, Kind::AnswerArrived).is_some() =>
            {
                return None;
            }
            Some(_) => format!("{peer}'s answer is on its way"),
            None if ask.is(Flags::DELAYED) && has_happened(ask.peer, asked, Kind::AskArrived).is_none() => {
                format!("the ask is on its way to {peer}")
            }
            None => format!("{peer} has yet to answer"),
        };
        Some(InFlight { record: asked, text: format!("{}: {stage}", names.word(ask.name)) })
    };
    let open_phases = trace.state_before(lane, pos + 1).open_phases.into();
    let asks = trace.pending(lane, pos, Pending::Phases).take(most.min(open_phases)).filter_map(ask);
    trace.pending(lane, pos, Pending::Messages).take(most).map(message).chain(asks).collect()
}

/// Every setting made at or before `pos`, in order.
pub fn changes_up_to(trace: &Trace, pos: Pos) -> impl DoubleEndedIterator<Item = Change> {
    trace
        .find(Lane::CLOCK, 0..pos + 1, Kind::Setting)
        .filter_map(|(_, setting)| trace.names.word(setting.name).parse().ok())
}

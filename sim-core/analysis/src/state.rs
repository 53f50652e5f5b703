//! How things stand just after any record.

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Activity, Flags, Kind, Kinds, Lane, Pending, Pos, RecordView, Trace, Traits};

use crate::simulated_time;

/// What one participant is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub activity: Activity,
    /// The time of its standing request, if it has asked for one.
    pub requested: Option<SimTime>,
    /// The record that put it in this state. In a log of events alone, its last event.
    pub since: Option<Pos>,
    /// Whose call it works in.
    pub caller: Option<Lane>,
}

pub fn standing_at(trace: &Trace, lane: Lane, pos: Pos) -> Standing {
    use Kind::{Await, Call, Event, Grant, GrantArrived, Hang, Hold, Join, Leave, Request, RequestSent, Return};
    let activity = trace.state_before(lane, pos + 1).activity;
    let latest = |kinds: &[Kind]| trace.find(lane, 0..pos + 1, Kinds::of(kinds)).next_back();
    let since = match activity {
        Activity::Blocked => match trace.pending(lane, pos, Pending::Syncs).next() {
            Some(sync) => Some((sync, trace.get(sync))),
            None => latest(&[Await]),
        },
        Activity::Absent if trace.traits().contains(Traits::GRANTS) => latest(&[Join, Hold]),
        Activity::Absent => latest(&[Event]),
        _ => latest(&[Grant, GrantArrived, RequestSent, Request, Call, Return, Hang, Leave, Hold]),
    };
    let (requested, caller) = match since.map(|(_, record)| record.view()) {
        Some(RecordView::Request { time, .. }) => (time, None),
        Some(RecordView::Call { caller, .. } | RecordView::Hold { caller, .. }) => (None, caller),
        _ => (None, None),
    };
    Standing { activity, requested, since: since.map(|(pos, _)| pos), caller }
}

impl Standing {
    /// In a few words: `waits until 1 s`.
    pub fn text(&self, trace: &Trace) -> String {
        let Some(record) = self.since.map(|pos| trace.get(pos)) else {
            return if trace.traits().contains(Traits::GRANTS) { "not joined" } else { "" }.to_owned();
        };
        let (peer, name) = (trace.names.lane(record.peer), trace.names.word(record.name));
        let time = |time| simulated_time(time, trace.traits().contains(Traits::COUNTS_STEPS));
        match (self.activity, record.kind, self.requested) {
            (_, Kind::Hold, _) if record.is(Flags::REAL) => {
                format!("waits for real time to reach {}", time(SimTime(record.value)))
            }
            (_, Kind::Hold, _) => format!("held at {}", time(SimTime(record.value))),
            (Activity::Absent, Kind::Event, _) => name.to_owned(),
            (Activity::Absent, ..) => "joined".to_owned(),
            (Activity::InTransit, Kind::Grant, _) => "grant on its way".to_owned(),
            (Activity::InTransit, ..) => "request on its way".to_owned(),
            (Activity::Blocked, Kind::Sync, _) => format!("syncs with {peer}"),
            (Activity::Blocked, ..) if record.is(Flags::ANSWER) => format!("awaits {peer}'s answer"),
            (Activity::Blocked, ..) => format!("awaits {name} from {peer}"),
            (Activity::Hung, ..) => "hung".to_owned(),
            (Activity::Gone, ..) if record.is(Flags::FAILED) => "died".to_owned(),
            (Activity::Gone, ..) => "has left the run".to_owned(),
            (Activity::Waiting, Kind::Return, _) => format!("has reached {}", time(record.stated())),
            (Activity::Waiting, _, Some(until)) => format!("waits until {}", time(until)),
            (Activity::Waiting, ..) if record.is(Flags::CHANGE) => "waits for change".to_owned(),
            (Activity::Waiting, ..) if trace.traits().contains(Traits::REQUESTED_TIMES) => "idle".to_owned(),
            (Activity::Waiting, ..) => "waiting".to_owned(),
            (Activity::Working, ..) => "working".to_owned(),
        }
    }
}

/// How far a lane's own clock is ahead of the master's, as it joined.
fn offset_of(trace: &Trace, lane: Lane) -> Span {
    match trace.find(lane, 0..trace.len(), Kind::Join).next().map(|(_, join)| join.view()) {
        Some(RecordView::Join { offset }) => offset,
        _ => Span::ZERO,
    }
}

/// A lane's own time just after `pos`, where that is not the master clock's.
pub fn own_time_at(trace: &Trace, lane: Lane, pos: Pos) -> Option<Span> {
    let offset = offset_of(trace, lane);
    let has_joined = trace.find(lane, 0..pos + 1, Kind::Join).next().is_some();
    if offset == Span::ZERO || !has_joined { None } else { Some(Span(trace.now_at(lane, pos).0) + offset) }
}

/// Who owns the clock just after `pos`, if anyone who is still there does.
pub(crate) fn owner_at(trace: &Trace, pos: Pos) -> Option<Lane> {
    let mut changes = changes_up_to(trace, pos);
    let Change::Clock(ClockMode::Owned(owner)) = changes.rfind(|change| matches!(change, Change::Clock(_)))? else {
        return None;
    };
    let lane = trace.names.find_lane(&owner)?;
    if trace.find(lane, 0..pos + 1, Kind::Leave).next().is_none() { Some(lane) } else { None }
}

/// How far a record flagged as a jump moved its lane's stated time.
pub fn jump_at(trace: &Trace, pos: Pos) -> Option<Span> {
    const STATING: Kinds = Kinds::of(&[Kind::Advance, Kind::Grant, Kind::Event, Kind::Call, Kind::Return]);
    let record = trace.get(pos);
    let before = trace.find(record.lane, 0..pos, STATING).next_back().map_or(SimTime::ZERO, |(_, last)| last.stated());
    if record.stated() == before { None } else { Some(record.stated() - before) }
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

//! One line of a JSON-lines trace, by itself.

use std::borrow::Cow;
use std::sync::Arc;

use super::data::{as_field, data_of};
use super::object::Object;
use super::step::parse_step;
use crate::import::Unreadable;
use crate::import::error::checked_name;
use crate::import::line::{Line, States};
use crate::jsonl_fields::{UNKNOWN_FIELDS, flags_named, peer_field, value_field};
use clockscope_trace::time::{SimTime, Span, Speed};
use clockscope_trace::{Flags, Kind, Lane, LaneName, NO_TIME, OUTCOMES, Record, Traits, Trips};

/// The `ev` of an event that is a line of ACT-R's or pyactr's trace.
const ACTION: &str = "actr";

/// A line whose names have no numbers yet. Its `extra` is a message's id, hashed, or a phase's planned length.
pub(in crate::import) struct Parsed<'a> {
    pub line: Line,
    pub who: Option<Cow<'a, str>>,
    pub peer: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub note: Option<Cow<'a, str>>,
    /// A start's participants, or the one that joins with its groups.
    pub declared: Vec<LaneName>,
    /// What a message carries, as JSON.
    pub data: Option<&'a str>,
}

pub(super) fn is_the_clocks(kind: Kind) -> bool {
    matches!(kind, Kind::Start | Kind::Setting | Kind::Advance | Kind::Slip | Kind::Expect | Kind::End)
}

#[inline]
fn kind_of(ev: &str, object: &Object<'_>) -> Kind {
    let known = Kind::from_name(ev).or_else(|| Kind::from_name(&ev.trim().to_lowercase()));
    // Foreign lines use these words for other things.
    let own_field = match known {
        Some(Kind::Start) if object.has("who") || !object.json("has").is_some_and(|has| has.starts_with('[')) => {
            return Kind::Other;
        }
        Some(Kind::End) => "outcome",
        Some(Kind::Setting | Kind::Expect | Kind::Slip) => "n",
        Some(Kind::Depends) => "on",
        Some(Kind::Pace) => "speed",
        Some(Kind::Stack) => "text",
        Some(Kind::Hold) => "stamp",
        Some(Kind::Cpu | Kind::Preempted) => "takes",
        Some(Kind::Sample) if object.has("text") => "takes",
        Some(Kind::Sample) => return Kind::Other,
        Some(Kind::Value) => return known.filter(|_| object.has_data()).unwrap_or(Kind::Other),
        Some(Kind::Read | Kind::Port | Kind::Claim | Kind::Give | Kind::Release) if object.has("name") => "n",
        Some(Kind::Trips | Kind::Config | Kind::Complaint) if object.has("name") => "n",
        Some(Kind::Read | Kind::Port | Kind::Claim | Kind::Give | Kind::Release) => return Kind::Other,
        Some(Kind::Trips | Kind::Config | Kind::Complaint) => return Kind::Other,
        None if ev == ACTION => return Kind::Event,
        _ => return known.unwrap_or(Kind::Other),
    };
    known.filter(|_| object.has(own_field)).unwrap_or(Kind::Other)
}

#[inline]
fn value_of(kind: Kind, time: Option<i64>, object: &mut Object<'_>) -> Result<Option<i64>, Unreadable> {
    Ok(match kind {
        Kind::Request | Kind::RequestSent => Some(time.unwrap_or(NO_TIME)),
        Kind::Call | Kind::Return => time,
        Kind::Grant if time.is_none() => return Err(Unreadable::GrantWithoutTime),
        Kind::Start => {
            Some(flags_named::<Traits>(&object.parsed::<Vec<&str>>("has")?.unwrap_or_default()).bits().into())
        }
        Kind::End => {
            let text = object.text("outcome").unwrap_or_default();
            OUTCOMES.into_iter().find(|outcome| outcome.to_string() == text).map(|outcome| outcome as i64)
        }
        Kind::Pace => match object.text("speed") {
            Some(speed) => Some(speed.parse::<Speed>().map_err(|_| Unreadable::NotASpeed)?.billionths()),
            None => None,
        },
        Kind::Schedule => object.nanos("stamp")?,
        Kind::Join => object.nanos("offset")?,
        Kind::Trips => {
            let count = object.take_data().and_then(|count| count.parse().ok()).unwrap_or(0);
            Some(Trips { count, takes: Span(object.length("takes")?.unwrap_or(0)) }.to_value())
        }
        _ => match value_field(kind) {
            Some(field @ ("stamp" | "sent" | "start")) => object.time(field)?,
            Some(field) => object.length(field)?,
            None => None,
        },
    })
}

#[inline(always)]
pub(super) fn parse(text: &str) -> Result<Parsed<'_>, Unreadable> {
    let text = if text.starts_with('{') { text } else { after_prefix(text).ok_or(Unreadable::OtherText)? };
    match parse_step(text) {
        Some(step) => Ok(step.into()),
        None => parse_any(text),
    }
}

pub(super) fn has_ev(text: &str) -> bool {
    ["\"ev\"", "\"EV\"", "\"Ev\"", "'ev'"].iter().any(|key| text.contains(key))
}

/// The object in a line to which a logger has added its own beginning, as `docker compose logs` and `journalctl` do.
fn after_prefix(line: &str) -> Option<&str> {
    let mut objects = line.match_indices('{').map(|(at, _)| &line[at..]);
    objects.find(|object| object[1..].trim_start().starts_with('"')).filter(|object| has_ev(object))
}

/// Other formats may quote JSON too, so this asks more of a line than it would with no prefix.
pub(super) fn is_prefixed(line: &str) -> bool {
    let says_enough = |parsed: Parsed<'_>| parsed.who.is_some() || !parsed.line.states.is_empty();
    !line.starts_with("//") && parse(line).is_ok_and(says_enough)
}

fn parse_any(text: &str) -> Result<Parsed<'_>, Unreadable> {
    let mut object = Object::new();
    object.read(text)?;
    let ev = object.text("ev").ok_or(Unreadable::Lacks("ev"))?;
    let kind = kind_of(&ev, &object);
    // What a line of a foreign kind has in its fields says nothing of the others'.
    let as_foreign = |why| match why {
        Unreadable::Fraction(key) if kind == Kind::Other => Unreadable::NotNanoseconds(key),
        why => why,
    };
    let is_wall_rounded = object.has_fraction("wall");
    let wall = object.time("wall").map_err(as_foreign)?;
    let time = object.time("t").map_err(as_foreign)?;
    let clock = object.time("clock").map_err(as_foreign)?;
    let (number, cause) = (object.position("n"), object.position("cause"));
    let mut flags: Flags = object.ours::<Vec<&str>>("flags").map_or(Flags::empty(), |names| flags_named(&names));
    let mut value = value_of(kind, time, &mut object)?;
    if flags.contains(Flags::DISPLACED) {
        value = value.filter(|_| kind == Kind::Event).or(time);
        flags.set(Flags::DISPLACED, value.is_some());
    }
    let sim = match kind {
        Kind::Request | Kind::RequestSent => clock,
        Kind::Call => clock.or(object.time("start")?),
        _ => clock.or(time),
    };
    let extra = match kind {
        Kind::Send | Kind::Recv => object.text("id").map(|id| twox_hash::XxHash64::oneshot(0, id.as_bytes()) as i64),
        Kind::Phase => object.length("planned")?,
        _ => None,
    };
    let mut record = Record { flags, value: value.unwrap_or(0), cause, ..Record::new(kind, Lane::CLOCK) };
    let (mut data, mut data_field) = (None, None);
    match kind {
        Kind::Value | Kind::Config => {
            let json = object.take_data().unwrap_or("null");
            record = record.holding(data_of(json, flags));
            data_field = as_field(json, record.data()).filter(|_| !flags.contains(Flags::DIGEST));
        }
        Kind::Send | Kind::Recv => data = object.take_data().filter(|json| *json != "null"),
        _ => {}
    }
    let mut line = Line::new(record).at(wall, sim.map(SimTime));
    (line.number, line.extra) = (number.unwrap_or(0), extra.unwrap_or(0));
    line.states.set(States::VALUE, value.is_some());
    line.states.set(States::NUMBER, number.is_some());
    line.states.set(States::EXTRA, extra.is_some());
    line.states.set(States::ROUNDED_WALL, is_wall_rounded);
    line.states.set(States::ACTION, kind == Kind::Event && ev == ACTION);

    let who = if is_the_clocks(kind) { None } else { object.text("who") };
    let (peer, name) =
        if kind == Kind::Other { (None, Some(ev)) } else { (object.text(peer_field(kind)), object.text("name")) };
    // Our own traces have whole sentences for some names.
    for name in [&who, &peer].into_iter().chain(number.is_none().then_some(&name)).flatten() {
        checked_name(name)?;
    }
    let note = if matches!(kind, Kind::Stack | Kind::Sample) { object.text("text") } else { None }
        .or_else(|| object.text("note"));
    let declared = match (kind, &who) {
        (Kind::Start, _) => object.parsed("participants")?.unwrap_or_default(),
        (Kind::Join, Some(who)) => {
            Vec::from_iter(object.ours("groups").map(|groups| LaneName { groups, ..LaneName::new(who, None) }))
        }
        _ => Vec::new(),
    };
    let kept = if number.is_some() { object.ours::<String>(UNKNOWN_FIELDS) } else { None };
    line.fields = match (kept.or_else(|| object.rest()), data_field) {
        (Some(rest), Some(data)) => Some(format!("{data} {rest}").into()),
        (rest, data) => rest.map(Arc::from).or(data),
    };
    Ok(Parsed { line, who, peer, name, note, declared, data })
}

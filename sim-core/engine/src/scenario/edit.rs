//! Changes to a scenario's text that leave its comments and layout alone, for the window's form.

use std::ops::Range;

use ron::value::RawValue;
use serde::Deserialize;

use super::syntax::Entries;

/// A participant's duration that the form can set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Cost,
    Latency,
    Answer,
    /// The period of this event in `every`.
    Period(String),
}

impl Field {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cost => "cost",
            Self::Latency => "latency",
            Self::Answer => "answer",
            Self::Period(_) => "period",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParticipantForm {
    pub name: String,
    /// A value is empty where the file gives none.
    pub fields: Vec<(Field, String)>,
}

/// The event that the form makes periodic in a participant that has none.
const TICK: &str = "tick";

#[derive(Deserialize)]
#[serde(rename = "Scenario")]
struct Outline<'a> {
    #[serde(borrow)]
    participants: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename = "Participant", bound = "'de: 'a")]
struct Entry<'a> {
    name: &'a RawValue,
    cost: Option<&'a RawValue>,
    latency: Option<&'a RawValue>,
    answer: Option<&'a RawValue>,
    every: Option<&'a RawValue>,
    on: Option<&'a RawValue>,
}

fn parse<'a, T: Deserialize<'a>>(ron: &'a str) -> Option<T> {
    super::ron_options().from_str(ron).ok()
}

fn entries(text: &str) -> Option<(&RawValue, Vec<&RawValue>)> {
    let list = parse::<Outline<'_>>(text)?.participants.trim();
    Some((list, parse(list.get_ron())?))
}

fn map_of(map: Option<&RawValue>) -> Vec<(String, &RawValue)> {
    let entries = map.and_then(|map| parse::<Entries<&RawValue>>(map.get_ron())).unwrap_or_default();
    entries.0.into_iter().map(|(key, value)| (key.value, value)).collect()
}

/// Where a value that was lent from `text` lies in it.
fn range_in(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get_ron().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get_ron().len()
}

fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    let mut edited = text.to_owned();
    edits.sort_by_key(|edit| edit.0.start);
    edits.into_iter().rev().for_each(|(range, new)| edited.replace_range(range, &new));
    edited
}

/// `None` while the text is not well formed.
pub fn participants(text: &str) -> Option<Vec<ParticipantForm>> {
    let form = |entry: &RawValue| {
        let entry: Entry<'_> = parse(entry.get_ron())?;
        let string =
            |value: Option<&RawValue>| value.and_then(|value| parse::<String>(value.get_ron())).unwrap_or_default();
        let mut fields = vec![
            (Field::Cost, string(entry.cost)),
            (Field::Latency, string(entry.latency)),
            (Field::Answer, string(entry.answer)),
        ];
        let periods = map_of(entry.every);
        if periods.is_empty() {
            fields.push((Field::Period(TICK.to_owned()), String::new()));
        }
        fields.extend(periods.into_iter().map(|(event, period)| (Field::Period(event), string(Some(period)))));
        Some(ParticipantForm { name: string(Some(entry.name)), fields })
    };
    entries(text)?.1.into_iter().map(form).collect()
}

/// The text with one field of the participant at `index` set.
pub fn set_field(text: &str, index: usize, field: &Field, value: &str) -> Option<String> {
    let entry: Entry<'_> = parse(entries(text)?.1.get(index)?.get_ron())?;
    let after_name = range_in(text, entry.name.trim()).end;
    let add_field = |name: &str, ron: String| (after_name..after_name, format!(", {name}: {ron}"));
    let add_to_map = |name: &str, map: Option<&RawValue>, pair: String| match map {
        Some(map) => {
            let inside = range_in(text, map.trim()).start + 1;
            (inside..inside, if map_of(Some(map)).is_empty() { pair } else { format!("{pair}, ") })
        }
        None => add_field(name, format!("{{{pair}}}")),
    };
    let value = format!("{:?}", value.trim());
    let present = match field {
        Field::Cost => entry.cost,
        Field::Latency => entry.latency,
        Field::Answer => entry.answer,
        Field::Period(event) => map_of(entry.every).into_iter().find(|(key, _)| key == event).map(|(_, period)| period),
    };
    let edits = match (present, field) {
        (Some(old), _) => vec![(range_in(text, old.trim()), value)],
        (None, Field::Period(event)) => {
            let lacks_handler = map_of(entry.on).iter().all(|(key, _)| key != event);
            let handler = lacks_handler.then(|| add_to_map("on", entry.on, format!("{event:?}: []")));
            [add_to_map("every", entry.every, format!("{event:?}: {value}"))].into_iter().chain(handler).collect()
        }
        (None, _) => vec![add_field(field.name(), value)],
    };
    Some(splice(text, edits))
}

/// The text with one more participant, which ticks ten times a second.
pub fn add_participant(text: &str, name: &str) -> Option<String> {
    let (list, entries) = entries(text)?;
    let closing = range_in(text, list).end - 1;
    let mut edits = Vec::new();
    if let Some(last) = entries.last().filter(|last| !text[range_in(text, last).end..].trim_start().starts_with(',')) {
        let end = range_in(text, last.trim()).end;
        edits.push((end..end, ",".to_owned()));
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let entry =
        format!("(name: {:?}, cost: \"1ms\", every: {{{TICK:?}: \"100ms\"}}, on: {{{TICK:?}: []}}),", name.trim());
    edits.push((text[..closing].trim_end().len()..closing, format!("{newline}        {entry}{newline}    ")));
    Some(splice(text, edits))
}

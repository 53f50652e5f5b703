//! One line of a JSON-lines trace, by itself.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Unreadable;
use crate::jsonl_fields::{flags_named, peer_field, value_field};
use clockscope_trace::time::{SimTime, seconds_to_nanos, whole_nanos};
use clockscope_trace::{Kind, Lane, LaneName, NO_TIME, Names, OUTCOMES, Record, Traits, Word};

pub(super) struct Line {
    /// Its `cause` is the `n` of another line.
    pub record: Record,
    pub has_value: bool,
    pub wall: Option<i64>,
    pub sim: Option<SimTime>,
    /// Its position when it was written.
    pub n: Option<usize>,
    /// A message's id, hashed, or a phase's planned length.
    pub extra: Option<i64>,
}

/// Lanes get their final order only once the lines have theirs.
#[derive(Default)]
pub(super) struct Lanes {
    pub declared: Vec<LaneName>,
    pub as_met: Names,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The fields that have not been taken yet.
struct Fields<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FieldsVisitor;

        impl<'de> Visitor<'de> for FieldsVisitor {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
                let mut fields = Vec::with_capacity(12);
                while let Some((Text(key), value)) = map.next_entry::<Text<'de>, &RawValue>()? {
                    fields.push((key, value.get()));
                }
                Ok(Fields(fields))
            }
        }

        deserializer.deserialize_map(FieldsVisitor)
    }
}

impl<'a> Fields<'a> {
    /// The field's JSON; a null counts as absent.
    fn take(&mut self, key: &str) -> Option<&'a str> {
        let index = self.0.iter().position(|field| field.0.eq_ignore_ascii_case(key))?;
        Some(self.0.remove(index).1).filter(|json| *json != "null")
    }

    /// A number serves as a name too.
    fn text(&mut self, key: &str) -> Option<Cow<'a, str>> {
        self.take(key).map(|json| serde_json::from_str(json).map_or(json.into(), |Text(text)| text))
    }

    fn parsed<T: Deserialize<'a>>(&mut self, key: &str) -> Result<Option<T>, Unreadable> {
        self.take(key)
            .map(|json| serde_json::from_str(json).map_err(|_| format!("`{key}` has the wrong type")))
            .transpose()
    }

    /// A foreign field of this name that is no position stays, to be shown.
    fn position(&mut self, key: &str) -> Option<usize> {
        let (index, position) = self
            .0
            .iter()
            .enumerate()
            .find_map(|(index, field)| Some((index, (field.0 == key).then(|| field.1.parse().ok())??)))?;
        self.0.remove(index);
        Some(position)
    }

    /// `key` in nanoseconds, or `key_s` in seconds.
    fn nanos(&mut self, key: &str) -> Result<Option<i64>, Unreadable> {
        if let Some(json) = self.take(key) {
            return whole_nanos(json.trim_matches('"'))
                .map(Some)
                .ok_or_else(|| format!("`{key}` is whole nanoseconds; for seconds, write `{key}_s`"));
        }
        let Some(index) = self
            .0
            .iter()
            .position(|field| field.0.strip_suffix("_s").is_some_and(|stem| stem.eq_ignore_ascii_case(key)))
        else {
            return Ok(None);
        };
        match self.0.remove(index).1 {
            "null" => Ok(None),
            json => seconds_to_nanos(json.trim_matches('"'))
                .map(Some)
                .ok_or_else(|| format!("`{key}_s` is not a number of seconds")),
        }
    }

    /// The line's own note, and then the fields that we do not know.
    fn into_note(mut self) -> Option<String> {
        let own = self.text("note").map(Cow::into_owned);
        own.into_iter()
            .chain(self.0.iter().map(|(key, json)| format!("{key}={json}")))
            .reduce(|all, next| all + " " + &next)
    }

    fn time(&mut self, key: &str) -> Result<Option<i64>, Unreadable> {
        match self.nanos(key)? {
            Some(..0) => Err(format!("`{key}` is negative")),
            time => Ok(time),
        }
    }
}

/// Whose a line is if it does not say, as in a trace of one program.
const UNNAMED: &str = "program";

pub(super) fn parse(line: &str, names: &mut Names, lanes: &mut Lanes) -> Result<Line, Unreadable> {
    let mut fields: Fields<'_> =
        serde_json::from_str(line).map_err(|_| if line.starts_with('{') { "not valid JSON" } else { "" })?;
    let ev = fields.text("ev").ok_or("it has no `ev`")?;
    let known = Kind::from_name(&ev).or_else(|| Kind::from_name(&ev.trim().to_lowercase()));
    // A foreign `start` or `end` is not ours.
    let is_ours = |kind: &Kind| match kind {
        Kind::Start => fields.0.iter().any(|field| field.0 == "has"),
        Kind::End => fields.0.iter().any(|field| field.0 == "outcome"),
        Kind::Setting | Kind::Expect | Kind::Slip => fields.0.iter().any(|field| field.0 == "n"),
        _ => true,
    };
    let kind = known.filter(is_ours).unwrap_or(Kind::Other);
    let (wall, time, clock) = (fields.time("wall")?, fields.time("t")?, fields.time("clock")?);
    let is_request = matches!(kind, Kind::Request | Kind::RequestSent);
    if kind == Kind::Grant && time.is_none() {
        return Err("a grant needs `t` or `t_s`".to_owned());
    }
    let value = match kind {
        Kind::Start => {
            lanes.declared = fields.parsed("participants")?.unwrap_or_default();
            Some(flags_named::<Traits>(&fields.parsed::<Vec<&str>>("has")?.unwrap_or_default()).bits().into())
        }
        Kind::End => fields
            .text("outcome")
            .and_then(|text| OUTCOMES.into_iter().find(|outcome| outcome.to_string() == text))
            .map(|outcome| outcome as i64),
        _ if is_request => Some(time.unwrap_or(NO_TIME)),
        Kind::Schedule => fields.nanos("stamp")?,
        _ => value_field(kind).map(|field| fields.time(field)).transpose()?.flatten(),
    };
    let (n, cause) = (fields.position("n"), fields.position("cause"));
    let extra = match kind {
        Kind::Send | Kind::Recv => fields.text("id").map(|id| twox_hash::XxHash64::oneshot(0, id.as_bytes()) as i64),
        Kind::Phase => fields.time("planned")?,
        _ => None,
    };
    let flags = flags_named(&fields.parsed::<Vec<&str>>("flags").ok().flatten().unwrap_or_default());
    let is_the_clocks =
        matches!(kind, Kind::Start | Kind::Setting | Kind::Advance | Kind::Slip | Kind::Expect | Kind::End);
    let lane = match if is_the_clocks { None } else { fields.text("who") } {
        Some(who) => lanes.as_met.intern_lane(who.trim(), None),
        None if is_the_clocks || kind == Kind::Other => Lane::CLOCK,
        None => lanes.as_met.intern_lane(UNNAMED, None),
    };
    let peer = if kind == Kind::Other { None } else { fields.text(peer_field(kind)) }
        .map_or(Lane::CLOCK, |peer| lanes.as_met.intern_lane(peer.trim(), None));
    let name =
        if kind == Kind::Other { Some(ev) } else { fields.text("name") }.map_or(Word::NONE, |name| names.intern(&name));
    let note = fields.into_note().map_or(Word::NONE, |note| names.intern(&note));
    Ok(Line {
        record: Record { flags, peer, name, note, value: value.unwrap_or(0), cause, ..Record::new(kind, lane) },
        has_value: value.is_some(),
        wall,
        sim: clock.or(time.filter(|_| !is_request)).map(SimTime),
        n,
        extra,
    })
}

//! A JSON object's fields, each still as its text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::import::Unreadable;
use clockscope_trace::time::{seconds_to_nanos, whole_nanos};

struct Field<'a> {
    key: Cow<'a, str>,
    json: &'a str,
    is_taken: bool,
}

#[derive(Default)]
pub(super) struct Object<'a> {
    fields: SmallVec<[Field<'a>; 12]>,
    /// A bit for the first letter of each key, which rules out most that are asked for.
    initials: u32,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[inline]
fn initial(key: &str) -> u32 {
    1 << (key.as_bytes().first().unwrap_or(&0) & 31)
}

impl<'de> Visitor<'de> for &mut Object<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Text(key), value)) = map.next_entry::<Text<'de>, &RawValue>()? {
            self.push(key, value.get());
        }
        Ok(())
    }
}

/// The end of the string that opens at `at`, if it has no escapes.
#[inline]
fn plain_string(bytes: &[u8], at: usize) -> Option<usize> {
    let inside = bytes.get(at..)?.strip_prefix(b"\"")?;
    let length = inside.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (inside[length] == b'"').then_some(at + length + 2)
}

/// The end of the number without an exponent, or the `null`, that begins at `at`.
#[inline]
fn plain_number(bytes: &[u8], at: usize) -> Option<usize> {
    let digits = |at: usize| {
        let length = bytes.get(at..)?.iter().position(|byte| !byte.is_ascii_digit())?;
        (length > 0).then_some(at + length)
    };
    match digits(at) {
        Some(end) if bytes[end] == b'.' => digits(end + 1),
        Some(end) => Some(end),
        None => bytes.get(at..)?.starts_with(b"null").then_some(at + 4),
    }
}

impl<'a> Object<'a> {
    #[inline]
    pub fn read(&mut self, line: &'a str) -> Result<(), Unreadable> {
        if !line.starts_with('{') {
            return Err(Unreadable::OtherText);
        }
        if self.read_flat(line).is_some() {
            return Ok(());
        }
        *self = Self::default();
        let mut json = serde_json::Deserializer::from_str(line);
        json.deserialize_map(self).and_then(|()| json.end()).map_err(|_| Unreadable::NotJson)
    }

    /// Nearly every line has only plain strings and numbers, and those are read several times faster so.
    #[inline]
    fn read_flat(&mut self, line: &'a str) -> Option<()> {
        let (bytes, mut at) = (line.as_bytes(), 1);
        let past_space = |at: usize| at + usize::from(bytes.get(at) == Some(&b' '));
        loop {
            let colon = plain_string(bytes, at).filter(|end| bytes.get(*end) == Some(&b':'))?;
            let value = past_space(colon + 1);
            let end = plain_string(bytes, value).or_else(|| plain_number(bytes, value))?;
            self.push(line.get(at + 1..colon - 1)?.into(), line.get(value..end)?);
            match bytes.get(end)? {
                b',' => at = past_space(end + 1),
                b'}' if end + 1 == bytes.len() => return Some(()),
                _ => return None,
            }
        }
    }

    #[inline]
    fn push(&mut self, key: Cow<'a, str>, json: &'a str) {
        self.initials |= initial(&key);
        self.fields.push(Field { key, json, is_taken: false });
    }

    #[inline(always)]
    fn find(&mut self, key: &str, suffix: &str) -> Option<&mut Field<'a>> {
        if self.initials & initial(key) == 0 {
            return None;
        }
        self.fields.iter_mut().find(|field| {
            let found = field.key.as_bytes();
            found.len() == key.len() + suffix.len()
                && found[..key.len()].eq_ignore_ascii_case(key.as_bytes())
                && found[key.len()..].eq_ignore_ascii_case(suffix.as_bytes())
                && !field.is_taken
        })
    }

    pub fn has(&mut self, key: &str) -> bool {
        self.find(key, "").is_some()
    }

    /// The field's JSON; a null counts as absent.
    #[inline(always)]
    fn take(&mut self, key: &str, suffix: &str) -> Option<&'a str> {
        let field = self.find(key, suffix)?;
        field.is_taken = true;
        Some(field.json).filter(|json| *json != "null")
    }

    /// A number serves as a name too.
    #[inline(always)]
    pub fn text(&mut self, key: &str) -> Option<Cow<'a, str>> {
        let json = self.take(key, "")?;
        Some(match json.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(text) if !text.bytes().any(|byte| byte == b'\\') => text.into(),
            _ => serde_json::from_str(json).map_or(json.into(), |Text(text)| text),
        })
    }

    pub fn parsed<T: Deserialize<'a>>(&mut self, key: &'static str) -> Result<Option<T>, Unreadable> {
        let Some(json) = self.take(key, "") else { return Ok(None) };
        serde_json::from_str(json).map_err(|_| Unreadable::WrongType(key))
    }

    /// A foreign field of this name that is of another type stays, to be shown.
    #[inline(always)]
    pub fn ours<T: Deserialize<'a>>(&mut self, key: &str) -> Option<T> {
        let field = self.find(key, "")?;
        let value = serde_json::from_str(field.json).ok()?;
        field.is_taken = true;
        Some(value)
    }

    /// `key` in nanoseconds, or `key_s` in seconds.
    #[inline(always)]
    pub fn nanos(&mut self, key: &'static str) -> Result<Option<i64>, Unreadable> {
        if let Some(json) = self.take(key, "") {
            let nanos = json.parse().ok().or_else(|| whole_nanos(json.trim_matches('"')));
            return nanos.map(Some).ok_or(Unreadable::NotNanoseconds(key));
        }
        let Some(json) = self.take(key, "_s") else { return Ok(None) };
        seconds_to_nanos(json.trim_matches('"')).map(Some).ok_or(Unreadable::NotSeconds(key))
    }

    #[inline(always)]
    pub fn time(&mut self, key: &'static str) -> Result<Option<i64>, Unreadable> {
        match self.nanos(key)? {
            Some(..0) => Err(Unreadable::Negative(key)),
            time => Ok(time),
        }
    }

    /// The fields that nobody took, as `key=value key=value`.
    #[inline]
    pub fn rest(&self) -> Option<String> {
        let mut text = String::new();
        for field in self.fields.iter().filter(|field| !field.is_taken) {
            text.extend([if text.is_empty() { "" } else { " " }, &field.key, "=", field.json]);
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

//! A JSON object's fields, each still as its text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::scan::flat_object;
use crate::import::Unreadable;
use clockscope_trace::Pos;
use clockscope_trace::time::{seconds_to_nanos, whole_nanos};

macro_rules! known_keys {
    ($($slot:literal $key:literal)*) => {
        /// Where the value of a key that we know is kept. The compiler works this out for a key that is a literal.
        #[inline(always)]
        fn slot_of(key: &str) -> Option<usize> {
            match key {
                $($key => Some($slot),)*
                _ => None,
            }
        }
    };
}

known_keys! {
    0 "ev" 1 "who" 2 "t" 3 "wall" 4 "name" 5 "n" 6 "cause" 7 "clock" 8 "id" 9 "to" 10 "from" 11 "with" 12 "on"
    13 "sent" 14 "stamp" 15 "late" 16 "lag" 17 "by" 18 "takes" 19 "ticks" 20 "planned" 21 "start" 22 "offset"
    23 "flags" 24 "note" 25 "text" 26 "speed" 27 "has" 28 "outcome" 29 "participants" 30 "groups" 31 "fields"
}

/// A key with `_s` after it has the slot this much further on.
const IN_SECONDS: usize = 32;

#[inline(always)]
fn slot_of_any(key: &str) -> Option<usize> {
    slot_of(key).or_else(|| slot_of_unusual(key))
}

fn slot_of_unusual(key: &str) -> Option<usize> {
    if key.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return slot_of_any(&key.to_ascii_lowercase());
    }
    Some(slot_of(key.strip_suffix("_s")?)? + IN_SECONDS)
}

fn has_fraction(number: &str) -> bool {
    number.contains(['.', 'e']) && number.parse::<f64>().is_ok_and(|number| number.fract() != 0.0)
}

/// A key and its value as they stand in the line, the key without its quotes.
#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a str,
    json: &'a str,
    slot: Option<u8>,
}

pub(super) struct Object<'a> {
    fields: SmallVec<[Field<'a>; 12]>,
    /// A bit for each slot that has a field which nobody has taken, and that field's index.
    filled: u64,
    slots: [u32; 2 * IN_SECONDS],
    has_unknown_keys: bool,
    has_escapes: bool,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for &mut Object<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.push(key.get().trim_matches('"'), value.get());
        }
        Ok(())
    }
}

impl<'a> Object<'a> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            fields: SmallVec::new(),
            filled: 0,
            slots: [0; 2 * IN_SECONDS],
            has_unknown_keys: false,
            has_escapes: false,
        }
    }

    #[inline]
    pub fn read(&mut self, line: &'a str) -> Result<(), Unreadable> {
        if !line.starts_with('{') {
            return Err(Unreadable::OtherText);
        }
        // A line copied out of an array has a comma after it.
        let line = line.strip_suffix(',').unwrap_or(line);
        let push = |key, json| {
            self.push(key, json);
            Some(())
        };
        if flat_object(line, push).is_some() {
            return Ok(());
        }
        *self = Self { has_escapes: true, ..Self::new() };
        let mut json = serde_json::Deserializer::from_str(line);
        json.deserialize_map(self).and_then(|()| json.end()).map_err(|_| Unreadable::NotJson)
    }

    #[inline(always)]
    fn push(&mut self, key: &'a str, json: &'a str) {
        let slot = slot_of_any(key).filter(|slot| self.filled & 1 << slot == 0);
        match slot {
            Some(slot) => (self.filled, self.slots[slot]) = (self.filled | 1 << slot, self.fields.len() as u32),
            None => self.has_unknown_keys = true,
        }
        self.fields.push(Field { key, json, slot: slot.map(|slot| slot as u8) });
    }

    #[inline(always)]
    fn peek(&self, slot: usize) -> Option<&'a str> {
        if self.filled & 1 << slot == 0 { None } else { Some(self.fields[self.slots[slot] as usize].json) }
    }

    /// Leaves the field where it is.
    #[inline(always)]
    pub fn json(&self, key: &str) -> Option<&'a str> {
        self.peek(slot_of(key)?)
    }

    pub fn has(&self, key: &str) -> bool {
        self.json(key).is_some()
    }

    /// The field's JSON; a null counts as absent.
    #[inline(always)]
    fn take(&mut self, key: &str, offset: usize) -> Option<&'a str> {
        let slot = slot_of(key)? + offset;
        let json = self.peek(slot)?;
        self.filled &= !(1 << slot);
        Some(json).filter(|json| *json != "null")
    }

    /// A number serves as a name too.
    #[inline(always)]
    pub fn text(&mut self, key: &str) -> Option<Cow<'a, str>> {
        let json = self.take(key, 0)?;
        Some(match json.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(text) if !self.has_escapes || !text.contains('\\') => text.into(),
            _ => serde_json::from_str(json).map_or(json.into(), |Text(text)| text),
        })
    }

    pub fn parsed<T: Deserialize<'a>>(&mut self, key: &'static str) -> Result<Option<T>, Unreadable> {
        let Some(json) = self.take(key, 0) else { return Ok(None) };
        serde_json::from_str(json).map_err(|_| Unreadable::WrongType(key))
    }

    /// A foreign field of this name that is of another type stays, to be shown.
    #[inline(always)]
    pub fn ours<T: Deserialize<'a>>(&mut self, key: &str) -> Option<T> {
        let value = serde_json::from_str(self.peek(slot_of(key)?)?).ok()?;
        self.take(key, 0);
        Some(value)
    }

    /// A record's number, which is [ours](Self::ours) too. pandas writes a column that has gaps as `7.0`.
    #[inline(always)]
    pub fn position(&mut self, key: &str) -> Option<Pos> {
        let number = self.json(key).map(|json| json.trim_matches('"')).filter(|number| !has_fraction(number))?;
        let position = whole_nanos(number)?.try_into().ok()?;
        self.take(key, 0);
        Some(position)
    }

    /// `key` in nanoseconds, or `key_s` in seconds.
    #[inline(always)]
    pub fn nanos(&mut self, key: &'static str) -> Result<Option<i64>, Unreadable> {
        if let Some(json) = self.take(key, 0) {
            let number = json.trim_matches('"');
            let nanos = whole_nanos(number).or_else(|| whole_nanos(number.strip_prefix('-')?)?.checked_neg());
            return nanos.map(Some).ok_or_else(|| match has_fraction(number) {
                true => Unreadable::Fraction(key),
                false => Unreadable::NotNanoseconds(key),
            });
        }
        let Some(json) = self.take(key, IN_SECONDS) else { return Ok(None) };
        seconds_to_nanos(json.trim_matches('"')).map(Some).ok_or(Unreadable::NotSeconds(key))
    }

    /// A time on either clock. The least that fits stands for "not yet", and is none.
    #[inline(always)]
    pub fn time(&mut self, key: &'static str) -> Result<Option<i64>, Unreadable> {
        const NOT_YET: i64 = -9_000_000_000_000_000_000;
        match self.nanos(key)? {
            Some(..NOT_YET) => Err(Unreadable::Negative(key)),
            time => Ok(time),
        }
    }

    #[inline(always)]
    pub fn length(&mut self, key: &'static str) -> Result<Option<i64>, Unreadable> {
        match self.nanos(key)? {
            Some(..0) => Err(Unreadable::Negative(key)),
            length => Ok(length),
        }
    }

    /// Where `data` is among the fields. It is rare, and has no slot.
    #[inline]
    fn place_of_data(&self) -> Option<usize> {
        self.has_unknown_keys.then(|| self.fields.iter().position(|field| field.key.eq_ignore_ascii_case("data")))?
    }

    pub fn has_data(&self) -> bool {
        self.place_of_data().is_some()
    }

    pub fn take_data(&mut self) -> Option<&'a str> {
        let place = self.place_of_data()?;
        let field = &mut self.fields[place];
        // The slot of `ev`, which has been taken.
        field.slot = Some(0);
        Some(field.json)
    }

    pub fn has_fraction(&self, key: &str) -> bool {
        self.json(key).is_some_and(has_fraction)
    }

    /// The fields that nobody took, as `key=value key=value`.
    #[inline]
    pub fn rest(&self) -> Option<String> {
        if self.filled == 0 && !self.has_unknown_keys {
            return None;
        }
        let mut text = String::new();
        for field in self.fields.iter().filter(|field| field.slot.is_none_or(|slot| self.filled & 1 << slot != 0)) {
            text.extend([if text.is_empty() { "" } else { " " }, field.key, "=", field.json]);
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

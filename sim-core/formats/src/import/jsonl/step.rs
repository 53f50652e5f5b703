//! A short cut for the lines that make up nearly all of a long trace: a step's two ends, with nothing unusual in them.
//!
//! It gives what the whole parser would, or nothing.

use super::parse::Parsed;
use super::scan::{flat_object, whole_number};
use crate::import::line::{Line, States};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Lane, NO_TIME, Record, limits};

pub(super) struct Step<'a> {
    kind: Kind,
    who: Option<&'a str>,
    from: Option<&'a str>,
    value: Option<i64>,
    sim: Option<i64>,
    wall: Option<i64>,
}

#[inline(always)]
fn name(json: &str) -> Option<&str> {
    json.strip_prefix('"')?.strip_suffix('"').filter(|name| name.len() <= limits::NAME_BYTES)
}

/// `None` if the field has come before.
#[inline(always)]
fn fill<T>(field: &mut Option<T>, value: T) -> Option<()> {
    if field.replace(value).is_none() { Some(()) } else { None }
}

#[inline]
pub(super) fn parse_step(line: &str) -> Option<Step<'_>> {
    let (mut ev, mut who, mut from, mut time, mut start, mut wall) = (None, None, None, None, None, None);
    flat_object(line, |key, json| match key {
        "ev" => fill(&mut ev, name(json)?),
        "who" => fill(&mut who, name(json)?),
        "from" => fill(&mut from, name(json)?),
        "t" => fill(&mut time, whole_number(json)?),
        "start" => fill(&mut start, whole_number(json)?),
        "wall" => fill(&mut wall, whole_number(json)?),
        _ => None,
    })?;
    let (kind, value, sim) = match (ev?, from, start) {
        ("request", None, None) => (Kind::Request, Some(time.unwrap_or(NO_TIME)), None),
        ("grant", None, None) => (Kind::Grant, None, Some(time?)),
        ("call", ..) => (Kind::Call, time, start),
        ("return", _, None) => (Kind::Return, time, time),
        _ => return None,
    };
    Some(Step { kind, who, from, value, sim, wall })
}

impl<'a> From<Step<'a>> for Parsed<'a> {
    #[inline]
    fn from(Step { kind, who, from, value, sim, wall }: Step<'a>) -> Self {
        let mut line = Line::new(Record::new(kind, Lane::CLOCK).valued(value.unwrap_or(0))).at(wall, sim.map(SimTime));
        line.states.set(States::VALUE, value.is_some());
        Self {
            line,
            who: who.map(Into::into),
            peer: from.map(Into::into),
            name: None,
            note: None,
            declared: Vec::new(),
            data: None,
        }
    }
}

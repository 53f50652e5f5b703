//! A short cut for the lines that make up nearly all of a long trace: a step's two ends, with nothing unusual in them.
//!
//! It gives what the whole parser would, or nothing.

use super::parse::Parsed;
use super::scan::{digits, plain_string};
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

struct Cursor<'a> {
    line: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// Passes this text, and a space after it.
    #[inline(always)]
    fn skip<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let rest = &self.line.as_bytes()[self.at..];
        let is_there = rest.first_chunk() == Some(text);
        if is_there {
            self.at += N + usize::from(rest.get(N) == Some(&b' '));
        }
        is_there
    }

    #[inline(always)]
    fn name(&mut self) -> Option<&'a str> {
        let end = plain_string(self.line.as_bytes(), self.at)?;
        let name = self.line.get(self.at + 1..end - 1)?;
        self.at = end;
        Some(name).filter(|name| name.len() <= limits::NAME_BYTES)
    }

    #[inline(always)]
    fn number(&mut self) -> Option<i64> {
        let number;
        (number, self.at) = digits(self.line.as_bytes(), self.at)?;
        Some(number)
    }
}

/// `None` if the field has come before.
#[inline(always)]
fn fill<T>(field: &mut Option<T>, value: T) -> Option<()> {
    if field.replace(value).is_none() { Some(()) } else { None }
}

#[inline]
pub(super) fn parse_step(line: &str) -> Option<Step<'_>> {
    let mut cursor = Cursor { line, at: 0 };
    let (mut ev, mut who, mut from, mut time, mut start, mut wall) = (None, None, None, None, None, None);
    let mut goes_on = cursor.skip(b"{");
    while goes_on {
        if cursor.skip(b"\"ev\":") {
            fill(&mut ev, cursor.name()?)?;
        } else if cursor.skip(b"\"who\":") {
            fill(&mut who, cursor.name()?)?;
        } else if cursor.skip(b"\"t\":") {
            fill(&mut time, cursor.number()?)?;
        } else if cursor.skip(b"\"wall\":") {
            fill(&mut wall, cursor.number()?)?;
        } else if cursor.skip(b"\"from\":") {
            fill(&mut from, cursor.name()?)?;
        } else if cursor.skip(b"\"start\":") {
            fill(&mut start, cursor.number()?)?;
        } else {
            return None;
        }
        goes_on = cursor.skip(b",");
    }
    if &line.as_bytes()[cursor.at..] != b"}" {
        return None;
    }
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
        }
    }
}

//! The wire's JSON lines, both ways.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::fault::Fault;
use crate::engine::{Delivery, Letter, Note, RemoteOp};
use crate::time::{SimTime, Span};
use crate::trace::Outcome;
use crate::words::{UnknownName, excerpt};

pub(super) const VERSION: u32 = 1;

/// Every field that any line may have. Others are ignored, so that clients can run ahead of us.
#[derive(Deserialize)]
struct Incoming<'a> {
    op: &'a str,
    v: Option<u32>,
    name: Option<String>,
    answers: Option<bool>,
    t: Option<SimTime>,
    /// A `wait` that misnames its time would pass for an idle one.
    #[serde(alias = "t_s", alias = "t_ns", alias = "until")]
    time: Option<IgnoredAny>,
    change: Option<bool>,
    wake: Option<bool>,
    to: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    id: Option<u64>,
    accept: Option<bool>,
    with: Option<String>,
    ev: Option<&'a str>,
    start: Option<SimTime>,
    planned: Option<Span>,
    by: Option<Span>,
}

#[derive(Debug)]
pub enum Said {
    Join { name: String, answers: bool },
    Op(RemoteOp),
}

pub fn parse(line: &[u8]) -> Result<(RemoteOp, Option<String>), Fault> {
    Ok(match read(line)? {
        Said::Join { name, answers } => (RemoteOp::Join { answers }, Some(name)),
        Said::Op(op) => (op, None),
    })
}

pub fn read(line: &[u8]) -> Result<Said, Fault> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let said: Incoming<'_> = serde_json::from_slice(line)
        .map_err(|error| Fault::Unreadable { line: excerpt(String::from_utf8_lossy(line).trim()), error })?;
    let needs = |field| Fault::Lacks { op: said.op.to_owned(), field };
    let name = || said.name.as_deref().map(|name| name.trim().to_owned()).ok_or_else(|| needs("name"));
    let op = match said.op {
        "join" => match said.v.unwrap_or(VERSION) {
            VERSION => return Ok(Said::Join { name: name()?, answers: said.answers.unwrap_or(false) }),
            other => return Err(Fault::Version(other)),
        },
        "wait" if said.t.is_none() && said.time.is_some() => {
            return Err(Fault::MisnamedTime);
        }
        "wait" => {
            RemoteOp::Wait { time: said.t, change: said.change.unwrap_or(false), wake: said.wake.unwrap_or(false) }
        }
        "send" => RemoteOp::Send {
            name: name()?,
            to: said.to.ok_or_else(|| needs("to"))?,
            data: said.data.map(|data| Arc::from(data.get())),
        },
        "answer" => RemoteOp::Answer { id: said.id.ok_or_else(|| needs("id"))?, accept: said.accept.unwrap_or(true) },
        "sync" => RemoteOp::Sync { with: said.with.ok_or_else(|| needs("with"))? },
        "note" => RemoteOp::Note(match said.ev.ok_or_else(|| needs("ev"))? {
            "event" => Note::Event { name: name()? },
            "phase" => Note::Phase {
                name: name()?,
                start: said.start.ok_or_else(|| needs("start"))?,
                planned: said.planned.ok_or_else(|| needs("planned"))?,
            },
            "extend" => Note::Extend { name: name()?, by: said.by.ok_or_else(|| needs("by"))? },
            other => return Err(UnknownName::new("note", other, ["event", "phase", "extend"]).into()),
        }),
        "leave" => RemoteOp::Leave,
        other => {
            return Err(
                UnknownName::new("op", other, ["join", "wait", "send", "answer", "sync", "note", "leave"]).into()
            );
        }
    };
    Ok(Said::Op(op))
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Outgoing<'a> {
    Grant { t: SimTime, inbox: Vec<Mail<'a>> },
    Ask { id: u64, from: &'a str, phase: &'a str, features: &'a [String] },
    Synced { inbox: Vec<Mail<'a>> },
    End { outcome: Outcome },
    Error { message: &'a str },
}

#[derive(Serialize)]
pub(super) struct Mail<'a> {
    from: &'a str,
    name: &'a str,
    sent: SimTime,
    data: Option<&'a RawValue>,
}

impl<'a> From<&'a Delivery> for Outgoing<'a> {
    fn from(delivery: &'a Delivery) -> Self {
        let mail = |inbox: &'a [Letter]| {
            let data = |letter: &'a Letter| serde_json::from_str(letter.data.as_deref()?).ok();
            inbox
                .iter()
                .map(|letter| Mail { from: &letter.from, name: &letter.name, sent: letter.sent, data: data(letter) })
                .collect()
        };
        match delivery {
            Delivery::Grant { time, inbox } => Self::Grant { t: *time, inbox: mail(inbox) },
            Delivery::Synced { inbox } => Self::Synced { inbox: mail(inbox) },
            Delivery::Ask { id, from, phase, features } => Self::Ask { id: *id, from, phase, features },
        }
    }
}

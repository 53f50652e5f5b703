//! The `data` of a line: a value's own, or what a message carries.

use std::sync::Arc;

use super::parse::Parsed;
use crate::import::line::{Line, States};
use clockscope_trace::{Data, Flags, Kind, Record};

/// With [`Flags::DIGEST`], the line is one that we exported, and has the digest itself.
pub(super) fn data_of(json: &str, flags: Flags) -> Data {
    let text = json.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let number = match (json, text) {
        ("null", _) => return Data::Unknown,
        _ if flags.contains(Flags::DIGEST) => return json.parse().map_or(Data::Unknown, Data::Digest),
        ("true", _) => Some(1.0),
        ("false", _) => Some(0.0),
        // JSON has no way to write these but as texts.
        (_, Some(text)) => text.parse::<f64>().ok().filter(|number| !number.is_finite()),
        _ => json.parse().ok(),
    };
    let bytes = text.unwrap_or(json).as_bytes();
    let digest = || (bytes.len() as u64) << 32 | u64::from(twox_hash::XxHash64::oneshot(0, bytes) as u32);
    number.map_or_else(|| Data::Digest(digest()), Data::Number)
}

/// What is no number stays in sight as a field, unless it is long.
pub(super) fn as_field(json: &str, data: Data) -> Option<Arc<str>> {
    const LONGEST: usize = 256;
    (matches!(data, Data::Digest(_)) && json.len() <= LONGEST).then(|| format!("data={json}").into())
}

/// The value that follows a `send` or a `recv` with data.
pub(super) fn carried_by<'a>(message: &Parsed<'a>, json: &str) -> Parsed<'a> {
    let (data, of) = (data_of(json, Flags::empty()), &message.line);
    let flags = Flags::MESSAGE | Flags::INPUT.when(of.record.kind == Kind::Recv);
    let record = Record::new(Kind::Value, of.record.lane).holding(data).flagged(flags);
    let mut line = Line::new(record).at(of.wall(), of.sim());
    line.states |= States::VALUE;
    line.fields = as_field(json, data);
    let Parsed { who, peer, name, .. } = message;
    Parsed {
        line,
        who: who.clone(),
        peer: peer.clone(),
        name: name.clone(),
        note: None,
        declared: Vec::new(),
        data: None,
    }
}

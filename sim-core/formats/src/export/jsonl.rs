//! JSON lines, which read back as the same records.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serializer;
use serde::ser::SerializeMap;

use crate::jsonl_fields::{UNKNOWN_FIELDS, flag_names, participants, peer_field, value_field};
use crate::safe_json;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Data, Flags, Kind, Lane, Names, Pos, Record, Recording, Traits, Trips, Word, outcome_of};

/// Writes records as they come, keeping only what is still open.
pub struct JsonLines<W> {
    out: W,
    position: Pos,
    traits: Traits,
    /// A recording's `Start` cannot say so, and its first records, at wall time zero, do not show it.
    has_wall: bool,
    /// Each lane's granted time.
    nows: Vec<Option<SimTime>>,
    planned: FxHashMap<Pos, i64>,
}

/// Whether a file that begins so was written by [`JsonLines`].
pub fn is_json_lines(head: &[u8]) -> bool {
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(br#"{"ev":"start","#) && memchr::memmem::find(first_line, br#"],"participants":["#).is_some()
}

pub fn write_json_lines(recording: &Recording, out: impl Write) -> io::Result<()> {
    let mut lines = JsonLines { has_wall: recording.traits().contains(Traits::WALL), ..JsonLines::new(out) };
    let mut fields = recording.side.fields_in(0..recording.len()).peekable();
    for (pos, record) in recording.iter().enumerate() {
        let fields = fields.next_if(|fields| fields.record == pos);
        lines.write_with(&record, fields.as_ref().map(|fields| &*fields.text), &recording.names)?;
    }
    lines.flush()
}

impl<W: Write> JsonLines<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            position: 0,
            traits: Traits::ENGINE,
            has_wall: false,
            nows: Vec::new(),
            planned: FxHashMap::default(),
        }
    }

    pub fn write(&mut self, record: &Record, names: &Names) -> io::Result<()> {
        self.write_with(record, None, names)
    }

    fn write_with(&mut self, record: &Record, fields: Option<&str>, names: &Names) -> io::Result<()> {
        self.traits |= record.shows();
        self.nows.resize(names.lane_count(), None);
        match record.kind {
            Kind::Start => self.traits = Traits::of(record),
            Kind::Grant if self.traits.contains(Traits::MASTER_CLOCK) => {
                self.nows[record.lane.index()] = Some(record.sim)
            }
            Kind::PhaseStart => drop(self.planned.insert(self.position, record.value)),
            _ => {}
        }
        self.write_object(record, fields, names)?;
        self.position += 1;
        self.out.write_all(b"\n")
    }

    fn write_object(&mut self, record: &Record, fields: Option<&str>, names: &Names) -> serde_json::Result<()> {
        let mut serializer = safe_json::serializer(&mut self.out);
        let mut line = serializer.serialize_map(None)?;
        let is_foreign = record.kind == Kind::Other;
        line.serialize_entry("ev", if is_foreign { names.word(record.name) } else { record.kind.name() })?;
        if self.has_wall || self.traits.contains(Traits::WALL) {
            line.serialize_entry("wall", &record.wall)?;
        }
        if record.lane != Lane::CLOCK {
            line.serialize_entry("who", names.lane(record.lane))?;
        }
        let time = match record.kind {
            _ if record.is(Flags::DISPLACED) => Some(record.stated()),
            Kind::Request | Kind::RequestSent | Kind::Call | Kind::Return => record.time(),
            Kind::Event | Kind::Send | Kind::Recv | Kind::PhaseStart | Kind::Extend | Kind::Phase => {
                self.nows[record.lane.index()].or(Some(record.sim))
            }
            _ => Some(record.sim),
        };
        line.serialize_entry("t", &time)?;
        if record.name != Word::NONE && !is_foreign {
            line.serialize_entry("name", names.word(record.name))?;
        }
        if record.peer != Lane::CLOCK {
            line.serialize_entry(peer_field(record.kind), names.lane(record.peer))?;
        }
        if let Some(field) = value_field(record.kind).filter(|_| !record.is(Flags::DISPLACED)) {
            line.serialize_entry(field, &record.value)?;
        }
        match record.kind {
            Kind::Start => {
                line.serialize_entry("has", &flag_names(&self.traits))?;
                line.serialize_entry("participants", &participants(names))?;
            }
            Kind::End => line.serialize_entry("outcome", &outcome_of(record))?,
            Kind::Join if record.value != 0 => line.serialize_entry("offset", &record.value)?,
            Kind::Pace => line.serialize_entry("speed", &(record.value as f64 / 1e9))?,
            Kind::Depends if record.peer == Lane::CLOCK => line.serialize_entry("on", &())?,
            Kind::Value | Kind::Config => match record.data() {
                Data::Number(number) if number.is_finite() => line.serialize_entry("data", &number)?,
                Data::Number(number) => line.serialize_entry("data", &number.to_string())?,
                Data::Digest(digest) => line.serialize_entry("data", &digest)?,
                Data::Unknown => line.serialize_entry("data", &())?,
            },
            Kind::Trips => {
                let trips = Trips::from_value(record.value);
                line.serialize_entry("data", &trips.count)?;
                line.serialize_entry("takes", &trips.takes.0)?;
            }
            Kind::Send => line.serialize_entry("id", &self.position)?,
            Kind::Recv => line.serialize_entry("id", &record.cause)?,
            Kind::Phase => {
                line.serialize_entry("planned", &record.cause.and_then(|start| self.planned.remove(&start)))?
            }
            _ => {}
        }
        if !record.flags.is_empty() {
            line.serialize_entry("flags", &flag_names(&record.flags))?;
        }
        if matches!(record.kind, Kind::Stack | Kind::Sample) {
            line.serialize_entry("text", names.word(record.note))?;
        } else if record.note != Word::NONE {
            line.serialize_entry("note", names.word(record.note))?;
        }
        if let Some(fields) = fields {
            line.serialize_entry(UNKNOWN_FIELDS, fields)?;
        }
        if time != Some(record.sim) || matches!(record.kind, Kind::Request | Kind::RequestSent | Kind::Call) {
            line.serialize_entry("clock", &record.sim)?;
        }
        line.serialize_entry("n", &self.position)?;
        if let Some(cause) = record.cause {
            line.serialize_entry("cause", &cause)?;
        }
        line.end()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn into_inner(self) -> W {
        self.out
    }
}

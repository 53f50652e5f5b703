//! One row a record, for a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::jsonl_fields::{CSV_COLUMNS, flag_names, value_field};
use clockscope_trace::describe;
use clockscope_trace::{Kind, Lane, Record, Recording, Traits};

pub fn write_csv(recording: &Recording, out: impl Write) -> io::Result<()> {
    let (names, traits) = (&recording.names, recording.traits());
    let mut rows = csv::Writer::from_writer(out);
    rows.write_record(CSV_COLUMNS)?;
    let mut fields = recording.side.fields_in(0..recording.len()).peekable();
    for (pos, record) in recording.iter().enumerate() {
        let lane = |lane: Lane| as_text(lane.participant().map_or("", |lane| names.lane(lane)));
        let wall = traits.contains(Traits::WALL).then_some(record.wall);
        let (name, description) = (as_text(names.word(record.name)), describe(&record, names, traits));
        let fields = fields.next_if(|fields| fields.record == pos);
        rows.serialize((
            pos,
            wall,
            record.sim,
            lane(record.lane),
            record.kind.name(),
            name,
            lane(record.peer),
            value_of(&record),
            record.cause,
            as_text(&description),
            flag_names(&record.flags).join(" "),
            as_text(names.word(record.note)),
            as_text(fields.as_ref().map_or("", |fields| &fields.text)),
        ))?;
    }
    rows.flush()
}

/// `None` where the record has no figure, such as a request for no time.
fn value_of(record: &Record) -> Option<i64> {
    match record.kind {
        Kind::Request | Kind::RequestSent => record.time().map(|time| time.0),
        Kind::Start | Kind::End | Kind::Call | Kind::Return | Kind::Pace => Some(record.value),
        kind if value_field(kind).is_some() || record.value != 0 => Some(record.value),
        _ => None,
    }
}

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula. A cell that had one gets another.
fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(['\t', '\r', '\'']) || cell.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

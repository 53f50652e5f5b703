//! One row a record, for a spreadsheet.

use std::io::{self, Write};

use crate::csv_cells::{COLUMNS, cell_of};
use crate::jsonl_fields::{flag_names, participants, value_field};
use clockscope_trace::describe;
use clockscope_trace::{Kind, Lane, Record, Recording, Traits};

/// Whether a file that begins so was written by [`write_csv`], and has not been given other columns since.
pub fn is_csv(head: &[u8]) -> bool {
    head.starts_with((COLUMNS.join(",") + "\n").as_bytes())
}

pub fn write_csv(recording: &Recording, out: impl Write) -> io::Result<()> {
    let (names, traits) = (&recording.names, recording.traits());
    let mut rows = csv::Writer::from_writer(out);
    rows.write_record(COLUMNS)?;
    let mut fields = recording.side.fields_in(0..recording.len()).peekable();
    for (pos, record) in recording.iter().enumerate() {
        let lane = |lane: Lane| cell_of(lane.participant().map_or("", |lane| names.lane(lane)));
        let wall = traits.contains(Traits::WALL).then_some(record.wall);
        let (name, description) = (cell_of(names.word(record.name)), describe(&record, names, traits));
        let fields = match fields.next_if(|fields| fields.record == pos) {
            _ if record.kind == Kind::Start => serde_json::to_string(&participants(names))?,
            Some(fields) => fields.text.to_string(),
            None => String::new(),
        };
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
            cell_of(&description),
            flag_names(&record.flags).join(" "),
            cell_of(names.word(record.note)),
            cell_of(&fields),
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

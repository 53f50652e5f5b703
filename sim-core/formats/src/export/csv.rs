//! One row a record, for a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use clockscope_trace::describe;
use clockscope_trace::{Lane, Recording, Traits};

pub fn write_csv(recording: &Recording, out: impl Write) -> io::Result<()> {
    let (names, traits) = (&recording.names, recording.traits());
    let mut rows = csv::Writer::from_writer(out);
    rows.write_record(["record", "wall_ns", "sim_ns", "who", "ev", "name", "peer", "value", "cause", "description"])?;
    for (pos, record) in recording.iter().enumerate() {
        let lane = |lane: Lane| as_text(lane.participant().map_or("", |lane| names.lane(lane)));
        let wall = traits.contains(Traits::WALL).then_some(record.wall);
        let (name, description) = (as_text(names.word(record.name)), describe(&record, names, traits));
        rows.serialize((
            pos,
            wall,
            record.sim,
            lane(record.lane),
            record.kind.name(),
            name,
            lane(record.peer),
            record.value,
            record.cause,
            as_text(&description),
        ))?;
    }
    rows.flush()
}

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula.
fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

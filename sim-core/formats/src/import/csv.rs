//! Our own CSV export. A row says what a numbered JSON line does, and is read as one.

use std::str::FromStr;
use std::sync::Arc;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::error::checked_name;
use super::jsonl::{JsonLines, Parsed};
use super::line::{Line, States};
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use crate::csv_cells::{COLUMNS, text_of};
use crate::jsonl_fields::flags_named;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Lane, NO_TIME, Record};

pub(super) const FORMAT: Format = Format {
    name: "Clockscope CSV",
    recognises: |line| delimiter_of_header(line).is_some(),
    importer: || Box::new(Csv { cells: Cells::new(b','), lines: JsonLines::new() }),
    has_other_text: false,
};

/// A spreadsheet may save it again with another delimiter, and with quotes.
fn delimiter_of_header(line: &str) -> Option<u8> {
    if !line.trim_start_matches('"').starts_with(COLUMNS[0]) {
        return None;
    }
    let is_header =
        |delimiter: &u8| line.split(char::from(*delimiter)).map(|cell| cell.trim().trim_matches('"')).eq(COLUMNS);
    b",;\t".iter().copied().find(is_header)
}

struct Cells {
    reader: Reader,
    text: Vec<u8>,
}

impl Cells {
    fn new(delimiter: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(delimiter).build(), text: Vec::new() }
    }

    /// Cells missing from the end are empty.
    fn of(&mut self, line: &str) -> Option<[&str; COLUMNS.len()]> {
        let mut ends = [0; COLUMNS.len()];
        self.reader.reset();
        self.text.resize(line.len() + 1, 0);
        let (_, _, length, ended) = self.reader.read_record(line.as_bytes(), &mut self.text, &mut ends);
        let (result, _, _, last) = self.reader.read_record(b"\n", &mut self.text[length..], &mut ends[ended..]);
        if result != ReadRecordResult::Record {
            return None;
        }
        let (mut cells, mut start) = ([""; COLUMNS.len()], 0);
        for (cell, end) in cells.iter_mut().zip(&ends[..ended + last]) {
            (*cell, start) = (str::from_utf8(&self.text[start..*end]).ok()?, *end);
        }
        Some(cells)
    }
}

fn number<T: FromStr>(cell: &str, column: &'static str) -> Result<Option<T>, Unreadable> {
    match cell.trim() {
        "" => Ok(None),
        cell => cell.parse().map(Some).map_err(|_| Unreadable::NotANumber(column)),
    }
}

fn parse(cells: [&str; COLUMNS.len()]) -> Result<Parsed<'_>, Unreadable> {
    let [position, wall, sim, who, ev, name, peer, value, cause, _, flags, note, fields] = cells;
    let kind = Kind::from_name(ev.trim()).ok_or(Unreadable::OtherText)?;
    let none = if matches!(kind, Kind::Request | Kind::RequestSent) { NO_TIME } else { 0 };
    let record = Record::new(kind, Lane::CLOCK)
        .flagged(flags_named(&flags.split_whitespace().collect::<Vec<_>>()))
        .valued(number(value, "value")?.unwrap_or(none))
        .after(number(cause, "cause")?);
    let mut line = Line::new(record).at(number(wall, "wall_ns")?, number(sim, "sim_ns")?.map(SimTime));
    line.number = number(position, "record")?.ok_or(Unreadable::Lacks("record"))?;
    line.states |= States::NUMBER | States::VALUE;
    let mut declared = Vec::new();
    match text_of(fields) {
        Some(json) if kind == Kind::Start => {
            declared = serde_json::from_str(&json).map_err(|_| Unreadable::WrongType("fields"))?
        }
        fields => line.fields = fields.map(Arc::from),
    }
    let (who, peer) = (text_of(checked_name(who)?), text_of(checked_name(peer)?));
    Ok(Parsed { line, who, peer, name: text_of(name), note: text_of(note), declared })
}

struct Csv {
    cells: Cells,
    lines: JsonLines,
}

impl LineImporter for Csv {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        match delimiter_of_header(line) {
            Some(delimiter) => self.cells = Cells::new(delimiter),
            None => self.lines.hold(parse(self.cells.of(line).ok_or(Unreadable::OtherText)?)?, builder),
        }
        Ok(())
    }
}

impl Importer for Csv {
    fn release(&mut self, how: Release, builder: &mut Builder) -> Result<(), LogError> {
        self.lines.release(how, builder)
    }

    fn write_next(&mut self, builder: &mut Builder) -> Result<bool, LogError> {
        self.lines.write_next(builder)
    }

    fn notices(&self) -> Vec<String> {
        self.lines.notices()
    }
}

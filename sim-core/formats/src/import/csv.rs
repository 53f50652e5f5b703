//! Our own CSV export. A row says what a numbered JSON line does, and is read as one.

use std::sync::Arc;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::error::checked_name;
use super::jsonl::{JsonLines, Parsed};
use super::line::{Line, States};
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use crate::csv_cells::{COLUMNS, text_of};
use crate::jsonl_fields::flags_named;
use clockscope_trace::time::{SimTime, whole_nanos};
use clockscope_trace::{Kind, Lane, NO_TIME, Record};

pub(super) const FORMAT: Format = Format {
    name: "Clockscope CSV",
    recognises: |line| Cells::after_header(line).is_some(),
    importer: || Box::new(Csv { cells: None, lines: JsonLines::new() }),
    has_other_text: false,
};

/// A table that lacks one of these is not ours.
const NEEDED: [&str; 5] = ["record", "sim_ns", "who", "ev", "value"];

/// Cuts rows as their header says. A spreadsheet may save them again with another delimiter, and other columns.
struct Cells {
    reader: Reader,
    /// For each of the file's columns, which of ours it is.
    columns: Vec<Option<usize>>,
    has_space_after_delimiter: bool,
    /// Where cells are parted by semicolons, a comma is the decimal mark, and a point groups digits.
    thousands: char,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    fn after_header(line: &str) -> Option<Self> {
        // Every row is asked too, and nearly all begin with a digit.
        if line.starts_with(|c: char| c.is_ascii_digit()) || !line.to_ascii_lowercase().contains(NEEDED[0]) {
            return None;
        }
        [',', ';', '\t'].into_iter().find_map(|delimiter| {
            let name_of = |cell: &str| cell.trim().trim_matches('"').to_ascii_lowercase().replace(' ', "_");
            let names: Vec<String> = line.split(delimiter).map(name_of).collect();
            if !NEEDED.iter().all(|needed| names.iter().any(|name| name == needed)) {
                return None;
            }
            Some(Self {
                reader: ReaderBuilder::new().delimiter(delimiter as u8).build(),
                columns: names.iter().map(|name| COLUMNS.iter().position(|column| column == name)).collect(),
                has_space_after_delimiter: line.contains(&format!("{delimiter} ")),
                thousands: if delimiter == ';' { '.' } else { ',' },
                text: Vec::new(),
                ends: vec![0; names.len()],
            })
        })
    }

    /// In our order. Those that are missing are empty.
    fn of(&mut self, line: &str) -> Option<[&str; COLUMNS.len()]> {
        self.reader.reset();
        self.text.resize(line.len() + 1, 0);
        let (_, _, length, ended) = self.reader.read_record(line.as_bytes(), &mut self.text, &mut self.ends);
        let (result, _, _, last) = self.reader.read_record(b"\n", &mut self.text[length..], &mut self.ends[ended..]);
        if result != ReadRecordResult::Record {
            return None;
        }
        let (mut cells, mut start) = ([""; COLUMNS.len()], 0);
        for (column, end) in self.columns.iter().zip(&self.ends[..ended + last]) {
            let cell = str::from_utf8(&self.text[start..*end]).ok()?;
            if let Some(column) = column {
                cells[*column] = cell.strip_prefix(' ').filter(|_| self.has_space_after_delimiter).unwrap_or(cell);
            }
            start = *end;
        }
        Some(cells)
    }
}

/// pandas writes a column that has gaps as `7.0`, and a spreadsheet a long number as `1.28E+09` or `1,280,000,000`.
fn number<T: TryFrom<i64>>(cell: &str, column: &'static str, thousands: char) -> Result<Option<T>, Unreadable> {
    let cell = cell.trim();
    if cell.is_empty() {
        return Ok(None);
    }
    let groups = || cell.split(|c: char| c == thousands || c.is_whitespace());
    let is_three_digits = |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped = groups().nth(1).is_some() && groups().skip(1).all(is_three_digits);
    let number = if is_grouped { groups().collect::<String>().parse().ok() } else { whole_nanos(cell) };
    number.and_then(|number| T::try_from(number).ok()).map(Some).ok_or(Unreadable::NotANumber(column))
}

fn parse(cells: [&str; COLUMNS.len()], thousands: char) -> Result<Parsed<'_>, Unreadable> {
    let [position, wall, sim, who, ev, name, peer, value, cause, _, flags, note, fields] = cells;
    let kind =
        Kind::from_name(ev).or_else(|| Kind::from_name(&ev.trim().to_lowercase())).ok_or(Unreadable::OtherText)?;
    let none = if matches!(kind, Kind::Request | Kind::RequestSent) { NO_TIME } else { 0 };
    let record = Record::new(kind, Lane::CLOCK)
        .flagged(flags_named(&flags.split_whitespace().collect::<Vec<_>>()))
        .valued(number(value, "value", thousands)?.unwrap_or(none))
        .after(number(cause, "cause", thousands)?);
    let mut line =
        Line::new(record).at(number(wall, "wall_ns", thousands)?, number(sim, "sim_ns", thousands)?.map(SimTime));
    line.number = number(position, "record", thousands)?.ok_or(Unreadable::Lacks("record"))?;
    line.states |= States::NUMBER | States::VALUE;
    let mut declared = Vec::new();
    match text_of(fields) {
        Some(json) if kind == Kind::Start => {
            declared = serde_json::from_str(&json).map_err(|_| Unreadable::WrongType("fields"))?
        }
        fields => line.fields = fields.map(Arc::from),
    }
    let (who, peer) = (text_of(who), text_of(peer));
    for name in [&who, &peer].into_iter().flatten() {
        checked_name(name)?;
    }
    Ok(Parsed { line, who, peer, name: text_of(name), note: text_of(note), declared, data: None })
}

struct Csv {
    cells: Option<Cells>,
    lines: JsonLines,
}

impl LineImporter for Csv {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        match (Cells::after_header(line), &mut self.cells) {
            (None, Some(cells)) => {
                let thousands = cells.thousands;
                self.lines.hold(&mut parse(cells.of(line).ok_or(Unreadable::OtherText)?, thousands)?, builder);
            }
            (cells, _) => self.cells = cells,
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

//! Reads the rows of an SQLite database's tables, by the file format that sqlite.org/fileformat.html describes.
//!
//! A file is a row of equal pages. A table is a B-tree of them with its rows in the leaves, and a long row goes on in a
//! chain of overflow pages. SQLite itself would need a C compiler.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;

pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// The first page has the file's header before its own.
const FILE_HEADER_BYTES: usize = 100;
const INTERIOR_PAGE: u8 = 5;
const LEAF_PAGE: u8 = 13;

pub(super) struct Database {
    file: File,
    page_bytes: usize,
    /// Less those that are reserved at the end of each page.
    usable_bytes: usize,
    /// Where a write-ahead log has a later version of a page.
    log: Option<(File, FxHashMap<u32, u64>)>,
    /// No page is needed more than a few times, so this runs out only if pages point in a circle.
    reads_left: u64,
    /// Pages and rows that could not be read.
    pub damaged: u64,
}

fn number_at<const N: usize>(bytes: &[u8], at: usize) -> Option<u32> {
    Some(bytes.get(at..)?.first_chunk::<N>()?.iter().fold(0, |number, byte| number << 8 | u32::from(*byte)))
}

/// Seven bits a byte, the highest first, and all eight of the ninth.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | u64::from(*bytes.split_off_first()?))
}

/// The pages of a write-ahead log, up to its last whole transaction. Frames left from an older use have another salt.
fn logged_pages(log: &File, page_bytes: usize) -> FxHashMap<u32, u64> {
    const HEADER_BYTES: usize = 32;
    const FRAME_HEADER_BYTES: usize = 24;
    let (mut pages, mut uncommitted) = (FxHashMap::default(), Vec::new());
    let (mut log, mut header) = (BufReader::new(log), [0; HEADER_BYTES]);
    if log.read_exact(&mut header).is_err() || number_at::<4>(&header, 8) != Some(page_bytes as u32) {
        return pages;
    }
    let (mut frame, mut at) = (vec![0; FRAME_HEADER_BYTES + page_bytes], HEADER_BYTES as u64);
    while log.read_exact(&mut frame).is_ok() && frame[8..16] == header[16..24] {
        uncommitted.extend(number_at::<4>(&frame, 0).map(|page| (page, at + FRAME_HEADER_BYTES as u64)));
        if frame[4..8] != [0; 4] {
            pages.extend(uncommitted.drain(..));
        }
        at += frame.len() as u64;
    }
    pages
}

impl Database {
    /// `log` is the file `NAME-wal`, which a writer that was killed may have left with rows in it.
    pub fn open(mut file: File, log: Option<File>) -> Option<Self> {
        let mut header = [0; FILE_HEADER_BYTES];
        file.rewind().and_then(|()| file.read_exact(&mut header)).ok()?;
        let page_bytes = match number_at::<2>(&header, 16)? {
            1 => 1 << 16,
            bytes => Some(bytes as usize).filter(|bytes| bytes.is_power_of_two() && *bytes >= 512)?,
        };
        let bytes: u64 = log.iter().chain([&file]).filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        let log = log.map(|log| {
            let pages = logged_pages(&log, page_bytes);
            (log, pages)
        });
        let usable_bytes = page_bytes - usize::from(header[20]);
        Some(Self { file, page_bytes, usable_bytes, log, reads_left: 4 * bytes / page_bytes as u64, damaged: 0 })
    }

    fn page(&mut self, number: u32) -> Option<Vec<u8>> {
        self.reads_left = self.reads_left.checked_sub(1)?;
        let logged = self.log.as_ref().and_then(|(log, pages)| Some((log, *pages.get(&number)?)));
        let (mut file, at) = logged.unwrap_or((&self.file, u64::from(number.checked_sub(1)?) * self.page_bytes as u64));
        let mut page = vec![0; self.usable_bytes];
        file.seek(SeekFrom::Start(at)).and_then(|_| file.read_exact(&mut page)).ok()?;
        Some(page)
    }

    /// `None` if there is no such table.
    pub fn table(&mut self, name: &str) -> Option<Table> {
        let mut schema = Table::at(1);
        while let Some(mut row) = schema.next_row(self) {
            row.read_on(self, SCHEMA_ROW_BYTES);
            if let [Value::Bytes(b"table"), Value::Bytes(found), _, Value::Integer(root), ..] = row.values()[..]
                && found == name.as_bytes()
            {
                return Some(Table::at(u32::try_from(root).ok()?));
            }
        }
        None
    }

    fn row(&self, mut cell: &[u8]) -> Option<Row> {
        let length = usize::try_from(varint(&mut cell)?).ok()?;
        let id = varint(&mut cell)? as i64;
        // How much of a row stays in its leaf is fixed by these formulas of the format's.
        let (most, least) = (self.usable_bytes - 35, (self.usable_bytes - 12) * 32 / 255 - 23);
        if length <= most {
            return Some(Row { id, bytes: cell.get(..length)?.to_vec(), length, next_page: 0 });
        }
        let filling_pages = least + (length - least) % (self.usable_bytes - 4);
        let here = if filling_pages <= most { filling_pages } else { least };
        Some(Row { id, bytes: cell.get(..here)?.to_vec(), length, next_page: number_at::<4>(cell, here)? })
    }
}

/// Enough for a table's kind, name and first page.
const SCHEMA_ROW_BYTES: usize = 256;

/// A walk through a table's rows, in the order of their ids.
pub(super) struct Table {
    /// The next of each is the last.
    pages: Vec<u32>,
    cells: Vec<usize>,
    leaf: Vec<u8>,
}

impl Table {
    fn at(root: u32) -> Self {
        Self { pages: vec![root], cells: Vec::new(), leaf: Vec::new() }
    }

    /// What is damaged is counted and passed over.
    pub fn next_row(&mut self, database: &mut Database) -> Option<Row> {
        loop {
            if let Some(cell) = self.cells.pop() {
                if let Some(row) = self.leaf.get(cell..).and_then(|cell| database.row(cell)) {
                    return Some(row);
                }
            } else {
                let page = self.pages.pop()?;
                if self.enter(page, database).is_some() {
                    continue;
                }
            }
            database.damaged += 1;
        }
    }

    fn enter(&mut self, number: u32, database: &mut Database) -> Option<()> {
        let page = database.page(number)?;
        let header = if number == 1 { FILE_HEADER_BYTES } else { 0 };
        let cells = |pointers: usize| -> Option<Vec<usize>> {
            let indexes = (0..number_at::<2>(&page, header + 3)? as usize).rev();
            indexes.map(|index| Some(number_at::<2>(&page, pointers + 2 * index)? as usize)).collect()
        };
        match page[header] {
            LEAF_PAGE => {
                self.cells = cells(header + 8)?;
                self.leaf = page;
            }
            INTERIOR_PAGE => {
                // Its last child is in its header.
                let children = [header + 8].into_iter().chain(cells(header + 12)?);
                self.pages.extend(children.filter_map(|at| number_at::<4>(&page, at)));
            }
            _ => return None,
        }
        Some(())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Integer(i64),
    /// A text or a blob, as far as the row has been read.
    Bytes(&'a [u8]),
    Other,
}

/// The beginning of a row. A camera's image is not read for the sake of its first bytes.
pub(super) struct Row {
    pub id: i64,
    bytes: Vec<u8>,
    length: usize,
    next_page: u32,
}

impl Row {
    /// Until it has so many bytes, or all.
    pub fn read_on(&mut self, database: &mut Database, wanted: usize) {
        while self.bytes.len() < wanted.min(self.length) {
            let Some(page) = database.page(self.next_page) else {
                database.damaged += 1;
                self.length = self.bytes.len();
                return;
            };
            self.next_page = number_at::<4>(&page, 0).unwrap_or(0);
            self.bytes.extend(page[4..].iter().take(self.length - self.bytes.len()));
        }
    }

    /// A row is the length of its header, each value's type, and then the values.
    pub fn values(&self) -> Vec<Value<'_>> {
        let mut after_length = &self.bytes[..];
        let header_bytes = varint(&mut after_length).unwrap_or(0) as usize;
        let mut types = self.bytes.get(self.bytes.len() - after_length.len()..header_bytes).unwrap_or_default();
        let (mut body, mut values) = (self.bytes.get(header_bytes..).unwrap_or_default(), Vec::new());
        while let Some(kind) = varint(&mut types) {
            let length = match kind {
                0..=4 => kind,
                5 => 6,
                6 | 7 => 8,
                8..=11 => 0,
                _ => (kind - 12) / 2,
            };
            let bytes;
            (bytes, body) = body.split_at(body.len().min(length as usize));
            values.push(match (kind, bytes) {
                (1..=6, [first, rest @ ..]) if bytes.len() as u64 == length => Value::Integer(
                    rest.iter().fold(i64::from(*first as i8), |number, byte| number << 8 | i64::from(*byte)),
                ),
                (8 | 9, _) => Value::Integer(kind as i64 - 8),
                (12.., _) => Value::Bytes(bytes),
                _ => Value::Other,
            });
        }
        values
    }
}

//! A list of rows as pages in a file: a B-tree that is written once, from its leaves up.
//!
//! A list's directory has a row for each page: the page's first cells, to search by, and its extent. The directory is
//! such a list itself, and so on up to one of a single row. So opening a list reads nothing.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Extent, PagedFile, cache};
use crate::packed::{Layout, Packed};

/// A list can be searched quickly by its first so many columns.
const KEYS: usize = 3;
const ENTRY_CELLS: usize = KEYS + 3;
const CELL_BYTES: usize = size_of::<i64>();

type Entry = [i64; ENTRY_CELLS];

/// Writes a page, and says where it will lie from the start of the pages.
pub type PageSink<'a> = dyn FnMut(&[u8]) -> io::Result<Extent> + 'a;

/// Turns a page's bytes into its rows' cells, given which rows those are.
pub(crate) type Decode = dyn Fn(&[u8], Range<usize>) -> Option<Vec<u8>> + Send + Sync;

/// So that a page has at most 512 cells.
pub(crate) const fn page_rows(columns: usize) -> usize {
    1 << (512 / columns).ilog2()
}

fn entry(first_row: &[i64], extent: Extent) -> Entry {
    let key = |column: usize| first_row.get(column).copied().unwrap_or(0);
    [key(0), key(1), key(2), extent.offset as i64, extent.length.into(), extent.checksum.into()]
}

/// Column by column, each cell as its difference from the one before.
fn encode<const N: usize>(rows: &[[i64; N]]) -> io::Result<Vec<u8>> {
    let mut differences = Vec::with_capacity(rows.len() * N);
    for column in 0..N {
        let mut before = 0;
        differences
            .extend(rows.iter().map(|row| row[column].wrapping_sub(std::mem::replace(&mut before, row[column]))));
    }
    Ok(lz4_flex::compress(&postcard::to_stdvec(&differences).map_err(io::Error::other)?))
}

fn decode<const N: usize>(page: &[u8], rows: Range<usize>) -> Option<Vec<u8>> {
    const LONGEST_NUMBER: usize = 10;
    let count = rows.len() * N;
    let differences: Vec<i64> =
        postcard::from_bytes(&lz4_flex::decompress(page, (count + 1) * LONGEST_NUMBER).ok()?).ok()?;
    let mut cells = vec![[0; CELL_BYTES]; count];
    for (column, differences) in differences.get(..count)?.chunks(rows.len()).enumerate() {
        let mut cell = 0_i64;
        for (row, difference) in differences.iter().enumerate() {
            cell = cell.wrapping_add(*difference);
            cells[row * N + column] = cell.to_ne_bytes();
        }
    }
    Some(cells.into_flattened())
}

/// All that is needed to open a list.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Root {
    pub rows: usize,
    top: Entry,
}

#[derive(Default)]
pub(crate) struct ListWriter {
    rows: usize,
    /// For each level of the directory, the entries that are in no page yet.
    unwritten: Vec<Vec<Entry>>,
}

impl ListWriter {
    /// Moves the list's whole pages to `out`, and what is left too if it `is_complete`.
    pub fn drain<const N: usize>(
        &mut self,
        list: &mut Packed<N>,
        is_complete: bool,
        out: &mut PageSink<'_>,
    ) -> io::Result<()> {
        self.drain_with(list, page_rows(N), is_complete, out, |rows, out| {
            let rows = Vec::from_iter(rows);
            out(&encode(&rows)?)
        })
    }

    /// The same, where `place` says where each page of rows lies.
    pub fn drain_with<const N: usize, L: Layout<N>>(
        &mut self,
        list: &mut Packed<N, L>,
        page_rows: usize,
        is_complete: bool,
        out: &mut PageSink<'_>,
        mut place: impl FnMut(&mut dyn Iterator<Item = [i64; N]>, &mut PageSink<'_>) -> io::Result<Extent>,
    ) -> io::Result<()> {
        let end = if is_complete { list.len() } else { list.len() / page_rows * page_rows };
        if end == self.rows {
            return Ok(());
        }
        for start in (self.rows..end).step_by(page_rows) {
            let extent = place(&mut list.rows(start..end.min(start + page_rows)), out)?;
            self.add(0, entry(&list.get(start), extent), out)?;
        }
        list.forget_before(end);
        self.rows = end;
        Ok(())
    }

    fn add(&mut self, level: usize, entry: Entry, out: &mut PageSink<'_>) -> io::Result<()> {
        if level == self.unwritten.len() {
            self.unwritten.push(Vec::new());
        }
        if self.unwritten[level].len() == page_rows(ENTRY_CELLS) {
            self.write_level(level, out)?;
        }
        self.unwritten[level].push(entry);
        Ok(())
    }

    fn write_level(&mut self, level: usize, out: &mut PageSink<'_>) -> io::Result<()> {
        let entries = std::mem::take(&mut self.unwritten[level]);
        let extent = out(&encode(&entries)?)?;
        self.add(level + 1, entry(&entries[0], extent), out)
    }

    pub fn finish(mut self, out: &mut PageSink<'_>) -> io::Result<Root> {
        let mut level = 0;
        while let Some(entries) = self.unwritten.get(level) {
            if let ([top], true) = (&entries[..], level + 1 == self.unwritten.len()) {
                return Ok(Root { rows: self.rows, top: *top });
            }
            self.write_level(level, out)?;
            level += 1;
        }
        Ok(Root::default())
    }
}

/// Opens the lists of one file.
pub(crate) struct Opener {
    pub file: Arc<PagedFile>,
    /// Where the pages that were given to the [`PageSink`] start.
    pub start: u64,
    pub lists: u64,
}

impl Opener {
    pub fn open<const N: usize>(&mut self, root: Root) -> Packed<N> {
        self.open_with(root, page_rows(N), self.start, Box::new(decode::<N>))
    }

    /// For a list that [`ListWriter::drain_with`] wrote, whose extents count from `start`.
    pub fn open_with<const N: usize, L: Layout<N>>(
        &mut self,
        root: Root,
        page_rows: usize,
        start: u64,
        decode: Box<Decode>,
    ) -> Packed<N, L> {
        let directory = match root.rows.div_ceil(page_rows) {
            0 => return Packed::default(),
            1 => Packed::from_iter([root.top]),
            pages => self.open(Root { rows: pages, ..root }),
        };
        self.lists += 1;
        let (file, first_page) = (self.file.clone(), self.lists << u32::BITS);
        let page_bits = page_rows.ilog2();
        Packed::in_file(PagedList { file, start, first_page, rows: root.rows, page_bits, directory, decode })
    }
}

pub(crate) struct PagedList {
    pub file: Arc<PagedFile>,
    start: u64,
    /// Among all the pages of the file.
    first_page: u64,
    pub rows: usize,
    page_bits: u32,
    directory: Packed<ENTRY_CELLS>,
    decode: Box<Decode>,
}

#[inline(always)]
fn row_at<const N: usize>(cells: &[u8], row: usize) -> [i64; N] {
    let cells = &cells.as_chunks().0[row * N..][..N];
    std::array::from_fn(|column| i64::from_ne_bytes(cells[column]))
}

impl PagedList {
    fn rows_of(&self, page: usize) -> Range<usize> {
        page << self.page_bits..self.rows.min((page + 1) << self.page_bits)
    }

    #[cold]
    fn load(&self, page: usize) -> Vec<u8> {
        let [.., offset, length, checksum] = self.directory.get(page);
        let offset = self.start.wrapping_add(offset as u64);
        let extent = Extent { offset, length: length as u32, checksum: checksum as u32 };
        self.file.read(extent, |bytes| (self.decode)(&bytes, self.rows_of(page)))
    }

    #[inline(always)]
    fn with_row<T>(&self, index: usize, read: impl Fn(&[u8], usize) -> T) -> T {
        let page = index >> self.page_bits;
        let row = index - (page << self.page_bits);
        cache::with_page(&self.file, self.first_page + page as u64, || self.load(page), |cells| read(cells, row))
    }

    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [i64; N] {
        self.with_row(index, row_at)
    }

    #[inline]
    pub fn cell<const N: usize>(&self, index: usize, column: usize) -> i64 {
        self.with_row(index, |cells, row| i64::from_ne_bytes(cells.as_chunks().0[row * N + column]))
    }

    /// Adds the rows from `first` to the end of its page. They are not cached, since a scan would push out all else.
    pub fn unpack<const N: usize>(&self, first: usize, rows: &mut Vec<[i64; N]>) {
        let page = first >> self.page_bits;
        let (cells, held) = (self.load(page), self.rows_of(page));
        rows.extend((first..held.end).map(|index| row_at::<N>(&cells, index - held.start)));
    }

    /// As [`Packed::count_up_to`], reading one page. `None` for a column that the directory lacks.
    pub fn count_up_to<const N: usize>(&self, column: usize, limit: i64) -> Option<usize> {
        let pages = (column < KEYS).then(|| self.directory.count_up_to(column, limit))?;
        let Some(first) = pages.checked_sub(1).map(|page| page << self.page_bits) else { return Some(0) };
        Some(self.with_row(first, |cells, _| {
            let rows = cells.as_chunks::<CELL_BYTES>().0.as_chunks::<N>().0;
            first + rows.partition_point(|row| i64::from_ne_bytes(row[column]) <= limit)
        }))
    }
}

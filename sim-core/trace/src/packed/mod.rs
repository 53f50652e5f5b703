//! Rows of numbers, packed to the bits that they need, and read in place.

mod block;
mod chunk;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

pub use bytes::Bytes;

use self::block::{Column, ROWS, WORD, pack};
pub use self::block::{Dense, Layout, Stored};
use self::chunk::{BLOCKS, OpenChunk, bytes_from};
pub use self::chunk::{FullChunk, store_chunks_with};
use crate::paged::PagedFile;
use crate::paged::list::PagedList;

const CHUNK_ROWS: usize = BLOCKS * ROWS;

/// A list of rows that only grows. Clones and prefixes share its full chunks.
///
/// Its rows lie, in this order: in the session that it was opened from, in full chunks, in the open chunk, and in the tail.
#[derive(Clone)]
pub struct Packed<const N: usize, L = Dense> {
    /// How many rows come before the first chunk.
    front: usize,
    /// Where those are, unless they have been forgotten.
    paged: Option<Arc<PagedList>>,
    sealed: Vec<FullChunk>,
    open: OpenChunk,
    tail: Vec<[i64; N]>,
    layout: PhantomData<L>,
}

enum Found<'a, const N: usize> {
    /// The bytes from the start of its block, and its row in that.
    Block(&'a [u8], usize),
    Tail(&'a [i64; N]),
    File,
}

impl<const N: usize, L> Default for Packed<N, L> {
    fn default() -> Self {
        let (sealed, open, tail) = Default::default();
        Self { front: 0, paged: None, sealed, open, tail, layout: PhantomData }
    }
}

impl<const N: usize, L: Layout<N>> FromIterator<[i64; N]> for Packed<N, L> {
    fn from_iter<I: IntoIterator<Item = [i64; N]>>(rows: I) -> Self {
        let mut list = Self::default();
        rows.into_iter().for_each(|row| list.push(row));
        list
    }
}

impl<const N: usize, L: Layout<N>> Packed<N, L> {
    pub(crate) fn in_file(list: PagedList) -> Self {
        Self { front: list.rows, paged: Some(Arc::new(list)), ..Self::default() }
    }

    /// The session that its first rows lie in.
    pub(crate) fn file(&self) -> Option<&PagedFile> {
        Some(&self.paged.as_ref()?.file)
    }

    /// Frees the rows before `first`, which must not be asked for again. The others keep their indexes.
    pub(crate) fn forget_before(&mut self, first: usize) {
        *self = Self { front: first, ..self.rows(first..self.len()).collect() };
    }

    #[inline]
    fn rows_before_tail(&self) -> usize {
        self.front + (self.sealed.len() * BLOCKS + self.open.starts.len()) * ROWS
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows_before_tail() + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn push(&mut self, row: [i64; N]) {
        self.tail.push(row);
        if self.tail.len() == ROWS {
            self.pack_tail();
        }
    }

    #[inline(never)]
    fn pack_tail(&mut self) {
        let (OpenChunk { starts, bytes }, Some(rows)) = (&mut self.open, self.tail.first_chunk()) else { return };
        let start = bytes.len().saturating_sub(WORD);
        starts.push(start as u32);
        bytes.truncate(start);
        pack::<N, L>(rows, bytes);
        bytes.extend([0; WORD]);
        self.tail.clear();
        if starts.len() == BLOCKS {
            self.sealed.push(self.open.seal());
        }
    }

    #[inline(always)]
    fn find(&self, index: usize) -> Found<'_, N> {
        let Some(own) = index.checked_sub(self.front) else { return Found::File };
        let block = own / ROWS;
        match self.sealed.get(block / BLOCKS) {
            Some(FullChunk::InMemory(chunk)) => Found::Block(bytes_from(chunk, block % BLOCKS), own % ROWS),
            Some(FullChunk::InFile(..)) => Found::File,
            None => match self.open.starts.get(block - self.sealed.len() * BLOCKS) {
                Some(start) => Found::Block(&self.open.bytes[*start as usize..], own % ROWS),
                None => Found::Tail(&self.tail[index - self.rows_before_tail()]),
            },
        }
    }

    #[inline(always)]
    fn row_in(block: &[u8], row: usize) -> [i64; N] {
        let mut cells = [0; N];
        for (column, cell) in cells.iter_mut().enumerate() {
            *cell = Column::of::<N, L>(block, column).cell(row);
        }
        cells
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> [i64; N] {
        match self.find(index) {
            Found::Block(block, row) => Self::row_in(block, row),
            Found::Tail(row) => *row,
            Found::File => self.get_from_file(index),
        }
    }

    #[inline(always)]
    pub fn cell(&self, index: usize, column: usize) -> i64 {
        match self.find(index) {
            Found::Block(block, row) => Column::of::<N, L>(block, column).cell(row),
            Found::Tail(row) => row[column],
            Found::File => self.cell_from_file(index, column),
        }
    }

    /// The pages that hold a row, if it is one of the first.
    #[inline]
    fn pages_of(&self, index: usize) -> Option<&PagedList> {
        self.paged.as_deref().filter(|_| index < self.front)
    }

    #[inline]
    fn peek<T>(&self, index: usize, read: impl Fn(&[u8], usize) -> T) -> T {
        let own = index - self.front;
        self.sealed[own / CHUNK_ROWS].peek(|chunk| read(bytes_from(chunk, own / ROWS % BLOCKS), own % ROWS))
    }

    #[inline(never)]
    fn get_from_file(&self, index: usize) -> [i64; N] {
        self.pages_of(index).map_or_else(|| self.peek(index, Self::row_in), |pages| pages.get(index))
    }

    #[inline(never)]
    fn cell_from_file(&self, index: usize, column: usize) -> i64 {
        match self.pages_of(index) {
            Some(pages) => pages.cell::<N>(index, column),
            None => self.peek(index, |block, row| Column::of::<N, L>(block, column).cell(row)),
        }
    }

    fn unpack_block(block: &[u8], rows: &mut Vec<[i64; N]>) {
        let first = rows.len();
        rows.resize(first + ROWS, [0; N]);
        let rows = &mut rows[first..][..ROWS];
        (0..N).for_each(|column| Column::of::<N, L>(block, column).unpack(|row, cell| rows[row][column] = cell));
    }

    /// Replaces `rows` with some that have the first of `wanted` among them, and gives the index of their first.
    fn unpack(&self, wanted: Range<usize>, rows: &mut Vec<[i64; N]>) -> usize {
        rows.clear();
        if let Some(pages) = self.pages_of(wanted.start) {
            pages.unpack(wanted.start, rows);
            rows.truncate(self.front - wanted.start);
            return wanted.start;
        }
        let own = wanted.start - self.front;
        match self.find(wanted.start) {
            Found::Block(block, _) => Self::unpack_block(block, rows),
            Found::Tail(_) => rows.clone_from(&self.tail),
            Found::File => {
                let (chunk, first) = (self.sealed[own / CHUNK_ROWS].bytes(), own / ROWS % BLOCKS);
                let blocks = (first..BLOCKS).take((own % ROWS + wanted.len()).div_ceil(ROWS));
                blocks.for_each(|block| Self::unpack_block(bytes_from(&chunk, block), rows));
            }
        }
        wanted.start - own % ROWS
    }

    /// Faster than [`get`](Self::get) in a loop, for more than a few dozen rows.
    pub fn rows(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = [i64; N]> {
        let (mut rows, mut first, end) = (Vec::new(), range.start, range.end);
        range.map(move |index| {
            if index - first >= rows.len() {
                first = self.unpack(index..end, &mut rows);
            }
            rows[index - first]
        })
    }

    /// How many rows there are before the first whose cell in a rising column is beyond `limit`.
    pub fn count_up_to(&self, column: usize, limit: i64) -> usize {
        match self.paged.as_ref().and_then(|pages| pages.count_up_to::<N>(column, limit)) {
            Some(count) if count < self.front => count,
            Some(_) => self.bisect(self.front, self.len(), column, limit),
            None => self.bisect(0, self.len(), column, limit),
        }
    }

    /// The same, where the answer is at least `known` and likely near it.
    pub fn count_on_to(&self, known: usize, column: usize, limit: i64) -> usize {
        let (mut low, mut stride) = (known, 1);
        while low + stride <= self.len() && self.cell(low + stride - 1, column) <= limit {
            (low, stride) = (low + stride, stride * 8);
        }
        self.bisect(low, self.len().min(low + stride - 1), column, limit)
    }

    fn bisect(&self, mut low: usize, mut high: usize, column: usize, limit: i64) -> usize {
        while low < high {
            let middle = low.midpoint(high);
            if self.cell(middle, column) <= limit { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// Its first `count` rows.
    pub fn prefix(&self, count: usize) -> Self {
        let count = count.min(self.len());
        let front = self.front.min(count);
        let own = count - front;
        let (chunks, blocks) = (own / CHUNK_ROWS, own / ROWS % BLOCKS);
        let open = match self.sealed.get(chunks) {
            _ if blocks == 0 => OpenChunk::default(),
            Some(last) => last.reopened().prefix(blocks),
            None => self.open.prefix(blocks),
        };
        let tail = (count - own % ROWS..count).map(|index| self.get(index)).collect();
        let (paged, sealed) = (self.paged.clone(), self.sealed[..chunks].to_vec());
        Self { front, paged, sealed, open, tail, layout: PhantomData }
    }

    /// How many rows the two begin with alike.
    pub fn common_len(&self, other: &Self) -> usize {
        let shares_pages = self.paged.as_ref().map(Arc::as_ptr) == other.paged.as_ref().map(Arc::as_ptr);
        let mut shared = if shares_pages { self.front.min(other.front) } else { 0 };
        if shares_pages && self.front == other.front {
            shared +=
                CHUNK_ROWS * self.sealed.iter().zip(&other.sealed).take_while(|(own, other)| own == other).count();
        }
        let rest = shared..self.len().min(other.len());
        shared + self.rows(rest.clone()).zip(other.rows(rest)).take_while(|(own, other)| own == other).count()
    }
}

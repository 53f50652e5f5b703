//! Rows of numbers, packed to the bits that they need, and read in place.

mod block;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

pub use bytes::Bytes;

use self::block::{Column, ROWS, WORD, pack};
pub use self::block::{Dense, Layout, Stored};

/// In a chunk.
const BLOCKS: usize = 64;

/// Where full chunks are kept, if not simply in memory.
static STORE: OnceLock<fn(Vec<u8>) -> Bytes> = OnceLock::new();

/// From now on each chunk that fills is handed to `store`, which gives back the same bytes from wherever it keeps them.
/// Nearly all that grows with a run is in such chunks. Only the first call counts.
pub fn store_chunks_with(store: fn(Vec<u8>) -> Bytes) {
    STORE.get_or_init(|| store);
}

/// A list of rows that only grows. Clones and prefixes share its full chunks.
#[derive(Clone)]
pub struct Packed<const N: usize, L = Dense> {
    sealed: Vec<FullChunk>,
    open: OpenChunk,
    tail: Vec<[i64; N]>,
    layout: PhantomData<L>,
}

#[derive(Clone, Default)]
struct OpenChunk {
    /// Of each block in `bytes`.
    starts: Vec<u32>,
    /// Ends in a spare word, so that any cell can be loaded as a word.
    bytes: Vec<u8>,
}

impl OpenChunk {
    /// Its first `blocks` blocks.
    fn prefix(&self, blocks: usize) -> Self {
        let end = self.starts.get(blocks).map_or(self.bytes.len() - WORD, |start| *start as usize);
        Self { starts: self.starts[..blocks].to_vec(), bytes: [&self.bytes[..end], &[0; WORD]].concat() }
    }
}

/// An [`OpenChunk`]'s two lists, one after the other.
#[derive(Clone)]
struct FullChunk(Bytes);

impl FullChunk {
    const STARTS_BYTES: usize = BLOCKS * size_of::<u32>();

    fn of(open: &OpenChunk) -> Self {
        let mut bytes = Vec::with_capacity(Self::STARTS_BYTES + open.bytes.len());
        bytes.extend(open.starts.iter().flat_map(|start| start.to_ne_bytes()));
        bytes.extend_from_slice(&open.bytes);
        Self(match STORE.get() {
            Some(store) => store(bytes),
            None => bytes.into(),
        })
    }

    #[inline(always)]
    fn start_of(&self, block: usize) -> u32 {
        u32::from_ne_bytes(self.0.as_chunks().0[block])
    }

    #[inline(always)]
    fn bytes_from(&self, block: usize) -> &[u8] {
        &self.0[Self::STARTS_BYTES + self.start_of(block) as usize..]
    }

    fn reopened(&self) -> OpenChunk {
        OpenChunk {
            starts: (0..BLOCKS).map(|block| self.start_of(block)).collect(),
            bytes: self.bytes_from(0).to_vec(),
        }
    }
}

impl PartialEq for FullChunk {
    /// Those that are shared need not be read.
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ptr() == other.0.as_ptr() || self.0 == other.0
    }
}

impl<const N: usize, L> Default for Packed<N, L> {
    fn default() -> Self {
        Self { sealed: Vec::new(), open: OpenChunk::default(), tail: Vec::new(), layout: PhantomData }
    }
}

impl<const N: usize, L: Layout<N>> Packed<N, L> {
    #[inline]
    fn packed_rows(&self) -> usize {
        (self.sealed.len() * BLOCKS + self.open.starts.len()) * ROWS
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.packed_rows() + self.tail.len()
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
            self.sealed.push(FullChunk::of(&self.open));
            self.open.starts.clear();
            self.open.bytes.clear();
        }
    }

    /// The bytes from the start of the block that holds a row, unless that is in the tail.
    #[inline(always)]
    fn block_of(&self, index: usize) -> Option<&[u8]> {
        let block = index / ROWS;
        match self.sealed.get(block / BLOCKS) {
            Some(chunk) => Some(chunk.bytes_from(block % BLOCKS)),
            None => Some(&self.open.bytes[*self.open.starts.get(block - self.sealed.len() * BLOCKS)? as usize..]),
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> [i64; N] {
        let Some(block) = self.block_of(index) else { return self.tail[index - self.packed_rows()] };
        let mut row = [0; N];
        for (column, cell) in row.iter_mut().enumerate() {
            *cell = Column::of::<N, L>(block, column).cell(index % ROWS);
        }
        row
    }

    #[inline(always)]
    pub fn cell(&self, index: usize, column: usize) -> i64 {
        match self.block_of(index) {
            Some(block) => Column::of::<N, L>(block, column).cell(index % ROWS),
            None => self.tail[index - self.packed_rows()][column],
        }
    }

    /// Replaces `rows` with those of the block that holds a row.
    fn unpack(&self, index: usize, rows: &mut Vec<[i64; N]>) {
        let Some(block) = self.block_of(index) else { return rows.clone_from(&self.tail) };
        rows.resize(ROWS, [0; N]);
        let rows = &mut rows[..ROWS];
        (0..N).for_each(|column| Column::of::<N, L>(block, column).unpack(|row, cell| rows[row][column] = cell));
    }

    /// Faster than [`get`](Self::get) in a loop, for more than a few dozen rows.
    pub fn rows(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = [i64; N]> {
        let mut rows = Vec::new();
        range.map(move |index| {
            if rows.is_empty() || index % ROWS == 0 {
                self.unpack(index, &mut rows);
            }
            rows[index % ROWS]
        })
    }

    /// How many rows there are before the first whose cell in a rising column is beyond `limit`.
    pub fn count_up_to(&self, column: usize, limit: i64) -> usize {
        self.bisect(0, self.len(), column, limit)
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
        let (chunks, blocks) = (count / ROWS / BLOCKS, count / ROWS % BLOCKS);
        let open = match self.sealed.get(chunks) {
            _ if blocks == 0 => OpenChunk::default(),
            Some(last) => last.reopened().prefix(blocks),
            None => self.open.prefix(blocks),
        };
        let tail = (count / ROWS * ROWS..count).map(|index| self.get(index)).collect();
        Self { sealed: self.sealed[..chunks].to_vec(), open, tail, layout: PhantomData }
    }

    /// How many rows the two begin with alike.
    pub fn common_len(&self, other: &Self) -> usize {
        let same_chunks = self.sealed.iter().zip(&other.sealed).take_while(|(own, other)| own == other).count();
        let rest = same_chunks * BLOCKS * ROWS..self.len().min(other.len());
        rest.start + self.rows(rest.clone()).zip(other.rows(rest)).take_while(|(own, other)| own == other).count()
    }
}

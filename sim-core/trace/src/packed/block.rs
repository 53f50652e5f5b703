//! A block of 64 rows. For each column it keeps the least value, and each cell's distance from that.
//!
//! One cell costs a few shifts to read, so there is no cache to fill, lock or miss.

/// One bit of a mask for each.
pub(super) const ROWS: usize = u64::BITS as usize;
pub(super) const WORD: usize = size_of::<u64>();
/// A wider cell could straddle nine bytes, so it takes a whole word.
const WIDEST_PACKED: u32 = 56;

/// Which of a column's cells are stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    All,
    NonZero,
    /// Those that differ from the row before.
    Changes,
}

impl Stored {
    /// The least value, where the cells start, their width, and the mask of rows that have one.
    const fn head_bytes(self) -> usize {
        WORD + 3 + if matches!(self, Self::All) { 0 } else { WORD }
    }
}

pub trait Layout<const N: usize> {
    const COLUMNS: [Stored; N];

    /// Where each column's head lies in a block.
    const HEADS: [usize; N] = {
        let (mut heads, mut column) = ([0; N], 1);
        while column < N {
            heads[column] = heads[column - 1] + Self::COLUMNS[column - 1].head_bytes();
            column += 1;
        }
        heads
    };
}

/// The layout that stores every cell.
#[derive(Clone)]
pub struct Dense;

impl<const N: usize> Layout<N> for Dense {
    const COLUMNS: [Stored; N] = [Stored::All; N];
}

/// Adds a block of [`ROWS`] rows to `out`.
pub(super) fn pack<const N: usize, L: Layout<N>>(rows: &[[i64; N]], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + L::HEADS[N - 1] + L::COLUMNS[N - 1].head_bytes(), 0);
    let mut kept = Kept { cells: [0; ROWS], count: 0, mask: 0, bytes: [0; (ROWS + 1) * WORD] };
    for column in 0..N {
        kept.choose(rows.iter().map(|row| row[column]), L::COLUMNS[column]);
        kept.write(out, start, L::HEADS[column], L::COLUMNS[column]);
    }
}

/// The cells of one column of a block, on their way in.
struct Kept {
    cells: [i64; ROWS],
    count: usize,
    mask: u64,
    bytes: [u8; (ROWS + 1) * WORD],
}

impl Kept {
    #[inline(always)]
    fn choose(&mut self, cells: impl Iterator<Item = i64>, stored: Stored) {
        let (mut count, mut mask, mut previous) = (0, 0, 0);
        for (row, cell) in cells.enumerate() {
            let is_kept = match stored {
                Stored::All => true,
                Stored::NonZero => cell != 0,
                Stored::Changes => (cell != previous) | (row == 0),
            };
            // Written whether it is kept or not, since a branch here cannot be predicted.
            self.cells[count % ROWS] = cell;
            count += usize::from(is_kept);
            mask |= u64::from(is_kept) << (row % ROWS);
            previous = cell;
        }
        (self.count, self.mask) = (count, mask);
    }

    fn write(&mut self, out: &mut Vec<u8>, block: usize, head: usize, stored: Stored) {
        let cells = &self.cells[..self.count];
        let (least, most) =
            cells.iter().fold((cells.first().copied().unwrap_or(0), i64::MIN), |(least, most), cell| {
                (least.min(*cell), most.max(*cell))
            });
        let needed = u64::BITS - most.max(least).abs_diff(least).leading_zeros();
        let width = if needed > WIDEST_PACKED { u64::BITS } else { needed } as usize;

        let start = (out.len() - block) as u16;
        let head = &mut out[block + head..][..stored.head_bytes()];
        head[..WORD].copy_from_slice(&least.to_le_bytes());
        head[WORD..WORD + 2].copy_from_slice(&start.to_le_bytes());
        head[WORD + 2] = width as u8;
        if stored != Stored::All {
            head[WORD + 3..].copy_from_slice(&self.mask.to_le_bytes());
        }

        let (mut bit, mut unfinished_byte) = (0, 0);
        for cell in cells {
            let word = unfinished_byte | cell.abs_diff(least) << (bit % 8);
            self.bytes[bit / 8..][..WORD].copy_from_slice(&word.to_le_bytes());
            unfinished_byte = word.unbounded_shr(((bit % 8 + width) / 8 * 8) as u32);
            bit += width;
        }
        out.extend_from_slice(&self.bytes[..bit.div_ceil(8)]);
    }
}

/// One column of a packed block.
pub(super) struct Column<'a> {
    block: &'a [u8],
    stored: Stored,
    least: i64,
    start: usize,
    width: usize,
    mask: u64,
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; WORD];
    word.copy_from_slice(&bytes[at..at + WORD]);
    u64::from_le_bytes(word)
}

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn of<const N: usize, L: Layout<N>>(block: &'a [u8], column: usize) -> Self {
        let stored = L::COLUMNS[column];
        let head = &block[L::HEADS[column]..][..stored.head_bytes()];
        Self {
            block,
            stored,
            least: word_at(head, 0) as i64,
            start: usize::from(u16::from_le_bytes([head[WORD], head[WORD + 1]])),
            width: usize::from(head[WORD + 2]),
            mask: if stored == Stored::All { u64::MAX } else { word_at(head, WORD + 3) },
        }
    }

    #[inline(always)]
    fn nth_stored(&self, nth: usize) -> i64 {
        let bit = nth * self.width;
        let word = word_at(self.block, self.start + bit / 8) >> (bit % 8);
        self.least.wrapping_add_unsigned(word & !u64::MAX.unbounded_shl(self.width as u32))
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> i64 {
        let before = || (self.mask & !(u64::MAX << row)).count_ones() as usize;
        let is_stored = (self.mask >> row) & 1;
        match self.stored {
            Stored::All => self.nth_stored(row),
            Stored::NonZero => self.nth_stored(before()) & -(is_stored as i64),
            Stored::Changes => self.nth_stored(before() + is_stored as usize - 1),
        }
    }

    #[inline(always)]
    pub fn unpack<'row>(&self, cells: impl Iterator<Item = &'row mut i64>) {
        let (mut before, mut mask) = (0, self.mask);
        for cell in cells {
            let is_stored = (mask & 1) as usize;
            *cell = match self.stored {
                Stored::All => self.nth_stored(before),
                Stored::NonZero => self.nth_stored(before) & -(is_stored as i64),
                Stored::Changes => self.nth_stored(before + is_stored - 1),
            };
            before += is_stored;
            mask >>= 1;
        }
    }
}

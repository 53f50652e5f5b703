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

/// Adds a block to `out`.
pub(super) fn pack<const N: usize, L: Layout<N>>(rows: &[[i64; N]; ROWS], out: &mut Vec<u8>) {
    let block = out.len();
    out.resize(block + L::HEADS[N - 1] + L::COLUMNS[N - 1].head_bytes(), 0);
    let mut kept = Kept { cells: [0; ROWS], count: 0, mask: 0, least: 0, most: 0 };
    for column in 0..N {
        // One copy of the loop for each way, so that none decides again at each row.
        match L::COLUMNS[column] {
            Stored::All => kept.choose(|row| rows[row][column], |_| true),
            Stored::NonZero => kept.choose(|row| rows[row][column], |row| rows[row][column] != 0),
            Stored::Changes => {
                kept.choose(|row| rows[row][column], |row| row == 0 || rows[row][column] != rows[row - 1][column]);
            }
        }
        let start = (out.len() - block) as u16;
        let head = &mut out[block + L::HEADS[column]..];
        head[..WORD].copy_from_slice(&kept.least.to_le_bytes());
        head[WORD..WORD + 2].copy_from_slice(&start.to_le_bytes());
        head[WORD + 2] = kept.width() as u8;
        if L::COLUMNS[column] != Stored::All {
            head[WORD + 3..][..WORD].copy_from_slice(&kept.mask.to_le_bytes());
        }
        kept.write(out);
    }
}

/// The cells of one column of a block, on their way in.
struct Kept {
    cells: [i64; ROWS],
    count: usize,
    mask: u64,
    least: i64,
    most: i64,
}

impl Kept {
    #[inline(always)]
    fn choose(&mut self, cell_of: impl Fn(usize) -> i64, is_kept: impl Fn(usize) -> bool) {
        let (mut count, mut mask, mut least, mut most) = (0, 0, i64::MAX, i64::MIN);
        for row in 0..ROWS {
            let (cell, is_kept) = (cell_of(row), is_kept(row));
            // Written whether it is kept or not, since a branch here cannot be predicted.
            self.cells[count % ROWS] = cell;
            count += usize::from(is_kept);
            mask |= u64::from(is_kept) << row;
            (least, most) = (least.min(cell), most.max(cell));
        }
        (self.count, self.mask, self.least, self.most) = (count, mask, least, most);
    }

    fn width(&self) -> u32 {
        let needed = u64::BITS - self.most.abs_diff(self.least).leading_zeros();
        if needed > WIDEST_PACKED { u64::BITS } else { needed }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let distances = self.cells[..self.count].iter().map(|cell| cell.wrapping_sub(self.least) as u64);
        match self.width() {
            0 => {}
            u64::BITS => out.extend(distances.flat_map(u64::to_le_bytes)),
            width => {
                let mut bytes = [0; (ROWS + 1) * WORD];
                let (mut whole_bytes, mut word, mut bits) = (0, 0, 0);
                for distance in distances {
                    word |= distance << bits;
                    bits += width;
                    bytes[whole_bytes % (ROWS * WORD)..][..WORD].copy_from_slice(&word.to_le_bytes());
                    whole_bytes += bits as usize / 8;
                    word >>= bits / 8 * 8;
                    bits %= 8;
                }
                out.extend_from_slice(&bytes[..whole_bytes + usize::from(bits > 0)]);
            }
        }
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

    /// Hands over each row's cell.
    #[inline(always)]
    pub fn unpack(&self, mut set: impl FnMut(usize, i64)) {
        let (mut unvisited, count) = (self.mask, self.mask.count_ones() as usize);
        match self.stored {
            Stored::All => (0..ROWS).for_each(|row| set(row, self.nth_stored(row))),
            Stored::NonZero => {
                (0..ROWS).for_each(|row| set(row, 0));
                for nth in 0..count {
                    set(unvisited.trailing_zeros() as usize % ROWS, self.nth_stored(nth));
                    unvisited &= unvisited - 1;
                }
            }
            Stored::Changes => {
                let mut cells = [0; ROWS];
                (0..count).for_each(|nth| cells[nth % ROWS] = self.nth_stored(nth));
                let mut nth = 0;
                for row in 0..ROWS {
                    set(row, cells[nth % ROWS]);
                    unvisited >>= 1;
                    nth += (unvisited & 1) as usize;
                }
            }
        }
    }
}

//! Puts lines in order however far apart they came: a merge of sorted blocks, most of which wait on disk.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::Release;
use super::line::{Line, Packed};
use clockscope_trace::Kind;

const LINES_A_BLOCK: usize = 1 << 12;
const BYTES_IN_MEMORY: usize = 2 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum By {
    #[default]
    Wall,
    Sim,
    Number,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Order {
    pub by: By,
    /// The file's own order settles ties, unless it has been seen to be unreliable.
    pub is_shuffled: bool,
    /// What to add to each lane's wall times, where they come from several machines.
    pub shifts: Vec<i64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub section: u32,
    pub at: i64,
    pub among_ties: (i64, u8),
}

impl Key {
    pub fn first_of(section: u32) -> Self {
        Self::before(section, i64::MIN)
    }

    /// Ahead of every line that is at that place.
    pub fn before(section: u32, at: i64) -> Self {
        Self { section, at, among_ties: (i64::MIN, 0) }
    }
}

impl Order {
    #[inline]
    fn place(&self, line: &Line) -> i64 {
        match self.by {
            By::Wall => line.record.wall.0.saturating_add(*self.shifts.get(line.record.lane.index()).unwrap_or(&0)),
            By::Sim => line.record.sim.0,
            By::Number => line.number as i64,
        }
    }

    #[inline]
    pub fn key(&self, line: &Line) -> Key {
        Key {
            section: line.section,
            at: self.place(line),
            among_ties: if self.is_shuffled { among_ties(line) } else { (0, 0) },
        }
    }
}

/// A request comes before its grant, and that before all that is done with it.
fn among_ties(line: &Line) -> (i64, u8) {
    let time = line.sim().map_or(i64::MAX, |sim| sim.0);
    match line.record.kind {
        Kind::Join => (i64::MIN, 0),
        Kind::Request | Kind::Call => (line.asked().map_or(i64::MAX, |time| time.0), 1),
        Kind::Advance => (time, 2),
        Kind::Grant | Kind::Return => (time, 3),
        Kind::Leave => (i64::MAX, 5),
        Kind::End => (i64::MAX, 6),
        _ => (time, 4),
    }
}

#[expect(clippy::large_enum_variant, reason = "it is kept in a box")]
enum Contents {
    InMemory(Vec<u8>),
    OnDisk { offset: u64, length: usize },
    Begun { next: Line, rest: Packed },
}

struct Block {
    /// That of its next line.
    key: Key,
    /// Blocks are numbered as they are made, so that ties keep the file's order.
    number: u64,
    /// How often the order had changed when it was sorted.
    sorted_at: u32,
    contents: Box<Contents>,
}

impl Ord for Block {
    /// The earliest is the greatest, and so the top of the heap.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.key, other.number).cmp(&(self.key, self.number))
    }
}

impl PartialOrd for Block {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Block {}

/// Where blocks wait.
#[derive(Default)]
struct Shelf {
    in_memory: usize,
    file: Option<File>,
}

impl Shelf {
    /// Where there is no room on disk, it stays in memory.
    fn put(&mut self, bytes: Vec<u8>) -> Contents {
        if self.in_memory >= BYTES_IN_MEMORY
            && let Ok(offset) = self.write(&bytes)
        {
            return Contents::OnDisk { offset, length: bytes.len() };
        }
        self.in_memory += bytes.len();
        Contents::InMemory(bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        Ok(offset)
    }

    /// A block's next line and the rest, which leaves it empty.
    fn take(&mut self, contents: &mut Contents) -> io::Result<(Line, Packed)> {
        let bytes = match std::mem::replace(contents, Contents::InMemory(Vec::new())) {
            Contents::Begun { next, rest } => return Ok((next, rest)),
            Contents::InMemory(bytes) => {
                self.in_memory -= bytes.len();
                bytes
            }
            Contents::OnDisk { offset, length } => {
                let (mut file, mut bytes) = (self.file.as_ref().ok_or(io::ErrorKind::NotFound)?, vec![0; length]);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                bytes
            }
        };
        let mut rest = Packed::from_bytes(bytes);
        Ok((rest.next().ok_or(io::ErrorKind::InvalidData)?, rest))
    }
}

#[derive(Default)]
pub(super) struct Sorter {
    order: Order,
    order_changes: u32,
    filling: Vec<Line>,
    blocks: BinaryHeap<Block>,
    blocks_made: u64,
    shelf: Shelf,
    newest: Key,
    /// Lines up to here may be taken.
    released: Option<Key>,
}

impl Sorter {
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// What is known of a log's order grows as it is read. Earlier blocks are sorted again when they are released.
    pub fn change_order(&mut self, change: impl FnOnce(&mut Order)) {
        change(&mut self.order);
        self.order_changes += 1;
        self.released = None;
    }

    #[inline]
    pub fn push(&mut self, line: Line) {
        self.filling.push(line);
        if self.filling.len() >= LINES_A_BLOCK {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let mut lines = std::mem::take(&mut self.filling);
        self.blocks_made += 1;
        self.add_block(&lines, self.blocks_made);
        lines.clear();
        self.filling = lines;
    }

    fn add_block(&mut self, lines: &[Line], number: u64) {
        let mut sorted: Vec<_> = lines.iter().map(|line| (self.order.place(line), line)).collect();
        // Nearly always the place alone decides, and is much quicker to compare than the whole key.
        if self.order.is_shuffled || lines.iter().any(|line| line.section != lines[0].section) {
            sorted.sort_by_cached_key(|(_, line)| self.order.key(line));
        } else {
            sorted.sort_by_key(|(place, _)| *place);
        }
        let (Some((_, first)), Some((_, last))) = (sorted.first(), sorted.last()) else { return };
        self.newest = self.newest.max(self.order.key(last));
        let contents = Box::new(self.shelf.put(Packed::of(sorted.iter().map(|(_, line)| *line)).bytes));
        self.blocks.push(Block { key: self.order.key(first), number, sorted_at: self.order_changes, contents });
    }

    pub fn release(&mut self, how: Release) -> io::Result<()> {
        self.seal();
        if self.blocks.iter().any(|block| block.sorted_at != self.order_changes) {
            for mut block in std::mem::take(&mut self.blocks) {
                if block.sorted_at == self.order_changes {
                    self.blocks.push(block);
                } else {
                    let (next, rest) = self.shelf.take(&mut block.contents)?;
                    self.add_block(&std::iter::once(next).chain(rest).collect::<Vec<_>>(), block.number);
                }
            }
        }
        let at = match how {
            Release::OlderThan(span) if self.order.by == By::Wall => self.newest.at.saturating_sub(span.0),
            _ => i64::MAX,
        };
        self.released = Some(Key { section: self.newest.section, at, among_ties: (i64::MAX, u8::MAX) });
        Ok(())
    }

    /// The earliest line that has been released, and its key.
    #[inline]
    pub fn pop(&mut self) -> io::Result<Option<(Key, Line)>> {
        let Some(mut block) = self.blocks.peek_mut() else {
            (self.shelf.file, self.released) = (None, None);
            return Ok(None);
        };
        let key = block.key;
        if self.released.is_none_or(|released| key > released) {
            self.released = None;
            return Ok(None);
        }
        loop {
            let Contents::Begun { next, rest } = &mut *block.contents else {
                let (next, rest) = self.shelf.take(&mut block.contents)?;
                *block.contents = Contents::Begun { next, rest };
                continue;
            };
            let Some(following) = rest.next() else {
                let (last, _) = self.shelf.take(&mut PeekMut::pop(block).contents)?;
                return Ok(Some((key, last)));
            };
            let following_key = self.order.key(&following);
            let line = std::mem::replace(next, following);
            block.key = following_key;
            return Ok(Some((key, line)));
        }
    }
}

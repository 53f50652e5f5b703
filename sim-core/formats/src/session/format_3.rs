//! Format 3's records. This layout is frozen. Its other blocks are [format 2's](super::format_2).
//!
//! A block is small, and can be decoded without those before it, so any record is reached in microseconds. That leaves a
//! compressor little to go on. So each tag has a *usual* record, which is stated once, and a record stores only where it
//! differs from that.

use std::io;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Cut, Pos, Record, Tag, Tags};
use serde::{Deserialize, Serialize, Serializer};

use super::format_2::TIME_VALUED;
use super::tags::{KnownTags, TagNumbers, numbers_of, value_base};

/// No block goes past a position that is a multiple of this.
pub(super) const BLOCK_RECORDS: usize = 512;

/// More than so many records and their new tags can take.
const MOST_BYTES: usize = 1 << 17;

/// A tag's usual record is this one of its records. The first few are often start-up.
const USUAL_FROM: u8 = 4;

/// The time since the record before, in wall and in simulated time; the value; and how far back the cause is.
type Numbers = [u64; 4];

/// A mode has a digit in base 3 for each of a record's numbers, the first lowest: 0 if the number is zero, 1 if it
/// is the usual one, and 2 if it is listed.
const DIGITS: [u8; 4] = [1, 3, 9, 27];
const LISTED: u8 = 2;
/// Added to the mode if the record's tag is the one that usually follows the tag before.
const TAG_FOLLOWS: u8 = 81;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Usual {
    next_tag: u32,
    numbers: Numbers,
}

impl Usual {
    const UNSTATED: Self = Self { next_tag: u32::MAX, numbers: [0; 4] };
}

/// Bytes that are written at once. As a plain slice they would be the same, but written one by one.
#[derive(Clone, Copy, Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    new_tags: Vec<TagNumbers>,
    /// Each with its tag's number.
    new_usuals: Vec<(u32, Usual)>,
    /// One for each record.
    modes: Bytes<'a>,
    /// Varints, for those tags and numbers that the modes do not give.
    tags: Bytes<'a>,
    numbers: [Bytes<'a>; 4],
}

/// As postcard writes a number. Serde takes three times as long.
#[inline]
fn push_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 1 << 14 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    // Whether one byte is left or two cannot be predicted, so there is no branch on it.
    let is_long = number >= 0x80;
    bytes.extend_from_slice(&[number as u8 | u8::from(is_long) << 7, (number >> 7) as u8]);
    bytes.truncate(bytes.len() - usize::from(!is_long));
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

fn signed(zigzag: u64) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

/// What a record's numbers are reckoned from. Each block begins with this.
#[derive(Clone, Copy)]
struct Before {
    wall: WallTime,
    sim: SimTime,
    next_tag: u32,
}

impl Before {
    const BLOCK: Self = Self { wall: WallTime::ZERO, sim: SimTime::ZERO, next_tag: Usual::UNSTATED.next_tag };
}

pub(super) struct Encoder {
    next: Pos,
    latest_wall: WallTime,
    before: Before,
    known: Tags,
    tags_written: usize,
    /// By tag, with how many of its records have been seen.
    usuals: Vec<(Usual, u8)>,
    /// The tag and numbers of the last record, if it is to be the usual one.
    becomes_usual: Option<(u32, Numbers)>,
    new_usuals: Vec<(u32, Usual)>,
    modes: Vec<u8>,
    tags: Vec<u8>,
    numbers: [Vec<u8>; 4],
}

impl Encoder {
    /// `first` is the position of its first record.
    pub fn new(first: Pos) -> Self {
        let (known, usuals, new_usuals, modes, tags, numbers) = Default::default();
        Self {
            next: first,
            latest_wall: WallTime::ZERO,
            before: Before::BLOCK,
            known,
            tags_written: 0,
            usuals,
            becomes_usual: None,
            new_usuals,
            modes,
            tags,
            numbers,
        }
    }

    /// Returns whether the block is full, and must be taken.
    #[inline(always)]
    pub fn push(&mut self, record: &Record) -> bool {
        let usual_next = self.before.next_tag;
        let follows = usual_next != Usual::UNSTATED.next_tag && self.known.get(usual_next as usize) == Tag::of(record);
        let tag = if follows { usual_next } else { self.known.number_of(record) };
        if tag as usize == self.usuals.len() {
            self.usuals.push((Usual::UNSTATED, 0));
        }
        if let Some((earlier, numbers)) = self.becomes_usual.take() {
            let usual = Usual { next_tag: tag, numbers };
            self.usuals[earlier as usize].0 = usual;
            self.new_usuals.push((earlier, usual));
        }
        self.latest_wall = self.latest_wall.max(record.wall);
        let numbers = [
            self.latest_wall.0.abs_diff(self.before.wall.0),
            zigzag(record.sim.0 - self.before.sim.0),
            zigzag(record.value.wrapping_sub(value_base(TIME_VALUED, record.kind, record.sim))),
            (self.next - record.cause.unwrap_or(self.next)) as u64,
        ];
        let (usual, seen) = &mut self.usuals[tag as usize];
        if *seen < USUAL_FROM && !self.modes.is_empty() {
            *seen += 1;
            self.becomes_usual = (*seen == USUAL_FROM).then_some((tag, numbers));
        }
        let mut mode = TAG_FOLLOWS;
        if !follows {
            mode = 0;
            push_varint(&mut self.tags, tag.into());
        }
        for (column, number) in numbers.into_iter().enumerate() {
            let is_listed = number != 0 && number != usual.numbers[column];
            if is_listed {
                push_varint(&mut self.numbers[column], number);
            }
            mode += DIGITS[column] * (u8::from(number != 0) + u8::from(is_listed));
        }
        self.modes.push(mode);
        self.before = Before { wall: self.latest_wall, sim: record.sim, next_tag: usual.next_tag };
        self.next += 1;
        self.next.is_multiple_of(BLOCK_RECORDS)
    }

    /// The payload of a block, unless no record has been pushed since the last.
    pub fn take(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.modes.is_empty() {
            return Ok(None);
        }
        let block = Block {
            new_tags: self.known.iter_from(self.tags_written).map(numbers_of).collect(),
            new_usuals: std::mem::take(&mut self.new_usuals),
            modes: Bytes(&self.modes),
            tags: Bytes(&self.tags),
            numbers: self.numbers.each_ref().map(|column| Bytes(column)),
        };
        let bytes = postcard::to_extend(&block, Vec::with_capacity(BLOCK_RECORDS * 8)).map_err(io::Error::other)?;
        (self.tags_written, self.before) = (self.usuals.len(), Before::BLOCK);
        self.numbers.iter_mut().chain([&mut self.modes, &mut self.tags]).for_each(Vec::clear);
        Ok(Some(lz4_flex::compress_prepend_size(&bytes)))
    }
}

fn decompress(payload: &[u8]) -> Option<Vec<u8>> {
    let (size, compressed) =
        lz4_flex::block::uncompressed_size(payload).ok().filter(|(size, _)| *size <= MOST_BYTES)?;
    lz4_flex::decompress(compressed, size).ok()
}

/// All that a block needs from those before it. It only grows, so the last one serves every block.
#[derive(Default)]
pub(super) struct Dictionary {
    pub tags: KnownTags,
    /// By tag.
    pub usuals: Vec<Usual>,
}

impl Dictionary {
    /// For a block that it has already learnt from.
    pub fn decode_again(&self, payload: &[u8], first: Pos, take: impl FnMut(u32, Record)) -> Option<usize> {
        self.decode(postcard::from_bytes(&decompress(payload)?).ok()?, first, take)
    }

    /// Returns how many records there were.
    #[inline]
    fn decode(&self, block: Block<'_>, first: Pos, mut take: impl FnMut(u32, Record)) -> Option<usize> {
        let (Block { modes: Bytes(modes), tags: Bytes(mut tags), numbers, .. }, mut before) = (block, Before::BLOCK);
        let mut numbers = numbers.map(|column| column.0);
        for (mode, pos) in modes.iter().zip(first..) {
            let number = match mode / TAG_FOLLOWS {
                0 => u32::try_from(take_varint(&mut tags)?).ok()?,
                1 => before.next_tag,
                _ => return None,
            };
            let (tag, usual) = (self.tags.all.get(number as usize)?, self.usuals.get(number as usize)?);
            let mut column = |column: usize| match mode / DIGITS[column] % 3 {
                LISTED => take_varint(&mut numbers[column]),
                digit => Some(usual.numbers[column] * u64::from(digit)),
            };
            let wall = before.wall.checked_add(Span(i64::try_from(column(0)?).ok()?))?;
            let sim = before.sim.checked_add(Span(signed(column(1)?))).filter(|sim| *sim >= SimTime::ZERO)?;
            let value = signed(column(2)?).wrapping_add(value_base(TIME_VALUED, tag.kind, sim));
            let cause = pos.checked_sub(usize::try_from(column(3)?).ok()?)?;
            take(number, tag.record(wall, sim, value, (cause < pos).then_some(cause)));
            before = Before { wall, sim, next_tag: usual.next_tag };
        }
        Some(modes.len())
    }
}

/// Reads a run's own blocks in order.
#[derive(Default)]
pub(super) struct Decoder {
    pub dictionary: Dictionary,
    latest_wall: WallTime,
}

impl Decoder {
    /// `None` if anything in the block points at something that is not in what has been `read`.
    pub fn decode(&mut self, payload: &[u8], read: Cut) -> Option<Vec<Record>> {
        let (bytes, Dictionary { tags, usuals }) = (decompress(payload)?, &mut self.dictionary);
        let block: Block<'_> = postcard::from_bytes(&bytes).ok()?;
        tags.learn(&block.new_tags, read)?;
        usuals.resize(tags.all.len(), Usual::UNSTATED);
        for (tag, usual) in &block.new_usuals {
            *usuals.get_mut(*tag as usize)? = *usual;
        }
        let mut records = Vec::with_capacity(block.modes.0.len());
        self.dictionary.decode(block, read.records, |_, record| records.push(record))?;
        let is_in_order = records.first()?.wall >= std::mem::replace(&mut self.latest_wall, records.last()?.wall);
        is_in_order.then_some(records)
    }
}

//! Records as columns of small differences, which compress far better than rows. Both formats use them.

use serde::Deserialize;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Cut, Flags, Kind, Kinds, Lane, Pos, Record, Tag, Tags, Word};

#[derive(Deserialize)]
pub(super) struct Columns {
    /// Tags not used before: kind, flags, lane, peer, name and note.
    new_tags: Vec<[u32; 6]>,
    tag: Vec<u32>,
    wall: Vec<u64>,
    sim: Vec<i64>,
    value: Vec<i64>,
    /// How far back, or 0 for none.
    cause: Vec<u64>,
}

/// Where the previous record left off.
#[derive(Clone, Copy)]
struct Tail {
    next: Pos,
    wall: WallTime,
    sim: SimTime,
}

impl Tail {
    fn before(next: Pos) -> Self {
        Self { next, wall: WallTime::ZERO, sim: SimTime::ZERO }
    }
}

fn value_base(time_valued: Kinds, kind: Kind, sim: SimTime) -> i64 {
    if time_valued.has(kind) { sim.0 } else { 0 }
}

/// Numbers as postcard writes them. Serde takes three times as long over them, which is a third of saving.
#[derive(Default)]
struct Varints(Vec<u8>);

impl Varints {
    #[inline]
    fn push(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    fn push_signed(&mut self, number: i64) {
        self.push(((number << 1) ^ (number >> 63)) as u64);
    }
}

/// Writes [`Columns`].
pub(super) struct Encoder {
    time_valued: Kinds,
    tags: Tags,
    tags_written: usize,
    tail: Tail,
    waiting: usize,
    columns: [Varints; 5],
}

impl Encoder {
    /// `first` is the position of its first record.
    pub fn new(time_valued: Kinds, first: Pos) -> Self {
        let (tags, tail) = (Tags::default(), Tail::before(first));
        Self { time_valued, tags, tags_written: 0, tail, waiting: 0, columns: Default::default() }
    }

    #[inline]
    pub fn push(&mut self, record: &Record) {
        let Self { columns: [tags, walls, sims, values, causes], tail, .. } = self;
        let wall = record.wall.max(tail.wall);
        tags.push(self.tags.number_of(record).into());
        walls.push(wall.0.abs_diff(tail.wall.0));
        sims.push_signed(record.sim.0 - tail.sim.0);
        values.push_signed(record.value.wrapping_sub(value_base(self.time_valued, record.kind, record.sim)));
        causes.push((tail.next - record.cause.unwrap_or(tail.next)) as u64);
        *tail = Tail { next: tail.next + 1, wall, sim: record.sim };
        self.waiting += 1;
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn take(&mut self) -> Vec<u8> {
        let (mut bytes, new_tags) = (Varints::default(), self.tags.iter_from(self.tags_written));
        self.tags_written += new_tags.len();
        bytes.push(new_tags.len() as u64);
        for tag in new_tags {
            for number in [tag.kind as u32, tag.flags.bits(), tag.lane.0, tag.peer.0, tag.name.0, tag.note.0] {
                bytes.push(number.into());
            }
        }
        for column in &mut self.columns {
            bytes.push(self.waiting as u64);
            bytes.0.append(&mut column.0);
        }
        self.waiting = 0;
        bytes.0
    }
}

pub(super) struct Decoder {
    time_valued: Kinds,
    tags: Vec<Tag>,
    tail: Tail,
    /// Whether it has met a kind or a flag that a later release added.
    pub met_newer: bool,
}

impl Decoder {
    /// `first` is the position of its first record.
    pub fn new(time_valued: Kinds, first: Pos) -> Self {
        Self { time_valued, tags: Vec::new(), tail: Tail::before(first), met_newer: false }
    }

    /// `None` if anything in the columns points at something that is not there. `names` counts those that are.
    pub fn decode(&mut self, columns: &Columns, names: Cut) -> Option<Vec<Record>> {
        for &[kind, flags, lane, peer, name, note] in &columns.new_tags {
            let known_kind = Kind::ALL.get(kind as usize).copied();
            self.met_newer |= known_kind.is_none() || Flags::from_bits(flags).is_none();
            let tag = Tag {
                kind: known_kind.unwrap_or(Kind::Other),
                flags: Flags::from_bits_truncate(flags),
                lane: Lane(lane),
                peer: Lane(peer),
                name: Word(name),
                note: Word(note),
            };
            if !names.covers(tag.needs()) {
                return None;
            }
            self.tags.push(tag);
        }
        let (count, mut tail) = (columns.tag.len(), self.tail);
        let (walls, sims) = (columns.wall.get(..count)?, columns.sim.get(..count)?);
        let (values, causes) = (columns.value.get(..count)?, columns.cause.get(..count)?);
        let mut records = Vec::with_capacity(count);
        for (index, tag) in columns.tag.iter().enumerate() {
            let tag = *self.tags.get(*tag as usize)?;
            let wall = tail.wall.checked_add(Span(i64::try_from(walls[index]).ok()?))?;
            let sim = tail.sim.checked_add(Span(sims[index]))?;
            if sim < SimTime::ZERO {
                return None;
            }
            let value = values[index].wrapping_add(value_base(self.time_valued, tag.kind, sim));
            let cause = tail.next.checked_sub(usize::try_from(causes[index]).ok()?)?;
            records.push(tag.record(wall, sim, value, (cause < tail.next).then_some(cause)));
            tail = Tail { next: tail.next + 1, wall, sim };
        }
        self.tail = tail;
        Some(records)
    }
}

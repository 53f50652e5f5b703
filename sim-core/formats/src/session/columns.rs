//! Records as columns of small differences, which compress far better than rows.

use serde::{Deserialize, Serialize};

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Names, Pos, Record, Tag, Tags, Word};

#[derive(Default, Serialize, Deserialize)]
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

/// Their `value` is a simulated time, so it is stored relative to the record's own.
const TIME_VALUED: Kinds =
    Kinds::of(&[Kind::Request, Kind::RequestSent, Kind::Schedule, Kind::Event, Kind::Send, Kind::Recv, Kind::Phase]);

fn value_base(kind: Kind, sim: SimTime) -> i64 {
    if TIME_VALUED.has(kind) { sim.0 } else { 0 }
}

/// Where the previous record left off.
#[derive(Default)]
struct Tail {
    next: Pos,
    wall: WallTime,
    sim: SimTime,
}

#[derive(Default)]
pub(super) struct Encoder {
    tags: Tags,
    tags_written: usize,
    tail: Tail,
    columns: Columns,
}

impl Encoder {
    pub fn push(&mut self, record: &Record) {
        let Self { columns, tail, .. } = self;
        columns.tag.push(self.tags.number_of(record));
        columns.wall.push(record.wall.0.abs_diff(tail.wall.0));
        columns.sim.push(record.sim.0 - tail.sim.0);
        columns.value.push(record.value.wrapping_sub(value_base(record.kind, record.sim)));
        columns.cause.push(record.cause.map_or(0, |cause| (tail.next - cause) as u64));
        *tail = Tail { next: tail.next + 1, wall: record.wall, sim: record.sim };
    }

    pub fn waiting(&self) -> usize {
        self.columns.tag.len()
    }

    pub fn take(&mut self) -> Columns {
        let new_tags = self.tags.all[self.tags_written..]
            .iter()
            .map(|tag| [tag.kind as u32, tag.flags.bits(), tag.lane.0, tag.peer.0, tag.name.0, tag.note.0]);
        self.columns.new_tags = new_tags.collect();
        self.tags_written = self.tags.all.len();
        std::mem::take(&mut self.columns)
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    tags: Vec<Tag>,
    tail: Tail,
}

impl Decoder {
    /// `None` if anything in the columns points at something that is not there.
    pub fn decode(&mut self, columns: &Columns, names: &Names) -> Option<Vec<Record>> {
        let lane = |number: u32| ((number as usize) < names.lane_count()).then_some(Lane(number));
        let word = |number: u32| ((number as usize) < names.word_count()).then_some(Word(number));
        for &[kind, flags, own, peer, name, note] in &columns.new_tags {
            let (kind, flags) = (*Kind::ALL.get(kind as usize)?, Flags::from_bits(flags)?);
            self.tags.push(Tag {
                kind,
                flags,
                lane: lane(own)?,
                peer: lane(peer)?,
                name: word(name)?,
                note: word(note)?,
            });
        }
        let mut records = Vec::with_capacity(columns.tag.len());
        for (index, tag) in columns.tag.iter().enumerate() {
            let (tag, tail) = (*self.tags.get(*tag as usize)?, &mut self.tail);
            let wall = tail.wall.checked_add(Span(i64::try_from(*columns.wall.get(index)?).ok()?))?;
            let sim = tail.sim.checked_add(Span(*columns.sim.get(index)?)).filter(|sim| sim.0 >= 0)?;
            let value = columns.value.get(index)?.wrapping_add(value_base(tag.kind, sim));
            let cause = match usize::try_from(*columns.cause.get(index)?).ok()? {
                0 => None,
                distance => Some(tail.next.checked_sub(distance)?),
            };
            records.push(tag.record(wall, sim, value, cause));
            *tail = Tail { next: tail.next + 1, wall, sim };
        }
        Some(records)
    }
}

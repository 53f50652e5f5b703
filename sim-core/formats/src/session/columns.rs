//! Records as formats 1 and 2 store them: columns of differences, which run on from block to block.

use serde::Deserialize;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Cut, Kinds, Record};

use super::block;
use super::tags::{KnownTags, TagNumbers, value_base};

#[derive(Deserialize)]
struct Columns {
    new_tags: Vec<TagNumbers>,
    tag: Vec<u32>,
    wall: Vec<u64>,
    sim: Vec<i64>,
    value: Vec<i64>,
    /// How far back, or 0 for none.
    cause: Vec<u64>,
}

pub(super) struct Decoder {
    time_valued: Kinds,
    pub tags: KnownTags,
    /// Of the record before.
    wall: WallTime,
    sim: SimTime,
}

impl Decoder {
    pub fn new(time_valued: Kinds) -> Self {
        Self { time_valued, tags: KnownTags::default(), wall: WallTime::ZERO, sim: SimTime::ZERO }
    }

    /// `None` if anything in the block points at something that is not in what has been `read`.
    pub fn decode(&mut self, payload: &[u8], read: Cut) -> Option<Vec<Record>> {
        let columns: Columns = postcard::from_bytes(&block::decompress(payload)?).ok()?;
        self.tags.learn(&columns.new_tags, read)?;
        let count = columns.tag.len();
        let (walls, sims) = (columns.wall.get(..count)?, columns.sim.get(..count)?);
        let (values, causes) = (columns.value.get(..count)?, columns.cause.get(..count)?);
        let mut records = Vec::with_capacity(count);
        for (index, tag) in columns.tag.iter().enumerate() {
            let (tag, pos) = (*self.tags.all.get(*tag as usize)?, read.records + index);
            self.wall = self.wall.checked_add(Span(i64::try_from(walls[index]).ok()?))?;
            self.sim = self.sim.checked_add(Span(sims[index])).filter(|sim| *sim >= SimTime::ZERO)?;
            let value = values[index].wrapping_add(value_base(self.time_valued, tag.kind, self.sim));
            let cause = pos.checked_sub(usize::try_from(causes[index]).ok()?)?;
            records.push(tag.record(self.wall, self.sim, value, (cause < pos).then_some(cause)));
        }
        Some(records)
    }
}

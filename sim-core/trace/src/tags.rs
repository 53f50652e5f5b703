//! The parts of a record that repeat, and so are stored once.

use std::hash::{Hash, Hasher};

use crate::numbered::Numbered;
use crate::time::{SimTime, WallTime};
use crate::{Cut, Flags, Kind, Lane, Pos, Record, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tag {
    pub kind: Kind,
    pub flags: Flags,
    pub lane: Lane,
    pub peer: Lane,
    pub name: Word,
    pub note: Word,
}

impl Hash for Tag {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        state.write_u64(pair(self.flags.bits() << 8 | self.kind as u32, self.lane.0));
        state.write_u64(pair(self.peer.0, self.name.0));
        state.write_u32(self.note.0);
    }
}

impl Tag {
    #[inline]
    pub fn of(record: &Record) -> Self {
        let Record { kind, flags, lane, peer, name, note, .. } = *record;
        Self { kind, flags, lane, peer, name, note }
    }

    #[inline]
    pub fn record(self, wall: WallTime, sim: SimTime, value: i64, cause: Option<Pos>) -> Record {
        let Self { kind, flags, lane, peer, name, note } = self;
        Record { kind, flags, lane, peer, name, note, wall, sim, value, cause }
    }

    /// The lanes and words that there must be for it to be read.
    pub fn needs(&self) -> Cut {
        let words = self.name.max(self.note).0 as usize + 1;
        Cut { lanes: self.lane.max(self.peer).index() + 1, words, ..Cut::START }
    }
}

/// Tags, numbered in the order in which they were first met.
#[derive(Clone, Default)]
pub struct Tags(pub(crate) Numbered<Tag>);

impl Tags {
    #[inline]
    pub fn number_of(&mut self, record: &Record) -> u32 {
        let tag = Tag::of(record);
        self.0.find(tag, |known| *known == tag).unwrap_or_else(|| self.0.push(tag, tag))
    }

    #[inline]
    pub fn get(&self, number: usize) -> Tag {
        self.0.items[number]
    }

    pub fn iter_from(&self, first: usize) -> impl ExactSizeIterator<Item = &Tag> {
        self.0.items.iter_from(first)
    }
}

//! Tags as every format stores them: six numbers each, numbered in the order in which a run's own blocks first use them.

use clockscope_trace::time::SimTime;
use clockscope_trace::{Cut, Flags, Kind, Kinds, Lane, Tag, Word};

pub(super) type TagNumbers = [u32; 6];

pub(super) fn numbers_of(tag: &Tag) -> TagNumbers {
    [tag.kind as u32, tag.flags.bits(), tag.lane.0, tag.peer.0, tag.name.0, tag.note.0]
}

/// What a record's value is stored relative to.
#[inline]
pub(super) fn value_base(time_valued: Kinds, kind: Kind, sim: SimTime) -> i64 {
    if time_valued.has(kind) { sim.0 } else { 0 }
}

#[derive(Default)]
pub(super) struct KnownTags {
    pub all: Vec<Tag>,
    /// Whether one has a kind or a flag that a later release added.
    pub met_newer: bool,
}

impl KnownTags {
    /// `None` if one points at a name that is not there. `names` counts those that are.
    pub fn learn(&mut self, new: &[TagNumbers], names: Cut) -> Option<()> {
        for &[kind, flags, lane, peer, name, note] in new {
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
            self.all.push(tag);
        }
        Some(())
    }
}

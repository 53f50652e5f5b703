//! Everything that a run or an import produced, packed. Cheap to clone for another thread.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::chunked::Chunked;
use super::{Flags, Kind, Lane, Names, NamesSeen, NewNames, Outcome, Place, Pos, Record, Traits, Word, outcome_of};
use crate::time::{SimTime, WallTime};
use crate::{Fields, JournalEntry, Origin, SideTables};

/// A stretch of a run, with the names and inputs that it brought.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub names: NewNames,
    pub inputs: Vec<JournalEntry>,
    pub records: Vec<Record>,
    /// For those of its records that have any, in their order.
    pub fields: Vec<Fields>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.inputs.is_empty() && self.names.is_empty()
    }
}

/// The parts of a record that repeat, and so are stored once.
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
    fn hash<H: Hasher>(&self, state: &mut H) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        state.write_u64(pair(self.lane.0, self.flags.bits() << 8 | self.kind as u32));
        state.write_u64(pair(self.peer.0, self.name.0 ^ self.note.0.rotate_left(16)));
    }
}

impl Tag {
    pub fn record(self, wall: WallTime, sim: SimTime, value: i64, cause: Option<Pos>) -> Record {
        let Self { kind, flags, lane, peer, name, note } = self;
        Record { kind, flags, lane, peer, name, note, wall, sim, value, cause }
    }
}

#[derive(Clone, Default)]
pub struct Tags {
    pub all: Vec<Tag>,
    numbers: FxHashMap<Tag, u32>,
}

impl Tags {
    #[inline]
    pub fn number_of(&mut self, record: &Record) -> u32 {
        let Record { kind, flags, lane, peer, name, note, .. } = *record;
        let tag = Tag { kind, flags, lane, peer, name, note };
        *self.numbers.entry(tag).or_insert_with(|| {
            self.all.push(tag);
            self.all.len() as u32 - 1
        })
    }
}

/// A record in 32 bytes.
#[derive(Clone, Copy)]
struct Packed {
    wall: WallTime,
    sim: SimTime,
    value: i64,
    /// How far back the cause is, or 0 for none.
    cause_distance: u32,
    tag: u32,
}

#[derive(Clone, Default)]
pub struct Recording {
    pub origin: Origin,
    pub names: Names,
    pub inputs: Chunked<JournalEntry>,
    pub side: SideTables,
    /// What its records have shown that it can tell.
    shown: Traits,
    records: Chunked<Packed>,
    tags: Tags,
}

impl Recording {
    pub fn new(origin: Origin) -> Self {
        Self { origin, ..Self::default() }
    }

    pub fn append(&mut self, batch: &Batch) {
        self.names.extend(batch.names.clone());
        batch.inputs.iter().for_each(|input| self.inputs.push(input.clone()));
        self.side.append(self.len(), batch);
        for (record, pos) in batch.records.iter().zip(self.len()..) {
            self.shown |= record.shows();
            let cause_distance = record.cause.map_or(0, |cause| (pos - cause) as u32);
            let tag = self.tags.number_of(record);
            self.records.push(Packed { wall: record.wall, sim: record.sim, value: record.value, cause_distance, tag });
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether anything reached the run from outside its scenario and setup.
    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, pos: Pos) -> Record {
        let packed = self.records[pos];
        let cause = (packed.cause_distance > 0).then(|| pos - packed.cause_distance as Pos);
        self.tags.all[packed.tag as usize].record(packed.wall, packed.sim, packed.value, cause)
    }

    #[inline]
    pub fn place(&self, pos: Pos) -> Place {
        let Packed { sim, wall, .. } = self.records[pos];
        Place { pos, sim, wall }
    }

    /// Whether it is a run that has not ended, as opposed to a log, which never does.
    pub fn is_unfinished(&self) -> bool {
        self.outcome() == Outcome::Open && self.origin.source.is_some()
    }

    pub fn last(&self) -> Option<Record> {
        self.len().checked_sub(1).map(|pos| self.get(pos))
    }

    pub fn iter(&self) -> impl Iterator<Item = Record> {
        (0..self.len()).map(|pos| self.get(pos))
    }

    fn start(&self) -> Option<Record> {
        self.iter().next().filter(|first| first.kind == Kind::Start)
    }

    pub fn title(&self) -> &str {
        self.start().map_or("", |start| self.names.word(start.name))
    }

    pub fn traits(&self) -> Traits {
        if self.is_empty() { Traits::ENGINE } else { self.shown }
    }

    pub fn outcome(&self) -> Outcome {
        self.last().filter(|last| last.kind == Kind::End).map_or(Outcome::Open, |end| outcome_of(&end))
    }

    /// The recording again as batches, the first of which has every name.
    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        const RECORDS: usize = 1 << 15;
        let mut seen = NamesSeen::default();
        let mut inputs = self.inputs.iter().peekable();
        (0..self.len()).step_by(RECORDS).map(move |start| {
            let end = self.len().min(start + RECORDS);
            Batch {
                names: self.names.since(&mut seen),
                inputs: std::iter::from_fn(|| {
                    inputs.next_if(|input| input.position < end || end == self.len()).cloned()
                })
                .collect(),
                records: (start..end).map(|pos| self.get(pos)).collect(),
                fields: self.side.fields_in(start..end).cloned().collect(),
            }
        })
    }

    /// Adds the positions in `range` that match to `found`.
    pub fn search(&self, search: &mut Search, range: Range<Pos>, found: &mut Vec<u32>) {
        for tag in &self.tags.all[search.matching_tags.len()..] {
            let parts =
                [self.names.lane(tag.lane), tag.kind.name(), self.names.word(tag.name), self.names.word(tag.note)];
            let text = parts.join("\n").to_lowercase();
            let is_wanted = search.kinds.has(tag.kind);
            search
                .matching_tags
                .push(is_wanted && search.terms.iter().all(|(term, wanted)| text.contains(term) == *wanted));
        }
        found.extend(range.filter(|pos| search.matching_tags[self.records[*pos].tag as usize]).map(|pos| pos as u32));
    }
}

/// Records whose participant, kind or name hold every word; a word after `-` must be absent.
pub struct Search {
    terms: Vec<(String, bool)>,
    kinds: super::Kinds,
    matching_tags: Vec<bool>,
}

impl Search {
    pub fn new(text: &str, kinds: super::Kinds) -> Self {
        let term = |word: &str| match word.strip_prefix('-').filter(|rest| !rest.is_empty()) {
            Some(absent) => (absent.to_lowercase(), false),
            None => (word.to_lowercase(), true),
        };
        Self { terms: text.split_whitespace().map(term).collect(), kinds, matching_tags: Vec::new() }
    }
}

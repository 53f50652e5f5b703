//! Everything that a run or an import produced, packed. Cheap to clone for another thread.

use std::ops::Range;

use crate::packed::{Layout, Packed, Stored};
use crate::paged::Unreadable;
use crate::time::{SimTime, WallTime};
use crate::{
    Axis, Chunked, Cut, Fields, Journal, JournalEntry, Kind, Kinds, NO_TIME, Names, NamesSeen, NewNames, Origin,
    Outcome, Place, Pos, Record, SideTables, Tags, Traits, outcome_of,
};

const RECORDS_A_BATCH: usize = 1 << 15;
/// From which a batch ends early, so that large payloads are never all unpacked at once.
const INPUT_BYTES_A_BATCH: usize = 4 << 20;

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
    pub fn append(&mut self, mut later: Self) {
        self.names.append(&later.names);
        self.inputs.append(&mut later.inputs);
        self.records.append(&mut later.records);
        self.fields.append(&mut later.fields);
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.inputs.is_empty() && self.names.is_empty()
    }
}

/// A record as a row: its tag, its two times, its value, and how far back its cause is.
#[derive(Clone)]
pub(crate) struct RecordRow;

const TAG: usize = 0;
const WALL: usize = 1;
const SIM: usize = 2;

impl Layout<5> for RecordRow {
    const COLUMNS: [Stored; 5] = [Stored::All, Stored::Changes, Stored::Changes, Stored::NonZero, Stored::NonZero];
}

impl RecordRow {
    #[inline(always)]
    pub fn of(tag: u32, pos: Pos, record: &Record) -> [i64; 5] {
        let base = value_base(record.kind, record.sim.0);
        let value = trade_no_time(record.value, base).wrapping_sub(base);
        let cause_distance = pos - record.cause.unwrap_or(pos);
        [tag.into(), record.wall.0, record.sim.0, value, cause_distance as i64]
    }
}

/// Their `value` is a simulated time, which is stored as its distance from the record's own.
const TIME_VALUED: Kinds = Kinds::of(&[
    Kind::Request,
    Kind::RequestSent,
    Kind::Schedule,
    Kind::Event,
    Kind::Send,
    Kind::Recv,
    Kind::Read,
    Kind::Phase,
    Kind::Call,
    Kind::Return,
]);

#[inline(always)]
fn value_base(kind: Kind, sim: i64) -> i64 {
    if TIME_VALUED.has(kind) { sim } else { 0 }
}

/// [`NO_TIME`] lies far from `base`, and would widen its whole block. So it trades places with a time just before.
#[inline(always)]
fn trade_no_time(value: i64, base: i64) -> i64 {
    let near = base.wrapping_add(NO_TIME);
    let traded = if value == NO_TIME { near } else { value };
    if value == near { NO_TIME } else { traded }
}

/// From a position on, the records have shown these traits.
#[derive(Clone, Copy)]
pub(crate) struct Shown {
    pub from: Pos,
    pub traits: Traits,
}

#[derive(Clone, Default)]
pub struct Recording {
    pub origin: Origin,
    pub names: Names,
    pub inputs: Journal,
    pub side: SideTables,
    pub(crate) shown: Vec<Shown>,
    pub(crate) records: Packed<5, RecordRow>,
    pub(crate) tags: Tags,
    /// The position of each tag's first record.
    pub(crate) tag_firsts: Chunked<u32>,
}

impl Recording {
    pub fn new(origin: Origin) -> Self {
        Self { origin, ..Self::default() }
    }

    pub fn append(&mut self, batch: &Batch) {
        self.names.extend(batch.names.clone());
        batch.inputs.iter().for_each(|input| self.inputs.push(input.clone()));
        self.side.append(batch);
        let mut traits = self.shown_traits();
        for (record, pos) in batch.records.iter().zip(self.len()..) {
            if !traits.contains(record.shows()) {
                traits |= record.shows();
                self.shown.push(Shown { from: pos, traits });
            }
            let tag = self.tags.number_of(record);
            if tag as usize == self.tag_firsts.len() {
                self.tag_firsts.push(pos as u32);
            }
            self.records.push(RecordRow::of(tag, pos, record));
        }
    }

    #[inline]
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

    #[inline(always)]
    fn record_of(&self, pos: Pos, [tag, wall, sim, value, cause_distance]: [i64; 5]) -> Record {
        let tag = self.tags.get(tag as usize);
        let base = value_base(tag.kind, sim);
        let cause = (cause_distance > 0).then_some(pos - cause_distance as Pos);
        tag.record(WallTime(wall), SimTime(sim), trade_no_time(value.wrapping_add(base), base), cause)
    }

    pub fn get(&self, pos: Pos) -> Record {
        self.record_of(pos, self.records.get(pos))
    }

    pub fn place(&self, pos: Pos) -> Place {
        Place { pos, sim: SimTime(self.records.cell(pos, SIM)), wall: WallTime(self.records.cell(pos, WALL)) }
    }

    /// How many records lie at or before `x`, on an axis along which they never go back.
    pub(crate) fn count_up_to(&self, axis: Axis, x: i64) -> usize {
        match axis {
            Axis::Simulated => self.records.count_up_to(SIM, x),
            Axis::Wall => self.records.count_up_to(WALL, x),
            Axis::Steps => x.saturating_add(1).clamp(0, self.len() as i64) as usize,
        }
    }

    /// If its first records are read from a session as they are needed, and that has failed: why.
    pub fn fault(&self) -> Option<&Unreadable> {
        self.records.file()?.fault()
    }

    /// Whether it is a run that has not ended, as opposed to a log, which never does.
    pub fn is_unfinished(&self) -> bool {
        self.outcome() == Outcome::Open && self.origin.source.is_some()
    }

    pub fn last(&self) -> Option<Record> {
        Some(self.get(self.len().checked_sub(1)?))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record> {
        self.iter_range(0..self.len())
    }

    /// Faster than [`get`](Self::get) in a loop.
    pub fn iter_range(&self, range: Range<Pos>) -> impl ExactSizeIterator<Item = Record> {
        self.records.rows(range.clone()).zip(range).map(|(row, pos)| self.record_of(pos, row))
    }

    pub fn title(&self) -> &str {
        match self.tags.iter_from(0).next() {
            Some(first) if first.kind == Kind::Start => self.names.word(first.name),
            _ => "",
        }
    }

    fn shown_traits(&self) -> Traits {
        self.shown.last().map_or(Traits::empty(), |shown| shown.traits)
    }

    pub fn traits(&self) -> Traits {
        if self.is_empty() { Traits::ENGINE } else { self.shown_traits() }
    }

    pub fn outcome(&self) -> Outcome {
        match self.last() {
            Some(end) if end.kind == Kind::End => outcome_of(&end),
            _ => Outcome::Open,
        }
    }

    /// The recording again as batches, the first of which has every name.
    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        self.batches_after(Cut::START)
    }

    /// What must be appended to its prefix up to `cut` to make it whole again.
    pub fn batches_after(&self, cut: Cut) -> impl Iterator<Item = Batch> {
        let (mut start, mut seen) = (cut.records, NamesSeen::from(cut));
        let mut inputs = self.inputs.iter_from(cut.inputs).peekable();
        std::iter::from_fn(move || {
            let mut batch = Batch { names: self.names.since(&mut seen), ..Batch::default() };
            let (mut end, mut input_bytes) = (self.len().min(start + RECORDS_A_BATCH), 0);
            while let Some(input) = inputs.next_if(|input| input.position < end || end == self.len()) {
                input_bytes += input.text.len();
                let position = input.position;
                batch.inputs.push(input);
                if input_bytes >= INPUT_BYTES_A_BATCH {
                    end = position.clamp(start, end);
                    break;
                }
            }
            batch.records = self.iter_range(start..end).collect();
            batch.fields = self.side.fields_in(start..end).cloned().collect();
            start = end;
            (!batch.is_empty()).then_some(batch)
        })
    }

    /// Its whole extent.
    pub fn cut(&self) -> Cut {
        Cut::new(self.len(), self.inputs.len(), &self.names)
    }

    /// The recording as it was at `cut`, sharing its memory. Names that its records need are kept in any case.
    pub fn prefix(&self, mut cut: Cut) -> Self {
        let tags = self.tags_before(cut.records);
        for needed in self.tags.iter_from(0).take(tags).map(|tag| tag.needs()).chain([Cut::START]) {
            (cut.lanes, cut.words) = (cut.lanes.max(needed.lanes), cut.words.max(needed.words));
        }
        Self {
            origin: self.origin.clone(),
            names: self.names.prefix(cut),
            inputs: self.inputs.prefix(cut.inputs),
            side: self.side.prefix(cut.records),
            shown: self.shown.iter().copied().filter(|shown| shown.from < cut.records).collect(),
            records: self.records.prefix(cut.records),
            tags: Tags(self.tags.0.prefix(tags)),
            tag_firsts: self.tag_firsts.prefix(tags),
        }
    }

    /// The longest prefix that the two have in common, whatever their origins.
    pub fn common_with(&self, other: &Self) -> Cut {
        let names = self.names.common_with(&other.names);
        let tags = self.tags.iter_from(0).zip(other.tags.iter_from(0));
        let tags = tags.take_while(|(own, other)| own == other && names.covers(own.needs())).count();
        // Up to the first record with any other tag, equal rows are equal records.
        let ends = [
            self.tag_firsts.get(tags).map(|first| *first as Pos),
            other.tag_firsts.get(tags).map(|first| *first as Pos),
            self.side.first_difference(&other.side),
        ];
        let records = ends.into_iter().flatten().fold(self.records.common_len(&other.records), Pos::min);
        Cut { records, inputs: self.inputs.common_len(&other.inputs), ..names }
    }

    /// How many tags the records before `end` use.
    pub(crate) fn tags_before(&self, end: Pos) -> usize {
        self.tag_firsts.partition_point(|first| (*first as Pos) < end)
    }

    #[inline]
    pub(crate) fn tag_number(&self, pos: Pos) -> usize {
        self.records.cell(pos, TAG) as usize
    }
}

//! One run's blocks, turned into batches.

use std::collections::VecDeque;
use std::mem::take;

use clockscope_trace::{Batch, Cut, Fields, JournalEntry, NewNames, Tag, limits};

use super::block::{self, Label};
use super::format_3::Dictionary;
use super::{columns, format_1, format_2, format_3};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    One,
    Two,
    Three,
}

enum Decoder {
    Columns(columns::Decoder),
    Blocks(format_3::Decoder),
}

/// Each method gives `None` for a block that makes no sense.
pub(super) struct Intake {
    format: Format,
    decoder: Decoder,
    /// How much of the run has been read, with what it shares.
    pub read: Cut,
    /// Where a run that builds on this one parts from it, if only that one is wanted.
    limit: Option<Cut>,
    /// These are written ahead of their records, which may be the ones that were lost.
    names: NewNames,
    inputs: VecDeque<JournalEntry>,
    fields: VecDeque<Fields>,
}

/// Counts what is new, and drops what lies beyond `limit`.
fn within<T>(mut new: Vec<T>, count: &mut usize, limit: Option<usize>) -> Vec<T> {
    let before = *count;
    *count += new.len();
    if let Some(limit) = limit {
        new.truncate(limit.saturating_sub(before));
    }
    new
}

impl Intake {
    pub fn new(format: Format, shared: Cut, limit: Option<Cut>) -> Self {
        let decoder = match format {
            Format::One => Decoder::Columns(columns::Decoder::new(format_1::TIME_VALUED)),
            Format::Two => Decoder::Columns(columns::Decoder::new(format_2::TIME_VALUED)),
            Format::Three => Decoder::Blocks(format_3::Decoder::default()),
        };
        Self {
            format,
            decoder,
            read: shared,
            limit,
            names: NewNames::default(),
            inputs: VecDeque::new(),
            fields: VecDeque::new(),
        }
    }

    pub fn met_newer(&self) -> bool {
        match &self.decoder {
            Decoder::Columns(decoder) => decoder.tags.met_newer,
            Decoder::Blocks(decoder) => decoder.dictionary.tags.met_newer,
        }
    }

    /// `None` for a format whose blocks cannot be read alone.
    pub fn into_dictionary(self) -> Option<Dictionary> {
        match self.decoder {
            Decoder::Columns(_) => None,
            Decoder::Blocks(decoder) => Some(decoder.dictionary),
        }
    }

    /// Takes in a block of names, inputs or fields.
    pub fn hold(&mut self, label: Label, payload: &[u8]) -> Option<()> {
        let bytes = block::decompress(payload)?;
        match (label, self.format) {
            (block::NAMES, Format::One) => self.hold_names(format_1::names(&bytes)?),
            (block::NAMES, _) => self.hold_names(format_2::names(&bytes)?),
            (block::INPUTS, Format::One) => self.hold_inputs(format_1::inputs(&bytes)?),
            (block::INPUTS, _) => self.hold_inputs(format_2::inputs(&bytes)?),
            _ => {
                let is_wanted = |fields: &Fields| self.limit.is_none_or(|limit| fields.record < limit.records);
                self.fields.extend(format_2::fields(&bytes)?.into_iter().filter(is_wanted));
            }
        }
        (self.read.lanes <= limits::PARTICIPANTS + 1).then_some(())
    }

    fn hold_names(&mut self, NewNames { lanes, words }: NewNames) {
        self.names.lanes.extend(within(lanes, &mut self.read.lanes, self.limit.map(|limit| limit.lanes)));
        self.names.words.extend(within(words, &mut self.read.words, self.limit.map(|limit| limit.words)));
    }

    fn hold_inputs(&mut self, inputs: Vec<JournalEntry>) {
        self.inputs.extend(within(inputs, &mut self.read.inputs, self.limit.map(|limit| limit.inputs)));
    }

    /// A block's records, with what was held for them.
    pub fn records(&mut self, payload: &[u8]) -> Option<Batch> {
        if self.limit.is_some_and(|limit| self.read.records >= limit.records) {
            return Some(Batch::default());
        }
        let records = match &mut self.decoder {
            Decoder::Columns(decoder) => decoder.decode(payload, self.read),
            Decoder::Blocks(decoder) => decoder.decode(payload, self.read),
        }?;
        let mut end = self.read.records;
        let records = within(records, &mut end, self.limit.map(|limit| limit.records));
        let lacks_names = |limit: Cut| records.iter().any(|record| !limit.covers(Tag::of(record).needs()));
        if end as u64 > limits::RECORDS_AT_MOST || self.limit.is_some_and(lacks_names) {
            return None;
        }
        self.read.records = end;
        Some(Batch {
            names: take(&mut self.names),
            inputs: std::iter::from_fn(|| self.inputs.pop_front_if(|input| input.position < end)).collect(),
            fields: std::iter::from_fn(|| self.fields.pop_front_if(|fields| fields.record < end)).collect(),
            records,
        })
    }

    /// All that is held, for a run whose records are not read.
    pub fn texts(&mut self) -> Batch {
        Batch { fields: take(&mut self.fields).into(), ..self.rest() }
    }

    /// What follows the last record of a run that is whole.
    pub fn rest(&mut self) -> Batch {
        Batch { names: take(&mut self.names), inputs: take(&mut self.inputs).into(), ..Batch::default() }
    }
}

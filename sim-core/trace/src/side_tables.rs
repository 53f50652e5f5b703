//! What is too rare or too long to be part of every record.

use std::ops::Range;
use std::sync::Arc;

use crate::{Batch, Chunked, Pos};

/// The fields of a foreign line that mean nothing to us, as `key=value key=value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub record: Pos,
    pub text: Arc<str>,
}

#[derive(Clone, Default)]
pub struct SideTables {
    fields: Chunked<Fields>,
}

impl SideTables {
    pub(crate) fn append(&mut self, batch: &Batch) {
        batch.fields.iter().for_each(|fields| self.fields.push(fields.clone()));
    }

    /// What belongs to the records before `end`.
    pub(crate) fn prefix(&self, end: Pos) -> Self {
        Self { fields: self.fields.prefix(self.fields.partition_point(|fields| fields.record < end)) }
    }

    /// The first record whose fields differ.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<Pos> {
        let common = self.fields.common_len(&other.fields);
        [self, other].into_iter().filter_map(|side| side.fields.get(common)).map(|fields| fields.record).min()
    }

    pub fn fields_in(&self, range: Range<Pos>) -> impl Iterator<Item = &Fields> {
        let index_of = |pos| self.fields.partition_point(|fields| fields.record < pos);
        (index_of(range.start)..index_of(range.end)).map(|index| &self.fields[index])
    }

    pub fn fields_of(&self, record: Pos) -> Option<&str> {
        self.fields_in(record..record + 1).next().map(|fields| &*fields.text)
    }
}

//! What is too rare or too long to be part of every record.

use std::ops::Range;
use std::sync::Arc;

use crate::{Batch, Chunked, Lane, Pos, RecordView};

/// `who` cannot be granted a time until `on` has asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub who: Lane,
    pub on: Lane,
}

/// The fields of a foreign line that mean nothing to us, as `key=value key=value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub record: Pos,
    pub text: Arc<str>,
}

#[derive(Clone, Default)]
pub struct SideTables {
    edges: Chunked<Edge>,
    stacks: Chunked<Pos>,
    fields: Chunked<Fields>,
}

impl SideTables {
    /// `first` is the position of the batch's first record.
    pub(crate) fn append(&mut self, first: Pos, batch: &Batch) {
        for (record, pos) in batch.records.iter().zip(first..) {
            match record.view() {
                RecordView::Depends { on } => self.edges.push(Edge { who: record.lane, on }),
                RecordView::Stack { .. } => self.stacks.push(pos),
                _ => {}
            }
        }
        batch.fields.iter().for_each(|fields| self.fields.push(fields.clone()));
    }

    /// The dependencies that the source stated.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.edges.iter().copied()
    }

    /// The positions of the `Stack` records.
    pub fn stacks(&self) -> impl Iterator<Item = Pos> {
        self.stacks.iter().copied()
    }

    pub fn fields_in(&self, range: Range<Pos>) -> impl Iterator<Item = &Fields> {
        let index_of = |pos| self.fields.partition_point(|fields| fields.record < pos);
        (index_of(range.start)..index_of(range.end)).map(|index| &self.fields[index])
    }

    pub fn fields_of(&self, record: Pos) -> Option<&str> {
        self.fields_in(record..record + 1).next().map(|fields| &*fields.text)
    }
}

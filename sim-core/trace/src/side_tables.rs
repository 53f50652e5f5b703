//! What is too rare or too long to be part of every record.

use std::ops::Range;
use std::sync::Arc;

use crate::{Batch, Chunked, Kind, Lane, Pos};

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

#[derive(Clone, Copy)]
struct StatedEdge {
    record: Pos,
    edge: Edge,
}

#[derive(Clone, Default)]
pub struct SideTables {
    edges: Chunked<StatedEdge>,
    stacks: Chunked<Pos>,
    fields: Chunked<Fields>,
}

impl SideTables {
    /// `first` is the position of the batch's first record.
    pub(crate) fn append(&mut self, first: Pos, batch: &Batch) {
        for (record, pos) in batch.records.iter().zip(first..) {
            match record.kind {
                Kind::Depends => {
                    self.edges.push(StatedEdge { record: pos, edge: Edge { who: record.lane, on: record.peer } })
                }
                Kind::Stack => self.stacks.push(pos),
                _ => {}
            }
        }
        batch.fields.iter().for_each(|fields| self.fields.push(fields.clone()));
    }

    /// What belongs to the records before `end`.
    pub(crate) fn prefix(&self, end: Pos) -> Self {
        Self {
            edges: self.edges.prefix(self.edges.partition_point(|stated| stated.record < end)),
            stacks: self.stacks.prefix(self.stacks.partition_point(|record| *record < end)),
            fields: self.fields.prefix(self.fields.partition_point(|fields| fields.record < end)),
        }
    }

    /// The first record whose fields differ. The other tables follow from the records.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<Pos> {
        let common = self.fields.common_len(&other.fields);
        [self, other].into_iter().filter_map(|side| side.fields.get(common)).map(|fields| fields.record).min()
    }

    /// The dependencies that the source stated.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.edges.iter().map(|stated| stated.edge)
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

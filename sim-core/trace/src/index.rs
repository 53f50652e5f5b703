//! A trace's indexes in a file, from which it opens without reading its records.
//!
//! All of this can be made again from the records, so it may change between releases: raise [`VERSION`] when it does.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::lane_index::LaneIndex;
use crate::open::OpenRecords;
pub use crate::paged::list::PageSink;
use crate::paged::list::{ListWriter, Opener, Root};
use crate::paged::{Extent, PagedFile};
use crate::recording::{RecordRow, Shown};
use crate::summary::{SUMMARY_CELLS, SummaryRow};
use crate::time::{SimTime, WallTime};
use crate::{Batch, Cut, Kinds, Origin, Pos, Record, Recording, Tag, Trace, Traits, limits};

/// Of the layout here, and of what summaries, notable and open records and traits mean.
pub const VERSION: u32 = 2;

/// How many records are read at a time.
pub const PAGE_RECORDS: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Index {
    records: Root,
    tag_firsts: Vec<u32>,
    shown: Vec<(Pos, u16)>,
    lanes: Vec<LaneRoots>,
    notables: Root,
    open: OpenRecords,
    kinds: i64,
    last_sim: i64,
    last_wall: i64,
    first_behind: Option<Pos>,
}

#[derive(Serialize, Deserialize)]
struct LaneRoots {
    positions: Root,
    levels: Vec<Root>,
    latest: [i64; SUMMARY_CELLS],
    earlier_kinds: i64,
}

/// Builds a trace, and moves its lists to a file as they grow. So its memory goes by lanes, and not by records.
pub struct IndexWriter {
    trace: Trace,
    /// Of the pages of records that are not yet in the directory.
    record_pages: VecDeque<Extent>,
    records: ListWriter,
    notables: ListWriter,
    lanes: Vec<LaneWriter>,
}

#[derive(Default)]
struct LaneWriter {
    positions: ListWriter,
    levels: Vec<ListWriter>,
}

impl Default for IndexWriter {
    fn default() -> Self {
        let (record_pages, records, notables, lanes) = Default::default();
        Self { trace: Trace::new(Origin::default()), record_pages, records, notables, lanes }
    }
}

impl IndexWriter {
    /// Records stay where the session has them. Each page of them must be told of before its last record is appended.
    pub fn add_record_pages(&mut self, pages: impl IntoIterator<Item = Extent>) {
        self.record_pages.extend(pages);
    }

    /// The batch should have no inputs or fields, which would be kept to no purpose.
    pub fn append(&mut self, batch: &Batch, out: &mut PageSink<'_>) -> io::Result<()> {
        self.trace.append(batch);
        self.drain(false, out)
    }

    fn drain(&mut self, is_complete: bool, out: &mut PageSink<'_>) -> io::Result<()> {
        let Trace { recording, lanes, notables, .. } = &mut self.trace;
        self.records.drain_with(&mut recording.records, PAGE_RECORDS, is_complete, out, |_, _| {
            self.record_pages.pop_front().ok_or_else(|| io::Error::other("the records are not in whole pages"))
        })?;
        self.notables.drain(notables, is_complete, out)?;
        self.lanes.resize_with(lanes.len(), LaneWriter::default);
        for (writer, lane) in self.lanes.iter_mut().zip(lanes) {
            writer.positions.drain(&mut lane.positions, is_complete, out)?;
            writer.levels.resize_with(lane.levels.len(), ListWriter::default);
            for (writer, level) in writer.levels.iter_mut().zip(&mut lane.levels) {
                writer.drain(level, is_complete, out)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut PageSink<'_>) -> io::Result<Index> {
        self.drain(true, out)?;
        let Trace { recording, lanes, kinds, open, notables: _, last_sim, last_wall, first_behind } = self.trace;
        let roots = |(writer, lane): (LaneWriter, LaneIndex)| {
            Ok(LaneRoots {
                positions: writer.positions.finish(out)?,
                levels: writer.levels.into_iter().map(|level| level.finish(out)).collect::<io::Result<_>>()?,
                latest: SummaryRow::of(&lane.latest),
                earlier_kinds: lane.earlier_kinds.to_cell(),
            })
        };
        Ok(Index {
            lanes: self.lanes.into_iter().zip(lanes).map(roots).collect::<io::Result<_>>()?,
            records: self.records.finish(out)?,
            notables: self.notables.finish(out)?,
            tag_firsts: recording.tag_firsts.iter().copied().collect(),
            shown: recording.shown.iter().map(|shown| (shown.from, shown.traits.bits())).collect(),
            open,
            kinds: kinds.to_cell(),
            last_sim: last_sim.0,
            last_wall: last_wall.0,
            first_behind,
        })
    }
}

/// How a session's records are stored.
pub trait RecordPages: Send + Sync + 'static {
    /// In the order in which the records first use them.
    fn tags(&self) -> &[Tag];

    /// Hands each record of a page to `take`, with its tag's number. `None` if the page makes no sense.
    fn decode(&self, page: &[u8], first: Pos, take: impl FnMut(u32, Record)) -> Option<()>;
}

impl Index {
    pub fn records(&self) -> usize {
        self.records.rows
    }

    /// `texts` has the run's names, inputs and fields, and no record. What was given to the [`PageSink`] lies in the file
    /// from `start`. `None` if these do not belong together.
    pub fn open(self, texts: Recording, pages: impl RecordPages, file: Arc<PagedFile>, start: u64) -> Option<Trace> {
        let (mut recording, count) = (texts, self.records.rows);
        let names = Cut::new(0, 0, &recording.names);
        let is_sound = count as u64 <= limits::RECORDS_AT_MOST
            && self.lanes.len() == names.lanes
            && self.lanes.iter().try_fold(0_usize, |sum, lane| sum.checked_add(lane.positions.rows)) == Some(count)
            && self.tag_firsts.len() == pages.tags().len()
            && pages.tags().iter().all(|tag| names.covers(tag.needs()));
        if !is_sound {
            return None;
        }
        for (tag, first) in pages.tags().iter().zip(self.tag_firsts) {
            recording.tags.0.push(*tag, *tag);
            recording.tag_firsts.push(first);
        }
        let shown = |(from, traits)| Shown { from, traits: Traits::from_bits_truncate(traits) };
        recording.shown = self.shown.into_iter().map(shown).collect();
        let mut opener = Opener { file, start, lists: 0 };
        let decode = move |page: &[u8], rows| record_cells(&pages, page, rows);
        recording.records = opener.open_with(self.records, PAGE_RECORDS, 0, Box::new(decode));
        let lane = |roots: LaneRoots| LaneIndex {
            positions: opener.open(roots.positions),
            levels: roots.levels.into_iter().map(|level| opener.open(level)).collect(),
            latest: SummaryRow::summary(roots.latest),
            earlier_kinds: Kinds::from_cell(roots.earlier_kinds),
        };
        Some(Trace {
            recording,
            lanes: self.lanes.into_iter().map(lane).collect(),
            kinds: Kinds::from_cell(self.kinds),
            open: self.open,
            notables: opener.open(self.notables),
            last_sim: SimTime(self.last_sim),
            last_wall: WallTime(self.last_wall),
            first_behind: self.first_behind,
        })
    }
}

fn record_cells(pages: &impl RecordPages, page: &[u8], rows: Range<Pos>) -> Option<Vec<u8>> {
    let mut cells = Vec::with_capacity(rows.len());
    pages.decode(page, rows.start, |tag, record| {
        cells.push(RecordRow::of(tag, rows.start + cells.len(), &record).map(i64::to_ne_bytes));
    })?;
    (cells.len() == rows.len()).then(|| cells.into_flattened().into_flattened())
}

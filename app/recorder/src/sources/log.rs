//! A log that the command's processes write, such as the JSON lines in `CLOCKSCOPE_TRACE`.
//!
//! Its lines go into the live trace as they come. A writer that buffers them brings them late, and then their place has
//! gone; so a copy is kept, to be read at the end as a whole file is.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Seek, Write};

use anyhow::{Context, Result};
use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use rustc_hash::FxHashMap;

use clockscope_formats::{Assembler, LogError, LogReader};
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Kind, Lane, LaneName, Names, Origin, Pos, Record, Recording, Word};

use crate::secrets::Masker;

/// A cause that lies further back than this, among other sources' records, is left out.
const STRETCHES_KEPT: usize = 1 << 20;

/// Copies one trace's records into another, where lanes, words and positions have other numbers.
#[derive(Default)]
pub struct Transcriber {
    lanes: FxHashMap<Lane, Lane>,
    words: FxHashMap<Word, Word>,
    /// Where each row of records that stayed together begins, here and there, and its length.
    stretches: VecDeque<(Pos, Pos, usize)>,
}

impl Transcriber {
    pub fn lane(&mut self, lane: Lane, from: &Names, into: &mut Assembler) -> Lane {
        let Some(lane) = lane.participant() else { return lane };
        let name =
            || LaneName { groups: from.groups(lane).to_vec(), ..LaneName::new(from.lane(lane), from.role(lane)) };
        *self.lanes.entry(lane).or_insert_with(|| into.names_mut().intern_grouped(name()))
    }

    /// `record` is at `pos` in a trace with these names.
    pub fn copy(
        &mut self,
        (pos, record): (Pos, Record),
        from: &Names,
        wall: Option<i64>,
        masker: &Masker,
        into: &mut Assembler,
    ) {
        let [lane, peer] = [record.lane, record.peer].map(|lane| self.lane(lane, from, into));
        let [name, note] = [record.name, record.note].map(|word| {
            *self.words.entry(word).or_insert_with(|| into.names_mut().intern(&masker.text(from.word(word))))
        });
        let cause = record.cause.and_then(|cause| {
            let index = self.stretches.partition_point(|(here, ..)| *here <= cause).checked_sub(1)?;
            let (here, there, length) = self.stretches[index];
            (cause - here < length).then_some(there + cause - here)
        });
        let copied = into.push_finished(Record { lane, peer, name, note, cause, ..masker.record(record) }, wall);
        match self.stretches.back_mut() {
            Some((here, there, length)) if (*here + *length, *there + *length) == (pos, copied) => *length += 1,
            _ => self.stretches.push_back((pos, copied, 1)),
        }
        if self.stretches.len() > STRETCHES_KEPT {
            self.stretches.pop_front();
        }
    }
}

pub struct Log {
    /// `None` once it has failed.
    reader: Option<LogReader>,
    names: Names,
    transcriber: Transcriber,
    records: Pos,
    /// `None` until a line comes, and if it cannot be kept.
    copy: Option<FrameEncoder<File>>,
    has_lines: bool,
    /// What to add to its wall times to get ours, once that is known.
    offset: Option<i64>,
    /// Whether its clock is none that we know, and was aligned by when its first line came.
    pub has_strange_clock: bool,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            reader: Some(LogReader::without_cap(None)),
            names: Names::default(),
            transcriber: Transcriber::default(),
            records: 0,
            copy: None,
            has_lines: false,
            offset: None,
            has_strange_clock: false,
        }
    }
}

/// One run of a log that has ended, and our wall time at its zero.
pub struct WholeRun {
    pub recording: Recording,
    pub wall_zero: Option<i64>,
}

impl Log {
    pub fn has_lines(&self) -> bool {
        self.has_lines
    }

    pub fn has_lane(&self, name: &str) -> bool {
        self.names.find_lane(name).is_some()
    }

    pub fn has_lanes(&self) -> bool {
        self.names.participants().next().is_some()
    }

    pub fn records(&self) -> usize {
        self.records
    }

    pub fn feed(&mut self, lines: &[u8]) -> Result<(), LogError> {
        if lines.is_empty() {
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_lines, true) {
            self.copy = tempfile::tempfile().ok().map(FrameEncoder::new);
        }
        self.copy.take_if(|copy| copy.write_all(lines).is_err());
        self.with_reader(|reader| reader.feed(lines))
    }

    fn with_reader<T: Default>(
        &mut self,
        act: impl FnOnce(&mut LogReader) -> Result<T, LogError>,
    ) -> Result<T, LogError> {
        let Some(reader) = self.reader.as_mut().filter(|_| self.has_lines) else { return Ok(T::default()) };
        act(reader).inspect_err(|_| self.reader = None)
    }

    /// Lets go of the lines that are this much older than the newest. With `None`, the log has ended.
    pub fn release(&mut self, older_than: Option<Span>) -> Result<(), LogError> {
        self.with_reader(|reader| match older_than {
            Some(span) => reader.release(span),
            None => reader.finish(),
        })
    }

    pub fn take(&mut self) -> Result<Option<Batch>, LogError> {
        let batch = self.with_reader(LogReader::take)?;
        batch.iter().for_each(|batch| self.names.extend(batch.names.clone()));
        Ok(batch)
    }

    /// Our wall time at the log's zero. `during` is the run so far, and `offsets` are those of the clocks that we know.
    pub fn align(&mut self, during: std::ops::Range<i64>, mut offsets: impl Iterator<Item = i64>) -> Option<i64> {
        let zero = self.reader.as_ref()?.wall_zero()?;
        if self.offset.is_none() {
            let known = offsets.find(|offset| during.contains(&zero.saturating_add(*offset)));
            self.has_strange_clock = known.is_none();
            self.offset = Some(known.unwrap_or(during.end.saturating_sub(zero)));
        }
        self.offset.map(|offset| zero.saturating_add(offset))
    }

    /// Adds a batch that was just taken to the live trace. `wall_of` places each record.
    pub fn copy(
        &mut self,
        batch: &Batch,
        wall_of: impl Fn(&Record) -> Option<i64>,
        masker: &Masker,
        into: &mut Assembler,
    ) {
        let mut fields = batch.fields.iter().peekable();
        for (pos, record) in (self.records..).zip(&batch.records) {
            let own_fields = fields.next_if(|fields| fields.record == pos).filter(|_| !masker.hides(record));
            if !matches!(record.kind, Kind::Start | Kind::End) {
                self.transcriber.copy((pos, *record), &self.names, wall_of(record), masker, into);
                own_fields.inspect(|fields| into.attach(masker.text(&fields.text).into()));
            }
        }
        self.records += batch.records.len();
    }

    pub fn origin(&self) -> Origin {
        self.reader.as_ref().map(LogReader::origin).unwrap_or_default()
    }

    /// Whether the live trace has each line where a reading of the whole would put it.
    pub fn came_in_order(&self) -> bool {
        self.reader.as_ref().is_none_or(|reader| reader.misplaced() == Span::ZERO && reader.origin().run.is_none())
    }

    /// Each of its runs, as they are when the whole log is opened.
    pub fn read_whole(&mut self) -> Result<Vec<WholeRun>> {
        let mut file = self.copy.take().context("there was no room for a copy of its lines")?.finish()?;
        let (mut runs, mut count) = (Vec::new(), 1);
        while runs.len() < count {
            file.rewind()?;
            let (mut lines, mut reader) = (FrameDecoder::new(&file), LogReader::without_cap(Some(runs.len() + 1)));
            let mut buffer = Vec::new();
            while reader.feed_from(&mut lines, &mut buffer)? {}
            reader.finish()?;
            let mut recording = Recording::default();
            while let Some(batch) = reader.take()? {
                recording.append(&batch);
            }
            recording.origin = reader.origin();
            count = recording.origin.run.map_or(1, |(_, count)| count);
            let wall_zero = reader.wall_zero().map(|zero| zero.saturating_add(self.offset.unwrap_or(0)));
            runs.push(WholeRun { recording, wall_zero });
        }
        Ok(runs)
    }
}

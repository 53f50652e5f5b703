//! A session read from end to end, with nothing kept but the block in hand.

use std::collections::VecDeque;
use std::io::{Read, Seek, SeekFrom};

use clockscope_trace::words::count;
use clockscope_trace::{Batch, Cut, Recording};

use super::block::{self, Label};
use super::contents::{Base, Contents, Flaws, RunHead, Section};
use super::format_3::Dictionary;
use super::index::BlockMap;
use super::intake::{Format, Intake};
use super::{FORMAT_VERSION, MAGIC, SessionError, format_1, format_2};

/// Blocks are gathered into batches of about so many records, or of fewer if they have so many inputs.
const BATCH_RECORDS: usize = 1 << 14;
const BATCH_INPUT_BYTES: usize = 1 << 20;

pub enum Part {
    /// The batches that follow are this run's. It starts as a prefix of its base, or else empty.
    Begin {
        run: usize,
        base: Option<Base>,
    },
    Batch(Batch),
}

pub struct SessionReader<R> {
    file: R,
    format: Format,
    /// The number and the offset of the next block.
    blocks: u32,
    offset: u64,
    contents: Contents,
    sections: Vec<Section>,
    /// The section that is being read, or the count of them once there is no more to read.
    section: usize,
    /// `None` while passing over a run that is not wanted.
    intake: Option<Intake>,
    /// For each run, how much of it there is, once it has been read whole.
    extents: Vec<Option<Cut>>,
    only: Option<Only>,
    skips_inputs: bool,
    has_begun: bool,
    records_given: usize,
    gathering: Batch,
    gathered_input_bytes: usize,
    ready: VecDeque<Part>,
    /// For making an index: where the blocks lie, and what those of the last run that was read whole need.
    pub(super) map: Option<BlockMap>,
    pub(super) dictionary: Option<Dictionary>,
}

struct Only {
    run: usize,
    /// For each run that it builds on, directly or not: how much of that run it has.
    limits: Vec<Option<Cut>>,
}

impl<R: Read> SessionReader<R> {
    /// Reads as far as the table of runs.
    pub fn new(mut file: R) -> Result<Self, SessionError> {
        let mut magic = Vec::new();
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            return Err(SessionError::NotASession);
        }
        let mut offset = MAGIC.len() as u64;
        let mut expect = |number, wanted: Label| match block::read(&mut file, number)? {
            Some((label, payload)) if label == wanted => {
                offset += block::size_of(&payload);
                Ok(payload)
            }
            _ => Err(SessionError::Damaged),
        };
        let (format, table) = match ron::de::from_bytes(&expect(0, block::VERSION)?) {
            Ok(1) => (Format::One, single_run(&expect(1, block::HEAD)?)),
            Ok(2) => (Format::Two, table_of_runs(&expect(1, block::RUNS)?)),
            Ok(3) => (Format::Three, table_of_runs(&expect(1, block::RUNS)?)),
            Ok(format) if format > FORMAT_VERSION => return Err(SessionError::Newer { format }),
            _ => return Err(SessionError::Damaged),
        };
        let (contents, sections) = table.ok_or(SessionError::Damaged)?;
        Ok(Self {
            file,
            format,
            blocks: 2,
            offset,
            extents: vec![None; sections.len()],
            contents,
            sections,
            section: 0,
            intake: None,
            only: None,
            skips_inputs: false,
            has_begun: false,
            records_given: 0,
            gathering: Batch::default(),
            gathered_input_bytes: 0,
            ready: VecDeque::new(),
            map: None,
            dictionary: None,
        })
    }

    /// A session that was written as it went has its view and its last notices only at its end.
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Before the first part: reads one run alone, as if it shared nothing, and gives its index.
    /// `wanted` counts from 1, and is otherwise the run that was shown.
    pub fn only(&mut self, wanted: Option<usize>) -> Result<usize, SessionError> {
        let run = self.contents.index_of(wanted)?;
        let mut limits = vec![None; self.contents.runs.len()];
        for section in self.sections.iter().rev() {
            match (section.base, limits[section.run]) {
                (Some(base), Some(limit)) => limits[base.run] = Some(base.cut.within(limit)),
                (Some(base), None) if section.run == run => limits[base.run] = Some(base.cut),
                _ => {}
            }
        }
        self.only = Some(Only { run, limits });
        Ok(run)
    }

    /// Leaves out the journal, whose payloads may be far larger than the records.
    pub fn skip_inputs(&mut self) {
        self.skips_inputs = true;
    }

    /// For use after [`only`](Self::only).
    pub fn next_batch(&mut self) -> Result<Option<Batch>, SessionError> {
        while let Some(part) = self.next_part()? {
            if let Part::Batch(batch) = part {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    /// `None` at the end of the file, or after its last good block.
    pub fn next_part(&mut self) -> Result<Option<Part>, SessionError> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.ready.extend(self.only.as_ref().map(|only| Part::Begin { run: only.run, base: None }));
            self.begin_section();
        }
        while self.ready.is_empty() && self.section < self.sections.len() {
            if !self.read_block()? {
                self.stop_at_damage()?;
            }
        }
        match (self.ready.pop_front(), &self.only) {
            (None, Some(only)) if self.records_given == 0 => Err(SessionError::EmptyRun { wanted: only.run + 1 }),
            (part, _) => Ok(part),
        }
    }

    /// With the last views, and a notice of each flaw.
    pub fn finish(mut self) -> Contents {
        if self.contents.flaws.newer {
            let notice = "A newer Clockscope saved this session. What this one does not know of it is left out of the \
                          findings, and its records are shown as `other`.";
            self.contents.runs.iter_mut().for_each(|run| run.origin.notices.push(notice.to_owned()));
        }
        self.contents
    }

    fn begin_section(&mut self) {
        let Section { run, base } = self.sections[self.section];
        let shared = base.map_or(Cut::START, |base| base.cut);
        self.intake = match &self.only {
            Some(only) if only.run != run && only.limits[run].is_none() => None,
            Some(only) => Some(Intake::new(self.format, shared, only.limits[run])),
            None => {
                self.ready.push_back(Part::Begin { run, base });
                Some(Intake::new(self.format, shared, None))
            }
        };
    }

    /// Returns whether the block was whole, and made sense.
    fn read_block(&mut self) -> Result<bool, SessionError> {
        let (number, offset) = (self.blocks, self.offset);
        let Some((label, payload)) = block::read(&mut self.file, number)? else { return Ok(false) };
        (self.blocks, self.offset) = (number.wrapping_add(1), offset + block::size_of(&payload));
        let noted = self.take_in(label, &payload).and_then(|()| match &mut self.map {
            Some(map) => map.note(offset, number, label, &payload, self.records_given),
            None => Some(()),
        });
        Ok(noted.is_some())
    }

    /// `None` if the block makes no sense.
    fn take_in(&mut self, label: Label, payload: &[u8]) -> Option<()> {
        let head = &mut self.contents.runs[self.sections[self.section].run];
        match (label, &mut self.intake) {
            (block::NEXT | block::DONE, _) => self.end_section(label)?,
            (block::HEAD, _) => head.origin = format_2::origin(payload)?,
            (block::VIEW, _) => head.view = Some(str::from_utf8(payload).ok()?.to_owned()),
            (block::DOCUMENT, _) => self.contents.document = Some(str::from_utf8(payload).ok()?.to_owned()),
            (_, None) => {}
            (block::INPUTS, _) if self.skips_inputs => {}
            (block::NAMES | block::INPUTS | block::FIELDS, Some(intake)) => intake.hold(label, payload)?,
            (block::RECORDS, Some(intake)) => {
                let batch = intake.records(payload)?;
                self.contents.flaws.newer |= intake.met_newer();
                self.give(batch);
            }
            _ => self.contents.flaws.newer = true,
        }
        Some(())
    }

    fn give(&mut self, batch: Batch) {
        self.records_given += batch.records.len();
        self.gathered_input_bytes += batch.inputs.iter().map(|input| input.text.len()).sum::<usize>();
        self.gathering.append(batch);
        if self.gathering.records.len() >= BATCH_RECORDS || self.gathered_input_bytes >= BATCH_INPUT_BYTES {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        self.gathered_input_bytes = 0;
        if !self.gathering.is_empty() {
            self.ready.push_back(Part::Batch(std::mem::take(&mut self.gathering)));
        }
    }

    fn end_section(&mut self, label: Label) -> Option<()> {
        let (run, next) = (self.sections[self.section].run, self.sections.get(self.section + 1).copied());
        if (label == block::DONE) != next.is_none() {
            return None;
        }
        if let Some(mut intake) = self.intake.take() {
            self.extents[run] = Some(intake.read);
            self.give(intake.rest());
            self.hand_over();
            self.dictionary = intake.into_dictionary();
        }
        match next {
            Some(next) if self.only.as_ref().is_none_or(|only| only.run != run) => {
                if !self.has_base_of(next) {
                    return None;
                }
                self.section += 1;
                self.begin_section();
            }
            _ => self.section = self.sections.len(),
        }
        Some(())
    }

    /// Whether all that is needed of its base was really there.
    fn has_base_of(&self, section: Section) -> bool {
        let Some(Base { run, cut }) = section.base else { return true };
        let needed = match &self.only {
            Some(only) if only.run != section.run => only.limits[section.run].map(|limit| cut.within(limit)),
            _ => Some(cut),
        };
        // Inputs may have been skipped, and nothing points at them.
        needed.is_none_or(|needed| self.extents[run].is_some_and(|extent| extent.covers(Cut { inputs: 0, ..needed })))
    }

    fn stop_at_damage(&mut self) -> Result<(), SessionError> {
        let (at, runs) = (self.section, self.sections.len());
        self.section = runs;
        self.hand_over();
        self.contents.flaws.damaged = true;
        let cut_short = |records: usize| {
            let records = count(records as u64, "record");
            format!("This session was cut off or damaged. It opens up to its last good block: {records}.")
        };
        match &self.only {
            Some(only) if self.records_given == 0 && only.run != self.contents.shown => {
                return Err(SessionError::RunLost { wanted: only.run + 1 });
            }
            _ if self.records_given == 0 => return Err(SessionError::Damaged),
            Some(only) => self.contents.runs[only.run].origin.notices.push(cut_short(self.records_given)),
            None => {
                if let Some(intake) = &self.intake {
                    self.contents.runs[self.sections[at].run].origin.notices.push(cut_short(intake.read.records));
                }
                let lost = runs - at - 1;
                if lost > 0 {
                    let notice = format!(
                        "This session was cut off or damaged, and {lost} of its {runs} runs could not be read."
                    );
                    self.contents.runs[self.contents.shown].origin.notices.push(notice);
                }
            }
        }
        Ok(())
    }
}

impl<R: Read + Seek> SessionReader<R> {
    /// Before the first part: goes through the first run, reading only these blocks, which are all but its records.
    /// Gives its names, inputs and fields, or `None` if the blocks are not as they were said to be.
    pub(super) fn read_around(
        &mut self,
        blocks: &[(u64, u32)],
        records: usize,
    ) -> Result<Option<Recording>, SessionError> {
        let mut texts = Recording::default();
        let mut intake = Intake::new(self.format, Cut::START, None);
        intake.read.records = records;
        (self.has_begun, self.records_given, self.intake) = (true, records, Some(intake));
        for &(offset, number) in blocks {
            let Some(intake) = self.intake.as_mut().filter(|_| self.section == 0) else { return Ok(None) };
            texts.append(&intake.texts());
            (self.blocks, self.offset) = (number, self.file.seek(SeekFrom::Start(offset))?);
            if !self.read_block()? || self.records_given != records {
                return Ok(None);
            }
        }
        Ok((self.format == Format::Three && self.section > 0).then_some(texts))
    }
}

fn table_of_runs(payload: &[u8]) -> Option<(Contents, Vec<Section>)> {
    format_2::table(&block::decompress(payload)?)
}

/// Format 1 has one run, and only its head.
fn single_run(head: &[u8]) -> Option<(Contents, Vec<Section>)> {
    let runs = vec![RunHead { origin: format_1::origin(head)?, ..RunHead::default() }];
    Some((Contents { runs, shown: 0, document: None, flaws: Flaws::default() }, vec![Section { run: 0, base: None }]))
}

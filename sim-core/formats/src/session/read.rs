//! A session read from end to end, with nothing kept but the block in hand.

use std::collections::VecDeque;
use std::io::Read;

use clockscope_trace::words::count;
use clockscope_trace::{Batch, Cut};

use super::block::{self, Label};
use super::contents::{Base, Contents, Flaws, RunHead, Section};
use super::intake::{Format, Intake};
use super::{FORMAT_VERSION, MAGIC, SessionError, format_1, format_2};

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
    blocks: u32,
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
    ready: VecDeque<Part>,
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
        let mut expect = |number, wanted: Label| match block::read(&mut file, number)? {
            Some((label, payload)) if label == wanted => Ok(payload),
            _ => Err(SessionError::Damaged),
        };
        let (format, table) = match ron::de::from_bytes(&expect(0, block::VERSION)?) {
            Ok(1) => (Format::One, single_run(&expect(1, block::HEAD)?)),
            Ok(2) => (Format::Two, block::decompress(&expect(1, block::RUNS)?).and_then(|ron| format_2::table(&ron))),
            Ok(format) if format > FORMAT_VERSION => return Err(SessionError::Newer { format }),
            _ => return Err(SessionError::Damaged),
        };
        let (contents, sections) = table.ok_or(SessionError::Damaged)?;
        Ok(Self {
            file,
            format,
            blocks: 2,
            extents: vec![None; sections.len()],
            contents,
            sections,
            section: 0,
            intake: None,
            only: None,
            skips_inputs: false,
            has_begun: false,
            records_given: 0,
            ready: VecDeque::new(),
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
            let block = block::read(&mut self.file, self.blocks)?;
            self.blocks += 1;
            if block.and_then(|(label, payload)| self.take_in(label, payload)).is_none() {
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

    /// `None` if the block makes no sense.
    fn take_in(&mut self, label: Label, payload: Vec<u8>) -> Option<()> {
        let head = &mut self.contents.runs[self.sections[self.section].run];
        match (label, &mut self.intake) {
            (block::NEXT | block::DONE, _) => self.end_section(label)?,
            (block::HEAD, _) => head.origin = format_2::origin(&payload)?,
            (block::VIEW, _) => head.view = Some(String::from_utf8(payload).ok()?),
            (block::DOCUMENT, _) => self.contents.document = Some(String::from_utf8(payload).ok()?),
            (_, None) => {}
            (block::INPUTS, _) if self.skips_inputs => {}
            (block::NAMES | block::INPUTS | block::FIELDS, Some(intake)) => intake.hold(label, &payload)?,
            (block::RECORDS, Some(intake)) => {
                let batch = intake.records(&payload)?;
                self.contents.flaws.newer |= intake.met_newer();
                self.give(batch);
            }
            _ => self.contents.flaws.newer = true,
        }
        Some(())
    }

    fn give(&mut self, batch: Batch) {
        self.records_given += batch.records.len();
        if !batch.is_empty() {
            self.ready.push_back(Part::Batch(batch));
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

/// Format 1 has one run, and only its head.
fn single_run(head: &[u8]) -> Option<(Contents, Vec<Section>)> {
    let runs = vec![RunHead { origin: format_1::origin(head)?, ..RunHead::default() }];
    Some((Contents { runs, shown: 0, document: None, flaws: Flaws::default() }, vec![Section { run: 0, base: None }]))
}

use std::io::{self, Write};
use std::mem::take;

use clockscope_trace::{Batch, Cut, Fields, JournalEntry, NewNames, Origin, Recording};

use super::block::{self, Label};
use super::contents::{Base, Contents, Flaws, RunHead, Section};
use super::format_3::Encoder;
use super::{FORMAT_VERSION, MAGIC, format_2};

/// So many blocks of records are written together, so that the texts that come before them are worth compressing.
const BLOCKS_AT_A_TIME: usize = 64;
/// Of names, inputs or fields. A reader unpacks a block whole, so this bounds its memory.
const TEXT_BYTES_A_BLOCK: usize = 4 << 20;

/// Writes a session as its run goes.
pub struct SessionWriter<W> {
    out: W,
    blocks: u32,
    names: NewNames,
    inputs: Vec<JournalEntry>,
    fields: Vec<Fields>,
    text_bytes: usize,
    records: Encoder,
    full_blocks: Vec<Vec<u8>>,
}

pub struct RunToSave<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    pub view: Option<&'a str>,
    pub recording: &'a Recording,
}

/// Writes several runs, with the records that they have in common only once. `progress` is told of
/// each further count of records done, and can stop it.
pub fn write(
    out: impl Write,
    runs: &[RunToSave<'_>],
    shown: usize,
    document: Option<&str>,
    mut progress: impl FnMut(u64) -> io::Result<()>,
) -> io::Result<()> {
    if runs.iter().filter_map(|run| run.parent).chain([shown]).any(|index| index >= runs.len()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a run that is named is not among those to save"));
    }
    let head = |run: &RunToSave<'_>| RunHead {
        name: run.name.to_owned(),
        parent: run.parent,
        view: run.view.map(str::to_owned),
        origin: run.recording.origin.for_new_file(),
        records: Some(run.recording.len() as u64),
    };
    let (heads, document) = (runs.iter().map(head).collect(), document.map(str::to_owned));
    let sections = sections(runs, shown);
    let mut writer =
        SessionWriter::begin(out, &Contents { runs: heads, shown, document, flaws: Flaws::default() }, &sections)?;
    for section in sections {
        let cut = section.base.map_or(Cut::START, |base| base.cut);
        if section.run != shown {
            writer.next_run(cut)?;
        }
        progress(cut.records as u64)?;
        for batch in runs[section.run].recording.batches_after(cut) {
            writer.append(&batch)?;
            progress(batch.records.len() as u64)?;
        }
    }
    writer.finish()?;
    Ok(())
}

/// The shown run comes first, so that it opens first. Each other builds on the one before it that it is most like.
fn sections(runs: &[RunToSave<'_>], shown: usize) -> Vec<Section> {
    let mut sections = vec![Section { run: shown, base: None }];
    for run in (0..runs.len()).filter(|run| *run != shown) {
        let base_on = |earlier: &Section| Base {
            run: earlier.run,
            cut: runs[run].recording.common_with(runs[earlier.run].recording),
        };
        let bases = sections.iter().map(base_on).filter(|base| base.cut.records > 0);
        sections.push(Section { run, base: bases.max_by_key(|base| base.cut.records) });
    }
    sections
}

/// Cuts a list into stretches that are each worth a block.
fn in_blocks<T>(items: &[T], bytes_of: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    let mut bytes = 0;
    items.split_inclusive(move |item| {
        bytes += bytes_of(item);
        let is_full = bytes >= TEXT_BYTES_A_BLOCK;
        if is_full {
            bytes = 0;
        }
        is_full
    })
}

impl<W: Write> SessionWriter<W> {
    pub fn new(out: W, origin: &Origin) -> io::Result<Self> {
        let run = RunHead { origin: origin.clone(), ..RunHead::default() };
        let contents = Contents { runs: vec![run], shown: 0, document: None, flaws: Flaws::default() };
        Self::begin(out, &contents, &[Section { run: 0, base: None }])
    }

    fn begin(mut out: W, contents: &Contents, sections: &[Section]) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        let mut writer = Self {
            out,
            blocks: 0,
            names: NewNames::default(),
            inputs: Vec::new(),
            fields: Vec::new(),
            text_bytes: 0,
            records: Encoder::new(0),
            full_blocks: Vec::new(),
        };
        writer.block(block::VERSION, FORMAT_VERSION.to_string().as_bytes())?;
        writer.compressed_block(block::RUNS, &format_2::table_bytes(contents, sections)?)?;
        Ok(writer)
    }

    fn next_run(&mut self, shared: Cut) -> io::Result<()> {
        self.write_waiting()?;
        self.records = Encoder::new(shared.records);
        self.block(block::NEXT, &[])
    }

    pub fn append(&mut self, batch: &Batch) -> io::Result<()> {
        self.names.append(&batch.names);
        self.inputs.extend_from_slice(&batch.inputs);
        self.fields.extend_from_slice(&batch.fields);
        let texts = batch.inputs.iter().map(|input| &input.text).chain(batch.fields.iter().map(|fields| &fields.text));
        self.text_bytes += texts.map(|text| text.len()).sum::<usize>();
        for record in &batch.records {
            if self.records.push(record) {
                self.full_blocks.extend(self.records.take()?);
                if self.full_blocks.len() == BLOCKS_AT_A_TIME {
                    self.write_waiting()?;
                }
            }
        }
        if self.text_bytes >= TEXT_BYTES_A_BLOCK { self.write_waiting() } else { Ok(()) }
    }

    /// Hands everything appended so far to the writer underneath, as whole blocks.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_waiting()?;
        self.out.flush()
    }

    /// The records come last, so that whatever is cut off, those that are left lack nothing.
    fn write_waiting(&mut self) -> io::Result<()> {
        let NewNames { lanes, words } = take(&mut self.names);
        for lanes in in_blocks(&lanes, |lane| lane.name.len()) {
            self.compressed_block(block::NAMES, &format_2::names_bytes(lanes, &[])?)?;
        }
        for words in in_blocks(&words, |word| word.len()) {
            self.compressed_block(block::NAMES, &format_2::names_bytes(&[], words)?)?;
        }
        for inputs in in_blocks(&take(&mut self.inputs), |input| input.text.len()) {
            self.compressed_block(block::INPUTS, &format_2::inputs_bytes(inputs)?)?;
        }
        for fields in in_blocks(&take(&mut self.fields), |fields| fields.text.len()) {
            self.compressed_block(block::FIELDS, &format_2::fields_bytes(fields)?)?;
        }
        self.text_bytes = 0;
        let mut payloads = take(&mut self.full_blocks).into_iter().chain(self.records.take()?);
        payloads.try_for_each(|payload| self.block(block::RECORDS, &payload))
    }

    /// Replaces the run's origin, for what is known only at its end.
    pub fn origin(&mut self, origin: &Origin) -> io::Result<()> {
        self.write_waiting()?;
        self.block(block::HEAD, &format_2::origin_bytes(origin)?)
    }

    /// The last view written is the one that opens.
    pub fn view(&mut self, text: &str) -> io::Result<()> {
        self.write_waiting()?;
        self.block(block::VIEW, text.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_waiting()?;
        self.block(block::DONE, &[])?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn compressed_block(&mut self, label: Label, bytes: &[u8]) -> io::Result<()> {
        self.block(label, &block::compress(bytes)?)
    }

    fn block(&mut self, label: Label, payload: &[u8]) -> io::Result<()> {
        self.blocks += 1;
        block::write(&mut self.out, self.blocks - 1, label, payload)
    }
}

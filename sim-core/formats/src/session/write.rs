use std::io::{self, Write};

use serde::Serialize;

use super::block::{self, Label};
use super::columns::Encoder;
use super::{FORMAT_VERSION, MAGIC};
use clockscope_engine::Journalled;
use clockscope_trace::{Batch, NewNames, Origin};

const RECORDS_A_BLOCK: usize = 1 << 15;

/// Writes a session as its run goes.
pub struct SessionWriter<W> {
    out: W,
    blocks: u32,
    names: NewNames,
    inputs: Vec<Journalled>,
    records: Encoder,
}

fn ron_bytes(value: &impl Serialize) -> io::Result<Vec<u8>> {
    ron::to_string(value).map(String::into_bytes).map_err(io::Error::other)
}

impl<W: Write> SessionWriter<W> {
    pub fn new(mut out: W, origin: &Origin) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        let mut writer =
            Self { out, blocks: 0, names: NewNames::default(), inputs: Vec::new(), records: Encoder::default() };
        writer.block(block::VERSION, FORMAT_VERSION.to_string().as_bytes())?;
        let head = ron::ser::to_string_pretty(&super::head::Head::from(origin), ron::ser::PrettyConfig::new())
            .map_err(io::Error::other)?;
        writer.block(block::HEAD, head.as_bytes())?;
        Ok(writer)
    }

    pub fn append(&mut self, batch: &Batch) -> io::Result<()> {
        self.names.append(&batch.names);
        self.inputs.extend(batch.inputs.iter().filter_map(Journalled::of));
        batch.records.iter().for_each(|record| self.records.push(record));
        if self.records.waiting() >= RECORDS_A_BLOCK { self.flush() } else { Ok(()) }
    }

    /// Hands everything appended so far to the writer underneath, as whole blocks.
    pub fn flush(&mut self) -> io::Result<()> {
        if !self.names.is_empty() {
            let names = ron_bytes(&std::mem::take(&mut self.names))?;
            self.block(block::NAMES, &block::compress(&names)?)?;
        }
        if !self.inputs.is_empty() {
            let inputs = ron_bytes(&std::mem::take(&mut self.inputs))?;
            self.block(block::INPUTS, &block::compress(&inputs)?)?;
        }
        if self.records.waiting() > 0 {
            let columns = postcard::to_stdvec(&self.records.take()).map_err(io::Error::other)?;
            self.block(block::RECORDS, &block::compress(&columns)?)?;
        }
        self.out.flush()
    }

    /// The last view written is the one that opens.
    pub fn view(&mut self, ron: &str) -> io::Result<()> {
        self.flush()?;
        self.block(block::VIEW, ron.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        self.block(block::DONE, &[])?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn block(&mut self, label: Label, payload: &[u8]) -> io::Result<()> {
        self.blocks += 1;
        block::write(&mut self.out, self.blocks - 1, label, payload)
    }
}

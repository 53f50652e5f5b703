//! Makes the index that may follow a session's last block.
//!
//! It is made from the session's own bytes and nothing else, so it cannot hold anything that the session leaves out.
//! It covers the first run in the file, which is the one that is shown. It is pages, then a root, then a footer.

use std::io::{self, BufReader, Read, Write};

use clockscope_trace::index::{self, Index, IndexWriter};
use clockscope_trace::paged::Extent;
use clockscope_trace::{Batch, Origin};
use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::block::{self, Label};
use super::format_3::{BLOCK_RECORDS, Usual};
use super::tags::{TagNumbers, numbers_of};
use super::{Part, SessionError, SessionReader};

const _: () = assert!(index::PAGE_RECORDS.is_multiple_of(BLOCK_RECORDS));

/// An index with any other is ignored. The second number is raised when [`Root`] or [`Footer`] changes.
pub(super) const STAMP: [u8; 8] = [b'I', b'N', b'D', b'X', index::VERSION as u8, 1, 0, 0];

#[derive(Serialize, Deserialize)]
pub(super) struct Root {
    /// The offset of the index.
    pub start: u64,
    pub trace: Index,
    pub tags: Vec<TagNumbers>,
    pub usuals: Vec<Usual>,
    /// The run's blocks that are not records: the offset and the number of each.
    pub other_blocks: Vec<(u64, u32)>,
    /// Whatever the analysis keeps.
    pub analysis: Vec<u8>,
}

/// It comes before the stamp, which ends the file.
#[derive(Serialize, Deserialize)]
pub(super) struct Footer {
    #[serde(with = "postcard::fixint::le")]
    pub root_offset: u64,
    #[serde(with = "postcard::fixint::le")]
    pub root_checksum: u32,
    /// Of all that comes before the root.
    #[serde(with = "postcard::fixint::le")]
    pub checksum: u32,
}

impl Footer {
    pub const BYTES: usize = 16;
}

/// Where a run's blocks lie, noted as they are read.
#[derive(Default)]
pub(super) struct BlockMap {
    /// The offset of the page of records that is being read, and its checksum so far.
    page: Option<(u64, Hasher)>,
    pages: Vec<Extent>,
    other_blocks: Vec<(u64, u32)>,
}

impl BlockMap {
    /// A page reaches from its first block of records to its last, over any others in between. The last page ends
    /// with the run. `records` counts those of this block too.
    pub fn note(&mut self, offset: u64, number: u32, label: Label, payload: &[u8], records: usize) -> Option<()> {
        if label == block::RECORDS {
            self.page.get_or_insert((offset, Hasher::new()));
        } else {
            self.other_blocks.push((offset, number));
        }
        if let Some((_, hasher)) = &mut self.page {
            hasher.update(&block::header(number, label, payload));
            hasher.update(payload);
        }
        let ends_page = records.is_multiple_of(index::PAGE_RECORDS) || matches!(label, block::NEXT | block::DONE);
        if let Some((start, hasher)) = self.page.take_if(|_| ends_page) {
            let length = (offset + block::size_of(payload) - start).try_into().ok()?;
            self.pages.push(Extent { offset: start, length, checksum: hasher.finalize() });
        }
        Some(())
    }
}

/// Counts and checksums what passes.
struct Summed<T> {
    inner: T,
    bytes: u64,
    hasher: Hasher,
}

impl<T> Summed<T> {
    fn new(inner: T) -> Self {
        Self { inner, bytes: 0, hasher: Hasher::new() }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
    }
}

impl<R: Read> Read for Summed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|count| self.add(&buffer[..*count]))
    }
}

impl<W: Write> Summed<W> {
    fn page(&mut self, page: &[u8]) -> io::Result<Extent> {
        let extent = Extent::of(page, self.bytes)?;
        self.add(page);
        self.inner.write_all(page).map(|()| extent)
    }
}

/// Reads a whole session that has no index, and writes to `out` what is to be appended to it.
pub fn write_index(session: impl Read, out: impl Write, mut analysis: impl Analysis) -> Result<(), SessionError> {
    let (mut session, mut out, mut writer) = (Summed::new(session), Summed::new(out), IndexWriter::default());
    let mut reader = SessionReader::new(BufReader::with_capacity(1 << 18, &mut session))?;
    let run = reader.only(None)?;
    reader.skip_inputs();
    reader.map = Some(BlockMap::default());
    while let Some(part) = reader.next_part()? {
        writer.add_record_pages(reader.map.iter_mut().flat_map(|map| map.pages.drain(..)));
        if let Part::Batch(Batch { names, records, .. }) = part {
            let batch = Batch { names, records, ..Batch::default() };
            writer.append(&batch, &mut |page| out.page(page))?;
            analysis.take(batch);
        }
    }
    let (map, dictionary) = reader.map.take().zip(reader.dictionary.take()).ok_or(SessionError::NotIndexable)?;
    writer.add_record_pages(map.pages);
    let contents = reader.finish();
    if contents.flaws.any() {
        return Err(SessionError::NotIndexable);
    }
    io::copy(&mut session, &mut io::sink())?;
    let root = Root {
        start: session.bytes,
        trace: writer.finish(&mut |page| out.page(page))?,
        tags: dictionary.tags.all.iter().map(numbers_of).collect(),
        usuals: dictionary.usuals,
        other_blocks: map.other_blocks,
        analysis: analysis.finish(&contents.runs[run].origin),
    };
    let root = block::compress(&postcard::to_stdvec(&root).map_err(io::Error::other)?)?;
    session.hasher.combine(&out.hasher);
    let footer = Footer {
        root_offset: session.bytes + out.bytes,
        root_checksum: crc32fast::hash(&root),
        checksum: session.hasher.finalize(),
    };
    let footer = postcard::to_stdvec(&footer).map_err(io::Error::other)?;
    out.inner.write_all(&[&root[..], &footer, &STAMP].concat())?;
    Ok(out.inner.flush()?)
}

/// Something more to be kept in an index, which is worked out from the run's records.
pub trait Analysis {
    fn take(&mut self, batch: Batch);
    fn finish(self, origin: &Origin) -> Vec<u8>;
}

//! Opens a session by its [index](super::index), without reading its records.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use clockscope_trace::index::RecordPages;
use clockscope_trace::paged::{Extent, PagedFile};
use clockscope_trace::{Cut, Pos, Record, Tag};

use super::format_3::Dictionary;
use super::index::{Footer, Root, STAMP};
use super::load::load;
use super::{Runs, SessionError, SessionReader, block};

/// How much of a session is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    AllRuns,
    ShownRun,
    /// Without its journal, whose payloads may be far larger than the records.
    ShownRecords,
}

/// A session that ends in an index which this release can use.
pub struct Indexed {
    file: PagedFile,
    footer: Footer,
    root: Root,
}

impl RecordPages for Dictionary {
    fn tags(&self) -> &[Tag] {
        &self.tags.all
    }

    fn decode(&self, page: &[u8], mut first: Pos, mut take: impl FnMut(u32, Record)) -> Option<()> {
        for (_, payload) in block::split(page).filter(|(label, _)| *label == block::RECORDS) {
            first += self.decode_again(payload, first, &mut take)?;
        }
        Some(())
    }
}

impl Indexed {
    /// `None` for any other file. A pipe is not looked into.
    pub fn open(path: &Path) -> Option<Self> {
        let mut file = path.is_file().then(|| File::open(path).ok())??;
        let mut ending = [0; Footer::BYTES + STAMP.len()];
        let root_end = file.seek(SeekFrom::End(-(ending.len() as i64))).ok()?;
        file.read_exact(&mut ending).ok()?;
        let footer: Footer = postcard::from_bytes(ending.strip_suffix(&STAMP)?).ok()?;
        let length = root_end.checked_sub(footer.root_offset)?.try_into().ok()?;
        let file = PagedFile::new(file, path.to_owned());
        let root = file.try_read(Extent { offset: footer.root_offset, length, checksum: footer.root_checksum }).ok()?;
        let root = postcard::from_bytes(&block::decompress(&root)?).ok()?;
        Some(Self { file, footer, root })
    }

    /// Reads every byte, which is far quicker than decoding them. `progress` is told of each further count of bytes,
    /// and can stop it.
    pub fn is_intact(&self, mut progress: impl FnMut(u64) -> io::Result<()>) -> io::Result<bool> {
        let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 18]);
        let mut summed = self.file.read_from(0).take(self.footer.root_offset);
        while let count @ 1.. = summed.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
            progress(count as u64)?;
        }
        Ok(hasher.finalize() == self.footer.checksum)
    }

    /// What the [`Analysis`](super::Analysis) gave.
    pub fn take_analysis(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.root.analysis)
    }

    /// The shown run stays in the file, and any others are read. `None` if the index does not fit the session.
    /// `progress` is told of each further count of records that were read, and can stop it.
    pub fn read(
        self,
        wanted: Wanted,
        progress: impl FnMut(u64) -> io::Result<()>,
    ) -> Result<Option<Runs>, SessionError> {
        let Self { file, root: Root { start, trace: index, tags, usuals, other_blocks, .. }, .. } = self;
        let file = Arc::new(file);
        let mut reader = SessionReader::new(BufReader::new(file.read_from(0)))?;
        if wanted != Wanted::AllRuns {
            reader.only(None)?;
        }
        if wanted == Wanted::ShownRecords {
            reader.skip_inputs();
        }
        let Some(texts) = reader.read_around(&other_blocks, index.records())? else { return Ok(None) };
        let mut dictionary = Dictionary { usuals, ..Dictionary::default() };
        if dictionary.tags.learn(&tags, Cut::new(0, 0, &texts.names)).is_none() || dictionary.tags.met_newer {
            return Ok(None);
        }
        let shown = index.open(texts, dictionary, file.clone(), start);
        shown.map(|shown| load(reader, Some(shown), progress, |_| {})).transpose()
    }
}

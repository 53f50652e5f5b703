//! Blocks, gathered into chunks. A full chunk never changes, so it can be shared, or kept in a file.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::block::WORD;
use crate::paged::{Extent, PagedFile, cache};

/// In a chunk.
pub(super) const BLOCKS: usize = 64;
const STARTS_BYTES: usize = BLOCKS * size_of::<u32>();

/// Where full chunks are kept, if not simply in memory.
static STORE: OnceLock<fn(Vec<u8>) -> FullChunk> = OnceLock::new();

/// From now on each chunk that fills is handed to `store`, which says where it keeps it.
/// Nearly all that grows with a run is in such chunks. Only the first call counts.
pub fn store_chunks_with(store: fn(Vec<u8>) -> FullChunk) {
    STORE.get_or_init(|| store);
}

#[derive(Clone, Default)]
pub(super) struct OpenChunk {
    /// Of each block in `bytes`.
    pub starts: Vec<u32>,
    /// Ends in a spare word, so that any cell can be loaded as a word.
    pub bytes: Vec<u8>,
}

impl OpenChunk {
    /// Its first `blocks` blocks.
    pub fn prefix(&self, blocks: usize) -> Self {
        let end = self.starts.get(blocks).map_or(self.bytes.len() - WORD, |start| *start as usize);
        Self { starts: self.starts[..blocks].to_vec(), bytes: [&self.bytes[..end], &[0; WORD]].concat() }
    }

    /// Leaves it empty.
    pub fn seal(&mut self) -> FullChunk {
        let mut bytes = Vec::with_capacity(STARTS_BYTES + self.bytes.len());
        bytes.extend(self.starts.drain(..).flat_map(u32::to_ne_bytes));
        bytes.append(&mut self.bytes);
        match STORE.get() {
            Some(store) => store(bytes),
            None => FullChunk::InMemory(bytes.into()),
        }
    }
}

/// The start of each block, and then the blocks.
#[derive(Clone)]
pub enum FullChunk {
    InMemory(Bytes),
    InFile(Arc<PagedFile>, Extent),
}

#[inline(always)]
fn start_of(chunk: &[u8], block: usize) -> u32 {
    u32::from_ne_bytes(chunk.as_chunks().0[block])
}

/// A full chunk's bytes from the start of one of its blocks.
#[inline(always)]
pub(super) fn bytes_from(chunk: &[u8], block: usize) -> &[u8] {
    &chunk[STARTS_BYTES + start_of(chunk, block) as usize..]
}

impl FullChunk {
    /// For a look at a few cells, which another is likely to follow.
    pub(super) fn peek<T>(&self, read: impl Fn(&[u8]) -> T) -> T {
        match self {
            Self::InMemory(bytes) => read(bytes),
            Self::InFile(file, extent) => cache::with_page(file, extent.offset, || file.read(*extent, Some), read),
        }
    }

    pub(super) fn bytes(&self) -> Bytes {
        match self {
            Self::InMemory(bytes) => bytes.clone(),
            Self::InFile(file, extent) => file.read(*extent, Some).into(),
        }
    }

    pub(super) fn reopened(&self) -> OpenChunk {
        let bytes = self.bytes();
        let starts = (0..BLOCKS).map(|block| start_of(&bytes, block)).collect();
        OpenChunk { starts, bytes: bytes_from(&bytes, 0).to_vec() }
    }
}

impl PartialEq for FullChunk {
    /// Those that are shared need not be read.
    fn eq(&self, other: &Self) -> bool {
        let is_shared = match (self, other) {
            (Self::InMemory(own), Self::InMemory(other)) => own.as_ptr() == other.as_ptr(),
            (Self::InFile(own, at), Self::InFile(other, also_at)) => Arc::ptr_eq(own, other) && at == also_at,
            _ => false,
        };
        is_shared || self.bytes() == other.bytes()
    }
}

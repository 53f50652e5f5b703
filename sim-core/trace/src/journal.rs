//! A run's inputs. They are read only in order, and may carry large payloads, so they are kept compressed.

use std::sync::Arc;

use crate::{JournalEntry, Pos};

/// Of text, from which entries are compressed together.
const PAGE_BYTES: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Journal {
    pages: Vec<Page>,
    tail: Vec<JournalEntry>,
    tail_bytes: usize,
}

#[derive(Clone, PartialEq, Eq)]
struct Page {
    /// How many entries there are up to its end.
    end: usize,
    compressed: Arc<[u8]>,
}

impl Page {
    fn new(end: usize, entries: &[JournalEntry]) -> Self {
        let pairs: Vec<(Pos, &str)> = entries.iter().map(|entry| (entry.position, &*entry.text)).collect();
        let bytes = postcard::to_stdvec(&pairs).expect("numbers and texts can be serialised");
        Self { end, compressed: lz4_flex::compress_prepend_size(&bytes).into() }
    }

    fn entries(&self) -> Vec<JournalEntry> {
        const OUR_OWN: &str = "a page reads as it was written";
        let bytes = lz4_flex::decompress_size_prepended(&self.compressed).expect(OUR_OWN);
        let pairs: Vec<(Pos, &str)> = postcard::from_bytes(&bytes).expect(OUR_OWN);
        pairs.into_iter().map(|(position, text)| JournalEntry { position, text: text.into() }).collect()
    }
}

impl Journal {
    fn entries_in(&self, pages: usize) -> usize {
        self.pages[..pages].last().map_or(0, |page| page.end)
    }

    fn pages_within(&self, entries: usize) -> usize {
        self.pages.partition_point(|page| page.end <= entries)
    }

    pub fn len(&self) -> usize {
        self.entries_in(self.pages.len()) + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn push(&mut self, entry: JournalEntry) {
        self.tail_bytes += entry.text.len();
        self.tail.push(entry);
        if self.tail_bytes >= PAGE_BYTES {
            self.pages.push(Page::new(self.len(), &self.tail));
            self.tail.clear();
            self.tail_bytes = 0;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = JournalEntry> + Send {
        self.iter_from(0)
    }

    pub fn iter_from(&self, first: usize) -> impl Iterator<Item = JournalEntry> + Send {
        let pages = self.pages_within(first);
        let entries = self.pages[pages..].iter().flat_map(Page::entries).chain(self.tail.iter().cloned());
        entries.skip(first - self.entries_in(pages))
    }

    pub(crate) fn prefix(&self, count: usize) -> Self {
        let mut prefix = Self { pages: self.pages[..self.pages_within(count)].to_vec(), ..Self::default() };
        let shared = prefix.len();
        self.iter_from(shared).take(count - shared).for_each(|entry| prefix.push(entry));
        prefix
    }

    /// How many entries the two begin with alike.
    pub(crate) fn common_len(&self, other: &Self) -> usize {
        let shared = self.entries_in(self.pages.iter().zip(&other.pages).take_while(|(a, b)| a == b).count());
        shared + self.iter_from(shared).zip(other.iter_from(shared)).take_while(|(a, b)| a == b).count()
    }
}

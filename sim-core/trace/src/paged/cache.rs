//! The pages that a thread has read lately. Each thread has its own, so none waits for another.
//!
//! Pages gather in a young generation. When that is full it becomes the old one, and the pages that were old go, unless
//! they were used meanwhile.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::PagedFile;

/// More than the pages of one frame.
const GENERATION_BYTES: usize = 24 << 20;
/// What a page costs beside its bytes.
const OVERHEAD_BYTES: usize = 64;

/// A file's number, and the page's within it.
type Key = (u64, u64);

#[derive(Default)]
struct Cache {
    young: FxHashMap<Key, Box<[u8]>>,
    young_bytes: usize,
    old: FxHashMap<Key, Box<[u8]>>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// `load` may itself read other pages, but `read` may not.
#[inline]
pub(crate) fn with_page<T>(
    file: &PagedFile,
    page: u64,
    load: impl FnOnce() -> Vec<u8>,
    read: impl Fn(&[u8]) -> T,
) -> T {
    let key = (file.number, page);
    if let Some(found) = CACHE.with_borrow(|cache| cache.young.get(&key).map(|bytes| read(bytes))) {
        return found;
    }
    let bytes = CACHE.with_borrow_mut(|cache| cache.old.remove(&key)).unwrap_or_else(|| load().into());
    let found = read(&bytes);
    CACHE.with_borrow_mut(|cache| cache.keep(key, bytes));
    found
}

impl Cache {
    fn keep(&mut self, key: Key, bytes: Box<[u8]>) {
        if self.young_bytes >= GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes.len() + OVERHEAD_BYTES;
        self.young.insert(key, bytes);
    }
}

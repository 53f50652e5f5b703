//! Keeps the memory of a large run bounded, by moving its full chunks to temporary files.
//!
//! The files have no names. So nothing else can change one, no other user can read it, and it goes when its last chunk
//! does, or when the process ends in any way. A chunk that cannot be written stays in memory.

use std::cell::RefCell;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::temporary_file;
use crate::trace::packed::{Bytes, FullChunk};
use crate::trace::paged::{Extent, PagedFile};

/// What chunks may take before the next go to disk.
pub(super) static MEMORY_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Large, since a process may have only a few hundred files open.
const FILE_BYTES: u64 = 256 << 20;

/// A disk with less than this free is left to the user's program, and to the session that is being recorded.
const DISK_RESERVE_BYTES: u64 = 4 << 30;

static BYTES_IN_MEMORY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Each thread fills its own, so that an analysis that is thrown away shares no file with a run that stays.
    static FILLING: RefCell<Option<SpillFile>> = const { RefCell::new(None) };
}

pub(super) fn store(chunk: Vec<u8>) -> FullChunk {
    if BYTES_IN_MEMORY.load(Ordering::Relaxed) >= MEMORY_BYTES.load(Ordering::Relaxed)
        && let Ok(on_disk) = spill(&chunk)
    {
        return on_disk;
    }
    BYTES_IN_MEMORY.fetch_add(chunk.len(), Ordering::Relaxed);
    FullChunk::InMemory(Bytes::from_owner(InMemory(chunk)))
}

fn spill(chunk: &[u8]) -> io::Result<FullChunk> {
    FILLING.with_borrow_mut(|filling| match filling {
        Some(file) if file.used < FILE_BYTES => file.append(chunk),
        _ => filling.insert(SpillFile::create()?).append(chunk),
    })
}

struct SpillFile {
    file: Arc<PagedFile>,
    used: u64,
}

impl SpillFile {
    fn create() -> io::Result<Self> {
        let file = temporary_file()?;
        let disk = rustix::fs::fstatvfs(&file)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < DISK_RESERVE_BYTES {
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(Self { file: Arc::new(PagedFile::new(file, "a temporary file".into())), used: 0 })
    }

    fn append(&mut self, chunk: &[u8]) -> io::Result<FullChunk> {
        let extent = Extent::of(chunk, self.used)?;
        self.file.file().write_all_at(chunk, self.used)?;
        self.used += chunk.len() as u64;
        Ok(FullChunk::InFile(self.file.clone(), extent))
    }
}

struct InMemory(Vec<u8>);

impl AsRef<[u8]> for InMemory {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for InMemory {
    fn drop(&mut self) {
        BYTES_IN_MEMORY.fetch_sub(self.0.len(), Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Packed;

    /// Numbers that do not pack, so that few rows take many bytes.
    fn row(index: usize) -> [i64; 16] {
        std::array::from_fn(|column| ((index * 16 + column) as i64).wrapping_mul(0x2545_f491_4f6c_dd1d))
    }

    #[test]
    fn past_its_share_of_memory_a_list_reads_the_same_from_a_file_that_goes_with_it() {
        const ROWS: usize = 120_000;
        const SHARE: usize = 1 << 20;
        // The share of memory is the whole process's, so this needs one with no other test in it.
        if !std::env::args().any(|argument| argument == "--exact") {
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let name =
                "files::spill::tests::past_its_share_of_memory_a_list_reads_the_same_from_a_file_that_goes_with_it";
            let printed = String::from_utf8(alone.args([name, "--exact"]).output().unwrap().stdout).unwrap();
            return assert!(printed.contains("1 passed"), "{printed}");
        }
        if spill(&[0]).is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
            return eprintln!("skipped: the disk is too full to spill to");
        }
        crate::files::spill_runs_past(SHARE);
        let list: Packed<16> = (0..ROWS).map(row).collect();
        let file = Arc::downgrade(&FILLING.take().unwrap().file);
        assert!(file.strong_count() > 20 && BYTES_IN_MEMORY.load(Ordering::Relaxed) < 2 * SHARE);
        assert!(list.rows(0..ROWS).eq((0..ROWS).map(row)) && list.rows(50_001..50_200).eq((50_001..50_200).map(row)));
        assert!(
            (0..ROWS).step_by(97).all(|index| list.get(index) == row(index) && list.cell(index, 5) == row(index)[5])
        );

        let mut fork = list.prefix(100_001);
        fork.push(row(0));
        assert_eq!((fork.common_len(&list), fork.get(100_000)), (100_001, row(100_000)));
        drop((list, fork));
        assert_eq!((file.strong_count(), BYTES_IN_MEMORY.load(Ordering::Relaxed)), (0, 0));
    }
}

//! Keeps the memory of a large run bounded, by moving its full chunks to temporary files and reading them in place.
//!
//! The files have no names. So nothing else can change one while it is mapped, no other user can read it, and it goes when
//! its last chunk does, or when the process ends in any way. A chunk that cannot be written stays in memory.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};

use crate::trace::packed::Bytes;

/// What chunks may take before the next go to disk. It is about 20 million records.
const MEMORY_BYTES: usize = 192 << 20;

const FILE_BYTES: usize = 16 << 20;

/// A disk with less than this free is left to the user's program, and to the session that is being recorded.
const DISK_RESERVE_BYTES: u64 = 4 << 30;

static BYTES_IN_MEMORY: AtomicUsize = AtomicUsize::new(0);
static MAPPINGS: Mutex<Vec<Weak<MmapRaw>>> = Mutex::new(Vec::new());

thread_local! {
    /// Each thread fills its own, so that an analysis that is thrown away shares no file with a run that stays.
    static FILLING: RefCell<Option<SpillFile>> = const { RefCell::new(None) };
}

pub(super) fn store(chunk: Vec<u8>) -> Bytes {
    if BYTES_IN_MEMORY.load(Ordering::Relaxed) >= MEMORY_BYTES
        && let Ok(on_disk) = spill(&chunk)
    {
        return Bytes::from_owner(on_disk);
    }
    BYTES_IN_MEMORY.fetch_add(chunk.len(), Ordering::Relaxed);
    Bytes::from_owner(InMemory(chunk))
}

fn spill(chunk: &[u8]) -> io::Result<OnDisk> {
    FILLING.with_borrow_mut(|filling| match filling {
        Some(file) if file.used + chunk.len() <= file.mapping.len() => file.append(chunk),
        _ => filling.insert(SpillFile::create(FILE_BYTES.max(chunk.len()))?).append(chunk),
    })
}

/// Many systems keep `/tmp` in memory, and have `/var/tmp` for what is large.
fn folder() -> PathBuf {
    let large = Path::new("/var/tmp");
    if std::env::var_os("TMPDIR").is_none() && large.is_dir() { large.to_owned() } else { std::env::temp_dir() }
}

struct SpillFile {
    file: File,
    mapping: Arc<MmapRaw>,
    used: usize,
}

impl SpillFile {
    fn create(bytes: usize) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder())?;
        let disk = rustix::fs::fstatvfs(&file)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < DISK_RESERVE_BYTES {
            return Err(io::ErrorKind::StorageFull.into());
        }
        file.set_len(bytes as u64)?;
        let mapping = Arc::new(MmapOptions::new().map_raw_read_only(&file)?);
        let mut mappings = MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner);
        mappings.retain(|earlier| earlier.upgrade().inspect(|earlier| give_back(earlier)).is_some());
        mappings.push(Arc::downgrade(&mapping));
        Ok(Self { file, mapping, used: 0 })
    }

    /// It is not written through the mapping, where a full disk would be a crash and not an error.
    fn append(&mut self, chunk: &[u8]) -> io::Result<OnDisk> {
        self.file.write_all_at(chunk, self.used as u64)?;
        let start = self.used;
        self.used += chunk.len();
        Ok(OnDisk { mapping: self.mapping.clone(), start, length: chunk.len() })
    }
}

/// Pages that have been read count as the process's own memory until they are given back.
#[expect(unsafe_code)]
fn give_back(mapping: &MmapRaw) {
    // SAFETY: the mapping is shared and never written through, so its pages come back from the file as they were.
    let _only_advice = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
}

struct OnDisk {
    mapping: Arc<MmapRaw>,
    start: usize,
    length: usize,
}

impl AsRef<[u8]> for OnDisk {
    #[expect(unsafe_code)]
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `spill` kept the range inside the mapping, which lives as long as `self`. It was written before `self`
        // was made and never is again, and nothing else can open a file that has no name.
        unsafe { std::slice::from_raw_parts(self.mapping.as_ptr().add(self.start), self.length) }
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

    /// Numbers that do not pack, so that few rows fill several files.
    fn row(index: usize) -> [i64; 16] {
        std::array::from_fn(|column| ((index * 16 + column) as i64).wrapping_mul(0x2545_f491_4f6c_dd1d))
    }

    fn files() -> usize {
        MAPPINGS.lock().unwrap().iter().filter(|mapping| mapping.strong_count() > 0).count()
    }

    #[test]
    fn past_its_share_of_memory_a_list_reads_the_same_from_files_that_go_with_it() {
        const ROWS: usize = 300_000;
        // The share of memory is the whole process's, so this needs one with no other test in it.
        if !std::env::args().any(|argument| argument == "--exact") {
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let name = "files::spill::tests::past_its_share_of_memory_a_list_reads_the_same_from_files_that_go_with_it";
            let printed = String::from_utf8(alone.args([name, "--exact"]).output().unwrap().stdout).unwrap();
            return assert!(printed.contains("1 passed"), "{printed}");
        }
        if spill(&[0]).is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
            return eprintln!("skipped: the disk is too full to spill to");
        }
        FILLING.set(None);
        crate::files::spill_large_runs();
        let others = store(vec![0; MEMORY_BYTES - (1 << 20)]);
        let mut list = Packed::<16>::default();
        (0..ROWS).for_each(|index| list.push(row(index)));
        assert!(files() == 3 && BYTES_IN_MEMORY.load(Ordering::Relaxed) < MEMORY_BYTES + (1 << 20));
        assert!(list.rows(0..ROWS).eq((0..ROWS).map(row)));

        let mut fork = list.prefix(100_001);
        fork.push(row(0));
        assert_eq!((fork.common_len(&list), fork.get(100_000)), (100_001, row(100_000)));
        FILLING.set(None);
        drop(list);
        assert_eq!(files(), 1);
        drop((fork, others));
        assert_eq!((files(), BYTES_IN_MEMORY.load(Ordering::Relaxed)), (0, 0));
    }
}

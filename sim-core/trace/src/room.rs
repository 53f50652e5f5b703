//! Whether there is memory to go on. A failed allocation aborts, so this asks ahead.

use sysinfo::System;

use crate::words::count;

/// More than any one batch, with its indexes, can take.
const MARGIN_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it does not fit in the memory that is free, which was full after {}; `clockscope report` needs far less",
    count(*records as u64, "record")
)]
pub struct OutOfMemory {
    pub records: usize,
}

/// Fails if a trace of so many records has no room to grow.
pub fn check_room(records: usize) -> Result<(), OutOfMemory> {
    // Lists that grow with a trace double now and then.
    let wanted = MARGIN_BYTES + records;
    // A limit on the process refuses the reservation. A full machine grants it, and kills the process later.
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact(wanted).is_ok();
    std::hint::black_box(&probe);
    if is_granted && free_bytes().is_none_or(|free| free >= wanted as u64) {
        Ok(())
    } else {
        Err(OutOfMemory { records })
    }
}

/// `None` where the system does not say.
fn free_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // A container's own figure for what is free leaves out cached files, which give way.
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container) + system.free_swap())
}

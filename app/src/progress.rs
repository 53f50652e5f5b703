//! How far slow work has got, and whether it is still wanted.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// Work that is over sooner than this shows no progress.
pub const PATIENCE: Duration = Duration::from_millis(400);

/// Clones share one state.
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl Progress {
    /// A `total` of 0 means that it is not known.
    pub fn begin(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub fn add_to_total(&self, more: u64) {
        self.0.total.fetch_add(more, Relaxed);
    }

    pub fn advance(&self, by: u64) -> Result<(), Cancelled> {
        self.0.done.fetch_add(by, Relaxed);
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub fn done(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    pub fn fraction(&self) -> Option<f32> {
        let total = self.0.total.load(Relaxed);
        (total > 0).then(|| (self.done() as f32 / total as f32).min(1.0))
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// A reader or writer whose bytes count as progress, and which fails once this is cancelled.
    pub fn watch<T>(&self, inner: T) -> Watched<T> {
        Watched { inner, progress: self.clone() }
    }
}

pub struct Watched<T> {
    inner: T,
    progress: Progress,
}

impl<T> Watched<T> {
    fn count(&self, bytes: usize) -> io::Result<usize> {
        self.progress.advance(bytes as u64).map(|()| bytes).map_err(io::Error::other)
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.inner.read(buffer)?;
        self.count(bytes)
    }
}

impl<W: io::Write> io::Write for Watched<W> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let bytes = self.inner.write(buffer)?;
        self.count(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

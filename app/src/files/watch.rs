//! Notices that a file has changed on disk, and follows a log as it grows.

use std::path::PathBuf;
use std::time::Duration;

pub use clockscope_formats::{Follower, Polled};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::known::Stamp;

const LOOK_EVERY: Duration = Duration::from_millis(300);

/// Polls, which works on network drives too and survives an editor replacing the file.
pub struct Watcher {
    changes: Receiver<()>,
    _stop: Sender<()>,
}

impl Watcher {
    /// `wake` is called after each change.
    pub fn new(path: PathBuf, wake: impl Fn() + Send + 'static) -> Self {
        let ((changed, changes), (stop, stopped)) = (bounded(1), bounded::<()>(0));
        let mut seen = Stamp::of(&path);
        std::thread::spawn(move || {
            while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                let now = Stamp::of(&path);
                if now.is_some() && std::mem::replace(&mut seen, now) != now && changed.try_send(()).is_ok() {
                    wake();
                }
            }
        });
        Self { changes, _stop: stop }
    }

    /// Whether it has changed since this was last asked.
    pub fn has_changed(&self) -> bool {
        self.changes.try_recv().is_ok()
    }
}

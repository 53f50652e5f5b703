//! The session file: a run's scenario, inputs, records and view, in checksummed blocks.
//!
//! It can grow during a run, and opens up to its last whole block without running anything.

mod block;
mod columns;
mod head;
mod read;
mod write;

pub(super) use read::read;
pub use write::SessionWriter;

use clockscope_trace::Trace;

/// Not text, and spoilt by any transfer that treats it as text.
pub(super) const MAGIC: &[u8] = b"\x89Clockscope\r\n\x1a\n\0";

/// Raised when an older reader would misread a new file.
pub const FORMAT_VERSION: u32 = 1;

pub struct Session {
    pub run: Trace,
    /// The window's own RON: cursor, view, bookmarks.
    pub view: Option<String>,
}

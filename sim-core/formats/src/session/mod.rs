//! The session file: runs with their scenarios, inputs, records and views, in checksummed blocks.
//!
//! It can grow during a run, and opens up to its last whole block without running anything.
//! A large one ends in an index, by which it opens without being read.
//! What is stored is not what is live: each format has types of its own, which never change.

mod block;
mod columns;
mod contents;
mod format_1;
mod format_2;
mod format_3;
mod in_place;
mod index;
mod intake;
mod load;
mod read;
mod recorded;
mod tags;
mod write;

pub use contents::{Base, Contents, Flaws, RunHead};
pub use in_place::{Indexed, Wanted};
pub use index::{Analysis, write_index};
pub use load::{Runs, Session, read_all, read_run};
pub use read::{Part, SessionReader};
pub use write::{RunToSave, SessionWriter, write};

use clockscope_trace::OutOfMemory;
use clockscope_trace::words::count;

/// Not text, and spoilt by any transfer that treats it as text.
pub const MAGIC: &[u8] = b"\x89Clockscope\r\n\x1a\n\0";

/// Raised when an older reader would misread a new file.
pub const FORMAT_VERSION: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not a Clockscope session")]
    NotASession,
    #[error("this session is cut off or damaged before its first record, so nothing in it can be trusted")]
    Damaged,
    #[error(
        "this session is in format {format}, and this Clockscope reads up to format {FORMAT_VERSION}; a newer Clockscope will open it"
    )]
    Newer { format: u32 },
    /// `wanted` counts from 1, as people do.
    #[error("there is no run {wanted}: this session has {}", count(*runs as u64, "run"))]
    NoSuchRun { wanted: usize, runs: usize },
    #[error("this session is cut off or damaged before run {wanted} begins")]
    RunLost { wanted: usize },
    #[error("run {wanted} of this session has no records")]
    EmptyRun { wanted: usize },
    #[error("only a whole session of the current format can be given an index")]
    NotIndexable,
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

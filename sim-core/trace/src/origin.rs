//! Where a recording came from, and what its source needs to make it again.

use std::sync::Arc;

use crate::{Pos, Recorded};

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// For a run of our own.
    pub source: Option<Source>,
    /// For an import, what kind of log it was.
    pub format: Option<String>,
    /// What the reader should know, such as that the file was cut short.
    pub notices: Vec<String>,
    pub unread: Unread,
    /// Where a log holds several runs: which this is, counted from 1, and how many there are.
    pub run: Option<(usize, usize)>,
    /// For a program that was recorded.
    pub recording: Option<Recorded>,
}

/// All that is needed, with the journal, to run it again. Only the engine reads these texts.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub engine: u32,
    pub setup: String,
    pub scenario: String,
}

/// Something that reached a run from outside. Only the engine reads its text.
#[derive(Clone, Debug, PartialEq)]
pub struct JournalEntry {
    /// How many records came before it.
    pub position: Pos,
    pub text: Arc<str>,
}

/// The lines of a log that were not understood.
#[derive(Clone, Debug, Default)]
pub struct Unread {
    pub count: u64,
    /// The first of them, each with its number.
    pub lines: Vec<(u64, String)>,
}

impl Origin {
    /// How the notice begins that a log's last line is not whole. As a notice, that is kept in sessions of every format.
    pub const CUT_OFF: &str = "The log is cut off in the middle of line";

    pub fn is_cut_off(&self) -> bool {
        self.notices.iter().any(|notice| notice.starts_with(Self::CUT_OFF))
    }

    /// A run's notices are about the file that it came from, such as its being cut short; a log's are about the log.
    pub fn for_new_file(&self) -> Self {
        Self { notices: if self.source.is_some() { Vec::new() } else { self.notices.clone() }, ..self.clone() }
    }
}

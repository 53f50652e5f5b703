//! What a session says about its runs, apart from their records.

use clockscope_trace::{Cut, Origin};

use super::SessionError;

#[derive(Clone, Debug)]
pub struct Contents {
    /// Never empty.
    pub runs: Vec<RunHead>,
    pub shown: usize,
    /// The window's own text about all the runs.
    pub document: Option<String>,
    /// As far as the file has been read.
    pub flaws: Flaws,
}

impl Contents {
    /// `wanted` counts from 1, and is otherwise the run that was shown.
    pub fn index_of(&self, wanted: Option<usize>) -> Result<usize, SessionError> {
        let runs = self.runs.len();
        match wanted {
            None => Ok(self.shown),
            Some(wanted) if (1..=runs).contains(&wanted) => Ok(wanted - 1),
            Some(wanted) => Err(SessionError::NoSuchRun { wanted, runs }),
        }
    }

    /// Which of how many a run is, from 1: of the session's if it has several, and else of its log's.
    pub fn place_of(&self, index: usize) -> Option<(usize, usize)> {
        if self.runs.len() > 1 { Some((index + 1, self.runs.len())) } else { self.runs[index].origin.run }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RunHead {
    /// Empty if it was given none.
    pub name: String,
    /// The run that it was forked from.
    pub parent: Option<usize>,
    /// The window's own text: cursor, view, bookmarks.
    pub view: Option<String>,
    pub origin: Origin,
    /// How many it should have, unless it was written as it went.
    pub records: Option<u64>,
}

/// The records that a run shares with one that comes before it in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base {
    pub run: usize,
    pub cut: Cut,
}

/// Ways in which a file holds more than could be read. To write over it would lose that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flaws {
    /// It was cut off or damaged, and was read up to its last good block.
    pub damaged: bool,
    /// It has kinds, flags or blocks that a later release added.
    pub newer: bool,
}

impl Flaws {
    pub fn any(self) -> bool {
        self.damaged || self.newer
    }
}

/// A run's turn in the file.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub run: usize,
    pub base: Option<Base>,
}

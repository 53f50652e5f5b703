//! What one pass over a whole run yields for drawing it.

use clockscope_analysis::{Blame, CriticalPath, Statistics};
use clockscope_trace::{Recording, Traits};

/// It stays true of the records that it covers while the run grows.
pub struct Study {
    /// How many records it covers.
    pub records: usize,
    pub statistics: Statistics,
    /// `None` for a trace without grants or without wall time.
    pub blame: Option<Blame>,
}

impl Study {
    /// It takes time in proportion to the records, and gives up once `is_wanted` says no.
    pub fn of(recording: &Recording, is_wanted: &dyn Fn() -> bool) -> Option<Self> {
        let can_blame = recording.traits().contains(Traits::WALL | Traits::GRANTS);
        let blame = if can_blame { Some(Blame::of(recording, &|_| is_wanted())) } else { None };
        let statistics = Statistics::of(recording, blame.as_ref().and_then(Blame::pace), is_wanted)?;
        if is_wanted() { Some(Self { records: recording.len(), statistics, blame }) } else { None }
    }

    pub fn path(&self) -> Option<&CriticalPath> {
        self.blame.as_ref().map(Blame::path)
    }
}

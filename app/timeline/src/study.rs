//! What one pass over a whole run yields for drawing it.

use clockscope_analysis::{Blame, CriticalPath, Measure, Statistics};
use clockscope_trace::{Kind, Lane, Recording, Traits};

/// It stays true of the records that it covers while the run grows.
pub struct Study {
    /// How many records it covers.
    pub records: usize,
    pub statistics: Statistics,
    /// `None` for a trace without grants or without wall time.
    pub blame: Option<Blame>,
    /// By lane, the most phases that were under way at once.
    overlaps: Vec<usize>,
}

impl Study {
    /// It takes time in proportion to the records, and gives up once `is_wanted` says no.
    pub fn of(recording: &Recording, is_wanted: &dyn Fn() -> bool) -> Option<Self> {
        let can_blame = recording.traits().contains(Traits::WALL | Traits::GRANTS);
        let blame = if can_blame { Some(Blame::of(recording, &|_| is_wanted())) } else { None };
        let statistics = Statistics::of(recording, blame.as_ref().and_then(Blame::pace), is_wanted)?;
        let has_phases = statistics.measures().any(|measure| matches!(measure, Measure::Phase(_)));
        let overlaps = if has_phases { overlaps(recording) } else { Vec::new() };
        if is_wanted() { Some(Self { records: recording.len(), statistics, blame, overlaps }) } else { None }
    }

    pub fn phases_at_once(&self, lane: Lane) -> usize {
        self.overlaps.get(lane.index()).copied().unwrap_or(0)
    }

    pub fn path(&self) -> Option<&CriticalPath> {
        self.blame.as_ref().map(Blame::path)
    }
}

fn overlaps(recording: &Recording) -> Vec<usize> {
    let mut open = vec![0_usize; recording.names.lane_count()];
    let mut most = open.clone();
    for record in recording.iter() {
        let lane = record.lane.index();
        match record.kind {
            Kind::PhaseStart => open[lane] += 1,
            Kind::Phase => open[lane] = open[lane].saturating_sub(1),
            _ => continue,
        }
        most[lane] = most[lane].max(open[lane]);
    }
    most
}

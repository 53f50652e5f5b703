//! What one pass over a whole run yields for drawing it.

use clockscope_analysis::{Blame, CriticalPath, Measure, Scope, Statistics};
use clockscope_trace::time::Span;
use clockscope_trace::{Kind, Lane, Recording, Traits};

/// It stays true of the records that it covers while the run grows.
pub struct Study {
    /// How many records it covers.
    pub records: usize,
    pub statistics: Statistics,
    /// `None` for a trace without grants or without wall time.
    pub blame: Option<Blame>,
    /// The median step of the lane that works the most. A step of about that length is of no weight, however
    /// unusual for its own lane.
    pub weighty_step: Span,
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
        let weighty_step = weighty_step(recording, &statistics);
        if is_wanted() {
            Some(Self { records: recording.len(), statistics, blame, weighty_step, overlaps })
        } else {
            None
        }
    }

    pub fn phases_at_once(&self, lane: Lane) -> usize {
        self.overlaps.get(lane.index()).copied().unwrap_or(0)
    }

    pub fn path(&self) -> Option<&CriticalPath> {
        self.blame.as_ref().map(Blame::path)
    }
}

fn weighty_step(recording: &Recording, statistics: &Statistics) -> Span {
    let work_and_median = |lane| {
        let median = statistics.habit(lane)?.median;
        let steps = statistics.series(Measure::Steps(lane))?.histogram(recording, &Scope::WHOLE).count();
        // A first step or two may be start-up, of any length.
        Some((median.0.saturating_mul(steps.checked_sub(3)? as i64), median))
    };
    recording.names.participants().filter_map(work_and_median).max().map_or(Span::ZERO, |(_, median)| median)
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

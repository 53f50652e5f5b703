//! What a look ahead says about a run, so that it opens at a speed and a zoom that suit it.

use crate::analysis::changes_up_to;
use crate::scenario::{Change, ClockMode};
use crate::timeline::Viewport;
use crate::trace::{Axis, Kinds, Trace};

#[derive(Clone, Default)]
pub(super) struct Preview {
    pub lane_kinds: Vec<Kinds>,
    /// For each axis: how much of it is worth watching, and how much to have in view (`None` fits all).
    pub watchable: [f64; 3],
    pub spans: [Option<f64>; 3],
    pub is_real_time: bool,
    /// Whether the look ahead reached the run's end.
    pub has_an_end: bool,
}

const AXES: [Axis; 3] = [Axis::Simulated, Axis::Wall, Axis::Steps];

impl Preview {
    /// So many records of the busiest lane fill the view legibly.
    const RECORDS_IN_VIEW: f64 = 135.0;
    const STEPS_IN_VIEW: f64 = 64.0;

    /// For a run that will be watched as it is made again.
    pub fn ahead(trace: &Trace) -> Self {
        let busiest = trace.all_lanes().map(|lane| trace.lane_len(lane, 0..trace.len())).max().unwrap_or(1);
        let share = (Self::RECORDS_IN_VIEW / busiest as f64).min(1.0);
        let whole = |axis| Viewport::fitting([trace], axis).span();
        let spans = AXES.map(|axis| {
            Some(if axis == Axis::Steps { whole(axis).min(Self::STEPS_IN_VIEW) } else { whole(axis) * share })
        });
        Self {
            lane_kinds: trace.all_lanes().map(|lane| trace.lane_kinds(lane)).collect(),
            watchable: AXES.map(|axis| whole(axis) * (3.0 * share).min(1.0)),
            spans,
            has_an_end: !trace.is_unfinished(),
            is_real_time: changes_up_to(trace, trace.len())
                .any(|change| matches!(change, Change::Clock(ClockMode::RealTime(_)))),
        }
    }

    /// For a run that has been made, and is seen whole.
    pub fn behind(trace: &Trace) -> Self {
        let mut preview = Self::ahead(trace);
        preview.spans[..2].fill(None);
        preview
    }

    /// For real programs, which cannot be run ahead.
    pub fn blind() -> Self {
        Self { watchable: [1e10, 1e10, 400.0], spans: [None, None, Some(Self::STEPS_IN_VIEW)], ..Self::default() }
    }
}

//! What a person has made of a run: the cursor, the view, bookmarks and breakpoints.
//!
//! It is saved in the session as RON. Every field has a default, so that files from before a field
//! existed still open.

use serde::{Deserialize, Serialize};

pub use crate::PlotKind;
use crate::{Arrangement, Selection, Track, Viewport};
use clockscope_analysis::{Breakpoint, Report, Severity, changes_up_to};
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::{Axis, Kind, Lane, Names, Pos, Trace};

/// With up to so many lanes, there is room for so many plots that no one asked for. With more, there is one.
const FEW_LANES: usize = 6;
const FIRST_TRACKS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub cursor: Pos,
    pub axis: Axis,
    /// `None` fits the whole run.
    pub viewport: Option<Viewport>,
    /// What the one track shows, while `tracks` is `None`.
    pub plot: PlotKind,
    /// `None` until a person has added or closed one.
    pub tracks: Option<Vec<Track>>,
    pub search: String,
    pub range: Option<Selection>,
    /// Whether work that the run did not wait for is dimmed.
    pub critical_path: bool,
    pub lanes: Arrangement,
    pub table: Table,
    pub notes: Notes,
}

/// The part of a view that is work, and so is not discarded without asking.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub bookmarks: Vec<Bookmark>,
    /// With each, whether it is switched on.
    pub breakpoints: Vec<(Breakpoint, bool)>,
    pub hidden_lanes: Vec<String>,
    /// These come first; any others follow in their own order.
    pub lane_order: Vec<String>,
    /// The scenario editor's text, where it is not yet the one that ran.
    pub draft: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    pub record: Pos,
    pub note: String,
}

/// What the drawer under the lanes shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Table {
    #[default]
    #[serde(alias = "Automatic")]
    Shut,
    Records,
    Statistics,
    Connections,
    Compare,
    Functions,
    Output,
}

impl View {
    /// All of a recorded run, along the axis that says the most about it.
    pub fn whole(trace: &Trace) -> Self {
        let kinds = trace.kinds();
        let has = |kind| kinds.has(kind);
        let first_mode = changes_up_to(trace, trace.len())
            .find_map(|change| if let Change::Clock(mode) = change { Some(mode) } else { None });
        // Work and waiting have width only in wall time, so that is where a race or a slow step shows.
        let is_a_race =
            has(Kind::Require) || has(Kind::Await) || has(Kind::Work) && !has(Kind::PhaseStart) || !has(Kind::Event);
        let axis = match &first_mode {
            _ if trace.extent(Axis::Wall) == 0 => Axis::Simulated,
            _ if trace.origin.source.is_none() => Axis::Wall,
            // With no one to race against, what matters is the order of events.
            Some(ClockMode::RealTime(_)) if trace.names.participants().len() == 1 => Axis::Simulated,
            Some(ClockMode::RealTime(_)) => Axis::Wall,
            _ if is_a_race || trace.extent(Axis::Simulated) == 0 => Axis::Wall,
            _ => Axis::Simulated,
        };
        Self { cursor: trace.len().saturating_sub(1), axis, ..Self::default() }
    }

    /// The plots among the lanes. Until a person chooses, they are that of the gravest fault, and the first few values.
    pub fn shown_tracks(&self, trace: &Trace, report: &Report, other: Option<&Report>) -> Vec<Track> {
        if let Some(chosen) = &self.tracks {
            let offered: Vec<PlotKind> = PlotKind::offered_for(trace, report).collect();
            return chosen
                .iter()
                .filter(|track| {
                    offered.contains(&track.kind) || track.kind == PlotKind::Value && trace.kinds().has(Kind::Value)
                })
                .cloned()
                .collect();
        }
        let mut tracks = Vec::from_iter(self.track_of_fault(trace, report, other));
        // Along wall time the question is who waits for whom, and plots would part the lanes.
        let most =
            if trace.names.participants().len() <= FEW_LANES && self.axis != Axis::Wall { FIRST_TRACKS } else { 1 };
        for value in Track::of_first_values(trace, report, most) {
            if tracks.len() < most && !tracks.contains(&value) {
                tracks.push(value);
            }
        }
        tracks
    }

    /// If this run has a fault with a plot, or the `other` that it is compared with does.
    fn track_of_fault(&self, trace: &Trace, report: &Report, other: Option<&Report>) -> Option<Track> {
        let gravest = report.findings.first().filter(|one| one.severity != Severity::Note);
        if let Some(track) = gravest.and_then(|finding| Track::of_finding(finding, trace)) {
            return Some(track);
        }
        let has_a_fault_to_plot = |report: &&Report| {
            report.findings.iter().any(|one| one.severity != Severity::Note && PlotKind::about(one.kind).is_some())
        };
        let faulty = [report].into_iter().chain(other).find(has_a_fault_to_plot);
        let report = faulty.or(Some(report).filter(|_| self.plot != PlotKind::Automatic))?;
        Some(Track::showing(self.plot.settled(trace, report)?, report))
    }

    /// The view that the selected range fills.
    pub fn range_viewport(&self, trace: &Trace) -> Option<Viewport> {
        Some(self.range?.along(self.axis, trace).viewport())
    }

    pub fn from_ron(ron: &str) -> Option<Self> {
        ron::from_str(ron).ok()
    }

    pub fn to_ron(&self) -> String {
        ron::ser::to_string_pretty(self, ron::ser::PrettyConfig::new()).unwrap_or_default()
    }
}

impl Notes {
    /// Those that are not listed yet are added.
    pub fn switch_on_only(&mut self, wanted: &[Breakpoint]) {
        self.breakpoints.iter_mut().for_each(|(breakpoint, is_on)| *is_on = wanted.contains(breakpoint));
        for breakpoint in wanted {
            if self.breakpoints.iter().all(|(known, _)| known != breakpoint) {
                self.breakpoints.push((breakpoint.clone(), true));
            }
        }
    }

    /// The participants to draw, from the top.
    pub fn shown_lanes(&self, names: &Names) -> Vec<Lane> {
        let mut is_done = vec![false; names.lane_count()];
        self.hidden_lanes.iter().filter_map(|name| names.find_lane(name)).for_each(|lane| is_done[lane.index()] = true);
        let ordered = self.lane_order.iter().filter_map(|name| names.find_lane(name)).chain(names.participants());
        ordered.filter(|lane| !std::mem::replace(&mut is_done[lane.index()], true)).collect()
    }
}

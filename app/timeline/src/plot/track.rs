//! A plot's place among the lanes.

use serde::{Deserialize, Serialize};

use super::PlotKind;
use clockscope_analysis::{Finding, Report, Severity};
use clockscope_trace::{Kind, Kinds, Lane, Pos, Trace};

/// A plot as a row of the timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Track {
    pub kind: PlotKind,
    /// The lane that it is of, and lies under. A plot of the whole run has none, and lies under the clock.
    pub lane: Option<String>,
    /// For a plot of a value, its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

impl Track {
    pub fn of_value(lane: &str, name: &str) -> Self {
        Self { kind: PlotKind::Value, lane: Some(lane.to_owned()), value: Some(name.to_owned()) }
    }

    /// The value that a finding is about, if it is about one.
    pub fn of_finding(finding: &Finding, trace: &Trace) -> Option<Self> {
        Self::of_record(finding.record, trace)
    }

    /// The first few numbers that a run passes on: one of each lane, before any lane's second.
    pub(crate) fn of_first_values(trace: &Trace, report: &Report, most: usize) -> Vec<Self> {
        const LOOKED_AT: usize = 32;
        let mut firsts: Vec<Pos> = report.connections.iter().take(LOOKED_AT).map(|one| one.record).collect();
        firsts.sort_unstable();
        let mut ranked: Vec<(usize, Self)> = Vec::new();
        for track in firsts.into_iter().filter_map(|pos| Self::of_record(pos, trace)) {
            if ranked.iter().all(|(_, known)| *known != track) {
                ranked.push((ranked.iter().filter(|(_, known)| known.lane == track.lane).count(), track));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().take(most).map(|(_, track)| track).collect()
    }

    /// The number that a record writes or reads, if it has one.
    fn of_record(pos: Pos, trace: &Trace) -> Option<Self> {
        let record = (pos < trace.len()).then(|| trace.get(pos))?;
        let value = if record.kind == Kind::Read { trace.get(record.cause?) } else { record };
        let has_number = value.kind == Kind::Value && value.data().number().is_some();
        has_number.then(|| Self::of_value(trace.names.lane(value.lane), trace.names.word(value.name)))
    }

    /// What stands beside it, under its lane's name.
    pub fn name(&self) -> &str {
        self.value.as_deref().unwrap_or(self.kind.name())
    }

    pub fn title(&self) -> String {
        match &self.lane {
            Some(lane) => format!("{} of {lane}", self.name()),
            None => self.kind.name().to_owned(),
        }
    }

    /// Of the lane that a finding of this kind blames, where there is one such lane; else of the whole run.
    pub fn showing(kind: PlotKind, report: &Report) -> Self {
        let mut findings = report.findings.iter().filter(|finding| PlotKind::about(finding.kind) == Some(kind));
        let lane = match (kind, findings.next()) {
            (PlotKind::Drift, _) => {
                let mut drifters = report.participants.iter().filter(|one| one.extensions > 0);
                drifters.next().filter(|_| drifters.next().is_none()).map(|one| one.name.clone())
            }
            (PlotKind::StepCost, Some(finding)) if finding.severity != Severity::Note => finding.who.first().cloned(),
            _ => None,
        };
        Self { kind, lane, value: None }
    }

    /// Those that can lie under a lane.
    pub fn offered_for(lane: Lane, trace: &Trace) -> impl Iterator<Item = Self> {
        let kinds = trace.lane_kinds(lane);
        let fits = move |kind: &PlotKind| match kind {
            PlotKind::Drift => kinds.meets(Kinds::of(&[Kind::Extend, Kind::Ask])),
            PlotKind::Lateness | PlotKind::StepCost => kinds.meets(Kinds::of(&[Kind::Grant, Kind::Call])),
            _ => false,
        };
        let name = trace.names.lane(lane);
        PlotKind::offered_by(trace).filter(fits).map(|kind| Self { kind, lane: Some(name.to_owned()), value: None })
    }
}

impl From<PlotKind> for Track {
    fn from(kind: PlotKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

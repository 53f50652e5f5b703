//! The plots that there are, and which to show first.

use serde::{Deserialize, Serialize};

use clockscope_analysis::{FindingKind, Report, Severity, changes_up_to};
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::{Kind, Kinds, Trace, Traits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PlotKind {
    /// Whichever the gravest finding is about.
    #[default]
    Automatic,
    #[serde(alias = "Extensions")]
    Drift,
    Lag,
    Lateness,
    StepCost,
    ClocksApart,
    SimulatedAgainstWall,
    Speed,
    /// One of a lane's outputs or inputs.
    Value,
}

impl PlotKind {
    const ALL: [Self; 7] = [
        Self::Drift,
        Self::Lag,
        Self::Lateness,
        Self::StepCost,
        Self::ClocksApart,
        Self::SimulatedAgainstWall,
        Self::Speed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Automatic => "Plot",
            Self::Drift => "Drift",
            Self::Lag => "Real-time lag",
            Self::Lateness => "Lateness",
            Self::StepCost => "Step cost",
            Self::ClocksApart => "Clocks apart",
            Self::SimulatedAgainstWall => "Simulated vs wall",
            Self::Speed => "Speed",
            Self::Value => "Value",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Automatic => "",
            Self::Drift => "The sum of the extensions so far",
            Self::Lag => "How far the run is behind the real clock",
            Self::Lateness => "How long after the time that it asked for a follower was granted",
            Self::StepCost => "The wall time of each step",
            Self::ClocksApart => "How far one lane's time is ahead of another's, each time that they meet",
            Self::SimulatedAgainstWall => "How far the run had got in the other time",
            Self::Speed => "Simulated seconds in a second of wall time",
            Self::Value => "Each number that it was given, which it keeps until the next",
        }
    }

    /// What to say in its place when it has no line.
    pub fn when_empty(self) -> &'static str {
        match self {
            Self::Drift => "No phase has been extended.",
            Self::Lateness => "No one has been granted later than it asked.",
            Self::StepCost => "No step ends in view.",
            Self::ClocksApart => "No two clocks meet in view.",
            Self::Value => "It has no number in view.",
            _ => "The clock does not move in view.",
        }
    }

    /// Those that a trace has the records for.
    pub fn offered_by(trace: &Trace) -> impl Iterator<Item = Self> {
        let (traits, kinds) = (trace.traits(), trace.kinds());
        let has_master = traits.contains(Traits::MASTER_CLOCK);
        let has_been = |is_it: fn(&ClockMode) -> bool| {
            changes_up_to(trace, trace.len()).any(|change| matches!(change, Change::Clock(mode) if is_it(&mode)))
        };
        Self::ALL.into_iter().filter(move |kind| match kind {
            Self::Drift => kinds.meets(Kinds::of(&[Kind::Extend, Kind::Ask])),
            Self::Lag => {
                has_been(|mode| matches!(mode, ClockMode::RealTime(_)))
                    || kinds.has(Kind::Pace) && traits.contains(Traits::WALL)
            }
            Self::Lateness => has_been(|mode| matches!(mode, ClockMode::Owned(_))),
            Self::StepCost => traits.contains(Traits::WALL | Traits::GRANTS),
            Self::ClocksApart => {
                !has_master
                    && traits.contains(Traits::GRANTS)
                    && kinds.meets(Kinds::of(&[Kind::Recv, Kind::Read, Kind::Return]))
            }
            _ => traits.contains(Traits::WALL),
        })
    }

    /// The same, with the lag of a run that the report finds paced though it does not say so.
    pub fn offered_for(trace: &Trace, report: &Report) -> impl Iterator<Item = Self> {
        let is_paced = report.pacing_ns > Some(0) || report.findings.iter().any(|one| one.kind == FindingKind::Lag);
        let stated: Vec<Self> = Self::offered_by(trace).collect();
        Self::ALL.into_iter().filter(move |kind| stated.contains(kind) || *kind == Self::Lag && is_paced)
    }

    /// The plot that shows a kind of finding best.
    pub fn about(finding: FindingKind) -> Option<Self> {
        match finding {
            FindingKind::Drift => Some(Self::Drift),
            FindingKind::Lag => Some(Self::Lag),
            FindingKind::LateFollower => Some(Self::Lateness),
            FindingKind::SlowStep | FindingKind::Bottleneck => Some(Self::StepCost),
            FindingKind::ClocksDiverge | FindingKind::StaleMessage => Some(Self::ClocksApart),
            FindingKind::ClockJump | FindingKind::Livelock | FindingKind::Stall => Some(Self::SimulatedAgainstWall),
            _ => None,
        }
    }

    /// This plot if the trace has it, and else the one that says the most.
    pub fn settled(self, trace: &Trace, report: &Report) -> Option<Self> {
        let offered: Vec<Self> = Self::offered_for(trace, report).collect();
        let faults = report.findings.iter().filter(|finding| finding.severity != Severity::Note);
        let mut wanted =
            [self].into_iter().chain(faults.filter_map(|finding| Self::about(finding.kind))).chain(Self::ALL);
        wanted.find(|kind| offered.contains(kind))
    }
}

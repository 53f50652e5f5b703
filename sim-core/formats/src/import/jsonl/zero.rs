//! Runs that start before zero. A trace has no negative times, so such a run is moved to start at zero.

use crate::import::line::Line;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, NO_TIME};

#[derive(Default)]
pub(super) struct Zero {
    /// Each lane's first reading of its clock, after its wall time. A clock that goes below that later has jumped.
    firsts: Vec<Option<(i64, SimTime)>>,
    shift: Span,
}

impl Zero {
    #[inline]
    pub fn note(&mut self, line: &Line) {
        let Some(time) = line.sim().or(line.asked().filter(|_| line.record.kind == Kind::Call)) else { return };
        let lane = line.record.lane.index();
        if self.firsts.len() <= lane {
            self.firsts.resize(lane + 1, None);
        }
        let reading = (line.record.wall.0, time);
        self.firsts[lane] = Some(self.firsts[lane].map_or(reading, |first| first.min(reading)));
    }

    /// Decides by the lines so far.
    pub fn settle(&mut self) {
        let earliest = self.firsts.iter().flatten().map(|(_, time)| *time).min().unwrap_or_default();
        self.shift = (SimTime::ZERO - earliest).max(Span::ZERO);
    }

    #[inline]
    pub fn apply(&self, line: &mut Line) {
        let moved = |time: i64| time.saturating_add(self.shift.0);
        line.record.sim.0 = moved(line.record.sim.0);
        let Some(value) = line.value() else { return };
        line.record.value = match line.record.kind {
            Kind::Request | Kind::RequestSent if value == NO_TIME => value,
            // Programs ask for a time before the start to mean no time.
            Kind::Request | Kind::RequestSent => moved(value).max(NO_TIME),
            Kind::Call | Kind::Return | Kind::Schedule | Kind::Event | Kind::Hold => moved(value),
            Kind::Send | Kind::Recv | Kind::Read | Kind::Phase => moved(value).max(0),
            _ => value,
        };
    }

    pub fn notice(&self) -> Option<String> {
        let shift = Some(self.shift).filter(|shift| *shift > Span::ZERO)?.exact();
        Some(format!(
            "Simulated time starts at -{shift}, and negative times cannot be shown. Every simulated time here is {shift} later than in the log."
        ))
    }
}

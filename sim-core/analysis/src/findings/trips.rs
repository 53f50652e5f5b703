//! A script that spends its time asking its simulator for one thing after another.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::thresholds::MOST;
use crate::thresholds::flows::{NOTABLE_TRIPS, STORM_OF_TRIPS, TRIPS_A_STEP};
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Record, Trips, Word};

pub(super) struct RoundTrips {
    pub lane: Lane,
    /// The costliest first.
    pub calls: Vec<(Word, Trips)>,
    pub all: Trips,
    /// The wall time from its first step on, and how many steps it has called for.
    pub wall: Span,
    pub steps: u64,
    record: Pos,
}

#[derive(Clone, Default)]
struct Caller {
    calls: FxHashMap<Word, (Trips, Pos)>,
    steps: u64,
    first_step: Option<WallTime>,
    last: WallTime,
}

#[derive(Clone, Default)]
pub(super) struct Callers(Vec<Caller>);

impl Detector for Callers {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Trips, Kind::Call]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let lane = if record.kind == Kind::Call { record.peer } else { record.lane };
        if self.0.len() <= lane.index() {
            self.0.resize_with(lane.index() + 1, Caller::default);
        }
        let caller = &mut self.0[lane.index()];
        caller.last = record.wall;
        if record.kind == Kind::Call {
            caller.steps += 1;
            caller.first_step.get_or_insert(record.wall);
        } else {
            let more = Trips::from_value(record.value);
            let (trips, _) = caller.calls.entry(record.name).or_insert((Trips { count: 0, takes: Span::ZERO }, pos));
            // What it asks before its first step is setting up, and is no part of a step's cost.
            *trips = Trips {
                count: trips.count + more.count,
                takes: trips.takes + if caller.steps > 0 { more.takes } else { Span::ZERO },
            };
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let found = (0..).map(Lane).take(self.0.len()).filter_map(|lane| self.of(lane));
        let has_no_step = context.outcome() == Outcome::Finished
            && context.names.participants().all(|lane| context.totals[lane].grants == 0);
        let is_notable = |it: &RoundTrips| {
            has_no_step
                || it.steps > 1 && it.all.count >= it.steps * TRIPS_A_STEP && it.all.takes > it.wall * NOTABLE_TRIPS
        };
        found.filter(is_notable).map(|found| context.conclude(&found)).collect()
    }
}

impl Callers {
    /// `None` if it made none.
    pub fn of(&self, lane: Lane) -> Option<RoundTrips> {
        let caller = self.0.get(lane.index())?;
        let mut calls: Vec<_> = caller.calls.iter().collect();
        calls.sort_by_key(|(_, (trips, pos))| (std::cmp::Reverse((trips.takes, trips.count)), *pos));
        let (_, (_, record)) = *calls.first()?;
        let calls: Vec<(Word, Trips)> = calls.iter().map(|(name, (trips, _))| (**name, *trips)).collect();
        let sum = |a: Trips, b: Trips| Trips { count: a.count + b.count, takes: a.takes + b.takes };
        let all = calls.iter().map(|(_, trips)| *trips).reduce(sum)?;
        let wall = caller.first_step.map_or(Span::ZERO, |first| caller.last - first).max(all.takes);
        Some(RoundTrips { lane, calls, all, wall, steps: caller.steps, record: *record })
    }
}

impl Diagnosis for RoundTrips {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let is_storm =
            self.steps > 0 && self.all.count >= self.steps * STORM_OF_TRIPS && self.all.takes > self.wall * MOST;
        Facts::new(FindingKind::RoundTrips, if is_storm { Severity::Warning } else { Severity::Note }, self.record)
            .about([self.lane])
            .counted(self.all.count)
            .figure("call", context.names.word(self.calls[0].0))
            .figure("takes_ns", self.all.takes)
    }
}

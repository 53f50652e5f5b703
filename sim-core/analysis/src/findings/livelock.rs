//! A log that ends with a lane being granted one instant over and over.

use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Lane, Outcome, Pos, Record, RecordView};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::lanes::LaneStatus;
use crate::thresholds::endings::{
    INSTANTS_FOR_HABIT, LEAST_REPEATS, LEAST_REPEATS_WITH_NO_HABIT, REPEATS_BEYOND_USUAL, REPEATS_FOR_EVENTS,
};

pub(super) struct Livelock {
    pub lane: Lane,
    pub repeats: Repeats,
    /// Those that are stuck likewise.
    pub others: Vec<Lane>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Repeats {
    pub time: SimTime,
    first: Pos,
    last: Pos,
    pub count: u64,
    /// The most at any earlier instant.
    pub usual: u64,
    instants: u64,
    /// Its last grant was of the end of time. `time` is then the last that it had before.
    pub is_at_end: bool,
}

#[derive(Clone, Default)]
pub(super) struct Livelocks {
    lanes: Vec<Repeats>,
    /// Where any lane's time last moved.
    last_move: Pos,
}

impl Detector for Livelocks {
    const RUNS: Runs = Runs::Foreign;

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        let time = match record.view() {
            // A state that was restored on purpose may be tried any number of times.
            RecordView::Call { .. } if record.is(Flags::DISPLACED) => return self.last_move = pos,
            RecordView::Grant { time, .. } | RecordView::Call { to_reach: time, .. } => time,
            RecordView::Event { .. } if totals[record.lane].grants == 0 => record.sim,
            _ => return,
        };
        if self.lanes.len() <= record.lane.index() {
            self.lanes.resize(record.lane.index() + 1, Repeats::default());
        }
        let lane = &mut self.lanes[record.lane.index()];
        if time != lane.time || lane.count == 0 {
            *lane = Repeats {
                time,
                first: pos,
                count: 0,
                usual: lane.usual.max(lane.count),
                instants: lane.instants + 1,
                ..*lane
            };
            self.last_move = pos;
        }
        (lane.count, lane.last, lane.is_at_end) = (lane.count + 1, pos, record.is(Flags::OUT_OF_TIME));
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(self.diagnose(context).map(|livelock| context.conclude(&livelock)))
    }
}

impl Livelocks {
    fn diagnose(&self, context: &Context<'_>) -> Option<Livelock> {
        // A library that gives up on a loop ends its program, and its lanes with it.
        let one_died = context.names.participants().any(|lane| context.totals[lane].has_died);
        let is_stuck = |(lane, repeats): &(Lane, &Repeats)| {
            let least = if repeats.instants > INSTANTS_FOR_HABIT { LEAST_REPEATS } else { LEAST_REPEATS_WITH_NO_HABIT };
            let least = if context.totals[*lane].grants == 0 { least * REPEATS_FOR_EVENTS } else { least };
            let has_left = context.totals.states[*lane].status == LaneStatus::Left
                && context.totals[*lane].left_properly
                && !one_died;
            repeats.count >= least.max(REPEATS_BEYOND_USUAL * repeats.usual)
                && repeats.last > self.last_move
                && !has_left
        };
        let mut stuck: Vec<(Lane, &Repeats)> = (0..).map(Lane).zip(&self.lanes).filter(is_stuck).collect();
        stuck.sort_by_key(|(_, repeats)| (std::cmp::Reverse(repeats.count), repeats.first));
        let (lane, repeats) = *stuck.first().filter(|_| one_died || context.outcome() != Outcome::Finished)?;
        Some(Livelock { lane, repeats: *repeats, others: stuck[1..].iter().map(|(lane, _)| *lane).collect() })
    }
}

impl Diagnosis for Livelock {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Livelock, Severity::Error, self.repeats.first)
            .about(std::iter::once(self.lane).chain(self.others.iter().copied()))
            .at(self.repeats.time)
            .counted(self.repeats.count)
            .figure("usual_repeats", self.repeats.usual)
    }
}

//! A log that ends with a lane being granted one instant over and over.

use clockscope_trace::time::SimTime;
use clockscope_trace::words::{grouped, list, times};
use clockscope_trace::{Lane, Outcome, Pos, Record, RecordView};

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding, FindingKind, Severity};
use crate::totals::Seat;

/// How many times its habit a lane must repeat an instant, and how often at the least.
const BEYOND_HABIT: u64 = 8;
const LEAST: u64 = 20;

/// The least where too few instants came before to show a habit.
const LEAST_WITH_NO_HABIT: u64 = 100;

/// Events come in bursts more often than grants do, so this many times as many are needed.
const FOR_EVENTS: u64 = 50;

#[derive(Clone, Copy, Default)]
struct Repeats {
    time: SimTime,
    first: Pos,
    last: Pos,
    count: u64,
    /// The most at any earlier instant.
    habit: u64,
    instants: u64,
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
                habit: lane.habit.max(lane.count),
                instants: lane.instants + 1,
                ..*lane
            };
            self.last_move = pos;
        }
        (lane.count, lane.last) = (lane.count + 1, pos);
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(self.finding(context))
    }
}

impl Livelocks {
    fn finding(&self, context: &Context<'_>) -> Option<Finding> {
        // A library that gives up on a loop ends its program, and its lanes with it.
        let one_died = context.names.participants().any(|lane| context.totals[lane].has_died);
        let is_stuck = |(lane, repeats): &(Lane, &Repeats)| {
            let least = if repeats.instants > 3 { LEAST } else { LEAST_WITH_NO_HABIT };
            let least = if context.totals[*lane].grants == 0 { least * FOR_EVENTS } else { least };
            let has_left = context.totals[*lane].seat == Seat::Left && context.totals[*lane].left_properly && !one_died;
            repeats.count >= least.max(BEYOND_HABIT * repeats.habit) && repeats.last > self.last_move && !has_left
        };
        let mut stuck: Vec<(Lane, &Repeats)> = (0..).map(Lane).zip(&self.lanes).filter(is_stuck).collect();
        stuck.sort_by_key(|(_, repeats)| (std::cmp::Reverse(repeats.count), repeats.first));
        let (lane, repeats) = *stuck.first().filter(|_| one_died || context.outcome() != Outcome::Finished)?;
        let (who, at) = (context.names.lane(lane), repeats.time);
        let habit = match repeats.habit {
            0 => String::new(),
            habit => format!(", where it never had an instant more than {} before", times(habit)),
        };
        let others: Vec<&str> = stuck[1..].iter().map(|(lane, _)| context.names.lane(*lane)).collect();
        let others = if others.is_empty() { String::new() } else { format!(" The same goes for {}.", list(&others)) };
        let what = match context.totals[lane].grants {
            0 => format!("runs {} events at {at}", grouped(repeats.count)),
            _ => format!("is granted {at} {} times over", grouped(repeats.count)),
        };
        let cause = format!("{who} {what}{habit}, and the records end there.{others}");
        let lanes: Vec<Lane> = stuck.iter().map(|(lane, _)| *lane).collect();
        let finding = context.finding(
            FindingKind::Livelock,
            Severity::Error,
            &lanes,
            repeats.first,
            format!("{who} never gets past {at}"),
            cause,
        );
        Some(
            finding
                .at(at)
                .counted(repeats.count)
                .remedy("Look for a step that has shrunk or rounded to zero, or an iteration with no limit."),
        )
    }
}

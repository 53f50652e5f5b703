//! Lanes that go in step, and yet count different times.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{count, times};
use clockscope_trace::{Flags, Lane, Pos, Record, RecordView};
use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding, FindingKind, Severity, ranked};

/// Fewer exchanges than this show no trend.
const ENOUGH: u64 = 6;

/// Seconds printed as floats differ by less than this when they mean the same time.
const FLOAT_NOISE: Span = Span(1_000);

/// One that calls another, and counts this many times faster or slower, may just count in another unit.
const OTHER_UNIT: f64 = 2.5;

#[derive(Clone, Copy, Default, PartialEq)]
enum Coupling {
    #[default]
    Messages,
    /// A third calls one and then the other.
    InTurn,
    /// The second has a clock of its own, and calls the first.
    Caller,
}

/// The second lane's time less the first's, each time that they meet.
#[derive(Clone, Default)]
struct Gap {
    meetings: u64,
    first: Span,
    last: Span,
    /// The second lane's time at the first meeting, and at the last.
    began: SimTime,
    time: SimTime,
    /// All its changes added up, whatever their direction.
    travelled: Span,
    moves: u64,
    largest_move: Span,
    first_move: (Pos, SimTime),
    /// Messages sent and not yet read. It grows if the reader falls behind, which is another fault.
    unread: i64,
    coupling: Coupling,
    /// They were called over spans of time, or out of its order, which one scheduler of events would not do.
    has_two_clocks: bool,
}

impl Gap {
    fn meet(&mut self, pos: Pos, first: SimTime, second: SimTime) {
        let gap = second - first;
        if self.meetings == 0 {
            (self.first, self.began) = (gap, second);
        } else if second == self.time {
            return;
        } else if gap != self.last {
            let moved = Span((gap - self.last).0.saturating_abs());
            if self.moves == 0 {
                self.first_move = (pos, second);
            }
            (self.travelled, self.moves) = (self.travelled + moved, self.moves + 1);
            self.largest_move = self.largest_move.max(moved);
        }
        (self.meetings, self.last, self.time) = (self.meetings + 1, gap, second);
    }

    fn growth(&self) -> Span {
        Span((self.last - self.first).0.saturating_abs())
    }

    /// Lanes that began together are apart by the whole gap; otherwise its first value is an offset.
    fn began_together(&self) -> bool {
        self.first.0.saturating_abs() <= self.largest_move.0.saturating_add(FLOAT_NOISE.0)
            && self.largest_move < self.growth().per(4)
            || self.first == Span::ZERO
    }

    fn apart(&self) -> Span {
        if self.began_together() { Span(self.last.0.saturating_abs()) } else { self.growth() }
    }

    fn is_steady(&self) -> bool {
        self.moves * 2 >= self.meetings
    }

    /// How many times as fast the one that is ahead counts.
    fn ratio(&self) -> f64 {
        let second = self.time - self.began;
        let first = second - (self.last - self.first);
        first.max(second).0 as f64 / first.min(second).0.max(1) as f64
    }

    fn may_be_two_rates(&self, longest_stride: Span) -> bool {
        self.coupling == Coupling::InTurn && !self.has_two_clocks && self.is_steady() && self.last <= longest_stride
    }

    /// `stride` is the longer of the two lanes' steps.
    fn diverges(&self, stride: Span, longest_stride: Span) -> bool {
        let growth = self.growth();
        let keeps_growing = self.travelled - growth <= growth.per(8) && self.largest_move <= growth - growth.per(3);
        // On one shared clock, two rates make a gap that grows too, but only within a step.
        let least = if self.coupling == Coupling::Messages { Span::ZERO } else { Span::ZERO - longest_stride };
        let leaves_the_step = !(least - FLOAT_NOISE..=longest_stride + FLOAT_NOISE).contains(&self.last);
        let is_rounding = self.largest_move < stride.per(100);
        let is_in_step = self.meetings >= ENOUGH && self.unread <= 2;
        is_in_step && growth > FLOAT_NOISE && keeps_growing && (leaves_the_step || is_rounding)
    }
}

#[derive(Clone, Default)]
pub(super) struct Gaps {
    pairs: FxHashMap<(Lane, Lane), Gap>,
    /// For each caller, whom it called last and the time that that one reached.
    last_called: FxHashMap<Lane, (Lane, SimTime)>,
    last_call_was_for_an_instant: bool,
}

impl Detector for Gaps {
    const RUNS: Runs = Runs::Foreign;

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        match record.view() {
            RecordView::Send { to: Some(to), .. } => self.pairs.entry((record.lane, to)).or_default().unread += 1,
            RecordView::Recv { from: Some(from), sent, .. } if totals[record.lane].grants > 0 => {
                let gap = self.pairs.entry((from, record.lane)).or_default();
                gap.unread -= 1;
                gap.meet(pos, sent, totals[record.lane].now);
            }
            RecordView::Call { to_reach, .. } => self.last_call_was_for_an_instant = to_reach == record.sim,
            RecordView::Return { caller: Some(caller), reached, .. } if !record.is(Flags::DISPLACED) => {
                if let Some((before, time)) = self.last_called.insert(caller, (record.lane, reached))
                    && before != record.lane
                {
                    let gap = self.pairs.entry((before, record.lane)).or_default();
                    gap.coupling = Coupling::InTurn;
                    gap.has_two_clocks |= !self.last_call_was_for_an_instant || time - reached > FLOAT_NOISE;
                    gap.meet(pos, time, reached);
                }
                if totals[caller].grants > 0 && caller != record.lane {
                    let gap = self.pairs.entry((record.lane, caller)).or_default();
                    gap.coupling = Coupling::Caller;
                    gap.meet(pos, reached, totals[caller].now);
                }
            }
            _ => {}
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let clocks = context.clocks();
        let mut named = FxHashSet::default();
        let mut found = Vec::new();
        for (&(first, second), gap) in ranked(&self.pairs, |gap| (gap.began_together(), gap.apart())) {
            let stride = clocks.usual_stride(first).max(clocks.usual_stride(second));
            let longest = clocks.longest_stride(first).max(clocks.longest_stride(second));
            let share_a_clock = context.graph.stated_needs(second).contains(&first);
            if !share_a_clock && gap.diverges(stride, longest) && named.insert((first.min(second), first.max(second))) {
                let lanes = if gap.last > gap.first { [second, first] } else { [first, second] };
                found.push(finding(context, lanes, gap, gap.may_be_two_rates(longest)));
            }
        }
        found
    }
}

fn finding(context: &Context<'_>, lanes: [Lane; 2], gap: &Gap, may_be_two_rates: bool) -> Finding {
    let ([ahead, behind], apart) = (lanes.map(|lane| context.names.lane(lane)), gap.apart());
    let coupling = match gap.coupling {
        Coupling::Messages => "exchange messages in step",
        Coupling::InTurn => "are called in turn",
        Coupling::Caller => "go in step, since one calls the other",
    };
    // A step with no time of its own is given its number, in seconds.
    let may_count_steps = |lane: &Lane| {
        let totals = &context.totals[*lane];
        totals.caller.is_some() && totals.now.0 as u64 == totals.grants.saturating_mul(Span::SECOND.0 as u64)
    };
    let may_be_units = gap.is_steady()
        && (gap.coupling == Coupling::Caller && gap.ratio() > OTHER_UNIT
            || lanes.iter().any(may_count_steps) && gap.ratio() > 1.1);
    let step = gap.growth().per(gap.meetings - 1);
    let (how, remedy) = if may_be_units {
        (
            format!(
                "because {ahead} counts {:.1} times as fast. The records cannot tell if that is just another unit",
                gap.ratio()
            ),
            "If both count seconds, give them the same step.".to_owned(),
        )
    } else if may_be_two_rates {
        (
            format!(
                "by {step} a step. The records cannot tell if one rounds its step, or they have two rates on one clock"
            ),
            "If they are meant to have the same step, give it to both in whole ticks.".to_owned(),
        )
    } else if gap.is_steady() {
        (
            format!("steadily, by {step} a step, as when one of them rounds its step"),
            "Give both the same step in whole ticks, or work out each time from the step's number.".to_owned(),
        )
    } else {
        (
            format!(
                "in whole steps, {} by up to {}, as when a step is counted twice or lost",
                times(gap.moves),
                gap.largest_move
            ),
            format!(
                "Look at what {ahead} and {behind} do at {}, and have one take its time from the other.",
                gap.first_move.1
            ),
        )
    };
    let cause = format!(
        "{ahead} and {behind} {coupling}, but after {} {ahead} is {apart} ahead. The gap grows {how}.",
        count(gap.meetings, "step")
    );
    let title = format!("{ahead} runs {apart} ahead of {behind}");
    let severity = if may_be_units || may_be_two_rates { Severity::Note } else { Severity::Warning };
    let mut finding = context.finding(FindingKind::ClocksDiverge, severity, &lanes, gap.first_move.0, title, cause);
    finding.apart_ns = Some(apart.0);
    finding.at(gap.first_move.1).counted(gap.moves).remedy(remedy)
}

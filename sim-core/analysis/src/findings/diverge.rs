//! Lanes that go in step, and yet count different times.

use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span};
use clockscope_trace::{Flags, Lane, Pos, Record, RecordView};
use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::thresholds::MOST;
use crate::thresholds::clocks::{
    ENOUGH_MEETINGS, GOES_BACK, ONE_MOVE, OTHER_THAN_STEPS, OTHER_UNIT, ROUNDED_STEP, ROUNDED_STEP_IN_TURN, SMALL_MOVE,
    UNREAD_IN_STEP,
};

pub(super) struct Divergence {
    /// The one that is ahead, and the one behind.
    pub lanes: [Lane; 2],
    pub coupling: Coupling,
    pub growth: Growth,
    pub apart: Span,
    pub each_step: Span,
    pub meetings: u64,
    pub moves: u64,
    /// Where the gap first moved.
    pub at: SimTime,
    record: Pos,
}

pub(super) enum Growth {
    MayBeUnits { ratio: f64 },
    MayBeTwoRates,
    Steady,
    InSteps { largest: Span },
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Coupling {
    #[default]
    Messages,
    /// A third calls one and then the other.
    InTurn,
    /// The second has a clock of its own, and calls the first.
    Caller,
}

/// The second lane's time less the first's, each time that they meet.
#[derive(Clone, Copy, Default)]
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
            && self.largest_move < self.growth() * SMALL_MOVE
            || self.first == Span::ZERO
    }

    fn apart(&self) -> Span {
        if self.began_together() { Span(self.last.0.saturating_abs()) } else { self.growth() }
    }

    fn is_steady(&self) -> bool {
        MOST.is_reached(self.moves, self.meetings)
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
        let keeps_growing = self.travelled - growth <= growth * GOES_BACK && self.largest_move <= growth * ONE_MOVE;
        // On one shared clock, two rates make a gap that grows too, but only within a step.
        let least = if self.coupling == Coupling::Messages { Span::ZERO } else { Span::ZERO - longest_stride };
        let leaves_the_step = !(least - FLOAT_NOISE..=longest_stride + FLOAT_NOISE).contains(&self.last);
        let is_in_turn = self.coupling != Coupling::Messages && self.is_steady();
        let is_rounding = self.largest_move < stride * if is_in_turn { ROUNDED_STEP_IN_TURN } else { ROUNDED_STEP };
        let is_in_step = self.meetings >= ENOUGH_MEETINGS && self.unread <= UNREAD_IN_STEP;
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
            RecordView::Read { from: Some(from), written, .. }
                if totals[record.lane].grants > 0 && !record.flags.intersects(Flags::AGAIN | Flags::INFERRED) =>
            {
                self.pairs.entry((from, record.lane)).or_default().meet(pos, written, totals[record.lane].now);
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
        if context.counts_steps() {
            return Vec::new();
        }
        let clocks = context.clocks();
        let mut named = FxHashSet::default();
        let mut found = Vec::new();
        for (&(first, second), gap) in ranked(&self.pairs, |gap| (gap.began_together(), gap.apart())) {
            let stride = clocks.usual_stride(first).max(clocks.usual_stride(second));
            let longest = clocks.longest_stride(first).max(clocks.longest_stride(second));
            let share_a_clock = context.graph.stated_needs(second).contains(&first);
            if !share_a_clock && gap.diverges(stride, longest) && named.insert((first.min(second), first.max(second))) {
                let lanes = if gap.last > gap.first { [second, first] } else { [first, second] };
                found.push(context.conclude(&diagnose(context, lanes, gap, longest)));
            }
        }
        found
    }
}

impl Gaps {
    /// How often the two lanes that met most often did.
    pub fn most_meetings(&self) -> u64 {
        self.pairs.values().map(|gap| gap.meetings).max().unwrap_or(0)
    }
}

fn diagnose(context: &Context<'_>, lanes: [Lane; 2], gap: &Gap, longest_stride: Span) -> Divergence {
    // A step with no time of its own is given its number, in seconds.
    let may_count_steps = |lane: &Lane| {
        let totals = &context.totals[*lane];
        totals.caller.is_some() && totals.now.0 as u64 == totals.grants.saturating_mul(Span::SECOND.0 as u64)
    };
    let may_be_units = gap.is_steady()
        && (gap.coupling == Coupling::Caller && gap.ratio() > OTHER_UNIT
            || lanes.iter().any(may_count_steps) && gap.ratio() > OTHER_THAN_STEPS);
    let growth = if may_be_units {
        Growth::MayBeUnits { ratio: gap.ratio() }
    } else if gap.may_be_two_rates(longest_stride) {
        Growth::MayBeTwoRates
    } else if gap.is_steady() {
        Growth::Steady
    } else {
        Growth::InSteps { largest: gap.largest_move }
    };
    let (Gap { coupling, meetings, moves, first_move: (record, at), .. }, apart) = (*gap, gap.apart());
    Divergence {
        lanes,
        coupling,
        growth,
        apart,
        each_step: gap.growth().per(meetings - 1),
        meetings,
        moves,
        at,
        record,
    }
}

impl Diagnosis for Divergence {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let has_two_readings = matches!(self.growth, Growth::MayBeUnits { .. } | Growth::MayBeTwoRates);
        let severity = if has_two_readings { Severity::Note } else { Severity::Warning };
        Facts::new(FindingKind::ClocksDiverge, severity, self.record)
            .about(self.lanes)
            .at(self.at)
            .counted(self.moves)
            .figure("apart_ns", self.apart)
            .figure("each_step_ns", self.each_step)
            .figure("steps", self.meetings)
    }
}

//! Who holds the clock alone, and who kept the last advance waiting.

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Lane, Names, Record, RecordView};

use crate::lanes::LaneStates;

#[derive(Clone, Default)]
pub(super) struct LaneHolding {
    /// Wall time in which no one else was busy.
    pub alone: Span,
    /// Wall time in which the run waited for it alone, be it through someone blocked on it.
    pub blamed: Span,
    /// The part of `blamed` that came through someone blocked on it.
    pub through_others: Span,
    /// How often others were blocked on it.
    pub waited_for: u64,
}

#[derive(Clone, Default)]
pub(super) struct Holding {
    pub lanes: Vec<LaneHolding>,
    last_blocked_on: Lane,
    pub owner: Option<Lane>,
    wall: WallTime,
    /// The stretch under way, and the longest since the last advance.
    stretch: (Span, Lane),
    longest_of_step: (Span, Lane),
    last_asker: Lane,
}

impl Holding {
    pub fn learn(&mut self, names: &Names) {
        self.lanes.resize_with(names.lane_count(), LaneHolding::default);
    }

    /// Who kept the clock waiting longest since its last advance.
    pub fn culprit_of_step(&self) -> Lane {
        self.longest_of_step.1.participant().unwrap_or(self.last_asker)
    }

    /// Accounts for the wall time up to a record.
    #[inline(always)]
    pub fn pass_time(&mut self, record: &Record, states: &LaneStates) {
        if record.wall <= self.wall {
            return;
        }
        let elapsed = record.wall - std::mem::replace(&mut self.wall, record.wall);
        if let Some(lane) = states.busy.alone() {
            self.lanes[lane.index()].alone += elapsed;
        }
        let (root, directly) = match self.owner {
            Some(owner) => (Some(owner).filter(|owner| states.busy.has(*owner)), true),
            None if states.working.is_empty() && !states.busy.is_empty() => (self.last_blocked_on.participant(), false),
            None => (states.working.alone(), true),
        };
        let Some(root) = root else {
            self.stretch = Default::default();
            return;
        };
        self.stretch = (if self.stretch.1 == root { self.stretch.0 + elapsed } else { elapsed }, root);
        self.longest_of_step = self.longest_of_step.max(self.stretch);
        let lane = &mut self.lanes[root.index()];
        lane.blamed += elapsed;
        if !directly {
            lane.through_others += elapsed;
        }
    }

    #[inline(always)]
    pub fn fold(&mut self, record: &Record, names: &Names) {
        match record.view() {
            RecordView::Advance { .. } => (self.stretch, self.longest_of_step) = Default::default(),
            RecordView::Request { .. } => self.last_asker = record.lane,
            RecordView::Leave { .. } => self.owner = self.owner.filter(|owner| *owner != record.lane),
            RecordView::Sync { with: peer } | RecordView::Await { from: peer, .. } => {
                self.last_blocked_on = peer.unwrap_or_default();
                self.lanes[self.last_blocked_on.index()].waited_for += 1;
            }
            RecordView::Setting { change } => {
                if let Ok(Change::Clock(mode)) = names.word(change).parse() {
                    self.owner = if let ClockMode::Owned(owner) = mode { names.find_lane(&owner) } else { None };
                }
            }
            _ => {}
        }
    }
}

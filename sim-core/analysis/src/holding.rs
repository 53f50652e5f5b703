//! Who holds the clock alone, who is blocked on whom, and who kept the last advance waiting.

use std::collections::BTreeMap;

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Flags, Holders, Lane, Names, Pos, Record, RecordView, Word};

use crate::StepFold;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Awaiting {
    Sync,
    /// To the ask of this phase.
    Answer(Word),
    Message(Word),
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub record: Pos,
    pub peer: Lane,
    pub awaiting: Awaiting,
}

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
    /// The syncs and awaits that it is blocked on, by their records.
    blocked_on: BTreeMap<Pos, Block>,
}

impl LaneHolding {
    pub fn first_block(&self) -> Option<&Block> {
        self.blocked_on.values().next()
    }
}

#[derive(Clone, Default)]
pub(super) struct Holding {
    pub lanes: Vec<LaneHolding>,
    holders: Holders,
    /// The holders that are not blocked.
    active: Holders,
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
    pub fn pass_time(&mut self, record: &Record) {
        if record.wall <= self.wall {
            return;
        }
        let elapsed = record.wall - std::mem::replace(&mut self.wall, record.wall);
        if let Some(lane) = self.holders.alone() {
            self.lanes[lane.index()].alone += elapsed;
        }
        let (root, directly) = match self.owner {
            Some(owner) => (Some(owner).filter(|owner| self.holders.has(*owner)), true),
            None if self.active.is_empty() && !self.holders.is_empty() => (self.last_blocked_on.participant(), false),
            None => (self.active.alone(), true),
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
    pub fn fold(&mut self, pos: Pos, record: &Record, names: &Names, turns: &StepFold) {
        self.holders.fold(record);
        self.active.fold(record);
        let lane = record.lane;
        match record.view() {
            RecordView::Advance { .. } => (self.stretch, self.longest_of_step) = Default::default(),
            RecordView::Request { .. } => self.last_asker = lane,
            RecordView::Call { caller: Some(caller), .. } | RecordView::Return { caller: Some(caller), .. } => {
                self.holders.set(caller, turns.is_at_work(caller));
                self.active.set(caller, turns.is_at_work(caller));
            }
            RecordView::Leave { .. } => {
                self.lanes[lane.index()].blocked_on.clear();
                self.owner.take_if(|owner| *owner == lane);
            }
            RecordView::Sync { with } => self.block(lane, pos, with, Awaiting::Sync),
            RecordView::Await { what, from } if record.is(Flags::ANSWER) => {
                self.block(lane, pos, from, Awaiting::Answer(what))
            }
            RecordView::Await { what, from } => self.block(lane, pos, from, Awaiting::Message(what)),
            RecordView::Synced { sync: opened, .. } | RecordView::Awaited { opened, .. } => {
                let blocked_on = &mut self.lanes[lane.index()].blocked_on;
                match opened {
                    Some(opened) => _ = blocked_on.remove(&opened),
                    // A foreign trace need not say which sync this closes.
                    None => blocked_on.clear(),
                }
                self.active.set(lane, blocked_on.is_empty() && self.holders.has(lane));
            }
            RecordView::Setting { change } => {
                if let Ok(Change::Clock(mode)) = names.word(change).parse() {
                    self.owner = if let ClockMode::Owned(owner) = mode { names.find_lane(&owner) } else { None };
                }
            }
            _ => {}
        }
    }

    fn block(&mut self, lane: Lane, record: Pos, peer: Option<Lane>, awaiting: Awaiting) {
        let peer = peer.unwrap_or_default();
        self.lanes[lane.index()].blocked_on.insert(record, Block { record, peer, awaiting });
        self.active.set(lane, false);
        self.last_blocked_on = peer;
        self.lanes[peer.index()].waited_for += 1;
    }
}

//! Whose fault the passing of wall time is.

use rustc_hash::FxHashMap;

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Holders, Kind, Lane, Names, Pos, Record};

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
    /// Its longest such stretch, and the record that ended it.
    pub longest: (Span, Pos),
    /// The syncs and awaits that it is blocked on.
    pub blocked_on: Vec<(Pos, Record)>,
}

/// The run in at most this many equal parts, to tell when the bottleneck moves.
const PERIODS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Period {
    pub starts: SimTime,
    pub blamed: FxHashMap<Lane, Span>,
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
    pub periods: Vec<Period>,
    period_bits: u32,
}

impl Holding {
    pub fn learn(&mut self, names: &Names) {
        self.lanes.resize_with(names.lane_count(), LaneHolding::default);
    }

    /// Who kept the clock waiting longest since its last advance.
    pub fn culprit_of_step(&self) -> Lane {
        self.longest_of_step.1.participant().unwrap_or(self.last_asker)
    }

    pub fn period_length(&self) -> Span {
        Span(1 << self.period_bits)
    }

    /// Accounts for the wall time up to a record.
    #[inline]
    pub fn pass_time(&mut self, pos: Pos, record: &Record) {
        let elapsed = record.wall - self.wall;
        if elapsed <= Span::ZERO {
            return;
        }
        self.wall = record.wall;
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
        if self.stretch.0 > lane.longest.0 {
            lane.longest = (self.stretch.0, pos);
        }
        *self.period_at(record).blamed.entry(root).or_default() += elapsed;
    }

    fn period_at(&mut self, record: &Record) -> &mut Period {
        while (record.wall.0 >> self.period_bits) as usize >= PERIODS {
            self.period_bits += 1;
            let merge = |pair: &[Period]| {
                let mut merged = pair[0].clone();
                pair[1..]
                    .iter()
                    .flat_map(|later| &later.blamed)
                    .for_each(|(lane, span)| *merged.blamed.entry(*lane).or_default() += *span);
                merged
            };
            self.periods = self.periods.chunks(2).map(merge).collect();
        }
        let index = (record.wall.0 >> self.period_bits) as usize;
        if self.periods.len() <= index {
            self.periods.resize_with(index + 1, || Period { starts: record.sim, ..Period::default() });
        }
        &mut self.periods[index]
    }

    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record, names: &Names) {
        self.holders.fold(record);
        self.active.fold(record);
        match record.kind {
            Kind::Advance => (self.stretch, self.longest_of_step) = Default::default(),
            Kind::Request => self.last_asker = record.lane,
            Kind::Leave => {
                self.lanes[record.lane.index()].blocked_on.clear();
                self.owner.take_if(|owner| *owner == record.lane);
            }
            Kind::Sync | Kind::Await => {
                self.lanes[record.lane.index()].blocked_on.push((pos, *record));
                self.active.set(record.lane, false);
                self.last_blocked_on = record.peer;
                self.lanes[record.peer.index()].waited_for += 1;
            }
            Kind::Synced | Kind::Awaited => {
                let blocked_on = &mut self.lanes[record.lane.index()].blocked_on;
                // A foreign trace need not say which sync this closes.
                blocked_on.retain(|(opened, _)| record.cause.is_some_and(|cause| cause != *opened));
                self.active.set(record.lane, blocked_on.is_empty() && self.holders.has(record.lane));
            }
            Kind::Setting => {
                if let Ok(Change::Clock(mode)) = names.word(record.name).parse() {
                    self.owner = if let ClockMode::Owned(owner) = mode { names.find_lane(&owner) } else { None };
                }
            }
            _ => {}
        }
    }
}

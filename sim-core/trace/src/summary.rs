//! What a group of one lane's records amounts to.

use super::{Axis, Flags, Kind, Kinds, Pos, Record};
use crate::time::{SimTime, Span, WallTime};

/// Where a record lies on all three axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub pos: Pos,
    pub sim: SimTime,
    pub wall: WallTime,
}

impl Place {
    pub fn of(pos: Pos, record: &Record) -> Self {
        Self { pos, sim: record.sim, wall: record.wall }
    }

    #[inline]
    pub fn on(self, axis: Axis) -> i64 {
        match axis {
            Axis::Simulated => self.sim.0,
            Axis::Wall => self.wall.0,
            Axis::Steps => self.pos as i64,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    Absent,
    /// Its grant or its request is on the link.
    InTransit,
    Working,
    /// On a sync, a message or an answer.
    Blocked,
    Waiting,
    Hung,
    Gone,
}

impl Activity {
    pub fn holds_the_clock(self) -> bool {
        matches!(self, Self::InTransit | Self::Working | Self::Blocked | Self::Hung)
    }
}

/// What one lane's records have added up to, so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneState {
    /// The sum of its extensions; for the clock, of its slips.
    pub drift: Span,
    /// Wall time for which it has held the clock, up to its last record.
    pub busy: Span,
    pub queued: u32,
    pub open_phases: u16,
    blocks: u8,
    pub activity: Activity,
}

impl LaneState {
    /// `elapsed` is the wall time since the lane's previous record.
    #[inline]
    pub fn fold(&mut self, record: &Record, elapsed: Span) {
        if self.activity.holds_the_clock() {
            self.busy += elapsed;
        }
        match record.kind {
            Kind::Grant if record.is(Flags::DELAYED) => self.activity = Activity::InTransit,
            Kind::Grant | Kind::GrantArrived | Kind::Call => self.activity = Activity::Working,
            Kind::RequestSent => self.activity = Activity::InTransit,
            Kind::Request | Kind::Return => self.activity = Activity::Waiting,
            Kind::Hang => self.activity = Activity::Hung,
            Kind::Leave => (self.activity, self.blocks) = (Activity::Gone, 0),
            Kind::Sync | Kind::Await => {
                (self.activity, self.blocks) = (Activity::Blocked, self.blocks.saturating_add(1))
            }
            Kind::Synced | Kind::Awaited => {
                self.blocks = self.blocks.saturating_sub(1);
                if self.blocks == 0 {
                    self.activity = Activity::Working;
                }
            }
            Kind::Schedule => self.queued = self.queued.saturating_add(1),
            Kind::Event | Kind::Cancel if !record.is(Flags::MESSAGE) => self.queued = self.queued.saturating_sub(1),
            Kind::PhaseStart => self.open_phases = self.open_phases.saturating_add(1),
            Kind::Phase => self.open_phases = self.open_phases.saturating_sub(1),
            Kind::Extend | Kind::Slip => self.drift += record.span(),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub kinds: Kinds,
    /// The lane's state after the group.
    pub after: LaneState,
    // Places are kept in pieces, since their padding would cost a byte a record.
    positions: [u32; 2],
    sims: [SimTime; 2],
    walls: [WallTime; 2],
    earliest_cause: u32,
    /// The least and the most lateness, or the wrong way round if there is none.
    lateness: [i64; 2],
}

impl Summary {
    #[inline]
    pub fn of(pos: Pos, record: &Record, after: LaneState) -> Self {
        Self {
            kinds: record.kinds(),
            after,
            positions: [pos as u32; 2],
            sims: [record.sim; 2],
            walls: [record.wall; 2],
            earliest_cause: record.cause.map_or(u32::MAX, |cause| cause as u32),
            lateness: if matches!(record.kind, Kind::Advance | Kind::Grant) && !record.is(Flags::DISPLACED) {
                [record.value; 2]
            } else {
                [i64::MAX, i64::MIN]
            },
        }
    }

    #[inline]
    pub fn then(&self, later: &Self) -> Self {
        Self {
            kinds: self.kinds.union(later.kinds),
            after: later.after,
            positions: [self.positions[0], later.positions[1]],
            sims: [self.sims[0], later.sims[1]],
            walls: [self.walls[0], later.walls[1]],
            earliest_cause: self.earliest_cause.min(later.earliest_cause),
            lateness: [self.lateness[0].min(later.lateness[0]), self.lateness[1].max(later.lateness[1])],
        }
    }

    pub fn first(&self) -> Place {
        Place { pos: self.positions[0] as Pos, sim: self.sims[0], wall: self.walls[0] }
    }

    pub fn last(&self) -> Place {
        Place { pos: self.positions[1] as Pos, sim: self.sims[1], wall: self.walls[1] }
    }

    pub(super) fn earliest_cause(&self) -> Pos {
        self.earliest_cause as Pos
    }

    /// The least and the most: an advance's lag on the clock's lane, else a grant's lateness.
    pub fn lateness(&self) -> Option<(Span, Span)> {
        let [low, high] = self.lateness;
        (low <= high).then_some((Span(low), Span(high)))
    }
}

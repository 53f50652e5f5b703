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
    #[inline]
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
    /// In the order of their numbers.
    const ALL: [Self; 7] =
        [Self::Absent, Self::InTransit, Self::Working, Self::Blocked, Self::Waiting, Self::Hung, Self::Gone];

    #[inline]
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
    first: Place,
    last: Place,
    /// [`Pos::MAX`] if none has a cause.
    earliest_cause: Pos,
    /// The wrong way round if there is no lateness.
    least_late: i64,
    most_late: i64,
}

impl Summary {
    /// Of a lane before its first record.
    pub(super) const NOTHING: Self = {
        let place = Place { pos: 0, sim: SimTime::ZERO, wall: WallTime::ZERO };
        let after = LaneState {
            drift: Span::ZERO,
            busy: Span::ZERO,
            queued: 0,
            open_phases: 0,
            blocks: 0,
            activity: Activity::Absent,
        };
        Self {
            kinds: Kinds::of(&[]),
            after,
            first: place,
            last: place,
            earliest_cause: Pos::MAX,
            least_late: i64::MAX,
            most_late: i64::MIN,
        }
    };

    /// Of one record, which leaves its lane in the state `after`.
    pub fn of(pos: Pos, record: &Record, after: LaneState) -> Self {
        let mut summary = Self::NOTHING;
        summary.restart(pos, record);
        summary.take_in(pos, record);
        Self { after, ..summary }
    }

    /// Begins the lane's next group, which is then to take in this record.
    #[inline]
    pub(super) fn restart(&mut self, pos: Pos, record: &Record) {
        *self = Self { after: self.after, first: Place::of(pos, record), last: self.last, ..Self::NOTHING };
    }

    #[inline(always)]
    pub(super) fn take_in(&mut self, pos: Pos, record: &Record) {
        self.kinds = self.kinds.union(record.kinds());
        self.after.fold(record, record.wall - self.last.wall);
        self.last = Place::of(pos, record);
        self.earliest_cause = self.earliest_cause.min(record.cause.unwrap_or(Pos::MAX));
        if matches!(record.kind, Kind::Advance | Kind::Grant) && !record.is(Flags::DISPLACED) {
            self.least_late = self.least_late.min(record.value);
            self.most_late = self.most_late.max(record.value);
        }
    }

    #[inline]
    pub fn then(&self, later: &Self) -> Self {
        Self {
            kinds: self.kinds.union(later.kinds),
            after: later.after,
            first: self.first,
            last: later.last,
            earliest_cause: self.earliest_cause.min(later.earliest_cause),
            least_late: self.least_late.min(later.least_late),
            most_late: self.most_late.max(later.most_late),
        }
    }

    #[inline]
    pub fn first(&self) -> Place {
        self.first
    }

    #[inline]
    pub fn last(&self) -> Place {
        self.last
    }

    #[inline]
    pub(super) fn earliest_cause(&self) -> Pos {
        self.earliest_cause
    }

    /// The least and the most: an advance's lag on the clock's lane, else a grant's lateness.
    #[inline]
    pub fn lateness(&self) -> Option<(Span, Span)> {
        (self.least_late <= self.most_late).then_some((Span(self.least_late), Span(self.most_late)))
    }
}

/// A summary as a row of small numbers.
pub(super) struct SummaryRow;

pub(super) const SUMMARY_CELLS: usize = 16;

impl SummaryRow {
    /// The column that tells where a group ends.
    pub fn end_on(axis: Axis) -> usize {
        match axis {
            Axis::Simulated => 0,
            Axis::Wall => 1,
            Axis::Steps => 2,
        }
    }

    pub fn of(summary: &Summary) -> [i64; SUMMARY_CELLS] {
        let Summary { kinds, after, first, last, earliest_cause, .. } = *summary;
        let (least_late, most_late) = summary.lateness().unwrap_or_default();
        [
            last.sim.0,
            last.wall.0,
            last.pos as i64,
            last.sim.0.wrapping_sub(first.sim.0),
            last.wall.0.wrapping_sub(first.wall.0),
            (last.pos - first.pos) as i64,
            kinds.to_cell(),
            last.pos.saturating_sub(earliest_cause) as i64,
            summary.lateness().is_some().into(),
            least_late.0,
            most_late.0,
            after.drift.0,
            after.busy.0,
            after.queued.into(),
            after.open_phases.into(),
            i64::from(after.blocks) << 3 | after.activity as i64,
        ]
    }

    #[inline(always)]
    pub fn summary(row: [i64; SUMMARY_CELLS]) -> Summary {
        let [sim, wall, pos, sim_span, wall_span, pos_span, kinds, cause_distance, rest @ ..] = row;
        let [has_lateness, least_late, most_late, drift, busy, queued, open_phases, doing] = rest;
        Summary {
            kinds: Kinds::from_cell(kinds),
            after: LaneState {
                drift: Span(drift),
                busy: Span(busy),
                queued: queued as u32,
                open_phases: open_phases as u16,
                blocks: (doing >> 3) as u8,
                activity: Activity::ALL[doing as usize & 7],
            },
            first: Place {
                pos: (pos - pos_span) as Pos,
                sim: SimTime(sim.wrapping_sub(sim_span)),
                wall: WallTime(wall.wrapping_sub(wall_span)),
            },
            last: Place { pos: pos as Pos, sim: SimTime(sim), wall: WallTime(wall) },
            earliest_cause: if cause_distance == 0 { Pos::MAX } else { (pos - cause_distance) as Pos },
            least_late: if has_lateness == 0 { i64::MAX } else { least_late },
            most_late: if has_lateness == 0 { i64::MIN } else { most_late },
        }
    }
}

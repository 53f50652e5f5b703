use serde::{Deserialize, Serialize};

use super::{Flags, Kind, Kinds, Lane, Word};
use crate::time::{SimTime, Span, WallTime};

/// A record's place in its trace, which is also its identity.
pub type Pos = usize;

/// The `value` of a request that asks for no time.
pub const NO_TIME: i64 = -1;

/// One thing that happened. [`Kind`] tells a writer what each field means; a reader asks for its [`view`](Self::view).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: Kind,
    pub flags: Flags,
    pub lane: Lane,
    pub peer: Lane,
    pub name: Word,
    pub note: Word,
    /// Never decreases along a trace.
    pub wall: WallTime,
    /// The master clock (in an import, the lane's own time). Never decreases along a lane.
    pub sim: SimTime,
    pub value: i64,
    /// An earlier record: the one that this closes, or else what led to it.
    pub cause: Option<Pos>,
}

impl Record {
    pub fn new(kind: Kind, lane: Lane) -> Self {
        Self {
            kind,
            flags: Flags::empty(),
            lane,
            peer: Lane::CLOCK,
            name: Word::NONE,
            note: Word::NONE,
            wall: WallTime::ZERO,
            sim: SimTime::ZERO,
            value: 0,
            cause: None,
        }
    }

    pub fn named(self, name: Word) -> Self {
        Self { name, ..self }
    }

    pub fn noting(self, note: Word) -> Self {
        Self { note, ..self }
    }

    pub fn with(self, peer: Lane) -> Self {
        Self { peer, ..self }
    }

    pub fn valued(self, value: i64) -> Self {
        Self { value, ..self }
    }

    pub fn flagged(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    pub fn after(self, cause: impl Into<Option<Pos>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    /// To be lent in a fold that is compiled once for each kind. Once a record has been lent to code that is not inlined,
    /// the compiler no longer knows its kind.
    #[inline(always)]
    pub fn copy(&self) -> Self {
        *self
    }

    pub fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// `value`, where it is a length.
    pub fn span(&self) -> Span {
        Span(self.value)
    }

    /// `value`, where it is a simulated time.
    pub fn time(&self) -> Option<SimTime> {
        (self.value >= 0).then_some(SimTime(self.value))
    }

    /// The simulated time as its source stated it, which in a log may go back.
    #[inline(always)]
    pub fn stated(&self) -> SimTime {
        if self.is(Flags::DISPLACED) { SimTime(self.value) } else { self.sim }
    }

    /// What a trace with this record in it can tell. A log that is still growing cannot say it all at its start.
    #[inline(always)]
    pub fn shows(&self) -> Traits {
        let of_kind = match self.kind {
            Kind::Start => Traits::of(self),
            Kind::Request if self.value != NO_TIME => Traits::GRANTS | Traits::REQUESTED_TIMES,
            Kind::Request | Kind::Grant | Kind::Call => Traits::GRANTS,
            Kind::Schedule => Traits::QUEUES,
            _ => Traits::empty(),
        };
        if self.wall > WallTime::ZERO { of_kind | Traits::WALL } else { of_kind }
    }

    /// Its kind, and [`Kinds::NOTABLE`] if it is.
    #[inline]
    pub fn kinds(&self) -> Kinds {
        if self.is_notable() { Kinds::NOTABLE.union(self.kind.into()) } else { self.kind.into() }
    }

    /// Whether it must stay in sight however far the view is zoomed out.
    #[inline]
    pub fn is_notable(&self) -> bool {
        match self.kind {
            Kind::Extend | Kind::Hang | Kind::Skip => true,
            Kind::Setting => !self.is(Flags::INITIAL),
            _ => self.flags.intersects(Flags::FAILED | Flags::OVERTAKEN | Flags::PAST | Flags::JUMP),
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// Unfinished, or imported from a log.
    #[default]
    Open = 0,
    /// Nothing more could happen, or a participant said `Stop`.
    Finished = 1,
    /// Someone is hung or blocked, or waits on an idle owner.
    Stalled = 2,
    /// An event was further behind the real clock than the hard limit allows.
    Aborted = 3,
    /// It reached a cap.
    Limit = 4,
}

pub const OUTCOMES: [Outcome; 5] =
    [Outcome::Open, Outcome::Finished, Outcome::Stalled, Outcome::Aborted, Outcome::Limit];

/// The outcome that an `End` record holds.
#[inline(always)]
pub fn outcome_of(end: &Record) -> Outcome {
    OUTCOMES.into_iter().find(|outcome| *outcome as i64 == end.value).unwrap_or_default()
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Finished => "finished",
            Self::Stalled => "stalled",
            Self::Aborted => "aborted",
            Self::Limit => "limit",
        })
    }
}

bitflags::bitflags! {
    /// What a trace can tell. What it cannot is switched off, never made up.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        const WALL = 1;
        /// It has requests and grants.
        const GRANTS = 1 << 1;
        /// Its requests say which time they want.
        const REQUESTED_TIMES = 1 << 2;
        /// It has what was scheduled, not only what ran.
        const QUEUES = 1 << 3;
        /// Our own master clock wrote it, so blame is known and not inferred.
        const MASTER_CLOCK = 1 << 4;
        /// A participant that keeps to real time sleeps after its grant, where that looks like work.
        const SLEEPS_IN_STEPS = 1 << 5;
        /// Its source saw how each lane ended, so one that has no `Leave` was still there.
        const ENDINGS = 1 << 6;
        /// No lane states a time. Each step is drawn as one second, and is to be called a step.
        const COUNTS_STEPS = 1 << 7;
    }
}

impl Traits {
    /// What a run of our own can tell.
    pub const ENGINE: Self =
        Self::WALL.union(Self::GRANTS).union(Self::REQUESTED_TIMES).union(Self::QUEUES).union(Self::MASTER_CLOCK);

    #[inline(always)]
    pub fn of(start: &Record) -> Self {
        Self::from_bits_truncate(start.value as u16)
    }
}

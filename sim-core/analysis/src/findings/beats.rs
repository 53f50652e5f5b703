//! When each recurring thing happens: a lane's steps, and its events, sends, reads and values of one name. Other detectors read it.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding};
use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word};

/// Only so many names are followed, since a name may have a number in it.
const MOST_FOLLOWED: usize = 1 << 12;

/// Gaps of one length between two beats.
#[derive(Clone, Copy, Default)]
pub(super) struct Gaps {
    pub length: Span,
    pub count: u64,
    /// The beat that ended the first.
    pub first: (Pos, SimTime),
}

impl Gaps {
    fn add(&mut self, length: Span, end: (Pos, SimTime)) -> bool {
        if self.count == 0 {
            *self = Self { length, count: 0, first: end };
        }
        let fits = (self.length - length).0.saturating_abs() <= FLOAT_NOISE.0;
        self.count += u64::from(fits);
        fits
    }
}

#[derive(Clone, Default)]
pub(super) struct Beat {
    pub last: Option<(Pos, SimTime)>,
    pub count: u64,
    /// Its gaps after the first, as long as they have at most two lengths.
    pub lengths: [Gaps; 2],
    pub has_more_lengths: bool,
    /// Its latest gaps that are all alike.
    pub streak: Gaps,
    /// Of a lane's steps: how many came at just the time that it had asked for.
    pub as_asked: u64,
    /// What it has asked for since its last step.
    pub asked: Option<SimTime>,
}

impl Beat {
    #[inline(always)]
    fn strike(&mut self, pos: Pos, time: SimTime) {
        let Some((_, before)) = self.last.replace((pos, time)).filter(|(_, before)| time - *before > FLOAT_NOISE)
        else {
            return;
        };
        let (gap, end) = (time - before, (pos, time));
        self.count += 1;
        if !self.streak.add(gap, end) {
            self.streak = Gaps { length: gap, count: 1, first: end };
        }
        if self.count > 1 && !self.has_more_lengths {
            self.has_more_lengths = !self.lengths.iter_mut().any(|gaps| gaps.add(gap, end));
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Beats {
    /// By lane.
    pub steps: Vec<Beat>,
    pub named: FxHashMap<(Lane, Kind, Word), Beat>,
    pub has_too_many: bool,
    /// The latest stamp that anything was scheduled for.
    pub furthest_scheduled: SimTime,
    /// The same, of what was scheduled as the run was set up: at time zero, or by no event.
    pub furthest_set_up: SimTime,
}

impl Beats {
    /// The latest time that any lane has asked for and not been granted.
    pub fn latest_asked(&self) -> Option<SimTime> {
        self.steps.iter().filter_map(|steps| steps.asked).max()
    }
}

impl Detector for Beats {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[
        Kind::Request,
        Kind::Grant,
        Kind::Return,
        Kind::Event,
        Kind::Send,
        Kind::Recv,
        Kind::Value,
        Kind::Schedule,
    ]);

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        if record.flags.intersects(Flags::DISPLACED | Flags::INITIAL | Flags::INPUT | Flags::MESSAGE) {
            return;
        }
        if self.steps.len() <= record.lane.index() {
            self.steps.resize_with(record.lane.index() + 1, Beat::default);
        }
        let (steps, key) = (&mut self.steps[record.lane.index()], (record.lane, record.kind, record.name));
        match record.kind {
            Kind::Request => steps.asked = record.time(),
            Kind::Schedule => {
                self.furthest_scheduled = self.furthest_scheduled.max(SimTime(record.value));
                if record.cause.is_none() || record.sim == SimTime::ZERO {
                    self.furthest_set_up = self.furthest_set_up.max(SimTime(record.value));
                }
            }
            Kind::Grant | Kind::Return => {
                let is_as_asked = |asked: SimTime| (asked - record.sim).0.saturating_abs() <= FLOAT_NOISE.0;
                steps.as_asked += u64::from(record.kind == Kind::Return || steps.asked.take().is_some_and(is_as_asked));
                steps.strike(pos, record.sim);
            }
            _ if self.named.len() < MOST_FOLLOWED => self.named.entry(key).or_default().strike(pos, record.sim),
            _ => match self.named.get_mut(&key) {
                Some(beat) => beat.strike(pos, record.sim),
                None => self.has_too_many = true,
            },
        }
    }

    fn findings(&self, _: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::new()
    }
}

//! A probe's events, and their bytes.

use clockscope_trace::time::Span;
use clockscope_trace::{Data, Trips, terms};

use super::Note;

pub(super) const WORD_BYTES: usize = 8;
pub(super) const NOTE: u8 = 15;
/// The flag of an event whose times are integers.
const TICKS: u8 = 128;

/// A time as its library has it, in the unit of its clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stated {
    Float(f64),
    Ticks(i64),
}

impl Stated {
    /// `unit` is in seconds. The result is wide, since a run may last for centuries.
    #[inline]
    pub fn nanos(self, unit: f64) -> i128 {
        let nanos_a_unit = unit * 1e9;
        match self {
            Self::Ticks(ticks) if nanos_a_unit >= 0.5 => i128::from(ticks) * i128::from((nanos_a_unit + 0.5) as i64),
            Self::Ticks(ticks) => i128::from(ticks / (nanos_a_unit.recip().round() as i64).max(1)),
            Self::Float(time) => {
                // Far inside what an `i128` holds, so that offsets can be added.
                const MOST: f64 = 1e30;
                let nanos = (time * nanos_a_unit).round();
                if nanos.abs() < 9e18 { i128::from(nanos as i64) } else { nanos.clamp(-MOST, MOST) as i128 }
            }
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct LaneStyle: u8 {
        /// Time that goes back is a new episode, and no jump.
        const RESTARTS = 1;
        /// A script, which has no steps of its own.
        const CALLS_OTHERS = 2;
        const COUNTS_STEPS = 4;
        /// It is not at work before its first step.
        const AT_REST = 8;
        /// It works in another process, so it takes no turns with this one's lanes.
        const ELSEWHERE = 16;
    }
}

/// A value that was written or read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub data: Data,
    /// It is what its library gives for "no value".
    pub is_missing: bool,
    /// The lane's caller set it, so where it came from is not known.
    pub is_set: bool,
}

/// An event in a simulator's own queue.
#[derive(Clone, Copy, Debug)]
pub struct Scheduled {
    pub time: Option<Stated>,
    pub name: u32,
    /// No other in the queue has it.
    pub id: u64,
}

#[derive(Debug)]
pub struct Event {
    /// The probe's own number for it.
    pub lane: u32,
    pub wall: i64,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    Join { time: Option<Stated>, name: u32, clock: u32, style: LaneStyle },
    Leave,
    Request { time: Option<Stated> },
    Grant { time: Option<Stated>, is_initial: bool, is_at_end: bool },
    Call { start: Option<Stated>, end: Option<Stated>, caller: u32 },
    Return { reached: Option<Stated>, has_jumped: bool },
    Happened { time: Option<Stated>, name: u32, is_action: bool },
    Rewind { is_reset: bool },
    Arrive { start: Option<Stated>, end: Option<Stated>, caller: u32, thread: u64, ticket: Option<u64> },
    Blocking(Blocking),
    Usage { thread: u64, cpu: i64, queued: i64 },
    Write { name: u32, data: Value },
    Read { name: u32, data: Value },
    Claim { resource: u32, id: i64, sort: &'static str },
    Give { id: i64, is_unawaited: bool },
    Release { id: i64 },
    Trips { name: u32, trips: Trips },
    Schedule { event: Scheduled, by: u32, is_external: bool, is_real: bool },
    Cancel { id: u64 },
    Handle { event: Scheduled, caller: u32 },
    Note(Box<Note>),
}

/// A wait for another process, in the middle of a lane's work. A channel's number is the same in all processes.
#[derive(Clone, Copy, Debug)]
pub enum Blocking {
    Begin { what: u32, channel: i64 },
    End { peer: u32, channel: i64, catches_up: bool },
    Offer { channel: i64 },
}

/// `None` for a seal, for what this version does not know, and for an event that is malformed.
#[inline(always)]
pub(super) fn body(kind: u8, flags: u8, fields: &[[u8; WORD_BYTES]]) -> Option<Body> {
    let number = |index: usize| fields.get(index).map(|word| i64::from_le_bytes(*word));
    let small = |index: usize| u32::try_from(number(index)?).ok();
    let time = |index: usize| match number(index)? {
        ticks if flags & TICKS != 0 => Some(Stated::Ticks(ticks)),
        bits => Some(f64::from_bits(bits as u64)).filter(|time| time.is_finite()).map(Stated::Float),
    };
    let is_flagged = flags & 1 != 0;
    let data = |index: usize| {
        let bits = number(index)? as u64;
        let data = match flags & 3 {
            0 => Data::Number(f64::from_bits(bits)),
            1 => Data::Digest(bits),
            _ => Data::Unknown,
        };
        Some(Value { data, is_missing: flags & 4 != 0, is_set: flags & 8 != 0 })
    };
    let scheduled = || Some(Scheduled { time: time(0), name: small(1)?, id: number(2)? as u64 });
    Some(match kind {
        1 => {
            Body::Join { time: time(0), name: small(1)?, clock: small(2)?, style: LaneStyle::from_bits_truncate(flags) }
        }
        2 => Body::Leave,
        3 => Body::Request { time: time(0) },
        4 => Body::Grant { time: time(0), is_initial: is_flagged, is_at_end: flags & 2 != 0 },
        5 => Body::Call { start: time(0), end: time(1), caller: small(2)? },
        6 => Body::Return { reached: time(0), has_jumped: is_flagged },
        7 => Body::Happened { time: time(0), name: small(1)?, is_action: is_flagged },
        8 => Body::Rewind { is_reset: is_flagged },
        9 => Body::Arrive {
            start: time(0),
            end: time(1),
            caller: small(2)?,
            thread: number(3)? as u64,
            ticket: Some(number(4)? as u64).filter(|_| !is_flagged),
        },
        24 => Body::Blocking(Blocking::Begin { what: small(0)?, channel: number(1)? }),
        25 => Body::Blocking(Blocking::End { peer: small(0)?, channel: number(1)?, catches_up: is_flagged }),
        26 => Body::Blocking(Blocking::Offer { channel: number(0)? }),
        10 => Body::Usage { thread: number(0)? as u64, cpu: number(1)?, queued: number(2)? },
        11 => Body::Write { name: small(0)?, data: data(1)? },
        12 => Body::Read { name: small(0)?, data: data(1)? },
        19 => {
            let sort = [terms::REQUEST, terms::GET, terms::PUT].get(usize::from(flags))?;
            Body::Claim { resource: small(0)?, id: number(1)?, sort }
        }
        20 => Body::Give { id: number(0)?, is_unawaited: is_flagged },
        21 => Body::Release { id: number(0)? },
        22 => Body::Trips { name: small(0)?, trips: Trips { count: number(1)? as u64, takes: Span(number(2)?) } },
        NOTE => Body::Note(serde_json::from_slice(fields.as_flattened()).ok()?),
        16 => Body::Schedule { event: scheduled()?, by: small(3)?, is_external: is_flagged, is_real: flags & 2 != 0 },
        17 => Body::Cancel { id: number(0)? as u64 },
        18 => Body::Handle { event: scheduled()?, caller: small(3)? },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_their_unit_their_sign_and_their_size() {
        assert_eq!(Stated::Float(-0.1).nanos(1.0), -100_000_000);
        assert_eq!(Stated::Ticks(i64::MAX).nanos(1e-9), i128::from(i64::MAX));
        assert_eq!(Stated::Ticks(5_000).nanos(1e-12), 5);
        assert_eq!(Stated::Float(1024.0).nanos(2.0_f64.powi(30)), (1 << 40) * 1_000_000_000);
    }
}

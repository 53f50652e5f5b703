//! What flowed: a value's data, and the other things that are packed into a record's one number.

use std::fmt;

use crate::time::Span;
use crate::words::count;
use crate::{Flags, Record};

/// What is kept of a value.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    Number(f64),
    /// Anything else: its length in bytes in the high half, and a hash of it in the low half.
    Digest(u64),
    /// It was left out, or its source did not know it.
    Unknown,
}

impl Data {
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Self::Unknown)
    }

    /// Whether two are the same, or numbers that differ by at most `tolerance`: as a share of the larger, or below 1,
    /// as it is. What is unknown differs from nothing.
    pub fn is_within(self, tolerance: f64, other: Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) if a.is_finite() && b.is_finite() => {
                (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
            }
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            _ => self == other,
        }
    }

    /// As a record's `value`. There is one NaN and one zero.
    pub fn bits(self) -> i64 {
        match self {
            Self::Number(number) if number.is_nan() => f64::NAN.to_bits() as i64,
            Self::Number(number) => (number + 0.0).to_bits() as i64,
            Self::Digest(digest) => digest as i64,
            Self::Unknown => 0,
        }
    }

    fn flags(self) -> Flags {
        match self {
            Self::Number(number) => Flags::INVALID.when(!number.is_finite()),
            Self::Digest(_) => Flags::DIGEST,
            Self::Unknown => Flags::NO_DATA,
        }
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        (self.bits(), self.flags()) == (other.bits(), other.flags())
    }
}

impl Eq for Data {}

/// A number has as many digits as tell it from every other.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) if number == 0.0 || (1e-5..1e15).contains(&number.abs()) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:e}"),
            Self::Digest(digest) => write!(f, "{} with the hash {:08x}", count(digest >> 32, "byte"), digest as u32),
            Self::Unknown => f.write_str("a value that was not kept"),
        }
    }
}

/// Calls of one name that a lane made to its simulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trips {
    pub count: u64,
    /// The wall time of them all.
    pub takes: Span,
}

impl Trips {
    /// The low bits hold the time, up to 18 minutes, and the rest the count, up to 8 million.
    const TIME_BITS: u32 = 40;
    const LONGEST: i64 = (1 << Self::TIME_BITS) - 1;

    pub fn to_value(self) -> i64 {
        let count = self.count.min((i64::MAX >> Self::TIME_BITS) as u64) as i64;
        count << Self::TIME_BITS | self.takes.0.clamp(0, Self::LONGEST)
    }

    pub fn from_value(value: i64) -> Self {
        Self { count: value as u64 >> Self::TIME_BITS, takes: Span(value & Self::LONGEST) }
    }
}

impl Record {
    /// Of a `Value` or a `Config`.
    #[inline(always)]
    pub fn data(&self) -> Data {
        match self.flags {
            flags if flags.contains(Flags::NO_DATA) => Data::Unknown,
            flags if flags.contains(Flags::DIGEST) => Data::Digest(self.value as u64),
            _ => Data::Number(f64::from_bits(self.value as u64)),
        }
    }

    pub fn holding(self, data: Data) -> Self {
        Self { value: data.bits(), flags: (self.flags - Flags::DIGEST - Flags::NO_DATA) | data.flags(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Lane};

    #[test]
    fn a_record_gives_back_the_data_that_it_was_given() {
        for data in [Data::Number(-0.1), Data::Number(-f64::NAN), Data::Digest(u64::MAX), Data::Unknown] {
            assert_eq!(Record::new(Kind::Value, Lane(1)).holding(Data::Digest(7)).holding(data).data(), data);
        }
        let trips = Trips { count: 3_000, takes: Span::millis(250) };
        assert_eq!(Trips::from_value(trips.to_value()), trips);
    }

    #[test]
    fn a_tolerance_is_relative_above_one_and_never_hides_an_infinity() {
        let within = |a, b| Data::Number(a).is_within(1e-3, Data::Number(b));
        assert!(within(5_000.0, 5_004.0) && within(0.0, 0.0009) && within(f64::NAN, f64::NAN));
        assert!(!within(5_000.0, 5_006.0) && !within(0.0, 0.0011) && !within(1.0, f64::INFINITY));
    }
}

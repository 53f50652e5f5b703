//! The two times, the spans between them, and durations as people write them.

mod decimal;
mod duration;
mod speed;

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use serde::{Deserialize, Serialize};

pub use decimal::{seconds_to_nanos, whole_nanos};
pub use duration::{Duration, DurationError};
pub use speed::{Speed, SpeedError};

/// A length of either time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Span(pub i64);

/// Seconds printed as floats differ by less than this when they mean the same time.
pub const FLOAT_NOISE: Span = Span(1_000);

macro_rules! instant {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl $name {
            pub const ZERO: Self = Self(0);
            pub const MAX: Self = Self(i64::MAX);

            pub fn checked_add(self, span: Span) -> Option<Self> {
                self.0.checked_add(span.0).map(Self)
            }
        }

        impl Sub for $name {
            type Output = Span;

            fn sub(self, earlier: Self) -> Span {
                Span(self.0.saturating_sub(earlier.0))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Span(self.0).fmt(f)
            }
        }
    };
}

instant! {
    /// What the master clock says, in nanoseconds.
    SimTime
}
instant! {
    /// How long things have really taken, in nanoseconds since the run began.
    WallTime
}

impl Span {
    pub const ZERO: Self = Self(0);
    pub const MILLISECOND: Self = Self(1_000_000);
    pub const SECOND: Self = Self(1_000_000_000);

    pub const fn millis(count: i64) -> Self {
        Self(count * Self::MILLISECOND.0)
    }

    /// The largest unit that this span fills: its length in nanoseconds, and its symbol.
    pub fn unit(self) -> (u64, &'static str) {
        match self.0.unsigned_abs() {
            1..1_000 => (1, "ns"),
            1_000..1_000_000 => (1_000, "µs"),
            0 | 1_000_000..1_000_000_000 => (1_000_000, "ms"),
            _ => (1_000_000_000, "s"),
        }
    }

    /// Every digit, so that the text reads back as the same span.
    pub fn exact(self) -> String {
        self.to_nearest(1)
    }

    /// Rounded to a multiple of `step` nanoseconds, without trailing zeros.
    pub fn to_nearest(self, step: u64) -> String {
        let nanos = (self.0.unsigned_abs() + step / 2) / step * step;
        // Rounding may carry into the next unit.
        let (unit, symbol) = Self(self.0.saturating_abs().max(nanos as i64)).unit();
        let sign = if self.0 < 0 { "-" } else { "" };
        let digits = unit.ilog10() as usize;
        let number = format!("{}.{:0digits$}", nanos / unit, nanos % unit);
        let number = number.trim_end_matches('0').trim_end_matches('.');
        format!("{sign}{number} {symbol}")
    }

    /// This span as a whole percentage of `whole`.
    pub fn percent_of(self, whole: Self) -> i64 {
        (100.0 * self.0 as f64 / whole.0.max(1) as f64).round() as i64
    }

    /// The mean of `count` spans that add up to this one.
    pub fn per(self, count: u64) -> Self {
        Self(self.0 / count.max(1) as i64)
    }
}

/// Four significant digits, and never coarser than a millisecond.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.0.unsigned_abs().max(1).ilog10();
        f.pad(&self.to_nearest(10_u64.pow(magnitude.saturating_sub(3).min(6))))
    }
}

// Totals saturate: they are only ever shown. The engine's own times use `checked_add`.
impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_read_in_sensible_units() {
        let shown = |nanos| Span(nanos).to_string();
        assert_eq!(shown(0), "0 ms");
        assert_eq!(shown(100), "100 ns");
        assert_eq!(shown(86_400_000), "86.4 ms");
        assert_eq!(shown(33_333_333), "33.33 ms");
        assert_eq!(shown(-2_000_000_000), "-2 s");
        assert_eq!(shown(86_400_001_000_000), "86400.001 s");
        assert_eq!(Span(86_400_000_000_001).exact(), "86400.000000001 s");
        assert_eq!(Span(i64::MIN).exact(), "-9223372036.854775808 s");
    }
}

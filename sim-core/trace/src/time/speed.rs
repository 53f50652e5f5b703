use std::fmt;
use std::str::FromStr;

use super::Span;
use super::decimal::Decimal;

const BILLION: i64 = 1_000_000_000;

/// How fast the real clock runs, in billionths, so that it stays exact a day into a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speed(i64);

impl Speed {
    pub const NORMAL: Self = Self(BILLION);

    /// `None` unless it is above zero.
    pub fn from_billionths(billionths: i64) -> Option<Self> {
        (billionths > 0).then_some(Self(billionths))
    }

    pub fn billionths(self) -> i64 {
        self.0
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / BILLION as f64
    }

    /// The simulated time that passes in `wall`.
    pub fn simulated_in(self, wall: Span) -> Span {
        if self == Self::NORMAL {
            return wall;
        }
        let nanos = i128::from(wall.0) * i128::from(self.0) / i128::from(BILLION);
        Span(i64::try_from(nanos).unwrap_or(i64::MAX))
    }

    /// The least wall time in which `simulated` passes.
    pub fn wall_for(self, simulated: Span) -> Option<Span> {
        let scaled = u128::try_from(simulated.0).unwrap_or(0) * BILLION as u128;
        i64::try_from(scaled.div_ceil(self.0 as u128)).ok().map(Span)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("speed must be a number above zero, from 1e-9 to 9e9, not `{0}`")]
pub struct SpeedError(String);

impl FromStr for Speed {
    type Err = SpeedError;

    fn from_str(text: &str) -> Result<Self, SpeedError> {
        let number = text.trim().trim_end_matches(['x', 'X', '×']).trim_end();
        match Decimal::parse(number).and_then(|speed| speed.times(BILLION as u64)) {
            Some(billionths) if billionths > 0 => Ok(Self(billionths)),
            _ => Err(SpeedError(text.to_owned())),
        }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = format!("{}.{:09}", self.0 / BILLION, self.0 % BILLION);
        f.write_str(number.trim_end_matches('0').trim_end_matches('.'))
    }
}

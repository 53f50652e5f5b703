//! Durations as written in a file, a flag or a text field.

use std::fmt;
use std::str::FromStr;

use super::Span;
use super::decimal::{Decimal, rounded};
use crate::words::excerpt;

/// A fixed length, a random one, or a parameter's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Duration {
    Fixed(Span),
    /// A frequency's period, kept as a fraction so that its multiples build up no error.
    Rate {
        nanohertz: u64,
    },
    Uniform(Span, Span),
    Normal {
        mean: Span,
        deviation: Span,
    },
    Exponential(Span),
    Cycle(Vec<Span>),
    Param(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DurationError(String);

const NANOHERTZ_NANOS: u128 = 1_000_000_000_000_000_000;

impl Duration {
    pub const ZERO: Self = Self::Fixed(Span::ZERO);

    /// The length, if it is the same every time.
    pub fn fixed(&self) -> Option<Span> {
        self.multiple(1)
    }

    /// `count` fixed lengths, rounded once.
    pub fn multiple(&self, count: u64) -> Option<Span> {
        match *self {
            Self::Fixed(span) => span.0.checked_mul(i64::try_from(count).ok()?).map(Span),
            Self::Rate { nanohertz } => rounded(NANOHERTZ_NANOS * u128::from(count), nanohertz.into()).map(Span),
            _ => None,
        }
    }

    /// How many whole fixed lengths fit in `span`.
    pub fn count_in(&self, span: Span) -> Option<u64> {
        let nanos = u64::try_from(span.0).ok()?;
        let count = match *self {
            Self::Fixed(period) => return nanos.checked_div(period.0 as u64),
            Self::Rate { nanohertz } => (u128::from(nanos) * u128::from(nanohertz) / NANOHERTZ_NANOS) as u64,
            _ => return None,
        };
        // The next multiple may round down into the span.
        Some(count + u64::from(self.multiple(count + 1).is_some_and(|next| next <= span)))
    }

    /// The mean length, near enough to place a slider.
    pub fn typical(&self) -> Span {
        match self {
            Self::Uniform(low, high) => Span(low.0.midpoint(high.0)),
            Self::Normal { mean, .. } | Self::Exponential(mean) => *mean,
            Self::Cycle(spans) => spans.iter().fold(Span::ZERO, |sum, span| sum + *span).per(spans.len() as u64),
            _ => self.fixed().unwrap_or_default(),
        }
    }

    /// Whether it can serve as a period or a step. A parameter is judged by its value.
    pub fn is_above_zero(&self) -> bool {
        match self {
            Self::Uniform(low, _) => low.0 > 0,
            Self::Cycle(spans) => spans.iter().all(|span| span.0 > 0),
            Self::Param(_) => true,
            _ => self.typical().0 > 0,
        }
    }
}

impl FromStr for Duration {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        let text = text.trim();
        if let Some(name) = text.strip_prefix('$') {
            return Ok(Self::Param(name.trim().to_owned()));
        }
        if let Some((function, rest)) = text.split_once('(') {
            let arguments = rest.strip_suffix(')').ok_or_else(|| error(text, "lacks its closing `)`"))?;
            let spans = arguments.split(',').map(str::parse).collect::<Result<Vec<Span>, _>>()?;
            return match (function.trim().to_lowercase().as_str(), spans.as_slice()) {
                ("normal", &[mean, deviation]) => Ok(Self::Normal { mean, deviation }),
                ("exp", &[mean]) => Ok(Self::Exponential(mean)),
                ("cycle", _) => Ok(Self::Cycle(spans)),
                _ => Err(error(text, "is none of normal(mean, deviation), exp(mean) and cycle(a, b, …)")),
            };
        }
        if let Some((low, high)) = text.split_once("..") {
            let (low, high) = (low.parse()?, high.parse()?);
            if low > high {
                return Err(error(text, "ends before it starts; put the smaller first"));
            }
            return Ok(Self::Uniform(low, high));
        }
        quantity(text)
    }
}

impl FromStr for Span {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        let text = text.trim();
        quantity(text)?.fixed().ok_or_else(|| error(text, TOO_LONG))
    }
}

const TOO_LONG: &str = "is too long: time is counted up to 292 years";
const NOT_A_DURATION: &str = "is not a duration; write it like 50ms, 1.5s, 200us, 2min or 30Hz";

fn error(text: &str, problem: &str) -> DurationError {
    DurationError(format!("`{}` {problem}", excerpt(text)))
}

/// A number and its unit.
fn quantity(text: &str) -> Result<Duration, DurationError> {
    if text.starts_with(['-', '−']) {
        return Err(error(text, "is negative, and a duration cannot be"));
    }
    if text.contains(',') {
        return Err(error(text, "has a comma; write decimals with a point, and thousands with no mark"));
    }
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[digits.len()..];
    let number = Decimal::parse(digits.trim_end()).ok_or_else(|| error(text, NOT_A_DURATION))?;
    let nanos = match unit.to_lowercase().as_str() {
        "" if number.numerator == 0 => 1,
        "" => return Err(error(text, &format!("needs a unit, such as {text}ms or {text}s"))),
        "ns" => 1,
        "us" | "µs" | "μs" | "usec" => 1_000,
        "ms" | "msec" => 1_000_000,
        "s" | "sec" | "secs" | "second" | "seconds" => 1_000_000_000,
        "min" | "mins" | "minute" | "minutes" => 60_000_000_000,
        "h" | "hour" | "hours" => 3_600_000_000_000,
        "hz" => return rate(text, number, 1_000_000_000),
        "khz" => return rate(text, number, 1_000_000_000_000),
        // Lower case would be millihertz.
        "mhz" if unit.starts_with('M') => return rate(text, number, 1_000_000_000_000_000),
        _ => return Err(error(text, "has an unknown unit; use ns, us, ms, s, min, h, Hz, kHz or MHz")),
    };
    match number.times(nanos) {
        Some(0) if number.numerator > 0 => Err(error(text, "is below one nanosecond")),
        Some(nanos) => Ok(Duration::Fixed(Span(nanos))),
        None => Err(error(text, TOO_LONG)),
    }
}

fn rate(text: &str, number: Decimal, unit: u64) -> Result<Duration, DurationError> {
    match number.times(unit).map(i64::unsigned_abs) {
        Some(nanohertz) if (1..=NANOHERTZ_NANOS).contains(&nanohertz.into()) => Ok(Duration::Rate { nanohertz }),
        _ => Err(error(text, "must be above zero, and at most 1000 MHz")),
    }
}

/// Reads back as the same duration.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(span) => f.write_str(&span.exact()),
            Self::Rate { nanohertz } => {
                let hertz = format!("{}.{:09}", nanohertz / 1_000_000_000, nanohertz % 1_000_000_000);
                write!(f, "{} Hz", hertz.trim_end_matches('0').trim_end_matches('.'))
            }
            Self::Uniform(low, high) => write!(f, "{}..{}", low.exact(), high.exact()),
            Self::Normal { mean, deviation } => write!(f, "normal({}, {})", mean.exact(), deviation.exact()),
            Self::Exponential(mean) => write!(f, "exp({})", mean.exact()),
            Self::Cycle(spans) => {
                let spans: Vec<_> = spans.iter().map(|span| span.exact()).collect();
                write!(f, "cycle({})", spans.join(", "))
            }
            Self::Param(name) => write!(f, "${name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_exact_however_they_are_typed() {
        for (text, nanos) in [
            ("50ms", 50_000_000),
            (" 1.5 S ", 1_500_000_000),
            ("200µs", 200_000),
            ("200μs", 200_000),
            ("0", 0),
            ("2min", 120_000_000_000),
            ("30hz", 33_333_333),
            ("1kHz", 1_000_000),
            ("0.085s", 85_000_000),
            ("1e-3s", 1_000_000),
            ("86400.000000001s", 86_400_000_000_001),
        ] {
            assert_eq!(text.parse(), Ok(Span(nanos)), "{text}");
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, cause) in [
            ("50", "needs a unit"),
            ("1,5ms", "comma"),
            ("-1ms", "negative"),
            ("5 parsecs", "unknown unit"),
            ("0Hz", "above zero"),
            ("400000000000s", "too long"),
            ("0.1ns", "below one nanosecond"),
            ("5ms..1ms", "smaller first"),
            ("normal(1ms)", "normal(mean, deviation)"),
            ("", "not a duration"),
        ] {
            let message = text.parse::<Duration>().expect_err(text).to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn every_form_reads_back_from_its_own_text() {
        for text in ["1.5ms", "29.97Hz", "1ms..5ms", "normal(5ms, 1ms)", "exp(1ms)", "cycle(2ms, 0)", "$answer"] {
            let duration: Duration = text.parse().unwrap();
            assert_eq!(duration.to_string().parse(), Ok(duration));
        }
    }
}

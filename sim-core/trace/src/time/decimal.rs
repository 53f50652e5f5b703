//! Decimal numbers read exactly: through a float, 0.085 s is not 85 ms.

/// A number that is not negative, as `numerator / denominator`.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    pub numerator: u128,
    pub denominator: u128,
}

/// Keeps a decimal times any unit inside 128 bits.
const MAX_DIGITS: u32 = 24;

impl Decimal {
    /// Reads `12`, `1.5`, `.5` or `2.5e-3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = match text.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, i32::from(exponent.parse::<i16>().ok()?)),
            None => (text, 0),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let mut numerator = 0_u128;
        for byte in whole.bytes().chain(fraction.bytes()) {
            let digit = char::from(byte).to_digit(10)?;
            numerator = numerator.checked_mul(10)?.checked_add(digit.into())?;
        }
        let shift = exponent.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let scale = 10_u128.checked_pow(shift.unsigned_abs())?;
        let (numerator, denominator) = if shift < 0 { (numerator, scale) } else { (numerator.checked_mul(scale)?, 1) };
        (numerator < 10_u128.pow(MAX_DIGITS)).then_some(Self { numerator, denominator })
    }

    /// This number of `unit`s, to the nearest whole one.
    pub fn times(self, unit: u64) -> Option<i64> {
        rounded(self.numerator.checked_mul(unit.into())?, self.denominator)
    }
}

pub(super) fn rounded(numerator: u128, denominator: u128) -> Option<i64> {
    i64::try_from(numerator.checked_add(denominator / 2)?.checked_div(denominator)?).ok()
}

/// Seconds as a log prints them, to the nearest nanosecond, which also removes float noise.
pub fn seconds_to_nanos(text: &str) -> Option<i64> {
    let nanos = |digits| Decimal::parse(digits)?.times(1_000_000_000);
    match text.strip_prefix('-') {
        Some(digits) => nanos(digits).map(|nanos| -nanos),
        None => nanos(text.strip_prefix('+').unwrap_or(text)),
    }
}

/// A count of nanoseconds, which a program may well have printed as `5e8` or `500000000.0`.
pub fn whole_nanos(text: &str) -> Option<i64> {
    // A small number with a fraction was meant as seconds.
    let is_plausible = |nanos: &Decimal| nanos.denominator == 1 || nanos.numerator / nanos.denominator >= 100_000;
    text.parse().ok().or_else(|| Decimal::parse(text).filter(is_plausible)?.times(1))
}

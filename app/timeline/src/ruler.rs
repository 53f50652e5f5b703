//! Round steps along an axis, and their labels.

use super::{Scale, text_width};
use clockscope_trace::Axis;
use clockscope_trace::time::Span;
use clockscope_trace::words::grouped;

/// The least of 1, 2, 5, 10, 20… that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let decade = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade).find(|step| *step >= least).unwrap_or(10.0 * decade)
}

/// The first dozen multiples of `step` from `low` to `high`, for a plot's grid.
pub fn grid_values(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..12).map(move |index| ((low / step).ceil() + f64::from(index)) * step).take_while(move |value| *value <= high)
}

const SECOND: i64 = Span::SECOND.0;
const UNITS: [(i64, &str); 3] = [(86_400 * SECOND, "d"), (3600 * SECOND, "h"), (60 * SECOND, "min")];

/// A view that ends before this is counted in seconds, as findings are.
const LONG_RUN: i64 = 600 * SECOND;

/// A round step of time, as clocks and calendars count it.
pub(crate) fn calendar_step(least: f64) -> i64 {
    const SECONDS: [i64; 15] = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
    let day = UNITS[0].0;
    match SECONDS.into_iter().map(|seconds| seconds * SECOND).find(|step| *step as f64 >= least) {
        _ if least <= 5e9 => round_step(least) as i64,
        Some(step) => step,
        None => (round_step(least / day as f64) as i64).saturating_mul(day),
    }
}

/// Exactly, in a person's units: `12 d 12 h`.
pub fn in_calendar_units(span: Span) -> String {
    let (mut left, mut parts) = (span.0, Vec::new());
    for (unit, symbol) in UNITS {
        if left >= unit {
            parts.push(format!("{} {symbol}", grouped((left / unit).unsigned_abs())));
            left %= unit;
        }
    }
    if left != 0 || parts.is_empty() {
        parts.push(Span(left).exact());
    }
    parts.join(" ")
}

/// To its two largest units: `20,717 d 14 h`.
pub(crate) fn roughly(span: Span) -> String {
    let unit = if span.0 >= UNITS[0].0 { UNITS[1].0 } else { UNITS[2].0 };
    in_calendar_units(Span(span.0 / unit * unit))
}

fn label(axis: Axis, value: i64, is_long: bool) -> String {
    match axis {
        Axis::Steps => format!("#{}", grouped(value.unsigned_abs())),
        _ if value == 0 => "0".to_owned(),
        _ if is_long => in_calendar_units(Span(value)),
        _ => Span(value).exact(),
    }
}

/// Each tick's x and label, far enough apart that no two labels touch.
pub fn ticks(scale: &Scale) -> Vec<(f32, String)> {
    let (from, to) = scale.ends();
    let (mut room, is_long) = (64.0, scale.axis != Axis::Steps && to >= LONG_RUN);
    loop {
        let least = scale.span_of(room);
        let step = if is_long { calendar_step(least) } else { round_step(least) as i64 }.max(1);
        let values = (from.max(0) / step..=to.max(0) / step).map(|index| index * step).filter(|value| *value >= from);
        let ticks: Vec<_> = values.map(|value| (scale.x(value), label(scale.axis, value, is_long))).collect();
        if ticks.windows(2).all(|pair| pair[0].0 + text_width(&pair[0].1) + 14.0 < pair[1].0) {
            return ticks;
        }
        room *= 1.5;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Viewport;

    #[test]
    fn it_stays_exact_at_nanosecond_zoom_a_day_into_a_run() {
        let day = 86_400_000_000_000;
        let viewport =
            (0..40).fold(Viewport::placing(day, 0.0, 10.0 * 2_f64.powi(40)), |viewport, _| viewport.zoomed(2.0, 0.0));
        let ticks = ticks(&Scale { axis: Axis::Wall, viewport, pixels: (0.0..=1000.0).into() });
        assert_eq!(ticks[..2], [(0.0, "1 d".to_owned()), (100.0, "1 d 1 ns".to_owned())]);
    }

    #[test]
    fn a_long_run_is_counted_in_days_and_hours() {
        let viewport = Viewport::placing(1_080_000 * SECOND, 0.0, 5.0 * 86_400e9);
        let ticks = ticks(&Scale { axis: Axis::Simulated, viewport, pixels: (0.0..=1000.0).into() });
        assert_eq!([&ticks[0].1, &ticks[1].1], ["12 d 12 h", "13 d"]);
    }
}

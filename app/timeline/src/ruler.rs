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

fn label(axis: Axis, value: i64) -> String {
    match axis {
        Axis::Steps => format!("#{}", grouped(value.unsigned_abs())),
        _ if value == 0 => "0".to_owned(),
        _ => Span(value).exact(),
    }
}

/// Each tick's x and label, far enough apart that no two labels touch.
pub fn ticks(scale: &Scale) -> Vec<(f32, String)> {
    let (from, to) = scale.ends();
    let mut room = 64.0;
    loop {
        let step = (round_step(scale.span_of(room)) as i64).max(1);
        let values = (from.max(0) / step..=to.max(0) / step).map(|index| index * step).filter(|value| *value >= from);
        let ticks: Vec<_> = values.map(|value| (scale.x(value), label(scale.axis, value))).collect();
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
        assert_eq!(ticks[..2], [(0.0, "86400 s".to_owned()), (200.0, "86400.000000002 s".to_owned())]);
    }
}

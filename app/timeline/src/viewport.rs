use std::ops::RangeInclusive;

use egui::Rangef;
use serde::{Deserialize, Serialize};

use clockscope_analysis::Scope;
use clockscope_trace::{Axis, Outcome, Place, Trace, Traits};

/// The stretch of an axis that is in view, in nanoseconds or records.
///
/// Its left edge is an integer and a fraction, so it stays exact at any zoom, days into a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    start: i64,
    fraction: f64,
    span: f64,
}

impl Viewport {
    const NARROWEST: f64 = 8.0;
    const WIDEST: f64 = 1e19;
    /// The share of the view that is left free before the run's start.
    const LEAD_IN: f64 = 0.02;

    /// A view of `span` that has `x` at the share `at` of its width.
    pub fn placing(x: i64, at: f64, span: f64) -> Self {
        let span = if span.is_nan() { Self::NARROWEST } else { span.clamp(Self::NARROWEST, Self::WIDEST) };
        Self { start: x, fraction: 0.0, span }.panned(-at)
    }

    /// The whole of these traces, but for what lies beyond an absurd leap.
    pub fn fitting<'a>(traces: impl IntoIterator<Item = &'a Trace>, axis: Axis) -> Self {
        let (mut start, mut end) = (i64::MAX, 0.0_f64);
        for trace in traces {
            let bulk = bulk_of(trace, axis);
            // There must be room for the last requests' labels, and for a stalled run's bar that goes on for ever.
            let room = if trace.outcome() == Outcome::Stalled { 1.25 } else { 1.09 };
            start = start.min(*bulk.start());
            end = end.max(*bulk.start() as f64 + (bulk.end() - bulk.start()) as f64 * room);
        }
        let start = if end > 0.0 { start } else { 0 };
        let span = end - start as f64;
        Self::placing(start, Self::LEAD_IN, if span > 0.0 || axis == Axis::Steps { span } else { 1e8 })
    }

    pub fn span(self) -> f64 {
        self.span
    }

    /// Moved by a share of its own width.
    pub fn panned(self, share: f64) -> Self {
        let shift = self.fraction + share * self.span;
        Self {
            start: self.start.saturating_add(shift.floor() as i64),
            fraction: shift.rem_euclid(1.0),
            span: self.span,
        }
    }

    /// Closer by `factor`, leaving what is at the share `about` where it is.
    pub fn zoomed(self, factor: f64, about: f64) -> Self {
        Self { span: (self.span / factor).clamp(Self::NARROWEST, Self::WIDEST), ..self.panned(about) }.panned(-about)
    }

    /// Not so far left or right that a run of this extent is lost from sight.
    pub fn kept_near(self, extent: i64) -> Self {
        match (self.share_of(0), self.share_of(extent)) {
            (start, _) if start > Self::LEAD_IN || start.is_nan() => Self::placing(0, Self::LEAD_IN, self.span),
            (_, end) if end < Self::LEAD_IN => Self::placing(extent, Self::LEAD_IN, self.span),
            _ => self,
        }
    }

    /// How far across the view `x` is. It subtracts in integers, before any float can round.
    #[inline]
    pub fn share_of(self, x: i64) -> f64 {
        (x.saturating_sub(self.start) as f64 - self.fraction) / self.span
    }

    pub fn at_share(self, share: f64) -> i64 {
        self.start.saturating_add((self.fraction + share * self.span).round() as i64)
    }
}

/// Where most of a log's records lie: all of them, unless one leap of simulated time dwarfs the rest.
fn bulk_of(trace: &Trace, axis: Axis) -> RangeInclusive<i64> {
    const SAMPLES: usize = 16;
    const DWARFS: i64 = 200;
    let extent = trace.extent(axis);
    if axis != Axis::Simulated || trace.traits().contains(Traits::MASTER_CLOCK) || trace.len() < 4 * SAMPLES {
        return 0..=extent;
    }
    let mut times = [extent; SAMPLES + 2];
    for (index, time) in times[..=SAMPLES].iter_mut().enumerate() {
        *time = trace.place((trace.len() - 1) * index / SAMPLES).sim.0;
    }
    times.sort_unstable();
    let leap = (0..=SAMPLES).max_by_key(|index| times[index + 1] - times[*index]).unwrap_or(0);
    let (before, after) = (times[leap], times[leap + 1]);
    let rest = before + (extent - after);
    if (after - before) / DWARFS <= rest {
        return 0..=extent;
    }
    let first_after = trace.first_beyond(axis, before.midpoint(after)).clamp(1, trace.len() - 1);
    let bulk = if leap >= SAMPLES / 2 {
        0..=before.max(trace.place(first_after - 1).sim.0)
    } else {
        after.min(trace.place(first_after).sim.0)..=extent
    };
    if bulk.start() < bulk.end() { bulk } else { 0..=extent }
}

/// A viewport laid across some pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub axis: Axis,
    pub viewport: Viewport,
    pub pixels: Rangef,
}

impl Scale {
    /// How far off the edge a mark may lie; further out, floats would lose the part in view.
    const OVERHANG: f64 = 4.0;

    #[inline]
    pub fn x(&self, value: i64) -> f32 {
        self.pixels.min
            + self.viewport.share_of(value).clamp(-Self::OVERHANG, 1.0 + Self::OVERHANG) as f32 * self.pixels.span()
    }

    #[inline]
    pub fn x_of(&self, place: Place) -> f32 {
        self.x(place.on(self.axis))
    }

    pub fn share_at(&self, x: f32) -> f64 {
        f64::from((x - self.pixels.min) / self.pixels.span())
    }

    pub fn value_at(&self, x: f32) -> i64 {
        self.viewport.at_share(self.share_at(x))
    }

    /// With no more digits than a pixel can tell.
    pub fn round_value_at(&self, x: f32) -> i64 {
        let step = 10_i64.pow((self.span_of(1.0) as i64).max(1).ilog10());
        self.value_at(x).saturating_add(step / 2).div_euclid(step).saturating_mul(step)
    }

    /// The values at its two edges.
    pub fn ends(&self) -> (i64, i64) {
        (self.viewport.at_share(0.0), self.viewport.at_share(1.0))
    }

    /// What is in view.
    pub fn scope(&self) -> Scope {
        let (from, to) = self.ends();
        Scope { axis: self.axis, range: from..=to }
    }

    /// How much of the axis lies in so many pixels.
    pub fn span_of(&self, pixels: f32) -> f64 {
        self.viewport.span() * f64::from(pixels / self.pixels.span())
    }
}

use egui::Rangef;
use serde::{Deserialize, Serialize};

use clockscope_trace::{Axis, Outcome, Place, Trace};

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

    /// The whole of these traces.
    pub fn fitting<'a>(traces: impl IntoIterator<Item = &'a Trace>, axis: Axis) -> Self {
        // A stalled run needs room for the bar that goes on for ever.
        let room =
            |trace: &Trace| trace.extent(axis) as f64 * if trace.outcome() == Outcome::Stalled { 1.25 } else { 1.09 };
        let span = traces.into_iter().map(room).fold(0.0, f64::max);
        Self::placing(0, Self::LEAD_IN, if span > 0.0 || axis == Axis::Steps { span } else { 1e8 })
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

/// A viewport laid across some pixels.
#[derive(Clone, Copy, Debug)]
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

    /// The values at its two edges.
    pub fn ends(&self) -> (i64, i64) {
        (self.viewport.at_share(0.0), self.viewport.at_share(1.0))
    }

    /// How much of the axis lies in so many pixels.
    pub fn span_of(&self, pixels: f32) -> f64 {
        self.viewport.span() * f64::from(pixels / self.pixels.span())
    }
}

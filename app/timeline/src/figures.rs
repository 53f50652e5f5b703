//! Where the time went, and histograms, as the window and the report both show them.

use std::cmp::Reverse;

use egui::{Rect, pos2};

use crate::{Palette, Plotted, Scene, Shape};
use clockscope_analysis::{FindingKind, Histogram, Measure, Part, Report, Scope, ranked_lanes};
use clockscope_trace::Names;
use clockscope_trace::time::Span;
use clockscope_trace::words::grouped;

/// One part of a run's wall time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub part: Part,
    pub time: Span,
    /// What halving a participant's work would save.
    pub gain: Option<Span>,
}

/// The report's figures, the largest first. They add up to its wall time less any holds, which
/// [`held_note`] tells of. Instances count under the first of them.
pub fn parts_of_wall_time(report: &Report) -> Vec<Share> {
    let work = ranked_lanes(report).map(|(lane, one, _)| (Part::Work(lane), one.critical_ns, one.gain_ns));
    let rest = [
        (Part::Coordination, report.coordination_ns, None),
        (Part::Pacing, report.pacing_ns, None),
        (Part::Startup, report.startup_ns, None),
        (Part::Unexplained, report.unexplained_ns, None),
    ];
    let known =
        work.chain(rest).filter_map(|(part, time, gain)| Some(Share { part, time: Span(time?), gain: gain.map(Span) }));
    let mut shares: Vec<Share> = known.filter(|share| share.time > Span::ZERO).collect();
    shares.sort_by_key(|share| Reverse(share.time));
    shares
}

pub fn held_note(report: &Report) -> Option<String> {
    let held = Span(report.held_by_user_ns.filter(|held| *held > 0)?);
    Some(format!("This leaves out the {held} for which it was held: paused, at a breakpoint or by strict timing."))
}

/// Whether the report is of less than the whole run, so that it can give no all-clear.
pub fn is_read_in_part(report: &Report) -> bool {
    report.findings.iter().any(|finding| matches!(finding.kind, FindingKind::CutShort | FindingKind::Unread))
}

pub fn measure_name(measure: Measure, names: &Names, says_what: bool) -> String {
    match measure {
        Measure::Steps(lane) if says_what => format!("steps of {}", names.lane(lane)),
        Measure::Steps(lane) => names.lane(lane).to_owned(),
        Measure::Phase(name) => format!("phase {}", names.word(name)),
        Measure::MessageAge(name) if names.word(name).is_empty() => "age of messages".to_owned(),
        Measure::MessageAge(name) => format!("age of {}", names.word(name)),
    }
}

/// Its count, its median and its 99th percentile.
pub fn figures_of(histogram: &Histogram) -> [String; 3] {
    let quantile = |share| if histogram.count() > 0 { histogram.quantile(share).to_string() } else { "–".to_owned() };
    [grouped(histogram.count()), quantile(0.5), quantile(0.99)]
}

impl Plotted<'_> {
    /// This run's histogram of what another run, which has those `names`, calls `measure`.
    pub fn histogram_like(&self, measure: Measure, names: &Names, scope: &Scope) -> Option<Histogram> {
        let own = &self.trace.names;
        let same = match measure {
            Measure::Steps(lane) => Measure::Steps(own.find_lane(names.lane(lane))?),
            Measure::Phase(name) => Measure::Phase(own.find_word(names.word(name))?),
            Measure::MessageAge(name) => Measure::MessageAge(own.find_word(names.word(name))?),
        };
        Some(self.study?.statistics.series(same)?.histogram(self.trace, scope))
    }
}

/// The width of a histogram's bar, with its gap.
const BAR: f32 = 6.0;

/// A logarithmic axis that several histograms share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HistogramScale {
    /// Powers of ten of nanoseconds.
    low: u32,
    high: u32,
}

impl HistogramScale {
    /// Lengths so much shorter than the longest all go in the first bar.
    const MOST_DECADES: u32 = 6;

    pub fn over<'a>(histograms: impl Iterator<Item = &'a Histogram>) -> Self {
        let (mut low, mut high) = (u32::MAX, 1);
        for histogram in histograms {
            if let Some((least, ..)) = histogram.buckets().find(|(least, ..)| *least > Span::ZERO) {
                low = low.min(least.0.ilog10());
                high = high.max(histogram.max().0.max(1).ilog10() + 1).min(18);
            }
        }
        Self { low: low.clamp(high.saturating_sub(Self::MOST_DECADES), high - 1), high }
    }

    pub fn label(self) -> String {
        format!("{}, logarithmic", self.ends())
    }

    pub fn ends(self) -> String {
        format!("{} to {}", Span(10_i64.pow(self.low)), Span(10_i64.pow(self.high)))
    }

    /// Even a bar of one among millions has some height. The other run's bars are behind: fainter, and wider, so that
    /// equal bars can both be seen.
    pub fn scene(
        self,
        own: &Histogram,
        other: Option<&Histogram>,
        area: Rect,
        measure: Measure,
        palette: &Palette,
    ) -> Scene {
        let mut scene = Scene::default();
        let decades = self.high - self.low;
        for decade in 0..=decades {
            let x = (area.left() + decade as f32 / decades as f32 * BAR * (area.width() / BAR).floor()).round();
            scene.draw(Shape::Block(Rect::from_x_y_ranges(x - 1.0..=x, area.y_range())), palette.rule);
        }
        let color = if let Measure::Steps(lane) = measure { palette.lane(lane) } else { palette.faint };
        for bar in other.into_iter().flat_map(|other| self.bars(other, area)) {
            scene.draw(Shape::Block(bar.expand2(egui::vec2(0.5, 0.0))), color.gamma_multiply(0.35));
        }
        let inset = egui::vec2(if other.is_some() { 1.0 } else { 0.0 }, 0.0);
        self.bars(own, area).for_each(|bar| scene.draw(Shape::Block(bar.shrink2(inset)), color));
        scene
    }

    fn bars(self, histogram: &Histogram, area: Rect) -> impl Iterator<Item = Rect> {
        let mut counts = vec![0_u64; (area.width() / BAR).max(1.0) as usize];
        let decades = f64::from(self.high - self.low);
        let bar_of = |length: f64, bars: usize| {
            (((length.max(1.0).log10() - f64::from(self.low)) / decades * bars as f64) as usize).min(bars - 1)
        };
        for (least, beyond, count) in histogram.buckets() {
            let bar = bar_of((least.0 as f64).midpoint(beyond.0 as f64), counts.len());
            counts[bar] += count;
        }
        let tallest = counts.iter().copied().max().unwrap_or(0).max(1) as f32;
        counts.into_iter().enumerate().filter(|(_, count)| *count > 0).map(move |(index, count)| {
            let (left, height) = (area.left() + index as f32 * BAR, (count as f32 / tallest * area.height()).max(2.0));
            Rect::from_min_max(pos2(left, area.bottom() - height), pos2(left + BAR - 1.0, area.bottom()))
        })
    }
}

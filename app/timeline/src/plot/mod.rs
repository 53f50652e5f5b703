//! The plots under the lanes, on the same axis.

mod kind;
mod lines;
mod track;

use egui::{Align, Color32, Rangef, Rect, pos2};

pub use self::kind::PlotKind;
use self::lines::Plotter;
pub use self::track::Track;
use crate::ruler::{calendar_step, grid_values, in_calendar_units, round_step};
use crate::{Palette, Scale, Scene, Shape, Study};
use clockscope_analysis::Report;
use clockscope_trace::time::Span;
use clockscope_trace::{Data, Lane, Trace};

/// A run, with what has been worked out about it.
#[derive(Clone, Copy)]
pub struct Plotted<'a> {
    pub trace: &'a Trace,
    pub report: &'a Report,
    pub study: Option<&'a Study>,
}

impl Plotted<'_> {
    /// Whether extensions run side by side, in one lane or in the whole run. Their sum is then more than anyone has drifted.
    pub fn extensions_overlap(&self, only: Option<Lane>) -> bool {
        let lanes = self.report.participants.iter().zip(self.trace.names.participants());
        let mut extended =
            lanes.filter(|(totals, lane)| totals.extensions > 0 && only.is_none_or(|only| only == *lane));
        let overlaps = |lane| self.study.is_some_and(|study| study.phases_at_once(lane) > 1);
        extended.next().is_some_and(|(_, lane)| overlaps(lane) || extended.next().is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Curve,
    /// A curve of the run that is compared.
    Dashed,
    /// Pairs of points, each the lowest and the highest value at one place.
    Ranges,
}

impl Style {
    /// What stands for it in a legend.
    pub fn sample(self) -> &'static str {
        match self {
            Self::Curve => "—",
            Self::Dashed => "- -",
            Self::Ranges => "•",
        }
    }
}

pub struct Line {
    pub name: String,
    pub color: Color32,
    pub style: Style,
    /// Whether it is of the run that is compared.
    pub is_other: bool,
    /// Pixels across, and nanoseconds or a ratio up.
    pub points: Vec<[f64; 2]>,
}

pub struct Chart {
    pub kind: PlotKind,
    /// What stands beside it.
    pub name: String,
    pub lines: Vec<Line>,
    /// The values at the bottom and the top of the grid.
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Chart {
    /// `other` is the comparison, with its name.
    pub fn new(
        track: impl Into<Track>,
        run: Plotted<'_>,
        other: Option<(Plotted<'_>, &str)>,
        scale: &Scale,
        palette: &Palette,
    ) -> Self {
        let track: Track = track.into();
        let only = track.lane.as_ref().and_then(|lane| run.trace.names.find_lane(lane));
        let is_a_mere_sum = track.kind == PlotKind::Drift && run.extensions_overlap(only);
        let name = if is_a_mere_sum { "Extensions" } else { track.name() }.to_owned();
        let Track { kind, lane, value } = track;
        let lines_of = |plotted: Plotted<'_>| {
            let only = match &lane {
                Some(name) => Some(plotted.trace.names.find_lane(name)?),
                None => None,
            };
            // A lane has the colour that it has in the shown run, whatever its number in the other.
            let color_of = |lane: Lane| {
                let shown = run.trace.names.find_lane(plotted.trace.names.lane(lane));
                shown.map_or(palette.faint, |lane| palette.lane(lane))
            };
            Some(
                Plotter { run: plotted, only, value: value.as_deref(), scale, palette, color_of: &color_of }
                    .lines(kind),
            )
        };
        let mut lines = lines_of(run).unwrap_or_default();
        if let Some((other, run_name)) = other {
            for line in lines_of(other).unwrap_or_default() {
                let style = match line.style {
                    Style::Ranges if kind == PlotKind::Speed => continue,
                    Style::Ranges => Style::Ranges,
                    _ => Style::Dashed,
                };
                let (name, color) = (format!("{} ({run_name})", line.name), line.color.gamma_multiply(0.5));
                lines.push(Line { name, color, style, is_other: true, ..line });
            }
        }
        let heights = || lines.iter().flat_map(|line| heights_within(line, scale.pixels));
        let (least, most) = heights().fold((f64::MAX, f64::MIN), |(least, most), y| (least.min(y), most.max(y)));
        let (least, is_logarithmic) = match kind {
            PlotKind::Speed => (least, least > 0.0 && most > 50.0 * least),
            PlotKind::StepCost if let Some(floor) = floor_under_outliers(heights().collect(), most) => (floor, true),
            _ => (least, false),
        };
        // Deep into a run, a sum would be a flat line at the top of a plot that began at zero.
        let keeps_floor = is_logarithmic
            || kind == PlotKind::Value
            || kind == PlotKind::SimulatedAgainstWall
            || kind == PlotKind::Drift && least > 0.8 * most;
        let low = if keeps_floor && least <= most { least } else { least.min(0.0) };
        let high = match kind {
            _ if most > low => most,
            PlotKind::Speed => low + 1.0,
            PlotKind::Value => low + low.abs().max(1.0) / 2.0,
            _ => low + 5e7,
        };
        // A constant lies in the middle.
        let low = if kind == PlotKind::Value && most <= low { low - (high - low) } else { low };
        Self { kind, name, lines, low, high, is_logarithmic }
    }

    /// Where a value lies in `area`.
    pub fn y_of(&self, value: f64, area: Rect) -> f32 {
        let share = if self.is_logarithmic {
            (value / self.low).max(1.0).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        };
        egui::lerp(area.bottom() - 7.0..=area.top() + 8.0, share.clamp(-20.0, 20.0) as f32)
    }

    pub fn value_text(&self, value: f64) -> String {
        match self.kind {
            PlotKind::Speed => format!("{}×", format!("{value:.2e}").parse().unwrap_or(value)),
            PlotKind::Value => in_digits(value, 5),
            _ => Span(value as i64).to_string(),
        }
    }

    /// The shown run's lines, and one of the other's to stand for them all.
    pub fn legend(&self) -> impl Iterator<Item = &Line> {
        let first_other = self.lines.iter().position(|line| line.is_other);
        self.lines.iter().take(first_other.map_or(usize::MAX, |index| index + 1))
    }

    /// The shown run's last value at or before `x`, where it has a single line.
    pub fn value_at(&self, x: f32) -> Option<String> {
        let mut own = self.lines.iter().filter(|line| !line.is_other);
        let line = own.next().filter(|_| own.next().is_none())?;
        let point = line.points.iter().take_while(|point| point[0] <= f64::from(x) + 0.01).last()?;
        Some(self.value_text(point[1]))
    }

    /// Where in a track's row the lines go. The legend has the rest.
    pub fn area_within(row: Rect) -> Rect {
        row.with_min_y(row.top() + 16.0).with_max_y(row.bottom() - 2.0)
    }

    /// What each line reads at `x`, a line of text each.
    pub fn readings(&self, x: f32) -> Vec<String> {
        let reading = |line: &Line| {
            let x = f64::from(x);
            let value = match line.style {
                Style::Ranges => {
                    line.points.iter().filter(|point| (point[0] - x).abs() < 5.0).map(|point| point[1]).reduce(f64::max)
                }
                _ => line.points.iter().take_while(|point| point[0] <= x).last().map(|point| point[1]),
            };
            Some(format!("{}: {}", line.name, self.value_text(value?)))
        };
        self.lines.iter().filter_map(reading).collect()
    }

    fn grid(&self, area: Rect) -> Vec<(f64, String)> {
        let lines = f64::from((area.height() / 26.0).max(2.0));
        if self.is_logarithmic {
            let (low, high) = (self.low.log10(), self.high.log10());
            let powers = grid_values(((high - low) / lines).ceil().max(1.0), low, high);
            return powers
                .map(|power| 10_f64.powi(power as i32))
                .map(|value| (value, self.value_text(value)))
                .collect();
        }
        let (least, is_long) = ((self.high - self.low) / lines, self.high.abs().max(self.low.abs()) >= 6e11);
        let step = match self.kind {
            PlotKind::Speed => round_step(least),
            // Floats have no more digits than that.
            PlotKind::Value => round_step(least.max(self.low.abs() * 1e-12)),
            _ if is_long => calendar_step(least).max(1) as f64,
            _ => round_step(least).max(1.0),
        };
        let label = |value: f64| match self.kind {
            _ if value == 0.0 => "0".to_owned(),
            PlotKind::Speed => self.value_text(value),
            PlotKind::Value => in_digits((value / step).round() * step, 13),
            _ if is_long => in_calendar_units(Span(value as i64)),
            _ => Span(value as i64).exact(),
        };
        grid_values(step, self.low, self.high).map(|value| (value, label(value))).collect()
    }

    /// All but the curves: the grid, its labels to the left of `area`, the ranges, and the legend above.
    pub fn scene(&self, area: Rect, palette: &Palette) -> Scene {
        let mut scene = Scene::default();
        if self.lines.is_empty() {
            scene.draw(Shape::Text(area.center(), Align::Center, self.kind.when_empty().to_owned()), palette.faint);
            return scene;
        }
        for (value, label) in self.grid(area) {
            let y = self.y_of(value, area).round();
            scene.draw(Shape::Block(Rect::from_x_y_ranges(area.x_range(), y..=y + 1.0)), palette.grid);
            scene.draw(Shape::Text(pos2(area.left() - 8.0, y), Align::Max, label), palette.faint);
        }
        for line in self.lines.iter().rev().filter(|line| line.style == Style::Ranges) {
            self.ranges(&mut scene, line, area);
        }
        for line in self.lines.iter().rev().filter(|line| line.style != Style::Ranges) {
            // A curve needs some width to be seen. A paused program's newest value has none, nor has a lone sample.
            let ends = [line.points[0], line.points[line.points.len() - 1]];
            let [first, last] = ends.map(|[x, y]| pos2(x as f32, self.y_of(y, area)));
            if (self.kind == PlotKind::Value || last.x - first.x < 2.0) && area.expand(1.0).contains(last) {
                scene.draw(if line.is_other { Shape::Ring(last, 2.5) } else { Shape::Dot(last, 2.5) }, line.color);
            }
        }
        let mut left = area.left() + 8.0;
        for line in self.legend() {
            let key = format!("{} {}", line.style.sample(), line.name);
            let width = crate::text_width(&key);
            if left + width < area.right() {
                scene.draw(Shape::Text(pos2(left, area.top() - 6.0), Align::Min, key), line.color.to_opaque());
                left += width + 12.0;
            }
        }
        scene
    }

    /// Dots while they are few, and else whole columns, which cannot overlap into stripes.
    fn ranges(&self, scene: &mut Scene, line: &Line, area: Rect) {
        const COLUMN: f32 = 4.0;
        let is_sparse = line.points.len() < area.width() as usize / 4;
        let mut columns: Vec<(f32, Rangef)> = Vec::new();
        for [[x, least], [_, most]] in line.points.as_chunks().0 {
            let (x, y) = (*x as f32, Rangef::new(self.y_of(*most, area), self.y_of(*least, area)));
            let is_outlier = self.kind == PlotKind::StepCost && self.is_logarithmic && *most > self.high / 4.0;
            if is_outlier || is_sparse && y.span() < 1.0 {
                let (at, radius) = (pos2(x, y.min), if is_outlier { 3.5 } else { 2.5 });
                if area.x_range().contains(x) {
                    scene
                        .draw(if line.is_other { Shape::Ring(at, radius) } else { Shape::Dot(at, radius) }, line.color);
                }
                if y.span() < 1.0 {
                    continue;
                }
            }
            let left = (x / COLUMN).floor() * COLUMN;
            match columns.last_mut() {
                Some((last, known)) if *last == left => {
                    *known = Rangef::new(known.min.min(y.min), known.max.max(y.max))
                }
                _ => columns.push((left, y)),
            }
        }
        for (left, y) in columns {
            let x = Rangef::new(left, left + COLUMN).intersection(area.x_range());
            if y.span() > 2.0 {
                scene.draw(Shape::Block(Rect::from_x_y_ranges(x, y)), line.color.gamma_multiply(0.22));
            }
            scene.draw(Shape::Beacon(Rect::from_x_y_ranges(x, y.min - 1.0..=y.min + 1.0)), line.color);
        }
    }

    /// The lines that are joined up, each with its points in `area`.
    pub fn curves(&self, area: Rect) -> impl Iterator<Item = (&Line, Vec<egui::Pos2>)> {
        let joined = self.lines.iter().rev().filter(|line| line.style != Style::Ranges);
        joined.map(move |line| (line, line.points.iter().map(|[x, y]| pos2(*x as f32, self.y_of(*y, area))).collect()))
    }
}

/// Rounded to so many digits after its first, with no zeros at its end.
fn in_digits(number: f64, digits: usize) -> String {
    Data::Number(format!("{number:.digits$e}").parse().unwrap_or(number) + 0.0).to_string()
}

/// Where a logarithmic axis should begin, if one slow step would press all the rest into a line.
fn floor_under_outliers(mut heights: Vec<f64>, most: f64) -> Option<f64> {
    heights.retain(|height| *height > 0.0);
    heights.sort_unstable_by(f64::total_cmp);
    let (low, usual) = (*heights.get(heights.len() / 10)?, heights[heights.len() * 9 / 10]);
    if most > 20.0 * usual { Some(10_f64.powf(low.log10().floor())) } else { None }
}

/// The values that a line takes between two edges, where it crosses them too.
fn heights_within(line: &Line, pixels: Rangef) -> impl Iterator<Item = f64> {
    let edges = [pixels.min, pixels.max].map(f64::from);
    let inside = line.points.iter().filter(move |[x, _]| (edges[0]..=edges[1]).contains(x)).map(|[_, y]| *y);
    let joined = if line.style == Style::Ranges { &[] } else { &line.points[..] };
    let crossings = joined.windows(2).flat_map(move |pair| {
        let ([x0, y0], [x1, y1]) = (pair[0], pair[1]);
        edges
            .into_iter()
            .filter(move |edge| x0 < *edge && *edge < x1)
            .map(move |edge| y0 + (y1 - y0) * (edge - x0) / (x1 - x0))
    });
    inside.chain(crossings)
}

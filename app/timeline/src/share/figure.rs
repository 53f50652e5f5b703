//! A view as a figure: light, self-contained, and with real text.

use std::sync::Arc;

use egui::{Align, Pos2, Rangef, Rect, pos2, vec2};

use super::{Drawing, Layer};
use crate::view::View;
use crate::{
    Chart, Contents, Density, Flag, LaneTree, Palette, Picture, Plotted, Rows, Scale, Scene, Shape, Sign, Slot, Style,
    Track, Viewport, text_width,
};
use clockscope_analysis::Requests;
use clockscope_trace::words::count;
use clockscope_trace::{Axis, Pos};

const PALETTE: &Palette = &Palette::LIGHT;
const MARGIN: f32 = 12.0;
const TITLE: f32 = 34.0;
/// A few lanes share this height.
const LEAST_HEIGHT: f32 = 300.0;

const LEGEND_ROW: f32 = 20.0;

pub struct Figure<'a> {
    pub title: &'a str,
    pub run: Plotted<'a>,
    /// With its name.
    pub comparison: Option<(Plotted<'a>, &'a str)>,
    pub view: &'a View,
    pub selected: Option<Pos>,
    /// Of the part with the lanes in it.
    pub width: f32,
    /// More rows than this are left out, and the figure says so.
    pub most_rows: usize,
}

impl<'a> Figure<'a> {
    pub fn of(run: Plotted<'a>, view: &'a View) -> Self {
        Self { title: run.trace.title(), run, comparison: None, view, selected: None, width: 1100.0, most_rows: 200 }
    }

    pub fn draw(&self) -> Drawing {
        let (trace, view) = (self.run.trace, self.view);
        let mut tree = LaneTree::new(&trace.names, view, self.run.report);
        let all_lanes = tree.lanes().count();
        tree.entries.truncate(self.most_rows);
        tree.pinned = 0;
        let left_out = all_lanes - tree.lanes().count();
        let tracks = view.shown_tracks(trace, self.run.report, self.comparison.map(|(other, _)| other.report));
        let tree = tree.with_tracks(&tracks, &trace.names);
        let least_gutter = if tracks.is_empty() { 70.0 } else { 100.0 };
        let widest_name =
            tree.lanes().map(|lane| text_width(&shortened(trace.names.lane(lane)))).fold(least_gutter, f32::max);
        let gutter = (widest_name * 1.2).ceil() + if tree.groups().next().is_some() { 56.0 } else { 32.0 };
        let density = if tree.entries.len() > 12 { Density::Compact } else { Density::Roomy };
        let other = self.comparison.map(|(other, _)| other.trace);
        let phases_at_once = |lane| self.run.study.map_or(1, |study| study.phases_at_once(lane));
        let contents = |lane| Contents { kinds: trace.lane_kinds(lane), phases_at_once: phases_at_once(lane) };
        let mut rows = Rows::new(Arc::new(tree), contents, density, other.is_some(), LEAST_HEIGHT);
        let top = if self.title.is_empty() { 0.0 } else { TITLE };
        rows.top = top + Picture::RULER + Picture::CLOCK;
        let body = Rangef::new(rows.top, rows.top + rows.height());

        let viewport = view.viewport.unwrap_or_else(|| Viewport::fitting([trace].into_iter().chain(other), view.axis));
        let scale = Scale { axis: view.axis, viewport, pixels: Rangef::new(gutter, gutter + self.width) };
        let cursor = view.cursor.min(trace.len().saturating_sub(1));
        let flags: Vec<_> = view.notes.bookmarks.iter().map(|bookmark| Flag::Bookmark(bookmark.record)).collect();
        let requests = if cursor + 1 < trace.len() { Some(Requests::at(trace, cursor)) } else { None };
        let picture = Picture {
            comparison: other,
            cursor,
            shows_cursor: requests.is_some(),
            requests: requests.as_ref(),
            selected: self.selected,
            range: view.range,
            findings: &self.run.report.findings,
            flags: &flags,
            study: self.run.study,
            shows_path: view.critical_path,
            ..Picture::of(trace, scale, PALETTE)
        };
        let (header, lanes) = (picture.header(top), picture.lanes(&rows, body));

        let signs = Sign::ALL.into_iter().filter(|sign| sign.is_among(&[&header, &lanes], trace, view.axis, PALETTE));
        let (mut page, signs) = (Scene::default(), Vec::from_iter(signs));
        let marked = |y: Rangef, scene| Layer { clip: Some(Rect::from_x_y_ranges(scale.pixels, y)), scene };
        let mut layers = vec![marked(Rangef::new(top, body.min), header), marked(body, lanes)];
        page.draw(Shape::Heading(pos2(MARGIN, TITLE / 2.0), self.title.to_owned(), 15.0), PALETTE.text);
        heading(&mut page, pos2(MARGIN + 10.0, body.min - Picture::CLOCK / 2.0), picture.clock_name());
        let (curves, bottom) = (self.names_and_tracks(&mut page, &rows, &scale, body), body.max);
        page.draw(
            Shape::Text(pos2(scale.pixels.center(), bottom + 12.0), Align::Center, self.caption(left_out)),
            PALETTE.faint,
        );
        let bottom = legend(&mut page, &signs, bottom + 28.0, scale.pixels.max);
        layers.extend([Layer { clip: None, scene: page }].into_iter().chain(curves));
        Drawing { title: self.title.to_owned(), size: vec2(scale.pixels.max + MARGIN, bottom + 6.0), layers }
    }

    /// Returns the tracks' curves, which must be clipped.
    fn names_and_tracks(&self, page: &mut Scene, rows: &Rows, scale: &Scale, body: Rangef) -> Vec<Layer> {
        let mut curves = Vec::new();
        for slot in rows.slots(body) {
            match slot {
                Slot::Lane(row) => {
                    let (left, name) = (MARGIN + 8.0 * row.depth as f32, self.run.trace.names.lane(row.lane));
                    page.swatch(Rect::from_x_y_ranges(left..=left + 4.0, row.extent.shrink(5.0)), row.lane, PALETTE);
                    heading(
                        page,
                        pos2(left + 10.0, row.extent.min.midpoint(row.ghost_top.unwrap_or(row.extent.max))),
                        name,
                    );
                }
                Slot::Group(group, extent) => {
                    let name = format!("{} ({})", shortened(group.name()), group.members.len());
                    page.draw(Shape::Text(pos2(MARGIN, extent.center()), Align::Min, name), PALETTE.faint);
                }
                Slot::Track(track, extent) => curves.push(self.track(page, track, scale, extent)),
            }
        }
        curves
    }

    fn track(&self, page: &mut Scene, track: &Track, scale: &Scale, extent: Rangef) -> Layer {
        let chart = Chart::new(track.clone(), self.run, self.comparison, scale, PALETTE);
        let title = Shape::Text(pos2(MARGIN + 10.0, extent.min + 10.0), Align::Min, chart.name.clone());
        page.draw(title, PALETTE.text);
        // Arrows between the lanes above and below fade as they pass behind it.
        let ground = Rect::from_x_y_ranges(scale.pixels, extent.min..=extent.max - 1.0);
        page.draw(Shape::Block(ground), PALETTE.canvas.gamma_multiply(0.75));
        let (area, mut scene) = (Chart::area_within(Rect::from_x_y_ranges(scale.pixels, extent)), Scene::default());
        page.marks.extend(chart.scene(area, PALETTE).marks);
        for (line, points) in chart.curves(area) {
            scene.draw(Shape::Curve(points, line.style == Style::Dashed), line.color);
        }
        Layer { clip: Some(area), scene }
    }

    fn caption(&self, left_out: usize) -> String {
        let mut caption = match self.view.axis {
            Axis::Simulated => "simulated time",
            Axis::Wall => "wall time",
            Axis::Steps => "records, in order",
        }
        .to_owned();
        if let Some((_, name)) = self.comparison {
            caption += &format!("; under each lane, {}", shortened(name));
        }
        if left_out > 0 {
            caption += &format!("; not shown: {}", count(left_out as u64, "more lane"));
        }
        caption
    }
}

fn heading(page: &mut Scene, at: Pos2, name: &str) {
    page.draw(Shape::Heading(at, shortened(name), 12.0), PALETTE.text);
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

/// In as many rows as it needs. Returns where it ends.
fn legend(scene: &mut Scene, signs: &[Sign], mut top: f32, right: f32) -> f32 {
    let mut left = MARGIN;
    for sign in signs {
        let width = 34.0 + text_width(sign.meaning());
        if left + width > right && left > MARGIN {
            (left, top) = (MARGIN, top + LEGEND_ROW);
        }
        sign.draw(scene, Rect::from_min_size(pos2(left, top), vec2(28.0, 16.0)), PALETTE);
        scene.draw(Shape::Text(pos2(left + 34.0, top + 8.0), Align::Min, sign.meaning().to_owned()), PALETTE.faint);
        left += width + 12.0;
    }
    top + LEGEND_ROW
}

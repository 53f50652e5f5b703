//! The timeline as a figure: light, self-contained, and with real text.

use std::fmt::Write;

use egui::{Align, Color32, Pos2, Rangef, Rect};

use super::{Density, Flag, Mark, Palette, Picture, Rows, Scale, Scene, Shape, TEXT_SIZE, Viewport, text_width};
use crate::view::View;
use clockscope_trace::words::printable;
use clockscope_trace::{Axis, Trace};

/// Of the part with the lanes in it, for a figure that no window gives a width.
pub const WIDTH: f32 = 1100.0;

/// More lanes than fit on a page are left out, and the figure says so.
const LANES: usize = 400;

pub fn figure(trace: &Trace, comparison: Option<&Trace>, view: &View, width: f32) -> String {
    let palette = &Palette::LIGHT;
    let shown = view.notes.shown_lanes(&trace.names);
    let lanes: Vec<_> = shown.iter().take(LANES).map(|lane| (*lane, trace.lane_kinds(*lane))).collect();
    let name = |lane| trace.names.lane(lane).chars().take(40).collect::<String>();
    let gutter = lanes.iter().map(|lane| text_width(&name(lane.0)) * 1.2).fold(50.0, f32::max).ceil() + 24.0;
    let mut rows =
        Rows::new(lanes, if shown.len() > 12 { Density::Compact } else { Density::Roomy }, comparison.is_some(), 0.0);
    rows.offset = Picture::RULER + Picture::CLOCK;
    let body = Rangef::new(rows.offset, rows.offset + rows.height());
    let viewport = view.viewport.unwrap_or_else(|| Viewport::fitting([trace].into_iter().chain(comparison), view.axis));
    let flags: Vec<_> = view.notes.bookmarks.iter().map(|bookmark| (bookmark.record, Flag::Bookmark)).collect();
    let scale = Scale { axis: view.axis, viewport, pixels: Rangef::new(gutter, gutter + width) };
    let cursor = view.cursor.min(trace.len().saturating_sub(1));
    let picture =
        Picture { trace, comparison, scale, palette, cursor, head: None, selected: None, causes: &[], flags: &flags };

    let (total_width, height) = (gutter + width + 8.0, body.max + 24.0);
    let mut svg = Svg(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{total_width}" height="{height}" viewBox="0 0 {total_width} {height}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="{TEXT_SIZE}">
<title>{}</title>
<rect width="{total_width}" height="{height}" fill="white"/>
<clipPath id="lanes"><rect x="{gutter}" width="{width}" height="{}"/></clipPath>
<g clip-path="url(#lanes)">
"#,
        escaped(trace.title()),
        body.max
    ));
    svg.scene(&picture.header(0.0));
    svg.scene(&picture.lanes(&rows, body));
    svg.0 += "</g>\n<g font-size=\"12\" font-weight=\"600\">\n";
    svg.text(Pos2::new(14.0, Picture::RULER + Picture::CLOCK / 2.0), Align::Min, "clock", palette.text);
    for row in rows.within(body) {
        svg.rect(Rect::from_x_y_ranges(4.0..=7.0, row.extent.shrink(5.0)), 1.5, &paint("fill", palette.lane(row.lane)));
        svg.text(Pos2::new(14.0, row.extent.center()), Align::Min, &name(row.lane), palette.text);
    }
    svg.0 += "</g>\n";
    let axis = match view.axis {
        Axis::Simulated => "simulated time",
        Axis::Wall => "wall time",
        Axis::Steps => "records, in order",
    };
    let left_out = shown
        .len()
        .checked_sub(LANES)
        .filter(|more| *more > 0)
        .map(|more| format!(" ({more} more lanes are not shown)"))
        .unwrap_or_default();
    svg.text(
        Pos2::new(scale.pixels.center(), body.max + 13.0),
        Align::Center,
        &format!("{axis}{left_out}"),
        palette.faint,
    );
    svg.0 + "</svg>\n"
}

fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

/// A `fill` or `stroke` attribute.
fn paint(attribute: &str, color: Color32) -> String {
    let [red, green, blue, alpha] = color.to_srgba_unmultiplied();
    let opacity =
        if alpha < 255 { format!(r#" {attribute}-opacity="{:.2}""#, f32::from(alpha) / 255.0) } else { String::new() };
    format!(r##"{attribute}="#{red:02x}{green:02x}{blue:02x}"{opacity}"##)
}

struct Svg(String);

impl Svg {
    fn element(&mut self, element: std::fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.0, "{element}");
    }

    fn scene(&mut self, scene: &Scene) {
        let mut marks: Vec<&Mark> = scene.marks.iter().collect();
        marks.sort_by_key(|mark| mark.shape.layer());
        marks.into_iter().for_each(|mark| self.mark(mark));
    }

    fn mark(&mut self, Mark { shape, color, .. }: &Mark) {
        let (fill, stroke) = (paint("fill", *color), paint("stroke", *color));
        match shape {
            Shape::Block(rect) | Shape::Beacon(rect) => self.rect(*rect, 0.0, &fill),
            Shape::Bar(rect) => self.rect(*rect, 3.0, &fill),
            Shape::Hatched(rect, ground) => self.rect(*rect, 2.0, &format!("{} {stroke}", paint("fill", *ground))),
            Shape::Outline(rect) => self.rect(*rect, 3.0, &format!(r#"fill="none" {stroke}"#)),
            Shape::Dashed(from, to) => self.line([*from, *to], 1.2, &format!(r#"{stroke} stroke-dasharray="4 3""#)),
            Shape::Dot(at, radius) => {
                self.element(format_args!(r#"<circle cx="{:.1}" cy="{:.1}" r="{radius}" {fill}/>"#, at.x, at.y))
            }
            Shape::Ring(at, radius) => self.element(format_args!(
                r#"<circle cx="{:.1}" cy="{:.1}" r="{radius}" fill="none" stroke-width="1.3" {stroke}/>"#,
                at.x, at.y
            )),
            Shape::Text(at, align, text) => self.text(*at, *align, text, *color),
            Shape::Arrow(..) | Shape::Diamond(_) | Shape::Cross(_) | Shape::Pin(_) | Shape::Flag(_) => {}
        }
        let (lines, width) = shape.strokes();
        lines.into_iter().for_each(|ends| self.line(ends, width, &stroke));
        if let Some(corners) = shape.polygon() {
            let points: Vec<String> = corners.iter().map(|corner| format!("{:.1},{:.1}", corner.x, corner.y)).collect();
            self.element(format_args!(r#"<polygon points="{}" {fill}/>"#, points.join(" ")));
        }
    }

    fn rect(&mut self, rect: Rect, radius: f32, style: &str) {
        self.element(format_args!(
            r#"<rect x="{:.1}" y="{:.1}" width="{:.1}" height="{:.1}" rx="{radius}" {style}/>"#,
            rect.left(),
            rect.top(),
            rect.width().max(0.0),
            rect.height().max(0.0)
        ));
    }

    fn line(&mut self, [from, to]: [Pos2; 2], width: f32, style: &str) {
        self.element(format_args!(
            r#"<line x1="{:.1}" y1="{:.1}" x2="{:.1}" y2="{:.1}" stroke-width="{width}" {style}/>"#,
            from.x, from.y, to.x, to.y
        ));
    }

    /// Set on its baseline, since not every converter knows `dominant-baseline`.
    fn text(&mut self, at: Pos2, align: Align, text: &str, color: Color32) {
        let anchor = match align {
            Align::Min => "start",
            Align::Center => "middle",
            Align::Max => "end",
        };
        self.element(format_args!(
            r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}" {}>{}</text>"#,
            at.x,
            at.y + 0.35 * TEXT_SIZE,
            paint("fill", color),
            escaped(text)
        ));
    }
}

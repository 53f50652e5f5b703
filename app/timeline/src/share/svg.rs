//! Marks as SVG.

use std::fmt::Write;

use egui::{Align, Color32, Pos2, Rect};

use super::SIGNATURE;
use super::{Drawing, Layer};
use crate::{Mark, Scene, Shape, TEXT_SIZE};
use clockscope_trace::words::printable;

/// Anyone's text, as the content of an SVG or HTML element.
pub(super) fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

pub(super) fn hex(color: Color32) -> String {
    let [red, green, blue, _] = color.to_srgba_unmultiplied();
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A `fill` or `stroke` attribute.
fn paint(attribute: &str, color: Color32) -> String {
    match color.a() {
        u8::MAX => format!(r#"{attribute}="{}""#, hex(color)),
        alpha => format!(r#"{attribute}="{}" {attribute}-opacity="{:.2}""#, hex(color), f32::from(alpha) / 255.0),
    }
}

struct Svg(String);

impl Drawing {
    pub fn svg(&self) -> String {
        let mut svg = Svg(String::new());
        for Layer { clip, scene } in &self.layers {
            match clip {
                Some(clip) => svg.clipped(*clip, scene),
                None => svg.scene(scene),
            }
        }
        let (title, width, height, body) = (escaped(&self.title), self.size.x.ceil(), self.size.y.ceil(), svg.0);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="{TEXT_SIZE}">
<!-- {SIGNATURE} -->
<title>{title}</title>
<rect width="{width}" height="{height}" fill="white"/>
{body}</svg>
"#
        )
    }
}

impl Svg {
    /// A nested viewport clips without an id, which would collide where a page has several figures.
    fn clipped(&mut self, to: Rect, scene: &Scene) {
        let (x, y, width, height) = (to.left(), to.top(), to.width(), to.height());
        self.element(format_args!(
            r#"<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" overflow="hidden">"#
        ));
        self.scene(scene);
        self.element(format_args!("</svg>"));
    }

    fn polyline(&mut self, points: &[Pos2], width: f32, color: Color32, is_dashed: bool) {
        let (points, stroke) = (listed(points), paint("stroke", color));
        let dashes = if is_dashed { r#" stroke-dasharray="4 3""# } else { "" };
        self.element(format_args!(
            r#"<polyline points="{points}" fill="none" stroke-width="{width}" stroke-linejoin="round" {stroke}{dashes}/>"#
        ));
    }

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
            Shape::Block(rect) | Shape::Beacon(rect) | Shape::Backing(rect) => self.rect(*rect, 0.0, &fill),
            Shape::Bar(rect) | Shape::Tag(rect, ..) => self.rect(*rect, 3.0, &fill),
            Shape::Hatched(rect, ground) => self.rect(*rect, 2.0, &format!("{} {stroke}", paint("fill", *ground))),
            Shape::Outline(rect) => self.rect(*rect, 3.0, &format!(r#"fill="none" {stroke}"#)),
            Shape::Dashed(from, to) => self.polyline(&[*from, *to], 1.2, *color, true),
            Shape::Curve(points, true) => self.polyline(points, 1.2, *color, true),
            Shape::Dot(at, radius) => {
                self.element(format_args!(r#"<circle cx="{:.1}" cy="{:.1}" r="{radius}" {fill}/>"#, at.x, at.y))
            }
            Shape::Ring(at, radius) => self.element(format_args!(
                r#"<circle cx="{:.1}" cy="{:.1}" r="{radius}" fill="none" stroke-width="1.3" {stroke}/>"#,
                at.x, at.y
            )),
            _ => {}
        }
        let (lines, width) = shape.strokes();
        lines.into_iter().for_each(|ends| self.polyline(&ends, width, *color, false));
        if let Some((points, width)) = shape.polyline() {
            self.polyline(&points, width, *color, false);
        }
        if let Some(corners) = shape.polygon() {
            self.element(format_args!(r#"<polygon points="{}" {fill}/>"#, listed(&corners)));
        }
        if let Some((at, align, text)) = shape.words() {
            let bold_size = if let Shape::Heading(.., size) = shape { Some(*size) } else { None };
            self.text(at, align, text, shape.ink(*color), bold_size);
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

    /// Set on its baseline, since not every converter knows `dominant-baseline`.
    fn text(&mut self, at: Pos2, align: Align, text: &str, color: Color32, bold_size: Option<f32>) {
        let font = bold_size.map(|size| format!(r#" font-size="{size}" font-weight="600""#)).unwrap_or_default();
        let anchor = match align {
            Align::Min => "start",
            Align::Center => "middle",
            Align::Max => "end",
        };
        self.element(format_args!(
            r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}" {}{font}>{}</text>"#,
            at.x,
            at.y + 0.35 * TEXT_SIZE,
            paint("fill", color),
            escaped(text)
        ));
    }
}

fn listed(points: &[Pos2]) -> String {
    points.iter().map(|point| format!("{:.1},{:.1}", point.x, point.y)).collect::<Vec<_>>().join(" ")
}

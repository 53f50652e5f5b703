//! Marks as egui's shapes, for the screen or for a picture.

use egui::epaint::RectShape;
use egui::{Align, Align2, FontFamily, FontId, Mesh, Painter, Rect, Shape as Painted, Stroke, StrokeKind};

use crate::{Mark, Scene, Shape, TEXT_SIZE};
use clockscope_trace::words::printable;

/// The name of the font family for headings, which whoever paints must have installed.
pub const BOLD: &str = "bold";

pub fn paint(painter: &Painter, scene: &Scene) {
    let mut layers: [(Mesh, Vec<&Mark>); Shape::LAYERS] = Default::default();
    for mark in &scene.marks {
        let (blocks, others) = &mut layers[mark.shape.layer()];
        match mark.shape {
            // Thousands of blocks cost far less as one mesh than as shapes.
            Shape::Block(rect) | Shape::Beacon(rect) | Shape::Backing(rect) => {
                blocks.add_colored_rect(rect, mark.color)
            }
            Shape::Bar(rect) if !is_rounded(rect) => blocks.add_colored_rect(rect, mark.color),
            _ => others.push(mark),
        }
    }
    // Handed over at once, since the painter takes a lock each time.
    let mut shapes = Vec::with_capacity(layers.iter().map(|(_, others)| others.len() + 1).sum());
    for (blocks, others) in layers {
        shapes.extend((!blocks.is_empty()).then(|| blocks.into()));
        others.into_iter().for_each(|mark| add_shapes(&mut shapes, painter, mark));
    }
    painter.extend(shapes);
}

/// On a smaller bar, round corners would hardly show, and they cost ten times as much.
fn is_rounded(bar: Rect) -> bool {
    bar.width() > 16.0 && bar.height() > 12.0
}

fn add_shapes(shapes: &mut Vec<Painted>, painter: &Painter, Mark { shape, color, .. }: &Mark) {
    let (color, thin) = (*color, Stroke::new(1.2, *color));
    match *shape {
        Shape::Bar(rect) => shapes.push(Painted::rect_filled(rect, 3.0, color)),
        Shape::Hatched(rect, ground) => shapes.push(
            RectShape::new(rect, if is_rounded(rect) { 2.0 } else { 0.0 }, ground, (1.0, color), StrokeKind::Inside)
                .into(),
        ),
        Shape::Outline(rect) => shapes.push(Painted::rect_stroke(rect, 3.0, (1.5, color), StrokeKind::Outside)),
        Shape::Dashed(from, to) => Painted::dashed_line_many(&[from, to], thin, 4.0, 3.0, shapes),
        Shape::Curve(ref points, true) => Painted::dashed_line_many(points, thin, 4.0, 3.0, shapes),
        Shape::Dot(at, radius) => shapes.push(Painted::circle_filled(at, radius, color)),
        Shape::Ring(at, radius) => shapes.push(Painted::circle_stroke(at, radius, thin)),
        Shape::Tag(plate, ..) => shapes.push(Painted::rect_filled(plate, 3.0, color)),
        _ => {}
    }
    if let Some((at, align, text)) = shape.words() {
        let font = match shape {
            Shape::Heading(.., size) => FontId::new(*size, FontFamily::Name(BOLD.into())),
            _ => FontId::proportional(TEXT_SIZE),
        };
        let ink = shape.ink(color);
        let galley = painter.layout_no_wrap(printable(text).to_string(), font, ink);
        shapes.push(Painted::galley(Align2([align, Align::Center]).anchor_size(at, galley.size()).min, galley, ink));
    }
    if let Some((points, width)) = shape.polyline() {
        shapes.push(Painted::line(points, (width, color)));
    }
    let (lines, width) = shape.strokes();
    shapes.extend(lines.into_iter().map(|ends| Painted::line_segment(ends, (width, color))));
    shapes.extend(shape.polygon().map(|corners| Painted::convex_polygon(corners, color, Stroke::NONE)));
}

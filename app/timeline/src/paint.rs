//! Marks as egui's shapes, for the screen or for a picture.

use egui::{Align, Align2, FontFamily, FontId, Mesh, Painter, Stroke, StrokeKind};

use crate::{Mark, Scene, Shape, TEXT_SIZE};
use clockscope_trace::words::printable;

/// The name of the font family for headings, which whoever paints must have installed.
pub const BOLD: &str = "bold";

pub fn paint(painter: &Painter, scene: &Scene) {
    for layer in 0..Shape::LAYERS {
        // Thousands of blocks cost far less as one mesh than as shapes.
        let mut blocks = Mesh::default();
        for mark in scene.marks.iter().filter(|mark| mark.shape.layer() == layer) {
            match mark.shape {
                Shape::Block(rect) | Shape::Beacon(rect) | Shape::Backing(rect) => {
                    blocks.add_colored_rect(rect, mark.color)
                }
                _ => paint_mark(painter, mark),
            }
        }
        if !blocks.is_empty() {
            painter.add(blocks);
        }
    }
}

fn paint_mark(painter: &Painter, Mark { shape, color, .. }: &Mark) {
    let thin = Stroke::new(1.2, *color);
    match shape {
        Shape::Bar(rect) => drop(painter.rect_filled(*rect, if rect.width() > 16.0 { 3.0 } else { 0.0 }, *color)),
        Shape::Hatched(rect, ground) => drop(painter.rect(*rect, 2.0, *ground, (1.0, *color), StrokeKind::Inside)),
        Shape::Outline(rect) => drop(painter.rect_stroke(*rect, 3.0, (1.5, *color), StrokeKind::Outside)),
        Shape::Dashed(from, to) => painter.extend(egui::Shape::dashed_line(&[*from, *to], thin, 4.0, 3.0)),
        Shape::Curve(points, true) => painter.extend(egui::Shape::dashed_line(points, thin, 4.0, 3.0)),
        Shape::Dot(at, radius) => drop(painter.circle_filled(*at, *radius, *color)),
        Shape::Ring(at, radius) => drop(painter.circle_stroke(*at, *radius, thin)),
        Shape::Tag(plate, ..) => drop(painter.rect_filled(*plate, 3.0, *color)),
        _ => {}
    }
    if let Some((at, align, text)) = shape.words() {
        let font = match shape {
            Shape::Heading(.., size) => FontId::new(*size, FontFamily::Name(BOLD.into())),
            _ => FontId::proportional(TEXT_SIZE),
        };
        painter.text(at, Align2([align, Align::Center]), printable(text), font, shape.ink(*color));
    }
    if let Some((points, width)) = shape.polyline() {
        painter.line(points, (width, *color));
    }
    let (lines, width) = shape.strokes();
    painter.extend(lines.into_iter().map(|ends| egui::Shape::line_segment(ends, (width, *color))));
    painter.extend(shape.polygon().map(|corners| egui::Shape::convex_polygon(corners, *color, Stroke::NONE)));
}

//! Marks onto the screen.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Align2, Color32, FontId, Galley, Mesh, Painter, Rect, Sense, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::timeline::{Mark, Palette, Scene, Shape, TEXT_SIZE, Target};
use crate::trace::Lane;
use crate::ui::theme::palette;
use crate::words::printable;

pub fn paint(painter: &Painter, scene: &Scene) {
    for layer in 0..=4 {
        // Thousands of blocks cost far less as one mesh than as shapes.
        let mut blocks = Mesh::default();
        for mark in scene.marks.iter().filter(|mark| mark.shape.layer() == layer) {
            match mark.shape {
                Shape::Block(rect) | Shape::Beacon(rect) => blocks.add_colored_rect(rect, mark.color),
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
        Shape::Dot(at, radius) => drop(painter.circle_filled(*at, *radius, *color)),
        Shape::Ring(at, radius) => drop(painter.circle_stroke(*at, *radius, thin)),
        Shape::Text(at, align, text) => drop(painter.text(
            *at,
            Align2([*align, Align::Center]),
            printable(text),
            FontId::proportional(TEXT_SIZE),
            *color,
        )),
        _ => {}
    }
    let (lines, width) = shape.strokes();
    painter.extend(lines.into_iter().map(|ends| egui::Shape::line_segment(ends, (width, *color))));
    painter.extend(shape.polygon().map(|corners| egui::Shape::convex_polygon(corners, *color, Stroke::NONE)));
}

/// One line of text, cut short with an ellipsis.
pub fn truncated(painter: &Painter, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    painter.layout_job(LayoutJob {
        wrap: TextWrapping::truncate_at_width(width),
        ..LayoutJob::simple_singleline(text.to_owned(), font, color)
    })
}

/// Each mark beside what it means.
pub fn legend(ui: &mut Ui) {
    let palette = palette(ui);
    let (lane, text, amber) = (palette.lane(Lane(1)), palette.text, palette.amber);
    type Draw = fn(Rect) -> Shape;
    let rows: [(Draw, Color32, &str); 14] = [
        (|at| Shape::Ring(at.center(), 3.6), lane, "A request: its line runs to the time asked for"),
        (|at| Shape::Dot(at.center(), 3.6), lane, "The same, once granted"),
        (|at| Shape::Block(at.shrink2(vec2(19.0, 0.0))), lane, "An advance, in the colour of whoever's request set it"),
        (|at| Shape::Block(at.shrink2(vec2(0.0, 4.0))), lane, "At work; on the clock's lane, holding the clock alone"),
        (|at| Shape::Block(at.shrink2(vec2(0.0, 5.5))), lane.gamma_multiply(0.4), "A grant or a request on the link"),
        (
            |at| Shape::Hatched(at.shrink2(vec2(0.0, 2.0)), Color32::TRANSPARENT),
            lane,
            "Blocked on a sync, a message or an answer",
        ),
        (|at| Shape::Bar(at.shrink2(vec2(0.0, 3.0))), palette.red, "Hung"),
        (Shape::Bar, Palette::phase("preparation"), "A phase, as planned"),
        (|at| Shape::Hatched(at, Color32::TRANSPARENT), amber, "An extension of a phase"),
        (|at| Shape::Dot(at.center(), 3.6), text, "An event"),
        (|at| Shape::Diamond(at.center()), text, "An event stamped by the real clock"),
        (|at| Shape::Arrow(at.left_top(), at.right_bottom()), palette.faint, "A message, an ask or an answer"),
        (|at| Shape::Flag(at.center_bottom()), text, "A setting changed; in blue, a bookmark"),
        (|at| Shape::Pin(pos2(at.center().x, at.bottom() - 4.0)), amber, "A finding; a red cross is an error"),
    ];
    for (draw, color, meaning) in rows {
        ui.horizontal(|ui| {
            let (rect, _) = ui.allocate_exact_size(vec2(40.0, 16.0), Sense::hover());
            paint(ui.painter(), &Scene { marks: vec![Mark { shape: draw(rect), color, target: Target::Nothing }] });
            ui.label(meaning);
        });
    }
}

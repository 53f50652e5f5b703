//! Small things that several panels paint.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Galley, Painter, Rect, Sense, Ui, vec2};

use crate::timeline::{Scene, Sign, paint};
use crate::trace::Lane;
use crate::ui::theme::palette;

/// One line of text, cut short with an ellipsis.
pub fn truncated(painter: &Painter, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    painter.layout_job(LayoutJob {
        wrap: TextWrapping::truncate_at_width(width),
        ..LayoutJob::simple_singleline(text.to_owned(), font, color)
    })
}

/// A name, cut short in its middle: those of topics, modules and copies differ at their ends.
pub fn shortened_name(painter: &Painter, name: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    let letters: Vec<char> = name.chars().collect();
    let mut galley = truncated(painter, name, font.clone(), color, width);
    let mut kept = galley.rows.first().map_or(0, |row| row.glyphs.len()).min(letters.len());
    while galley.elided && kept > 2 {
        kept -= 1;
        let (head, tail) = (&letters[..kept / 3], &letters[letters.len() - (kept - kept / 3)..]);
        galley =
            truncated(painter, &String::from_iter(head.iter().chain(&['…']).chain(tail)), font.clone(), color, width);
    }
    galley
}

/// A patch of a lane's colour, as the timeline has it.
pub fn swatch(ui: &Ui, rect: Rect, lane: Lane) {
    let mut scene = Scene::default();
    scene.swatch(rect, lane, palette(ui));
    paint(ui.painter(), &scene);
}

/// Each mark beside what it means.
pub fn legend(ui: &mut Ui) {
    for sign in Sign::ALL {
        ui.horizontal(|ui| {
            let ((rect, _), mut scene) = (ui.allocate_exact_size(vec2(36.0, 16.0), Sense::hover()), Scene::default());
            sign.draw(&mut scene, rect, palette(ui));
            paint(ui.painter(), &scene);
            ui.label(sign.meaning());
        });
    }
}

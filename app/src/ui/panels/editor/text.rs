//! The scenario's text, with its mistake marked.

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Align2, FontId, Id, ScrollArea, TextEdit, TextFormat, Ui, vec2};

use super::{Checked, completion};
use crate::ui::theme::palette;

/// Returns the text, if it has been changed.
pub(super) fn show(ui: &mut Ui, checked: &Checked, goes_to_mistake: bool) -> Option<String> {
    let (old, mistake, id) = (checked.text.as_str(), checked.mistake.as_ref(), Id::unique("scenario text"));
    let (mut text, palette, font) = (old.to_owned(), palette(ui), FontId::monospace(12.0));
    let has_completion = completion::show(ui, id, &mut text);
    let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, width: f32| {
        let mut job = LayoutJob::default();
        job.wrap.max_width = width;
        for (line, number) in text.as_str().split_inclusive('\n').zip(1..) {
            let background = if mistake.is_some_and(|mistake| mistake.line == number) {
                palette.red.gamma_multiply(0.25)
            } else {
                egui::Color32::TRANSPARENT
            };
            let mut in_comment = false;
            for (part, index) in line.split_inclusive('"').zip(0..) {
                in_comment |= index % 2 == 0 && part.trim_start().starts_with("//");
                let color = if in_comment {
                    palette.faint
                } else if index % 2 == 1 {
                    palette.link
                } else {
                    palette.text
                };
                job.append(part, 0.0, TextFormat { font_id: font.clone(), color, background, ..TextFormat::default() });
            }
        }
        ui.painter().layout_job(job)
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let field = TextEdit::multiline(&mut text)
            .id(id)
            .lock_focus(has_completion)
            .font(font.clone())
            .desired_width(f32::INFINITY)
            .min_size(ui.available_size());
        let mut output =
            field.margin(egui::Margin { left: 36, right: 4, top: 4, bottom: 4 }).layouter(&mut layouter).show(ui);
        ui.ctx().accesskit_node_builder(output.response.id, |node| node.set_label("Scenario text"));
        let starts = [true].into_iter().chain(output.galley.rows.iter().map(|row| row.ends_with_newline));
        for ((row, _), number) in output.galley.rows.iter().zip(starts).filter(|(_, starts_line)| *starts_line).zip(1..)
        {
            let (at, is_wrong) =
                (output.galley_pos + vec2(-8.0, row.pos.y), mistake.is_some_and(|mistake| mistake.line == number));
            if ui.clip_rect().y_range().expand(20.0).contains(at.y) {
                ui.painter().text(
                    at,
                    Align2::RIGHT_TOP,
                    number,
                    font.clone(),
                    if is_wrong { palette.red } else { palette.faint.gamma_multiply(0.6) },
                );
            }
            if is_wrong && goes_to_mistake {
                ui.scroll_to_rect(egui::Rect::from_pos(at), Some(egui::Align::Center));
            }
        }
        if let Some(mistake) = mistake.filter(|_| goes_to_mistake) {
            let before: usize = old.split_inclusive('\n').take(mistake.line - 1).map(|line| line.chars().count()).sum();
            output.state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(before + mistake.column - 1))));
            output.state.store(ui.ctx(), output.response.id);
            output.response.request_focus();
        }
    });
    (text != old).then_some(text)
}

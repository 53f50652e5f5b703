//! The shown run's bookmarks, each with its note.

use egui::{Button, Id, RichText, Ui};

use super::Context;
use crate::analysis::why;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::{heading, link, remove_button, row, text_field};
use crate::words::printable;

pub(super) fn show(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, trace) = (panel.document, panel.document.trace());
    heading(ui, "Bookmarks");
    for (index, bookmark) in document.view.notes.bookmarks.iter().enumerate() {
        let is_in_sight = ui.clip_rect().y_range().expand(40.0).contains(ui.cursor().top());
        let label = match bookmark.record {
            // A damaged session may have lost the record.
            record if record >= trace.len() => format!("#{record} not reached yet"),
            record if is_in_sight => printable(&format!("{}  {}", trace.place(record).sim, why(trace, record).title)),
            record => format!("#{record}"),
        };
        let label = RichText::new(label).color(palette(ui).link);
        let mut is_followed = false;
        if row(
            ui,
            |ui| is_followed = link(ui, label, false).clicked(),
            |ui| remove_button(ui, &format!("Remove bookmark {}", index + 1)),
        ) {
            let record = bookmark.record;
            panel.send(Command::annotate(move |notes| notes.bookmarks.retain(|bookmark| bookmark.record != record)));
        }
        if is_followed {
            panel.send(Command::GoTo(bookmark.record));
        }
        let mut note = bookmark.note.clone();
        if text_field(ui, &format!("Note {}", index + 1), &mut note, "a note", f32::INFINITY).changed() {
            panel.send(Command::annotate(move |notes| {
                if let Some(bookmark) = notes.bookmarks.get_mut(index) {
                    bookmark.note = note;
                }
            }));
        }
    }
    let button = panel.button(ui, Button::new("+ Bookmark"), Action::Bookmark);
    let (id, count) = (Id::unique(("bookmarks shown", document.run_id())), document.view.notes.bookmarks.len());
    if ui.data(|data| data.get_temp::<usize>(id)).is_some_and(|before| before < count) {
        button.scroll_to_me(None);
    }
    ui.data_mut(|data| data.insert_temp(id, count));
}

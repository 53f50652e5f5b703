//! What the dialogs have in common.

use egui::{Button, Grid, RichText, Ui};

use crate::ui::command::Command;
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{text_field, was_entered};

pub(super) enum Answer {
    Open,
    Closed,
    Command(Command),
    Save,
    Agreed,
}

pub(super) fn title(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).font(bold(15.0)));
}

/// Each a name, its text and an example. Returns whether Enter was pressed in one.
pub(super) fn fields<const N: usize>(ui: &mut Ui, is_new: bool, fields: [(&str, &mut String, &str); N]) -> bool {
    let mut is_entered = false;
    Grid::new(("fields", N)).show(ui, |ui| {
        for (index, (name, text, hint)) in fields.into_iter().enumerate() {
            ui.label(name);
            let field = text_field(ui, name, text, hint, 350.0);
            if is_new && index == 0 {
                field.request_focus();
            }
            is_entered |= was_entered(&field);
            ui.end_row();
        }
    });
    is_entered
}

/// The first is the usual answer.
pub(super) fn buttons<const N: usize>(ui: &mut Ui, answers: [(&str, Answer); N]) -> Answer {
    let mut chosen = Answer::Open;
    ui.horizontal(|ui| {
        for (index, (label, answer)) in answers.into_iter().enumerate() {
            let fill = if index == 0 { palette(ui).selection } else { palette(ui).control };
            if ui.add(Button::new(label).fill(fill)).clicked() {
                chosen = answer;
            }
        }
    });
    chosen
}

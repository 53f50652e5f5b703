//! The list of keys.

use egui::{Grid, Ui};

use crate::ui::actions::ACTIONS;
use crate::ui::context::Context;
use crate::ui::theme::palette;

pub(super) fn show(ui: &mut Ui, panel: &Context<'_>) {
    let keyed = ACTIONS.iter().map(|entry| (panel.key_text(ui, entry.action), entry.label.trim_end_matches('…')));
    let others = [
        ("Ctrl+wheel, pinch", "Zoom about the pointer"),
        ("Drag, Shift+wheel", "Pan"),
        ("Shift+drag", "Select a range"),
        ("Double-click", "Fit the whole run"),
        ("Tab, Esc", "Reach a control, leave it"),
    ];
    let rows: Vec<(String, &str)> =
        keyed.filter(|(key, _)| !key.is_empty()).chain(others.map(|(how, what)| (how.to_owned(), what))).collect();
    let (left, right) = rows.split_at(rows.len().div_ceil(2));
    Grid::new("keys").spacing([16.0, 2.0]).min_row_height(17.0).show(ui, |ui| {
        for (index, row) in left.iter().enumerate() {
            for (key, label) in [Some(row), right.get(index)].into_iter().flatten() {
                ui.colored_label(palette(ui).link, key);
                ui.label(*label);
            }
            ui.end_row();
        }
    });
}

//! The list of keys, in groups.

use egui::{Grid, Ui};

use crate::ui::actions::{ACTIONS, Menu};
use crate::ui::context::Context;
use crate::ui::theme::palette;
use crate::ui::widgets::heading;

const POINTER: [(&str, &str); 5] = [
    ("Ctrl+wheel", "Zoom about the pointer"),
    ("Drag", "Pan"),
    ("Shift+drag", "Select a range"),
    ("Double-click", "Fit the whole run"),
    ("Tab, Esc", "Reach a control, leave it"),
];

/// For each column, its groups and the menus whose keys they list.
const COLUMNS: [&[(&str, &[Menu])]; 3] = [
    &[("Playing", &[Menu::Run]), ("Stepping", &[Menu::Step]), ("The clock", &[Menu::Clock])],
    &[("Looking", &[Menu::View, Menu::Help]), ("Comparing", &[Menu::Compare])],
    &[("Files", &[Menu::File, Menu::Unlisted]), ("Editing", &[Menu::Edit])],
];

pub(super) fn show(ui: &mut Ui, panel: &Context<'_>) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.columns(COLUMNS.len(), |columns| {
        for (ui, groups) in columns.iter_mut().zip(COLUMNS) {
            for (title, menus) in groups {
                let entries = ACTIONS.iter().filter(|entry| menus.contains(&entry.menu));
                let keyed = entries.map(|entry| (panel.key_text(ui, entry.action), entry.label.trim_end_matches('…')));
                let keyed = keyed.filter(|(key, _)| !key.is_empty()).collect();
                group(ui, title, keyed);
            }
        }
        group(&mut columns[2], "The pointer", POINTER.map(|(how, what)| (how.to_owned(), what)).to_vec());
    });
}

fn group(ui: &mut Ui, title: &str, rows: Vec<(String, &str)>) {
    heading(ui, title);
    Grid::new(title).spacing([10.0, 2.0]).min_col_width(78.0).min_row_height(16.0).show(ui, |ui| {
        for (key, label) in rows {
            ui.colored_label(palette(ui).link, key);
            ui.label(label);
            ui.end_row();
        }
    });
}

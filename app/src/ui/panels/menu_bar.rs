//! The menus, and beside them the runs' tabs.

use std::sync::LazyLock;

use egui::{Button, MenuBar, ScrollArea, ThemePreference, Ui};

use super::Context;
use crate::examples::{self, EXAMPLES};
use crate::files::Location;
use crate::timeline::Density;
use crate::ui::actions::{ACTIONS, Action, Menu};
use crate::ui::command::Command;
use crate::ui::preferences::Preferences;

use crate::ui::widgets::named;

static TITLES: LazyLock<Vec<(&str, String)>> = LazyLock::new(examples::titles);

fn items(ui: &mut Ui, panel: &mut Context<'_>, menu: Menu) {
    let document = panel.document;
    for entry in ACTIONS.iter().filter(|entry| entry.menu == menu) {
        if entry.begins_group {
            ui.separator();
        }
        let is_on = match entry.action {
            Action::Follow => document.follows,
            Action::FollowFile => document.shown().is_following(),
            Action::CriticalPath => document.view.critical_path,
            _ => false,
        };
        let label = if is_on { format!("{} ✓", entry.label) } else { entry.label.clone() };
        let button = Button::new(label).shortcut_text(panel.key_text(ui, entry.action));
        if named(panel.control(ui, button, entry.action), &entry.label).clicked() {
            panel.send(entry.action);
        }
    }
}

/// A menu that scrolls where the window is too low for it.
fn menu(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    let tall = ui.ctx().content_rect().height() - 48.0;
    ui.menu_button(name, |ui| ScrollArea::vertical().max_height(tall).min_scrolled_height(tall).show(ui, contents));
}

pub fn menu_bar(ui: &mut Ui, panel: &mut Context<'_>, preferences: &mut Preferences) {
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        menu(ui, "File", |ui| {
            ui.menu_button("New from an example", |ui| {
                examples_list(ui).into_iter().for_each(|index| panel.send(Command::NewFrom(EXAMPLES[index].1)))
            });
            ui.add_enabled_ui(!preferences.recent.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| {
                    let chosen = preferences.recent.iter().filter(|path| ui.button(path.to_string_lossy()).clicked());
                    chosen.for_each(|path| panel.send(Command::Open(path.clone().into())));
                });
            });
            ui.menu_button("Export", |ui| items(ui, panel, Menu::Export));
            ui.separator();
            items(ui, panel, Menu::File);
        });
        menu(ui, "Edit", |ui| items(ui, panel, Menu::Edit));
        menu(ui, "Examples", |ui| {
            examples_list(ui)
                .into_iter()
                .for_each(|index| panel.send(Command::Open(Location::Example(EXAMPLES[index].0.to_owned()))))
        });
        menu(ui, "Run", |ui| {
            items(ui, panel, Menu::Run);
            ui.separator();
            ui.menu_button("Step", |ui| items(ui, panel, Menu::Step));
            ui.menu_button("Clock", |ui| items(ui, panel, Menu::Clock));
            ui.menu_button("Compare", |ui| items(ui, panel, Menu::Compare));
        });
        menu(ui, "View", |ui| {
            appearance(ui, preferences);
            ui.separator();
            items(ui, panel, Menu::View);
        });
        menu(ui, "Help", |ui| items(ui, panel, Menu::Help));

        if !panel.document.is_blank() {
            ui.add_space(14.0);
            super::tabs::show(ui, panel);
        }
    });
}

/// The one that was clicked.
fn examples_list(ui: &mut Ui) -> Option<usize> {
    TITLES.iter().enumerate().filter(|(_, (_, title))| ui.button(title).clicked()).map(|(index, _)| index).last()
}

fn appearance(ui: &mut Ui, preferences: &mut Preferences) {
    ui.menu_button("Theme", |ui| {
        let current = ui.ctx().options(|options| options.theme_preference);
        for (theme, name) in [
            (ThemePreference::System, "As the system"),
            (ThemePreference::Light, "Light"),
            (ThemePreference::Dark, "Dark"),
        ] {
            if ui.radio(theme == current, name).clicked() {
                ui.ctx().set_theme(theme);
            }
        }
    });
    ui.menu_button("Lane height", |ui| {
        for (density, name) in
            [(Density::Automatic, "Automatic"), (Density::Roomy, "Roomy"), (Density::Compact, "Compact")]
        {
            ui.radio_value(&mut preferences.density, density, name);
        }
    });
}

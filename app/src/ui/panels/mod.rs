//! One file a panel. Each draws the document, and sends commands; none changes it.

mod banners;
mod breakpoints;
mod editor;
mod hunt;
mod inspector;
mod menu_bar;
mod plot;
mod records;
mod sidebar;
mod status_bar;
mod toolbar;

use egui::{Button, Response, Ui};

pub use banners::{Banner, banners};
pub use editor::Editor;
pub use hunt::HuntPanel;
pub use inspector::Inspector;
pub use menu_bar::menu_bar;
pub use plot::{has_a_plot, plot};
pub use records::RecordsTable;
pub use sidebar::sidebar;
pub use status_bar::status_bar;
pub use toolbar::toolbar;

use super::actions::Action;
use super::command::Command;
use super::document::Document;
use crate::scenario::Settings;

/// What every panel is given for one frame.
pub struct Context<'a> {
    pub document: &'a Document,
    /// At the cursor.
    pub settings: Settings,
    pub enabled: Vec<Action>,
    pub commands: &'a mut Vec<Command>,
}

impl Context<'_> {
    pub fn send(&mut self, command: impl Into<Command>) {
        self.commands.push(command.into());
    }

    /// A button for an action, with its full name and its key on hover.
    pub fn button(&mut self, ui: &mut Ui, button: Button<'_>, action: Action) -> Response {
        let response = ui.add_enabled(self.enabled.contains(&action), button);
        if response.clicked() {
            self.send(action);
        }
        response.on_hover_ui(|ui| {
            ui.label(
                format!("{}   {}", action.entry().map_or("", |entry| entry.label), action.key_text(ui.ctx()))
                    .trim_end(),
            );
        })
    }
}

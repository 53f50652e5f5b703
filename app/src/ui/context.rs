//! What every panel is given for one frame.

use egui::{Button, Response, Ui};

use super::actions::Action;
use super::command::Command;
use super::document::Document;
use crate::scenario::Settings;

pub struct Context<'a> {
    pub document: &'a Document,
    /// At the cursor.
    pub settings: Settings,
    pub enabled: Vec<Action>,
    /// Whether the scenario's editor is open.
    pub is_editing: bool,
    pub commands: &'a mut Vec<Command>,
}

impl Context<'_> {
    pub fn send(&mut self, command: impl Into<Command>) {
        self.commands.push(command.into());
    }

    /// The key that would do it now.
    pub fn key_text(&self, ui: &Ui, action: Action) -> String {
        action.key_text(ui.ctx(), self.is_editing)
    }

    /// A button for an action, with its full name and its key on hover.
    pub fn button(&mut self, ui: &mut Ui, button: Button<'_>, action: Action) -> Response {
        let response = ui.add_enabled(self.enabled.contains(&action), button);
        if response.clicked() {
            self.send(action);
        }
        response.on_hover_ui(|ui| {
            ui.label(format!("{}   {}", action.label(), self.key_text(ui, action)).trim_end());
        })
    }
}

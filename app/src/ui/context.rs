//! What every panel is given for one frame.

use egui::{Response, Ui, Widget};

use super::actions::Action;
use super::command::Command;
use super::document::Document;
use crate::scenario::Settings;

pub struct Context<'a> {
    pub document: &'a Document,
    /// At the cursor.
    pub settings: Settings,
    /// The actions that cannot be done now, each with the reason.
    pub refusals: Vec<(Action, &'static str)>,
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

    pub fn refusal(&self, action: Action) -> Option<&'static str> {
        self.refusals.iter().find(|(refused, _)| *refused == action).map(|(_, why)| *why)
    }

    pub fn can(&self, action: Action) -> bool {
        self.refusal(action).is_none()
    }

    /// Adds a control that is greyed out, and says why, while the action cannot be done.
    pub fn control(&self, ui: &mut Ui, control: impl Widget, action: Action) -> Response {
        ui.add_enabled(self.can(action), control).on_disabled_hover_text(self.refusal(action).unwrap_or_default())
    }

    /// A control that does the action, with its full name and its key on hover.
    pub fn button(&mut self, ui: &mut Ui, button: impl Widget, action: Action) -> Response {
        let response = self.control(ui, button, action);
        if response.clicked() {
            self.send(action);
        }
        response.on_hover_ui(|ui| {
            ui.label(format!("{}   {}", action.label(), self.key_text(ui, action)).trim_end());
        })
    }
}

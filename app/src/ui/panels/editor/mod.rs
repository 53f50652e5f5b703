//! The scenario's editor: a form, and the text that the form changes. Each change to either runs at once.

mod completion;
mod form;
mod rules;
mod text;

use std::collections::BTreeSet;

use clockscope_core::ScenarioError;
use egui::{Button, RichText, Ui};

use super::Context;
use crate::scenario::Scenario;
use crate::scenario::edit::Draft;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::controls::tab;
use crate::ui::document::EditedIn;
use crate::ui::theme::palette;
use crate::ui::widgets::{faint, link, named, prose, remove_button, row};

/// What a scenario can begin as, each with its name. A new one is the first.
pub const TEMPLATES: [(&str, &str); 3] = [
    ("A model, a camera and an arm", include_str!("../../../../../assets/templates/model.ron")),
    ("Two simulators that exchange messages", include_str!("../../../../../assets/templates/exchange.ron")),
    ("One participant", include_str!("../../../../../assets/templates/one.ron")),
];

const MISSING_LISTED: usize = 6;

#[derive(Default)]
pub struct Editor {
    pub is_open: bool,
    pub shows_text: bool,
    checked: Checked,
}

/// What is known about the text, as it last was.
#[derive(Default)]
struct Checked {
    text: String,
    mistake: Option<ScenarioError>,
    /// `None` unless it is well formed.
    draft: Option<Draft>,
    missing: Vec<String>,
    /// With the events that it lacks.
    mended: Option<String>,
    /// Each a participant and an event.
    unused: BTreeSet<(String, String)>,
}

impl Checked {
    fn of(text: &str) -> Self {
        let (mistake, draft) = (Scenario::parse(text).err(), Draft::parse(text));
        let faulty = draft.as_ref().filter(|_| mistake.is_some());
        let (missing, mended) =
            (faulty.map(Draft::missing).unwrap_or_default(), faulty.and_then(Draft::with_events_declared));
        let unused = draft.as_ref().map(Draft::unused_events).unwrap_or_default();
        Self { text: text.to_owned(), mistake, draft, missing, mended, unused }
    }
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let text = panel.document.scenario_text();
        if self.checked.text != text || text.is_empty() {
            self.checked = Checked::of(text);
        }
        ui.add_space(6.0);
        self.controls(ui, panel);
        let goes_to_mistake = self.verdict(ui, panel);
        self.shows_text |= goes_to_mistake;
        match &self.checked.draft {
            Some(draft) if !self.shows_text => {
                if let Some(edited) = form::show(ui, draft, &self.checked.unused) {
                    let edited = Draft::parse(&edited).map_or(edited, |edited| edited.without_leftovers(draft));
                    let mended = Draft::parse(&edited).and_then(|draft| draft.with_events_declared());
                    panel.send(Command::RunEdited(mended.unwrap_or(edited), EditedIn::Form));
                }
            }
            _ => {
                self.shows_text = true;
                if let Some(edited) = text::show(ui, &self.checked, goes_to_mistake) {
                    panel.send(Command::RunEdited(edited, EditedIn::Text));
                }
            }
        }
    }

    fn controls(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let document = panel.document;
        let tabs = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            self.shows_text &= !tab(ui, !self.shows_text, "Form", None).clicked();
            self.shows_text |= tab(ui, self.shows_text, "Text", None).clicked();
        };
        let is_closed = row(ui, tabs, |ui| {
            let is_closed = remove_button(ui, "Close the editor");
            named(panel.button(ui, Button::new("Save"), Action::SaveScenario), "Save the text");
            ui.menu_button("Templates", |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                for (name, text) in TEMPLATES {
                    if ui.button(name).on_hover_text("Begin again from this, in a tab of its own").clicked() {
                        panel.send(Command::RunEdited(text.to_owned(), EditedIn::Templates));
                    }
                }
            });
            if document.view.notes.draft.is_none() {
                return is_closed;
            }
            // A saved session may hold a sound draft that was never run.
            if self.checked.mistake.is_none() && ui.add(Button::new("Run it").fill(palette(ui).selection)).clicked() {
                panel.send(Command::RunEdited(self.checked.text.clone(), EditedIn::Form));
            }
            let has_run = document.trace().names.lane_count() > 1;
            if has_run && ui.button("Revert").on_hover_text("Back to the text that runs").clicked() {
                panel.send(Command::annotate(|notes| notes.draft = None));
            }
            is_closed
        });
        self.is_open = !is_closed;
    }

    /// Returns whether the mistake was clicked.
    fn verdict(&self, ui: &mut Ui, panel: &mut Context<'_>) -> bool {
        let Checked { mistake, missing, mended, .. } = &self.checked;
        let Some(mistake) = mistake else {
            let is_changed = panel.document.view.notes.draft.is_some();
            faint(
                ui,
                if is_changed {
                    "This text has not been run."
                } else {
                    "✓ This is what runs. Each change runs at once."
                },
            );
            return false;
        };
        let is_clicked = link(ui, RichText::new(format!("✗ {mistake}")).color(palette(ui).red), true).clicked();
        if missing.len() > 1 {
            let mut lines: Vec<String> =
                missing.iter().take(MISSING_LISTED).map(|line| format!("• {}", prose(line))).collect();
            lines.extend(missing.len().checked_sub(MISSING_LISTED + 1).map(|more| format!("• and {} more", more + 1)));
            ui.colored_label(palette(ui).amber, format!("All that is missing:\n{}", lines.join("\n")));
        }
        if let Some(mended) = mended.clone()
            && ui.button("Add the missing events").clicked()
        {
            panel.send(Command::RunEdited(mended, EditedIn::Form));
        }
        is_clicked
    }
}

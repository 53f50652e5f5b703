//! The scenario's text, and a form for those who would rather not touch it.

use clockscope_core::ScenarioError;
use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Align2, Button, FontId, Grid, Id, RichText, ScrollArea, TextEdit, TextFormat, Ui, vec2};

use super::Context;
use crate::scenario::Scenario;
use crate::scenario::edit::{self, ParticipantForm};
use crate::time::Duration;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::{
    Commit, choice, clipped, faint, link, named, remove_button, row, strong, text_field, value_field, was_entered,
};

#[derive(Default)]
pub struct Editor {
    pub is_open: bool,
    shows_form: bool,
    new_name: String,
    /// The text as last checked, its mistake, and its participants if it is well formed.
    checked: (String, Option<ScenarioError>, Option<Vec<ParticipantForm>>),
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let document = panel.document;
        let text = document.scenario_text();
        if self.checked.0 != text || text.is_empty() {
            self.checked = (text.to_owned(), Scenario::parse(text).err(), edit::participants(text));
        }
        ui.add_space(8.0);
        let has_room_for_title = ui.available_width() > 420.0;
        let controls = |ui: &mut Ui| {
            if has_room_for_title {
                ui.label(strong("Scenario"));
            }
            self.shows_form &= !choice(ui, !self.shows_form, "Text").clicked();
            self.shows_form |= choice(ui, self.shows_form, "Form").clicked();
        };
        let can_apply = self.checked.1.is_none() && document.view.notes.draft.is_some();
        let is_closed = row(ui, controls, |ui| {
            let is_closed = remove_button(ui, "Close the editor");
            named(panel.button(ui, Button::new("Save"), Action::SaveScenario), "Save the text");
            let is_keyed = ui.input_mut(|input| input.consume_key(egui::Modifiers::COMMAND, egui::Key::Enter));
            if ui
                .add_enabled(can_apply, Button::new("Apply").fill(palette(ui).selection))
                .on_hover_text("Run it from zero, as a new run   Ctrl+Enter")
                .clicked()
                || is_keyed && can_apply
            {
                panel.send(Command::RunScenario(text.to_owned()));
            }
            if document.view.notes.draft.is_some()
                && document.trace().names.lane_count() > 1
                && ui.button("Revert").on_hover_text("Back to the text that runs").clicked()
            {
                panel.send(Command::annotate(|notes| notes.draft = None));
            }
            is_closed
        });
        self.is_open = !is_closed;
        let goes_to_mistake = match &self.checked.1 {
            Some(mistake) => link(ui, RichText::new(format!("✗ {mistake}")).color(palette(ui).red), true).clicked(),
            None => {
                faint(ui, if can_apply { "✓ No mistakes. Apply runs it." } else { "✓ This is what runs." }).clicked()
            }
        };
        self.shows_form &= !goes_to_mistake;
        let edited = if self.shows_form { self.form(ui, text) } else { self.text(ui, text, goes_to_mistake) };
        if let Some(edited) = edited {
            let draft =
                Some(edited).filter(|edited| document.scenario().is_none_or(|scenario| scenario.text != *edited));
            panel.send(Command::annotate(|notes| notes.draft = draft));
        }
    }

    fn text(&self, ui: &mut Ui, old: &str, goes_to_mistake: bool) -> Option<String> {
        let (mut text, palette, font) = (old.to_owned(), palette(ui), FontId::monospace(12.0));
        let mistake = self.checked.1.as_ref();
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
                    job.append(
                        part,
                        0.0,
                        TextFormat { font_id: font.clone(), color, background, ..TextFormat::default() },
                    );
                }
            }
            ui.painter().layout_job(job)
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let field = TextEdit::multiline(&mut text)
                .id(Id::unique("scenario text"))
                .font(font.clone())
                .desired_width(f32::INFINITY)
                .min_size(ui.available_size());
            let mut output =
                field.margin(egui::Margin { left: 36, right: 4, top: 4, bottom: 4 }).layouter(&mut layouter).show(ui);
            ui.ctx().accesskit_node_builder(output.response.id, |node| node.set_label("Scenario text"));
            let starts = [true].into_iter().chain(output.galley.rows.iter().map(|row| row.ends_with_newline));
            for ((row, _), number) in
                output.galley.rows.iter().zip(starts).filter(|(_, starts_line)| *starts_line).zip(1..)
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
                let before: usize =
                    old.split_inclusive('\n').take(mistake.line - 1).map(|line| line.chars().count()).sum();
                output.state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(before + mistake.column - 1))));
                output.state.store(ui.ctx(), output.response.id);
                output.response.request_focus();
            }
        });
        (text != old).then_some(text)
    }

    fn form(&mut self, ui: &mut Ui, text: &str) -> Option<String> {
        let Some(participants) = &self.checked.2 else {
            ui.label("The form needs the mistake above to be mended in the text first.");
            return None;
        };
        let mut edited = None;
        ui.horizontal(|ui| {
            let is_entered =
                was_entered(&text_field(ui, "New participant's name", &mut self.new_name, "a name", 140.0));
            let name = self.new_name.trim();
            let is_free = !name.is_empty() && participants.iter().all(|participant| participant.name != name);
            if ui.add_enabled(is_free, Button::new("Add participant")).clicked() || is_entered && is_free {
                edited = edit::add_participant(text, &std::mem::take(&mut self.new_name));
            }
        });
        faint(
            ui,
            "Cost is wall time at each grant; latency is its link, one way; answer is wall time for each ask; a period is simulated time. Write 2ms, 30Hz, 1ms..5ms or $name.",
        );
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (index, participant) in participants.iter().enumerate().take(200) {
                ui.separator();
                clipped(ui, strong(&participant.name));
                Grid::new(("form", index)).show(ui, |ui| {
                    for (slot, (field, value)) in participant.fields.iter().enumerate() {
                        let label = if let edit::Field::Period(event) = field {
                            format!("{event} every")
                        } else {
                            field.name().to_owned()
                        };
                        ui.label(if label.chars().count() > 18 { "period" } else { &label }).on_hover_text(&label);
                        let parse = |typed: &str| typed.parse::<Duration>().map(|_| typed.to_owned());
                        if let Some(typed) = value_field(
                            ui,
                            &format!("{}: {label}", participant.name),
                            value,
                            84.0,
                            Commit::WhileTyping,
                            parse,
                        ) {
                            edited = edit::set_field(text, index, field, &typed);
                        }
                        if slot % 2 == 1 {
                            ui.end_row();
                        }
                    }
                });
            }
        });
        edited
    }
}

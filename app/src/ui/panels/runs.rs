//! The Runs list, and how the shown run compares with another.

use egui::accesskit::Role;
use egui::{Button, Frame, Id, Key, Label, Margin, RichText, Sense, Ui, UiBuilder, WidgetInfo};

use super::Context;
use crate::timeline::text_width;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::{Contrast, KeptRun};
use crate::ui::theme::palette;
use crate::ui::widgets::{clipped, faint, heading, link, named, prose, strong, text_field};
use crate::words::{excerpt, printable};

pub(super) fn show(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    heading(ui, "Runs");
    for (run, number) in document.runs().into_iter().zip(1..) {
        card(ui, panel, run, number);
    }
    if let Some(other) = document.comparison() {
        comparison(ui, panel, other);
        return;
    }
    ui.menu_button("Compare with ▼", |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for (run, number) in document.runs().into_iter().zip(1..) {
            if run.id() != document.shown().id()
                && ui.button(format!("Run {number}: {}", excerpt(&printable(run.name())))).clicked()
            {
                panel.send(Command::CompareWith(run.id()));
            }
        }
        if document.is_scripted() {
            let label = if document.is_strict() { "Strict timing off" } else { "Strict timing on" };
            panel.button(ui, Button::new(label), Action::CompareStrict);
        }
        panel.button(ui, Button::new("A file…"), Action::CompareFile);
    });
}

/// Where the name that is being typed for a run is kept.
fn typed_name(run: &KeptRun) -> Id {
    Id::unique(("run's name", run.id()))
}

fn card(ui: &mut Ui, panel: &mut Context<'_>, run: &KeptRun, number: usize) {
    let (document, palette) = (panel.document, palette(ui));
    let is_shown = run.id() == document.shown().id();
    let is_compared = document.comparison().is_some_and(|other| other.id() == run.id());
    let card = ui.scope_builder(UiBuilder::new().id_salt(run.id()).sense(Sense::click()), |ui| {
        let response = ui.response();
        let fill = match is_shown {
            true => palette.selection,
            false if response.hovered() || response.has_focus() => palette.control_hovered,
            false => palette.control,
        };
        let margin = Margin { left: 9, right: 3, top: 4, bottom: 4 };
        Frame::new().fill(fill).corner_radius(6).inner_margin(margin).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing = [3.0, 0.0].into();
            ui.spacing_mut().interact_size.y = 17.0;
            let mut renamed = None;
            let options = |ui: &mut Ui| {
                let button = Button::new("•••").small().frame_when_inactive(false);
                let (response, _) =
                    egui::containers::menu::MenuButton::from_button(button).ui(ui, |ui| menu(ui, panel, run));
                named(response, &format!("Menu for run {number}"));
            };
            egui::Sides::new().shrink_left().wrap().show(ui, |ui| renamed = name(ui, run, number), options);
            if let Some(name) = renamed {
                panel.send(Command::RenameRun(run.id(), name));
            }
            let result =
                RichText::new(prose(&run.result())).small().color(if is_shown { palette.text } else { palette.faint });
            let role = |ui: &mut Ui| {
                ui.add_space(5.0);
                if is_compared {
                    ui.label(RichText::new("compared").small().color(palette.link));
                } else if is_shown && document.runs().len() > 1 {
                    ui.label(RichText::new("shown").small());
                }
            };
            egui::Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(result), role);
        });
    });
    let card = card.response;
    card.widget_info(|| WidgetInfo::selected(Role::Button, true, is_shown, format!("Show run {number}")));
    if card.double_clicked() {
        ui.data_mut(|data| data.insert_temp(typed_name(run), run.name().to_owned()));
    } else if card.clicked() {
        panel.send(Command::ShowRun(run.id()));
    }
    card.context_menu(|ui| menu(ui, panel, run));
}

/// Returns a new name, once one has been typed.
fn name(ui: &mut Ui, run: &KeptRun, number: usize) -> Option<String> {
    let Some(mut text) = ui.data_mut(|data| data.remove_temp::<String>(typed_name(run))) else {
        ui.add(Label::new(strong(format!("{number}  {}", prose(run.name())))));
        return None;
    };
    let field = text_field(ui, "Name of the run", &mut text, "a name", f32::INFINITY);
    if field.lost_focus() {
        return if ui.input(|input| input.key_pressed(Key::Escape)) { None } else { Some(text) };
    }
    if !field.has_focus() {
        field.request_focus();
    }
    ui.data_mut(|data| data.insert_temp(typed_name(run), text));
    None
}

fn menu(ui: &mut Ui, panel: &mut Context<'_>, run: &KeptRun) {
    let document = panel.document;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    if document.comparison().is_some_and(|other| other.id() == run.id()) {
        panel.button(ui, Button::new("Stop comparing"), Action::StopComparing);
    } else if ui.add_enabled(run.id() != document.shown().id(), Button::new("Compare with this")).clicked() {
        panel.send(Command::CompareWith(run.id()));
    }
    if ui.button("Rename").clicked() {
        ui.data_mut(|data| data.insert_temp(typed_name(run), run.name().to_owned()));
    }
    let remove = ui.add_enabled(document.can_remove(run), Button::new("Remove"));
    if remove.on_disabled_hover_text("The last run stays, and so does one that is still live").clicked() {
        panel.send(Command::RemoveRun(run.id()));
    }
}

fn comparison(ui: &mut Ui, panel: &mut Context<'_>, other: &KeptRun) {
    let document = panel.document;
    let numbers = [document.shown(), other].map(|run| document.number_of(run));
    heading(ui, &format!("Compared with run {}", numbers[1]));
    match document.contrast() {
        Some(contrast) => {
            verdict(ui, panel, contrast, document.can_grow() || other.trace().is_unfinished());
            totals(ui, contrast, numbers);
        }
        None if document.is_playing() => drop(faint(ui, "They are compared at the next pause.")),
        None => drop(faint(ui, "Comparing…")),
    }
    ui.horizontal_wrapped(|ui| {
        panel.button(ui, Button::new("Swap"), Action::SwapRuns);
        panel.button(ui, Button::new("Stop comparing"), Action::StopComparing);
    });
}

fn verdict(ui: &mut Ui, panel: &mut Context<'_>, contrast: &Contrast, may_go_on: bool) {
    if let Some(trade) = &contrast.trade {
        ui.label(strong(prose(trade)));
        if let Some(until) = contrast.until {
            let hint =
                if panel.document.can_grow() && !panel.document.is_playing() { " Run on to compare more." } else { "" };
            faint(ui, prose(&format!("Over the first {until}, which both runs cover.{hint}")));
        }
    }
    match &contrast.difference {
        Some(difference) => {
            let text =
                RichText::new(format!("◆ First difference: {}", prose(&difference.text))).color(palette(ui).link);
            if link(ui, text, true).clicked() {
                panel.send(Action::GoToDifference);
            }
        }
        None if may_go_on => drop(ui.label("No difference so far.")),
        None => drop(ui.label("Their simulated behaviour is the same.")),
    }
}

fn totals(ui: &mut Ui, contrast: &Contrast, [one, other]: [usize; 2]) {
    if contrast.rows.is_empty() {
        return;
    }
    let heading = [String::new(), format!("run {}", one.min(other)), format!("run {}", one.max(other))];
    let rows = || [&heading].into_iter().chain(&contrast.rows);
    let widest = rows().flat_map(|cells| &cells[1..]).map(|cell| text_width(cell)).fold(0.0, f32::max);
    let figure = (widest + 4.0).min(ui.available_width() / 3.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = [2.0, 1.0].into();
        ui.spacing_mut().interact_size.y = 14.0;
        for [label, earlier, later] in rows() {
            let figures = |ui: &mut Ui| {
                for cell in [later, earlier] {
                    ui.allocate_ui([figure, 14.0].into(), |ui| {
                        ui.set_width(figure);
                        clipped(ui, RichText::new(printable(cell)).small());
                    });
                }
            };
            let label = RichText::new(printable(label)).small().color(palette(ui).faint);
            egui::Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(label), figures);
        }
    });
}

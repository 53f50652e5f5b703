//! A tab for each run, named by what differs.

use egui::accesskit::Role;
use egui::scroll_area::ScrollBarVisibility;
use egui::{Button, FontId, Id, Key, Popup, Rect, RichText, ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, vec2};

use super::Context;
use crate::analysis::Severity;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::controls::{Icon, Tool};
use crate::ui::document::KeptRun;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::shortened_name;
use crate::ui::widgets::{clipped, named, prose, strong, text_field};
use crate::words::{excerpt, printable};

pub(super) fn show(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, runs) = (panel.document, panel.document.runs());
    let room = ui.available_width() - 34.0;
    let widest_name = (room / runs.len() as f32 - 66.0).clamp(70.0, 260.0);
    ui.spacing_mut().item_spacing.x = 3.0;
    let strip = ScrollArea::horizontal().max_width(room).scroll_bar_visibility(ScrollBarVisibility::AlwaysHidden);
    strip.show(ui, |ui| runs.iter().zip(1..).for_each(|(run, number)| tab(ui, panel, run, number, widest_name)));
    let more = ui.add(Tool::new("Add a run", 26.0).label("+"));
    Popup::menu(&more).show(|ui| {
        let again = if document.source().is_a_command() { "Record again" } else { "Restart with these settings" };
        panel.button(ui, Button::new(again), Action::Restart);
        panel.button(ui, Button::new("Record a command…"), Action::Record);
        panel.button(ui, Button::new("Make a scenario of it"), Action::MakeScenario);
        ui.separator();
        comparisons(ui, panel);
    });
    more.on_hover_text("Add a run, or compare with one");
    // A recording's tab already says what it is.
    if ui.available_width() > 160.0 && !document.source().is_a_command() {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.set_max_width(ui.available_width() - 20.0);
            clipped(ui, RichText::new(printable(&document.title())).color(palette(ui).faint));
        });
    }
}

/// A button for everything that the shown run can be compared with.
pub(super) fn comparisons(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for (run, number) in document.runs().into_iter().zip(1..).filter(|(run, _)| run.id() != document.shown().id()) {
        if ui.button(format!("Compare with run {number}: {}", excerpt(&printable(run.name())))).clicked() {
            panel.send(Command::CompareWith(run.id()));
        }
    }
    if panel.can(Action::CompareStrict) {
        let label = format!("Compare with strict timing {}", if document.is_strict() { "off" } else { "on" });
        panel.button(ui, Button::new(label), Action::CompareStrict);
    }
    panel.button(ui, Button::new("Compare with a file…"), Action::CompareFile);
}

/// Where the name that is being typed for a run is kept.
fn typed_name(run: &KeptRun) -> Id {
    Id::unique(("run's name", run.id()))
}

fn tab(ui: &mut Ui, panel: &mut Context<'_>, run: &KeptRun, number: usize, widest_name: f32) {
    if let Some(text) = ui.data_mut(|data| data.remove_temp::<String>(typed_name(run))) {
        return rename(ui, panel, run, text);
    }
    let (document, palette) = (panel.document, palette(ui));
    let is_shown = run.id() == document.shown().id();
    let is_compared = document.comparison().is_some_and(|other| other.id() == run.id());
    let ink = if is_shown || is_compared { palette.text } else { palette.faint };
    let name = shortened_name(ui.painter(), &printable(run.name()), FontId::proportional(12.5), ink, widest_name);
    let counted = ui.painter().layout_no_wrap(number.to_string(), bold(12.0), ink);
    let size = vec2(counted.size().x + name.size().x + 52.0, Tool::HEIGHT);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_shown, format!("Show run {number}")));
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_value(format!("{}: {}", run.name(), run.result())));

    let fill = match is_shown {
        true => palette.selection,
        false if response.hovered() => palette.control_hovered,
        false => palette.control,
    };
    let outline = if is_compared || response.has_focus() { palette.link } else { fill };
    ui.painter().rect(rect, 5.0, fill, (1.0, outline), StrokeKind::Inside);
    let state = match run.report().findings.first().map(|finding| finding.severity) {
        _ if run.has_programs() => palette.link,
        Some(severity) if severity < Severity::Note => palette.severity(severity),
        _ => palette.green,
    };
    ui.painter().circle_filled(rect.left_center() + vec2(11.0, 0.0), 3.0, state);
    let name_left = 26.0 + counted.size().x;
    ui.painter().galley(rect.left_center() + vec2(20.0, -counted.size().y / 2.0), counted, ink);
    ui.painter().galley(rect.left_center() + vec2(name_left, -name.size().y / 2.0), name, ink);

    let corner = Rect::from_min_max(rect.right_top() - vec2(22.0, 0.0), rect.max);
    let options =
        named(ui.interact(corner, response.id.with("menu"), Sense::click()), &format!("Menu for run {number}"));
    Icon::Down.paint(
        ui,
        corner.center(),
        if options.hovered() || options.has_focus() { palette.text } else { palette.faint },
    );
    Popup::menu(&options).show(|ui| menu(ui, panel, run));
    let last_shown = Id::unique("tab last shown");
    if is_shown && ui.data(|data| data.get_temp(last_shown)) != Some(run.id()) {
        ui.data_mut(|data| data.insert_temp(last_shown, run.id()));
        response.scroll_to_me(None);
    }
    if response.double_clicked() {
        ui.data_mut(|data| data.insert_temp(typed_name(run), run.name().to_owned()));
    } else if response.clicked() {
        panel.send(Command::ShowRun(run.id()));
    }
    response.context_menu(|ui| menu(ui, panel, run));
    response.on_hover_ui(|ui| {
        ui.label(strong(prose(run.name())));
        ui.label(prose(&run.result()));
        if is_compared {
            ui.colored_label(palette.link, "The shown run is compared with this one.");
        }
    });
}

fn rename(ui: &mut Ui, panel: &mut Context<'_>, run: &KeptRun, mut text: String) {
    let field = text_field(ui, "Name of the run", &mut text, "a name", 180.0);
    if !field.lost_focus() {
        if !field.has_focus() {
            field.request_focus();
        }
        ui.data_mut(|data| data.insert_temp(typed_name(run), text));
    } else if !ui.input(|input| input.key_pressed(Key::Escape)) {
        panel.send(Command::RenameRun(run.id(), text));
    }
}

fn menu(ui: &mut Ui, panel: &mut Context<'_>, run: &KeptRun) {
    let document = panel.document;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    if document.comparison().is_some_and(|other| other.id() == run.id()) {
        panel.button(ui, Button::new("Stop comparing"), Action::StopComparing);
    } else if run.id() == document.shown().id() {
        comparisons(ui, panel);
    } else if ui.button("Compare with this").clicked() {
        panel.send(Command::CompareWith(run.id()));
    }
    ui.separator();
    if ui.button("Rename").clicked() {
        ui.data_mut(|data| data.insert_temp(typed_name(run), run.name().to_owned()));
    }
    let remove = ui.add_enabled(document.runs.can_remove(run), Button::new("Remove"));
    if remove.on_disabled_hover_text("The last run stays, and so does one that is still live").clicked() {
        panel.send(Command::RemoveRun(run.id()));
    }
}

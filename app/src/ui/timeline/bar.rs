//! The controls above the lanes.

use egui::{Button, Ui};

use crate::timeline::{LaneTree, SortBy};
use crate::trace::{Axis, Traits};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::widgets::{choice, faint, text_field};

pub(super) fn controls(ui: &mut Ui, panel: &mut Context<'_>, tree: &LaneTree) {
    let document = panel.document;
    let (view, traits, is_wide) = (&document.view, document.trace().traits(), ui.available_width() > 700.0);
    ui.horizontal_wrapped(|ui| {
        ui.add_space(12.0);
        if is_wide {
            faint(ui, "Axis");
        }
        ui.spacing_mut().item_spacing.x = 2.0;
        axes(ui, panel);
        ui.add_space(8.0);
        if traits.contains(Traits::WALL | Traits::GRANTS) {
            let is_on = view.critical_path && view.axis == Axis::Wall;
            let switch =
                choice(ui, is_on, "Critical path").on_hover_text("Dim the work that the run did not wait for   C");
            if switch.clicked() {
                panel.send(Command::adjust(move |view| view.critical_path = !is_on));
                if view.axis != Axis::Wall {
                    panel.send(Command::SetAxis(Axis::Wall));
                }
            }
        }
        panel.button(ui, Button::new("Fit"), Action::Fit);
        if let Some(viewport) = view.range_viewport(document.trace())
            && ui.button("Fit the range").on_hover_text("Zoom to the selected range   Z").clicked()
        {
            panel.send(Command::Zoom(viewport));
        }
        panel.button(ui, Button::new("Follow").selected(document.follows), Action::Follow);
        ui.add_space(8.0);
        let is_arranged = view.lanes.sort != SortBy::OwnOrder || !view.notes.hidden_lanes.is_empty();
        let button = Button::new("Lanes ▼").selected(is_arranged);
        egui::containers::menu::MenuButton::from_button(button).ui(ui, |ui| lanes_menu(ui, panel, tree));
        ui.add_space(4.0);
        let (mut filter, width) =
            (view.lanes.filter.clone(), (ui.available_size_before_wrap().x - 12.0).clamp(72.0, 150.0));
        if text_field(
            ui,
            "Filter the lanes",
            &mut filter,
            if width > 96.0 { "Filter lanes…" } else { "Filter…" },
            width,
        )
        .changed()
        {
            panel.send(Command::adjust(|view| view.lanes.filter = filter));
        }
    });
}

fn axes(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    for (axis, name, meaning) in [
        (Axis::Simulated, "Simulated", "The master clock's time: phases have width, and work has none"),
        (Axis::Wall, "Wall", "How long things really took: this is where a race is seen"),
        (Axis::Steps, "Steps", "Every record gets room, so that their order shows"),
    ] {
        let is_known = axis != Axis::Wall || document.trace().traits().contains(Traits::WALL);
        let button = ui.add_enabled(is_known, Button::new(name).selected(axis == document.view.axis));
        if button.on_hover_text(meaning).on_disabled_hover_text("This log has no wall time").clicked()
            && axis != document.view.axis
        {
            panel.send(Command::SetAxis(axis));
        }
    }
}

fn lanes_menu(ui: &mut Ui, panel: &mut Context<'_>, tree: &LaneTree) {
    let (view, report) = (&panel.document.view, panel.document.report());
    faint(ui, "Sort by");
    for sort in SortBy::ALL {
        let has_figure = report.participants.iter().any(|totals| sort.figure(totals).is_some_and(|figure| figure > 0));
        if (has_figure || matches!(sort, SortBy::OwnOrder | SortBy::Name))
            && ui.radio(view.lanes.sort == sort, sort.label()).clicked()
        {
            panel.send(Command::adjust(move |view| view.lanes.sort = sort));
        }
    }
    if tree.groups().next().is_some() {
        ui.separator();
        if ui.button("Collapse all groups").clicked() {
            let all = tree.groups().map(|group| group.path.clone()).collect();
            panel.send(Command::adjust(|view| view.lanes.collapsed = all));
        }
        if ui.button("Expand all groups").clicked() {
            panel.send(Command::adjust(|view| view.lanes.collapsed.clear()));
        }
    }
    if let hidden @ 1.. = view.notes.hidden_lanes.len() {
        ui.separator();
        panel.button(ui, Button::new(format!("Show {hidden} hidden")), Action::ShowAllLanes);
    }
}

//! The controls for how the lanes are seen: over their right end, and in the corner above their names.

use egui::{Align, Button, Layout, Popup, Rect, Ui, UiBuilder};

use crate::timeline::{LaneTree, PlotKind, SortBy, Track};
use crate::trace::{Axis, Kind, Lane, Traits};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::controls::{Icon, Joint, Tool, joined};
use crate::ui::panels::Context;
use crate::ui::widgets::{faint, text_field};
use crate::words::printable;

/// Laid out from the right.
pub fn view_controls(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    let (document, view) = (panel.document, &panel.document.view);
    ui.spacing_mut().item_spacing.x = 6.0;
    plots(ui, panel);
    if is_wide {
        let shows_path = view.critical_path && view.axis == Axis::Wall;
        panel.button(ui, Tool::new("Critical path", 88.0).on(shows_path), Action::CriticalPath);
        panel.button(ui, Tool::new("Follow", 54.0).on(document.follows), Action::Follow);
    }
    match view.range {
        Some(_) => panel.button(ui, Tool::new("Fit the range", 36.0).label("Fit").on(true), Action::ZoomToRange),
        None => panel.button(ui, Tool::new("Fit", 36.0), Action::Fit),
    };
    joined(ui, |ui| axes(ui, panel));
}

fn axes(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    for (axis, name, width, joint, meaning) in [
        (Axis::Steps, "Steps", 50.0, Joint::Last, "Every record gets room, so that their order shows"),
        (Axis::Wall, "Wall", 42.0, Joint::Middle, "How long things really took: this is where a race is seen"),
        (
            Axis::Simulated,
            "Simulated",
            74.0,
            Joint::First,
            "The master clock's time: phases have width, and work has none",
        ),
    ] {
        let is_known = axis != Axis::Wall || document.trace().traits().contains(Traits::WALL);
        let button = ui.add_enabled(is_known, Tool::new(name, width).joint(joint).on(axis == document.view.axis));
        if button.on_hover_text(meaning).on_disabled_hover_text("This log has no wall time").clicked()
            && axis != document.view.axis
        {
            panel.send(Command::SetAxis(axis));
        }
    }
}

fn plots(ui: &mut Ui, panel: &mut Context<'_>) {
    let (trace, report) = (panel.document.trace(), panel.document.report());
    let has_any = PlotKind::offered_for(trace, report).next().is_some() || trace.kinds().has(Kind::Value);
    let tool = ui.add_enabled(has_any, Tool::new("Plots", 60.0).icon(Icon::Down));
    Popup::menu(&tool).show(|ui| {
        for kind in PlotKind::offered_for(trace, report) {
            track_switch(ui, panel, kind.into(), kind.name());
        }
        values(ui, panel, "A value", |_| true);
        ui.separator();
        faint(ui, "A lane's own menu plots it alone.");
    });
    tool.on_disabled_hover_text("Without wall time or extensions there is nothing to plot");
}

/// A menu of the numbers that some lanes write or read, if there are any.
pub(super) fn values(ui: &mut Ui, panel: &mut Context<'_>, title: &str, is_wanted: impl Fn(Lane) -> bool) {
    let (names, workings) = (&panel.document.trace().names, super::Workings::of(ui.ctx(), panel.document));
    let all = workings.study.iter().flat_map(|study| study.statistics.named_values());
    let values: Vec<_> = all.filter(|(lane, _)| is_wanted(*lane)).collect();
    if values.is_empty() {
        return;
    }
    ui.menu_button(title, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let height = ui.spacing().interact_size.y;
        egui::ScrollArea::vertical().max_height(320.0).show_rows(ui, height, values.len(), |ui, rows| {
            for (lane, name) in &values[rows] {
                let track = Track::of_value(names.lane(*lane), names.word(*name));
                let label = printable(&track.title());
                track_switch(ui, panel, track, &label);
            }
        });
    });
}

pub(super) fn track_switch(ui: &mut Ui, panel: &mut Context<'_>, track: Track, label: &str) {
    let document = panel.document;
    let is_shown = document.tracks().contains(&track);
    if ui.checkbox(&mut { is_shown }, label).on_hover_text(track.kind.meaning()).clicked() {
        panel.send(if is_shown { Command::CloseTrack(track) } else { Command::AddTrack(track) });
    }
}

pub(super) fn corner(ui: &mut Ui, panel: &mut Context<'_>, tree: &LaneTree, rect: Rect) {
    let view = &panel.document.view;
    let layout = Layout::left_to_right(Align::Center);
    let ui =
        &mut ui.new_child(UiBuilder::new().id_salt("corner").max_rect(rect.shrink2([8.0, 0.0].into())).layout(layout));
    ui.spacing_mut().item_spacing.x = 3.0;
    let (mut filter, width) = (view.lanes.filter.clone(), ui.available_width() - 26.0);
    if text_field(ui, "Filter the lanes", &mut filter, "Filter lanes…", width).changed() {
        panel.send(Command::adjust(|view| view.lanes.filter = filter));
    }
    let is_arranged = view.lanes.sort != SortBy::OwnOrder || !view.notes.hidden_lanes.is_empty();
    let tool = ui.add(Tool::new("Arrange the lanes", 22.0).label("").icon(Icon::Down).on(is_arranged));
    Popup::menu(&tool).show(|ui| lanes_menu(ui, panel, tree));
    tool.on_hover_text("Sort the lanes, fold their groups, or show hidden ones");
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
        for (label, is_open) in [("Collapse all groups", false), ("Expand all groups", true)] {
            if ui.button(label).clicked() {
                let groups: Vec<_> = tree.groups().cloned().collect();
                panel.send(Command::adjust(move |view| {
                    view.lanes.collapsed.clear();
                    groups.iter().for_each(|group| view.lanes.set_open(group, is_open));
                }));
            }
        }
    }
    if let hidden @ 1.. = view.notes.hidden_lanes.len() {
        ui.separator();
        panel.button(ui, Button::new(format!("Show {hidden} hidden")), Action::ShowAllLanes);
    }
}

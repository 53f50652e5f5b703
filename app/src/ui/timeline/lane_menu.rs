//! What can be done to one lane.

use egui::{Button, Ui};

use crate::analysis::Breakpoint;
use crate::scenario::Change;
use crate::timeline::{Entry, LaneTree, SortBy, Track};
use crate::trace::Lane;
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::widgets::faint;

/// `None` for a lane that strict timing makes no difference to.
pub(super) fn strictness(panel: &Context<'_>, lane: Lane) -> Option<bool> {
    let scenario = panel.document.scenario().filter(|scenario| scenario.can_sync(lane))?;
    Some(panel.settings.strict_for(panel.document.trace().names.lane(lane)).unwrap_or(scenario.is_strict(lane)))
}

pub(super) fn flip_strict(name: &str, is_strict: bool) -> Command {
    Command::Change(Change::Strict { who: Some(name.to_owned()), on: Some(!is_strict) })
}

/// Puts `lane` where `onto` is. Any sorting becomes the lanes' own order first.
pub(super) fn move_lane(panel: &mut Context<'_>, tree: &LaneTree, lane: Lane, onto: Lane) {
    let (view, names) = (&panel.document.view, &panel.document.trace().names);
    let mut order = Vec::new();
    for entry in &tree.entries {
        match entry {
            Entry::Lane { lane, .. } => order.push(*lane),
            Entry::Group(group) if group.is_collapsed => order.extend(&group.members),
            Entry::Group(_) | Entry::Track(_) => {}
        }
    }
    if view.lanes.sort == SortBy::OwnOrder {
        order = view.notes.shown_lanes(names);
    }
    let index_of = |wanted: Lane| order.iter().position(|lane| *lane == wanted);
    let (Some(from), Some(to)) = (index_of(lane), index_of(onto)) else { return };
    order.remove(from);
    order.insert(to, lane);
    // Lanes that are in their own order at the end need not be listed.
    let listed = order.windows(2).rposition(|pair| pair[0] > pair[1]).map_or(0, |index| index + 1);
    let order = order[..listed].iter().map(|lane| names.lane(*lane).to_owned()).collect();
    panel.send(Command::annotate(|notes| notes.lane_order = order));
    panel.send(Command::adjust(|view| view.lanes.sort = SortBy::OwnOrder));
}

pub(super) fn lane_menu(ui: &mut Ui, panel: &mut Context<'_>, tree: &LaneTree, lane: Lane) {
    let document = panel.document;
    let name = document.trace().names.lane(lane).to_owned();
    if let Some(is_strict) = strictness(panel, lane)
        && ui.checkbox(&mut { is_strict }, "Strict").clicked()
    {
        panel.send(flip_strict(&name, is_strict));
    }
    injections(ui, panel, lane, &name);
    for track in Track::offered_for(lane, document.trace()) {
        let label = format!("Plot its {}", track.kind.name().to_lowercase());
        super::bar::track_switch(ui, panel, track, &label);
    }
    super::bar::values(ui, panel, "Plot a value", |of| of == lane);
    let is_pinned = document.view.lanes.pinned.contains(&name);
    if ui.button(if is_pinned { "Unpin" } else { "Pin" }).clicked() {
        let name = name.clone();
        panel.send(Command::adjust(move |view| {
            if is_pinned { view.lanes.pinned.retain(|pinned| *pinned != name) } else { view.lanes.pinned.push(name) }
        }));
    }
    let shown: Vec<Lane> = tree.lanes().collect();
    let index = shown.iter().position(|other| *other == lane).unwrap_or(0);
    for (label, to) in [("Move to the top", 0), ("Move up", index.saturating_sub(1)), ("Move down", index + 1)] {
        if ui.add_enabled(to != index && to < shown.len(), Button::new(label)).clicked() {
            move_lane(panel, tree, lane, shown[to]);
        }
    }
    let label = if document.source().is_a_command() { "Break before its steps" } else { "Break on its records" };
    if ui.button(label).clicked() {
        let breakpoint = Breakpoint::Participant(name.clone());
        panel.send(Command::annotate(|notes| notes.breakpoints.push((breakpoint, true))));
    }
    if ui.button("Hide").clicked() {
        panel.send(Command::annotate(|notes| notes.hidden_lanes.push(name)));
    }
}

fn injections(ui: &mut Ui, panel: &mut Context<'_>, lane: Lane, name: &str) {
    let document = panel.document;
    let events = document.scenario().map(|scenario| scenario.events_of(lane)).unwrap_or_default();
    if events.is_empty() {
        return;
    }
    egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
        for event in events.into_iter().take(200) {
            if ui.add_enabled(document.takes_inputs(), Button::new(format!("Inject {event}"))).clicked() {
                panel.send(Command::Inject { who: name.to_owned(), event: event.to_owned() });
            }
        }
    });
    if !document.takes_inputs() {
        faint(ui, "Move the cursor into the run to inject.");
    }
    ui.separator();
}

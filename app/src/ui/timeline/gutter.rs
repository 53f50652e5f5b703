//! A lane's name, its state, its strict switch and its menu.

use egui::{Button, FontId, Rect, RichText, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use super::paint::truncated;
use crate::analysis::{Breakpoint, standing_at};
use crate::scenario::Change;
use crate::timeline::Row;
use crate::trace::{Activity, Lane};
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{faint, named};
use crate::words::printable;

pub(super) fn lane_label(ui: &mut Ui, panel: &mut Context<'_>, row: Row, gutter: Rect) {
    let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
    let (name, painter) = (trace.names.lane(row.lane), ui.painter_at(gutter));
    let rect = Rect::from_x_y_ranges(gutter.x_range(), row.extent);
    painter.hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.rule));
    painter.rect_filled(
        Rect::from_x_y_ranges(
            rect.left() + 8.0..=rect.left() + 12.0,
            row.extent.shrink(if row.is_compact { 4.0 } else { 7.0 }),
        ),
        2.0,
        palette.lane(row.lane),
    );
    let top = if row.is_compact {
        rect.top() + 4.0
    } else {
        (rect.top() + 8.0).min(row.ghost_top.unwrap_or(rect.bottom()) - 36.0)
    };
    let left = rect.left() + 19.0;
    painter.galley(
        pos2(left, top),
        truncated(&painter, &printable(name), bold(12.0), palette.text, rect.right() - left - 24.0),
        palette.text,
    );
    if !row.is_compact {
        let standing = standing_at(trace, row.lane, document.cursor());
        let color = if standing.activity == Activity::Hung { palette.red } else { palette.faint };
        painter.galley(
            pos2(left, top + 16.0),
            truncated(&painter, &standing.text, FontId::proportional(11.0), color, rect.right() - left - 4.0),
            color,
        );
    }
    if let Some(ghost_top) = row.ghost_top {
        painter.galley(
            pos2(left, ghost_top + 1.0),
            truncated(&painter, "ghost", FontId::proportional(10.0), palette.faint.gamma_multiply(0.7), 60.0),
            palette.faint,
        );
    }
    let hover = ui.interact(rect.intersect(gutter), ui.scope_id().with(("lane", row.lane)), egui::Sense::hover());
    hover.widget_info(|| WidgetInfo::labeled(egui::accesskit::Role::RowHeader, true, format!("Lane {name}")));
    hover.on_hover_ui(|ui| {
        drop(ui.label(format!(
            "{name}{}",
            trace.names.role(row.lane).map(|role| format!(" ({role:?})")).unwrap_or_default()
        )))
    });

    let mut child = |at: Rect, salt: &str| {
        let mut child = ui.new_child(UiBuilder::new().id_salt((salt, row.lane)).max_rect(at));
        child.set_clip_rect(gutter);
        child.spacing_mut().button_padding = vec2(4.0, 0.0);
        child.spacing_mut().interact_size = vec2(16.0, 16.0);
        child
    };
    let is_strict = document
        .scenario()
        .filter(|scenario| scenario.can_sync(row.lane))
        .map(|scenario| panel.settings.strict_for(name).unwrap_or(scenario.is_strict(row.lane)));
    let button = Button::new(RichText::new("…").color(palette.faint)).frame_when_inactive(false);
    let mut corner = child(Rect::from_min_size(pos2(rect.right() - 24.0, top), vec2(22.0, 16.0)), "menu");
    named(
        egui::containers::menu::MenuButton::from_button(button)
            .ui(&mut corner, |ui| menu(ui, panel, row.lane, is_strict))
            .0,
        &format!("Menu for {name}"),
    );
    if let Some(is_strict) =
        is_strict.filter(|_| !row.is_compact && row.ghost_top.unwrap_or(rect.bottom()) - top > 54.0)
    {
        let switch = child(Rect::from_min_size(pos2(left, top + 35.0), vec2(70.0, 16.0)), "strict")
            .checkbox(&mut { is_strict }, RichText::new("strict").small().color(palette.faint));
        if named(switch, &format!("Strict timing for {name}")).clicked() {
            panel.send(flip_strict(name, is_strict));
        }
    }
}

fn flip_strict(name: &str, is_strict: bool) -> Command {
    Command::Change(Change::Strict { who: Some(name.to_owned()), on: Some(!is_strict) })
}

fn menu(ui: &mut Ui, panel: &mut Context<'_>, lane: Lane, is_strict: Option<bool>) {
    let (document, names) = (panel.document, &panel.document.trace().names);
    let name = names.lane(lane).to_owned();
    if let Some(is_strict) = is_strict.filter(|is_strict| ui.checkbox(&mut { *is_strict }, "Strict").clicked()) {
        panel.send(flip_strict(&name, is_strict));
    }
    let events = document.scenario().map(|scenario| scenario.events_of(lane)).unwrap_or_default();
    if !events.is_empty() {
        egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
            for event in events.into_iter().take(200).filter(|event| {
                ui.add_enabled(document.takes_inputs(), Button::new(format!("Inject {event}"))).clicked()
            }) {
                panel.send(Command::Inject { who: name.clone(), event: event.to_owned() });
            }
        });
        if !document.takes_inputs() {
            faint(ui, "Move the cursor into the run to inject.");
        }
        ui.separator();
    }
    let shown = document.view.notes.shown_lanes(names);
    let index = shown.iter().position(|other| *other == lane).unwrap_or(0);
    for (label, to) in [("Move to the top", Some(0)), ("Move up", index.checked_sub(1)), ("Move down", Some(index + 1))]
    {
        let to = to.filter(|to| *to != index && *to < shown.len());
        if let (true, Some(to)) = (ui.add_enabled(to.is_some(), Button::new(label)).clicked(), to) {
            let mut order: Vec<String> = shown
                [..=index.max(to).max(document.view.notes.lane_order.len().min(shown.len() - 1))]
                .iter()
                .map(|lane| names.lane(*lane).to_owned())
                .collect();
            let moved = order.remove(index);
            order.insert(to, moved);
            panel.send(Command::annotate(|notes| notes.lane_order = order));
        }
    }
    if ui.button("Break on its records").clicked() {
        let breakpoint = Breakpoint::Participant(name.clone());
        panel.send(Command::annotate(|notes| notes.breakpoints.push((breakpoint, true))));
    }
    if ui.button("Hide").clicked() {
        panel.send(Command::annotate(|notes| notes.hidden_lanes.push(name)));
    }
}

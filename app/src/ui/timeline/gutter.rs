//! The column of names: each lane with its state and its strict switch, and each group's heading.

use egui::accesskit::Role;
use egui::{
    Button, Color32, FontId, Pos2, Rangef, Rect, Response, RichText, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2,
};

use super::Workings;
use super::lane_menu::{flip_strict, lane_menu, move_lane, strictness};
use super::paint::{shortened_name, swatch, truncated};
use crate::analysis::{Finding, FindingKind, Report, Severity, own_time_at};
use crate::timeline::{Group, Row, Rows, Slot, text_width};
use crate::trace::{Axis, Lane, Outcome};
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{named, triangle};
use crate::words::{grouped, printable};

const INDENT: f32 = 8.0;
const LINE: f32 = 15.0;

pub(super) fn labels(ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings, rows: &Rows, gutter: Rect) {
    let mut ui =
        ui.new_child(UiBuilder::new().id_salt(("gutter", gutter.top() < rows.pinned_bottom())).max_rect(gutter));
    ui.shrink_clip_rect(gutter);
    ui.spacing_mut().button_padding = vec2(4.0, 0.0);
    ui.spacing_mut().interact_size = vec2(16.0, 16.0);
    for slot in rows.slots(gutter.y_range()) {
        let bottom = slot.extent().max;
        match slot {
            Slot::Lane(row) => {
                let response = lane_label(&mut ui, panel, workings, rows, row);
                drag(&ui, panel, &response, rows, row.lane);
            }
            Slot::Group(group, extent) => heading(&ui, panel, group, extent),
            Slot::Track(..) => {}
        }
        ui.painter().hline(gutter.x_range(), bottom - 0.5, (1.0, palette(&ui).rule));
    }
}

fn line(ui: &Ui, at: Pos2, right: f32, text: &str, font: FontId, color: Color32) {
    ui.painter().galley(at, truncated(ui.painter(), &printable(text), font, color, right - at.x), color);
}

fn heading(ui: &Ui, panel: &mut Context<'_>, group: &Group, extent: Rangef) {
    let (palette, rect) = (palette(ui), Rect::from_x_y_ranges(ui.clip_rect().x_range(), extent));
    let response = ui.interact(rect.intersect(ui.clip_rect()), ui.scope_id().with(&group.path), Sense::click());
    let name = format!("Group {}", group.name());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, !group.is_collapsed, &name));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 0.0, palette.control);
    } else if !group.is_collapsed {
        ui.painter().rect_filled(rect, 0.0, palette.grid);
    }
    let tip = pos2(rect.left() + 12.0 + INDENT * group.depth as f32, extent.center());
    triangle(ui, tip, group.is_collapsed);
    let count = format!("× {}", grouped(group.members.len() as u64));
    let small = FontId::proportional(11.0);
    let counted = ui.painter().text(
        rect.right_center() - vec2(6.0, 0.0),
        egui::Align2::RIGHT_CENTER,
        count,
        small,
        palette.faint,
    );
    line(ui, tip + vec2(9.0, -7.5), counted.left() - 4.0, group.name(), bold(12.0), palette.text);
    if response.clicked() {
        let group = group.clone();
        panel.send(Command::adjust(move |view| view.lanes.set_open(&group, group.is_collapsed)));
    }
}

fn lane_label(ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings, rows: &Rows, row: Row) -> Response {
    let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
    let (name, rect) = (trace.names.lane(row.lane), Rect::from_x_y_ranges(ui.clip_rect().x_range(), row.extent));
    let response =
        ui.interact(rect.intersect(ui.clip_rect()), ui.scope_id().with(("lane", row.lane)), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::RowHeader, true, format!("Lane {name}")));
    let finding = blame_on(document.report(), name, row.is_compact);
    let ink = finding.map_or(palette.text, |finding| palette.severity(finding.severity));
    if finding.is_some() && row.is_compact {
        ui.painter().rect_filled(rect, 0.0, ink.gamma_multiply(0.16));
    }
    let edge = rect.left() + 8.0 + INDENT * row.depth as f32;
    let height = row.extent.shrink(if row.is_compact { 4.0 } else { 7.0 });
    swatch(ui, Rect::from_x_y_ranges(edge..=edge + 4.0, height), row.lane);

    let bottom = row.ghost_top.unwrap_or(rect.bottom());
    let top = if row.is_compact { rect.top().midpoint(bottom) - 7.5 } else { (rect.top() + 8.0).min(bottom - 35.0) };
    let (left, small, mut y) = (edge + 11.0, FontId::proportional(11.0), top + LINE + 1.0);
    let shown = shortened_name(ui.painter(), &printable(name), bold(12.5), ink, rect.right() - 24.0 - left);
    let name_end = left + shown.size().x;
    ui.painter().galley(pos2(left, top), shown, ink);
    let state_at = pos2(rect.right() - 26.0 - text_width("working"), top + 1.0);
    if row.is_compact && workings.requests.standing(row.lane).activity.holds_the_clock() && name_end + 4.0 < state_at.x
    {
        let (text, color) = match document.is_hung(row.lane, workings.requests.standing(row.lane)) {
            true => ("hung", palette.red),
            false => ("working", palette.faint),
        };
        line(ui, state_at, rect.right(), text, small.clone(), color);
    }
    if !row.is_compact {
        let is_hung = document.is_hung(row.lane, workings.requests.standing(row.lane));
        let own_time =
            own_time_at(trace, row.lane, document.cursor()).map(|time| (format!("own time {time}"), palette.faint));
        let state = match is_hung {
            true => ("hung".to_owned(), palette.red),
            false => (state_of(panel, workings, row.lane, rect.right() - left), palette.faint),
        };
        for (text, color) in [state].into_iter().chain(own_time) {
            if y + LINE - 2.0 <= bottom {
                line(ui, pos2(left, y), rect.right() - 3.0, &text, small.clone(), color);
                y += LINE;
            }
        }
    }
    if let (Some(ghost_top), Some(other)) = (row.ghost_top, document.comparison()) {
        let color = palette.faint.gamma_multiply(0.8);
        line(ui, pos2(left, ghost_top + 2.0), rect.right() - 3.0, other.name(), FontId::proportional(10.0), color);
    }

    let mut child = |at: Rect, salt: &str| ui.new_child(UiBuilder::new().id_salt((salt, row.lane)).max_rect(at));
    let button = Button::new(RichText::new("…").color(palette.faint)).frame_when_inactive(false);
    let mut corner = child(Rect::from_min_size(pos2(rect.right() - 24.0, top), vec2(22.0, 16.0)), "menu");
    let menu = egui::containers::menu::MenuButton::from_button(button)
        .ui(&mut corner, |ui| lane_menu(ui, panel, rows.tree(), row.lane));
    named(menu.0, &format!("Menu for {name}"));
    if let Some(is_strict) = strictness(panel, row.lane)
        && !row.is_compact
        && y + 20.0 < bottom
    {
        let switch = child(Rect::from_min_size(pos2(left, y + 3.0), vec2(70.0, 16.0)), "strict")
            .checkbox(&mut { is_strict }, RichText::new("strict").small().color(palette.faint));
        if named(switch, &format!("Strict timing for {name}")).clicked() {
            panel.send(flip_strict(name, is_strict));
        }
    }
    response.context_menu(|ui| lane_menu(ui, panel, rows.tree(), row.lane));
    response.on_hover_ui(|ui| {
        let role = trace.names.role(row.lane).map(|role| format!(" ({role:?})")).unwrap_or_default();
        ui.label(printable(&format!("{name}{role}: {}", workings.requests.words_for(trace, row.lane))));
        if let Some(finding) = finding {
            ui.colored_label(palette.severity(finding.severity), printable(&finding.title));
        }
    })
}

/// The gravest fault that names a lane first. Among many lanes, the bottleneck is worth pointing out too.
fn blame_on<'a>(report: &'a Report, lane: &str, is_among_many: bool) -> Option<&'a Finding> {
    let counts = |one: &&Finding| one.severity < Severity::Note || is_among_many && one.kind == FindingKind::Bottleneck;
    report.findings.iter().take(64).filter(counts).find(|one| one.who.first().is_some_and(|who| who == lane))
}

/// What it is doing; or once it has left, on the wall axis, what its steps cost.
fn state_of(panel: &Context<'_>, workings: &Workings, lane: Lane, room: f32) -> String {
    let (document, trace) = (panel.document, panel.document.trace());
    let words = workings.requests.words_for(trace, lane);
    let standing = workings.requests.standing(lane);
    let has_died = standing.since.is_some_and(|pos| trace.get(pos).is_notable());
    let is_done = !standing.activity.holds_the_clock()
        && !has_died
        && trace.outcome() != Outcome::Stalled
        && document.cursor() + 1 == trace.len()
        && !document.can_grow();
    match workings.study.as_ref().and_then(|study| study.statistics.habit(lane)) {
        _ if let Some(time) = document.held_at(lane) => format!("held at {time}"),
        Some(habit) if is_done && document.view.axis == Axis::Wall && habit.median.0 > 0 => {
            format!("median step {}", habit.median)
        }
        _ if let Some(time) = standing.requested
            && text_width(&words) > room =>
        {
            format!("until {time}")
        }
        _ => words,
    }
}

/// A line shows where the lane would go.
fn drag(ui: &Ui, panel: &mut Context<'_>, response: &Response, rows: &Rows, lane: Lane) {
    let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged() || response.drag_stopped())
    else {
        return;
    };
    ui.ctx().set_cursor_icon(egui::CursorIcon::Grabbing);
    let distance = |row: &Row| (row.extent.center() - pointer.y).abs();
    let Some(onto) = rows.within(ui.clip_rect().y_range()).min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
        return;
    };
    let is_upwards = rows.of(lane).is_some_and(|own| own.extent.min > onto.extent.min);
    if onto.lane == lane {
        return;
    }
    let y = if is_upwards { onto.extent.min + 1.0 } else { onto.extent.max - 1.0 };
    ui.painter().hline(ui.clip_rect().x_range(), y, (2.0, palette(ui).link));
    if response.drag_stopped() {
        move_lane(panel, rows.tree(), lane, onto.lane);
    }
}

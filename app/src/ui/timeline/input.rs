//! The pointer on the timeline and the plots: zooming, panning, scrolling and measuring.

use egui::{Align2, FontId, Rect, Response, Sense, Ui, vec2};

use crate::time::Span;
use crate::timeline::Scale;
use crate::trace::{Axis, Trace, Traits};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::widgets::named;
use crate::words::count;

pub fn navigate(ui: &Ui, panel: &mut Context<'_>, response: &Response, scale: &Scale) {
    let (zoom, scroll, is_measuring) =
        ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta().x, input.modifiers.shift));
    if let Some(pointer) = response.hover_pos().filter(|_| zoom != 1.0) {
        panel.send(Command::Zoom(scale.viewport.zoomed(zoom.into(), scale.share_at(pointer.x))));
    }
    let moved = if response.contains_pointer() { scroll } else { 0.0 }
        + if is_measuring { 0.0 } else { response.drag_delta().x };
    if moved != 0.0 {
        panel.send(Command::Pan(scale.viewport.panned(f64::from(-moved / scale.pixels.span()))));
    }
    if response.double_clicked() {
        panel.send(Action::Fit);
    }
}

/// A thin bar at the right of `area`. Returns `top`, moved by any drag and kept in range.
pub fn scrollbar(ui: &mut Ui, name: &str, area: Rect, top: f64, shown: f64, total: f64) -> f64 {
    let most = (total - shown).max(0.0);
    if most == 0.0 {
        return 0.0;
    }
    let track = area.with_min_x(area.right() - 2.0).with_max_x(area.right() + 8.0);
    let length = (track.height() * (shown / total) as f32).max(24.0).min(track.height() - 1.0);
    let response = named(ui.interact(track, ui.scope_id().with(name), Sense::CLICK | Sense::DRAG), name);
    let dragged = response
        .interact_pointer_pos()
        .map(|pointer| f64::from((pointer.y - track.top() - length / 2.0) / (track.height() - length)) * most);
    let top = dragged.unwrap_or(top).clamp(0.0, most);
    let thumb =
        Rect::from_min_size(track.min + vec2(4.0, (top / most) as f32 * (track.height() - length)), vec2(5.0, length));
    ui.painter().with_clip_rect(track).rect_filled(
        thumb,
        2.5,
        if response.hovered() { palette(ui).faint } else { palette(ui).control_hovered },
    );
    top
}

/// A span between two values on the axis in view, in both times.
pub(super) fn show_measure(ui: &mut Ui, trace: &Trace, scale: &Scale, ends: [i64; 2], area: Rect) {
    let (from, to) = (ends[0].min(ends[1]).max(0), ends[0].max(ends[1]).max(0));
    let [first, last] = [from, to].map(|value| trace.place(trace.first_beyond(scale.axis, value).saturating_sub(1)));
    let along = |axis: Axis| Span(if axis == scale.axis { to - from } else { last.on(axis) - first.on(axis) });
    let wall =
        if trace.traits().contains(Traits::WALL) { format!(", {} wall", along(Axis::Wall)) } else { String::new() };
    let text =
        format!("{} simulated{wall}, {}", along(Axis::Simulated), count((last.pos - first.pos) as u64, "record"));

    let (palette, painter) = (palette(ui), ui.painter_at(area));
    let band = Rect::from_x_y_ranges(scale.x(from)..=scale.x(to), area.y_range());
    painter.rect_filled(band, 0.0, palette.link.gamma_multiply(0.15));
    let galley = painter.layout_no_wrap(text.clone(), FontId::proportional(12.0), palette.text);
    let centre = area.x_range().shrink((galley.size().x / 2.0 + 6.0).min(area.width() / 2.0)).clamp(band.center().x);
    let label = Align2::CENTER_TOP.anchor_size(egui::pos2(centre, area.top() + 6.0), galley.size());
    painter.rect_filled(label.expand2(vec2(6.0, 3.0)), 4.0, palette.selection);
    painter.galley(label.min, galley, palette.text);
    ui.interact(label, ui.scope_id().with("measure"), Sense::hover())
        .widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Label, true, &text));
}

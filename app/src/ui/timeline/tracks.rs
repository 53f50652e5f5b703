//! A plot as a row among the lanes, on the same axis and with the same cursor.

use egui::accesskit::Role;
use egui::{FontId, Rect, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};
use egui_plot::{Line, LineStyle, Plot, PlotBounds};

use super::Workings;
use super::paint::truncated;
use crate::analysis::Scope;
use crate::timeline::{Chart, PlotKind, Scale, Style, Track, paint};
use crate::trace::Axis;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::{Context, drift_at_cursor};
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{named, remove_button};
use crate::words::printable;

/// `row` reaches across the names too. Returns the chart, for the pointer to read.
pub(super) fn show(
    ui: &mut Ui,
    panel: &mut Context<'_>,
    workings: &Workings,
    track: &Track,
    scale: &Scale,
    row: Rect,
) -> Chart {
    let (document, palette) = (panel.document, palette(ui));
    let chart = Chart::new(track.clone(), workings.run(document), workings.comparison(document), scale, palette);
    let area = Chart::area_within(Rect::from_x_y_ranges(scale.pixels, row.y_range()));
    let title = printable(&track.title());
    // Arrows between the lanes above and below fade as they pass behind it.
    let ground = Rect::from_x_y_ranges(scale.pixels, row.top()..=row.bottom() - 1.0);
    ui.painter().rect_filled(ground, 0.0, palette.canvas.gamma_multiply(0.7));
    let cursor = scale.x(document.cursor_value());
    if scale.pixels.contains(cursor) {
        ui.painter().vline(cursor, ground.y_range(), (1.2, palette.text.gamma_multiply(0.75)));
    }
    if workings.study.is_some() || !chart.lines.is_empty() {
        paint(ui.painter(), &chart.scene(area, palette));
        named(curves(ui, &chart, track, area), &format!("Plot: {title}"));
    }

    let (left, right) = (row.left() + 19.0, scale.pixels.min - 24.0);
    let name = truncated(ui.painter(), &printable(&chart.name), bold(11.0), palette.faint, right - left);
    ui.painter().galley(pos2(left, row.top() + 4.0), name, palette.faint);
    let value = exactly_at_cursor(document, workings, track)
        .map(|value| chart.value_text(value))
        .or_else(|| chart.value_at(cursor).filter(|_| track.kind != PlotKind::Value));
    if let Some(value) = &value {
        // The grid's labels have the right half.
        let value = truncated(ui.painter(), value, FontId::proportional(11.0), palette.text, (right - left) * 0.6);
        ui.painter().galley(pos2(left, row.top() + 19.0), value, palette.text);
    }
    let label = ui.interact(row.with_max_x(right).intersect(ui.clip_rect()), ui.scope_id().with(track), Sense::hover());
    let reading = value.map_or(title.clone(), |value| format!("{title}: {value}"));
    label.widget_info(|| WidgetInfo::labeled(Role::RowHeader, true, &reading));
    label.on_hover_text(format!("{title}. {}.", track.kind.meaning()));

    let corner = Rect::from_min_size(pos2(right, row.top() + 1.0), vec2(22.0, 16.0));
    let mut corner = ui.new_child(UiBuilder::new().id_salt(("close", track)).max_rect(corner));
    corner.spacing_mut().button_padding = vec2(5.0, 0.0);
    if remove_button(&mut corner, &format!("Close {title}")) {
        panel.send(Command::CloseTrack(track.clone()));
    }
    chart
}

/// Many records may share the cursor's place on the axis, and some of them lie after it.
fn exactly_at_cursor(document: &Document, workings: &Workings, track: &Track) -> Option<f64> {
    let (trace, cursor) = (document.trace(), document.cursor());
    match (track.kind, track.lane.as_ref().and_then(|lane| trace.names.find_lane(lane))) {
        (PlotKind::Drift, Some(lane)) => Some(trace.state_before(lane, cursor + 1).drift.0 as f64),
        (PlotKind::Drift, None) => Some(drift_at_cursor(document).0 as f64).filter(|drift| *drift > 0.0),
        (PlotKind::Value, Some(lane)) => {
            let series =
                workings.study.as_ref()?.statistics.values(lane, trace.names.find_word(track.value.as_ref()?)?)?;
            let last = series.nearest(trace, &Scope { axis: Axis::Steps, range: 0..=cursor as i64 }, true)?.last;
            trace.get(last.pos).data().number()
        }
        _ => None,
    }
}

/// The plot's own units are points on screen, so that it lines up with the lanes exactly.
fn curves(ui: &mut Ui, chart: &Chart, track: &Track, area: Rect) -> egui::Response {
    let bounds = PlotBounds::from_min_max(
        [area.left().into(), (-area.bottom()).into()],
        [area.right().into(), (-area.top()).into()],
    );
    let plot = Plot::new(track).show_axes(false).show_grid(false).show_background(false).show_x(false).show_y(false);
    let plot = plot.show_crosshair(false).min_size(egui::Vec2::splat(8.0)).allow_drag(false).allow_zoom(false);
    let plot = plot.allow_scroll(false).allow_boxed_zoom(false).allow_double_click_reset(false).sense(Sense::hover());
    let has_fill = matches!(track.kind, PlotKind::Drift | PlotKind::Lag | PlotKind::Lateness);
    let floor = -chart.y_of(0.0, area).min(area.bottom());
    let shown = plot.show(&mut ui.new_child(UiBuilder::new().id_salt(track).max_rect(area)), |plot| {
        plot.set_plot_bounds(bounds);
        for (line, points) in chart.curves(area) {
            let points: Vec<[f64; 2]> = points.into_iter().map(|point| [point.x.into(), (-point.y).into()]).collect();
            let curve = Line::new("", points).allow_band(false).color(line.color).allow_hover(false);
            plot.line(match line.style {
                Style::Dashed => curve.width(1.4).style(LineStyle::dashed_dense()),
                _ if has_fill => curve.width(1.7).fill(floor).fill_alpha(0.1),
                _ => curve.width(1.7),
            });
        }
    });
    shown.response
}

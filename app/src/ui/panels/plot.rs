//! The plots under the lanes, on the same axis and with the same cursor.

use egui::{Align2, FontId, Rect, RichText, Sense, Ui, UiBuilder, pos2};
use egui_plot::{Line, LineStyle, Plot, PlotBounds, VLine};

use super::Context;
use super::series::{Series, series};
use crate::time::Span;
use crate::timeline::{Scale, grid_values, round_step, text_width};
use crate::trace::{Kind, Trace, Traits};
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::timeline::{gutter_width, navigate};
use crate::ui::widgets::{choice, named, strong};
use crate::view::PlotKind;

/// Each with its name, its short name, what it needs, and what to say when it has no line.
const PLOTS: [(PlotKind, &str, &str, Traits, &str); 5] = [
    (PlotKind::Extensions, "Extensions", "Drift", Traits::empty(), "No phase has been extended."),
    (PlotKind::Lag, "Real-time lag", "Lag", Traits::MASTER_CLOCK, "The clock has not moved yet."),
    (
        PlotKind::Lateness,
        "Follower lateness",
        "Lateness",
        Traits::REQUESTED_TIMES,
        "No one has been granted later than it asked.",
    ),
    (PlotKind::SimulatedAgainstWall, "Simulated vs wall", "Sim vs wall", Traits::WALL, "No time has passed yet."),
    (PlotKind::Speed, "Speed", "Speed", Traits::WALL, "No wall time has passed yet."),
];

/// Without wall time or extensions there is nothing to plot, and the lanes can use the room.
pub fn has_a_plot(trace: &Trace) -> bool {
    trace.traits().intersects(Traits::WALL | Traits::REQUESTED_TIMES) || trace.kinds().has(Kind::Extend)
}

pub fn plot(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, palette) = (panel.document, palette(ui));
    let (trace, whole) = (document.trace(), ui.available_rect_before_wrap());
    let scale = Scale {
        axis: document.view.axis,
        viewport: document.viewport(),
        pixels: (whole.left() + gutter_width(whole.width())..=whole.right()).into(),
    };
    let (kind, .., when_empty) = PLOTS
        .into_iter()
        .find(|plot| plot.0 == document.view.plot && trace.traits().contains(plot.3))
        .unwrap_or(PLOTS[0]);
    let lines = series(kind, trace, document.report(), &scale);
    let ghosts =
        document.comparison().map(|other| series(kind, other.trace(), other.report(), &scale)).unwrap_or_default();
    let color = |line: &Series| {
        if kind == PlotKind::Extensions && lines.len() <= 1 { palette.amber } else { palette.lane(line.lane) }
    };

    ui.horizontal(|ui| {
        ui.add_space(12.0);
        ui.label(strong("Plot"));
        ui.spacing_mut().item_spacing.x = 2.0;
        for (plot, name, short_name, needs, _) in PLOTS {
            let tab = ui.add_enabled_ui(trace.traits().contains(needs), |ui| {
                named(choice(ui, plot == kind, if whole.width() > 800.0 { name } else { short_name }), name)
            });
            if tab.inner.on_disabled_hover_text("This log does not record what that plot needs").clicked() {
                panel.send(Command::SetPlot(plot));
            }
        }
        let ghost_key = ghosts.first().map(|_| ("- - ghosts".to_owned(), palette.faint));
        for (text, color) in lines.iter().map(|line| (format!("— {}", line.name), color(line))).chain(ghost_key) {
            if text_width(&text) + 14.0 < ui.available_width() {
                ui.add_space(8.0);
                ui.label(RichText::new(text).small().color(color));
            }
        }
    });

    let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let area = Rect::from_x_y_ranges(scale.pixels, area.y_range().shrink(2.0));
    let in_view = lines.iter().chain(&ghosts).flat_map(|line| &line.points).map(|point| point[1]);
    let Some((least, most)) = in_view.map(|y| (y, y)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        ui.painter().text(area.center(), Align2::CENTER_CENTER, when_empty, FontId::proportional(12.0), palette.faint);
        return;
    };
    // Deep into a run, a sum would be a flat line at the top of a plot that began at zero.
    let low = if kind == PlotKind::SimulatedAgainstWall || kind == PlotKind::Extensions && least > 0.8 * most {
        least
    } else {
        0.0
    };
    let height =
        Some(most - low).filter(|height| *height > 0.0).unwrap_or(if kind == PlotKind::Speed { 1.0 } else { 5e7 });
    let bounds =
        PlotBounds::from_min_max([area.left().into(), low - 0.1 * height], [area.right().into(), low + 1.12 * height]);
    let y_of =
        |value: f64| egui::remap(value, bounds.range_y(), f64::from(area.bottom())..=f64::from(area.top())) as f32;
    let step = round_step(height * 1.22 * f64::from(22.0 / area.height().max(22.0))).max(if kind == PlotKind::Speed {
        0.0
    } else {
        1.0
    });
    for value in grid_values(step, low, low + 1.05 * height) {
        let label = if kind == PlotKind::Speed { format!("{}×", value as f32) } else { Span(value as i64).exact() };
        ui.painter().hline(scale.pixels, y_of(value), (1.0, palette.grid));
        ui.painter().text(
            pos2(area.left() - 8.0, y_of(value)),
            Align2::RIGHT_CENTER,
            label,
            FontId::proportional(11.0),
            palette.faint,
        );
    }

    let cursor = f64::from(scale.x(document.cursor_value()));
    let plot = Plot::new("plot")
        .show_axes(false)
        .show_grid(false)
        .show_background(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .min_size(egui::Vec2::splat(8.0));
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_double_click_reset(false);
    let response = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |plot| {
        plot.set_plot_bounds(bounds);
        for ghost in &ghosts {
            plot.line(
                Line::new("", ghost.points.clone())
                    .allow_band(false)
                    .color(palette.faint)
                    .width(1.3)
                    .style(LineStyle::dashed_dense())
                    .allow_hover(false),
            );
        }
        for line in &lines {
            plot.line(
                Line::new("", line.points.clone()).allow_band(false).color(color(line)).width(1.8).allow_hover(false),
            );
        }
        plot.vline(VLine::new("", cursor).color(palette.text).width(1.2).allow_hover(false));
    });
    let response = named(response.response, "The plot");
    navigate(ui, panel, &response, &scale);
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
        panel.send(Command::Scrub(trace.first_beyond(scale.axis, scale.value_at(pointer.x)).saturating_sub(1)));
    }
    if let Some(pointer) = response.hover_pos() {
        let value_of = |line: &Series| {
            line.points.iter().take_while(|point| point[0] <= f64::from(pointer.x)).last().map(|point| point[1])
        };
        let text = |line: &Series| {
            value_of(line).map(|value| {
                if kind == PlotKind::Speed {
                    format!("{}: {value:.3}", line.name)
                } else {
                    format!("{}: {}", line.name, Span(value as i64))
                }
            })
        };
        let readings: Vec<String> = lines.iter().filter_map(text).collect();
        if !readings.is_empty() {
            response.on_hover_text_at_pointer(readings.join("\n"));
        }
    }
}

//! The plots under the lanes, on the same axis and with the same cursor.

use egui::{Rect, RichText, Sense, Ui, UiBuilder};
use egui_plot::{Line, LineStyle, Plot, PlotBounds, VLine};

use super::Context;
use crate::timeline::{Chart, PlotKind, Scale, Style, paint, text_width};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::theme::palette;
use crate::ui::timeline::{Workings, navigate, scale_across};
use crate::ui::widgets::{choice, faint, named};
use crate::words::printable;

/// Without wall time or extensions there is nothing to plot, and the lanes can use the room.
pub fn has_a_plot(document: &Document) -> bool {
    PlotKind::offered_for(document.trace(), document.report()).next().is_some()
}

/// Only its tabs. Returns whether one was chosen.
pub fn folded_plot(ui: &mut Ui, panel: &mut Context<'_>) -> bool {
    tabs(ui, panel, None)
}

pub fn plot(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, palette, workings) = (panel.document, palette(ui), Workings::of(ui.ctx(), panel.document));
    let (trace, scale) = (document.trace(), scale_across(document, ui.available_rect_before_wrap()));
    let Some(kind) = document.view.plot.settled(trace, document.report()) else { return };
    let chart = Chart::new(kind, workings.run(document), workings.comparison(document), &scale, palette);
    tabs(ui, panel, Some(&chart));

    let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let area = Rect::from_x_y_ranges(scale.pixels, area.y_range());
    if chart.lines.is_empty() && workings.study.is_none() {
        ui.place(area, egui::Label::new(RichText::new("Counting…").color(palette.faint)));
        return;
    }
    paint(ui.painter(), &chart.scene(area, palette));
    let response = named(curves(ui, &chart, area, &scale, document.cursor_value()), "The plot");
    navigate(ui, panel, &response, &scale);
    if let Some(pointer) = response.interact_pointer_pos()
        && response.clicked()
    {
        panel.send(Command::Scrub(trace.first_beyond(scale.axis, scale.value_at(pointer.x)).saturating_sub(1)));
    }
    if let Some(readings) = response.hover_pos().map(|pointer| chart.readings(pointer.x))
        && !readings.is_empty()
    {
        response
            .on_hover_text_at_pointer(readings.iter().map(|reading| printable(reading)).collect::<Vec<_>>().join("\n"));
    }
}

fn tabs(ui: &mut Ui, panel: &mut Context<'_>, chart: Option<&Chart>) -> bool {
    let mut is_chosen = false;
    ui.horizontal(|ui| {
        ui.add_space(12.0);
        if ui.available_width() > 690.0 {
            faint(ui, "Plot");
        }
        ui.spacing_mut().item_spacing.x = 2.0;
        for kind in PlotKind::offered_for(panel.document.trace(), panel.document.report()) {
            if choice(ui, chart.is_some_and(|chart| chart.kind == kind), kind.name())
                .on_hover_text(kind.meaning())
                .clicked()
            {
                is_chosen = true;
                panel.send(Command::SetPlot(kind));
            }
        }
        for line in chart.into_iter().flat_map(Chart::legend) {
            let key = format!("{} {}", line.style.sample(), printable(&line.name));
            if text_width(&key) + 14.0 < ui.available_width() {
                ui.add_space(8.0);
                ui.label(RichText::new(key).small().color(line.color));
            }
        }
    });
    is_chosen
}

/// The plot's own units are points on screen, so that it lines up with the lanes exactly.
fn curves(ui: &mut Ui, chart: &Chart, area: Rect, scale: &Scale, cursor: i64) -> egui::Response {
    let bounds = PlotBounds::from_min_max(
        [area.left().into(), (-area.bottom()).into()],
        [area.right().into(), (-area.top()).into()],
    );
    let plot = Plot::new("plot").show_axes(false).show_grid(false).show_background(false).show_x(false).show_y(false);
    let plot = plot.show_crosshair(false).min_size(egui::Vec2::splat(8.0)).allow_drag(false).allow_zoom(false);
    let plot = plot.allow_scroll(false).allow_boxed_zoom(false).allow_double_click_reset(false);
    let ink = palette(ui).text.gamma_multiply(0.8);
    let shown = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |plot| {
        plot.set_plot_bounds(bounds);
        for (line, points) in chart.curves(area) {
            let points: Vec<[f64; 2]> = points.into_iter().map(|point| [point.x.into(), (-point.y).into()]).collect();
            let (style, width) =
                if line.style == Style::Dashed { (LineStyle::dashed_dense(), 1.3) } else { (LineStyle::Solid, 1.7) };
            plot.line(
                Line::new("", points).allow_band(false).color(line.color).width(width).style(style).allow_hover(false),
            );
        }
        plot.vline(VLine::new("", scale.x(cursor)).color(ink).width(1.2).allow_hover(false));
    });
    shown.response
}

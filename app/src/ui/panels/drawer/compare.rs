//! The shown run against another: the outcome, the first difference, the totals, and each participant's change.

use egui::accesskit::Role;
use egui::{Align, Button, Margin, Rangef, Rect, RichText, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use super::statistics::cell;
use crate::analysis::{Measure, Scope};
use crate::timeline::{HistogramScale, LaneChange, paint, span_compared};
use crate::ui::actions::Action;
use crate::ui::document::{Contrast, KeptRun};
use crate::ui::panels::{Context, tabs};
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::{Workings, swatch};
use crate::ui::widgets::{faint, link, prose};
use crate::words::printable;

const ROW: f32 = 22.0;
const TOTALS: f32 = 250.0;

pub(super) fn show(ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings) {
    let document = panel.document;
    let margin = Margin { left: 12, right: 8, top: 0, bottom: 4 };
    ScrollArea::vertical().auto_shrink(false).content_margin(margin).show(ui, |ui| {
        let Some(other) = document.comparison() else {
            faint(ui, "Choose a run to set beside this one. It is drawn under each lane, and in every plot.");
            ui.horizontal_wrapped(|ui| tabs::comparisons(ui, panel));
            return;
        };
        let lead = match document.runs.contrast() {
            Some(contrast) => &contrast.headline,
            None if document.is_playing() => "They are compared at the next pause.",
            None => "Comparing…",
        };
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(RichText::new(prose(lead)).font(bold(13.5))),
            |ui| {
                panel.button(ui, Button::new("Stop comparing"), Action::StopComparing);
                panel.button(ui, Button::new("Swap"), Action::SwapRuns);
            },
        );
        if let Some(contrast) = document.runs.contrast() {
            difference(ui, panel, contrast, other);
            tables(ui, panel, workings, contrast, other);
        }
    });
}

fn difference(ui: &mut Ui, panel: &mut Context<'_>, contrast: &Contrast, other: &KeptRun) {
    let document = panel.document;
    match &contrast.difference {
        Some(difference) => {
            let text = RichText::new(format!("◆ First difference: {}", prose(&difference.text)));
            if link(ui, text.color(palette(ui).link), true).clicked() {
                panel.send(Action::GoToDifference);
            }
        }
        None if document.can_grow() || other.trace().is_unfinished() => drop(ui.label("No difference so far.")),
        None => drop(ui.label("Their simulated behaviour is the same.")),
    }
    contrast.details.iter().for_each(|detail| drop(ui.label(prose(detail))));
    if let Some(until) = contrast.until {
        let hint = if document.can_grow() && !document.is_playing() { " Run on to compare more." } else { "" };
        faint(ui, prose(&format!("{}{hint}", span_compared(until))));
    }
}

/// Side by side where there is room.
fn tables(ui: &mut Ui, panel: &Context<'_>, workings: &Workings, contrast: &Contrast, other: &KeptRun) {
    let mut numbers = [panel.document.shown(), other].map(|run| panel.document.runs.number_of(run));
    numbers.sort_unstable();
    let is_beside = ui.available_width() > TOTALS + 620.0;
    let [totals_height, lanes_height] =
        [contrast.rows.len(), contrast.lanes.len()].map(|rows| if rows == 0 { 0.0 } else { (rows + 1) as f32 * ROW });
    let height = if is_beside { totals_height.max(lanes_height) } else { totals_height + lanes_height };
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    if !contrast.rows.is_empty() {
        totals(ui, area.with_max_x(area.left() + TOTALS), contrast, numbers);
    }
    let rest = if is_beside {
        area.with_min_x(area.left() + TOTALS + 32.0)
    } else {
        area.with_min_y(area.top() + totals_height)
    };
    if !contrast.lanes.is_empty() {
        lanes(ui, panel, workings, rest, contrast, numbers);
    }
}

/// The place of a table's row, which is given a name for screen readers.
fn row_at(ui: &Ui, area: Rect, index: usize, name: String) -> Rect {
    let rect = Rect::from_min_size(area.min + vec2(0.0, index as f32 * ROW), vec2(area.width(), ROW));
    let row = ui.interact(rect, ui.scope_id().with((index, &name)), Sense::hover());
    row.widget_info(|| WidgetInfo::labeled(Role::Row, true, &name));
    ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, palette(ui).rule.gamma_multiply(0.6)));
    rect
}

fn totals(ui: &Ui, area: Rect, contrast: &Contrast, [earlier, later]: [usize; 2]) {
    let (palette, heading) = (palette(ui), ["in all".to_owned(), format!("run {earlier}"), format!("run {later}")]);
    for (index, cells) in [&heading].into_iter().chain(&contrast.rows).enumerate() {
        let rect = row_at(ui, area, index, cells.join(" | "));
        let (y, ink) = (rect.center().y, if index == 0 { palette.faint } else { palette.text });
        cell(ui, Rangef::new(rect.left(), rect.right() - 140.0), y, Align::Min, &printable(&cells[0]), palette.faint);
        for (text, right) in cells[1..].iter().zip([rect.right() - 72.0, rect.right()]) {
            cell(ui, Rangef::new(right - 70.0, right), y, Align::Max, text, ink);
        }
    }
}

fn lanes(ui: &Ui, panel: &Context<'_>, workings: &Workings, area: Rect, contrast: &Contrast, numbers: [usize; 2]) {
    let (document, palette) = (panel.document, palette(ui));
    let columns: Vec<usize> = (0..LaneChange::FIGURES.len())
        .filter(|column| contrast.lanes.iter().any(|lane| lane.figures[*column].is_some()))
        .collect();
    let name = Rangef::new(area.left() + 16.0, area.left() + 120.0);
    let width = ((area.right() - name.max - 160.0) / columns.len().max(1) as f32).clamp(90.0, 140.0);
    let place = |slot: usize| Rangef::new(name.max + slot as f32 * width, name.max + (slot + 1) as f32 * width - 6.0);
    let bars = Rangef::new(name.max + columns.len() as f32 * width + 12.0, area.right());

    let scope = Scope::compared(contrast.until);
    let steps_of = |run: crate::timeline::Plotted<'_>, name: &str| {
        let steps = Measure::Steps(run.trace.names.find_lane(name)?);
        Some(run.study?.statistics.series(steps)?.histogram(run.trace, &scope))
    };
    let other = workings.comparison(document).map(|(other, _)| other);
    let pair = |lane: &LaneChange| [Some(workings.run(document)), other].map(|run| steps_of(run?, &lane.name));
    let histograms: Vec<_> = contrast.lanes.iter().map(pair).collect();
    let scale = HistogramScale::over(histograms.iter().flatten().flatten());

    let title = format!("run {} → run {}", numbers[0], numbers[1]);
    let y = row_at(ui, area, 0, title.clone()).center().y;
    cell(ui, Rangef::new(area.left(), name.max), y, Align::Min, &title, palette.faint);
    for (slot, column) in columns.iter().enumerate() {
        cell(ui, place(slot), y, Align::Max, LaneChange::FIGURES[*column], palette.faint);
    }
    if histograms.iter().any(|[own, _]| own.is_some()) {
        cell(ui, bars, y, Align::Min, &format!("steps, {}", scale.ends()), palette.faint);
    }
    for (index, (change, [own, other])) in contrast.lanes.iter().zip(&histograms).enumerate() {
        let rect = row_at(ui, area, index + 1, change.to_string());
        let (y, lane) = (rect.center().y, document.trace().names.find_lane(&change.name));
        cell(ui, name, y, Align::Min, &printable(&change.name), palette.text);
        for (slot, column) in columns.iter().enumerate() {
            match &change.figures[*column] {
                Some([before, after]) => {
                    cell(ui, place(slot), y, Align::Max, &format!("{before} → {after}"), palette.text)
                }
                None => cell(ui, place(slot), y, Align::Max, "no change", palette.faint),
            };
        }
        let Some(lane) = lane else { continue };
        swatch(ui, Rect::from_center_size(pos2(area.left() + 4.5, y), vec2(9.0, 9.0)), lane);
        if let Some(own) = own.as_ref().filter(|_| bars.span() > 40.0) {
            let area = Rect::from_x_y_ranges(bars, rect.y_range().shrink(3.0));
            paint(ui.painter(), &scale.scene(own, other.as_ref(), area, Measure::Steps(lane), palette));
        }
    }
}

//! Steps, phases and message ages: how many, how long, how they are spread, and the longest as links.

use std::cmp::Reverse;
use std::collections::HashMap;

use egui::accesskit::Role;
use egui::{Align, Align2, Button, Color32, FontId, Rangef, Rect, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::analysis::{Histogram, Measure, Sample, Scope, Spread};
use crate::time::{SimTime, Span};
use crate::timeline::{HistogramScale, Study, figures_of, measure_name, paint};
use crate::trace::Axis;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::panels::inspector::show_step;
use crate::ui::theme::palette;
use crate::ui::timeline::{Workings, scrollbar, shortened_name, swatch, truncated};
use crate::ui::widgets::{choice, clipped, faint};
use crate::words::printable;

const ROW: f32 = 23.0;
const LONGEST: usize = 3;
const LINK: f32 = 132.0;

/// With more participants than this, those with the slowest steps come first.
const IN_OWN_ORDER: usize = 12;

#[derive(Default)]
pub struct StatisticsTable {
    top: f64,
    ignores_range: bool,
    /// The run, and how many records its study covers.
    studied: (u64, usize),
    measures: Vec<Measure>,
    /// For the rows that have been in view.
    spreads: Option<(Scope, HashMap<Measure, Spread>)>,
}

/// Where each column begins, or for figures ends.
struct Columns {
    name: Rangef,
    figures: [f32; 3],
    longest: f32,
    links: usize,
    histogram: Rangef,
}

impl Columns {
    /// Each figure of a comparison has the other run's beside it.
    fn within(area: Rangef, is_compared: bool) -> Self {
        let name = Rangef::new(area.min + 12.0, area.min + (area.span() * 0.2).clamp(110.0, 200.0));
        let width = if is_compared { 130.0 } else { (area.span() * 0.085).clamp(60.0, 80.0) };
        let figures = [1.0, 2.0, 3.0].map(|column| name.max + column * width);
        let longest = figures[2] + 18.0;
        let links = (((area.max - longest - 190.0) / LINK) as usize).clamp(1, LONGEST);
        Self { name, figures, longest, links, histogram: Rangef::new(longest + links as f32 * LINK, area.max - 12.0) }
    }
}

impl StatisticsTable {
    pub fn controls(&mut self, ui: &mut Ui, document: &Document) {
        let range = document.view.range;
        faint(ui, "Figures for");
        ui.spacing_mut().item_spacing.x = 2.0;
        // A range that is selected next is what a person wants figures for.
        self.ignores_range &= range.is_some();
        let whole = reached_by_both(document)
            .map_or("the whole run".to_owned(), |until| format!("the {until} that both reached"));
        if choice(ui, range.is_none() || self.ignores_range, &whole).clicked() {
            self.ignores_range = true;
        }
        let button =
            ui.add_enabled(range.is_some(), Button::new("the range").selected(range.is_some() && !self.ignores_range));
        if button.on_disabled_hover_text("Shift+drag over the lanes to select one").clicked() {
            self.ignores_range = false;
        }
        if let Some(range) = range.filter(|_| !self.ignores_range) {
            ui.add_space(6.0);
            clipped(ui, egui::RichText::new(range.describe(document.trace())).color(palette(ui).faint));
        } else if let Some(other) = document.comparison() {
            ui.add_space(6.0);
            faint(ui, format!("The fainter figures and bars are of run {}.", document.runs.number_of(other)));
        }
    }

    fn keep_up(&mut self, document: &Document, study: &Study) {
        if self.studied != (document.run_id(), study.records) {
            (self.studied, self.spreads) = ((document.run_id(), study.records), None);
            self.measures = study.statistics.measures().collect();
            let lanes = self.measures.partition_point(|measure| matches!(measure, Measure::Steps(_)));
            if lanes > IN_OWN_ORDER {
                self.measures[..lanes]
                    .sort_by_cached_key(|measure| Reverse(study.statistics.series(*measure).map(|steps| steps.most())));
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings) {
        let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let say = |text: &str| {
            ui.painter().text(area.center(), Align2::CENTER_CENTER, text, FontId::proportional(12.0), palette.faint)
        };
        let Some(study) = &workings.study else {
            say("Counting…");
            return;
        };
        self.keep_up(document, study);
        if self.measures.is_empty() {
            say("There are no timed steps, phases or messages to count.");
            return;
        }
        let (body, columns) =
            (area.with_min_y(area.top() + 17.0), Columns::within(area.x_range(), document.comparison().is_some()));
        let fitting = (body.height() / ROW).floor().max(1.0);
        if response.contains_pointer() {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / ROW);
        }
        self.top = scrollbar(ui, "Scroll the statistics", body, self.top, fitting.into(), self.measures.len() as f64);
        let shown: Vec<Measure> =
            self.measures.iter().skip(self.top as usize).take(fitting as usize).copied().collect();

        let range = document.view.range.filter(|_| !self.ignores_range);
        let scope = range.map_or_else(|| Scope::compared(reached_by_both(document)), |range| range.scope());
        self.spreads.take_if(|(known, spreads)| *known != scope || spreads.len() > 200);
        let (scope, spreads) = self.spreads.get_or_insert((scope, HashMap::new()));
        for measure in &shown {
            spreads.entry(*measure).or_insert_with(|| study.statistics.spread(trace, *measure, scope, LONGEST));
        }
        let other = workings.comparison(document).map(|(other, _)| other);
        let other = other.filter(|_| scope.axis == Axis::Simulated || *scope == Scope::WHOLE);
        let in_other = |measure: &Measure| other?.histogram_like(*measure, &trace.names, scope);
        let others: Vec<Option<Histogram>> = shown.iter().map(in_other).collect();
        let own = shown.iter().map(|measure| &spreads[measure].histogram);
        let scale = HistogramScale::over(own.chain(others.iter().flatten()));

        let y = area.top() + 7.0;
        cell(ui, columns.name, y, Align::Min, "steps of", palette.faint);
        for (right, title) in columns.figures.into_iter().zip(["count", "median", "99%"]) {
            cell(ui, Rangef::new(right - 70.0, right), y, Align::Max, title, palette.faint);
        }
        for (index, title) in ["longest", "2nd longest", "3rd longest"].into_iter().take(columns.links).enumerate() {
            let left = columns.longest + index as f32 * LINK;
            cell(ui, Rangef::new(left, left + LINK), y, Align::Min, title, palette.faint);
        }
        let label = if columns.histogram.span() > 170.0 { scale.label() } else { scale.ends() };
        cell(ui, columns.histogram, y, Align::Min, &label, palette.faint);
        for (slot, measure) in shown.iter().enumerate() {
            let (height, spread) =
                (Rangef::point(body.top() + (slot as f32 + 0.5) * ROW).expand(ROW / 2.0), &spreads[measure]);
            row(ui, panel, &columns, height, *measure, spread, others[slot].as_ref());
            if columns.histogram.span() > 40.0 {
                let area = Rect::from_x_y_ranges(columns.histogram, height.shrink(3.0));
                paint(ui.painter(), &scale.scene(&spread.histogram, others[slot].as_ref(), area, *measure, palette));
            }
        }
    }
}

/// `None` unless the run is compared with one that did not get as far, or got further.
fn reached_by_both(document: &Document) -> Option<SimTime> {
    document.runs.contrast()?.until
}

pub(super) fn cell(ui: &Ui, room: Rangef, y: f32, align: Align, text: &str, color: Color32) -> Rect {
    let galley = truncated(ui.painter(), text, FontId::proportional(12.0), color, room.span());
    let x = if align == Align::Min { room.min } else { room.max };
    let rect = Align2([align, Align::Center]).anchor_size(pos2(x, y), galley.size());
    ui.painter().galley(rect.min, galley, color);
    rect
}

fn row(
    ui: &Ui,
    panel: &mut Context<'_>,
    columns: &Columns,
    height: Rangef,
    measure: Measure,
    spread: &Spread,
    other: Option<&Histogram>,
) {
    let (trace, palette, y, histogram) = (panel.document.trace(), palette(ui), height.center(), &spread.histogram);
    if let Measure::Steps(lane) = measure {
        swatch(ui, Rect::from_center_size(pos2(columns.name.min + 4.5, y), vec2(9.0, 9.0)), lane);
    }
    let name = printable(&measure_name(measure, &trace.names, false));
    let shown =
        shortened_name(ui.painter(), &name, FontId::proportional(12.0), palette.text, columns.name.span() - 16.0);
    ui.painter().galley(pos2(columns.name.min + 16.0, y - shown.size().y / 2.0), shown, palette.text);

    let (figures, others) = (figures_of(histogram), other.map(figures_of));
    for (index, (right, figure)) in columns.figures.into_iter().zip(&figures).enumerate() {
        let own = cell(ui, Rangef::new(right - 70.0, right), y, Align::Max, figure, palette.text);
        if let Some(other) = others.as_ref().map(|others| &others[index]).filter(|other| *other != figure) {
            cell(ui, Rangef::new(right - 128.0, own.left() - 4.0), y, Align::Max, &format!("{other} →"), palette.faint);
        }
    }
    let whole = Rect::from_x_y_ranges(columns.name.min..=columns.figures[2], height);
    let [count, median, p99] = &figures;
    let response = ui.interact(whole, ui.scope_id().with(measure), Sense::hover());
    response
        .widget_info(|| WidgetInfo::labeled(Role::Row, true, format!("{name}: {count}, median {median}, 99% {p99}")));
    response.on_hover_text(match measure {
        Measure::Steps(_) => "Its steps, in wall time. The median and the 99th percentile are exact to 3%.",
        Measure::Phase(_) => "In simulated time, with any extensions.",
        Measure::MessageAge(_) => "In simulated time, from when each was sent until it was read.",
    });
    for (index, Sample { record, value }) in spread.longest.iter().copied().take(columns.links).enumerate() {
        let (left, text) =
            (columns.longest + index as f32 * LINK, format!("{} at {}", Span(value), trace.place(record).sim));
        let rect = cell(ui, Rangef::new(left, left + LINK - 6.0), y, Align::Min, &text, palette.link);
        let link = ui.interact(rect, ui.scope_id().with((measure, index)), Sense::click());
        link.widget_info(|| WidgetInfo::labeled(Role::Link, true, &text));
        if link.hovered() || link.has_focus() {
            ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, palette.link));
        }
        if link.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
            panel.send(Command::GoTo(record));
            if matches!(measure, Measure::Steps(_)) && value > 0 {
                show_step(panel, record, value);
            }
        }
    }
}

//! What passed between the participants: a row for each connection, which leads to its records and its plot.

use egui::accesskit::Role;
use egui::{Align, Rangef, Rect, Sense, Ui, WidgetInfo, pos2, vec2};

use super::statistics::cell;
use crate::analysis::{Carries, Connection, simulated_length};
use crate::time::Span;
use crate::timeline::Track;
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::timeline::{Workings, scrollbar, swatch};
use crate::words::{grouped, printable};

const ROW: f32 = 23.0;
const HEADING: f32 = 22.0;
const TITLES: [&str; 8] = ["connection", "from", "to", "sent", "read", "overwritten", "unread", "median age"];
/// A column with no title is left empty.
const CLAIMS_TITLES: [&str; 8] = ["claim", "by", "", "made", "met", "", "not met", "median wait"];
const PLOT: f32 = 74.0;

#[derive(Default)]
pub struct ConnectionsTable {
    top: f64,
}

struct Columns {
    name: Rangef,
    ends: [Rangef; 2],
    figures: [Rangef; 5],
    plot: Rangef,
}

impl Columns {
    fn within(area: Rangef) -> Self {
        let figure = (area.span() * 0.085).clamp(68.0, 90.0);
        let names = (area.span() - 36.0 - 5.0 * figure - PLOT).clamp(180.0, 640.0);
        let name = Rangef::new(area.min + 12.0, area.min + 12.0 + names * 0.48);
        let from = |start: f32, width: f32| Rangef::new(start, start + width);
        let ends = [0.0, 1.0].map(|index| from(name.max + 10.0 + index * names * 0.26, names * 0.26 - 10.0));
        let figures = [0.0, 1.0, 2.0, 3.0, 4.0].map(|index| from(ends[1].max + index * figure, figure));
        Self { name, ends, figures, plot: from(figures[4].max + 20.0, PLOT - 10.0) }
    }
}

impl ConnectionsTable {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings) {
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let (body, columns) = (area.with_min_y(area.top() + HEADING), Columns::within(area.x_range()));
        let (fitting, lines) = ((body.height() / ROW).floor().max(1.0), lines(&panel.document.report().connections));
        if response.contains_pointer() {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / ROW);
        }
        self.top = scrollbar(ui, "Scroll the connections", body, self.top, fitting.into(), lines.len() as f64);

        let shown = lines.get(self.top as usize..).unwrap_or_default();
        let titles = if let Some(Line::Row(first)) = shown.first() { titles_of(first) } else { &TITLES };
        heading(ui, &columns, area.top() + HEADING / 2.0, titles);
        for (slot, line) in shown.iter().take(fitting as usize).enumerate() {
            let y = body.top() + (slot as f32 + 0.5) * ROW;
            match line {
                Line::Row(connection) => row(ui, panel, workings, &columns, y, connection),
                Line::ClaimsHeading => heading(ui, &columns, y, &CLAIMS_TITLES),
            }
        }
    }
}

enum Line<'a> {
    Row(&'a Connection),
    ClaimsHeading,
}

/// Claims come last, under a heading of their own.
fn lines(connections: &[Connection]) -> Vec<Line<'_>> {
    let (claims, others): (Vec<_>, Vec<_>) = connections.iter().partition(|one| one.carries == Carries::Claims);
    let between = (!claims.is_empty() && !others.is_empty()).then_some(Line::ClaimsHeading);
    others.into_iter().map(Line::Row).chain(between).chain(claims.into_iter().map(Line::Row)).collect()
}

fn titles_of(connection: &Connection) -> &'static [&'static str; 8] {
    if connection.carries == Carries::Claims { &CLAIMS_TITLES } else { &TITLES }
}

fn heading(ui: &Ui, columns: &Columns, y: f32, titles: &[&str; 8]) {
    let names = [columns.name, columns.ends[0], columns.ends[1]].map(|room| (room, Align::Min));
    for ((room, align), title) in names.into_iter().chain(columns.figures.map(|room| (room, Align::Max))).zip(titles) {
        cell(ui, room, y, align, title, palette(ui).faint);
    }
}

/// Returns whether it was clicked.
fn link(ui: &Ui, room: Rangef, y: f32, text: &str, name: &str, record: usize) -> bool {
    let color = palette(ui).link;
    let rect = cell(ui, room, y, Align::Min, text, color);
    let link = ui.interact(rect, ui.scope_id().with((name, record)), Sense::click());
    link.widget_info(|| WidgetInfo::labeled(Role::Link, true, name));
    if link.hovered() || link.has_focus() {
        ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, color));
    }
    link.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(name).clicked()
}

fn row(ui: &Ui, panel: &mut Context<'_>, workings: &Workings, columns: &Columns, y: f32, one: &Connection) {
    let (document, palette) = (panel.document, palette(ui));
    let names = &document.trace().names;
    let target = one.target.as_ref().map(|target| format!(" → {target}")).unwrap_or_default();
    let name = printable(&format!("{}{target}", if one.name.is_empty() { "(no name)" } else { &one.name }));
    if link(ui, columns.name, y, &name, &format!("Go to the first of {name}"), one.record) {
        panel.send(Command::GoTo(one.record));
    }
    let is_loose = one.from.is_none() && one.read == 0 || one.to.is_none() && one.target.is_some();
    let titles = titles_of(one);
    let ends = columns.ends.into_iter().zip([&one.from, &one.to]).zip(&titles[1..]);
    for ((room, end), _) in ends.filter(|(_, title)| !title.is_empty()) {
        match end.as_ref().and_then(|end| names.find_lane(end)) {
            Some(lane) => {
                swatch(ui, Rect::from_center_size(pos2(room.min + 4.5, y), vec2(9.0, 9.0)), lane);
                cell(
                    ui,
                    Rangef::new(room.min + 15.0, room.max),
                    y,
                    Align::Min,
                    &printable(names.lane(lane)),
                    palette.text,
                )
            }
            None if is_loose => cell(ui, room, y, Align::Min, "no one", palette.amber),
            None => cell(ui, room, y, Align::Min, "–", palette.faint),
        };
    }
    let [sent, read] = [one.sent, one.read].map(|count| Some(grouped(count)));
    let [overwritten, lost] = [one.overwritten, one.lost].map(|count| (count > 0).then(|| grouped(count)));
    let age = one.median_age_ns.map(|age| simulated_length(Span(age), document.report().counts_steps));
    let figures = columns.figures.into_iter().zip([sent, read, overwritten, lost, age]).zip(&titles[3..]);
    for ((room, figure), _) in figures.filter(|(_, title)| !title.is_empty()) {
        let color = if figure.is_some() { palette.text } else { palette.faint };
        cell(ui, room, y, Align::Max, figure.as_deref().unwrap_or("–"), color);
    }

    let Some((from, study)) = one.from.as_ref().zip(workings.study.as_ref()) else { return };
    let key = names.find_lane(from).zip(names.find_word(&one.name));
    if key.is_some_and(|(lane, name)| study.statistics.values(lane, name).is_some()) {
        let track = Track::of_value(from, &one.name);
        let is_shown = document.tracks().contains(&track);
        let verb = if is_shown { "Close plot" } else { "Plot" };
        if link(ui, columns.plot, y, verb, &format!("{verb} {}", printable(&one.name)), one.record) {
            panel.send(if is_shown { Command::CloseTrack(track) } else { Command::AddTrack(track) });
        }
    }
}

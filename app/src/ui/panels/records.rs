//! The records as a table, with search.

use egui::{Align2, Rect, Sense, Ui, WidgetInfo, pos2, vec2};

use super::Context;
use crate::analysis::describe;
use crate::trace::{Kind, Kinds, Pos, Search, Traits};
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::timeline::{scrollbar, truncated};
use crate::ui::widgets::{faint, form_menu, strong, text_field, was_entered};
use crate::words::{grouped, printable};

const ROW: f32 = 20.0;

/// How many records a search gets through in one frame.
const SEARCHED_A_FRAME: usize = 400_000;

#[derive(Default)]
pub struct RecordsTable {
    pub wants_focus: bool,
    /// Counted in rows, since ten million of them are too tall for a float of pixels.
    top: f64,
    hidden_kinds: Vec<Kind>,
    matches: Option<Matches>,
    /// The record that the table last scrolled to.
    followed: Option<Pos>,
}

struct Matches {
    /// The run, the text and the hidden kinds.
    key: (u64, String, Vec<Kind>),
    search: Search,
    searched: Pos,
    found: Vec<u32>,
}

impl RecordsTable {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        self.search_on(ui, panel);
        self.header(ui, panel);
        let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let body = area.with_min_y(area.top() + 17.0);
        let found = self.matches.as_ref().map(|matches| &matches.found);
        let (count, fitting) = (found.map_or(trace.len(), Vec::len), (body.height() / ROW).floor().max(1.0) as f64);

        let focus = document.focus();
        if self.followed.replace(focus) != Some(focus) {
            let index = found.map_or(focus, |found| found.partition_point(|pos| (*pos as Pos) < focus)) as f64;
            self.top = self.top.clamp(index + 2.0_f64.min(fitting) - fitting, index.max(index + 2.0 - fitting));
        }
        if response.contains_pointer() {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / ROW);
        }
        self.top = scrollbar(ui, "Scroll the records", body, self.top, fitting, count as f64);

        let has_wall = trace.traits().contains(Traits::WALL);
        let narrow = (area.width() / 760.0).clamp(0.72, 1.0);
        let columns = [12.0, 92.0, 180.0, 268.0, 378.0, 486.0].map(|x| area.left() + 12.0 + (x - 12.0) * narrow);
        let painter = ui.painter_at(area);
        let cells = |y: f32, texts: [&str; 6], color| {
            for (index, text) in texts.into_iter().enumerate() {
                let room = columns.get(index + 1).unwrap_or(&area.right()) - columns[index] - 8.0;
                let galley = truncated(&painter, text, egui::FontId::proportional(12.0), color, room);
                painter.galley(
                    Align2::LEFT_CENTER.anchor_size(pos2(columns[index], y), galley.size()).min,
                    galley,
                    color,
                );
            }
        };
        cells(
            area.top() + 7.0,
            ["#", "simulated", if has_wall { "wall" } else { "" }, "who", "what", ""],
            palette.faint,
        );
        for (slot, index) in (self.top as usize..count).take(fitting as usize).enumerate() {
            let pos = found.map_or(index, |found| found[index] as Pos);
            let (record, rect) = (
                trace.get(pos),
                Rect::from_min_size(body.min + vec2(0.0, slot as f32 * ROW), vec2(body.width() - 10.0, ROW)),
            );
            let what = printable(&describe(&record, &trace.names, trace.traits()));
            let row = ui.interact(rect, ui.scope_id().with(("record", slot)), Sense::CLICK);
            row.widget_info(|| {
                WidgetInfo::labeled(
                    egui::accesskit::Role::Row,
                    true,
                    format!("Record {pos}: {} {} {what}", trace.names.lane(record.lane), record.kind.name()),
                )
            });
            if pos == focus || row.hovered() {
                painter.rect_filled(
                    rect,
                    0.0,
                    if pos == focus { palette.selection.gamma_multiply(0.7) } else { palette.grid },
                );
            }
            if row.clicked() {
                panel.send(Command::GoTo(pos));
            }
            let color = if record.is_notable() { palette.amber } else { palette.text }
                .gamma_multiply(if pos > document.cursor() { 0.45 } else { 1.0 });
            let wall = if has_wall { record.wall.to_string() } else { String::new() };
            cells(
                rect.center().y,
                [
                    &pos.to_string(),
                    &record.sim.to_string(),
                    &wall,
                    trace.names.lane(record.lane),
                    record.kind.name(),
                    &what,
                ],
                color,
            );
        }
    }

    fn header(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, trace) = (panel.document, panel.document.trace());
        ui.horizontal(|ui| {
            ui.add_space(12.0);
            ui.label(strong("Records"));
            let mut text = document.view.search.clone();
            let field = text_field(
                ui,
                "Find",
                &mut text,
                "Find: model extend -sync",
                (ui.available_width() - 190.0).clamp(80.0, 260.0),
            );
            if std::mem::take(&mut self.wants_focus) {
                field.request_focus();
            }
            if field.changed() {
                panel.send(Command::Search(text));
            }
            if let Some(found) = self.matches.as_ref().map(|matches| &matches.found).filter(|_| was_entered(&field)) {
                let next = found.get(found.partition_point(|pos| *pos as Pos <= document.cursor())).or(found.first());
                next.into_iter().for_each(|pos| panel.send(Command::GoTo(*pos as Pos)));
                field.request_focus();
            }
            form_menu(ui, egui::Button::new("Kinds ▼").selected(!self.hidden_kinds.is_empty()), |ui| {
                let present = trace.kinds();
                egui::Grid::new("kinds").show(ui, |ui| {
                    for (kind, number) in Kind::ALL.iter().filter(|kind| present.has(**kind)).zip(1..) {
                        let was_hidden = self.hidden_kinds.contains(kind);
                        if ui.checkbox(&mut !was_hidden, kind.name()).clicked() {
                            self.hidden_kinds.retain(|hidden| hidden != kind);
                            self.hidden_kinds.extend((!was_hidden).then_some(kind));
                        }
                        if number % 3 == 0 {
                            ui.end_row();
                        }
                    }
                });
            });
            if let Some(matches) = &self.matches {
                faint(
                    ui,
                    format!(
                        "{} found{}",
                        grouped(matches.found.len() as u64),
                        if matches.searched < trace.len() { "…" } else { "" }
                    ),
                );
            }
        });
    }

    fn search_on(&mut self, ui: &Ui, panel: &Context<'_>) {
        let (document, trace) = (panel.document, panel.document.trace());
        let key = (document.run_id(), document.view.search.trim().to_owned(), self.hidden_kinds.clone());
        if self.matches.take_if(|matches| matches.key != key).is_some() {
            self.followed = None;
        }
        if key.1.is_empty() && key.2.is_empty() {
            return;
        }
        let matches = self.matches.get_or_insert_with(|| {
            let shown: Vec<Kind> = Kind::ALL.iter().copied().filter(|kind| !key.2.contains(kind)).collect();
            self.followed = None;
            Matches { search: Search::new(&key.1, Kinds::of(&shown)), key, searched: 0, found: Vec::new() }
        });
        let end = trace.len().min(matches.searched + SEARCHED_A_FRAME);
        trace.search(&mut matches.search, std::mem::replace(&mut matches.searched, end)..end, &mut matches.found);
        if end < trace.len() {
            ui.ctx().request_repaint();
        }
    }
}

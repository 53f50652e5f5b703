//! The records as a table.

use std::ops::RangeInclusive;

use egui::{Align2, Button, Rect, Sense, Ui, WidgetInfo, pos2, vec2};

use super::search::{Matches, Query};
use crate::analysis::describe;
use crate::trace::{Kind, Pos, Trace, Traits};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::timeline::{Workings, scrollbar, truncated};
use crate::ui::widgets::{clipped, form_menu, text_field, was_entered};
use crate::words::{count, printable};

const ROW: f32 = 20.0;

/// An export is the way to take more.
const MOST_COPIED: usize = 20_000;

#[derive(Default)]
pub struct Records {
    /// Counted in rows, since ten million of them are too tall for a float of pixels.
    top: f64,
    hidden_kinds: Vec<Kind>,
    matches: Option<Matches>,
    /// The record that the table last scrolled to, and how many rows it had room for.
    followed: Option<(Pos, usize)>,
    /// The other end of a selection of several rows.
    extended_to: Option<Pos>,
}

impl Records {
    pub fn search_on(&mut self, ui: &Ui, document: &Document, workings: &Workings, is_shown: bool) {
        let text = document.view.search.trim().to_owned();
        let query = Query { run_id: document.run_id(), text, hidden_kinds: self.hidden_kinds.clone() };
        if self.matches.take_if(|matches| matches.query != query || !is_shown).is_some() {
            self.followed = None;
        }
        if is_shown && !(query.text.is_empty() && query.hidden_kinds.is_empty()) {
            if self.matches.is_none() {
                self.followed = None;
            }
            self.matches.get_or_insert_with(|| Matches::new(query)).keep_up(ui.ctx(), document.trace(), workings);
        }
    }

    fn len(&self, trace: &Trace) -> usize {
        self.matches.as_ref().map_or(trace.len(), |matches| matches.found.len())
    }

    fn pos_at(&self, index: usize) -> Pos {
        self.matches.as_ref().map_or(index, |matches| matches.found[index] as Pos)
    }

    /// Of the first row at or after a record.
    fn index_of(&self, pos: Pos) -> usize {
        self.matches.as_ref().map_or(pos, |matches| matches.found.partition_point(|found| (*found as Pos) < pos))
    }

    fn selection(&self, focus: Pos) -> RangeInclusive<Pos> {
        let other = self.extended_to.unwrap_or(focus);
        focus.min(other)..=focus.max(other)
    }

    pub fn controls(&mut self, ui: &mut Ui, panel: &mut Context<'_>, takes_focus: bool) {
        let (document, trace) = (panel.document, panel.document.trace());
        let (mut text, width) = (document.view.search.clone(), (ui.available_width() - 230.0).clamp(80.0, 260.0));
        let field = text_field(ui, "Find", &mut text, "Find: model -sync >50ms", width);
        if takes_focus {
            field.request_focus();
        }
        if field.changed() {
            panel.send(Command::Search(text));
        }
        if was_entered(&field) && self.matches.is_some() && self.len(trace) > 0 {
            panel.send(Command::GoTo(self.pos_at(self.index_of(document.cursor() + 1) % self.len(trace))));
            field.request_focus();
        }
        form_menu(ui, Button::new("Kinds ▼").selected(!self.hidden_kinds.is_empty()), |ui| self.kinds(ui, trace));
        ui.menu_button("Copy ▼", |ui| self.copy_menu(ui, document));
        if let Some(matches) = &self.matches {
            clipped(ui, egui::RichText::new(matches.status(trace)).color(palette(ui).faint));
        }
    }

    fn kinds(&mut self, ui: &mut Ui, trace: &Trace) {
        let present = trace.kinds();
        egui::Grid::new("kinds").show(ui, |ui| {
            for (kind, number) in Kind::ALL.iter().filter(|kind| present.has(**kind)).zip(1..) {
                let was_hidden = self.hidden_kinds.contains(kind);
                if ui.checkbox(&mut !was_hidden, kind.name()).clicked() {
                    if was_hidden {
                        self.hidden_kinds.retain(|hidden| hidden != kind)
                    } else {
                        self.hidden_kinds.push(*kind)
                    }
                }
                if number % 3 == 0 {
                    ui.end_row();
                }
            }
        });
    }

    fn selected_rows(&self, document: &Document) -> std::ops::Range<usize> {
        let selection = self.selection(document.focus());
        self.index_of(*selection.start())..self.index_of(selection.end() + 1)
    }

    fn copy_menu(&self, ui: &mut Ui, document: &Document) {
        let (selected, all) = (self.selected_rows(document), 0..self.len(document.trace()));
        for (rows, label) in [(selected, "The selection"), (all, "The whole table")] {
            let button = Button::new(format!("{label}: {}", count(rows.len() as u64, "row")));
            let button = ui.add_enabled((1..=MOST_COPIED).contains(&rows.len()), button);
            let button = button.on_hover_text("Shift+click selects several rows");
            if button.on_disabled_hover_text("For more than 20,000 rows, export them as CSV").clicked() {
                self.copy(ui, document.trace(), rows);
            }
        }
    }

    /// With tabs between the cells, as a spreadsheet takes them.
    fn copy(&self, ui: &Ui, trace: &Trace, rows: std::ops::Range<usize>) {
        let line = |index| {
            // A spreadsheet would take a name that begins so for a formula.
            let as_text =
                |cell: String| if cell.starts_with(['=', '+', '-', '@', '"']) { format!("'{cell}") } else { cell };
            self.cells(trace, self.pos_at(index)).map(as_text).join("\t") + "\n"
        };
        ui.ctx().copy_text(rows.take(MOST_COPIED).map(line).collect());
    }

    fn cells(&self, trace: &Trace, pos: Pos) -> [String; 6] {
        let record = trace.get(pos);
        let length =
            self.matches.as_ref().and_then(|matches| matches.length_of(pos)).map(|length| format!("[{length}]"));
        let description = describe(&record, &trace.names, trace.traits());
        let details: Vec<&str> =
            [length.as_deref(), Some(&description), trace.side.fields_of(pos)].into_iter().flatten().collect();
        [
            pos.to_string(),
            record.stated().to_string(),
            if trace.traits().contains(Traits::WALL) { record.wall.to_string() } else { String::new() },
            printable(trace.names.lane(record.lane)),
            record.kind.name().to_owned(),
            printable(details.join("  ").trim()),
        ]
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let body = area.with_min_y(area.top() + 17.0);
        let (count, fitting, focus) =
            (self.len(trace), (body.height() / ROW).floor().max(1.0) as f64, document.focus());
        if self.followed.replace((focus, fitting as usize)) != Some((focus, fitting as usize)) {
            let index = self.index_of(focus) as f64;
            self.top = self.top.clamp(index + 2.0_f64.min(fitting) - fitting, index.max(index + 2.0 - fitting));
            self.extended_to = None;
        }
        if response.contains_pointer() {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / ROW);
        }
        if ui.input(|input| input.events.contains(&egui::Event::Copy)) && !ui.ctx().egui_wants_keyboard_input() {
            self.copy(ui, trace, self.selected_rows(document));
        }
        self.top = scrollbar(ui, "Scroll the records", body, self.top, fitting, count as f64);

        let narrow = (area.width() / 760.0).clamp(0.72, 1.0);
        let numbers = (8.0 * trace.len().ilog10() as f32 + 20.0).max(48.0);
        let mut columns = [0.0, 0.0, 96.0, 184.0, 294.0, 412.0].map(|x| area.left() + 12.0 + numbers + x * narrow);
        columns[0] -= numbers;
        let painter = ui.painter_at(area);
        let draw = |y: f32, texts: [&str; 6], color| {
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
        let wall = if trace.traits().contains(Traits::WALL) { "wall" } else { "" };
        draw(area.top() + 7.0, ["#", "simulated", wall, "who", "what", ""], palette.faint);
        for (slot, index) in (self.top as usize..count).take(fitting as usize).enumerate() {
            let pos = self.pos_at(index);
            let rect = Rect::from_min_size(body.min + vec2(0.0, slot as f32 * ROW), vec2(body.width() - 10.0, ROW));
            let (cells, row) =
                (self.cells(trace, pos), ui.interact(rect, ui.scope_id().with(("record", slot)), Sense::CLICK));
            row.widget_info(|| {
                WidgetInfo::labeled(egui::accesskit::Role::Row, true, format!("Record {pos}: {}", cells[3..].join(" ")))
            });
            if self.selection(focus).contains(&pos) {
                painter.rect_filled(rect, 0.0, palette.selection.gamma_multiply(0.7));
            } else if row.hovered() {
                painter.rect_filled(rect, 0.0, palette.grid);
            }
            if row.clicked() && ui.input(|input| input.modifiers.shift) {
                self.extended_to = Some(pos);
            } else if row.clicked() {
                self.extended_to = None;
                panel.send(Command::GoTo(pos));
            }
            let color = if trace.get(pos).is_notable() { palette.amber } else { palette.text };
            draw(
                rect.center().y,
                cells.each_ref().map(String::as_str),
                color.gamma_multiply(if pos > document.cursor() { 0.5 } else { 1.0 }),
            );
        }
    }
}

//! The timeline in the window: it has the marks laid out, paints them, and answers the pointer.

mod gutter;
mod input;
mod paint;

use clockscope_core::Severity;
use egui::{Align2, Button, FontId, Pos2, Rect, Sense, Ui, pos2, vec2};

pub use self::input::{navigate, scrollbar};
use self::paint::paint;
pub use self::paint::{legend, truncated};
use super::actions::Action;
use super::command::Command;
use super::document::Document;
use super::panels::Context;
use super::theme::{bold, palette};
use super::widgets::{choice, faint, named, prose, row, strong};
use crate::analysis::{Direction, why};
use crate::timeline::{Density, Flag, Picture, Rows, Scale, Viewport, overview, svg};
use crate::trace::{Axis, Pos, Traits};

#[derive(Default)]
pub struct TimelineView {
    scroll: f64,
    /// The axis, and the two ends of the span being measured.
    measure: Option<(Axis, [i64; 2])>,
    /// The selection that was last scrolled into view.
    revealed: Option<Pos>,
    /// From the last frame.
    drawn: Option<(Scale, Rows, Rect)>,
    pointer_share: Option<f64>,
}

/// Of the column with the lanes' names. The plots keep the same one free, to line up.
pub fn gutter_width(whole: f32) -> f32 {
    (whole * 0.155).clamp(112.0, 180.0).round()
}

impl TimelineView {
    pub fn width(&self) -> f32 {
        self.drawn.as_ref().map_or(svg::WIDTH, |(scale, ..)| scale.pixels.span())
    }

    /// How far across the lanes the pointer is, while it is over them.
    pub fn pointer_share(&self) -> Option<f64> {
        self.pointer_share
    }

    pub fn point_of(&self, document: &Document, pos: Pos) -> Option<Pos2> {
        let ((scale, rows, _), record) = (self.drawn.as_ref()?, document.trace().get(pos));
        Some(pos2(scale.x_of(document.trace().place(pos)), rows.of(record.lane)?.y_of(record.kind)))
    }

    pub fn scroll_by_page(&mut self, direction: Direction) {
        let page = self.drawn.as_ref().map_or(0.0, |(.., body)| f64::from(body.height()) * 0.9);
        self.scroll += if direction == Direction::Forward { page } else { -page };
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, density: Density) {
        let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
        axis_bar(ui, panel);
        let (whole, _) = ui.allocate_exact_size(ui.available_size().max(vec2(200.0, 120.0)), Sense::hover());
        let scale = Scale {
            axis: document.view.axis,
            viewport: document.viewport(),
            pixels: (whole.left() + gutter_width(whole.width())..=whole.right()).into(),
        };
        let band = |top: f32, bottom: f32| Rect::from_x_y_ranges(scale.pixels, top..=bottom);
        whole_run(ui, panel, band(whole.top(), whole.top() + 16.0), whole.left(), &scale);
        let header = band(whole.top() + 19.0, whole.top() + 19.0 + Picture::RULER + Picture::CLOCK);
        let (body, marked) = (band(header.bottom(), whole.bottom()), band(header.top(), whole.bottom()));
        let gutter = Rect::from_x_y_ranges(whole.left()..=scale.pixels.min, body.y_range());
        let rows = self.scrolled_rows(ui, document, density, body, gutter);

        let causes = document.selected.map(|pos| why(trace, pos).causes).unwrap_or_default();
        let comparison = document.comparison().map(|other| other.trace());
        let picture = Picture {
            trace,
            comparison,
            scale,
            palette,
            cursor: document.cursor(),
            head: document.head(),
            selected: document.selected,
            causes: &causes,
            flags: &flags(document),
        };
        let scenes = [(header, picture.header(header.top())), (body, picture.lanes(&rows, body.y_range()))];
        scenes.iter().for_each(|(area, scene)| paint(&ui.painter_at(*area), scene));
        ui.painter_at(marked).vline(
            scale.x(document.cursor_value()),
            marked.top() + 18.0..=marked.bottom(),
            (1.2, palette.text.gamma_multiply(0.8)),
        );
        ui.painter().text(
            pos2(whole.left() + 19.0, header.bottom() - Picture::CLOCK / 2.0),
            Align2::LEFT_CENTER,
            "clock",
            bold(12.0),
            palette.text,
        );
        for y in [header.bottom() - Picture::CLOCK, header.bottom()] {
            ui.painter().hline(gutter.x_range(), y - 0.5, (1.0, palette.rule));
        }
        rows.within(body.y_range()).for_each(|row| gutter::lane_label(ui, panel, row, gutter));
        if rows.height() == 0.0 {
            let room = body.shrink2(vec2(40.0, 0.0));
            ui.place(room, egui::Label::new(egui::RichText::new(why_no_lanes(document)).color(palette.faint)).wrap());
        }

        let record_at = |point: Pos2| {
            scenes
                .iter()
                .find(|(area, _)| area.contains(point))
                .and_then(|(_, scene)| scene.record_at(point, trace, &scale))
        };
        self.answer_pointer(ui, panel, marked, &scale, &record_at);
        self.drawn = Some((scale, rows, body));
    }

    fn scrolled_rows(&mut self, ui: &mut Ui, document: &Document, density: Density, body: Rect, gutter: Rect) -> Rows {
        let lanes = document
            .view
            .notes
            .shown_lanes(&document.trace().names)
            .into_iter()
            .map(|lane| (lane, document.lane_kinds(lane)));
        let mut rows = Rows::new(lanes.collect(), density, document.comparison().is_some(), body.height());
        if ui.rect_contains_pointer(body.union(gutter)) {
            self.scroll -= f64::from(ui.input(|input| input.smooth_scroll_delta().y));
        }
        if !document.is_playing()
            && std::mem::replace(&mut self.revealed, document.selected) != document.selected
            && let Some(row) = document.selected.and_then(|pos| rows.of(document.trace().get(pos).lane))
        {
            self.scroll = self.scroll.max(f64::from(row.extent.max - body.height())).min(row.extent.min.into());
        }
        self.scroll = scrollbar(ui, "Scroll the lanes", body, self.scroll, body.height().into(), rows.height().into());
        rows.offset = body.top() - self.scroll.round() as f32;
        rows
    }

    fn answer_pointer(
        &mut self,
        ui: &mut Ui,
        panel: &mut Context<'_>,
        area: Rect,
        scale: &Scale,
        record_at: &dyn Fn(Pos2) -> Option<Pos>,
    ) {
        let trace = panel.document.trace();
        let response = named(
            ui.interact(
                area.with_max_x(area.right() - 2.0),
                ui.scope_id().with("timeline"),
                Sense::CLICK | Sense::DRAG,
            ),
            "Timeline",
        );
        let (origin, is_shifted) = ui.input(|input| (input.pointer.press_origin(), input.modifiers.shift));
        let scrub_to =
            |point: Pos2| Command::Scrub(trace.first_beyond(scale.axis, scale.value_at(point.x)).saturating_sub(1));
        self.pointer_share = response.hover_pos().map(|pointer| scale.share_at(pointer.x));
        match (response.interact_pointer_pos(), origin) {
            (Some(pointer), Some(origin)) if response.dragged() && is_shifted => {
                self.measure = Some((scale.axis, [origin, pointer].map(|point| scale.value_at(point.x))))
            }
            (Some(pointer), Some(origin)) if response.dragged() && origin.y < area.top() + Picture::RULER => {
                panel.send(scrub_to(pointer))
            }
            (pointer, _) => {
                if let Some(pointer) = pointer.filter(|_| response.clicked()) {
                    self.measure = None;
                    panel.send(record_at(pointer).map_or_else(|| scrub_to(pointer), Command::Scrub));
                }
                self.scroll -= f64::from(response.drag_delta().y);
                navigate(ui, panel, &response, scale);
            }
        }
        self.measure
            .take_if(|measure| measure.0 != scale.axis || ui.input(|input| input.key_pressed(egui::Key::Escape)));
        if let Some((_, ends)) = self.measure {
            input::show_measure(ui, trace, scale, ends, area);
        }
        if let Some(pos) = response.hover_pos().filter(|_| !response.dragged()).and_then(record_at) {
            response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
                let why = why(trace, pos);
                ui.label(strong(prose(&why.title)));
                ui.label(prose(&why.text));
                let notes = panel
                    .document
                    .view
                    .notes
                    .bookmarks
                    .iter()
                    .filter(|bookmark| bookmark.record == pos && !bookmark.note.is_empty());
                notes.for_each(|bookmark| drop(ui.colored_label(palette(ui).link, &bookmark.note)));
            });
        }
    }
}

fn why_no_lanes(document: &Document) -> &'static str {
    match document.trace().names.lane_count() {
        2.. => "Every lane is hidden.",
        _ if document.is_attached() => "A lane appears for each program that joins.",
        _ if document.view.notes.draft.is_some() => "Mend the scenario, and Apply runs it.",
        _ => "There are no participants. Add some under Edit, or pick one of the Examples.",
    }
}

fn flags(document: &Document) -> Vec<(Pos, Flag)> {
    let faults = document.report().findings.iter().filter(|finding| finding.severity != Severity::Note).rev();
    let faults = faults
        .map(|finding| (finding.record, if finding.severity == Severity::Error { Flag::Error } else { Flag::Warning }));
    let bookmarks = document.view.notes.bookmarks.iter().map(|bookmark| (bookmark.record, Flag::Bookmark));
    faults.chain(document.first_difference().map(|pos| (pos, Flag::Difference))).chain(bookmarks).collect()
}

fn axis_bar(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    let mut chosen = None;
    let axes = |ui: &mut Ui| {
        ui.add_space(12.0);
        faint(ui, "Axis");
        ui.spacing_mut().item_spacing.x = 2.0;
        for (axis, name, meaning) in [
            (Axis::Simulated, "Simulated", "The master clock's time: phases have width, and work has none"),
            (Axis::Wall, "Wall", "How long things really took: this is where a race is seen"),
            (Axis::Steps, "Steps", "Every record gets room, so that their order shows"),
        ] {
            let is_known = axis != Axis::Wall || document.trace().traits().contains(Traits::WALL);
            let button = ui.add_enabled_ui(is_known, |ui| choice(ui, axis == document.view.axis, name)).inner;
            chosen = chosen.or(button
                .on_hover_text(meaning)
                .on_disabled_hover_text("This log has no wall time")
                .clicked()
                .then_some(axis));
        }
    };
    row(ui, axes, |ui| {
        panel.button(ui, Button::new("Follow").selected(document.follows), Action::Follow);
        panel.button(ui, Button::new("Fit"), Action::Fit);
        if let hidden @ 1.. = document.view.notes.hidden_lanes.len() {
            panel.button(ui, Button::new(format!("Show {hidden} hidden")), Action::ShowAllLanes);
        }
    });
    chosen.filter(|axis| *axis != document.view.axis).into_iter().for_each(|axis| panel.send(Command::SetAxis(axis)));
}

/// The overview strip: the whole run, with the part in view lit.
fn whole_run(ui: &mut Ui, panel: &mut Context<'_>, strip: Rect, left: f32, shown: &Scale) {
    let (document, palette) = (panel.document, palette(ui));
    let (whole, painter) = (document.whole_run(), ui.painter_at(strip));
    let is_all_in_view = shown.viewport.span() >= whole.span() && shown.ends().0 <= 0;
    let scale = Scale { viewport: if is_all_in_view { shown.viewport } else { whole }, ..*shown };
    ui.painter().text(
        pos2(left + 12.0, strip.center().y),
        Align2::LEFT_CENTER,
        "whole run",
        FontId::proportional(11.0),
        palette.faint,
    );
    painter.rect_filled(strip, 3.0, palette.grid);
    let (from, to) = shown.ends();
    painter.rect_filled(
        Rect::from_x_y_ranges(scale.x(from)..=scale.x(to).max(scale.x(from) + 3.0), strip.y_range()),
        3.0,
        palette.selection.gamma_multiply(0.6),
    );
    let ticks = overview(document.trace(), &scale, strip.y_range().shrink(3.0), palette);
    paint(&painter, &ticks);
    painter.vline(scale.x(document.cursor_value()), strip.y_range(), (1.0, palette.text));
    let response =
        named(ui.interact(strip, ui.scope_id().with("overview"), Sense::CLICK | Sense::DRAG), "The whole run");
    match response.interact_pointer_pos().map(|pointer| (pointer, ticks.record_at(pointer, document.trace(), &scale))) {
        Some((_, Some(pos))) if response.clicked() => panel.send(Command::GoTo(pos)),
        Some((pointer, _)) if response.clicked() || response.dragged() => {
            panel.send(Command::Pan(Viewport::placing(scale.value_at(pointer.x), 0.5, shown.viewport.span())))
        }
        _ => {}
    }
}

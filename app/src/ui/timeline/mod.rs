//! The timeline in the window: it has the marks laid out, paints them, and answers the pointer.

mod background;
mod bar;
mod gutter;
mod input;
mod lane_menu;
mod paint;
mod whole_run;
mod workings;

use std::sync::Arc;

use egui::{Align2, FontId, Pos2, Rect, Sense, Ui, pos2, vec2};

pub use self::background::{Background, Polled};
pub use self::input::{navigate, scrollbar};
pub use self::paint::{legend, shortened_name, swatch, truncated};
pub use self::workings::{Workings, is_studying};
use super::document::Document;
use super::panels::Context;
use super::theme::{bold, palette};
use crate::analysis::{Direction, why};
use crate::timeline::{Arrangement, Density, Flag, LaneTree, Picture, Rows, Scale, SortBy, Target, paint};
use crate::trace::{Axis, Kind, Lane, Pos, Traits};

const OVERVIEW: f32 = 13.0;

#[derive(Default)]
pub struct TimelineView {
    scroll: f64,
    /// The selection that was last scrolled into view.
    revealed: Option<Pos>,
    tree: Option<(TreeKey, Arc<LaneTree>)>,
    whole_run: whole_run::WholeRun,
    /// From the last frame.
    drawn: Option<(Scale, Rows, Rect)>,
    pointer_share: Option<f64>,
}

/// All that the tree of lanes depends on.
#[derive(PartialEq)]
struct TreeKey {
    run_id: u64,
    lanes: usize,
    /// How far the report had got, if the lanes are sorted by one of its figures.
    reported: u64,
    arrangement: Arrangement,
    hidden: Vec<String>,
    order: Vec<String>,
}

/// The axis across a panel, which leaves a column for the lanes' names. The plots keep the same one free.
pub fn scale_across(document: &Document, whole: Rect) -> Scale {
    let gutter = (whole.width() * 0.17).clamp(128.0, 190.0).round();
    let pixels = ((whole.left() + gutter).round()..=whole.right().round()).into();
    Scale { axis: document.view.axis, viewport: document.viewport(), pixels }
}

impl TimelineView {
    /// Of the part with the lanes in it, once it has been drawn.
    pub fn width(&self) -> Option<f32> {
        self.drawn.as_ref().map(|(scale, ..)| scale.pixels.span())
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
        let page =
            self.drawn.as_ref().map_or(0.0, |(_, rows, body)| f64::from(body.bottom() - rows.pinned_bottom()) * 0.9);
        self.scroll += if direction == Direction::Forward { page } else { -page };
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, density: Density) {
        let (document, palette) = (panel.document, palette(ui));
        let (workings, tree) = (Workings::of(ui.ctx(), document), self.tree(document));
        bar::controls(ui, panel, &tree);
        let (whole, _) = ui.allocate_exact_size(ui.available_size().max(vec2(200.0, 120.0)), Sense::hover());
        let scale = scale_across(document, whole);
        let band = |top: f32, bottom: f32| Rect::from_x_y_ranges(scale.pixels, top.round()..=bottom.round());
        self.whole_run.show(ui, panel, band(whole.top(), whole.top() + OVERVIEW), whole.left(), &scale);
        let header = band(whole.top() + OVERVIEW + 2.0, whole.top() + OVERVIEW + 2.0 + Picture::RULER + Picture::CLOCK);
        let body = band(header.bottom(), whole.bottom());
        let rows = self.scrolled_rows(ui, document, tree, density, body, whole.left());

        let causes = document.selected.map(|pos| why(document.trace(), pos).causes).unwrap_or_default();
        let bookmarks = document.view.notes.bookmarks.iter().map(|bookmark| Flag::Bookmark(bookmark.record));
        let flags: Vec<Flag> = document.first_difference().map(Flag::Difference).into_iter().chain(bookmarks).collect();
        let picture = Picture {
            comparison: document.comparison().map(|other| other.trace()),
            cursor: document.cursor(),
            head: document.head(),
            shows_cursor: true,
            requests: Some(&workings.requests),
            selected: document.selected,
            causes: &causes,
            range: document.view.range,
            findings: &document.report().findings,
            flags: &flags,
            study: workings.study.as_deref(),
            shows_path: document.view.critical_path,
            ..Picture::of(document.trace(), scale, palette)
        };
        let mut scenes = vec![(header, picture.header(header.top()))];
        for area in [band(body.top(), rows.pinned_bottom()), band(rows.pinned_bottom(), body.bottom())] {
            if area.height() > 0.0 {
                scenes.push((area, picture.lanes(&rows, area.y_range())));
                let gutter = Rect::from_x_y_ranges(whole.left()..=scale.pixels.min, area.y_range());
                gutter::labels(ui, panel, &workings, &rows, gutter);
            }
        }
        scenes.iter().for_each(|(area, scene)| paint(&ui.painter_at(*area), scene));
        if rows.pinned_bottom() > body.top() {
            ui.painter().hline(whole.x_range(), rows.pinned_bottom() - 0.5, (1.0, palette.faint));
        }
        let clock =
            Rect::from_x_y_ranges(whole.left()..=scale.pixels.min, header.bottom() - Picture::CLOCK..=header.bottom());
        clock_label(ui, document, clock, picture.clock_name());
        if rows.height() == 0.0 {
            let text = egui::RichText::new(why_no_lanes(document, rows.tree())).color(palette.faint);
            ui.place(body.shrink2(vec2(40.0, 0.0)), egui::Label::new(text).wrap());
        }

        let target_at = |point: Pos2| match scenes.iter().find(|(area, _)| area.contains(point)) {
            Some((_, scene)) => scene.target_at(point),
            None => Target::Nothing,
        };
        let pointer = input::Pointer { area: header.union(body), scale, target_at: &target_at, study: picture.study };
        let response = pointer.answer(ui, panel, &mut self.scroll);
        self.pointer_share = response.hover_pos().map(|pointer| scale.share_at(pointer.x));
        self.drawn = Some((scale, rows, body));
    }

    fn tree(&mut self, document: &Document) -> Arc<LaneTree> {
        let (view, names) = (&document.view, &document.trace().names);
        let key = TreeKey {
            run_id: document.run_id(),
            lanes: names.lane_count(),
            reported: if view.lanes.sort == SortBy::OwnOrder { 0 } else { document.report().records },
            arrangement: view.lanes.clone(),
            hidden: view.notes.hidden_lanes.clone(),
            order: view.notes.lane_order.clone(),
        };
        self.tree.take_if(|(known, _)| *known != key);
        self.tree.get_or_insert_with(|| (key, Arc::new(LaneTree::new(names, view, document.report())))).1.clone()
    }

    fn scrolled_rows(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        tree: Arc<LaneTree>,
        density: Density,
        body: Rect,
        left: f32,
    ) -> Rows {
        let has_ghosts = document.comparison().is_some();
        let mut rows = Rows::new(tree, |lane| document.lane_kinds(lane), density, has_ghosts, body.height());
        if ui.rect_contains_pointer(body.with_min_x(left)) {
            self.scroll -= f64::from(ui.input(|input| input.smooth_scroll_delta().y));
        }
        if !document.is_playing()
            && std::mem::replace(&mut self.revealed, document.selected) != document.selected
            && let Some(row) = document.selected.and_then(|pos| rows.of(document.trace().get(pos).lane))
            && row.extent.min >= rows.pinned_bottom()
        {
            let (least, most) = (row.extent.max - body.height(), row.extent.min - rows.pinned_bottom());
            self.scroll = self.scroll.max(least.into()).min(most.into());
        }
        self.scroll = scrollbar(ui, "Scroll the lanes", body, self.scroll, body.height().into(), rows.height().into());
        (rows.top, rows.scroll) = (body.top(), self.scroll.round() as f32);
        rows
    }
}

fn clock_label(ui: &Ui, document: &Document, rect: Rect, name: &str) {
    let (palette, trace, painter) = (palette(ui), document.trace(), ui.painter());
    let left = rect.left() + 19.0;
    let has_one_clock =
        trace.traits().contains(Traits::MASTER_CLOCK) || trace.lane_kinds(Lane::CLOCK).has(Kind::Advance);
    if has_one_clock && document.view.axis != Axis::Wall {
        let now = trace.get(document.cursor()).sim.to_string();
        painter.text(pos2(left, rect.top() + 7.0), Align2::LEFT_TOP, name, bold(12.0), palette.text);
        painter.text(pos2(left, rect.top() + 23.0), Align2::LEFT_TOP, now, FontId::proportional(11.0), palette.faint);
    } else {
        painter.text(pos2(left, rect.center().y), Align2::LEFT_CENTER, name, bold(12.0), palette.text);
    }
    for y in [rect.top(), rect.bottom()] {
        painter.hline(rect.x_range(), y - 0.5, (1.0, palette.rule));
    }
}

fn why_no_lanes(document: &Document, tree: &LaneTree) -> &'static str {
    match document.trace().names.lane_count() {
        _ if tree.filtered_out > 0 => "No lane's name has the filter's words.",
        2.. => "Every lane is hidden. The Lanes menu shows them again.",
        _ if document.is_attached() => "A lane appears for each program that joins.",
        _ if document.shown().is_recording() => "The program has started. A lane appears as each simulator joins.",
        _ if document.scenario().is_none() => "No participant has shown itself.",
        _ if document.view.notes.draft.is_some() => "Mend the scenario, and Apply runs it.",
        _ => "There are no participants. Add some under Edit, or pick one of the Examples.",
    }
}

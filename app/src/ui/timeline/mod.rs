//! The timeline in the window: it has the marks laid out, paints them, and answers the pointer.

mod background;
mod bar;
mod gutter;
mod input;
mod lane_menu;
mod paint;
mod tracks;
mod whole_run;
mod workings;

use std::sync::Arc;

use egui::{Align2, FontId, Pos2, Rect, Sense, Ui, pos2, vec2};

pub use self::background::{Background, Polled};
pub use self::bar::view_controls;
pub use self::input::scrollbar;
pub use self::paint::{legend, shortened_name, swatch, truncated};
pub use self::workings::{Workings, is_studying};
use super::document::Document;
use super::panels::{Context, time_at_cursor};
use super::theme::{bold, palette};
use super::widgets::named;
use crate::analysis::{Direction, FindingKind, Severity, why};
use crate::timeline::{
    Arrangement, Contents, Density, Flag, LaneTree, Picture, Rows, Scale, Slot, SortBy, Target, Track, paint,
};
use crate::trace::{Axis, Kind, Lane, Pos, Traits};

const OVERVIEW: f32 = 9.0;

#[derive(Default)]
pub struct TimelineView {
    scroll: f64,
    /// The selection that was last scrolled into view.
    revealed: Option<Pos>,
    /// The same, for the lane that the gravest finding blames.
    revealed_culprit: Option<Lane>,
    /// One that has just been added.
    track_to_reveal: Option<Track>,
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
    tracks: Vec<Track>,
}

/// The axis across a panel, which leaves a column for the lanes' names.
fn scale_across(document: &Document, whole: Rect) -> Scale {
    let gutter = (whole.width() * 0.17).clamp(140.0, 176.0).round();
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

    pub fn reveal_track(&mut self, track: Track) {
        self.track_to_reveal = Some(track);
    }

    pub fn scroll_by_page(&mut self, direction: Direction) {
        let page =
            self.drawn.as_ref().map_or(0.0, |(_, rows, body)| f64::from(body.bottom() - rows.pinned_bottom()) * 0.9);
        self.scroll += if direction == Direction::Forward { page } else { -page };
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, density: Density) {
        let (document, palette) = (panel.document, palette(ui));
        let (workings, tree) = (Workings::of(ui.ctx(), document), self.tree(document));

        let (whole, _) = ui.allocate_exact_size(ui.available_size().max(vec2(200.0, 120.0)), Sense::hover());
        let scale = scale_across(document, whole);
        let corner = Rect::from_x_y_ranges(
            whole.left()..=scale.pixels.min,
            whole.top()..=whole.top() + OVERVIEW + Picture::RULER - 2.0,
        );
        bar::corner(ui, panel, &tree, corner);
        let band = |top: f32, bottom: f32| Rect::from_x_y_ranges(scale.pixels, top.round()..=bottom.round());
        self.whole_run.show(ui, panel, band(whole.top(), whole.top() + OVERVIEW), &scale);
        let header = band(whole.top() + OVERVIEW + 2.0, whole.top() + OVERVIEW + 2.0 + Picture::RULER + Picture::CLOCK);
        let body = band(header.bottom(), whole.bottom());
        named(
            ui.interact(whole.with_min_y(body.top() - Picture::CLOCK), ui.scope_id().with("lanes"), Sense::hover()),
            "The lanes",
        );
        let contents = |lane| Contents {
            kinds: document.lane_kinds(lane),
            phases_at_once: workings.study.as_ref().map_or(1, |study| study.phases_at_once(lane)),
        };
        let mut rows = Rows::new(tree, contents, density, document.comparison().is_some(), body.height());
        self.scroll_rows(ui, document, &mut rows, body, whole.left());

        let causes = document.selected.map(|pos| why(document.trace(), pos).causes).unwrap_or_default();
        let bookmarks = document.view.notes.bookmarks.iter().map(|bookmark| Flag::Bookmark(bookmark.record));
        let flags: Vec<Flag> =
            document.runs.first_difference().map(Flag::Difference).into_iter().chain(bookmarks).collect();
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
            goes_next: document
                .gate_at_cursor()
                .and_then(|gate| document.trace().names.find_lane(&gate.held.first()?.who)),
            ..Picture::of(document.trace(), scale, palette)
        };
        let (mut scenes, mut charts) = (vec![(header, picture.header(header.top()))], Vec::new());
        for area in [band(body.top(), rows.pinned_bottom()), band(rows.pinned_bottom(), body.bottom())] {
            if area.height() > 0.0 {
                scenes.push((area, picture.lanes(&rows, area.y_range())));
                let gutter = Rect::from_x_y_ranges(whole.left()..=scale.pixels.min, area.y_range());
                gutter::labels(ui, panel, &workings, &rows, gutter);
            }
        }
        scenes.iter().for_each(|(area, scene)| paint(&ui.painter_at(*area), scene));
        for (area, _) in &scenes[1..] {
            let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(area.with_min_x(whole.left())));
            ui.shrink_clip_rect(ui.max_rect());
            for slot in rows.slots(area.y_range()) {
                if let Slot::Track(track, extent) = slot {
                    let row = Rect::from_x_y_ranges(whole.x_range(), extent);
                    charts.push((row.intersect(*area), tracks::show(&mut ui, panel, &workings, track, &scale, row)));
                }
            }
        }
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
            // An arrow may pass behind a plot, which has a tooltip of its own.
            Some(_) if charts.iter().any(|(area, _)| area.contains(point)) => Target::Nothing,
            Some((_, scene)) => scene.target_at(point),
            None => Target::Nothing,
        };
        let pointer = input::Pointer { area: header.union(body), scale, target_at: &target_at, study: picture.study };
        let response = pointer.answer(ui, panel, &mut self.scroll);
        if let Some(pointer) = response.hover_pos().filter(|_| !response.dragged())
            && let Some((_, chart)) = charts.iter().find(|(area, _)| area.contains(pointer))
            && let readings @ [_, ..] = &chart.readings(pointer.x)[..]
        {
            let readings: Vec<_> = readings.iter().map(|reading| crate::words::printable(reading)).collect();
            response.clone().on_hover_text_at_pointer(readings.join("\n"));
        }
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
            tracks: document.tracks(),
        };
        self.tree.take_if(|(known, _)| *known != key);
        let made = || {
            let tree = LaneTree::new(names, view, document.report()).with_tracks(&key.tracks, names);
            (key, Arc::new(tree))
        };
        self.tree.get_or_insert_with(made).1.clone()
    }

    /// The row that has just become worth seeing, if one has.
    fn newly_wanted(&mut self, document: &Document, rows: &Rows) -> Option<egui::Rangef> {
        let (trace, findings) = (document.trace(), &document.report().findings);
        if let Some(wanted) = self.track_to_reveal.take() {
            let mut slots = rows.slots((rows.pinned_bottom()..=rows.height() + 1.0).into());
            return slots
                .find(|slot| matches!(slot, Slot::Track(track, _) if **track == wanted))
                .map(|slot| slot.extent());
        }
        if document.is_playing() {
            return None;
        }
        let gravest = findings.iter().find(|one| one.severity < Severity::Note || one.kind == FindingKind::Bottleneck);
        let blamed_by = |finding: &crate::analysis::Finding| trace.names.find_lane(finding.who.first()?);
        let culprit = gravest.and_then(blamed_by);
        let is_new_culprit = std::mem::replace(&mut self.revealed_culprit, culprit) != culprit;
        let is_new_selection = std::mem::replace(&mut self.revealed, document.selected) != document.selected;
        // A finding's record may be on the clock's lane, or on a victim's.
        let selected = document.selected.filter(|_| is_new_selection).map(|pos| {
            findings.iter().take(64).find(|one| one.record == pos).and_then(blamed_by).unwrap_or(trace.get(pos).lane)
        });
        rows.extent_of(selected.and_then(Lane::participant).or(culprit.filter(|_| is_new_culprit))?)
    }

    fn scroll_rows(&mut self, ui: &mut Ui, document: &Document, rows: &mut Rows, body: Rect, left: f32) {
        if ui.rect_contains_pointer(body.with_min_x(left)) {
            self.scroll -= f64::from(ui.input(|input| input.smooth_scroll_delta().y));
        }
        if let Some(row) = self.newly_wanted(document, rows).filter(|row| row.min >= rows.pinned_bottom()) {
            let (least, most) = (f64::from(row.max - body.height()), f64::from(row.min - rows.pinned_bottom()));
            // One that is far away comes to the middle.
            let is_far = !(least - 60.0..=most + 60.0).contains(&self.scroll);
            self.scroll = if is_far { least.midpoint(most).min(most) } else { self.scroll.max(least).min(most) };
        }
        self.scroll = scrollbar(ui, "Scroll the lanes", body, self.scroll, body.height().into(), rows.height().into());
        (rows.top, rows.scroll) = (body.top(), self.scroll.round() as f32);
    }
}

fn clock_label(ui: &Ui, document: &Document, rect: Rect, name: &str) {
    let (palette, trace, painter) = (palette(ui), document.trace(), ui.painter());
    let left = rect.left() + 19.0;
    let has_one_clock =
        trace.traits().contains(Traits::MASTER_CLOCK) || trace.lane_kinds(Lane::CLOCK).has(Kind::Advance);
    if has_one_clock && document.view.axis != Axis::Wall {
        let now = time_at_cursor(document, Axis::Simulated).to_string();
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
        2.. => "Every lane is hidden. The menu beside the filter shows them again.",
        _ if document.is_attached() => "A lane appears for each program that joins.",
        _ if document.shown().paused_gate().is_some() => {
            "The program has started. It will be held before its first step."
        }
        _ if document.shown().is_recording() => "The program has started. A lane appears as each simulator joins.",
        _ if document.scenario().is_none() => "No participant has shown itself.",
        _ if document.view.notes.draft.is_some() => "The scenario runs as soon as it has no mistake.",
        _ => "There are no participants. Add some under Edit, or pick one of the Examples.",
    }
}

//! The pointer on the timeline and the plots: zooming, panning, scrolling, selecting and hovering.

use egui::{Pos2, Rect, Response, Sense, Ui, WidgetInfo, vec2};

use crate::analysis::{Part, Stretch, why};
use crate::time::WallTime;
use crate::timeline::{Picture, Scale, Selection, Study, Target, part_name};
use crate::trace::{Pos, Trace};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::widgets::{named, prose, strong};

fn navigate(ui: &Ui, panel: &mut Context<'_>, response: &Response, scale: &Scale) {
    let (zoom, scroll, is_measuring) =
        ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta().x, input.modifiers.shift));
    if let Some(pointer) = response.hover_pos().filter(|_| zoom != 1.0) {
        panel.send(Command::Zoom(scale.viewport.zoomed(zoom.into(), scale.share_at(pointer.x))));
    }
    let moved = if response.contains_pointer() { scroll } else { 0.0 }
        + if is_measuring { 0.0 } else { response.drag_delta().x };
    if moved != 0.0 {
        panel.send(Command::Pan(scale.viewport.panned(f64::from(-moved / scale.pixels.span()))));
    }
    if response.double_clicked() {
        panel.send(Action::Fit);
    }
}

/// A thin bar at the right of `area`. Returns `top`, moved by any drag and kept in range.
pub fn scrollbar(ui: &mut Ui, name: &str, area: Rect, top: f64, shown: f64, total: f64) -> f64 {
    let most = (total - shown).max(0.0);
    if most == 0.0 {
        return 0.0;
    }
    let track = area.with_min_x(area.right() - 2.0).with_max_x(area.right() + 8.0);
    let length = (track.height() * (shown / total) as f32).max(24.0).min(track.height() - 1.0);
    let response = named(ui.interact(track, ui.scope_id().with(name), Sense::CLICK | Sense::DRAG), name);
    let dragged = response
        .interact_pointer_pos()
        .map(|pointer| f64::from((pointer.y - track.top() - length / 2.0) / (track.height() - length)) * most);
    let top = dragged.unwrap_or(top).clamp(0.0, most);
    let thumb =
        Rect::from_min_size(track.min + vec2(4.0, (top / most) as f32 * (track.height() - length)), vec2(5.0, length));
    ui.painter().with_clip_rect(track).rect_filled(
        thumb,
        2.5,
        if response.hovered() { palette(ui).faint } else { palette(ui).control_hovered },
    );
    top
}

/// The last record at whichever place that has records is nearest to a pixel.
fn nearest(trace: &Trace, scale: &Scale, x: f32) -> Pos {
    let (value, last_at) = (scale.value_at(x), |value| trace.first_beyond(scale.axis, value).saturating_sub(1));
    let distance = |pos: &Pos| trace.place(*pos).on(scale.axis).abs_diff(value);
    let before = last_at(value);
    let after = (before + 1 < trace.len()).then(|| last_at(trace.place(before + 1).on(scale.axis)));
    after.filter(|after| distance(after) < distance(&before)).unwrap_or(before)
}

/// What the pointer can find among the lanes.
pub(super) struct Pointer<'a> {
    pub area: Rect,
    pub scale: Scale,
    pub target_at: &'a dyn Fn(Pos2) -> Target,
    pub study: Option<&'a Study>,
}

impl Pointer<'_> {
    pub fn answer(&self, ui: &mut Ui, panel: &mut Context<'_>, scroll: &mut f64) -> Response {
        let (document, trace, scale) = (panel.document, panel.document.trace(), &self.scale);
        let area = self.area.with_max_x(self.area.right() - 2.0);
        let response = named(ui.interact(area, ui.scope_id().with("timeline"), Sense::CLICK | Sense::DRAG), "Timeline");
        let (origin, is_shifted) = ui.input(|input| (input.pointer.press_origin(), input.modifiers.shift));
        let record_before = |point: Pos2| trace.first_beyond(scale.axis, scale.value_at(point.x)).saturating_sub(1);
        match (response.interact_pointer_pos(), origin) {
            (Some(pointer), Some(origin)) if response.dragged() && is_shifted => {
                let range =
                    Selection::between(scale.axis, scale.round_value_at(origin.x), scale.round_value_at(pointer.x));
                panel.send(Command::adjust(move |view| view.range = Some(range)));
            }
            (Some(pointer), Some(origin)) if response.dragged() && origin.y < area.top() + Picture::RULER => {
                panel.send(Command::Scrub(record_before(pointer)))
            }
            (Some(pointer), _) if response.clicked() && !response.double_clicked() => panel.send(Command::Scrub(
                self.record_at(pointer, trace).unwrap_or_else(|| nearest(trace, scale, pointer.x)),
            )),
            _ => {
                *scroll -= f64::from(response.drag_delta().y);
                navigate(ui, panel, &response, scale);
            }
        }
        if let Some(range) = document.view.range {
            let label = ui.interact(area.with_max_y(area.top() + 1.0), ui.scope_id().with("range"), Sense::hover());
            label.widget_info(|| WidgetInfo::labeled(egui::accesskit::Role::Label, true, range.describe(trace)));
            let is_outside =
                |pointer: Pos2| !range.along(scale.axis, trace).scope().range.contains(&scale.value_at(pointer.x));
            let is_clicked_away = response.clicked() && response.interact_pointer_pos().is_some_and(is_outside);
            if is_clicked_away || ui.input(|input| input.key_pressed(egui::Key::Escape)) {
                panel.send(Command::adjust(|view| view.range = None));
            }
        }
        if let Some(pointer) = response.hover_pos()
            && !response.dragged()
            && (self.target_at)(pointer) != Target::Nothing
        {
            let response = response.clone().on_hover_cursor(egui::CursorIcon::PointingHand);
            response.on_hover_ui_at_pointer(|ui| self.describe(ui, document, pointer));
        }
        response
    }

    fn record_at(&self, point: Pos2, trace: &Trace) -> Option<Pos> {
        match (self.target_at)(point) {
            Target::Waited(part) => self.stretch_at(point.x, part).map(|stretch| stretch.record),
            target => target.record(point.x, trace, &self.scale),
        }
    }

    /// The longest of a part's stretches near a pixel; or where it has thousands, of the first few.
    fn stretch_at(&self, x: f32, part: Part) -> Option<Stretch> {
        let [from, to] = [x.floor() - 2.0, x.floor() + 3.0].map(|x| WallTime(self.scale.value_at(x)));
        let stretches = self.study?.path()?.between(from, to).take(2000);
        stretches.filter(|stretch| stretch.part == part).max_by_key(|stretch| stretch.to - stretch.from)
    }

    fn describe(&self, ui: &mut Ui, document: &Document, point: Pos2) {
        let (trace, target) = (document.trace(), (self.target_at)(point));
        if let Target::Waited(part) = target {
            let name = part_name(part, &trace.names);
            ui.label(strong(prose(&format!("The run waits for {name}"))));
            ui.label(prose(&match self.stretch_at(point.x, part) {
                Some(one) if (one.to - one.from).0 as f64 >= self.scale.span_of(3.0) => {
                    format!("For {}, from {} of wall time.", one.to - one.from, one.from)
                }
                _ => "The height is its share of the time here. Zoom in to see each wait.".to_owned(),
            }));
            return;
        }
        let Some(pos) = self.record_at(point, trace) else { return };
        let (why, palette) = (why(trace, pos), palette(ui));
        if matches!(target, Target::Nearest(..)) {
            ui.colored_label(palette.faint, "Many records lie here. The nearest:");
        }
        ui.label(strong(prose(&why.title)));
        ui.label(prose(&why.text));
        for finding in document.report().findings.iter().filter(|finding| finding.record == pos).take(3) {
            ui.colored_label(palette.severity(finding.severity), prose(&finding.title));
        }
        for bookmark in document.view.notes.bookmarks.iter().filter(|bookmark| bookmark.record == pos) {
            ui.colored_label(palette.link, if bookmark.note.is_empty() { "A bookmark" } else { &bookmark.note });
        }
    }
}

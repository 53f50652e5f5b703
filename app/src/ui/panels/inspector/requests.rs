//! Everyone's standing request at the cursor, who has yet to ask, and what the clock will do next.

use egui::accesskit::Role;
use egui::{Align2, FontId, Rangef, Rect, RichText, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use super::Section;
use crate::analysis::{Part, Requests, describe, in_flight, own_time_at, queue_at};
use crate::time::{SimTime, WallTime};
use crate::trace::{Lane, Pos, Trace, Traits};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::{Workings, shortened_name, swatch, truncated};
use crate::ui::widgets::{link, prose};
use crate::words::{grouped, printable};

const ROW: f32 = 21.0;
const LINE: f32 = 15.4;
const QUEUED_SHOWN: usize = 3;

#[derive(Default)]
pub struct RequestsPanel {
    /// The lane whose row is open, by name.
    opened: Option<String>,
}

impl Section for RequestsPanel {
    fn title(&self, _: &Document) -> Option<String> {
        Some("Requests".to_owned())
    }

    /// Its height depends only on how many lanes there are, so that nothing below it jumps while stepping.
    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings) {
        let fitting = ((ui.ctx().content_rect().height() - 570.0) / (ROW + 1.0)).clamp(5.0, 16.0) as usize;
        let lanes = panel.document.trace().names.participants().len();
        // The last row may have to count those that are left out.
        let most = if lanes <= fitting { fitting } else { fitting.min(9) - 1 };
        let rows = lanes.min(most + usize::from(lanes > most)) as f32 + if self.opened.is_some() { 3.0 } else { 0.0 };
        let height = outlook_lines(lanes) as f32 * LINE + 8.0 + rows * (ROW + 1.0);
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        self.list(&mut ui.new_child(egui::UiBuilder::new().max_rect(rect)), panel, workings, most);
        ui.separator();
        ui.add_space(-8.0);
    }
}

impl RequestsPanel {
    fn list(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings, most: usize) {
        let (requests, awaited) = (&*workings.requests, on_the_path(panel.document, workings));
        let (trace, cursor) = (panel.document.trace(), panel.document.cursor());
        let text = match panel.document.shown().has_recorded_nothing() {
            true => "No one has joined.".to_owned(),
            false => match panel.document.gate_at_cursor().and_then(|gate| gate.held.first()) {
                Some(next) => {
                    prose(&format!("{} is held, and goes next: Step lets it make its step at {}.", next.who, next.time))
                }
                None => prose(&outlook(trace, requests, awaited)),
            },
        };
        let mut job =
            egui::text::LayoutJob::simple(text, FontId::proportional(12.5), palette(ui).text, ui.available_width());
        let lines = outlook_lines(trace.names.participants().len());
        job.wrap.max_rows = lines;
        ui.scope(|ui| {
            ui.set_min_height(lines as f32 * LINE);
            ui.label(ui.painter().layout_job(job));
        });
        let gate = panel.document.gate_at_cursor();
        let held = gate.into_iter().flat_map(|gate| &gate.held).filter_map(|held| trace.names.find_lane(&held.who));
        let mut shown: Vec<Lane> = held.take(most).collect();
        let rest: Vec<Lane> =
            few_that_matter(requests, most).into_iter().filter(|lane| !shown.contains(lane)).collect();
        shown.extend(rest.into_iter().take(most - shown.len()));
        let latest = shown.iter().filter_map(|lane| requests.standing(*lane).requested).max();
        let now = if trace.traits().contains(Traits::MASTER_CLOCK) {
            trace.get(cursor).sim
        } else {
            requests.earliest.unwrap_or_default()
        };
        let reach = requests.earliest.unwrap_or(now).min(now)..latest.unwrap_or(now);
        ScrollArea::vertical().id_salt("requests").min_scrolled_height(0.0).auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for &lane in &shown {
                let name = trace.names.lane(lane);
                let is_open = self.opened.as_deref() == Some(name);
                // The row that stands out is whoever the next move is up to.
                let next = panel.document.gate_at_cursor().and_then(|gate| gate.held.first());
                let is_lit = match awaited {
                    _ if let Some(next) = next => next.who == name,
                    Some(awaited) => lane == awaited,
                    None if requests.holders.is_empty() => requests.earliest_lanes.contains(&lane),
                    None => requests.holders.contains(&lane),
                };
                if row(ui, panel.document, requests, lane, &reach, is_lit) {
                    self.opened = if is_open { None } else { Some(name.to_owned()) };
                }
                if is_open {
                    outstanding(ui, panel, lane);
                }
            }
            if shown.len() < requests.ranked.len() {
                ui.label(RichText::new(the_rest(requests, &shown)).small().color(palette(ui).faint));
            }
        });
    }
}

/// With more lanes, the sentence may have two lists of names.
fn outlook_lines(lanes: usize) -> usize {
    if lanes > 3 { 5 } else { 3 }
}

/// With no master clock, only the critical path says which of those at work the run waits for.
fn on_the_path(document: &Document, workings: &Workings) -> Option<Lane> {
    let (trace, requests) = (document.trace(), &workings.requests);
    let now = trace.place(document.cursor()).wall;
    let Part::Work(lane) =
        workings.study.as_ref()?.path()?.between(now, WallTime(now.0.saturating_add(1))).next()?.part
    else {
        return None;
    };
    let is_at_work = requests.holders.contains(&lane) && requests.standing(lane).caller.is_none();
    if is_at_work && !trace.traits().contains(Traits::MASTER_CLOCK) { Some(lane) } else { None }
}

fn outlook(trace: &Trace, requests: &Requests, awaited: Option<Lane>) -> String {
    match awaited {
        Some(lane) => format!(
            "The run waits for {}, who has yet to ask.{}",
            trace.names.lane(lane),
            requests.earliest_so_far(trace)
        ),
        None => requests.outlook(trace),
    }
}

/// In their rank, but with room kept for who holds the clock.
fn few_that_matter(requests: &Requests, most: usize) -> Vec<Lane> {
    let holders = &requests.holders[..requests.holders.len().min(most / 2)];
    let others = requests.ranked.iter().filter(|lane| !holders.contains(lane)).take(most - holders.len());
    let (mut shown, rest): (Vec<Lane>, Vec<Lane>) =
        others.partition(|lane| requests.standing(**lane).requested.is_some());
    shown.extend(holders.iter().chain(&rest));
    shown
}

fn the_rest(requests: &Requests, shown: &[Lane]) -> String {
    let (mut asked, mut holding, mut others) = (0, 0, 0);
    for standing in requests.ranked.iter().filter(|lane| !shown.contains(lane)).map(|lane| requests.standing(*lane)) {
        match standing.requested {
            Some(_) => asked += 1,
            None if standing.activity.holds_the_clock() => holding += 1,
            None => others += 1,
        }
    }
    let counts = [(asked, "asked"), (holding, "yet to ask"), (others, "idle")];
    let parts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", grouped(*count)))
        .collect();
    format!("Not listed: {}", parts.join(", "))
}

/// Returns whether it was clicked.
fn row(
    ui: &mut Ui,
    document: &Document,
    requests: &Requests,
    lane: Lane,
    reach: &std::ops::Range<SimTime>,
    is_lit: bool,
) -> bool {
    let (trace, cursor, is_hung) =
        (document.trace(), document.cursor(), document.is_hung(lane, requests.standing(lane)));
    let (palette, standing, name) = (palette(ui), requests.standing(lane), printable(trace.names.lane(lane)));
    let is_earliest = standing.requested.is_some() && standing.requested == requests.earliest;
    let is_holder = requests.holders.contains(&lane);
    let mut words = match standing.requested {
        _ if let Some(time) = document.held_at(lane) => format!("held at {time}"),
        Some(time) => format!("until {time}"),
        None if is_hung => "hung".to_owned(),
        None => printable(&requests.words_for(trace, lane)),
    };
    if let Some(since) = standing.since
        && is_holder
        && trace.get(cursor).wall > trace.get(since).wall
    {
        words += &format!(" for {}", trace.get(cursor).wall - trace.get(since).wall);
    }
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    let rank = if is_earliest { ", the earliest" } else { "" };
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{name}: {words}{rank}")));
    if is_lit || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 4.0, if is_lit { palette.control } else { palette.control.gamma_multiply(0.5) });
    }
    swatch(ui, Rect::from_center_size(rect.left_center() + vec2(9.0, 0.0), vec2(9.0, 9.0)), lane);
    let font = if is_lit { bold(12.0) } else { FontId::proportional(12.0) };
    let color = match is_hung {
        true => palette.red,
        false if is_holder || document.held_at(lane).is_some() || standing.requested.is_some() => palette.text,
        false => palette.faint,
    };
    let words = truncated(ui.painter(), &words, font.clone(), color, rect.width() * 0.62);
    let words_at = Align2::RIGHT_CENTER.anchor_size(rect.right_center() - vec2(5.0, 0.0), words.size());
    let name = shortened_name(ui.painter(), &name, font, palette.text, words_at.left() - rect.left() - 26.0);
    let name_at = Align2::LEFT_CENTER.anchor_size(rect.left_center() + vec2(20.0, 0.0), name.size());
    ui.painter().galley(words_at.min, words, color);
    ui.painter().galley(name_at.min, name, palette.text);

    let track = Rangef::new(rect.left() + rect.width() * 0.38, rect.right() - 104.0);
    if let Some(time) = standing.requested
        && track.span() > 24.0
        && name_at.right() + 4.0 < track.min
        && track.max + 4.0 < words_at.left()
    {
        let share = (time - reach.start).0 as f32 / (reach.end - reach.start).0.max(1) as f32;
        let (end, color) =
            (pos2(track.min + 4.0 + (track.span() - 8.0) * share.clamp(0.0, 1.0), rect.center().y), palette.lane(lane));
        ui.painter().vline(track.min, rect.y_range(), (1.0, palette.faint));
        ui.painter().hline(track.min..=end.x - 3.5, end.y, (2.0, color));
        ui.painter().circle_stroke(end, 3.5, (1.3, color));
    }
    response.on_hover_text("Click for its queue, and what is in flight").clicked()
}

/// A lane's own time, its queue, and what is on its way to it.
fn outstanding(ui: &mut Ui, panel: &mut Context<'_>, lane: Lane) {
    let (trace, cursor, palette) = (panel.document.trace(), panel.document.cursor(), palette(ui));
    let queue = queue_at(trace, lane, cursor, QUEUED_SHOWN);
    let queued = queue
        .into_iter()
        .map(|pos| (pos, format!("queued: {}", describe(&trace.get(pos), &trace.names, trace.traits()))));
    let flying = in_flight(trace, lane, cursor, QUEUED_SHOWN).into_iter().map(|item| (item.record, item.text));
    let items: Vec<(Pos, String)> = queued.chain(flying).collect();
    let mut notes = Vec::from_iter(own_time_at(trace, lane, cursor).map(|time| format!("its own time is {time}")));
    match trace.state_before(lane, cursor + 1).queued as usize {
        _ if items.is_empty() && !trace.traits().contains(Traits::QUEUES) => {
            notes.push("nothing in flight; its queue is not recorded".to_owned())
        }
        _ if items.is_empty() => notes.push("nothing queued or in flight".to_owned()),
        queued if queued > QUEUED_SHOWN => notes.push(format!("{} queued in all", grouped(queued as u64))),
        _ => {}
    }
    egui::Frame::new().inner_margin(egui::Margin { left: 20, right: 0, top: 1, bottom: 4 }).show(ui, |ui| {
        for (pos, text) in items {
            if link(ui, RichText::new(printable(&text)).small().color(palette.link), false).clicked() {
                panel.send(Command::GoTo(pos));
            }
        }
        notes.into_iter().for_each(|note| drop(ui.label(RichText::new(note).small().color(palette.faint))));
    });
}

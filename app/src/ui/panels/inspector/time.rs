//! Where the wall time went: the report's parts as one bar, and a row for each.

use egui::accesskit::Role;
use egui::{Align2, FontId, Rect, Sense, Ui, WidgetInfo, vec2};

use super::Section;
use crate::analysis::{Basis, Part, ranked_together, unheld_wall};
use crate::time::Span;
use crate::timeline::{Share, held_note, part_name, parts_of_wall_time};
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::timeline::{Workings, shortened_name, swatch};
use crate::ui::widgets::{faint, prose};
use crate::words::{count, list, printable};

const LISTED: usize = 6;

pub struct WhereTheTimeWent;

impl Section for WhereTheTimeWent {
    fn title(&self, document: &Document) -> Option<String> {
        let report = document.report();
        let wall = unheld_wall(report).filter(|wall| report.basis.is_some() && *wall > Span::ZERO)?;
        Some(format!("Where the {wall} went"))
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
        parts(ui, panel, &parts_of_wall_time(panel.document.report()));
    }
}

fn parts(ui: &mut Ui, panel: &Context<'_>, shares: &[Share]) {
    let (report, names) = (panel.document.report(), &panel.document.trace().names);
    let wall = unheld_wall(report).unwrap_or_default();
    // A single one left over is better named than counted.
    let (listed, rest) = shares.split_at(if shares.len() > LISTED + 1 { LISTED } else { shares.len() });
    let rest_time = rest.iter().fold(Span::ZERO, |sum, share| sum + share.time);

    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
    ui.painter().rect_filled(bar, 0.0, palette(ui).control);
    let mut left = bar.left();
    for share in listed {
        let right = left + bar.width() * share.time.0 as f32 / wall.0.max(1) as f32;
        patch(
            ui,
            Rect::from_x_y_ranges(left.round()..=(right.round() - 1.0).max(left.round()), bar.y_range()),
            Some(share.part),
        );
        left = right;
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for share in listed {
            row(ui, Some(share.part), part_name(share.part, names), share.time, wall)
                .on_hover_text(meaning(share, part_name(share.part, names)));
        }
        if !rest.is_empty() {
            row(ui, None, &count(rest.len() as u64, "other"), rest_time, wall);
        }
    });
    let idle: Vec<&str> = ranked_together(report)
        .map(|(one, _)| one)
        .filter(|one| one.critical_ns == Some(0) && one.busy_ns > Some(0))
        .map(|one| one.name.as_str())
        .collect();
    let mut notes = Vec::from_iter(held_note(report));
    if !idle.is_empty() {
        notes.push(format!("{} worked only while the run waited for something else.", list(&idle)));
    }
    if report.basis == Some(Basis::Inferred) {
        notes.push("Who waited for whom is inferred.".to_owned());
    }
    if !notes.is_empty() {
        faint(ui, prose(&notes.join(" ")));
    }
}

fn patch(ui: &Ui, rect: Rect, part: Option<Part>) {
    match part {
        Some(Part::Work(lane)) => swatch(ui, rect, lane),
        Some(part) => drop(ui.painter().rect_filled(rect, 0.0, palette(ui).part(part))),
        None => drop(ui.painter().rect_filled(rect, 0.0, palette(ui).control)),
    }
}

fn row(ui: &mut Ui, part: Option<Part>, name: &str, time: Span, wall: Span) -> egui::Response {
    let (palette, font) = (palette(ui), FontId::proportional(12.0));
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 19.0), Sense::hover());
    let percent = match time.percent_of(wall) {
        0 => "<1%".to_owned(),
        percent => format!("{percent}%"),
    };
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {time}, {percent}")));
    patch(ui, Rect::from_center_size(rect.left_center() + vec2(4.5, 0.0), vec2(9.0, 9.0)), part);
    let painter = ui.painter();
    painter.text(rect.right_center(), Align2::RIGHT_CENTER, percent, font.clone(), palette.text);
    let figure =
        painter.text(rect.right_center() - vec2(42.0, 0.0), Align2::RIGHT_CENTER, time, font.clone(), palette.faint);
    let name = shortened_name(painter, &printable(name), font, palette.text, figure.left() - rect.left() - 22.0);
    painter.galley(rect.left_center() + vec2(16.0, -name.size().y / 2.0), name, palette.text);
    response
}

fn meaning(share: &Share, name: &str) -> String {
    let time = share.time;
    match (share.part, share.gain) {
        (Part::Work(_), Some(gain)) => {
            format!("The run waited {time} for {name}'s work. Twice as fast, it would save {gain}.")
        }
        (Part::Work(_), None) => format!("The run waited {time} for {name}'s work."),
        (Part::Coordination, _) => {
            format!("For {time} no one's work held it up: brokers, links and the operating system did.")
        }
        (Part::Pacing, _) => format!("For {time} the run was ahead, and waited for the real clock."),
        (Part::Startup, _) => format!("{time} went by before the first step, or after the last."),
        (Part::Unexplained, _) => format!("For {time} the run waited for something that the records do not show."),
        (Part::Held, _) => format!("For {time} the run was held."),
    }
}

//! What is open, its parameters, the comparison and the bookmarks.

use egui::{Button, Grid, RichText, ScrollArea, Slider, Ui};

use super::{Context, breakpoints};
use crate::analysis::{describe, side_by_side};
use crate::scenario::{Change, Scenario};
use crate::time::{Duration, Span};
use crate::timeline::text_width;
use crate::trace::Traits;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Comparison;
use crate::ui::theme::palette;
use crate::ui::widgets::{
    Commit, choice, clipped, faint, heading, link, named, prose, remove_button, row, strong, switch, text_field,
    value_field,
};
use crate::words::{count, list, with_units_joined};

pub fn sidebar(ui: &mut Ui, panel: &mut Context<'_>) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let document = panel.document;
        attendance(ui, panel);
        match &document.scenario {
            Some(scenario) => about(ui, panel, scenario),
            None => log(ui, panel),
        }
        heading(ui, "Compare");
        match &document.comparison {
            Some(other) => comparison(ui, panel, other),
            None => drop(ui.horizontal_wrapped(|ui| {
                if document.scenario.is_some() {
                    panel.button(
                        ui,
                        Button::new(if document.is_strict() { "Without strict" } else { "With strict" }),
                        Action::CompareStrict,
                    );
                }
                panel.button(ui, Button::new("A file…"), Action::CompareFile);
            })),
        }
        breakpoints::show(ui, panel);
        bookmarks(ui, panel);
    });
}

fn attendance(ui: &mut Ui, panel: &mut Context<'_>) {
    let Some((address, attendance)) =
        panel.document.listening.as_ref().and_then(|(_, attendance)| Some((attendance.address?, attendance)))
    else {
        return;
    };
    heading(ui, "Listening");
    ui.add(egui::Label::new(strong(address.to_string())).selectable(true));
    ui.label(if attendance.joined.is_empty() {
        "No program has joined yet.".to_owned()
    } else {
        format!("Joined: {}.", list(&attendance.joined))
    });
    if !attendance.awaited.is_empty() {
        ui.colored_label(palette(ui).amber, format!("Waiting for {}.", list(&attendance.awaited)));
    }
    panel.button(ui, Button::new("Stop"), Action::StopListening);
}

fn about(ui: &mut Ui, panel: &mut Context<'_>, scenario: &Scenario) {
    heading(ui, "Scenario");
    if !scenario.about.is_empty() {
        ui.label(with_units_joined(&scenario.about));
    }
    ui.horizontal_wrapped(|ui| {
        panel.button(ui, Button::new("Edit…"), Action::EditScenario);
        panel.button(ui, Button::new("Hunt…"), Action::Hunt);
    });
    heading(ui, "Parameters");
    for ((name, value), (_, written)) in
        panel.settings.params.clone().into_iter().zip(&scenario.settings.params).take(100)
    {
        parameter(ui, scenario, &name, &value, written)
            .into_iter()
            .for_each(|change| panel.send(Command::Change(change)));
    }
    let is_legacy = panel.settings.legacy;
    if switch(ui, is_legacy, "Legacy ScheduleNow")
        .on_hover_text("ScheduleNow reads the real clock, as in ns-3 before its bug 376 was fixed")
        .clicked()
    {
        panel.send(Command::Change(Change::Legacy(!is_legacy)));
    }
}

fn parameter(ui: &mut Ui, scenario: &Scenario, name: &str, value: &Duration, written: &Duration) -> Option<Change> {
    let checked = |value: Duration| {
        let change = Change::Param { name: name.to_owned(), value };
        scenario.check(&change, &[]).map(|()| change)
    };
    // A drag is one change, made when it ends; until then only the text follows it.
    let drag_id = egui::Id::unique(("dragged", name));
    let dragged = ui.data(|data| data.get_temp::<i64>(drag_id));
    let shown = dragged.map_or_else(|| value.to_string(), |nanos| Span(nanos).exact());
    let parse = |text: &str| text.parse::<Duration>().map_err(|error| error.to_string()).and_then(checked);
    let width = (text_width(&shown) * 1.15 + 12.0).min(ui.available_width() * 0.7).max(96.0);
    let typed = row(
        ui,
        |ui| drop(ui.label(name)),
        |ui| value_field(ui, &format!("Value of {name}"), &shown, width, Commit::OnLeaving, parse),
    );

    let centre = Some(written.typical().0).filter(|nanos| *nanos > 0).unwrap_or(Span::MILLISECOND.0) as f64;
    let mut nanos = dragged.unwrap_or(value.typical().0) as f64;
    ui.spacing_mut().slider_width = ui.available_width();
    let slider = Slider::new(&mut nanos, centre / 30.0..=centre * 30.0)
        .logarithmic(true)
        .show_value(false)
        .clamping(egui::SliderClamping::Never);
    let response = named(ui.add(slider), &format!("Slider for {name}"));
    let step = 10_f64.powf(nanos.max(10.0).log10().floor() - 1.0);
    let rounded = ((nanos / step).round() * step) as i64;
    if response.is_pointer_button_down_on() {
        ui.data_mut(|data| data.insert_temp(drag_id, rounded));
        return typed;
    }
    ui.data_mut(|data| data.remove::<i64>(drag_id));
    let slid =
        Some(Duration::Fixed(Span(rounded))).filter(|new| (dragged.is_some() || response.changed()) && new != value);
    typed.or(slid.and_then(|new| checked(new).ok()))
}

fn log(ui: &mut Ui, panel: &mut Context<'_>) {
    let (origin, traits) = (&panel.document.trace().origin, panel.document.trace().traits());
    heading(ui, "Log");
    ui.label(origin.format.as_deref().unwrap_or("A session whose scenario no longer loads"));
    let lacks =
        [(Traits::WALL, "wall time"), (Traits::REQUESTED_TIMES, "requested times"), (Traits::QUEUES, "event queues")];
    let lacking: Vec<&str> =
        lacks.into_iter().filter(|(wanted, _)| !traits.contains(*wanted)).map(|(_, what)| what).collect();
    if !lacking.is_empty() {
        faint(
            ui,
            format!(
                "It does not record {}, so whatever needs that is switched off.",
                list(&lacking).replace(" and ", " or ")
            ),
        );
    }
    if origin.unread.count > 0 {
        panel.button(
            ui,
            Button::new(format!("{} not understood", count(origin.unread.count, "line"))),
            Action::ShowUnread,
        );
    }
    if let Some((shown, runs)) = origin.run {
        ui.label(format!("It holds {runs} runs:"));
        ScrollArea::vertical().id_salt("runs").max_height(110.0).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                (1..=runs)
                    .filter(|run| choice(ui, *run == shown, &format!("Run {run}")).clicked())
                    .for_each(|run| panel.send(Command::OpenRun(run)))
            })
        });
    }
}

fn comparison(ui: &mut Ui, panel: &mut Context<'_>, other: &Comparison) {
    let document = panel.document;
    let ghosts = |ui: &mut Ui| drop(faint(ui, prose(&format!("Ghosts: {}", other.label))));
    if egui::Sides::new().shrink_left().wrap().show(ui, ghosts, |ui| remove_button(ui, "Stop comparing")).1 {
        panel.send(Action::StopComparing);
    }
    if let Some(trade) = other.trade(&document.report) {
        ui.label(strong(prose(&trade)));
    }
    match other.difference.as_ref().map(|(_, difference)| difference) {
        Some(Some(difference))
            if link(
                ui,
                RichText::new(format!("◆ First difference: {}", prose(&difference.text))).color(palette(ui).link),
                true,
            )
            .clicked() =>
        {
            panel.send(Action::GoToDifference)
        }
        Some(None) => drop(ui.label(if document.can_grow() || other.run.trace.is_unfinished() {
            "No difference so far."
        } else {
            "Their simulated behaviour is the same."
        })),
        _ => {}
    }
    let heading = ["", "this run", "ghosts"].map(str::to_owned);
    Grid::new("totals").spacing([8.0, 0.0]).min_row_height(16.0).max_col_width(ui.available_width() * 0.36).show(
        ui,
        |ui| {
            for cells in [heading].into_iter().chain(side_by_side(&document.report, &other.report, 2)) {
                let colors = [palette(ui).faint, palette(ui).text, palette(ui).text];
                cells
                    .into_iter()
                    .zip(colors)
                    .for_each(|(cell, color)| drop(clipped(ui, RichText::new(cell).small().color(color))));
                ui.end_row();
            }
        },
    );
    panel.button(ui, Button::new("Swap"), Action::SwapRuns);
}

fn bookmarks(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, trace) = (panel.document, panel.document.trace());
    heading(ui, "Bookmarks");
    for (index, bookmark) in document.view.notes.bookmarks.iter().enumerate() {
        // After a restart, a bookmark may lie ahead of the run.
        let record = (bookmark.record < trace.len()).then(|| trace.get(bookmark.record));
        let what = record.map_or_else(
            || "not reached yet".to_owned(),
            |record| format!("{} {}", record.kind.name(), describe(&record, &trace.names, trace.traits())),
        );
        let label = RichText::new(format!("#{} {what}", bookmark.record)).color(palette(ui).link);
        let mut is_followed = false;
        if row(
            ui,
            |ui| is_followed = link(ui, label, false).clicked(),
            |ui| remove_button(ui, &format!("Remove bookmark {}", index + 1)),
        ) {
            panel.send(Command::annotate(move |notes| drop(notes.bookmarks.remove(index))));
        }
        if is_followed {
            panel.send(Command::GoTo(bookmark.record));
        }
        let mut note = bookmark.note.clone();
        if text_field(ui, &format!("Note {}", index + 1), &mut note, "a note", f32::INFINITY).changed() {
            panel.send(Command::annotate(move |notes| {
                notes.bookmarks.get_mut(index).into_iter().for_each(|bookmark| bookmark.note.clone_from(&note))
            }));
        }
    }
    let button = panel.button(ui, Button::new("+ Bookmark"), Action::Bookmark);
    let (id, count) = (egui::Id::unique("bookmarks shown"), (document.run_id, document.view.notes.bookmarks.len()));
    if ui.data(|data| data.get_temp::<(u64, usize)>(id)).is_some_and(|before| before.0 == count.0 && before.1 < count.1)
    {
        button.scroll_to_me(None);
    }
    ui.data_mut(|data| data.insert_temp(id, count));
}

//! How the run is set up: its scenario and parameters, or its command or log; its breakpoints and its bookmarks.

use egui::{Button, Label, RichText, ScrollArea, Slider, Ui};

use super::{Section, bookmarks, breakpoints};
use crate::scenario::{Change, Scenario};
use crate::time::{Duration, Span};
use crate::timeline::text_width;
use crate::trace::Traits;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{Commit, choice, faint, heading, named, prose, row, strong, switch, value_field};
use crate::words::{count, list, printable, with_units_joined};

pub struct Setup;

impl Section for Setup {
    fn title(&self, _: &Document) -> Option<String> {
        Some(String::new())
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
        attendance(ui, panel);
        match panel.document.scenario() {
            Some(scenario) => about(ui, panel, scenario),
            None => log(ui, panel),
        }
        // Their toasts go away.
        for notice in panel.document.trace().origin.notices.iter().take(20) {
            faint(ui, notice.lines().map(prose).collect::<Vec<_>>().join("\n"));
        }
        breakpoints::show(ui, panel);
        bookmarks::show(ui, panel);
    }
}

fn attendance(ui: &mut Ui, panel: &mut Context<'_>) {
    let Some(attendance) = panel.document.shown().listening().map(|listening| &listening.attendance) else { return };
    let Some(address) = attendance.address else { return };
    heading(ui, "Listening");
    ui.add(Label::new(strong(address.to_string())).selectable(true));
    ui.label(if attendance.joined.is_empty() {
        "No program has joined yet.".to_owned()
    } else {
        format!("Joined: {}.", list(&attendance.joined))
    });
    if !attendance.awaited.is_empty() {
        ui.colored_label(palette(ui).amber, format!("Waiting for {}.", list(&attendance.awaited)));
    }
    panel.button(ui, Button::new("Stop"), Action::StopPrograms);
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
    // The legacy switch changes only what `ScheduleNow` does.
    let has_legacy = panel.settings.legacy || scenario.text.contains("ScheduleNow");
    if has_legacy || !scenario.settings.params.is_empty() {
        heading(ui, "Parameters");
    }
    for ((name, value), (_, written)) in
        panel.settings.params.clone().into_iter().zip(&scenario.settings.params).take(100)
    {
        parameter(ui, scenario, &name, &value, written)
            .into_iter()
            .for_each(|change| panel.send(Command::Change(change)));
    }
    let is_legacy = panel.settings.legacy;
    if has_legacy
        && switch(ui, is_legacy, "Legacy ScheduleNow")
            .on_hover_text("ScheduleNow reads the real clock, as in ns-3 before its bug 376 was fixed")
            .clicked()
    {
        panel.send(Command::Change(Change::Legacy(!is_legacy)));
    }
}

fn parameter(ui: &mut Ui, scenario: &Scenario, name: &str, value: &Duration, written: &Duration) -> Option<Change> {
    let checked = |value: Duration| {
        let change = Change::Param { name: name.to_owned(), value };
        scenario.check(&change, &[])?;
        anyhow::Ok(change)
    };
    // A drag is one change, made when it ends; until then only the text follows it.
    let drag_id = egui::Id::unique(("dragged", name));
    let dragged = ui.data(|data| data.get_temp::<i64>(drag_id));
    let shown = dragged.map_or_else(|| value.to_string(), |nanos| Span(nanos).exact());
    let parse = |text: &str| checked(text.parse()?);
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
    let participants = count(panel.document.trace().names.participants().len() as u64, "participant");
    if panel.document.files.is_partial {
        heading(ui, "Session");
        faint(ui, "This is its beginning.");
    } else if panel.document.shown().request().is_some() {
        heading(ui, "Recording");
        if !panel.document.shown().has_recorded_nothing() {
            ui.label(format!("{participants}, recorded from"));
        }
        ui.add(Label::new(RichText::new(printable(panel.document.trace().title())).monospace()).selectable(true));
    } else {
        heading(ui, "Log");
        let format = origin.format.as_deref().unwrap_or("A session whose scenario no longer loads");
        ui.label(format!("{format}, with {participants}."));
    }
    let lacks = [(Traits::WALL, "wall time"), (Traits::REQUESTED_TIMES, "requested times")];
    let lacking: Vec<&str> =
        lacks.into_iter().filter(|(wanted, _)| !traits.contains(*wanted)).map(|(_, what)| what).collect();
    if !lacking.is_empty() && !panel.document.shown().was_recorded_here() {
        faint(ui, format!("It does not record {}, so whatever needs that is switched off.", lacking.join(" or ")));
    }
    ui.horizontal_wrapped(|ui| {
        let is_following = panel.document.shown().is_following();
        for (button, action) in [
            (Button::new("Follow the file").selected(is_following), Action::FollowFile),
            (Button::new("Hunt for a race…"), Action::Hunt),
            (Button::new("Make a scenario of it"), Action::MakeScenario),
        ] {
            if panel.can(action) {
                panel.button(ui, button, action);
            }
        }
    });
    if origin.unread.count > 0 {
        panel.button(
            ui,
            Button::new(format!("{} not understood", count(origin.unread.count, "line"))),
            Action::ShowUnread,
        );
    }
    if let Some((shown, runs)) = origin.run
        && panel.document.log_file().is_some()
    {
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

//! Playback, and what fits the run: a scenario's clock mode and strict timing, or a recording's buttons.

use egui::{Align, Button, Grid, Layout, Rect, ScrollArea, TextWrapMode, Ui, UiBuilder, vec2};

use super::Context;
use super::readout::Readout;
use crate::analysis::Direction::{Back, Forward};
use crate::scenario::{Change, ClockMode, Late, RealTime};
use crate::time::Duration;
use crate::trace::Axis;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Stride;
use crate::ui::theme::palette;
use crate::ui::widgets::{Commit, choice, faint, form_menu, named, strong, switch, value_field};

/// Returns whether the readout found room.
pub fn toolbar(ui: &mut Ui, panel: &mut Context<'_>) -> bool {
    let (document, whole) = (panel.document, ui.max_rect());
    let is_wide = whole.width() > if document.scenario().is_some() { 1380.0 } else { 1000.0 };
    let row = ui.horizontal_wrapped(|ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().interact_size.y = 26.0;
        transport(ui, panel, is_wide);
        ui.add_space(6.0);
        speed(ui, panel);
        ui.add_space(10.0);
        if document.scenario().is_some() {
            settings(ui, panel, is_wide);
        } else {
            real_run(ui, panel);
        }
        ui.cursor()
    });
    let left = Rect::from_x_y_ranges(row.inner.left() + 8.0..=whole.right(), row.inner.y_range());
    let readout = Readout::of(document);
    let has_room = readout.width() < left.width();
    if has_room {
        readout.show(&mut ui.new_child(UiBuilder::new().max_rect(left).layout(Layout::right_to_left(Align::Center))));
    }
    ui.add_space(2.0);
    has_room
}

fn settings(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    if is_wide {
        faint(ui, "Clock");
    }
    clock_mode(ui, panel);
    ui.add_space(10.0);
    let hint = "Everyone waits for its peers' answers before going on: no drift, but more wall time";
    let switch = switch(ui, panel.document.is_strict(), "Strict timing");
    if switch.on_hover_text(format!("{hint}   {}", panel.key_text(ui, Action::FlipStrict))).clicked() {
        panel.send(Action::FlipStrict);
    }
}

/// A recording or a log has already happened, so it has no clock to change.
fn real_run(ui: &mut Ui, panel: &mut Context<'_>) {
    let shown = panel.document.shown();
    if shown.is_recording() {
        panel.button(
            ui,
            Button::new(if shown.is_ending() { "Stopping…" } else { "Stop recording" }),
            Action::StopPrograms,
        );
    } else if panel.enabled.contains(&Action::RecordAgain) {
        panel.button(ui, Button::new("Record again"), Action::RecordAgain);
    } else if panel.enabled.contains(&Action::FollowFile) {
        panel.button(ui, Button::new("Follow the file").selected(shown.is_following()), Action::FollowFile);
    }
    if panel.enabled.contains(&Action::MakeScenario) {
        panel.button(ui, Button::new("Make a scenario of it"), Action::MakeScenario);
    }
}

fn transport(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    named(panel.button(ui, Button::new("|◀"), Action::GoToStart), "Go to the start");
    named(panel.button(ui, Button::new("◀"), Action::Step(Stride::Record, Back)), "Step back");
    let has_scenario = panel.document.scenario().is_some();
    let (label, name) = match (panel.document.is_playing(), has_scenario) {
        (true, _) => ("■ Pause", "Pause"),
        (false, true) => ("▶ Run", "Play"),
        (false, false) => ("▶ Play", "Play"),
    };
    named(
        panel.button(
            ui,
            Button::new(strong(label)).fill(palette(ui).selection).min_size(vec2(74.0, 0.0)),
            Action::PlayOrPause,
        ),
        name,
    );
    panel.button(ui, Button::new("Step"), Action::Step(Stride::Record, Forward));
    named(
        panel.button(
            ui,
            Button::new(if is_wide { "Next advance" } else { "Advance" }),
            Action::Step(Stride::Advance, Forward),
        ),
        "Next advance",
    );
    named(
        panel.button(
            ui,
            Button::new(if is_wide { "Next finding" } else { "Finding" }),
            Action::Step(Stride::Finding, Forward),
        ),
        "Next finding",
    );
    if has_scenario {
        panel.button(ui, Button::new("Restart"), Action::Restart);
    }
}

fn speed(ui: &mut Ui, panel: &mut Context<'_>) {
    let in_records = panel.document.view.axis == Axis::Steps;
    let label = |speed: f64| match in_records {
        _ if speed.is_infinite() => "Flat out".to_owned(),
        true => format!("{speed} a second"),
        false => format!("{speed}×"),
    };
    if panel.document.is_attached() {
        faint(ui, "Live");
        return;
    }
    let menu = ui.menu_button(format!("{} ▼", label(panel.document.speed())), |ui| {
        Grid::new("speeds").spacing([2.0, 2.0]).show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            for row in panel.document.speeds().chunks(4) {
                for speed in row {
                    if choice(ui, *speed == panel.document.speed(), &label(*speed)).clicked() {
                        panel.send(Command::SetSpeed(*speed));
                    }
                }
                ui.end_row();
            }
        });
    });
    named(menu.response, "Playback speed").on_hover_text("Playback speed, along the axis in view");
}

fn clock_mode(ui: &mut Ui, panel: &mut Context<'_>) {
    let (mode, document) = (panel.settings.clock.clone(), panel.document);
    let options = document.real_time_options();
    let mut chosen = None;
    ui.spacing_mut().item_spacing.x = 2.0;
    if choice(ui, mode == ClockMode::Fast, "Fast")
        .on_hover_text("Go to the earliest request as soon as everyone has asked   1")
        .clicked()
    {
        chosen = Some(ClockMode::Fast);
    }
    if choice(ui, matches!(mode, ClockMode::RealTime(_)), "Real time")
        .on_hover_text("The same, but never ahead of the real clock   2")
        .clicked()
    {
        chosen = Some(ClockMode::RealTime(options.clone()));
    }
    if matches!(mode, ClockMode::RealTime(_)) {
        let menu = form_menu(ui, Button::new(format!("{}× ▼", options.speed)).selected(true), |ui| {
            chosen = real_time_options(ui, &options).map(ClockMode::RealTime)
        });
        named(menu, "Real-time options");
    }
    let owner = if let ClockMode::Owned(owner) = &mode {
        format!("{} ", owner.chars().take(12).collect::<String>())
    } else {
        String::new()
    };
    let menu = form_menu(ui, Button::new(format!("Owned by {owner}▼")).selected(!owner.is_empty()), |ui| {
        let names = &document.trace().names;
        ScrollArea::vertical().max_height(320.0).show_rows(ui, 20.0, names.lane_count() - 1, |ui, rows| {
            for name in names.participant_names().skip(rows.start).take(rows.len()) {
                if named(ui.button(name), &format!("Owned by {name}")).clicked() {
                    chosen = Some(ClockMode::Owned(name.to_owned()));
                    ui.close();
                }
            }
        });
    });
    named(menu, "Owned by").on_hover_text("One participant's requests set the clock, and the others follow   3");
    if let Some(chosen) = chosen
        && chosen != mode
    {
        panel.send(Command::Change(Change::Clock(chosen)));
    }
}

fn real_time_options(ui: &mut Ui, old: &RealTime) -> Option<RealTime> {
    let mut new = old.clone();
    let duration = |text: &str| text.parse::<Duration>();
    Grid::new("real time").show(ui, |ui| {
        ui.label("Speed");
        new.speed = value_field(ui, "Real-time speed", &old.speed.to_string(), 120.0, Commit::OnLeaving, str::parse)
            .unwrap_or(old.speed);
        ui.end_row();
        ui.label("Hard limit").on_hover_text("Abort if an event is further behind than this; empty for none");
        let limit = old.hard_limit.as_ref().map(Duration::to_string).unwrap_or_default();
        new.hard_limit = value_field(ui, "Hard limit", &limit, 120.0, Commit::OnLeaving, |text| {
            if text.trim().is_empty() { Ok(None) } else { duration(text).map(Some) }
        })
        .unwrap_or(old.hard_limit.clone());
        ui.end_row();
        ui.label("Oversleep");
        new.oversleep = value_field(ui, "Oversleep", &old.oversleep.to_string(), 120.0, Commit::OnLeaving, duration)
            .unwrap_or(old.oversleep.clone());
        ui.end_row();
        ui.label("When late");
        ui.horizontal(|ui| {
            [(Late::CatchUp, "Catch up"), (Late::Slip, "Slip")]
                .map(|(late, name)| ui.radio_value(&mut new.late, late, name))
        });
    });
    if new == *old { None } else { Some(new) }
}

//! Playback, the clock's mode and strict timing.

use egui::{Button, Grid, RichText, Ui, vec2};

use super::Context;
use crate::analysis::Direction::{Back, Forward};
use crate::scenario::{Change, ClockMode, Late, RealTime};
use crate::time::{Duration, Span};
use crate::timeline::text_width;
use crate::trace::{Axis, Traits};
use crate::ui::actions::{Action, Stride};
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::{Commit, choice, faint, form_menu, named, strong, switch, value_field};

pub fn toolbar(ui: &mut Ui, panel: &mut Context<'_>) {
    let is_wide = ui.available_width() > 1300.0;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().interact_size.y = 26.0;
        transport(ui, panel, is_wide);
        ui.add_space(10.0);
        speed(ui, panel, is_wide);
        ui.add_space(10.0);
        let controls = ui.add_enabled_ui(panel.document.scenario.is_some(), |ui| {
            faint(ui, "Clock");
            clock_mode(ui, panel);
            ui.add_space(10.0);
            let is_strict = panel.document.is_strict();
            if switch(ui, is_strict, "Strict timing")
                .on_hover_text("Everyone waits for its peers' answers before going on: no drift, but more wall time")
                .clicked()
            {
                panel.send(Command::Change(Change::Strict { who: None, on: Some(!is_strict) }));
            }
        });
        controls.response.on_disabled_hover_text("A log has already happened, so its clock cannot be changed");
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| readout(ui, panel));
    });
    ui.add_space(2.0);
}

fn transport(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    named(panel.button(ui, Button::new("|◀"), Action::GoToStart), "Go to the start");
    named(panel.button(ui, Button::new("◀"), Action::Step(Stride::Record, Back)), "Step back");
    let (label, name) = if panel.document.is_playing() { ("■ Pause", "Pause") } else { ("▶ Run", "Play") };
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
    panel.button(ui, Button::new("Restart"), Action::Restart);
}

fn speed(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    let in_records = panel.document.view.axis == Axis::Steps;
    let label = |speed: f64| match in_records {
        _ if speed.is_infinite() => "Flat out".to_owned(),
        true => format!("{speed} a second"),
        false => format!("{speed}×"),
    };
    if is_wide {
        faint(ui, "Playback");
    }
    ui.add_enabled_ui(!panel.document.is_attached(), |ui| {
        let current = if panel.document.is_attached() { "Live".to_owned() } else { label(panel.document.speed()) };
        let menu = ui.menu_button(format!("{current} ▼"), |ui| {
            for speed in panel.document.speeds().iter().rev() {
                if choice(ui, *speed == panel.document.speed(), &label(*speed)).clicked() {
                    panel.send(Command::SetSpeed(*speed));
                }
            }
        });
        named(menu.response, "Playback speed");
    });
}

fn clock_mode(ui: &mut Ui, panel: &mut Context<'_>) {
    let (mode, document) = (panel.settings.clock.clone(), panel.document);
    let written = document.scenario.as_ref().map(|scenario| &scenario.settings.clock);
    let options = [Some(&mode), written]
        .into_iter()
        .find_map(|mode| if let Some(ClockMode::RealTime(options)) = mode { Some(options.clone()) } else { None })
        .unwrap_or_default();
    let mut chosen = None;
    ui.spacing_mut().item_spacing.x = 2.0;
    if choice(ui, mode == ClockMode::Fast && document.scenario.is_some(), "Fast")
        .on_hover_text("Go to the earliest request as soon as everyone has asked")
        .clicked()
    {
        chosen = Some(ClockMode::Fast);
    }
    if choice(ui, matches!(mode, ClockMode::RealTime(_)), "Real time")
        .on_hover_text("The same, but never ahead of the real clock")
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
        egui::ScrollArea::vertical().max_height(320.0).show_rows(ui, 20.0, names.lane_count() - 1, |ui, rows| {
            for name in names.participant_names().skip(rows.start).take(rows.len()) {
                if named(ui.button(name), &format!("Owned by {name}")).clicked() {
                    chosen = Some(ClockMode::Owned(name.to_owned()));
                    ui.close();
                }
            }
        });
    });
    named(menu, "Owned by");
    let change = chosen.filter(|chosen| *chosen != mode).map(Change::Clock);
    change.into_iter().for_each(|change| panel.send(Command::Change(change)));
}

fn real_time_options(ui: &mut Ui, old: &RealTime) -> Option<RealTime> {
    let mut new = old.clone();
    let duration = |text: &str| text.parse::<Duration>().map_err(|error| error.to_string());
    Grid::new("real time").show(ui, |ui| {
        ui.label("Speed");
        new.speed = value_field(ui, "Real-time speed", &old.speed.to_string(), 120.0, Commit::OnLeaving, str::parse)
            .unwrap_or(old.speed);
        ui.end_row();
        ui.label("Hard limit").on_hover_text("Abort if an event is further behind than this; empty for none");
        let limit = old.hard_limit.as_ref().map(Duration::to_string).unwrap_or_default();
        new.hard_limit = value_field(ui, "Hard limit", &limit, 120.0, Commit::OnLeaving, |text| {
            (!text.trim().is_empty()).then(|| duration(text)).transpose()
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
    (new != *old).then_some(new)
}

/// The two times and the drift at the cursor, as far as there is room; laid out from the right.
fn readout(ui: &mut Ui, panel: &Context<'_>) {
    let (document, trace) = (panel.document, panel.document.trace());
    let record = trace.get(document.cursor());
    let drifters =
        document.report.participants.iter().zip(trace.names.participants()).filter(|(totals, _)| totals.extensions > 0);
    let drift = drifters.take(500).map(|(_, lane)| trace.state_before(lane, document.cursor() + 1).drift).max();
    let wall = trace.traits().contains(Traits::WALL).then(|| format!("wall {}", record.wall));
    let parts = [
        Some(format!("simulated {}", record.sim)),
        wall,
        drift.filter(|drift| *drift > Span::ZERO).map(|drift| format!("drift +{drift}")),
    ];
    let mut room = ui.available_width();
    let fits = |part: &String| {
        room -= text_width(part) * 1.15 + 12.0;
        room > 0.0
    };
    for part in parts.into_iter().flatten().take_while(fits).collect::<Vec<_>>().into_iter().rev() {
        ui.label(RichText::new(&part).color(if part.starts_with("drift") {
            palette(ui).amber
        } else {
            palette(ui).text
        }));
        ui.add_space(8.0);
    }
}

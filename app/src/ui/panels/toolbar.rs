//! Transport, the clock's mode and strict timing: the same controls, in the same places, for every source.

use egui::{Align, Grid, Layout, Popup, ScrollArea, TextWrapMode, Ui};

use super::Context;
use super::readout::Readout;
use crate::analysis::Direction::{Back, Forward};
use crate::scenario::{Change, ClockMode, Late, RealTime};
use crate::time::Duration;
use crate::trace::Axis;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::controls::{Icon, Joint, Tool, joined, popup};
use crate::ui::document::{Source, Stride, speeds_along};
use crate::ui::widgets::{Commit, choice, faint, named, switch, value_field};
use crate::words::printable;

/// A narrower window has the clock's controls on a second row.
const ONE_ROW: f32 = 990.0;

pub fn toolbar(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    let has_one_row = ui.available_width() >= ONE_ROW;
    ui.spacing_mut().item_spacing.x = 5.0;
    ui.horizontal(|ui| {
        transport(ui, panel, is_wide);
        ui.add_space(8.0);
        playback_speed(ui, panel);
        if has_one_row {
            ui.add_space(8.0);
            clock(ui, panel);
        }
        if is_wide {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| Readout::of(ui, panel.document).show(ui));
        }
    });
    if !has_one_row {
        ui.horizontal(|ui| clock(ui, panel));
    }
}

fn transport(ui: &mut Ui, panel: &mut Context<'_>, is_wide: bool) {
    let document = panel.document;
    joined(ui, |ui| {
        let start = Tool::new("Go to the start", 28.0).label("").icon(Icon::ToStart);
        panel.button(ui, start.joint(Joint::First), Action::GoToStart);
        let back = Tool::new("Step back", 28.0).label("").icon(Icon::Back);
        panel.button(ui, back.joint(Joint::Last), Action::Step(Stride::Record, Back));
    });
    let play = match document.source() {
        _ if document.is_running() => Tool::new("Pause", 88.0).icon(Icon::Pause),
        Source::Scenario | Source::Attached => Tool::new("Play", 88.0).label("Run").icon(Icon::Play),
        Source::Program | Source::Writer => Tool::new("Play", 88.0).label("Continue").icon(Icon::Play),
        Source::Recording | Source::Log => Tool::new("Play", 88.0).icon(Icon::Play),
    };
    panel.button(ui, play.on(true), Action::PlayOrPause);
    joined(ui, |ui| {
        let (advance, finding) = match is_wide {
            true => (Tool::new("Next advance", 96.0), Tool::new("Next finding", 88.0)),
            false => {
                (Tool::new("Next advance", 66.0).label("Advance"), Tool::new("Next finding", 58.0).label("Finding"))
            }
        };
        panel.button(ui, Tool::new("Step", 46.0).joint(Joint::First), Action::Step(Stride::Record, Forward));
        panel.button(ui, advance.joint(Joint::Middle), Action::Step(Stride::Advance, Forward));
        panel.button(ui, finding.joint(Joint::Last), Action::Step(Stride::Finding, Forward));
    });
    let width = if is_wide { 96.0 } else { 64.0 };
    let (last, action) = match document.source() {
        Source::Program | Source::Writer => {
            (Tool::new("Stop recording", width).label("Stop").icon(Icon::Stop), Action::StopPrograms)
        }
        Source::Recording if is_wide => (Tool::new("Record again", width), Action::RecordAgain),
        Source::Recording => (Tool::new("Record again", width).label("Again"), Action::RecordAgain),
        _ => (Tool::new("Restart", width), Action::Restart),
    };
    panel.button(ui, last, action);
}

fn playback_speed(ui: &mut Ui, panel: &mut Context<'_>) {
    let document = panel.document;
    let label = |speed: f64| match document.view.axis {
        _ if speed.is_infinite() => "Flat out".to_owned(),
        Axis::Steps => format!("{speed}/s"),
        _ => format!("{speed}×"),
    };
    faint(ui, "Playback");
    let is_live = document.shown().has_programs();
    let shown = if is_live { "Live".to_owned() } else { label(document.speed()) };
    let tool = ui.add_enabled(!is_live, Tool::new("Playback speed", 72.0).label(&shown).icon(Icon::Down));
    Popup::menu(&tool).show(|ui| {
        Grid::new("speeds").spacing([2.0, 2.0]).show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            for row in speeds_along(document.view.axis).chunks(4) {
                for speed in row {
                    if choice(ui, *speed == document.speed(), &label(*speed)).clicked() {
                        panel.send(Command::SetSpeed(*speed));
                    }
                }
                ui.end_row();
            }
        });
    });
    tool.on_hover_text("How fast the cursor moves along the axis in view. It changes nothing in the run")
        .on_disabled_hover_text("Real programs are shown as they run. To slow them down, choose Real time");
}

fn clock(ui: &mut Ui, panel: &mut Context<'_>) {
    faint(ui, "Clock");
    joined(ui, |ui| clock_mode(ui, panel));
    ui.add_space(8.0);
    let is_strict = panel.document.is_strict();
    let strict = panel.control(ui, |ui: &mut Ui| switch(ui, is_strict, "Strict timing"), Action::FlipStrict);
    let hint = "No one goes on until the others have caught up: no races, but more wall time";
    if strict.on_hover_text(format!("{hint}   {}", panel.key_text(ui, Action::FlipStrict))).clicked() {
        panel.send(Action::FlipStrict);
    }
}

fn clock_mode(ui: &mut Ui, panel: &mut Context<'_>) {
    let (mode, document) = (panel.settings.clock.clone(), panel.document);
    let (options, is_real_time) = (document.real_time_options(), matches!(mode, ClockMode::RealTime(_)));
    // A log does not say how its clock was set.
    let is_fast = mode == ClockMode::Fast && document.source() != Source::Log;
    let mut chosen = None;
    let fast = panel.control(ui, Tool::new("Fast", 42.0).joint(Joint::First).on(is_fast), Action::FastClock);
    if fast.on_hover_text("Go to the earliest request as soon as everyone has asked   1").clicked() {
        chosen = Some(ClockMode::Fast);
    }
    let real_time = Tool::new("Real time", 70.0).joint(Joint::Middle).on(is_real_time);
    let real_time = panel.control(ui, real_time, Action::RealTimeClock);
    if real_time.on_hover_text("The same, but never ahead of the real clock   2").clicked() {
        chosen = Some(ClockMode::RealTime(options.clone()));
    }
    let speed = format!("at {}×", options.speed);
    let tool = Tool::new("Real-time options", 62.0).label(&speed).icon(Icon::Down).joint(Joint::Middle);
    let tool = panel.control(ui, tool.on(is_real_time), Action::RealTimeClock);
    popup(&tool, |ui| {
        if let Some(options) = real_time_options(ui, &options, document.scenario().is_some()) {
            chosen = Some(ClockMode::RealTime(options));
        }
    });
    tool.on_hover_text("In real time: how many simulated seconds pass in each real one");

    let owner = if let ClockMode::Owned(owner) = &mode { Some(format!("By {}", printable(owner))) } else { None };
    let tool = Tool::new("Owned by", 84.0).label(owner.as_deref().unwrap_or("Owned by")).icon(Icon::Down);
    let tool = panel.control(ui, tool.joint(Joint::Last).on(owner.is_some()), Action::OwnedClock);
    Popup::menu(&tool).show(|ui| {
        let names = &document.trace().names;
        faint(ui, "Whose requests set the clock?");
        ScrollArea::vertical().max_height(320.0).show_rows(ui, 20.0, names.lane_count() - 1, |ui, rows| {
            for name in names.participant_names().skip(rows.start).take(rows.len()) {
                if named(ui.button(name), &format!("Owned by {name}")).clicked() {
                    chosen = Some(ClockMode::Owned(name.to_owned()));
                }
            }
        });
    });
    tool.on_hover_text("One participant's requests set the clock, and the others follow   3");
    if let Some(chosen) = chosen.filter(|chosen| *chosen != mode) {
        panel.send(Command::Change(Change::Clock(chosen)));
    }
}

/// A real program has only the speed.
fn real_time_options(ui: &mut Ui, old: &RealTime, is_scenario: bool) -> Option<RealTime> {
    let mut new = old.clone();
    let duration = |text: &str| text.parse::<Duration>();
    Grid::new("real time").show(ui, |ui| {
        ui.label("Speed");
        new.speed = value_field(ui, "Real-time speed", &old.speed.to_string(), 120.0, Commit::OnLeaving, str::parse)
            .unwrap_or(old.speed);
        ui.end_row();
        if !is_scenario {
            return;
        }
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

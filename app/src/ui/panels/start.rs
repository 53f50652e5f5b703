//! What the window shows while nothing is open.

use egui::{Button, ProgressBar, RichText, Ui};

use super::Context;
use crate::ui::actions::Action;
use crate::ui::jobs::{JobKind, Jobs};
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{faint, named};
use crate::words::printable;

/// Each with its label and what it is for.
pub(super) const WAYS_IN: [(Action, &str, &str); 3] = [
    (Action::Record, "Record a command…", "Run your program unchanged, and watch it live"),
    (Action::Open, "Open a log…", "From HELICS, ns-3, ROS 2, OMNeT++, ACT-R and others, or a saved session"),
    (Action::NewScenario, "Write a scenario", "Describe a system, and try clock modes on it"),
];

pub fn start(ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs) {
    ui.add_space(ui.available_height() * 0.25);
    ui.vertical_centered(|ui| {
        if let Some(job) = jobs.find(JobKind::Open) {
            ui.label(RichText::new(printable(&job.label)).font(bold(15.0)));
            let bar = ProgressBar::new(job.progress.fraction().unwrap_or(0.0)).desired_width(280.0).desired_height(8.0);
            named(ui.add(bar), "Progress of opening");
            if ui.button("Cancel").clicked() {
                job.progress.cancel();
            }
            return;
        }
        for (action, label, meaning) in WAYS_IN {
            panel.button(ui, Button::new(label).fill(palette(ui).selection).min_size([180.0, 30.0].into()), action);
            faint(ui, meaning);
            ui.add_space(14.0);
        }
    });
}

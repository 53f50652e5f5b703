//! The right part of the lowest bar: where the run stands, and any slow work.

use egui::{Align, Button, Layout, ProgressBar, RichText, Ui};

use super::Context;
use super::readout::Readout;
use crate::progress::Progress;
use crate::trace::Outcome;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::jobs::Jobs;
use crate::ui::theme::palette;
use crate::ui::widgets::{clipped, faint, named};
use crate::words::{count, grouped, list, printable};

pub fn status_bar(ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs, has_readout: bool) {
    let document = panel.document;
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        jobs.slow().filter(|job| progress(ui, &job.label, &job.progress)).for_each(|job| job.progress.cancel());
        match document.runs.catching_up() {
            Some(catching_up) if progress(ui, "Running the past again", catching_up) => {
                panel.send(Command::CancelCatchingUp)
            }
            None if jobs.slow().next().is_none() && has_readout => Readout::of(ui, document).show(ui),
            None if jobs.slow().next().is_none() => help(ui, panel),
            _ => {}
        }
        ui.add_space(14.0);
        let silent = document.shown().listening().map_or(&[][..], |listening| &listening.attendance.silent);
        let (text, color) = match silent {
            [] => (status(document), palette(ui).faint),
            _ => (format!("⚠ {} has been holding the clock for over 5 s", list(silent)), palette(ui).amber),
        };
        clipped(ui, RichText::new(text).color(color));
    });
}

/// Laid out from the right.
fn help(ui: &mut Ui, panel: &mut Context<'_>) {
    let anything = format!("{} does anything", panel.key_text(ui, Action::GoAnywhere));
    for (label, action) in [("Keys", Action::Keys), ("Legend", Action::Legend), (&anything, Action::GoAnywhere)] {
        let button = Button::new(RichText::new(label).color(palette(ui).link)).frame_when_inactive(false);
        panel.button(ui, button, action);
    }
}

/// Laid out from the right. Returns whether Cancel was clicked.
fn progress(ui: &mut Ui, label: &str, progress: &Progress) -> bool {
    let is_cancelled = named(ui.small_button("Cancel"), &format!("Cancel {}", label.to_lowercase())).clicked();
    match progress.fraction() {
        Some(fraction) => named(ui.add(ProgressBar::new(fraction).desired_width(120.0).desired_height(8.0)), label),
        None => faint(ui, grouped(progress.done())),
    };
    ui.label(label);
    is_cancelled
}

fn status(document: &Document) -> String {
    let (records, report, shown) = (document.trace().len(), document.report(), document.shown());
    let all = count(records as u64, "record");
    let place = format!("#{}, of {all}", grouped(document.cursor() as u64));
    match report.outcome {
        _ if document.files.is_partial => format!("Showing the first {all}"),
        _ if shown.is_recording() && shown.has_recorded_nothing() => "Recording: nothing yet".to_owned(),
        _ if shown.has_recorded_nothing() => "Nothing was recorded".to_owned(),
        _ if let Some(session) = shown.growing_session() => {
            let state = if shown.is_ending() {
                "Stopping"
            } else if document.is_running() {
                "Recording"
            } else {
                "Recording, paused"
            };
            format!(
                "{state}: {all}, saved as they come to {}",
                printable(&session.file_name().unwrap_or_default().to_string_lossy())
            )
        }
        _ if shown.is_following() => format!("Following the file: {all}"),
        _ if document.is_playing() => format!("Running, at {place}"),
        Outcome::Open if document.scenario().is_none() => format!("At {place}"),
        Outcome::Open => format!("Paused at {place}"),
        _ if document.cursor() + 1 < records => format!("Paused at {place}"),
        outcome if report.reason.is_empty() => format!("{}. {all}", ending(outcome)),
        outcome => format!("{}: {}. {all}", ending(outcome), printable(&report.reason)),
    }
}

fn ending(outcome: Outcome) -> String {
    if outcome == Outcome::Finished { "The run is over".to_owned() } else { format!("The run is over ({outcome})") }
}

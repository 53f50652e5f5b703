use egui::{ProgressBar, Ui};

use super::Context;
use super::readout::Readout;
use crate::progress::Progress;
use crate::trace::Outcome;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::jobs::Jobs;
use crate::ui::theme::palette;
use crate::ui::widgets::{faint, named, row};
use crate::words::{count, grouped, list, printable};

pub fn status_bar(ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs, has_readout: bool) {
    let document = panel.document;
    let go = panel.key_text(ui, Action::GoAnywhere);
    let hints = if has_readout { "? keys".to_owned() } else { format!("{go} go to or do anything      ? all keys") };
    let cancels_catching_up = row(
        ui,
        |ui| {
            faint(ui, status(document));
            if let Some(attendance) = document.shown().listening().map(|listening| &listening.attendance)
                && !attendance.silent.is_empty()
            {
                ui.colored_label(
                    palette(ui).amber,
                    format!("⚠ {} has been holding the clock for over 5 s", list(&attendance.silent)),
                );
            }
        },
        |ui| {
            let cancelled: Vec<_> = jobs.slow().filter(|job| progress(ui, &job.label, &job.progress)).collect();
            cancelled.into_iter().for_each(|job| job.progress.cancel());
            if jobs.slow().next().is_none() && document.catching_up().is_none() {
                faint(ui, &hints);
                if has_readout {
                    ui.add_space(12.0);
                    Readout::of(document).show(ui);
                }
            }
            document.catching_up().is_some_and(|catching_up| progress(ui, "Running the past again", catching_up))
        },
    );
    if cancels_catching_up {
        panel.send(Command::CancelCatchingUp);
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
        _ if shown.is_recording() => format!("Recording: {all}"),
        _ if shown.is_following() => format!("Following the file: {all}"),
        _ if document.is_playing() => format!("Running, at {place}"),
        Outcome::Open if document.scenario().is_none() => format!("At {place}"),
        Outcome::Open => format!("Paused at {place}"),
        _ if document.cursor() + 1 < records => format!("Paused at {place}"),
        outcome if report.reason.is_empty() => format!("The run is over ({outcome}). {all}"),
        outcome => format!("The run is over ({outcome}): {}. {all}", printable(&report.reason)),
    }
}

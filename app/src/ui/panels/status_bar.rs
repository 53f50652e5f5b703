use egui::{ProgressBar, Ui};

use super::Context;
use crate::progress::Progress;
use crate::trace::Outcome;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::jobs::Jobs;
use crate::ui::theme::palette;
use crate::ui::widgets::{faint, named, row};
use crate::words::{count, grouped, list};

pub fn status_bar(ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs) {
    let document = panel.document;
    let cancels_catching_up = row(
        ui,
        |ui| {
            faint(ui, status(document));
            if let Some((_, attendance)) =
                document.listening.as_ref().filter(|(_, attendance)| !attendance.silent.is_empty())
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
                faint(ui, "Space run     → step     ← back     N finding     ? all keys");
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
    let (records, report) = (document.trace().len(), &document.report);
    let place = format!("record {} of {}", grouped(document.cursor() as u64), grouped(records as u64 - 1));
    match report.outcome {
        _ if document.is_playing() => format!("Running, at {place}"),
        Outcome::Open => format!("Paused at {place}"),
        _ if document.cursor() + 1 < records => format!("Paused at {place}"),
        outcome => format!("The run is over ({outcome}): {}. {}", report.reason, count(records as u64, "record")),
    }
}

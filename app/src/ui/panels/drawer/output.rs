//! What a recorded program printed, and how it ended.

use egui::{Label, Margin, RichText, ScrollArea, TextStyle, Ui};

use crate::ui::document::KeptRun;
use crate::ui::theme::palette;
use crate::ui::widgets::faint;
use crate::words::printable;

/// A longer line is cut short on screen. Copy has all of it.
const LONGEST_LINE: usize = 600;

pub(super) fn controls(ui: &mut Ui, run: &KeptRun) {
    match run.exit_status() {
        _ if run.paused_gate().is_some() => faint(ui, "The program is paused."),
        _ if run.is_recording() => faint(ui, "The program is running."),
        Some(0) => ui.colored_label(palette(ui).green, "The program ended with status 0."),
        Some(status) => ui.colored_label(palette(ui).red, format!("The program ended with status {status}.")),
        None => faint(ui, "The program's exit status is not known."),
    };
    if ui.add_enabled(!run.output().is_empty(), egui::Button::new("Copy the output")).clicked() {
        ui.ctx().copy_text(run.output().to_owned());
    }
}

pub(super) fn show(ui: &mut Ui, run: &KeptRun) {
    let lines: Vec<&str> = run.output().lines().collect();
    let scrolled = ScrollArea::both().auto_shrink(false).stick_to_bottom(true).content_margin(Margin::symmetric(12, 0));
    ui.spacing_mut().item_spacing.y = 1.0;
    scrolled.show_rows(ui, ui.text_style_height(&TextStyle::Monospace), lines.len().max(1), |ui, rows| {
        if lines.is_empty() {
            let unseen = "Nothing was kept. A command that is recorded without the window prints only to its terminal.";
            faint(ui, if run.was_recorded_here() { "It has printed nothing." } else { unseen });
        }
        for line in lines.get(rows).unwrap_or_default() {
            // A progress bar writes over its own line.
            let line = line.rsplit('\r').next().unwrap_or(line);
            let line = line[..line.floor_char_boundary(LONGEST_LINE)].replace('\t', "    ");
            ui.add(Label::new(RichText::new(printable(&line)).monospace()).extend().selectable(true));
        }
    });
}

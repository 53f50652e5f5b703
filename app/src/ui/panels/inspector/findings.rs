//! What is wrong, each finding a link to its record, with its remedies.

use egui::{Button, Frame, RichText, Ui};

use super::Section;
use crate::analysis::{Finding, FindingKind, Remedy, Severity};
use crate::scenario::{Change, ClockMode};
use crate::timeline::{PlotKind, Track, Viewport, is_read_in_part};
use crate::trace::{Axis, Pos};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::stack::listing;
use crate::ui::theme::palette;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{faint, link, prose, strong};
use crate::words::{count, list, printable};

const AT_A_TIME: usize = 20;
const OPEN: usize = 3;

#[derive(Default)]
pub struct Findings {
    /// How many more than the first few have been asked for.
    more: usize,
}

impl Section for Findings {
    fn title(&self, document: &Document) -> Option<String> {
        if document.shown().has_recorded_nothing() { None } else { Some(String::new()) }
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
        let (document, report) = (panel.document, panel.document.report());
        ui.add_space(10.0);
        if report.findings.iter().all(|finding| finding.severity == Severity::Note) {
            let so_far = extent_of_verdict(document);
            let notes = if report.findings.is_empty() { "" } else { " Worth knowing:" };
            let verdict = faint(ui, format!("No fault found{so_far}.{notes}"));
            if !report.checked.is_empty() {
                verdict.on_hover_text(format!("Checked for: {}.", report.checked.join("; ")));
            }
        }
        let listed = report.findings.iter().take(AT_A_TIME + self.more);
        for (index, finding) in listed.enumerate() {
            // The later cards are shut, so that their titles stay in sight.
            let is_open = index < OPEN || document.selected == Some(finding.record);
            ui.push_id(index, |ui| card(ui, panel, finding, is_open));
        }
        if let Some(left @ 1..) = report.findings.len().checked_sub(AT_A_TIME + self.more)
            && link(ui, RichText::new(count(left as u64, "more finding")).color(palette(ui).link), false).clicked()
        {
            self.more += AT_A_TIME;
        }
        if !report.cannot_tell.is_empty() && document.scenario().is_none() {
            let title = RichText::new("What this run cannot tell").color(palette(ui).faint);
            egui::CollapsingHeader::new(title).show_unindented(ui, |ui| {
                report.cannot_tell.iter().for_each(|limit| drop(faint(ui, format!("• {}", prose(limit)))));
            });
        }
    }
}

/// What follows "No fault found".
pub fn extent_of_verdict(document: &Document) -> &'static str {
    match is_read_in_part(document.report()) {
        _ if document.can_grow() || document.files.is_partial => " so far",
        true => " in the part that could be read",
        false => "",
    }
}

pub(super) fn card(ui: &mut Ui, panel: &mut Context<'_>, finding: &Finding, is_open: bool) {
    let palette = palette(ui);
    let symbol = match finding.severity {
        Severity::Error => "✗\u{a0}",
        Severity::Warning => "⚠\u{a0}",
        _ => "",
    };
    Frame::new()
        .fill(palette.control.gamma_multiply(0.7))
        .corner_radius(6)
        .inner_margin(egui::Margin::symmetric(9, 7))
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            let title = strong(format!("{symbol}{}", prose(&finding.title))).color(palette.severity(finding.severity));
            if link(ui, title, true).clicked() {
                show_finding(panel, finding);
            }
            if !is_open {
                return;
            }
            ui.label(prose(finding.cause()));
            if let Some(stack) = &finding.stack {
                listing(ui, stack);
            }
            finding.remedies.iter().for_each(|one| remedy(ui, panel, one));
            if matches!(finding.kind, FindingKind::Expectation | FindingKind::Reordered) && panel.can(Action::Hunt) {
                panel.button(ui, Button::new("Hunt for the threshold").fill(palette.selection), Action::Hunt);
            }
            if panel.can(Action::DebugFromHere)
                && panel.document.selected != Some(finding.record)
                && ui.button("Debug from here").clicked()
            {
                panel.send(Command::DebugFrom(finding.record));
            }
            if finding.who.len() > 4 {
                faint(ui, prose(&list(&finding.who)));
            }
        });
}

pub fn show_finding(panel: &mut Context<'_>, finding: &Finding) {
    panel.send(Command::GoTo(finding.record));
    if let Some(track) = Track::of_finding(finding, panel.document.trace()) {
        panel.send(Command::AddTrack(track));
    } else if let Some(kind) = PlotKind::about(finding.kind) {
        panel.send(Command::AddTrack(Track::showing(kind, panel.document.report())));
    }
    let (document, trace) = (panel.document, panel.document.trace());
    let culprit = finding.who.first().and_then(|name| trace.names.find_lane(name));
    if finding.kind == FindingKind::SlowStep
        && let Some(steps) =
            culprit.and_then(|lane| document.report().participants.get(lane.index() - 1)?.steps.as_ref())
    {
        show_step(panel, finding.record, steps.max_ns);
    }
}

/// On the wall axis, with room around it.
pub fn show_step(panel: &mut Context<'_>, record: Pos, length: i64) {
    let trace = panel.document.trace();
    let span = (4.0 * length as f64).min(1.1 * trace.extent(Axis::Wall) as f64);
    if panel.document.view.axis != Axis::Wall {
        panel.send(Command::SetAxis(Axis::Wall));
    }
    panel.send(Command::Zoom(Viewport::placing(trace.place(record).wall.0, 0.35, span)));
}

fn setting(change: &Change) -> String {
    match change {
        Change::Strict { who: None, on: Some(true) } => "strict timing".to_owned(),
        Change::Clock(ClockMode::Fast) => "the fast clock".to_owned(),
        other => printable(&other.describe()),
    }
}

/// For a remedy that is a setting: a button's label, and what it does.
pub fn remedy_command(document: &Document, remedy: &Remedy) -> Option<(String, Command)> {
    let change = remedy.change.as_ref()?.parse::<Change>().ok()?;
    match document.runs.trial_with(&change) {
        Some(run) => Some((format!("Show run {}", document.runs.number_of(run)), Command::ShowRun(run.id()))),
        None if document.can_try(&change) => Some((format!("Try {}", setting(&change)), Command::Try(change))),
        None => None,
    }
}

fn remedy(ui: &mut Ui, panel: &mut Context<'_>, remedy: &Remedy) {
    // In a terminal, backticks set off the name of a setting.
    ui.label(prose(&remedy.text).replace('`', ""));
    let Some((label, command)) = remedy_command(panel.document, remedy) else { return };
    let button = ui.add(Button::new(label).fill(palette(ui).selection));
    if button.on_hover_text("The same run, with only this different").clicked() {
        panel.send(command);
    }
}

//! The one line over the lanes: what matters most right now, what can be done about it, and how the lanes are seen.

use egui::{Button, Color32, RichText, Sense, Sides, Ui, vec2};

use super::Context;
use super::inspector::{extent_of_verdict, remedy_command, show_finding};
use crate::analysis::{Finding, FindingKind, Severity};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::controls::Tool;
use crate::ui::theme::palette;
use crate::ui::timeline::view_controls;
use crate::ui::widgets::{link, prose, strong};
use crate::view::Table;
use crate::words::list;

struct Headline<'a> {
    text: String,
    color: Color32,
    /// What a click on the text leads to.
    subject: Subject<'a>,
    remedy: Option<(String, Command)>,
}

enum Subject<'a> {
    Nothing,
    Finding(&'a Finding),
    Drawer(Table),
}

pub fn headline(ui: &mut Ui, panel: &mut Context<'_>) {
    let (headline, is_wide) = (most_pressing(ui, panel), ui.available_width() > 900.0);
    let room = Sides::new().height(Tool::HEIGHT).shrink_left().show(
        ui,
        |ui| ui.available_rect_before_wrap(),
        |ui| view_controls(ui, panel, is_wide),
    );
    let layout = egui::Layout::left_to_right(egui::Align::Center);
    headline.show(&mut ui.new_child(egui::UiBuilder::new().max_rect(room.0).layout(layout)), panel);
}

fn most_pressing<'a>(ui: &Ui, panel: &Context<'a>) -> Headline<'a> {
    let (document, palette) = (panel.document, palette(ui));
    let plain = |text: String, color| Headline { text, color, subject: Subject::Nothing, remedy: None };
    let offering = |text, color, label: &str, action: Action| Headline {
        remedy: Some((label.to_owned(), action.into())),
        ..plain(text, color)
    };
    let gravest = document.report().findings.first();
    if let Some(failure) = document.shown().failure() {
        return offering(failure.to_owned(), palette.red, "Start again", Action::Restart);
    }
    if !document.offered.is_empty() {
        let changes: Vec<String> = document.offered.iter().map(|change| change.describe()).collect();
        let text = format!("This run is over. For the next: {}.", list(&changes));
        let label = if document.source().is_a_command() { "Record it now" } else { "Restart now" };
        return offering(text, palette.link, label, Action::Restart);
    }
    if document.awaits_listening() {
        let text = "This scenario has participants that real programs must play.".to_owned();
        return offering(text, palette.link, "Listen…", Action::Listen);
    }
    if let Some(why) = document.shown().why_paused() {
        let is_elsewhere = document.gate_at_cursor().is_none();
        return match is_elsewhere {
            true => offering(why, palette.link, "Go to where it is held", Action::GoToEnd),
            false => offering(why, palette.link, "Stop at a time…", Action::BreakAtTime),
        };
    }
    if let Some(contrast) = document.runs.contrast() {
        return Headline { subject: Subject::Drawer(Table::Compare), ..plain(contrast.headline.clone(), palette.link) };
    }
    if document.shown().has_recorded_nothing() {
        let text = if document.can_grow() { "Waiting for the program's first step" } else { "Nothing was recorded" };
        return Headline { subject: Subject::Drawer(Table::Output), ..plain(text.to_owned(), palette.faint) };
    }
    let is_faultless = gravest.is_none_or(|finding| finding.severity == Severity::Note);
    if let Some(idle) =
        document.report().findings.iter().find(|finding| is_faultless && finding.kind == FindingKind::Idle)
    {
        return Headline { subject: Subject::Finding(idle), ..plain(idle.title.clone(), palette.link) };
    }
    let so_far = extent_of_verdict(document);
    let bottleneck = document.report().findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck);
    match (gravest.filter(|finding| finding.severity < Severity::Note), bottleneck) {
        (Some(fault), _) => Headline {
            text: fault.title.clone(),
            color: palette.severity(fault.severity),
            subject: Subject::Finding(fault),
            remedy: remedy_for(panel, fault),
        },
        (None, Some(note)) => Headline {
            text: format!("No fault found{so_far}. {}", note.title),
            color: palette.green,
            subject: Subject::Finding(note),
            remedy: Some(("Where the time went".to_owned(), Command::Inspect("Time"))),
        },
        (None, None) => plain(format!("No fault found{so_far}."), palette.green),
    }
}

fn remedy_for(panel: &Context<'_>, fault: &Finding) -> Option<(String, Command)> {
    let can_hunt = matches!(fault.kind, FindingKind::Expectation | FindingKind::Reordered) && panel.can(Action::Hunt);
    let hunt = can_hunt.then(|| ("Hunt for the threshold".to_owned(), Action::Hunt.into()));
    let debug =
        || panel.can(Action::DebugFromHere).then(|| ("Debug from here".to_owned(), Command::DebugFrom(fault.record)));
    hunt.or_else(|| fault.remedies.iter().find_map(|remedy| remedy_command(panel.document, remedy))).or_else(debug)
}

impl Headline<'_> {
    fn show(self, ui: &mut Ui, panel: &mut Context<'_>) {
        let palette = palette(ui);
        let (dot, _) = ui.allocate_exact_size(vec2(9.0, 9.0), Sense::hover());
        ui.painter().circle_filled(dot.center(), 4.5, self.color);

        let faults = panel.document.report().findings.iter().filter(|finding| finding.severity < Severity::Note);
        let others = faults.count().saturating_sub(usize::from(matches!(self.subject, Subject::Finding(_))));
        let more = match others {
            _ if ui.available_width() < 420.0 => None,
            0 => None,
            _ if matches!(self.subject, Subject::Finding(_)) => Some(format!("{others} more")),
            _ => Some(crate::words::count(others as u64, "fault")),
        };
        // In a narrow window, good news needs its words more than its button.
        let remedy = self.remedy.filter(|_| self.color != palette.green || ui.available_width() > 420.0);
        let trailing = remedy.iter().map(|(label, _)| label).chain(&more);
        let kept_free: f32 = trailing.map(|label| crate::timeline::text_width(label) * 1.1 + 24.0).sum();
        let ink = if [palette.red, palette.amber].contains(&self.color) { self.color } else { palette.text };
        let text = ui.scope(|ui| {
            ui.set_max_width((ui.available_width() - kept_free).max(60.0));
            let title = link(ui, strong(prose(&self.text)).color(ink), false);
            // The editor may have taken the inspector's place.
            match self.subject {
                Subject::Finding(finding) => title.on_hover_text(prose(&finding.text)),
                _ => title,
            }
        });
        match self.subject {
            Subject::Finding(finding) if text.inner.clicked() => show_finding(panel, finding),
            Subject::Drawer(page) if text.inner.clicked() => panel.send(Command::adjust(move |view| view.table = page)),
            _ => {}
        }
        if let Some((label, command)) = remedy
            && ui.add(Button::new(label).truncate()).clicked()
        {
            panel.send(command);
        }
        if more.is_some_and(|more| link(ui, RichText::new(more).color(palette.faint), false).clicked()) {
            panel.send(Command::Inspect("Findings"));
        }
    }
}

//! Where a lane of a real program is, and its variables: while it is paused, or from a snapshot.

use egui::{RichText, Ui};

use super::Section;
use crate::trace::{Frame, LaneSnapshot};
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::Workings;
use crate::ui::widgets::{choice, faint, figure, heading, link, link_with_tip};
use crate::words::{count, printable};

const MOST_LANES: usize = 12;

#[derive(Default)]
pub struct Frames {
    /// The lane that was clicked. Without one, it is the lane that was stopped for, or that goes next.
    lane: Option<String>,
    /// The function that was clicked. Without one, it is the innermost of the user's own.
    function: Option<String>,
    shows_libraries: bool,
    /// The last that came. It stays while a step is made, so that the panel does not blink.
    shown: Option<LaneSnapshot>,
}

/// With the section's title.
fn lanes_at_cursor(document: &Document) -> Option<(String, &[LaneSnapshot])> {
    if let Some(gate) = document.shown().paused_gate() {
        let title = if document.gate_at_cursor().is_some() { "Stack" } else { "Stack, where it is held" };
        return Some((title.to_owned(), &gate.frames));
    }
    let (trace, now) = (document.trace(), document.trace().place(document.cursor()).sim);
    let snapshots = &trace.origin.recording.as_ref()?.snapshots;
    let snapshot = snapshots.iter().rfind(|snapshot| snapshot.at <= now).or(snapshots.first())?;
    Some((format!("Snapshot at {}", snapshot.at), &snapshot.lanes))
}

impl Section for Frames {
    fn title(&self, document: &Document) -> Option<String> {
        lanes_at_cursor(document).map(|(title, _)| title).filter(|_| !document.shown().has_recorded_nothing())
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
        let document = panel.document;
        let Some((_, lanes)) = lanes_at_cursor(document) else { return };
        let next = document
            .shown()
            .paused_gate()
            .and_then(|gate| gate.stopped_for.as_ref().or(gate.held.first().map(|held| &held.who)));
        let named = |who: &String| lanes.iter().find(|lane| lane.who == *who);
        let fresh = match self.lane.as_ref().or(next) {
            Some(who) => named(who),
            None => lanes.first().filter(|_| self.shown.is_none() || document.shown().paused_gate().is_none()),
        };
        if fresh.is_some() && fresh != self.shown.as_ref() {
            self.shown = fresh.cloned();
        }
        let shown = self.shown.take();
        self.choice_of_lanes(ui, document, shown.as_ref().map(|lane| &*lane.who));
        match &shown {
            Some(lane) => {
                ui.scope(|ui| {
                    // What was true a step ago must not pass for what is true now.
                    ui.multiply_opacity(if fresh.is_some() { 1.0 } else { 0.4 });
                    self.stack_and_variables(ui, lane);
                })
                .response
            }
            None => faint(ui, "A lane's stack shows here once it is held."),
        };
        self.shown = shown;
    }
}

impl Frames {
    fn choice_of_lanes(&mut self, ui: &mut Ui, document: &Document, shown: Option<&str>) {
        let names = &document.trace().names;
        if names.participants().len() < 2 {
            return;
        }
        let few = names.participant_names().take(MOST_LANES);
        let beyond = shown.filter(|shown| names.participant_names().take(MOST_LANES).all(|name| name != *shown));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(3.0, 3.0);
            ui.spacing_mut().button_padding.y = 2.0;
            for name in few.chain(beyond) {
                let button = choice(ui, shown == Some(name), &printable(name));
                let button = crate::ui::widgets::named(button, &format!("Stack of {name}"));
                if button
                    .on_hover_text("Keep to this lane while stepping. A second click follows the next to go")
                    .clicked()
                {
                    self.lane = Some(name.to_owned()).filter(|name| self.lane.as_ref() != Some(name));
                    self.shown = None;
                }
            }
        });
    }

    fn stack_and_variables(&mut self, ui: &mut Ui, lane: &LaneSnapshot) {
        let (own, libraries): (Vec<&Frame>, Vec<&Frame>) = lane.frames.iter().partition(|frame| !frame.is_library);
        let more = if self.shows_libraries || own.is_empty() { &libraries[..] } else { &[] };
        let listed: Vec<&Frame> = own.iter().chain(more).copied().collect();
        let chosen = listed.iter().position(|frame| Some(&frame.function) == self.function.as_ref()).unwrap_or(0);
        ui.add_space(2.0);
        ui.spacing_mut().item_spacing.y = 3.0;
        for (index, frame) in listed.iter().enumerate() {
            let file = frame.file.rsplit(['/', '\\']).next().unwrap_or_default();
            let label = match frame.line {
                // A simulator that is in none of its methods has no line, but still has its state.
                0 => format!("the {} object, {file}", frame.function),
                line => format!("{}, {file}:{line}", frame.function),
            };
            let text = RichText::new(printable(label.trim_end_matches(", ")));
            let text = text.color(if frame.is_library { palette(ui).faint } else { palette(ui).link });
            let text = if index == chosen { text.font(bold(13.5)) } else { text };
            if link_with_tip(ui, text, &printable(&format!("{}\u{2003}{}", frame.function, frame.file))).clicked() {
                self.function = Some(frame.function.clone());
            }
        }
        if !libraries.is_empty() && !own.is_empty() {
            let label = format!("{} in libraries", count(libraries.len() as u64, "frame"));
            let label = if self.shows_libraries { format!("Hide the {label}") } else { label };
            self.shows_libraries ^= link(ui, RichText::new(label).color(palette(ui).faint), false).clicked();
        }
        let Some(frame) = listed.get(chosen) else { return };
        heading(ui, "Variables");
        if frame.variables.is_empty() {
            faint(ui, "None were read in this frame.");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        for (name, value) in &frame.variables {
            figure(ui, &printable(name), &printable(value));
        }
    }
}

//! A flame graph of the sampled stacks: each participant on top, and under each function those that it called.

use egui::accesskit::Role;
use egui::{Align, Button, Rangef, Rect, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::statistics::cell;
use crate::analysis::{Call, CallTree, Scope};
use crate::time::Span;
use crate::trace::{Kind, Pos, Trace};
use crate::ui::document::Document;
use crate::ui::theme::palette;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{choice, faint};
use crate::words::printable;

const ROW: f32 = 20.0;
const MARGIN: f32 = 12.0;

/// A narrower call is not drawn, and one under the second width has no label.
const LEAST_WIDTH: f32 = 2.0;
const LABELLED_WIDTH: f32 = 28.0;

#[derive(Clone, PartialEq)]
struct Question {
    run: u64,
    records: usize,
    scope: Scope,
    work: Work,
    /// The record that began the selected step, if that is what is asked about.
    step: Option<Pos>,
}

/// Whose samples are shown.
#[derive(Clone, Copy, Default, PartialEq)]
enum Work {
    #[default]
    WaitedFor,
    All,
    SelectedStep,
}

#[derive(Default)]
pub struct Functions {
    work: Work,
    answer: Option<(Question, CallTree)>,
    /// The call that fills the width.
    zoomed: Option<usize>,
}

impl Functions {
    pub fn controls(&mut self, ui: &mut Ui, document: &Document) {
        faint(ui, "Samples of");
        ui.spacing_mut().item_spacing.x = 2.0;
        let choices = [
            (Work::WaitedFor, "what the run waited for"),
            (Work::All, "all work"),
            (Work::SelectedStep, "the selected step"),
        ];
        for (work, label) in choices {
            if choice(ui, self.work == work, label).clicked() {
                self.work = work;
            }
        }
        ui.add_space(10.0);
        match document.view.range {
            _ if self.work == Work::SelectedStep => faint(ui, "Click a step, or a finding about one."),
            Some(range) => faint(ui, range.describe(document.trace())),
            None => faint(ui, "in the whole run. Shift+drag over the lanes for a part of it."),
        };
        ui.add_space(10.0);
        if ui.add_enabled(self.zoomed.is_some(), Button::new("Show all calls")).clicked() {
            self.zoomed = None;
        }
    }

    pub fn show(&mut self, ui: &mut Ui, document: &Document, workings: &Workings) {
        let Some(study) = &workings.study else { return say(ui, "Counting…") };
        let scope = document.view.range.map_or(Scope::WHOLE, |range| range.scope());
        let step = (self.work == Work::SelectedStep).then(|| step_of(document.trace(), document.focus())).flatten();
        if self.work == Work::SelectedStep && step.is_none() {
            return say(ui, "No step is selected.");
        }
        let question = Question { run: document.run_id(), records: study.records, scope, work: self.work, step };
        if self.answer.take_if(|(known, _)| *known != question).is_some() {
            self.zoomed = None;
        }
        let (_, tree) = self.answer.get_or_insert_with(|| {
            let path = study.path().filter(|_| question.work == Work::WaitedFor);
            let tree = match step {
                Some(step) => CallTree::of_step(document.trace(), step),
                None => CallTree::of(document.trace(), &question.scope, path),
            };
            (question, tree)
        });
        let Some(deepest) = tree.calls.iter().map(|call| call.depth).max() else {
            return say(ui, "No sample lies in that work. Steps of much under a millisecond are not sampled.");
        };
        let (from, length) = match self.zoomed.and_then(|index| tree.calls.get(index)) {
            Some(call) => (call.start, call.total),
            None => (Span::ZERO, tree.total),
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let (area, _) =
                ui.allocate_exact_size(vec2(ui.available_width(), (deepest + 1) as f32 * ROW), Sense::hover());
            let area = area.shrink2(vec2(MARGIN, 0.0));
            let x = |at: Span| area.left() + area.width() * ((at - from).0 as f32 / length.0 as f32).clamp(0.0, 1.0);
            for (index, call) in tree.calls.iter().enumerate() {
                let top = area.top() + call.depth as f32 * ROW;
                let rect =
                    Rect::from_x_y_ranges(x(call.start)..=x(call.start + call.total) - 1.0, top..=top + ROW - 1.0);
                if rect.width() >= LEAST_WIDTH && ui.is_rect_visible(rect) && bar(ui, rect, index, call, tree) {
                    self.zoomed = Some(index).filter(|_| self.zoomed != Some(index));
                }
            }
        });
    }
}

/// The record that began the step which this one begins, ends or lies in.
fn step_of(trace: &Trace, pos: Pos) -> Option<Pos> {
    /// More records than the other lanes make during nearly any step.
    const SEARCHED: usize = 4_096;
    let selected = (pos < trace.len()).then(|| trace.get(pos))?;
    // A script's work between its calls begins with a return.
    let is_beginning = |at: &Pos| {
        let record = trace.get(*at);
        record.lane == selected.lane && matches!(record.kind, Kind::Grant | Kind::Call | Kind::Return)
    };
    (pos.saturating_sub(SEARCHED)..=pos).rev().find(is_beginning)
}

fn say(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| faint(ui, text));
}

/// Returns whether it was clicked.
fn bar(ui: &Ui, rect: Rect, index: usize, call: &Call, tree: &CallTree) -> bool {
    let (palette, name, percent) = (palette(ui), printable(&call.name), call.total.percent_of(tree.total));
    let response = ui.interact(rect, ui.scope_id().with(("call", index)), Sense::click());
    let strength = if response.hovered() || response.has_focus() || call.depth == 0 { 0.5 } else { 0.28 };
    ui.painter().rect_filled(rect, 2.0, palette.canvas.lerp_to_gamma(palette.lane(call.lane), strength));
    let label = format!("{name}  {percent}%");
    if rect.width() >= LABELLED_WIDTH {
        cell(ui, Rangef::new(rect.left() + 5.0, rect.right() - 3.0), rect.center().y, Align::Min, &label, palette.text);
    }
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{name}: {percent}%")));
    let tip = |ui: &mut Ui| {
        ui.label(format!("{name}: {} ({percent}%), of which {} in its own code", call.total, call.own));
        if !call.place.is_empty() {
            faint(ui, printable(&call.place));
        }
    };
    response.on_hover_ui(tip).clicked()
}

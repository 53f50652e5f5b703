//! The two times at the cursor, and the drift or the speed by then.

use egui::accesskit::Role;
use egui::{FontId, Sense, Ui, WidgetInfo, vec2};

use crate::analysis::total_drift;
use crate::time::Span;

use crate::trace::{Axis, Traits};
use crate::ui::document::Document;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::Workings;

pub(super) struct Readout {
    /// Each with its name.
    figures: Vec<(&'static str, String)>,
}

/// Room for a figure such as `107.4 ms`.
const FIGURE: f32 = 58.0;

/// The time at which the cursor's line stands, which while playing may be past its record.
pub fn time_at_cursor(document: &Document, axis: Axis) -> Span {
    let trace = document.trace();
    Span(match axis {
        _ if axis == document.view.axis => document.cursor_value(),
        Axis::Simulated if let Some(next) = document.gate_at_cursor().and_then(|gate| gate.held.first()) => next.time.0,
        // In a log each lane has its own time, and the last record may be a straggler's.
        Axis::Simulated if document.cursor() + 1 == trace.len() => trace.extent(axis),
        _ => trace.place(document.cursor()).on(axis),
    })
}

impl Readout {
    pub fn of(ui: &Ui, document: &Document) -> Self {
        let [sim, wall] = [Axis::Simulated, Axis::Wall].map(|axis| time_at_cursor(document, axis));
        let mut figures = vec![("simulated", sim.to_string())];
        let drift = Some(drift_at_cursor(document)).filter(|drift| *drift > Span::ZERO);
        if document.trace().traits().contains(Traits::WALL) {
            figures.push(("wall", wall.to_string()));
            // Over a run that was paused, it would say more about the pause than about the program.
            let was_held = document.report().held_by_user_ns > Some(0) || document.shown().paused_gate().is_some();
            // There is room for three figures.
            if document.scenario().is_none() && drift.is_none() && !was_held && wall.0 > 0 && sim.0 > 0 {
                let speed = sim.0 as f64 / wall.0 as f64;
                let decimals = (1.0 - speed.log10().floor()).max(0.0) as usize;
                figures.push(("speed", format!("{speed:.decimals$}×")));
            }
        }
        let is_a_mere_sum = || Workings::of(ui.ctx(), document).run(document).extensions_overlap(None);
        figures.extend(drift.map(|drift| (if is_a_mere_sum() { "extensions" } else { "drift" }, format!("+{drift}"))));

        Self { figures }
    }

    /// Laid out from the right. A figure keeps its room as it changes, so the others stand still.
    pub fn show(&self, ui: &mut Ui) {
        let palette = palette(ui);
        for (name, figure) in self.figures.iter().rev() {
            let ink = if matches!(*name, "drift" | "extensions") { palette.amber } else { palette.text };
            let label = ui.painter().layout_no_wrap((*name).to_owned(), FontId::proportional(11.5), palette.faint);
            let value = ui.painter().layout_no_wrap(figure.clone(), bold(12.5), ink);
            let size = vec2(label.size().x + 5.0 + (value.size().x + 4.0).max(FIGURE), 20.0);
            let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name} {figure}")));
            let value_at = rect.left_center() + vec2(label.size().x + 5.0, -value.size().y / 2.0);
            ui.painter().galley(rect.left_center() - vec2(0.0, label.size().y / 2.0 - 0.5), label, palette.faint);
            ui.painter().galley(value_at, value, ink);
            response.on_hover_text(match *name {
                "drift" => "The sum of every extension up to the cursor",
                "extensions" => "Their sum up to the cursor. They are in several lanes, or overlap in one, so no one has drifted that far",
                "speed" => "Simulated seconds for each second of wall time, up to the cursor",
                _ => "At the cursor",
            });
        }
    }
}

/// Everyone's together, as in the report. It is left out where adding it up would slow the frame.
pub fn drift_at_cursor(document: &Document) -> Span {
    const LANES_A_FRAME: usize = 2000;
    let (trace, report, end) = (document.trace(), document.report(), document.cursor() + 1);
    if end as u64 == report.records {
        return Span(total_drift(report));
    }
    let drifters = report.participants.iter().zip(trace.names.participants()).filter(|(one, _)| one.extensions > 0);
    if drifters.clone().count() > LANES_A_FRAME {
        return Span::ZERO;
    }
    drifters.fold(Span::ZERO, |sum, (_, lane)| sum + trace.state_before(lane, end).drift)
}

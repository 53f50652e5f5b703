//! The strip that shows the whole run, with the part in view lit.

use egui::{Rangef, Rect, Sense, Ui};

use crate::analysis::Severity;
use crate::timeline::{Scale, Scene, Viewport, overview, paint};
use crate::trace::Pos;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::palette;
use crate::ui::widgets::named;

/// Its ticks are kept from frame to frame, since finding them searches the whole run.
#[derive(Default)]
pub(super) struct WholeRun(Option<(TicksKey, Scene)>);

/// All that the ticks depend on.
#[derive(PartialEq)]
struct TicksKey {
    run_id: u64,
    records: usize,
    /// They can change with no new record, as when a followed log ends in a stall.
    findings: Vec<(Severity, Pos)>,
    scale: Scale,
    height: Rangef,
    is_dark: bool,
}

impl WholeRun {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, strip: Rect, shown: &Scale) {
        let (document, palette) = (panel.document, palette(ui));
        let (whole, painter) = (document.runs.whole(document.view.axis), ui.painter_at(strip));
        let is_all_in_view = shown.viewport.span() >= whole.span() && shown.ends().0 <= 0;
        let scale = Scale { viewport: if is_all_in_view { shown.viewport } else { whole }, ..*shown };

        painter.rect_filled(strip, 3.0, palette.grid);
        let (from, to) = shown.ends();
        let lit = Rect::from_x_y_ranges(scale.x(from)..=scale.x(to).max(scale.x(from) + 3.0), strip.y_range());
        painter.rect_filled(lit, 3.0, palette.selection.gamma_multiply(0.6));
        let ticks = self.ticks(ui, document, scale, strip.y_range().shrink(1.0));
        paint(&painter, ticks);
        painter.vline(scale.x(document.cursor_value()), strip.y_range(), (1.0, palette.text));
        let response =
            named(ui.interact(strip, ui.scope_id().with("overview"), Sense::CLICK | Sense::DRAG), "The whole run")
                .on_hover_text("The whole run, with the part in view lit");
        let Some(pointer) = response.interact_pointer_pos() else { return };
        match ticks.target_at(pointer).record(pointer.x, document.trace(), &scale) {
            Some(pos) if response.clicked() => panel.send(Command::GoTo(pos)),
            _ if response.clicked() || response.dragged() => {
                panel.send(Command::Pan(Viewport::placing(scale.value_at(pointer.x), 0.5, shown.viewport.span())))
            }
            _ => {}
        }
    }

    fn ticks(&mut self, ui: &Ui, document: &Document, scale: Scale, height: Rangef) -> &Scene {
        let (trace, report) = (document.trace(), document.report());
        let (run_id, is_dark) = (document.run_id(), ui.visuals().dark_mode);
        let findings = report.findings.iter().map(|finding| (finding.severity, finding.record)).collect();
        let key = TicksKey { run_id, records: trace.len(), findings, scale, height, is_dark };
        self.0.take_if(|(known, _)| *known != key);
        &self.0.get_or_insert_with(|| (key, overview(trace, &report.findings, &scale, height, palette(ui)))).1
    }
}

//! The two times at the cursor, and the drift or the speed by then.

use egui::Ui;

use crate::analysis::total_drift;
use crate::time::Span;
use crate::timeline::text_width;
use crate::trace::{Axis, Traits};
use crate::ui::document::Document;
use crate::ui::theme::palette;

pub(super) struct Readout {
    figures: Vec<String>,
    drift: Option<String>,
}

const GAP: f32 = 10.0;

impl Readout {
    pub fn of(document: &Document) -> Self {
        let place = document.trace().place(document.cursor());
        let is_at_end = document.cursor() + 1 == document.trace().len();
        // In a log each lane has its own time, and the last record may be a straggler's.
        let sim = if is_at_end { Span(document.trace().extent(Axis::Simulated)) } else { Span(place.sim.0) };
        let mut figures = vec![format!("simulated {sim}")];
        if document.trace().traits().contains(Traits::WALL) {
            figures.push(format!("wall {}", place.wall));
            if document.scenario().is_none() && place.wall.0 > 0 && sim.0 > 0 {
                let speed = sim.0 as f64 / place.wall.0 as f64;
                let decimals = (1.0 - speed.log10().floor()).max(0.0) as usize;
                figures.push(format!("{speed:.decimals$}× real time"));
            }
        }
        match drift_at_cursor(document) {
            Span::ZERO => Self { figures, drift: None },
            drift => Self { figures, drift: Some(format!("drift +{drift}{}", if is_at_end { "" } else { " so far" })) },
        }
    }

    pub fn width(&self) -> f32 {
        self.figures.iter().chain(&self.drift).map(|text| text_width(text) * 1.1 + GAP).sum()
    }

    /// Laid out from the right.
    pub fn show(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = GAP + 4.0;
        if let Some(drift) = &self.drift {
            ui.colored_label(palette(ui).amber, drift).on_hover_text("The sum of every extension up to the cursor");
        }
        for figure in self.figures.iter().rev() {
            ui.label(figure);
        }
    }
}

/// Everyone's together, as in the report. It is left out where adding it up would slow the frame.
fn drift_at_cursor(document: &Document) -> Span {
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

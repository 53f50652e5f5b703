//! The right side: who has asked for what, why, what is wrong, and where the time went.

mod findings;
mod requests;
mod time;
mod what_if;
mod why;

use egui::{ScrollArea, Ui};

use self::findings::Findings;
pub(super) use self::findings::show_step;
use self::requests::RequestsPanel;
use self::what_if::WhatIf;
use super::Context;
use crate::time::Span;
use crate::timeline::parts_of_wall_time;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{heading, section};

#[derive(Default)]
pub struct Inspector {
    requests: RequestsPanel,
    findings: Findings,
    what_if: WhatIf,
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, workings) = (panel.document, Workings::of(ui.ctx(), panel.document));
        heading(ui, "Requests");
        self.requests.show(ui, panel, &workings.requests);
        ui.add_space(2.0);
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space(-6.0);
            // In a scenario the question is why; of a real run, what is wrong and where the time went.
            let is_scenario = document.scenario().is_some();
            if is_scenario {
                section(ui, "why", "Why", |ui| why::explanation(ui, panel));
            }
            section(ui, "findings", "Findings", |ui| self.findings.show(ui, panel));
            if !is_scenario && document.selected.is_some_and(|pos| !self.findings.is_about(document, pos)) {
                section(ui, "why", "Why", |ui| why::explanation(ui, panel));
            }
            let shares = parts_of_wall_time(document.report());
            if let (Some(wall), [_, ..]) = (document.report().wall_ns, &shares[..]) {
                section(ui, "time", &format!("Where the {} went", Span(wall)), |ui| time::parts(ui, panel, &shares));
                section(ui, "what if", "What if it were faster", |ui| self.what_if.show(ui, panel, &workings));
            }
            ui.add_space(8.0);
        });
        self.what_if.keep_up();
    }
}

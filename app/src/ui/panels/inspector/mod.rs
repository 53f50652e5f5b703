//! The right side: who has asked for what, why, what is wrong, and where the time went.

mod findings;
mod requests;
mod time;
mod what_if;
mod why;

use egui::{Frame, ScrollArea, Ui};

pub(super) use self::findings::show_step;
use self::requests::RequestsPanel;
use super::Context;
use crate::ui::document::Document;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{SCROLL_MARGIN, heading, section};

/// A panel under the requests, with a heading that folds it away.
trait Section {
    /// `None` where it has nothing to say.
    fn title(&self, document: &Document) -> Option<String>;

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings);
}

type NewSection = fn() -> Box<dyn Section>;

/// From the top. Of a scenario the first question is why; of a real run, what is wrong.
const SECTIONS: &[(&str, NewSection)] = &[
    ("why, first", || Box::new(why::Why::InScenario)),
    ("findings", || Box::new(findings::Findings::default())),
    ("why", || Box::new(why::Why::InRealRun)),
    ("time", || Box::new(time::WhereTheTimeWent)),
    ("what if", || Box::new(what_if::WhatIf::default())),
];

pub struct Inspector {
    requests: RequestsPanel,
    sections: Vec<(&'static str, Box<dyn Section>)>,
}

impl Default for Inspector {
    fn default() -> Self {
        Self { requests: RequestsPanel::default(), sections: SECTIONS.iter().map(|(id, new)| (*id, new())).collect() }
    }
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let workings = Workings::of(ui.ctx(), panel.document);
        heading(ui, "Requests");
        Frame::new().inner_margin(SCROLL_MARGIN).show(ui, |ui| {
            self.requests.show(ui, panel, &workings);
            ui.add_space(2.0);
            ui.separator();
        });
        ScrollArea::vertical().auto_shrink(false).content_margin(SCROLL_MARGIN).show(ui, |ui| {
            ui.add_space(-6.0);
            for (id, one) in &mut self.sections {
                if let Some(title) = one.title(panel.document) {
                    section(ui, id, &title, |ui| one.show(ui, panel, &workings));
                }
            }
            ui.add_space(8.0);
        });
    }
}

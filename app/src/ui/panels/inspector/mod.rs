//! The right side, in tabs: what is so at the cursor, what is wrong, where the time went, and how the run is set up.

mod bookmarks;
mod breakpoints;
mod findings;
mod frames;
mod requests;
mod selection;
mod setup;
mod time;
mod what_if;

use egui::{Button, Color32, Frame, Margin, Panel, ScrollArea, Ui};

pub use self::findings::remedy_command;
pub(super) use self::findings::{extent_of_verdict, show_finding, show_step};
use super::Context;
use super::start::WAYS_IN;
use crate::analysis::Severity;
use crate::ui::controls::tab;
use crate::ui::document::Document;
use crate::ui::theme::palette;
use crate::ui::timeline::Workings;
use crate::ui::widgets::{faint, heading, remove_button, row, strong};

/// A part of a tab.
trait Section {
    /// Its heading, which may be empty; `None` where it has nothing to say.
    fn title(&self, document: &Document) -> Option<String>;

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings);
}

const TABS: [&str; 4] = ["Now", "Findings", "Time", "Setup"];

/// Each with its tab, from the top.
fn sections() -> Vec<(&'static str, Box<dyn Section>)> {
    vec![
        ("Now", Box::new(requests::RequestsPanel::default())),
        ("Now", Box::new(selection::Selection)),
        ("Now", Box::new(frames::Frames::default())),
        ("Findings", Box::new(findings::Findings::default())),
        ("Time", Box::new(time::WhereTheTimeWent)),
        ("Time", Box::new(what_if::WhatIf::default())),
        ("Setup", Box::new(setup::Setup)),
    ]
}

pub struct Inspector {
    /// Whether to show how to get from the example to one's own system.
    pub offers_ways_in: bool,
    chosen: &'static str,
    sections: Vec<(&'static str, Box<dyn Section>)>,
}

impl Inspector {
    pub fn new(offers_ways_in: bool) -> Self {
        Self { offers_ways_in, chosen: TABS[0], sections: sections() }
    }

    pub fn choose(&mut self, tab: &'static str) {
        self.chosen = tab;
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, workings) = (panel.document, Workings::of(ui.ctx(), panel.document));
        Panel::top("inspector's tabs")
            .frame(Frame::new().inner_margin(Margin { left: 4, top: 6, ..Margin::ZERO }))
            .show(ui, |ui| {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 0.0;
                    for name in TABS {
                        let badge = (name == "Findings").then(|| findings_badge(ui, document));
                        if tab(ui, name == self.chosen, name, badge).clicked() {
                            self.chosen = name;
                        }
                    }
                });
            });
        if self.offers_ways_in && ui.available_height() > 560.0 {
            let frame = Frame::new().inner_margin(Margin::symmetric(12, 8));
            self.offers_ways_in = !Panel::bottom("ways in").frame(frame).show(ui, |ui| ways_in(ui, panel)).inner;
        }
        let margin = Margin { left: 12, right: 12, top: 0, bottom: 8 };
        ScrollArea::vertical().id_salt(self.chosen).auto_shrink(false).content_margin(margin).show(ui, |ui| {
            let mut is_empty = true;
            for (index, (_, section)) in
                self.sections.iter_mut().enumerate().filter(|(_, (tab, _))| *tab == self.chosen)
            {
                let Some(title) = section.title(document) else { continue };
                if !title.is_empty() {
                    heading(ui, &title);
                }
                ui.push_id(index, |ui| section.show(ui, panel, &workings));
                is_empty = false;
            }
            if is_empty {
                ui.add_space(12.0);
                faint(ui, "This run has no timed steps, so there is nothing to say here.");
            }
        });
    }
}

fn findings_badge(ui: &Ui, document: &Document) -> (usize, Color32) {
    let findings = &document.report().findings;
    let gravest = findings.first().map(|finding| finding.severity).filter(|severity| *severity < Severity::Note);
    (findings.len(), gravest.map_or(palette(ui).faint, |severity| palette(ui).severity(severity)))
}

/// Returns whether it was dismissed.
fn ways_in(ui: &mut Ui, panel: &mut Context<'_>) -> bool {
    let title = |ui: &mut Ui| drop(ui.label(strong("This is an example. Your own system:")));
    let is_dismissed = row(ui, title, |ui| remove_button(ui, "Hide these"));
    ui.vertical_centered_justified(|ui| {
        for (action, label, meaning) in WAYS_IN {
            if ui.add(Button::new(label)).on_hover_text(meaning).clicked() {
                panel.send(action);
            }
        }
    });
    is_dismissed
}

//! The drawer under the lanes. Its tabs are in the lowest bar, where they stay whether it is open or shut.

mod compare;
mod connections;
mod functions;
mod output;
mod records;
mod search;
mod statistics;

use egui::Ui;

use self::connections::ConnectionsTable;
use self::functions::Functions;
use self::records::Records;
use self::statistics::StatisticsTable;
use super::Context;
use crate::trace::Kind;
use crate::ui::command::Command;
use crate::ui::controls::tab;
use crate::ui::document::Document;
use crate::ui::timeline::Workings;
use crate::view::Table;

/// Each page's name, and whether a document has anything for it.
type Page = (Table, &'static str, fn(&Document) -> bool);

const PAGES: &[Page] = &[
    (Table::Records, "Records", |_| true),
    (Table::Statistics, "Statistics", |_| true),
    (Table::Functions, "Functions", |document| document.trace().kinds().has(Kind::Sample)),
    (Table::Connections, "Connections", |document| !document.report().connections.is_empty()),
    (Table::Compare, "Compare", |_| true),
    (Table::Output, "Output", |document| document.source().is_a_command()),
];

#[derive(Default)]
pub struct Drawer {
    /// Set when the search field should take the keyboard.
    wants_focus: bool,
    records: Records,
    functions: Functions,
    statistics: StatisticsTable,
    connections: ConnectionsTable,
}

impl Drawer {
    pub fn focus_search(&mut self) {
        self.wants_focus = true;
    }

    /// Those that this document has anything for, each with its name.
    pub fn pages(document: &Document) -> impl Iterator<Item = (Table, &'static str)> {
        PAGES.iter().filter(|(.., has_any)| has_any(document)).map(|(page, name, _)| (*page, *name))
    }

    /// The one that is open.
    pub fn page(document: &Document) -> Table {
        let is_offered = Self::pages(document).any(|(page, _)| page == document.view.table);
        if is_offered { document.view.table } else { Table::Shut }
    }

    /// A click on the open one shuts the drawer.
    pub fn tabs(ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, open) = (panel.document, Self::page(panel.document));
        let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 0.0);
        for (page, name) in Self::pages(document) {
            if tab(ui, page == open, name, None).clicked() {
                let page = if page == open { Table::Shut } else { page };
                panel.send(Command::adjust(move |view| view.table = page));
            }
        }
        ui.spacing_mut().item_spacing.x = gap;
    }

    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, workings) = (panel.document, Workings::of(ui.ctx(), panel.document));
        let page = Self::page(document);
        self.records.search_on(ui, document, &workings, page == Table::Records);
        match page {
            Table::Records => {
                controls(ui, |ui| self.records.controls(ui, panel, std::mem::take(&mut self.wants_focus)));
                self.records.show(ui, panel);
            }
            Table::Statistics => {
                controls(ui, |ui| self.statistics.controls(ui, document));
                self.statistics.show(ui, panel, &workings);
            }
            Table::Functions => {
                controls(ui, |ui| self.functions.controls(ui, document));
                self.functions.show(ui, document, &workings);
            }
            Table::Connections => self.connections.show(ui, panel, &workings),
            Table::Compare => compare::show(ui, panel, &workings),
            Table::Output => {
                controls(ui, |ui| output::controls(ui, document.shown()));
                output::show(ui, document.shown());
            }
            Table::Shut => {}
        }
    }
}

/// A page's first row.
fn controls(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.add_space(12.0);
        contents(ui);
    });
}

//! The tables under the plot: the records, and the statistics.

mod search;
mod statistics;
mod table;

use egui::Ui;

use self::statistics::StatisticsTable;
use self::table::Records;
use super::Context;
use crate::trace::Traits;
use crate::ui::command::Command;
use crate::ui::timeline::Workings;
use crate::ui::widgets::choice;
use crate::view::Table;

#[derive(Default)]
pub struct RecordsTable {
    /// Set when the search field should take the keyboard.
    pub wants_focus: bool,
    /// In the last frame.
    pub was_shown: bool,
    records: Records,
    statistics: StatisticsTable,
}

impl RecordsTable {
    /// Folded, it has only its tabs. Returns whether one was chosen.
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, is_folded: bool) -> bool {
        let mut is_chosen = self.wants_focus;
        let (document, workings) = (panel.document, Workings::of(ui.ctx(), panel.document));
        let is_real =
            document.scenario().is_none() && document.trace().traits().contains(Traits::WALL | Traits::GRANTS);
        let shown = match document.view.table {
            _ if self.wants_focus => Table::Records,
            Table::Automatic if is_real => Table::Statistics,
            Table::Automatic => Table::Records,
            chosen => chosen,
        };
        if self.wants_focus {
            panel.send(Command::adjust(|view| view.table = Table::Records));
        }
        self.records.search_on(ui, document, &workings, shown == Table::Records);
        ui.horizontal(|ui| {
            ui.add_space(12.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            for (table, name) in [(Table::Records, "Records"), (Table::Statistics, "Statistics")] {
                if choice(ui, table == shown && !is_folded, name).clicked() {
                    is_chosen = true;
                    panel.send(Command::adjust(move |view| view.table = table));
                }
            }
            ui.add_space(8.0);
            ui.spacing_mut().item_spacing.x = 6.0;
            match shown {
                _ if is_folded => {}
                Table::Statistics => self.statistics.controls(ui, document),
                _ => self.records.controls(ui, panel, std::mem::take(&mut self.wants_focus)),
            }
        });
        match shown {
            _ if is_folded => {}
            Table::Statistics => self.statistics.show(ui, panel, &workings),
            _ => self.records.show(ui, panel),
        }
        is_chosen
    }
}

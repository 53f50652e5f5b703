//! Why the selected record happened, and its chain of causes.

use egui::{RichText, Ui};

use super::Section;
use crate::analysis::why;
use crate::trace::{Flags, Kind, RecordView};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::stack::listing;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::Workings;
use crate::ui::widgets::{faint, link, prose};
use crate::words::{excerpt, printable};

pub enum Why {
    InScenario,
    /// For a record that no finding explains.
    InRealRun,
}

impl Section for Why {
    fn title(&self, document: &Document) -> Option<String> {
        let is_unexplained = |pos| document.report().findings.iter().all(|finding| finding.record != pos);
        let is_shown = match self {
            Self::InScenario => document.scenario().is_some(),
            Self::InRealRun => document.scenario().is_none() && document.selected.is_some_and(is_unexplained),
        };
        if is_shown { Some("Why".to_owned()) } else { None }
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
        explanation(ui, panel);
    }
}

fn explanation(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
    let Some(pos) = document.selected else {
        faint(ui, "Click any mark, or step, to see why it happened.");
        return;
    };
    let (answer, record) = (why(trace, pos), trace.get(pos));
    let color = match record.is_notable() {
        true if record.is(Flags::FAILED) || record.kind == Kind::Hang => palette.red,
        true => palette.amber,
        false => palette.text,
    };
    ui.label(RichText::new(prose(&answer.title)).font(bold(14.0)).color(color));
    ui.label(prose(&answer.text));
    if let RecordView::Stack { text } = record.view() {
        listing(ui, trace.names.word(text));
    }
    if let Some(fields) = trace.side.fields_of(pos) {
        faint(ui, format!("Its other fields: {}", printable(&excerpt(fields))));
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for cause in answer.causes {
            let text = printable(&format!("{} {}", if cause < pos { "←" } else { "→" }, why(trace, cause).title));
            if link(ui, RichText::new(text).color(palette.link), false).clicked() {
                panel.send(Command::GoTo(cause));
            }
        }
    });
}

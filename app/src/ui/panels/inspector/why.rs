//! Why the selected record happened, and its chain of causes.

use egui::{RichText, Ui};

use crate::analysis::{describe, why};
use crate::trace::{Flags, Kind, RecordView};
use crate::ui::command::Command;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{faint, link, listing, prose};
use crate::words::{excerpt, printable};

pub fn explanation(ui: &mut Ui, panel: &mut Context<'_>) {
    let (document, trace, palette) = (panel.document, panel.document.trace(), palette(ui));
    let Some(pos) = document.selected else {
        faint(ui, "Click any mark, or step, to see why it happened.");
        return;
    };
    let (why, record) = (why(trace, pos), trace.get(pos));
    let color = match record.is_notable() {
        true if record.is(Flags::FAILED) || record.kind == Kind::Hang => palette.red,
        true => palette.amber,
        false => palette.text,
    };
    ui.label(RichText::new(prose(&why.title)).font(bold(14.0)).color(color));
    ui.label(prose(&why.text));
    if let RecordView::Stack { text } = record.view() {
        listing(ui, "stack", trace.names.word(text));
    }
    if let Some(fields) = trace.side.fields_of(pos) {
        faint(ui, format!("Its other fields: {}", printable(&excerpt(fields))));
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for cause in why.causes {
            let (record, arrow) = (trace.get(cause), if cause < pos { "←" } else { "→" });
            let (who, what) = (trace.names.lane(record.lane), describe(&record, &trace.names, trace.traits()));
            let text = printable(&format!("{arrow} {who}: {} {what}", record.kind.name()));
            if link(ui, RichText::new(text).color(palette.link), false).clicked() {
                panel.send(Command::GoTo(cause));
            }
        }
    });
}

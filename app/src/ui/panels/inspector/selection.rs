//! The selected record as a table, why it happened, its causes, and any finding that is about it.

use egui::{RichText, Ui};

use super::{Section, findings};
use crate::analysis::why;
use crate::time::Span;
use crate::trace::{Flags, Kind, Kinds, Pos, RecordView, Trace, Traits};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::{Document, Source};
use crate::ui::panels::Context;
use crate::ui::stack::listing;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::Workings;
use crate::ui::widgets::{clipped, faint, figure, heading, link, prose};
use crate::words::{excerpt, printable};

pub struct Selection;

impl Section for Selection {
    fn title(&self, document: &Document) -> Option<String> {
        // A paused program's stack takes its place, until something is clicked.
        let gives_way = document.selected.is_none() && document.gate_at_cursor().is_some();
        (!document.shown().has_recorded_nothing() && !gives_way).then(|| "Selection".to_owned())
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, _: &Workings) {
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
        clipped(ui, RichText::new(prose(&answer.title)).font(bold(13.5)).color(color));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            // Always as high, so that nothing below it jumps while stepping.
            ui.set_min_height(6.0 * 20.0);
            for (name, value) in facts(trace, pos) {
                value.into_iter().for_each(|value| drop(figure(ui, name, &value)));
            }
        });

        if document.source() == Source::Recording {
            panel.button(ui, egui::Button::new("Debug from here"), Action::DebugFromHere);
        }
        heading(ui, "Why");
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
        for (index, finding) in document.report().findings.iter().filter(|one| one.record == pos).take(2).enumerate() {
            ui.add_space(6.0);
            ui.push_id(index, |ui| findings::card(ui, panel, finding, true));
        }
    }
}

fn facts(trace: &Trace, pos: Pos) -> [(&'static str, Option<String>); 6] {
    let (record, has_wall) = (trace.get(pos), trace.traits().contains(Traits::WALL));
    let next = |kinds: &[Kind]| trace.find(record.lane, pos..trace.len(), Kinds::of(kinds)).next().map(|(_, end)| end);
    let in_wall_time =
        |kinds| next(kinds).filter(|_| has_wall).map(|end| format!("{} of wall time", end.wall - record.wall));
    let length = match record.view() {
        RecordView::Extend { by, .. } => ("Extended by", Some(by.to_string())),
        RecordView::PhaseStart { planned, .. } => {
            let end = trace.effects(record.lane, pos, Kind::Phase).next();
            ("Took", end.map(|(_, end)| format!("{}, of {planned} planned", end.sim - record.sim)))
        }
        RecordView::Phase { began, .. } => ("Took", Some((record.sim - began).to_string())),
        RecordView::Grant { .. } | RecordView::Call { .. } => {
            ("Took", in_wall_time(&[Kind::Request, Kind::Return, Kind::Leave]))
        }
        RecordView::Work { takes } => ("Took", Some(format!("{takes} of wall time"))),
        RecordView::Request { time, .. } | RecordView::RequestSent { time, .. } => {
            ("Asks for", time.map(|time| time.to_string()))
        }
        RecordView::Schedule { stamp, .. } => ("Due at", Some(stamp.to_string())),

        RecordView::Recv { sent, .. } | RecordView::Read { written: sent, .. } => {
            ("Age", Some((record.sim - sent).max(Span::ZERO).to_string()))
        }
        _ if record.kind == Kind::Hold => ("Held for", in_wall_time(&[Kind::Grant, Kind::Call, Kind::Leave])),
        _ => ("Took", None),
    };
    let written = if record.kind == Kind::Read { record.cause.map(|cause| trace.get(cause)) } else { Some(record) };
    let data = written.filter(|written| written.kind == Kind::Value).map(|written| written.data());
    let peer = record.peer.participant().map(|peer| printable(trace.names.lane(peer)));
    [
        ("Who", Some(printable(trace.names.lane(record.lane)))),
        ("Simulated", Some(record.stated().to_string())),
        ("Wall", has_wall.then(|| record.wall.to_string())),
        ("Value", data.filter(|data| data.is_known()).map(|data| data.to_string())),
        length,
        (if record.kind == Kind::Extend { "Waited for" } else { "With" }, peer),
    ]
}

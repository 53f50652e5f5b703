//! The three answers: why, what is wrong, and who holds the clock.

use clockscope_core::{Finding, FindingKind, Severity};
use egui::{Button, Frame, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use super::Context;
use crate::analysis::{describe, holders_at, in_flight, queue_at, standing_at, why};
use crate::time::Span;
use crate::trace::{Flags, Kind, Lane, Pos, Traits};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{clipped, faint, heading, link, prose, row, strong};
use crate::words::{grouped, list};

/// With more participants than this, the lists show those that matter most.
const LISTED: usize = 8;

#[derive(Default)]
pub struct Inspector {
    /// For a run and a cursor, who holds the clock: it takes a look at every lane.
    holders: Option<((u64, Pos), Vec<Lane>)>,
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            heading(ui, "Why");
            explanation(ui, panel);
            heading(ui, "Findings");
            let findings = &panel.document.report().findings;
            if findings.iter().all(|finding| finding.severity == Severity::Note) {
                faint(
                    ui,
                    if panel.document.can_grow() { "Nothing looks wrong so far." } else { "Nothing looks wrong." },
                );
            }
            let mut offered = Vec::new();
            for finding in findings.iter().take(30) {
                let offer = remedy(finding, panel.document).filter(|offer| !offered.contains(offer));
                offered.extend(offer);
                card(ui, panel, finding, offer);
            }
            heading(ui, "At the cursor");
            self.state(ui, panel);
            if !panel.document.report().participants.is_empty() {
                heading(ui, "Who held the clock alone");
                holding(ui, panel);
            }
        });
    }

    fn state(&mut self, ui: &mut Ui, panel: &mut Context<'_>) {
        let (document, trace, cursor) = (panel.document, panel.document.trace(), panel.document.cursor());
        let key = (document.run_id(), cursor);
        self.holders.take_if(|known| known.0 != key);
        let holders = &self.holders.get_or_insert_with(|| (key, holders_at(trace, cursor))).1;
        if trace.traits().contains(Traits::GRANTS) {
            let names: Vec<&str> = holders.iter().map(|lane| trace.names.lane(*lane)).collect();
            ui.label(strong(match names.len() {
                0 => "No one holds the clock.".to_owned(),
                count => format!("{} {} the clock.", list(&names), if count == 1 { "holds" } else { "hold" }),
            }));
        }
        let everyone = trace.names.participants();
        let mut lanes: Vec<Lane> = if everyone.len() > LISTED {
            trace.get(cursor).lane.participant().into_iter().chain(holders.iter().copied()).take(LISTED).collect()
        } else {
            Vec::new()
        };
        lanes.extend(everyone.take(LISTED - lanes.len()));
        lanes.sort();
        lanes.dedup();
        for lane in lanes {
            let standing = standing_at(trace, lane, cursor);
            ui.horizontal(|ui| {
                ui.colored_label(palette(ui).lane(lane), "●");
                ui.allocate_ui(vec2(ui.available_width() * 0.5, 18.0), |ui| clipped(ui, trace.names.lane(lane)));
                clipped(ui, RichText::new(standing.text).color(palette(ui).faint));
            });
            let queued = trace.state_before(lane, cursor + 1).queued as usize;
            let queue = queue_at(trace, lane, cursor, 2)
                .into_iter()
                .map(|pos| (pos, format!("queued: {}", describe(&trace.get(pos), &trace.names, trace.traits()))));
            let flying = in_flight(trace, lane, cursor, 2).into_iter().map(|item| (item.record, item.text));
            let outstanding: Vec<(Pos, String)> = queue.chain(flying).collect();
            if outstanding.is_empty() {
                continue;
            }
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 1.0;
                for (pos, text) in outstanding {
                    if link(ui, RichText::new(format!("      {text}")).small().color(palette(ui).faint), false)
                        .clicked()
                    {
                        panel.send(Command::GoTo(pos));
                    }
                }
                if queued > 2 {
                    ui.label(
                        RichText::new(format!("      {} queued in all", grouped(queued as u64)))
                            .small()
                            .color(palette(ui).faint),
                    );
                }
            });
        }
    }
}

fn explanation(ui: &mut Ui, panel: &mut Context<'_>) {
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
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for cause in why.causes {
            let record = trace.get(cause);
            let text = format!(
                "{} #{cause} {} {}",
                if cause < pos { "←" } else { "→" },
                record.kind.name(),
                describe(&record, &trace.names, trace.traits())
            );
            if link(ui, RichText::new(text).color(palette.link), false).clicked() {
                panel.send(Command::GoTo(cause));
            }
        }
    });
}

/// A button's label, and what it does.
type Offer = (&'static str, Action);

fn remedy(finding: &Finding, document: &Document) -> Option<Offer> {
    match finding.kind {
        _ if finding.text.contains("Strict timing") && document.comparison().is_none() && !document.is_strict() => {
            Some(("Try it with strict timing", Action::CompareStrict))
        }
        FindingKind::Expectation | FindingKind::Reordered => Some(("Hunt for the threshold", Action::Hunt)),
        _ => None,
    }
}

fn card(ui: &mut Ui, panel: &mut Context<'_>, finding: &Finding, offer: Option<Offer>) {
    let (document, palette) = (panel.document, palette(ui));
    let (symbol, color) = match finding.severity {
        Severity::Error => ("✗", palette.red),
        Severity::Warning => ("⚠", palette.amber),
        _ => ("○", palette.text),
    };
    Frame::new().fill(palette.control).corner_radius(6).inner_margin(9).show(ui, |ui| {
        ui.set_width(ui.available_width());
        if link(ui, strong(format!("{symbol}\u{a0}{}", prose(&finding.title))).color(color), true).clicked() {
            panel.send(Command::GoTo(finding.record));
        }
        // Beside a real fault, a note keeps to its title until it is asked for.
        let is_beside_fault = document.report().findings.first().is_some_and(|first| first.severity != Severity::Note);
        if finding.severity != Severity::Note || !is_beside_fault || document.selected == Some(finding.record) {
            ui.label(prose(&finding.text));
        }
        if let Some((label, action)) = offer.filter(|(_, action)| panel.enabled.contains(action)) {
            panel.button(ui, Button::new(label).fill(palette.selection), action);
        }
    });
}

fn holding(ui: &mut Ui, panel: &Context<'_>) {
    let (report, palette) = (panel.document.report(), palette(ui));
    let Some(wall) = report.wall_ns.filter(|_| report.participants.iter().all(|one| one.held_ns.is_some())) else {
        faint(ui, "This needs grants and wall time, which the log does not have.");
        return;
    };
    let mut ranked: Vec<_> = report.participants.iter().zip(1..).collect();
    let weight = |(one, lane): &(&clockscope_core::ParticipantTotals, u32)| {
        (std::cmp::Reverse((one.held_ns, one.busy_ns)), *lane)
    };
    if ranked.len() > LISTED {
        ranked.select_nth_unstable_by_key(LISTED, weight);
        ranked.truncate(LISTED);
    }
    ranked.sort_by_key(weight);
    let width = ui.available_width();
    for (one, lane) in ranked {
        let [held, busy] = [one.held_ns, one.busy_ns].map(|nanos| Span(nanos.unwrap_or(0)));
        let bar = |ui: &mut Ui| {
            ui.add_sized(
                [34.0, 18.0],
                egui::Label::new(RichText::new(format!("{}%", held.percent_of(Span(wall)))).color(palette.faint)),
            );
            let (track, response) = ui.allocate_exact_size(vec2(width * 0.48, 11.0), Sense::hover());
            for (part, color) in [
                (Span(wall), palette.control),
                (busy, palette.lane(Lane(lane)).gamma_multiply(0.3)),
                (held, palette.lane(Lane(lane))),
            ] {
                ui.painter().rect_filled(
                    Rect::from_min_size(
                        track.min,
                        vec2(track.width() * (part.0 as f32 / wall.max(1) as f32).min(1.0), track.height()),
                    ),
                    3.0,
                    color,
                );
            }
            response.on_hover_text(format!(
                "Over the whole run, {} was busy for {busy}, and alone for {held} of that",
                one.name
            ));
        };
        row(ui, |ui| drop(ui.label(&one.name)), bar);
    }
}

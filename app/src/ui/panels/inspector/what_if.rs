//! A slider for each participant, with all its instances, and the wall time that the run would then take.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{RichText, Slider, Ui, vec2};

use super::Section;
use crate::analysis::{Basis, FindingKind, Instances, ParticipantTotals, Prediction, ranked_lanes};
use crate::time::Span;
use crate::timeline::Study;
use crate::trace::{Lane, Names, Recording};
use crate::ui::document::Document;
use crate::ui::panels::Context;
use crate::ui::theme::{bold, palette};
use crate::ui::timeline::{Background, Polled, Workings};
use crate::ui::widgets::{clipped, faint, link, named, prose};
use crate::what_if::predict;
use crate::words::{count, list, printable};

/// A slider's stops. The last makes the work free.
const FACTORS: [f64; 12] = [1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 5.0, 10.0, f64::INFINITY];
const AT_A_TIME: usize = 4;
/// A smaller gain may be noise, and picks no name.
const WORTH_PERCENT: i64 = 10;

#[derive(Clone, Default, PartialEq)]
struct Question {
    /// How many records the study covers.
    records: usize,
    faster: Vec<(Lane, f64)>,
}

#[derive(Default)]
pub struct WhatIf {
    run_id: u64,
    faster: Vec<(Lane, f64)>,
    more: usize,
    /// The last that was put. A newer one waits until it is answered, so that a drag is answered as it goes.
    asked: Question,
    job: Option<Background<Prediction>>,
    /// With the speeds that it is for.
    answer: Option<(Prediction, Vec<(Lane, f64)>)>,
}

impl Section for WhatIf {
    fn title(&self, document: &Document) -> Option<String> {
        let report = document.report();
        // No speed-up would have ended such a run.
        let is_stuck = report.findings.iter().any(|one| matches!(one.kind, FindingKind::Stall | FindingKind::Livelock));
        if report.basis.is_some() && report.wall_ns > Some(0) && !is_stuck {
            Some("What if it were faster".to_owned())
        } else {
            None
        }
    }

    fn show(&mut self, ui: &mut Ui, panel: &mut Context<'_>, workings: &Workings) {
        let (document, trace, report) = (panel.document, panel.document.trace(), panel.document.report());
        if self.run_id != document.run_id() {
            *self = Self { run_id: document.run_id(), ..Self::default() };
        }
        let works = |one: &ParticipantTotals| one.steps.as_ref().is_some_and(|steps| steps.max_ns > 0);
        let mut ranked: Vec<_> = ranked_lanes(report)
            .filter(|(_, one, _)| works(one))
            .map(|(lane, one, count)| (Reverse((one.gain_ns, one.critical_ns)), lane, one.name.as_str(), count))
            .collect();
        let (all, shown) = (ranked.len(), AT_A_TIME + self.more);
        if all > shown + 1 {
            ranked.select_nth_unstable(shown);
            ranked.truncate(shown);
        }
        ranked.sort_unstable();
        if ranked.is_empty() {
            faint(ui, "No one's work takes any wall time.");
            return;
        }
        ranked.iter().for_each(|(_, lane, name, count)| self.slider(ui, *lane, name, *count));
        if all > ranked.len() {
            let more = RichText::new(count((all - ranked.len()) as u64, "more participant")).small();
            if link(ui, more.color(palette(ui).link), false).clicked() {
                self.more += 4 * AT_A_TIME;
            }
        }
        if let Some(study) = &workings.study {
            self.ask(ui, study, trace);
        }
        let (Reverse((gain, _)), _, name, _) = ranked[0];
        let (gain, held) = (Span(gain.unwrap_or(0)), Span(report.held_by_user_ns.unwrap_or(0)));
        let wall = Span(report.wall_ns.unwrap_or(0)) - held;
        match &self.answer {
            _ if self.faster.is_empty() && gain.percent_of(wall) >= WORTH_PERCENT => {
                let percent = gain.percent_of(wall);
                let bottleneck = report.findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck);
                ui.label(prose(&match bottleneck.map(|finding| &finding.who[..]) {
                    Some(several @ [_, _, ..]) => {
                        format!("Try {}: one of them, twice as fast, saves up to {gain} ({percent}%).", list(several))
                    }
                    _ => format!("Start with {name}: twice as fast, it saves {gain} ({percent}%)."),
                }));
            }
            _ if self.faster.is_empty() => drop(faint(ui, "No one alone, twice as fast, would save a tenth.")),
            Some((prediction, faster)) => answer(ui, prediction, held, &trace.names, *faster == self.faster),
            None => drop(faint(ui, "Working it out…")),
        }
    }
}

impl WhatIf {
    fn slider(&mut self, ui: &mut Ui, lane: Lane, name: &str, instances: usize) {
        let name = if instances > 1 { format!("{} ×{instances}", printable(name)) } else { printable(name) };
        let factor = self.faster.iter().find(|(known, _)| *known == lane).map_or(1.0, |(_, factor)| *factor);
        let mut stop = FACTORS.iter().position(|one| *one == factor).unwrap_or(0);
        ui.spacing_mut().interact_size.y = 18.0;
        ui.horizontal(|ui| {
            let (width, height) = (ui.available_width(), ui.spacing().interact_size.y);
            ui.allocate_ui(vec2(width * 0.32, height), |ui| {
                ui.set_width(width * 0.32);
                clipped(ui, &name)
            });
            ui.spacing_mut().slider_width = width * 0.68 - 50.0;
            let slider = ui.add(Slider::new(&mut stop, 0..=FACTORS.len() - 1).show_value(false).trailing_fill(true));
            if named(slider, &format!("Speed of {name}")).changed() {
                self.faster.retain(|(known, _)| *known != lane);
                if stop > 0 {
                    self.faster.push((lane, FACTORS[stop]));
                }
            }
            let text = if FACTORS[stop].is_finite() { format!("{}×", FACTORS[stop]) } else { "free".to_owned() };
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| ui.label(text));
        });
    }

    fn ask(&mut self, ui: &Ui, study: &Arc<Study>, recording: &Recording) {
        if let Some(Polled::Done(answer)) = self.job.as_ref().map(Background::poll) {
            (self.answer, self.job) = (answer.map(|answer| (answer, self.asked.faster.clone())), None);
        }
        let question = Question { records: study.records, faster: self.faster.clone() };
        if question.faster.is_empty() {
            (self.asked, self.job, self.answer) = (question, None, None);
        } else if self.job.is_none() && question != self.asked {
            let (study, recording, faster) = (study.clone(), recording.clone(), question.faster.clone());
            let job = Background::start(ui.ctx(), move |progress| {
                let instances = Instances::of(&recording.names);
                let all_of =
                    |(first, factor): (Lane, f64)| instances.lanes_of(first).iter().map(move |lane| (*lane, factor));
                let faster: Vec<_> = faster.into_iter().flat_map(all_of).collect();
                predict(&recording, study.blame.as_ref()?, &faster, progress).ok()
            });
            (self.asked, self.job) = (question, Some(job));
        }
    }
}

/// The time for which the run was `held` is left out.
fn answer(ui: &mut Ui, prediction: &Prediction, held: Span, names: &Names, is_current: bool) {
    let Prediction { wall, predicted, basis, next } = *prediction;
    let (wall, predicted) = (wall - held, predicted - held);
    let (verdict, color) = match (wall - predicted).percent_of(wall) {
        saved @ 1.. => (format!("Saves {} ({saved}%)", wall - predicted), palette(ui).green),
        0 => ("Saves next to nothing".to_owned(), palette(ui).text),
        lost => (format!("Loses {} ({}%)", predicted - wall, -lost), palette(ui).amber),
    };
    let color = if is_current { color } else { palette(ui).faint };
    ui.label(RichText::new(verdict).font(bold(14.0)).color(color));
    let next = next.map(|lane| format!(", and wait most for {}", names.lane(lane))).unwrap_or_default();
    let how = match basis {
        Basis::Engine => " The scenario was run again.",
        Basis::Inferred => " That rests on inferred dependencies.",
        _ => "",
    };
    faint(ui, prose(&format!("The run would take {predicted} instead of {wall}{next}.{how}")));
}

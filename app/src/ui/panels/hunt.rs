//! Hunt: what to vary, how far it has got, and what it caught.

use egui::{Button, DragValue, Grid, ProgressBar, ScrollArea, Ui, Window};
use egui_plot::{GridInput, GridMark, Line, Plot, VLine};

use super::Context;
use crate::engine::Setup;
use crate::hunt::{CAVEAT, Catch, Hunt, RECORDS_A_RUN, SAMPLES, Sample, Vary};
use crate::time::{Duration, Span};
use crate::timeline::{grid_values, round_step};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::jobs::{JobKind, Jobs};
use crate::ui::theme::palette;
use crate::ui::widgets::{faint, named, prose, strong, text_field};
use crate::words::count;

const ABOUT: &str = "Runs the scenario many times with the present settings, and finds where the order of events, \
                     the outcome, the count of extensions or an expectation changes.";

#[derive(Default)]
pub struct HuntPanel {
    pub is_open: bool,
    pub caught: Option<(Hunt, Catch)>,
    /// For each parameter: whether to vary it, its name, and its range as typed.
    ranges: Vec<(bool, String, String)>,
    seeds: u32,
}

impl HuntPanel {
    pub fn open(&mut self, document: &Document) {
        let Some(scenario) = document.scenario() else { return };
        let params = document.settings().params;
        if !self.ranges.iter().map(|range| &range.1).eq(params.iter().map(|param| &param.0)) {
            let range = |vary: Vary| (true, vary.param, Duration::Uniform(vary.low, vary.high).to_string());
            self.ranges = params.iter().map(|(name, value)| range(Vary::around(scenario, name, value))).collect();
        }
        (self.is_open, self.seeds) = (true, self.seeds.max(if params.is_empty() { 100 } else { 1 }));
    }

    pub fn show(&mut self, context: &egui::Context, panel: &mut Context<'_>, jobs: &Jobs) {
        let mut is_open = self.is_open;
        let screen = context.content_rect();
        let window = Window::new("Hunt").open(&mut is_open).collapsible(false).default_width(520.0);
        window.default_pos(screen.center_top() + egui::vec2(-260.0, 130.0)).show(context, |ui| {
            faint(ui, ABOUT);
            self.form(ui, panel, jobs);
            if let Some((hunt, catch)) = &self.caught {
                ui.separator();
                let tall = screen.height() - 380.0;
                ScrollArea::vertical()
                    .max_height(tall)
                    .min_scrolled_height(tall)
                    .show(ui, |ui| results(ui, panel, hunt, catch));
            }
            faint(ui, CAVEAT);
        });
        self.is_open = is_open;
    }

    fn form(&mut self, ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs) {
        Grid::new("ranges").show(ui, |ui| {
            for (is_varied, name, range) in self.ranges.iter_mut().take(12) {
                ui.checkbox(is_varied, format!("Vary {name}"));
                text_field(ui, &format!("Range of {name}"), range, "0..100ms", 180.0);
                ui.end_row();
            }
            ui.label("Seeds");
            named(ui.add(DragValue::new(&mut self.seeds).range(1..=100_000)), "Seeds to try");
        });
        let vary: Result<Vec<Vary>, _> = self
            .ranges
            .iter()
            .take(12)
            .filter(|range| range.0)
            .map(|(_, name, range)| format!("{name}={range}").parse())
            .collect();
        ui.horizontal(|ui| match (jobs.find(JobKind::Hunt), vary, panel.document.scenario()) {
            (Some(job), ..) => {
                if ui.button("Cancel").clicked() {
                    job.progress.cancel();
                }
                named(
                    ui.add(
                        ProgressBar::new(job.progress.fraction().unwrap_or(0.0))
                            .text(count(job.progress.done(), "run")),
                    ),
                    "Progress of the hunt",
                );
            }
            (None, Ok(vary), Some(scenario)) => {
                if ui.add(Button::new(strong("Start the hunt")).fill(palette(ui).selection)).clicked() {
                    let mut setup = panel.document.present_setup(scenario);
                    setup.caps.records = setup.caps.records.min(RECORDS_A_RUN);
                    panel.send(Command::StartHunt(Box::new(Hunt {
                        scenario: scenario.clone(),
                        setup,
                        vary,
                        seeds: self.seeds,
                        samples: SAMPLES,
                    })));
                }
            }
            (None, Err(mistake), _) => drop(ui.colored_label(palette(ui).red, mistake.to_string())),
            (None, Ok(_), None) => drop(faint(ui, "The run that is shown has no scenario.")),
        });
    }
}

fn results(ui: &mut Ui, panel: &mut Context<'_>, hunt: &Hunt, catch: &Catch) {
    let mut offer = |ui: &mut Ui, text: &str, pair: [(String, Setup); 2]| {
        let button = |ui: &mut Ui| {
            named(ui.button("Compare"), &format!("Compare {} with {}", pair[0].0, pair[1].0))
                .on_hover_text("Open the runs on either side, compared")
                .clicked()
        };
        if egui::Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(prose(text)), button).1 {
            panel.send(Command::OpenPair(Box::new(pair)));
        }
    };
    for sweep in &catch.sweeps {
        let thresholds: Vec<_> = catch.thresholds.iter().filter(|threshold| threshold.param == sweep.param).collect();
        let (what, value) = measure(&sweep.samples);
        ui.label(strong(format!(
            "{}: {}",
            sweep.param,
            if thresholds.is_empty() { "no threshold".to_owned() } else { count(thresholds.len() as u64, "threshold") }
        )));
        let (palette, top) = (palette(ui), sweep.samples.iter().map(value).fold(1.0, f64::max));
        let plot = Plot::new(("sweep", &sweep.param))
            .height(96.0)
            .y_axis_label(what)
            .default_y_bounds(-0.12 * top, 1.15 * top)
            .allow_scroll(false)
            .allow_drag(false)
            .allow_zoom(false)
            .show_x(false)
            .show_y(false)
            .grid_color(palette.rule)
            .x_grid_spacer(|input| round_marks(input, 6.0))
            .y_grid_spacer(|input| round_marks(input, 2.6))
            .x_axis_formatter(|mark, _| Span(mark.value as i64).to_string())
            .show(ui, |plot| {
                plot.line(
                    Line::new(
                        what,
                        sweep
                            .samples
                            .iter()
                            .map(|sample| [sample.value_ns.0 as f64, value(sample)])
                            .collect::<Vec<_>>(),
                    )
                    .allow_band(false)
                    .color(palette.link)
                    .width(1.8),
                );
                thresholds
                    .iter()
                    .for_each(|threshold| plot.vline(VLine::new("", threshold.above_ns.0 as f64).color(palette.amber)));
            });
        named(plot.response, &format!("Plot of the hunt over {}", sweep.param));
        for threshold in thresholds {
            let side =
                |value: Span| (format!("{} = {}", sweep.param, value.exact()), hunt.setup_at(&sweep.param, value));
            let sides = [threshold.above_ns, threshold.below_ns];
            // The side that fails is the one to look at.
            offer(
                ui,
                &threshold.text,
                if threshold.fails == [true, false] { [sides[1], sides[0]] } else { sides }.map(side),
            );
        }
        ui.add_space(8.0);
    }
    if let Some(seeds) = &catch.seeds {
        let with_seed = |seed: u64| (format!("seed {seed}"), Setup { seed: Some(seed), ..hunt.setup.clone() });
        let first = hunt.setup.seed.unwrap_or(hunt.scenario.seed);
        let passing =
            (0..seeds.runs).map(|index| first.wrapping_add(index.into())).find(|seed| !seeds.failed.contains(seed));
        match seeds.failed.first().or(seeds.different.first()) {
            Some(odd) => offer(ui, &seeds.text, [*odd, passing.unwrap_or(first)].map(with_seed)),
            None => drop(ui.label(&seeds.text)),
        }
    }
}

/// Up to about `most` grid lines, at round values. Each claims a wide step, or its label would be faded out.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput, most: f64) -> Vec<GridMark> {
    let step = round_step((high - low) / most).max(1.0);
    grid_values(step, low, high).map(|value| GridMark { value, step_size: high - low }).collect()
}

/// Whichever says the most about a sweep.
fn measure(samples: &[Sample]) -> (&'static str, fn(&Sample) -> f64) {
    if samples.iter().any(|sample| sample.share_failed > 0.0) {
        ("% failing", |sample| sample.share_failed * 100.0)
    } else if samples.iter().any(|sample| sample.extensions > 0) {
        ("extensions", |sample| sample.extensions as f64)
    } else {
        ("wall ms", |sample| sample.wall_ns.0 as f64 / 1e6)
    }
}

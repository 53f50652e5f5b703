//! A hunt in a real program: how often it will be run, how far that has got, and the verdict.

use std::sync::Arc;

use egui::mutex::Mutex;
use egui::{Button, Label, ProgressBar, RichText, Ui, Window};

use super::Context;
use crate::record::Request;
use crate::record::hunt::{Catch, Hunt, PLAIN_RUNS, Verdict};
use crate::time::Span;
use crate::ui::command::Command;
use crate::ui::dialogs::MaskedWords;
use crate::ui::jobs::{JobKind, Jobs};
use crate::ui::theme::{bold, palette};
use crate::ui::widgets::{faint, figure, named, prose, strong};
use crate::words::{count, printable};

#[derive(Default)]
pub struct ProgramHunt {
    /// While the panel is open, what would be run.
    pub request: Option<Request>,
    /// What the last hunt ran, and its verdict once it has one.
    pub hunted: Option<Request>,
    pub caught: Option<Catch>,
    /// What the hunt's thread is doing.
    pub doing: Arc<Mutex<String>>,
    masked: MaskedWords,
}

impl ProgramHunt {
    pub fn show(&mut self, context: &egui::Context, panel: &mut Context<'_>, jobs: &Jobs) {
        let Some(request) = self.request.clone() else { return };
        let mut is_open = true;
        let window = Window::new("Hunt for a race").open(&mut is_open).collapsible(false).resizable(false);
        window.default_pos(context.content_rect().center_top() + egui::vec2(-250.0, 130.0)).show(context, |ui| {
            ui.set_width(480.0);
            ui.spacing_mut().item_spacing.y = 8.0;
            let is_the_same = self
                .hunted
                .as_ref()
                .is_some_and(|hunted| (hunted.title(), hunted.flags()) == (request.title(), request.flags()));
            self.form(ui, panel, jobs, request);
            if let Some(catch) = self.caught.as_ref().filter(|_| is_the_same) {
                ui.separator();
                verdict(ui, panel, catch);
            }
        });
        self.request.take_if(|_| !is_open);
    }

    fn form(&mut self, ui: &mut Ui, panel: &mut Context<'_>, jobs: &Jobs, request: Request) {
        ui.label(
            "Does its result depend on how long things take? The hunt runs it plainly, then with each lane delayed.",
        );
        ui.add(Label::new(RichText::new(printable(&request.title())).monospace()).selectable(true));
        let folder = std::path::absolute(request.in_folder("."))
            .unwrap_or_default()
            .components()
            .collect::<std::path::PathBuf>();
        let filled = self.masked.fill(ui, &request.command);
        let hunt = Hunt {
            request: Request { command: filled.clone().unwrap_or_default(), ..request },
            plain_runs: PLAIN_RUNS,
        };
        let times = format!("This runs the command up to {} times", hunt.most_runs());
        faint(ui, printable(&format!("{times}, in {}. Each run does all that the command does.", folder.display())));
        let Some(job) = jobs.find(JobKind::Hunt) else {
            let start =
                ui.add_enabled(filled.is_some(), Button::new(strong("Start the hunt")).fill(palette(ui).selection));
            if start.on_disabled_hover_text("Type what was masked first").clicked() {
                panel.send(Command::HuntInProgram(Box::new(hunt)));
            }
            return;
        };
        ui.horizontal(|ui| {
            if ui.button("Cancel").clicked() {
                job.progress.cancel();
            }
            let text = printable(&format!("Run {}: {}", job.progress.done() + 1, self.doing.lock().as_str()));
            named(ui.add(ProgressBar::new(job.progress.fraction().unwrap_or(0.0)).text(text)), "Progress of the hunt");
        });
    }
}

fn verdict(ui: &mut Ui, panel: &mut Context<'_>, catch: &Catch) {
    let (title, color) = match catch.verdict {
        Verdict::Same => ("The result was the same in every run", palette(ui).green),
        Verdict::Varies => ("The result varies from run to run", palette(ui).amber),
        Verdict::Timing => ("The result depends on timing", palette(ui).amber),
    };
    ui.label(RichText::new(title).font(bold(14.0)).color(color));
    ui.label(catch.text.lines().map(prose).collect::<Vec<_>>().join("\n"));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let span = |nanos| Span(nanos).to_string();
        for (name, value) in [
            ("Lane", catch.who.as_deref().map(printable)),
            ("At", catch.at_ns.map(span)),
            ("Least delay seen to matter", catch.delay_ns.map(span)),
            ("Strict timing cures it", catch.cured_by_strict.map(|cures| if cures { "yes" } else { "no" }.to_owned())),
            ("Tried", Some(count(catch.runs.into(), "run"))),
        ] {
            value.into_iter().for_each(|value| drop(figure(ui, name, &value)));
        }
    });
    if catch.pair.is_some() && ui.add(Button::new("Compare the two runs").fill(palette(ui).selection)).clicked() {
        panel.send(Command::OpenCaughtRuns);
    }
}

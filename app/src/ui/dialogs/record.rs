//! Record a command.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use egui::Ui;

use super::form::{Answer, buttons, fields, title};
use super::masked::MaskedWords;
use crate::analysis::Breakpoint;
use crate::record::Request;
use crate::system::{join_words, split_words};
use crate::time::{SimTime, Span};
use crate::ui::command::Command;
use crate::ui::paths::typed_path;
use crate::ui::theme::palette;
use crate::ui::widgets::faint;
use crate::words::printable;

const ABOUT: &str = "Runs your program unchanged and shows it live. HELICS, mosaik, FMPy, SUMO, SimPy, MuJoCo, pyactr \
                     and ns-3 need no setting up. For any other Python simulator, name the function that makes a step.";

pub struct RecordForm {
    command: String,
    folder: String,
    steps: String,
    stops: String,
    masked: MaskedWords,
    /// For the settings that the form has no field for.
    earlier: Box<Request>,
    is_new: bool,
}

fn time_of(breakpoint: &Breakpoint) -> Option<Span> {
    if let Breakpoint::Time(time) = breakpoint { Some(Span(time.0)) } else { None }
}

impl RecordForm {
    pub fn new(earlier: Request) -> Self {
        let words: Vec<_> = earlier.command.iter().map(|word| word.to_string_lossy()).collect();
        let folder = earlier.folder.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        Self {
            command: join_words(words.iter().map(AsRef::as_ref)),
            folder: folder.to_string_lossy().into_owned(),
            steps: earlier.steps.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
            stops: earlier.gate.breakpoints.iter().filter_map(time_of).map(Span::exact).collect::<Vec<_>>().join("; "),
            masked: MaskedWords::default(),
            earlier: Box::new(earlier),
            is_new: true,
        }
    }

    fn request(&self) -> Result<Request> {
        let command = split_words(&self.command).context("A quote in the command is not closed.")?;
        ensure!(!command.is_empty(), "Type the command that starts your simulation.");
        let folder = typed_path(if self.folder.trim().is_empty() { "." } else { &self.folder });
        ensure!(folder.is_dir(), "There is no folder {}.", folder.display());
        // The expression after an @ may have commas and spaces of its own.
        let separators: &[char] = if self.steps.contains(['@', ';']) { &[';'] } else { &[',', ' '] };
        let steps = self.steps.split(separators).map(str::trim).filter(|step| !step.is_empty());
        let mut gate = self.earlier.gate.clone();
        gate.breakpoints.retain(|breakpoint| time_of(breakpoint).is_none());
        for time in self.stops.split(';').filter(|time| !time.trim().is_empty()) {
            gate.breakpoints.push(Breakpoint::Time(SimTime(time.trim().parse::<Span>()?.0)));
        }
        Ok(Request {
            gate,
            command: command.into_iter().map(OsString::from).collect(),
            folder: Some(folder),
            steps: steps.map(str::parse).collect::<Result<_, _>>()?,
            output: None,
            ..(*self.earlier).clone()
        })
    }

    pub(super) fn show(&mut self, ui: &mut Ui) -> Answer {
        match &self.earlier.gate.stop_before {
            Some(step) => {
                title(ui, "Debug from here");
                let held = format!("holds it before {}'s step at {}", step.who, step.time);
                faint(
                    ui,
                    printable(&format!("This runs the command again, checks it against the recording, and {held}.")),
                );
            }
            None => {
                title(ui, "Record a command");
                faint(ui, ABOUT);
            }
        }
        let is_entered = fields(
            ui,
            std::mem::take(&mut self.is_new),
            [
                ("Command", &mut self.command, "python cosim.py"),
                ("In folder", &mut self.folder, "where it runs"),
                ("Step function", &mut self.steps, "optional, such as plant:Model.step"),
                ("Stop at", &mut self.stops, "optional: a simulated time, such as 7s"),
            ],
        );
        if self.earlier.gate.stop_before.is_none() {
            let paused = ui.checkbox(&mut self.earlier.gate.starts_paused, "Start paused");
            paused.on_hover_text("Hold it before its first step, to set breakpoints or to step from the start");
        }
        let request = self.request().and_then(|request| {
            let command = self.masked.fill(ui, &request.command).context("What was masked has yet to be typed.")?;
            Ok(Request { command, ..request })
        });
        let record = match request {
            Ok(request) => {
                faint(ui, "The session is written to that folder as the program runs. What it prints is under Output.");
                Answer::Command(Command::Record(Box::new(request)))
            }
            Err(why) => {
                let color = if self.command.trim().is_empty() { palette(ui).faint } else { palette(ui).red };
                ui.colored_label(color, why.to_string());
                Answer::Open
            }
        };
        if is_entered { record } else { buttons(ui, [("Record", record), ("Cancel", Answer::Closed)]) }
    }
}

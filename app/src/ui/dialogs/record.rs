//! Record a command.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use egui::Ui;

use super::form::{Answer, buttons, fields, title};
use crate::record::Request;
use crate::ui::command::Command;
use crate::ui::paths::typed_path;
use crate::ui::theme::palette;
use crate::ui::widgets::faint;

const ABOUT: &str = "Runs your program unchanged and shows it live. HELICS, mosaik, FMPy, SUMO, SimPy, MuJoCo, pyactr \
                     and ns-3 are found by themselves. For any other Python simulator, name the function that makes a step.";

pub struct RecordForm {
    command: String,
    folder: String,
    steps: String,
    /// For the settings that the form has no field for.
    earlier: Box<Request>,
    is_new: bool,
}

impl RecordForm {
    pub fn new(earlier: Request) -> Self {
        let words: Vec<_> = earlier.command.iter().map(|word| word.to_string_lossy()).collect();
        let folder = earlier.folder.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        Self {
            command: shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default(),
            folder: folder.to_string_lossy().into_owned(),
            steps: earlier.steps.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
            earlier: Box::new(earlier),
            is_new: true,
        }
    }

    fn request(&self) -> Result<Request> {
        // On Windows a backslash is part of a path, and escapes nothing.
        let line = if cfg!(windows) { self.command.replace('\\', r"\\") } else { self.command.clone() };
        let command = shlex::split(&line).context("A quote in the command is not closed.")?;
        ensure!(!command.is_empty(), "Type the command that starts your simulation.");
        let folder = typed_path(if self.folder.trim().is_empty() { "." } else { &self.folder });
        ensure!(folder.is_dir(), "There is no folder {}.", folder.display());
        let steps = self.steps.split([',', ' ']).filter(|step| !step.is_empty());
        Ok(Request {
            command: command.into_iter().map(OsString::from).collect(),
            folder: Some(folder),
            steps: steps.map(str::parse).collect::<Result<_, _>>()?,
            output: None,
            ..(*self.earlier).clone()
        })
    }

    pub(super) fn show(&mut self, ui: &mut Ui) -> Answer {
        title(ui, "Record a command");
        faint(ui, ABOUT);
        let is_entered = fields(
            ui,
            std::mem::take(&mut self.is_new),
            [
                ("Command", &mut self.command, "python cosim.py"),
                ("In folder", &mut self.folder, "where it runs"),
                ("Step function", &mut self.steps, "optional, such as plant:Model.step"),
            ],
        );
        let record = match self.request() {
            Ok(request) => {
                faint(
                    ui,
                    "The session is written to that folder as the program runs. What it prints goes to the terminal that started Clockscope.",
                );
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

//! The modal dialogs, and the system's own file dialog.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Button, Grid, Id, Modal, RichText, ScrollArea, Ui};

use super::actions::ACTIONS;
use super::command::Command;
use super::document::Document;
use super::panels::Context;
use super::theme::{bold, palette};
use super::timeline::legend;
use super::widgets::{clipped, faint, link, text_field, was_entered};
use crate::files::ExportFormat;
use crate::formats::OPENABLE;
use crate::remote::{DEFAULT_ADDRESS, ListenOptions};
use crate::words::{grouped, list, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPurpose {
    Open,
    Compare,
    Session,
    Scenario,
    Export(ExportFormat),
}

impl PathPurpose {
    /// For a file that is to be written.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Open | Self::Compare => None,
            Self::Session => Some("clockscope"),
            Self::Scenario => Some("ron"),
            Self::Export(format) => Some(format.extension()),
        }
    }

    fn title_and_verb(self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("Open a file", "Open"),
            Self::Compare => ("Compare with a file", "Compare"),
            Self::Session => ("Save the session", "Save"),
            Self::Scenario => ("Save the scenario", "Save"),
            Self::Export(_) => ("Export the run", "Export"),
        }
    }
}

/// Starts the system's dialog, which some systems allow only on the window's thread, and returns
/// the wait for its answer, to be done on another.
pub fn system_dialog(purpose: PathPurpose, suggested: &Path) -> Box<dyn FnOnce() -> Command + Send> {
    /// With no dialog installed, rfd answers as if cancelled, but sooner than any person could.
    const TOO_SOON: Duration = Duration::from_millis(600);
    let mut dialog = rfd::AsyncFileDialog::new().set_title(purpose.title_and_verb().0);
    if let Some(folder) = std::path::absolute(suggested).ok().as_deref().and_then(Path::parent) {
        dialog = dialog.set_directory(folder);
    }
    let answer: std::pin::Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match suggested.file_name() {
        Some(name) => Box::pin(dialog.set_file_name(name.to_string_lossy()).save_file()),
        None => Box::pin(dialog.pick_file()),
    };
    let began = Instant::now();
    Box::new(move || match pollster::block_on(answer) {
        Some(file) => Command::UsePath(purpose, file.path().to_owned()),
        None if began.elapsed() < TOO_SOON => Command::TypePath(purpose),
        None => Command::Cancelled,
    })
}

const LISTENING_ALONE: &str = "Clockscope becomes the master clock for programs on this machine. To mix them with \
                               scripted participants, open a scenario with `remote: true` in it first.";

pub enum Dialog {
    Path { purpose: PathPurpose, text: String, is_new: bool },
    Discard(Box<Command>),
    Listen { address: String, wait_for: String, remotes: Vec<String> },
    Unread,
    Keys,
    Legend,
}

enum Answer {
    Open,
    Closed,
    Command(Command),
    Save,
    Discard,
}

impl Dialog {
    pub fn path(purpose: PathPurpose, suggested: PathBuf) -> Self {
        Self::Path { purpose, text: suggested.to_string_lossy().into_owned(), is_new: true }
    }

    pub fn listen(document: &Document) -> Self {
        let last = document.listening.as_ref().map(|(options, _)| options);
        Self::Listen {
            address: last.map_or(DEFAULT_ADDRESS, |options| &options.address).to_owned(),
            wait_for: last.map(|options| options.wait_for.join(", ")).unwrap_or_default(),
            remotes: document.scenario.as_ref().map(|scenario| scenario.remotes()).unwrap_or_default(),
        }
    }

    /// Returns itself while it stays open.
    pub fn show(mut self, context: &egui::Context, panel: &mut Context<'_>, recent: &[PathBuf]) -> Option<Self> {
        let modal = Modal::new(Id::unique("dialog"))
            .frame(egui::Frame::popup(&context.global_style()).inner_margin(18))
            .show(context, |ui| {
                ui.set_width(if matches!(self, Self::Keys | Self::Unread) { 620.0 } else { 440.0 });
                ui.spacing_mut().item_spacing.y = 8.0;
                self.contents(ui, panel.document, recent)
            });
        let wants_to_close = modal.should_close();
        panel.send(match (modal.inner, self) {
            (Answer::Open, dialog) if !wants_to_close => return Some(dialog),
            (Answer::Command(command), _) => command,
            (Answer::Save, Self::Discard(command)) => Command::SaveThen(command),
            (Answer::Discard, Self::Discard(command)) => Command::Agreed(command),
            _ => Command::Cancelled,
        });
        None
    }

    fn contents(&mut self, ui: &mut Ui, document: &Document, recent: &[PathBuf]) -> Answer {
        let title = |ui: &mut Ui, text: &str| drop(ui.label(RichText::new(text).font(bold(15.0))));
        let tall = ui.ctx().content_rect().height() - 170.0;
        match self {
            Self::Path { purpose, text, is_new } => {
                title(ui, purpose.title_and_verb().0);
                return path_form(ui, *purpose, text, std::mem::take(is_new), recent);
            }
            Self::Discard(_) => {
                title(ui, "Save the session first?");
                ui.label(format!("“{}” has changes that have not been saved.", document.title()));
                return buttons(ui, [("Save", Answer::Save), ("Discard", Answer::Discard), ("Cancel", Answer::Closed)]);
            }
            Self::Listen { address, wait_for, remotes } => {
                title(ui, "Listen for programs");
                let with_scenario = format!("The scenario runs once {} has joined.", list(remotes));
                faint(ui, if remotes.is_empty() { LISTENING_ALONE } else { &with_scenario });
                let mut is_entered = false;
                Grid::new("listen").show(ui, |ui| {
                    for (name, text, hint) in [
                        ("Address", &mut *address, DEFAULT_ADDRESS),
                        ("Wait for", &mut *wait_for, "names, such as arm, eye"),
                    ] {
                        ui.label(name);
                        is_entered |= was_entered(&text_field(ui, name, text, hint, 330.0));
                        ui.end_row();
                    }
                });
                let listen = || {
                    Answer::Command(Command::Listen(ListenOptions {
                        address: address.clone(),
                        wait_for: wait_for.split(',').map(str::to_owned).collect(),
                        stall_after: None,
                    }))
                };
                return if is_entered {
                    listen()
                } else {
                    buttons(ui, [("Listen", listen()), ("Cancel", Answer::Closed)])
                };
            }
            Self::Unread => {
                let unread = &document.trace().origin.unread;
                title(ui, &format!("Lines not understood: {}", grouped(unread.count)));
                ScrollArea::vertical().max_height(tall).show_rows(ui, 14.0, unread.lines.len(), |ui, rows| {
                    for (number, line) in &unread.lines[rows] {
                        clipped(ui, RichText::new(format!("{number:>7}  {}", printable(line))).monospace());
                    }
                });
            }
            Self::Keys => {
                title(ui, "Keys");
                ScrollArea::vertical().max_height(tall).min_scrolled_height(tall).show(ui, keys);
            }
            Self::Legend => {
                title(ui, "What the marks mean");
                ScrollArea::vertical().max_height(tall).min_scrolled_height(tall).show(ui, legend);
            }
        }
        buttons(ui, [("Close", Answer::Closed)])
    }
}

/// The first is the usual answer.
fn buttons<const N: usize>(ui: &mut Ui, answers: [(&str, Answer); N]) -> Answer {
    let row = ui.horizontal(|ui| {
        let clicked = answers.into_iter().enumerate().filter(|(index, (label, _))| {
            ui.add(Button::new(*label).fill(if *index == 0 { palette(ui).selection } else { palette(ui).control }))
                .clicked()
        });
        clicked.last().map(|(_, (_, answer))| answer)
    });
    row.inner.unwrap_or(Answer::Open)
}

fn path_form(ui: &mut Ui, purpose: PathPurpose, text: &mut String, is_new: bool, recent: &[PathBuf]) -> Answer {
    faint(
        ui,
        match purpose {
            PathPurpose::Open | PathPurpose::Compare => format!("It may be {OPENABLE}."),
            PathPurpose::Export(_) => {
                "The ending sets the format: .svg, .jsonl, .csv, or .json for Perfetto.".to_owned()
            }
            _ => format!("A path is taken from {}.", std::env::current_dir().unwrap_or_default().display()),
        },
    );
    let field = text_field(ui, "Path", text, "folder/name", f32::INFINITY);
    if is_new {
        field.request_focus();
    }
    // As a file manager or a shell would have it.
    let typed = text.trim().trim_matches(['"', '\'']);
    let mut path =
        typed.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| typed.into(), |(rest, home)| home.join(rest));
    if let Some(extension) = purpose.extension().filter(|_| path.extension().is_none()) {
        path.set_extension(extension);
    }
    let replaces = purpose.extension().is_some() && path.is_file();
    if replaces {
        ui.colored_label(palette(ui).amber, "That file exists, and would be replaced.");
    }
    for recent in recent.iter().take(5).filter(|_| purpose.extension().is_none()) {
        if link(ui, RichText::new(recent.to_string_lossy()).color(palette(ui).link), false).clicked() {
            return Answer::Command(Command::UsePath(purpose, recent.clone()));
        }
    }
    let accept =
        || if typed.is_empty() { Answer::Open } else { Answer::Command(Command::UsePath(purpose, path.clone())) };
    let answer = buttons(
        ui,
        [(if replaces { "Replace" } else { purpose.title_and_verb().1 }, accept()), ("Cancel", Answer::Closed)],
    );
    if was_entered(&field) { accept() } else { answer }
}

fn keys(ui: &mut Ui) {
    let with_keys = ACTIONS
        .iter()
        .filter(|entry| entry.key.is_some())
        .map(|entry| (entry.action.key_text(ui.ctx()), entry.label.trim_end_matches('…')));
    let mouse = [
        ("Ctrl+wheel, pinch", "Zoom about the pointer"),
        ("Drag, Shift+wheel", "Pan"),
        ("Shift+drag", "Measure a span"),
        ("Double-click", "Fit the whole run"),
        ("Tab, Esc", "Reach a control, leave it"),
    ];
    let rows: Vec<(String, &str)> = with_keys.chain(mouse.map(|(how, what)| (how.to_owned(), what))).collect();
    let (left, right) = rows.split_at(rows.len().div_ceil(2));
    Grid::new("keys").spacing([16.0, 2.0]).show(ui, |ui| {
        for (index, row) in left.iter().enumerate() {
            for (key, label) in [Some(row), right.get(index)].into_iter().flatten() {
                ui.colored_label(palette(ui).link, key);
                ui.label(*label);
            }
            ui.end_row();
        }
    });
}

//! The modal dialogs.

mod form;
mod go;
mod keys;
mod masked;
mod path;
mod record;

use std::path::{Path, PathBuf};

use egui::{Align2, Id, Modal, RichText, ScrollArea, Ui};

use self::form::{Answer, buttons, fields, title};
use self::go::Go;
pub use self::masked::MaskedWords;
pub use self::path::system_dialog;
use self::record::RecordForm;
use super::command::Command;
use super::context::Context;
use super::document::Document;
use super::paths::PathPurpose;
use super::timeline::legend;
use super::widgets::{clipped, faint};
use crate::record::Request;
use crate::remote::{DEFAULT_ADDRESS, ListenOptions};
use crate::words::{count, grouped, list, printable};

const LISTENING_ALONE: &str = "Clockscope becomes the master clock for programs on this machine. To mix them with \
                               scripted participants, open a scenario with `remote: true` in it first.";

/// What a command would cost.
#[derive(Clone, Copy)]
pub struct Stake {
    pub unsaved_work: bool,
    /// Programs that are attached or being recorded would be ended.
    pub programs: bool,
}

pub enum Dialog {
    Path { purpose: PathPurpose, text: String, is_new: bool },
    Leave(Stake, Box<Command>),
    Listen { address: String, wait_for: String, remotes: Vec<String> },
    Record(RecordForm),
    Go(Go),
    Unread,
    Keys,
    Legend,
}

impl Dialog {
    pub fn path(purpose: PathPurpose, suggested: &Path) -> Self {
        Self::Path { purpose, text: suggested.to_string_lossy().into_owned(), is_new: true }
    }

    pub fn listen(document: &Document) -> Self {
        let last = document.shown().listening().map(|listening| &listening.options);
        Self::Listen {
            address: last.map_or(DEFAULT_ADDRESS, |options| &options.address).to_owned(),
            wait_for: last.map(|options| options.wait_for.join(", ")).unwrap_or_default(),
            remotes: document.scenario().map(|scenario| scenario.remotes()).unwrap_or_default(),
        }
    }

    pub fn record(earlier: Option<Request>) -> Self {
        Self::Record(RecordForm::new(earlier.unwrap_or_default()))
    }

    pub fn go(begun: &str) -> Self {
        Self::Go(Go::new(begun))
    }

    /// Returns itself while it stays open.
    pub fn show(mut self, context: &egui::Context, panel: &mut Context<'_>, recent: &[PathBuf]) -> Option<Self> {
        let id = Id::unique(("dialog", std::mem::discriminant(&self)));
        let mut modal = Modal::new(id).frame(egui::Frame::popup(&context.global_style()).inner_margin(18));
        // Its list grows and shrinks, and the field must stay where it is.
        if matches!(self, Self::Go(_)) {
            modal = modal.area(Modal::default_area(id).anchor(Align2::CENTER_TOP, [0.0, 56.0]));
        }
        let modal = modal.show(context, |ui| {
            let width: f32 = match self {
                Self::Keys => 900.0,
                Self::Unread => 640.0,
                _ => 470.0,
            };
            ui.set_width(width.min(context.content_rect().width() - 60.0));
            ui.spacing_mut().item_spacing.y = 8.0;
            self.contents(ui, panel, recent)
        });
        let wants_to_close = modal.should_close();
        panel.send(match (modal.inner, self) {
            (Answer::Open, dialog) if !wants_to_close => return Some(dialog),
            (Answer::Command(command), _) => command,
            (Answer::Save, Self::Leave(_, command)) => Command::SaveThen(command),
            (Answer::Agreed, Self::Leave(_, command)) => Command::Agreed(command),
            _ => Command::Cancelled,
        });
        None
    }

    fn contents(&mut self, ui: &mut Ui, panel: &Context<'_>, recent: &[PathBuf]) -> Answer {
        let tall = ui.ctx().content_rect().height() - 150.0;
        let scrolled = ScrollArea::vertical().max_height(tall).min_scrolled_height(tall);
        match self {
            Self::Path { purpose, text, is_new } => {
                return path::form(ui, *purpose, text, std::mem::take(is_new), recent);
            }
            Self::Leave(stake, _) => return leave(ui, *stake, panel.document),
            Self::Listen { address, wait_for, remotes } => return listen(ui, address, wait_for, remotes),
            Self::Record(form) => return form.show(ui),
            Self::Go(go) => return go.show(ui, panel),
            Self::Unread => {
                let unread = &panel.document.trace().origin.unread;
                title(ui, &format!("Lines not understood: {}", grouped(unread.count)));
                ScrollArea::vertical().max_height(tall).show_rows(ui, 14.0, unread.lines.len(), |ui, rows| {
                    for (number, line) in &unread.lines[rows] {
                        clipped(ui, RichText::new(format!("{number:>7}  {}", printable(line))).monospace());
                    }
                });
            }
            Self::Keys => {
                title(ui, "Keys");
                scrolled.show(ui, |ui| keys::show(ui, panel));
            }
            Self::Legend => {
                title(ui, "What the marks mean");
                scrolled.show(ui, legend);
            }
        }
        buttons(ui, [("Close", Answer::Closed)])
    }
}

fn leave(ui: &mut Ui, stake: Stake, document: &Document) -> Answer {
    if !stake.unsaved_work {
        title(ui, "End the program?");
        ui.label("It is still running. What it has done so far is kept.");
        return buttons(ui, [("End it", Answer::Agreed), ("Cancel", Answer::Closed)]);
    }
    title(ui, "Save the session first?");
    let runs = count(document.runs().len() as u64, "run");
    ui.label(format!("“{}”, with {runs}, has changes that have not been saved.", printable(&document.file_name())));
    if document.runs().iter().all(|run| run.is_in_its_own_file()) {
        faint(
            ui,
            "What was recorded is saved already. Only breakpoints, bookmarks, names and the list of runs are not.",
        );
    }
    if stake.programs {
        ui.label("A program is still running, and will be ended either way.");
    }
    buttons(ui, [("Save", Answer::Save), ("Discard", Answer::Agreed), ("Cancel", Answer::Closed)])
}

fn listen(ui: &mut Ui, address: &mut String, wait_for: &mut String, remotes: &[String]) -> Answer {
    title(ui, "Listen for programs");
    let with_scenario = format!("The scenario runs once {} has joined.", list(remotes));
    faint(ui, if remotes.is_empty() { LISTENING_ALONE } else { &with_scenario });
    let is_entered =
        fields(ui, false, [("Address", address, DEFAULT_ADDRESS), ("Wait for", wait_for, "names, such as arm, eye")]);
    let listen = Answer::Command(Command::Listen(ListenOptions {
        address: address.clone(),
        wait_for: wait_for.split(',').map(str::to_owned).collect(),
        stall_after: None,
        any_user: false,
    }));
    if is_entered { listen } else { buttons(ui, [("Listen", listen), ("Cancel", Answer::Closed)]) }
}

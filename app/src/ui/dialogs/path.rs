//! Asking for a path: by the system's own dialog, or typed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::text::{CCursor, CCursorRange};
use egui::{RichText, TextEdit, Ui};

use super::form::{Answer, buttons, title};
use crate::files::ExportFormat;
use crate::formats::OPENABLE;
use crate::ui::command::Command;
use crate::ui::paths::{PathPurpose, typed_path};
use crate::ui::theme::palette;
use crate::ui::widgets::{faint, link, text_field, was_entered};
use crate::words::list;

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
        Some(file) => match purpose.completed(file.path().to_owned()) {
            // The system's dialog asked about replacing a file of another name.
            path if path != file.path() && path.exists() => Command::TypePath(purpose, Some(path)),
            path => Command::UsePath(purpose, path),
        },
        None if began.elapsed() < TOO_SOON => Command::TypePath(purpose, None),
        None => Command::Cancelled,
    })
}

pub(super) fn form(ui: &mut Ui, purpose: PathPurpose, text: &mut String, is_new: bool, recent: &[PathBuf]) -> Answer {
    title(ui, purpose.title_and_verb().0);
    faint(
        ui,
        match purpose {
            PathPurpose::Open | PathPurpose::Compare => format!("It may be {OPENABLE}."),
            PathPurpose::Export(_) => {
                let endings = ExportFormat::ALL.map(|format| format!(".{}", format.extension()));
                format!("The ending sets the format. Known are {}.", list(&endings))
            }
            _ => format!("A path is taken from {}.", std::env::current_dir().unwrap_or_default().display()),
        },
    );
    let field = text_field(ui, "Path", text, "folder/name", f32::INFINITY);
    if is_new {
        field.request_focus();
        // As in the system's dialog, what is typed takes the place of the suggested name.
        let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
        state.store(ui.ctx(), field.id);
    }
    let path = purpose.completed(typed_path(text));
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
        || if text.trim().is_empty() { Answer::Open } else { Answer::Command(Command::UsePath(purpose, path.clone())) };
    let answer = buttons(
        ui,
        [(if replaces { "Replace" } else { purpose.title_and_verb().1 }, accept()), ("Cancel", Answer::Closed)],
    );
    if was_entered(&field) { accept() } else { answer }
}

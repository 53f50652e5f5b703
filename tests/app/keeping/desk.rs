//! The window's document, driven by commands with nothing drawn, which is quick enough for a property test.

use std::path::PathBuf;

use clockscope::ui::{App, Command, Document, Host, Launch, Preferences};

use crate::support::*;

pub struct Desk(pub App);

impl Desk {
    pub fn start(file: impl Into<PathBuf>, folder: &Folder) -> Self {
        let host = Host { recovery_folder: Some(folder.path("recovery")), has_file_dialogs: false };
        let app = App::in_context(&egui::Context::default(), Preferences::default(), Launch::open(file), host);
        let mut desk = Self(app.unwrap());
        desk.until("it is open", |app| app.document().files.location.is_some() && !app.document().files.is_partial);
        desk.give(Command::GoTo(usize::MAX));
        desk
    }

    pub fn document(&self) -> &Document {
        self.0.document()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_so: impl Fn(&App) -> bool) {
        eventually(what, || {
            self.0.keep_up();
            is_so(&self.0)
        });
    }

    /// Waits for all that the command brings about.
    #[track_caller]
    pub fn give(&mut self, command: impl Into<Command>) {
        self.0.apply(command.into());
        self.until("it is at rest", App::is_at_rest);
    }
}

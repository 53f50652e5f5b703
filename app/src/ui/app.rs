//! What the window holds, and what it does each frame.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use egui::{Context, Pos2, Ui, ViewportCommand};

use super::actions::{self, Action};
use super::apply::Saving;
use super::command::Command;
use super::dialogs::Dialog;
use super::document::{Document, Opened};
use super::jobs::Jobs;
use super::launch::Launch;
use super::panels::{Drawer, Editor, HuntPanel, Inspector, ProgramHunt, Toast, Toasts};
use super::preferences::Preferences;
use super::theme;
use super::timeline::{TimelineView, is_studying};
use crate::examples::EXAMPLES;
use crate::files::{Location, Watcher};
use crate::progress::Progress;
use crate::trace::Pos;
use crate::trace::paged::reading;
use crate::worker::Wake;

pub(super) const NAME: &str = "Clockscope";

/// What the machine around the window offers.
#[derive(Clone, Default)]
pub struct Host {
    pub recovery_folder: Option<PathBuf>,
    pub has_file_dialogs: bool,
}

pub struct App {
    pub(super) document: Document,
    pub(super) jobs: Jobs,
    pub(super) saving: Saving,
    /// Of the file that is open.
    pub(super) watcher: Option<Watcher>,

    pub(super) context: Context,
    pub(super) wake: Wake,
    pub(super) host: Host,
    pub(super) preferences: Preferences,
    /// Cancelled when the process is asked to end.
    stop: Progress,
    title: String,

    pub(super) toasts: Toasts,
    pub(super) dialog: Option<Dialog>,
    pub(super) timeline: TimelineView,
    pub(super) drawer: Drawer,
    pub(super) editor: Editor,
    pub(super) hunt: HuntPanel,
    pub(super) program_hunt: ProgramHunt,
    pub(super) inspector: Inspector,
}

impl App {
    pub fn new(creation: &eframe::CreationContext<'_>, launch: Launch, host: Host) -> anyhow::Result<Self> {
        let preferences = creation.storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY));
        Self::in_context(&creation.egui_ctx, preferences.unwrap_or_default(), launch, host)
    }

    pub fn in_context(context: &Context, preferences: Preferences, launch: Launch, host: Host) -> anyhow::Result<Self> {
        theme::install(context);
        crate::system::keep_memory_between_frames();
        let to_wake = context.clone();
        let wake: Wake = Arc::new(move || to_wake.request_repaint());
        let is_bare =
            matches!(&launch, Launch::Open { location: Location::Example(name), .. } if name == EXAMPLES[0].0);

        let mut app = Self {
            document: Document::new(Opened::blank()?, &wake, None),
            jobs: Jobs::new(wake.clone()),
            saving: Saving::default(),
            watcher: None,
            context: context.clone(),
            wake,
            host,
            preferences,
            stop: Progress::default(),
            title: String::new(),
            toasts: Toasts::default(),
            dialog: None,
            timeline: TimelineView::default(),
            drawer: Drawer::default(),
            editor: Editor::default(),
            hunt: HuntPanel::default(),
            program_hunt: ProgramHunt::default(),
            inspector: Inspector::new(is_bare),
        };
        app.offer_recoveries();
        match launch {
            Launch::Open { location, flags, run, follow } => app.open(location, flags, run, follow),
            Launch::Record(request, ended) => app.record(request, Some(ended))?,
            Launch::Serve(serving, ctrl_c) => {
                app.serve(*serving);
                app.stop = ctrl_c;
            }
        }
        Ok(app)
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// What to call, from any thread, when the process is asked to end. The window then closes with
    /// no question, and leaves its unsaved work to be recovered.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let (stop, wake) = (self.stop.clone(), self.wake.clone());
        move || {
            stop.cancel();
            wake();
        }
    }

    /// Whether nothing is under way: no playing, no step and no background work.
    pub fn is_at_rest(&self) -> bool {
        self.document.runs.are_at_rest()
            && !self.jobs.is_busy()
            && !self.document.runs.lacks_contrast()
            && !self.saving.is_waiting()
            && !is_studying(&self.context, &self.document)
    }

    /// Whether it has agreed to close.
    pub fn has_quit(&self) -> bool {
        self.saving.has_quit
    }

    /// Where a record was drawn in the last frame.
    pub fn point_of(&self, pos: Pos) -> Option<Pos2> {
        self.timeline.point_of(&self.document, pos)
    }

    /// What goes on even while the window is hidden.
    pub fn keep_up(&mut self) {
        // Another thread may have been the first to find out.
        self.survive_unreadable_file();
        self.reading(Self::take_in_news);
    }

    pub fn draw(&mut self, ui: &mut Ui) {
        self.reading(|app| app.draw_and_obey(ui));
    }

    /// Work that meets a page of a session that cannot be read is left unfinished.
    fn reading(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(unreadable) = reading(|| work(self)) {
            if !self.survive_unreadable_file() {
                self.toasts.add(Toast::Notice(format!("{unreadable}.")));
            }
            self.context.request_repaint();
        }
    }

    fn take_in_news(&mut self) {
        self.jobs.finished().into_iter().for_each(|command| self.apply(command));
        if self.document.keep_up() || self.document.is_playing() && !self.document.is_attached() {
            self.context.request_repaint();
        } else if self.jobs.is_busy() || self.document.runs.catching_up().is_some() {
            self.context.request_repaint_after(Duration::from_millis(100));
        }
        if let Some(wait) = self.document.keep_safe() {
            self.context.request_repaint_after(wait);
        }
        self.document.take_notices().into_iter().for_each(|notice| self.toasts.add(Toast::Notice(notice)));
        self.compare_runs();
        self.watch_file();
        self.save_when_ready();
        if self.saving.has_quit {
            return;
        }
        if self.stop.is_cancelled() {
            self.stop_unasked();
        } else if self.context.input(|input| input.viewport().close_requested()) {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.apply(Action::Quit.into());
        }
    }

    fn draw_and_obey(&mut self, ui: &mut Ui) {
        let mut commands: Vec<Command> = Vec::new();
        if self.dialog.is_none() {
            let pressed = actions::pressed(ui.ctx(), self.editor.is_open).into_iter();
            let answer = |action| self.refusal(action).map_or(Command::Do(action), |why| Command::Tell(why.to_owned()));
            commands.extend(pressed.map(answer));
            commands.extend(ui.input(|input| {
                input.raw.dropped_files.first().map(|file| Command::Open(file.path().to_owned().into()))
            }));
        }
        self.lay_out(ui, &mut commands);
        if !commands.is_empty() {
            self.context.request_repaint();
        }
        commands.into_iter().for_each(|command| self.apply(command));
        self.name_window();
    }

    fn name_window(&mut self) {
        let mark = if self.document.has_unsaved_work() { " *" } else { "" };
        let title = format!("{}{mark} - {NAME}", self.document.file_name());
        if title != self.title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.keep_up();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.draw(ui);
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }
}

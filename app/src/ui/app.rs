//! The window's frame: what it holds, and where each panel goes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{CentralPanel, Context, Frame, Margin, Panel, Pos2, Ui, ViewportCommand, vec2};
use serde::{Deserialize, Serialize};

use super::actions::{self, Action};
use super::command::Command;
use super::dialogs::Dialog;
use super::document::{Document, Opened};
use super::jobs::Jobs;
use super::panels::{self, Banner, Context as PanelContext, Editor, HuntPanel, Inspector, RecordsTable};
use super::timeline::TimelineView;
use super::{Launch, NAME, theme};
use crate::files::{Watcher, abandoned_recoveries};
use crate::progress::Progress;
use crate::timeline::Density;
use crate::trace::Pos;
use crate::worker::Surroundings;

/// What the machine around the window offers.
#[derive(Clone, Default)]
pub struct Host {
    pub recovery_folder: Option<PathBuf>,
    pub has_file_dialogs: bool,
}

/// Kept from one start to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,
    pub has_started_before: bool,
    pub density: Density,
    pub hides_sidebar: bool,
    pub hides_inspector: bool,
    pub hides_plot: bool,
    pub hides_records: bool,
}

pub struct App {
    pub(super) document: Document,
    pub(super) context: Context,
    pub(super) host: Host,
    pub(super) surroundings: Surroundings,
    pub(super) preferences: Preferences,
    pub(super) jobs: Jobs,
    pub(super) banners: Vec<Banner>,
    pub(super) dialog: Option<Dialog>,
    /// Waits for a save that the person asked for first.
    pub(super) after_save: Option<Command>,
    pub(super) watcher: Option<Watcher>,
    /// While a growing log is followed: the earliest time to read it again.
    pub(super) following: Option<Instant>,
    pub(super) reload_began: Instant,
    /// The recovery file that is open, until its run is saved or discarded.
    pub(super) recovered: Option<PathBuf>,
    pub(super) is_quitting: bool,
    pub(super) timeline: TimelineView,
    pub(super) records: RecordsTable,
    pub(super) editor: Editor,
    pub(super) hunt: HuntPanel,
    inspector: Inspector,
    ctrl_c: Option<Progress>,
    title: String,
}

impl App {
    pub fn new(creation: &eframe::CreationContext<'_>, launch: Launch, host: Host) -> anyhow::Result<Self> {
        let preferences = creation.storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY));
        Self::in_context(&creation.egui_ctx, preferences.unwrap_or_default(), launch, host)
    }

    pub fn in_context(context: &Context, preferences: Preferences, launch: Launch, host: Host) -> anyhow::Result<Self> {
        theme::install(context);
        let to_wake = context.clone();
        let surroundings = Surroundings {
            wake: Arc::new(move || to_wake.request_repaint()),
            recovery_folder: host.recovery_folder.clone(),
        };
        let abandoned = host.recovery_folder.as_deref().map(abandoned_recoveries).unwrap_or_default();
        let mut app = Self {
            document: Document::new(Opened::blank()?, Surroundings { recovery_folder: None, ..surroundings.clone() }),
            context: context.clone(),
            jobs: Jobs::new(surroundings.wake.clone()),
            banners: abandoned
                .into_iter()
                .take(3)
                .map(Banner::Recovery)
                .chain((!preferences.has_started_before).then_some(Banner::Welcome))
                .collect(),
            preferences: Preferences { has_started_before: true, ..preferences },
            host,
            surroundings,
            dialog: None,
            after_save: None,
            watcher: None,
            following: None,
            reload_began: Instant::now(),
            recovered: None,
            is_quitting: false,
            timeline: TimelineView::default(),
            records: RecordsTable::default(),
            editor: Editor::default(),
            hunt: HuntPanel::default(),
            inspector: Inspector::default(),
            ctrl_c: None,
            title: String::new(),
        };
        match launch {
            Launch::Open { location, flags, run, follow } => {
                app.open(location, flags, run);
                app.following = follow.then(Instant::now);
            }
            Launch::Serve(serving, ctrl_c) => {
                app.serve(*serving);
                app.ctrl_c = Some(ctrl_c);
            }
        }
        Ok(app)
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Whether nothing is under way: no playing, no step and no background work.
    pub fn is_at_rest(&self) -> bool {
        let is_studying = super::timeline::is_studying(&self.context, &self.document);
        self.document.is_at_rest() && !self.jobs.is_busy() && !self.lacks_difference() && !is_studying
    }

    /// Where a record was drawn in the last frame.
    pub fn point_of(&self, pos: Pos) -> Option<Pos2> {
        self.timeline.point_of(&self.document, pos)
    }

    /// What goes on even while the window is hidden.
    pub fn keep_up(&mut self) {
        self.jobs.finished().into_iter().for_each(|command| self.apply(command));
        if self.document.keep_up() || self.document.is_playing() && !self.document.is_attached() {
            self.context.request_repaint();
        } else if self.jobs.is_busy()
            || self.document.catching_up().is_some()
            || self.ctrl_c.is_some() && self.document.is_attached()
        {
            self.context.request_repaint_after(Duration::from_millis(100));
        }
        self.document.take_notices().into_iter().for_each(|notice| self.add_banner(Banner::Notice(notice)));
        self.look_for_difference();
        self.watch_file();
        if self.ctrl_c.take_if(|ctrl_c| ctrl_c.is_cancelled()).is_some() {
            self.apply(Action::StopListening.into());
            self.apply(Action::Quit.into());
        }
        if self.context.input(|input| input.viewport().close_requested()) && !self.is_quitting {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.apply(Action::Quit.into());
        }
    }

    pub fn draw(&mut self, ui: &mut Ui) {
        let mut commands: Vec<Command> = Vec::new();
        if self.dialog.is_none() {
            // In the editor, the key for saving means the text.
            let meant =
                |action| if action == Action::Save && self.editor.is_open { Action::SaveScenario } else { action };
            let pressed = actions::pressed(ui.ctx()).into_iter().map(meant);
            commands.extend(pressed.filter(|action| self.is_enabled(*action)).map(Command::Do));
            commands.extend(ui.input(|input| {
                input.raw.dropped_files.first().map(|file| Command::Open(file.path().to_owned().into()))
            }));
        }
        let enabled: Vec<Action> =
            actions::ACTIONS.iter().map(|entry| entry.action).filter(|action| self.is_enabled(*action)).collect();
        let mut panel = PanelContext {
            document: &self.document,
            settings: self.document.settings(),
            enabled,
            commands: &mut commands,
        };
        let palette = theme::palette(ui);
        let side = Frame::new().fill(palette.panel).inner_margin(Margin { left: 12, right: 12, top: 0, bottom: 4 });
        let bar = Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(10, 4));
        let canvas = Frame::new().fill(palette.canvas).inner_margin(Margin { left: 0, right: 8, top: 5, bottom: 2 });
        let room = ui.available_size();
        // As the window shrinks, the panels give way and the lanes keep their room.
        let spare = room - vec2(640.0, 480.0);
        let sizes = |least: f32, share_of_spare: f32| least..=share_of_spare.max(least);

        Panel::top("top").frame(bar).show(ui, |ui| {
            panels::menu_bar(ui, &mut panel, &mut self.preferences, self.following.is_some());
            panels::toolbar(ui, &mut panel);
        });
        Panel::bottom("status").frame(bar).show(ui, |ui| panels::status_bar(ui, &mut panel, &self.jobs));
        if self.editor.is_open {
            Panel::left("editor")
                .frame(side)
                .default_size((room.x * 0.36).min(560.0))
                .size_range(sizes(320.0, spare.x))
                .show(ui, |ui| self.editor.show(ui, &mut panel));
        } else if !self.preferences.hides_sidebar {
            Panel::left("sidebar")
                .frame(side)
                .default_size((room.x * 0.165).clamp(196.0, 260.0))
                .size_range(sizes(196.0, spare.x * 0.42))
                .show(ui, |ui| panels::sidebar(ui, &mut panel));
        }
        // Beside the editor, a small window has no room for it.
        if !self.preferences.hides_inspector && (!self.editor.is_open || room.x >= 1300.0) {
            Panel::right("inspector")
                .frame(side)
                .default_size((room.x * 0.215).clamp(230.0, 360.0))
                .size_range(sizes(230.0, spare.x * 0.58))
                .show(ui, |ui| self.inspector.show(ui, &mut panel));
        }
        panels::banners(ui, &mut panel, &mut self.banners);
        if !self.preferences.hides_records {
            Panel::bottom("records")
                .frame(canvas)
                .resizable(true)
                .default_size((room.y * 0.2).clamp(112.0, 240.0))
                .size_range(sizes(94.0, spare.y * 0.58))
                .show(ui, |ui| self.records.show(ui, &mut panel));
        }
        if !self.preferences.hides_plot && panels::has_a_plot(self.document.trace()) {
            Panel::bottom("plot")
                .frame(canvas)
                .resizable(true)
                .default_size((room.y * 0.18).clamp(96.0, 220.0))
                .size_range(sizes(90.0, spare.y * 0.45))
                .show(ui, |ui| panels::plot(ui, &mut panel));
        }
        CentralPanel::no_frame()
            .frame(canvas)
            .show(ui, |ui| self.timeline.show(ui, &mut panel, self.preferences.density));
        self.hunt.show(ui.ctx(), &mut panel, &self.jobs);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &mut panel, &self.preferences.recent));

        if !commands.is_empty() {
            self.context.request_repaint();
        }
        commands.into_iter().for_each(|command| self.apply(command));
        self.name_window();
    }

    fn name_window(&mut self) {
        let name =
            self.document.location.as_ref().map_or_else(|| self.document.title(), |location| location.short_name());
        let title = format!("{name}{} - {NAME}", if self.document.has_unsaved_work() { " *" } else { "" });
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

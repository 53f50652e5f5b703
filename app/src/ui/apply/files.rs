//! Opening, saving, exporting and following files.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};

use crate::engine::Setup;
use crate::files::{self, ExportFormat, Location, Watcher};
use crate::ui::command::Command;
use crate::ui::dialogs::{PathPurpose, system_dialog};
use crate::ui::document::{Document, Opened, Revision};
use crate::ui::jobs::JobKind;
use crate::ui::panels::Banner;
use crate::ui::{App, Flags};

const RECENT_FILES: usize = 10;

impl App {
    pub(in crate::ui) fn open(&mut self, location: Location, flags: Flags, run: Option<usize>) {
        self.jobs.start(JobKind::Open, format!("Opening {}", location.short_name()), move |progress| {
            Ok(Command::Opened(Box::new(Opened::load(location, flags, run, progress)?)))
        });
    }

    pub(super) fn open_plainly(&mut self, location: Location, run: Option<usize>) {
        self.following = None;
        self.open(location, Box::new(|_| Ok(Setup::default())), run);
    }

    pub(super) fn take_opened(&mut self, opened: Opened) {
        self.jobs.cancel(|kind| !matches!(kind, JobKind::Write | JobKind::Dialog));
        self.banners.retain(|banner| {
            matches!(banner, Banner::Recovery(_)) || *banner == Banner::Welcome && self.document.location.is_none()
        });
        self.forget_recovered();
        // The old run's sockets and files must be closed before the new one's are opened.
        self.document.dismiss_worker();
        self.document = Document::new(opened, self.surroundings.clone());
        (self.hunt, self.timeline, self.watcher) = Default::default();
        self.editor.is_open = self.document.view.notes.draft.is_some();
        let Some(path) = self.document.location.as_ref().and_then(Location::path).map(Path::to_owned) else { return };
        if self.host.recovery_folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
            (self.document.location, self.document.session_path) = (None, None);
            self.document.mark_edited();
            self.document.take_notices();
            self.add_banner(Banner::Notice("This is the recovered run. Save it to keep it.".to_owned()));
            self.recovered = Some(path);
        } else {
            self.remember_and_watch(&path);
        }
    }

    fn remember_and_watch(&mut self, path: &Path) {
        let (path, wake) =
            (std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), self.surroundings.wake.clone());
        self.preferences.recent.retain(|recent| *recent != path);
        self.preferences.recent.insert(0, path.clone());
        self.preferences.recent.truncate(RECENT_FILES);
        self.watcher = Some(Watcher::new(path, move || wake()));
    }

    pub(super) fn forget_recovered(&mut self) {
        // If it cannot be removed, it is merely offered again.
        self.recovered.take().map(std::fs::remove_file);
    }

    pub(in crate::ui) fn watch_file(&mut self) {
        let wait = self.following.and_then(|next| next.checked_duration_since(Instant::now()));
        if let Some(wait) = wait {
            self.context.request_repaint_after(wait);
        } else if self.jobs.find(JobKind::Reload).is_none()
            && self.jobs.find(JobKind::Write).is_none()
            && self.watcher.as_ref().is_some_and(Watcher::has_changed)
        {
            if self.following.is_some() && self.document.scenario.is_none() {
                self.reload()
            } else {
                self.add_banner(Banner::ChangedOnDisk)
            }
        }
    }

    pub(super) fn reload(&mut self) {
        self.banners.retain(|banner| *banner != Banner::ChangedOnDisk);
        let Some(location) = self.document.location.clone() else { return };
        if self.document.session_path.as_deref() == location.path() {
            return self.open_plainly(location, None);
        }
        let run = self.document.trace().origin.run.map(|(run, _)| run);
        self.jobs.start(JobKind::Reload, "Reloading", move |progress| {
            Ok(match files::load(&location, run, progress)? {
                files::Content::Scenario(text) => Command::RunScenario(text),
                content => Command::Reloaded(Box::new(Opened::of_content(
                    location,
                    content,
                    Box::new(|_| Ok(Setup::default())),
                )?)),
            })
        });
        self.reload_began = Instant::now();
    }

    pub(super) fn take_reloaded(&mut self, opened: Opened) {
        // A log is read whole each time, so a large one is read less often.
        self.following = self.following.map(|_| Instant::now() + self.reload_began.elapsed() * 3);
        self.document.take_reloaded(opened);
    }

    pub(super) fn suggested_path(&self, purpose: PathPurpose) -> PathBuf {
        let named = match &self.document.location {
            Some(Location::File(path)) => path.clone(),
            Some(Location::Example(name)) => name.into(),
            None => "untitled".into(),
        };
        purpose.extension().map(|extension| named.with_extension(extension)).unwrap_or_default()
    }

    pub(super) fn ask_for_path(&mut self, purpose: PathPurpose) {
        if !self.host.has_file_dialogs {
            return self.apply(Command::TypePath(purpose));
        }
        let answer = system_dialog(purpose, &self.suggested_path(purpose));
        self.jobs.start(JobKind::Dialog, "The file dialog", |_| Ok(answer()));
    }

    /// Writes to where it was last written, or else asks where.
    pub(super) fn save(&mut self, purpose: PathPurpose) -> Result<()> {
        let known =
            if purpose == PathPurpose::Scenario { &self.document.scenario_path } else { &self.document.session_path };
        match known.clone() {
            Some(path) => self.use_path(purpose, path)?,
            None => self.ask_for_path(purpose),
        }
        Ok(())
    }

    pub(super) fn save_then(&mut self, command: Command) -> Result<()> {
        self.after_save = Some(command);
        self.save(PathPurpose::Session)
    }

    pub(super) fn use_path(&mut self, purpose: PathPurpose, mut path: PathBuf) -> Result<()> {
        if let Some(extension) = purpose.extension().filter(|_| path.extension().is_none()) {
            path.set_extension(extension);
        }
        let document = &self.document;
        let source = document.location.as_ref().and_then(Location::path).and_then(|source| source.canonicalize().ok());
        let is_own_kind = purpose == PathPurpose::Scenario && document.scenario_path.is_some()
            || purpose == PathPurpose::Session
                && document.session_path.as_deref() == document.location.as_ref().and_then(Location::path);
        if purpose.extension().is_some() && !is_own_kind && source.is_some() && source == path.canonicalize().ok() {
            bail!("{} is the file that is open; choose another name", path.display());
        }
        let is_named_as_text = ExportFormat::of(&path).is_ok()
            || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ron"));
        if purpose == PathPurpose::Session && is_named_as_text {
            bail!(
                "A session is not text, so it was not saved as {}. End its name in .clockscope, or use Save scenario or Export.",
                path.display()
            );
        }
        match purpose {
            PathPurpose::Open => self.apply(Command::Open(path.into())),
            PathPurpose::Compare => self.compare_file(path.into()),
            PathPurpose::Export(_) => self.export(path)?,
            PathPurpose::Scenario => self.save_scenario(path)?,
            PathPurpose::Session => {
                let (recording, view, revision) =
                    ((**document.trace()).clone(), document.view.clone(), document.revision());
                self.jobs.start(JobKind::Write, "Saving", move |progress| {
                    files::save_session(&path, &recording, Some(&view), progress)
                        .map(|()| Command::SessionSaved(path, revision))
                });
            }
        }
        Ok(())
    }

    pub(super) fn session_saved(&mut self, path: PathBuf, revision: Revision) {
        self.add_banner(Banner::Done(format!("Saved {}", path.display())));
        if !self.document.mark_saved(revision) {
            return;
        }
        self.forget_recovered();
        // A scenario or a log stays the file that is open and watched.
        if self
            .document
            .location
            .as_ref()
            .and_then(Location::path)
            .is_none_or(|open| Some(open) == self.document.session_path.as_deref())
        {
            self.document.location = Some(path.clone().into());
            self.remember_and_watch(&path);
        } else {
            let watcher = self.watcher.take();
            self.remember_and_watch(&path);
            self.watcher = watcher;
        }
        self.document.session_path = Some(path);
        self.after_save.take().into_iter().for_each(|command| self.apply(Command::Agreed(Box::new(command))));
    }

    fn save_scenario(&mut self, path: PathBuf) -> Result<()> {
        let text = self.document.scenario_text().to_owned();
        files::write_whole(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
        self.document.mark_scenario_saved(&text);
        self.add_banner(Banner::Done(format!("Saved {}", path.display())));
        self.remember_and_watch(&path);
        (self.document.location, self.document.scenario_path) = (Some(path.clone().into()), Some(path));
        Ok(())
    }
}

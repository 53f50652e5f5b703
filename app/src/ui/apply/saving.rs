//! Saving, and the questions and waits that come before work is left behind.

use std::path::PathBuf;

use anyhow::{Result, bail};
use egui::ViewportCommand;

use crate::files::{self, ExportFormat, KnownFile, Location, is_same_file};
use crate::ui::actions::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::dialogs::{Stake, system_dialog};
use crate::ui::document::Revision;
use crate::ui::jobs::JobKind;
use crate::ui::panels::Toast;
use crate::ui::paths::PathPurpose;

#[derive(Default)]
pub(in crate::ui) struct Saving {
    /// Where the session is to go, once every change has reached the records and any earlier save is over.
    wanted: Option<PathBuf>,
    /// Waits for a save that the person asked for first.
    pub after: Option<Command>,
    /// How the document stood when another was asked for.
    pub given_up: Option<Revision>,
    /// Whether to close once the files that are being written are whole.
    wants_to_quit: bool,
    pub has_quit: bool,
}

impl Saving {
    pub fn is_waiting(&self) -> bool {
        self.wanted.is_some()
    }

    pub fn forget_document(&mut self) {
        (self.wanted, self.after, self.given_up) = (None, None, None);
    }
}

impl App {
    /// What the person must agree to lose before a command is carried out.
    pub(super) fn stake_of(&self, command: &Command) -> Option<Stake> {
        let document = &self.document;
        let (leaves, ends_programs) = match command {
            Command::Open(_) | Command::Recover(_) | Command::NewFrom(_) | Command::Do(Action::Quit) => (true, true),
            Command::Record(_) if self.adds_recordings() => (false, false),
            Command::Listen(_) if self.adds_listening() => (false, document.runs.is_any_listening()),
            Command::Record(_) | Command::Listen(_) => (true, true),
            Command::Do(Action::Reload) => (self.reloads_session(), self.reloads_session()),
            Command::Do(Action::Restart) => {
                (false, document.shown().listening().is_some() && document.runs.is_any_listening())
            }
            // Work may have been done while it was being read.
            Command::Opened(_) => {
                let is_as_given_up =
                    self.saving.given_up.as_ref().is_some_and(|then| then.has_same_work_as(&document.revision()));
                (!is_as_given_up, false)
            }
            _ => (false, false),
        };
        let stake = Stake {
            unsaved_work: leaves && document.has_unsaved_work(),
            programs: ends_programs && document.runs.have_programs_running(),
        };
        if stake.unsaved_work || stake.programs { Some(stake) } else { None }
    }

    pub(super) fn suggested_path(&self, purpose: PathPurpose) -> PathBuf {
        let named = match &self.document.files.location {
            Some(Location::File(path)) => path.clone(),
            Some(Location::Example(name)) => name.into(),
            None => {
                // It came from a file's header, so it may not name a folder.
                let recovered = self.document.files.recovered_name.as_deref().map(std::path::Path::new);
                recovered.and_then(|name| name.file_name()).unwrap_or("untitled".as_ref()).into()
            }
        };
        purpose.extension().map(|extension| named.with_extension(extension)).unwrap_or_default()
    }

    pub(super) fn ask_for_path(&mut self, purpose: PathPurpose) {
        if !self.host.has_file_dialogs {
            return self.apply(Command::TypePath(purpose, None));
        }
        let answer = system_dialog(purpose, &self.suggested_path(purpose));
        self.jobs.start(JobKind::Dialog, "The file dialog", |_| Ok(answer()));
    }

    fn known_file(&self, purpose: PathPurpose) -> Option<&KnownFile> {
        match purpose {
            PathPurpose::Scenario => self.document.files.scenario.as_ref(),
            PathPurpose::Session => self.document.files.session.as_ref(),
            _ => None,
        }
    }

    /// Writes to where it was last written, or else asks where.
    pub(super) fn save(&mut self, purpose: PathPurpose) -> Result<()> {
        match self.known_file(purpose) {
            Some(known) => self.use_path(purpose, known.path.clone())?,
            None => self.ask_for_path(purpose),
        }
        Ok(())
    }

    pub(super) fn use_path(&mut self, purpose: PathPurpose, path: PathBuf) -> Result<()> {
        let is_known =
            self.known_file(purpose).is_some_and(|known| known.path == path || is_same_file(&known.path, &path));
        if purpose.extension().is_some()
            && !is_known
            && self.document.sources().any(|source| is_same_file(source, &path))
        {
            bail!("{} is a file that is open; choose another name", path.display());
        }
        let is_named_as_text = ExportFormat::of(&path).is_ok()
            || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ron"));
        if purpose == PathPurpose::Session && is_named_as_text && !is_known {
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
                // What programs do after the save would be lost with the document.
                if self.saving.after.is_some() {
                    self.document.runs.end_programs();
                }
                self.saving.wanted = Some(path);
                self.save_when_ready();
            }
        }
        Ok(())
    }

    /// Once a frame.
    pub(in crate::ui) fn save_when_ready(&mut self) {
        if self.jobs.is_writing() || self.saving.wanted.is_some() && self.document.runs.awaits_inputs() {
            return;
        }
        if let Some(path) = self.saving.wanted.take() {
            let document = &self.document;
            let (runs, revision, known) = (document.to_save(), document.revision(), document.files.session.clone());
            self.jobs.start(JobKind::Write, "Saving", move |progress| {
                let kept = known.map_or(Ok(None), |known| known.keep_from(&path))?;
                files::save_runs(&path, &runs, progress)?;
                Ok(Command::SessionSaved { file: KnownFile::as_it_is(&path), revision: Box::new(revision), kept })
            });
        } else if std::mem::take(&mut self.saving.wants_to_quit) {
            self.document.discard();
            self.close();
        }
    }

    fn tell_saved(&mut self, file: &KnownFile, kept: Option<PathBuf>) {
        let saved = format!("Saved {}", file.path.display());
        self.toasts.add(match kept {
            Some(kept) => Toast::Notice(format!("{saved}. What was there before is kept as {}.", kept.display())),
            None => Toast::Saved(saved),
        });
    }

    pub(super) fn session_saved(&mut self, file: KnownFile, revision: Revision, kept: Option<PathBuf>) {
        self.tell_saved(&file, kept);
        if !self.document.unsaved.mark_saved(revision) {
            return;
        }
        let files = &self.document.files;
        let opened = files.location.as_ref().and_then(Location::path);
        // A scenario or a log stays the file that is watched.
        if opened.is_none_or(|opened| files.session.as_ref().is_some_and(|session| session.path == opened)) {
            self.document.files.location = Some(file.path.clone().into());
            self.toasts.retain(|banner| *banner != Toast::ChangedOnDisk);
            self.remember_and_watch(&file.path);
        } else {
            self.preferences.remember(&file.path);
        }
        self.document.runs.forget_log(&file.path);
        self.document.files.session = Some(file);
        // It is asked about again if there has been more work since.
        if let Some(command) = self.saving.after.take_if(|_| self.saving.wanted.is_none()) {
            self.apply(command);
        }
    }

    fn save_scenario(&mut self, path: PathBuf) -> Result<()> {
        let text = self.document.scenario_text().to_owned();
        let kept = self.document.files.scenario.as_ref().map_or(Ok(None), |known| known.keep_from(&path))?;
        files::write_whole(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
        let file = KnownFile::as_it_is(&path);
        self.document.mark_scenario_saved(&text);
        self.tell_saved(&file, kept);
        self.remember_and_watch(&path);
        (self.document.files.location, self.document.files.scenario) = (Some(path.into()), Some(file));
        Ok(())
    }

    pub(super) fn quit(&mut self) {
        self.saving.wants_to_quit = true;
        self.save_when_ready();
    }

    /// A file that could not be written is something to know of before the window goes.
    pub(super) fn stay(&mut self) {
        (self.saving.after, self.saving.wants_to_quit) = (None, false);
    }

    /// There may be no one to ask, so nothing is discarded.
    pub(in crate::ui) fn stop_unasked(&mut self) {
        if self.jobs.is_writing() {
            return;
        }
        self.document.close();
        if self.document.has_unsaved_work() && self.host.recovery_folder.is_some() {
            eprintln!("The window's unsaved work has been kept. It is offered when Clockscope next starts.");
        }
        self.close();
    }

    fn close(&mut self) {
        self.saving.has_quit = true;
        self.context.send_viewport_cmd(ViewportCommand::Close);
    }
}

//! Opening files, recovering work, and reading a file again.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::analysis::Severity;
use crate::files::{self, Content, KnownFile, Location, Watcher};
use crate::progress::Progress;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::document::{Arrival, Document, NewRun, Opened};
use crate::ui::jobs::JobKind;
use crate::ui::launch::{Flags, no_flags};
use crate::ui::panels::Toast;
use crate::worker::reread;

impl App {
    pub(in crate::ui) fn open(&mut self, location: Location, flags: Flags, run: Option<usize>, follow: bool) {
        let path = location.path().map(Path::to_owned);
        self.open_with(format!("Opening {}", location.short_name()), move |progress| {
            let mut opened = Opened::load(location, flags, run, progress)?;
            opened.is_followed = follow;
            Ok(opened)
        });
        if let Some(path) = path {
            self.jobs.start(JobKind::Glimpse, "Opening", move |_| {
                Ok(Opened::beginning_of(&path).map_or(Command::Nothing, |opened| Command::Opened(Box::new(opened))))
            });
        }
    }

    /// The document stays until the other is ready.
    pub(super) fn open_with(&mut self, label: String, work: impl FnOnce(&Progress) -> Result<Opened> + Send + 'static) {
        self.saving.given_up = Some(self.document.revision());
        self.jobs.cancel(|kind| kind == JobKind::Glimpse);
        self.jobs.start(JobKind::Open, label, move |progress| Ok(Command::Opened(Box::new(work(progress)?))));
    }

    pub(super) fn recover(&mut self, path: PathBuf) {
        let copies = path.parent().map(files::abandoned_recoveries).unwrap_or_default();
        let name = copies.into_iter().find(|copy| copy.path == path).map(|copy| copy.title);
        self.open_with("Recovering".to_owned(), |progress| {
            let mut opened = Opened::recover(path, progress)?;
            opened.files.recovered_name = name;
            Ok(opened)
        });
    }

    /// Returns whether there are any.
    pub(in crate::ui) fn offer_recoveries(&mut self) -> bool {
        let abandoned = self.host.recovery_folder.as_deref().map(files::abandoned_recoveries).unwrap_or_default();
        self.toasts.retain(|banner| !matches!(banner, Toast::Recoveries(_)));
        let are_any = !abandoned.is_empty();
        if are_any {
            self.toasts.add(Toast::Recoveries(abandoned));
        }
        are_any
    }

    pub(super) fn take_opened(&mut self, opened: Opened) {
        let is_partial = opened.files.is_partial;
        if is_partial && self.jobs.find(JobKind::Open).is_none() {
            return;
        }
        self.jobs.cancel(|kind| match kind {
            JobKind::Write | JobKind::Dialog => false,
            JobKind::Open => !is_partial,
            _ => true,
        });
        self.inspector.offers_ways_in &= self.document.is_blank();
        self.toasts.retain(|banner| match banner {
            Toast::Recoveries(abandoned) => {
                abandoned.retain(|copy| Some(&copy.path) != opened.recovered.as_ref());
                !abandoned.is_empty()
            }

            _ => false,
        });
        self.saving.forget_document();
        // The old runs' sockets and files must be closed before the new ones' are opened.
        self.document.discard();
        self.document = Document::new(opened, &self.wake, self.host.recovery_folder.clone());
        (self.hunt, self.program_hunt, self.timeline, self.watcher) = Default::default();
        // Of a real run that ended well, the first question is where its time went.
        let report = self.document.report();
        let is_healthy = report.findings.iter().all(|finding| finding.severity == Severity::Note);
        let is_for_time = self.document.scenario().is_none() && is_healthy && report.basis.is_some();
        self.inspector.choose(if is_for_time { "Time" } else { "Now" });
        self.editor.is_open = self.document.view.notes.draft.is_some();
        self.editor.shows_text = self.editor.is_open;
        if let Some(path) = self.document.files.location.as_ref().and_then(Location::path).map(Path::to_owned) {
            self.remember_and_watch(&path);
        }
    }

    /// If a session's file has failed: says so, closes the runs that were read from it, and opens what is left of it.
    /// Returns whether one had.
    pub(in crate::ui) fn survive_unreadable_file(&mut self) -> bool {
        let Some(fault) = self.document.fault() else { return false };
        let is_as_it_was = self.document.files.session.as_ref().is_some_and(|file| !file.has_changed());
        let Ok(bookmarks) = self.document.close_unreadable_runs() else { return false };
        self.jobs.cancel(|kind| matches!(kind, JobKind::Contrast | JobKind::Verify));
        (self.dialog, self.timeline) = Default::default();
        self.toasts.add(Toast::Notice(format!("{fault}. It is opened again, as far as it is sound.")));
        let path = fault.file.clone();
        self.jobs.start(JobKind::Make, "Opening again", move |progress| {
            let run = NewRun::salvaged(&path, is_as_it_was.then_some(bookmarks), progress)?;
            Ok(Command::Add(vec![(run, Arrival::Shown)]))
        });
        true
    }

    pub(super) fn remember_and_watch(&mut self, path: &Path) {
        self.preferences.remember(path);
        let wake = self.wake.clone();
        self.watcher = Some(Watcher::new(path.to_owned(), move || wake()));
    }

    pub(in crate::ui) fn watch_file(&mut self) {
        if self.jobs.is_writing() || !self.watcher.as_ref().is_some_and(Watcher::has_changed) {
            return;
        }
        if !self.document.runs().iter().any(|run| run.is_following()) {
            self.toasts.add(Toast::ChangedOnDisk);
        }
    }

    /// Whether Reload would open the whole document anew.
    pub(super) fn reloads_session(&self) -> bool {
        let files = &self.document.files;
        let opened = files.location.as_ref().and_then(Location::path);
        self.document.log_file().is_none() && files.session.as_ref().is_some_and(|file| Some(&*file.path) == opened)
    }

    pub(super) fn reload(&mut self) {
        self.toasts.retain(|banner| *banner != Toast::ChangedOnDisk);
        if let Some(log) = self.document.log_file().cloned() {
            let (id, old) = (self.document.shown().id(), (**self.document.trace()).clone());
            self.jobs.start(JobKind::Reload, "Reloading", move |progress| {
                let (Content::Log(run) | Content::Session(run, _)) =
                    files::load(&log.into(), old.origin.run.map(|(run, _)| run), progress)?
                else {
                    bail!("The file is no longer a log. Open it instead.");
                };
                Ok(Command::Reread(id, Box::new(reread(&old, *run))))
            });
        } else if let Some(location) = self.document.files.location.clone()
            && self.reloads_session()
        {
            self.open(location, no_flags(), None, false);
        } else if let Some(path) = self.document.files.scenario.as_ref().map(|file| file.path.clone()) {
            self.jobs.start(JobKind::Reload, "Reloading", move |progress| {
                let file = KnownFile::as_it_is(&path);
                let Content::Scenario(text) = files::load(&path.into(), None, progress)? else {
                    bail!("The file is no longer a scenario. Open it instead.");
                };
                Ok(Command::ScenarioReread(file, text))
            });
        }
    }

    /// Another of the runs in the shown run's log.
    pub(super) fn open_run(&mut self, number: usize) {
        let Some(log) = self.document.log_file().cloned() else { return };
        if let Some(id) = self.document.runs.run_of_log(number) {
            return self.document.show(id);
        }
        self.jobs.start(JobKind::Make, format!("Opening run {number}"), move |progress| {
            let run = Opened::load(log.into(), no_flags(), Some(number), progress)?.into_run();
            Ok(Command::Add(vec![(run, Arrival::Shown)]))
        });
    }
}

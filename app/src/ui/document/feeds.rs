//! Runs whose records come from outside: attached programs, recorded ones, and logs that grow.

use std::path::{Path, PathBuf};

use super::Document;
use super::kept_run::{Feed, RunId};
use super::list::Arrival;
use super::opened::NewRun;
use crate::files::KnownFile;

use crate::worker::{Reread, Update, Worker, follow};

impl Document {
    /// The log, or the unfinished session of a recording, that the shown run was read from.
    pub fn log_file(&self) -> Option<&PathBuf> {
        self.runs.shown.live.log.as_ref()
    }

    /// The files that it was read from, or saved to.
    pub(in crate::ui) fn sources(&self) -> impl Iterator<Item = &Path> {
        let known = [&self.files.session, &self.files.scenario].into_iter().flatten().map(|file| &*file.path);
        known.chain(self.runs.every_run().filter_map(|run| run.live.log.as_deref().or(run.growing_session())))
    }

    pub(in crate::ui) fn follow_log(&mut self, is_wanted: bool) {
        if !is_wanted {
            self.runs.shown.hang_up();
        } else if let Some(path) = self.log_file().cloned()
            && self.runs.shown.can_be_followed()
            && self.runs.shown.live.worker.is_none()
        {
            // Another process is writing it, so Save must ask for another name.
            self.files.session.take_if(|session| session.path == path);
            // Whoever is at work at its end has not hung.
            self.runs.shown.set_growing(true);
            self.runs.shown.player.awaits_verdict = false;
            let known = (**self.trace()).clone();
            let live = &mut self.runs.shown.live;
            live.worker = Some(Worker::spawn(&self.wake, move |link| follow(&path, known, link)));
            (live.feed, live.failure) = (Feed::Log, None);
        }
    }

    pub(in crate::ui) fn take_reread(&mut self, id: RunId, reread: Reread) {
        let was_at_end = self.cursor() + 1 == self.trace().len();
        if let Some(news) = self.runs.run_mut(id).and_then(|run| run.take_in(reread.into())) {
            self.take_news(id, news);
        }
        self.clamp_cursor();
        self.runs.shown.player.keeps_to_end |= was_at_end;
    }

    /// A log that is read again may have lost the records that its reader made up to close it.
    pub(super) fn clamp_cursor(&mut self) {
        let last = self.trace().len() - 1;
        self.view.cursor = self.cursor().min(last);
        self.selected.take_if(|selected| *selected > last);
    }

    pub(super) fn take_news(&mut self, id: RunId, update: Update) {
        let arrival = if id == self.runs.shown.id { Arrival::Shown } else { Arrival::Listed };
        let has_no_file = self.files.location.is_none() && self.files.session.is_none();
        let Some(run) = self.runs.run_mut(id) else { return };
        match update {
            Update::Notice(notice) => self.notices.push(notice),
            Update::Another(records) => {
                let (worker, log) = (run.live.worker.take(), run.live.log.take());
                run.set_growing(false);
                // The log no longer holds it.
                self.unsaved.mark_run_unsaved(id);
                let new = self.add(NewRun::of_growing_log(*records, log).named("Written anew"), arrival);
                if let Some(new) = self.runs.run_mut(new) {
                    (new.live.feed, new.live.worker) = (Feed::Log, worker);
                }
            }
            Update::Recorded(Some(session)) if has_no_file => {
                self.files.session = Some(KnownFile::as_it_is(&session));
                self.files.location = Some(session.into());
            }
            Update::Recorded(None) => {
                if let Some(program) = run.program_mut() {
                    program.is_in_a_file = false;
                }
            }
            _ => {}
        }
    }
}

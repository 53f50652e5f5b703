//! Runs whose records come from outside: attached programs, recorded ones, and logs that grow.

use std::path::{Path, PathBuf};

use super::Document;
use super::kept_run::{Feed, KeptRun, RunId};
use super::list::Arrival;
use super::opened::NewRun;
use crate::files::KnownFile;
use crate::record::Request;
use crate::worker::{Reread, Update, Worker, follow};

impl Document {
    /// Whether leaving the document would end someone's programs.
    pub fn has_programs_running(&self) -> bool {
        self.every_run().any(|run| run.has_programs_running() && !run.is_ending())
    }

    pub fn is_listening(&self) -> bool {
        self.every_run().any(KeptRun::is_attached)
    }

    /// Ends the server and any recording. What they have made still comes in.
    pub(in crate::ui) fn end_programs(&mut self) {
        self.every_run_mut().filter(|run| run.is_attached() || run.is_recording()).for_each(KeptRun::hang_up);
    }

    /// Frees the port for another run.
    pub(in crate::ui) fn stop_listening_now(&mut self) {
        self.every_run_mut().filter(|run| run.is_attached()).for_each(KeptRun::hang_up_and_wait);
    }

    /// What would record the shown run's program again, into a session of its own.
    pub fn recorded_request(&self) -> Option<Request> {
        match &self.shown.live.feed {
            Feed::Program { request, .. } => Some(Request { output: None, ..(**request).clone() }),
            _ if self.trace().origin.format.as_deref() == Some("recording") => {
                Request::from_title(self.trace().title())
            }
            _ => None,
        }
    }

    /// The log, or the unfinished session of a recording, that the shown run was read from.
    pub fn log_file(&self) -> Option<&PathBuf> {
        self.shown.live.log.as_ref()
    }

    /// The file now holds something else.
    pub(in crate::ui) fn forget_log(&mut self, path: &Path) {
        for run in self.every_run_mut() {
            run.live.log.take_if(|log| log == path);
        }
    }

    /// That run of the same log, if it is in the list.
    pub(in crate::ui) fn run_of_log(&self, number: usize) -> Option<RunId> {
        let is_it = |run: &&KeptRun| run.trace().origin.run.is_some_and(|(run, _)| run == number);
        self.every_run().filter(|run| run.live.log == self.shown.live.log).find(is_it).map(KeptRun::id)
    }

    /// The files that it was read from, or saved to.
    pub(in crate::ui) fn sources(&self) -> impl Iterator<Item = &Path> {
        let known = [&self.files.session, &self.files.scenario].into_iter().flatten().map(|file| &*file.path);
        known.chain(self.every_run().filter_map(|run| run.live.log.as_deref().or(run.growing_session())))
    }

    pub(in crate::ui) fn follow_log(&mut self, is_wanted: bool) {
        if !is_wanted {
            self.shown.hang_up();
        } else if let Some(path) = self.log_file().cloned()
            && self.shown.can_be_followed()
            && self.shown.live.worker.is_none()
        {
            // Another process is writing it, so Save must ask for another name.
            self.files.session.take_if(|session| session.path == path);
            // Whoever is at work at its end has not hung.
            self.shown.set_growing(true);
            self.shown.player.awaits_verdict = false;
            let known = (**self.trace()).clone();
            let live = &mut self.shown.live;
            live.worker = Some(Worker::spawn(&self.wake, move |link| follow(&path, known, link)));
            (live.feed, live.failure) = (Feed::Log, None);
        }
    }

    pub(in crate::ui) fn take_reread(&mut self, id: RunId, reread: Reread) {
        let was_at_end = self.cursor() + 1 == self.trace().len();
        if let Some(news) = self.run_mut(id).and_then(|run| run.take_in(reread.into())) {
            self.take_news(id, news);
        }
        self.clamp_cursor();
        self.shown.player.keeps_to_end |= was_at_end;
    }

    /// A log that is read again may have lost the records that its reader made up to close it.
    pub(super) fn clamp_cursor(&mut self) {
        let last = self.trace().len() - 1;
        self.view.cursor = self.cursor().min(last);
        self.selected.take_if(|selected| *selected > last);
    }

    pub(super) fn take_news(&mut self, id: RunId, update: Update) {
        let arrival = if id == self.shown.id { Arrival::Shown } else { Arrival::Listed };
        let has_no_file = self.files.location.is_none() && self.files.session.is_none();
        let Some(run) = self.run_mut(id) else { return };
        match update {
            Update::Notice(notice) => self.notices.push(notice),
            Update::Another(records) => {
                let (worker, log) = (run.live.worker.take(), run.live.log.take());
                run.set_growing(false);
                // The log no longer holds it.
                self.mark_run_unsaved(id);
                let new = self.add(NewRun::of_growing_log(*records, log).named("Written anew"), arrival);
                if let Some(new) = self.run_mut(new) {
                    (new.live.feed, new.live.worker) = (Feed::Log, worker);
                }
            }
            Update::Recorded(Some(session)) if has_no_file => {
                self.files.session = Some(KnownFile::as_it_is(&session));
                self.files.location = Some(session.into());
            }
            Update::Recorded(None) => {
                if let Feed::Program { is_in_a_file, .. } = &mut run.live.feed {
                    *is_in_a_file = false;
                }
            }
            _ => {}
        }
    }
}

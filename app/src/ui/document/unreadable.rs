//! A large session is read as it is looked at, so its file may fail long after it was opened.

use anyhow::Result;

use super::Document;
use super::history::History;
use super::kept_run::KeptRun;
use super::opened::Opened;
use crate::trace::paged::Unreadable;
use crate::view::Bookmark;

fn is_unreadable(run: &KeptRun) -> bool {
    run.trace().fault().is_some()
}

impl Document {
    pub(in crate::ui) fn fault(&self) -> Option<Unreadable> {
        self.runs.every_run().find_map(|run| run.trace().fault()).cloned()
    }

    /// Closes the runs whose file has failed, without a look at their records. Other runs, and their programs, go on.
    /// Returns the bookmarks of the first of them.
    pub(in crate::ui) fn close_unreadable_runs(&mut self) -> Result<Vec<Bookmark>> {
        let first = self.runs().into_iter().find(|run| is_unreadable(run));
        let bookmarks = first.map(|run| self.runs.bookmarks_of(run, &self.view).to_vec()).unwrap_or_default();
        self.runs.every_run().filter(|run| is_unreadable(run)).for_each(|run| self.unsaved.mark_run_unsaved(run.id));
        let runs = &mut self.runs;
        runs.others.retain(|run| !is_unreadable(run));
        (runs.compared, runs.contrast, self.history) = (None, None, History::default());
        if is_unreadable(&runs.shown) {
            runs.forks.clear();
            runs.shown = match runs.others.pop() {
                Some(other) => other,
                None => Opened::blank()?.into_run().start(&self.wake),
            };
            (self.view.viewport, self.view.tracks) = (None, None);
            self.unpark();
        }
        // Saving over it then keeps it.
        self.files.session = self.files.session.take().map(|file| file.damaged(true));
        Ok(bookmarks)
    }
}

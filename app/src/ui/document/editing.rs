//! The scenario's editor: each edit shows its run at once.

use std::sync::Arc;

use anyhow::Result;

use super::{Document, naming};
use crate::scenario::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditedIn {
    Form,
    /// One undo takes back all that was typed at a stretch.
    Text,
    /// What was built so far keeps its tab.
    Templates,
}

impl Document {
    /// A text that cannot run is kept as a draft, and the last run stays in view.
    pub(in crate::ui) fn run_edited(&mut self, text: String, place: EditedIn) -> Result<()> {
        if self.scenario().is_some_and(|scenario| scenario.text == text) {
            self.annotate(|notes| notes.draft = None);
            return Ok(());
        }
        let outcome = Scenario::parse(&text).ok().map(|scenario| self.replace_last_edit(Arc::new(scenario), place));
        if !matches!(outcome, Some(Ok(()))) {
            self.annotate(|notes| notes.draft = Some(text));
        }
        outcome.unwrap_or(Ok(()))
    }

    /// So that tabs do not pile up, the run takes the place of the last edit's, if nothing has been done with that.
    fn replace_last_edit(&mut self, scenario: Arc<Scenario>, place: EditedIn) -> Result<()> {
        let shown = &self.runs.shown;
        let is_untouched =
            !shown.is_named_by_hand && !shown.trace().has_inputs() && self.view.notes.bookmarks.is_empty();
        let can_go = shown.edited_in.is_some()
            && place != EditedIn::Templates
            && is_untouched
            && !self.unsaved.is_saved(shown.id);
        let replaced = Some(shown.id).filter(|_| can_go && !self.runs.is_forking());
        let (axis, compared) = (self.view.axis, self.runs.compared);
        self.restart(scenario.clone())?;
        self.view.notes.draft = None;
        self.runs.shown.edited_in = Some(place);
        if let Some(run) = replaced.and_then(|replaced| self.take_out(replaced)) {
            self.history.replace_run(run, &self.runs.shown, &self.view.notes);
            self.runs.compare_with(compared);
            // Its name must say how it differs from a run that is still there.
            let before =
                self.runs.others.iter().filter_map(|run| Some((run.id, run.scenario()?))).max_by_key(|(id, _)| *id);
            if let Some((_, before)) = before {
                self.runs.shown.name = naming::of_edit(&before.text, &scenario.text);
            }
        }
        if self.run_to_its_end() {
            self.view.axis = axis;
        }
        Ok(())
    }

    /// Shows all of a short run, rather than playing it. Returns whether it is one.
    pub(in crate::ui) fn run_to_its_end(&mut self) -> bool {
        let has_an_end = self.runs.shown.preview.has_an_end;
        if has_an_end {
            self.finish_run(self.runs.shown.id);
            (self.runs.shown.player.keeps_to_end, self.runs.shown.player.head) = (true, None);
            self.view.viewport = None;
        }
        has_an_end
    }
}

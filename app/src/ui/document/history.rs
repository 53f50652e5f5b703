//! Undo and redo: of a run's joining or leaving the list, of its name, and of the notes.

use super::kept_run::{KeptRun, RunId};
use super::{Document, EditedIn};
use crate::view::{Bookmark, Notes};

/// A change to the document. Making one yields the edit that takes it back.
pub(super) enum Edit {
    /// With what is to be shown and compared afterwards.
    Remove {
        id: RunId,
        shown: RunId,
        compared: Option<RunId>,
    },
    Restore {
        run: Box<KeptRun>,
        shown: RunId,
        compared: Option<RunId>,
    },
    /// One run goes, and another is shown in its place.
    Replace {
        id: RunId,
        with: Box<KeptRun>,
    },
    Rename {
        id: RunId,
        name: String,
    },
    /// The bookmarks among them are that run's.
    Notes {
        id: RunId,
        notes: Notes,
    },
}

#[derive(Default)]
pub(super) struct History {
    undo: Vec<Edit>,
    redo: Vec<Edit>,
    /// Whether the last edit was typing, so that more of it is the same edit.
    is_typing: bool,
}

impl History {
    /// The run that has just been added took the place of `old`, which undo is to bring back.
    pub fn replace_run(&mut self, old: KeptRun, new: &KeptRun, notes_now: &Notes) {
        self.undo.pop();
        // A draft that was typed on the way to this run has gone with it.
        self.undo.pop_if(|edit| matches!(edit, Edit::Notes { notes, .. } if notes == notes_now));
        let is_typed = [&old, new].iter().all(|run| run.edited_in == Some(EditedIn::Text));
        match self.undo.last_mut() {
            Some(Edit::Replace { id, .. } | Edit::Remove { id, .. }) if is_typed && *id == old.id => *id = new.id,
            _ => self.push(Edit::Replace { id: new.id, with: Box::new(old) }),
        }
    }

    pub fn push(&mut self, undo: Edit) {
        self.undo.push(undo);
        self.redo.clear();
        self.is_typing = false;
    }
}

impl Document {
    pub fn can_undo(&self) -> bool {
        !self.history.undo.is_empty() && self.runs.forks.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.history.redo.is_empty()
    }

    pub(in crate::ui) fn undo(&mut self) {
        if let Some(edit) = self.history.undo.pop()
            && let Some(redo) = self.make(edit)
        {
            self.history.redo.push(redo);
        }
    }

    pub(in crate::ui) fn redo(&mut self) {
        if let Some(edit) = self.history.redo.pop()
            && let Some(undo) = self.make(edit)
        {
            self.history.undo.push(undo);
        }
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        if let Some(undo) = self.make(edit) {
            self.history.push(undo);
        }
    }

    pub(in crate::ui) fn annotate(&mut self, change: impl FnOnce(&mut Notes)) {
        let (id, old) = (self.runs.shown.id, self.view.notes.clone());
        change(&mut self.view.notes);
        let new = &self.view.notes;
        if *new == old {
            return;
        }
        let is_typing = without_text(new) == without_text(&old) && (new.draft.is_some() || old.draft.is_none());
        let goes_on = matches!(self.history.undo.last(), Some(Edit::Notes { id: last, .. }) if *last == id);
        if !(is_typing && self.history.is_typing && goes_on) {
            self.history.push(Edit::Notes { id, notes: old });
        }
        self.history.is_typing = is_typing;
    }

    pub(in crate::ui) fn bookmark_cursor(&mut self) {
        let record = self.cursor();
        self.annotate(|notes| {
            if let Err(index) = notes.bookmarks.binary_search_by_key(&record, |bookmark| bookmark.record) {
                notes.bookmarks.insert(index, Bookmark { record, note: String::new() });
            }
        });
    }

    /// `None` if it can no longer be made.
    fn make(&mut self, edit: Edit) -> Option<Edit> {
        let (was_shown, was_compared) = (self.runs.shown.id, self.runs.compared);
        self.history.is_typing = false;
        match edit {
            Edit::Remove { id, shown, compared } => {
                if !self.runs.every_run().any(|run| run.id == id && self.runs.can_remove(run)) {
                    return None;
                }
                self.show(shown);
                self.runs.compare_with(compared);
                let run = Box::new(self.take_out(id)?);
                Some(Edit::Restore { run, shown: was_shown, compared: was_compared })
            }
            Edit::Restore { run, shown, compared } => {
                let id = run.id;
                self.runs.others.push(*run);
                self.show(shown);
                self.runs.compare_with(compared);
                Some(Edit::Remove { id, shown: was_shown, compared: was_compared })
            }
            Edit::Replace { id, with } => {
                let back = with.id;
                self.runs.others.push(*with);
                self.show(back);
                Some(Edit::Replace { id: back, with: Box::new(self.take_out(id)?) })
            }
            Edit::Rename { id, name } => {
                let run = self.runs.run_mut(id)?;
                run.is_named_by_hand = true;
                Some(Edit::Rename { id, name: std::mem::replace(&mut run.name, name) })
            }
            Edit::Notes { id, mut notes } => {
                self.show(id);
                if self.runs.shown.id != id {
                    // It was a placeholder for a scenario with a mistake, which had no bookmarks.
                    notes.bookmarks = self.view.notes.bookmarks.clone();
                }
                Some(Edit::Notes { id: self.runs.shown.id, notes: std::mem::replace(&mut self.view.notes, notes) })
            }
        }
    }
}

fn without_text(notes: &Notes) -> Notes {
    let bookmarks = notes.bookmarks.iter().map(|bookmark| Bookmark { record: bookmark.record, note: String::new() });
    Notes { bookmarks: bookmarks.collect(), draft: None, ..notes.clone() }
}

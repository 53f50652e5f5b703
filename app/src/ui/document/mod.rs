//! What is open: one run, the cursor in it, and perhaps another run to compare with.

mod changes;
mod comparison;
mod framing;
mod opened;
mod playback;
mod stepping;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clockscope_core::Report;

pub use self::comparison::Comparison;
pub use self::opened::Opened;
use self::opened::Preview;
use self::playback::Playback;
use crate::analysis::{Run, changes_up_to};
use crate::engine::Setup;
use crate::files::Location;
use crate::progress::Progress;
use crate::remote::{Attendance, ListenOptions};
use crate::scenario::{Change, Scenario, Settings};
use crate::trace::{Flags, Kind, Kinds, Lane, Outcome, Pos, Trace};
use crate::view::{Notes, View};
use crate::words::count;
use crate::worker::{Order, Surroundings, Update, Worker};

pub struct Document {
    pub location: Option<Location>,
    /// Where Save writes the session, and where it writes the scenario.
    pub session_path: Option<PathBuf>,
    pub scenario_path: Option<PathBuf>,
    /// `None` for a log.
    pub scenario: Option<Arc<Scenario>>,
    pub run: Run,
    /// A little behind the run while that grows quickly.
    pub report: Report,
    pub view: View,
    pub selected: Option<Pos>,
    pub comparison: Option<Comparison>,
    /// Why the run cannot go on. Its trace stays.
    pub failure: Option<String>,
    /// Changes made after the run had ended, which wait for a restart.
    pub offered: Vec<Change>,
    pub listening: Option<(ListenOptions, Attendance)>,
    /// Whether the view moves along with the cursor.
    pub follows: bool,
    /// Changes whenever `run` is another run, so that panels know to forget what they have worked out.
    pub run_id: u64,

    playback: Playback,
    preview: Preview,
    worker: Option<Worker>,
    /// The worker is running the past again, and `run` is about to be replaced.
    is_forking: bool,
    inputs_awaited: u32,
    surroundings: Surroundings,
    reported: (Instant, Duration),
    /// Counts the changes that only a save would keep.
    edits: u64,
    saved: Revision,
    remembered: Notes,
    notices: Vec<String>,
}

/// How far the work on a document had got.
#[derive(Clone, Default, PartialEq)]
pub struct Revision {
    /// A save may finish after another document has been opened.
    document: u64,
    edits: u64,
    notes: Notes,
}

/// What each frame may spend on taking in records.
const INTAKE: Duration = Duration::from_millis(3);

fn next_run_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Document {
    /// It always has at least one record.
    pub fn trace(&self) -> &Trace {
        &self.run.trace
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// A little behind the run while that grows quickly.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Changes whenever another run is shown, so that panels know to forget what they have worked out.
    pub fn run_id(&self) -> u64 {
        self.run_id
    }

    /// `None` for a log or a recording.
    pub fn scenario(&self) -> Option<&Arc<Scenario>> {
        self.scenario.as_ref()
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    pub fn cursor(&self) -> Pos {
        self.view.cursor
    }

    /// The record that a person is looking at.
    pub fn focus(&self) -> Pos {
        self.selected.filter(|_| !self.is_playing()).unwrap_or(self.cursor())
    }

    /// Whether real programs have taken part, so that the run could not be made again.
    pub fn has_real_programs(&self) -> bool {
        self.setup().is_some_and(|setup| setup.listening) && self.trace().has_inputs()
    }

    pub fn title(&self) -> String {
        let named = Some(self.trace().title()).filter(|title| !title.is_empty()).map(str::to_owned);
        named.or_else(|| self.location.as_ref().map(Location::short_name)).unwrap_or_else(|| "Untitled".to_owned())
    }

    pub fn setup(&self) -> Option<Setup> {
        Setup::of(&self.trace().origin)
    }

    /// Whether there may yet be records after the last.
    pub fn can_grow(&self) -> bool {
        self.scenario.is_some()
            && self.failure.is_none()
            && self.trace().outcome() == Outcome::Open
            && (self.worker.is_some() || !self.awaits_listening())
    }

    /// A scenario with remote participants that has not been started with Listen.
    pub fn awaits_listening(&self) -> bool {
        self.scenario.as_ref().is_some_and(|scenario| !scenario.remotes().is_empty())
            && self.setup().is_some_and(|setup| !setup.listening)
    }

    /// Whether real programs may be taking part right now.
    pub fn is_attached(&self) -> bool {
        self.worker.is_some() && self.listening.as_ref().is_some_and(|(_, attendance)| attendance.address.is_some())
    }

    /// The settings at the cursor, with any that wait for a restart.
    pub fn settings(&self) -> Settings {
        let mut settings = self.scenario.as_ref().map(|scenario| scenario.settings.clone()).unwrap_or_default();
        // Those that the run began with hold from its very first record.
        let begun = self
            .trace()
            .iter()
            .take_while(|record| record.lane == Lane::CLOCK && record.kind != Kind::Advance)
            .take(1000);
        let initial = begun.filter(|record| record.is(Flags::INITIAL)).count();
        let at = if self.is_attached() { self.trace().len() } else { self.cursor().max(initial) };
        changes_up_to(self.trace(), at).chain(self.offered.iter().cloned()).for_each(|change| settings.apply(&change));
        settings
    }

    /// What a lane has or is about to have, so that its height does not jump as the run grows.
    pub fn lane_kinds(&self, lane: Lane) -> Kinds {
        self.trace().lane_kinds(lane).union(self.preview.lane_kinds.get(lane.index()).copied().unwrap_or_default())
    }

    pub fn revision(&self) -> Revision {
        Revision { document: self.saved.document, edits: self.edits, notes: self.view.notes.clone() }
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.edits != self.saved.edits || self.view.notes != self.saved.notes
    }

    /// Returns whether the revision was this document's.
    pub(super) fn mark_saved(&mut self, revision: Revision) -> bool {
        let is_own = revision.document == self.saved.document;
        if is_own {
            self.saved = revision;
        }
        is_own
    }

    /// As the editor has it.
    pub fn scenario_text(&self) -> &str {
        self.view
            .notes
            .draft
            .as_deref()
            .or(self.scenario.as_ref().map(|scenario| scenario.text.as_str()))
            .unwrap_or_default()
    }

    /// For work that is not a change to the run's records, or that came from a recovery file.
    pub(super) fn mark_edited(&mut self) {
        self.edits += 1;
    }

    /// The scenario is on disk as it now reads, which leaves only the run's own changes unsaved.
    pub(super) fn mark_scenario_saved(&mut self, text: &str) {
        self.saved.notes.draft = self.view.notes.draft.clone().filter(|draft| draft == text);
        let is_what_ran = self.scenario.as_ref().is_some_and(|scenario| scenario.text == text);
        if is_what_ran && !self.trace().has_inputs() {
            self.saved.edits = self.edits;
        }
    }

    /// The progress of running the past again, while that is under way.
    pub fn catching_up(&self) -> Option<&Progress> {
        self.worker.as_ref().map(|worker| &worker.catching_up).filter(|progress| progress.fraction().is_some())
    }

    pub(super) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Takes in what the worker has made, and moves the cursor on. Returns whether there is more to do at once.
    pub(super) fn keep_up(&mut self) -> bool {
        let began = Instant::now();
        let mut is_behind = false;
        while let Some(update) = self.worker.as_ref().and_then(Worker::next_update) {
            self.take_in(update);
            is_behind = began.elapsed() > INTAKE;
            if is_behind {
                break;
            }
        }
        // With thousands of participants a report takes a while, so it gets a twentieth of the time.
        let is_stale = self.report.records != self.trace().len() as u64;
        let is_due =
            is_stale && (self.reported.0.elapsed() > self.reported.1 * 20 || self.trace().outcome() != Outcome::Open);
        if is_due {
            self.refresh_report();
        }
        self.play_on();
        if let Some(worker) = self.worker.as_ref().filter(|_| self.view.notes != self.remembered) {
            self.remembered = self.view.notes.clone();
            worker.order(Order::Remember(Box::new(self.view.clone())));
        }
        is_behind || is_stale && !is_due
    }

    fn refresh_report(&mut self) {
        let began = Instant::now();
        self.report = self.run.report();
        self.reported = (Instant::now(), began.elapsed());
    }

    fn take_in(&mut self, update: Update) {
        match update {
            Update::Batch(batch) => {
                self.edits += u64::from(!batch.inputs.is_empty());
                self.run.append(&batch);
            }
            Update::Applied => self.inputs_awaited -= 1,
            Update::Forked(run) => self.take_fork(*run),
            Update::Stopped { last_step_began, was_asked_to } => self.worker_stopped(last_step_began, was_asked_to),
            Update::AtCap(records) => {
                self.pause();
                self.notices.push(format!(
                    "Paused at the cap of {}, with everything intact. Run again to go on for as many more.",
                    count(records, "record")
                ));
            }
            Update::Attendance(attendance) => {
                self.listening.iter_mut().for_each(|listening| listening.1 = attendance.clone())
            }
            Update::Notice(notice) => self.notices.push(notice),
            Update::Failed(why) => {
                let was_forking = self.is_forking;
                self.dismiss_worker();
                let text = format!("The run has stopped, because {why}. Its records are all still here.");
                if was_forking { self.notices.push(text) } else { self.failure = Some(text) }
            }
        }
    }

    pub(super) fn dismiss_worker(&mut self) {
        self.playback.lose_worker();
        self.listening.iter_mut().for_each(|listening| listening.1 = Attendance::default());
        (self.worker, self.is_forking, self.inputs_awaited, self.remembered) = (None, false, 0, Notes::default());
    }
}

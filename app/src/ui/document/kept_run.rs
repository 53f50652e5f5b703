//! One run of a document: its records, its report, and whatever is still making it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::analyst::Analyst;
use super::editing::EditedIn;
use super::player::Player;
use super::preview::Preview;
use super::program::Program;
use crate::analysis::{Report, Run, changes_up_to};
use crate::engine::{Checkpoints, Input, Setup};
use crate::record::Request;
use crate::remote::{Attendance, ListenOptions};
use crate::scenario::{Change, Scenario, Settings};
use crate::trace::{Flags, Kind, Lane, Outcome, Pos, Trace};
use crate::view::Bookmark;
use crate::words::count;
use crate::worker::{Order, Start, Update, Wake, Worker, drive};

/// Later runs have greater ones, which gives the list its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(u64);

pub(super) fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

pub struct KeptRun {
    pub(super) id: RunId,
    pub(super) name: String,
    /// Whether its name is one that a person typed, or that came in a file.
    pub(super) is_named_by_hand: bool,
    /// For a run that an edit made.
    pub(super) edited_in: Option<EditedIn>,
    /// The run that this is a trial of, and the one setting that differs.
    pub(super) trial_of: Option<(RunId, Change)>,
    pub(super) records: Records,
    pub(super) analyst: Analyst,
    /// What is in the document's view while this run is shown.
    pub(super) parked: Parked,
    pub(super) preview: Preview,
    pub(super) player: Player,
    pub(super) live: Live,
}

pub(super) struct Records {
    /// It always has at least one record.
    pub run: Run,
    pub edition: u64,
    /// `None` for a log or a recording.
    pub scenario: Option<Arc<Scenario>>,
    pub setup: Option<Setup>,
    /// For a recording, what it was made with.
    pub request: Option<Request>,
}

#[derive(Default)]
pub(super) struct Parked {
    pub cursor: Pos,
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Default)]
pub(super) struct Live {
    pub worker: Option<Worker>,
    pub feed: Feed,
    /// The engine's states on the way, from which a fork need run only a little again.
    pub checkpoints: Checkpoints,
    /// The log that it was read from, for as long as that holds it.
    pub log: Option<PathBuf>,
    /// A bag's folder can be read again, but not followed.
    pub log_is_a_folder: bool,
    pub inputs_awaited: u32,
    pub listening: Option<Listening>,
    /// Why the run cannot go on. Its trace stays.
    pub failure: Option<String>,
}

/// Where a run's further records come from.
#[derive(Default)]
pub(super) enum Feed {
    #[default]
    Engine,
    /// A log that is followed.
    Log,
    Program(Box<Program>),
}

#[derive(Clone)]
pub struct Listening {
    pub options: ListenOptions,
    pub attendance: Attendance,
}

impl Records {
    pub fn new(run: Run, scenario: Option<Arc<Scenario>>) -> Self {
        let request = Request::of(&run.trace);
        Self { edition: next_number(), setup: Setup::of(&run.trace.origin), request, scenario, run }
    }
}

impl KeptRun {
    pub(super) fn new(name: String, records: Records, report: Option<Report>, preview: Preview) -> Self {
        Self {
            id: RunId(next_number()),
            name,
            is_named_by_hand: false,
            edited_in: None,
            trial_of: None,
            analyst: Analyst::new(report),
            parked: Parked { cursor: records.run.trace.len() - 1, bookmarks: Vec::new() },
            player: Player::suiting(&preview, &records.run.trace),
            live: Live::default(),
            records,
            preview,
        }
    }

    pub fn id(&self) -> RunId {
        self.id
    }

    /// Tells its records from any that they are not merely more of.
    pub fn edition(&self) -> u64 {
        self.records.edition
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn trace(&self) -> &Trace {
        &self.records.run.trace
    }

    /// A little behind the run while that grows.
    pub fn report(&self) -> &Report {
        &self.analyst.report
    }

    pub fn scenario(&self) -> Option<&Arc<Scenario>> {
        self.records.scenario.as_ref()
    }

    /// What its program was recorded with.
    pub fn request(&self) -> Option<&Request> {
        self.program().map(|program| &program.request).or(self.records.request.as_ref())
    }

    /// The settings at the cursor. With real programs they are the newest, since a change always applies from there.
    pub(super) fn settings_at(&self, cursor: Pos) -> Settings {
        let (trace, mut settings) = (self.trace(), self.scenario().map(|one| one.settings.clone()).unwrap_or_default());
        // Those that the run began with hold from its very first record.
        let begun = trace.iter().take_while(|record| record.lane == Lane::CLOCK && record.kind != Kind::Advance);
        let initial = begun.take(1000).filter(|record| record.is(Flags::INITIAL)).count();
        let at = if self.has_programs() { trace.len() } else { cursor.max(initial) };
        changes_up_to(trace, at).for_each(|change| settings.apply(&change));
        // A gate knows its settings before there is a record to say them.
        if let Some(gate) = self.gate() {
            (settings.clock, settings.strict) = (gate.clock.clone(), Some(gate.is_strict));
        }
        settings
    }

    /// Whether real programs make its records right now, at their own pace.
    pub fn has_programs(&self) -> bool {
        self.is_attached() || self.is_recording()
    }

    /// Whether there may yet be records after the last.
    pub fn can_grow(&self) -> bool {
        self.can_run_on() || self.is_fed()
    }

    pub fn listening(&self) -> Option<&Listening> {
        self.live.listening.as_ref()
    }

    pub fn failure(&self) -> Option<&str> {
        self.live.failure.as_deref()
    }

    /// Whether real programs may be taking part right now.
    pub fn is_attached(&self) -> bool {
        self.live.worker.is_some() && self.listening().is_some_and(|listening| listening.attendance.address.is_some())
    }

    pub fn is_recording(&self) -> bool {
        self.live.worker.is_some() && self.was_recorded_here()
    }

    /// Whether it is a recording of which no record has come.
    pub fn has_recorded_nothing(&self) -> bool {
        self.was_recorded_here() && self.trace().len() == 1
    }

    pub fn was_recorded_here(&self) -> bool {
        self.program().is_some()
    }

    /// The file that a recording is being written to.
    pub fn growing_session(&self) -> Option<&Path> {
        self.program().filter(|_| self.is_recording()).map(|program| &*program.session)
    }

    pub fn can_be_followed(&self) -> bool {
        self.live.log.is_some() && !self.live.log_is_a_folder
    }

    pub fn is_following(&self) -> bool {
        self.live.worker.is_some() && matches!(self.live.feed, Feed::Log)
    }

    /// Whether it has been told to end, and its last records are on their way.
    pub fn is_ending(&self) -> bool {
        self.live.worker.as_ref().is_some_and(Worker::is_hung_up)
    }

    /// Whether ending it would end someone's programs.
    pub fn has_programs_running(&self) -> bool {
        self.is_recording() || self.is_attached() && self.trace().has_inputs() && self.trace().is_unfinished()
    }

    /// Whether real programs were let in, so that it could not be made again.
    pub(super) fn has_listened(&self) -> bool {
        self.records.setup.as_ref().is_some_and(|setup| setup.listening)
    }

    /// A scenario with remote participants that has not been started with Listen.
    pub(super) fn awaits_listening(&self) -> bool {
        self.scenario().is_some_and(|scenario| !scenario.remotes().is_empty()) && !self.has_listened()
    }

    /// Whether the engine can be asked for records after the last.
    pub(super) fn can_run_on(&self) -> bool {
        self.scenario().is_some()
            && self.live.failure.is_none()
            && self.trace().outcome() == Outcome::Open
            && !self.is_ending()
            && (self.live.worker.is_some() || !self.awaits_listening())
    }

    /// Whether records come unasked.
    pub(super) fn is_fed(&self) -> bool {
        self.is_recording() || self.is_following()
    }

    /// Starts the engine first, if this is a reopened session's first step past its end.
    pub(super) fn order(&mut self, order: Order, wake: &Wake) -> bool {
        let resume = || {
            let start = Start::Resume(Box::new(self.records.run.clone()));
            let checkpoints = self.live.checkpoints.clone();
            Worker::spawn(wake, |link| drive(start, checkpoints, link))
        };
        self.live.worker.get_or_insert_with(resume).order(order)
    }

    pub(super) fn give(&mut self, input: Input, wake: &Wake) -> bool {
        let is_taken = self.order(Order::Apply(input), wake);
        self.live.inputs_awaited += u32::from(is_taken);
        is_taken
    }

    pub(super) fn pause(&mut self) {
        if self.player.pause()
            && let Some(worker) = &self.live.worker
            && worker.order(Order::Pause)
        {
            self.player.pauses_awaited += 1;
        }
    }

    /// Ends whatever makes its records. Those on their way still come.
    pub(super) fn hang_up(&mut self) {
        self.pause();
        if let Some(worker) = &mut self.live.worker {
            worker.hang_up();
        }
    }

    /// Stops the worker, and blocks until its last records arrive.
    pub(super) fn hang_up_and_wait(&mut self) {
        if let Some(worker) = self.live.worker.take() {
            for update in worker.last_updates().into_iter().chain([Update::Gone]) {
                self.take_in(update);
            }
        }
    }

    /// `run` has every record that this was given, so what was noted on those stays true.
    pub(super) fn grow_into(&mut self, run: Run) {
        self.records = Records::new(run, self.records.scenario.take());
        self.analyst.run_changed();
    }

    pub(super) fn set_growing(&mut self, is_growing: bool) {
        self.records.run.set_growing(is_growing);
        self.analyst.run_changed();
    }

    /// Returns what concerns the document rather than this run.
    pub(super) fn take_in(&mut self, update: Update) -> Option<Update> {
        match update {
            Update::Batch(batch) => {
                self.records.run.append(&batch);
                self.analyst.run_changed();
            }
            Update::Begins(run) => self.grow_into(*run),
            Update::Applied => self.live.inputs_awaited = self.live.inputs_awaited.saturating_sub(1),
            Update::Stopped { last_step_began, was_asked_to } => {
                self.player.worker_stopped(last_step_began, was_asked_to)
            }
            Update::AtCap(records) => {
                self.pause();
                return Some(Update::Notice(format!(
                    "Paused at the cap of {}, with everything intact. Run again to go on for as many more.",
                    count(records, "record")
                )));
            }
            Update::Attendance(attendance) => {
                if let Some(listening) = &mut self.live.listening {
                    listening.attendance = attendance;
                }
            }
            Update::Gate(status) => self.program_mut()?.take_status(*status),
            Update::Output(more) => self.program_mut()?.take_output(&more),
            Update::Origin(origin) => *self.records.run.trace.origin_mut() = *origin,
            Update::Notice(_) | Update::Another(_) | Update::Recorded(_) => return Some(update),
            Update::Failed(error) => {
                self.live.failure = Some(format!("The run cannot go on: {error:#}. Its records are all still here."));
            }
            Update::Gone => {
                self.player.lose_worker();
                if self.is_fed() {
                    self.set_growing(false);
                }
                (self.live.worker, self.live.inputs_awaited) = (None, 0);
                if let Some(listening) = &mut self.live.listening {
                    listening.attendance = Attendance::default();
                }
            }
        }
        None
    }
}

//! What is open. A document is three things, and the view that they share:
//!
//! - [`Runs`]: each run with its records, its report, and the [`Source`] that is still making it;
//! - [`Playback`]: the cursor and the viewport, moving over the shown run;
//! - [`Unsaved`]: what has changed since the last save, and the recovery copy of that.
//!
//! `Document` itself does what takes more than one of them: adding, showing and forking a run, and undoing.

mod analyst;
mod changes;
mod comparison;
mod editing;
mod feeds;
mod framing;
mod history;
mod kept_run;
mod list;
mod naming;
mod opened;
mod playback;
mod player;
mod preview;
mod program;
mod runs;
mod source;
mod stepping;
mod unreadable;
mod unsaved;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use self::comparison::{Contrast, Side};
pub use self::editing::EditedIn;
use self::history::History;
pub use self::kept_run::{KeptRun, RunId};
pub use self::list::Arrival;
pub use self::opened::{NewRun, Opened};
pub use self::playback::Playback;
pub use self::player::{Stride, speeds_along};
pub use self::runs::Runs;
pub use self::source::{Ability, Source};
pub use self::unsaved::{Files, Revision, Unsaved};
use crate::analysis::{FindingKind, Report, Run, Standing};
use crate::engine::Setup;
use crate::files::Location;
use crate::record::GateStatus;
use crate::scenario::{Change, ClockMode, RealTime, Scenario, Settings};
use crate::time::SimTime;
use crate::timeline::{Track, Viewport, hold_at};
use crate::trace::{Activity, Axis, Flags, Kinds, Lane, Pos, Trace, Traits};
use crate::view::{Table, View};
use crate::worker::{Wake, Worker};

pub struct Document {
    pub runs: Runs,
    /// Changes made after the shown run had ended, which wait for a restart.
    pub offered: Vec<Change>,

    /// Its cursor and bookmarks are the shown run's; the rest holds for every run.
    pub view: View,
    pub selected: Option<Pos>,
    /// Whether the view moves along with the cursor.
    pub follows: bool,

    pub files: Files,
    pub(super) unsaved: Unsaved,
    history: History,
    notices: Vec<String>,
    wake: Wake,
}

/// What each frame may spend on taking in records.
const INTAKE: Duration = Duration::from_millis(3);

impl Document {
    pub(in crate::ui) fn new(opened: Opened, wake: &Wake, recovery_folder: Option<PathBuf>) -> Self {
        let Opened { files, earlier, shown, later, compared, view, recovered, is_followed } = opened;
        let (notices, is_new) = (shown.run.trace.origin.notices.clone(), shown.is_yet_to_be_made());
        let mut others: Vec<KeptRun> = earlier.into_iter().map(|run| run.start(wake)).collect();
        let shown = shown.start(wake);
        others.extend(later.into_iter().map(|run| run.start(wake)));
        let mut document = Self {
            runs: Runs::new(shown, others),
            offered: Vec::new(),
            view,
            selected: None,
            follows: true,
            files,
            unsaved: Unsaved::new(recovery_folder, recovered.clone()),
            history: History::default(),
            notices,
            wake: wake.clone(),
        };
        document.unpark();
        if let Some(other) = compared.and_then(|index| document.runs().get(index).map(|run| run.id)) {
            document.runs.compare_with(Some(other));
        }
        if recovered.is_none() {
            document.unsaved.mark_saved(document.revision());
        }
        if is_new {
            document.watch_from_start();
        } else if is_followed {
            document.follow_log(true);
        }
        document
    }

    pub fn shown(&self) -> &KeptRun {
        &self.runs.shown
    }

    /// In the order in which they were made.
    pub fn runs(&self) -> Vec<&KeptRun> {
        self.runs.in_order()
    }

    pub fn comparison(&self) -> Option<&KeptRun> {
        self.runs.comparison()
    }

    pub fn source(&self) -> Source {
        self.runs.shown.source()
    }

    pub(super) fn playback(&mut self) -> Playback<'_> {
        let Self { runs, view, selected, follows, offered, notices, wake, .. } = self;
        Playback { runs, view, selected, follows, offered, notices, wake }
    }

    pub fn is_playing(&self) -> bool {
        self.runs.shown.is_playing()
    }

    /// Whether the cursor is playing, or a real program is running.
    pub fn is_running(&self) -> bool {
        self.is_playing() || self.runs.shown.is_recording() && self.runs.shown.paused_gate().is_none()
    }

    /// While a real program is paused, and the cursor is where it stands.
    pub fn gate_at_cursor(&self) -> Option<&GateStatus> {
        self.runs.shown.paused_gate().filter(|_| self.cursor() + 1 == self.trace().len())
    }

    /// The time of the step before which a lane is held, at the cursor.
    pub fn held_at(&self, lane: Lane) -> Option<SimTime> {
        let hold = hold_at(self.trace(), lane, self.cursor()).filter(|(_, hold)| !hold.is(Flags::REAL));
        hold.map(|(_, hold)| SimTime(hold.value))
    }

    pub fn speed(&self) -> f64 {
        self.runs.shown.speed(&self.view)
    }

    /// Where the playhead is along the axis in view, if that is past the cursor's record.
    pub fn head(&self) -> Option<i64> {
        self.runs.shown.head(&self.view)
    }

    /// Where the cursor's line is drawn.
    pub fn cursor_value(&self) -> i64 {
        self.runs.shown.cursor_value(&self.view)
    }

    pub fn tracks(&self) -> Vec<Track> {
        self.view.shown_tracks(self.trace(), self.report(), self.comparison().map(KeptRun::report))
    }

    pub fn viewport(&self) -> Viewport {
        self.runs.viewport(&self.view)
    }

    /// It always has at least one record.
    pub fn trace(&self) -> &Trace {
        self.runs.shown.trace()
    }

    pub fn run(&self) -> &Run {
        &self.runs.shown.records.run
    }

    /// A little behind the run while that grows.
    pub fn report(&self) -> &Report {
        self.runs.shown.report()
    }

    /// Changes whenever another run is shown, so that panels know to forget what they have worked out.
    pub fn run_id(&self) -> u64 {
        self.runs.shown.records.edition
    }

    /// `None` for a log or a recording.
    pub fn scenario(&self) -> Option<&Arc<Scenario>> {
        self.runs.shown.scenario()
    }

    pub fn setup(&self) -> Option<&Setup> {
        self.runs.shown.records.setup.as_ref()
    }

    pub fn cursor(&self) -> Pos {
        self.view.cursor
    }

    /// The record that a person is looking at.
    pub fn focus(&self) -> Pos {
        match self.selected {
            Some(selected) if !self.is_playing() => selected,
            _ => self.cursor(),
        }
    }

    /// What the run calls itself.
    pub fn title(&self) -> String {
        match (self.trace().title(), &self.files.location) {
            // A log with no name of its own is called by its format.
            (title, Some(location)) if title.is_empty() || self.trace().origin.format.as_deref() == Some(title) => {
                self.log_file().map_or_else(|| location.short_name(), |log| Location::File(log.clone()).short_name())
            }
            ("", None) => "Untitled".to_owned(),
            (title, _) => title.to_owned(),
        }
    }

    /// The name of the file that Save writes, or else of the one that was opened.
    pub fn file_name(&self) -> String {
        match (&self.files.session, &self.files.location) {
            (Some(session), _) => Location::File(session.path.clone()).short_name(),
            (None, Some(location)) => location.short_name(),
            (None, None) => self.files.recovered_name.clone().unwrap_or_else(|| self.title()),
        }
    }

    /// Whether there may yet be records after the last.
    pub fn can_grow(&self) -> bool {
        self.runs.shown.can_grow()
    }

    /// A scenario with remote participants that has not been started with Listen.
    pub fn awaits_listening(&self) -> bool {
        self.runs.shown.awaits_listening()
    }

    /// Whether real programs may be taking part in the shown run right now.
    pub fn is_attached(&self) -> bool {
        self.runs.shown.is_attached()
    }

    /// Whether the shown run can be made again with no real program.
    pub fn is_scripted(&self) -> bool {
        self.scenario().is_some_and(|scenario| scenario.remotes().is_empty()) && !self.runs.shown.has_listened()
    }

    /// The settings at the cursor, with any that wait for a restart.
    pub fn settings(&self) -> Settings {
        let mut settings = self.runs.shown.settings_at(self.cursor());
        self.offered.iter().for_each(|change| settings.apply(change));
        settings
    }

    /// Those in force, or else the scenario's.
    pub fn real_time_options(&self) -> RealTime {
        match (self.settings().clock, self.scenario().map(|scenario| scenario.settings.clock.clone())) {
            (ClockMode::RealTime(options), _) | (_, Some(ClockMode::RealTime(options))) => options,
            _ => RealTime::default(),
        }
    }

    /// Whether everyone that strict timing matters to has it, at the cursor.
    pub fn is_strict(&self) -> bool {
        let settings = self.settings();
        let Some(scenario) = self.scenario() else { return settings.strict == Some(true) };
        let mut syncers = scenario.names.participants().filter(|lane| scenario.can_sync(*lane)).peekable();
        if syncers.peek().is_none() {
            return settings.strict == Some(true);
        }
        syncers.all(|lane| settings.strict_for(scenario.names.lane(lane)).unwrap_or(scenario.is_strict(lane)))
    }

    /// Whether a lane that stands so never comes back.
    pub fn is_hung(&self, lane: Lane, standing: &Standing) -> bool {
        let name = self.trace().names.lane(lane);
        let mut stalls = self.report().findings.iter().take(64).filter(|one| one.kind == FindingKind::Stall);
        standing.activity == Activity::Hung
            || standing.activity == Activity::Working
                && stalls.any(|stall| stall.who.first().is_some_and(|who| who == name) && stall.record <= self.cursor())
    }

    /// What a lane has or is about to have, so that its height does not jump as the run grows.
    pub fn lane_kinds(&self, lane: Lane) -> Kinds {
        let foreseen = self.runs.shown.preview.lane_kinds.get(lane.index()).copied().unwrap_or_default();
        self.trace().lane_kinds(lane).union(foreseen)
    }

    /// As the editor has it.
    pub fn scenario_text(&self) -> &str {
        self.view.notes.draft.as_deref().or(self.scenario().map(|scenario| scenario.text.as_str())).unwrap_or_default()
    }

    pub(super) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Takes in what the workers have made, and moves the cursor on. Returns whether there is more to do at once.
    pub(super) fn keep_up(&mut self) -> bool {
        self.take_forks();
        if self.runs.shown.is_fed() && self.cursor() + 1 == self.trace().len() {
            self.runs.shown.player.keeps_to_end = true;
        }
        let (began, was_recording) = (Instant::now(), self.runs.shown.is_recording());
        let had_nothing = self.runs.shown.has_recorded_nothing();
        let (mut is_behind, mut news) = (false, Vec::new());
        for run in [&mut self.runs.shown].into_iter().chain(&mut self.runs.others) {
            while let Some(update) = run.live.worker.as_ref().and_then(Worker::next_update) {
                let left = run.take_in(update);
                // What follows may be for another run.
                let must_wait = left.is_some();
                news.extend(left.map(|update| (run.id, update)));
                if must_wait || began.elapsed() > INTAKE {
                    is_behind = true;
                    break;
                }
            }
            run.mind_gate(&self.view.notes.breakpoints);
            let is_growing = run.player.is_worker_told || run.is_fed() || run.is_attached();
            run.analyst.keep_up(&run.records.run, is_growing, &self.wake);
        }
        self.clamp_cursor();
        for (id, update) in news {
            self.take_news(id, update);
        }
        if had_nothing && !self.runs.shown.has_recorded_nothing() && self.runs.shown.player.rolls {
            let is_timed = self.trace().traits().contains(Traits::WALL) && !self.runs.shown.is_being_debugged();
            self.playback().set_axis(if is_timed { Axis::Wall } else { Axis::Simulated });
        }
        if was_recording && !self.runs.shown.is_recording() {
            self.runs.shown.player.awaits_verdict = self.runs.shown.player.keeps_to_end;
            self.playback().stop_rolling();
            let shown = &self.runs.shown;
            if shown.exit_status().is_some_and(|status| status != 0) && !shown.output().is_empty() {
                self.view.table = Table::Output;
            }
        }
        self.playback().play_on();
        self.playback().roll();
        self.playback().select_verdict();
        is_behind
    }
}

//! What is open: a list of runs, and a view of the one that is shown.

mod analyst;
mod changes;
mod comparison;
mod feeds;
mod framing;
mod history;
mod keeping;
mod kept_run;
mod list;
mod naming;
mod opened;
mod playback;
mod player;
mod preview;
mod stepping;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::changes::Fork;
pub use self::comparison::Contrast;
use self::history::History;
use self::keeping::Keeping;
pub use self::keeping::{Files, Revision};
pub use self::kept_run::{KeptRun, RunId};
pub use self::list::Arrival;
pub use self::opened::{NewRun, Opened};
pub use self::player::Stride;
use crate::analysis::{FindingKind, Report, Run, Standing, changes_up_to};
use crate::engine::Setup;
use crate::files::Location;
use crate::progress::Progress;
use crate::scenario::{Change, ClockMode, RealTime, Scenario, Settings};
use crate::trace::{Activity, Axis, Flags, Kind, Kinds, Lane, Pos, Trace, Traits};
use crate::view::View;
use crate::worker::{Wake, Worker};

pub struct Document {
    shown: KeptRun,
    others: Vec<KeptRun>,
    /// One of the others.
    compared: Option<RunId>,
    /// As last worked out, perhaps for another pair.
    contrast: Option<Contrast>,
    /// Runs that will join the list once their past has been run again.
    forks: Vec<Fork>,
    /// Changes made after the shown run had ended, which wait for a restart.
    pub offered: Vec<Change>,

    /// Its cursor and bookmarks are the shown run's; the rest holds for every run.
    pub view: View,
    pub selected: Option<Pos>,
    /// Whether the view moves along with the cursor.
    pub follows: bool,

    pub files: Files,
    keeping: Keeping,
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
            shown,
            others,
            compared: None,
            contrast: None,
            forks: Vec::new(),
            offered: Vec::new(),
            view,
            selected: None,
            follows: true,
            files,
            keeping: Keeping::new(recovery_folder, recovered.clone()),
            history: History::default(),
            notices,
            wake: wake.clone(),
        };
        document.unpark();
        if let Some(other) = compared.and_then(|index| document.runs().get(index).map(|run| run.id)) {
            document.compare_with(Some(other));
        }
        if recovered.is_none() {
            document.mark_saved(document.revision());
        }
        if is_new {
            document.watch_from_start();
        } else if is_followed {
            document.follow_log(true);
        }
        document
    }

    pub fn shown(&self) -> &KeptRun {
        &self.shown
    }

    /// It always has at least one record.
    pub fn trace(&self) -> &Trace {
        self.shown.trace()
    }

    pub fn run(&self) -> &Run {
        &self.shown.records.run
    }

    /// A little behind the run while that grows.
    pub fn report(&self) -> &Report {
        self.shown.report()
    }

    /// Changes whenever another run is shown, so that panels know to forget what they have worked out.
    pub fn run_id(&self) -> u64 {
        self.shown.records.edition
    }

    /// `None` for a log or a recording.
    pub fn scenario(&self) -> Option<&Arc<Scenario>> {
        self.shown.scenario()
    }

    pub fn setup(&self) -> Option<&Setup> {
        self.shown.records.setup.as_ref()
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
            (None, None) => self.title(),
        }
    }

    /// Whether there may yet be records after the last.
    pub fn can_grow(&self) -> bool {
        self.shown.can_run_on() || self.shown.is_fed()
    }

    /// A scenario with remote participants that has not been started with Listen.
    pub fn awaits_listening(&self) -> bool {
        self.shown.awaits_listening()
    }

    /// Whether real programs may be taking part in the shown run right now.
    pub fn is_attached(&self) -> bool {
        self.shown.is_attached()
    }

    /// Whether the shown run can be made again with no real program.
    pub fn is_scripted(&self) -> bool {
        self.scenario().is_some_and(|scenario| scenario.remotes().is_empty()) && !self.shown.has_listened()
    }

    /// The settings at the cursor, with any that wait for a restart.
    pub fn settings(&self) -> Settings {
        let mut settings = self.scenario().map(|scenario| scenario.settings.clone()).unwrap_or_default();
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

    /// Those in force, or else the scenario's.
    pub fn real_time_options(&self) -> RealTime {
        match (self.settings().clock, self.scenario().map(|scenario| scenario.settings.clock.clone())) {
            (ClockMode::RealTime(options), _) | (_, Some(ClockMode::RealTime(options))) => options,
            _ => RealTime::default(),
        }
    }

    /// Whether everyone that strict timing matters to has it, at the cursor.
    pub fn is_strict(&self) -> bool {
        let (settings, Some(scenario)) = (self.settings(), self.scenario()) else { return false };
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
        let foreseen = self.shown.preview.lane_kinds.get(lane.index()).copied().unwrap_or_default();
        self.trace().lane_kinds(lane).union(foreseen)
    }

    /// As the editor has it.
    pub fn scenario_text(&self) -> &str {
        self.view.notes.draft.as_deref().or(self.scenario().map(|scenario| scenario.text.as_str())).unwrap_or_default()
    }

    /// The progress of running the past again, while that is under way.
    pub fn catching_up(&self) -> Option<&Progress> {
        let workers = self.forks.iter().map(|fork| &fork.worker).chain(&self.shown.live.worker);
        workers.map(|worker| &worker.catching_up).find(|progress| progress.fraction().is_some())
    }

    /// Whether something that the person did has yet to show in the records.
    pub fn awaits_inputs(&self) -> bool {
        !self.forks.is_empty() || self.every_run().any(|run| run.live.inputs_awaited > 0 || run.is_ending())
    }

    /// Whether nothing is under way, in the window or on another thread.
    pub fn is_at_rest(&self) -> bool {
        let is_done = |run: &KeptRun| run.analyst.is_up_to_date() && (!run.player.is_worker_told || run.is_attached());
        self.stands_still() && self.every_run().all(is_done)
    }

    pub(super) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Takes in what the workers have made, and moves the cursor on. Returns whether there is more to do at once.
    pub(super) fn keep_up(&mut self) -> bool {
        self.take_forks();
        if self.shown.is_fed() && self.cursor() + 1 == self.trace().len() {
            self.shown.player.keeps_to_end = true;
        }
        let (began, was_recording) = (Instant::now(), self.shown.is_recording());
        let had_nothing = self.shown.has_recorded_nothing();
        let (mut is_behind, mut news) = (false, Vec::new());
        for run in [&mut self.shown].into_iter().chain(&mut self.others) {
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
            let is_growing = run.player.is_worker_told || run.is_fed() || run.is_attached();
            run.analyst.keep_up(&run.records.run, is_growing, &self.wake);
        }
        self.clamp_cursor();
        for (id, update) in news {
            self.take_news(id, update);
        }
        if had_nothing && !self.shown.has_recorded_nothing() {
            let has_wall = self.trace().traits().contains(Traits::WALL);
            self.set_axis(if has_wall { Axis::Wall } else { Axis::Simulated });
        }
        if was_recording && !self.shown.is_recording() {
            self.shown.player.awaits_verdict = self.shown.player.keeps_to_end;
        }
        self.play_on();
        self.select_verdict();
        is_behind
    }
}

//! Runs and documents in the making: all that is slow about opening, fit to be done on another thread.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::Sender;

use super::kept_run::{Feed, KeptRun, Listening, Records, RunId};
use super::naming;
use super::preview::Preview;
use super::program::Program;
use super::unsaved::Files;
use crate::analysis::{Report, Run};
use crate::engine::{Checkpoints, Engine, Setup, origin_of};
use crate::files::{self, Checked, Content, KnownFile, LoadedRun, LoadedRuns, Location, Outputs};
use crate::progress::Progress;
use crate::record::{self, Console, Ending, Request};
use crate::scenario::{Change, Scenario};
use crate::trace::Outcome;
use crate::ui::launch::{Flags, Serving, for_window};
use crate::view::{Bookmark, View};
use crate::worker::{Driver, Link, Pace, Start, Wake, Worker, drive, nothing_yet, relay};

type Work = Box<dyn FnOnce(Checkpoints, &Link) -> Result<()> + Send>;

/// A run that is ready to join a document.
pub struct NewRun {
    pub(super) name: String,
    pub(super) trial_of: Option<(RunId, Change)>,
    pub(super) run: Run,
    pub(super) scenario: Option<Arc<Scenario>>,
    /// How it is best seen, or how it was left.
    pub(super) view: View,
    /// Whether a file of its own holds it, so that it needs no saving.
    pub(super) is_in_a_file: bool,
    report: Option<Report>,
    preview: Preview,
    /// What makes its further records.
    work: Option<(Feed, Work)>,
    listening: Option<Listening>,
    log: Option<PathBuf>,
}

impl NewRun {
    /// What stands in for a scenario while there is none that runs.
    pub(super) const BLANK: &str = "(participants: [])";

    fn begun(run: Run, scenario: Option<Arc<Scenario>>, view: View, preview: Preview) -> Self {
        let name = naming::of_trace(&run.trace);
        Self {
            name,
            trial_of: None,
            run,
            scenario,
            view,
            is_in_a_file: false,
            report: None,
            preview,
            work: None,
            listening: None,
            log: None,
        }
    }

    fn driven(mut driver: Driver, scenario: Arc<Scenario>, setup: &Setup, outputs: Outputs) -> Self {
        let (mut run, first) = (Run::new(origin_of(&scenario.text, setup)), driver.engine.take_batch());
        run.append(&first);
        let start = Start::Fresh(Box::new(driver), first, Box::new(outputs));
        let work: Work = Box::new(|checkpoints, link| drive(start, checkpoints, link));
        Self { work: Some((Feed::Engine, work)), ..Self::begun(run, Some(scenario), View::default(), Preview::blind()) }
    }

    pub fn of_scenario(scenario: Arc<Scenario>, setup: Setup) -> Result<Self> {
        let setup = for_window(setup);
        let engine = || Engine::new(scenario.clone(), &setup).map_err(|why| anyhow!(why));
        let (mut scout, mut ahead) = (engine()?, Run::new(origin_of(&scenario.text, &setup)));
        for _ in 0..20 {
            scout.step_batch();
        }
        ahead.append(&scout.take_batch());
        let mut new = Self::driven(Driver::new(engine()?, Pace::FlatOut), scenario.clone(), &setup, Outputs::default());
        (new.view, new.preview) = (View { cursor: 0, ..View::whole(&ahead.trace) }, Preview::ahead(&ahead.trace));
        if !scenario.remotes().is_empty() {
            new.work = None;
        }
        Ok(new)
    }

    pub fn serving(Serving { scenario, setup, options, driver, outputs, .. }: Serving) -> Self {
        let listening = driver.server.as_ref().map(|server| Listening { options, attendance: server.attendance() });
        Self { listening, ..Self::driven(driver, scenario, &setup, outputs) }
    }

    /// Starts the command. How it ends is also sent to `ended`.
    pub fn recording(request: Request, ended: Option<Sender<Box<Ending>>>) -> Result<Self> {
        // Where our standard output is taken, the command's must not join it.
        let console = if request.console == Console::ToStderr { Console::Kept } else { Console::Copied };
        let request = Request { console, ..request };
        let recorder = record::start(&request)?;
        let (run, mut view) = (nothing_yet(&recorder, &request), View::default());
        view.notes.breakpoints = request.gate.breakpoints.iter().map(|breakpoint| (breakpoint.clone(), true)).collect();
        let name = naming::of_request(&request);
        let feed = Feed::Program(Box::new(Program::new(request, recorder.session_path().to_owned())));
        let work: Work = Box::new(move |_, link| relay(&recorder, ended, link));
        Ok(Self {
            name,
            work: Some((feed, work)),
            is_in_a_file: true,
            ..Self::begun(run, None, view, Preview::blind())
        })
    }

    /// For one that has been made.
    pub fn of_run(run: Run) -> Self {
        let scenario =
            run.trace.origin.source.as_ref().and_then(|source| Scenario::parse(&source.scenario).ok()).map(Arc::new);
        let (view, preview) = (View::whole(&run.trace), Preview::behind(&run.trace));
        Self { report: Some(run.report()), ..Self::begun(run, scenario, view, preview) }
    }

    pub fn of_log(run: Run, path: Option<&Path>) -> Self {
        Self { is_in_a_file: true, log: path.map(Path::to_owned), ..Self::of_run(run) }
    }

    /// Nothing slow is done, and its report comes later.
    pub(super) fn of_growing_log(run: Run, log: Option<PathBuf>) -> Self {
        let view = View::whole(&run.trace);
        Self { is_in_a_file: true, log, ..Self::begun(run, None, view, Preview::blind()) }
    }

    fn of_loaded(LoadedRun { name, run, view }: LoadedRun) -> Self {
        let new = Self::of_run(run);
        Self { name: name.unwrap_or(new.name), view: view.unwrap_or(new.view), is_in_a_file: true, ..new }
    }

    /// The shown run of a session that has failed to be read, as far as it is sound. `bookmarks` take the place of its own.
    pub fn salvaged(path: &Path, bookmarks: Option<Vec<Bookmark>>, progress: &Progress) -> Result<Self> {
        let loaded =
            files::load_runs(path, None, progress).with_context(|| format!("cannot open {}", path.display()))?;
        let mut new = Opened::of_runs(loaded)?.into_run();
        if let Some(mut bookmarks) = bookmarks {
            bookmarks.retain(|bookmark| bookmark.record < new.run.trace.len());
            new.is_in_a_file = new.view.notes.bookmarks == bookmarks;
            new.view.notes.bookmarks = bookmarks;
        }
        Ok(new)
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn has_ended_by_itself(&self) -> bool {
        !matches!(self.run.trace.outcome(), Outcome::Open | Outcome::Limit)
    }

    pub(super) fn is_yet_to_be_made(&self) -> bool {
        matches!(self.work, Some((Feed::Engine, _))) && self.run.trace.outcome() == Outcome::Open
    }

    pub(super) fn start(self, wake: &Wake) -> KeptRun {
        let mut run = KeptRun::new(self.name, Records::new(self.run, self.scenario), self.report, self.preview);
        run.is_named_by_hand = self.is_in_a_file && self.work.is_none() && run.name != naming::of_trace(run.trace());
        (run.parked.cursor, run.parked.bookmarks) = (self.view.cursor, self.view.notes.bookmarks);
        (run.live.listening, run.live.log, run.trial_of) = (self.listening, self.log, self.trial_of);
        run.live.log_is_a_folder = run.live.log.as_deref().and_then(files::bag_folder).is_some();
        if let Some((feed, work)) = self.work {
            let checkpoints = run.live.checkpoints.clone();
            (run.live.feed, run.live.worker) = (feed, Some(Worker::spawn(wake, |link| work(checkpoints, link))));
        }
        run
    }
}

/// What a document is made from.
pub struct Opened {
    pub files: Files,
    pub(super) earlier: Vec<NewRun>,
    pub(super) shown: NewRun,
    pub(super) later: Vec<NewRun>,
    /// Counted among them all, from 0.
    pub(super) compared: Option<usize>,
    pub(super) view: View,
    /// The recovery copy that it came from.
    pub recovered: Option<PathBuf>,
    /// Whether to follow it, if it is a log.
    pub is_followed: bool,
}

impl From<NewRun> for Opened {
    fn from(shown: NewRun) -> Self {
        let (earlier, later, view) = (Vec::new(), Vec::new(), shown.view.clone());
        Self {
            files: Files::default(),
            earlier,
            shown,
            later,
            compared: None,
            view,
            recovered: None,
            is_followed: false,
        }
    }
}

impl Opened {
    pub fn blank() -> Result<Self> {
        Ok(NewRun::of_scenario(Arc::new(Scenario::parse(NewRun::BLANK)?), Setup::default())?.into())
    }

    /// `run` picks the one to show, counted from 1.
    pub fn load(location: Location, flags: Flags, run: Option<usize>, progress: &Progress) -> Result<Self> {
        let known = location.path().map(KnownFile::as_it_is);
        let mut opened = if let Some(path) = location.path()
            && files::is_session(path)
        {
            let loaded = files::load_runs_checked(path, run, Checked::AsItIsRead, progress)
                .with_context(|| format!("cannot open {location}"))?;
            let session = known.map(|known| known.damaged(loaded.is_damaged));
            let may_be_growing = loaded.is_damaged && loaded.runs.len() == 1;
            let mut opened = Self::of_runs(loaded)?;
            if may_be_growing && opened.shown.scenario.is_none() {
                opened.shown.log = Some(path.to_owned());
            }
            opened.files.session = session;
            opened
        } else {
            match files::load(&location, run, progress)? {
                Content::Scenario(text) => {
                    let mut opened = Self::of_text(text, flags)?;
                    opened.files.scenario = known;
                    opened
                }
                Content::Session(run, _) | Content::Log(run) => NewRun::of_log(*run, location.path()).into(),
            }
        };
        opened.files.location = Some(location);
        Ok(opened)
    }

    /// The first records of a large session, to look at while the rest is read.
    pub fn beginning_of(path: &Path) -> Option<Self> {
        let mut opened = Self::of_runs(files::load_beginning(path)?).ok()?;
        opened.files = Files { location: Some(path.to_owned().into()), is_partial: true, ..Files::default() };
        (opened.shown.scenario, opened.view.notes) = (None, Default::default());
        opened.shown.run.trace.origin_mut().notices.clear();
        Some(opened)
    }

    pub fn recover(path: PathBuf, progress: &Progress) -> Result<Self> {
        let loaded = files::load_recovery(&path, progress).context("cannot recover that")?;
        let mut opened = Self { recovered: Some(path), ..Self::of_runs(loaded)? };
        opened.shown.run.trace.origin_mut().notices =
            vec!["This is the recovered work. Save it to keep it.".to_owned()];
        Ok(opened)
    }

    fn of_text(text: String, flags: Flags) -> Result<Self> {
        if let Ok(scenario) = Scenario::parse(&text) {
            let setup = flags(&scenario)?;
            return Ok(NewRun::of_scenario(Arc::new(scenario), setup)?.into());
        }
        // It opens in the editor, where the mistake is shown at its line.
        let mut opened = Self::blank()?;
        opened.view.notes.draft = Some(text);
        Ok(opened)
    }

    fn of_runs(LoadedRuns { runs, shown, compared, .. }: LoadedRuns) -> Result<Self> {
        let mut runs = runs.into_iter().map(NewRun::of_loaded);
        let earlier = runs.by_ref().take(shown).collect();
        let shown = runs.next().context("it has no such run")?;
        Ok(Self { earlier, later: runs.collect(), compared, ..shown.into() })
    }

    /// The run that it would show.
    pub fn into_run(self) -> NewRun {
        self.shown
    }
}

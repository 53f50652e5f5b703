//! Starting runs, and setting one against another.

use std::sync::Arc;

use anyhow::Result;
use clockscope_core::Simulation;

use crate::analysis::twin;
use crate::engine::{Engine, Setup};
use crate::files::{Content, KnownFile, Location, Outputs, is_session, load, parse_scenario};
use crate::hunt::RECORDS_A_RUN;
use crate::progress::Cancelled;

use crate::remote::{ListenOptions, Server};
use crate::runs;
use crate::scenario::{Change, Scenario};
use crate::ui::actions::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::document::{Arrival, NewRun, Opened, RunId};
use crate::ui::jobs::JobKind;
use crate::ui::launch::{Serving, for_window, no_flags};
use crate::ui::panels::Toast;
use crate::view::Table;
use crate::words::count;
use crate::worker::Driver;

impl App {
    pub(super) fn restart(&mut self) -> Result<()> {
        self.toasts.retain(|banner| !matches!(banner, Toast::Notice(_)));
        match (self.document.shown().listening(), self.document.scenario()) {
            (Some(listening), _) => self.listen(listening.options.clone()),
            (None, Some(scenario)) => self.document.restart(scenario.clone()),
            (None, None) => Ok(()),
        }
    }

    /// A text with a mistake in it goes to the editor, and the runs stay as they are.
    fn run_scenario(&mut self, text: &str) -> Result<()> {
        match Scenario::parse(text) {
            Ok(scenario) => self.document.restart(Arc::new(scenario))?,
            Err(_) => {
                self.document.annotate(|notes| notes.draft = Some(text.to_owned()));
                (self.editor.is_open, self.editor.shows_text) = (true, true);
            }
        }
        let on_disk = self.document.files.scenario.as_ref().and_then(|file| std::fs::read_to_string(&file.path).ok());
        if on_disk.is_some_and(|on_disk| on_disk.trim_start_matches('\u{feff}') == text) {
            self.document.mark_scenario_saved(text);
        }
        Ok(())
    }

    pub(super) fn take_reread_scenario(&mut self, file: KnownFile, text: &str) -> Result<()> {
        self.document.files.scenario = Some(file);
        self.run_scenario(text)
    }

    pub(super) fn new_from(&mut self, text: &str) -> Result<()> {
        self.take_opened(NewRun::of_scenario(Arc::new(Scenario::parse(text)?), Setup::default())?.into());
        self.document.run_to_its_end();
        self.editor.is_open = true;
        Ok(())
    }

    /// Whether listening adds a run of the shown scenario, rather than beginning a document for real programs alone.
    pub(super) fn adds_listening(&self) -> bool {
        self.document.scenario().is_some() && !self.document.is_scripted()
    }

    pub(super) fn listen(&mut self, options: ListenOptions) -> Result<()> {
        let adds = self.adds_listening();
        let (scenario, setup) = match self.document.scenario() {
            Some(scenario) if adds => (scenario.clone(), self.document.present_setup(scenario)),
            _ => (Arc::new(Scenario::parse(Scenario::EMPTY)?), Setup::default()),
        };
        let setup = for_window(options.admit(&scenario, &setup)?);
        let engine = Engine::new(scenario.clone(), &setup)?;
        // An earlier run may still have the port.
        self.document.runs.stop_listening_now();
        let driver = Driver::serving(engine, Server::bind(&options, &scenario, &setup)?);
        let serving = Serving { location: None, scenario, setup, options, driver, outputs: Outputs::default() };
        if adds {
            self.document.add(NewRun::serving(serving), Arrival::Shown);
            self.inspector.choose("Setup");
        } else {
            self.serve(serving);
        }
        Ok(())
    }

    pub(in crate::ui) fn serve(&mut self, mut serving: Serving) {
        let location = serving.location.take();
        let mut opened = Opened::from(NewRun::serving(serving));
        opened.files.scenario = location.as_ref().and_then(Location::path).map(KnownFile::as_it_is);
        opened.files.location = location;
        self.take_opened(opened);
        self.inspector.choose("Setup");
    }

    /// Fits a scenario to the shown run, to try on it what cannot be tried on the real one.
    pub(super) fn make_scenario(&mut self) {
        let recording = (**self.document.trace()).clone();
        self.jobs.start(JobKind::Make, "Fitting a scenario", move |_| {
            let text = twin(&recording, &|text| Some(Simulation::new(text).ok()?.run()))?;
            let run = NewRun::of_scenario(Arc::new(Scenario::parse(&text)?), Setup::default())?;
            Ok(Command::Add(vec![(run.named("Fitted scenario"), Arrival::Shown)]))
        });
    }

    pub(super) fn verify_replay(&mut self) {
        let recording = (**self.document.trace()).clone();
        self.jobs.start(JobKind::Verify, "Replaying", move |progress| {
            Ok(match runs::replay(&recording, recording.len(), progress, |_| {})? {
                Ok(_) => Command::Tell(format!(
                    "The replay is the same, in all {}.",
                    count(recording.len() as u64, "record")
                )),
                Err(mismatch) => Command::Complain(format!("The replay is not the same: {mismatch}.")),
            })
        });
    }

    pub(super) fn try_change(&mut self, change: Change, arrival: Arrival) {
        let parent = self.document.shown().id();
        if let Some(trial) = self.document.trial(change) {
            self.jobs.start(JobKind::Make, "Running it again", move |progress| {
                Ok(Command::Tried(parent, Box::new(trial(progress)?), arrival))
            });
        }
    }

    pub(super) fn take_trial(&mut self, parent: RunId, trial: NewRun, arrival: Arrival) {
        let has_an_end = trial.has_ended_by_itself();
        self.document.add(trial, arrival);
        self.document.view.table = Table::Compare;
        if has_an_end {
            self.document.finish_run(parent);
        }
    }

    pub(super) fn compare_file(&mut self, location: Location) {
        self.jobs.start(JobKind::Make, format!("Opening {}", location.short_name()), move |progress| {
            let name = location.short_name();
            let run = if location.path().is_some_and(is_session) {
                Opened::load(location, no_flags(), None, progress)?.into_run()
            } else {
                match load(&location, None, progress)? {
                    Content::Session(run, _) | Content::Log(run) => NewRun::of_log(*run, location.path()),
                    Content::Scenario(text) => {
                        let mut setup = Setup::default();
                        setup.caps.records = RECORDS_A_RUN;
                        NewRun::of_run(runs::run_to_end(&parse_scenario(&location, &text)?, &setup, progress)?)
                    }
                }
            };
            Ok(Command::Add(vec![(run.named(name), Arrival::Compared)]))
        });
    }

    pub(super) fn open_pair(&mut self, [shown, other]: [(String, Setup); 2]) {
        let Some(scenario) = self.hunt.caught.as_ref().map(|(hunt, _)| hunt.scenario.clone()) else { return };
        self.hunt.is_open = false;
        self.jobs.start(JobKind::Make, "Running both sides", move |progress| {
            let run =
                |(name, setup)| anyhow::Ok(NewRun::of_run(runs::run_to_end(&scenario, &setup, progress)?).named(name));
            Ok(Command::Add(vec![(run(shown)?, Arrival::Shown), (run(other)?, Arrival::Compared)]))
        });
    }

    /// Once a frame.
    pub(in crate::ui) fn compare_runs(&mut self) {
        if self.jobs.find(JobKind::Contrast).is_none()
            && let Some(contrast) = self.document.runs.contrasting()
        {
            self.jobs.start(JobKind::Contrast, "Comparing", |progress| {
                Ok(match contrast(progress) {
                    Ok(contrast) => Command::Contrasted(Box::new(contrast)),
                    Err(Cancelled) => Action::StopComparing.into(),
                })
            });
        }
    }
}

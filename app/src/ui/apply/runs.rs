//! Starting runs, and setting one against another.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use crate::engine::{Engine, Setup};
use crate::files::{Content, Location, Outputs, load, parse_scenario};
use crate::hunt::RECORDS_A_RUN;
use crate::progress::Cancelled;
use crate::remote::{ListenOptions, Server};
use crate::runs;
use crate::scenario::Scenario;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::{Comparison, Opened};
use crate::ui::jobs::JobKind;
use crate::ui::panels::Banner;
use crate::ui::{App, Serving, for_window};
use crate::words::count;
use crate::worker::Driver;

impl App {
    pub(super) fn restart(&mut self) -> Result<()> {
        self.jobs.cancel(|kind| matches!(kind, JobKind::Compare | JobKind::Difference));
        self.banners.retain(|banner| !matches!(banner, Banner::Notice(_)));
        match (self.document.listening.clone(), self.document.scenario.clone()) {
            (Some((options, _)), _) => self.listen(options),
            (None, Some(scenario)) => self.document.restart(scenario),
            (None, None) => Ok(()),
        }
    }

    /// A text with a mistake in it goes to the editor, and the run stays as it is.
    pub(super) fn run_scenario(&mut self, text: &str) -> Result<()> {
        match Scenario::parse(text) {
            Ok(scenario) => self.document.restart(Arc::new(scenario))?,
            Err(_) => (self.document.view.notes.draft, self.editor.is_open) = (Some(text.to_owned()), true),
        }
        let on_disk = self.document.scenario_path.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        if on_disk.is_some_and(|on_disk| on_disk.trim_start_matches('\u{feff}') == text) {
            self.document.mark_scenario_saved(text);
        }
        Ok(())
    }

    pub(super) fn new_from(&mut self, text: &str) -> Result<()> {
        self.take_opened(Opened::of_scenario(Arc::new(Scenario::parse(text)?), Setup::default())?);
        self.editor.is_open = true;
        Ok(())
    }

    /// With the open scenario if it has remote participants, else with real programs alone.
    pub(super) fn listen(&mut self, options: ListenOptions) -> Result<()> {
        let own = self
            .document
            .scenario
            .clone()
            .filter(|scenario| !scenario.remotes().is_empty() || self.document.listening.is_some());
        let (location, scenario, setup) = match own {
            Some(scenario) => {
                (self.document.location.clone(), scenario.clone(), self.document.present_setup(&scenario))
            }
            None => (None, Arc::new(Scenario::parse(Scenario::EMPTY)?), Setup::default()),
        };
        let setup = for_window(options.admit(&scenario, &setup)?);
        let engine = Engine::new(scenario.clone(), &setup).map_err(|why| anyhow!(why))?;
        // The last run may still have the port.
        if self.document.is_attached() {
            self.document.dismiss_worker();
        }
        let driver = Driver::serving(engine, Server::bind(&options, &scenario, &setup)?);
        let serving = Serving { location, scenario, setup, options, driver, outputs: Outputs::default() };
        if serving.location.is_some() || self.document.listening.is_some() || self.document.has_unsaved_work() {
            self.document.start_over(Opened::serving(serving));
        } else {
            self.serve(serving);
        }
        Ok(())
    }

    pub(in crate::ui) fn serve(&mut self, serving: Serving) {
        self.take_opened(Opened::serving(serving));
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

    pub(super) fn compare_strict(&mut self) {
        self.preferences.hides_sidebar = false;
        if let Some(flip) = self.document.flip_strict() {
            self.jobs.start(JobKind::Compare, "Running the comparison", |progress| {
                Ok(Command::Compare(Box::new(flip(progress)?)))
            });
        }
    }

    pub(super) fn compare_file(&mut self, location: Location) {
        self.jobs.start(JobKind::Compare, format!("Opening {}", location.short_name()), move |progress| {
            let run = match load(&location, None, progress)? {
                Content::Session(run, _) | Content::Log(run) => *run,
                Content::Scenario(text) => {
                    let mut setup = Setup::default();
                    setup.caps.records = RECORDS_A_RUN;
                    runs::run_to_end(&parse_scenario(&location, &text)?, &setup, progress)?
                }
            };
            Ok(Command::Compare(Box::new(Comparison::new(location.short_name(), run, Vec::new()))))
        });
    }

    pub(super) fn open_pair(&mut self, pair: [(String, Setup); 2]) {
        let Some(scenario) = self.hunt.caught.as_ref().map(|(hunt, _)| hunt.scenario.clone()) else { return };
        self.jobs.start(JobKind::Compare, "Running both sides", move |progress| {
            let [shown, other] = pair.map(|(label, setup)| {
                runs::run_to_end(&scenario, &setup, progress)
                    .map(|run| Box::new(Comparison::new(format!("the run with {label}"), run, Vec::new())))
            });
            Ok(Command::Show(shown?, other?))
        });
    }

    pub(super) fn show_pair(&mut self, shown: Comparison, other: Comparison) {
        let other = other.against(&shown.label);
        self.document.comparison = Some(shown);
        self.document.swap_runs();
        self.document.view.viewport = None;
        (self.document.comparison, self.hunt.is_open) = (Some(other), false);
    }

    pub(in crate::ui) fn lacks_difference(&self) -> bool {
        let document = &self.document;
        document.comparison.as_ref().is_some_and(|other| {
            other.difference.as_ref().is_none_or(|(records, _)| *records != document.trace().len())
        })
    }

    /// While a long run grows, this waits for a pause.
    pub(in crate::ui) fn look_for_difference(&mut self) {
        const QUICK: usize = 50_000;
        let document = &self.document;
        let is_due = self.lacks_difference() && self.jobs.find(JobKind::Difference).is_none();
        let Some(other) = document.comparison.as_ref().filter(|other| {
            is_due && (document.is_at_rest() || other.run.trace.len().max(document.trace().len()) < QUICK)
        }) else {
            return;
        };
        let (shown, other) = ((**document.trace()).clone(), (*other.run.trace).clone());
        let run_id = document.run_id;
        self.jobs.start(JobKind::Difference, "Comparing", move |progress| {
            Ok(match runs::first_difference([&shown, &other], ["this run", "the other"], true, progress) {
                Ok(difference) => Command::Differs { run_id, records: shown.len(), difference },
                Err(Cancelled) => Action::StopComparing.into(),
            })
        });
    }
}

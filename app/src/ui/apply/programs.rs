//! Running a real program: for the first time, again, up to a step of an earlier run, or many times in a hunt.

use anyhow::{Result, ensure};
use crossbeam_channel::Sender;

use crate::record::hunt::{Exhibit, Hunt};
use crate::record::{Ending, Request};
use crate::trace::Pos;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::dialogs::Dialog;
use crate::ui::document::{Arrival, NewRun};
use crate::ui::jobs::JobKind;
use crate::ui::panels::Toast;
use crate::worker::run_of;

impl App {
    /// Whether a recording joins the open runs, which it does where they are recordings.
    pub(super) fn adds_recordings(&self) -> bool {
        let is_empty = self.document.runs.every_run().all(|run| run.has_recorded_nothing());
        self.document.source().is_a_command() && !is_empty
    }

    pub(in crate::ui) fn record(&mut self, request: Request, ended: Option<Sender<Box<Ending>>>) -> Result<()> {
        ensure!(
            !self.adds_recordings() || !self.document.runs.is_any_recording(),
            "A program is being recorded already."
        );
        let wanted = request.gate.breakpoints.clone();
        let run = NewRun::recording(request, ended)?;
        if self.adds_recordings() {
            // From now on the gate has those of the notes.
            self.document.annotate(|notes| notes.switch_on_only(&wanted));
            self.toasts.retain(|toast| !matches!(toast, Toast::Notice(_)));
            self.document.add(run, Arrival::Shown);
        } else {
            self.take_opened(run.into());
        }
        self.inspector.choose("Now");
        Ok(())
    }

    /// A command that came in a file, or showed nothing, is looked over before it is run.
    pub(super) fn record_again(&mut self, request: Request) -> Result<()> {
        let is_ours = |run: &crate::ui::KeptRun| {
            let is_the_same =
                run.request().is_some_and(|own| (&own.command, &own.folder) == (&request.command, &request.folder));
            run.was_recorded_here() && !run.has_recorded_nothing() && is_the_same
        };
        if self.document.runs.every_run().any(is_ours) && self.adds_recordings() {
            return self.record(request, None);
        }
        self.dialog = Some(Dialog::record(Some(request)));
        Ok(())
    }

    pub(super) fn debug_from(&mut self, pos: Pos) {
        let Some(request) = self.document.next_request() else { return };
        let recording = (**self.document.trace()).clone();
        self.jobs.start(JobKind::Make, "Finding the step", move |_| {
            Ok(Command::RecordAgain(Box::new(request.debug_from(&recording, pos))))
        });
    }

    pub(super) fn hunt_in_program(&mut self, hunt: Hunt) {
        (self.program_hunt.caught, self.program_hunt.hunted) = (None, self.program_hunt.request.clone());
        let doing = self.program_hunt.doing.clone();
        self.jobs.start(JobKind::Hunt, "Hunting", move |progress| {
            progress.begin(hunt.most_runs().into());
            let catch = hunt.run(&mut |step| {
                *doing.lock() = step.doing;
                progress.advance(u64::from(step.done).saturating_sub(progress.done())).is_ok()
            })?;
            Ok(Command::CaughtInProgram(Box::new(catch)))
        });
    }

    pub(super) fn open_caught_runs(&mut self) {
        let Some([usual, odd]) = self.program_hunt.caught.as_mut().and_then(|catch| catch.pair.take()) else { return };
        self.program_hunt.request = None;
        self.jobs.start(JobKind::Make, "Opening both runs", move |_| {
            let run = |Exhibit { name, recording }| NewRun::of_run(run_of(&recording)).named(name);
            Ok(Command::Add(vec![(run(usual), Arrival::Shown), (run(odd), Arrival::ForkOfShown)]))
        });
    }
}

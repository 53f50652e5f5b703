//! The one place where commands take effect.

mod acting;
mod files;
mod programs;
mod refusing;
mod runs;
mod saving;
mod share;

use anyhow::{Result, bail};

pub(super) use self::saving::Saving;
use super::actions::Action;
use super::app::App;
use super::command::Command;
use super::dialogs::Dialog;
use super::document::Arrival;
use super::jobs::JobKind;
use super::launch::no_flags;
use super::panels::Toast;
use super::paths::PathPurpose;
use crate::analysis::Breakpoint;
use crate::engine::Input;
use crate::files::remove_recovery;
use crate::progress::Progress;
use crate::scenario::{Change, ClockMode};
use crate::view::Table;

impl App {
    /// Asks first, if it would lose work or end someone's programs.
    pub fn apply(&mut self, command: Command) {
        match self.stake_of(&command) {
            Some(_) if matches!(&command, Command::Opened(opened) if opened.files.is_partial) => {}
            Some(stake) => self.dialog = Some(Dialog::Leave(stake, Box::new(command))),
            None => {
                if let Err(error) = self.carry_out(command) {
                    self.apply(Command::Complain(format!("{error:#}")));
                }
            }
        }
    }

    fn carry_out(&mut self, command: Command) -> Result<()> {
        let document = &mut self.document;
        match command {
            Command::Annotate(_) | Command::BreakAt(_) | Command::RenameRun(..) if document.files.is_partial => {
                bail!("Notes can be made once the whole session has been read.")
            }
            Command::Do(action) => self.act(action)?,
            Command::Agreed(command) => self.carry_out(*command)?,
            Command::Open(location) => self.open(location, no_flags(), None, false),
            Command::OpenRun(number) => self.open_run(number),
            Command::Recover(path) => self.recover(path),
            Command::DiscardRecovery(path) => {
                remove_recovery(&path)?;
                self.offer_recoveries();
            }
            Command::NewFrom(text) => self.new_from(text)?,
            Command::Listen(options) => self.listen(options)?,
            Command::Record(request) => self.record(*request, None)?,
            Command::RecordAgain(request) => self.record_again(*request)?,
            Command::DebugFrom(pos) => self.debug_from(pos),
            Command::HuntInProgram(hunt) => self.hunt_in_program(*hunt),
            Command::CaughtInProgram(catch) => {
                // Its panel may have been closed meanwhile.
                self.program_hunt.request.clone_from(&self.program_hunt.hunted);
                self.program_hunt.caught = Some(*catch);
            }
            Command::OpenCaughtRuns => self.open_caught_runs(),
            Command::SaveThen(command) => {
                self.saving.after = Some(*command);
                self.save(PathPurpose::Session)?;
            }
            Command::TypePath(purpose, path) => {
                self.dialog = Some(Dialog::path(purpose, &path.unwrap_or_else(|| self.suggested_path(purpose))));
            }
            Command::UsePath(purpose, path) => self.use_path(purpose, path)?,
            Command::GoTo(pos) => document.playback().go_to(pos),
            Command::Scrub(pos) => document.playback().scrub(pos),
            Command::BreakAt(time) => {
                document.annotate(|notes| notes.breakpoints.push((Breakpoint::Time(time), true)));
                self.toasts.add(Toast::Done(format!("The run will stop at {time}. Setup lists the breakpoints.")));
            }
            Command::SetAxis(axis) => document.playback().set_axis(axis),
            Command::Pan(viewport) => {
                document.follows = false;
                document.playback().set_viewport(viewport);
            }
            Command::Zoom(viewport) => document.playback().zoom_to(Some(viewport)),
            Command::AddTrack(track) => {
                let mut tracks = document.tracks();
                if !tracks.contains(&track) {
                    tracks.push(track.clone());
                    document.view.tracks = Some(tracks);
                    self.timeline.reveal_track(track);
                }
            }
            Command::CloseTrack(track) => {
                let mut tracks = document.tracks();
                tracks.retain(|shown| *shown != track);
                document.view.tracks = Some(tracks);
            }
            Command::Inspect(tab) => {
                self.preferences.hides_inspector = false;
                self.inspector.choose(tab);
            }
            Command::SetSpeed(speed) => document.playback().set_speed(speed),
            Command::Search(text) => document.view.search = text,
            Command::Adjust(edit) => edit(&mut document.view),
            Command::Annotate(edit) => document.annotate(edit),
            Command::ShowRun(id) => document.show(id),
            Command::CompareWith(id) => {
                document.runs.compare_with(Some(id));
                document.view.table = Table::Compare;
            }
            Command::RenameRun(id, name) => document.rename(id, &name),
            Command::RemoveRun(id) => {
                if let Some(name) = document.remove(id) {
                    self.toasts.add(Toast::Removed(name));
                }
            }
            Command::Change(change) => self.change(change),
            Command::Inject { who, event } => document.apply(Input::Inject { who, event }),
            Command::Try(change) if document.source().is_a_command() => {
                document.change(change);
                self.act(Action::RecordAgain)?;
            }
            Command::Try(change) => {
                let parent = document.shown().id();
                self.try_change(change, Arrival::ForkOf(parent));
            }
            Command::RunEdited(text, place) => document.run_edited(text, place)?,
            Command::StartHunt(hunt) => self.jobs.start(JobKind::Hunt, "Hunting", |progress| {
                hunt.run(progress).map(|catch| Command::Caught(Box::new((*hunt, catch))))
            }),
            Command::Caught(caught) => self.hunt.caught = Some(*caught),
            Command::OpenPair(pair) => self.open_pair(*pair),
            Command::CancelCatchingUp => document.runs.catching_up().into_iter().for_each(Progress::cancel),
            Command::Opened(opened) => self.take_opened(*opened),
            Command::Add(runs) => {
                for (run, arrival) in runs {
                    if matches!(arrival, Arrival::Compared | Arrival::ForkOfShown) {
                        document.view.table = Table::Compare;
                    }
                    document.add(run, arrival);
                }
            }
            Command::Tried(parent, trial, arrival) => self.take_trial(parent, *trial, arrival),
            Command::Reread(id, reread) => document.take_reread(id, *reread),
            Command::ScenarioReread(file, text) => self.take_reread_scenario(file, &text)?,
            Command::SessionSaved { file, revision, kept } => self.session_saved(file, *revision, kept),
            Command::Contrasted(contrast) => document.runs.take_contrast(*contrast),
            Command::Tell(text) => self.toasts.add(Toast::Done(text)),
            Command::Complain(text) => {
                self.stay();
                self.toasts.add(Toast::Problem(text));
            }
            Command::Cancelled => self.stay(),
            Command::Nothing => {}
        }
        Ok(())
    }

    fn change(&mut self, change: Change) {
        // The cursor is about to leap, which looks like a fault unless it is explained.
        if let Change::Clock(ClockMode::Owned(owner)) = &change
            && self.document.takes_inputs()
        {
            self.toasts.add(Toast::Done(format!("The clock now goes at once to whatever time {owner} asks for.")));
        }
        self.document.change(change);
    }
}

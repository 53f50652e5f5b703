//! The one place where commands take effect.

mod acting;
mod files;
mod runs;
mod saving;
mod share;

use anyhow::{Result, bail};

pub(super) use self::saving::Saving;
use super::app::App;
use super::command::Command;
use super::dialogs::Dialog;
use super::document::Arrival;
use super::jobs::JobKind;
use super::launch::no_flags;
use super::panels::Banner;
use super::paths::PathPurpose;
use crate::engine::Input;
use crate::files::remove_recovery;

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
            Command::Annotate(_) | Command::RenameRun(..) if document.files.is_partial => {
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
            Command::SaveThen(command) => {
                self.saving.after = Some(*command);
                self.save(PathPurpose::Session)?;
            }
            Command::TypePath(purpose, path) => {
                self.dialog = Some(Dialog::path(purpose, &path.unwrap_or_else(|| self.suggested_path(purpose))));
            }
            Command::UsePath(purpose, path) => self.use_path(purpose, path)?,
            Command::GoTo(pos) => document.go_to(pos),
            Command::Scrub(pos) => document.scrub(pos),
            Command::SetAxis(axis) => document.set_axis(axis),
            Command::Pan(viewport) => {
                document.follows = false;
                document.set_viewport(viewport);
            }
            Command::Zoom(viewport) => document.set_viewport(viewport),
            Command::SetPlot(plot) => document.view.plot = plot,
            Command::SetSpeed(speed) => document.set_speed(speed),
            Command::Search(text) => document.view.search = text,
            Command::Adjust(edit) => edit(&mut document.view),
            Command::Annotate(edit) => document.annotate(edit),
            Command::ShowRun(id) => document.show(id),
            Command::CompareWith(id) => document.compare_with(Some(id)),
            Command::RenameRun(id, name) => document.rename(id, &name),
            Command::RemoveRun(id) => {
                if let Some(name) = document.remove(id) {
                    self.add_banner(Banner::Removed(name));
                }
            }
            Command::Change(change) => document.change(change),
            Command::Inject { who, event } => document.apply(Input::Inject { who, event }),
            Command::Try(change) => {
                let parent = document.shown().id();
                self.try_change(change, Arrival::ForkOf(parent));
            }
            Command::RunScenario(text) => self.run_scenario(&text)?,
            Command::StartHunt(hunt) => self.jobs.start(JobKind::Hunt, "Hunting", |progress| {
                hunt.run(progress).map(|catch| Command::Caught(Box::new((*hunt, catch))))
            }),
            Command::Caught(caught) => self.hunt.caught = Some(*caught),
            Command::OpenPair(pair) => self.open_pair(*pair),
            Command::CancelCatchingUp => document.cancel_catching_up(),
            Command::Opened(opened) => self.take_opened(*opened),
            Command::Add(runs) => {
                for (run, arrival) in runs {
                    document.add(run, arrival);
                }
            }
            Command::Tried(parent, trial, arrival) => self.take_trial(parent, *trial, arrival),
            Command::Reread(id, reread) => document.take_reread(id, *reread),
            Command::ScenarioReread(file, text) => self.take_reread_scenario(file, &text)?,
            Command::SessionSaved { file, revision, kept } => self.session_saved(file, *revision, kept),
            Command::Contrasted(contrast) => document.take_contrast(*contrast),
            Command::Tell(text) => self.add_banner(Banner::Done(text)),
            Command::Complain(text) => {
                self.stay();
                self.add_banner(Banner::Problem(text));
            }
            Command::Cancelled => self.stay(),
            Command::Nothing => {}
        }
        Ok(())
    }

    /// News of a thing done takes the place of the last such news, and only so many notices are kept.
    pub(super) fn add_banner(&mut self, banner: Banner) {
        const NOTICES_KEPT: usize = 3;
        self.banners.retain(|old| *old != banner && !matches!(old, Banner::Done(_) | Banner::Removed(_)));
        self.banners.push(banner);
        let is_notice = |banner: &Banner| matches!(banner, Banner::Notice(_) | Banner::Problem(_));
        if self.banners.iter().filter(|banner| is_notice(banner)).count() > NOTICES_KEPT
            && let Some(oldest) = self.banners.iter().position(is_notice)
        {
            self.banners.remove(oldest);
        }
    }
}

//! The one place where commands take effect.

mod files;
mod runs;
mod share;

use egui::ViewportCommand;

use super::App;
use super::actions::{Action, Stride};
use super::command::Command;
use super::dialogs::{Dialog, PathPurpose};
use super::jobs::JobKind;
use super::panels::Banner;
use crate::engine::Input;
use crate::files::ExportFormat;
use crate::trace::{Axis, Traits};
use crate::view::Bookmark;

impl App {
    pub(super) fn apply(&mut self, command: Command) {
        let discards = matches!(
            command,
            Command::Open(_)
                | Command::OpenRun(_)
                | Command::Recover(_)
                | Command::NewFrom(_)
                | Command::Do(Action::Quit)
        );
        let document = &self.document;
        let replaces_work = match command {
            Command::Do(Action::Reload) => document.session_path.is_some() || document.view.notes.draft.is_some(),
            Command::OpenPair(_) => document.trace().has_inputs() || !document.view.notes.bookmarks.is_empty(),
            // A scripted run can be made again; what real programs did and what a person noted cannot.
            Command::Do(Action::Restart) | Command::RunScenario(_) | Command::Listen(_) => {
                document.has_real_programs() || !document.view.notes.bookmarks.is_empty()
            }
            Command::Change(_) | Command::Inject { .. } => document.has_real_programs() && document.would_fork(),
            _ => false,
        };
        if (discards || replaces_work) && document.has_unsaved_work() {
            self.dialog = Some(Dialog::Discard(Box::new(command)));
        } else if let Err(error) = self.carry_out(command) {
            self.apply(Command::Complain(format!("{error:#}")));
        }
    }

    fn carry_out(&mut self, command: Command) -> anyhow::Result<()> {
        let document = &mut self.document;
        match command {
            Command::Do(action) => self.act(action)?,
            Command::Agreed(command) => self.carry_out(*command)?,
            Command::Open(location) => self.open_plainly(location, None),
            Command::OpenRun(run) => {
                document.location.clone().into_iter().for_each(|location| self.open_plainly(location, Some(run)))
            }
            Command::Recover(path) => self.open_plainly(path.into(), None),
            Command::DiscardRecovery(path) => std::fs::remove_file(path)?,
            Command::NewFrom(text) => self.new_from(text)?,
            Command::Listen(options) => self.listen(options)?,
            Command::SaveThen(command) => self.save_then(*command)?,
            Command::TypePath(purpose) => self.dialog = Some(Dialog::path(purpose, self.suggested_path(purpose))),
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
            Command::Annotate(edit) => edit(&mut document.view.notes),
            Command::Change(change) => document.change(change),
            Command::Inject { who, event } => document.apply(Input::Inject { who, event }),
            Command::RunScenario(text) => self.run_scenario(&text)?,
            Command::StartHunt(hunt) => self.jobs.start(JobKind::Hunt, "Hunting", |progress| {
                hunt.run(progress).map(|catch| Command::Caught(Box::new((*hunt, catch))))
            }),
            Command::Caught(caught) => self.hunt.caught = Some(*caught),
            Command::OpenPair(pair) => self.open_pair(*pair),
            Command::Show(shown, other) => self.show_pair(*shown, *other),
            Command::CancelCatchingUp => document.dismiss_worker(),
            Command::Opened(opened) => self.take_opened(*opened),
            Command::Reloaded(opened) => self.take_reloaded(*opened),
            Command::SessionSaved(path, revision) => self.session_saved(path, revision),
            Command::Compare(comparison) => {
                self.jobs.cancel(|kind| kind == JobKind::Difference);
                document.comparison = Some(*comparison);
            }
            Command::Differs { run_id, records, difference } => {
                if let Some(other) = document.comparison.as_mut().filter(|_| run_id == document.run_id) {
                    other.difference = Some((records, difference));
                }
            }
            Command::Tell(text) => self.add_banner(Banner::Done(text)),
            Command::Complain(text) => {
                self.after_save = None;
                self.add_banner(Banner::Problem(text));
            }
            Command::Cancelled => self.after_save = None,
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> anyhow::Result<()> {
        let document = &mut self.document;
        let viewport = document.viewport();
        let about = self.timeline.pointer_share().unwrap_or(viewport.share_of(document.cursor_value()).clamp(0.0, 1.0));
        match action {
            Action::Open => self.ask_for_path(PathPurpose::Open),
            Action::OpenTyped => self.apply(Command::TypePath(PathPurpose::Open)),
            Action::Reload => self.reload(),
            Action::FollowFile => {
                self.following = self.following.xor(Some(std::time::Instant::now()));
                self.reload();
            }
            Action::Save => self.save(PathPurpose::Session)?,
            Action::SaveAs => self.ask_for_path(PathPurpose::Session),
            Action::SaveTyped => self.apply(Command::TypePath(PathPurpose::Session)),
            Action::SaveScenario => self.save(PathPurpose::Scenario)?,
            Action::SaveScenarioAs => self.ask_for_path(PathPurpose::Scenario),
            Action::Export(format) => self.ask_for_path(PathPurpose::Export(format)),
            Action::ExportTyped => self.apply(Command::TypePath(PathPurpose::Export(ExportFormat::Svg))),
            Action::Listen => self.dialog = Some(Dialog::listen(document)),
            Action::StopListening => document.dismiss_worker(),
            Action::Quit => {
                self.forget_recovered();
                self.is_quitting = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
            Action::PlayOrPause if document.is_playing() => document.pause(),
            Action::PlayOrPause | Action::Restart if document.awaits_listening() => self.act(Action::Listen)?,
            Action::PlayOrPause if document.offered.is_empty() => document.play(),
            Action::PlayOrPause => self.apply(Action::Restart.into()),
            Action::Restart => self.restart()?,
            Action::ShiftSpeed(direction) => document.shift_speed(direction),
            Action::Step(stride, direction) => document.step(stride, direction),
            Action::GoToStart => document.go_to(0),
            Action::GoToEnd => document.go_to_live_end(),
            Action::VerifyReplay => self.verify_replay(),
            Action::CompareStrict => self.compare_strict(),
            Action::CompareFile => self.ask_for_path(PathPurpose::Compare),
            Action::GoToDifference => document.first_difference().into_iter().for_each(|pos| document.go_to(pos)),
            Action::SwapRuns => document.swap_runs(),
            Action::StopComparing => document.comparison = None,
            Action::Hunt => self.hunt.open(document),
            Action::EditScenario => self.editor.is_open = !self.editor.is_open,
            Action::NextAxis => document.set_axis(match document.view.axis {
                Axis::Simulated if document.trace().traits().contains(Traits::WALL) => Axis::Wall,
                Axis::Simulated | Axis::Wall => Axis::Steps,
                Axis::Steps => Axis::Simulated,
            }),
            Action::ZoomIn => document.set_viewport(viewport.zoomed(1.5, about)),
            Action::ZoomOut => document.set_viewport(viewport.zoomed(1.0 / 1.5, about)),
            Action::PanLeft => self.apply(Command::Pan(viewport.panned(-0.15))),
            Action::PanRight => self.apply(Command::Pan(viewport.panned(0.15))),
            Action::ScrollLanes(direction) => self.timeline.scroll_by_page(direction),
            Action::Fit => document.view.viewport = None,
            Action::Follow => {
                document.follows = !document.follows;
                document.keep_cursor_in_view();
            }
            Action::Find => {
                self.preferences.hides_records = false;
                self.records.wants_focus = true;
            }
            Action::Bookmark => {
                let (record, bookmarks) = (document.focus(), &mut document.view.notes.bookmarks);
                if let Err(index) = bookmarks.binary_search_by_key(&record, |bookmark| bookmark.record) {
                    bookmarks.insert(index, Bookmark { record, note: String::new() });
                }
                self.preferences.hides_sidebar = false;
            }
            Action::ShowAllLanes => document.view.notes.hidden_lanes.clear(),
            Action::ShowUnread => self.dialog = Some(Dialog::Unread),
            Action::Keys => self.dialog = Some(Dialog::Keys),
            Action::Legend => self.dialog = Some(Dialog::Legend),
        }
        Ok(())
    }

    pub(super) fn is_enabled(&self, action: Action) -> bool {
        let document = &self.document;
        let is_scripted = document.scenario.as_ref().is_some_and(|scenario| scenario.remotes().is_empty())
            && document.setup().is_some_and(|setup| !setup.listening);
        let is_on_disk = document.location.as_ref().is_some_and(|location| location.path().is_some());
        match action {
            Action::Reload => is_on_disk,
            Action::FollowFile => is_on_disk && document.scenario.is_none(),
            Action::Restart
            | Action::VerifyReplay
            | Action::EditScenario
            | Action::SaveScenario
            | Action::SaveScenarioAs => document.scenario.is_some(),
            Action::CompareStrict | Action::Hunt => is_scripted,
            Action::Listen => !document.is_attached(),
            Action::StopListening => document.is_attached(),
            Action::Step(Stride::Breakpoint, _) => document.view.notes.breakpoints.iter().any(|(_, is_on)| *is_on),
            Action::GoToDifference => document.first_difference().is_some(),
            Action::SwapRuns => document.comparison.is_some() && !document.is_attached(),
            Action::StopComparing => document.comparison.is_some(),
            Action::ShowAllLanes => !document.view.notes.hidden_lanes.is_empty(),
            Action::ShowUnread => document.trace().origin.unread.count > 0,
            _ => true,
        }
    }

    /// News of a thing done takes the place of the last such news, and only so much is kept.
    pub(super) fn add_banner(&mut self, banner: Banner) {
        const KEPT: usize = 4;
        self.banners.retain(|old| *old != banner && !matches!(old, Banner::Done(_)));
        self.banners.push(banner);
        self.banners.drain(..self.banners.len().saturating_sub(KEPT));
    }
}

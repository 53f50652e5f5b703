//! What each action does.

use anyhow::Result;
use egui::Theme;

use crate::files::ExportFormat;
use crate::scenario::{Change, ClockMode};
use crate::trace::{Axis, Traits};
use crate::ui::actions::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::dialogs::Dialog;
use crate::ui::document::{Arrival, Document, Source};
use crate::ui::panels::{TEMPLATES, Toast};
use crate::ui::paths::PathPurpose;
use crate::view::Table;

impl App {
    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        let document = &mut self.document;
        let viewport = document.viewport();
        let about = self.timeline.pointer_share().unwrap_or(viewport.share_of(document.cursor_value()).clamp(0.0, 1.0));
        match action {
            Action::NewScenario => self.apply(Command::NewFrom(TEMPLATES[0].1)),
            Action::Open => self.ask_for_path(PathPurpose::Open),
            Action::OpenTyped => self.apply(Command::TypePath(PathPurpose::Open, None)),
            Action::Reload => self.reload(),
            Action::FollowFile => {
                self.toasts.retain(|banner| *banner != Toast::ChangedOnDisk);
                document.follow_log(!document.shown().is_following());
            }
            Action::Recover => {
                if !self.offer_recoveries() {
                    self.toasts.add(Toast::Done("There is no work to recover.".to_owned()));
                }
            }
            Action::Save => self.save(PathPurpose::Session)?,
            Action::SaveAs => self.ask_for_path(PathPurpose::Session),
            Action::SaveTyped => self.apply(Command::TypePath(PathPurpose::Session, None)),
            Action::SaveScenario => self.save(PathPurpose::Scenario)?,
            Action::SaveScenarioAs => self.ask_for_path(PathPurpose::Scenario),
            Action::Export(format) => self.ask_for_path(PathPurpose::Export(format)),
            Action::ExportTyped => self.apply(Command::TypePath(PathPurpose::Export(ExportFormat::Svg), None)),
            Action::CopyPicture(format) => self.copy_picture(format)?,
            Action::Record => self.dialog = Some(Dialog::record(document.next_request())),
            Action::RecordAgain => {
                if let Some(request) = document.next_request() {
                    self.record_again(request)?;
                }
            }
            Action::DebugFromHere => self.debug_from(self.document.focus()),
            Action::Listen => self.dialog = Some(Dialog::listen(document)),
            Action::StopPrograms => document.runs.end_programs(),
            Action::Quit => self.quit(),

            Action::Undo | Action::Redo => {
                if action == Action::Undo {
                    document.undo()
                } else {
                    document.redo()
                }
                self.toasts.retain(|banner| !matches!(banner, Toast::Removed(_)));
            }
            Action::GoAnywhere => self.dialog = Some(Dialog::go("")),
            Action::BreakAtTime => self.dialog = Some(Dialog::go("stop at ")),
            Action::Find => {
                document.view.table = Table::Records;
                self.drawer.focus_search();
            }
            Action::Bookmark => {
                document.bookmark_cursor();
                self.apply(Command::Inspect("Setup"));
            }
            Action::EditScenario => self.editor.is_open = !self.editor.is_open,

            Action::PlayOrPause if document.source() == Source::Program => document.playback().hold_or_release(),
            Action::PlayOrPause if document.is_playing() => document.playback().pause(),
            Action::PlayOrPause | Action::Restart if document.awaits_listening() => self.act(Action::Listen)?,
            Action::PlayOrPause if document.offered.is_empty() => document.playback().play(),
            Action::PlayOrPause => self.apply(Action::Restart.into()),
            Action::Restart if document.source().is_a_command() => self.act(Action::RecordAgain)?,
            Action::Restart => self.restart()?,
            Action::ShiftSpeed(direction) => document.playback().shift_speed(direction),
            Action::Step(stride, direction) => document.playback().step(stride, direction),
            Action::GoToStart => document.playback().go_to(0),
            Action::GoToEnd => document.playback().go_to_live_end(),
            Action::VerifyReplay => self.verify_replay(),
            Action::MakeScenario => self.make_scenario(),
            Action::Hunt if document.source().is_a_command() => self.program_hunt.request = document.next_request(),
            Action::Hunt => self.hunt.open(document),

            Action::FlipStrict => document.change(strict_flipped(document)),
            Action::FastClock => self.set_clock(ClockMode::Fast),
            Action::RealTimeClock => self.set_clock(ClockMode::RealTime(self.document.real_time_options())),
            Action::OwnedClock => {
                let trace = document.trace();
                let owner = trace.get(document.focus()).lane.participant().or(trace.names.participants().next());
                if let Some(owner) = owner.map(|lane| trace.names.lane(lane).to_owned()) {
                    self.set_clock(ClockMode::Owned(owner));
                }
            }

            Action::ShowNextRun(direction) => document.show_next(direction),
            Action::RemoveRun => {
                let shown = document.shown().id();
                self.apply(Command::RemoveRun(shown));
            }
            Action::CompareStrict => {
                let flipped = strict_flipped(document);
                self.try_change(flipped, Arrival::Compared);
            }
            Action::CompareFile => self.ask_for_path(PathPurpose::Compare),
            Action::GoToDifference => {
                if let Some(pos) = document.runs.first_difference() {
                    document.playback().go_to(pos);
                }
            }
            Action::SwapRuns => {
                if let Some(other) = document.comparison() {
                    document.show(other.id());
                }
            }
            Action::StopComparing => document.runs.compare_with(None),

            Action::NextAxis => {
                let next = match document.view.axis {
                    Axis::Simulated if document.trace().traits().contains(Traits::WALL) => Axis::Wall,
                    Axis::Simulated | Axis::Wall => Axis::Steps,
                    Axis::Steps => Axis::Simulated,
                };
                document.playback().set_axis(next);
            }
            Action::ZoomIn => document.playback().zoom_to(Some(viewport.zoomed(1.5, about))),
            Action::ZoomOut => document.playback().zoom_to(Some(viewport.zoomed(1.0 / 1.5, about))),
            Action::ZoomToRange => {
                if let Some(range) = document.view.range_viewport(document.trace()) {
                    document.playback().zoom_to(Some(range));
                }
            }
            Action::PanLeft => self.apply(Command::Pan(viewport.panned(-0.15))),
            Action::PanRight => self.apply(Command::Pan(viewport.panned(0.15))),
            Action::ScrollLanes(direction) => self.timeline.scroll_by_page(direction),
            Action::Fit => document.playback().zoom_to(None),
            Action::Follow => {
                document.follows = !document.follows;
                document.playback().keep_cursor_in_view();
            }
            Action::CriticalPath => {
                document.view.critical_path = !(document.view.critical_path && document.view.axis == Axis::Wall);
                if document.view.critical_path && document.view.axis != Axis::Wall {
                    document.playback().set_axis(Axis::Wall);
                }
            }
            Action::ShowAllLanes => document.annotate(|notes| notes.hidden_lanes.clear()),
            Action::FlipTheme => self.context.set_theme(Theme::from_dark_mode(self.context.theme() == Theme::Light)),
            Action::FlipInspector => self.preferences.hides_inspector = !self.preferences.hides_inspector,
            Action::FlipDrawer => {
                let usual = if document.comparison().is_some() { Table::Compare } else { Table::Records };
                document.view.table = if document.view.table == Table::Shut { usual } else { Table::Shut };
            }
            Action::ShowUnread => self.dialog = Some(Dialog::Unread),
            Action::Keys => self.dialog = Some(Dialog::Keys),
            Action::Legend => self.dialog = Some(Dialog::Legend),
        }
        Ok(())
    }

    fn set_clock(&mut self, mode: ClockMode) {
        if self.document.settings().clock != mode {
            self.change(Change::Clock(mode));
        }
    }
}

fn strict_flipped(document: &Document) -> Change {
    Change::Strict { who: None, on: Some(!document.is_strict()) }
}

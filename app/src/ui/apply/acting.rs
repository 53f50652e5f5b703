//! What each action does, and when it can be done.

use anyhow::Result;
use egui::Theme;

use crate::files::{ExportFormat, Location};
use crate::scenario::{Change, ClockMode};
use crate::trace::{Axis, Traits};
use crate::ui::actions::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::dialogs::Dialog;
use crate::ui::document::{Arrival, Document, Stride};
use crate::ui::panels::Banner;
use crate::ui::paths::PathPurpose;

/// What a new scenario begins as.
const STARTER: &str = include_str!("starter.ron");

impl App {
    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        let document = &mut self.document;
        let viewport = document.viewport();
        let about = self.timeline.pointer_share().unwrap_or(viewport.share_of(document.cursor_value()).clamp(0.0, 1.0));
        match action {
            Action::NewScenario => self.apply(Command::NewFrom(STARTER)),
            Action::Open => self.ask_for_path(PathPurpose::Open),
            Action::OpenTyped => self.apply(Command::TypePath(PathPurpose::Open, None)),
            Action::Reload => self.reload(),
            Action::FollowFile => {
                self.banners.retain(|banner| *banner != Banner::ChangedOnDisk);
                document.follow_log(!document.shown().is_following());
            }
            Action::Recover => {
                if !self.offer_recoveries() {
                    self.add_banner(Banner::Done("There is no work to recover.".to_owned()));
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
            Action::Record => self.dialog = Some(Dialog::record(document.recorded_request())),
            Action::RecordAgain => match document.recorded_request() {
                Some(request) if document.shown().was_recorded_here() && !document.shown().has_recorded_nothing() => {
                    self.record(request, None)?
                }
                // A command that came in a file, or showed nothing, is looked over before it is run.
                request => self.dialog = Some(Dialog::record(request)),
            },
            Action::Listen => self.dialog = Some(Dialog::listen(document)),
            Action::StopPrograms => document.end_programs(),
            Action::Quit => self.quit(),

            Action::Undo | Action::Redo => {
                if action == Action::Undo {
                    document.undo()
                } else {
                    document.redo()
                }
                self.banners.retain(|banner| !matches!(banner, Banner::Removed(_)));
            }
            Action::GoAnywhere => self.dialog = Some(Dialog::go()),
            Action::Find => {
                self.preferences.hides_records = false;
                self.records.wants_focus = true;
            }
            Action::Bookmark => {
                document.bookmark_cursor();
                self.preferences.hides_sidebar = false;
            }
            Action::EditScenario => self.editor.is_open = !self.editor.is_open,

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
            Action::MakeScenario => self.make_scenario(),
            Action::Hunt => self.hunt.open(document),

            Action::FlipStrict => document.change(strict_flipped(document)),
            Action::FastClock => set_clock(document, ClockMode::Fast),
            Action::RealTimeClock => set_clock(document, ClockMode::RealTime(document.real_time_options())),
            Action::OwnedClock => {
                let trace = document.trace();
                let owner = trace.get(document.focus()).lane.participant().or(trace.names.participants().next());
                if let Some(owner) = owner.map(|lane| trace.names.lane(lane).to_owned()) {
                    set_clock(document, ClockMode::Owned(owner));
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
                if let Some(pos) = document.first_difference() {
                    document.go_to(pos);
                }
            }
            Action::SwapRuns => {
                if let Some(other) = document.comparison() {
                    document.show(other.id());
                }
            }
            Action::StopComparing => document.compare_with(None),

            Action::NextAxis => document.set_axis(match document.view.axis {
                Axis::Simulated if document.trace().traits().contains(Traits::WALL) => Axis::Wall,
                Axis::Simulated | Axis::Wall => Axis::Steps,
                Axis::Steps => Axis::Simulated,
            }),
            Action::ZoomIn => document.set_viewport(viewport.zoomed(1.5, about)),
            Action::ZoomOut => document.set_viewport(viewport.zoomed(1.0 / 1.5, about)),
            Action::ZoomToRange => {
                if let Some(range) = document.view.range_viewport(document.trace()) {
                    document.set_viewport(range);
                }
            }
            Action::PanLeft => self.apply(Command::Pan(viewport.panned(-0.15))),
            Action::PanRight => self.apply(Command::Pan(viewport.panned(0.15))),
            Action::ScrollLanes(direction) => self.timeline.scroll_by_page(direction),
            Action::Fit => document.view.viewport = None,
            Action::Follow => {
                document.follows = !document.follows;
                document.keep_cursor_in_view();
            }
            Action::CriticalPath => {
                document.view.critical_path = !document.view.critical_path;
                if document.view.critical_path && document.view.axis != Axis::Wall {
                    document.set_axis(Axis::Wall);
                }
            }
            Action::ShowAllLanes => document.annotate(|notes| notes.hidden_lanes.clear()),
            Action::FlipTheme => self.context.set_theme(Theme::from_dark_mode(self.context.theme() == Theme::Light)),
            Action::ShowUnread => self.dialog = Some(Dialog::Unread),
            Action::Keys => self.dialog = Some(Dialog::Keys),
            Action::Legend => self.dialog = Some(Dialog::Legend),
        }
        Ok(())
    }

    pub(in crate::ui) fn is_enabled(&self, action: Action) -> bool {
        let document = &self.document;
        let is_on_disk = document.files.location.as_ref().and_then(Location::path).is_some();
        let is_recording = || document.runs().iter().any(|run| run.is_recording());
        match action {
            Action::Save
            | Action::SaveAs
            | Action::SaveTyped
            | Action::Export(_)
            | Action::ExportTyped
            | Action::Bookmark
            | Action::CompareFile => !document.files.is_partial,
            Action::Reload => is_on_disk && !document.shown().is_following(),
            Action::FollowFile => document.shown().can_be_followed(),
            Action::Restart
            | Action::VerifyReplay
            | Action::EditScenario
            | Action::SaveScenario
            | Action::SaveScenarioAs
            | Action::FlipStrict
            | Action::FastClock
            | Action::RealTimeClock
            | Action::OwnedClock => document.scenario().is_some(),
            Action::CompareStrict | Action::Hunt => document.is_scripted(),
            Action::MakeScenario => {
                let is_real = document.scenario().is_none() && !document.files.is_partial;
                is_real
                    && document.trace().traits().contains(Traits::WALL | Traits::GRANTS)
                    && !document.shown().is_recording()
            }
            Action::Record => !is_recording(),
            Action::RecordAgain => {
                !is_recording() && !document.files.is_partial && document.recorded_request().is_some()
            }
            Action::Listen => !document.is_listening(),
            Action::StopPrograms => document.is_listening() || is_recording(),
            Action::Undo => document.can_undo(),
            Action::Redo => document.can_redo(),
            Action::ShowNextRun(_) => document.runs().len() > 1,
            Action::RemoveRun => document.can_remove(document.shown()),
            Action::Step(Stride::Breakpoint, _) => document.view.notes.breakpoints.iter().any(|(_, is_on)| *is_on),
            Action::GoToDifference => document.first_difference().is_some(),
            Action::SwapRuns | Action::StopComparing => document.comparison().is_some(),
            Action::ZoomToRange => document.view.range.is_some(),
            Action::CriticalPath => document.trace().traits().contains(Traits::WALL),
            Action::ShowAllLanes => !document.view.notes.hidden_lanes.is_empty(),
            Action::ShowUnread => document.trace().origin.unread.count > 0,
            _ => true,
        }
    }
}

fn strict_flipped(document: &Document) -> Change {
    Change::Strict { who: None, on: Some(!document.is_strict()) }
}

fn set_clock(document: &mut Document, mode: ClockMode) {
    if document.settings().clock != mode {
        document.change(Change::Clock(mode));
    }
}

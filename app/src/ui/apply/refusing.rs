//! When an action cannot be done, and why. A greyed-out control says it on hover, and a key in a toast.

use crate::files::Location;
use crate::trace::Traits;
use crate::ui::actions::Action;
use crate::ui::app::App;
use crate::ui::document::{Ability, Stride};

const STILL_READING: &str = "The session is still being read.";
const NO_SCENARIO: &str = "This run has no scenario.";
const IS_RECORDING: &str = "A program is being recorded. Stop it first.";

fn unless(is_so: bool, why: &'static str) -> Option<&'static str> {
    if is_so { None } else { Some(why) }
}

impl App {
    pub(in crate::ui) fn refusal(&self, action: Action) -> Option<&'static str> {
        let (document, runs) = (&self.document, &self.document.runs);
        let (source, shown, traits) = (document.source(), document.shown(), document.trace().traits());
        let partial = unless(!document.files.is_partial, STILL_READING);
        match action {
            Action::Save
            | Action::SaveAs
            | Action::SaveTyped
            | Action::Export(_)
            | Action::ExportTyped
            | Action::Bookmark
            | Action::BreakAtTime
            | Action::CompareFile => partial,
            Action::Reload => {
                let is_on_disk = document.files.location.as_ref().and_then(Location::path).is_some();
                unless(is_on_disk, "No file is open.").or(unless(!shown.is_following(), "The file is being followed."))
            }
            Action::FollowFile => unless(shown.can_be_followed(), "Only a log in a file can be followed."),
            Action::Restart if source.is_a_command() => self.refusal(Action::RecordAgain),
            Action::Restart
            | Action::VerifyReplay
            | Action::EditScenario
            | Action::SaveScenario
            | Action::SaveScenarioAs => unless(document.scenario().is_some(), NO_SCENARIO),
            Action::FlipStrict => source.refusal(Ability::BeStrict),
            Action::FastClock | Action::RealTimeClock => source.refusal(Ability::Pace),
            Action::OwnedClock => source.refusal(Ability::BeOwned),
            Action::PlayOrPause if shown.is_recording() => source.refusal(Ability::Pause),
            Action::DebugFromHere => self
                .refusal(Action::RecordAgain)
                .or(unless(traits.contains(Traits::GRANTS) && !shown.has_recorded_nothing(), "No step was recorded.")),
            Action::Hunt if source.is_a_command() => self.refusal(Action::RecordAgain),
            Action::CompareStrict | Action::Hunt => {
                unless(document.is_scripted(), "This needs a scenario that runs without real programs.")
            }
            Action::MakeScenario => partial
                .or(unless(document.scenario().is_none(), "This run is a scenario already."))
                .or(unless(!shown.is_recording(), IS_RECORDING))
                .or(unless(
                    traits.contains(Traits::WALL | Traits::GRANTS),
                    "This log has no timed steps to fit one to.",
                )),
            Action::Record => unless(!runs.is_any_recording(), IS_RECORDING),
            Action::RecordAgain => partial
                .or(unless(source.is_a_command(), "This run is not a recording of a command."))
                .or(unless(!runs.is_any_recording(), IS_RECORDING)),
            Action::Listen => unless(!runs.is_any_listening(), "Clockscope is listening already."),
            Action::StopPrograms => {
                unless(runs.is_any_listening() || runs.is_any_recording(), "No program is running.")
            }
            Action::Undo => unless(document.can_undo(), "There is nothing to undo."),
            Action::Redo => unless(document.can_redo(), "There is nothing to redo."),
            Action::ShowNextRun(_) => unless(runs.every_run().count() > 1, "There is only one run."),
            Action::RemoveRun => {
                unless(runs.can_remove(shown), "The last run stays, and so does one that is still live.")
            }
            Action::Step(Stride::Breakpoint, _) => {
                let is_any_on = document.view.notes.breakpoints.iter().any(|(_, is_on)| *is_on);
                unless(is_any_on, "There is no breakpoint. Add one in the Run menu, or under Setup.")
            }
            Action::GoToDifference => {
                unless(runs.first_difference().is_some(), "No difference from another run is known.")
            }
            Action::SwapRuns | Action::StopComparing => {
                unless(runs.comparison().is_some(), "No run is being compared.")
            }
            Action::ZoomToRange => {
                unless(document.view.range.is_some(), "Shift+drag over the lanes to select a range.")
            }
            Action::CriticalPath => {
                unless(traits.contains(Traits::WALL | Traits::GRANTS), "A critical path needs steps with wall time.")
            }
            Action::ShowAllLanes => unless(!document.view.notes.hidden_lanes.is_empty(), "No lane is hidden."),
            Action::ShowUnread => unless(document.trace().origin.unread.count > 0, "Every line was understood."),
            _ => None,
        }
    }
}

use clockscope_trace::Outcome;
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::words::{count, times};

use super::step_cost::step_cost;
use super::{Wording, Words};
use crate::findings::incidents::Reported;
use crate::findings::{Context, FindingKind};
use crate::lanes::LaneStatus;

impl Wording for Reported {
    fn words(&self, context: &Context<'_>) -> Words {
        let Self { about, incident, .. } = self;
        let (who, peer, at) = (context.name(about.lane), context.name(about.peer), context.time(self.time(context)));
        let (name, note) = (context.names.word(about.name), context.names.word(incident.note));
        let again = (incident.count > 1).then(|| format!("It happened {}.", times(incident.count)));
        match about.kind {
            FindingKind::Died if context.totals.master_clock => {
                let how = if note.is_empty() { "it crashed" } else { note };
                Words::new(format!("{who} died at {at}"), format!("{who} went at {at} without leaving: {how}."))
                    .and((context.outcome() != Outcome::Stalled).then(|| "The others went on without it.".to_owned()))
                    .and(again)
                    .remedy("Its own log should say why; a clean exit says leave first.")
            }
            FindingKind::Died => {
                let how = if note.is_empty() { String::new() } else { format!(": {}", note.trim_end_matches('.')) };
                let stuck = self.hung_for(context).map(|silence| {
                    let usual = context.totals[about.lane].steps.lengths.median();
                    format!("By then it had been silent for {silence}, where its median step is {usual}, so it had probably hung.")
                });
                let has_stepped = |lane| context.totals[lane].grants + context.totals[lane].events > 0;
                let when = match incident.had_left {
                    _ if !context.names.participants().any(has_stepped) => "before its first step".to_owned(),
                    true => format!("after it had left the run at {at}"),
                    false => format!("at {at}"),
                };
                let has_stack = context.stack_of(about.lane).is_some();
                Words::new(format!("{who} died {when}"), format!("{who} ended badly {when}{how}."))
                    .and(stuck)
                    .and(again)
                    .remedy(if has_stack { "Its stack shows where." } else { "Its own output should say why." })
            }
            FindingKind::Expectation => Words::new(format!("Expected {name}"), format!("Expected {name}, but {note}."))
                .remedy("Where a parameter or the seed decides that, a hunt finds the point."),
            FindingKind::Rejected => {
                let has_left = context.totals.states[about.peer].status == LaneStatus::Left;
                let besides = if has_left { ", and everything once it has left" } else { "" };
                Words::new(
                    format!("{peer} rejected {who}'s {name}"),
                    format!("{peer} rejected {who}'s {name} at {at}."),
                )
                .and(again)
                .and(format!("It rejects the features that it lists{besides}."))
                .remedy("Ask for something else, or handle it with `rejected:`.")
            }
            FindingKind::Reordered => {
                let cause = format!(
                    "{who} stamped {name} by the real clock, which had run on to {} while it worked, so {note} went first.",
                    incident.first_amount
                );
                Words::new(format!("{note} overtook {name}"), cause).and(again).remedy(
                    "Stamp it from simulated time (ScheduleNow, with the legacy switch off), or work less before it.",
                )
            }
            FindingKind::PastRequest => {
                let what = if name.is_empty() {
                    "asked for a time".to_owned()
                } else {
                    format!("scheduled {name} for a time")
                };
                Words::new(
                    format!("{who} asked for the past"),
                    format!("At {at} {who} {what} that had gone, which counts as now."),
                )
                .and(again)
                .remedy("Work it out from the time last granted.")
            }
            FindingKind::Idle => {
                Words::new(format!("Nothing to do after {at}"), format!("The run stopped at {at} because {name}."))
                    .remedy(
                        "If that is too soon, someone did not schedule its next step or reply; if not, lower `until`.",
                    )
            }
            _ => self.late_follower(context),
        }
    }
}

impl Reported {
    fn late_follower(&self, context: &Context<'_>) -> Words {
        let (lane, worst) = (self.about.lane, self.incident.largest);
        let (who, setter) = (context.name(lane), self.incident.owner.map_or("The owner", |owner| context.name(owner)));
        let skipped =
            self.ticks_skipped.map(|ticks| format!(", and skipped {}", count(ticks, "tick"))).unwrap_or_default();
        let cause = format!(
            "{setter} sets the clock without waiting, so {who} was granted later than it asked {}, by up to {worst}{skipped}.",
            times(self.incident.count)
        );
        let words = Words::new(format!("{who} runs up to {worst} late"), cause);
        let words = if self.cannot_keep_up() {
            let cost = step_cost(context, lane, false);
            words
                .and(format!("It cannot keep up: {}.", cost.cause))
                .remedy(format!("{} would put it on time.", cost.remedy))
        } else {
            words.remedy(format!(
                "Smaller steps in the owner, or a step in {who} that is a multiple of them, would put it on time."
            ))
        };
        words.remedy_by("So would the fast clock.", Some(Change::Clock(ClockMode::Fast)))
    }
}

//! Findings that a single record shows, folded by who and what.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector};
use super::step_cost::step_cost;
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::totals::Seat;
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{count, times};
use clockscope_trace::{Flags, Lane, Outcome, Pos, Record, RecordView, Word};

#[derive(Clone, Copy)]
struct Incident {
    pos: Pos,
    shown_by: Pos,
    at: SimTime,
    note: Word,
    /// How late the first grant was, or the stamp of the first event overtaken.
    first_amount: Span,
    /// Who owned the clock then, which may have left by the end.
    owner: Option<Lane>,
    count: u64,
    /// Of late grants: how many were for a time that had passed before the request was heard.
    already_passed: u64,
    largest: Span,
}

/// Incidents that agree in all of this are one finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct About {
    kind: FindingKind,
    lane: Lane,
    peer: Lane,
    name: Word,
}

#[derive(Clone, Default)]
pub(super) struct Incidents {
    all: FxHashMap<About, Incident>,
    ticks_skipped: FxHashMap<Lane, u64>,
}

impl Detector for Incidents {
    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, holding }: Before<'_>) {
        const TELLING: Flags = Flags::FAILED.union(Flags::PAST).union(Flags::OVERTAKEN).union(Flags::IDLE);
        let about = |kind| About { kind, lane: record.lane, peer: Lane::CLOCK, name: Word::NONE };
        let (about, amount, shown_by) = match record.view() {
            RecordView::Grant { late, .. } if late > Span::ZERO && totals.master_clock => {
                (about(FindingKind::LateFollower), late, None)
            }
            RecordView::Skip { ticks, .. } => return *self.ticks_skipped.entry(record.lane).or_default() += ticks,
            _ if !record.flags.intersects(TELLING) => return,
            RecordView::Leave { .. } => (about(FindingKind::Died), Span::ZERO, None),
            RecordView::Phase { phase, .. } => {
                (About { name: phase, peer: record.peer, ..about(FindingKind::Rejected) }, Span::ZERO, None)
            }
            RecordView::Expect { claim, who, evidence, .. } => (
                About { name: claim, peer: who.unwrap_or_default(), ..about(FindingKind::Expectation) },
                Span::ZERO,
                evidence,
            ),
            RecordView::Event { name, stamp, .. } if record.is(Flags::OVERTAKEN) => {
                (About { name, ..about(FindingKind::Reordered) }, Span(stamp.0), None)
            }
            RecordView::Request { .. } | RecordView::Schedule { .. } if totals.master_clock => {
                (About { name: record.name, ..about(FindingKind::PastRequest) }, Span::ZERO, None)
            }
            RecordView::End { reason, .. } if record.is(Flags::IDLE) => {
                (About { name: reason, ..about(FindingKind::Idle) }, Span::ZERO, None)
            }
            _ => return,
        };
        let incident = self.all.entry(about).or_insert(Incident {
            pos,
            shown_by: shown_by.unwrap_or(pos),
            at: record.sim,
            note: record.note,
            first_amount: amount,
            owner: holding.owner,
            count: 0,
            already_passed: 0,
            largest: Span::ZERO,
        });
        incident.count += 1;
        incident.already_passed += u64::from(totals[record.lane].seated.0 + 1 == pos);
        incident.largest = incident.largest.max(amount);
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let incidents = ranked(&self.all, |incident| std::cmp::Reverse(incident.pos)).into_iter();
        let worded = |(about, incident): (&About, &Incident)| {
            word(context, *about, incident, self.ticks_skipped.get(&about.lane).copied()).counted(incident.count)
        };
        incidents.map(worded).collect()
    }
}

fn word(context: &Context<'_>, about: About, incident: &Incident, ticks_skipped: Option<u64>) -> Finding {
    let (Incident { shown_by: pos, at, .. }, kind, names) = (*incident, about.kind, context.names);
    let (who, peer, name, note) =
        (names.lane(about.lane), names.lane(about.peer), names.word(about.name), names.word(incident.note));
    let again = if incident.count > 1 { format!(" It happened {}.", times(incident.count)) } else { String::new() };
    let finding = |severity, who: &[Lane], title, text| context.finding(kind, severity, who, pos, title, text).at(at);
    match kind {
        FindingKind::Died if context.totals.master_clock => {
            let how = if note.is_empty() { "it crashed" } else { note };
            let others = if context.outcome() == Outcome::Stalled { "" } else { " The others went on without it." };
            let text = format!("{who} went at {at} without leaving: {how}.{others}{again}");
            finding(Severity::Error, &[about.lane], format!("{who} died at {at}"), text)
                .remedy("Its own log should say why; a clean exit says leave first.")
        }
        FindingKind::Died => {
            let how = if note.is_empty() { String::new() } else { format!(": {}", note.trim_end_matches('.')) };
            let at = at.max(context.totals[about.lane].now);
            let steps = &context.totals[about.lane].steps;
            let was_stuck = steps.has_spike()
                && steps.longest.length >= Span::SECOND
                && steps.longest.ended == context.totals[about.lane].seated.1;
            let stuck = match was_stuck {
                true => format!(
                    " By then it had been silent for {}, where its median step is {}, so it had probably hung.",
                    steps.longest.length,
                    steps.lengths.median()
                ),
                false => String::new(),
            };
            let text = format!("{who} ended badly at {at}{how}.{stuck}{again}");
            let died = finding(Severity::Error, &[about.lane], format!("{who} died at {at}"), text).at(at);
            let remedy = if died.stack.is_some() { "Its stack shows where." } else { "Its own output should say why." };
            died.remedy(remedy)
        }
        FindingKind::Expectation => {
            finding(Severity::Error, &[about.peer], format!("Expected {name}"), format!("Expected {name}, but {note}."))
                .remedy("Where a parameter or the seed decides that, a hunt finds the point.")
        }
        FindingKind::Rejected => {
            let reason = if context.totals[about.peer].seat == Seat::Left {
                "It rejects the features that it lists, and everything once it has left"
            } else {
                "It rejects the features that it lists"
            };
            let text = format!("{peer} rejected {who}'s {name} at {at}.{again} {reason}.");
            finding(Severity::Warning, &[about.peer, about.lane], format!("{peer} rejected {who}'s {name}"), text)
                .remedy("Ask for something else, or handle it with `rejected:`.")
        }
        FindingKind::Reordered => {
            let text = format!(
                "{who} stamped {name} by the real clock, which had run on to {} while it worked, so {note} went first.{again}",
                incident.first_amount
            );
            finding(Severity::Warning, &[about.lane], format!("{note} overtook {name}"), text).remedy(
                "Stamp it from simulated time (ScheduleNow, with the legacy switch off), or work less before it.",
            )
        }
        FindingKind::PastRequest => {
            let what =
                if name.is_empty() { "asked for a time".to_owned() } else { format!("scheduled {name} for a time") };
            let text = format!("At {at} {who} {what} that had gone, which counts as now.{again}");
            finding(Severity::Warning, &[about.lane], format!("{who} asked for the past"), text)
                .remedy("Work it out from the time last granted.")
        }
        FindingKind::Idle => {
            let last_at_work = names.participants().max_by_key(|lane| context.totals[*lane].seated.0);
            let text = format!("The run stopped at {at} because {name}.");
            finding(Severity::Note, last_at_work.as_slice(), format!("Nothing to do after {at}"), text)
                .remedy("If that is too soon, someone did not schedule its next step or reply; if not, lower `until`.")
        }
        _ => {
            let (worst, owner) = (incident.largest, incident.owner.unwrap_or_default());
            let setter = owner.participant().map_or("The owner", |owner| names.lane(owner));
            let skipped =
                ticks_skipped.map(|ticks| format!(", and skipped {}", count(ticks, "tick"))).unwrap_or_default();
            let mut text = format!(
                "{setter} sets the clock without waiting, so {who} was granted later than it asked {}, by up to {worst}{skipped}.",
                times(incident.count)
            );
            let remedy = if incident.already_passed * 2 > incident.count {
                let cost = step_cost(context, about.lane, false);
                text += &format!(" It cannot keep up: {}.", cost.cause);
                format!("{} would put it on time.", cost.remedy)
            } else {
                format!(
                    "Smaller steps in the owner, or a step in {who} that is a multiple of them, would put it on time."
                )
            };
            finding(Severity::Warning, &[about.lane, owner], format!("{who} runs up to {worst} late"), text)
                .remedy(remedy)
                .remedy_by("So would the fast clock.", Some(Change::Clock(ClockMode::Fast)))
        }
    }
}

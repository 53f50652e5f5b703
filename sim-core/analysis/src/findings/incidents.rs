//! Findings that a single record shows, folded by who and what.

use rustc_hash::FxHashMap;

use super::step_cost::step_cost;
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::totals::{Seat, Totals};
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, times};
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record, Word};

#[derive(Clone, Copy)]
struct Incident {
    pos: Pos,
    first: Record,
    /// Who owned the clock then, which may have left by the end.
    owner: Option<Lane>,
    count: u64,
    /// Of late grants: how many were for a time that had passed before the request was heard.
    already_passed: u64,
    /// Of the records' values.
    largest: i64,
    sum: i64,
}

/// The sort of finding, the record's kind, then its lane, peer and name.
type Key = (FindingKind, u8, Lane, Lane, Word);

#[derive(Clone, Default)]
pub(super) struct Incidents(FxHashMap<Key, Incident>);

impl Incidents {
    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals, owner: Option<Lane>) {
        let kind = match record.kind {
            Kind::Grant if record.value > 0 && totals.master_clock => FindingKind::LateFollower,
            Kind::Skip => FindingKind::LateFollower,
            _ if !record.flags.intersects(Flags::FAILED | Flags::PAST | Flags::OVERTAKEN | Flags::IDLE) => return,
            Kind::Leave => FindingKind::Died,
            Kind::Phase => FindingKind::Rejected,
            Kind::Expect => FindingKind::Expectation,
            Kind::Event => FindingKind::Reordered,
            Kind::Request | Kind::Schedule if totals.master_clock => FindingKind::PastRequest,
            Kind::End if record.is(Flags::IDLE) => FindingKind::Idle,
            _ => return,
        };
        let key = (kind, record.kind as u8, record.lane, record.peer, record.name);
        let incident = self.0.entry(key).or_insert(Incident {
            pos,
            first: *record,
            owner,
            count: 0,
            already_passed: 0,
            largest: 0,
            sum: 0,
        });
        incident.count += 1;
        incident.already_passed += u64::from(totals[record.lane].seated.0 + 1 == pos);
        incident.largest = incident.largest.max(record.value);
        incident.sum = incident.sum.saturating_add(record.value);
    }

    pub fn findings(&self, context: &Context<'_>) -> Vec<Finding> {
        let mut skipped: FxHashMap<Lane, u64> = FxHashMap::default();
        for skip in self.0.values().filter(|incident| incident.first.kind == Kind::Skip) {
            *skipped.entry(skip.first.lane).or_default() += skip.sum.max(0) as u64;
        }
        let incidents = ranked(&self.0, |incident| std::cmp::Reverse(incident.pos))
            .into_iter()
            .filter(|(_, incident)| incident.first.kind != Kind::Skip);
        incidents
            .map(|(key, incident)| word(context, key.0, incident, skipped.get(&key.2).copied()).counted(incident.count))
            .collect()
    }
}

fn word(context: &Context<'_>, kind: FindingKind, incident: &Incident, ticks_skipped: Option<u64>) -> Finding {
    let Incident { pos, first, .. } = *incident;
    let names = context.names;
    let (who, peer, name, note, at) =
        (names.lane(first.lane), names.lane(first.peer), names.word(first.name), names.word(first.note), first.sim);
    let again = if incident.count > 1 { format!(" It happened {}.", times(incident.count)) } else { String::new() };
    let finding = |severity, who: &[Lane], title, text| context.finding(kind, severity, who, pos, title, text).at(at);
    match kind {
        FindingKind::Died if context.totals.master_clock => {
            let how = if note.is_empty() { "it crashed" } else { note };
            let others = if context.outcome() == Outcome::Stalled { "" } else { " The others went on without it." };
            let text = format!("{who} went at {at} without leaving: {how}.{others}{again}");
            finding(Severity::Error, &[first.lane], format!("{who} died at {at}"), text)
                .remedy("Its own log should say why; a clean exit says leave first.")
        }
        FindingKind::Died => {
            let how = if note.is_empty() { String::new() } else { format!(": {}", note.trim_end_matches('.')) };
            let text = format!("{who} ended badly at {at}{how}.{again}");
            let died = finding(Severity::Error, &[first.lane], format!("{who} died at {at}"), text);
            let remedy = if died.stack.is_some() { "Its stack shows where." } else { "Its own output should say why." };
            died.remedy(remedy)
        }
        FindingKind::Expectation => {
            let mut failed = finding(
                Severity::Error,
                &[first.peer],
                format!("Expected {name}"),
                format!("Expected {name}, but {note}."),
            );
            failed.record = first.cause.unwrap_or(pos);
            failed.remedy("Where a parameter or the seed decides that, a hunt finds the point.")
        }
        FindingKind::Rejected => {
            let reason = if context.totals[first.peer].seat == Seat::Left {
                "It rejects the features that it lists, and everything once it has left"
            } else {
                "It rejects the features that it lists"
            };
            let text = format!("{peer} rejected {who}'s {name} at {at}.{again} {reason}.");
            finding(Severity::Warning, &[first.peer, first.lane], format!("{peer} rejected {who}'s {name}"), text)
                .remedy("Ask for something else, or handle it with `rejected:`.")
        }
        FindingKind::Reordered => {
            let text = format!(
                "{who} stamped {name} by the real clock, which had run on to {} while it worked, so {note} went first.{again}",
                Span(first.value)
            );
            finding(Severity::Warning, &[first.lane], format!("{note} overtook {name}"), text).remedy(
                "Stamp it from simulated time (ScheduleNow, with the legacy switch off), or work less before it.",
            )
        }
        FindingKind::PastRequest => {
            let what =
                if name.is_empty() { "asked for a time".to_owned() } else { format!("scheduled {name} for a time") };
            let text = format!("At {at} {who} {what} that had gone, which counts as now.{again}");
            finding(Severity::Warning, &[first.lane], format!("{who} asked for the past"), text)
                .remedy("Work it out from the time last granted.")
        }
        FindingKind::Idle => {
            let last_at_work = names.participants().max_by_key(|lane| context.totals[*lane].seated.0);
            let text = format!("The run stopped at {at} because {name}.");
            finding(Severity::Note, last_at_work.as_slice(), format!("Nothing to do after {at}"), text)
                .remedy("If that is too soon, someone did not schedule its next step or reply; if not, lower `until`.")
        }
        _ => {
            let (worst, owner) = (Span(incident.largest), incident.owner.unwrap_or_default());
            let setter = owner.participant().map_or("The owner", |owner| names.lane(owner));
            let skipped =
                ticks_skipped.map(|ticks| format!(", and skipped {}", count(ticks, "tick"))).unwrap_or_default();
            let mut text = format!(
                "{setter} sets the clock without waiting, so {who} was granted later than it asked {}, by up to {worst}{skipped}.",
                times(incident.count)
            );
            let remedy = if incident.already_passed * 2 > incident.count {
                let cost = step_cost(context, first.lane, false);
                text += &format!(" It cannot keep up: {}.", cost.cause);
                format!("{} would put it on time.", cost.remedy)
            } else {
                format!(
                    "Smaller steps in the owner, or a step in {who} that is a multiple of them, would put it on time."
                )
            };
            finding(Severity::Warning, &[first.lane, owner], format!("{who} runs up to {worst} late"), text)
                .remedy(remedy)
                .remedy_by("So would the fast clock.", Some(Change::Clock(ClockMode::Fast)))
        }
    }
}

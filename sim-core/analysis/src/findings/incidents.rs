//! Findings that a single record shows, folded by who and what.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::lanes::LaneStatus;
use crate::thresholds::MOST;
use crate::thresholds::endings::HUNG_BEFORE_DYING;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Lane, Pos, Record, RecordView, Word};

pub(super) struct Reported {
    pub about: About,
    pub incident: Incident,
    pub ticks_skipped: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Incident {
    pos: Pos,
    shown_by: Pos,
    at: SimTime,
    pub note: Word,
    /// How late the first grant was, or the stamp of the first event overtaken.
    pub first_amount: Span,
    /// Who owned the clock then, which may have left by the end.
    pub owner: Option<Lane>,
    /// Whether the lane had already left.
    pub had_left: bool,
    pub count: u64,
    /// Of late grants: how many were for a time that had passed before the request was heard.
    already_passed: u64,
    pub largest: Span,
}

/// Incidents that agree in all of this are one finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct About {
    pub kind: FindingKind,
    pub lane: Lane,
    pub peer: Lane,
    pub name: Word,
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
            had_left: totals.states[record.lane].status == LaneStatus::Left,
            count: 0,
            already_passed: 0,
            largest: Span::ZERO,
        });
        incident.count += 1;
        incident.already_passed += u64::from(totals.states[record.lane].since + 1 == pos);
        incident.largest = incident.largest.max(amount);
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let incidents = ranked(&self.all, |incident| std::cmp::Reverse(incident.pos)).into_iter();
        let worded = |(about, incident): (&About, &Incident)| {
            let ticks_skipped = self.ticks_skipped.get(&about.lane).copied();
            context.conclude(&Reported { about: *about, incident: *incident, ticks_skipped })
        };
        incidents.map(worded).collect()
    }
}

impl Reported {
    pub fn time(&self, context: &Context<'_>) -> SimTime {
        let is_foreign_death = self.about.kind == FindingKind::Died && !context.totals.master_clock;
        if is_foreign_death { self.incident.at.max(context.totals[self.about.lane].now) } else { self.incident.at }
    }

    /// How long a lane that died had been silent, if that was far longer than its steps take.
    pub fn hung_for(&self, context: &Context<'_>) -> Option<Span> {
        let (steps, state) = (&context.totals[self.about.lane].steps, &context.totals.states[self.about.lane]);
        let is_its_last = self.about.kind == FindingKind::Died && steps.longest.ended == state.since_wall;
        Some(steps.longest.length).filter(|length| is_its_last && steps.has_spike() && *length >= HUNG_BEFORE_DYING)
    }

    /// Whether a late follower mostly asked for times that had already passed.
    pub fn cannot_keep_up(&self) -> bool {
        MOST.is_exceeded(self.incident.already_passed, self.incident.count)
    }
}

impl Diagnosis for Reported {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (About { kind, lane, peer, name }, incident) = (self.about, &self.incident);
        let facts =
            |severity| Facts::new(kind, severity, incident.shown_by).at(self.time(context)).counted(incident.count);
        let name = Some(context.names.word(name)).filter(|name| !name.is_empty());
        match kind {
            FindingKind::Died => facts(Severity::Error).about([lane]).figure_if("silent_ns", self.hung_for(context)),
            FindingKind::Expectation => facts(Severity::Error).about([peer]).figure_if("expectation", name),
            FindingKind::Rejected => facts(Severity::Warning).about([peer, lane]).figure_if("phase", name),
            FindingKind::Reordered => facts(Severity::Warning)
                .about([lane])
                .figure_if("event", name)
                .figure("stamp_ns", incident.first_amount),
            FindingKind::PastRequest => facts(Severity::Warning).about([lane]).figure_if("event", name),
            FindingKind::Idle => facts(Severity::Note)
                .about(context.names.participants().max_by_key(|lane| context.totals.states[*lane].since)),
            _ => facts(Severity::Warning)
                .about([lane, incident.owner.unwrap_or_default()])
                .figure("worst_ns", incident.largest)
                .figure_if("ticks_skipped", self.ticks_skipped),
        }
    }
}

//! Phases that were extended, and how much wall time their answers lacked.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, RARE_KINDS};
use super::{Context, Finding, FindingKind, STRICT_FOR_ALL, Severity, ranked};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::{list, times};
use clockscope_trace::{Flags, Kinds, Lane, Pos, Record, RecordView, Word};

#[derive(Clone, Copy)]
struct Asked {
    lane: Lane,
    at: WallTime,
    /// The wall time that the answer had, once the phase has been extended.
    had: Option<Span>,
}

#[derive(Clone, Default)]
struct Cause {
    first: Pos,
    total: Span,
    count: u64,
}

#[derive(Clone, Default)]
struct Drifter {
    first: Pos,
    first_wall: WallTime,
    first_time: SimTime,
    total: Span,
    count: u64,
    /// Drift by the peer waited for and the phase.
    causes: FxHashMap<(Lane, Word), Cause>,
    was_given_no_time: bool,
    /// Of the answer that fell shortest: the wall time that it needed, and what it had.
    worst: Option<(Span, Span)>,
}

#[derive(Clone, Default)]
pub(super) struct Drift {
    /// By the phase's opening record, until the answer is in.
    unanswered: FxHashMap<Pos, Asked>,
    phase_of_ask: FxHashMap<Pos, Pos>,
    drifters: FxHashMap<Lane, Drifter>,
}

impl Detector for Drift {
    const READS: Kinds = RARE_KINDS;

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        match record.view() {
            RecordView::Ask { start: Some(phase), .. } => {
                self.phase_of_ask.insert(pos, phase);
                self.unanswered.insert(phase, Asked { lane: record.lane, at: record.wall, had: None });
            }
            RecordView::Answer { ask: Some(ask), .. } if !record.is(Flags::DELAYED) => self.answered(ask, record.wall),
            RecordView::AnswerArrived { ask: Some(ask), .. } => self.answered(ask, record.wall),
            RecordView::Extend { phase, by, waiting_for, start } => {
                self.extended(pos, record, by, (waiting_for.unwrap_or_default(), phase), start)
            }
            _ => {}
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        ranked(&self.drifters, |drifter| drifter.total)
            .into_iter()
            .map(|(lane, drifter)| finding(context, *lane, drifter))
            .collect()
    }
}

impl Drift {
    fn extended(&mut self, pos: Pos, record: &Record, by: Span, peer_and_phase: (Lane, Word), phase: Option<Pos>) {
        if let Some(asked) = phase.and_then(|phase| self.unanswered.get_mut(&phase)) {
            asked.had.get_or_insert(record.wall - asked.at);
        }
        let drifter = self.drifters.entry(record.lane).or_insert_with(|| Drifter {
            first: pos,
            first_wall: record.wall,
            first_time: record.sim,
            ..Drifter::default()
        });
        drifter.total += by;
        drifter.count += 1;
        let cause = drifter.causes.entry(peer_and_phase).or_insert(Cause { first: pos, ..Cause::default() });
        cause.total += by;
        cause.count += 1;
    }

    fn answered(&mut self, ask: Pos, wall: WallTime) {
        if let Some(Asked { lane, at, had: Some(had) }) =
            self.phase_of_ask.remove(&ask).and_then(|phase| self.unanswered.remove(&phase))
            && let Some(drifter) = self.drifters.get_mut(&lane)
        {
            drifter.was_given_no_time |= had == Span::ZERO;
            drifter.worst =
                drifter.worst.into_iter().chain([(wall - at, had)]).max_by_key(|(needed, had)| *needed - *had);
        }
    }
}

fn finding(context: &Context<'_>, lane: Lane, drifter: &Drifter) -> Finding {
    let names = context.names;
    let who = names.lane(lane);
    let causes = ranked(&drifter.causes, |cause| (cause.total, std::cmp::Reverse(cause.first)));
    let described: Vec<String> = causes
        .iter()
        .map(|((peer, phase), cause)| {
            let waiting = peer.participant().map(|peer| format!(" for {}", names.lane(peer))).unwrap_or_default();
            format!("{} {}{waiting}", names.word(*phase), times(cause.count))
        })
        .collect();
    let shortfall = drifter
        .worst
        .map(|(needed, had)| format!(" An answer needed {needed} of wall time and had {had}."))
        .unwrap_or_default();
    let peer = causes.first().and_then(|((peer, _), _)| peer.participant());
    let peer_is_there = peer.is_none_or(|peer| !context.totals[peer].is_hung && context.totals[peer].grants > 0);
    let remedy = match peer.map(|peer| (names.lane(peer), &context.totals[peer])) {
        Some((peer, totals)) if totals.is_hung => {
            format!("{peer} is hung, so the answer will never come; that is the fault to mend")
        }
        Some((peer, totals)) if totals.grants == 0 => format!("{peer} has not joined, so it cannot answer; start it"),
        Some((peer, totals)) if totals.joined > drifter.first_wall => {
            format!(
                "{peer} joined only after {} of wall time. Start it sooner. Strict timing would also wait for it",
                totals.joined
            )
        }
        _ if drifter.was_given_no_time => {
            "Strict timing removes the drift and costs wall time. A quicker answer cannot, since the phase is checked before any wall time has passed".to_owned()
        }
        _ => {
            "Strict timing removes the drift and costs wall time; a quicker answer or a longer planned phase also helps"
                .to_owned()
        }
    };
    let text = format!("{who} extended {}, adding {} of simulated time.{shortfall}", list(&described), drifter.total,);
    let lanes: Vec<Lane> = std::iter::once(lane).chain(causes.iter().map(|((peer, _), _)| *peer)).collect();
    let title = format!("{who} drifts {}", drifter.total);
    let finding = context.finding(FindingKind::Drift, Severity::Warning, &lanes, drifter.first, title, text);
    let strict = context.settable(lane, STRICT_FOR_ALL).filter(|_| peer_is_there);
    finding.at(drifter.first_time).counted(drifter.count).remedy_by(remedy + ".", strict)
}

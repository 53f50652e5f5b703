//! Phases that were extended, how much wall time their answers lacked, and whether the lateness builds up.
//!
//! What a late phase leads to is as late as it is: the next phase, an event that it schedules, a message that it sends.
//! The lateness is handed along those. It builds up where one chain has the same phase extended more than once.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector};
use super::diagnosis::{Diagnosis, Facts};

use super::{Context, Finding, FindingKind, Severity, ranked};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, RecordView, Word};

/// So many late things that have yet to happen are followed.
const FOLLOWED: usize = 1 << 16;

/// How late something is, and through which phases.
#[derive(Clone, Copy, Default)]
pub(super) struct Chain {
    pub late: Span,
    /// A bit for the name of each phase that was extended along it.
    phases: u64,
    repeats: bool,
    /// Whether the phase that it has reached has been extended yet.
    is_extended: bool,
}

pub(super) enum Spread {
    BuildsUp,
    /// Each phase or movement is late by its own extensions, and the next starts on time.
    EachAlone,
    /// There was only one, or the records do not say what led to what.
    Unknown,
}

pub(super) struct Drifting<'a> {
    pub lane: Lane,
    pub drifter: &'a Drifter,
    /// The peer waited for, the phase and the number of extensions, the largest first.
    pub causes: Vec<(Lane, Word, u64)>,
    /// Whether an answer for the first of them was looked for as soon as it was asked for.
    pub was_given_no_time: bool,
    pub spread: Spread,
}

#[derive(Clone, Copy)]
struct Asked {
    lane: Lane,
    peer: Lane,
    at: WallTime,
    /// How many earlier asks the peer had yet to answer.
    behind: u64,
    /// The wall time that the answer had, once the phase has been extended.
    had: Option<Span>,
}

/// An answer that came too late for its phase.
#[derive(Clone, Copy)]
pub(super) struct LateAnswer {
    pub peer: Lane,
    /// In wall time.
    pub needed: Span,
    pub had: Span,
    /// How many earlier asks the peer had yet to answer.
    pub behind: u64,
}

#[derive(Clone, Default)]
struct Cause {
    first: Pos,
    total: Span,
    count: u64,
    was_given_no_time: bool,
}

#[derive(Clone, Default)]
pub(super) struct Drifter {
    first: Pos,
    pub first_wall: WallTime,
    first_time: SimTime,
    pub total: Span,
    pub longest_chain: Chain,
    has_unlinked_extension: bool,
    count: u64,
    /// Drift by the peer waited for and the phase.
    causes: FxHashMap<(Lane, Word), Cause>,
    /// The one that lacked the most wall time.
    pub worst: Option<LateAnswer>,
}

#[derive(Clone, Default)]
pub(super) struct Drift {
    /// By the phase's opening record, until the answer is in.
    unanswered: FxHashMap<Pos, Asked>,
    phase_of_ask: FxHashMap<Pos, Pos>,
    /// How many answers each lane owes.
    owed: FxHashMap<Lane, u64>,
    drifters: FxHashMap<Lane, Drifter>,
    /// By the record of a phase under way, an event in the queue or a message on its way.
    pending: FxHashMap<Pos, Chain>,
    /// How late whatever each lane is running is.
    running: FxHashMap<Lane, Chain>,
}

impl Detector for Drift {
    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        if !self.drifters.is_empty() {
            self.hand_on(pos, &record.copy());
        }
        match record.view() {
            RecordView::Ask { start: Some(phase), .. } => {
                self.phase_of_ask.insert(pos, phase);
                let (lane, peer, owed) = (record.lane, record.peer, self.owed.entry(record.peer).or_default());
                self.unanswered.insert(phase, Asked { lane, peer, at: record.wall, behind: *owed, had: None });
                *owed += 1;
            }
            RecordView::Answer { ask: Some(ask), .. } if !record.is(Flags::DELAYED) => self.answered(ask, record.wall),
            RecordView::AnswerArrived { ask: Some(ask), .. } => self.answered(ask, record.wall),
            RecordView::Extend { phase, by, waiting_for, start } => {
                self.extended(pos, &record.copy(), by, (waiting_for.unwrap_or_default(), phase), start)
            }
            _ => {}
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        ranked(&self.drifters, |drifter| drifter.total)
            .into_iter()
            .map(|(lane, drifter)| context.conclude(&diagnose(context, *lane, drifter)))
            .collect()
    }
}

impl Drift {
    fn hand_on(&mut self, pos: Pos, record: &Record) {
        match record.kind {
            Kind::Schedule | Kind::PhaseStart | Kind::Send if !record.is(Flags::TICK) => {
                if let Some(chain) = self.running.get(&record.lane).filter(|_| self.pending.len() < FOLLOWED) {
                    self.pending.insert(pos, Chain { is_extended: false, ..*chain });
                }
            }
            Kind::Recv => {
                if let Some(chain) = record.cause.and_then(|send| self.pending.remove(&send)) {
                    self.pending.insert(pos, chain);
                }
            }
            Kind::Event | Kind::Phase => match record.cause.and_then(|cause| self.pending.remove(&cause)) {
                Some(chain) => _ = self.running.insert(record.lane, chain),
                None => _ = self.running.remove(&record.lane),
            },
            Kind::Cancel => _ = record.cause.and_then(|schedule| self.pending.remove(&schedule)),
            Kind::Request => _ = self.running.remove(&record.lane),
            _ => {}
        }
    }

    fn extended(&mut self, pos: Pos, record: &Record, by: Span, peer_and_phase: (Lane, Word), phase: Option<Pos>) {
        let asked = phase.and_then(|phase| self.unanswered.get_mut(&phase));
        let had = asked.map(|asked| *asked.had.get_or_insert(record.wall - asked.at));
        let drifter = self.drifters.entry(record.lane).or_insert_with(|| Drifter {
            first: pos,
            first_wall: record.wall,
            first_time: record.sim,
            ..Drifter::default()
        });
        drifter.total += by;
        drifter.count += 1;
        match phase.map(|phase| self.pending.entry(phase).or_default()) {
            Some(chain) => {
                let bit = 1 << (peer_and_phase.1.0 % u64::BITS);
                chain.repeats |= !chain.is_extended && chain.phases & bit != 0;
                *chain = Chain { late: chain.late + by, phases: chain.phases | bit, is_extended: true, ..*chain };
                if chain.late > drifter.longest_chain.late {
                    drifter.longest_chain = *chain;
                }
            }
            None => drifter.has_unlinked_extension = true,
        }
        let cause = drifter.causes.entry(peer_and_phase).or_insert(Cause { first: pos, ..Cause::default() });
        cause.total += by;
        cause.count += 1;
        cause.was_given_no_time |= had == Some(Span::ZERO);
    }

    fn answered(&mut self, ask: Pos, wall: WallTime) {
        let asked = self.phase_of_ask.remove(&ask).and_then(|phase| self.unanswered.remove(&phase));
        let Some(Asked { lane, peer, at, behind, had }) = asked else { return };
        self.owed.entry(peer).and_modify(|owed| *owed -= 1);
        if let (Some(had), Some(drifter)) = (had, self.drifters.get_mut(&lane)) {
            let late = LateAnswer { peer, needed: wall - at, had, behind };
            drifter.worst = drifter.worst.into_iter().chain([late]).max_by_key(|late| late.needed - late.had);
        }
    }
}

fn diagnose<'a>(context: &Context<'_>, lane: Lane, drifter: &'a Drifter) -> Drifting<'a> {
    // A real program does not say what each of its phases led to.
    let is_scripted = context.totals.master_clock && !context.totals[lane].is_remote;
    let causes = ranked(&drifter.causes, |cause| (cause.total, std::cmp::Reverse(cause.first)));
    let was_given_no_time = causes.first().is_some_and(|(_, cause)| cause.was_given_no_time);
    let causes = causes.into_iter().map(|((peer, phase), cause)| (*peer, *phase, cause.count)).collect();
    let spread = match drifter.longest_chain {
        _ if drifter.has_unlinked_extension => Spread::Unknown,
        Chain { repeats: true, .. } => Spread::BuildsUp,
        Chain { late, .. } if late < drifter.total && is_scripted => Spread::EachAlone,
        _ => Spread::Unknown,
    };
    Drifting { lane, drifter, causes, was_given_no_time, spread }
}

impl Diagnosis for Drifting<'_> {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let drifter = self.drifter;
        let builds_up = match self.spread {
            Spread::BuildsUp => Some(true),
            Spread::EachAlone => Some(false),
            Spread::Unknown => None,
        };
        Facts::new(FindingKind::Drift, Severity::Warning, drifter.first)
            .about(std::iter::once(self.lane).chain(self.causes.iter().map(|(peer, ..)| *peer)))
            .at(drifter.first_time)
            .counted(drifter.count)
            .figure("total_ns", drifter.total)
            .figure_if("latest_ns", builds_up.map(|_| drifter.longest_chain.late))
            .figure_if("builds_up", builds_up)
    }
}

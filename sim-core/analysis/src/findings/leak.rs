//! A slot or an item that goes to a process which has ended, or no longer waits for it; and a timeout that it throws away.

use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::lanes::{LaneState, LaneStatus};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word, terms};

pub(super) struct Leak {
    pub resource: Word,
    pub how: How,
    /// The first that was lost, and how many were.
    pub first: Lost,
    pub count: u64,
    /// How many still wait for the resource at the end.
    pub waiting: u64,
}

pub(super) struct DroppedTimeout {
    /// Its `note` is the place in the program.
    pub told: Record,
    record: Pos,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum How {
    /// Its holder ended without giving it back.
    Kept,
    /// It went to a request whose process had given up.
    GivenToNoOne,
    /// An item went to such a `get`.
    Swallowed,
}

#[derive(Clone, Copy)]
pub(super) struct Lost {
    pub lane: Lane,
    pub asked: SimTime,
    pub given: SimTime,
    record: Pos,
}

/// A claim that waits, or that was met and has not been given back.
#[derive(Clone, Copy)]
struct Claim {
    made: Record,
    /// The lane's count of steps when it was made.
    step: u64,
    given: Option<Lost>,
    /// Its process has ended, or has come back in a later step with a new claim of the same sort.
    has_ended: bool,
    is_replaced: bool,
    was_unawaited: bool,
}

#[derive(Clone, Default)]
pub(super) struct Leaks {
    open: FxHashMap<Pos, Claim>,
    /// The open claims of each lane's present process, in order.
    of_lane: FxHashMap<Lane, Vec<Pos>>,
    /// By resource and sort: the first item that went to no one, and how many did.
    swallowed: FxHashMap<(Word, Word), (Lost, u64)>,
    /// Resources whose slots are given back by others than those who took them.
    handed_on: FxHashSet<Word>,
    has_claims: bool,
}

impl Detector for Leaks {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Claim, Kind::Give, Kind::Release, Kind::Leave]);

    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        match record.kind {
            Kind::Claim => self.claim(pos, record, totals[record.lane].grants),
            Kind::Give => _ = self.give(pos, record),
            Kind::Release => {
                let claim = record.cause.and_then(|cause| self.close(cause));
                self.handed_on.extend(claim.filter(|it| it.has_ended && it.given.is_some()).map(|it| it.made.name));
            }
            _ => {
                // A process that ends does so in a step. One that goes while it waits was cut off by the end of its run.
                let has_ended = match totals.states[record.lane] {
                    _ if record.flags.intersects(Flags::INFERRED | Flags::FAILED) => false,
                    LaneState { status: LaneStatus::Returned, since, .. } => since + 1 == pos,
                    LaneState { status, .. } => status == LaneStatus::Stepping,
                };
                for claim in self.of_lane.remove(&record.lane).unwrap_or_default() {
                    self.open.entry(claim).and_modify(|claim| claim.has_ended = has_ended);
                }
            }
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let (mut waiting, mut held) = (FxHashMap::<Word, u64>::default(), FxHashMap::<Word, Vec<Claim>>::default());
        for claim in self.open.values() {
            match claim.given {
                None => *waiting.entry(claim.made.name).or_default() += 1,
                Some(_) if claim.is_abandoned() => held.entry(claim.made.name).or_default().push(*claim),
                Some(_) => {}
            }
        }
        // A slot that is never given back does no harm until someone waits for it.
        let slots =
            held.iter().filter(|(resource, _)| !self.handed_on.contains(resource)).filter_map(|(resource, claims)| {
                let (claim, first) =
                    claims.iter().filter_map(|it| Some((it, it.given?))).min_by_key(|(_, it)| it.record)?;
                let how = if claim.was_unawaited { How::GivenToNoOne } else { How::Kept };
                Some(Leak {
                    resource: *resource,
                    how,
                    first,
                    count: claims.len() as u64,
                    waiting: *waiting.get(resource)?,
                })
            });
        let items = self.swallowed.iter().filter(|((_, sort), _)| context.names.word(*sort) == terms::GET);
        let items = items.map(|((resource, _), (first, count))| Leak {
            resource: *resource,
            how: How::Swallowed,
            first: *first,
            count: *count,
            waiting: 0,
        });
        let mut found: Vec<Leak> = slots.chain(items).collect();
        found.sort_by_key(|leak| leak.first.record);
        let mut dropped: Vec<_> =
            context.names.participants().filter_map(|lane| context.option(lane, terms::DROPPED_TIMEOUT)).collect();
        dropped.sort_by_key(|(pos, _)| *pos);
        let dropped = dropped.into_iter().map(|(pos, told)| context.conclude(&DroppedTimeout { told, record: pos }));
        found.iter().map(|leak| context.conclude(leak)).chain(dropped).collect()
    }
}

impl Claim {
    fn is_abandoned(&self) -> bool {
        self.has_ended || self.is_replaced && self.was_unawaited
    }
}

impl Leaks {
    pub fn has_claims(&self) -> bool {
        self.has_claims
    }

    fn claim(&mut self, pos: Pos, record: &Record, step: u64) {
        /// A process seldom has more claims open at once, and this bounds the search.
        const LOOKED_AT: usize = 16;
        self.has_claims = true;
        let own = self.of_lane.entry(record.lane).or_default();
        for earlier in own.iter().rev().take(LOOKED_AT) {
            if let Some(claim) = self.open.get_mut(earlier).filter(|claim| claim.given.is_none() && claim.step < step) {
                claim.is_replaced |= (claim.made.name, claim.made.note) == (record.name, record.note);
            }
        }
        own.push(pos);
        let claim =
            Claim { made: *record, step, given: None, has_ended: false, is_replaced: false, was_unawaited: false };
        self.open.insert(pos, claim);
    }

    fn give(&mut self, pos: Pos, record: &Record) -> Option<()> {
        let claim = self.open.get_mut(&record.cause?)?;
        let lost = Lost { lane: claim.made.lane, asked: claim.made.sim, given: record.sim, record: pos };
        (claim.given, claim.was_unawaited) = (Some(lost), record.is(Flags::IDLE));
        // An item is taken for good, where a slot is held.
        if !record.is(Flags::DELAYED) {
            let claim = self.close(record.cause?)?;
            if claim.was_unawaited && claim.is_abandoned() {
                self.swallowed.entry((claim.made.name, claim.made.note)).or_insert((lost, 0)).1 += 1;
            }
        }
        Some(())
    }

    fn close(&mut self, pos: Pos) -> Option<Claim> {
        let claim = self.open.remove(&pos)?;
        let own = self.of_lane.get_mut(&claim.made.lane).filter(|_| !claim.has_ended);
        if let Some(own) = own
            && let Ok(place) = own.binary_search(&pos)
        {
            own.remove(place);
        }
        Some(claim)
    }
}

impl Diagnosis for Leak {
    fn facts(&self, context: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Leak, Severity::Warning, self.first.record)
            .about_sets([self.first.lane])
            .at(self.first.given)
            .counted(self.count)
            .figure("resource", context.names.word(self.resource))
            .figure("waiting", self.waiting)
    }
}

impl Diagnosis for DroppedTimeout {
    fn facts(&self, context: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Leak, Severity::Warning, self.record)
            .about_sets([self.told.lane])
            .at(self.told.sim)
            .figure("place", context.names.word(self.told.note))
    }
}

//! Why nothing moves: follows who waits for whom to the root.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, EndRecord, Finding, FindingKind, Severity};
use crate::lanes::{Block, LaneStatus};
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Record};

/// The root of a chain of waits.
pub(super) struct Stuck {
    pub lane: Lane,
    pub root: Root,
    /// From the first that was found waiting, to the one that waits for the root.
    pub victims: Vec<Lane>,
    /// With no such chain, those who wait for the clock that it keeps.
    pub kept_waiting: Vec<Lane>,
    record: Pos,
}

pub(super) enum Root {
    HungInStep,
    HungOnAsk,
    NotThere,
    IdleOwner,
    Idle,
}

/// Lanes that wait for each other, starting with whoever owes a message or an answer.
pub(super) struct Circle {
    pub lanes: Vec<Lane>,
    record: Pos,
}

/// A lane ran the run into a cap.
pub(super) struct CutOff {
    pub lane: Lane,
    pub end: EndRecord,
}

#[derive(Clone, Default)]
pub(super) struct Hangs(BTreeMap<Lane, Pos>);

struct Waits<'a> {
    context: &'a Context<'a>,
    hung: &'a BTreeMap<Lane, Pos>,
    /// The one that a standing request waits for: the owner, or else a holder, a hung one first.
    keeper: Option<Lane>,
}

impl Detector for Hangs {
    const RUNS: Runs = Runs::UnderOurClock;
    const READS: Kinds = Kinds::of(&[Kind::Hang]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        self.0.insert(record.lane, pos);
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let holder =
            context.names.participants().find(|lane| context.totals.states[*lane].status == LaneStatus::Stepping);
        let waits = Waits {
            context,
            hung: &self.0,
            keeper: context.holding.owner.or(self.0.keys().next().copied()).or(holder),
        };
        match (context.outcome(), context.end) {
            (Outcome::Stalled, _) => waits.roots(),
            (Outcome::Limit, Some(end @ EndRecord { by: Some(lane), .. })) if self.0.is_empty() => {
                vec![context.conclude(&CutOff { lane, end })]
            }
            _ => self.0.keys().map(|lane| waits.stuck(*lane, &[])).collect(),
        }
    }
}

impl Waits<'_> {
    fn blocked_on(&self, lane: Lane) -> Option<&Block> {
        self.context.totals.states[lane].first_block().filter(|_| !self.hung.contains_key(&lane))
    }

    fn waits_for_clock(&self, lane: Lane) -> bool {
        matches!(self.context.totals.states[lane].status, LaneStatus::Asked { time, change } if time.is_some() || change)
    }

    /// `from` is whoever waits for `lane`; if that one holds the clock, the circle closes on it.
    fn waits_for(&self, lane: Lane, from: Option<Lane>) -> Option<Lane> {
        if self.hung.contains_key(&lane) {
            return None;
        }
        if let Some(block) = self.blocked_on(lane) {
            return block.peer.participant();
        }
        let holder_behind = from.filter(|_| self.context.holding.owner.is_none() && self.hung.is_empty());
        holder_behind.or(self.keeper).filter(|keeper| self.waits_for_clock(lane) && *keeper != lane)
    }

    fn roots(&self) -> Vec<Finding> {
        let lanes = self.context.names.participants();
        let blocked = lanes.clone().filter(|lane| self.blocked_on(*lane).is_some());
        // An owner that has asked for a time has only run into the end of the run.
        let is_out_of_time = self.context.holding.owner.is_some_and(|owner| self.waits_for_clock(owner));
        let is_kept_waiting = |lane: &Lane| self.waits_for_clock(*lane) && !is_out_of_time;
        let starts = blocked.chain(self.hung.keys().copied()).chain(lanes.filter(is_kept_waiting).take(1));
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        for start in starts {
            let (mut path, mut next) = (Vec::<Lane>::new(), Some(start));
            while let Some(lane) = next.filter(|lane| seen.insert(*lane)) {
                next = self.waits_for(lane, path.last().copied());
                path.push(lane);
            }
            match next.map(|again| path.iter().position(|lane| *lane == again)) {
                None => found.extend(path.split_last().map(|(root, victims)| self.stuck(*root, victims))),
                Some(Some(circle)) => found.push(self.circle(&path[circle..])),
                // It leads to a root that is already known.
                Some(None) => {}
            }
        }
        let hangs: FxHashSet<&Pos> = self.hung.values().collect();
        found.sort_by_key(|finding| !hangs.contains(&finding.record));
        found
    }

    fn circle(&self, lanes: &[Lane]) -> Finding {
        let mut lanes = lanes.to_vec();
        let owes = lanes.iter().position(|lane| self.blocked_on(*lane).is_none()).unwrap_or(1 % lanes.len());
        lanes.rotate_left(owes);
        let (debtor, creditor) = (lanes[0], lanes[lanes.len() - 1]);
        let record = self.blocked_on(creditor).map_or(self.context.totals.states[debtor].since, |block| block.record);
        self.context.conclude(&Circle { lanes, record })
    }

    fn stuck(&self, lane: Lane, victims: &[Lane]) -> Finding {
        let (context, state) = (self.context, &self.context.totals.states[lane]);
        let root = match (self.hung.get(&lane), state.status) {
            (Some(_), LaneStatus::Stepping) => Root::HungInStep,
            (Some(_), _) => Root::HungOnAsk,
            (None, LaneStatus::Left | LaneStatus::Absent) => Root::NotThere,
            (None, _) if context.holding.owner == Some(lane) && !self.waits_for_clock(lane) => Root::IdleOwner,
            (None, _) => Root::Idle,
        };
        let mut kept_waiting = Vec::new();
        if victims.is_empty() && self.keeper == Some(lane) {
            kept_waiting
                .extend(context.names.participants().filter(|other| *other != lane && self.waits_for_clock(*other)));
        }
        let record = self.hung.get(&lane).copied().unwrap_or(state.since);
        context.conclude(&Stuck { lane, root, victims: victims.to_vec(), kept_waiting, record })
    }
}

impl Diagnosis for Stuck {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let totals = &context.totals[self.lane];
        Facts::new(FindingKind::Stall, Severity::Error, self.record)
            .about(std::iter::once(self.lane).chain(self.victims.iter().rev().copied()))
            .at(if totals.is_hung { totals.now } else { context.totals.sim })
            .figure("kept_waiting", (self.victims.len() + self.kept_waiting.len()) as u64)
    }
}

impl Diagnosis for Circle {
    fn facts(&self, context: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Stall, Severity::Error, self.record)
            .about(self.lanes.iter().copied())
            .at(context.totals.sim)
    }
}

impl Diagnosis for CutOff {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Stall, Severity::Error, self.end.record).about([self.lane]).at(self.end.time)
    }
}

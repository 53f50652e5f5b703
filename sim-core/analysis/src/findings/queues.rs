//! Queues for a resource that do not clear: one that keeps growing, and processes that hold what each other wait for.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::thresholds::MOST;
use crate::thresholds::flows::NEARLY_ALL;
use crate::thresholds::queues::{LEFT_WAITING, LONG_QUEUE};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word, terms};

pub(super) struct Backlog {
    pub resource: Word,
    pub queue: Queue,
}

pub(super) struct Deadlock {
    /// Each holds what the one before it waits for, and the first what the last waits for.
    pub circle: Vec<Claim>,
    pub since: SimTime,
}

/// A queue, since it was last empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Queue {
    pub since: SimTime,
    pub joined: u64,
    pub waiting: u64,
    longest: u64,
    /// The latest claim.
    last: (Pos, Lane, SimTime),
}

/// A claim that waits, or a slot that is held.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub made: Record,
    record: Pos,
    /// The lane's count of steps when it was made.
    step: u64,
    is_held: bool,
}

#[derive(Clone, Default)]
pub(super) struct Queues {
    claims: FxHashMap<Pos, Claim>,
    /// By resource and sort of claim.
    queues: FxHashMap<(Word, Word), Queue>,
    of_lane: FxHashMap<Lane, FxHashSet<Pos>>,
    /// Those of processes that have left. Everyone leaves at the end, so they are dropped only if the run goes on.
    left_behind: Vec<Pos>,
    /// Resources whose slots one process takes and another releases. Who holds such a slot is not known.
    handed_on: FxHashSet<Word>,
}

impl Detector for Queues {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Claim, Kind::Give, Kind::Release, Kind::Leave]);

    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        match record.kind {
            Kind::Claim => self.claim(pos, record, totals[record.lane].grants),
            Kind::Leave => self.left_behind.extend(self.of_lane.remove(&record.lane).unwrap_or_default()),
            _ => _ = self.settle(record, totals.states.busy.has(record.lane)),
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        // A leak or a deadlock is why a queue grows.
        if any_of(earlier, &[FindingKind::Leak]) {
            return Vec::new();
        }
        if let Some(deadlock) = self.deadlock(context) {
            return vec![context.conclude(&deadlock)];
        }
        let mut found: Vec<Backlog> = (self.queues.iter())
            .filter(|(_, queue)| queue.keeps_growing(context.totals.sim))
            .map(|((resource, _), queue)| Backlog { resource: *resource, queue: *queue })
            .collect();
        found.sort_by_key(|backlog| backlog.queue.last);
        found.iter().map(|backlog| context.conclude(backlog)).collect()
    }
}

impl Queue {
    /// A batch that is being worked off is past its longest, and a rush hour has an empty queue before it.
    fn keeps_growing(&self, now: SimTime) -> bool {
        let (run, (_, _, last_joined)) = (now - SimTime::ZERO, self.last);
        self.waiting >= LONG_QUEUE
            && LEFT_WAITING.is_reached(self.waiting, self.joined)
            && NEARLY_ALL.is_reached(self.waiting, self.longest)
            && last_joined - self.since > run * MOST
    }
}

impl Queues {
    fn claim(&mut self, pos: Pos, record: &Record, step: u64) {
        while let Some(claim) = self.left_behind.pop() {
            self.close(claim);
        }
        self.of_lane.entry(record.lane).or_default().insert(pos);
        self.claims.insert(pos, Claim { made: *record, record: pos, step, is_held: false });
        let queue = self.queues.entry((record.name, record.note)).or_default();
        if queue.waiting == 0 {
            *queue = Queue { since: record.sim, ..Queue::default() };
        }
        queue.joined += 1;
        queue.waiting += 1;
        (queue.longest, queue.last) = (queue.longest.max(queue.waiting), (pos, record.lane, record.sim));
    }

    fn close(&mut self, pos: Pos) -> Option<Claim> {
        let claim = self.claims.remove(&pos)?;
        self.of_lane.get_mut(&claim.made.lane).map(|own| own.remove(&pos));
        if !claim.is_held {
            self.queues.get_mut(&(claim.made.name, claim.made.note))?.waiting -= 1;
        }
        Some(claim)
    }

    fn settle(&mut self, record: &Record, is_claimer_at_work: bool) -> Option<()> {
        let claim = self.close(record.cause?)?;
        if claim.is_held && !is_claimer_at_work {
            self.handed_on.insert(claim.made.name);
        }
        // An item is taken for good, where a slot is held.
        if record.kind == Kind::Give && record.is(Flags::DELAYED) {
            self.claims.insert(claim.record, Claim { is_held: true, ..claim });
            self.of_lane.entry(claim.made.lane).or_default().insert(claim.record);
        }
        Some(())
    }

    fn deadlock(&self, context: &Context<'_>) -> Option<Deadlock> {
        let mut claims: Vec<&Claim> = self.claims.values().collect();
        claims.sort_by_key(|claim| claim.record);
        let (mut holders, mut held) =
            (FxHashMap::<Word, Vec<Lane>>::default(), FxHashMap::<Lane, Vec<Word>>::default());
        let (mut waiters, mut waits) = (FxHashMap::<Word, Vec<Lane>>::default(), BTreeMap::<Lane, Claim>::new());
        for claim in claims.into_iter().filter(|claim| context.names.word(claim.made.note) == terms::REQUEST) {
            let Record { lane, name: resource, .. } = claim.made;
            if claim.is_held {
                holders.entry(resource).or_default().push(lane);
                held.entry(lane).or_default().push(resource);
            } else if claim.step == context.totals[lane].grants {
                waiters.entry(resource).or_default().push(lane);
                waits.insert(lane, *claim);
            }
        }
        // A holder that can go on will free its resource. Those that wait for that can then go on too.
        let is_free = |it: &&Word| {
            self.handed_on.contains(it)
                || holders.get(it).is_none_or(|lanes| lanes.iter().any(|lane| !waits.contains_key(lane)))
        };
        let mut free: Vec<Word> = waiters.keys().filter(is_free).copied().collect();
        while let Some(resource) = free.pop() {
            for lane in waiters.remove(&resource).unwrap_or_default() {
                waits.remove(&lane);
                free.extend(held.get(&lane).into_iter().flatten());
            }
        }
        let (mut lane, mut path, mut seen) = (*waits.keys().next()?, Vec::<Claim>::new(), FxHashSet::default());
        while seen.insert(lane) {
            let claim = *waits.get(&lane)?;
            path.push(claim);
            lane = *holders.get(&claim.made.name)?.first()?;
        }
        let circle = path.split_off(path.iter().position(|claim| claim.made.lane == lane)?);
        let (since, now) = (circle.iter().map(|claim| claim.made.sim).max()?, context.totals.sim);
        // One of them may be about to give up, unless the run has ended for want of events or has gone on for long.
        let has_more_to_come = context.detectors.beats.latest_asked().is_some_and(|asked| asked > now);
        (since == now && !has_more_to_come || now - since > (now - SimTime::ZERO) * MOST)
            .then_some(Deadlock { circle, since })
    }
}

impl Diagnosis for Backlog {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (record, lane, _) = self.queue.last;
        // An overload is often what a model is there to show.
        Facts::new(FindingKind::Backlog, Severity::Note, record)
            .about_sets([lane])
            .at(self.queue.since)
            .figure("resource", context.names.word(self.resource))
            .figure("waiting", self.queue.waiting)
    }
}

impl Diagnosis for Deadlock {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let record = self.circle.iter().map(|claim| claim.record).max().unwrap_or_default();
        Facts::new(FindingKind::Deadlock, Severity::Warning, record)
            .about(self.circle.iter().map(|claim| claim.made.lane))
            .at(self.since)
    }
}

//! Plays ns-3's queue again, since a `handle` line names neither the event nor its node.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::line::{Delay, Step};
use crate::import::Builder;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

const NO_NODE: u32 = u32::MAX;

/// ns-3 keeps the uids below this for itself.
const FIRST_UID: u64 = 4;

/// The length of one step of ns-3's clock, in femtoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tick(pub u128);

impl Tick {
    pub const NANOSECOND: Self = Self(1_000_000);

    pub fn time(self, stamp: u64) -> Option<SimTime> {
        if self == Self::NANOSECOND {
            return i64::try_from(stamp).ok().map(SimTime);
        }
        i64::try_from(u128::from(stamp).checked_mul(self.0)? / Self::NANOSECOND.0).ok().map(SimTime)
    }

    fn count(self, delay: Delay) -> u64 {
        match delay {
            Delay::Ticks(ticks) => ticks,
            Delay::Nanos(nanos) => (nanos * Self::NANOSECOND.0 as f64 / self.0 as f64).round() as u64,
        }
    }
}

/// Events run in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    stamp: u64,
    uid: u64,
}

struct Queued {
    event: u64,
    record: Pos,
    node: u32,
    name: Word,
    flags: Flags,
    /// A cancelled event stays in the queue, and moves the clock when its time comes.
    is_cancelled: bool,
}

#[derive(Clone, Copy)]
struct Asked {
    event: u64,
    node: u32,
    delay: u64,
}

pub(super) struct Queue {
    pub tick: Tick,
    now: u64,
    next_uid: u64,
    queued: BTreeMap<Due, Queued>,
    by_address: FxHashMap<u64, Due>,
    /// Whether the scheduler says where each event goes. If not, that is worked out from what was asked for.
    has_inserts: bool,
    /// What was last asked for, and the earlier ones that another thread has yet to insert.
    asked: Option<Asked>,
    awaited: FxHashMap<u64, Asked>,
    running: Option<(Pos, u32)>,
    next_is_stop: bool,
    lanes: FxHashMap<u32, Lane>,
}

impl Queue {
    pub fn new(tick: Tick) -> Self {
        Self {
            tick,
            now: 0,
            next_uid: FIRST_UID,
            queued: BTreeMap::new(),
            by_address: FxHashMap::default(),
            has_inserts: false,
            asked: None,
            awaited: FxHashMap::default(),
            running: None,
            next_is_stop: false,
            lanes: FxHashMap::default(),
        }
    }

    /// `prefix_node` is the node that was running when the line was written.
    pub fn play(&mut self, step: Step, prefix_node: Option<u32>, builder: &mut Builder) {
        let running_node = prefix_node.or(self.running.map(|(_, node)| node)).unwrap_or(NO_NODE);
        let continues = |asked: &mut Asked| matches!(step, Step::Schedule { event, .. } | Step::Insert { event, .. } if event == asked.event);
        let asked = self.asked.take_if(continues);
        self.settle(builder);
        match step {
            Step::Schedule { event, node, delay } => {
                self.asked = Some(Asked { event, node: node.unwrap_or(running_node), delay: self.tick.count(delay) })
            }
            Step::Insert { event, stamp, uid } => {
                self.has_inserts = true;
                let asked = asked.or_else(|| self.awaited.remove(&event));
                // Another thread's event is stamped from the real clock, and so is further off than it asked.
                let distance = stamp.saturating_sub(self.now) as f64;
                let from_outside = asked.is_some_and(|asked| distance > asked.delay as f64 * 1.0001 + 1.0);
                let (node, flags) = (asked.map_or(running_node, |asked| asked.node), Flags::EXTERNAL | Flags::REAL);
                self.insert(Due { stamp, uid }, event, node, flags.when(from_outside), builder);
            }
            Step::Remove { stamp, uid } => self.remove(Due { stamp, uid }, Flags::empty(), builder),
            Step::Cancel { event } => {
                if let Some(due) = self.by_address.get(&event) {
                    self.cancel(*due, Flags::empty(), builder);
                }
            }
            Step::Free { event } => {
                if let Some(due) = self.by_address.get(&event).filter(|due| self.queued[*due].is_cancelled) {
                    self.take(*due);
                }
            }
            Step::StopLater => self.next_is_stop = true,
            Step::NewScheduler => self.has_inserts = false,
            Step::Handle { stamp } => self.handle(stamp, builder),
            Step::NewSimulator | Step::Nothing => {}
        }
    }

    /// Deals with a request that no `Insert` followed.
    pub fn settle(&mut self, builder: &mut Builder) {
        let Some(asked) = self.asked.take() else { return };
        if self.has_inserts {
            self.awaited.insert(asked.event, asked);
        } else {
            let due = Due { stamp: self.now.saturating_add(asked.delay), uid: self.next_uid };
            self.insert(due, asked.event, asked.node, Flags::empty(), builder);
        }
    }

    fn push(&mut self, node: u32, record: Record, builder: &mut Builder) -> Pos {
        let lane = *self.lanes.entry(node).or_insert_with(|| {
            builder
                .names
                .intern_lane(&if node == NO_NODE { "no node".to_owned() } else { format!("node {node}") }, None)
        });
        builder.push(Record { lane, ..record }, Some(builder.time_of(Lane::CLOCK)), None)
    }

    fn insert(&mut self, due: Due, event: u64, node: u32, flags: Flags, builder: &mut Builder) {
        // A new scheduler is handed the old one's events.
        if self.queued.contains_key(&due) {
            return;
        }
        self.next_uid = due.uid.saturating_add(1);
        let name = if std::mem::take(&mut self.next_is_stop) { "stop".to_owned() } else { format!("uid {}", due.uid) };
        let (name, stamp) = (builder.names.intern(&name), self.tick.time(due.stamp).unwrap_or(SimTime::MAX));
        let cause = self.running.map(|(event, _)| event).filter(|_| flags.is_empty());
        let schedule = Record::new(Kind::Schedule, Lane::CLOCK).named(name).valued(stamp.0).flagged(flags).after(cause);
        let record = self.push(node, schedule, builder);
        self.queued.insert(due, Queued { event, record, node, name, flags, is_cancelled: false });
        self.by_address.insert(event, due);
    }

    fn take(&mut self, due: Due) -> Option<Queued> {
        let queued = self.queued.remove(&due)?;
        self.by_address.remove(&queued.event);
        Some(queued)
    }

    fn cancel(&mut self, due: Due, flags: Flags, builder: &mut Builder) {
        if let Some(queued) = self.queued.get_mut(&due).filter(|queued| !queued.is_cancelled) {
            queued.is_cancelled = true;
            let cancel = Record::new(Kind::Cancel, Lane::CLOCK).named(queued.name).after(queued.record).flagged(flags);
            let node = queued.node;
            self.push(node, cancel, builder);
        }
    }

    fn remove(&mut self, due: Due, flags: Flags, builder: &mut Builder) {
        self.cancel(due, flags, builder);
        self.take(due);
    }

    fn first(&self) -> Option<Due> {
        self.queued.first_key_value().map(|(due, _)| *due)
    }

    fn handle(&mut self, stamp: u64, builder: &mut Builder) {
        // A delay that was printed as a time is a little off.
        let slack =
            if self.has_inserts || stamp - self.now.min(stamp) < 1_000_000 { 0 } else { (stamp - self.now) / 100_000 };
        let is_exact = self.queued.range(Due { stamp, uid: 0 }..=Due { stamp, uid: u64::MAX }).next().is_some();
        let slack = if is_exact { 0 } else { slack };
        // Only some schedulers say what they remove. What the clock passes over was removed.
        while let Some(due) = self.first().filter(|due| due.stamp < stamp - slack) {
            self.remove(due, Flags::INFERRED, builder);
        }
        let time = self.tick.time(stamp).unwrap_or(SimTime::MAX);
        self.now = stamp;
        builder.advance_to(time);
        let event = Record::new(Kind::Event, Lane::CLOCK).valued(time.0);
        let due = self.first().filter(|due| due.stamp <= stamp.saturating_add(slack));
        let (node, event) = match due.and_then(|due| self.take(due)) {
            Some(queued) if queued.is_cancelled => return,
            Some(queued) => (queued.node, event.named(queued.name).flagged(queued.flags).after(queued.record)),
            // The log lacks its own beginning.
            None => (NO_NODE, event.named(builder.names.intern("event"))),
        };
        self.running = Some((self.push(node, event, builder), node));
    }
}

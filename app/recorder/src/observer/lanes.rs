//! The lanes of all processes: their names, and what each is doing.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Lane, LaneName, Names, Word, limits};

use super::ProbeId;
use super::queues::Handling;
use super::time::LaneTime;
use crate::protocol::{LaneStyle, Stated};

/// So many instances of one name get a lane each. The rest share one.
const LANES_A_NAME: usize = 10_000;
/// How many of the lanes that have left are tried for a newcomer.
const VACANCIES_TRIED: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    /// It has left, or is no probe's.
    #[default]
    Gone,
    /// At work outside any step: starting up, or a script between its calls.
    Working,
    Stepping,
    /// For a grant.
    Waiting(Option<SimTime>),
    /// For a call.
    Resting,
    Held,
}

#[derive(Clone, Default)]
pub struct LaneStatus {
    pub probe: ProbeId,
    /// Another process's probe, in which its steps are made.
    pub served_by: Option<ProbeId>,
    pub state: State,
    /// What it is blocked on, in the middle of its work.
    pub awaited: Option<Word>,
    pub style: LaneStyle,
    /// The probe's number for the clock that it shares, or 0.
    pub clock: u32,
    pub time: LaneTime,
    pub steps: u64,
    /// Several instances are on it, so it neither joins nor leaves for each.
    pub is_shared: bool,
    /// How many of its calls have not returned.
    pub calls_out: u32,
    /// The furthest that any of its calls has reached. A script has no other time.
    pub reached: SimTime,
    /// While it works inside a call: whose, and the time that it is to reach.
    pub call: Option<(Lane, i128)>,
    /// The thread that it was last seen to work in.
    pub thread: Option<u64>,
    /// The wall time since which it has been at work.
    pub began: i64,
    /// Of that work: its processor time if that was measured, and the time that the machine kept from it.
    pub cpu: Option<Span>,
    pub preempted: Span,
    /// The time, as stated, of the step that waits at the gate.
    pub held_at: Option<Stated>,
    pub handling: Option<Handling>,
}

impl LaneStatus {
    pub fn is_present(&self) -> bool {
        self.state != State::Gone
    }

    /// Whether it waits neither for a time nor for a call to return.
    pub fn is_at_work(&self) -> bool {
        matches!(self.state, State::Working | State::Stepping) && self.calls_out == 0 && self.awaited.is_none()
    }

    /// The one that brings it to the gate.
    pub fn stepping_probe(&self) -> ProbeId {
        self.served_by.unwrap_or(self.probe)
    }

    /// Whether its steps run in another process, as SUMO's do, while the process that records it only waits.
    pub fn works_elsewhere(&self) -> bool {
        self.style.contains(LaneStyle::ELSEWHERE)
    }

    pub fn is_script(&self) -> bool {
        self.style.contains(LaneStyle::CALLS_OTHERS)
    }
}

#[derive(Default)]
pub struct Lanes {
    status: Vec<LaneStatus>,
    instances: FxHashMap<Arc<str>, usize>,
    /// The lanes that have left, by their process and the name that they were asked for by.
    vacant: FxHashMap<(ProbeId, Arc<str>), BTreeSet<Lane>>,
    shared: FxHashMap<(ProbeId, Arc<str>), Lane>,
    asked_for: FxHashMap<Lane, Arc<str>>,
    /// The last lane that was asked for by each name.
    latest: FxHashMap<Arc<str>, Lane>,
}

impl Index<Lane> for Lanes {
    type Output = LaneStatus;

    #[inline]
    fn index(&self, lane: Lane) -> &LaneStatus {
        &self.status[lane.index()]
    }
}

impl IndexMut<Lane> for Lanes {
    #[inline]
    fn index_mut(&mut self, lane: Lane) -> &mut LaneStatus {
        &mut self.status[lane.index()]
    }
}

impl Lanes {
    /// A lane for a newcomer: one of its name that has left and `is_free`, or else a new one.
    ///
    /// So a thousand customers who come one by one are one lane.
    pub fn find(
        &mut self,
        probe: ProbeId,
        name: LaneName,
        names: &mut Names,
        is_free: impl Fn(&LaneStatus) -> bool,
    ) -> Lane {
        let key = (probe, name.name.clone());
        let status = &self.status;
        let taken_up = self.vacant.get_mut(&key).and_then(|vacant| {
            let lane = *vacant.iter().take(VACANCIES_TRIED).find(|lane| is_free(&status[lane.index()]))?;
            vacant.take(&lane)
        });
        let lane = taken_up.or_else(|| self.shared.get(&key).copied()).unwrap_or_else(|| self.add(probe, name, names));
        self.latest.insert(key.1, lane);
        lane
    }

    fn add(&mut self, probe: ProbeId, mut name: LaneName, names: &mut Names) -> Lane {
        let asked_for = name.name.clone();
        let count = self.instances.entry(asked_for.clone()).or_default();
        let is_shared = *count >= LANES_A_NAME || names.lane_count() >= limits::PARTICIPANTS * 9 / 10;
        if is_shared {
            name.name = format!("{asked_for} (others)").into();
        }
        // A lane that was only spoken of, by another process, is this one.
        let is_taken = |name: &str| names.find_lane(name).is_some_and(|lane| self.asked_for.contains_key(&lane));
        let stem = name.name.clone();
        let mut number = if is_shared { 0 } else { *count };
        loop {
            number += 1;
            name.name = if number == 1 { stem.clone() } else { format!("{stem} #{number}").into() };
            if !is_taken(&name.name) {
                break;
            }
        }
        *count = number.max(*count);
        let lane = names.intern_grouped(name);
        self.status.resize(names.lane_count(), LaneStatus::default());
        self[lane] = LaneStatus { probe, is_shared, time: LaneTime::new(1.0, 0), ..LaneStatus::default() };
        if is_shared {
            self.shared.insert((probe, asked_for.clone()), lane);
        }
        self.asked_for.insert(lane, asked_for);
        lane
    }

    pub fn vacate(&mut self, lane: Lane) {
        self[lane].state = State::Gone;
        if let Some(name) = self.asked_for.get(&lane) {
            self.vacant.entry((self.status[lane.index()].probe, name.clone())).or_default().insert(lane);
        }
    }

    /// Its process has ended, so nothing more can take up its lanes.
    pub fn forget(&mut self, probe: ProbeId) {
        self.vacant.retain(|(owner, _), _| *owner != probe);
    }

    /// The lane that another process means by this name, if it has joined.
    pub fn named(&self, name: &str) -> Option<Lane> {
        self.latest.get(name).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.asked_for.is_empty()
    }

    pub fn is_a_probes(&self, lane: Lane) -> bool {
        self.asked_for.contains_key(&lane)
    }

    /// Those that have joined and not left.
    pub fn present(&self) -> impl Iterator<Item = (Lane, &LaneStatus)> {
        (0..).map(Lane).zip(&self.status).filter(|(_, status)| status.state != State::Gone)
    }

    pub fn present_in(&self, probe: ProbeId) -> impl Iterator<Item = (Lane, &LaneStatus)> {
        self.present().filter(move |(_, status)| status.probe == probe)
    }
}

//! Who may have waited for whom, told from the order of requests and grants.
//!
//! P can depend on Q only if P is never granted a time beyond what Q has asked for.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Lane, Traits};

use super::graph::Evidence;
use super::own_time::LANES_FOLLOWED;
use super::turns::{Turn, Turns, What};
use crate::thresholds::graph::{CONVINCING_GRANTS, LANES_TRIED};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub on: Lane,
    /// It needs the other to be done with the granted time, not only to have asked for it. So it is in mosaik,
    /// where a reader steps after its source within one instant.
    pub goes_after: bool,
    /// How far it may run ahead of what the other has asked for.
    pub lookahead: Span,
    pub evidence: Evidence,
    /// Whether only its waiting gave it away.
    pub was_hidden: bool,
}

pub(super) struct Needs {
    pub is_granted: Vec<bool>,
    /// No one was ever granted a time beyond what these had asked for.
    pub by_everyone: Vec<bool>,
    /// For each lane, what it needs besides.
    pub of: Vec<Vec<Need>>,
    /// Lanes with the same entry here never worked at once: they share a thread, or take turns.
    pub in_turn_with: Vec<Option<Lane>>,
}

/// Where a log does not say what was asked for, a request reached the time that it was granted.
pub(super) fn fill_in_requests(turns: &mut Turns) {
    let says_times = turns.stated.traits.contains(Traits::REQUESTED_TIMES)
        || turns.list.iter().any(|turn| turn.what == What::Request && turn.time != SimTime::MAX);
    if says_times {
        return;
    }
    let mut next_grants = vec![SimTime::MAX; turns.lanes];
    for turn in turns.list.iter_mut().rev() {
        match turn.what {
            What::Grant => next_grants[turn.lane.index()] = turn.time,
            What::Request => turn.time = next_grants[turn.lane.index()],
            _ => {}
        }
    }
}

pub(super) struct Waker {
    pub grant: usize,
    pub send: u32,
}

/// The messages that were sent while their reader waited, by the grant at which it read them.
pub(super) fn wakers(turns: &Turns) -> Vec<Waker> {
    let (mut requests, mut grants) = (vec![0; turns.lanes], vec![0; turns.lanes]);
    let mut found = Vec::new();
    for (index, turn) in turns.list.iter().enumerate() {
        let lane = turn.lane.index();
        match turn.what {
            What::Request => requests[lane] = index,
            What::Grant => grants[lane] = index,
            What::Recv(send) if (requests[lane]..grants[lane]).contains(&(send as usize)) => {
                found.push(Waker { grant: grants[lane], send })
            }
            _ => {}
        }
    }
    found.sort_by_key(|waker| waker.grant);
    found
}

/// How far a lane lets the others go after this turn, if the turn changes that.
pub(super) fn reach_after(turn: &Turn) -> Option<SimTime> {
    match turn.what {
        What::Grant | What::Resume(Lane::CLOCK) | What::Request => Some(turn.time),
        What::Leave { .. } => Some(SimTime::MAX),
        _ => None,
    }
}

impl Needs {
    pub fn of(turns: &Turns) -> Self {
        let mut grants = vec![0_u32; turns.lanes];
        turns.list.iter().filter(|turn| turn.what == What::Grant).for_each(|turn| grants[turn.lane.index()] += 1);
        let by_everyone = never_passed(turns, &grants);
        let mut busiest: Vec<Lane> =
            (1..turns.lanes as u32).map(Lane).filter(|lane| grants[lane.index()] > 0).collect();
        busiest.sort_by_key(|lane| std::cmp::Reverse(grants[lane.index()]));
        busiest.truncate(LANES_TRIED);
        let candidates = |lane: Lane| -> Vec<Need> {
            let (others, evidence) = match turns.stated.depends.get(&lane) {
                Some(stated) => (stated, Evidence::Stated),
                None => (&busiest, Evidence::Order),
            };
            let goes_after = grants[lane.index()] >= CONVINCING_GRANTS;
            let others = others.iter().filter(|on| **on != lane && grants[lane.index()] > 0);
            others.map(|on| Need { on: *on, goes_after, lookahead: Span::ZERO, evidence, was_hidden: false }).collect()
        };
        let mut needs = Self {
            of: (0..turns.lanes as u32).map(Lane).map(candidates).collect(),
            is_granted: grants.iter().map(|grants| *grants > 0).collect(),
            by_everyone,
            in_turn_with: takers_of_turns(turns, &grants),
        };
        needs.refute(turns);
        needs
    }

    /// Each lane's needs that only its waiting gave away.
    pub fn found(&self) -> Vec<(Lane, Need)> {
        let all = (0..).map(Lane).zip(&self.of).flat_map(|(lane, needs)| needs.iter().map(move |need| (lane, *need)));
        all.filter(|(_, need)| need.was_hidden).collect()
    }

    /// For each lane, a bit for each other that it was granted times without. It is empty if there are many lanes.
    pub fn done_without(&self, turns: &Turns) -> Vec<u32> {
        let lanes = (0..if turns.lanes <= LANES_FOLLOWED { turns.lanes as u32 } else { 0 }).map(Lane);
        let does_without = |lane: Lane, on: Lane| {
            let is_plain =
                |need: &Need| need.on == on && need.lookahead == Span::ZERO && need.evidence != Evidence::Timing;
            let is_unstated = !turns.stated.depends.contains_key(&lane);
            let may_need = is_unstated && (self.by_everyone[on.index()] || !self.is_granted[on.index()]);
            self.is_granted[lane.index()] && !may_need && !self.of[lane.index()].iter().any(is_plain)
        };
        let bits = |lane: Lane| lanes.clone().filter(|on| does_without(lane, *on)).fold(0, |bits, on| bits | 1 << on.0);
        lanes.clone().map(bits).collect()
    }

    /// Drops each need that some grant did without, and each that [`Self::by_everyone`] covers.
    fn refute(&mut self, turns: &Turns) {
        let mut reaches = vec![SimTime::MAX; turns.lanes];
        for turn in &turns.list {
            let needs = &mut self.of[turn.lane.index()];
            // A lane comes to the gate once it has been granted its time, whatever happens while it stands there.
            let is_granted =
                matches!(turn.what, What::Grant | What::Hold(Lane::CLOCK) | What::WaitForRealClock(Lane::CLOCK));
            if is_granted && turn.time > SimTime::ZERO && !needs.is_empty() {
                let is_stated = turns.stated.depends.contains_key(&turn.lane);
                needs.retain_mut(|need| {
                    let reach = reaches[need.on.index()];
                    need.goes_after &= reach > turn.time;
                    is_stated || need.goes_after || reach >= turn.time && !self.by_everyone[need.on.index()]
                });
            }
            if let Some(reach) = reach_after(turn) {
                reaches[turn.lane.index()] = reach;
            }
        }
    }
}

fn never_passed(turns: &Turns, grants: &[u32]) -> Vec<bool> {
    let mut holds: Vec<bool> = grants.iter().map(|grants| *grants > 0).collect();
    let (mut reaches, mut furthest) = (vec![SimTime::MAX; turns.lanes], super::turns::BEFORE_TIME);
    for turn in &turns.list {
        if let Some(reach) = reach_after(turn) {
            let before = std::mem::replace(&mut reaches[turn.lane.index()], reach);
            holds[turn.lane.index()] &= furthest <= before;
            if turn.what == What::Grant {
                furthest = furthest.max(turn.time);
            }
        }
    }
    holds.iter().zip(reaches).map(|(holds, last)| *holds && furthest <= last).collect()
}

/// Those of one group that never worked at once, or everyone if no two did.
fn takers_of_turns(turns: &Turns, grants: &[u32]) -> Vec<Option<Lane>> {
    let overlapping = |group_of: &dyn Fn(Lane) -> Lane| {
        let (mut at_work, mut overlaps) = (vec![None; turns.lanes], vec![false; turns.lanes]);
        for turn in &turns.list {
            let group = group_of(turn.lane).index();
            match turn.what {
                What::Grant => {
                    overlaps[group] |= at_work[group].replace(turn.lane).is_some_and(|lane| lane != turn.lane)
                }
                What::Request | What::Leave { .. } if at_work[group] == Some(turn.lane) => at_work[group] = None,
                _ => {}
            }
        }
        overlaps
    };
    if grants.iter().sum::<u32>() >= 2 * CONVINCING_GRANTS && !overlapping(&|_| Lane::CLOCK)[0] {
        return vec![Some(Lane::CLOCK); turns.lanes];
    }
    let overlaps = overlapping(&|lane| turns.groups[lane.index()]);
    turns.groups.iter().map(|group| group.participant().filter(|group| !overlaps[group.index()])).collect()
}

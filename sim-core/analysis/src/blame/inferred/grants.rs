//! Requests, and the grants that needed them.

use std::cmp::Reverse;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, WallTime};

use super::InferredGraph;
use crate::blame::deadlines::Due;
use crate::blame::graph::{Charge, Evidence, Graph, Id, ORIGIN};
use crate::blame::hidden_waits::Stop;
use crate::blame::turns::{BEFORE_TIME, Turn, What};
use crate::thresholds::graph::{LONGEST_HANDOVER, SHORTEST_WAIT, USUAL_HANDOVER};

/// A request, and the time that its lane stood at before it. It is needed for every later time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Asked {
    from: SimTime,
    node: Id,
}

/// The last of these requests that a grant of `time` needs.
fn needed(asked: &[Asked], time: SimTime, also_at_that_time: bool) -> Id {
    let is_needed = |asked: &Asked| asked.from < time || also_at_that_time && asked.from == time;
    let count = if asked.last().is_none_or(is_needed) { asked.len() } else { asked.partition_point(is_needed) };
    count.checked_sub(1).map_or(ORIGIN, |last| asked[last].node)
}

/// The moment at which all that a grant needs has happened, and the evidence for whatever came last.
#[derive(Clone, Copy)]
struct Ready {
    node: Id,
    wall: WallTime,
    evidence: Evidence,
}

impl Ready {
    fn also(&mut self, graph: &mut Graph, needed: Id, evidence: Evidence) {
        self.node = graph.both(self.node, needed);
        if graph.wall(needed) > self.wall {
            self.wall = graph.wall(needed);
            self.evidence = evidence;
        }
    }
}

impl InferredGraph<'_> {
    pub(super) fn request(&mut self, turn: &Turn) {
        self.release(turn.lane);
        let chain = &mut self.chains[turn.lane.index()];
        chain.wants = Some(turn.time);
        chain.has_left = false;
        self.end_turn(turn);
    }

    pub(super) fn end_turn(&mut self, turn: &Turn) {
        let (lane, chain) = (turn.lane, &self.chains[turn.lane.index()]);
        let (from, was_working) = (chain.now.unwrap_or(BEFORE_TIME), chain.is_working);
        let asked = Asked { from, node: self.end_step(lane, from, turn.mark()) };
        let chain = &mut self.chains[lane.index()];
        chain.is_working = false;
        chain.asked.push(asked);
        if was_working {
            let length = turn.wall - chain.step_began;
            // The first steps are like no other.
            if chain.grants > 2 {
                chain.longest_step = chain.longest_step.max(length);
            }
            self.last_to_stop = asked.node;
            self.last_stop = Some(Stop { lane, time: from, wall: turn.wall, length });
            if turn.what == What::Request {
                self.last_to_ask = asked.node;
            }
            if let Some(set) = self.needs.in_turn_with[lane.index()] {
                self.last_in_turn[set.index()] = Some(asked.node);
            }
        }
        // Where all take turns, every later step comes after this one anyway.
        let is_implied = was_working && self.needs.in_turn_with[lane.index()] == Some(Lane::CLOCK);
        if self.needs.by_everyone[lane.index()] && !is_implied {
            self.not_yet_needed.push(Reverse(asked));
        }
    }

    /// When all those that everyone waits for had asked for `time`.
    fn everyone_asked(&mut self, time: SimTime, also_at_that_time: bool) -> Id {
        while let Some(Reverse(asked)) = self.not_yet_needed.peek().copied() {
            if asked.from > time || asked.from == time && !also_at_that_time {
                break;
            }
            self.not_yet_needed.pop();
            let before = self.everyone.last().copied().unwrap_or(Asked { from: BEFORE_TIME, node: ORIGIN });
            self.everyone
                .push(Asked { from: asked.from.max(before.from), node: self.graph.both(before.node, asked.node) });
        }
        needed(&self.everyone, time, also_at_that_time)
    }

    /// `own` is the end of the lane's last step, and `stop` another's step that its wait ended with.
    fn ready_for(&mut self, grant: &Turn, own: Id, stop: Option<Stop>) -> Ready {
        let (lane, time, chain) = (grant.lane, grant.time, &self.chains[grant.lane.index()]);
        let (is_first, is_again, was_working) = (chain.grants == 0, chain.now == Some(time), chain.is_working);
        let is_stated = self.turns.stated.depends.contains_key(&lane);
        let in_turn_with = self.needs.in_turn_with[lane.index()];
        // With nothing to choose from there is nothing to infer.
        let has_no_choice = is_first || in_turn_with == Some(Lane::CLOCK) || self.turns.lanes <= 2;
        let by_order = if has_no_choice { Evidence::Stated } else { Evidence::Order };
        // That a lane waited for no one else is known only where the source states dependencies.
        let alone = if self.turns.stated.depends.is_empty() { by_order } else { Evidence::Stated };
        let node = if is_stated { ORIGIN } else { self.everyone_asked(time, is_again) };
        let (everyones, owns) = (self.graph.wall(node), self.graph.wall(own));
        let mut ready =
            Ready { node, wall: everyones.max(owns), evidence: if everyones > owns { by_order } else { alone } };
        let is_in_everyone = !is_stated && !was_working && self.needs.by_everyone[lane.index()];
        if !is_in_everyone || is_first {
            ready.also(&mut self.graph, own, alone);
        }
        for need in &self.needs.of[lane.index()] {
            let (request, evidence) = match need.evidence {
                Evidence::Timing if stop.is_none_or(|stop| stop.lane != need.on) => continue,
                Evidence::Timing => (self.last_of(need.on), Evidence::Timing),
                evidence => {
                    let (asked, has_lookahead) = (&self.chains[need.on.index()].asked, need.lookahead > Span::ZERO);
                    let time = SimTime(time.0.saturating_sub(need.lookahead.0));
                    let request = needed(asked, time, !has_lookahead && (need.goes_after || is_again));
                    (request, evidence.min(by_order))
                }
            };
            ready.also(&mut self.graph, request, evidence);
        }
        for send in self.chains[lane.index()].woken_by.drain(..).filter(|_| !is_stated) {
            ready.also(&mut self.graph, self.sent[send as usize].unwrap_or(ORIGIN), by_order);
        }
        if let Some(set) = in_turn_with {
            ready.also(&mut self.graph, self.last_in_turn[set.index()].unwrap_or(ORIGIN), alone);
        }
        if is_first && self.is_under_way && time >= self.furthest {
            ready.also(&mut self.graph, self.last_to_stop, by_order);
        }
        if time == BEFORE_TIME {
            ready.also(&mut self.graph, self.joined, by_order);
        }
        ready
    }

    /// What the time from `ready` to `wall` is, in which a lane had all that it is known to need.
    pub(super) fn charge_for_gap(&self, ready: Id, wall: WallTime, ends_with_a_step: bool) -> Charge {
        let from = self.graph.wall(ready);
        let gap = wall - from - self.pauses.between(from, wall);
        let longest = if ends_with_a_step { USUAL_HANDOVER } else { LONGEST_HANDOVER };
        if gap > longest { Charge::Unexplained } else { Charge::Coordination }
    }

    pub(super) fn grant(&mut self, turn: &Turn) {
        let (lane, time, mark) = (turn.lane, turn.time, turn.mark());
        let hold = self.release(lane);
        // The library granted it when it came to the gate.
        let granted = hold.map_or(mark.wall, |hold| hold.since);
        let chain = &self.chains[lane.index()];
        let (is_first, stride) = (chain.grants == 0, chain.now.map_or(Span::ZERO, |now| time - now));
        // A log that lacks a request does not say where the work ended.
        let own = if chain.is_working { self.reach(lane, mark) } else { self.last_of(lane) };
        let asked = self.graph.wall(own);
        let stop = self.last_stop.filter(|stop| stop.lane != lane && stop.wall <= granted);
        let stop = stop.filter(|stop| stop.ends_wait(asked, granted));
        let ready = self.ready_for(turn, own, stop);
        let late_stop = stop.filter(|stop| stop.ends_wait(ready.wall, granted));
        let rest = if is_first || time == BEFORE_TIME {
            Charge::Startup
        } else {
            self.charge_for_gap(ready.node, granted, late_stop.is_some())
        };
        let (node, was_paced) = match time {
            BEFORE_TIME => (self.graph.then(ready.node, rest, mark), false),
            _ => self.pass_gate(hold, Due { lane, stride, ready: ready.node, rest, mark }, true),
        };
        if !is_first && !was_paced {
            if granted - ready.wall > SHORTEST_WAIT {
                self.hidden_waits.note(lane, time, late_stop, false);
            } else if stop.is_some() && self.turns.stated.depends.contains_key(&lane) {
                self.hidden_waits.note(lane, time, stop, true);
            }
        }
        self.start(lane, node, ready.evidence);
        let chain = &mut self.chains[lane.index()];
        if ready.wall == asked && rest == Charge::Coordination && hold.is_none() && granted - asked <= SHORTEST_WAIT {
            chain.own.handovers += granted - asked;
        }
        chain.now = Some(time);
        chain.own.reached = chain.own.reached.max(time);
        chain.grants += 1;
        chain.step_began = mark.wall;
        chain.wants = None;
        chain.has_left = false;
        self.present += usize::from(!std::mem::replace(&mut chain.is_present, true));
        self.is_under_way |= chain.grants > 2;
        if let Some(set) = self.needs.in_turn_with[lane.index()] {
            self.last_in_turn[set.index()].get_or_insert(node);
        }
        self.furthest = self.furthest.max(time);
    }
}

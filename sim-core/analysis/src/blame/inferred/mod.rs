//! The graph of a log or a recording: its turns, joined by what each must have waited for.
//!
//! The turns are taken in order. Each lane's work is a chain of nodes, and each grant is joined to the requests that it
//! needed. What is left between the last of those and the grant is coordination, or if it is long, unexplained. Where
//! unexplained waits show a pattern, the graph is built again with that pattern as a rule.

mod calls;
mod grants;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, Speed, WallTime};

use self::grants::Asked;
use super::Piece;
use super::deadlines::Deadlines;
use super::graph::{Charge, Evidence, Graph, Id, Mark, ORIGIN};
use super::hidden_waits::{HiddenWaits, Stop};
use super::needs::{Needs, Waker, fill_in_requests, wakers};
use super::own_time::{LANES_FOLLOWED, OwnTime, OwnTimesOfPiece, TURNS_APART};
use super::pacing::Pacing;
use super::pauses::Pauses;
use super::samples::join_to_work;
use super::turns::{BEFORE_TIME, Turn, Turns, What};
use crate::instances::Instances;
use crate::thresholds::graph::{BLOCKING_READ, CONVINCING_GRANTS};
use crate::thresholds::pacing::MISSED_AT_ODD_SPEED;
use crate::thresholds::slow::{MACHINE_JITTER, SLOW_FACTOR};

/// A lane at the gate.
#[derive(Clone, Copy)]
struct Hold {
    since: WallTime,
    /// Who has stopped work for it, or the clock's lane.
    caller: Lane,
    is_for_real_clock: bool,
}

/// One lane's chain of nodes, and how the lane stands at its end.
#[derive(Clone, Default)]
struct Chain {
    last: Option<Id>,
    is_working: bool,
    is_present: bool,
    has_left: bool,
    /// The time that it has asked for and not been granted.
    wants: Option<SimTime>,
    hold: Option<Hold>,
    calls_out: u32,
    last_caller: Lane,
    last_callee: Lane,
    grants: u32,
    now: Option<SimTime>,
    asked: Vec<Asked>,
    /// The messages that it reads at once when next granted, and that came while it waited.
    woken_by: Vec<u32>,
    /// Why its step began when it did, until a node of its work says so.
    evidence: Evidence,
    step_began: WallTime,
    longest_step: Span,
    /// A script's two longest stretches of work between calls, the longer first.
    longest_rounds: [Span; 2],
    own: OwnTime,
}

impl Chain {
    fn is_between_calls(&self) -> bool {
        self.is_working && self.calls_out == 0 && self.grants == 0 && self.last_callee != Lane::CLOCK
    }
}

struct InferredGraph<'a> {
    turns: &'a Turns,
    needs: &'a Needs,
    pauses: &'a Pauses,
    graph: Graph,
    chains: Vec<Chain>,
    deadlines: Deadlines<'a>,
    hidden_waits: HiddenWaits,
    checkpoints: Vec<Vec<OwnTime>>,
    /// For each `Send`, by its index, the node of its sender, if that has work of its own.
    sent: Vec<Option<Id>>,
    /// The requests of those that everyone waits for: each joined to all before it, and those not yet needed.
    everyone: Vec<Asked>,
    not_yet_needed: BinaryHeap<Reverse<Asked>>,
    joined: Id,
    last_to_stop: Id,
    last_stop: Option<Stop>,
    last_to_ask: Id,
    /// How many have had a grant and not left, and when that last fell to none.
    present: usize,
    all_had_left: Id,
    /// For each set of lanes that take turns: the end of the last step of any of them, once one has begun.
    last_in_turn: Vec<Option<Id>>,
    furthest: SimTime,
    /// The index of the turn from which no one begins another step, if the run ends in this piece.
    stepping_ends: usize,
    is_under_way: bool,
    is_strict: bool,
    has_finished: bool,
}

/// With `is_last`, the run ends at `end`; otherwise it goes on in another piece.
pub(super) fn piece_of(turns: &mut Turns, instances: &Instances, end: Mark, is_last: bool) -> Piece {
    fill_in_requests(turns);
    let pauses = turns.pauses.split_off(end.wall);
    let build = |needs: &Needs, pacing: &Pacing| {
        let deadlines = Deadlines::new(pacing.clone(), turns.speed, instances);
        InferredGraph::new(turns, needs, &pauses, deadlines, is_last).build(end, is_last)
    };
    let (mut needs, mut pacing) = (Needs::of(turns), Pacing::of(turns));
    let (mut piece, mut hidden_waits) = build(&needs, &pacing);
    // An odd speed that the run often fails to keep is only its average.
    let is_odd = pacing.is_inferred && pacing.speed.is_some_and(|speed| speed != Speed::NORMAL);
    if is_odd && MISSED_AT_ODD_SPEED.is_exceeded(piece.misses.count, piece.misses.deadlines) {
        pacing = Pacing::default();
        (piece, hidden_waits) = build(&needs, &pacing);
    }
    if hidden_waits.explain(turns, &mut needs) {
        (piece, _) = build(&needs, &pacing);
    }
    let mut samples = std::mem::take(&mut turns.samples);
    join_to_work(&mut samples, &piece.graph);
    Piece { pauses, samples, found_waits: needs.found(), ..piece }
}

impl<'a> InferredGraph<'a> {
    fn new(turns: &'a Turns, needs: &'a Needs, pauses: &'a Pauses, deadlines: Deadlines<'a>, is_last: bool) -> Self {
        let last_step = turns.list.iter().rposition(|turn| matches!(turn.what, What::Grant | What::Call(_)));
        Self {
            turns,
            needs,
            pauses,
            graph: Graph::starting(turns.began).with_room_for(turns.list.len() + turns.lanes),
            chains: vec![Chain::default(); turns.lanes],
            deadlines,
            hidden_waits: HiddenWaits::default(),
            checkpoints: Vec::new(),
            sent: vec![None; turns.list.len()],
            everyone: Vec::new(),
            not_yet_needed: BinaryHeap::new(),
            joined: ORIGIN,
            last_to_stop: ORIGIN,
            last_stop: None,
            last_to_ask: ORIGIN,
            present: 0,
            all_had_left: ORIGIN,
            last_in_turn: vec![None; turns.lanes],
            furthest: BEFORE_TIME,
            stepping_ends: if is_last { last_step.unwrap_or(0) } else { usize::MAX },
            is_under_way: false,
            is_strict: turns.began_strict,
            has_finished: false,
        }
    }

    fn build(mut self, end: Mark, is_last: bool) -> (Piece, HiddenWaits) {
        let mut wakers = wakers(self.turns).into_iter().peekable();
        for (index, turn) in self.turns.list.iter().enumerate() {
            while let Some(Waker { send, .. }) = wakers.next_if(|waker| waker.grant == index) {
                self.chains[turn.lane.index()].woken_by.push(send);
            }
            self.take(index, turn);
            if index % TURNS_APART == TURNS_APART - 1 && self.chains.len() <= LANES_FOLLOWED {
                self.checkpoints.push(self.chains.iter().map(|chain| chain.own).collect());
            }
        }
        self.finish(end, is_last)
    }

    fn take(&mut self, index: usize, turn: &Turn) {
        let (lane, mark) = (turn.lane, turn.mark());
        match turn.what {
            // One that is only called waits for its caller alone.
            What::Join if !self.needs.is_granted[lane.index()] && self.last_to_stop != ORIGIN => {}
            What::Join => {
                let joined = self.reach(lane, mark);
                if !self.is_under_way {
                    self.joined = self.graph.both(self.joined, joined);
                }
            }
            What::Resume(callee) => self.resume(turn, callee),
            What::Grant => self.grant(turn),
            What::Request => self.request(turn),
            What::Leave { died } => self.leave(index, turn, died),
            What::Call(caller) => self.call(lane, caller, mark),
            What::Return(caller) => self.return_from_call(lane, caller, mark),
            What::Hold(caller) => self.hold(turn, caller, false),
            What::WaitForRealClock(caller) => self.hold(turn, caller, true),
            What::Send if self.chains[lane.index()].is_working => self.sent[index] = Some(self.reach(lane, mark)),
            What::Recv(send) => self.read(lane, send as usize, mark),
            What::Block if self.chains[lane.index()].is_working => {
                self.reach(lane, mark);
                self.chains[lane.index()].is_working = false;
            }
            What::Unblock(peer) => self.unblock(lane, peer, mark),
            What::Pace => self.deadlines.set_speed(Speed::from_billionths(turn.time.0)),
            What::Strict(is_strict) => self.is_strict = is_strict,
            What::Preempted => self.deadlines.add_preempted(Span(turn.time.0)),
            What::Suspended => {
                self.deadlines.add_preempted(Span(turn.time.0));
                self.take_out_of_step(turn, Charge::Unexplained);
            }
            What::HeldUp => self.take_out_of_step(turn, Charge::Held),
            What::Finish => self.has_finished = true,
            What::Send | What::Block => {}
        }
    }

    fn last_of(&self, lane: Lane) -> Id {
        self.chains[lane.index()].last.unwrap_or(ORIGIN)
    }

    fn resume(&mut self, turn: &Turn, callee: Lane) {
        let chain = &mut self.chains[turn.lane.index()];
        chain.last = Some(ORIGIN);
        chain.is_working = true;
        chain.now = Some(turn.time);
        chain.step_began = turn.wall;
        chain.last_callee = callee;
        if callee == Lane::CLOCK {
            chain.grants = 1;
            self.present += usize::from(!std::mem::replace(&mut chain.is_present, true));
        }
    }

    /// A lane's node at `mark`: the end of its work so far, or of its starting up.
    #[inline]
    fn reach(&mut self, lane: Lane, mark: Mark) -> Id {
        let in_turn = self.needs.in_turn_with[lane.index()].and_then(|set| self.last_in_turn[set.index()]);
        let chain = &mut self.chains[lane.index()];
        let node = match (chain.last, chain.now) {
            (Some(last), Some(now)) if chain.is_working && chain.calls_out == 0 => {
                let node = self.graph.then(last, Charge::Work(lane), Mark { time: now.max(SimTime::ZERO), ..mark });
                if node != last {
                    chain.own.work += mark.wall - self.graph.wall(last);
                    self.graph.set_evidence(node, std::mem::take(&mut chain.evidence));
                }
                node
            }
            (Some(last), Some(_)) => last,
            // One that is made by another of its thread takes no time of its own to start.
            (_, None) if let Some(in_turn) = in_turn => in_turn,
            (Some(last), None) => self.graph.then(last, Charge::Startup, mark),
            (None, _) => {
                // One that joins a run under way takes it up where it is.
                let takes_up = self.is_under_way && mark.time >= self.furthest;
                let after = if takes_up { self.last_to_stop } else { self.all_had_left };
                self.graph.then(after, Charge::Startup, mark)
            }
        };
        *chain.last.insert(node)
    }

    /// The lane works on from `node`.
    fn start(&mut self, lane: Lane, node: Id, evidence: Evidence) {
        let chain = &mut self.chains[lane.index()];
        chain.last = Some(node);
        chain.is_working = true;
        chain.evidence = chain.evidence.max(evidence);
    }

    fn end_step(&mut self, lane: Lane, time: SimTime, mark: Mark) -> Id {
        if let Chain { last: Some(last), is_working: true, calls_out: 0, .. } = &mut self.chains[lane.index()] {
            *last = self.deadlines.after_sleep(&mut self.graph, lane, *last, Mark { time, ..mark });
        }
        self.reach(lane, mark)
    }

    fn leave(&mut self, index: usize, turn: &Turn, died: bool) {
        let lane = turn.lane;
        self.release(lane);
        if !died && let Some(from) = self.closing_from(index, turn) {
            self.close_down(lane, from, turn.mark());
        }
        if self.chains[lane.index()].is_working {
            self.end_turn(turn);
        }
        let chain = &mut self.chains[lane.index()];
        chain.has_left = true;
        if std::mem::take(&mut chain.is_present) {
            self.present -= 1;
            if self.present == 0 {
                self.all_had_left = self.last_to_stop;
            }
        }
    }

    /// When a lane that now leaves began to close down: after its last call, or where its last step, with no step of
    /// anyone's to come, had long outlasted all its others.
    fn closing_from(&self, index: usize, leave: &Turn) -> Option<WallTime> {
        let chain = &self.chains[leave.lane.index()];
        if chain.is_between_calls() {
            return Some(self.end_of_last_round(leave.lane, leave.wall));
        }
        let (length, longest) = (leave.wall - chain.step_began, chain.longest_step);
        let is_last_step = chain.is_working && chain.grants > CONVINCING_GRANTS && index > self.stepping_ends;
        let outlasts = length >= longest * SLOW_FACTOR && length - longest >= MACHINE_JITTER;
        (is_last_step && outlasts).then(|| WallTime(chain.step_began.0 + longest.0))
    }

    fn close_down(&mut self, lane: Lane, from: WallTime, end: Mark) {
        let worked = self.reach(lane, Mark { wall: from, ..end });
        self.chains[lane.index()].last = Some(self.graph.then(worked, Charge::Closing(lane), end));
    }

    /// The turn says how much of its lane's step was no work. Where in the step that lay is not known, and matters little.
    fn take_out_of_step(&mut self, turn: &Turn, charge: Charge) {
        let (lane, length, mark) = (turn.lane, Span(turn.time.0), turn.mark());
        let chain = &self.chains[lane.index()];
        if chain.is_working && chain.calls_out == 0 {
            let mark = Mark { time: chain.now.unwrap_or_default().max(SimTime::ZERO), ..mark };
            let worked = self.reach(lane, Mark { wall: WallTime(mark.wall.0 - length.0), ..mark });
            self.chains[lane.index()].last = Some(self.graph.then(worked, charge, mark));
        }
    }

    /// A read that comes on the heels of the sending, long after the reader's last sign of life, was a blocking one.
    fn read(&mut self, lane: Lane, send: usize, mark: Mark) {
        let (Some(sent), last) = (self.sent[send], self.last_of(lane)) else { return };
        let (since_sent, since_last) = (mark.wall - self.graph.wall(sent), mark.wall - self.graph.wall(last));
        let is_stated = self.turns.stated.depends.contains_key(&lane);
        if self.chains[lane.index()].is_working && since_sent < since_last * BLOCKING_READ && !is_stated {
            let ready = self.graph.both(sent, last);
            let node = self.graph.then(ready, Charge::Coordination, mark);
            self.start(lane, node, Evidence::Timing);
        }
    }

    /// A peer that is still at work has worked for the one that it now lets go on.
    fn unblock(&mut self, lane: Lane, peer: Lane, mark: Mark) {
        let peers = if self.chains[peer.index()].is_working { self.reach(peer, mark) } else { self.last_of(peer) };
        let ready = self.graph.both(self.last_of(lane), peers);
        let node = self.graph.then(ready, self.charge_for_gap(ready, mark.wall, false), mark);
        self.start(lane, node, Evidence::Stated);
    }

    fn finish(mut self, end: Mark, is_last: bool) -> (Piece, HiddenWaits) {
        let lanes = (1..self.chains.len() as u32).map(Lane);
        let is_anyone_held = self.chains.iter().any(|chain| chain.hold.is_some());
        if is_last && !is_anyone_held {
            let wanted = self.chains.iter().filter_map(|chain| chain.wants);
            self.deadlines.end_before(&self.graph, wanted, self.last_to_ask, end.record);
        }
        for lane in lanes.clone().filter(|_| is_last) {
            let chain = &self.chains[lane.index()];
            if chain.is_between_calls() && (self.has_finished || self.chains[chain.last_callee.index()].has_left) {
                self.close_down(lane, self.end_of_last_round(lane, end.wall), end);
            }
        }
        let at_work = |lane: &Lane| self.chains[lane.index()].is_working && self.chains[lane.index()].calls_out == 0;
        let at_work: Vec<Lane> = lanes.filter(at_work).collect();
        let working: Vec<Id> = at_work.iter().map(|lane| self.reach(*lane, end)).collect();
        // The end of the run will wait for whoever is furthest behind, however busy the others are now.
        let behind = (0..at_work.len()).min_by_key(|index| self.chains[at_work[*index].index()].now);
        let last = match behind {
            Some(behind) if !is_last => working[behind],
            behind => {
                let first = behind.map_or(ORIGIN, |behind| working[behind]);
                self.graph.loose_ends().into_iter().fold(first, |all, one| self.graph.both(all, one))
            }
        };
        let is_for_real_clock = |chain: &Chain| chain.hold.is_some_and(|hold| hold.is_for_real_clock);
        let rest = if self.chains.iter().any(is_for_real_clock) {
            Charge::Pacing
        } else if is_anyone_held || self.chains.iter().any(|chain| chain.wants.is_some() && !chain.has_left) {
            self.charge_for_gap(last, end.wall, false)
        } else if self.last_to_stop == ORIGIN && self.turns.began == WallTime::ZERO {
            Charge::Startup
        } else {
            Charge::Closing(Lane::CLOCK)
        };
        let last = self.graph.then(last, rest, end);
        let Deadlines { pacing, misses, slept, overruns, .. } = self.deadlines;
        let own_times = OwnTimesOfPiece {
            lanes: self.chains.iter().map(|chain| chain.own).collect(),
            checkpoints: self.checkpoints,
            does_without: self.needs.done_without(self.turns),
        };
        (Piece { pacing, misses, slept, overruns, own_times, ..Piece::new(self.graph, last) }, self.hidden_waits)
    }
}

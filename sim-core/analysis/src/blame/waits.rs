//! The graph of a log or a recording: its turns, joined by what each must have waited for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, Speed};

use super::Piece;
use super::deadlines::Deadlines;
use super::graph::{Charge, Graph, Id, Mark, ORIGIN};
use super::needs::{Needs, Waker, fill_in_requests, wakers};
use super::pacing::Pacing;
use super::turns::{BEFORE_TIME, Turn, Turns, What};

/// A request, and the time that its lane stood at before it. It is needed for every later time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Asked {
    from: SimTime,
    node: Id,
}

/// The last of these requests that a grant of `time` needs.
fn needed(asked: &[Asked], time: SimTime, also_at_that_time: bool) -> Id {
    let is_needed = |asked: &Asked| asked.from < time || also_at_that_time && asked.from == time;
    let count = if asked.last().is_none_or(is_needed) { asked.len() } else { asked.partition_point(is_needed) };
    count.checked_sub(1).map_or(ORIGIN, |last| asked[last].node)
}

#[derive(Clone, Default)]
struct Thread {
    last: Option<Id>,
    is_working: bool,
    is_waiting: bool,
    is_present: bool,
    /// The time that it has asked for and not been granted.
    wants: Option<SimTime>,
    calls_out: u32,
    last_caller: Lane,
    grants: u32,
    now: Option<SimTime>,
    asked: Vec<Asked>,
    /// The messages that it reads at once when next granted, and that came while it waited.
    woken_by: Vec<u32>,
}

struct Weaver<'a> {
    turns: &'a Turns,
    needs: Needs,
    graph: Graph,
    threads: Vec<Thread>,
    deadlines: Deadlines,
    /// For each `Send`, by its index, the node of its sender, if that has work of its own.
    sent: Vec<Option<Id>>,
    /// The requests of those that everyone waits for: each joined to all before it, and those not yet needed.
    everyone: Vec<Asked>,
    not_yet_needed: BinaryHeap<Reverse<Asked>>,
    joined: Id,
    last_to_stop: Id,
    last_to_ask: Id,
    /// How many have had a grant and not left, and when that last fell to none.
    present: usize,
    all_had_left: Id,
    /// The same among each set of lanes that take turns, once one of them has begun.
    last_in_turn: Vec<Option<Id>>,
    furthest: SimTime,
    is_under_way: bool,
    is_inferred: bool,
}

/// With `is_last`, the run ends at `end`; otherwise it goes on in another piece.
pub(super) fn piece_of(turns: &mut Turns, end: Mark, is_last: bool) -> Piece {
    fill_in_requests(turns);
    let piece = weave(turns, Pacing::of(turns), end, is_last);
    // An odd speed that the run often fails to keep is only its average.
    let is_odd = piece.pacing.is_inferred && piece.pacing.speed.is_some_and(|speed| speed != Speed::NORMAL);
    if is_odd && piece.misses.count > piece.misses.deadlines / 8 {
        return weave(turns, Pacing::default(), end, is_last);
    }
    piece
}

fn weave(turns: &Turns, pacing: Pacing, end: Mark, is_last: bool) -> Piece {
    let mut weaver = Weaver {
        needs: Needs::of(turns),
        graph: Graph::starting(turns.began),
        threads: vec![Thread::default(); turns.lanes],
        deadlines: Deadlines::new(pacing, turns.speed),
        sent: vec![None; turns.list.len()],
        everyone: Vec::new(),
        not_yet_needed: BinaryHeap::new(),
        joined: ORIGIN,
        last_to_stop: ORIGIN,
        last_to_ask: ORIGIN,
        present: 0,
        all_had_left: ORIGIN,
        last_in_turn: vec![None; turns.lanes],
        furthest: BEFORE_TIME,
        is_under_way: false,
        is_inferred: false,
        turns,
    };
    let mut wakers = wakers(weaver.turns).into_iter().peekable();
    for (index, turn) in weaver.turns.list.iter().enumerate() {
        while let Some(Waker { send, .. }) = wakers.next_if(|waker| waker.grant == index) {
            weaver.threads[turn.lane.index()].woken_by.push(send);
        }
        weaver.take(index, turn);
    }
    weaver.finish(end, is_last)
}

impl Weaver<'_> {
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
            What::Resume => {
                let thread = &mut self.threads[lane.index()];
                (thread.last, thread.is_working, thread.now, thread.grants) = (Some(ORIGIN), true, Some(turn.time), 1);
                self.present += usize::from(!std::mem::replace(&mut thread.is_present, true));
            }
            What::Grant => self.grant(turn),
            What::Request | What::Leave => self.stop(turn),
            What::Call(caller) => self.call(lane, caller, mark),
            What::Return(caller) => self.give_back(lane, caller, mark),
            What::Send if self.threads[lane.index()].is_working => self.sent[index] = Some(self.reach(lane, mark)),
            What::Recv(send) => self.read(lane, send as usize, mark),
            What::Block if self.threads[lane.index()].is_working => {
                self.reach(lane, mark);
                self.threads[lane.index()].is_working = false;
            }
            What::Unblock(peer) => {
                let (own, peers) = (self.last_of(lane), self.last_of(peer));
                let ready = self.graph.both(own, peers);
                self.start(lane, ready, Charge::Coordination, mark);
            }
            What::Pace => self.deadlines.set_speed(Speed::from_billionths(turn.time.0)),
            What::Send | What::Block => {}
        }
    }

    fn last_of(&self, lane: Lane) -> Id {
        self.threads[lane.index()].last.unwrap_or(ORIGIN)
    }

    /// A lane's node at `mark`: the end of its work so far, or of its starting up.
    fn reach(&mut self, lane: Lane, mark: Mark) -> Id {
        let in_turn = self.needs.in_turn_with[lane.index()].and_then(|set| self.last_in_turn[set.index()]);
        let thread = &mut self.threads[lane.index()];
        let node = match (thread.last, thread.now) {
            (Some(last), Some(now)) if thread.is_working && thread.calls_out == 0 => {
                self.graph.then(last, Charge::Work(lane), Mark { time: now.max(SimTime::ZERO), ..mark })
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
        *thread.last.insert(node)
    }

    fn start(&mut self, lane: Lane, ready: Id, rest: Charge, mark: Mark) {
        let thread = &mut self.threads[lane.index()];
        (thread.last, thread.is_working) = (Some(self.graph.then(ready, rest, mark)), true);
    }

    fn end_step(&mut self, lane: Lane, time: SimTime, mark: Mark) -> Id {
        if let Thread { last: Some(last), is_working: true, calls_out: 0, .. } = &mut self.threads[lane.index()] {
            *last = self.deadlines.after_sleep(&mut self.graph, lane, *last, Mark { time, ..mark });
        }
        self.reach(lane, mark)
    }

    fn stop(&mut self, turn: &Turn) {
        let thread = &mut self.threads[turn.lane.index()];
        thread.is_waiting = turn.what == What::Request;
        if thread.is_waiting {
            thread.wants = Some(turn.time);
        }
        if thread.is_waiting || thread.is_working {
            self.end_turn(turn);
        }
        if turn.what == What::Leave && std::mem::take(&mut self.threads[turn.lane.index()].is_present) {
            self.present -= 1;
            if self.present == 0 {
                self.all_had_left = self.last_to_stop;
            }
        }
    }

    fn end_turn(&mut self, turn: &Turn) {
        let thread = &self.threads[turn.lane.index()];
        let (from, was_working) = (thread.now.unwrap_or(BEFORE_TIME), thread.is_working);
        let asked = Asked { from, node: self.end_step(turn.lane, from, turn.mark()) };
        let thread = &mut self.threads[turn.lane.index()];
        thread.is_working = false;
        thread.asked.push(asked);
        if was_working {
            self.last_to_stop = asked.node;
            if turn.what == What::Request {
                self.last_to_ask = asked.node;
            }
            if let Some(set) = self.needs.in_turn_with[turn.lane.index()] {
                self.last_in_turn[set.index()] = Some(asked.node);
            }
        }
        if self.needs.by_everyone[turn.lane.index()] {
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

    fn grant(&mut self, turn: &Turn) {
        let (lane, time, mark) = (turn.lane, turn.time, turn.mark());
        let is_stated = self.turns.stated.depends.contains_key(&lane);
        let thread = &self.threads[lane.index()];
        let (is_first, is_again, was_working) = (thread.grants == 0, thread.now == Some(time), thread.is_working);
        let stride = thread.now.map_or(Span::ZERO, |now| time - now);
        let is_late = is_first && self.is_under_way && time >= self.furthest;
        // A log that lacks a request does not say where the work ended.
        let own = if was_working { self.reach(lane, mark) } else { self.last_of(lane) };
        let mut ready = if is_stated { ORIGIN } else { self.everyone_asked(time, is_again) };
        let is_in_everyone = !is_stated && !was_working && self.needs.by_everyone[lane.index()];
        if !is_in_everyone || is_first {
            ready = self.graph.both(ready, own);
        }
        for need in &self.needs.of[lane.index()] {
            let request = needed(&self.threads[need.on.index()].asked, time, need.goes_after || is_again);
            ready = self.graph.both(ready, request);
        }
        for send in self.threads[lane.index()].woken_by.drain(..).filter(|_| !is_stated) {
            ready = self.graph.both(ready, self.sent[send as usize].unwrap_or(ORIGIN));
        }
        let in_turn_with = self.needs.in_turn_with[lane.index()];
        if let Some(set) = in_turn_with {
            ready = self.graph.both(ready, self.last_in_turn[set.index()].unwrap_or(ORIGIN));
        }
        if is_late {
            ready = self.graph.both(ready, self.last_to_stop);
        }
        if time == BEFORE_TIME {
            ready = self.graph.both(ready, self.joined);
        }
        self.is_inferred |= !is_stated && !is_first && in_turn_with != Some(Lane::CLOCK) && self.turns.lanes > 2;
        let rest = if is_first { Charge::Startup } else { Charge::Coordination };
        let node = match time {
            BEFORE_TIME => self.graph.then(ready, rest, mark),
            _ => self.deadlines.grant(&mut self.graph, lane, stride, ready, rest, mark),
        };
        let thread = &mut self.threads[lane.index()];
        (thread.last, thread.is_working, thread.now, thread.grants) = (Some(node), true, Some(time), thread.grants + 1);
        (thread.is_waiting, thread.wants) = (false, None);
        self.present += usize::from(!std::mem::replace(&mut thread.is_present, true));
        self.is_under_way |= thread.grants > 2;
        if let Some(set) = in_turn_with {
            self.last_in_turn[set.index()].get_or_insert(node);
        }
        self.furthest = self.furthest.max(time);
    }

    fn call(&mut self, lane: Lane, caller: Lane, mark: Mark) {
        let callee = &self.threads[lane.index()];
        let (is_new_caller, own, is_first) = (callee.last_caller != caller, self.last_of(lane), callee.now.is_none());
        let mut ready = self.last_to_stop;
        if caller != Lane::CLOCK && caller != lane {
            ready = self.end_step(caller, mark.time, mark);
            let caller = &mut self.threads[caller.index()];
            caller.calls_out += 1;
            caller.now.get_or_insert(SimTime::ZERO);
        }
        // The same caller has already waited for its last call.
        if is_new_caller && !is_first {
            ready = self.graph.both(ready, own);
        }
        self.start(lane, ready, if is_first { Charge::Startup } else { Charge::Coordination }, mark);
        let callee = &mut self.threads[lane.index()];
        (callee.now, callee.last_caller) = (Some(mark.time), caller);
    }

    fn give_back(&mut self, lane: Lane, caller: Lane, mark: Mark) {
        let returned = self.reach(lane, mark);
        (self.threads[lane.index()].is_working, self.last_to_stop) = (false, returned);
        if caller != Lane::CLOCK && caller != lane {
            let waiting = self.last_of(caller);
            let thread = &mut self.threads[caller.index()];
            (thread.last, thread.is_working) = (Some(self.graph.both(returned, waiting)), true);
            thread.calls_out = thread.calls_out.saturating_sub(1);
            if thread.grants == 0 {
                thread.now = Some(mark.time);
            }
        }
    }

    /// A read that comes on the heels of the sending, long after the reader's last sign of life, was a blocking one.
    fn read(&mut self, lane: Lane, send: usize, mark: Mark) {
        let (Some(sent), last) = (self.sent[send], self.last_of(lane)) else { return };
        let (since_sent, since_last) = (mark.wall - self.graph.wall(sent), mark.wall - self.graph.wall(last));
        let is_stated = self.turns.stated.depends.contains_key(&lane);
        if self.threads[lane.index()].is_working && since_sent < since_last.per(10) && !is_stated {
            let ready = self.graph.both(sent, last);
            self.start(lane, ready, Charge::Coordination, mark);
            self.is_inferred = true;
        }
    }

    fn finish(mut self, end: Mark, is_last: bool) -> Piece {
        if is_last {
            let wanted = self.threads.iter().filter_map(|thread| thread.wants);
            self.deadlines.end_before(&self.graph, wanted, self.last_to_ask, end.record);
        }
        let lanes = (1..self.threads.len() as u32).map(Lane);
        let at_work = |lane: &Lane| self.threads[lane.index()].is_working && self.threads[lane.index()].calls_out == 0;
        let at_work: Vec<Lane> = lanes.filter(at_work).collect();
        let working: Vec<Id> = at_work.iter().map(|lane| self.reach(*lane, end)).collect();
        // The end of the run will wait for whoever is furthest behind, however busy the others are now.
        let behind = (0..at_work.len()).min_by_key(|index| self.threads[at_work[*index].index()].now);
        let last = match behind {
            Some(behind) if !is_last => working[behind],
            behind => {
                let first = behind.map_or(ORIGIN, |behind| working[behind]);
                self.graph.loose_ends().into_iter().fold(first, |all, one| self.graph.both(all, one))
            }
        };
        // Closing down, once no one waits for a grant, counts with starting up.
        let rest =
            if self.threads.iter().any(|thread| thread.is_waiting) { Charge::Coordination } else { Charge::Startup };
        let last = self.graph.then(last, rest, end);
        let Deadlines { pacing, misses, slept, .. } = self.deadlines;
        let is_inferred = self.is_inferred || pacing.is_inferred && pacing.speed.is_some();
        Piece { is_inferred, pacing, misses, slept, ..Piece::new(self.graph, last) }
    }
}

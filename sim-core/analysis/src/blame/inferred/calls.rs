//! Calls and their returns, and the gate that every step passes.

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, WallTime};

use super::{Hold, InferredGraph};
use crate::blame::deadlines::Due;
use crate::blame::graph::{Charge, Evidence, Id, Mark};
use crate::blame::turns::Turn;
use crate::thresholds::MOST;
use crate::thresholds::pacing::MACHINE_HICCUP;
use crate::thresholds::slow::SLOW_FACTOR;

impl InferredGraph<'_> {
    pub(super) fn hold(&mut self, turn: &Turn, caller: Lane, is_for_real_clock: bool) {
        let (lane, caller) = (turn.lane, if caller == turn.lane { Lane::CLOCK } else { caller });
        if caller != Lane::CLOCK {
            self.begin_call(caller, turn.mark());
        }
        // One wait may turn into the other, as when the user pauses a paced run.
        let earlier = self.release(lane);
        if self.chains[lane.index()].is_working {
            self.end_turn(turn);
        }
        let since = earlier.filter(|hold| !hold.is_for_real_clock).map_or(turn.wall, |hold| hold.since);
        self.chains[lane.index()].hold = Some(Hold { since, caller, is_for_real_clock });
    }

    /// Ends the lane's hold, if it has one.
    pub(super) fn release(&mut self, lane: Lane) -> Option<Hold> {
        let hold = self.chains[lane.index()].hold.take()?;
        if hold.caller != Lane::CLOCK {
            let caller = &mut self.chains[hold.caller.index()];
            caller.calls_out = caller.calls_out.saturating_sub(1);
            // It did no work meanwhile, so it goes on only when a call returns.
            caller.is_working &= caller.calls_out > 0;
        }
        Some(hold)
    }

    /// The node at which a step begins, and whether it waited for the real clock.
    pub(super) fn pass_gate(&mut self, hold: Option<Hold>, mut due: Due, has_deadline: bool) -> (Id, bool) {
        let since_deadline = self.pauses.between(self.deadlines.last_met(), due.mark.wall);
        let by_user = hold.filter(|hold| !hold.is_for_real_clock);
        // Strict timing holds at every step, and a run that is late under it is late all the same.
        let was_paused = since_deadline > MACHINE_HICCUP || by_user.is_some() && !self.is_strict;
        if let Some(hold) = by_user {
            let before = if self.deadlines.paces(due.lane) && has_deadline { Charge::Pacing } else { due.rest };
            let arrived = self.graph.then(due.ready, before, Mark { wall: hold.since, ..due.mark });
            // The gate lets no one through before the step under way has ended.
            let is_released_by_step = self.graph.wall(self.last_to_stop) > hold.since;
            due.ready = if is_released_by_step { self.graph.both(arrived, self.last_to_stop) } else { arrived };
            due.rest = Charge::Held;
        }
        if hold.is_some() && by_user.is_none() {
            (self.deadlines.after_real_clock(&mut self.graph, due), true)
        } else if was_paused {
            (self.deadlines.after_pause(&mut self.graph, due, has_deadline), false)
        } else if has_deadline {
            self.deadlines.grant(&mut self.graph, due)
        } else {
            (self.graph.then(due.ready, due.rest, due.mark), false)
        }
    }

    /// Returns the end of the caller's work.
    fn begin_call(&mut self, caller: Lane, mark: Mark) -> Id {
        let ready = self.end_step(caller, mark.time, mark);
        let caller = &mut self.chains[caller.index()];
        if caller.is_between_calls() {
            let (round, [longest, second]) = (mark.wall - caller.step_began, caller.longest_rounds);
            caller.longest_rounds = [longest.max(round), second.max(round.min(longest))];
        }
        caller.calls_out += 1;
        caller.now.get_or_insert(SimTime::ZERO);
        ready
    }

    /// Where a script that ends at `end` began to close down. A loop that calls first and works afterwards has one more
    /// round after its last call, which shows by taking about as long as the others.
    pub(super) fn end_of_last_round(&self, lane: Lane, end: WallTime) -> WallTime {
        let (chain, last_seen) = (&self.chains[lane.index()], self.graph.wall(self.last_of(lane)));
        // The very longest may have been setting up.
        let (rest, usual) = (end - chain.step_began, chain.longest_rounds[1]);
        let only_sleeps = self.deadlines.pacing.sleeper.is_some_and(|sleeper| sleeper.lane == lane);
        if only_sleeps || rest < usual * MOST || rest >= usual * SLOW_FACTOR {
            return last_seen;
        }
        last_seen.max(WallTime(chain.step_began.0 + usual.min(rest).0))
    }

    pub(super) fn call(&mut self, lane: Lane, caller: Lane, mark: Mark) {
        let has_caller = caller != Lane::CLOCK && caller != lane;
        let mut ready = if has_caller { self.begin_call(caller, mark) } else { self.last_to_stop };
        let hold = self.release(lane);
        let callee = &self.chains[lane.index()];
        let (is_first, stride) = (callee.now.is_none(), callee.now.map_or(Span::ZERO, |now| mark.time - now));
        // The same caller has already waited for its last call.
        if callee.last_caller != caller && !is_first {
            ready = self.graph.both(ready, self.last_of(lane));
        }
        let made = hold.map_or(mark.wall, |hold| hold.since);
        let rest = if is_first { Charge::Startup } else { self.charge_for_gap(ready, made, false) };
        // A call inside a step belongs to that step, and has no deadline of its own.
        let is_outermost =
            self.chains[caller.index()].grants == 0 && self.chains[caller.index()].last_caller == Lane::CLOCK;
        let has_deadline = is_outermost && self.turns.stated.is_gate_paced;
        let (node, _) = self.pass_gate(hold, Due { lane, stride, ready, rest, mark }, has_deadline);
        self.start(lane, node, Evidence::Stated);
        let callee = &mut self.chains[lane.index()];
        callee.now = Some(mark.time);
        callee.last_caller = caller;
        callee.has_left = false;
    }

    pub(super) fn return_from_call(&mut self, lane: Lane, caller: Lane, mark: Mark) {
        self.release(lane);
        let returned = self.reach(lane, mark);
        self.chains[lane.index()].is_working = false;
        self.last_to_stop = returned;
        if caller != Lane::CLOCK && caller != lane {
            let resumed = self.graph.both(returned, self.last_of(caller));
            self.start(caller, resumed, Evidence::Stated);
            let chain = &mut self.chains[caller.index()];
            chain.calls_out = chain.calls_out.saturating_sub(1);
            // One that is called itself is in that step, and not between calls.
            if chain.last_caller == Lane::CLOCK {
                chain.last_callee = lane;
            }
            if chain.grants == 0 {
                chain.now = Some(mark.time);
                chain.step_began = mark.wall;
            }
        }
    }
}

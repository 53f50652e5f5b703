//! A lane's life: it joins, asks, is granted or called, waits at the gate, and leaves.

use clockscope_formats::Observation;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, LaneName, NO_TIME, Record, Word};

use super::lanes::{LaneStatus, State};
use super::time::{LaneTime, Move};
use super::{Observer, ProbeId};
use crate::gate::Arrival;
use crate::protocol::{LaneStyle, Stated};
use crate::system::{CPU_TIME_RESOLUTION, Thread};

/// The name of the event that begins each episode of a lane but its first.
pub const NEW_EPISODE: &str = "time starts again";
/// A probe measures a thread at most this often, so a shorter step cannot be told from its neighbours.
const SHORTEST_MEASURED: Span = Span::MILLISECOND;

fn seen(kind: Kind, lane: Lane, wall: i64) -> Observation {
    Observation::new(Record::new(kind, lane), wall)
}

impl Observer {
    pub(super) fn join(
        &mut self,
        id: ProbeId,
        number: u32,
        name: u32,
        (clock, time): (u32, Option<Stated>),
        style: LaneStyle,
        wall: i64,
    ) {
        if !style.contains(LaneStyle::CALLS_OTHERS) {
            self.has_counting_lanes |= style.contains(LaneStyle::COUNTS_STEPS);
            self.has_timed_lanes |= !style.contains(LaneStyle::COUNTS_STEPS);
        }
        self.start(wall);
        let name = self.word(id, name);
        let Some(probe) = self.probes.get_mut(id) else { return };
        let shared = probe.clocks.get(clock).copied().unwrap_or_default();
        let mut own = LaneTime::new(shared.unit, shared.offset);
        own.restarts = style.contains(LaneStyle::RESTARTS);
        let nanos = time.map(|time| own.nanos(time));

        let names = self.trace.names_mut();
        let group = match style.contains(LaneStyle::ELSEWHERE) {
            true => format!("{}'s own process", names.word(name)),
            false => format!("{} (pid {})", probe.script, probe.pid),
        };
        let name = LaneName { groups: vec![group.into()], ..LaneName::new(names.word(name), None) };
        let is_free = |left: &LaneStatus| own.restarts || left.time.latest <= nanos.unwrap_or(own.offset);
        let lane = self.lanes.find(id, name, names, is_free);
        probe.lanes.insert(number, lane);
        probe.has_had_several_lanes |= *probe.first_lane.get_or_insert(lane) != lane;

        let status = &mut self.lanes[lane];
        if status.state != State::Gone {
            return;
        }
        // One that is taken up goes on from where it was.
        own.latest = status.time.latest;
        if clock == 0 && own.restarts {
            own.offset = status.time.offset;
        }
        own.now = nanos.unwrap_or(own.offset).max(own.latest);
        let state = if style.contains(LaneStyle::AT_REST) { State::Resting } else { State::Working };
        let LaneStatus { steps, is_shared, .. } = *status;
        *status = LaneStatus {
            probe: id,
            state,
            style,
            clock,
            time: own,
            steps,
            is_shared,
            began: wall,
            ..LaneStatus::default()
        };
        let time = self.axis.place(status.time.now);
        // Only a shared clock's episodes are known before their first step.
        let ahead = if clock == 0 { 0 } else { -self.axis.position(shared.offset).0 };
        self.gate.join(lane);
        self.trace.push(seen(Kind::Join, lane, wall).at(time).valued(ahead));
    }

    pub(super) fn leave(&mut self, lane: Lane, wall: i64) {
        if self.lanes[lane].is_shared {
            return self.request(lane, None, wall);
        }
        self.remove(Record::new(Kind::Leave, lane), wall);
    }

    /// `leave` says how.
    pub(super) fn remove(&mut self, leave: Record, wall: i64) {
        if let Some((caller, _)) = self.lanes[leave.lane].call.take() {
            self.resume(caller, wall);
        }
        self.stop_handling(leave.lane, wall);
        self.stop_work(leave.lane, wall);
        self.lanes.vacate(leave.lane);
        self.gate.leave(leave.lane, wall);
        self.frames.remove(&leave.lane);
        // One that goes after Ctrl+C has not finished by itself, and may have been stuck until then.
        let leave = Observation::new(leave.flagged(Flags::INFERRED.when(self.is_interrupted)), wall);
        // A script has no time of its own, so its death is put at the time that its calls had reached.
        let status = &self.lanes[leave.record.lane];
        let is_scripts_death = leave.record.is(Flags::FAILED) && status.is_script() && status.steps == 0;
        self.trace.push(if is_scripts_death { leave.at(status.reached) } else { leave });
    }

    #[inline(always)]
    pub(super) fn request(&mut self, lane: Lane, time: Option<Stated>, wall: i64) {
        self.stop_handling(lane, wall);
        self.stop_work(lane, wall);
        let status = &mut self.lanes[lane];
        let asked =
            time.filter(|_| !status.is_shared).and_then(|time| self.axis.position_asked(status.time.nanos(time)));
        status.state = State::Waiting(asked);
        self.gate.end_step(lane, asked, wall);
        self.trace.push(seen(Kind::Request, lane, wall).valued(asked.map_or(NO_TIME, |time| time.0)));
    }

    #[inline(always)]
    pub(super) fn grant(&mut self, lane: Lane, time: Option<Stated>, flags: Flags, wall: i64) {
        let is_initial = flags.contains(Flags::INITIAL);
        let (time, is_rewound) = self.begin_step(lane, time, wall);
        let status = &mut self.lanes[lane];
        if status.is_script() || is_initial {
            status.state = State::Working;
        } else {
            self.has_stepped = true;
            self.gate.begin_step(lane, time, wall);
        }
        status.steps += u64::from(!is_initial);
        let grant = Record::new(Kind::Grant, lane).flagged(flags);
        self.trace.push(Observation { is_rewound, ..Observation::new(grant, wall).at(time) });
    }

    #[inline]
    pub(super) fn call(&mut self, lane: Lane, [start, end]: [Option<Stated>; 2], caller: Option<Lane>, wall: i64) {
        if let Some(caller) = caller {
            self.stop_work(caller, wall);
            self.lanes[caller].calls_out += 1;
            self.lanes[lane].thread = self.lanes[caller].thread;
        }
        let (time, _) = self.begin_step(lane, start, wall);
        let status = &mut self.lanes[lane];
        let asked = end.map_or(status.time.now, |end| status.time.nanos(end)).max(status.time.now);
        status.call = Some((caller.unwrap_or(Lane::CLOCK), asked));
        status.steps += 1;
        self.has_stepped = true;
        // A call inside a step belongs to that step.
        if caller.is_none_or(|caller| self.lanes[caller].is_script()) {
            self.gate.begin_step(lane, time, wall);
        }
        let call = Record::new(Kind::Call, lane).with(caller.unwrap_or(Lane::CLOCK));
        self.trace.push(Observation::new(call, wall).at(time).valued(self.axis.position(asked).0));
    }

    #[inline]
    pub(super) fn come_back(&mut self, lane: Lane, reached: Option<Stated>, has_jumped: bool, wall: i64) {
        self.stop_handling(lane, wall);
        self.stop_work(lane, wall);
        let status = &mut self.lanes[lane];
        let Some((caller, asked)) = status.call.take() else { return };
        let before = status.time.now;
        let reached = reached.map_or(asked, |reached| status.time.nanos(reached));
        if has_jumped {
            status.time.jump_to(reached)
        } else {
            status.time.reach(reached.max(before))
        }
        status.state = State::Resting;
        self.advances += u64::from(status.time.now != before);
        let (time, is_rewound) = (self.axis.place(status.time.now), status.time.is_rewound && !has_jumped);
        self.gate.end_step(lane, None, wall);
        self.resume(caller, wall);
        self.lanes[caller].reached = self.lanes[caller].reached.max(time);
        self.trace.push(Observation { is_rewound, ..seen(Kind::Return, lane, wall).at(time).valued(time.0) });
    }

    /// One of its calls has ended.
    fn resume(&mut self, caller: Lane, wall: i64) {
        let status = &mut self.lanes[caller];
        status.calls_out = status.calls_out.saturating_sub(1);
        status.began = wall;
    }

    /// Gives the step's time, and whether the lane has been rolled back.
    #[inline(always)]
    fn begin_step(&mut self, lane: Lane, time: Option<Stated>, wall: i64) -> (SimTime, bool) {
        let time = self.move_to(lane, time, wall);
        let status = &mut self.lanes[lane];
        status.state = State::Stepping;
        status.awaited = None;
        status.began = wall;
        if !self.frames.is_empty() {
            self.frames.remove(&lane);
        }
        (time, status.time.is_rewound)
    }

    #[inline(always)]
    fn move_to(&mut self, lane: Lane, time: Option<Stated>, wall: i64) -> SimTime {
        let status = &mut self.lanes[lane];
        let before = status.time.now;
        let moved = match time {
            Some(time) if status.is_shared && status.time.nanos(time) < before => Move::Forward,
            Some(time) => status.time.begin_step(time),
            None => Move::Forward,
        };
        let (now, id, clock) = (status.time.now, status.probe, status.clock);
        if now != before || moved == Move::NewEpisode {
            self.advances += 1;
            if let Some(shared) = self.probes.get_mut(id).and_then(|probe| probe.clocks.get_mut(clock)) {
                shared.reached = shared.reached.max(now);
            }
        }
        if moved == Move::NewEpisode {
            self.tell_of_episodes();
            let name = self.trace.names_mut().intern(NEW_EPISODE);
            self.happen(lane, name, None, false, wall);
        }
        self.axis.place(now)
    }

    pub(super) fn tell_of_episodes(&mut self) {
        const NOTICE: &str =
            "Time started again. Each episode is shown after the last, so times add up from the first.";
        self.notices.push(NOTICE.to_owned());
    }

    pub(super) fn happen(&mut self, lane: Lane, name: Word, time: Option<Stated>, is_action: bool, wall: i64) {
        let sim = time.map(|time| self.move_to(lane, Some(time), wall));
        self.has_stepped |= is_action;
        self.trace.push(Observation {
            sim,
            is_action,
            ..Observation::new(Record::new(Kind::Event, lane).named(name), wall)
        });
    }

    pub(super) fn rewind(&mut self, lane: Lane, is_reset: bool) {
        let time = &mut self.lanes[lane].time;
        time.is_rewound = !is_reset;
        time.restarts |= is_reset;
    }

    /// With no ticket it only waits for the real clock.
    pub(super) fn arrive(
        &mut self,
        lane: Lane,
        [start, end]: [Option<Stated>; 2],
        caller: Option<Lane>,
        thread: u64,
        ticket: Option<u64>,
        wall: i64,
    ) {
        caller.inspect(|caller| self.stop_work(*caller, wall));
        let status = &mut self.lanes[lane];
        status.state = State::Held;
        status.held_at = start;
        // The lane's own time moves only when the step begins.
        let mut time = status.time.clone();
        if let Some(start) = start {
            time.begin_step(start);
        }
        let ends = end.map_or(time.now, |end| time.nanos(end)).max(time.now);
        let (start, end) = (self.axis.place(time.now), self.axis.position(ends));

        // A lane that keeps to no one thread, as in Java, must not be taken to share one with all the others.
        let id = if thread == 0 { u64::MAX - u64::from(lane.0) } else { thread };
        let thread = Thread { pid: self.probes.get(status.stepping_probe()).map_or(0, |probe| probe.pid), id };
        caller.inspect(|caller| self.gate.place(*caller, thread));
        if let Some(ticket) = ticket {
            let name = self.trace.names().lane(lane).into();
            self.gate.arrive(Arrival { lane, name, thread, start, end, steps_before: status.steps, ticket }, wall);
        }
        let is_for_real_clock = ticket.is_none() || self.gate.only_paces(lane);
        let hold = Record::new(Kind::Hold, lane).with(caller.unwrap_or(Lane::CLOCK));
        self.trace.push(Observation::new(hold.flagged(Flags::REAL.when(is_for_real_clock)), wall).valued(start.0));
    }

    /// `totals` are the thread's processor time and its time in the run queue.
    pub(super) fn usage(&mut self, id: ProbeId, lane: Option<Lane>, thread: u64, totals: [i64; 2], wall: i64) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        let before = probe.usage.insert(thread, totals);
        let Some(lane) = lane else { return };
        self.gate.place(lane, Thread { pid: probe.pid, id: thread });
        let status = &mut self.lanes[lane];
        status.thread = Some(thread);
        let length = Span(wall - status.began);
        let shortest = SHORTEST_MEASURED.max(Span(4 * CPU_TIME_RESOLUTION.0));
        let Some(before) = before.filter(|_| length >= shortest && status.is_at_work()) else { return };
        let used = |index: usize| {
            let is_known = before[index] >= 0 && totals[index] >= before[index];
            is_known.then(|| Span(totals[index] - before[index]).min(length))
        };
        let is_only_waiting = status.works_elsewhere() && id == status.probe;
        status.cpu = used(0).filter(|_| !is_only_waiting);
        status.preempted += used(1).unwrap_or_default();
    }

    /// The whole job was stopped for this long, as by Ctrl+Z, which is no lane's doing.
    pub fn was_suspended(&mut self, length: Span) {
        let at_work: Vec<Lane> = self.lanes.present().filter(|(_, it)| it.is_at_work()).map(|(lane, _)| lane).collect();
        at_work.into_iter().for_each(|lane| self.lanes[lane].preempted += length);
    }

    /// Writes what was measured of the work that now ends.
    #[inline]
    pub(super) fn stop_work(&mut self, lane: Lane, wall: i64) {
        let status = &mut self.lanes[lane];
        if status.cpu.is_none() && status.preempted == Span::ZERO {
            return;
        }
        let (cpu, preempted) = (status.cpu.take(), std::mem::take(&mut status.preempted));
        let preempted = preempted.min(Span(wall - status.began) - cpu.unwrap_or_default());
        if let Some(cpu) = cpu {
            self.trace.push(seen(Kind::Cpu, lane, wall).valued(cpu.0));
        }
        if preempted > Span::ZERO {
            self.trace.push(seen(Kind::Preempted, lane, wall).valued(preempted.0));
        }
    }
}

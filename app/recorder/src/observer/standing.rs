//! How things stand while nothing moves: whether that is expected, and where everyone is.

use clockscope_formats::Observation;
use clockscope_trace::{Flags, Kind, Lane, LaneName, Record};

use super::lanes::{LaneStatus, State};
use super::{Observer, ProbeId};
use crate::supervisor::Stage;

impl Observer {
    pub fn has_probes(&self) -> bool {
        !self.probes.is_empty()
    }

    pub fn has_had_lanes(&self) -> bool {
        !self.lanes.is_empty()
    }

    pub fn has_lanes(&self) -> bool {
        self.lanes.present().next().is_some()
    }

    pub fn is_a_probes(&self, lane: Lane) -> bool {
        self.lanes.is_a_probes(lane)
    }

    pub fn has_steps_of_its_own(&self) -> bool {
        self.has_stepped
    }

    /// Whether the records of this kind on the clock's lane are the probes' and the gate's, and not a log's.
    pub fn has_own_clock_records(&self, kind: Kind) -> bool {
        kind == Kind::Setting || kind == Kind::Pace && self.pace.is_some() || kind == Kind::Advance && self.has_stepped
    }

    /// Whether the trace's first record says what is no longer true.
    pub fn has_other_traits(&self) -> bool {
        self.first_traits.is_some_and(|first| first != self.traits())
    }

    pub fn has_anyone_at_work(&self) -> bool {
        self.lanes.present().any(|(_, status)| status.is_at_work())
    }

    fn is_in_a_run(&self, status: &LaneStatus) -> bool {
        let clock = self.probes.get(status.probe).and_then(|probe| probe.clocks.get(status.clock));
        match status.state {
            State::Stepping => true,
            State::Waiting(_) => clock.is_none_or(|clock| clock.is_running),
            _ => false,
        }
    }

    pub fn stage(&self) -> Stage {
        let present = || self.lanes.present().map(|(_, status)| status);
        // A federate that is the last one left keeps nobody waiting.
        let is_alone = present().count() == 1 && present().all(|it| it.clock == 0 && it.state == State::Stepping);
        if !self.has_stepped {
            Stage::Loading
        } else if !is_alone && present().any(|status| self.is_in_a_run(status)) {
            Stage::Running
        } else if is_alone || present().any(|status| status.clock == 0) {
            Stage::BetweenSteps
        } else {
            Stage::Over
        }
    }

    /// Whether everyone is meant to be quiet, waiting for the real clock: the program's own, or the gate's.
    pub fn waits_for_real_clock(&self, now: i64) -> bool {
        let present = || self.lanes.present().map(|(_, status)| status);
        if present().any(|status| status.state == State::Stepping && status.calls_out == 0) {
            return false;
        }
        let asked = present().filter_map(|it| if let State::Waiting(asked) = it.state { asked } else { None }).min();
        let due = self
            .pace
            .zip(asked)
            .and_then(|(pace, asked)| Some(pace.wall.saturating_add(pace.speed.wall_for(asked - pace.time)?.0)));
        // ns-3's nodes ask for no time, and it may wait for an event from outside.
        let is_paced = |it: &LaneStatus| {
            self.probes.get(it.probe).and_then(|probe| probe.clocks.get(it.clock)).is_some_and(|clock| clock.is_paced)
        };
        asked.is_none() && present().any(is_paced)
            || due.is_some_and(|due| due > now)
            || present().any(|status| status.state == State::Held)
    }

    pub fn probe_ids(&self) -> Vec<ProbeId> {
        self.probes.iter().map(|(id, _)| id).collect()
    }

    /// What `faulthandler` has written for that process.
    pub fn take_dump(&mut self, id: ProbeId, dump: String) {
        if let Some(probe) = self.probes.get_mut(id) {
            probe.dump = dump;
        }
    }

    /// Whether each process has said where it is, since its lanes last moved.
    pub fn has_stacks(&self) -> bool {
        self.probes.values().all(|probe| probe.report.is_some() || probe.main_stack().is_some())
    }

    /// Of each lane that is in one of the process's threads.
    pub(super) fn stacks_of(&self, id: ProbeId) -> Vec<(Lane, String)> {
        let Some(probe) = self.probes.get(id) else { return Vec::new() };
        let mut found = Vec::new();
        if let Some(dumped) = probe.dumped_stack() {
            let at_work = self.lanes.present_in(id).filter(|(_, status)| status.is_at_work());
            found.extend(at_work.map(|(lane, _)| (lane, dumped.clone())));
        } else if let Some(stacks) = &probe.stacks {
            found.extend(stacks.lanes.iter().filter_map(|(lane, text)| Some((probe.lane(*lane)?, text.clone()))));
        }
        let served = probe.serves.iter().filter_map(|name| self.lanes.named(name));
        found.extend(served.filter_map(|lane| Some((lane, probe.main_stack()?))));
        found.retain(|(lane, _)| self.lanes[*lane].state != State::Gone);
        // A compiled simulator's stack is not read, but it has said which event it runs.
        for (lane, status) in self.lanes.present_in(id) {
            if let Some(event) = status.handling.filter(|_| found.iter().all(|(known, _)| *known != lane)) {
                found.push((lane, format!("  In the event {}", self.trace.names().word(event.name))));
            }
        }
        found
    }

    /// Returns whether there was any.
    pub fn write_stacks(&mut self, now: i64) -> bool {
        let mut stacks: Vec<_> = self.probes.iter().flat_map(|(id, _)| self.stacks_of(id)).collect();
        stacks.sort();
        stacks.iter().for_each(|(lane, text)| self.write_stack(*lane, text, now));
        !stacks.is_empty()
    }

    /// Where there is one process, and it is stuck outside all its lanes, its script becomes a lane that has been at
    /// work `since` then. Returns whether that is so.
    pub fn blame_script(&mut self, since: i64, now: i64) -> bool {
        let [(id, probe)] = self.probes.iter().collect::<Vec<_>>()[..] else { return false };
        let is_in_a_lane = self.has_anyone_at_work() || probe.stacks.as_ref().is_some_and(|it| !it.lanes.is_empty());
        let Some(stack) = probe.main_stack().filter(|_| !is_in_a_lane && !self.has_had_death) else { return false };
        let name = LaneName::new(&probe.script, None);
        self.start(since);
        let (lane, time) = (self.lanes.find(id, name, self.trace.names_mut(), |_| true), self.furthest());
        let flags = Flags::INFERRED | Flags::INITIAL.when(!self.has_stepped);
        self.trace.push(Observation::new(Record::new(Kind::Grant, lane).flagged(flags), since).at(time));
        self.write_stack(lane, &stack, now);
        true
    }

    /// For when no lane is to blame. A death is reason enough for the others to wait.
    pub fn whereabouts(&self) -> Vec<String> {
        const MOST: usize = 8;
        let probes = self.probes.values().filter(|_| !self.has_had_death);
        let told =
            probes.filter_map(|it| Some(format!("{} (pid {}) is here:\n{}", it.script, it.pid, it.main_stack()?)));
        told.take(MOST).map(|text| self.masker.text(&text)).collect()
    }
}

//! Who died when a process or a thread ends, if anyone did.

use clockscope_formats::Observation;
use clockscope_trace::time::Span;
use clockscope_trace::{Flags, Kind, Lane, LaneName, Record, Word};

use super::lanes::State;
use super::probe::Probe;
use super::{Observer, ProbeId};
use crate::protocol::ExitReport;
use crate::system::{Exit, Fate};

/// How long the parent of a process that has ended is given to say how.
const WORD_FROM_PARENT: Span = Span::millis(200);
/// The signal with which a pool dismisses its workers.
const SIGTERM: i32 = 15;
const FAILURES_KEPT: usize = 16;

/// A process that ended badly before it had a lane.
#[derive(Clone, Debug)]
pub struct Failure {
    pub pid: u32,
    pub script: String,
    pub cause: String,
    pub stack: Option<String>,
}

/// Why the end of this process was a death, if it was.
fn cause_of_death(probe: &Probe) -> Option<String> {
    let report = probe.report.as_ref();
    let own_word = report.and_then(|report| report.status.or(report.intends)).map(Exit::Status);
    let exit = probe.exit.or((probe.had_status_zero && report.is_some()).then_some(Exit::FINE));
    match (exit.or(own_word), report.and_then(|report| report.raised.as_ref())) {
        _ if probe.is_replaced => None,
        (Some(Exit::FINE), _) => None,
        (Some(Exit::Signal(SIGTERM)), _) if probe.is_dismissible => None,
        (Some(exit), Some(raised)) => Some(format!("it raised {raised}, and its process {exit}")),
        (Some(exit @ Exit::Status(_)), None) if exit.may_be_kill() && report.is_none() => {
            Some(format!("its process {exit} and no word, as one does that is killed"))
        }
        (Some(exit), None) => Some(format!("its process {exit}")),
        (None, Some(raised)) => Some(format!("it raised {raised}")),
        (None, None) => match probe.crash() {
            Some(crash) => Some(format!("its process crashed: {crash}")),
            None if report.is_some() || probe.is_dismissible => None,
            None => Some("its process ended with no word, as one does that is killed".to_owned()),
        },
    }
}

impl Observer {
    /// The processes that have a probe in them, and are not known to have ended.
    pub fn pids(&self) -> Vec<u32> {
        self.probes.values().filter(|probe| probe.ended.is_none()).map(|probe| probe.pid).collect()
    }

    pub fn hear_of_exit(&mut self, pid: u32, exit: Exit) {
        self.probes
            .values_mut()
            .filter(|probe| probe.pid == pid)
            .for_each(|probe| probe.exit = probe.exit.or(Some(exit)));
    }

    pub fn hear_of_fate(&mut self, pid: u32, fate: Fate, now: i64) {
        match fate {
            Fate::Running => return,
            Fate::Exited(exit) => self.hear_of_exit(pid, exit),
            Fate::ExitedOrKilled => {
                self.probes.values_mut().filter(|probe| probe.pid == pid).for_each(|it| it.had_status_zero = true);
            }
            Fate::Gone => {}
        }
        self.saw_ended(pid, now);
    }

    pub fn saw_ended(&mut self, pid: u32, now: i64) {
        self.probes
            .values_mut()
            .filter(|probe| probe.pid == pid)
            .for_each(|probe| probe.ended = probe.ended.or(Some(now)));
    }

    /// Its lanes leave now, unless it is about to die: the interpreter may take long to end.
    pub(super) fn hear_of_ending(&mut self, id: ProbeId, report: ExitReport, wall: i64) {
        if report.raised.is_none() && report.status.or(report.intends).unwrap_or(0) == 0 {
            self.remove_lanes_of(id, "", wall);
        }
        // On Windows even `os._exit` unloads each library, and HELICS's may then wait for ever for its threads.
        let is_as_good_as_ended = cfg!(windows) && report.status.is_some_and(|status| status != 0);
        if let Some(probe) = self.probes.get_mut(id) {
            probe.ended = probe.ended.or(is_as_good_as_ended.then_some(wall));
            probe.report = Some(report);
        }
    }

    /// A lane has died, or a thread, in a process that goes on.
    pub(super) fn fail(
        &mut self,
        id: ProbeId,
        lane: Option<u32>,
        thread: Option<String>,
        why: &str,
        stack: Option<String>,
        wall: i64,
    ) {
        let Some(probe) = self.probes.get(id).filter(|_| !self.is_interrupted) else { return };
        let name = format!("{}/{}", probe.script, thread.unwrap_or_default());
        let lane = lane.and_then(|lane| probe.lane_even_if_left(lane));
        let lane = lane.unwrap_or_else(|| self.lane_to_die_in(id, &name, wall));
        self.write_death(lane, why, stack.as_deref(), wall);
    }

    /// For what dies outside all lanes.
    fn lane_to_die_in(&mut self, id: ProbeId, name: &str, wall: i64) -> Lane {
        self.start(wall);
        self.lanes.find(id, LaneName::new(name, None), self.trace.names_mut(), |_| true)
    }

    pub(super) fn write_stack(&mut self, lane: Lane, text: &str, wall: i64) {
        let text = self.intern(text);
        self.trace.push(Observation::new(Record::new(Kind::Stack, lane).noting(text), wall));
    }

    fn write_death(&mut self, lane: Lane, why: &str, stack: Option<&str>, wall: i64) {
        stack.inspect(|stack| self.write_stack(lane, stack, wall));
        let why = self.intern(why);
        self.remove(Record::new(Kind::Leave, lane).flagged(Flags::FAILED).noting(why), wall);
        self.has_had_death = true;
        self.moves += 1;
    }

    /// The command ended badly, and no lane's death tells of it.
    pub fn write_death_of_command(&mut self, name: &str, pid: u32, exit: Exit, wall: i64) {
        let own = self.failures.iter().position(|failure| failure.pid == pid).or(self.failures.len().checked_sub(1));
        match own.map(|index| self.failures.remove(index)) {
            Some(Failure { script, cause, stack, .. }) => {
                let lane = self.lane_to_die_in(ProbeId::MAX, &script, wall);
                self.write_death(lane, &cause, stack.as_deref(), wall);
            }
            None if self.trace.has_started() => {
                let lane = self.lane_to_die_in(ProbeId::MAX, name, wall);
                self.write_death(lane, &format!("its process {exit}"), None, wall);
            }
            None => {}
        }
    }

    pub fn has_had_death(&self) -> bool {
        self.has_had_death
    }

    /// Whether it was ended from outside while it only waited for others.
    fn is_bystander(&self, id: ProbeId, probe: &Probe) -> bool {
        let was_killed = probe.exit.is_none_or(Exit::may_be_kill) && probe.report.is_none();
        was_killed && probe.serves.is_empty() && !self.lanes.present_in(id).any(|(_, status)| status.is_at_work())
    }

    /// A process that has ended, and of which no more will be learnt by `now`. With `None`, nothing is waited for.
    pub fn next_to_finish(&self, now: Option<i64>) -> Option<ProbeId> {
        // A bystander waits, in case whoever it waited for has ended too.
        let is_over = |(id, probe): &(ProbeId, &Probe)| {
            let is_known = || probe.exit.is_some() && !probe.is_replaced && !self.is_bystander(*id, probe);
            probe.ended.is_some_and(|ended| now.is_none_or(|now| Span(now - ended) >= WORD_FROM_PARENT) || is_known())
        };
        let over = self.probes.iter().filter(is_over);
        over.min_by_key(|(id, probe)| (self.is_bystander(*id, probe), probe.ended, *id)).map(|(id, _)| id)
    }

    /// Writes how its lanes left, and forgets it. All its events must have been heard.
    pub fn finish_process(&mut self, id: ProbeId, now: i64) {
        let Some(probe) = self.probes.get(id) else { return };
        let (wall, pid) = (probe.ended.unwrap_or(now), probe.pid);
        let is_dismissed = self.has_had_death && self.is_bystander(id, probe);
        if let Some(cause) = cause_of_death(probe).filter(|_| !is_dismissed && !self.is_interrupted) {
            self.write_death_of_process(id, cause, wall);
            // Another probe in the same process has nothing to add.
            self.probes.values_mut().filter(|other| other.pid == pid).for_each(|other| other.is_replaced = true);
        }
        let note = if is_dismissed { "it was killed while it waited, after another had died" } else { "" };
        self.forget_probe(id, note, wall);
    }

    /// Its lanes leave, with this note.
    pub fn forget_probe(&mut self, id: ProbeId, note: &str, wall: i64) {
        self.remove_lanes_of(id, note, wall);
        self.probes.remove(id);
        self.lanes.forget(id);
    }

    fn remove_lanes_of(&mut self, id: ProbeId, note: &str, wall: i64) {
        let lanes: Vec<Lane> = self.lanes.present_in(id).map(|(lane, _)| lane).collect();
        for lane in lanes {
            let note = if note.is_empty() { Word::NONE } else { self.intern(note) };
            self.remove(Record::new(Kind::Leave, lane).noting(note), wall);
            self.moves += 1;
        }
    }

    fn write_death_of_process(&mut self, id: ProbeId, cause: String, wall: i64) {
        let Some(probe) = self.probes.get(id) else { return };
        let told = probe.report.as_ref().and_then(|report| report.stack.clone());
        if probe.first_lane.is_none() && probe.serves.is_empty() {
            let stack = told.or_else(|| probe.crash().and(probe.dumped_stack()));
            if stack.is_some() && self.failures.len() < FAILURES_KEPT {
                self.failures.push(Failure { pid: probe.pid, script: probe.script.clone(), cause, stack });
            }
            return;
        }
        let (stacks, main) = (self.stacks_of(id), probe.main_stack());
        let mut dying = self.dying_lanes(id, probe);
        // The death of a lane that it served may have been told by the process that records that lane.
        if dying.is_empty() && probe.first_lane.is_some() {
            let script = probe.script.clone();
            let name = if self.probes_seen == 1 { script } else { format!("{script} (pid {})", probe.pid) };
            let lane = self.lane_to_die_in(id, &name, wall);
            let time = self.furthest();
            self.trace.push(Observation::new(Record::new(Kind::Join, lane).flagged(Flags::INFERRED), wall).at(time));
            dying.push(lane);
        }
        for lane in dying {
            let seen = stacks.iter().find(|(whose, _)| *whose == lane).map(|(_, text)| text);
            self.write_death(lane, &cause, told.as_ref().or(seen).or(main.as_ref()).map(String::as_str), wall);
        }
    }

    /// With none, it died outside them all.
    fn dying_lanes(&self, id: ProbeId, probe: &Probe) -> Vec<Lane> {
        if let Some(lane) = probe.report.as_ref().and_then(|report| probe.lane_even_if_left(report.lane?)) {
            return vec![lane];
        }
        let at_work =
            self.lanes.present_in(id).filter(|(_, status)| status.is_at_work() || status.state == State::Held);
        let served = probe.serves.iter().filter_map(|name| self.lanes.named(name));
        let served = served.filter(|lane| self.lanes[*lane].state != State::Gone);
        let mut lanes: Vec<Lane> = at_work.map(|(lane, _)| lane).chain(served).collect();
        // A process with one lane and a clock of its own, such as a federate, is that lane, also after it has left.
        let is_whole_process = |lane: &Lane| !probe.has_had_several_lanes && self.lanes[*lane].clock == 0;
        if lanes.is_empty() {
            lanes.extend(probe.first_lane.filter(is_whole_process));
        }
        lanes
    }
}

//! A command's processes.
//!
//! They stay in our own process group, so that the terminal treats them as it would without us. So they are known by
//! the system's list where it keeps one, and otherwise by descent; and orphans by a variable in their environment.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

use super::native::{self, Exits, Job};
use super::{Fate, StopRequest};
use crate::supervisor::Life;

/// A process that has used less between two looks only keeps its timers going.
const COMPUTING_MILLIS: u64 = 30;
/// Less than this may be the file system's own bookkeeping.
const WRITING_BYTES: u64 = 8 << 10;

/// An id is used again, so a process is known by its start time too.
type Identity = (u32, u64);

/// What is needed to tell whose a process is.
#[derive(Clone, Copy)]
struct Descent {
    started: u64,
    parent: Option<u32>,
    is_marked: bool,
}

/// Adds all who belong. A parent's id may have gone to a newer process since, and that one is no parent.
fn find_members(all: &HashMap<u32, Descent>, members: &mut HashSet<Identity>) {
    members.retain(|(pid, started)| all.get(pid).is_some_and(|process| process.started == *started));
    loop {
        let known = members.len();
        for (pid, process) in all {
            let parent = process.parent.and_then(|parent| Some((parent, all.get(&parent)?.started)));
            if process.is_marked
                || parent.is_some_and(|parent| parent.1 <= process.started && members.contains(&parent))
            {
                members.insert((*pid, process.started));
            }
        }
        if members.len() == known {
            return;
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Usage {
    cpu_millis: u64,
    bytes: u64,
    files: u64,
    disk: u64,
}

pub struct Family {
    system: System,
    /// `NAME=value`.
    mark: OsString,
    job: Job,
    exits: Exits,
    members: HashSet<Identity>,
    usage: HashMap<u32, Usage>,
}

fn is_running(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

fn new_system() -> io::Result<System> {
    System::new().map_err(|error| io::Error::other(error.to_string()))
}

fn refresh_only(system: &mut System, pids: &[u32]) {
    let pids: Vec<Pid> = pids.iter().copied().map(Pid::from_u32).collect();
    let nothing_more = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, nothing_more);
}

/// Also if that cannot be told.
pub fn exists(pid: u32) -> bool {
    new_system().map_or(true, |mut system| {
        refresh_only(&mut system, &[pid]);
        system.process(Pid::from_u32(pid)).is_some()
    })
}

impl Family {
    pub fn new(mark: OsString) -> io::Result<Self> {
        let (job, exits, members, usage) = Default::default();
        Ok(Self { system: new_system()?, mark, job, exits, members, usage })
    }

    /// Starts the first of them, which may yet clear its environment.
    pub fn start(&mut self, command: &mut Command) -> io::Result<Child> {
        let child;
        (child, self.job) = Job::start(command)?;
        refresh_only(&mut self.system, &[child.id()]);
        self.members.extend(self.system.process(Pid::from_u32(child.id())).map(|it| (child.id(), it.start_time())));
        Ok(child)
    }

    /// It is going to be asked after by [`fates`](Self::fates).
    pub fn follow(&mut self, pid: u32) {
        self.exits.follow(pid);
    }

    /// What has become of these. No others are followed any more.
    pub fn fates(&mut self, mut pids: Vec<u32>) -> Vec<(u32, Fate)> {
        pids.sort_unstable();
        pids.dedup();
        self.exits.keep_only(&pids);
        if let Some(fates) = pids.iter().map(|pid| Some((*pid, self.exits.fate(*pid)?))).collect() {
            return fates;
        }
        refresh_only(&mut self.system, &pids);
        let look_for = |pid: u32| match self.system.process(Pid::from_u32(pid)) {
            Some(process) if is_running(process) => Fate::Running,
            _ => native::exit_of_zombie(pid).map_or(Fate::Gone, Fate::Exited),
        };
        pids.into_iter().map(|pid| (pid, self.exits.fate(pid).unwrap_or_else(|| look_for(pid)))).collect()
    }

    fn running(&mut self) -> Vec<&Process> {
        let details = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_disk_usage();
        // Windows has no `exec`, and there these two are read out of each process's memory.
        let when = if cfg!(windows) { UpdateKind::OnlyIfNotSet } else { UpdateKind::Always };
        let details = details.with_environ(when).with_cmd(when);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let listed = self.job.pids();
        let descent = |(pid, process): (&Pid, &Process)| {
            let is_listed = listed.as_ref().is_some_and(|listed| listed.contains(&pid.as_u32()));
            let parent = process.parent().map(Pid::as_u32).filter(|_| listed.is_none());
            let is_marked = is_listed || process.environ().contains(&self.mark);
            (pid.as_u32(), Descent { started: process.start_time(), parent, is_marked })
        };
        find_members(&self.system.processes().iter().map(descent).collect(), &mut self.members);
        let members = self.members.iter().filter_map(|(pid, _)| self.system.process(Pid::from_u32(*pid)));
        members.filter(|process| is_running(process)).collect()
    }

    /// The names of those still running.
    pub fn names(&mut self) -> Vec<String> {
        self.running().iter().map(|process| format!("{} (pid {})", process.name().display(), process.pid())).collect()
    }

    /// The Python processes that would not load the probes in this folder, each with its pid and its command's words.
    pub fn pythons_without(&mut self, probes: &Path) -> Vec<(u32, Vec<OsString>)> {
        let probes = probes.to_string_lossy().into_owned();
        let is_on_path = |variable: &OsString| {
            let variable = variable.to_string_lossy();
            variable.starts_with("PYTHONPATH=") && variable.contains(&probes)
        };
        let is_python = |process: &&Process| {
            let program = process.cmd().first().and_then(|program| Path::new(program).file_name());
            program.is_some_and(|name| name.to_string_lossy().starts_with("python"))
        };
        let pythons = self.running().into_iter().filter(is_python);
        let without = pythons.filter(|it| {
            !it.environ().iter().any(is_on_path) || crate::nothing::flag_that_shuts_probes_out(it.cmd()).is_some()
        });
        without.map(|process| (process.pid().as_u32(), process.cmd().to_vec())).collect()
    }

    /// What they have done since this was last asked. Files in `ours` are not theirs.
    pub fn life(&mut self, ours: &Path) -> Life {
        let before = std::mem::take(&mut self.usage);
        let (mut life, mut usage) = (Life::default(), HashMap::new());
        for process in self.running() {
            let (pid, disk) = (process.pid().as_u32(), process.disk_usage().total_written_bytes);
            let (bytes, files) = native::writes_of(pid, ours).unwrap_or((disk, 0));
            let now = Usage { cpu_millis: process.accumulated_cpu_time(), bytes, files, disk };
            let was = before.get(&pid).copied().unwrap_or(Usage { files, disk, ..Usage::default() });
            // On a busy machine, one that computes may get little time. Only Linux says who is waiting for it.
            let is_ready = matches!(process.status(), ProcessStatus::Run | ProcessStatus::UninterruptibleDiskSleep);
            life.has_computed |=
                now.cpu_millis >= was.cpu_millis + COMPUTING_MILLIS || cfg!(target_os = "linux") && is_ready;
            life.has_written |= now.bytes != was.bytes;
            life.has_written_files |=
                now.bytes != was.bytes && now.files != was.files || now.disk >= was.disk + WRITING_BYTES;
            life.is_stopped |= matches!(process.status(), ProcessStatus::Stop | ProcessStatus::Tracing);
            usage.insert(pid, now);
        }
        self.usage = usage;
        life
    }

    /// Where the system has no such signal, this kills.
    pub fn signal(&mut self, request: StopRequest) {
        let signal = match request {
            StopRequest::Interrupt => Signal::Interrupt,
            StopRequest::Terminate => Signal::Term,
            StopRequest::HangUp => Signal::Hangup,
        };
        if self.running().iter().filter(|process| process.kill_with(signal).is_none()).count() > 0 {
            self.kill();
        }
    }

    /// Returns whether there was anyone to kill.
    pub fn kill(&mut self) -> bool {
        self.job.kill() || self.running().iter().filter(|process| process.kill()).count() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(known: &[Identity], all: &[(u32, u64, u32)]) -> Vec<u32> {
        let descent = |(pid, started, parent): &(u32, u64, u32)| {
            (*pid, Descent { started: *started, parent: Some(*parent), is_marked: false })
        };
        let mut members = known.iter().copied().collect();
        find_members(&all.iter().map(descent).collect(), &mut members);
        let mut pids: Vec<u32> = members.into_iter().map(|(pid, _)| pid).collect();
        pids.sort_unstable();
        pids
    }

    #[test]
    fn an_id_that_is_used_again_makes_nobody_ours() {
        // 30 is an old program whose parent had the id that our command has now.
        assert_eq!(members(&[(10, 500)], &[(10, 500, 1), (11, 501, 10), (12, 502, 11), (30, 100, 10)]), [10, 11, 12]);
        // Our command has ended, and a stranger with a child has its id.
        assert_eq!(members(&[(10, 500)], &[(10, 900, 1), (13, 901, 10)]), [0; 0]);
    }
}

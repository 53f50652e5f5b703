//! A command's processes.
//!
//! They stay in our own process group, so that the terminal treats them as it would without us. So they are known by
//! descent, and orphans by a variable in their environment.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

pub struct Family {
    system: System,
    /// `NAME=value`.
    mark: OsString,
    /// Each with its start time, since a number is used again.
    members: HashSet<(Pid, u64)>,
}

fn is_running(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

impl Family {
    pub fn new(mark: OsString) -> io::Result<Self> {
        let system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { system, mark, members: HashSet::new() })
    }

    /// A child of ours, which may yet clear its environment.
    pub fn adopt(&mut self, pid: u32) {
        self.refresh_only(&[pid]);
        self.members.extend(self.system.process(Pid::from_u32(pid)).map(|child| (child.pid(), child.start_time())));
    }

    fn refresh_only(&mut self, pids: &[u32]) {
        let pids: Vec<Pid> = pids.iter().copied().map(Pid::from_u32).collect();
        let nothing_more = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, nothing_more);
    }

    /// Which of these have ended.
    pub fn ended(&mut self, mut pids: Vec<u32>) -> Vec<u32> {
        pids.sort_unstable();
        pids.dedup();
        self.refresh_only(&pids);
        pids.retain(|pid| !self.system.process(Pid::from_u32(*pid)).is_some_and(is_running));
        pids
    }

    fn running(&mut self) -> impl Iterator<Item = &Process> {
        let details = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_environ(UpdateKind::Always);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let (all, members) = (self.system.processes(), &mut self.members);
        let identity = |process: &Process| (process.pid(), process.start_time());
        loop {
            let known = members.len();
            for process in all.values() {
                let parent = process.parent().and_then(|parent| all.get(&parent));
                if process.environ().contains(&self.mark) || parent.is_some_and(|it| members.contains(&identity(it))) {
                    members.insert(identity(process));
                }
            }
            if members.len() == known {
                return all.values().filter(move |process| is_running(process) && members.contains(&identity(process)));
            }
        }
    }

    /// The names of those still running.
    pub fn names(&mut self) -> Vec<String> {
        self.running().map(|process| format!("{} (pid {})", process.name().display(), process.pid())).collect()
    }

    /// Of those still running.
    pub fn processor_time(&mut self) -> Duration {
        Duration::from_millis(self.running().map(Process::accumulated_cpu_time).sum())
    }

    /// Where the system has no gentle way, this kills.
    pub fn ask_to_end(&mut self) {
        for process in self.running() {
            process.kill_with(Signal::Term).unwrap_or_else(|| process.kill());
        }
    }

    /// Returns whether there was anyone to kill.
    pub fn kill(&mut self) -> bool {
        self.running().filter(|process| process.kill()).count() > 0
    }
}

//! One Python process that has a probe in it: where it is, and who died when it ends.

use std::time::Instant;

use super::notes::{Farewell, Stacks};
use super::roster::Roster;
use super::stream::Stream;
use crate::system::Exit;

pub struct Process {
    pub pid: u32,
    pub stream: Stream,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    pub script: String,
    pub is_pool_worker: bool,
    pub roster: Roster,
    pub serves: Vec<String>,
    /// Taken since its last line.
    pub stacks: Option<Stacks>,
    pub farewell: Option<Farewell>,
    pub exit: Option<Exit>,
    /// When it was seen to have ended, by our clock and by the trace's.
    pub gone: Option<(Instant, i64)>,
}

/// The signals with which a pool dismisses its workers, and a launcher the rest of a run that has failed.
const SIGTERM: i32 = 15;
const SIGKILL: i32 = 9;

/// One thread of a `faulthandler` dump, turned round to read like a traceback.
fn frames_of(thread: &str) -> String {
    let is_the_programs = |line: &&str| line.starts_with("  File ") && !line.contains("clockscope_probes");
    let frames: Vec<&str> = thread.lines().filter(is_the_programs).take(40).collect();
    frames.into_iter().rev().collect::<Vec<_>>().join("\n")
}

impl Process {
    /// Every thread's, since which is whose is not known. The main thread comes last.
    fn dumped_stack(&self) -> Option<String> {
        let dump = self.stream.dump();
        let dump = dump.rsplit("Fatal Python error").next().unwrap_or_default();
        let threads: Vec<String> = dump.split("\n\n").map(frames_of).filter(|frames| !frames.is_empty()).collect();
        if threads.is_empty() { None } else { Some(threads.join("\n\n")) }
    }

    pub fn main_stack(&self) -> Option<String> {
        self.dumped_stack().or_else(|| Some(self.state.stacks.as_ref()?.main.clone())).filter(|text| !text.is_empty())
    }

    /// Of each lane that is in one of its threads.
    pub fn stacks(&self) -> Vec<(String, String)> {
        let State { roster, serves, stacks, .. } = &self.state;
        let mut found = Vec::new();
        if let Some(dumped) = self.dumped_stack() {
            found.extend(roster.at_work().into_iter().map(|lane| (lane, dumped.clone())));
        } else if let Some(stacks) = stacks {
            for (lane, thread) in &stacks.lanes {
                found.extend(stacks.threads.get(&thread.to_string()).map(|text| (lane.clone(), text.clone())));
            }
        }
        if let Some(main) = self.main_stack() {
            found.extend(serves.iter().map(|lane| (lane.clone(), main.clone())));
        }
        found
    }

    /// Once it has ended: why that was a death, if it was.
    pub fn cause_of_death(&self) -> Option<String> {
        let farewell = self.state.farewell.as_ref();
        let own_word = farewell.and_then(|farewell| farewell.status.or(farewell.intends)).map(Exit::Status);
        match (self.state.exit.or(own_word), farewell.and_then(|farewell| farewell.raised.as_ref())) {
            (Some(Exit::FINE), _) => None,
            (Some(Exit::Signal(SIGTERM)), _) if self.state.is_pool_worker => None,
            (Some(exit), Some(raised)) => Some(format!("it raised {raised}, and its process {exit}")),
            (Some(exit), None) => Some(format!("its process {exit}")),
            (None, Some(raised)) => Some(format!("it raised {raised}")),
            (None, None) if farewell.is_some() => None,
            (None, None) => {
                let dump = self.stream.dump();
                let fatal = dump.lines().find_map(|line| line.strip_prefix("Fatal Python error: "));
                Some(fatal.map_or("its process was killed".to_owned(), |fatal| format!("its process crashed: {fatal}")))
            }
        }
    }

    /// Whether it was ended from outside while it only waited for others.
    pub fn is_bystander(&self) -> bool {
        let State { exit, farewell, roster, serves, .. } = &self.state;
        let was_killed = matches!(exit, None | Some(Exit::Signal(SIGTERM | SIGKILL))) && farewell.is_none();
        was_killed && serves.is_empty() && roster.at_work().is_empty()
    }

    /// The lanes that its death is told of. With none, it died outside them all.
    pub fn dying_lanes(&self) -> Vec<String> {
        let State { roster, serves, farewell, .. } = &self.state;
        if let Some(lane) = farewell.as_ref().and_then(|farewell| farewell.lane.clone()) {
            return vec![lane];
        }
        let (at_work, all) = (roster.at_work(), roster.names());
        let mut lanes = if at_work.is_empty() && all.len() == 1 && farewell.is_none() { all } else { at_work };
        lanes.extend(serves.iter().cloned());
        lanes
    }

    pub fn last_stack(&self, lane: &str) -> Option<String> {
        let told = self.state.farewell.as_ref().and_then(|farewell| farewell.stack.clone());
        let seen = || self.stacks().into_iter().find(|(name, _)| name == lane).map(|(_, text)| text);
        told.or_else(seen).or_else(|| self.main_stack())
    }
}

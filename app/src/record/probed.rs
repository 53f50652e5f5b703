//! All the Python processes that have a probe in them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;

use super::notes::Note;
use super::process::{Process, State};
use super::sink::Sink;
use super::steps::Steps;
use super::stream::Stream;
use super::tail::Tail;
use super::values::Values;
use super::{Request, launch};
use crate::system::{self, Exit, Family};

/// How long the parent of a process that has ended is given to say how.
const WORD_FROM_PARENT: Duration = Duration::from_millis(200);

pub struct Probed {
    streams: PathBuf,
    notes: Tail,
    processes: Vec<Process>,
    processes_seen: usize,
    heard: Heard,
    dead: HashSet<String>,
}

#[derive(Default)]
struct Heard {
    steps: Steps,
    values: Values,
    exits: HashMap<u32, Exit>,
    lost: Vec<u32>,
    stranger: Option<String>,
    /// The probes' clock as last seen, and when that was.
    clock: Option<(i64, Instant)>,
}

impl Heard {
    fn lines(&mut self, bytes: &[u8], state: &mut State, sink: &mut Sink) {
        let text = String::from_utf8_lossy(bytes);
        let (mut of_trace, mut last) = (String::with_capacity(text.len()), "");
        for line in text.split_inclusive('\n') {
            match line.strip_prefix('!') {
                Some(note) => of_trace.extend(self.note(note, state, sink).map(|line| format!("{line}\n"))),
                None => {
                    state.roster.note(line);
                    (state.stacks, last) = (None, line);
                    of_trace.push_str(line);
                }
            }
        }
        if let Some(wall) = last.trim_end().strip_suffix('}').and_then(|line| line.rsplit(':').next()?.parse().ok())
            && self.now().is_none_or(|now| wall > now)
        {
            self.clock = Some((wall, Instant::now()));
        }
        sink.lines(of_trace.as_bytes());
    }

    /// Gives the line of the trace that it makes, if any.
    fn note(&mut self, note: &str, state: &mut State, sink: &mut Sink) -> Option<serde_json::Value> {
        match serde_json::from_str(note).ok()? {
            Note::Began { script, is_pool_worker } => (state.script, state.is_pool_worker) = (script, is_pool_worker),
            Note::Serves { lane } => state.serves.push(lane),
            Note::Stacks(stacks) => state.stacks = Some(stacks),
            Note::Ending(farewell) => state.farewell = Some(farewell),
            Note::Published(value) => return Some(self.values.publish(value)),
            Note::Read(value) => self.values.read(value),
            Note::Stranger { interface } => drop(self.stranger.get_or_insert(interface)),
            Note::Reaped { pid, status } => {
                self.exits.insert(pid, if status < 0 { Exit::Signal(-status) } else { Exit::Status(status) });
            }
            Note::Lost { pid, why } => self.lose(pid, &why, sink),
            Note::Notice { text } => sink.notice(text),
            Note::Step(search) => self.steps.hear(&search),
        }
        None
    }

    fn lose(&mut self, pid: u32, why: &str, sink: &mut Sink) {
        self.lost.push(pid);
        sink.error(format!(
            "process {pid} is recorded no further, since its file in the temporary folder failed: {why}"
        ));
    }

    fn now(&self) -> Option<i64> {
        self.clock.map(|(wall, seen)| wall.saturating_add(seen.elapsed().as_nanos() as i64))
    }
}

impl Probed {
    pub fn new(request: &Request, private: &Path) -> Self {
        Self {
            streams: private.join(launch::STREAMS),
            notes: Tail::new(private.join(launch::NOTES)),
            processes: Vec::new(),
            processes_seen: 0,
            heard: Heard { steps: Steps::new(&request.steps), ..Heard::default() },
            dead: HashSet::new(),
        }
    }

    pub fn steps(&self) -> &Steps {
        &self.heard.steps
    }

    /// One of the HELICS interfaces that belong to no Python federate.
    pub fn stranger(&self) -> Option<&str> {
        self.heard.stranger.as_deref()
    }

    fn find_new(&mut self) -> io::Result<()> {
        for entry in std::fs::read_dir(&self.streams)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "ready")
                && let Some(pid) = path.file_name().and_then(|name| name.to_str()?.split('-').next()?.parse().ok())
            {
                std::fs::remove_file(&path)?;
                self.processes_seen += 1;
                self.processes.push(Process { pid, stream: Stream::new(path), state: State::default() });
            }
        }
        Ok(())
    }

    pub fn read(&mut self, sink: &mut Sink) -> io::Result<()> {
        let found = self.find_new();
        let heard = &mut self.heard;
        self.notes.read(|lines| {
            for note in String::from_utf8_lossy(lines).lines() {
                heard.note(note, &mut State::default(), sink);
            }
        })?;
        for Process { pid, stream, state } in &mut self.processes {
            if let Err(error) = stream.read(|lines| heard.lines(lines, state, sink)) {
                heard.lose(*pid, &error.to_string(), sink);
            }
            state.exit = state.exit.or(heard.exits.get(pid).copied());
        }
        heard.exits.clear();
        heard.values.end_round().iter().for_each(|line| sink.line(line));
        for pid in std::mem::take(&mut heard.lost) {
            for process in self.processes.extract_if(.., |process| process.pid == pid) {
                let left = |who| json!({"ev": "leave", "who": who, "note": "it was recorded no further"});
                process.state.roster.names().into_iter().for_each(|who| sink.line(&left(who)));
            }
        }
        found
    }

    /// The command's own process has ended.
    pub fn hear_of_exit(&mut self, pid: u32, exit: Exit) {
        self.heard.exits.insert(pid, exit);
    }

    /// To be followed by a [`read`](Self::read), for their last lines.
    pub fn look_for_ended(&mut self, family: &mut Family) {
        let ended = family.ended(self.processes.iter().map(|process| process.pid).collect());
        for Process { pid, state, .. } in self.processes.iter_mut().filter(|process| ended.contains(&process.pid)) {
            state.gone.get_or_insert((Instant::now(), self.heard.now().unwrap_or(0)));
            state.exit = state.exit.or_else(|| system::exit_of_zombie(*pid));
        }
    }

    /// Writes how the lanes of those that have ended left. With `at_once`, no parent is waited for.
    pub fn see_off_ended(&mut self, at_once: bool, sink: &mut Sink) {
        // A bystander waits, in case whoever it waited for has ended too.
        let is_over = |process: &Process| {
            let is_known = || process.state.exit.is_some() && !process.is_bystander();
            process.state.gone.is_some_and(|(seen, _)| at_once || seen.elapsed() >= WORD_FROM_PARENT || is_known())
        };
        let next = |processes: &[Process]| {
            let over = processes.iter().enumerate().filter(|(_, process)| is_over(process));
            over.min_by_key(|(_, process)| process.is_bystander()).map(|(index, _)| index)
        };
        while let Some(index) = next(&self.processes) {
            let process = self.processes.remove(index);
            self.see_off(process, sink);
        }
    }

    fn see_off(&mut self, mut process: Process, sink: &mut Sink) {
        let gone = process.state.gone.map(|(_, wall)| wall.max(self.heard.clock.map_or(0, |(wall, _)| wall)));
        let wall = process.state.farewell.as_ref().map(|farewell| farewell.wall).or(gone);
        let is_dismissed = self.has_had_death() && process.is_bystander();
        if !is_dismissed && let Some(cause) = process.cause_of_death() {
            let mut dying = process.dying_lanes();
            // It may have been brought down by the death of a lane that another process serves.
            let is_told = dying.iter().any(|who| self.dead.contains(who));
            dying.retain(|who| self.processes.iter_mut().chain([&mut process]).any(|it| it.state.roster.remove(who)));
            let mut time = None;
            if dying.is_empty() && !is_told && process.state.roster.has_had_lanes {
                let State { script, farewell, .. } = &process.state;
                let is_unique = self.processes_seen == 1 && !process.state.roster.has(script);
                dying.push(if is_unique { script.clone() } else { format!("{script} (pid {})", process.pid) });
                time = farewell.as_ref().and_then(|farewell| farewell.t);
            }
            for who in dying {
                if let Some(text) = process.last_stack(&who) {
                    sink.line(&json!({"ev": "stack", "who": who, "text": text, "wall": wall}));
                }
                sink.line(
                    &json!({"ev": "leave", "who": who, "flags": ["failed"], "note": cause, "t": time, "wall": wall}),
                );
                self.dead.insert(who);
            }
        }
        for who in process.state.roster.names() {
            let note = if is_dismissed { Some("it was killed while it waited, after another had died") } else { None };
            sink.line(&json!({"ev": "leave", "who": who, "note": note, "wall": wall}));
        }
        process.stream.remove();
    }

    pub fn has_had_death(&self) -> bool {
        !self.dead.is_empty()
    }

    pub fn has_lanes(&self) -> bool {
        self.processes.iter().any(|process| !process.state.roster.is_empty())
    }

    pub fn has_anyone_at_work(&self) -> bool {
        self.processes.iter().any(|process| !process.state.roster.at_work().is_empty())
    }

    /// Whether a process has ended, whose lanes are yet to be seen off at that time.
    pub fn has_unsettled(&self) -> bool {
        self.processes.iter().any(|process| process.state.gone.is_some())
    }

    /// How long everyone is meant to be quiet, waiting for the real clock.
    pub fn sleep(&self) -> Duration {
        let rosters = || self.processes.iter().map(|process| &process.state.roster);
        match rosters().filter_map(|roster| roster.sleep()).min_by(f64::total_cmp) {
            Some(seconds) if rosters().all(|roster| roster.at_work().is_empty()) => {
                Duration::try_from_secs_f64(seconds).unwrap_or_default()
            }
            _ => Duration::ZERO,
        }
    }

    /// Whether each has said where it is, since its last line.
    pub fn has_stacks(&self) -> bool {
        self.processes.iter().all(|process| process.state.farewell.is_some() || process.main_stack().is_some())
    }

    pub fn write_stacks(&self, sink: &mut Sink) {
        for (who, text) in self.processes.iter().flat_map(Process::stacks) {
            if self.processes.iter().any(|process| process.state.roster.has(&who)) {
                sink.aside(&json!({"ev": "stack", "who": who, "text": text, "wall": self.heard.now()}));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    /// Where there is one process, and it is stuck outside all its lanes, its script becomes a lane that is at work.
    /// Returns whether that is so.
    pub fn blame_script(&self, quiet: Duration, sink: &mut Sink) -> bool {
        let [process] = &self.processes[..] else { return false };
        let State { script, stacks, .. } = &process.state;
        let is_in_a_lane = self.has_anyone_at_work() || stacks.as_ref().is_some_and(|stacks| !stacks.lanes.is_empty());
        let Some(text) = process.main_stack().filter(|_| !is_in_a_lane && !self.has_had_death()) else { return false };
        let (since, now) = match self.heard.clock {
            Some((since, _)) => (since, self.heard.now()),
            None => (0, Some(quiet.as_nanos() as i64)),
        };
        let flags = if sink.has_stepped { vec!["inferred"] } else { vec!["inferred", "initial"] };
        sink.line(&json!({"ev": "grant", "who": script, "t": sink.furthest(), "flags": flags, "wall": since}));
        sink.line(&json!({"ev": "stack", "who": script, "text": text, "wall": now}));
        true
    }

    /// For when no lane is to blame. A death is reason enough for the others to wait.
    pub fn whereabouts(&self) -> impl Iterator<Item = String> {
        const MOST: usize = 8;
        self.processes.iter().take(if self.has_had_death() { 0 } else { MOST }).filter_map(|process| {
            Some(format!("{} (pid {}) is here:\n{}", process.state.script, process.pid, process.main_stack()?))
        })
    }
}

//! `clockscope record`, on real libraries.
//!
//! The libraries are those of `tests/programs/requirements.txt`. A test whose library is missing says so and passes,
//! unless `CLOCKSCOPE_TEST_LIBRARIES` is set, as it is by `.ci/run`.

mod command;
mod federations;
mod functions;
mod gate;
#[cfg(unix)]
mod generated;
mod harm;
mod hunting;
mod languages;
mod libraries;
mod planted;
mod slips;
mod step_times;
mod styles;
#[cfg(unix)]
mod unruly;
mod values;
#[cfg(windows)]
mod windows;

use std::io::Write;
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::support::*;

/// Says so if it is not. The test harness would hide `eprintln!`.
fn is_there(what: &str, check: &mut Command) -> bool {
    if check.output().is_ok_and(|output| output.status.success()) {
        return true;
    }
    assert!(std::env::var_os("CLOCKSCOPE_TEST_LIBRARIES").is_none(), "{what} is missing");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: it needs {what}\n").as_bytes()).unwrap();
    false
}

/// A folder with one of the programs in it, if Python has these modules.
fn folder_with(program: &str, modules: &[&str]) -> Option<Folder> {
    const FIND: &str = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))";
    let needs = format!("Python with {modules:?}; see tests/programs/requirements.txt");
    if !is_there(&needs, Command::new("python3").args(["-c", FIND]).args(modules)) {
        return None;
    }
    let folder = Folder::new();
    folder.fetch(&format!("tests/programs/{program}"));
    Some(folder)
}

/// A loopback port for one test. Runs of the tests that go on at once seldom share any.
fn port(number: u16) -> u16 {
    10_000 + (std::process::id() % 70) as u16 * 300 + number
}

/// Programs that race, or whose timing is judged, would measure each other if they shared the processors.
fn take_turn() -> MutexGuard<'static, ()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whoever runs the tests may be ignoring Ctrl+C, and `record` would inherit that.
#[cfg(unix)]
fn hearing_ctrl_c(folder: &Folder, arguments: &str) -> Command {
    const EXEC: &str = "import os, signal, sys; signal.signal(2, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])";
    let mut command = Command::new("python3");
    command.args(["-c", EXEC, env!("CARGO_BIN_EXE_clockscope")]).args(arguments.split_whitespace());
    command.current_dir(folder.path(""));
    command
}

struct Recorded {
    report: Value,
    /// The session, as JSON lines.
    lines: Vec<Value>,
    said: String,
}

/// How often a program in this folder is tried. With its in-process core HELICS itself hangs in a few runs of a hundred
/// on a busy machine, at start-up or at the end, recorded or not.
fn attempts(folder: &Folder) -> usize {
    let mut files =
        std::fs::read_dir(folder.path("")).unwrap().filter_map(|entry| std::fs::read(entry.ok()?.path()).ok());
    if files.any(|bytes| String::from_utf8_lossy(&bytes).contains("\"inproc\"")) { 4 } else { 1 }
}

/// Runs `record` with these arguments, and again if HELICS has hung.
fn run_recorded(folder: &Folder, arguments: &str, is_meant_to_hang: bool) -> Output {
    let attempts = attempts(folder);
    let limit = if attempts > 1 && !arguments.contains("--stall-after") { "--stall-after 15s" } else { "" };
    let run = || folder.command(&format!("record -o run.clockscope {limit} {arguments}")).output().unwrap();
    let has_helics_hung = || {
        let report = folder.report_so_far("run.clockscope").unwrap_or_default();
        report["outcome"] == "stalled" && (!is_meant_to_hang || report["sim_ns"] == 0)
    };
    (1..attempts).map(|_| run()).find(|_| !has_helics_hung()).unwrap_or_else(run)
}

fn run_alone(folder: &Folder, command: &str) -> Output {
    const LIMITED: &str = "
import subprocess, sys
try: sys.exit(subprocess.run(sys.argv[1:], timeout=30).returncode)
except subprocess.TimeoutExpired: sys.exit(124)";
    const TIMED_OUT: i32 = 124;
    let run = |before: &[&str]| {
        let mut words = before.iter().copied().chain(command.split_whitespace());
        Command::new(words.next().unwrap()).args(words).current_dir(folder.path("")).output().unwrap()
    };
    let mut limited = (1..attempts(folder)).map(|_| run(&["python3", "-c", LIMITED]));
    limited.find(|output| output.status.code() != Some(TIMED_OUT)).unwrap_or_else(|| run(&[]))
}

/// `arguments` are flags, `--`, and the command.
#[track_caller]
fn record(folder: &Folder, arguments: &str, code: i32) -> Recorded {
    let Output { status, stdout, stderr } = run_recorded(folder, &format!("--json {arguments}"), code == 1);
    let (report, said) = (String::from_utf8(stdout).unwrap(), String::from_utf8_lossy(&stderr).into_owned());
    assert_eq!(status.code(), Some(code), "clockscope record {arguments}\n{report}{said}");
    let session = saved(folder);
    assert_eq!(session.lines.last().unwrap()["t"], session.report["sim_ns"], "the end is at the furthest time");
    Recorded { said, report: serde_json::from_str(&report).unwrap(), ..session }
}

#[track_caller]
fn saved(folder: &Folder) -> Recorded {
    folder.run("export run.clockscope -o run.jsonl", 0);
    let lines = folder.json_lines("run.jsonl");
    assert_eq!(lines.last().unwrap()["ev"], "end");
    Recorded { report: folder.json("report run.clockscope", 0), lines, said: String::new() }
}

/// Checks that the command's output and status are the same with and without us.
#[track_caller]
fn record_unchanged(folder: &Folder, flags: &str, command: &str) -> Recorded {
    let alone = run_alone(folder, command);
    let Output { status, stdout, stderr } = run_recorded(folder, &format!("{flags} -- {command}"), false);
    let said = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout), (alone.status.code(), alone.stdout), "{said}");
    // Its own lines come before the report's title. mosaik's have the time of day in them.
    let own = said.split_inclusive('\n').take_while(|line| !line.trim_end().ends_with(command));
    let own = own.filter(|line| !line.starts_with("clockscope: ")).collect::<String>();
    let timeless = |text: &str| text.trim_end().replace(|c: char| c.is_ascii_digit(), "");
    assert_eq!(timeless(&own), timeless(&String::from_utf8(alone.stderr).unwrap()));
    Recorded { said, ..saved(folder) }
}

impl Recorded {
    fn lanes(&self) -> Vec<&str> {
        let lanes = self.report["participants"].as_array().unwrap();
        let mut names: Vec<&str> = lanes.iter().map(|lane| lane["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    }

    #[track_caller]
    fn steps(&self, lane: &str) -> u64 {
        self.participant(lane)["grants"].as_u64().unwrap()
    }

    #[track_caller]
    fn busy(&self, lane: &str) -> i64 {
        self.participant(lane)["busy_ns"].as_i64().unwrap()
    }

    #[track_caller]
    fn participant(&self, lane: &str) -> &Value {
        let found = self.report["participants"].as_array().unwrap().iter().find(|it| it["name"] == lane);
        found.unwrap_or_else(|| panic!("no {lane} in {:?}", self.lanes()))
    }

    fn of_kind<'a>(&'a self, kind: &'a str, lane: &'a str) -> impl Iterator<Item = &'a Value> {
        self.lines.iter().filter(move |line| line["ev"] == kind && line["who"] == lane)
    }

    /// The innermost of that name, in one of the report's snapshots.
    #[track_caller]
    fn variable(&self, snapshot: usize, lane: &str, name: &str) -> &str {
        let snapshot = &self.report["snapshots"][snapshot];
        let lanes = snapshot["lanes"].as_array().into_iter().flatten().filter(|it| it["who"] == lane);
        let mut frames = lanes.flat_map(|lane| lane["frames"].as_array().unwrap());
        frames
            .find_map(|frame| frame["variables"][name].as_str())
            .unwrap_or_else(|| panic!("no {name} in {snapshot:#}"))
    }

    fn depends<'a>(&'a self, lane: &'a str) -> Vec<&'a str> {
        self.of_kind("depends", lane).filter_map(|line| line["on"].as_str()).collect()
    }

    #[track_caller]
    fn assert_blames(&self, kind: &str, lane: &str) {
        let named = &finding(&self.report, kind)["who"][0];
        let nanos = |field: &str| self.report[field].as_i64().unwrap_or(0);
        // A very busy machine leaves so much waiting unexplained that no bottleneck is named. The gains still tell.
        if kind == "bottleneck" && named.is_null() && nanos("unexplained_ns") > nanos("wall_ns") / 5 {
            let rows = ["participants", "instances"].iter().filter_map(|rows| self.report[rows].as_array()).flatten();
            let best = rows.max_by_key(|row| row["gain_ns"].as_i64()).unwrap();
            return assert_eq!(best["name"], lane, "{:#}", self.report);
        }
        assert_eq!(named, lane, "{:#}", self.report);
    }

    /// It is the only one of its kind, and its stack names the function.
    #[track_caller]
    fn assert_blames_in(&self, kind: &str, lane: &str, function: &str) {
        self.assert_blames(kind, lane);
        assert_says(finding(&self.report, kind)["stack"].as_str().unwrap_or_default(), &[&format!("in {function}")]);
        assert_eq!(self.report["findings"].as_array().unwrap().iter().filter(|it| it["kind"] == kind).count(), 1);
    }

    #[track_caller]
    fn assert_healthy(&self) {
        self.assert_healthy_but_for(&[]);
    }

    /// It has notices that begin so. A busy machine makes steps slow and late, so those findings may be true.
    #[track_caller]
    fn assert_healthy_but_for(&self, expected: &[&str]) {
        assert_eq!(self.report["outcome"], "finished");
        let notices = self.report["notices"].as_array().cloned().unwrap_or_default();
        // Each `--step` says how its time was told.
        let notices: Vec<_> = notices.into_iter().filter(|it| !it.as_str().unwrap().starts_with("--step ")).collect();
        assert_eq!(notices.len(), expected.len(), "{notices:?}");
        for (notice, start) in notices.iter().zip(expected) {
            assert!(notice.as_str().unwrap().starts_with(start), "{notice}");
        }
        for finding in self.report["findings"].as_array().unwrap() {
            let kind = finding["kind"].as_str().unwrap();
            let is_of_flows = ["stale-message", "library-error", "round-trips", "not-as-asked"].contains(&kind);
            let is_remark = is_of_flows && finding["severity"] == "note";
            assert!(is_remark || ["bottleneck", "slow-step", "lag"].contains(&kind), "{finding:#}");
        }
    }
}

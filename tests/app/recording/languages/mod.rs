//! Programs in languages other than Python.
//!
//! ns-3, HELICS and MuJoCo are the real ones. ACT-R and jACT-R are small stand-ins with the same hooks, and
//! `tests/samples/recorded` has a session from each of the real ones.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod bystanders;
mod cognitive;
mod compiled;
mod ns3;

use std::process::Command;

use serde_json::Value;

use super::*;

/// The wheels of HELICS and MuJoCo have their libraries and headers.
const SITE: &str = "SITE=$(python3 -c 'import site; print(site.getsitepackages()[0])')";
const WITH_HELICS: &str = "-I$SITE/helics/install/include -L$SITE/helics/install/lib64 -Wl,-rpath,$SITE/helics/install/lib64 -lhelics -pthread";

/// Runs a compiler in the folder, unless it or what it needs is missing.
fn build(folder: &Folder, needs: &str, command: &str) -> Option<()> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(folder.path(""));
    is_there(needs, shell.env("PROGRAMS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs"))).then_some(())
}

impl Recorded {
    /// Each record of that kind and lane, as its name and its simulated time in milliseconds.
    fn named<'a>(&'a self, kind: &'a str, lane: &'a str) -> Vec<(&'a str, i64)> {
        let named = |line: &'a Value| (line["name"].as_str().unwrap_or_default(), milliseconds(&line["t"]));
        self.of_kind(kind, lane).map(named).collect()
    }

    fn times(&self, kind: &str, lane: &str) -> Vec<i64> {
        self.of_kind(kind, lane).map(|line| milliseconds(&line["t"])).collect()
    }

    #[track_caller]
    fn cause_of(&self, line: &Value) -> &Value {
        self.lines.iter().find(|other| other["n"] == line["cause"]).unwrap_or_else(|| panic!("no cause of {line}"))
    }

    /// The wall time from each of the lane's records of one kind to the next of the other, in milliseconds.
    fn spans(&self, lane: &str, from: &str, to: &str) -> Vec<i64> {
        let end = |start: &Value| self.of_kind(to, lane).find(|end| end["n"].as_u64() > start["n"].as_u64());
        let span = |start| Some(milliseconds(&end(start)?["wall"]) - milliseconds(&start["wall"]));
        self.of_kind(from, lane).filter_map(span).collect()
    }
}

fn milliseconds(nanoseconds: &Value) -> i64 {
    nanoseconds.as_i64().map_or(-1, |nanoseconds| (nanoseconds + 500_000) / 1_000_000)
}

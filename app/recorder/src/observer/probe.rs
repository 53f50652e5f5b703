//! What is known of one probe, and so of its process.

use rustc_hash::FxHashMap;

use clockscope_trace::{Lane, Word};

use super::by_number::ByNumber;
use super::phases::Phase;
use super::queues::Pending;
use crate::protocol::{ExitReport, Stacks};
use crate::system::Exit;

/// A clock that several lanes share.
#[derive(Clone, Copy)]
pub struct SharedClock {
    /// In seconds.
    pub unit: f64,
    /// Where its episode begins, in nanoseconds.
    pub offset: i128,
    pub reached: i128,
    /// Whether the library's run is under way.
    pub is_running: bool,
    /// Whether that run keeps to real time by itself.
    pub is_paced: bool,
}

impl Default for SharedClock {
    fn default() -> Self {
        Self { unit: 1.0, offset: 0, reached: 0, is_running: true, is_paced: false }
    }
}

#[derive(Default)]
pub struct Probe {
    pub pid: u32,
    pub script: String,
    /// These three are by the probe's own numbers.
    pub lanes: ByNumber<Lane>,
    pub words: ByNumber<Word>,
    pub clocks: ByNumber<SharedClock>,
    /// Its simulator's queue and its open phases, by its own numbers too.
    pub pending: FxHashMap<u64, Pending>,
    pub phases: FxHashMap<u32, Phase>,
    pub left_last: Option<(u32, Lane)>,
    /// The first lane that it had, and whether it has had others.
    pub first_lane: Option<Lane>,
    pub has_had_several_lanes: bool,
    /// Each thread's processor time and time in the run queue, as last told.
    pub usage: FxHashMap<u64, [i64; 2]>,
    /// Lanes that another process records, whose work is done here.
    pub serves: Vec<String>,
    pub is_dismissible: bool,
    /// Taken since its lanes last moved.
    pub stacks: Option<Stacks>,
    /// What Python's `faulthandler` has written.
    pub dump: String,
    pub report: Option<ExitReport>,
    pub exit: Option<Exit>,
    /// On Windows, where that is a good end only for a process that has said that it was ending.
    pub had_status_zero: bool,
    /// The wall time at which it was seen to have ended, or to be about to become another program.
    pub ended: Option<i64>,
    pub is_replaced: bool,
}

/// One thread of a `faulthandler` dump, turned round to read like a traceback.
fn frames_of(thread: &str) -> String {
    const FRAMES_KEPT: usize = 40;
    let is_the_programs = |line: &&str| line.starts_with("  File ") && !line.contains("clockscope_probes");
    let frames: Vec<&str> = thread.lines().filter(is_the_programs).take(FRAMES_KEPT).collect();
    frames.into_iter().rev().collect::<Vec<_>>().join("\n")
}

impl Probe {
    pub fn new(pid: u32) -> Self {
        Self { pid, ..Self::default() }
    }

    #[inline(always)]
    pub fn lane(&self, number: u32) -> Option<Lane> {
        self.lanes.get(number).copied()
    }

    /// Also the one that has just left, whose program may yet fail.
    pub fn lane_even_if_left(&self, number: u32) -> Option<Lane> {
        self.lane(number).or(self.left_last.filter(|(last, _)| *last == number).map(|(_, lane)| lane))
    }

    /// Every thread's, since which is whose is not known. The main thread comes last.
    pub fn dumped_stack(&self) -> Option<String> {
        let dump = self.dump.rsplit("Fatal Python error").next().unwrap_or_default();
        let threads: Vec<String> = dump.split("\n\n").map(frames_of).filter(|frames| !frames.is_empty()).collect();
        if threads.is_empty() { None } else { Some(threads.join("\n\n")) }
    }

    pub fn main_stack(&self) -> Option<String> {
        self.dumped_stack().or_else(|| Some(self.stacks.as_ref()?.main.clone())).filter(|text| !text.is_empty())
    }

    pub fn crash(&self) -> Option<&str> {
        let cause =
            |line| str::strip_prefix(line, "Fatal Python error: ").or(line.strip_prefix("Windows fatal exception: "));
        self.dump.lines().find_map(cause)
    }
}

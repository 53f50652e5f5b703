//! Generated programs, run with and without `record`: their files, output and status must be the same.

use std::process::{Command, Output};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::folder_with;
use crate::support::*;

const PROGRAMS: usize = 24;

/// What a program may do on its way, as functions of `tests/programs/deeds.py`. The last four are failures of ours.
const DEEDS: [&str; 16] = [
    "steps",
    "many_steps",
    "simpy_run",
    "fork",
    "pool",
    "threads",
    "thread_raises",
    "caught_error",
    "own_signal",
    "child_is_killed",
    "caught_exit",
    "close_descriptors",
    "lose_our_folder",
    "lose_the_recorder",
    "break_the_probe",
    "no_room",
];
const ENDS: [&str; 7] =
    ["nothing", "exit", "raise_in_step", "sudden_exit", "get_killed", "become_another", "raise_exit"];
const FLAGS: [&str; 4] = ["", "--strict on", "--stall-after 30s", "--clock realtime --speed 1000000 --at 2s:snapshot"];

fn outcome(folder: &Folder, command: &mut Command) -> (i32, String, String, String) {
    use std::os::unix::process::ExitStatusExt;
    folder.write("own.txt", "");
    let Output { status, stdout, .. } = command.current_dir(folder.path("")).output().unwrap();
    let status = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
    (status, String::from_utf8(stdout).unwrap(), folder.read("stderr.txt"), folder.read("own.txt"))
}

#[test]
fn a_program_ends_with_the_same_files_output_and_status() {
    let Some(folder) = folder_with("deeds.py", &["simpy"]) else { return };
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(17), ..Config::default() });
    let programs = (prop::collection::vec(prop::sample::select(&DEEDS[..]), 1..6), prop::sample::select(&ENDS[..]));
    for number in 0..PROGRAMS {
        let (deeds, end) = programs.new_tree(&mut runner).unwrap().current();
        let words = format!("deeds.py {} {end}", deeds.join(" "));
        let flags = if deeds.contains(&"many_steps") { "" } else { FLAGS[number % FLAGS.len()] };
        let alone = outcome(&folder, Command::new("python3").args(words.split(' ')));
        let command = format!("record -o run.clockscope --step deeds:Engine.step {flags} -- python3 {words}");
        let mut recorded = outcome(&folder, &mut folder.command(&command));
        // Where the program ends well and its recording does not, the status says so.
        let has_failed = deeds.iter().any(|deed| ["lose_our_folder", "no_room"].contains(deed));
        if has_failed && (alone.0, recorded.0) == (0, 2) {
            recorded.0 = 0;
        }
        assert_eq!(recorded, alone, "{command}");
        assert!(alone.1.lines().count() >= deeds.len(), "{command} gave {alone:?}");
    }
}

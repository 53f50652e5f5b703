//! Programs that hang, die, fork, flood or close their descriptors.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{Recorded, folder_with, hearing_ctrl_c, record, record_unchanged, saved};
use crate::support::*;

const STEP: &str = "--step unruly:Engine.step";

fn unruly(how: &str, flags: &str, code: i32) -> Option<(Folder, Recorded)> {
    let folder = folder_with("unruly.py", &[])?;
    let recorded = record(&folder, &format!("{STEP} {flags} -- python3 unruly.py {how}"), code);
    Some((folder, recorded))
}

#[track_caller]
fn assert_nothing_is_left(folder: &Folder) {
    for pid in folder.read("pids").split(' ') {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        assert!(matches!(state.trim_ascii().first(), None | Some(b'Z')), "{pid} is still running");
    }
}

#[test]
fn a_hang_in_c_that_holds_the_interpreters_lock_has_its_stack() {
    let Some((folder, recorded)) = unruly("hold_the_lock", "--stall-after 2s", 1) else { return };
    recorded.assert_blames_in("stall", "Engine", "hold_the_lock");
    assert_nothing_is_left(&folder);
}

#[test]
fn one_that_ignores_sigterm_is_ended_with_its_child_in_another_session() {
    let Some((folder, recorded)) = unruly("refuse_to_end", "--stall-after 2s", 1) else { return };
    recorded.assert_blames_in("stall", "Engine", "refuse_to_end");
    assert_nothing_is_left(&folder);
}

#[test]
fn a_hang_is_spoken_of_unasked_and_ctrl_c_leaves_a_whole_session() {
    let Some(folder) = folder_with("unruly.py", &[]) else { return };
    let mut command =
        hearing_ctrl_c(&folder, &format!("record -o run.clockscope {STEP} -- python3 unruly.py wait_for_ever"));
    let mut recording = Running::start(command.stderr(Stdio::piped()));
    let mut said = BufReader::new(recording.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let before: Vec<String> = said.by_ref().take_while(|line| !line.contains("in wait_for_ever")).collect();
    assert_says(&before.join("\n"), &["Nobody has moved for", "Engine"]);
    recording.press_ctrl_c();
    assert_eq!(recording.exit_code(), Some(130));
    saved(&folder).assert_blames_in("stall", "Engine", "wait_for_ever");
    assert_nothing_is_left(&folder);
}

#[test]
fn an_exception_looks_as_it_would_without_us() {
    let Some(folder) = folder_with("unruly.py", &[]) else { return };
    let recorded = record_unchanged(&folder, STEP, "python3 unruly.py divide_by_zero");
    recorded.assert_blames_in("died", "Engine", "divide_by_zero");
}

#[test]
fn each_way_of_dying_keeps_its_status_and_every_step() {
    for (how, code, why) in
        [("touch_nothing", 139, "SIGSEGV"), ("get_killed", 137, "SIGKILL"), ("give_up", 7, "status 7")]
    {
        let Some((_, recorded)) = unruly(how, "", code) else { return };
        recorded.assert_blames("died", "Engine");
        assert_says(finding(&recorded.report, "died")["text"].as_str().unwrap(), &[why]);
        assert_eq!(recorded.steps("Engine"), 6);
        if how != "get_killed" {
            recorded.assert_blames_in("died", "Engine", how);
        }
    }
}

#[test]
fn a_death_is_seen_though_a_shell_hides_it() {
    let Some(folder) = folder_with("unruly.py", &[]) else { return };
    folder.write("run.sh", "python3 unruly.py get_killed; true");
    record(&folder, &format!("{STEP} -- sh run.sh"), 0).assert_blames("died", "Engine");
    folder.run(&format!("record --fail-on error {STEP} -- sh run.sh"), 1);
}

#[test]
fn closing_every_descriptor_loses_no_step_and_spoils_no_file() {
    let Some((folder, recorded)) = unruly("close_descriptors", "", 0) else { return };
    assert_eq!((recorded.steps("Engine"), folder.read("own.txt").as_str()), (8, "only this"));
    recorded.assert_healthy();
}

#[test]
fn forked_children_have_lanes_of_their_own() {
    let Some((_, recorded)) = unruly("fork_twice", "", 0) else { return };
    assert_eq!(["Engine", "Engine #2", "Engine #3"].map(|lane| recorded.steps(lane)), [8, 4, 4]);
    recorded.assert_healthy();
}

#[test]
fn a_flood_loses_no_step() {
    let Some(folder) = folder_with("unruly.py", &[]) else { return };
    let printed = folder.run(&format!("record --json {STEP} -- python3 unruly.py flood"), 0).0;
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(report["participants"][2]["grants"], 100_000);
}

#[test]
fn with_no_room_for_its_lines_the_program_goes_on_and_the_cause_is_named() {
    let Some(folder) = folder_with("unruly.py", &[]) else { return };
    folder.write("cramped.sh", "ulimit -f 64; python3 unruly.py fork_twice");
    let (out, said) = folder.run(&format!("record {STEP} -- sh cramped.sh"), 2);
    assert_eq!(out, "done\n");
    assert_says(&said, &["is recorded no further", "File too large"]);
}

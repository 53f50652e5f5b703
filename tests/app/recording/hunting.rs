//! `hunt`, on programs whose result hangs on timing or on chance. With `--ok`, each is healthy.

use serde_json::{Value, json};

use super::{folder_with, take_turn};
use crate::support::*;

/// Hunts in a program and in its healthy twin, and gives what was caught in the first.
fn hunt(program: &str, modules: &[&str], flags: &str) -> Option<(Folder, Value)> {
    let folder = folder_with(&format!("races/{program}"), modules)?;
    let _turn = take_turn();
    let (caught, said) = folder.run(&format!("hunt --json --save pair.clockscope {flags} -- python3 {program}"), 1);
    assert_says(said.lines().next().unwrap(), &["at least 3 times and at most"]);
    let healthy = folder.run(&format!("hunt {flags} -- python3 {program} --ok"), 0).0;
    assert_says(&healthy, &["It gave the same", "with each of these delays"]);
    Some((folder, serde_json::from_str(&caught).unwrap()))
}

#[track_caller]
fn assert_caught(caught: &Value, verdict: &str, who: &str, is_cured: Value) {
    assert_eq!(
        json!([caught["verdict"], caught["who"], caught["cured_by_strict"]]),
        json!([verdict, who, is_cured]),
        "{caught:#}"
    );
}

#[test]
fn a_federate_that_reads_anothers_file_depends_on_timing_and_strict_timing_cures_it() {
    let Some((_, caught)) = hunt("side_file.py", &["helics"], "") else { return };
    assert_caught(&caught, "timing", "weather", json!(true));
    assert_says(caught["text"].as_str().unwrap(), &["heat used"]);
}

#[test]
fn an_answer_that_comes_late_from_another_thread_depends_on_timing_and_both_runs_are_kept() {
    let flags = "--step late_answer:Model.step --step late_answer:Hand.step";
    let Some((folder, caught)) = hunt("late_answer.py", &[], flags) else { return };
    assert_caught(&caught, "timing", "Hand", json!(true));
    assert_eq!(caught["at_ns"], 50 * MS);
    assert_eq!(folder.json("diff pair.clockscope pair.clockscope --run 1,2", 1)["same"], false);
}

#[test]
fn strict_timing_does_not_cure_a_program_that_reads_the_real_clock() {
    let Some((_, caught)) = hunt("real_now.py", &["simpy"], "") else { return };
    assert_caught(&caught, "timing", "sender", json!(false));
}

#[test]
fn noise_with_no_seed_varies_from_its_first_value_on() {
    let Some((_, caught)) = hunt("unseeded.py", &["mosaik"], "") else { return };
    assert_caught(&caught, "varies", "meter", Value::Null);
    assert_eq!(caught["at_ns"], 5_000 * MS);
    assert_says(caught["text"].as_str().unwrap(), &["watts"]);
}

#[test]
fn a_program_with_no_step_has_no_verdict() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("broken.py", "import no_such_module");
    assert_says(&folder.run("hunt -- python3 broken.py", 2).1, &["nothing to hunt in", "no_such_module"]);
    assert_says(&folder.run("hunt --seed 3 -- python3 broken.py", 2).1, &["for scenarios"]);
}

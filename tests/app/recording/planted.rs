//! Random federations on each real library, in which one participant is made slow. `cargo bench -- planted` tries more.

use std::sync::PoisonError;

use super::federations::ONE_AT_A_TIME;
use super::{folder_with, port, record};

const SEEDS: std::ops::Range<u16> = 0..3;

/// `first_port` is the first of twenty.
fn names_the_slow_one(library: &str, modules: &[&str], first_port: u16) {
    let Some(folder) = folder_with("planted.py", modules) else { return };
    folder.fetch("tests/programs/mosaik_remote.py");
    folder.fetch("tests/programs/fmpy_drivetrain.py");
    for seed in SEEDS {
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let command = format!("python3 planted.py {library} {seed} --port {}", port(first_port + 5 * seed));
        let recorded = record(&folder, &format!("-- {command}"), 0);
        recorded.assert_blames("bottleneck", &std::fs::read_to_string(folder.path("slow.txt")).unwrap());
    }
}

#[test]
fn helics() {
    names_the_slow_one("helics", &["helics"], 220);
}

/// With this seed, the slow one is a source, and at half its work it would be quicker than its reader's steps.
#[test]
fn a_helics_source_would_not_wait_for_its_reader() {
    let Some(folder) = folder_with("planted.py", &["helics"]) else { return };
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let recorded = record(&folder, &format!("-- python3 planted.py helics 1 --port {}", port(235)), 0);
    let told: Vec<_> = recorded.of_kind("depends", "grid").map(|line| &line["on"]).collect();
    assert_eq!(told, [&serde_json::Value::Null]);
}

#[test]
fn mosaik() {
    names_the_slow_one("mosaik", &["mosaik"], 0);
}

/// With this seed, the slow one shares the scheduler's thread with two that it has no connection to.
#[test]
fn mosaiks_local_simulators_take_turns_though_a_remote_one_works_beside_them() {
    let Some(folder) = folder_with("planted.py", &["mosaik"]) else { return };
    folder.fetch("tests/programs/mosaik_remote.py");
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    record(&folder, "-- python3 planted.py mosaik 7", 0).assert_blames("bottleneck", "grid");
}

#[test]
fn simpy() {
    names_the_slow_one("simpy", &["simpy"], 0);
}

#[test]
fn fmpy() {
    names_the_slow_one("fmpy", &["fmpy", "pythonfmu"], 0);
}

#[test]
fn mujoco() {
    names_the_slow_one("mujoco", &["mujoco"], 0);
}

#[test]
fn traci() {
    names_the_slow_one("traci", &["sumo", "traci"], 240);
}

//! Random federations on each real library, in which one participant is made slow. `cargo bench -- planted` tries more.

use super::{folder_with, port, record, take_turn};
use crate::support::MS;

const SEEDS: std::ops::Range<u16> = 0..3;
/// As in `planted.py`.
const SLOW_WORK: i64 = 1_200 * MS;

/// `first_port` is the first of twenty.
fn names_the_slow_one(library: &str, modules: &[&str], first_port: u16) {
    let Some(folder) = folder_with("planted.py", modules) else { return };
    folder.fetch("tests/programs/mosaik_remote.py");
    folder.fetch("tests/programs/fmpy_drivetrain.py");
    for seed in SEEDS {
        let _turn = take_turn();
        let command = format!("python3 planted.py {library} {seed} --port {}", port(first_port + 5 * seed));
        let recorded = record(&folder, &format!("-- {command}"), 0);
        let slow = folder.read("slow.txt");
        recorded.assert_blames("bottleneck", &slow);
        // Sleep never ends early, so this holds on a busy machine too.
        let participants = recorded.report["participants"].as_array().unwrap().iter();
        let instances = participants.filter(|one| one["name"].as_str().unwrap().split(" #").next() == Some(&slow));
        let busy: i64 = instances.map(|one| one["busy_ns"].as_i64().unwrap()).sum();
        assert!(busy >= SLOW_WORK * 9 / 10, "{library} {seed}: only {busy} ns of {slow}'s work was seen");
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
    let _turn = take_turn();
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
    let _turn = take_turn();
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

#[test]
fn libsumo() {
    names_the_slow_one("libsumo", &["sumo", "libsumo", "fmpy", "pythonfmu"], 0);
}

#[test]
fn pyactr() {
    names_the_slow_one("pyactr", &["pyactr"], 0);
}

/// With this seed, the last client's last step waits for the slow one to close its connection.
#[test]
fn a_traci_client_that_leaves_passes_sumo_on() {
    let Some(folder) = folder_with("planted.py", &["sumo", "traci"]) else { return };
    let _turn = take_turn();
    let recorded = record(&folder, &format!("-- python3 planted.py traci 0 --port {}", port(255)), 0);
    assert_eq!(recorded.of_kind("awaited", "grid").last().unwrap()["from"], "market");
}

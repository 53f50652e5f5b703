//! Ordinary programs on each library. `tests/programs/expected.json` has the truths of some.

use serde_json::{Value, json};

use super::{Recorded, folder_with, record, record_unchanged};
use crate::support::*;

#[track_caller]
fn assert_truths(program: &str, recorded: &Recorded) {
    let all = std::fs::read_to_string(project_file("tests/programs/expected.json")).unwrap();
    let truth = serde_json::from_str::<Value>(&all).unwrap()[program].take();
    for lane in truth["lanes"].as_array().unwrap() {
        assert!(recorded.lanes().contains(&lane.as_str().unwrap()), "no {lane} in {:?}", recorded.lanes());
    }
    for (lane, steps) in truth["steps"].as_object().unwrap() {
        assert_eq!(recorded.steps(lane), *steps, "{lane}");
    }
    for (lane, on) in truth["depends"].as_object().into_iter().flatten() {
        assert_eq!(json!(recorded.depends(lane)), *on);
    }
    assert!(truth["end_ns"].is_null() || truth["end_ns"] == recorded.report["sim_ns"]);
    if let Some(kind) = truth["kind"].as_str() {
        let findings = recorded.report["findings"].as_array().unwrap();
        let is_as_stated = |found: &Value| {
            found["kind"] == kind
                && found["who"][0] == truth["who"][0]
                && ["at_ns", "apart_ns"].iter().all(|key| truth[key].is_null() || truth[key] == found[key])
        };
        assert!(findings.iter().any(is_as_stated), "{truth} is not in {:#}", recorded.report);
    }
}

fn unchanged(program: &str, modules: &[&str]) -> Option<Recorded> {
    Some(record_unchanged(&folder_with(program, modules)?, "", &format!("python3 {program}")))
}

fn sample(program: &str, modules: &[&str]) -> Option<Recorded> {
    unchanged(program, modules).inspect(|recorded| assert_truths(program, recorded))
}

#[test]
fn mosaik_has_its_connections_and_its_slow_simulator() {
    sample("mosaik_grid.py", &["mosaik"]).inspect(Recorded::assert_healthy);
}

#[test]
fn a_mosaik_simulator_in_another_process_is_counted_once_and_shown_where_it_hangs() {
    let Some(folder) = folder_with("mosaik_remote.py", &["mosaik"]) else { return };
    let recorded = record(&folder, "-- python3 mosaik_remote.py", 0);
    assert_eq!((recorded.lanes(), recorded.steps("Sink-0")), (vec!["Sink-0", "Source-0"], 15));
    recorded.assert_healthy();
    let hung = record(&folder, "--stall-after 4s -- python3 mosaik_remote.py hang", 1);
    hung.assert_blames_in("stall", "Sink-0", "wait_for_database");
}

#[test]
fn an_fmu_is_blamed_for_the_time_inside_its_step() {
    sample("fmpy_drivetrain.py", &["fmpy", "pythonfmu"]).inspect(Recorded::assert_healthy);
}

#[test]
fn fmus_keep_their_own_times() {
    sample("fmpy_rounding.py", &["fmpy", "pythonfmu"]);
}

#[test]
fn a_traci_script_is_blamed_for_the_time_between_steps() {
    sample("traci_signals.py", &["sumo", "traci"]).inspect(Recorded::assert_healthy);
}

#[test]
fn a_libsumo_listener_is_the_scripts_work() {
    let Some(recorded) = unchanged("libsumo_listener.py", &["sumo", "libsumo"]) else { return };
    assert_eq!((recorded.steps("sumo"), &recorded.report["sim_ns"]), (15, &json!(30_000 * MS)));
    recorded.assert_blames("bottleneck", "libsumo_listener");
    recorded.assert_healthy();
}

#[test]
fn simpy_in_real_time_names_who_misses_deadlines() {
    sample("simpy_control.py", &["simpy"]);
}

#[test]
fn each_of_many_simpy_processes_at_once_has_a_lane_and_later_ones_take_those_up() {
    let Some(recorded) = unchanged("simpy_bank.py", &["simpy"]) else { return };
    let customers = recorded.lanes().into_iter().filter(|lane| lane.starts_with("customer"));
    assert_eq!(customers.map(|lane| recorded.steps(lane)).sum::<u64>(), 900);
    assert!(recorded.steps("customer #101") >= 3 && recorded.lanes().len() < 300, "{:?}", recorded.lanes());
    assert_eq!(recorded.steps("door"), 301);
    assert_eq!(recorded.report["sim_ns"], 900_000 * MS);
    recorded.assert_healthy();
}

#[test]
fn a_simpy_process_that_raises_is_the_one_that_died() {
    const FAULTY: &str = "
import simpy
def clerk(env):
    while True:
        yield env.timeout(1)
def auditor(env):
    yield env.timeout(4)
    raise ValueError('the books are wrong')
env = simpy.Environment()
env.process(clerk(env))
env.process(auditor(env))
env.run(10)
";
    let Some(folder) = folder_with("simpy_bank.py", &["simpy"]) else { return };
    folder.write("faulty.py", FAULTY);
    record_unchanged(&folder, "", "python3 faulty.py").assert_blames_in("died", "auditor", "auditor");
}

#[test]
fn waiting_for_the_real_clock_is_no_stall() {
    const SLOW: &str = "
import simpy
def sleeper(env):
    yield env.timeout(5)
env = simpy.RealtimeEnvironment(strict=False)
env.process(sleeper(env))
env.run()
";
    let Some(folder) = folder_with("simpy_bank.py", &["simpy"]) else { return };
    folder.write("slow.py", SLOW);
    record(&folder, "--stall-after 3s -- python3 slow.py", 0).assert_healthy();
}

#[test]
fn mujoco_shows_the_controllers_one_slow_step() {
    sample("mujoco_pendulum.py", &["mujoco"]);
}

#[test]
fn episodes_in_a_pool_follow_one_another_and_nobody_dies() {
    let Some(folder) = folder_with("mujoco_pool.py", &["mujoco"]) else { return };
    let recorded = record(&folder, "-- python3 mujoco_pool.py", 0);
    assert_eq!((recorded.steps("ball"), &recorded.report["sim_ns"]), (30, &json!(300 * MS)));
    recorded.assert_healthy_but_for(&["Time started again"]);
}

#[test]
fn pyactr_shows_its_modules_and_their_movements() {
    let Some(recorded) = sample("pyactr_typist.py", &["pyactr"]) else { return };
    assert_eq!(recorded.lanes(), ["PROCEDURAL", "g", "manual"]);
    let presses = recorded
        .of_kind("event", "manual")
        .filter_map(|line| Some((line["name"].as_str()?.strip_prefix("KEY PRESSED: ")?, line["t"].as_i64()? / MS)));
    assert_eq!(presses.collect::<Vec<_>>(), [("C", 450), ("A", 950), ("T", 1450)]);
    assert_eq!(recorded.of_kind("phase", "manual").count(), 9);
}

#[test]
fn a_home_made_simulator_is_named_with_the_function_that_it_is_stuck_in() {
    let Some(folder) = folder_with("homemade_reactor.py", &[]) else { return };
    let recorded =
        record(&folder, "--step homemade_reactor:Reactor.step --stall-after 2s -- python3 homemade_reactor.py", 1);
    assert_truths("homemade_reactor.py", &recorded);
    recorded.assert_blames_in("stall", "Reactor", "wait_for_valve");
}

#[test]
fn step_follows_subclasses_instances_and_coroutines() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    let flags = "--step step_styles:Part.advance --step step_styles.py:log";
    let recorded = record(&folder, &format!("{flags} -- python3 step_styles.py"), 0);
    assert_says(
        &recorded.said,
        &["Part.advance adds up the argument `dt`", "log takes its time from the argument `now`"],
    );
    assert_eq!(["Pump", "Tank", "Tank #2", "log"].map(|lane| recorded.steps(lane)), [16; 4]);
    assert_eq!(recorded.report["sim_ns"], 4000 * MS);
    recorded.assert_blames("bottleneck", "Pump");
    recorded.assert_healthy();
}

//! The same libraries, used in other ways.

use serde_json::json;

use super::{Recorded, folder_with, port, record, record_unchanged};
use crate::support::*;

fn simpy(flags: &str, style: &str, code: i32) -> Option<Recorded> {
    let folder = folder_with("simpy_styles.py", &["simpy"])?;
    Some(record(&folder, &format!("{flags} -- python3 simpy_styles.py {style}"), code))
}

#[test]
fn replications_follow_one_another_on_the_same_lanes_and_the_session_says_so() {
    let Some(recorded) = simpy("", "replications", 0) else { return };
    assert_eq!((recorded.lanes(), recorded.steps("server")), (vec!["server", "source"], 27));
    assert_eq!(recorded.report["sim_ns"], 24_000 * MS);
    recorded.assert_blames("bottleneck", "server");
    recorded.assert_healthy_but_for(&["Time started again"]);
}

#[test]
fn a_script_that_drives_simpy_is_blamed_for_the_time_in_between() {
    for style in ["in_pieces", "event_by_event"] {
        let Some(recorded) = simpy("", style, 0) else { return };
        assert_eq!((recorded.steps("source"), recorded.steps("server")), (9, 9));
        recorded.assert_blames("bottleneck", "simpy_styles");
        recorded.assert_healthy();
    }
}

#[test]
fn a_simpy_process_inside_another_simulators_step_is_blamed_and_not_that_one() {
    let Some(recorded) = simpy("--step simpy_styles:Plant.step", "inside_a_step", 0) else { return };
    assert_eq!(finding(&recorded.report, "bottleneck")["who"], json!(["server"]));
    recorded.assert_healthy();
}

#[test]
fn a_livelock_is_ended_like_a_stall() {
    let Some(recorded) = simpy("--stall-after 2s", "livelock", 1) else { return };
    recorded.assert_blames("livelock", "poller");
    assert_says(&recorded.said, &["Simulated time has not moved", "poller never gets past 3 s"]);
}

#[test]
fn fmi_3_keeps_an_early_return_and_model_exchange_is_recorded_from_its_solver() {
    let Some(folder) = folder_with("fmpy_version3.py", &["fmpy"]) else { return };
    let recorded = record_unchanged(&folder, "", "python3 fmpy_version3.py");
    for lane in ["stepped", "euler", "cvode"] {
        let reached: Vec<i64> = recorded.of_kind("return", lane).map(|line| line["t"].as_i64().unwrap() / MS).collect();
        assert_eq!(reached, [500, 750, 1000, 1500, 2000], "{lane}");
    }
    recorded.assert_blames("bottleneck", "stepped");
    recorded.assert_healthy();
}

#[test]
fn threads_that_are_made_for_one_step_act_for_the_script() {
    const THREADED: &str = "
import threading, time
class Quick:
    def step(self, t): time.sleep(self.cost)
    cost = 0
class Slow(Quick):
    cost = 0.06
parts = [Quick(), Slow()]
for second in range(12):
    threads = [threading.Thread(target=part.step, args=[second]) for part in parts]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
";
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("threaded.py", THREADED);
    let recorded = record(&folder, "--step threaded:Quick.step -- python3 threaded.py", 0);
    assert_eq!(recorded.lanes(), ["Quick", "Slow", "threaded"]);
    recorded.assert_blames("bottleneck", "Slow");
}

#[test]
fn a_planner_that_steps_copies_of_the_physics_has_one_lane_for_them() {
    const PLANNER: &str = "
import copy, mujoco
model = mujoco.MjModel.from_xml_string('<mujoco model=\"arm\"><option timestep=\"0.01\"/></mujoco>')
data = mujoco.MjData(model)
for _ in range(150):
    mujoco.mj_step(model, data)
    mujoco.mj_step(model, copy.copy(data), nstep=10)
";
    let Some(folder) = folder_with("mujoco_pool.py", &["mujoco"]) else { return };
    folder.write("planner.py", PLANNER);
    let recorded = record(&folder, "-- python3 planner.py", 0);
    assert_eq!((recorded.lanes(), &recorded.report["sim_ns"]), (vec!["arm", "arm #2", "planner"], &json!(1600 * MS)));
    recorded.assert_healthy();
}

#[test]
fn of_two_traci_clients_the_slow_one_is_blamed_and_not_sumo() {
    let Some(folder) = folder_with("traci_clients.py", &["sumo", "traci"]) else { return };
    let recorded = record(&folder, &format!("-- python3 traci_clients.py two {}", port(160)), 0);
    assert_eq!((recorded.lanes(), recorded.steps("routing")), (vec!["routing", "signals"], 15));
    recorded.assert_blames("bottleneck", "routing");
    recorded.assert_healthy_but_for(&["SUMO has several clients"]);
}

#[test]
fn it_is_sumo_that_died_whichever_command_finds_it_gone() {
    let Some(folder) = folder_with("traci_clients.py", &["sumo", "traci"]) else { return };
    record(&folder, &format!("-- python3 traci_clients.py killed {}", port(161)), 1).assert_blames("died", "sumo");
}

#[test]
fn a_flag_that_keeps_the_probes_out_is_named() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    for (flags, flag) in [("-I", "-I"), ("-uS", "-S"), ("-B -E", "-E")] {
        let said = folder.run(&format!("record -- env python3 {flags} -c pass"), 0).1;
        assert_says(&said, &[&format!("Leave out {flag}.")]);
    }
}

#[test]
fn step_is_found_however_its_module_is_run() {
    const MODEL: &str = "
def tick(t): pass
for second in range(3): tick(second)
";
    const SPAWNING: &str = "
import multiprocessing
def tick(t): pass
def work():
    for second in range(3): tick(second)
if __name__ == '__main__':
    multiprocessing.get_context('spawn').Process(target=work).start()
";
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("model.py", MODEL);
    folder.write("importing.py", "import model");
    folder.write("spawning.py", SPAWNING);
    for (module, how) in [
        ("model", "model.py"),
        ("model", "-m model"),
        ("model", "importing.py"),
        ("model", "-m cProfile -o profile model.py"),
        ("spawning", "spawning.py"),
    ] {
        assert_eq!(record(&folder, &format!("--step {module}:tick -- python3 {how}"), 0).steps("tick"), 3, "{how}");
    }
}

#[test]
fn a_script_that_hangs_before_or_after_its_steps_is_named_with_its_function() {
    const HANGING: &str = "
import simpy, sys, threading
def load_data(): threading.Event().wait()
def ticker(env):
    while True: yield env.timeout(1)
env = simpy.Environment()
env.process(ticker(env))
if sys.argv[1] == 'after': env.run(5)
load_data()
";
    let Some(folder) = folder_with("simpy_styles.py", &["simpy"]) else { return };
    folder.write("hanging.py", HANGING);
    for when in ["before", "after"] {
        let recorded = record(&folder, &format!("--stall-after 3s -- python3 hanging.py {when}"), 1);
        recorded.assert_blames_in("stall", "hanging", "load_data");
    }
}

#[test]
fn mujocos_own_reset_of_an_unstable_model_is_a_jump() {
    const UNSTABLE: &str = "
import mujoco
model = mujoco.MjModel.from_xml_string(
    '<mujoco model=\"ball\"><worldbody><body><freejoint/><geom size=\"1\"/></body></worldbody></mujoco>')
data = mujoco.MjData(model)
for tick in range(40):
    if tick == 25: data.qvel[0] = 1e20
    mujoco.mj_step(model, data)
";
    let Some(folder) = folder_with("mujoco_pool.py", &["mujoco"]) else { return };
    folder.write("unstable.py", UNSTABLE);
    let recorded = record(&folder, "-- python3 unstable.py", 0);
    recorded.assert_blames("clock-jump", "ball");
    assert_says(finding(&recorded.report, "clock-jump")["text"].as_str().unwrap(), &["from 50 ms to 2 ms"]);
}

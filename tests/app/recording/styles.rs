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
        let launcher = if cfg!(windows) { "" } else { "env " };
        let said = folder.run(&format!("record -- {launcher}python3 {flags} -c pass"), 0).1;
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

#[test]
fn workers_that_idle_on_a_pipe_or_a_queue_wait_for_their_parent() {
    let Some(folder) = folder_with("mujoco_workers.py", &["mujoco"]) else { return };
    for how in ["pipes", "queues"] {
        let recorded = record(&folder, &format!("-- python3 mujoco_workers.py {how}"), 0);
        let parent = recorded.busy("mujoco_workers/parent");
        assert!(parent >= 17 * 100 * MS, "{:#}", recorded.report);
        for worker in ["mujoco_workers", "mujoco_workers #2", "mujoco_workers #3"] {
            assert!(recorded.busy(worker) < parent / 2, "{:#}", recorded.report);
        }
        recorded.assert_blames("bottleneck", "mujoco_workers/parent");
        recorded.assert_healthy();
    }
}

#[test]
fn a_mosaik_simulator_elsewhere_is_not_at_work_while_a_local_one_keeps_the_scheduler() {
    let Some(folder) = folder_with("mosaik_remote.py", &["mosaik"]) else { return };
    for sink in ["", "unreached"] {
        let recorded = record(&folder, &format!("-- python3 mosaik_remote.py slow-source {sink}"), 0);
        assert!(recorded.busy("Sink-0") < recorded.busy("Source-0") / 2, "{:#}", recorded.report);
        recorded.assert_blames("bottleneck", "Source-0");
        // Without lazy stepping, a source does not wait for its readers.
        assert_eq!((recorded.depends("Source-0"), recorded.depends("Sink-0")), (vec![], vec!["Source-0"]));
    }
}

#[test]
fn a_mosaik_simulator_elsewhere_is_held_and_delayed_in_its_own_process() {
    let Some(folder) = folder_with("mosaik_remote.py", &["mosaik"]) else { return };
    let flags = "--strict on --delay Sink-0=100ms --at 3s:snapshot --until 6s";
    let recorded = record(&folder, &format!("{flags} -- python3 mosaik_remote.py"), 0);
    assert_eq!(recorded.variable(0, "Sink-0", "self.outflow"), "20.0");
    assert!(recorded.busy("Sink-0") >= 6 * 150 * MS && recorded.steps("Sink-0") < 15, "{:#}", recorded.report);
}

#[test]
fn simpy_methods_of_one_name_in_different_classes_are_not_instances_of_each_other() {
    const NETWORK: &str = "
import simpy
class Port:
    def run(self, env): yield env.timeout(1)
class Wire:
    def run(self, env): yield env.timeout(1)
env = simpy.Environment()
for part in (Port(), Wire(), Port(), Wire()): env.process(part.run(env))
env.run()
";
    let Some(folder) = folder_with("simpy_bank.py", &["simpy"]) else { return };
    folder.write("network.py", NETWORK);
    assert_eq!(record(&folder, "-- python3 network.py", 0).lanes(), ["Wire.run", "Wire.run #2", "run", "run #2"]);
}

#[test]
fn an_fmu_that_is_made_anew_takes_up_its_lane() {
    const TRIALS: &str = "
import os
from fmpy_drivetrain import load
kept = []
for trial in range(3):
    os.mkdir(str(trial))
    kept.append(load(os.path.abspath(str(trial)), 'Engine', 0))
    for tick in range(4):
        kept[-1].doStep(tick, 1)
    kept[-1].terminate()
";
    let Some(folder) = folder_with("fmpy_drivetrain.py", &["fmpy", "pythonfmu"]) else { return };
    folder.write("trials.py", TRIALS);
    let recorded = record(&folder, "-- python3 trials.py", 0);
    assert_eq!((recorded.lanes(), recorded.steps("engine")), (vec!["engine", "trials"], 12));
    assert_eq!(recorded.report["sim_ns"], 12_000 * MS);
}

#[test]
fn sumos_time_is_its_own_after_a_target_that_has_passed() {
    let Some(folder) = folder_with("traci_clients.py", &["sumo", "traci"]) else { return };
    let recorded = record(&folder, &format!("-- python3 traci_clients.py past {}", port(162)), 0);
    assert_says(&recorded.said, &["SUMO is at 12.0"]);
    assert_eq!((recorded.lanes(), &recorded.report["sim_ns"]), (vec!["sumo 0", "traci_clients"], &json!(12_000 * MS)));
}

#[test]
fn pyactr_in_real_time_runs_until_its_end_and_can_be_stopped_before() {
    const BRIEF: &str = "
import pyactr
model = pyactr.ACTRModel()
pyactr.chunktype('task', 'phase')
model.goal.add(pyactr.makechunk(typename='task', phase='open'))
model.productionstring(name='close', string='=g>\\nisa task\\nphase open\\n==>\\n~g>')
model.simulation(realtime=True, gui=False, trace=False).run(4)
";
    let Some(folder) = folder_with("pyactr_typist.py", &["pyactr"]) else { return };
    let stopped = record(&folder, "--until 1s -- python3 pyactr_typist.py", 0);
    assert_eq!(stopped.report["sim_ns"], 950 * MS);
    folder.write("brief.py", BRIEF);
    let recorded = record(&folder, "--stall-after 3s -- python3 brief.py", 0);
    assert_eq!(recorded.report["sim_ns"], 4000 * MS);
    recorded.assert_healthy();
}

#[test]
fn a_value_is_described_without_its_own_code_and_without_a_copy() {
    const CHECKS: &str = "
import math, sys, tracemalloc, numpy
sys.path.insert(0, sys.argv[1])
sys.dont_write_bytecode = True
from clockscope_probes.core.values import describe

def spy(base):
    def tell(*_):
        raise SystemExit('its own code was run')
    names = '__float__ __abs__ __len__ __iter__ __getitem__ __repr__ __array_finalize__ __array__'.split()
    return type('Spy', (base,), dict.fromkeys(names, tell))
assert [describe(it) for it in (spy(float)(1.5), spy(int)(2), True, numpy.int8(3))] == [1.5, 2, 1, 3]
assert [describe(it) for it in (spy(list)([1]), [spy(object)()], {1, 2}, None)] == [None] * 4
assert describe([1.0, 2]) == describe(numpy.array([1, 2])) != describe([2.0, 1.0])
assert describe('été') == describe('été'.encode()) and describe({'a': [1]}) != describe({'a': [2]})
assert math.isnan(describe({'a': [1.0, math.nan]})) and describe(numpy.array([[1, -math.inf]])) == -math.inf
endless = []
endless.append(endless)
assert describe(endless) is None
for large in (bytes(10**8), 'x' * 10**8, numpy.zeros((4000, 4000)).T, [0.5] * 10**7):
    tracemalloc.start()
    assert describe(large) >> 32 >= 8 * 10**7 and tracemalloc.get_traced_memory()[1] < 10**6
    tracemalloc.stop()
";
    let Some(folder) = folder_with("simpy_bank.py", &["numpy"]) else { return };
    folder.write("checks.py", CHECKS);
    let mut python = std::process::Command::new("python3");
    let output = python.arg(folder.path("checks.py")).arg(project_file("app/recorder/probes/python")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

//! The kinds of fault that showed when other people's programs and bug reports were tried, each on a program of our own.

use serde_json::{Value, json};

use super::{Recorded, folder_with, record};
use crate::support::*;

fn folder(modules: &[&str]) -> Option<Folder> {
    folder_with("slips.py", modules).inspect(|folder| drop(folder.fetch("tests/programs/mistakes.py")))
}

#[track_caller]
fn assert_worded(report: &Value, kind: &str, words: &[&str]) {
    let found = finding(report, kind);
    assert_says(&format!("{} {}", found["title"].as_str().unwrap(), found["text"].as_str().unwrap()), words);
}

#[track_caller]
fn assert_lacks(report: &Value, kind: &str) {
    assert!(report["findings"].as_array().unwrap().iter().all(|it| it["kind"] != kind), "{:#}", report["findings"]);
}

/// The case has a finding of this kind with these words, and its twin has none. Gives the twin.
#[track_caller]
fn assert_named(module: &str, flags: &str, case: &str, kind: &str, words: &[&str]) -> Option<Recorded> {
    let folder = folder(&[module])?;
    let faulty = record(&folder, &format!("{flags} -- python3 slips.py {case}"), 0);
    assert_worded(&faulty.report, kind, words);
    assert_worded(&folder.json("report run.jsonl", 0), kind, words);
    let mended = record(&folder, &format!("{flags} -- python3 slips.py {case} mended"), 0);
    assert_lacks(&mended.report, kind);
    Some(mended)
}

fn report_of(log: &str) -> Value {
    let folder = Folder::new();
    folder.write("log.jsonl", log);
    let output = folder.command("report --json log.jsonl").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_timeout_that_is_not_yielded_is_named_by_its_line() {
    let source = std::fs::read_to_string(project_file("tests/programs/slips.py")).unwrap();
    let line = 1 + source.lines().position(|line| line.trim() == "env.timeout(5)").unwrap();
    assert_named("simpy", "", "dropped_timeout", "leak", &["kettle", &format!("slips.py:{line}"), "yield"]);
}

#[test]
fn the_probe_imports_no_module_inside_a_step() {
    let Some(folder) = folder(&["simpy"]) else { return };
    let program = "import sys, simpy
def user(env, desk):
    before = set(sys.modules)
    with desk.request() as turn:
        yield turn
        yield env.timeout(1)
    print(sorted(set(sys.modules) - before))
env = simpy.Environment()
env.process(user(env, simpy.Resource(env)))
env.run()
";
    folder.write("imports.py", program);
    assert_eq!(super::record_unchanged(&folder, "", "python3 imports.py").lanes(), ["user"]);
}

#[test]
fn resources_taken_in_opposite_orders_are_a_deadlock() {
    assert_named("simpy", "", "opposite_orders", "deadlock", &["work and work #2 wait for each other", "From 1 s"]);
}

#[test]
fn a_dispatcher_whose_jobs_release_its_slots_is_in_no_deadlock() {
    let Some(folder) = folder(&["simpy"]) else { return };
    for case in ["cut_off_in_the_first_job", "one_long_job"] {
        record(&folder, &format!("-- python3 slips.py {case}"), 0).assert_healthy();
    }
}

#[test]
fn a_queue_that_keeps_growing_is_told_from_what_replications_leave_over() {
    assert_named("simpy", "", "overload", "backlog", &["pump", "Of the 99", "50 still wait"]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_says_whether_it_had_an_end() {
    let Some(folder) = folder(&["simpy"]) else { return };
    let run = |case: &str| {
        super::hearing_ctrl_c(&folder, &format!("record -o run.clockscope -- python3 slips.py {case}"))
            .output()
            .unwrap();
        super::saved(&folder).report
    };
    assert_worded(&run("no_end"), "never-ends", &["no time to end at"]);
    assert_lacks(&run("no_end mended"), "never-ends");
}

#[test]
fn timers_with_jitter_have_no_end_unless_a_stop_is_due() {
    let log = |stop: u32| {
        let mut text = "{\"ev\":\"start\",\"has\":[\"endings\",\"queues\"]}\n".to_owned();
        text += &format!("{{\"ev\":\"schedule\",\"who\":\"hub\",\"name\":\"last\",\"t\":0,\"stamp_s\":{stop}}}\n");
        for beat in 1..200_i64 {
            let time = beat * 1_000_000_000 + beat * beat % 17 * 1_000_000;
            text += &format!("{{\"ev\":\"event\",\"who\":\"hub\",\"name\":\"hello\",\"t\":{time}}}\n");
        }
        report_of(&text)
    };
    assert_worded(&log(10), "never-ends", &["had run by 10 s", "hello"]);
    assert_lacks(&log(220), "never-ends");
}

#[test]
fn mujocos_own_warnings_say_why_it_went_back_or_ignored_a_control() {
    assert_named("mujoco", "", "unstable", "clock-jump", &["spring goes back", "The simulation is unstable"]);
    assert_named("mujoco", "", "bad_control", "library-error", &["spring", "CTRL"]);
}

#[test]
fn a_script_that_should_pace_itself_does_not_or_sleeps_too_long() {
    assert_named("mujoco", "--speed 1", "unpaced", "off-pace", &["Nothing holds the run to real time"]);
    assert_named("mujoco", "--speed 1", "sleeps_a_whole_step", "off-pace", &["slips sleeps", "every 100 ms"]);
}

#[test]
fn simulate_fmu_gives_variables_by_name_and_a_discarded_step() {
    let Some(mended) = assert_named("pythonfmu", "", "discarded_step", "library-error", &["Kiln", "discard"]) else {
        return;
    };
    assert_eq!(mended.report["connections"][0]["name"], "Kiln.y");
}

#[test]
fn an_input_that_sums_publications_reads_each_and_no_recorded_federate_is_a_stranger() {
    let Some(folder) = folder(&["helics"]) else { return };
    // Each core has its federate's name, and the values also go to an endpoint.
    let run = record(&folder, "-- python3 slips.py merged_input", 0);
    run.assert_healthy();
    for name in ["east/watts", "south/watts"] {
        let row = run.report["connections"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        assert_eq!((&row["to"], &row["sent"], &row["read"]), (&"meter".into(), &10.into(), &10.into()), "{row}");
    }
}

#[test]
fn a_reader_that_leaves_early_is_not_told_to_shorten_its_step() {
    assert_named("helics", "", "leaves_early", "stale-message", &["weir leaves at 4 s, and river goes on to 30 s"]);
}

#[test]
fn a_grant_that_has_overflowed_is_the_end_of_time() {
    let Some(folder) = folder(&["helics"]) else { return };
    let run = record(&folder, "-- python3 slips.py asks_for_nearly_the_end", 0);
    assert_says(&run.said, &["True False"]);
    run.assert_healthy();
    assert_eq!(run.report["sim_ns"], 180_000_000_000_i64);
}

#[test]
fn a_federate_that_asks_on_after_the_end_of_time_is_a_livelock() {
    let Some(folder) = folder(&["helics"]) else { return };
    let run = record(&folder, "--stall-after 1s -- python3 slips.py asks_after_the_end", 1);
    for report in [&run.report, &folder.json("report run.jsonl", 0)] {
        assert_worded(report, "livelock", &["listener goes on asking after the end of time", "After 4 s"]);
    }
    assert_eq!(run.lanes(), ["listener"]);
    record(&folder, "-- python3 slips.py asks_after_the_end mended", 0).assert_healthy();
}

#[test]
#[cfg(target_os = "linux")]
fn time_between_steps_is_named_by_its_function() {
    let Some(folder) = folder(&["simpy"]) else { return };
    let run = record(&folder, "-- python3 slips.py slow_callback", 0);
    for report in [&run.report, &folder.json("report run.jsonl", 0)] {
        assert_worded(report, "bottleneck", &["of the time between steps is in", "redraw (slips.py:"]);
    }
    folder.run("export run.clockscope -o flame.svg --flame", 0);
    assert_says(&folder.read("flame.svg"), &["between steps", "redraw"]);

    let mended = record(&folder, "-- python3 slips.py slow_callback mended", 0);
    assert!(!mended.report.to_string().contains("between steps"), "{:#}", mended.report);
}

#[test]
fn sumo_is_not_given_the_idleness_or_the_stack_of_the_script_that_waits_for_it() {
    let Some(folder) = folder_with("traci_signals.py", &["traci", "sumo"]) else { return };
    const STRIDE: &str = "import runpy, traci
step = traci.simulationStep
traci.simulationStep = lambda: step(traci.simulation.getTime() + 5000)
runpy.run_path('traci_signals.py', run_name='__main__')
";
    folder.write("stride.py", STRIDE);
    let run = record(&folder, "-- python3 stride.py", 0);
    let sumo = run.report["participants"].as_array().unwrap().iter().find(|it| it["name"] == "sumo").unwrap();
    assert!(sumo["steps"]["median_ns"].as_i64().unwrap() > MS, "its steps are too short to be measured");
    let is_measured = |line: &&Value| line["who"] == "sumo" && (line["ev"] == "cpu" || line["ev"] == "sample");
    assert_eq!(run.lines.iter().find(is_measured), None);
}

#[test]
fn a_script_dies_at_the_time_that_its_calls_had_reached() {
    let folder = Folder::new();
    folder.write("oven.py", "def step(t, dt): pass\nfor second in range(7): step(second, 1)\nraise OSError\n");
    let run = record(&folder, "--step oven:step -- python3 oven.py", 1);
    let death = run.lines.iter().find(|line| line["flags"] == json!(["failed"])).unwrap();
    assert_eq!([&death["t"], &finding(&run.report, "died")["at_ns"]], [7_000 * MS; 2]);
}

#[test]
fn an_exit_from_a_handler_shows_the_exception_that_was_handled() {
    let Some(folder) = folder(&["simpy"]) else { return };
    let run = record(&folder, "-- python3 slips.py exits_in_a_handler", 3);
    assert_worded(&run.report, "died", &["valve died at 2 s", "it raised OverflowError", "exited with status 3"]);
    assert_says(finding(&run.report, "died")["stack"].as_str().unwrap(), &["too much pressure"]);
}

fn line(fields: Value) -> String {
    format!("{fields}\n")
}

#[test]
fn each_of_the_librarys_warnings_is_told_of_the_lane_that_got_it() {
    let warned = |first: usize, who: &str, note: &str| {
        line(json!({"ev": "grant", "who": who, "t": 0, "n": first}))
            + &line(json!({"ev": "complaint", "who": who, "name": "warning", "note": note, "n": first + 1}))
    };
    let report = report_of(&(warned(0, "mill", "too soon") + &warned(2, "oven", "too late")));
    assert_worded(&report, "library-error", &["a warning for mill", "It also said “too late” for oven."]);
}

#[test]
fn a_run_in_which_everyone_waits_says_what_they_wait_for() {
    let stalled = |wanted: Value, more: String| {
        let mut text = line(json!({"ev": "start", "has": ["endings"]}));
        for who in ["mill", "oven"] {
            text += &line(json!({"ev": "request", "who": who, "t_s": 5, "wall": 0}));
        }
        for (wall, who) in [(10, "mill"), (20, "oven")] {
            text += &line(json!({"ev": "grant", "who": who, "t_s": 5, "wall": wall}));
            text += &line(json!({"ev": "request", "who": who, "t": wanted, "wall": wall + 5}));
        }
        report_of(&(text + &more + &line(json!({"ev": "end", "outcome": "stalled", "wall_s": 9}))))
    };
    assert_worded(&stalled(Value::Null, String::new()), "stall", &["mill and oven wait for each other at 5 s"]);
    let joins = line(json!({"ev": "request", "who": "van", "t": 0, "wall": 30}));
    assert_worded(&stalled(json!(6e9 as i64), joins), "stall", &["stops as van joins", "after 5 s"]);
}

#[test]
fn a_step_that_is_a_librarys_is_named_by_the_librarys_function() {
    let stack = "<module>\tstudy.py\t1\nrun\t/env/site-packages/flock/model.py\t9\nsteer\t/env/site-packages/flock/bird.py\t30\n\
                 norm\t/env/site-packages/numpy/linalg.py\t7";
    let mut text = String::new();
    for step in 0..20 {
        let wall = step * 10_000_000;
        text += &line(json!({"ev": "call", "who": "Flock", "from": "study", "t_s": step + 1, "wall": wall}));
        text +=
            &line(json!({"ev": "sample", "who": "Flock", "text": stack, "takes": 9_000_000, "wall": wall + 9_000_000}));
        text += &line(json!({"ev": "return", "who": "Flock", "t_s": step + 1, "wall": wall + 9_900_000}));
    }
    assert_worded(&report_of(&text), "bottleneck", &["in steer", "calls of norm"]);
}

#[test]
fn a_script_that_never_steps_sumo_is_told_so() {
    let Some(folder) = folder_with("traci_signals.py", &["traci", "sumo"]) else { return };
    const SKIP: &str = "import runpy, traci\ntraci.simulationStep = lambda: None\nrunpy.run_path('traci_signals.py', run_name='__main__')\n";
    folder.write("idle.py", SKIP);
    assert_worded(&record(&folder, "-- python3 idle.py", 0).report, "round-trips", &["never calls for a step"]);
}

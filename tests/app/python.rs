//! The real Python client, against the real binary.

use std::process::Command;

use serde_json::json;

use crate::support::*;

fn python(folder: &Folder, arguments: &[&str]) -> Running {
    let mut command = Command::new(if cfg!(windows) { "python" } else { "python3" });
    command.arg("-B").args(arguments).current_dir(folder.path("")).env("PYTHONPATH", project_file("assets/python"));
    Running::start(&mut command)
}

fn demo(name: &str, flags: &str) -> serde_json::Value {
    let folder = Folder::new();
    folder.fetch(&format!("assets/python/demos/{name}.ron"));
    let mut server = Server::start_in(folder, &format!("{name}.ron {flags}"));
    let script = project_file(&format!("assets/python/demos/{name}.py"));
    assert_eq!(python(&server.folder, &[&script, &server.address]).exit_code(), Some(0));
    server.finish(0)
}

#[test]
fn the_slow_actuator_makes_the_model_drift_unless_it_is_strict() {
    assert_eq!(finding(&demo("slow_actuator", ""), "drift")["who"], json!(["model", "keyboard"]));
    let model = demo("slow_actuator", "--strict on")["participants"][0].take();
    assert_eq!((&model["extensions"], &model["events"]), (&json!(0), &json!(29)));
}

#[test]
#[ignore = "needs SimPy"]
fn the_simpy_model_meets_its_scenarios_expectations() {
    assert_eq!(demo("simpy_workshop", "")["passed"], true);
}

#[test]
fn one_killed_in_mid_run_is_named_and_the_other_goes_on() {
    const STEPPER: &str = "
import sys, time
from clockscope import MS, Client
with Client(sys.argv[2], sys.argv[1]) as clock:
    while clock.now < 100 * MS:
        clock.wait_for(10 * MS)
        if sys.argv[2] == 'victim' and clock.now == 30 * MS:
            open('at-work', 'w').close()
            time.sleep(600)
";
    let mut server = Server::start("--wait-for survivor,victim");
    let [mut survivor, mut victim] =
        ["survivor", "victim"].map(|name| python(&server.folder, &["-c", STEPPER, &server.address, name]));
    eventually("the victim is at work", || server.folder.path("at-work").exists());
    victim.kill();
    assert_eq!(survivor.exit_code(), Some(0));
    let report = server.finish(0);
    assert_eq!((&report["sim_ns"], &finding(&report, "died")["who"]), (&json!(100 * MS), &json!(["victim"])));
    assert_says(finding(&report, "died")["text"].as_str().unwrap(), &["30 ms"]);
}

#[test]
fn the_client_speaks_all_of_the_wire_and_explains_mistakes() {
    const TOUR: &str = "
import sys, unittest
from clockscope import MS, Client, ClockError, Message
check = unittest.TestCase()
with Client('model', sys.argv[1]) as clock:
    check.assertRaisesRegex(ClockError, 'in use', Client, 'model', sys.argv[1])
    check.assertRaisesRegex(TypeError, r'seconds\\(0.05\\)', clock.wait_until, 0.05)
    clock.send('echo', 'ping')
    assert clock.wait_until(900 * MS, wake=True) == [Message('echo', 'pong', 0, None)] and clock.now == 0
    assert clock.sync('echo') == []
    clock.extend('look', 50 * MS)
    clock.wait_for_change()
    clock.phase('look', start=0, planned=0)
    clock.event('saw')
    assert clock.now == 50 * MS
";
    let echo = r#"(participants: [(name: "echo", on: {"ping": [Send(to: "model", message: "pong")]}), (name: "model", remote: true)])"#;
    let mut server = Server::with_scenario(echo, "");
    assert_eq!(python(&server.folder, &["-c", TOUR, &server.address]).exit_code(), Some(0));
    assert_eq!(server.finish(0)["participants"][1]["drift_ns"], 50 * MS);
}

#[test]
fn the_passive_trace_opens_with_its_grants_and_its_crash() {
    const TRACED: &str = "
from clockscope import Trace, seconds
try:
    with Trace('sumo.jsonl', 'sumo') as trace:
        for tick in range(1, 6):
            with trace.step(seconds(tick / 10)) as step:
                step.granted += 1
            trace.event('moved')
        with trace.step(seconds(9)):
            raise KeyError
except KeyError:
    pass
";
    let folder = Folder::new();
    assert_eq!(python(&folder, &["-c", TRACED]).exit_code(), Some(0));
    let report = folder.json("report sumo.jsonl", 0);
    let sumo = &report["participants"][0];
    assert_eq!(json!([report["sim_ns"], sumo["grants"], sumo["events"]]), json!([500 * MS + 1, 6, 5]));
    assert_says(finding(&report, "died")["text"].as_str().unwrap(), &["KeyError"]);
}

#[test]
fn a_traced_call_blames_whoever_works_inside_it() {
    const TRACED: &str = "
import time
from clockscope import Trace, seconds
with Trace('run.jsonl', 'script') as trace:
    for tick in range(1, 21):
        with trace.call('solver', seconds(tick / 10)):
            time.sleep(0.03)
";
    let folder = Folder::new();
    assert_eq!(python(&folder, &["-c", TRACED]).exit_code(), Some(0));
    let report = folder.json("report run.jsonl", 0);
    assert_eq!((&report["sim_ns"], &finding(&report, "bottleneck")["who"]), (&json!(2000 * MS), &json!(["solver"])));
}

use std::time::Duration;

use clockscope_analysis::Breakpoint;
use clockscope_trace::time::SimTime;

use super::*;
use crate::recording::gate::{Driven, request};

const EVENTS: [(&str, &str, [i64; 5]); 2] =
    [("node 0", "Source::Send", [10, 20, 30, 40, 50]), ("node 1", "Router::Receive", [12, 22, 32, 42, 52])];

/// It is built once, since that takes longer than all these tests.
fn relay() -> Option<(Folder, String)> {
    static BUILT: std::sync::OnceLock<Option<Vec<u8>>> = std::sync::OnceLock::new();
    let folder = Folder::new();
    let program = BUILT.get_or_init(|| {
        build(
            &folder,
            "g++ and libns3-dev",
            "g++ -std=c++17 $PROGRAMS/compiled/ns3_relay.cc -lns3-core -pthread -o built",
        )?;
        std::fs::read(folder.path("built")).ok()
    });
    // A file that this process has open for writing could be inherited by another test's child, and be busy.
    std::fs::write(folder.path("bytes"), program.as_ref()?).unwrap();
    build(&folder, "install", "install bytes relay")?;
    Some((folder, "./relay".to_owned()))
}

#[track_caller]
fn assert_has_the_events(run: &Recorded) {
    for (node, callback, times) in EVENTS {
        assert_eq!(run.named("event", node), times.map(|time| (callback, time)));
    }
}

#[test]
fn events_have_their_callback_their_cause_and_their_wall_time() {
    let Some((folder, relay)) = relay() else { return };
    let run = record_unchanged(&folder, "", &relay);
    assert_eq!(run.lanes(), ["no node", "node 0", "node 1"]);
    assert_has_the_events(&run);
    assert_eq!(run.named("event", "no node"), [("lambda 1 in Simulate", 5)]);
    assert_eq!(run.named("cancel", "no node"), [("TimeOut", 5)]);
    for (received, sent) in run.of_kind("event", "node 1").zip(run.of_kind("event", "node 0")) {
        assert_eq!(run.cause_of(run.cause_of(received)), sent);
    }
    assert!(run.spans("node 1", "grant", "request").iter().all(|length| *length >= 99));
    run.assert_blames("bottleneck", "node 1");
    assert_says(finding(&run.report, "bottleneck")["text"].as_str().unwrap(), &["Router::Receive"]);
    run.assert_healthy_but_for(&["Of the wall time in events, by callback: Router::Receive "]);
}

#[test]
fn another_resolution_an_exception_and_a_shell_change_nothing() {
    let Some((folder, relay)) = relay() else { return };
    folder.write("run.sh", "./relay");
    for command in [format!("{relay} ms"), format!("{relay} throw"), "sh run.sh".to_owned()] {
        assert_has_the_events(&record_unchanged(&folder, "", &command));
    }
}

#[test]
fn a_second_run_follows_the_first_and_a_forked_one_has_lanes_of_its_own() {
    let Some((folder, relay)) = relay() else { return };
    let twice = record_unchanged(&folder, "", &format!("{relay} twice"));
    assert_eq!(twice.times("grant", "node 0"), [10, 20, 30, 40, 50, 62, 72, 82, 92, 102]);
    let forked = record_unchanged(&folder, "", &format!("{relay} fork"));
    assert_eq!([forked.steps("node 1"), forked.steps("node 1 #2")], [5, 5]);
}

#[test]
fn in_real_time_it_lags_takes_outside_events_and_may_sleep() {
    let Some((folder, relay)) = relay() else { return };
    let run = record(&folder, &format!("--stall-after 1500ms -- {relay} realtime"), 0);
    assert_has_the_events(&run);
    assert_eq!(run.report["outcome"], "finished");
    let packet = run.of_kind("event", "node 2").next().unwrap();
    assert_eq!((&packet["name"], &packet["flags"]), (&"Packet".into(), &serde_json::json!(["real", "external"])));
    run.assert_blames("lag", "node 1");
}

#[test]
fn it_is_held_at_the_gate() {
    let Some((folder, relay)) = relay() else { return };
    let strict = record_unchanged(&folder, "--strict on", &relay);
    assert_has_the_events(&strict);
    // 52 ms at this speed are over a second, of which the events' own work is half.
    let paced = record_unchanged(&folder, "--clock realtime --speed 0.04", &relay);
    assert_has_the_events(&paced);
    let walls: Vec<i64> = paced.of_kind("grant", "node 0").map(|grant| milliseconds(&grant["wall"])).collect();
    assert!(walls[4] >= 1_100, "{walls:?}");
    assert!(paced.lines.iter().any(|line| line["ev"] == "hold"));
}

#[test]
fn its_nodes_stand_beside_python_lanes() {
    let Some((folder, _)) = relay().filter(|_| folder_with("simpy_bank.py", &["simpy"]).is_some()) else { return };
    folder.fetch("tests/programs/simpy_bank.py");
    folder.write("both.sh", "./relay & PYTHONPATH=lib python3 simpy_bank.py; wait");
    folder.run("record -o run.clockscope -- sh both.sh", 0);
    let run = saved(&folder);
    assert_has_the_events(&run);
    assert!(run.lanes().iter().any(|lane| lane.starts_with("customer")), "{:?}", run.lanes());
}

#[test]
fn the_node_in_whose_event_it_aborts_has_died() {
    let Some((folder, relay)) = relay() else { return };
    folder.command(&format!("record -o run.clockscope -- {relay} abort")).output().unwrap();
    let run = saved(&folder);
    run.assert_blames("died", "node 3");
    assert_says(finding(&run.report, "died")["stack"].as_str().unwrap(), &["In the event"]);
    assert_eq!(run.times("grant", "node 1"), [12, 22]);
}

#[test]
fn an_event_that_hangs_is_named_with_its_node() {
    let Some((folder, relay)) = relay() else { return };
    let run = record(&folder, &format!("--stall-after 1s -- {relay} hang"), 1);
    run.assert_blames("stall", "node 3");
    assert_says(finding(&run.report, "stall")["stack"].as_str().unwrap(), &["In the event Radio::Poll"]);
    assert!(run.report["wall_ns"].as_i64().unwrap() > 1_000 * MS, "the hang is part of the run");
}

#[test]
fn an_event_that_waits_for_a_federation_is_not_at_work_meanwhile() {
    let folder = Folder::new();
    let compile =
        format!("{SITE}; g++ -std=c++17 $PROGRAMS/compiled/ns3_federate.cc -lns3-core {WITH_HELICS} -o federate");
    let Some(()) = build(&folder, "g++, libns3-dev, and Python with helics", &compile) else { return };
    let run = record_unchanged(&folder, "", "./federate");
    assert_eq!(run.named("event", "node 0"), [0, 1000, 2000].map(|time| ("KeepUp", time)));
    assert_eq!(run.times("grant", "network"), [0, 1000, 2000, 3000]);
    for request in run.of_kind("request", "network") {
        let count =
            |kind| run.of_kind(kind, "node 0").filter(|line| line["n"].as_u64() < request["n"].as_u64()).count();
        assert_eq!(count("call"), count("return"));
    }
}

#[test]
fn its_real_clock_stands_still_in_a_pause_that_is_past_the_hard_limit() {
    let Some((folder, relay)) = relay() else { return };
    let mut request = request(&folder, &format!("{relay} hard"), &[]);
    request.gate.breakpoints = vec![Breakpoint::Time(SimTime(10 * MS))];
    let (ending, rest) = Driven::start(&request).pause_for(Duration::from_secs(3));
    assert_eq!(ending.origin.recording.unwrap().exit, Some(0), "{}", ending.printed[1]);
    assert!(rest > Duration::from_secs(1), "it hurried to catch up, in {rest:?}");
}

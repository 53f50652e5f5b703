//! HELICS. Each test has loopback ports of its own.

use serde_json::{Value, json};

use super::{Recorded, folder_with, port, record, record_unchanged, take_turn};
use crate::support::*;

/// Checks who depends on whom, against what the same federation's profile is tested with.
fn federation(case: &str, port: u16, code: i32) -> Option<Recorded> {
    let folder = folder_with("federation.py", &["helics"])?;
    let _turn = take_turn();
    let command = format!("python3 federation.py {case} --give-up 0 --port {port}");
    let recorded = record(&folder, &format!("--stall-after 4s -- {command}"), code);
    let truths = std::fs::read_to_string(project_file("tests/samples/helics/expected.json")).unwrap();
    let reads = serde_json::from_str::<Value>(&truths).unwrap()[format!("{case}.txt")]["reads"].take();
    assert_eq!(recorded.lanes().len(), reads.as_object().unwrap().len());
    for (lane, sources) in reads.as_object().unwrap().iter().filter(|_| case != "never-enters") {
        assert_eq!(json!(recorded.depends(lane)), *sources, "{lane}");
    }
    std::net::TcpListener::bind(("127.0.0.1", port)).expect("the broker has gone");
    Some(recorded)
}

#[test]
fn a_slow_subscriber_is_the_bottleneck_and_its_values_are_traced() {
    let Some(recorded) = federation("slow-sink", port(0), 0) else { return };
    recorded.assert_blames("bottleneck", "logger");
    recorded.assert_healthy();
    assert_eq!(["plant", "control", "logger"].map(|lane| recorded.steps(lane)), [31; 3]);
    assert_eq!(recorded.of_kind("request", "plant").last().unwrap()["t"], 30_000 * MS);
    let read = recorded.of_kind("read", "control").last().unwrap();
    assert_eq!(json!([read["from"], read["sent"], read["t"]]), json!(["plant", 29_000 * MS, 30_000 * MS]));
}

#[test]
fn a_real_time_sleep_is_nobodys_work() {
    let Some(recorded) = federation("realtime", port(20), 0) else { return };
    assert_eq!(finding(&recorded.report, "bottleneck")["who"], json!([]));
    assert_eq!(recorded.of_kind("pace", "rig").count(), 1);
    recorded.assert_healthy();
}

#[test]
fn a_hung_federate_is_named_with_its_function() {
    federation("hang", port(40), 1).inspect(|it| it.assert_blames_in("stall", "solver", "wait_for_licence"));
}

#[test]
fn a_federate_that_never_starts_is_named_with_its_function() {
    federation("never-enters", port(60), 1).inspect(|it| it.assert_blames_in("stall", "network", "load_network_model"));
}

#[test]
fn a_federate_that_waits_for_a_command_holds_the_clock() {
    federation("deadlock", port(80), 1).inspect(|it| it.assert_blames_in("stall", "generator", "wait_for_dispatch"));
}

#[test]
fn a_crashed_federate_died_with_its_status() {
    let Some(recorded) = federation("crash", port(100), 1) else { return };
    recorded.assert_blames_in("died", "battery", "abort_solver");
    assert_says(finding(&recorded.report, "died")["text"].as_str().unwrap(), &["status 3"]);
}

#[test]
fn when_a_launcher_kills_everyone_only_the_one_that_hung_died() {
    let Some(folder) = folder_with("federation.py", &["helics"]) else { return };
    let _turn = take_turn();
    let recorded = record(&folder, &format!("-- python3 federation.py hang --give-up 4 --port {}", port(180)), 1);
    recorded.assert_blames_in("died", "solver", "wait_for_licence");
}

#[test]
fn federates_in_threads_use_the_class_api_and_send_messages() {
    let Some(folder) = folder_with("helics_threads.py", &["helics"]) else { return };
    let recorded = record_unchanged(&folder, "", "python3 helics_threads.py");
    assert_eq!(["meter", "billing"].map(|lane| recorded.steps(lane)), [13; 2]);
    let paired = recorded.of_kind("recv", "billing").filter(|line| line["from"] == "meter" && line["cause"].is_u64());
    assert_eq!(paired.count(), 12);
    recorded.assert_blames("bottleneck", "billing");
    recorded.assert_healthy();
}

#[test]
fn compiled_federates_are_in_the_same_trace_as_a_python_one() {
    let Some(folder) = folder_with("helics_compiled.py", &["helics"]) else { return };
    let _turn = take_turn();
    let recorded = record(&folder, &format!("-- python3 helics_compiled.py {}", port(120)), 0);
    assert!(!recorded.said.contains("PROFILING"), "{}", recorded.said);
    assert_eq!(recorded.lanes(), ["doubler", "player", "recorder"]);
    assert_eq!(["doubler", "player"].map(|lane| recorded.steps(lane)), [11; 2]);
    assert_eq!(recorded.of_kind("grant", "recorder").last().unwrap()["t"], 10_000 * MS);
    recorded.assert_blames("bottleneck", "doubler");
    recorded.assert_healthy();
}

#[test]
fn a_compiled_federate_that_cannot_be_reached_is_spoken_of() {
    let Some(folder) = folder_with("helics_compiled.py", &["helics"]) else { return };
    let _turn = take_turn();
    let recorded =
        record(&folder, &format!("-- python3 helics_compiled.py {} --coreinitstring=--federates=1", port(200)), 0);
    assert_eq!(recorded.lanes(), ["doubler"]);
    recorded.assert_healthy_but_for(&["The federate that has `load` was not recorded"]);
}

#[test]
fn helics_run_is_followed_into_each_federate() {
    let Some(folder) = folder_with("helics_runner.py", &["helics", "click"]) else { return };
    let _turn = take_turn();
    let broker = port(140);
    let federates = [
        ("broker", format!("helics_broker -f2 --local_interface=127.0.0.1 --port={broker}")),
        ("battery", format!("python3 helics_runner.py battery charger {broker} {}", broker + 2)),
        ("charger", format!("python3 helics_runner.py charger battery {broker} {}", broker + 4)),
    ];
    let federates = federates.map(|(name, exec)| json!({"name": name, "exec": exec, "directory": "."}));
    folder.write("federation.json", json!({"name": "cars", "federates": federates}).to_string());
    let recorded = record(&folder, "-- helics run --path federation.json", 0);
    assert_eq!((recorded.lanes(), recorded.depends("charger")), (vec!["battery", "charger"], vec!["battery"]));
    recorded.assert_blames("bottleneck", "battery");
    recorded.assert_healthy();
}

/// One of the cases of `helics_styles.py`.
fn style(flags: &str, case: &str, code: i32) -> Option<Recorded> {
    let folder = folder_with("helics_styles.py", &["helics"])?;
    Some(record(&folder, &format!("{flags} -- python3 helics_styles.py {case}"), code))
}

#[test]
fn under_global_time_everyone_depends_on_everyone() {
    let Some(recorded) = style("", "global_time", 0) else { return };
    assert_eq!(
        ["source", "reader", "loner"].map(|lane| recorded.depends(lane)),
        [["loner", "reader"], ["loner", "source"], ["reader", "source"]]
    );
}

#[test]
fn an_input_has_its_source_whoever_links_it() {
    let Some(recorded) = style("", "linked", 0) else { return };
    for reader in ["by_broker", "by_publisher", "by_alias"] {
        assert_eq!(recorded.depends(reader), ["source"]);
        let read = recorded.of_kind("read", reader).last().unwrap();
        assert_eq!(json!([read["name"], read["from"], read["sent"]]), json!(["level", "source", 7000 * MS]));
    }
    recorded.assert_healthy();
}

#[test]
fn work_during_an_asynchronous_request_is_work() {
    let Some(recorded) = style("", "working_ahead", 0) else { return };
    assert!(recorded.busy("solver") >= 8 * 150 * MS, "{:#}", recorded.report);
    assert_eq!(recorded.steps("solver"), 9);
    style("--stall-after 3s", "hanging_ahead", 1).unwrap().assert_blames_in("stall", "solver", "crunch");
}

#[test]
fn a_message_that_overtakes_another_is_paired_with_its_own_sending() {
    let Some(recorded) = style("", "overtaking", 0) else { return };
    let seconds = |line: &Value| line["t"].as_i64().unwrap() / (1000 * MS);
    let sent_at =
        |read: &Value| recorded.of_kind("send", "sender").find(|sent| sent["n"] == read["cause"]).map(seconds);
    let in_order_read: Vec<_> = recorded.of_kind("recv", "receiver").map(sent_at).collect();
    assert_eq!(in_order_read, [2, 4, 3, 1].map(Some));
}

#[test]
fn a_federate_that_initializes_iteratively_waits_for_a_late_one() {
    style("--stall-after 3s", "late_to_initialize", 1).inspect(|it| it.assert_blames_in("stall", "late", "late"));
}

#[test]
fn a_federate_dies_on_its_own_lane_in_a_thread_and_after_leaving() {
    let Some(recorded) = style("", "dying_in_a_thread", 0) else { return };
    recorded.assert_blames_in("died", "valve", "valve");
    let recorded = style("", "dying_after_leaving", 1).unwrap();
    recorded.assert_blames_in("died", "tank", "dying_after_leaving");
    assert_eq!(recorded.lanes(), ["tank"]);
}

#[test]
fn a_callback_federate_has_steps_and_keeps_its_own_callbacks() {
    let Some(folder) = folder_with("helics_styles.py", &["helics"]) else { return };
    let recorded = record(&folder, "-- python3 helics_styles.py called_back", 0);
    assert_says(&recorded.said, &["updated at 0.0", "updated at 8.0"]);
    assert_eq!((recorded.lanes(), recorded.steps("slow")), (vec!["quick", "slow"], 9));
    assert!(recorded.busy("slow") >= 9 * 150 * MS, "{:#}", recorded.report);
}

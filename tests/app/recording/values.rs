//! What flowed in real programs: connections, the findings that they give, and the first value that differs.

use clockscope::record::Order;
use clockscope_analysis::Breakpoint;
use serde_json::Value;

use super::gate::{Driven, request};
use super::{Recorded, folder_with, record};
use crate::support::*;

/// A busy machine makes steps slow, so those findings may be true.
fn faults(run: &Recorded) -> Vec<&Value> {
    let findings = run.report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] != "note" && it["kind"] != "slow-step").collect()
}

/// The case has just this fault, and its twin none. Gives the twin, if Python has the modules.
#[track_caller]
fn assert_found(modules: &[&str], case: &str, kind: &str, who: &str, words: &[&str]) -> Option<Recorded> {
    let folder = folder_with("mistakes.py", modules)?;
    let faulty = record(&folder, &format!("-- python3 mistakes.py {case}"), 0);
    let [fault] = faults(&faulty)[..] else { panic!("{case}: {:#}", faulty.report["findings"]) };
    assert_eq!((&fault["kind"], &fault["who"][0]), (&kind.into(), &who.into()), "{fault:#}");
    assert_says(&format!("{} {}", fault["title"].as_str().unwrap(), fault["text"].as_str().unwrap()), words);
    // An export has all that the finding rests on.
    assert_eq!(folder.json("report run.jsonl", 0)["findings"], faulty.report["findings"]);
    let mended = record(&folder, &format!("-- python3 mistakes.py {case} mended"), 0);
    assert_eq!(faults(&mended), Vec::<&Value>::new(), "{case}");
    Some(mended)
}

#[track_caller]
fn counts(run: &Recorded, name: &str) -> [Option<i64>; 5] {
    let found = run.report["connections"].as_array().unwrap().iter().find(|it| it["name"] == name);
    let found = found.unwrap_or_else(|| panic!("no {name} in {:#}", run.report["connections"]));
    ["sent", "read", "overwritten", "lost", "median_age_ns"].map(|field| found[field].as_i64())
}

#[test]
fn a_mistyped_subscription_gets_the_nearest_name() {
    let Some(mended) = assert_found(&["helics"], "mistyped_key", "unconnected", "roof", &["sun/wats", "is sun/watts"])
    else {
        return;
    };
    // Each is read one step later, and so the last one never.
    assert_eq!(counts(&mended, "sun/watts"), [40, 39, 0, 1, 2_000_000_000].map(Some));
}

#[test]
fn messages_to_no_endpoint_are_counted() {
    assert_found(&["helics"], "mistyped_address", "unconnected", "smoke", &["4 messages", "sirne/in", "is siren/in"]);
}

#[test]
fn messages_that_wait_for_the_end_of_time_are_stale() {
    assert_found(&["helics"], "never_woken", "stale-message", "siren", &["4 messages", "uninterruptible"]);
}

#[test]
fn a_lane_that_starts_its_step_afresh_at_each_wake_is_told_what_wakes_it() {
    let Some(mended) = assert_found(&["helics"], "woken_early", "not-as-asked", "roof", &["sun/watts", "16 s"]) else {
        return;
    };
    assert_eq!(counts(&mended, "sun/watts")[..4], [40, 5, 34, 1].map(Some));
}

#[test]
fn a_nan_is_traced_to_where_it_first_appears() {
    let words = ["filter.m.y", "7 s", "reached sum"];
    let Some(mended) = assert_found(&["mosaik"], "not_a_number", "bad-value", "filter", &words) else { return };
    assert_eq!(counts(&mended, "source.m.y"), [12, 12, 0, 0, 0].map(Some));
}

#[test]
fn an_input_that_is_set_after_the_step_is_a_step_late() {
    assert_found(
        &["fmpy", "pythonfmu"],
        "input_set_late",
        "stale-message",
        "mistakes",
        &["motor.u", "pedal.y", "250 ms"],
    );
}

#[test]
fn summed_steps_that_make_a_solver_stumble_are_irregular() {
    assert_found(&["fmpy", "pythonfmu"], "summed_time", "irregular", "mistakes", &["engine.y", "floating point"]);
}

#[test]
fn what_goes_to_a_process_that_is_gone_is_a_leak_and_a_queue_is_not() {
    let words = ["without releasing", "5 requests"];
    let Some(mended) = assert_found(&["simpy"], "never_released", "leak", "patient", &words) else { return };
    let [claims] = &mended.report["connections"].as_array().unwrap()[..] else { panic!("{:#}", mended.report) };
    assert_eq!([&claims["name"], &claims["from"], &claims["carries"]], ["bed.request", "patient", "claims"]);
    assert_eq!(counts(&mended, "bed.request"), [6, 4, 0, 2, 30_000 * MS].map(Some));
    assert_found(&["simpy"], "request_left_in_queue", "leak", "caller", &["request at 5 s", "granted at 9 s"]);
    assert_found(&["simpy"], "get_left_in_queue", "leak", "reader", &["5 items", "17 s"]);
}

#[test]
fn diff_replay_and_hunt_name_the_first_value_that_differs() {
    let Some(folder) = folder_with("mistakes.py", &["mosaik"]) else { return };
    const COMMAND: &str = "-- python3 mistakes.py unseeded";
    for session in ["a", "b"] {
        folder.run(&format!("record -o {session}.clockscope {COMMAND}"), 0);
    }
    let difference = &folder.json("diff a.clockscope b.clockscope", 1)["difference"];
    assert_eq!((&difference["who"], &difference["sim_ns"]), (&"filter".into(), &4_000_000_000_i64.into()));
    assert_says(difference["text"].as_str().unwrap(), &["filter.m.y as 9.000", "in A, but 9.000"]);
    assert_eq!(folder.json("diff a.clockscope b.clockscope --tolerance 1e-6", 0)["same"], true);
    for (command, verdict) in [("replay a.clockscope", "same"), ("hunt", "verdict")] {
        let found: Value = serde_json::from_str(&folder.run(&format!("{command} --json {COMMAND}"), 1).0).unwrap();
        assert!(found[verdict] == false || found[verdict] == "varies", "{found:#}");
        assert_eq!((&found["who"], &found["at_ns"]), (&"filter".into(), &4_000_000_000_i64.into()));
        assert_says(found["text"].as_str().unwrap(), &["filter.m.y as 9.000"]);
    }
}

#[test]
fn no_values_leaves_out_the_data_of_probes_and_of_json_lines_and_keeps_the_connections() {
    let Some(folder) = folder_with("mistakes.py", &["mosaik"]) else { return };
    folder.write(
        "both.sh",
        r#"echo '{"ev":"value","who":"till","name":"takings","t":0,"data":98765.5}' >> "$CLOCKSCOPE_TRACE"
           echo '{"ev":"send","who":"till","name":"card","t":0,"data":"4111-1111"}' >> "$CLOCKSCOPE_TRACE"
           python3 mistakes.py unseeded mended"#,
    );
    let data =
        |run: &Recorded| run.lines.iter().filter(|line| !line["data"].is_null() || !line["fields"].is_null()).count();
    assert!(data(&record(&folder, "-- sh both.sh", 0)) >= 26);
    let bare = record(&folder, "--no-values -- sh both.sh", 0);
    assert_eq!(data(&bare), 0);
    assert_eq!(counts(&bare, "source.m.y"), [12, 12, 0, 0, 0].map(Some));
}

#[test]
fn a_breakpoint_on_a_value_holds_the_step_that_follows_it() {
    let Some(folder) = folder_with("mistakes.py", &["mosaik"]) else { return };
    let mut request = request(&folder, "python3 mistakes.py not_a_number", &[]);
    request.gate.breakpoints.push(Breakpoint::Value("filter.m.y is bad".parse().unwrap()));
    let mut run = Driven::start(&request);
    run.until(|run| run.status.paused.is_some() && run.status.held.iter().any(|held| held.who == "sum"));
    assert_says(run.status.paused.as_deref().unwrap(), &["7 s", "filter.m.y is bad"]);
    let held = run.status.held.iter().find(|held| held.who == "sum").unwrap();
    assert_eq!(held.time.0, 7_000 * MS);
    run.order(Order::Breakpoints(Vec::new())).order(Order::Continue).ending();
}

#[cfg(unix)]
#[test]
fn a_difference_that_comes_of_the_order_at_one_instant_gives_both_orders() {
    let Some(folder) = folder_with("mistakes.py", &["simpy"]) else { return };
    record(&folder, "-- env ORDER=forward python3 mistakes.py started_in_any_order", 0);
    let replay = "replay run.clockscope --json -- env ORDER=back python3 mistakes.py started_in_any_order";
    let found: Value = serde_json::from_str(&folder.run(replay, 1).0).unwrap();
    assert_says(found["text"].as_str().unwrap(), &["bread and cake in the recording, but cake and bread in this run"]);
}

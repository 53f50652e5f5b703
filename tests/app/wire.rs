//! Well-behaved programs, over real sockets.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;

use serde_json::{Value, json};

use crate::support::*;

/// Plays one participant's steps, and returns the times that it was granted and whether it was left waiting.
fn play(server: &Server, cast: &[Value], name: &str, mut client: Client) -> BTreeMap<String, (Vec<i64>, bool)> {
    let steps = cast.iter().find(|one| one["name"] == name).unwrap()["steps"].as_array().unwrap();
    std::thread::scope(|scope| {
        let (mut grants, mut started) = (Vec::new(), Vec::new());
        let mut ending = None;
        for step in steps {
            match step.as_str() {
                Some("silent") => ending = Some(false),
                Some("settle") => wait_until_others_are_blocked(server, name),
                Some(join) if join.starts_with("join:") => {
                    let mut late = server.join(&join[5..]);
                    late.granted();
                    started.push(scope.spawn(move || play(server, cast, &join[5..], late)));
                }
                wait => {
                    client.say(json!({"op": "wait", "t": step.as_i64(), "change": wait.is_some()}));
                    match client.hear()["t"].as_i64() {
                        Some(time) => grants.push(time),
                        None => ending = Some(true),
                    }
                }
            }
            if ending.is_some() {
                break;
            }
        }
        match ending {
            None => client.leave(),
            Some(_) => drop(client.0.skip_until(0)),
        }
        let others = started.into_iter().flat_map(|late| late.join().unwrap());
        others.chain([(name.to_owned(), (grants, ending == Some(true)))]).collect()
    })
}

/// The trace on disk lags, so it counts only once it shows this participant as the sole holder.
fn wait_until_others_are_blocked(server: &Server, name: &str) {
    std::thread::sleep(std::time::Duration::from_millis(450));
    eventually("the others are blocked", || {
        let mut holders = BTreeSet::new();
        for line in server.folder.read("run.jsonl").lines().filter_map(|line| serde_json::from_str::<Value>(line).ok())
        {
            match (line["ev"].as_str().unwrap(), line["who"].as_str()) {
                ("grant", Some(who)) => drop(holders.insert(who.to_owned())),
                ("request" | "leave", Some(who)) => drop(holders.remove(who)),
                _ => {}
            }
        }
        holders.into_iter().eq([name])
    });
}

#[test]
fn every_commonreality_case() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../recorded/commonreality/cases.json")).unwrap();
    assert_eq!(cases.len(), 28);
    for case in &cases {
        let cast = case["participants"].as_array().unwrap();
        let names: Vec<&str> =
            cast.iter().filter(|one| one["late"] == false).map(|one| one["name"].as_str().unwrap()).collect();
        let clock = case["owner"].as_str().map_or("fast".to_owned(), |owner| format!("owned:{owner}"));
        let falls_silent = case.to_string().contains("\"silent\"]");
        let patience = if falls_silent { "--stall-after 2s" } else { "" };
        let mut server = Server::start(&format!("--wait-for {} --clock {clock} {patience}", names.join(",")));
        let played: BTreeMap<String, (Vec<i64>, bool)> = std::thread::scope(|scope| {
            let server = &server;
            let start = |name| {
                scope.spawn(move || {
                    let [client] = server.gather([name]);
                    play(server, cast, name, client)
                })
            };
            let threads: Vec<_> = names.iter().copied().map(start).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        server.finish(i32::from(falls_silent));
        let advances: Vec<Value> = server.records("advance").iter().map(|line| line["t"].clone()).collect();
        let grants: BTreeMap<_, _> = played.iter().map(|(name, (grants, _))| (name, grants)).collect();
        let waiting: Vec<_> = played.iter().filter(|(_, (_, waits))| *waits).map(|(name, _)| name).collect();
        let expected = json!([case["advances"], case["grants"], case["left_waiting"]]);
        assert_eq!(json!([advances, grants, waiting]), expected, "{}", case["name"]);
    }
}

#[test]
fn messages_come_with_the_next_grant_or_a_sync_or_wake_their_reader() {
    let mut server = Server::start("--wait-for arm,eye");
    let [mut arm, mut eye] = server.gather(["arm", "eye"]);
    eye.say(json!({"op": "sync", "with": "arm"}));
    arm.say(json!({"op": "send", "to": "eye", "name": "reach", "data": [1, {"two": 2.5}]}));
    arm.say(json!({"op": "wait", "t": 900, "wake": true}));
    let letter = json!({"from": "arm", "name": "reach", "sent": 0, "data": [1, {"two": 2.5}]});
    assert_eq!(eye.hear(), json!({"op": "synced", "inbox": [letter]}));
    eye.ask_for(50);
    assert_eq!(eye.granted(), 50);
    eye.say(json!({"op": "send", "to": "arm", "name": "seen"}));
    let letter = json!({"from": "eye", "name": "seen", "sent": 50, "data": null});
    assert_eq!(arm.hear(), json!({"op": "grant", "t": 50, "inbox": [letter]}));
    arm.leave();
    eye.leave();
    assert_eq!(server.finish(0)["outcome"], "finished");
}

const PRESSER: &str = r#"(until: "400ms", participants: [
    (name: "model", cost: "1ms", on: {"done": [], "refused": []},
     start: [Move(to: "keyboard", features: ["punch"], execution: "100ms", then: "done", rejected: "refused")]),
    (name: "keyboard", remote: true),
])"#;

#[test]
fn a_strict_model_waits_for_a_real_actuator_which_may_reject() {
    let mut server = Server::with_scenario(PRESSER, "--strict on");
    let mut keyboard = Client::connect(&server.address);
    keyboard.say(json!({"op": "join", "v": 1, "name": "keyboard", "answers": true}));
    let ask = loop {
        match keyboard.hear() {
            grant if grant["op"] == "grant" => keyboard.say(json!({"op": "wait"})),
            other => break other,
        }
    };
    assert_eq!(
        json!([ask["op"], ask["from"], ask["phase"], ask["features"]]),
        json!(["ask", "model", "preparation", ["punch"]])
    );
    std::thread::sleep(std::time::Duration::from_millis(30));
    keyboard.say(json!({"op": "answer", "id": ask["id"], "accept": false}));
    assert_eq!(keyboard.hear(), json!({"op": "end", "outcome": "finished"}));
    let report = server.finish(0);
    assert_eq!(report["participants"][0]["extensions"], 0);
    finding(&report, "rejected");
}

#[test]
fn a_real_owner_drives_a_scripted_follower() {
    let follower = r#"(participants: [(name: "model", start: [Schedule("step", "30ms")], on: {"step": []})])"#;
    let mut server = Server::with_scenario(follower, "--clock owned:stage");
    let [mut stage] = server.gather(["stage"]);
    stage.ask_for(100 * MS);
    assert_eq!(stage.granted(), 100 * MS);
    stage.leave();
    assert_eq!(finding(&server.finish(0), "late-follower")["who"], json!(["model", "stage"]));
    assert_eq!(server.records("event")[0]["t"], 100 * MS);
}

#[test]
fn in_real_time_no_grant_comes_before_its_time() {
    let mut server = Server::start("--clock realtime --until 60ms");
    let [mut arm] = server.gather(["arm"]);
    for time in [20 * MS, 60 * MS] {
        arm.ask_for(time);
        assert_eq!(arm.granted(), time);
    }
    arm.ask_for(61 * MS);
    assert_eq!(arm.hear(), json!({"op": "end", "outcome": "finished"}));
    server.finish(0);
    assert!(server.records("grant").iter().all(|grant| grant["wall"].as_i64() >= grant["t"].as_i64()));
}

#[test]
fn a_real_model_reports_its_own_drift_and_a_name_that_left_may_return() {
    let mut server = Server::start("--wait-for model,keeper");
    let [mut model, mut keeper] = server.gather(["model", "keeper"]);
    model.say(json!({"op": "note", "ev": "extend", "name": "preparation", "by": 50 * MS}));
    [&mut model, &mut keeper].into_iter().for_each(|client| client.ask_for(50 * MS));
    assert_eq!([model.granted(), keeper.granted()], [50 * MS; 2]);
    model.say(json!({"op": "note", "ev": "phase", "name": "preparation", "start": 0, "planned": 0}));
    model.leave();
    let mut again = server.join("model");
    assert_eq!(again.granted(), 50 * MS);
    again.leave();
    keeper.leave();
    assert_eq!(server.finish(0)["participants"][0]["drift_ns"], 50 * MS);
}

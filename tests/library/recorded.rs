//! What real CommonReality and ns-3 did, and the faults that users of other simulators reported.

use std::collections::{BTreeMap, VecDeque};

use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Delivery, Engine, Input, RemoteOp, Setup};
use clockscope_trace::time::SimTime;
use serde_json::{Value, json};

use crate::support::*;

fn cases(file: &str) -> Value {
    serde_json::from_str(&read(file)).unwrap()
}

#[test]
fn every_ns3_case() {
    let cases = cases("tests/recorded/ns3/cases.json");
    assert_eq!(cases.as_array().unwrap().len(), 44);
    for case in cases.as_array().unwrap() {
        let run = run(case["scenario"].as_str().unwrap(), &[]);
        assert_eq!(json!(run.report().outcome), case["outcome"], "{}", case["name"]);
        let ours: Vec<_> = events(&run, "node").into_iter().filter(|(name, _)| name != "stop").collect();
        let theirs: Vec<(String, i64)> = serde_json::from_value(case["events"].clone()).unwrap();
        let is_close = |(ours, theirs): (&(String, i64), &(String, i64))| {
            ours.0 == theirs.0 && (0..=case["tolerance_ns"].as_i64().unwrap()).contains(&(theirs.1 - ours.1))
        };
        assert!(ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_close), "{}: {ours:?}", case["name"]);
    }
}

fn say(engine: &mut Engine, who: &str, op: RemoteOp) {
    engine.apply(engine.wall(), Input::Remote(who.to_owned(), op)).unwrap();
}

#[test]
fn every_commonreality_case() {
    let cases = cases("tests/recorded/commonreality/cases.json");
    assert_eq!(cases.as_array().unwrap().len(), 28);
    for case in cases.as_array().unwrap() {
        let cast = case["participants"].as_array().unwrap();
        let name = |participant: &Value| participant["name"].as_str().unwrap().to_owned();
        let mut scripts: BTreeMap<String, VecDeque<Value>> =
            cast.iter().map(|one| (name(one), one["steps"].as_array().unwrap().clone().into())).collect();
        let guests: Vec<String> = cast.iter().filter(|one| one["late"] == false).map(name).collect();
        let changes =
            case["owner"].as_str().map(|owner| format!("clock=owned:{owner}").parse().unwrap()).into_iter().collect();
        let (mut engine, run) =
            begin(Scenario::EMPTY, &Setup { listening: true, guests: guests.clone(), changes, ..Setup::default() });
        guests.iter().for_each(|who| say(&mut engine, who, RemoteOp::Join { answers: false }));

        let mut grants: BTreeMap<String, Vec<i64>> = BTreeMap::new();
        let (mut ready, mut settling, mut waiting) = (VecDeque::new(), VecDeque::new(), Vec::new());
        loop {
            while engine.step() {}
            for (lane, delivery) in engine.take_deliveries() {
                let (who, Delivery::Grant { time, .. }) = (engine.names().lane(lane).to_owned(), delivery) else {
                    panic!()
                };
                grants.entry(who.clone()).and_modify(|times| times.push(time.0)).or_default();
                waiting.retain(|other| *other != who);
                ready.push_back(who);
            }
            let Some(who) = ready.pop_front().or_else(|| settling.pop_front()) else { break };
            let step = scripts.get_mut(&who).unwrap().pop_front();
            match step.as_ref().map(|step| step.as_str().ok_or(step.as_i64().map(SimTime))) {
                None => say(&mut engine, &who, RemoteOp::Leave),
                Some(Ok("silent")) => {}
                Some(Ok("settle")) => settling.push_back(who),
                Some(Ok(join)) if join.starts_with("join:") => {
                    say(&mut engine, &join[5..], RemoteOp::Join { answers: false });
                    ready.push_back(who);
                }
                Some(wait) => {
                    say(
                        &mut engine,
                        &who,
                        RemoteOp::Wait { time: wait.err().flatten(), change: wait.is_ok(), wake: false },
                    );
                    waiting.push(who);
                }
            }
        }
        waiting.sort();
        let ours = json!([advances(&finish(engine, run)), grants, waiting]);
        assert_eq!(ours, json!([case["advances"], case["grants"], case["left_waiting"]]), "{}", case["name"]);
    }
}

#[test]
fn every_field_report() {
    let cases = cases("tests/field/expected.json");
    assert_eq!(cases.as_object().unwrap().len(), 8);
    for (name, expected) in cases.as_object().unwrap() {
        let file = [format!("tests/field/{name}.ron"), format!("assets/examples/{name}.ron")]
            .into_iter()
            .find(|file| path(file).exists());
        let run = run(&read(&file.unwrap()), &[]);
        let report = json!(run.report());
        assert_eq!((&report["outcome"], &report["sim_ns"]), (&expected["outcome"], &expected["sim_ns"]), "{name}");
        for (who, first_events) in expected["first_events"].as_object().unwrap() {
            assert_eq!(json!(events(&run, who).iter().take(6).collect::<Vec<_>>()), *first_events, "{name}: {who}");
        }
        let findings = report["findings"].as_array().unwrap();
        match expected.get("finding") {
            Some(wanted) => assert_eq!(
                (&findings[0]["kind"], &findings[0]["who"][0]),
                (&wanted["kind"], &wanted["blames"]),
                "{name}: {findings:#?}"
            ),
            None => assert!(findings.iter().all(|finding| finding["severity"] == "note"), "{name}: {findings:#?}"),
        }
    }
}

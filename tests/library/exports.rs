use std::collections::BTreeMap;

use clockscope_analysis::Run;
use clockscope_formats::export::{JsonLines, write_chrome, write_csv};
use clockscope_trace::Axis;
use proptest::prelude::*;
use serde_json::Value;

use crate::generate::{self, Actions};
use crate::properties::{changes, run_with_changes};
use crate::support::*;

fn json_lines(run: &Run) -> String {
    let mut lines = JsonLines::new(Vec::new());
    run.trace.iter().for_each(|record| lines.write(&record, &run.trace.names).unwrap());
    String::from_utf8(lines.into_inner()).unwrap()
}

proptest! {
    #![proptest_config(generate::config(40))]

    #[test]
    fn json_lines_read_back_to_the_same_report(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes()) {
        let run = run_with_changes(&text, clock, &changes);
        let lines = json_lines(&run);
        let back = import(&lines.lines().rev().collect::<Vec<_>>().join("\n"));
        prop_assert_eq!(back.report(), run.report());
        prop_assert_eq!(json_lines(&back), lines);
    }

    #[test]
    fn chrome_slices_nest_and_flows_have_both_ends(text in generate::scenario(Actions::All), clock in generate::clock()) {
        let mut bytes = Vec::new();
        write_chrome(&run(&text, &[clock, "200ms:strict=on"]).trace, Axis::Wall, &mut bytes).unwrap();
        let trace: Value = serde_json::from_slice(&bytes).unwrap();
        let nanos = |micros: &Value| (micros.as_f64().unwrap() * 1e3).round() as i64;
        let (mut open_ends, mut balance) = (BTreeMap::<i64, Vec<i64>>::new(), BTreeMap::<i64, i32>::new());
        for event in trace["traceEvents"].as_array().unwrap() {
            match event["ph"].as_str().unwrap() {
                "X" => {
                    let (start, ends) = (nanos(&event["ts"]), open_ends.entry(event["tid"].as_i64().unwrap()).or_default());
                    ends.retain(|end| *end > start);
                    ends.push(start + nanos(&event["dur"]));
                    prop_assert!(ends.is_sorted_by(|outer, inner| outer >= inner) && event["args"]["position"].is_u64(), "{}", event);
                }
                "b" | "s" => *balance.entry(event["id"].as_i64().unwrap()).or_default() += 1,
                "e" | "f" => *balance.entry(event["id"].as_i64().unwrap()).or_default() -= 1,
                _ => {}
            }
        }
        prop_assert!(balance.iter().all(|(id, open)| *id > 0 && *open == 0));
    }
}

#[test]
fn imported_logs_read_back_too() {
    for name in ["killed-federate.txt", "echo-scheduler.log", "actr7-motor-high.txt"] {
        let run = import(&read(&format!("tests/samples/{name}")));
        assert_eq!(import(&json_lines(&run)).report(), run.report(), "{name}");
    }
}

#[test]
fn a_name_in_a_csv_is_never_a_formula() {
    let mut bytes = Vec::new();
    write_csv(
        &run(&scenario("", r#"(name: "=SUM(A1,2)", start: [ScheduleNow("@x")], on: {"@x": []})"#), &[]).trace,
        &mut bytes,
    )
    .unwrap();
    assert_says(&String::from_utf8(bytes).unwrap(), &["\"'=SUM(A1,2)\",event,'@x,"]);
}

use std::collections::BTreeMap;

use clockscope_analysis::Run;
use clockscope_formats::export::{write_chrome, write_csv, write_json_lines};
use clockscope_formats::{LogFile, read_log};
use clockscope_trace::Axis;
use proptest::prelude::*;
use serde_json::Value;

use crate::generate::{self, Actions};
use crate::logs::json_lines::EVERY_NEW_KIND;
use crate::logs::sample;
use crate::properties::{changes, run_with_changes};
use crate::support::*;

fn json_lines(run: &Run) -> String {
    let mut bytes = Vec::new();
    write_json_lines(&run.trace, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn csv(run: &Run) -> String {
    let mut bytes = Vec::new();
    write_csv(&run.trace, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn records_keep_their_causes_where_a_table_library_has_made_floats_or_texts_of_their_numbers() {
    let lines = json_lines(&run(&example("key-press"), &[]));
    for spelling in [|number: u64| Value::from(number as f64), |number: u64| Value::from(number.to_string())] {
        let respelt = |line: &str| {
            let mut line: BTreeMap<String, Value> = serde_json::from_str(line).unwrap();
            for key in ["n", "cause"] {
                line.entry(key.to_owned()).and_modify(|number| *number = spelling(number.as_u64().unwrap()));
            }
            serde_json::to_string(&line).unwrap() + "\n"
        };
        assert_eq!(json_lines(&import(&lines.lines().map(respelt).collect::<String>())), lines);
    }
}

proptest! {
    #![proptest_config(generate::config(40))]

    #[test]
    fn json_lines_read_back_to_the_same_report(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes()) {
        let run = run_with_changes(&text, clock, &changes);
        let lines = json_lines(&run);
        let back = import(&lines.lines().rev().collect::<Vec<_>>().join("\n"));
        prop_assert_eq!(back.report(), run.report());
        prop_assert_eq!(json_lines(&import(&csv(&run))), lines.clone());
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
    let names = [
        "killed-federate.txt",
        "echo-scheduler.log",
        "actr7-motor-high.txt",
        "helics/slow-init.txt",
        "faults/calendar-time-at-start.jsonl",
        "faults/clock-relayed-twice.jsonl",
    ];
    let bag = std::fs::read(path("tests/samples/ros2/wall-stamps.mcap")).unwrap();
    let bag = Run::of(read_log(LogFile::new(&bag[..], None)).unwrap());
    for run in names.map(|name| import(&sample(name))).into_iter().chain([import(EVERY_NEW_KIND), bag]) {
        for back in [import(&json_lines(&run)), import(&csv(&run))] {
            assert_eq!((back.report(), json_lines(&back)), (run.report(), json_lines(&run)));
        }
    }
}

#[test]
fn a_csv_reads_back_after_a_spreadsheet_has_changed_its_columns_and_numbers() {
    let saved = "\
Ev; Who; Remark; Record; Sim Ns; Wall Ns; Value; Cause;
start; ; mine; 0; 0; 0; 7; ;
request; pump; ; 1.0; 0; 0; 2E+09; ;
grant; pump; look; 2.0; 2E+09; 1.5E+06; 0; 1.0;
";
    let grouped = |mark| saved.replace("2E+09", "2_000_000_000").replace("1.5E+06", "1_500_000").replace('_', mark);
    for text in [saved.to_owned(), grouped("."), grouped("\u{202f}"), grouped(",").replace(';', "\t")] {
        let run = import(&text.replace("grant", "Grant"));
        let grant = run.trace.get(2);
        assert_eq!((run.trace.names.lane(grant.lane), run.trace.origin.unread.count), ("pump", 0));
        assert_eq!((grant.sim.0, grant.wall.0, grant.cause), (2000 * MS, 1_500_000, Some(1)));
    }
}

#[test]
fn in_a_csv_a_name_is_never_a_formula_and_no_time_is_an_empty_cell() {
    let csv = csv(&run(&scenario("", r#"(name: "=SUM(A1,2)", start: [ScheduleNow("@x")], on: {"@x": []})"#), &[]));
    assert_says(&csv, &["\"'=SUM(A1,2)\",event,'@x,", ",request,,,,"]);
}

#[test]
fn in_perfetto_a_phase_names_its_participant_and_a_call_is_a_slice() {
    let chrome = |run: Run| {
        let mut bytes = Vec::new();
        write_chrome(&run.trace, Axis::Wall, &mut bytes).unwrap();
        serde_json::from_slice::<Value>(&bytes).unwrap()["traceEvents"].as_array().unwrap().clone()
    };
    let bars = chrome(import(&sample("pyactr/typing.txt")));
    assert!(bars.iter().any(|event| event["ph"] == "b" && event["name"] == "manual: preparation"));
    let calls = chrome(import(EVERY_NEW_KIND));
    let lengths: Vec<_> =
        calls.iter().filter(|event| event["cat"] == "call").map(|event| event["dur"].clone()).collect();
    assert_eq!(lengths, [0.02, 0.01]);
}

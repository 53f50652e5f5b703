//! `what-if`, `--fail-on` and `--speed`, and the released JSON that must keep its shape.

use serde_json::{Value, json};

use crate::support::*;

fn share(answer: &Value) -> f64 {
    answer["predicted_ns"].as_f64().unwrap() / answer["wall_ns"].as_f64().unwrap()
}

#[test]
fn a_log_has_its_graph_run_again_and_a_scenario_its_engine() {
    let folder = Folder::new();
    folder.fetch("tests/samples/helics/tie.txt");
    let both = folder.json("what-if tie.txt --faster grid=2 --faster market=2", 0);
    assert!((share(&both) - 0.515).abs() < 0.01 && both["basis"] == "inferred", "{both}");
    assert!(share(&folder.json("what-if tie.txt --faster grid=inf", 0)) > 0.97);

    folder.write(
        "two.ron",
        r#"(until: "1s", participants: [(name: "a", cost: "2ms"), (name: "b", copies: 2, cost: "6ms")])"#,
    );
    folder.run("run two.ron --save two.clockscope", 0);
    for file in ["two.ron", "two.clockscope"] {
        let answer = folder.json(&format!("what-if {file} --faster b=inf"), 0);
        assert_eq!(
            (&answer["wall_ns"], &answer["predicted_ns"], &answer["basis"]),
            (&json!(6 * MS), &json!(2 * MS), &json!("engine"))
        );
    }
}

#[test]
fn with_no_speed_up_everyone_is_ranked() {
    let folder = Folder::new();
    folder.fetch("tests/samples/helics/off-path.txt");
    let (answer, report) = (folder.json("what-if off-path.txt", 0), folder.json("report off-path.txt", 0));
    let names: Vec<&Value> = answer["ranking"].as_array().unwrap().iter().map(|rank| &rank["name"]).collect();
    assert_eq!(names, ["power", "comms", "viewer"]);
    let power = report["participants"].as_array().unwrap().iter().find(|one| one["name"] == "power").unwrap();
    let gain = answer["wall_ns"].as_i64().unwrap() - answer["predicted_ns"].as_i64().unwrap();
    assert!(gain.abs_diff(power["gain_ns"].as_i64().unwrap()) < 1000);
}

#[test]
fn a_question_that_cannot_be_answered_is_refused_in_words() {
    let folder = Folder::new();
    folder.fetch("tests/samples/helics/tie.txt");
    folder.fetch("tests/samples/echo-scheduler.log");
    for (arguments, part) in [
        ("tie.txt --faster gird=2", "`grid`"),
        ("tie.txt --faster grid", "NAME=FACTOR"),
        ("tie.txt --faster grid=0", "`inf`"),
        ("tie.txt --faster grid=nan", "`inf`"),
        ("tie.txt --faster grid=2 --faster grid=3", "twice"),
        ("echo-scheduler.log", "cannot tell"),
    ] {
        assert_says(&folder.run(&format!("what-if {arguments}"), 2).1, &[part]);
    }
}

#[test]
fn fail_on_turns_a_finding_into_an_exit_status() {
    let folder = Folder::new();
    for sample in ["faults/rare-slow-step.jsonl", "faults/rare-slow-step-ok.jsonl", "helics/hang.txt"] {
        folder.fetch(&format!("tests/samples/{sample}"));
    }
    for (command, codes) in [
        ("report rare-slow-step-ok.jsonl", [0, 0, 0]),
        ("report rare-slow-step.jsonl", [0, 0, 1]),
        ("report hang.txt", [0, 1, 1]),
        ("run example:key-press", [0, 0, 1]),
    ] {
        for (flag, code) in ["", "--fail-on error", "--fail-on warning"].into_iter().zip(codes) {
            folder.run(&format!("{command} {flag}"), code);
        }
    }
}

#[test]
fn speed_states_that_a_log_was_meant_to_keep_to_real_time() {
    let folder = Folder::new();
    folder.fetch("tests/samples/helics/tie.txt");
    finding(&folder.json("report tie.txt --speed 50 --fail-on warning", 1), "lag");
    folder.run("run example:two-models --save two.clockscope", 0);
    assert_says(&folder.run("report two.clockscope --speed 2", 2).1, &["already recorded"]);
}

/// A log of steps in one thread, each lane with its cost in milliseconds.
fn steps_in_turn(lanes: &[(&str, i64)], steps: i64) -> String {
    let (mut text, mut wall) = (String::new(), 0);
    for step in 0..steps {
        for (who, cost) in lanes {
            text += &format!("{}\n", json!({"ev": "grant", "who": who, "t_s": step, "wall": wall}));
            wall += cost * MS;
            text += &format!("{}\n", json!({"ev": "request", "who": who, "t_s": step + 1, "wall": wall}));
        }
    }
    text
}

#[test]
fn a_name_is_all_its_instances() {
    let folder = Folder::new();
    let log = steps_in_turn(&[("oven", 4), ("oven #2", 4), ("oven #3", 4), ("clerk", 8)], 10);
    std::fs::write(folder.path("bakery.jsonl"), log).unwrap();
    assert_says(&folder.run("report bakery.jsonl", 0).0, &["oven is the bottleneck", "oven ×3"]);
    assert_eq!(folder.json("what-if bakery.jsonl --faster oven=2", 0)["predicted_ns"], 140 * MS);
    let first = folder.command("what-if bakery.jsonl --json").args(["--faster", "oven #1=2"]).output().unwrap();
    assert_says(&String::from_utf8(first.stdout).unwrap(), &["\"predicted_ns\": 180000000"]);
    let ranking = &folder.json("what-if bakery.jsonl", 0)["ranking"];
    assert_eq!(ranking[0], json!({"name": "oven", "instances": 3, "predicted_ns": 140 * MS, "free_ns": 80 * MS}));
}

#[test]
fn a_fault_in_any_run_of_a_log_meets_fail_on() {
    let folder = Folder::new();
    let healthy = steps_in_turn(&[("grid", 40), ("market", 10)], 10);
    let hang = [
        json!({"ev": "grant", "who": "market", "t_s": 10, "wall": 500 * MS}),
        json!({"ev": "grant", "who": "grid", "t_s": 10, "wall": 500 * MS}),
        json!({"ev": "request", "who": "grid", "t_s": 11, "wall": 545 * MS}),
    ];
    std::fs::write(folder.path("runs.jsonl"), format!("{healthy}{healthy}{}\n{}\n{}\n", hang[0], hang[1], hang[2]))
        .unwrap();
    assert_says(&folder.run("report runs.jsonl --run 1 --fail-on error", 0).0, &["in run 1 of 2"]);
    assert_says(&folder.run("report runs.jsonl --fail-on error", 1).1, &["Run 2 fails", "market never came back"]);
}

#[test]
fn a_function_is_named_made_quicker_and_drawn() {
    let folder = Folder::new();
    folder.fetch("tests/samples/sampled.jsonl");
    assert_says(&folder.run("report sampled.jsonl", 0).0, &["factor (grid.py:41)"]);
    assert_eq!(folder.json("what-if sampled.jsonl --faster grid:solve=3", 0)["predicted_ns"], 120 * MS);
    assert_says(&folder.run("what-if sampled.jsonl --faster grid:factr=2", 2).1, &["did you mean `factor`"]);
    assert_says(&folder.run("what-if sampled.jsonl --faster grd:factor=2", 2).1, &["did you mean `grid`"]);
    for (flags, has_viewer) in [("--flame", false), ("--flame all", true)] {
        // The second takes the place of the first, with no copy kept.
        assert_eq!(folder.run(&format!("export sampled.jsonl -o flame.svg {flags}"), 0).1, "");
        let svg = std::fs::read_to_string(folder.path("flame.svg")).unwrap();
        assert_says(&svg, &["factor (grid.py:41) (120,000 µs", "&lt;lambda&gt;"]);
        assert_eq!(svg.contains("view.py"), has_viewer);
    }
    assert_says(&folder.run("export example:key-press -o none.svg --flame", 2).1, &["no samples"]);
}

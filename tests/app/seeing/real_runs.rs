//! A real run in the window: where the time went, what if, statistics, and the tree of lanes.

use clockscope::ui::Command;
use clockscope_trace::time::Span;
use clockscope_trace::{Axis, Kind};
use egui::{Key, Modifiers, OutputCommand, vec2};

use super::drawn::{calling, taking_turns};
use crate::support::*;

/// `a` takes 10 ms a step and `b` 30 ms, but for one step of 900 ms at 70 ms.
fn window_on_turns(folder: &Folder) -> Window {
    let costs = (0..100).map(|round| [10 * MS, if round == 70 { 900 * MS } else { 30 * MS }]);
    let mut window = Window::open(folder.write("turns.jsonl", taking_turns(costs)));
    window.settle();
    window.click("Statistics");
    window
}

fn lanes(window: &Window) -> String {
    window.text().lines().filter_map(|line| line.strip_prefix("Lane ")).collect::<Vec<_>>().join(" ")
}

#[test]
fn where_the_time_went_and_the_slow_step_are_each_a_click_away() {
    let folder = Folder::new();
    let mut window = window_on_turns(&folder);
    window.click("Time");
    window.assert_shows(&["WHERE THE 4.87 s WENT", "b: 100, median 30 ms", "Start with b"]);
    window.click("900 ms at 70 ms");
    let (at, document) = (window.at_cursor(), window.document());
    assert_eq!((at.kind, at.sim.0, document.view.axis), (Kind::Grant, 70 * MS, Axis::Wall));
    assert!(document.viewport().span() < 4e9);
}

#[test]
fn a_slider_predicts_the_wall_time() {
    let mut window = Window::open(project_file("tests/samples/multirate.txt"));
    window.settle();
    let report = window.document().report().clone();
    let gain = report.participants.iter().find(|one| one.name == "physics").unwrap().gain_ns.unwrap();
    window.click("Where the time went");
    window.control("Speed of physics").focus();
    window.0.run_steps(2);
    (0..5).for_each(|_| window.press(Key::ArrowRight));
    let percent = (100.0 * gain as f64 / report.wall_ns.unwrap() as f64).round();
    window.wait_for(&format!("Saves {} ({percent}%)", Span(gain)));
    window.assert_shows(&["2×"]);
}

#[test]
fn instances_share_one_slider_and_one_part_of_the_wall_time() {
    let (folder, mut log, mut wall) = (Folder::new(), String::new(), 0);
    for step in 0..10 {
        for (who, cost) in [("oven", 4), ("oven #2", 4), ("oven #3", 4), ("clerk", 8)] {
            log += &format!("{}\n", serde_json::json!({"ev": "grant", "who": who, "t_s": step, "wall": wall}));
            wall += cost * MS;
            log += &format!("{}\n", serde_json::json!({"ev": "request", "who": who, "t_s": step + 1, "wall": wall}));
        }
    }
    std::fs::write(folder.path("bakery.jsonl"), log).unwrap();
    let mut window = Window::open(folder.path("bakery.jsonl"));
    window.settle();
    window.click("Where the time went");
    window.assert_shows(&["oven: 120 ms, 60%", "Start with oven"]);
    window.control("Speed of oven ×3").focus();
    window.0.run_steps(2);
    (0..5).for_each(|_| window.press(Key::ArrowRight));
    window.wait_for(&format!("Saves {} (30%)", Span(60 * MS)));
}

#[test]
fn a_slider_on_a_scenario_says_what_the_command_line_does() {
    let mut window = Window::finished("example:key-press");
    window.click("Time");
    window.control("Speed of model").focus();
    window.0.run_steps(2);
    (0..5).for_each(|_| window.press(Key::ArrowRight));
    let predicted =
        Folder::new().json("what-if example:key-press --faster model=2", 0)["predicted_ns"].as_i64().unwrap();
    window.wait_for(&format!("would take {} instead", Span(predicted)));
    window.assert_shows(&["The scenario was run again."]);
}

#[test]
fn a_hang_is_named_in_the_requests_and_offers_no_speed_up() {
    let mut window = Window::open(project_file("tests/samples/helics/hang.txt"));
    window.settle();
    window.assert_shows(&["solver: hung"]);
    window.click("Time");
    assert!(window.text().contains("WHERE THE") && !window.text().contains("WHAT IF"));
    window.click("Now");
    window.press(Key::Home);
    assert!(!window.text().contains("solver: hung"));
}

#[test]
fn of_several_at_work_the_requests_name_the_one_that_the_run_waits_for() {
    let mut window = Window::open(project_file("tests/samples/helics/slow-sink.txt"));
    window.settle();
    let trace = window.document().trace();
    let plant = trace.names.find_lane("plant").unwrap();
    let (grant, _) = trace.find(plant, 0..trace.len(), Kind::Grant).nth(15).unwrap();
    window.0.state_mut().apply(Command::GoTo(grant));
    window.click("Now");
    window.wait_for("The run waits for logger");
    window.assert_shows(&["plant: working"]);
}

#[test]
fn of_two_that_tie_neither_is_named_to_start_with() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("tie.jsonl", calling([[10 * MS, 10 * MS + 1000]; 50])));
    window.settle();
    window.click("Time");
    window.assert_shows(&["tie as the bottleneck", "one of them, twice as fast"]);
    assert!(!window.text().contains("Start with"));
}

#[test]
fn a_range_has_statistics_of_its_own() {
    let folder = Folder::new();
    let mut window = window_on_turns(&folder);
    window.click("Fit");
    let grants = window.positions_of(Kind::Grant);
    let [from, to] = [20, 60].map(|index| window.0.state().point_of(grants[index]).unwrap() - vec2(2.0, 0.0));
    window.point(Modifiers::SHIFT, &[from, from.lerp(to, 0.5), to]);
    window.assert_shows(&["20 ms simulated", "a: 20, median 10 ms"]);
    assert!(!window.text().contains("900 ms at 70 ms"));
    window.click("Fit the range");
    assert!(window.document().viewport().span() < 1e9);
    window.click("the whole run");
    window.assert_shows(&["a: 100, median"]);
}

#[test]
fn records_are_found_by_length_and_copied() {
    let folder = Folder::new();
    let mut window = window_on_turns(&folder);
    window.click("Records");
    window.type_into("Find", "> 20 ms");
    window.wait_for("100 found");
    window.type_into("Find", ">50ms");
    window.wait_for("[900 ms]");
    window.click("Copy ▼");
    window.control("The whole table: 1 row").click();
    let mut copied = None;
    while copied.is_none() {
        window.0.step();
        copied = window.0.output().platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        assert!(copied.is_some() || window.text().contains("The whole table"));
    }
    assert!(copied.as_ref().unwrap().ends_with("\t70 ms\t2.81 s\tb\tgrant\t[900 ms]  70 ms\n"), "{copied:?}");
}

#[test]
fn lanes_are_filtered_pinned_sorted_dragged_and_collapsed() {
    let folder = Folder::new();
    let scenario = r#"(until: "5ms", participants: [
        (name: "quick", cost: "1ms", every: {"e": "1ms"}, on: {"e": []}),
        (name: "n", copies: 2, cost: "2ms", every: {"e": "1ms"}, on: {"e": []}),
        (name: "slow", cost: "9ms", every: {"e": "1ms"}, on: {"e": []}),
    ])"#;
    let mut window = Window::finished(folder.write("tree.ron", scenario));
    let copies = lanes(&window).strip_prefix("quick ").unwrap().strip_suffix(" slow").unwrap().to_owned();
    window.click("Group n");
    assert_eq!(lanes(&window), "quick slow");
    window.choose(&["Group n", "Arrange the lanes", "Slowest step"]);
    assert_eq!(lanes(&window), format!("slow {copies} quick"));

    let [from, to] = ["Lane quick", "Lane slow"].map(|name| window.control(name).rect().center());
    window.point(Modifiers::NONE, &[from, from.lerp(to, 0.5), to]);
    assert_eq!(lanes(&window), format!("quick slow {copies}"));

    window.choose(&["Menu for slow", "Pin"]);
    window.type_into("Filter the lanes", "QUI");
    assert_eq!(lanes(&window), "slow quick");
}

#[test]
fn instances_fold_into_one_lane_which_opens() {
    let folder = Folder::new();
    let names = ["pump", "valve", "valve #2", "valve #3", "valve #4"];
    let steps = |who| {
        format!("{{\"ev\":\"grant\",\"who\":\"{who}\",\"t\":0}}\n{{\"ev\":\"request\",\"who\":\"{who}\",\"t\":9}}\n")
    };
    let mut window = Window::open(folder.write("valves.jsonl", names.map(steps).concat()));
    assert_eq!(lanes(&window), "pump");
    window.click("Group valve");
    assert_eq!(lanes(&window), names.join(" "));
}

use clockscope_core::Simulation;
use clockscope_trace::{Axis, Kind};
use egui::{Key, Modifiers};

use crate::support::*;

fn step(window: &mut Window, modifiers: Modifiers, key: Key) {
    window.press_with(modifiers, key);
    window.settle();
}

#[test]
fn a_scenario_opens_playing_and_pause_stops_the_worker() {
    let folder = Folder::new();
    let endless = folder
        .write("endless.ron", r#"(participants: [(name: "a", cost: "1ms", every: {"e": "1ms"}, on: {"e": []})])"#);
    let mut window = Window::start(endless, Default::default(), [1440.0, 860.0]);
    window.assert_shows(&["Click any mark"]);
    window.until("the run grows", |window| window.document().trace().len() > 20);
    window.choose(&["Playback speed", "Flat out", "Pause"]);
    window.settle();
    let paused_at = window.document().trace().len();
    window.0.run_steps(20);
    assert_eq!(window.document().trace().len(), paused_at);
    // It panics if the window keeps asking to be drawn.
    window.0.remove_cursor();
    window.0.run_steps(60);
    window.0.run();
    window.click("Play");
    window.until("it goes on", |window| window.document().trace().len() > paused_at);
}

#[test]
fn steps_go_both_ways_by_record_advance_lane_and_finding() {
    let mut window = Window::open("example:key-press");
    window.press(Key::Home);
    for expected in 1..=3 {
        window.click("Step");
        window.settle();
        assert_eq!(window.document().cursor(), expected);
    }
    window.click("Step back");
    assert_eq!(window.document().cursor(), 2);
    for expected in [50, 200] {
        window.click("Next advance");
        window.settle();
        assert_eq!((window.at_cursor().kind, window.at_cursor().sim.0), (Kind::Advance, expected * MS));
    }
    step(&mut window, Modifiers::SHIFT, Key::ArrowLeft);
    assert_eq!(window.at_cursor().sim.0, 50 * MS);
    window.click("Next finding");
    window.settle();
    let extension = window.at_cursor();
    assert_eq!((extension.kind, extension.sim.0), (Kind::Extend, 400 * MS));
    step(&mut window, Modifiers::ALT, Key::ArrowRight);
    assert!(window.at_cursor().lane == extension.lane && window.at_cursor() != extension);
    step(&mut window, Modifiers::SHIFT, Key::N);
    assert_eq!(window.at_cursor(), extension);
}

#[test]
fn stepping_pausing_and_pacing_change_no_record() {
    let mut window = Window::open("example:crowd");
    for (modifiers, key) in
        [(Modifiers::NONE, Key::ArrowRight), (Modifiers::SHIFT, Key::ArrowRight), (Modifiers::NONE, Key::N)]
    {
        step(&mut window, modifiers, key);
        window.press(Key::X);
        window.press(Key::Space);
        window.pause();
    }
    window.run_to_end();
    assert_eq!(
        *window.document().report(),
        Simulation::new(include_str!("../../../assets/examples/crowd.ron")).unwrap().run()
    );
}

#[test]
fn every_example_opens_from_the_menu_and_draws_on_each_axis_in_a_small_window() {
    let mut window = Window::start("example:two-models", Default::default(), [1024.0, 640.0]);
    for example in Folder::new().json("examples", 0).as_array().unwrap() {
        let title = example["title"].as_str().unwrap();
        window.choose(&["Examples", title]);
        window.until(title, |window| window.document().title() == title);
        window.run_to_end();
        let cursor = window.document().cursor();
        for (name, axis) in [("Steps", Axis::Steps), ("Wall", Axis::Wall), ("Simulated", Axis::Simulated)] {
            window.click(name);
            assert_eq!((window.document().view.axis, window.document().cursor()), (axis, cursor));
        }
        window.assert_shows(&["The run is over"]);
    }
}

#[test]
fn the_first_six_examples_say_what_is_wrong_unasked() {
    for (name, parts) in [
        ("key-press", &["350 ms", "keyboard"][..]),
        ("two-models", &["No fault found."]),
        ("startup-race", &["letter", "screen"]),
        ("schedule-now", &["behind"]),
        ("owned-clock", &["70 ms", "stage"]),
        ("hung-sensor", &["camera", "stalled"]),
    ] {
        Window::finished(format!("example:{name}")).assert_shows(parts);
    }
}

#[test]
fn a_command_interrupts_a_real_time_sleep() {
    let folder = Folder::new();
    let sleeper =
        r#"(clock: RealTime(), participants: [(name: "a", start: [Schedule("e", "86400s")], on: {"e": []})])"#;
    let mut window = Window::open(folder.write("sleeper.ron", sleeper));
    window.choose(&["Playback speed", "1×", "Play"]);
    window.until("it sleeps", |window| window.positions_of(Kind::Request).len() == 1);
    window.click("Fast");
    window.press(Key::Period);
    assert_eq!(window.document().speed(), 2.0);
    window.until("the change is made in mid-sleep", |window| window.document().settings().clock.to_string() == "fast");
    assert!(
        window.document().trace().get(*window.positions_of(Kind::Setting).last().unwrap()).wall.0 < 86_400_000 * MS
    );
}

#[test]
fn the_playhead_waits_for_a_run_that_cannot_keep_up_with_it() {
    let folder = Folder::new();
    let dense = r#"(participants: [(name: "a", every: {"e": "1us"}, on: {"e": []})])"#;
    let mut window = Window::open(folder.write("dense.ron", dense));
    window.choose(&["Playback speed", "1000×", "Play"]);
    window.until("the playhead is ahead", |window| window.document().head().is_some());
    window.press(Key::Period);
    let records = window.document().trace().len();
    window.until("more records come", |window| window.document().trace().len() > records);
    assert_eq!((window.document().speed(), window.document().head()), (f64::INFINITY, None));
}

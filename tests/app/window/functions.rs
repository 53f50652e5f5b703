//! The flame graph in the drawer.

use clockscope_trace::Kind;
use egui::Key;

use crate::support::*;

#[test]
fn the_flame_graph_shows_what_the_run_waited_for_and_zooms() {
    let mut window = Window::open(project_file("tests/samples/sampled.jsonl"));
    window.click("Functions");
    window.wait_for("Grid.solve: 75%");
    assert!(!window.text().contains("draw: "));
    window.click("all work");
    window.assert_shows(&["draw: 20%", "Grid.solve: 60%"]);
    window.click("factor: 40%");
    assert!(!window.text().contains("draw: "));
    window.click("Show all calls");
    window.assert_shows(&["draw: 20%"]);
}

#[test]
fn the_flame_graph_shows_the_selected_step_alone() {
    let mut window = Window::open(project_file("tests/samples/sampled.jsonl"));
    window.click("Functions");
    window.click("the selected step");
    let viewers_first = window.positions_of(Kind::Grant)[1];
    window.press(Key::Home);
    for _ in 0..viewers_first {
        window.press(Key::ArrowRight);
    }
    window.wait_for("draw: 100%");
    assert!(!window.text().contains("Grid.solve: "));
}

//! The flame graph in the drawer.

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

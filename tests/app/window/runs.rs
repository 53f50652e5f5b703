//! The Runs list, undo, and comparison.

use egui::{Key, Modifiers};

use crate::support::*;

fn names(window: &Window) -> Vec<String> {
    window.document().runs().iter().map(|run| run.name().to_owned()).collect()
}

/// Key-press run to its end, and a strict fork at its second extension, which has not run on.
fn forked() -> Window {
    let mut window = Window::finished("example:key-press");
    [Key::Home, Key::N, Key::N, Key::T].into_iter().for_each(|key| window.press(key));
    window.settle();
    window
}

#[test]
fn a_run_is_renamed_and_removed_and_both_are_undone() {
    let mut window = forked();
    window.choose(&["Menu for run 1", "Rename"]);
    window.enter("Name of the run", "Baseline");
    assert_eq!(names(&window), ["Baseline", "Strict from 650 ms"]);
    window.choose(&["Menu for run 1", "Remove"]);
    assert_eq!(names(&window), ["Strict from 650 ms"]);
    window.click("Undo");
    assert_eq!(window.document().comparison().unwrap().name(), "Baseline");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(names(&window), ["As written", "Strict from 650 ms"]);
}

#[test]
fn a_fork_and_a_bookmarks_change_are_undone_and_redone() {
    let mut window = forked();
    window.press(Key::B);
    window.type_into("Note 1", "mine");
    window.click("Remove bookmark 1");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.document().view.notes.bookmarks[0].note, "mine");
    (0..3).for_each(|_| window.press_with(Modifiers::COMMAND, Key::Z));
    assert_eq!(names(&window), ["As written"]);
    assert!(!window.document().has_unsaved_work());
    (0..3).for_each(|_| window.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z));
    assert_eq!(window.document().shown().name(), "Strict from 650 ms");
    assert_eq!(window.document().view.notes.bookmarks[0].note, "mine");
}

#[test]
fn totals_are_compared_over_the_span_that_both_runs_cover() {
    let mut window = forked();
    window.click("Compare");
    window.assert_shows(&["the figures are for the first 650 ms, which both reached.", "simulates the same as run 1"]);
    window.click("Statistics");
    window.assert_shows(&["the 650 ms that both reached"]);
    window.run_to_end();
    window.click("Compare");
    window.assert_shows(&["Run 2 removes 250 ms of drift"]);
    assert!(!window.text().contains("both reached"));
}

#[test]
fn only_a_forks_parent_becomes_the_comparison_unasked() {
    let mut window = Window::finished("example:key-press");
    window.click("Restart");
    window.press_with(Modifiers::COMMAND, Key::E);
    let edited = window.document().scenario_text().replace("\"2s\"", "\"1s\"");
    window.click("Text");
    window.type_into("Scenario text", &edited);
    window.click("Close the editor");
    assert_eq!(names(&window), ["As written", "As written, again", "until 1s"]);
    assert!(window.document().comparison().is_none());
    window.choose(&["Menu for run 1", "Compare with this"]);
    assert_eq!(window.document().comparison().unwrap().name(), "As written");
}

#[test]
fn a_scenario_is_made_of_a_log_which_stays_in_the_list() {
    let mut window = Window::open(project_file("tests/samples/multirate.txt"));
    window.press(Key::Num2);
    window.assert_shows(&["A log has already happened."]);
    window.choose(&["Add a run", "Make a scenario of it"]);
    window.until("it runs", |window| window.document().scenario().is_some());
    assert_eq!(names(&window), ["As recorded", "Fitted scenario"]);
    window.assert_shows(&["Real time", "Lane physics"]);
}

#[test]
fn a_comparison_with_a_run_that_hung_leads_with_that() {
    let mut window = Window::open(project_file("tests/samples/helics/hang.txt"));
    window.choose(&["Compare", "Compare with a file…"]);
    window.give_path(project_file("tests/samples/helics/off-path.txt").as_ref());
    window.until("they are compared", |window| window.document().runs.contrast().is_some());
    let headline = window.document().runs.contrast().unwrap().headline.clone();
    assert!(headline.to_lowercase().contains("run 1 hangs") && !headline.contains("wall time"), "{headline}");
    window.assert_shows(&[&headline]);
}

use clockscope_trace::Kind;
use egui::{Key, Modifiers};

use crate::support::*;

/// Key-press, stopped at its first extension.
fn drifting() -> Window {
    let mut window = Window::open("example:key-press");
    window.press(Key::Home);
    window.click("Next finding");
    window.settle();
    window
}

fn settings_made(window: &Window) -> Vec<String> {
    let trace = window.document().trace();
    let made =
        window.positions_of(Kind::Setting).into_iter().map(|pos| trace.get(pos)).filter(|setting| setting.is_notable());
    made.map(|setting| trace.names.word(setting.name).to_owned()).collect()
}

#[test]
fn strict_timing_in_mid_run_stops_the_drift_and_replays() {
    for switch in ["Strict timing", "Strict timing for model"] {
        let mut window = drifting();
        window.click(switch);
        window.settle();
        window.run_to_end();
        assert_eq!((window.extensions(), settings_made(&window).len()), (1, 1));
        window.choose(&["Run", "Verify replay"]);
        window.wait_for("The replay is the same");
    }
}

#[test]
fn the_clock_a_parameter_and_an_event_all_go_into_the_run() {
    let mut window = drifting();
    window.choose(&["Real time", "Real-time options"]);
    window.enter("Real-time speed", "4");
    window.press(Key::Escape);
    window.choose(&["Owned by", "Owned by screen", "Fast", "Setup"]);
    assert!(!window.text().contains("Legacy"), "it has no ScheduleNow");
    window.enter("Value of answer", "9");
    window.assert_shows(&["unit"]);
    window.enter("Value of answer", "9 ms");
    window.choose(&["Menu for screen", "Inject frame"]);
    window.run_to_end();
    assert_says(&settings_made(&window).join(" "), &["realtime", "4", "owned:screen", "clock=fast", "answer=9"]);
    assert_eq!(window.document().shown().name(), "Changed as it ran");
    assert!(window.extensions() > 7);
    assert_eq!(window.document().report().participants[2].events, 8 + 1);
}

#[test]
fn a_change_in_the_past_forks_and_keeps_the_old_run() {
    let mut window = Window::finished("example:key-press");
    let (old, second) = (window.document().report().clone(), window.positions_of(Kind::Extend)[1]);
    window.press(Key::Home);
    (0..2).for_each(|_| window.press(Key::N));
    assert_eq!(window.document().cursor(), second);
    window.click("Strict timing");
    window.settle();
    window.run_to_end();
    assert_eq!((window.extensions(), window.document().comparison().unwrap().report()), (2, &old));
    window.assert_shows(&["Strict from 650 ms", "removes 250 ms of drift"]);
    window.click("Compare");
    window.click_part("First difference");
    assert!(window.document().cursor() > second && window.at_cursor().sim.0 < 1200 * MS);
    window.click("Swap");
    assert_eq!(*window.document().report(), old);
    assert_eq!(window.document().comparison().unwrap().name(), "Strict from 650 ms");
}

#[test]
fn a_change_after_the_end_offers_a_restart() {
    let mut window = Window::finished("example:key-press");
    window.choose(&["Strict timing", "Restart now"]);
    window.settle();
    assert_eq!((window.extensions(), window.document().report().wall_ns), (0, Some(107_400_000)));
    window.assert_shows(&["drift 350 ms, wall 86.4 ms", "Strict from the start", "no drift, wall 107.4 ms"]);
}

#[test]
fn one_click_states_what_strict_timing_costs() {
    let mut window = drifting();
    window.click("Try strict timing");
    window.wait_for("removes 350 ms of drift and takes 24% more wall time");
    window.assert_shows(&["drift 350 ms → 0 ms", "waited for 0 ms → 15 ms"]);
    window.choose(&["Stop comparing", "Show run 1"]);
    assert!(window.document().comparison().is_none());
    assert!(!window.text().contains("Try strict timing"), "the remedy now leads to the run that was made");
}

#[test]
fn the_hunt_finds_bug_376_and_opens_both_sides() {
    let mut window = Window::finished("example:schedule-now");
    window.choose(&["Setup", "Legacy ScheduleNow", "Restart now"]);
    window.settle();
    window.choose(&["Hunt for the threshold", "Vary epsilon", "Vary packet", "Start the hunt"]);
    window.wait_for("From work = 100 ms");
    window.assert_shows(&["can miss", "Plot of the hunt over work"]);
    window.click_part("Compare work = 100 ms with");
    window.settle();
    let document = window.document();
    assert_eq!((document.report().passed, document.comparison().unwrap().report().passed), (false, true));
    window.assert_shows(&["First difference"]);
}

#[test]
fn a_long_hunt_shows_progress_and_can_be_cancelled() {
    let folder = Folder::new();
    let endless =
        r#"(params: {"p": "1ms"}, participants: [(name: "a", cost: "$p", every: {"e": "1ms"}, on: {"e": []})])"#;
    let mut window = Window::open(folder.write("endless.ron", endless));
    window.press_with(Modifiers::COMMAND, Key::H);
    window.click("Start the hunt");
    window.assert_shows(&["Progress of the hunt"]);
    window.click("Cancel");
    window.wait_for("Start the hunt");
    assert!(!window.text().contains("threshold\n"));
}

#[test]
fn a_run_that_is_only_paused_does_not_differ_whichever_is_shown() {
    let mut window = Window::finished("example:key-press");
    window.choose(&["Playback speed", "0.000001×", "Restart"]);
    window.pause();
    window.choose(&["Menu for run 1", "Compare with this"]);
    window.settle();
    window.assert_shows(&["No difference so far."]);
    window.click("Swap");
    window.settle();
    window.assert_shows(&["No difference so far."]);
}

use clockscope_trace::Kind;
use egui::{Key, Modifiers};

use crate::support::*;

#[test]
fn why_explains_an_extension_and_its_causes_are_links() {
    let mut window = Window::finished("example:key-press");
    window.press(Key::Home);
    window.press(Key::N);
    window.assert_shows(&["model extends preparation by 50 ms", "1.4 ms", "The clock waits for model"]);
    window.click("← model asks keyboard");
    assert_eq!(window.at_cursor().kind, Kind::Ask);
}

#[test]
fn a_finding_is_a_link_to_its_record() {
    let mut window = Window::finished("example:hung-sensor");
    let stall = window.document().report().findings[0].clone();
    window.press(Key::Home);
    window.choose(&["Findings", &format!("✗ {}", stall.title)]);
    assert_eq!(window.document().cursor(), stall.record);
}

#[test]
fn the_state_follows_the_cursor_backwards() {
    let mut window = Window::finished("example:two-models");
    window.assert_shows(&["The run is over."]);
    window.press_with(Modifiers::SHIFT, Key::ArrowLeft);
    window.press_with(Modifiers::SHIFT, Key::ArrowLeft);
    window.press(Key::ArrowRight);
    window.click_part("B: working");
    window.assert_shows(&["The clock waits for B", "queued: only for 2 s"]);
}

#[test]
fn the_records_table_searches_filters_and_selects() {
    let mut window = Window::finished("example:key-press");
    window.click("Records");
    window.type_into("Find", "model EXTEND");
    window.assert_shows(&["7 found"]);
    let last = window.positions_of(Kind::Extend)[6];
    window.click_part(&format!("Record {last}:"));
    assert_eq!(window.document().selected, Some(last));
    window.choose(&["Kinds ▼", "extend"]);
    window.assert_shows(&["0 found"]);
}

#[test]
fn breakpoints_stop_a_run_and_are_found_in_both_directions() {
    let mut window = Window::open("example:key-press");
    window.press(Key::Home);
    window.choose(&["Setup", "+ Breakpoint", "Drift above"]);
    window.enter("Breakpoint value", "120ms");
    window.run_to_end();
    assert_eq!(window.document().cursor(), window.positions_of(Kind::Extend)[2]);
    window.choose(&["+ Breakpoint", "An event"]);
    window.enter("Breakpoint value", "Pressed");
    window.click("◀ Previous");
    assert_eq!(window.at_cursor().sim.0, 850 * MS);
    window.click("◀ Previous");
    window.click("Next ▶");
    window.settle();
    assert_eq!((window.at_cursor().kind, window.at_cursor().sim.0), (Kind::Event, 850 * MS));
}

#[test]
fn lanes_can_be_moved_hidden_and_shown_again() {
    let mut window = Window::finished("example:key-press");
    let lanes = |window: &Window| {
        window.text().lines().filter_map(|line| line.strip_prefix("Lane ")).collect::<Vec<_>>().join(" ")
    };
    window.choose(&["Menu for screen", "Move to the top"]);
    assert_eq!(lanes(&window), "screen model keyboard");
    window.choose(&["Menu for model", "Hide"]);
    assert_eq!(lanes(&window), "screen keyboard");
    window.choose(&["Arrange the lanes", "Show 1 hidden"]);
    assert_eq!(lanes(&window), "screen model keyboard");
}

#[test]
fn plots_are_added_and_closed_and_a_click_on_one_moves_the_cursor() {
    let mut window = Window::finished("example:owned-clock");
    let plots = |window: &Window| {
        window.text().lines().filter_map(|line| line.strip_prefix("Plot: ")).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(plots(&window), "Lateness");
    window.choose(&["Simulated", "Plots", "Speed", "Menu for model", "Plot its step cost", "Close Lateness"]);
    assert_eq!(plots(&window), "Speed, Step cost of model");
    assert!(window.control("Plot: Step cost of model").rect().top() > window.control("Lane model").rect().bottom());
    window.choose(&["Fit", "Plot: Speed"]);
    assert_eq!(window.at_cursor().sim.0, 300 * MS);
}

#[test]
fn themes_panels_and_help_are_in_the_menus() {
    let mut window = Window::open("example:two-models");
    window.choose(&["View", "Theme", "Light"]);
    assert_eq!(window.0.ctx.theme(), egui::Theme::Light);
    window.choose(&["View", "Show or hide the inspector"]);
    assert!(!window.text().contains("REQUESTS"));
    window.press_with(Modifiers::SHIFT, Key::Questionmark);
    window.assert_shows(&["Shift+→", "Next clock advance"]);
    window.press(Key::Escape);
    window.choose(&["Help", "What the marks mean"]);
    window.assert_shows(&["An extension of a phase"]);
}

#[test]
fn tab_reaches_the_controls_and_space_works_them() {
    let mut window = Window::open("example:key-press");
    window.choose(&["Setup", "Records"]);
    let mut reached = Vec::new();
    let wanted = ["File", "Play", "Value of answer", "+ Bookmark", "Find", "Wall", "Menu for model", "Strict timing"];
    for _ in 0..200 {
        window.press(Key::Tab);
        reached.extend(
            wanted
                .iter()
                .filter(|name| window.control(name).is_focused() && !reached.contains(name))
                .collect::<Vec<_>>(),
        );
        if reached.len() == wanted.len() && window.control("Strict timing").is_focused() {
            break;
        }
    }
    assert_eq!(reached.len(), wanted.len(), "{reached:?}");
    window.press(Key::Space);
    window.until("it is strict", |window| window.document().is_strict());
}

#[test]
fn a_value_is_plotted_unasked_or_from_its_connection_and_watched_by_a_breakpoint() {
    let folder = Folder::new();
    let step = |second: i64| {
        let (time, wall, level) = (second * 1_000 * MS, second * MS, second as f64 * 0.75);
        format!(
            "{{\"ev\":\"grant\",\"who\":\"tank\",\"t\":{time},\"wall\":{wall}}}
{{\"ev\":\"value\",\"who\":\"tank\",\"name\":\"level\",\"data\":{level},\"wall\":{wall}}}
{{\"ev\":\"request\",\"who\":\"tank\",\"wall\":{}}}\n",
            wall + 9
        )
    };
    folder.write("tank.jsonl", (0..12).map(step).collect::<String>());
    let mut window = Window::open(folder.path("tank.jsonl"));
    window.click("Connections");
    window.choose(&["Close plot level", "Plot level"]);
    window.press(Key::Home);
    window.choose(&["Setup", "+ Breakpoint", "A value"]);
    window.enter("Breakpoint value", "level > 5");
    window.click("Next ▶");
    assert_eq!((window.at_cursor().kind, window.at_cursor().sim.0), (Kind::Value, 7_000 * MS));
    window.assert_shows(&["level of tank: 5.25"]);
}

//! Keys, Ctrl+K, the first screen, the layout, and recording from the window.

use clockscope::ui::Host;
#[cfg(unix)]
use clockscope::{record::Request, ui::Launch};
use clockscope_trace::Kind;
use egui::{Key, Modifiers};

use crate::support::*;

fn go(window: &mut Window, text: &str) {
    window.press_with(Modifiers::COMMAND, Key::K);
    window.enter("Go to or do", text);
    window.settle();
}

#[test]
fn one_field_goes_to_a_time_a_record_or_a_lane_and_runs_a_command() {
    let mut window = Window::finished("example:key-press");
    go(&mut window, "#162");
    assert_eq!(window.document().cursor(), 162);
    window.assert_shows(&[&format!("#162, of {} records", window.document().report().records)]);
    go(&mut window, "0.4 s");
    assert_eq!((window.at_cursor().kind, window.at_cursor().sim.0), (Kind::Advance, 400 * MS));
    go(&mut window, "wall 30ms");
    let (trace, cursor) = (window.document().trace(), window.document().cursor());
    assert!(trace.get(cursor).wall.0 <= 30 * MS && trace.get(cursor + 1).wall.0 >= 30 * MS);
    go(&mut window, "Keyboard");
    assert_eq!(window.document().trace().names.lane(window.at_cursor().lane), "keyboard");
    go(&mut window, "bookmark");
    assert_eq!(window.document().view.notes.bookmarks[0].record, window.document().cursor());
}

#[test]
fn b_bookmarks_the_cursor_and_not_the_finding_that_was_selected_for_it() {
    let mut window = Window::finished("example:key-press");
    assert_ne!(window.document().selected, Some(window.document().cursor()));
    window.press(Key::B);
    assert_eq!(window.document().view.notes.bookmarks[0].record, window.document().cursor());
    window.assert_shows(&["drift +350 ms", "drift 350 ms, wall 86.4 ms"]);
}

#[test]
fn each_clock_mode_has_a_key() {
    let mut window = Window::open("example:key-press");
    [Key::Home, Key::N].into_iter().for_each(|key| window.press(key));
    for (key, mode) in [(Key::Num3, "owned:model"), (Key::Num2, "realtime"), (Key::Num1, "fast")] {
        window.settle();
        window.press(key);
        window.until(mode, |window| window.document().settings().clock.to_string() == mode);
    }
}

#[test]
fn the_first_screen_offers_the_three_ways_in() {
    let mut window = Window::open("example:key-press");
    for (way, then) in [("Record a command…", "Step function"), ("Open a log…", "Open a file")] {
        window.click(way);
        window.assert_shows(&[then]);
        window.click("Cancel");
    }
    window.click("Write a scenario");
    window.assert_shows(&["This is what runs.", "Lane camera"]);
}

#[test]
fn a_panel_regains_its_size_when_the_window_does() {
    let mut window = Window::start("example:key-press", Host::default(), [1600.0, 1000.0]);
    let width = |window: &Window| window.0.ctx.content_rect().right() - window.control("Now").rect().left();
    let usual = width(&window);
    let edge = egui::pos2(window.control("Now").rect().left() - 4.0, 700.0);
    window.point(Modifiers::NONE, &[edge, edge - egui::vec2(30.0, 0.0), edge - egui::vec2(60.0, 0.0)]);
    let dragged = width(&window);
    assert!(dragged > usual + 50.0, "{usual} became {dragged}");
    for (size, is_squeezed) in [([900.0, 560.0], true), ([1600.0, 1000.0], false)] {
        window.0.set_size(size.into());
        window.0.run_steps(3);
        assert_eq!(width(&window) < dragged - 1.0, is_squeezed);
    }
}

#[test]
fn the_toolbar_stays_inside_a_small_window() {
    for size in [[1024.0, 640.0], [720.0, 430.0]] {
        let window = Window::start("example:key-press", Host::default(), size);
        for control in ["Restart", "Real time", "Owned by", "Strict timing"] {
            assert!(window.control(control).rect().right() <= size[0], "{control} at {size:?}");
        }
    }
}

#[test]
fn the_lanes_have_over_half_of_the_window() {
    for size in [[1440.0, 860.0], [1024.0, 640.0]] {
        for file in ["example:key-press".to_owned(), project_file("tests/samples/multirate.txt")] {
            let mut window = Window::start(&file, Host::default(), size);
            window.pause();
            let share = window.control("The lanes").rect().area() / (size[0] * size[1]);
            assert!(share > 0.5, "{share} of {size:?} for {file}");
        }
    }
}

#[test]
fn no_control_moves_when_a_mode_changes() {
    const CONTROLS: [&str; 14] = [
        "Step",
        "Next advance",
        "Next finding",
        "Playback speed",
        "Fast",
        "Real time",
        "Real-time options",
        "Owned by",
        "Strict timing",
        "Simulated",
        "Plots",
        "Now",
        "Setup",
        "Records",
    ];
    for size in [[1440.0, 860.0], [1024.0, 640.0]] {
        let places = |window: &Window| CONTROLS.map(|name| (name, window.control(name).rect()));
        let mut window = Window::start("example:key-press", Host::default(), size);
        window.pause();
        let first = places(&window);
        for clicks in [
            &["Real time"][..],
            &["Owned by", "Owned by keyboard"],
            &["Strict timing"],
            &["Steps"],
            &["Wall"],
            &["Records"],
            &["Playback speed", "Flat out", "Play"],
        ] {
            window.choose(clicks);
            window.settle();
            assert_eq!(places(&window), first, "after {clicks:?} at {size:?}");
        }
        let log = Window::start(project_file("tests/samples/multirate.txt"), Host::default(), size);
        assert_eq!(places(&log), first, "for a log at {size:?}");
    }
}

#[test]
fn a_remedy_is_found_by_its_name() {
    let mut window = Window::finished("example:key-press");
    go(&mut window, "try strict");
    assert_eq!(window.document().shown().name(), "Strict from the start");
}

#[test]
fn a_path_that_is_typed_takes_the_place_of_the_suggested_one() {
    let (folder, mut window) = (Folder::new(), Window::finished("example:key-press"));
    window.press_with(Modifiers::COMMAND, Key::S);
    window.control("Path").type_text(folder.path("mine").to_str().unwrap());
    window.press(Key::Enter);
    window.wait_for("Saved ");
    assert!(folder.path("mine.clockscope").is_file());
}

#[test]
fn news_of_a_save_goes_once_there_is_more_to_save() {
    let (folder, mut window) = (Folder::new(), Window::finished("example:key-press"));
    window.press_with(Modifiers::COMMAND, Key::S);
    window.enter("Path", folder.path("mine").to_str().unwrap());
    window.wait_for("Saved ");
    window.press(Key::B);
    assert!(!window.text().contains("Saved "));
}

#[cfg(unix)]
#[test]
fn a_program_that_has_shown_nothing_yet_is_not_ended_unasked_and_its_ending_is_handed_back() {
    let (folder, (ended, ending)) = (Folder::new(), crossbeam_channel::bounded(1));
    let command = ["sleep", "600"].map(Into::into).to_vec();
    let request = Request { command, folder: Some(folder.path("")), ..Request::default() };
    let mut window = Window::launch(Launch::Record(request, ended), Host::default(), [1440.0, 860.0]);
    window.assert_shows(&["Recording: nothing yet", "The program has started."]);
    window.press_with(Modifiers::COMMAND, Key::Q);
    window.click("End it");
    let ending = ending.try_recv().unwrap();
    assert!(window.0.state().has_quit() && ending.exit.is_none() && !ending.recorded);
}

#[test]
fn a_large_session_shows_its_beginning_and_then_all_of_it() {
    let folder = Folder::new();
    let noisy = r#"(until: "1s", participants: [(name: "a", copies: 50, cost: "1us..9s", every: {"e": "100us..200us"}, on: {"e": []})])"#;
    folder.write("large.ron", noisy);
    let records = folder.json("run large.ron --save large.clockscope", 0)["records"].as_u64().unwrap() as usize;
    let beginning = clockscope::files::load_beginning(&folder.path("large.clockscope")).unwrap();
    assert!((1..records / 2).contains(&beginning.runs[0].run.trace.len()));
    let mut window = Window::start(folder.path("large.clockscope"), Host::default(), [1600.0, 1200.0]);
    window.until("it is whole", |window| window.document().trace().len() == records);
    assert!(!window.document().files.is_partial && !window.document().has_unsaved_work());
}

#[cfg(unix)]
#[test]
fn a_command_is_recorded_live_and_again_and_is_not_ended_unasked() {
    let folder = Folder::new();
    let script = r#"for t in 1 2 3; do
  echo "{\"ev\":\"request\",\"who\":\"arm\",\"t\":$t}" >> "$CLOCKSCOPE_TRACE"
  echo "{\"ev\":\"grant\",\"who\":\"arm\",\"t\":$t}" >> "$CLOCKSCOPE_TRACE"
done
until [ -e go ]; do sleep 0.05; done"#;
    folder.write("arm.sh", script);
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "Record a command…"]);
    window.type_into("In folder", folder.path("").to_str().unwrap());
    window.enter("Command", "sh arm.sh");
    window.until("its steps show", |window| {
        window.document().shown().is_recording() && window.positions_of(Kind::Grant).len() == 3
    });
    window.press_with(Modifiers::COMMAND, Key::S);
    window.enter("Path", folder.path("sh.clockscope").to_str().unwrap());
    window.assert_shows(&["is a file that is open"]);
    window.press_with(Modifiers::COMMAND, Key::Q);
    window.assert_shows(&["End the program?"]);
    window.choose(&["Cancel", "Stop recording", "Record again"]);
    folder.write("go", "");
    window.until("the second is over", |window| {
        window.document().runs().len() == 2 && !window.document().shown().is_recording()
    });
    assert_eq!(window.positions_of(Kind::Grant).len(), 3);
    assert!(window.document().file_name().ends_with(".clockscope") && !window.document().has_unsaved_work());
}

#[test]
fn the_palette_opens_a_page_of_the_drawer() {
    let mut window = Window::finished("example:key-press");
    go(&mut window, "statistics");
    window.assert_shows(&["Figures for"]);
}

#[test]
fn typing_that_misses_a_field_of_the_form_leaves_the_clock_alone() {
    let mut window = Window::finished("example:key-press");
    window.press_with(Modifiers::COMMAND, Key::E);
    window.press(Key::Num2);
    assert!(window.document().offered.is_empty());
    window.press_with(Modifiers::COMMAND, Key::E);
    window.press(Key::Num2);
    assert_eq!(window.document().offered.len(), 1);
}

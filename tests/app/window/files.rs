use std::io::Write;

use clockscope::ui::Host;
use egui::{Key, Modifiers};

use crate::support::*;

#[test]
fn a_session_reopens_as_it_was_left_and_can_be_continued() {
    let folder = Folder::new();
    let mut window = Window::open("example:key-press");
    window.press(Key::Home);
    window.press(Key::N);
    window.settle();
    window.click("Strict timing");
    window.settle();
    window.choose(&[
        "Records",
        "Setup",
        "+ Breakpoint",
        "Any extension",
        "+ Bookmark",
        "Wall",
        "Menu for screen",
        "Hide",
    ]);
    window.type_into("Note 1", "it starts here");
    window.type_into("Find", "keyboard");
    window.press_with(Modifiers::COMMAND, Key::S);
    window.give_path(&folder.path("mine"));
    assert!(!window.document().has_unsaved_work());

    let mut reopened = Window::start(folder.path("mine.clockscope"), Host::default(), [1600.0, 1200.0]);
    assert_eq!(reopened.document().view, window.document().view);
    assert_eq!(reopened.document().report(), window.document().report());
    [&mut window, &mut reopened].into_iter().for_each(Window::run_to_end);
    assert_eq!(reopened.document().report().sim_ns, 2000 * MS);
    assert_eq!(reopened.document().report(), window.document().report());
}

#[test]
fn it_asks_before_discarding_work_and_a_failed_save_keeps_it() {
    let folder = Folder::new();
    let mut window = Window::open("example:key-press");
    let leave = ["Examples", "Two models, one clock"];
    window.press(Key::B);
    window.choose(&leave);
    window.click("Cancel");
    window.choose(&leave);
    window.click("Save");
    window.give_path(&folder.path("no/such/folder"));
    window.assert_shows(&["cannot write"]);
    assert_eq!(window.document().view.notes.bookmarks.len(), 1);
    window.choose(&leave);
    window.click("Save");
    window.give_path(&folder.path("kept"));
    window.until("the other opens", |window| window.document().title() == leave[1]);
    window.choose(&["File", "Open recent", folder.path("kept.clockscope").to_str().unwrap()]);
    window.until("the bookmark is back", |window| window.document().view.notes.bookmarks.len() == 1);
}

#[test]
fn a_file_that_cannot_be_opened_leaves_the_run_alone() {
    let folder = Folder::new();
    let mut window = Window::finished("example:key-press");
    window.press_with(Modifiers::COMMAND, Key::O);
    window.give_path(&folder.write("notes.txt", "dear diary"));
    window.assert_shows(&["not recognised", "HELICS"]);
    assert_eq!(window.extensions(), 7);
}

#[test]
fn with_nothing_open_it_offers_the_ways_in_and_no_verdict() {
    let folder = Folder::new();
    let mut window = Window::start(folder.write("notes.txt", "dear diary"), Host::default(), [1440.0, 860.0]);
    window.assert_shows(&["not recognised", "Record a command…", "Open a log…"]);
    assert!(!window.text().contains("No fault"));
    window.click("Write a scenario");
    window.assert_shows(&["Lane camera"]);
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_profile_names_its_bottleneck_and_is_compared_and_exported() {
    let folder = Folder::new();
    let mut window = Window::open("example:two-models");
    window.0.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(folder.fetch("tests/samples/multirate.txt"))));
    window.wait_for("multirate.txt");
    window.settle();
    window.click("Setup");
    window.wait_for("HELICS profile");
    window.settle();
    assert_says(&window.document().report().findings[0].title, &["physics"]);
    window.choose(&["Compare", "Compare with a file…"]);
    window.give_path(&folder.fetch("tests/samples/multirate-physics-halved.txt"));
    window.wait_for("Their simulated behaviour is the same.");
    for (item, file, part) in
        [("The view as SVG…", "f.svg", ">physics<"), ("The records as CSV…", "f.csv", ",physics,grant,")]
    {
        window.choose(&["File", "Export", item]);
        window.give_path(&folder.path(file));
        assert_says(&folder.read(file), &[part]);
    }
}

#[test]
fn a_log_without_wall_time_says_so_and_offers_its_runs() {
    let folder = Folder::new();
    let run = "0.000 PROCEDURAL CONFLICT-RESOLUTION\n0.050 PROCEDURAL PRODUCTION-FIRED FIRST\n0.050 ------ Stopped because no events left to process\n";
    let mut window =
        Window::open(folder.write("trace.txt", [run, "Hello!\n", &run.replace("0.050", "0.085")].concat()));
    window.click("Setup");
    window.assert_shows(&["does not record wall time", "It holds 2 runs"]);
    assert!(egui_kittest::kittest::NodeT::accesskit_node(&window.control("Wall")).is_disabled());
    window.click("1 line not understood");
    window.assert_shows(&["Hello!"]);
    window.choose(&["Close", "Run 2"]);
    window.until("run 2 shows", |window| window.document().report().sim_ns == 85 * MS);
}

#[test]
fn a_growing_log_is_followed() {
    let folder = Folder::new();
    let step = |time: i64| format!("{{\"ev\":\"request\",\"t\":{time}}}\n{{\"ev\":\"grant\",\"t\":{time}}}\n");
    let path = folder.write("live.jsonl", step(1));
    let mut window = Window::open(&path);
    window.choose(&["File", "Follow the file as it grows"]);
    for time in [2, 3] {
        std::fs::File::options().append(true).open(&path).unwrap().write_all(step(time).as_bytes()).unwrap();
        window.until("the cursor is at the new end", |window| window.at_cursor().sim.0 == time);
    }
}

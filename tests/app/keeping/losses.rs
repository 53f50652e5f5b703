//! Each way in which the window has been seen to lose work.

use std::io::Write;
use std::path::Path;

use clockscope::ui::Host;
use clockscope_formats::session::{self, RunToSave, SessionWriter};
use clockscope_trace::{Batch, Kind, Trace};
use egui::{Key, Modifiers};

use crate::support::*;

fn save_as(window: &mut Window, path: &Path) {
    window.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    window.give_path(path);
    window.wait_for("Saved");
}

fn save(window: &mut Window) {
    window.press_with(Modifiers::COMMAND, Key::S);
    window.until("it is saved", |window| !window.document().has_unsaved_work() && window.0.state().is_at_rest());
}

fn to_extension(window: &mut Window, number: usize) {
    window.press(Key::Home);
    for _ in 0..number {
        window.press(Key::N);
        window.settle();
    }
}

fn recovering(folder: &Folder) -> Host {
    Host { recovery_folder: Some(folder.path("recovery")), has_file_dialogs: false }
}

fn listening(host: Host) -> (Window, Client) {
    let mut window = Window::start("example:two-models", host, [1600.0, 1200.0]);
    window.choose(&["File", "Listen for programs…"]);
    window.type_into("Address", "127.0.0.1:0");
    window.enter("Wait for", "arm");
    let text = window.text();
    let mut arm = Client::join(text.lines().find(|line| line.starts_with("127.0.0.1:")).unwrap(), "arm");
    arm.granted();
    (window, arm)
}

#[test]
fn saving_after_a_fork_keeps_the_run_that_was_saved() {
    let folder = Folder::new();
    let mut window = Window::finished("example:key-press");
    window.press(Key::B);
    window.type_into("Note 1", "the very end");
    save_as(&mut window, &folder.path("mine"));
    let saved = folder.json("report mine.clockscope", 0);

    let mut window = Window::open(folder.path("mine.clockscope"));
    to_extension(&mut window, 1);
    window.click("Strict timing");
    window.settle();
    save(&mut window);
    let first = folder.json("report mine.clockscope --run 1", 0);
    assert_eq!((&first["records"], &first["fingerprint"]), (&saved["records"], &saved["fingerprint"]));
    assert_eq!(folder.json("report mine.clockscope", 0)["records"], window.document().trace().len());
    assert_eq!(folder.json("replay mine.clockscope --run 1", 0)["fingerprint"], saved["fingerprint"]);
    assert!(folder.run("replay mine.clockscope", 0).1.contains("holds 2 runs, and this is run 2"));

    let mut window = Window::open(folder.path("mine.clockscope"));
    assert!(window.document().comparison().is_some());
    window.choose(&["Show run 1", "Setup"]);
    window.assert_shows(&["the very end"]);
}

#[test]
fn forking_twice_keeps_the_original() {
    let mut window = Window::finished("example:key-press");
    let original = window.document().report().clone();
    for (extension, control) in [(3, "Strict timing"), (1, "Real time")] {
        to_extension(&mut window, extension);
        window.click(control);
        window.settle();
    }
    window.assert_shows(&["As written", "Strict from 900 ms", "Real time from 400 ms"]);
    window.click("Show run 1");
    assert_eq!(*window.document().report(), original);
}

#[test]
fn an_attached_run_can_be_recovered_after_stop_and_after_a_panic() {
    for presses_stop in [true, false] {
        let folder = Folder::new();
        let (mut window, mut arm) = listening(recovering(&folder));
        for step in 1..=3 {
            arm.ask_for(step * MS);
            arm.granted();
        }
        if presses_stop {
            window.click("Stop");
        }
        // A panic unwinds through the window, and drops it just so.
        drop(window);
        let mut next = Window::start("example:two-models", recovering(&folder), [1600.0, 1200.0]);
        next.assert_shows(&["can be recovered"]);
        next.click_part("Recover ");
        next.wait_for("Save it to keep it");
        assert_eq!(next.positions_of(Kind::Request).len(), 3);
    }
}

#[test]
fn stop_takes_in_the_records_that_were_on_their_way() {
    let (mut window, mut arm) = listening(Host::default());
    // More than the window takes in before it hears the click.
    const STEPS: i64 = 60;
    window.until("it has joined", |window| window.text().contains("Joined: arm"));
    window.control("Stop").click();
    let stepping = std::thread::spawn(move || {
        let mut granted = 0;
        for step in 1..=STEPS {
            arm.ask_for(step * MS);
            if arm.hear()["op"] != "grant" {
                break;
            }
            granted = step;
            std::thread::sleep(std::time::Duration::from_millis(9));
        }
        granted
    });
    std::thread::sleep(std::time::Duration::from_millis(400));
    window.settle();
    let granted = stepping.join().unwrap();
    assert_eq!(window.positions_of(Kind::Advance).len() as i64, granted);
}

#[test]
fn a_session_saved_while_paused_replays_after_it_has_gone_on() {
    let folder = Folder::new();
    let (mut window, mut arm) = listening(Host::default());
    arm.ask_for(MS);
    arm.granted();
    window.click("Pause");
    window.settle();
    save_as(&mut window, &folder.path("paused"));

    let mut window = Window::open(folder.path("paused.clockscope"));
    let records = window.document().trace().len();
    window.click("Step");
    window.settle();
    assert!(window.document().trace().len() > records);
    save(&mut window);
    folder.run("replay paused.clockscope", 0);
}

#[test]
fn saving_over_a_damaged_session_keeps_the_damaged_file() {
    let folder = Folder::new();
    folder.write(
        "long.ron",
        r#"(until: "30s", participants: [(name: "a", cost: "1us..9us", every: {"e": "1ms"}, on: {"e": []})])"#,
    );
    folder.run("run long.ron --save long.clockscope", 0);
    let mut bytes = std::fs::read(folder.path("long.clockscope")).unwrap();
    let late = bytes.len() * 3 / 4;
    bytes[late] ^= 0xff;
    let mut window = Window::open(folder.write("long.clockscope", &bytes));
    window.assert_shows(&["damaged"]);
    window.press(Key::B);
    save(&mut window);
    assert!(std::fs::read(folder.path("long.damaged.clockscope")).unwrap() == bytes);
    window.assert_shows(&["long.damaged.clockscope"]);
}

#[test]
fn a_run_with_no_records_is_left_out_in_words_and_the_others_open() {
    let (folder, example) = (Folder::new(), Window::finished("example:key-press"));
    let (whole, empty) = (example.document().trace(), &Trace::default());
    let session_of = |traces: &[&Trace], shown| {
        let runs = traces.iter().map(|trace| RunToSave { name: "", parent: None, view: None, recording: trace });
        let mut bytes = Vec::new();
        session::write(&mut bytes, &Vec::from_iter(runs), shown, None, |_| Ok(())).unwrap();
        folder.write("s.clockscope", &bytes)
    };
    for shown in [0, 1] {
        let window = Window::open(session_of(&[empty, whole], shown));
        window.assert_shows(&["1 run with no record"]);
        assert_eq!(window.document().trace().len(), whole.len());
    }
    Window::open(session_of(&[empty], 0)).assert_shows(&["this session has no records"]);
    for command in ["report s.clockscope", "export s.clockscope -o s.svg"] {
        assert_says(&folder.run(command, 2).1, &["run 1 of this session has no records"]);
    }
}

#[test]
fn saving_over_a_file_that_someone_else_has_changed_keeps_theirs() {
    let folder = Folder::new();
    let mut window = Window::finished("example:key-press");
    save_as(&mut window, &folder.path("both"));
    folder.run("run example:two-models --save both.clockscope", 0);
    let theirs = folder.json("report both.clockscope", 0);
    window.press(Key::B);
    save(&mut window);
    assert_eq!(folder.json("report both.earlier.clockscope", 0), theirs);
}

#[test]
fn bookmarks_on_a_followed_log_stay_when_it_grows_and_when_it_is_written_anew() {
    let folder = Folder::new();
    let step = |time: i64| format!("{{\"ev\":\"request\",\"t\":{time}}}\n{{\"ev\":\"grant\",\"t\":{time}}}\n");
    let path = folder.write("live.jsonl", [step(1), step(2)].concat());
    let mut window = Window::open(&path);
    window.choose(&["File", "Follow the file as it grows"]);
    window.press(Key::B);
    window.type_into("Note 1", "so far so good");
    std::fs::File::options().append(true).open(&path).unwrap().write_all(step(3).as_bytes()).unwrap();
    window.until("it has grown", |window| window.positions_of(Kind::Grant).len() == 3);
    window.assert_shows(&["so far so good"]);

    folder.write("live.jsonl", step(7));
    window.until("it has begun anew", |window| window.at_cursor().sim.0 == 7);
    window.click("Show run 1");
    window.assert_shows(&["so far so good"]);
    assert_eq!(window.positions_of(Kind::Grant).len(), 3);
}

#[test]
fn bookmarks_on_a_followed_recording_stay_when_it_grows() {
    let folder = Folder::new();
    let log = Window::open(project_file("tests/samples/multirate.txt"));
    let (trace, path) = (log.document().trace(), folder.path("growing.clockscope"));
    let mut writer = SessionWriter::new(std::fs::File::create(&path).unwrap(), &trace.origin).unwrap();
    let mut first = trace.batches().next().unwrap();
    let rest = Batch { records: first.records.split_off(20), ..Batch::default() };
    writer.append(&first).and_then(|()| writer.flush()).unwrap();

    let mut window = Window::open(&path);
    window.press(Key::B);
    window.choose(&["Setup", "Follow the file"]);
    writer.append(&rest).and_then(|()| writer.flush()).unwrap();
    window.until("it has grown", |window| window.document().trace().len() > 20);
    assert_eq!(window.document().view.notes.bookmarks[0].record, 19);
}

#[test]
fn trying_strict_timing_keeps_an_injected_event() {
    let mut window = Window::open("example:key-press");
    to_extension(&mut window, 1);
    window.choose(&["Menu for screen", "Inject frame"]);
    window.settle();
    window.run_to_end();
    if window.document().comparison().is_some() {
        window.choose(&["Compare", "Stop comparing"]);
    }
    window.choose(&["Add a run", "Compare with strict timing on"]);
    window.until("it is compared", |window| window.document().comparison().is_some());
    window.settle();
    let strict = window.document().comparison().unwrap().report();
    assert_eq!((strict.participants[0].extensions, strict.participants[2].events), (0, 8 + 1));
}

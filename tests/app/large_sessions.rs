//! Sessions with an index, in commands and in the window. They are small ones, given the index that large ones get.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use clockscope::files::{Checked, Content, InPlace, Indexing, load, save_session};
use clockscope::progress::Progress;
use clockscope::ui::Host;
use clockscope_formats::session::Wanted;
use egui::Key;

use crate::support::*;

const NOISY: &str = r#"(until: "500ms", participants: [(name: "a", copies: 5, cost: "1us..9ms", every: {"e": "100us..900us"}, on: {"e": []})])"#;

fn add_index(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    Indexing::start(path).unwrap().finish(&file, &Progress::default()).unwrap();
}

/// `plain.clockscope`, and the same with an index as `indexed.clockscope`. Returns that, and the count of records.
fn both(folder: &Folder) -> (PathBuf, usize) {
    folder.write("noisy.ron", NOISY);
    let printed = folder.command("run noisy.ron --save plain.clockscope --json").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&printed.stdout).unwrap();
    let indexed = folder.write("indexed.clockscope", fs::read(folder.path("plain.clockscope")).unwrap());
    add_index(&indexed);
    (indexed, report["records"].as_u64().unwrap() as usize)
}

fn opened(path: &Path) -> Option<InPlace> {
    InPlace::open(path, None, Wanted::ShownRun, Checked::AsItIsRead, &Progress::default()).unwrap()
}

fn spoil(path: &Path, at: u64) {
    let mut file = File::options().write(true).open(path).unwrap();
    file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(b"spoilt")).unwrap();
}

#[test]
fn the_report_of_every_example_is_kept_as_it_is() {
    let folder = Folder::new();
    let mut kinds = std::collections::BTreeSet::new();
    for example in fs::read_dir(project_file("assets/examples")).unwrap() {
        let (example, session) = (example.unwrap().path(), folder.path("s.clockscope"));
        folder.command("run --max-records 20000 --save s.clockscope").arg(&example).output().unwrap();
        if session.exists() {
            let from_blocks = folder.command("report s.clockscope --json").output().unwrap();
            add_index(&session);
            let report = opened(&session).unwrap().report.unwrap_or_else(|| panic!("{example:?} keeps no report"));
            kinds.extend(report.findings.iter().map(|finding| finding.kind));
            assert_eq!(folder.command("report s.clockscope --json").output().unwrap(), from_blocks, "{example:?}");
            fs::remove_file(session).unwrap();
        }
    }
    assert!(kinds.len() > 4, "{kinds:?}");
}

#[test]
fn the_report_of_every_sample_log_is_kept_as_it_is() {
    let (folder, progress) = (Folder::new(), Progress::default());
    let logs = ["faults", "helics"].map(|kind| fs::read_dir(project_file(&format!("tests/samples/{kind}"))).unwrap());
    for log in logs.into_iter().flatten().map(|log| log.unwrap().path()).filter(|log| !log.ends_with("expected.json")) {
        let Content::Log(run) = load(&log.clone().into(), None, &progress).unwrap() else { panic!("{log:?}") };
        save_session(&folder.path("s.clockscope"), &run.trace, None, &progress).unwrap();
        add_index(&folder.path("s.clockscope"));
        assert_eq!(opened(&folder.path("s.clockscope")).unwrap().report, Some(run.report()), "{log:?}");
    }
}

#[test]
fn commands_give_the_same_with_an_index_as_without() {
    let folder = Folder::new();
    both(&folder);
    for command in ["report X", "replay X", "diff plain.clockscope X --json", "export X -o out.csv"] {
        let [plain, indexed] = ["plain.clockscope", "indexed.clockscope"].map(|name| {
            let printed = folder.run(&command.replace('X', name), 0).0.replace("indexed", "plain");
            let exported = fs::read(folder.path("out.csv")).ok();
            let _not_made = fs::remove_file(folder.path("out.csv"));
            (printed, exported)
        });
        assert!(plain == indexed, "{command}");
    }
}

#[test]
fn a_command_that_reads_the_records_takes_a_damaged_session_as_far_as_it_is_sound() {
    let folder = Folder::new();
    let (indexed, _) = both(&folder);
    spoil(&indexed, folder.path("plain.clockscope").metadata().unwrap().len() / 2);
    assert_says(&folder.run("export indexed.clockscope -o out.csv", 0).1, &["damaged", "last good block"]);
}

#[test]
fn the_window_goes_on_from_the_end_of_a_session_that_it_has_not_read() {
    let folder = Folder::new();
    let (indexed, _) = both(&folder);
    // As a run that was interrupted, which can go on.
    let run = opened(&indexed).unwrap().into_shown().unwrap().0.run;
    let part = run.prefix(clockscope_trace::Cut { records: 5000, ..run.cut() });
    save_session(&folder.path("part.clockscope"), &part, None, &Progress::default()).unwrap();
    add_index(&folder.path("part.clockscope"));
    let mut window = Window::open(folder.path("part.clockscope"));
    assert!(!window.document().run().is_tallied() && window.document().report().records == 5000);
    window.run_to_end();
    assert_eq!(serde_json::to_value(window.document().report()).unwrap(), folder.json("report plain.clockscope", 0));
}

#[test]
fn the_window_opens_a_damaged_session_again_as_far_as_it_is_sound() {
    let folder = Folder::new();
    let (indexed, records) = both(&folder);
    spoil(&indexed, folder.path("plain.clockscope").metadata().unwrap().len() / 2);
    let mut window = Window::start(indexed, Host::default(), [1600.0, 1200.0]);
    window.wait_for("can no longer be read");
    window
        .until("it is open again", |window| (records / 3..records * 2 / 3).contains(&window.document().trace().len()));
    window.settle();
    assert!(!window.document().has_unsaved_work());
}

#[test]
fn the_window_outlives_a_session_that_is_emptied_while_it_is_open() {
    let folder = Folder::new();
    let (indexed, _) = both(&folder);
    let mut window = Window::open(&indexed);
    window.settle();
    fs::write(&indexed, "").unwrap();
    // Frames that need pages which have not been read.
    (0..12).for_each(|_| window.press(Key::W));
    (0..12).for_each(|_| window.press(Key::A));
    window.wait_for("cut short while it was open");
    window.settle();
    assert!(window.document().trace().fault().is_none());
}

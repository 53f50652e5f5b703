//! When there is a recovery copy, and when there is none.

use clockscope::files::abandoned_recoveries;
use clockscope::ui::{Action, App, Command, Host, PathPurpose};

use super::desk::Desk;
use crate::support::*;

fn copies(folder: &Folder) -> usize {
    abandoned_recoveries(&folder.path("recovery")).len()
}

#[test]
fn an_untouched_example_leaves_none() {
    let folder = Folder::new();
    let mut desk = Desk::start("example:key-press", &folder);
    desk.give(Command::SetSpeed(f64::INFINITY));
    desk.give(Action::PlayOrPause);
    drop(desk);
    assert!(!folder.path("recovery").exists());
}

#[test]
fn it_is_written_while_the_window_is_open_and_goes_with_a_save_or_a_discard() {
    let save = |folder: &Folder| Command::UsePath(PathPurpose::Session, folder.path("kept.clockscope"));
    for ending in [save, |_: &Folder| Command::Agreed(Box::new(Action::Quit.into()))] {
        let folder = Folder::new();
        let on_disk = || std::fs::read_dir(folder.path("recovery")).into_iter().flatten().flatten();
        let mut desk = Desk::start("example:key-press", &folder);
        desk.give(Action::Bookmark);
        desk.until("it is written", |_| on_disk().any(|copy| copy.path().join("runs.ron").exists()));
        assert_eq!(copies(&folder), 0, "an open window's copy is not offered to another");
        desk.give(ending(&folder));
        desk.until("it is gone", |_| on_disk().count() == 0);
    }
}

#[test]
fn a_signal_closes_the_window_with_no_question_and_keeps_the_work() {
    let folder = Folder::new();
    let mut desk = Desk::start("example:key-press", &folder);
    desk.give(Action::Bookmark);
    desk.0.stopper()();
    desk.until("it has quit", App::has_quit);
    assert_eq!(copies(&folder), 1);
}

#[test]
#[cfg(unix)]
fn it_is_private_even_in_a_folder_that_was_not() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for was_there in [false, true] {
        let folder = Folder::new();
        if was_there {
            std::fs::create_dir(folder.path("recovery")).unwrap();
        }
        Desk::start("example:key-press", &folder).give(Action::Bookmark);
        assert_eq!(mode(&folder.path("recovery")), 0o700);
        let copy = abandoned_recoveries(&folder.path("recovery")).remove(0).path;
        let files = Vec::from_iter(copy.read_dir().unwrap().map(|file| mode(&file.unwrap().path())));
        assert_eq!((mode(&copy), files), (0o700, vec![0o600; 3]));
    }
}

#[test]
fn several_are_one_notice_and_stay_until_they_are_deleted() {
    let folder = Folder::new();
    for example in ["example:key-press", "example:crowd"] {
        Desk::start(example, &folder).give(Action::Bookmark);
    }
    // As the first release left them.
    folder.run("run example:two-models --save recovery/run-old.clockscope", 0);
    let host = Host { recovery_folder: Some(folder.path("recovery")), has_file_dialogs: false };
    let mut window = Window::start("example:two-models", host, [1600.0, 1200.0]);
    assert_eq!(window.text().matches("can be recovered").count(), 1);
    window.assert_shows(&["key-press: 1 run", "crowd: 1 run", "A run: 1 run"]);
    window.choose(&["Delete crowd", "Not now"]);
    assert_eq!(copies(&folder), 2);
    window.choose(&["File", "Recover unsaved work", "Recover A run"]);
    window.wait_for("Save it to keep it");
    assert_eq!(window.document().title(), "Two models, one clock");
}

#[test]
fn work_done_while_another_file_is_read_is_asked_about() {
    let folder = Folder::new();
    let mut desk = Desk::start("example:key-press", &folder);
    desk.0.apply(Command::Open(std::path::PathBuf::from("example:crowd").into()));
    desk.give(Action::Bookmark);
    assert_eq!((desk.document().file_name().as_str(), desk.document().view.notes.bookmarks.len()), ("key-press", 1));
}

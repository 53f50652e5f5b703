//! The real binary in a real window, driven by real key presses.

#![cfg(unix)]

use std::process::Command;

use crate::support::*;

fn xdotool(arguments: &str) -> String {
    let output = Command::new("xdotool").args(arguments.split_whitespace()).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// With no session bus and no programs to find, the system's file dialog gives way to the typed path.
fn start(folder: &Folder, arguments: &str, title: &str) -> (Running, String) {
    let mut command = folder.command(arguments);
    command.env("XDG_DATA_HOME", folder.path("data")).env("PATH", "").env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    let running = Running::start(command.env_remove("WAYLAND_DISPLAY"));
    let find = || xdotool(&format!("search --onlyvisible --name ^{title}"));
    eventually("the window shows", || !find().is_empty());
    let window = find();
    xdotool(&format!("windowfocus --sync {window}"));
    (running, window)
}

fn abandoned(folder: &Folder) -> usize {
    clockscope::files::abandoned_recoveries(&folder.path("data/clockscope/recovery")).len()
}

#[test]
#[ignore = "needs an X display and xdotool"]
fn it_runs_survives_a_signal_saves_and_quits() {
    let folder = Folder::new();
    let (mut first, window) = start(&folder, "", "key-press");
    xdotool("key Home n");
    eventually("it is bookmarked", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        xdotool("key b");
        xdotool(&format!("getwindowname {window}")) == "key-press * - Clockscope"
    });
    assert!(Command::new("kill").arg(first.0.id().to_string()).status().unwrap().success());
    assert_eq!((first.exit_code(), abandoned(&folder)), (Some(0), 1));

    let (mut second, window) = start(&folder, "example:two-models", "two-models");
    xdotool("key b ctrl+s");
    eventually("it is saved", || {
        xdotool("key Return");
        std::thread::sleep(std::time::Duration::from_millis(200));
        xdotool(&format!("getwindowname {window}")) == "two-models.clockscope - Clockscope"
    });
    xdotool("key ctrl+q");
    assert_eq!((second.exit_code(), abandoned(&folder)), (Some(0), 1));
    assert_eq!(Window::open(folder.path("two-models.clockscope")).document().view.notes.bookmarks.len(), 1);
}

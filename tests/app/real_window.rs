//! The real binary in a real window, driven by real key presses.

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

fn recovery_file(folder: &Folder) -> Option<String> {
    let entry = std::fs::read_dir(folder.path("data/clockscope/recovery")).ok()?.next()?.ok()?;
    Some(format!("data/clockscope/recovery/{}", entry.file_name().to_str()?))
}

#[test]
#[ignore = "needs an X display and xdotool"]
fn it_runs_survives_a_kill_saves_and_quits() {
    let folder = Folder::new();
    let (mut first, _) = start(&folder, "", "key-press");
    let whole = folder.json("run example:key-press", 0);
    eventually("it has played to the end", || {
        recovery_file(&folder)
            .and_then(|file| folder.report_so_far(&file))
            .is_some_and(|so_far| so_far["outcome"] == "finished")
    });
    first.kill();

    let recovery = recovery_file(&folder).unwrap();
    let (mut second, window) = start(&folder, &format!("{}", folder.path(&recovery).display()), "A.key.press");
    xdotool("key Home n b ctrl+s");
    eventually("it is saved", || {
        xdotool("key Return");
        std::thread::sleep(std::time::Duration::from_millis(200));
        xdotool(&format!("getwindowname {window}")) == "untitled.clockscope - Clockscope"
    });
    xdotool("key ctrl+q");
    assert_eq!(second.exit_code(), Some(0));
    assert_eq!(folder.json("report untitled.clockscope", 0), whole);
    assert_eq!(recovery_file(&folder), None);

    let reopened = Window::open(folder.path("untitled.clockscope"));
    let bookmark = reopened.document().view.notes.bookmarks[0].record;
    assert_eq!(bookmark, reopened.positions_of(clockscope_trace::Kind::Extend)[0]);
}

//! Kills, failed saves, runaways and files from earlier releases.

use std::process::Stdio;

use clockscope::ui::Launch;
use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Caps, Engine, Setup};
use clockscope_formats::session::SessionWriter;

use crate::support::*;

/// It ticks once, and then sleeps for a day.
const SLEEPER: &str = r#"(clock: RealTime(), participants: [(name: "a", start: [Schedule("e", "10ms"), Schedule("e", "86400s")], on: {"e": []})])"#;

fn start_sleeper(folder: &Folder, grows_as: &str) -> Running {
    folder.write("sleeper.ron", SLEEPER);
    let running = Running::start(folder.command("run sleeper.ron --paced --save s.clockscope").stdout(Stdio::null()));
    eventually("the tick is on disk", || {
        folder.report_so_far(grows_as).is_some_and(|report| report["sim_ns"] == 10 * MS)
    });
    running
}

#[test]
fn a_kill_leaves_the_earlier_file_and_the_run_so_far() {
    let folder = Folder::new();
    let earlier = folder.json("run example:key-press --save s.clockscope", 0);
    start_sleeper(&folder, "s.clockscope.partial").kill();
    assert_eq!(folder.json("report s.clockscope", 0), earlier);
    assert_says(&folder.run("replay s.clockscope.partial", 0).1, &["last good block"]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_closes_the_session_properly() {
    let folder = Folder::new();
    let mut running = start_sleeper(&folder, "s.clockscope");
    running.press_ctrl_c();
    assert_eq!(running.exit_code(), Some(1));
    assert_eq!(folder.run("replay s.clockscope", 0).1, "");
}

#[test]
fn a_read_only_file_is_left_alone() {
    let folder = Folder::new();
    let path = folder.write("kept.csv", "precious");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).unwrap();
    for command in ["run example:key-press --save kept.csv", "export example:key-press -o kept.csv"] {
        assert_says(&folder.run(command, 2).1, &["read-only", "earlier file is unchanged"]);
        assert_eq!(folder.read("kept.csv"), "precious");
    }
}

/// A limit on file size fails a write midway, as a full disk does.
#[test]
#[cfg(unix)]
fn a_write_that_fails_midway_leaves_the_earlier_file_whole() {
    let folder = Folder::new();
    folder.run("run example:key-press --save kept.csv", 0);
    let earlier = std::fs::read(folder.path("kept.csv")).unwrap();
    for command in ["run example:crowd --save kept.csv", "export example:crowd -o kept.csv"] {
        let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {command}");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_clockscope")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_says(
            &String::from_utf8_lossy(&output.stderr),
            &["cannot write kept.csv", "earlier file is unchanged", "too large"],
        );
        assert_eq!(std::fs::read(folder.path("kept.csv")).unwrap(), earlier);
    }
}

#[test]
fn a_runaway_ends_at_its_cap_with_its_records_kept() {
    let folder = Folder::new();
    folder.write(
        "loop.ron",
        r#"(participants: [(name: "a", start: [ScheduleNow("e")], on: {"e": [ScheduleNow("e")]})])"#,
    );
    assert_eq!(folder.json("run loop.ron --max-steps 5000 --save s.clockscope", 1)["outcome"], "limit");
    folder.run("replay s.clockscope", 0);
}

#[test]
fn the_sample_sessions_of_every_format_open_whole() {
    let folder = Folder::new();
    for name in ["format-1", "format-1-attached"] {
        for ending in ["clockscope", "json"] {
            folder.fetch(&format!("tests/sessions/{name}.{ending}"));
        }
        let expected: serde_json::Value = serde_json::from_str(&folder.read(&format!("{name}.json"))).unwrap();
        let report = folder.json(&format!("replay {name}.clockscope"), 0);
        assert!(expected.as_object().unwrap().iter().all(|(field, value)| report[field] == *value), "{report:#}");
    }
    let mut window = Window::open(folder.path("format-1.clockscope"));
    window.choose(&["Setup", "Arrange the lanes"]);
    window.assert_shows(&["the first extension", "Show 1 hidden", "any extension"]);

    let mut window = Window::open(folder.fetch("tests/sessions/format-2.clockscope"));
    window.settle();
    window.click("Setup");
    window.assert_shows(&["Baseline", "Strict from 650 ms", "the first extension", "Run 2 removes 250 ms of drift"]);
    for run in ["Show run 1", "Show run 2"] {
        window.choose(&[run, "Run", "Verify replay"]);
        window.wait_for(&format!("The replay is the same, in all {} records", window.document().trace().len()));
        assert_eq!(window.document().view.notes.bookmarks[0].note, "the first extension");
    }
}

#[test]
fn at_the_record_cap_the_window_pauses_and_can_go_on() {
    let folder = Folder::new();
    let endless = r#"(participants: [(name: "a", every: {"e": "1ms"}, on: {"e": []})])"#;
    let setup = Setup { caps: Caps { records: 20_000, ..Caps::default() }, ..Setup::default() };
    let location = folder.write("endless.ron", endless).into();
    let launch = Launch::Open { location, flags: Box::new(|_| Ok(setup)), run: None, follow: false };
    let mut window = Window::launch(launch, Default::default(), [1440.0, 860.0]);
    window.pause();
    for cap in [20_000, 40_000] {
        window.run_to_end();
        window.assert_shows(&["Paused at the cap"]);
        assert!(window.document().can_grow() && (cap..2 * cap).contains(&window.document().trace().len()));
    }
}

#[test]
fn a_session_whose_records_do_not_replay_is_caught_and_stays_viewable() {
    let folder = Folder::new();
    let text = include_str!("../../assets/examples/key-press.ron");
    let mut engine = Engine::new(Scenario::parse(text).unwrap().into(), &Setup::default()).unwrap();
    assert!((0..100).all(|_| engine.step()));
    let origin = clockscope_engine::origin_of(&text.replace("\"2ms\"", "\"3ms\""), &Setup::default());
    let mut writer = SessionWriter::new(Vec::new(), &origin).unwrap();
    writer.append(&engine.take_batch()).unwrap();
    let mut window = Window::open(folder.write("altered.clockscope", writer.finish().unwrap()));
    assert_eq!(folder.json("replay altered.clockscope", 1)["same"], false);

    window.run_to_end();
    window.assert_shows(&["The run cannot go on", "still here"]);
    assert_eq!(window.document().trace().len(), engine.position());
}

//! A real program, driven by the same keys and buttons as a scenario.

use clockscope::ui::{Command, Source};
use clockscope_trace::Kind;
use egui::{Key, Modifiers};

use crate::support::*;

/// It makes as many steps as its first argument says, a simulated second each.
const TANK: &str = "
import sys

class Tank:
    level = 0
    def step(self, t):
        self.level += 2

def main():
    tank = Tank()
    for second in range(1, int(sys.argv[1]) + 1):
        tank.step(second)
    print('level', tank.level)

main()
";

fn recording(folder: &Folder, command: &str, step: &str, starts_paused: bool) -> Window {
    folder.write("tank.py", TANK);
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "Record a command…"]);
    window.type_into("In folder", folder.path("").to_str().unwrap());
    window.type_into("Step function", step);
    if starts_paused {
        window.click("Start paused");
    }
    window.enter("Command", command);
    window
}

fn steps(window: &Window) -> usize {
    window.positions_of(Kind::Call).len()
}

/// Until the program is held with this many steps made.
#[track_caller]
fn held_after(window: &mut Window, made: usize) {
    window.until(&format!("it is held after {made} steps"), |window| {
        steps(window) == made && window.document().gate_at_cursor().is_some_and(|gate| !gate.held.is_empty())
    });
}

#[track_caller]
fn ended(window: &mut Window, runs: usize) {
    window.until("it has ended", |window| {
        window.document().source() == Source::Recording && window.document().runs().len() == runs
    });
    window.settle();
}

fn go(window: &mut Window, text: &str) {
    window.press_with(Modifiers::COMMAND, Key::K);
    window.enter("Go to or do", text);
}

#[test]
fn it_starts_paused_steps_breaks_shows_its_variables_and_ends_with_its_own_output() {
    let folder = Folder::new();
    let mut window = recording(&folder, "python3 tank.py 20", "tank:Tank.step", true);
    held_after(&mut window, 0);
    for (made, key) in [(1, Modifiers::NONE), (2, Modifiers::SHIFT), (3, Modifiers::ALT)] {
        window.press_with(key, Key::ArrowRight);
        held_after(&mut window, made);
    }
    window.wait_for("self.level: 6");
    window.assert_shows(&["Tank is held, and goes next"]);
    window.click("main, tank.py:12");
    window.assert_shows(&["second: 4"]);

    go(&mut window, "break 10.5s");
    window.click("Play");
    held_after(&mut window, 10);
    window.wait_for("second: 11");
    window.assert_shows(&["a breakpoint on the clock at 10.5 s"]);

    window.press(Key::Space);
    ended(&mut window, 1);
    window.click("Output");
    window.assert_shows(&["level 40", "ended with status 0"]);
    assert!(steps(&window) == 20 && !window.positions_of(Kind::Hold).is_empty());
}

#[test]
fn its_clock_and_strict_timing_change_in_mid_run_and_an_owner_is_refused() {
    let folder = Folder::new();
    let mut window = recording(&folder, "python3 tank.py 100000", "tank:Tank.step", true);
    held_after(&mut window, 0);
    window.press(Key::Num3);
    window.assert_shows(&["no owner can be imposed"]);
    window.click("Real-time options");
    window.enter("Real-time speed", "50");
    window.press(Key::Escape);
    window.choose(&["Strict timing", "Play"]);
    window.until("it goes on", |window| steps(window) > 5 && window.document().is_strict());
    window.click("Pause");
    window.until("it is held", |window| window.document().gate_at_cursor().is_some_and(|gate| !gate.held.is_empty()));
    let (trace, calls) = (window.document().trace(), window.positions_of(Kind::Call));
    let settings: Vec<&str> =
        window.positions_of(Kind::Setting).iter().map(|pos| trace.names.word(trace.get(*pos).name)).collect();
    assert_says(&settings.join(" "), &["realtime", "50", "strict=on"]);
    // No step came before its time, at 20 ms of wall time each.
    assert!((trace.get(calls[5]).wall - trace.get(calls[0]).wall).0 > 60 * MS);
    window.click("Stop recording");
    ended(&mut window, 1);
}

#[test]
fn debug_from_here_runs_it_again_and_holds_it_before_that_step() {
    let folder = Folder::new();
    let mut window = recording(&folder, "python3 tank.py 20", "tank:Tank.step", false);
    ended(&mut window, 1);
    let eighth = window.positions_of(Kind::Call)[7];
    window.0.state_mut().apply(Command::GoTo(eighth));
    window.click("Debug from here");
    held_after(&mut window, 7);
    window.wait_for("self.level: 14");
    assert!(window.document().shown().name().starts_with("Debugging Tank"));
}

#[test]
fn a_saved_command_is_looked_over_and_what_was_masked_is_asked_for() {
    let folder = Folder::new();
    let mut window = recording(&folder, "python3 tank.py 3 --api-key sesame-123456", "tank:Tank.step", false);
    ended(&mut window, 1);
    assert!(!window.text().contains("sesame"));

    folder.write("tank.py", format!("{TANK}open('key', 'w').write(sys.argv[3])"));
    let mut window = Window::open(folder.path("tank.clockscope"));
    window.choose(&["Record again", "Record"]);
    assert!(window.document().runs().len() == 1 && window.text().contains("has yet to be typed"));
    window.type_into("Value for --api-key", "another-key");
    window.click("Record");
    ended(&mut window, 2);
    assert_eq!(folder.read("key"), "another-key");
}

#[test]
fn a_program_that_dies_before_its_first_step_shows_its_status_and_traceback() {
    let folder = Folder::new();
    let mut window = recording(&folder, "python3 tank.py many", "tank:Tank.step", false);
    ended(&mut window, 1);
    window.assert_shows(&["ended with status 1", "ValueError: invalid literal"]);
}

#[test]
fn a_hunt_says_first_how_often_it_runs_and_opens_the_two_runs_that_differ() {
    let folder = Folder::new();
    folder.write(
        "dice.py",
        "import random\ndef step(t): pass\nfor t in range(1, 4): step(t)\nraise SystemExit(print(random.random()))",
    );
    let mut window = recording(&folder, "python3 dice.py", "dice:step", false);
    ended(&mut window, 1);
    window.press_with(Modifiers::COMMAND, Key::H);
    window.assert_shows(&["This runs the command up to"]);
    window.click("Start the hunt");
    window.assert_shows(&["Progress of the hunt"]);
    window.wait_for("The result varies from run to run");
    window.click("Compare the two runs");
    ended(&mut window, 3);
    assert!(window.document().comparison().is_some() && window.document().has_unsaved_work());
}

#[test]
fn a_time_to_stop_at_is_given_in_the_form_or_in_plain_words_and_the_readout_agrees() {
    let folder = Folder::new();
    folder.write("tank.py", TANK);
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "Record a command…"]);
    window.type_into("In folder", folder.path("").to_str().unwrap());
    window.type_into("Step function", "tank:Tank.step");
    window.type_into("Stop at", "3.5 s");
    window.enter("Command", "python3 tank.py 20");
    held_after(&mut window, 3);
    window.click("Stop at a time…");
    window.control("Go to or do").type_text("6.5 s");
    window.press(Key::Enter);
    window.click("Play");
    held_after(&mut window, 6);
    let held = window.document().gate_at_cursor().unwrap().held[0].time;
    for _ in 0..3 {
        window.press(Key::X);
        window.assert_shows(&[&format!("simulated {held}")]);
    }
    window.press(Key::Home);
    window.wait_for("self.level: 12");
}

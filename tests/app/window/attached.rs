use clockscope_core::FindingKind;
use clockscope_trace::{Flags, Kind};
use egui::Key;

use crate::support::*;

fn listening(wait_for: &str) -> (Window, String) {
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "Listen for programs…"]);
    window.type_into("Address", "127.0.0.1:0");
    window.enter("Wait for", wait_for);

    let address = window.document().shown().listening().unwrap().attendance.address.unwrap().to_string();
    window.assert_shows(&[&address, "Waiting for"]);
    (window, address)
}

#[test]
fn pause_withholds_grants_and_a_step_lets_one_through() {
    let (mut window, address) = listening("arm");
    let mut arm = Client::join(&address, "arm");
    assert_eq!(arm.granted(), 0);
    window.until("it is granted", |window| window.positions_of(Kind::Grant).len() == 1);
    window.click("Pause");
    window.settle();
    arm.ask_for(MS);
    window.0.run_steps(30);
    assert!(window.positions_of(Kind::Advance).is_empty());

    window.click("Next advance");
    window.settle();
    assert_eq!((window.at_cursor().kind, window.at_cursor().sim.0), (Kind::Advance, MS));
    assert!(window.document().trace().get(window.positions_of(Kind::Request)[0]).is(Flags::PAUSED));
    window.click("Play");
    assert_eq!(arm.granted(), MS);
    arm.leave();
    window.wait_for("The run is over: ");
    window.choose(&["Run", "Verify replay"]);
    window.wait_for("The replay is the same");
}

#[test]
fn a_program_that_dies_is_named_and_one_that_owns_the_clock_is_not_paused() {
    let (mut window, address) = listening("stage, eye");
    let [mut stage, mut eye] = ["stage", "eye"].map(|name| Client::join(&address, name));
    assert_eq!([stage.granted(), eye.granted()], [0, 0]);
    drop(eye);
    window.wait_for("eye died");
    window.until("it is a finding", |window| {
        window.document().report().findings.iter().any(|finding| finding.kind == FindingKind::Died)
    });

    window.choose(&["Owned by", "Owned by stage"]);
    window.until("the stage owns it", |window| window.document().settings().clock.to_string() == "owned:stage");
    window.press(Key::Space);
    window.settle();
    let cursor = window.document().cursor();
    stage.ask_for(MS);
    assert_eq!(stage.granted(), MS);
    window.until("the advance comes in", |window| window.positions_of(Kind::Advance).len() == 1);
    assert_eq!(window.document().cursor(), cursor);
    window.click("Stop");
    assert_eq!(stage.hear()["op"], "end");
}

#[test]
fn a_restart_asks_before_it_ends_real_programs_and_keeps_what_they_did() {
    let folder = Folder::new();
    let (mut window, address) = listening("arm");
    let mut arm = Client::join(&address, "arm");
    arm.granted();
    arm.ask_for(MS);
    window.until("the clock moves", |window| window.document().report().sim_ns == MS);
    window.choose(&["Restart", "End it"]);
    window.wait_for("No program has joined yet.");
    window.choose(&["Show run 1", "Examples", "Two models, one clock", "Save"]);
    window.enter("Path", folder.path("live").to_str().unwrap());
    window.until("the other opens", |window| window.document().scenario().is_some() && window.document().is_scripted());
    assert_eq!(folder.json("replay live.clockscope", 0)["sim_ns"], MS);
}

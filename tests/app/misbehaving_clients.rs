//! Each is named and dealt with, and harms neither the others nor the recording.

use serde_json::json;

use crate::support::*;

/// `bad` does its worst while `good` waits on it; then `good` must go on as if nothing had happened.
#[track_caller]
fn dies_alone(reason: &str, misbehave: impl FnOnce(Client) -> Option<Client>) {
    let mut server = Server::start("--wait-for good,bad");
    let [mut good, bad] = server.gather(["good", "bad"]);
    good.ask_for(MS);
    let _still_connected = misbehave(bad);
    assert_eq!(good.granted(), MS);
    good.leave();
    let report = server.finish(0);
    assert_eq!(finding(&report, "died")["who"], json!(["bad"]));
    assert_says(finding(&report, "died")["text"].as_str().unwrap(), &[reason]);
    assert_says(&server.folder.read("said.txt"), &["bad died", reason]);
}

#[test]
fn one_that_closes_without_leaving() {
    dies_alone("connection closed", |_| None);
}

#[test]
fn one_that_sends_garbage_is_told_why() {
    for (line, reason) in [
        (&b"\xff\xfe\x00hello\n"[..], "not a line of the wire"),
        (b"{\"op\":\"wiat\"}\n", "`wait`"),
        (b"{\"op\":\"wait\",\"t\":0.05}\n", "whole nanoseconds"),
        (b"{\"op\":\"wait\",\"t_s\":0.05}\n", "goes in `t`"),
        (b"{\"op\":\"answer\",\"id\":7}\n", "no ask with id 7"),
        (b"{\"op\":\"join\",\"name\":\"other\"}\n", "joined twice"),
    ] {
        dies_alone(reason, |mut bad| {
            bad.write(line);
            assert_says(&bad.refused(), &[reason]);
            Some(bad)
        });
    }
}

#[test]
fn one_that_never_ends_its_line() {
    dies_alone("longer than the limit", |mut bad| {
        while bad.write(&[b'x'; 1 << 16]) {}
        Some(bad)
    });
}

#[test]
fn one_that_floods() {
    dies_alone("flooded", |mut bad| {
        while bad.write("{\"op\":\"note\",\"ev\":\"event\",\"name\":\"e\"}\n".repeat(1000).as_bytes()) {}
        Some(bad)
    });
}

#[test]
fn one_that_stops_reading() {
    let mut server = Server::start("--wait-for good,deaf");
    let [mut good, mut deaf] = server.gather(["good", "deaf"]);
    let parcel = json!({"op": "send", "to": "deaf", "name": "bulk", "data": "x".repeat(900_000)}).to_string() + "\n";
    for step in (1..200).take_while(|_| !server.folder.read("said.txt").contains("deaf died")) {
        // Asking ahead of its grants is all that it can do, so it must not outrun them.
        deaf.ask_for(step);
        good.write(parcel.as_bytes());
        good.ask_for(step);
        assert_eq!(good.granted(), step);
    }
    good.leave();
    assert_says(finding(&server.finish(0), "died")["text"].as_str().unwrap(), &["deaf", "stopped reading"]);
}

#[test]
fn strangers_are_turned_away_without_a_mark_on_the_run() {
    let mut server = Server::start("");
    let [mut arm] = server.gather(["arm"]);
    let _mute = Client::connect(&server.address);
    assert_says(&server.join("arm").refused(), &["`arm` is in use"]);
    for (line, reason) in [
        ("GET / HTTP/1.1\r\n", "not a line of the wire"),
        ("{\"op\":\"wait\"}\n", "must be a join"),
        ("{\"op\":\"join\",\"v\":2,\"name\":\"new\"}\n", "version 1"),
    ] {
        let mut stranger = Client::connect(&server.address);
        stranger.write(line.as_bytes());
        assert_says(&stranger.refused(), &[reason]);
        assert!(stranger.hear().is_null());
    }
    arm.ask_for(MS);
    assert_eq!(arm.granted(), MS);
    arm.leave();
    assert_eq!(server.finish(0)["participants"].as_array().unwrap().len(), 1);
}

#[test]
fn one_that_hangs_is_named_and_then_blamed() {
    let mut server = Server::start("--wait-for good,hung --stall-after 5200ms");
    let [mut good, _hung] = server.gather(["good", "hung"]);
    good.ask_for(MS);
    assert_eq!(good.hear(), json!({"op": "end", "outcome": "stalled"}));
    assert_eq!(finding(&server.finish(1), "stall")["who"][0], "hung");
    assert_says(&server.folder.read("said.txt"), &["hung has been holding the clock"]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_tells_everyone_and_keeps_the_recording() {
    let mut server = Server::start("");
    let [mut arm] = server.gather(["arm"]);
    arm.ask_for(MS);
    arm.granted();
    server.process.press_ctrl_c();
    assert_eq!(arm.hear(), json!({"op": "end", "outcome": "open"}));
    assert_eq!(server.finish(1)["sim_ns"], MS);
}

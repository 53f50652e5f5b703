//! Blame goes to the root.

use clockscope_core::{FindingKind, Severity};

use crate::support::*;

fn blamed(fields: &str, cast: &str, kind: FindingKind) -> Vec<String> {
    finding(&run(&scenario(fields, cast), &[]), kind).who
}

fn awaiting(who: &str, from: &str) -> String {
    format!(r#"(name: "{who}", start: [Await(from: "{from}", message: "m")], on: {{"m": []}}),"#)
}

#[test]
fn a_stall_is_blamed_on_the_end_of_the_chain() {
    for fate in ["Hang", "Leave", "Crash", ""] {
        let cast = format!(r#"{} {} (name: "c", start: [{fate}])"#, awaiting("a", "b"), awaiting("b", "c"));
        assert_eq!(blamed("", &cast, FindingKind::Stall), ["c", "b", "a"], "{fate}");
    }
}

#[test]
fn a_circle_is_printed_whole_without_its_bystanders() {
    let cast = [awaiting("bystander", "a"), awaiting("a", "b"), awaiting("b", "c"), awaiting("c", "a")].concat();
    let stall = finding(&run(&scenario("", &cast), &[]), FindingKind::Stall);
    assert_eq!(stall.who, ["b", "c", "a"]);
    assert_says(&stall.text, &["m from a", "m from b", "m from c"]);
}

#[test]
fn the_bottleneck_is_the_most_time_in_total() {
    let cast = r#"(name: "long", every: {"t": "500ms"}, on: {"t": [Work("30ms")]}), (name: "often", every: {"t": "10ms"}, on: {"t": [Work("2ms")]})"#;
    assert_eq!(blamed(r#"until: "1s","#, cast, FindingKind::Bottleneck), ["often"]);
}

#[test]
fn time_spent_blocked_counts_against_the_peer() {
    let cast = r#"(name: "model", strict: true, cost: "1ms", every: {"t": "10ms"}, on: {"t": [Ask(to: "arm", phase: "p", planned: "0")]}), (name: "arm", answer: "20ms")"#;
    assert_eq!(blamed(r#"until: "100ms","#, cast, FindingKind::Bottleneck), ["arm"]);
    assert_eq!(blamed(r#"until: "100ms", clock: RealTime(),"#, cast, FindingKind::Lag)[0], "arm");
}

#[test]
fn an_abort_is_blamed_on_whoever_made_the_run_late() {
    let cast = r#"(name: "victim", every: {"t": "100ms"}, on: {"t": []}), (name: "hog", start: [Schedule("e", "150ms")], on: {"e": [Work("300ms")]})"#;
    assert_eq!(blamed(r#"until: "1s", clock: RealTime(hard_limit: "100ms"),"#, cast, FindingKind::Lag)[0], "hog");
}

#[test]
fn a_slow_link_is_named_as_such() {
    assert_says(
        &finding(&run(&example("slow-link"), &[]), FindingKind::Lag).text,
        &["25 ms further behind", "120 ms is its link"],
    );
}

#[test]
fn old_and_unread_messages() {
    let sender = r#"(name: "a", every: {"t": "10ms"}, on: {"t": [Send(to: "b", message: "m")]}),"#;
    let with = |receiver: &str| {
        run(
            &scenario(r#"until: "300ms","#, &format!(r#"{sender} (name: "b", on: {{"m": [], "t": []}}, {receiver})"#)),
            &[],
        )
    };
    let stale = finding(&with(r#"every: {"t": "100ms"}"#), FindingKind::StaleMessage);
    assert_eq!((stale.severity, stale.who[0].as_str()), (Severity::Warning, "b"));
    assert_says(&finding(&with("start: [Leave]"), FindingKind::StaleMessage).text, &["had left", "30 messages"]);
    assert_says(&finding(&with(r#"every: {"t": "1h"}"#), FindingKind::StaleMessage).title, &["never read"]);
    assert_eq!(with(r#"every: {"t": "100ms"}, wake_on_message: true"#).report().findings, []);
}

#[test]
fn a_crash_an_early_end_and_a_request_for_the_past() {
    assert_eq!(blamed("", r#"(name: "a", start: [Crash])"#, FindingKind::Died), ["a"]);
    assert_eq!(blamed(r#"until: "1s","#, r#"(name: "a")"#, FindingKind::Idle), ["a"]);
    let cast = r#"(name: "a", start: [Schedule("e", "1s")], on: {"e": [ScheduleAt("f", "1ms")], "f": []})"#;
    assert_eq!(blamed("", cast, FindingKind::PastRequest), ["a"]);
}

#[test]
fn a_run_that_ends_between_two_ticks_is_not_idle() {
    assert_eq!(
        run(&scenario(r#"until: "250ms","#, r#"(name: "a", every: {"t": "100ms"}, on: {"t": []})"#), &[])
            .report()
            .findings,
        []
    );
}

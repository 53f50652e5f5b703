//! One test for each rule of the time model that no example shows.

use clockscope_core::{FindingKind, Outcome};
use clockscope_engine::{Caps, Input, Setup};
use clockscope_trace::Kind;
use clockscope_trace::time::WallTime;

use crate::support::*;

const TICKER: &str = r#"(name: "a", every: {"t": "100ms"}, on: {"t": [], "x": []})"#;

#[test]
fn speed_and_oversleep_set_when_the_clock_wakes() {
    let run = run(&scenario(r#"until: "200ms", clock: RealTime(speed: 2, oversleep: "1ms"),"#, TICKER), &[]);
    let wakings: Vec<_> =
        of_kind(&run, Kind::Advance).iter().map(|(_, advance)| (advance.wall.0 / MS, advance.value / MS)).collect();
    assert_eq!(wakings, [(51, 2), (101, 2)]);
}

#[test]
fn a_late_run_catches_up_or_slips() {
    let text = scenario(
        r#"until: "400ms", clock: RealTime(),"#,
        r#"(name: "a", every: {"t": "100ms"}, on: {"t": [Work("cycle(250ms, 0, 0, 0)")]})"#,
    );
    let walls = |settings| {
        of_kind(&run(&text, settings), Kind::Event).iter().map(|(_, event)| event.wall.0 / MS).collect::<Vec<_>>()
    };
    assert_eq!(walls(&[]), [100, 350, 350, 400]);
    assert_eq!(walls(&["clock=realtime;late=slip"]), [100, 350, 450, 550]);
    assert_says(&finding(&run(&text, &["clock=realtime;late=slip"]), FindingKind::Lag).title, &["slipped by 150 ms"]);
}

#[test]
fn a_change_of_mode_or_speed_never_makes_time_jump() {
    let (mut engine, trace) = begin(&scenario(r#"until: "300ms","#, TICKER), &setup(&["100ms:clock=realtime"]));
    while engine.due().is_some_and(|due| due.wall == WallTime::ZERO) {
        engine.step();
    }
    engine.apply(WallTime(60 * MS), Input::Change("clock=realtime;speed=2".parse().unwrap())).unwrap();
    let walls: Vec<_> =
        of_kind(&finish(engine, trace), Kind::Advance).iter().map(|(_, advance)| advance.wall.0 / MS).collect();
    assert_eq!(walls, [0, 80, 130]);
}

#[test]
fn an_injected_event_interrupts_a_sleep() {
    let (mut engine, trace) = begin(&scenario(r#"until: "100ms", clock: RealTime(),"#, TICKER), &Setup::default());
    while engine.due().is_some_and(|due| due.wall == WallTime::ZERO) {
        engine.step();
    }
    engine.apply(WallTime(30 * MS), Input::Inject { who: "a".into(), event: "x".into() }).unwrap();
    assert_eq!(story(&finish(engine, trace), "a"), "x@30 t@100");
}

#[test]
fn a_joiner_in_real_time_gets_the_present() {
    let late = r#"(name: "b", joins_at: "130ms", start: [Send(to: "b", message: "m")], every: {"t": "50ms"}, wake_on_message: true, on: {"t": [], "m": []})"#;
    assert_eq!(
        story(&run(&scenario(r#"until: "200ms", clock: RealTime(),"#, &format!("{TICKER}, {late}")), &[]), "b"),
        "m@130 t@180"
    );
}

#[test]
fn traffic_waits_at_the_hub_for_one_that_has_not_joined() {
    let cast = r#"(name: "a", start: [Send(to: "b", message: "m")]), (name: "b", joins_at: "5ms", on: {"m": []})"#;
    let run = run(&scenario("", cast), &[]);
    assert_eq!((story(&run, "b").as_str(), of_kind(&run, Kind::Grant).len()), ("m@0", 2));
}

#[test]
fn waiting_for_change_alone_moves_the_clock_by_its_idle_step() {
    let cast = r#"(name: "a", start: [WaitForChange("c")], on: {"c": [WaitForChange("c")]})"#;
    assert_eq!(story(&run(&scenario(r#"until: "60ms", idle_step: "20ms","#, cast), &[]), "a"), "c@20 c@40 c@60");
}

#[test]
fn a_link_keeps_order_under_jitter() {
    let cast = r#"(name: "a", latency: "cycle(9ms, 1ms)", start: [Send(to: "b", message: "first"), Send(to: "b", message: "second")]), (name: "b", on: {"first": [], "second": []})"#;
    let run = run(&scenario("", cast), &[]);
    let arrivals: Vec<_> = of_kind(&run, Kind::Arrive)
        .iter()
        .map(|(_, arrive)| (run.trace.names.word(arrive.name), arrive.wall.0 / MS))
        .collect();
    assert_eq!(arrivals, [("first", 18), ("second", 18)]);
}

#[test]
fn messages_are_read_by_time_sent_and_then_by_place_in_the_file() {
    let cast = r#"(name: "slow", start: [Work("5ms"), Send(to: "c", message: "a")]), (name: "quick", start: [Send(to: "c", message: "b")]),
        (name: "c", start: [Schedule("t", "1s")], on: {"a": [], "b": [], "t": []})"#;
    assert_eq!(story(&run(&scenario("", cast), &[]), "c"), "a@1000 b@1000 t@1000");
}

#[test]
fn a_participant_that_costs_nothing_blocks_rather_than_extend_for_ever() {
    let cast = r#"(name: "a", start: [Ask(to: "b", phase: "p", planned: "10ms", then: "done")], on: {"done": []}), (name: "b", answer: "1ms")"#;
    assert_eq!(story(&run(&scenario("", cast), &[]), "a"), "done@60");
}

#[test]
fn a_rejected_movement_still_counts_as_the_last() {
    let cast = r#"(name: "a", start: [Move(to: "b", features: ["peck", "toe"], execution: "1ms", rejected: "no")],
        on: {"no": [Move(to: "b", features: ["peck", "thumb"], execution: "100ms", then: "yes")], "yes": []}), (name: "b", rejects: ["toe"])"#;
    let run = run(&scenario("", cast), &[]);
    assert_eq!(story(&run, "a"), "no@100 yes@300");
    assert_eq!(finding(&run, FindingKind::Rejected).who, ["b", "a"]);
}

#[test]
fn a_peer_that_has_left_rejects_new_asks_but_answers_old_ones() {
    let cast = r#"(name: "a", strict: true, start: [Ask(to: "b", phase: "p", planned: "1ms", then: "yes")],
        on: {"yes": [Ask(to: "b", phase: "p", planned: "1ms", rejected: "no")], "no": []}), (name: "b", answer: "5ms", start: [Work("1ms"), Leave])"#;
    assert_eq!(story(&run(&scenario("", cast), &[]), "a"), "yes@1 no@2");
}

#[test]
fn the_switch_overrides_the_action_which_overrides_the_participant() {
    let cast = r#"(name: "a", strict: true, cost: "1ms", start: [Ask(to: "b", phase: "p", planned: "0", strict: false)]), (name: "b", answer: "500us")"#;
    let extensions = |settings| of_kind(&run(&scenario("", cast), settings), Kind::Extend).len();
    assert_eq!([extensions(&[]), extensions(&["strict=on"]), extensions(&["strict=on", "strict:a=off"])], [1, 0, 1]);
}

#[test]
fn an_await_that_times_out_leaves_later_ones_in_step() {
    let text = example("dropped-frame").replace(r#"then: "steer""#, r#"then: "steer", timeout: "20ms""#);
    let run = run(&text, &[]);
    assert_eq!(events(&run, "driver").iter().filter(|(name, _)| name == "steer").count(), 14);
    assert_eq!((run.report().outcome, finding(&run, FindingKind::Missing).count), (Outcome::Finished, 6));
}

#[test]
fn ticks_passed_at_a_late_grant_run_once() {
    let cast = r#"(name: "owner", cost: "1ms", every: {"t": "100ms"}, on: {"t": []}), (name: "a", every: {"t": "30ms"}, on: {"t": []})"#;
    let run = run(&scenario(r#"until: "250ms", clock: Owned("owner"),"#, cast), &[]);
    assert_eq!(story(&run, "a"), "t@100 t@200 t@250");
    assert_says(&finding(&run, FindingKind::LateFollower).text, &["skipped 5 ticks"]);
}

#[test]
fn when_the_owner_leaves_the_rest_go_on() {
    let cast =
        format!(r#"(name: "owner", cost: "1ms", start: [Schedule("go", "150ms")], on: {{"go": [Leave]}}), {TICKER}"#);
    assert_eq!(
        story(&run(&scenario(r#"until: "300ms", clock: Owned("owner"),"#, &cast), &[]), "a"),
        "t@150 t@200 t@300"
    );
}

#[test]
fn a_period_that_changes_counts_on_from_the_last_tick() {
    let text =
        scenario(r#"until: "260ms", params: {"p": "100ms"},"#, r#"(name: "a", every: {"t": "$p"}, on: {"t": []})"#);
    assert_eq!(story(&run(&text, &["200ms:p=30ms"]), "a"), "t@100 t@200 t@230 t@260");
}

#[test]
fn changing_one_cost_reshuffles_no_other() {
    let text = scenario(
        r#"until: "1s", params: {"cost": "1ms"},"#,
        r#"(name: "a", cost: "$cost", start: [ScheduleNow("e")], on: {"e": [Schedule("e", "exp(50ms)")]})"#,
    );
    assert_eq!(events(&run(&text, &[]), "a"), events(&run(&text, &["cost=1ms..9ms"]), "a"));
    assert_ne!(
        events(&run(&text, &[]), "a"),
        events(&run_setup(&text, &Setup { seed: Some(1), ..Setup::default() }), "a")
    );
}

#[test]
fn an_endless_external_does_not_keep_a_finished_or_stalled_run_going() {
    let external = r#"external: [(at: "1ms", to: "a", event: "x", every: "1ms")],"#;
    let outcome =
        |fields: &str, cast: &str| run(&scenario(&format!("{fields} {external}"), cast), &[]).report().outcome;
    assert_eq!(outcome(r#"until: "250ms","#, TICKER), Outcome::Finished);
    assert_eq!(outcome(r#"until: "250ms", clock: RealTime(),"#, TICKER), Outcome::Finished);
    assert_eq!(outcome("", &format!(r#"{TICKER}, (name: "b", start: [Hang])"#)), Outcome::Stalled);
}

#[test]
fn each_runaway_ends_at_its_cap() {
    let caps = Caps { records: 5_000, steps: 500, extensions: 20, ..Caps::default() };
    for (cast, reason) in [
        (TICKER, "--max-records"),
        (r#"(name: "a", start: [Repeat(18446744073709551615, [Cancel("e")])], on: {"e": []})"#, "--max-steps"),
        (
            r#"(name: "a", cost: "1us", start: [Ask(to: "b", phase: "p", planned: "0")]), (name: "b", answer: "1h")"#,
            "--max-extensions",
        ),
        (r#"(name: "a", start: [ScheduleNow("e")], on: {"e": [Schedule("e", "2000000h")]})"#, "overflow"),
        (r#"(name: "a", start: [Repeat(9, [Work("2000000h")])])"#, "overflow"),
    ] {
        let report = run_setup(&scenario("", cast), &Setup { caps, ..Setup::default() }).report();
        assert_eq!((report.outcome, report.passed), (Outcome::Limit, false));
        assert_says(&report.reason, &[reason]);
    }
}

#[test]
fn each_expectation_can_hold_and_fail() {
    let cast = r#"(name: "a", cost: "2ms", every: {"t": "100ms"}, start: [Send(to: "a", message: "m"), Ask(to: "b", phase: "p", planned: "0")],
        on: {"t": [], "m": [], "unused": []}), (name: "b", answer: "1ms")"#;
    for (holds, fails) in [
        (r#"Before("m", "a/t")"#, r#"Before("t", "m")"#),
        (r#"Happens("t")"#, r#"Happens("unused")"#),
        (r#"Never("unused")"#, r#"Never("t")"#),
        (r#"At("t", "200ms")"#, r#"At("t", "201ms")"#),
        (r#"Count("t", 3)"#, r#"Count("t", 2)"#),
        ("Ends(Finished)", "Ends(Stalled)"),
        (r#"MaxDrift("50ms")"#, r#"MaxDrift("49ms")"#),
        (r#"MaxLag("2ms")"#, r#"MaxLag("1ms")"#),
        (r#"MaxMessageAge("50ms")"#, r#"MaxMessageAge("49ms")"#),
    ] {
        let run =
            |expect| run(&scenario(&format!(r#"until: "300ms", clock: RealTime(), expect: [{expect}],"#), cast), &[]);
        assert!(run(holds).report().passed, "{holds}");
        assert!(!run(fails).report().passed, "{fails}");
        finding(&run(fails), FindingKind::Expectation);
    }
    assert!(run(&scenario("expect: [Ends(Stalled)],", r#"(name: "a", start: [Hang])"#), &[]).report().passed);
}

//! Why, state, breakpoints and comparisons, on the examples.

use clockscope_analysis::{Breakpoint, Direction, first_difference, in_flight, standing_at, trade, why};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Lane};

use crate::support::*;

#[test]
fn an_extension_says_what_the_answer_needed_and_had() {
    let run = run(&example("key-press"), &[]);
    let why = why(&run.trace, of_kind(&run, Kind::Extend)[0].0);
    assert_says(&why.text, &["planned 0 ms", "needed 1.4 ms", "400 µs on the links", "1 ms in keyboard", "had 0 ms"]);
    let kinds: Vec<_> = why.causes.iter().map(|pos| run.trace.get(*pos).kind).collect();
    assert_eq!(kinds[..4], [Kind::Ask, Kind::PhaseStart, Kind::Event, Kind::Event]);
}

#[test]
fn an_advance_says_who_set_it_and_who_asked_last() {
    let run = run(&example("two-models"), &[]);
    assert_says(
        &why(&run.trace, of_kind(&run, Kind::Advance)[0].0).text,
        &["A's request for 1 s", "B asked last, 5 ms"],
    );
}

#[test]
fn a_late_message_says_which_rule_held_it() {
    let cast = r#"(name: "a", latency: "1ms", start: [Send(to: "b", message: "m")]), (name: "b", start: [Schedule("t", "1s")], on: {"m": [], "t": []})"#;
    let run = run(&scenario("", cast), &[]);
    assert_says(
        &why(&run.trace, of_kind(&run, Kind::Recv)[0].0).text,
        &["sent it at 0 ms", "arrived 1 ms", "read it at 1 s", "next grant"],
    );
}

#[test]
fn the_state_at_an_extension() {
    let run = run(&example("key-press"), &[]);
    let (trace, pos) = (&run.trace, of_kind(&run, Kind::Extend)[0].0);
    assert_eq!(
        [1, 2, 3].map(|lane| standing_at(trace, Lane(lane), pos).text(trace)),
        ["working", "idle", "waits until 500 ms"]
    );
    assert_eq!(in_flight(trace, Lane(1), pos, 9)[0].text, "preparation: the ask is on its way to keyboard");
}

#[test]
fn breakpoints_are_found_in_both_directions() {
    let run = run(&example("key-press"), &[]);
    let times = |breakpoint: Breakpoint| {
        [Direction::Forward, Direction::Back].map(|direction| {
            breakpoint.find(&run.trace, 0..run.trace.len(), direction).map(|pos| run.trace.get(pos).sim.0 / MS)
        })
    };
    assert_eq!(times(Breakpoint::Event("pressed".into())), [Some(350), Some(1850)]);
    assert_eq!(times(Breakpoint::Kind("extend".into())), [Some(400), Some(1900)]);
    assert_eq!(times(Breakpoint::Participant("screen".into())), [Some(0), Some(2000)]);
    assert_eq!(times(Breakpoint::Time(SimTime(210 * MS))), [Some(250); 2]);
    assert_eq!(times(Breakpoint::Drift(Span(100 * MS))), [Some(900), Some(1900)]);
    assert_eq!(times(Breakpoint::Lag(Span::ZERO)), [None; 2]);
    let slow = crate::support::run(&example("slow-link"), &[]);
    assert_eq!(
        Breakpoint::Lag(Span(60 * MS)).find(&slow.trace, 0..slow.trace.len(), Direction::Forward).map(|pos| slow
            .trace
            .get(pos)
            .sim
            .0),
        Some(300 * MS)
    );
}

#[test]
fn a_comparison_ignores_wall_time_and_states_the_trade() {
    let [loose, jittered, strict] =
        [&[][..], &["answer=900us..1100us"], &["strict=on"]].map(|settings| run(&example("key-press"), settings));
    assert_eq!(first_difference(&loose.trace, &jittered.trace, ["A", "B"], false, &|_| true), None);
    assert_eq!(loose.report().fingerprint, jittered.report().fingerprint);
    assert_ne!(loose.report().fingerprint, strict.report().fingerprint);
    let difference = first_difference(&loose.trace, &strict.trace, ["A", "B"], false, &|_| true).unwrap();
    assert_eq!(difference.text, "model extends preparation at 400 ms in A, but not in B.");
    assert_eq!(trade(&loose.report(), &strict.report()), "removes 350 ms of drift; takes 24% more wall time");
}

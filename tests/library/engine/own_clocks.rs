//! `offset`: a participant's own clock.

use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Delivery, Input, RemoteOp, Setup};
use clockscope_trace::Kind;
use clockscope_trace::time::SimTime;

use crate::support::*;

#[test]
fn a_join_carries_the_offset_and_alarms_go_by_the_own_clock() {
    let run = run(&example("own-clock"), &[]);
    let offsets: Vec<i64> = of_kind(&run, Kind::Join).iter().map(|(_, join)| join.value).collect();
    assert_eq!(offsets, [0, 10_000 * MS, -200 * MS]);
    assert_eq!(story(&run, "newcomer"), "cycle@300 alarm@300 cycle@400 cycle@500 cycle@600");
    assert!(run.report().passed);
}

#[test]
fn ticks_fall_on_multiples_of_the_own_time_and_a_time_gone_by_is_now() {
    let model = r#"(name: "a", offset: "$from", every: {"t": "300ms"}, start: [ScheduleAt("e", "1s")], on: {"t": [], "e": []})"#;
    let text = scenario(r#"until: "1s", params: {"from": "10s"},"#, model);
    assert_eq!(story(&run(&text, &[]), "a"), "e@0 t@200 t@500 t@800");
    assert_eq!(story(&run(&text, &["from=600ms"]), "a"), "t@300 e@400 t@600 t@900");
}

#[test]
fn a_real_program_asks_and_is_granted_by_its_own_clock() {
    let text = scenario(
        "",
        r#"(name: "r", remote: true, offset: "10s"),
           (name: "s", start: [Schedule("e", "20ms")], on: {"e": [Send(to: "r", message: "m")]})"#,
    );
    let (mut engine, _) = begin(&text, &Setup { listening: true, ..Setup::default() });
    let wait = RemoteOp::Wait { time: Some(SimTime(10_050 * MS)), change: false, wake: false };
    let mut heard = Vec::new();
    for op in [RemoteOp::Join { answers: false }, wait] {
        engine.apply(engine.wall(), Input::Remote("r".into(), op)).unwrap();
        engine.step_batch();
        for (_, delivery) in engine.take_deliveries() {
            let Delivery::Grant { time, inbox } = delivery else { panic!("{delivery:?}") };
            heard.extend(inbox.iter().map(|letter| letter.sent).chain([time]).map(|time| time.0 / MS));
        }
    }
    assert_eq!((heard, engine.sim()), (vec![10_000, 10_020, 10_050], SimTime(50 * MS)));
}

#[test]
fn a_bad_offset_is_named_with_its_place() {
    for (written, says) in [("Joint", "an offset is `Join`"), ("10", "an offset is `Join`"), ("\"10\"", "unit")] {
        let error = Scenario::parse(&scenario("", &format!("\n(name: \"a\", offset: {written})"))).unwrap_err();
        assert_eq!(error.line, 2);
        assert_says(&error.message, &[says]);
    }
}

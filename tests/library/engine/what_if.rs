//! `Setup::faster`, and the groups that it can name.

use std::sync::Arc;

use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Engine, Faster, Setup};
use clockscope_trace::Kind;

use crate::support::*;

const TEXT: &str = r#"(until: "1s", participants: [
    (name: "a", copies: 2, cost: "1ms..3ms", strict: true, every: {"t": "100ms"},
     on: {"t": [Work("exp(2ms)"), Ask(to: "h", phase: "p", planned: "0..50ms")]}),
    (name: "h", answer: "1ms..9ms"),
])"#;

fn faster(who: &[&str], factor: f64) -> Setup {
    Setup { faster: who.iter().map(|who| Faster { who: (*who).to_owned(), factor }).collect(), ..Setup::default() }
}

#[test]
fn work_is_divided_after_it_is_drawn() {
    let [plain, halved, free] = [1.0, 2.0, f64::INFINITY].map(|factor| run_setup(TEXT, &faster(&["a", "h"], factor)));
    assert!((plain.report().wall_ns.unwrap() - 2 * halved.report().wall_ns.unwrap()).abs() < 200);
    assert_eq!(free.report().wall_ns, Some(0));
    assert_eq!(advances(&free), advances(&plain));
    assert_eq!(Setup::of(&free.trace.origin), Some(faster(&["a", "h"], f64::INFINITY)));
}

#[test]
fn one_copy_can_be_named_and_the_others_draw_as_before() {
    let [plain, changed] = [1.0, f64::INFINITY].map(|factor| {
        let run = run_setup(TEXT, &faster(&["a-1"], factor));
        assert_eq!(run.trace.names.groups(run.trace.names.find_lane("a-2").unwrap()), ["a".into()]);
        of_kind(&run, Kind::Work).iter().map(|(_, work)| (work.lane.0, work.value)).collect::<Vec<_>>()
    });
    assert_eq!(changed.len(), 10);
    assert_eq!(changed, plain.into_iter().filter(|(lane, _)| *lane == 2).collect::<Vec<_>>());
}

#[test]
fn an_unknown_name_or_a_bad_factor_is_refused() {
    let refusal = |setup| Engine::new(Arc::new(Scenario::parse(TEXT).unwrap()), &setup).err().unwrap().to_string();
    assert_says(&refusal(faster(&["hh"], 2.0)), &["did you mean `h`"]);
    assert_says(&refusal(faster(&["h"], f64::NAN)), &["above zero"]);
}

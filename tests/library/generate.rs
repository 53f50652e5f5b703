//! Random scenarios for the property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(376), failure_persistence: None, ..Config::default() }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Actions {
    /// `Work`, `Schedule`, `Ask` and `Move`.
    Phases,
    /// `Work`, `Schedule`, `ScheduleNow` and `Cancel`.
    Queue,
    All,
}

const EVENTS: usize = 4;

/// An action for the handler of event `level`. It leads only to later events, so every run ends.
fn action(level: usize, actions: Actions) -> impl Strategy<Value = String> {
    let menu: &[usize] = match actions {
        Actions::Phases => &[0, 1, 4, 5],
        Actions::Queue => &[0, 1, 2, 3],
        Actions::All => &[0, 0, 1, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 7, 8, 9, 10, 11, 12, 13],
    };
    (prop::sample::select(menu), level + 1..=EVENTS, 0..3_usize, 0..5_u32).prop_map(|(kind, event, peer, size)| {
        let (event, peer, delay) = (format!("\"e{event}\""), format!("\"p{peer}\""), format!("\"{}ms\"", size * 20));
        match kind {
            0 => format!("Work(\"$w{}\")", size % 3),
            1 => format!("Schedule({event}, {delay})"),
            2 => format!("ScheduleNow({event})"),
            3 => format!("Cancel({event})"),
            4 => format!("Ask(to: {peer}, phase: \"look\", planned: {delay}, then: {event})"),
            5 => {
                format!("Move(to: {peer}, features: [\"punch\", \"f{}\"], execution: {delay}, then: {event})", size % 2)
            }
            6 => format!("Send(to: {peer}, message: {event})"),
            7 => format!("Require(from: {peer}, message: {event}, otherwise: {event})"),
            8 => format!("Await(from: {peer}, message: {event}, timeout: \"3ms\")"),
            9 => format!("ScheduleReal({event}, {delay})"),
            10 => format!("WaitForChange({event})"),
            11 => format!("Repeat({size}, [Chance(0.5, [Work(\"$w0\"), ScheduleAt({event}, {delay})])])"),
            12 => format!(
                "InTurn([[], [], [], [{}]])",
                ["Leave", "Crash", "Hang", "Stop", "Work(\"9ms\")"][size as usize]
            ),
            _ => format!("Chance(0.1, [Await(from: {peer}, message: {event})])"),
        }
    })
}

/// Three participants whose costs and latencies are all among the parameters `w0`, `w1` and `w2`.
pub fn scenario(actions: Actions) -> impl Strategy<Value = String> {
    let participant = move || {
        let handlers: Vec<_> = (0..EVENTS).map(|level| prop::collection::vec(action(level, actions), 0..3)).collect();
        (handlers, [0..3_u8, 0..3_u8, 0..3_u8], 30..150_u32).prop_map(|(handlers, [cost, latency, answer], period)| {
            let on: String = handlers.iter().enumerate().map(|(event, actions)| format!("\"e{event}\": [{}], ", actions.join(", "))).collect();
            format!(r#"cost: "$w{cost}", latency: "$w{latency}", answer: "$w{answer}", every: {{"e0": "{period}ms"}}, on: {{{on} "e{EVENTS}": []}}"#)
        })
    };
    ([participant(), participant(), participant()], any::<u16>()).prop_map(move |(participants, seed)| {
        let cast: String = participants.iter().enumerate().map(|(index, fields)| format!("\n(name: \"p{index}\", {fields}),")).collect();
        let external = if actions == Actions::All { r#"(at: "7ms", to: "p1", event: "e2", every: "11ms", times: 3)"# } else { "" };
        format!(r#"Scenario(seed: {seed}, until: "500ms", params: {{"w0": "0", "w1": "1ms", "w2": "0..4ms"}}, external: [{external}], participants: [{cast}])"#)
    })
}

/// Other values for the three parameters.
pub fn costs() -> impl Strategy<Value = Vec<String>> {
    let value = || prop::sample::select(&["0", "1us", "3ms", "70ms", "exp(5ms)", "cycle(0, 20ms)"][..]);
    [value(), value(), value()]
        .prop_map(|values| values.iter().enumerate().map(|(index, value)| format!("w{index}={value}")).collect())
}

pub fn clock() -> impl Strategy<Value = &'static str> {
    prop::sample::select(
        &["clock=fast", "clock=realtime", "clock=realtime;speed=30;late=slip;oversleep=0..1ms", "clock=owned:p0"][..],
    )
}

pub fn change() -> impl Strategy<Value = &'static str> {
    prop_oneof![
        clock(),
        prop::sample::select(&["strict=on", "strict=off", "strict:p1=on", "legacy=on", "w0=2ms", "w1=0"][..])
    ]
}

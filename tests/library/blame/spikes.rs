//! Faults that a fixed threshold would hide, each beside a healthy twin.

use clockscope_core::{Figure, Finding, FindingKind, Severity};

use super::write::{Dice, Log};
use crate::support::*;

/// The slow steps in a log of a script that calls these lanes in turn.
fn slow_steps(steps: i64, lanes: &[&str], mut cost: impl FnMut(&str, i64) -> i64) -> Vec<Finding> {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=steps {
        for who in lanes {
            wall = log.call(wall + 1000, "script", who, step * MS, cost(who, step));
        }
    }
    log.run().report().findings.into_iter().filter(|finding| finding.kind == FindingKind::SlowStep).collect()
}

fn warned_of(findings: &[Finding]) -> Vec<(&str, u64)> {
    let warnings = findings.iter().filter(|finding| finding.severity == Severity::Warning);
    warnings.map(|finding| (finding.who[0].as_str(), finding.count)).collect()
}

#[test]
fn short_spikes_are_found_where_they_are_much_of_the_run() {
    for (spike, every) in [(14, 50), (14, 10), (4, 25), (8, 100), (40, 20)] {
        let mut dice = Dice(1);
        let cost = |_: &str, step: i64| {
            if step % every == 5 { dice.between(spike * 900_000, spike * MS) } else { dice.between(90_000, 110_000) }
        };
        assert_eq!(
            warned_of(&slow_steps(1000, &["physics"], cost)),
            [("physics", 1000 / every as u64)],
            "{spike} {every}"
        );
    }
    let mut dice = Dice(2);
    let at_random = slow_steps(2000, &["physics"], |_, _| if dice.chance(0.02) { 12 * MS } else { 100_000 });
    assert_eq!(warned_of(&at_random).len(), 1);
}

#[test]
fn short_spikes_that_a_busy_machine_could_make_are_only_a_note() {
    let mut dice = Dice(3);
    let found = slow_steps(1000, &["physics"], |_, _| if dice.chance(0.03) { 4 * MS } else { 100_000 });
    assert_eq!(found[0].severity, Severity::Note);
    assert_says(found[0].cause(), &["A busy machine can do the same"]);
    assert_eq!(slow_steps(1000, &["physics"], |_, step| if step % 200 == 5 { 12 * MS } else { MS }), []);
}

#[test]
fn spikes_are_found_behind_another_lanes_longer_steps() {
    let cost = |who: &str, step: i64| match who {
        "logger" if step % 20 == 10 => 90 * MS,
        "logger" => MS,
        _ => 100 * MS,
    };
    assert_eq!(warned_of(&slow_steps(400, &["physics", "logger"], cost)), [("logger", 20)]);
}

#[test]
fn one_long_step_is_found_among_few() {
    for steps in [5, 8, 11, 30] {
        let found = slow_steps(steps, &["grid"], |_, step| if step == 4 { 20_000 * MS } else { 40 * MS });
        assert_eq!(warned_of(&found), [("grid", 1)], "{steps}");
        assert_eq!(found[0].figures["lost_ns"], Figure::Nanos(19_960 * MS));
    }
    assert_eq!(slow_steps(8, &["grid"], |_, step| if step == 4 { 250 * MS } else { 40 * MS }), []);
}

#[test]
fn a_scripts_own_work_in_each_round_of_calls_is_no_spike() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=50 {
        wall += 30 * MS;
        for car in 0..20 {
            wall = log.call(wall + 1000, "script", &format!("car{car}"), step * MS, 100_000);
        }
    }
    assert!(log.run().report().findings.iter().all(|finding| finding.kind == FindingKind::Bottleneck));
}

#[test]
fn a_rounded_step_is_found_before_the_gap_is_a_step_wide() {
    let diverge = |hertz: i64, rounded: i64, steps: i64| {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 1..=steps {
            wall = log.call(wall + 1000, "script", "rounded", step * rounded, MS);
            wall = log.call(wall + 1000, "script", "exact", (step * 1000 * MS + hertz / 2) / hertz, MS);
        }
        let findings = log.run().report().findings;
        findings.iter().find(|finding| finding.kind == FindingKind::ClocksDiverge).map(|finding| finding.severity)
    };
    for (hertz, rounded, steps) in [(30, 33, 45), (30, 33, 10), (60, 17, 20), (60, 16, 20), (120, 8, 15)] {
        assert_eq!(diverge(hertz, rounded * MS, steps), Some(Severity::Warning), "{hertz} {steps}");
    }
    assert_eq!(diverge(50, 20 * MS, 45), None);
}

#[test]
fn drift_says_whether_it_builds_up() {
    let chained = finding(&run(&example("key-press"), &[]), FindingKind::Drift);
    assert_eq!((&chained.title[..], &chained.figures["builds_up"]), ("model drifts 350 ms", &Figure::Flag(true)));
    let cast = r#"(name: "model", cost: "1ms", every: {"press": "100ms"},
        on: {"press": [Move(to: "hand", features: ["punch"], execution: "100ms")]}), (name: "hand", answer: "500us")"#;
    let each = finding(&run(&scenario(r#"until: "2s","#, cast), &[]), FindingKind::Drift);
    assert_eq!(
        (&each.figures["builds_up"], &each.figures["latest_ns"]),
        (&Figure::Flag(false), &Figure::Nanos(50 * MS))
    );
    assert_says(&each.text, &["No delay carries over"]);
}

#[test]
fn a_slow_answerer_is_blamed_for_its_answers_and_for_its_queue() {
    let cast = r#"(name: "model", cost: "1ms", every: {"tick": "100ms"}, on: {"tick": [
            Ask(to: "camera", phase: "encoding", planned: "50ms"), Move(to: "arm", features: ["reach"], execution: "100ms"),
        ]}), (name: "camera", answer: "5ms"), (name: "arm", answer: "1ms")"#;
    let run = run(&scenario(r#"until: "1s","#, cast), &[]);
    // The arm's answers are given no time, but most of the delay is the camera's.
    assert_says(&finding(&run, FindingKind::Drift).text, &["camera still owed 5 earlier answers", "also helps"]);
    assert_says(&finding(&run, FindingKind::Bottleneck).text, &["answering", "Quicker answers from camera"]);
    let extended = run.trace.iter().position(|record| record.kind == clockscope_trace::Kind::Extend).unwrap();
    let (requests, camera) =
        (clockscope_analysis::Requests::at(&run.trace, extended), run.trace.names.find_lane("camera"));
    assert_eq!(requests.words_for(&run.trace, camera.unwrap()), "owes model an answer");
}

//! Cases that the samples lack, each in a log of its own.

use clockscope_analysis::{Blame, Run, Tally, first_difference};
use clockscope_core::{Basis, FindingKind, Severity};
use clockscope_trace::time::Speed;

use super::samples::assert_parts_add_up;
use super::write::{Dice, Log};
use crate::support::*;

/// Lanes in lockstep at steps of 10 ms, each with its cost at each step. `None` is a hang.
fn lockstep(steps: i64, lanes: &[&str], mut cost: impl FnMut(&str, i64) -> Option<i64>) -> Log {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..steps {
        let (granted, next, mut is_stuck) =
            (wall + 20_000, Some((step + 1) * 10 * MS).filter(|_| step + 1 < steps), false);
        for who in lanes {
            match cost(who, step) {
                Some(work) => wall = wall.max(log.step(granted, who, step * 10 * MS, work, next)),
                None => {
                    log.line(granted, "grant", who, Some(step * 10 * MS), "");
                    is_stuck = true;
                }
            }
        }
        if is_stuck {
            break;
        }
    }
    log
}

pub fn halved(run: &Run, who: &str) -> f64 {
    let prediction =
        Blame::of(&run.trace, &|_| true).what_if(&run.trace, &[(run.trace.names.find_lane(who).unwrap(), 2.0)]);
    prediction.predicted.0 as f64 / prediction.wall.0 as f64
}

#[test]
fn the_simulator_works_inside_a_call_and_the_script_between_calls() {
    for (inside, between, culprit) in [(9 * MS, MS, "sumo"), (MS, 9 * MS, "script")] {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 1..=50 {
            wall = log.call(wall + between, "script", "sumo", step * 100 * MS, inside);
        }
        let run = log.run();
        assert_eq!(finding(&run, FindingKind::Bottleneck).who, [culprit]);
        assert_eq!((run.report().basis, run.report().passed), (Some(Basis::Observed), true));
        assert!((halved(&run, culprit) - 0.55).abs() < 0.01);
    }
}

#[test]
fn noise_never_picks_a_name() {
    for seed in 0..100 {
        let (mut dice, mut log, mut wall) = (Dice(seed), Log::default(), 0);
        for step in 0..40 {
            for who in ["a", "b"] {
                wall = log.step(wall + 10_000, who, step * MS, dice.between(4 * MS, 6 * MS), Some((step + 1) * MS));
            }
        }
        assert_eq!(finding(&log.run(), FindingKind::Bottleneck).who, ["a", "b"], "in turn, seed {seed}");
        let together = lockstep(40, &["a", "b", "c"], |_, _| Some(dice.between(4 * MS, 6 * MS)));
        assert_eq!(finding(&together.run(), FindingKind::Bottleneck).who, ["a", "b", "c"], "together, seed {seed}");
    }
}

#[test]
fn a_moving_bottleneck_is_dated_to_the_step() {
    let log = lockstep(3000, &["a", "b"], |who, step| Some(if (who == "a") == (step < 1000) { 4 * MS } else { MS }));
    assert_says(
        finding(&log.run(), FindingKind::Bottleneck).cause(),
        &["a from 0 ms to 9.99 s, then b from 10 s to 29.99 s"],
    );
}

#[test]
fn two_hangs_are_told_apart_with_those_who_wait_on_each() {
    let mut log = lockstep(50, &["early", "its-reader"], |who, step| Some(MS).filter(|_| (who, step) != ("early", 5)));
    log.0.extend(
        lockstep(50, &["late", "other-reader"], |who, step| Some(MS).filter(|_| (who, step) != ("late", 30))).0,
    );
    let findings = log.run().report().findings;
    let found: Vec<_> = findings.iter().map(|finding| (finding.kind, finding.who[0].as_str(), finding.at_ns)).collect();
    assert_eq!(found, [(FindingKind::Stall, "early", Some(50 * MS)), (FindingKind::Stall, "late", Some(300 * MS))]);
    assert_says(findings[0].cause(), &["keeps its-reader waiting"]);
    assert_says(findings[1].cause(), &["keeps other-reader waiting"]);
}

#[test]
fn a_log_that_is_still_growing_has_no_stall_at_its_end() {
    let mut run = lockstep(50, &["a", "b"], |who, step| {
        Some(if who == "a" { MS } else { 30 * MS }).filter(|_| (who, step) != ("a", 20))
    })
    .run();
    assert!(!run.report().passed);
    run.set_growing(true);
    assert!(run.report().passed);
}

#[test]
fn a_stack_goes_with_the_stall() {
    let mut log = Log::default();
    let wall = log.call(0, "script", "reactor", MS, MS);
    log.line(wall + MS, "call", "reactor", Some(2 * MS), r#","from":"script""#);
    log.line(5000 * MS, "stack", "reactor", None, r#","text":"wait_for_valve""#);
    let stall = finding(&log.run(), FindingKind::Stall);
    assert_eq!(
        (stall.who, stall.stack.as_deref(), stall.at_ns),
        (vec!["reactor".to_owned()], Some("wait_for_valve"), Some(2 * MS))
    );
}

#[test]
fn a_stated_dependency_is_the_only_one() {
    let log = |stated: bool| {
        let mut log = lockstep(40, &["a", "b", "c"], |who, _| Some(if who == "c" { 8 * MS } else { MS }));
        for (who, on) in [("a", "c"), ("b", "c"), ("c", "a")].into_iter().filter(|_| stated) {
            log.line(0, "depends", who, None, &format!(r#","on":"{on}""#));
        }
        log.run().report().basis
    };
    assert_eq!((log(true), log(false)), (Some(Basis::Observed), Some(Basis::Inferred)));
}

#[test]
fn a_slow_run_is_late_only_if_it_was_meant_to_keep_to_real_time() {
    let run = lockstep(60, &["a", "b"], |who, _| Some(if who == "a" { 14 * MS } else { MS })).run();
    assert!(run.report().findings.iter().all(|finding| finding.severity == Severity::Note));
    let mut paced = Tally::paced_at(Speed::NORMAL);
    paced.fold(&run.trace.iter().collect::<Vec<_>>(), &run.trace.names);
    let lag = &paced.report(&run.trace.names).findings[0];
    assert_eq!(
        (lag.kind, lag.severity, lag.count, &lag.who[..]),
        (FindingKind::Lag, Severity::Warning, 59, &["a".to_owned()][..])
    );
    assert_says(lag.cause(), &["did not catch up"]);
}

#[test]
fn a_lower_speed_is_no_remedy_for_steps_that_keep_growing() {
    let mut log = Log::in_real_time();
    (0..140).fold(0, |wall: i64, step| {
        log.step(wall.max(step * 100 * MS), "logger", step * 100 * MS, step * MS, Some((step + 1) * 100 * MS))
    });
    assert_says(&finding(&log.run(), FindingKind::Lag).text, &["keep growing", "only puts it off"]);
}

#[test]
fn a_late_grant_or_an_early_leave_gets_no_diagnosis_that_the_log_never_stated() {
    let mut log = Log::default();
    for step in 0..20 {
        log.step(step * 2 * MS, "a", step * 10 * MS, MS, Some(step * 10 * MS + 7 * MS));
    }
    log.step(0, "b", 0, MS, None);
    log.line(MS / 2, "send", "a", Some(0), r#","to":"b","name":"m","id":1"#);
    assert!(log.run().report().findings.iter().all(|finding| finding.kind == FindingKind::Bottleneck));
}

#[test]
fn a_long_run_in_pieces_has_the_figures_of_a_short_one() {
    let (mut log, mut source, mut sink) = (Log::default(), 0, 0);
    for step in 0..80_000 {
        let next = Some((step + 1) * MS).filter(|_| step < 79_999);
        sink = log.step(sink.max(source) + 1000, "sink", step * MS, 49_000, next);
        source = log.step(source + 1000, "source", step * MS, 19_000, next);
    }
    let run = log.run();
    assert_parts_add_up(&run.report(), "a slow subscriber");
    assert_eq!(finding(&run, FindingKind::Bottleneck).who, ["sink"]);
    assert!((halved(&run, "sink") - 0.51).abs() < 0.01 && halved(&run, "source") > 0.999);

    let cast = r#"(name: "a", cost: "3ms", latency: "50us", every: {"t": "1ms"}, on: {"t": []}), (name: "b", cost: "2ms", every: {"t": "1ms"}, on: {"t": []})"#;
    let report = crate::support::run(&scenario(r#"until: "30s","#, cast), &[]).report();
    assert_parts_add_up(&report, "a scenario");
    assert_eq!((report.participants[0].gain_ns, report.participants[1].gain_ns), (Some(30_001 * 1_100_000), Some(0)));
}

#[test]
fn a_change_in_the_age_of_messages_is_a_difference() {
    let with_age = |age: i64| {
        let mut log = lockstep(5, &["a", "b"], |_, _| Some(MS));
        log.line(
            3 * MS + MS / 2,
            "recv",
            "b",
            Some(30 * MS),
            &format!(r#","from":"a","name":"m","sent":{}"#, 30 * MS - age),
        );
        log.run()
    };
    let differ = |a: &Run, b: &Run| {
        first_difference(&a.trace, &b.trace, ["A", "B"], false, &|_| true).map(|difference| difference.text)
    };
    assert_eq!(differ(&with_age(0), &with_age(0)), None);
    assert_eq!(
        differ(&with_age(0), &with_age(10 * MS)).unwrap(),
        "b reads m at 30 ms, 0 ms old in A, but reads m at 30 ms, 10 ms old in B."
    );
}

#[test]
fn many_slow_steps_are_found_if_they_stand_apart_and_a_long_tail_is_not() {
    let mut dice = Dice(1);
    let mut cost =
        |who: &str, step| Some(if who == "a" && step % 50 == 49 { dice.between(50 * MS, 200 * MS) } else { MS });
    let slow = finding(&lockstep(4000, &["a", "b"], &mut cost).run(), FindingKind::SlowStep);
    assert_eq!((slow.severity, slow.count, &slow.who[..]), (Severity::Warning, 80, &["a".to_owned()][..]));
    for seed in 0..10 {
        let mut dice = Dice(seed);
        let log = lockstep(4000, &["a", "b"], |_, _| Some((-(1.0 - dice.unit()).ln() * 20e6) as i64));
        assert!(log.run().report().findings.iter().all(|finding| finding.kind == FindingKind::Bottleneck), "{seed}");
    }
}

#[test]
fn steps_that_keep_growing_are_said_to() {
    let cause = |cost: fn(i64) -> i64| {
        let log = lockstep(400, &["a", "b"], |who, step| Some(if who == "a" { cost(step) } else { MS / 2 }));
        finding(&log.run(), FindingKind::Bottleneck).cause().to_owned()
    };
    assert_says(&cause(|step| MS + step * MS / 10), &["keep growing, from 5.75 ms early on to 27.35 ms"]);
    assert_says(&cause(|step| if step > 300 { 9 * MS } else { MS }), &["a step, over 400 steps"]);
}

#[test]
fn coordination_names_whoever_takes_nearly_all_the_steps() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..2000 {
        for (who, period) in [("relay", 1), ("feeder", 500)].into_iter().filter(|(_, period)| step % period == 0) {
            wall = log.step(wall + 200_000, who, step * MS, 10_000, Some((step + period) * MS));
        }
    }
    let bottleneck = finding(&log.run(), FindingKind::Bottleneck);
    assert!(bottleneck.who.is_empty());
    assert_says(bottleneck.cause(), &["relay takes 99% of all steps, one every 1 ms"]);
}

#[test]
fn a_simulator_is_compared_with_the_clock_of_its_caller() {
    // Each of the caller's steps of 6 ms makes two calls.
    let severity = |substep: i64| {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 1..=100 {
            log.line(wall, "grant", "control", Some(step * 6 * MS), "");
            for call in [2 * step - 1, 2 * step] {
                wall = log.call(wall + 1000, "control", "physics", call * substep, MS);
            }
            log.line(wall + 1000, "request", "control", Some((step + 1) * 6 * MS), "");
            wall += 2000;
        }
        let findings = log.run().report().findings;
        findings.iter().find(|finding| finding.kind == FindingKind::ClocksDiverge).map(|finding| finding.severity)
    };
    assert_eq!([3 * MS, 2 * MS, 3000 * MS].map(severity), [None, Some(Severity::Warning), Some(Severity::Note)]);
}

#[test]
fn events_at_two_close_rates_are_not_taken_for_a_rounded_step() {
    // A call for an instant starts at that instant. Otherwise it covers the time since the last.
    let severity = |second_period: i64, is_instant: bool, steps: i64| {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 1..=steps {
            for (who, time) in [("pump", step * 1000 * MS), ("valve", step * second_period)] {
                let start = if is_instant { format!(r#","start":{time}"#) } else { String::new() };
                log.line(wall, "call", who, Some(time), &format!(r#","from":"script"{start}"#));
                log.line(wall + MS, "return", who, Some(time), r#","from":"script""#);
                wall += 2 * MS;
            }
        }
        let findings = log.run().report().findings;
        findings.iter().find(|finding| finding.kind == FindingKind::ClocksDiverge).map(|finding| finding.severity)
    };
    assert_eq!(severity(1002 * MS, true, 50), Some(Severity::Note));
    for (period, is_instant, steps) in [(1002 * MS, false, 50), (998 * MS, true, 50), (1002 * MS, true, 700)] {
        assert_eq!(severity(period, is_instant, steps), Some(Severity::Warning), "{period} {is_instant} {steps}");
    }
}

//! Lanes that begin late, and runs that end badly.

use clockscope_core::{FindingKind, Severity};

use super::logs::halved;
use super::write::Log;
use crate::support::*;

#[test]
fn lanes_made_during_the_run_put_no_floor_under_a_prediction() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..30 {
        wall = log.step(wall + 1000, "machine", step * MS, 20 * MS, Some((step + 1) * MS));
        log.line(wall - 1000, "join", &format!("repair{step}"), Some(0), "");
        wall = log.step(wall + 1000, &format!("repair{step}"), step * MS, 5000, None);
    }
    assert!((halved(&log.run(), "machine") - 0.5).abs() < 0.01);

    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=30 {
        log.line(wall + 10 * MS, "join", &format!("rollout{step}"), Some(0), "");
        wall = log.call(wall + 10 * MS, "script", &format!("rollout{step}"), MS, 5000);
    }
    assert!((halved(&log.run(), "script") - 0.5).abs() < 0.01);
}

#[test]
fn a_second_batch_of_workers_is_not_all_start_up() {
    let mut log = Log::default();
    for (who, start) in [("a", 0), ("b", MS), ("c", 110 * MS), ("d", 111 * MS)] {
        log.line(start, "join", who, Some(0), "");
        for step in 0..10 {
            log.step(
                start + step * 10 * MS,
                who,
                step * MS,
                10 * MS - 1000,
                Some((step + 1) * MS).filter(|_| step < 9),
            );
        }
    }
    let startup = log.run().report().startup_ns.unwrap();
    assert!((10 * MS..=12 * MS).contains(&startup), "{startup}");
}

#[test]
fn grants_that_come_early_in_a_stated_pace_do_not_make_the_rest_late() {
    let mut log = Log::in_real_time();
    for step in 0..30 {
        let early = if step == 0 { 0 } else { (90_i64 - step * 12).rem_euclid(95) * MS };
        log.step(step * 100 * MS - early, "a", step * 100 * MS, MS, Some((step + 1) * 100 * MS));
    }
    let report = log.run().report();
    assert!(report.findings.iter().all(|finding| finding.kind != FindingKind::Lag), "{report:#?}");
    assert!(report.pacing_ns > Some(report.wall_ns.unwrap() * 9 / 10));
}

#[test]
fn an_overrun_that_ends_a_paced_run_is_a_miss() {
    let mut log = Log::in_real_time();
    for step in 0..=6 {
        log.step(
            step * 100 * MS,
            "slow",
            step * 100 * MS,
            if step == 6 { 400 * MS } else { MS },
            Some((step + 1) * 100 * MS),
        );
    }
    let lag = finding(&log.run(), FindingKind::Lag);
    assert_eq!((lag.severity, &lag.who[..], lag.at_ns), (Severity::Warning, &["slow".to_owned()][..], Some(700 * MS)));
}

#[test]
fn one_that_was_long_silent_before_it_died_had_probably_hung() {
    let cause = |silence: i64| {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 0..10 {
            wall = log.step(wall + 1000, "solver", step * MS, MS, Some((step + 1) * MS));
        }
        log.line(wall + 1000, "grant", "solver", Some(10 * MS), "");
        log.line(wall + silence, "leave", "solver", None, r#","flags":["failed"]"#);
        finding(&log.run(), FindingKind::Died).cause().contains("probably hung")
    };
    assert_eq!([MS, 3000 * MS].map(cause), [false, true]);
}

#[test]
fn a_log_of_events_alone_can_show_a_stall_or_a_livelock() {
    let found = |repeats: i64, ending: &str| {
        let mut log = Log::default();
        for event in 0..10 + repeats {
            let who = if event < 9 { "node 1" } else { "node 2" };
            log.line(event, "event", who, Some(event.min(9) * MS), r#","name":"tick""#);
        }
        let findings = import(&(log.text() + ending)).report().findings;
        findings.first().map(|finding| (finding.kind, finding.who.concat(), finding.at_ns))
    };
    let of = |kind| Some((kind, "node 2".to_owned(), Some(9 * MS)));
    assert_eq!([found(0, ""), found(900, ""), found(6000, "")], [None, None, of(FindingKind::Livelock)]);
    assert_eq!(found(0, r#"{"ev":"end","wall":99999,"outcome":"stalled"}"#), of(FindingKind::Stall));
}

#[test]
fn a_script_that_starts_its_simulator_anew_has_no_slow_step() {
    let is_slow = |joins_again: bool| {
        let (mut log, mut wall) = (Log::default(), 0);
        for step in 1..=100 {
            wall += if step == 50 { 1000 * MS } else { MS };
            if step == 50 && joins_again {
                log.line(wall - 1000, "join", "sumo", Some(49 * MS), "");
            }
            wall = log.call(wall, "script", "sumo", step * MS, MS);
        }
        log.run().report().findings.iter().any(|finding| finding.kind == FindingKind::SlowStep)
    };
    assert_eq!([true, false].map(is_slow), [false, true]);
}

#[test]
fn a_quick_run_that_repeats_itself_is_not_taken_to_be_paced() {
    // It keeps to exactly 10,000× real time, but no one could sleep in its handovers of 10 µs.
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..301 {
        let work = if step % 2 == 0 { 50_000 } else { 130_000 };
        wall = log.step(wall + 10_000, "a", step * 1000 * MS, work, Some((step + 1) * 1000 * MS));
    }
    assert_eq!(log.run().report().pacing_ns, Some(0));
}

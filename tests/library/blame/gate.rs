//! Runs that the gate held, and steps whose processor time was measured.

use clockscope_analysis::{Blame, Part, Run};
use clockscope_core::{Ending, FindingKind, Report, Severity};
use clockscope_trace::time::WallTime;

use super::logs::halved;
use super::samples::{assert_healthy, assert_parts_add_up};
use super::write::{Dice, Log};
use crate::support::*;

const PAUSE: i64 = 3000 * MS;

#[track_caller]
fn assert_near(found: Option<i64>, expected: i64, within: i64) {
    assert!(found.is_some_and(|found| (found - expected).abs() <= within), "{found:?} is not {expected}");
}

#[track_caller]
fn checked(run: &Run) -> Report {
    let report = run.report();
    assert_parts_add_up(&report, "a held run");
    assert_healthy(&report, "a held run");
    report
}

/// A script works for 2 ms before each call of 8 ms, and is held before the call numbered `held`.
fn script(held: Option<i64>) -> Log {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=50 {
        wall += 2 * MS;
        if held == Some(step) {
            log.hold(wall, "tank", step * 100 * MS, r#","from":"script""#);
            wall += PAUSE;
        }
        wall = log.call(wall, "script", "tank", step * 100 * MS, 8 * MS);
    }
    log
}

#[test]
fn a_hold_before_a_call_is_not_the_callers_work() {
    let plain = checked(&script(None).run());
    for step in [2, 25, 50] {
        let run = script(Some(step)).run();
        let held = checked(&run);
        assert_eq!(held.held_by_user_ns, Some(PAUSE));
        for (held, plain) in held.participants.iter().zip(&plain.participants) {
            assert_eq!(
                (held.busy_ns, held.critical_ns, held.gain_ns),
                (plain.busy_ns, plain.critical_ns, plain.gain_ns)
            );
        }
        let cause = plain.findings[0].cause().replace("(80%)", "(80%, not counting the time that it was held)");
        assert_eq!((held.findings[0].cause(), held.real_time_factor), (&*cause, plain.real_time_factor));
        let parts = Blame::of(&run.trace, &|_| true).path().parts_of(WallTime::ZERO, WallTime::MAX);
        assert_eq!((parts[0].0, parts[0].1.0), (Part::Held, PAUSE));
    }
    assert_eq!(checked(&script(Some(1)).run()).held_by_user_ns, Some(PAUSE));
}

/// Two lanes in lockstep at steps of 100 ms, of which only `slow` stands at the gate. The other waits in its library.
fn federation(mut log: Log, period: i64, catches_up: bool) -> Log {
    let (mut wall, mut set_back) = (0, 0);
    for step in 0..60 {
        let (time, next) = (step * 100 * MS, Some((step + 1) * 100 * MS).filter(|_| step < 59));
        let mut granted = (wall + 20_000).max(step * period + set_back);
        log.step(granted, "quick", time, MS, next);
        if step == 20 {
            log.hold(granted, "slow", time, "");
            granted += PAUSE;
            set_back = if catches_up { 0 } else { PAUSE };
        }
        wall = log.step(granted, "slow", time, 8 * MS, next);
    }
    log
}

#[test]
fn waiting_for_a_lane_that_is_held_is_not_coordination() {
    let report = checked(&federation(Log::default(), 0, false).run());
    // The other lane's step of 1 ms goes on into the pause.
    assert_eq!((report.held_by_user_ns, report.unexplained_ns), (Some(PAUSE - MS), Some(0)));
    assert_near(report.coordination_ns, 59 * 20_000, 20_000);
    assert_eq!(report.findings[0].who, ["slow"]);
}

#[test]
fn a_pause_in_a_paced_run_is_no_lag() {
    for (is_stated, catches_up) in [(true, true), (true, false), (false, true), (false, false)] {
        let log = if is_stated { Log::in_real_time() } else { Log::default() };
        let report = checked(&federation(log, 100 * MS, catches_up).run());
        assert_near(report.held_by_user_ns, PAUSE, MS);
        assert!(report.findings.iter().all(|finding| finding.kind != FindingKind::Lag), "{report:#?}");
    }
}

#[test]
fn a_pause_in_a_script_that_paces_itself_is_no_lag() {
    for catches_up in [false, true] {
        let (mut log, mut wall, mut set_back) = (Log::in_real_time(), 0, 0);
        for step in 1..=100 {
            wall = (wall + 10_000).max(step * 100 * MS + set_back);
            if step == 30 {
                log.hold(wall, "tank", step * 100 * MS, r#","from":"script""#);
                wall += PAUSE;
                set_back = if catches_up { 0 } else { PAUSE };
            }
            wall = log.call(wall, "script", "tank", step * 100 * MS, if step == 80 { 400 * MS } else { MS });
        }
        let run = log.run();
        let lag = finding(&run, FindingKind::Lag);
        assert_eq!((&lag.who[..], lag.count), (&["tank".to_owned()][..], 1), "{}", lag.text);
        assert_eq!(run.report().held_by_user_ns, Some(PAUSE));
    }
}

/// The gate keeps a script's calls to real time. One of them may overrun.
fn gate_paced(overrun: i64, is_paused: bool) -> Run {
    let (mut log, mut wall, mut set_back) = (Log::default(), 0, 0);
    log.0.push((0, "{\"ev\":\"setting\",\"n\":1,\"wall\":0,\"name\":\"clock=realtime\"}\n".to_owned()));
    for step in 1..=40 {
        let (time, from) = (step * 100 * MS, r#","from":"script""#);
        wall += MS;
        if wall < time + set_back {
            log.hold(wall, "tank", time, &format!(r#"{from},"flags":["real"]"#));
            wall = time + set_back;
        }
        if is_paused && step == 10 {
            log.hold(wall, "tank", time, from);
            (wall, set_back) = (wall + PAUSE, PAUSE);
        }
        wall = log.call(wall, "script", "tank", time, if step == 20 { overrun } else { 5 * MS });
    }
    log.run()
}

#[test]
fn a_hold_for_the_real_clock_is_pacing() {
    for is_paused in [false, true] {
        let run = gate_paced(5 * MS, is_paused);
        let report = checked(&run);
        assert_eq!(report.held_by_user_ns, Some(if is_paused { PAUSE } else { 0 }));
        assert_near(report.pacing_ns, 4000 * MS, 15 * MS);
        assert!(halved(&run, "tank") > 0.99);
        let lag = finding(&gate_paced(350 * MS, is_paused), FindingKind::Lag);
        assert_eq!((lag.severity, lag.count, &lag.who[..]), (Severity::Warning, 1, &["tank".to_owned()][..]));
    }
}

#[test]
fn under_strict_timing_the_run_waits_for_whoever_works() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..40 {
        let (time, next) = (step * 100 * MS, Some((step + 1) * 100 * MS).filter(|_| step < 39));
        for who in ["a", "b"] {
            log.hold(wall + 20_000, who, time, "");
        }
        wall = log.step(wall + 50_000, "a", time, 9 * MS, next);
        wall = log.step(wall + 30_000, "b", time, MS, next);
    }
    let run = log.run();
    let report = checked(&run);
    assert_eq!((report.held_by_user_ns, report.participants[0].critical_ns), (Some(40 * 60_000), Some(40 * 9 * MS)));
    assert!((halved(&run, "a") - 0.553).abs() < 0.005);
}

#[test]
fn records_that_end_while_a_lane_is_held_show_no_stall() {
    let mut called = script(None);
    called.hold(502 * MS, "tank", 5100 * MS, r#","from":"script""#);
    called.line(502 * MS + PAUSE, "stack", "tank", None, r#","text":"step""#);
    let mut granted = Log::default();
    for who in ["a", "b"] {
        (0..10).for_each(|step| _ = granted.step(step * 2 * MS, who, step * MS, MS, Some((step + 1) * MS)));
    }
    granted.hold(20 * MS, "a", 10 * MS, "");
    granted.line(20 * MS + PAUSE, "stack", "a", None, r#","text":"step""#);
    for log in [called, granted] {
        let report = checked(&log.run());
        assert_eq!((report.held_by_user_ns, report.ending), (Some(PAUSE), Ending::Unfinished));
    }
}

#[test]
fn a_pause_may_lie_across_the_pieces_of_a_long_run() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=60_000 {
        log.hold(wall + 1000, "tank", step * MS, r#","from":"script""#);
        wall = log.call(wall + 51_000, "script", "tank", step * MS, 9000);
    }
    let report = checked(&log.run());
    assert_eq!(
        (report.held_by_user_ns, report.participants[0].critical_ns),
        (Some(60_000 * 50_000), Some(60_000 * 9000))
    );
}

/// 2,000 steps of 1 ms. A few take up to 120 ms more, of which `preempted` says how much was in the run queue.
fn spiky(seed: u64, preempted: impl Fn(i64) -> i64) -> Report {
    let (mut log, mut dice, mut wall) = (Log::default(), Dice(seed), 0);
    for step in 0..2000 {
        let more = if dice.chance(0.02) { dice.between(4 * MS, 120 * MS) } else { 0 };
        for (ev, takes) in [("cpu", MS + more - preempted(more)), ("preempted", preempted(more))] {
            log.line(wall + MS + more - 1, ev, "tick", None, &format!(r#","takes":{takes}"#));
        }
        wall = log.step(wall, "tick", step * MS, MS + more, Some((step + 1) * MS)) + 1000;
    }
    log.run().report()
}

#[test]
fn time_in_the_run_queue_is_never_a_slow_step() {
    for seed in 0..10 {
        let busy_machine = spiky(seed, |more| more);
        let tick = &busy_machine.participants[0];
        assert!(busy_machine.findings.is_empty(), "{:#?}", busy_machine.findings);
        assert_eq!((tick.cpu_ns, tick.preempted_ns), (Some(2000 * MS), tick.busy_ns.map(|busy| busy - 2000 * MS)));
        let both = spiky(seed, |more| if more > 100 * MS { 0 } else { more });
        assert_eq!((both.findings[0].kind, both.findings[0].severity), (FindingKind::SlowStep, Severity::Warning));
    }
}

#[test]
fn a_deadline_missed_in_the_run_queue_is_the_machines() {
    let lag = |preempted: i64| {
        let (mut log, mut wall) = (Log::in_real_time(), 0);
        for step in 0..50 {
            let (began, work) = (wall.max(step * 20 * MS), if step % 10 == 5 { 70 * MS } else { MS });
            if work > MS {
                log.line(began + work - 1, "preempted", "rig", None, &format!(r#","takes":{preempted}"#));
            }
            wall = log.step(began, "rig", step * 20 * MS, work, Some((step + 1) * 20 * MS));
        }
        let lag = finding(&log.run(), FindingKind::Lag);
        (lag.severity, lag.who.concat())
    };
    assert_eq!([lag(69 * MS), lag(0)], [(Severity::Note, String::new()), (Severity::Warning, "rig".to_owned())]);
}

#[test]
fn a_bottleneck_that_is_mostly_idle_is_said_to_be() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=40 {
        log.line(wall + 30 * MS - 1, "cpu", "worker", None, r#","takes":100000"#);
        wall = log.call(wall + 30 * MS, "worker", "ball", step * 2 * MS, 50_000);
    }
    let bottleneck = finding(&log.run(), FindingKind::Bottleneck);
    assert_eq!(bottleneck.title, "worker is the bottleneck, but is mostly idle");
    assert_says(&bottleneck.text, &["100% of those steps", "no lane", "Find what worker waits for"]);
}

#[test]
fn a_run_with_no_times_is_told_in_steps() {
    let (mut log, mut wall) = (Log::default(), 0);
    log.0.push((0, "{\"ev\":\"start\",\"wall\":0,\"has\":[\"wall\",\"grants\",\"counts_steps\"]}\n".to_owned()));
    for step in 1..=50 {
        wall = log.call(wall + 1000, "script", "kiln", step * 1000 * MS, if step == 30 { 900 * MS } else { MS });
    }
    let report = log.run().report();
    assert_eq!((report.counts_steps, report.real_time_factor), (true, None));
    assert_says(&report.findings[0].text, &["kiln's step 30 takes 900 ms", "does at step 30"]);
    assert!(report.findings.iter().all(|finding| !finding.text.contains("30 s")), "{:#?}", report.findings);
}

#[test]
fn a_lane_in_whose_step_the_job_was_suspended_does_not_become_the_bottleneck() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=50 {
        wall = log.call(wall, "script", "grid", step * MS, 20 * MS);
        let stopped = if step == 20 { 60_000 * MS } else { 0 };
        log.line(wall + MS + stopped - 1, "preempted", "meter", None, &format!(r#","takes":{stopped}"#));
        wall = log.call(wall, "script", "meter", step * MS, MS + stopped);
    }
    let report = checked(&log.run());
    assert_eq!(report.participants[2].critical_ns, Some(50 * MS));
    assert_says(report.findings[0].cause(), &["60 s of that is one pause", "halving grid's"]);
}

#[test]
fn a_worker_that_waits_on_a_pipe_for_a_held_one_is_held_too() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 1..=40 {
        wall += 2 * MS;
        if step == 20 {
            log.hold(wall, "left", step * MS, r#","from":"first""#);
            wall += PAUSE;
        }
        for (worker, world, wall) in [("first", "left", wall), ("second", "right", wall + 1000)] {
            if (step, worker) != (20, "first") {
                log.line(wall - 1, "cpu", worker, None, r#","takes":1000000"#);
            }
            log.call(wall, worker, world, step * MS, 5 * MS);
        }
        wall += 5 * MS + 1000;
    }
    let report = checked(&log.run());
    assert_near(report.held_by_user_ns, PAUSE, 10_000);
    assert!(report.participants.iter().all(|one| one.busy_ns <= Some(200 * MS)), "{:#?}", report.participants);
}

#[test]
fn in_a_recording_the_time_blocked_on_another_lane_is_no_part_of_a_step() {
    let (mut log, mut wall) = (Log::default(), 0);
    log.0.push((0, "{\"ev\":\"start\",\"wall\":0,\"has\":[\"wall\",\"grants\",\"endings\"]}\n".to_owned()));
    for step in 0..20 {
        log.line(wall + MS, "await", "remote", None, r#","from":"local""#);
        log.step(wall, "local", step * MS, 70 * MS, Some((step + 1) * MS));
        log.line(wall + 70 * MS, "awaited", "remote", None, r#","from":"local""#);
        wall = log.step(wall, "remote", step * MS, 74 * MS, Some((step + 1) * MS));
    }
    let report = checked(&log.run());
    let remote = report.participants.iter().find(|one| one.name == "remote").unwrap();
    assert_eq!((remote.busy_ns, &report.findings[0].who[..]), (Some(20 * 5 * MS), &["local".to_owned()][..]));
}

#[test]
fn a_loop_that_makes_up_for_each_redraw_is_warned_of_only_if_its_pace_is_stated_or_it_is_very_late() {
    let severity = |mut log: Log, redraw: i64| {
        let mut wall = 0;
        for step in 1..=900 {
            let due = step * 2 * MS;
            wall = log.call((wall + 10_000).max(due), "script", "ball", due, 50_000);
            wall += if step % 30 == 0 && step < 900 { redraw } else { 0 };
        }
        finding(&log.run(), FindingKind::Lag).severity
    };
    assert_eq!(severity(Log::default(), 6 * MS), Severity::Note);
    assert_eq!(severity(Log::in_real_time(), 6 * MS), Severity::Warning);
    assert_eq!(severity(Log::default(), 20 * MS), Severity::Warning);
}

#[test]
fn a_slow_first_step_is_not_put_down_to_the_quick_ones_that_catch_up() {
    let (mut log, mut wall) = (Log::in_real_time(), 0);
    for step in 1..=300 {
        let due = step * 2 * MS;
        wall = log.call((wall + 10_000).max(due), "script", "ball", due, if step == 1 { 40 * MS } else { 20_000 });
    }
    let report = log.run().report();
    assert!(report.findings.iter().all(|finding| finding.kind != FindingKind::Lag), "{report:#?}");
}

#[test]
fn processor_time_is_not_given_where_much_of_the_work_was_too_short_to_measure_and_may_have_slept() {
    let cpu = |short: i64| {
        let mut log = Log::default();
        log.line(5 * MS, "cpu", "rig", None, &format!(r#","takes":{MS}"#));
        let mut wall = log.step(0, "rig", 0, 6 * MS, Some(MS));
        for step in 1..=100 {
            wall = log.step(wall, "rig", step * MS, short, Some((step + 1) * MS));
        }
        log.run().report().participants[0].cpu_ns
    };
    assert_eq!([cpu(10_000), cpu(800_000)], [Some(2 * MS), None]);
}

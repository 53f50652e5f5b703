//! Values and rhythms in JSON lines.

use clockscope_analysis::{Breakpoint, Direction, Finding, FindingKind, Run, Severity, first_difference};
use clockscope_formats::export::write_json_lines;
use clockscope_trace::{Data, Kind};

use super::write::{Dice, Log};
use crate::support::import;

const MS: i64 = 1_000_000;

fn warnings(run: &Run) -> Vec<Finding> {
    run.report().findings.into_iter().filter(|it| it.severity != Severity::Note).collect()
}

#[track_caller]
fn assert_only(run: &Run, kind: FindingKind, who: &str, words: &[&str]) {
    let [found] = &warnings(run)[..] else { panic!("{:#?}", warnings(run)) };
    assert_eq!((found.kind, found.who[0].as_str()), (kind, who), "{found:#?}");
    assert!(words.iter().all(|word| found.text.contains(word)), "{}", found.text);
}

/// A world that ticks every 20 ms, and sends `lidar` after each of these numbers of ticks.
fn sensor(mut ticks_between: impl FnMut(i64) -> i64) -> Run {
    let (mut log, mut due, mut frames) = (Log::default(), 3, 0);
    for tick in 1..900 {
        let wall = log.call(tick * MS, "driver", "world", tick * 20 * MS, MS / 2);
        if tick == due {
            log.line(wall, "send", "world", Some(tick * 20 * MS), r#","name":"lidar""#);
            frames += 1;
            due += ticks_between(frames);
        }
    }
    log.run()
}

#[test]
fn a_period_that_slips_a_tick_is_irregular_and_a_rounded_or_a_random_one_is_not() {
    let slipping = sensor(|frame| if frame % 41 == 0 { 4 } else { 3 });
    assert_only(&slipping, FindingKind::Irregular, "world", &["lidar", "every 60 ms", "after 80 ms", "7 times"]);
    let mut dice = Dice(1);
    for healthy in [sensor(|_| 3), sensor(|frame| 3 + frame % 3 / 2), sensor(|_| dice.between(2, 6))] {
        assert_eq!(warnings(&healthy), []);
    }
}

/// A world that slows to a third half way, and a controller that is meant to run every 100 ms.
fn controller(is_on_wall_timer: bool) -> Run {
    let (mut log, mut wall, mut due) = (Log::default(), 0, 0);
    for tick in 0..1_000 {
        let (time, cost) = (tick * 10 * MS, if tick < 500 { 10 * MS } else { 30 * MS });
        if if is_on_wall_timer { due < wall + cost } else { tick % 10 == 0 } {
            log.step(if is_on_wall_timer { due } else { wall }, "pid", time, MS, Some(time + 100 * MS));
            due += 100 * MS;
        }
        wall = log.step(wall, "world", time, cost, Some(time + 10 * MS));
    }
    log.run()
}

#[test]
fn a_lane_that_is_regular_only_in_wall_time_runs_on_the_real_clock() {
    let is_irregular = |run: &Run| warnings(run).into_iter().find(|it| it.kind == FindingKind::Irregular);
    let found = is_irregular(&controller(true)).unwrap();
    assert!(found.who == ["pid"] && found.text.contains("from 30 ms to 100 ms"), "{found:#?}");
    assert_eq!(is_irregular(&controller(false)), None);
}

/// `data` is the JSON of each step's value.
fn gauge(data: impl Fn(i64) -> String) -> Run {
    let mut log = Log::default();
    for step in 0..20 {
        log.step(step * MS, "tank", step * MS, MS / 2, (step < 19).then_some((step + 1) * MS));
        log.line(step * MS + 1, "value", "tank", None, &format!(r#","name":"level","data":{}"#, data(step)));
    }
    log.run()
}

#[test]
fn a_nan_that_stays_is_a_warning_and_a_placeholder_or_a_limit_is_not() {
    let bad_in = |steps: std::ops::Range<i64>, bad: &'static str| {
        gauge(move |step| if steps.contains(&step) { bad.to_owned() } else { step.to_string() })
    };
    assert_only(&bad_in(12..20, "NaN"), FindingKind::BadValue, "tank", &["12 ms", "level"]);
    assert_only(&bad_in(12..20, r#""-inf""#), FindingKind::BadValue, "tank", &["-inf"]);
    for healthy in [bad_in(0..3, "NaN"), bad_in(0..20, "Infinity"), bad_in(5..6, "NaN")] {
        assert_eq!(warnings(&healthy), []);
    }
}

#[test]
fn data_of_every_sort_reads_back_from_an_export_and_is_compared() {
    const SORTS: [&str; 8] = ["0.1", "-2.5e-300", "true", "NaN", "null", r#""open""#, "[1, 2]", r#"{"a": "\""}"#];
    let run = gauge(|step| SORTS[step as usize % SORTS.len()].to_owned());
    let values =
        |run: &Run| run.trace.iter().filter(|it| it.kind == Kind::Value).map(|it| it.data()).collect::<Vec<_>>();
    assert_eq!(
        values(&run)[..5],
        [Data::Number(0.1), Data::Number(-2.5e-300), Data::Number(1.0), Data::Number(f64::NAN), Data::Unknown]
    );
    let mut lines = Vec::new();
    write_json_lines(&run.trace, &mut lines).unwrap();
    let again = import(str::from_utf8(&lines).unwrap());
    assert_eq!(values(&again), values(&run));

    let differs =
        |other: &Run| first_difference(&run.trace, &other.trace, ["A", "B"], false, &|_| true).map(|it| it.text);
    assert_eq!(differs(&again), None);
    let other = gauge(|step| SORTS[step as usize % SORTS.len()].replace("open", "shut").replace("2]", "3]"));
    let text = differs(&other).unwrap();
    assert!(text.starts_with("At 5 ms tank writes level as 4 bytes with the hash"), "{text}");
}

#[test]
fn what_a_message_carries_is_compared_and_its_connection_is_counted() {
    let run = |last: i64| {
        let mut log = Log::default();
        for (id, data) in [7, 8, last].into_iter().enumerate() {
            let (time, fields) = (id as i64 * MS, format!(r#","name":"bid","id":{id},"data":{data}"#));
            log.line(time, "send", "buyer", Some(time), &fields);
            if id != 1 {
                log.line(time + 9, "recv", "market", Some(time + MS), &fields);
            }
        }
        log.run()
    };
    let difference = first_difference(&run(9).trace, &run(10).trace, ["A", "B"], false, &|_| true).unwrap();
    assert_eq!(difference.text, "At 2 ms buyer sends bid as 9 in A, but 10 in B.");
    let rows: Vec<_> = run(9).report().connections.into_iter().map(|it| (it.to, it.sent, it.read, it.lost)).collect();
    assert_eq!(rows, [(None, 1, 0, 1), (Some("market".to_owned()), 2, 2, 0)]);
}

#[test]
fn a_breakpoint_watches_a_value_in_either_direction() {
    let run = gauge(|step| if step == 15 { "NaN".to_owned() } else { (step % 8 - 3).to_string() });
    let hit = |text: &str, direction| {
        let found = Breakpoint::Value(text.parse().unwrap()).find(&run.trace, 0..run.trace.len(), direction);
        found.map(|pos| run.trace.get(pos).sim.0 / MS)
    };
    assert_eq!(
        ["level>2", "level >= 2", "level = -1", "level is bad", "level"].map(|it| hit(it, Direction::Forward)),
        [6, 5, 2, 15, 0].map(Some)
    );
    assert_eq!([hit("level < -2.5", Direction::Back), hit("level > 4", Direction::Forward)], [Some(16), None]);
}

#[test]
fn runs_that_are_longer_than_one_stretch_part_at_their_first_difference() {
    // The second has more records for each step, so the two are never read to the same place.
    let run = |is_second: bool| {
        let mut log = Log::default();
        for step in 0..15_000 {
            let time = step * MS + i64::from(is_second && step >= 14_500);
            log.step(step * 100, "clerk", time, 50, Some(time + MS));
            for name in if is_second { ["a", "b"] } else { ["b", "a"] } {
                log.line(step * 100 + 1, "send", "clerk", None, &format!(r#","name":"{name}""#));
            }
            (0..1 + i64::from(is_second)).for_each(|_| log.line(step * 100 + 2, "remark", "clerk", None, ""));
        }
        log.run()
    };
    let difference = first_difference(&run(false).trace, &run(true).trace, ["A", "B"], false, &|_| true).unwrap();
    assert_eq!((difference.sim_ns, difference.record_b), (14_500 * MS, Some(14_500 * 6 + 1)));
}

#[test]
fn a_run_that_only_a_timer_keeps_going_never_ends_unless_a_stop_is_due() {
    let run = |more: &str| {
        let mut text = "{\"ev\":\"start\",\"has\":[\"endings\",\"queues\"]}\n".to_owned() + more;
        for time in (0..4_000).map(|tick| tick * MS) {
            let event =
                |who, name| format!("{{\"ev\":\"event\",\"who\":\"{who}\",\"name\":\"{name}\",\"t\":{time}}}\n");
            text.extend((time < 30 * MS).then(|| event("client", "upload")));
            text.extend((time % (20 * MS) == 0).then(|| event("router", "poll")));
        }
        import(&text)
    };
    assert_only(&run(""), FindingKind::NeverEnds, "router", &["client's, at 29 ms", "poll every 20 ms"]);
    let stop = "{\"ev\":\"schedule\",\"who\":\"client\",\"name\":\"stop\",\"t\":0,\"stamp_s\":60}\n";
    assert_eq!(warnings(&run(stop)), []);
}

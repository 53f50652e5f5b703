//! Times that are large, negative, in the wrong unit, or from another machine's clock.

use clockscope_core::FindingKind;
use proptest::prelude::*;
use serde_json::json;

use super::*;

const SECOND: i64 = 1000 * MS;
const DAY: i64 = 86_400 * SECOND;
const YEAR: i64 = 365 * DAY;

struct Federate {
    name: &'static str,
    /// It is granted every so many of the times.
    every: usize,
    work: i64,
    /// How far its machine's clock is ahead.
    ahead: i64,
}

const fn federate(name: &'static str, work: i64, ahead: i64) -> Federate {
    Federate { name, every: 1, work, ahead }
}

/// Federates in lockstep through these times, each one's lines after the other's.
fn lockstep(federates: &[Federate], times: &[i64]) -> String {
    let (mut logs, mut wall) = (vec![String::new(); federates.len()], 1000 * SECOND);
    for (step, time) in times.iter().enumerate() {
        let mut longest = 0;
        for (one, log) in federates.iter().zip(&mut logs).filter(|(one, _)| step % one.every == 0) {
            let (at, work) = (wall + one.ahead, one.work + one.work / 50 * (step as i64 * 7 % 5));
            *log += &format!("{}\n", json!({"ev": "grant", "who": one.name, "t": time, "wall": at}));
            let last = match times.get(step + one.every) {
                Some(next) => json!({"ev": "request", "who": one.name, "t": next, "wall": at + work}),
                None => json!({"ev": "leave", "who": one.name, "wall": at + work}),
            };
            *log += &format!("{last}\n");
            longest = longest.max(work);
        }
        wall += longest + MS / 10;
    }
    logs.concat()
}

const PAIR: [Federate; 2] = [federate("grid", 40 * MS, 0), federate("market", 10 * MS, 0)];

fn steps(from: i64, step: i64, count: i64) -> Vec<i64> {
    (0..count).map(|index| from + index * step).collect()
}

fn jumps(run: &Run) -> Vec<String> {
    let findings = run.report().findings.into_iter();
    findings.filter(|finding| finding.kind == FindingKind::ClockJump).map(|finding| finding.title).collect()
}

#[test]
fn a_run_of_decades_is_not_calendar_time() {
    for times in [
        steps(0, 2_629_746 * SECOND, 600),
        steps(0, 10 * YEAR + 1, 20),
        vec![0, 3 * DAY, 41 * YEAR + 17, 41 * YEAR + DAY, 77 * YEAR + 5],
        vec![0, DAY, 2 * DAY, 50 * YEAR],
    ] {
        let run = import(&lockstep(&PAIR, &times));
        assert_eq!((Some(&run.report().sim_ns), jumps(&run)), (times.last(), vec![]));
        assert_eq!((flagged(&run, Flags::DISPLACED), flagged(&run, Flags::JUMP)), (vec![], vec![]));
    }
}

#[test]
fn a_clock_that_starts_at_a_date_is_still_caught_beside_one_that_runs_for_years() {
    let from = |name, start| lockstep(&[federate(name, MS, 0)], &steps(start, 10 * DAY, 110));
    let run = import(&(from("plant", 0) + &from("weather", 1_704_067_200 * SECOND)));
    assert_eq!((run.report().sim_ns, jumps(&run)), (1090 * DAY, vec!["weather runs on calendar time".to_owned()]));
}

#[test]
fn a_run_that_starts_before_zero_is_the_same_run_moved() {
    let from_zero = import(&lockstep(&PAIR, &steps(0, DAY, 9)));
    for start in [-3 * DAY, -30 * DAY] {
        let log = lockstep(&PAIR, &steps(start, DAY, 9));
        for run in [import(&log), import(&log.lines().rev().collect::<Vec<_>>().join("\n"))] {
            assert_eq!((run.report().sim_ns, run.report().wall_ns), (8 * DAY, from_zero.report().wall_ns));
            assert_says(&notices(&run), &[&format!("starts at {} s", start / SECOND), "later than in the log"]);
        }
        assert!(import(&log).trace.iter().eq(from_zero.trace.iter()));
    }
    let calls = r#"{"ev":"call","who":"fmu","start_s":-2,"t_s":-1.5,"wall":1}
{"ev":"return","who":"fmu","wall":2}
{"ev":"call","who":"fmu","start_s":-1.5,"t":-1e9,"wall":3}
{"ev":"return","who":"fmu","wall":4}"#;
    assert_eq!(Vec::from_iter(records(&import(calls), Kind::Return).iter().map(|end| end.sim.0)), [500 * MS, SECOND]);
}

#[test]
fn a_clock_that_turns_negative_on_the_way_has_jumped() {
    let mut times = steps(0, SECOND, 20);
    times[12] = i64::from(i32::MIN) * MS;
    let run = import(&lockstep(&PAIR[..1], &times));
    assert_eq!((run.report().sim_ns, notices(&run)), (19 * SECOND, String::new()));
    assert_eq!(jumps(&run), ["grid goes back in time"]);
}

#[test]
fn seconds_where_nanoseconds_belong_are_refused_by_name() {
    let log = |field: &str, other: &str, from: f64| -> String {
        let line = |step: i32| json!({"ev": "grant", "who": "a", field: from + f64::from(step) / 2.0, other: step});
        (0..40).map(|step| format!("{}\n", line(step))).collect()
    };
    for (field, other, from) in [("wall", "t", 1000.0), ("wall", "t", 1_790_000_000.0), ("t", "wall", 0.0)] {
        assert_says(&import_run(&log(field, other, from), None).err().unwrap(), &[&format!("`{field}_s`")]);
    }
    let nanos = (0..40).map(|step| format!("{{\"ev\":\"grant\",\"t\":{step},\"wall\":1{step:02}000000.25}}\n"));
    assert_eq!(import(&nanos.collect::<String>()).report().wall_ns, Some(39 * MS));
}

proptest! {
    #![proptest_config(crate::generate::config(40))]

    /// Any may be negative, as Java's `nanoTime` is.
    #[test]
    fn lanes_on_other_machines_clocks_give_the_report_of_one(
        aheads in proptest::array::uniform2(prop_oneof![Just(0), 2_i64..20, -9000_i64..-30, 30_i64..9000]),
        every in 1_usize..4,
        count in 40_i64..700,
    ) {
        prop_assume!(aheads != [0, 0] && aheads[0].abs_diff(aheads[1]) != 1);
        let log = |[market, cars]: [i64; 2]| {
            let cars = Federate { every, ..federate("cars", 5 * MS, cars * SECOND) };
            let all = [federate("grid", 40 * MS, 0), federate("market", 10 * MS, market * SECOND), cars];
            import(&lockstep(&all, &steps(0, 100 * MS, count)))
        };
        let (apart, together) = (log(aheads), log([0, 0]));
        prop_assert_eq!(apart.report(), together.report());
        assert_says(&notices(&apart), &["different machines' clocks"]);
        prop_assert_eq!(notices(&together), "");
    }
}

#[test]
fn runs_that_only_follow_each_other_are_not_moved() {
    let times = steps(0, SECOND, 50);
    for (later, remark) in [([("c", 40), ("d", 10)], true), ([("c", 25), ("d", 10)], false)] {
        let later = later.map(|(name, work)| federate(name, work * MS, 5 * SECOND));
        let run = import(&(lockstep(&PAIR, &times) + &lockstep(&later, &times)));
        assert!(run.report().wall_ns.unwrap() > 6 * SECOND);
        assert_eq!(notices(&run).contains("taken as they are"), remark);
    }
}

//! The instances of one function are one thing to speed up.

use clockscope_analysis::{Blame, Run, lanes_named, ranked_together};
use clockscope_core::FindingKind;

use super::samples::assert_parts_add_up;
use super::write::Log;
use crate::support::*;

fn instance(name: &str, number: i64) -> String {
    if number == 1 { name.to_owned() } else { format!("{name} #{number}") }
}

/// In one thread, each oven takes `oven` a step, and the clerk 10 ms.
fn bakery(ovens: i64, oven: impl Fn(i64) -> i64) -> Run {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..40 {
        let lanes = (1..=ovens).map(|number| (instance("oven", number), oven(number)));
        for (who, work) in lanes.chain([("clerk".to_owned(), 10 * MS)]) {
            wall = log.step(wall, &who, step * MS, work, Some((step + 1) * MS));
        }
    }
    log.run()
}

fn saved(run: &Run, name: &str) -> i64 {
    let faster: Vec<_> = lanes_named(&run.trace.names, name).unwrap().into_iter().map(|lane| (lane, 2.0)).collect();
    let prediction = Blame::of(&run.trace, &|_| true).what_if(&run.trace, &faster);
    (prediction.wall - prediction.predicted).0
}

#[test]
fn instances_are_ranked_named_and_predicted_together() {
    for ovens in [10, 150] {
        let each = 30 * MS / ovens;
        let run = bakery(ovens, |_| each);
        let report = run.report();
        assert_parts_add_up(&report, "ovens");
        assert_eq!(report.findings[0].who, ["oven"]);
        assert_says(report.findings[0].cause(), &[&format!("its {ovens} instances take"), "600 ms (38%)"]);
        let ranked = ranked_together(&report).map(|(one, count)| (one.name.as_str(), count as i64, one.gain_ns));
        assert_eq!(Vec::from_iter(ranked), [("oven", ovens, Some(600 * MS)), ("clerk", 1, Some(200 * MS))]);
        assert_eq!(["oven", "oven #1", "oven #2"].map(|name| saved(&run, name)), [600 * MS, 20 * each, 20 * each]);
    }
}

#[test]
fn one_instance_that_has_most_of_the_gain_is_pointed_out() {
    let bottleneck = finding(&bakery(5, |number| if number == 3 { 40 * MS } else { MS }), FindingKind::Bottleneck);
    assert_eq!(bottleneck.who, ["oven"]);
    assert_says(bottleneck.cause(), &["oven #3 alone would save 800 ms"]);
}

#[test]
fn instances_that_work_at_once_gain_only_together() {
    let (mut log, mut wall) = (Log::default(), 0);
    for step in 0..40 {
        for (who, work) in (1..=20).map(|number| (instance("house", number), 8 * MS)).chain([("grid".to_owned(), MS)]) {
            log.step(wall, &who, step * MS, work, Some((step + 1) * MS));
        }
        wall += 8 * MS + 1000;
    }
    let run = log.run();
    assert_eq!(finding(&run, FindingKind::Bottleneck).who, ["house"]);
    assert_eq!((saved(&run, "house"), saved(&run, "house #1")), (160 * MS, 0));
    assert_eq!(run.report().instances[0].totals.gain_ns, Some(160 * MS));
}

#[test]
fn the_lane_that_the_rest_share_is_an_instance_too() {
    let names = ["oven", "oven #2", "oven (others)", "oven #x", "oven #"].map(clockscope_trace::instance_of);
    assert_eq!(names, ["oven", "oven", "oven", "oven #x", "oven #"]);
}

#[test]
fn a_name_that_is_no_ones_gets_the_nearest() {
    let names = &bakery(2, |_| MS).trace.names;
    for name in ["ovn", "oven #3", "clerk #2"] {
        assert_says(&lanes_named(names, name).unwrap_err().to_string(), &["unknown participant"]);
    }
}

//! Samples of the stack: which function was slow, and what a quicker one would gain.

use clockscope_analysis::{Blame, CallTree, FasterFunction, Run, Scope, lanes_named};
use clockscope_core::{Figure, FindingKind};
use clockscope_trace::Axis;

use super::write::Log;
use crate::support::*;

const STEP: &str = r"Grid.step\tgrid.py\t10";
const SOLVE: &str = r"Grid.step\tgrid.py\t10\nGrid.solve\tgrid.py\t20";
const DOT: &str =
    r"Grid.step\tgrid.py\t10\nGrid.solve\tgrid.py\t20\ndot\t~/v/lib/python3.13/site-packages/numpy/core.py\t7";
const SAVE: &str = r"Grid.step\tgrid.py\t10\nsave\tgrid.py\t30\nsave\tgrid.py\t30";

/// A step that spends so many milliseconds in each stack, with a sample at each multiple of `period` of wall time.
fn sampled_step(log: &mut Log, wall: i64, who: &str, step: i64, period: i64, stacks: &[(&str, i64)]) -> i64 {
    let mut now = wall;
    for (stack, millis) in stacks {
        for tick in now / period + 1..=(now + millis * MS - 1) / period {
            log.line(tick * period, "sample", who, None, &format!(r#","text":"{stack}","takes":{period}"#));
        }
        now += millis * MS;
    }
    log.step(wall, who, step * 100 * MS, now - wall, Some((step + 1) * 100 * MS))
}

/// `grid` takes 20 ms a step, and `viewer` 5 ms beside it.
fn federation(period: i64) -> Run {
    let (mut log, mut wall) = (Log::default(), 1);
    for step in 0..200 {
        sampled_step(&mut log, wall, "viewer", step, period, &[(r"draw\tview.py\t1", 5)]);
        wall = sampled_step(&mut log, wall, "grid", step, period, &[(STEP, 4), (SOLVE, 2), (DOT, 10), (SAVE, 4)]) + 1;
    }
    log.run()
}

/// The share of the wall time that is saved.
fn saved(run: &Run, who: &str, function: &str, factor: f64) -> f64 {
    let function =
        FasterFunction { lanes: lanes_named(&run.trace.names, who).unwrap(), name: function.to_owned(), factor };
    let prediction = Blame::of(&run.trace, &|_| true).what_if_functions(&run.trace, &[], &[function]);
    1.0 - prediction.predicted.0 as f64 / prediction.wall.0 as f64
}

#[test]
fn a_participant_lists_its_functions_the_largest_first() {
    let report = federation(MS).report();
    let listed = |index: usize| -> Vec<_> {
        let functions = report.participants[index].functions.iter();
        functions
            .map(|one| (one.name.as_str(), [one.self_ns, one.total_ns, one.critical_ns].map(|time| time / MS)))
            .collect()
    };
    assert_eq!(listed(0), [("draw", [1000, 1000, 0])]);
    let grid =
        [("dot", [2000; 3]), ("Grid.step", [800, 4000, 4000]), ("save", [800; 3]), ("Grid.solve", [400, 2400, 2400])];
    assert_eq!(listed(1), grid);
    assert_eq!(
        (report.participants[1].functions[1].file.as_str(), report.participants[1].functions[1].line),
        ("grid.py", Some(10))
    );
}

#[test]
fn the_bottleneck_names_the_users_function_and_the_library_call_in_it() {
    let bottleneck = finding(&federation(MS), FindingKind::Bottleneck);
    assert_says(bottleneck.cause(), &["60% of that is in Grid.solve (grid.py:20), mostly in its calls of dot."]);
    assert_eq!(bottleneck.figures["function"], Figure::Name("Grid.solve".to_owned()));
}

#[test]
fn a_quicker_function_is_predicted_whether_or_not_each_step_has_samples() {
    for period in [MS, 7 * MS, 43 * MS] {
        let run = federation(period);
        for (who, function, factor, truth) in [
            ("grid", "solve", 2.0, 0.3),
            ("grid", "save", f64::INFINITY, 0.2),
            ("grid", "step", 10.0, 0.75),
            ("viewer", "draw", 2.0, 0.0),
        ] {
            let saved = saved(&run, who, function, factor);
            assert!((saved - truth).abs() < 0.02, "{period}, {function}: {saved}");
        }
    }
}

/// Steps of 10 ms in `solve`, of which a few also take 300 ms in `save`.
fn with_spikes(mut log: Log, period: i64) -> Run {
    let mut wall = 1;
    for step in 0..300 {
        let stacks = [(SOLVE, 10), (SAVE, if step % 100 == 50 { 300 } else { 0 })];
        wall = sampled_step(&mut log, wall.max(step * period + 1), "grid", step, 2 * MS, &stacks) + 1;
    }
    log.run()
}

#[test]
fn a_slow_step_and_a_missed_deadline_name_the_function_of_those_steps() {
    let slow = finding(&with_spikes(Log::default(), 0), FindingKind::SlowStep);
    let lag = finding(&with_spikes(Log::in_real_time(), 100 * MS), FindingKind::Lag);
    for found in [slow, lag] {
        assert_says(found.cause(), &["97% of that is in save (grid.py:30)."]);
        assert_eq!(found.figures["function"], Figure::Name("save".to_owned()));
    }
}

#[test]
fn a_call_tree_is_of_the_path_a_range_or_a_step() {
    let drawn = |tree: CallTree| -> Vec<String> {
        let calls = tree.calls.iter();
        calls.map(|call| format!("{} {} {}+{}", call.depth, call.name, call.start.0 / MS, call.total.0 / MS)).collect()
    };
    let run = federation(MS);
    let (blame, trace) = (Blame::of(&run.trace, &|_| true), &run.trace);
    let on_path = CallTree::of(trace, &Scope::WHOLE, Some(blame.path()));
    assert_eq!(on_path.stacks().map(|(_, own)| own.0).sum::<i64>(), 4000 * MS);
    let one_step = ["0 grid 0+20", "1 Grid.step 0+20", "2 Grid.solve 4+12", "3 dot 6+10", "2 save 16+4", "3 save 16+4"];
    assert_eq!(drawn(on_path).len(), one_step.len());
    let longest = run.report().participants[1].steps.as_ref().unwrap().max_record;
    assert_eq!(drawn(CallTree::of_step(trace, longest)), one_step);
    let first_two = CallTree::of(trace, &Scope { axis: Axis::Wall, range: 0..=40 * MS }, None);
    assert_eq!(drawn(first_two)[..3], ["0 viewer 0+10", "1 draw 0+10", "0 grid 10+40"]);
}

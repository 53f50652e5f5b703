//! The graph's prediction against the engine's rerun.

use clockscope_analysis::{Blame, Run};
use clockscope_engine::Faster;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::samples::assert_parts_add_up;
use super::write::stripped;
use crate::generate::{Actions, config, scenario};
use crate::support::{run_setup, setup};

/// The run, and the wall time of its rerun, if its events stay the same.
fn rerun(text: &str, settings: &[&str], who: &str, factor: f64) -> Option<(Run, i64)> {
    let (plain, mut faster) = (run_setup(text, &setup(settings)), setup(settings));
    faster.faster.push(Faster { who: who.to_owned(), factor });
    let (before, after) = (plain.report(), run_setup(text, &faster).report());
    assert_parts_add_up(&before, text);
    (before.fingerprint == after.fingerprint && before.wall_ns > Some(0)).then_some((plain, after.wall_ns?))
}

fn error(run: &Run, who: &str, factor: f64, measured: i64) -> f64 {
    let faster = [(run.trace.names.find_lane(who).unwrap(), factor)];
    let prediction = Blame::of(&run.trace, &|_| true).what_if(&run.trace, &faster);
    prediction.predicted.0.abs_diff(measured) as f64 / prediction.wall.0 as f64
}

fn speed_up() -> impl Strategy<Value = (&'static str, f64)> {
    (prop::sample::select(&["p0", "p1", "p2"][..]), prop::sample::select(&[1.5, 2.0, 10.0, f64::INFINITY][..]))
}

/// Of 200 seeded cases, how many could be compared. `error_of` gives `None` for one whose events change, or that takes no time.
fn compared<S: Strategy>(cases: S, error_of: impl Fn(&S::Value) -> Option<f64>) -> usize {
    let mut runner = TestRunner::new(config(200));
    let is_compared =
        |case: &S::Value| error_of(case).inspect(|error| assert!(*error <= 0.02, "{error} off in {case:?}")).is_some();
    (0..200).map(|_| cases.new_tree(&mut runner).unwrap().current()).filter(is_compared).count()
}

#[test]
fn with_the_causes() {
    let texts = prop_oneof![scenario(Actions::Phases), scenario(Actions::Queue)];
    let clocks = prop::sample::select(&["clock=fast", "clock=realtime;speed=4"][..]);
    let compared = compared((texts, clocks, speed_up()), |(text, clock, (who, factor))| {
        let (run, measured) = rerun(text, &["strict=on", "w2=3ms", clock], who, *factor)?;
        Some(error(&run, who, *factor, measured))
    });
    assert_eq!(compared, 200);
}

/// A log cannot tell a link from the work at its end, so these have none.
#[test]
fn without_the_causes() {
    let compared =
        compared((scenario(Actions::Queue), speed_up(), any::<bool>()), |(text, (who, factor), says_times)| {
            let text = text.replace("latency: \"$w1\"", "latency: \"0\"").replace("latency: \"$w2\"", "latency: \"0\"");
            let (run, measured) = rerun(&text, &[], who, *factor)?;
            Some(error(&stripped(&run, *says_times), who, *factor, measured))
        });
    assert_eq!(compared, 198);
}

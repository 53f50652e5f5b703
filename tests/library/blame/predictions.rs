//! The graph's prediction against the engine's rerun.

use clockscope_analysis::{Blame, Run};
use clockscope_engine::Faster;
use proptest::prelude::*;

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

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn with_the_causes(
        text in prop_oneof![scenario(Actions::Phases), scenario(Actions::Queue)],
        clock in prop::sample::select(&["clock=fast", "clock=realtime;speed=4"][..]),
        (who, factor) in speed_up(),
    ) {
        if let Some((run, measured)) = rerun(&text, &["strict=on", "w2=3ms", clock], who, factor) {
            let error = error(&run, who, factor, measured);
            prop_assert!(error <= 0.02, "{error}");
        }
    }

    /// A log cannot tell a link from the work at its end, so these have none.
    #[test]
    fn without_the_causes(text in scenario(Actions::Queue), (who, factor) in speed_up(), says_times: bool) {
        let text = text.replace("latency: \"$w1\"", "latency: \"0\"").replace("latency: \"$w2\"", "latency: \"0\"");
        if let Some((run, measured)) = rerun(&text, &[], who, factor) {
            let error = error(&stripped(&run, says_times), who, factor, measured);
            prop_assert!(error <= 0.02, "{error}");
        }
    }
}

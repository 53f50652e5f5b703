//! A run's report is the same however its tally was come by.

use clockscope_analysis::{Run, Tallying};
use clockscope_formats::session::read_all;
use clockscope_trace::{Batch, Cut, LaneName};

use crate::support::*;

fn report_of(run: &Run) -> serde_json::Value {
    serde_json::to_value(run.report()).unwrap()
}

#[test]
fn a_tally_made_while_reading_or_from_a_checkpoint_is_that_from_zero() {
    let participants = r#"(name: "a", copies: 4, cost: "10us..90us", every: {"e": "1ms"}, on: {"e": []})"#;
    let whole = run(&scenario(r#"until: "12s","#, participants), &[]);
    let cut = Cut { records: 140_000, ..whole.trace.cut() };
    assert!(whole.trace.len() > cut.records + 1000, "long enough to have a checkpoint");
    let from_zero = report_of(&Run::of(whole.trace.prefix(cut)));
    assert_eq!(report_of(&whole.prefix(cut)), from_zero);
    assert_eq!(report_of(&whole.of_relative(whole.trace.prefix(cut))), from_zero);

    let mut with_a_latecomer = whole.trace.clone();
    let mut batch = Batch::default();
    batch.names.lanes.push(LaneName::new("latecomer", None));
    with_a_latecomer.append(&batch);
    assert_eq!(report_of(&Run::of(with_a_latecomer).prefix(cut)), from_zero);

    let mut tallying = Tallying::default();
    let mut read = read_all(&session_bytes(&whole.trace)[..], |batch| tallying.append(batch)).unwrap();
    assert_eq!(report_of(&tallying.into_run(read.traces.remove(0).unwrap())), report_of(&whole));
}

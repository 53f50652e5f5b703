//! What must hold of every run.

use std::collections::BTreeMap;

use clockscope_analysis::{Run, changes_up_to, first_difference};
use clockscope_engine::scenario::{Change, ClockMode};
use clockscope_engine::{Input, Replay};
use clockscope_trace::time::WallTime;
use clockscope_trace::{Kind, Lane, Origin, Record};
use proptest::prelude::*;

use crate::generate::{self, Actions};
use crate::support::*;

fn with<'a>(fixed: &[&'a str], costs: &'a [String]) -> Vec<&'a str> {
    fixed.iter().copied().chain(costs.iter().map(String::as_str)).collect()
}

fn all_events(run: &Run) -> [Vec<(String, i64)>; 3] {
    ["p0", "p1", "p2"].map(|who| events(run, who))
}

fn records(run: &Run) -> Vec<Record> {
    run.trace.iter().collect()
}

/// A run in which each change is made after so many steps, between two wall instants if it can be.
pub fn run_with_changes(text: &str, clock: &str, changes: &[(usize, &str)]) -> Run {
    let (mut engine, trace) = begin(text, &setup(&[clock]));
    for (steps, change) in changes {
        take_steps(&mut engine, *steps);
        let input = if steps % 4 == 0 {
            Input::Inject { who: "p2".into(), event: "e1".into() }
        } else {
            Input::Change(change.parse().unwrap())
        };
        let _ended = engine.apply(WallTime(engine.wall().0 + 1234), input);
    }
    finish(engine, trace)
}

pub fn changes() -> impl Strategy<Value = Vec<(usize, &'static str)>> {
    prop::collection::vec((0..150_usize, generate::change()), 0..5)
}

proptest! {
    #![proptest_config(generate::config(150))]

    #[test]
    fn a_phase_begun_under_strict_timing_is_never_extended(text in generate::scenario(Actions::All), clock in generate::clock(), costs in generate::costs()) {
        let run = run(&text, &with(&[clock, "200ms:strict=on"], &costs));
        let switched = of_kind(&run, Kind::Setting).last().filter(|_| run.report().sim_ns >= 200 * MS).map_or(usize::MAX, |setting| setting.0);
        prop_assert!(of_kind(&run, Kind::Extend).iter().all(|(_, extend)| extend.cause.unwrap() < switched));
    }

    #[test]
    fn with_everyone_strict_no_cost_changes_a_simulated_time(text in generate::scenario(Actions::Phases), costs in generate::costs()) {
        prop_assert_eq!(all_events(&run(&text, &["strict=on"])), all_events(&run(&text, &with(&["strict=on"], &costs))));
    }

    #[test]
    fn no_work_changes_the_order_of_events(text in generate::scenario(Actions::Queue), real_time: bool, costs in generate::costs()) {
        let clock = if real_time { "clock=realtime" } else { "clock=fast" };
        prop_assert_eq!(all_events(&run(&text, &[])), all_events(&run(&text, &with(&[clock], &costs))));
    }

    #[test]
    fn the_clock_never_goes_back_or_moves_past_anyone(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes()) {
        let run = run_with_changes(&text, clock, &changes);
        // For each participant that has joined: holding, or the time it has asked for.
        let mut standing: BTreeMap<Lane, Option<i64>> = BTreeMap::new();
        let mut last = run.trace.get(0);
        for (pos, record) in run.trace.iter().enumerate() {
            prop_assert!(record.sim >= last.sim && record.wall >= last.wall && record.sim.0 <= 500 * MS);
            prop_assert!(record.sim == last.sim || record.kind == Kind::Advance);
            match record.kind {
                Kind::Grant => drop(standing.insert(record.lane, None)),
                Kind::Request => drop(standing.insert(record.lane, Some(record.time().map_or(i64::MAX, |time| time.0)))),
                Kind::Leave => drop(standing.remove(&record.lane)),
                Kind::Advance => {
                    let mode = changes_up_to(&run.trace, pos).rfind(|change| matches!(change, Change::Clock(_)));
                    let respects_all = standing.values().all(|asked| asked.is_some_and(|asked| asked.max(last.sim.0) >= record.sim.0));
                    prop_assert!(respects_all || matches!(mode, Some(Change::Clock(ClockMode::Owned(_)))), "record {}", pos);
                }
                _ => {}
            }
            last = record;
        }
        prop_assert_eq!(last.kind, Kind::End);
    }

    #[test]
    fn how_a_run_is_stepped_and_watched_leaves_no_mark(text in generate::scenario(Actions::All), clock in generate::clock(), stride in 1..9_usize) {
        let (mut engine, mut stepped) = begin(&text, &setup(&[clock]));
        while engine.due().is_some() {
            take_steps(&mut engine, stride);
            stepped.append(&engine.take_batch());
        }
        let straight = run(&text, &[clock]);
        prop_assert_eq!(records(&stepped), records(&straight));
        prop_assert_eq!(stepped.report(), straight.report());
        prop_assert_eq!(first_difference(&stepped.trace, &straight.trace, ["a", "b"], false, &|_| true), None);
    }

    #[test]
    fn a_session_with_changes_replays_record_for_record(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes()) {
        let run = run_with_changes(&text, clock, &changes);
        let reopened = open_session(&session_bytes(&run.trace)).unwrap();
        prop_assert_eq!(records(&reopened), records(&run));
        let mut replay = Replay::new(&reopened.trace, usize::MAX).unwrap();
        while replay.next_batch().unwrap().is_some() {}
        prop_assert_eq!(replay.checked(), run.trace.len());
    }

    #[test]
    fn a_fork_with_no_change_reproduces_the_run(text in generate::scenario(Actions::All), clock in generate::clock(), at: prop::sample::Index) {
        let whole = run(&text, &[clock, "100ms:strict=on"]);
        let mut fork = Run::new(Origin::default());
        let mut replay = Replay::new(&whole.trace, at.index(whole.trace.len()) + 1).unwrap();
        while let Some(batch) = replay.next_batch().unwrap() {
            fork.append(&batch);
        }
        prop_assert_eq!(records(&finish(replay.into_engine(), fork)), records(&whole));
    }
}

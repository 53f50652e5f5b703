//! The summary trees against brute force.

use clockscope_analysis::{Run, in_flight, queue_at, standing_at, why};
use clockscope_trace::{Axis, Batch, Item, Kind, Kinds, LaneState, Origin, Pending, Summary};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::generate::{self, Actions};
use crate::properties::{changes, run_with_changes};
use crate::support::*;

fn stopped_at(run: &Run, end: usize) -> Run {
    let mut stopped = Run::new(Origin::default());
    for batch in run.trace.batches() {
        let records = batch.records.iter().copied().take(end - stopped.trace.len()).collect();
        stopped.append(&Batch { records, ..batch });
    }
    stopped
}

proptest! {
    #![proptest_config(generate::config(60))]

    #[test]
    fn the_state_at_a_cursor_is_that_of_a_run_stopped_there(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes(), cursors: [Index; 8]) {
        let run = run_with_changes(&text, clock, &changes);
        for cursor in cursors.map(|cursor| cursor.index(run.trace.len())) {
            let state = |run: &Run| {
                let trace = &run.trace;
                let lanes = trace.names.participants().map(|lane| {
                    let mut flying = in_flight(trace, lane, cursor, usize::MAX);
                    flying.sort_by_key(|item| item.record);
                    (standing_at(trace, lane, cursor), queue_at(trace, lane, cursor, usize::MAX), flying, trace.state_before(lane, cursor + 1))
                });
                lanes.collect::<Vec<_>>()
            };
            prop_assert_eq!(state(&run), state(&stopped_at(&run, cursor + 1)));

            let so_far: Vec<_> = run.trace.iter().take(cursor + 1).collect();
            for lane in run.trace.names.participants() {
                let is_closed = |pos| so_far.iter().any(|record| matches!(record.kind, Kind::Event | Kind::Cancel) && record.cause == Some(pos));
                let queued: Vec<_> = (0..=cursor).filter(|pos| so_far[*pos].kind == Kind::Schedule && so_far[*pos].lane == lane && !is_closed(*pos)).collect();
                let mut pending: Vec<_> = run.trace.pending(lane, cursor, Pending::Events).collect();
                pending.sort();
                prop_assert_eq!(pending, queued);
            }
        }
    }

    #[test]
    fn every_summary_agrees_with_its_records(text in generate::scenario(Actions::All), clock in generate::clock(), ends: [Index; 2], widest in 1..3000_usize) {
        let run = run(&text.replace("500ms", "4s"), &[clock]);
        let (trace, [a, b]) = (&run.trace, ends.map(|end| end.index(run.trace.len() + 1)));
        let range = a.min(b)..a.max(b);
        for lane in trace.all_lanes() {
            let (mut state, mut wall) = (LaneState::default(), Default::default());
            let own = trace.iter().enumerate().filter(|(_, record)| record.lane == lane).map(|(pos, record)| {
                state.fold(&record, record.wall - std::mem::replace(&mut wall, record.wall));
                Summary::of(pos, &record, state)
            });
            let own: Vec<Summary> = own.filter(|one| range.contains(&one.first().pos)).collect();
            let is_wide = |group: &Summary| group.last().pos - group.first().pos > widest;
            let mut backwards: Vec<_> = trace.sweep(lane, range.clone(), is_wide).rev().collect();
            backwards.reverse();
            for items in [trace.sweep(lane, range.clone(), is_wide).collect(), backwards] {
                let mut rest = own.iter().copied().peekable();
                for item in items {
                    match item {
                        Item::One(pos, _) => prop_assert_eq!(rest.next().map(|one| one.first().pos), Some(pos)),
                        Item::Group(group) => {
                            let members: Vec<_> = std::iter::from_fn(|| rest.next_if(|one| one.first().pos <= group.last().pos)).collect();
                            let kinds = members.iter().fold(Kinds::default(), |kinds, one| kinds.union(trace.get(one.first().pos).kinds()));
                            let latest = members.iter().filter_map(|one| one.lateness()).map(|(_, most)| most).max();
                            prop_assert_eq!((group.first(), group.after, group.kinds), (members[0].first(), members[members.len() - 1].after, kinds));
                            prop_assert_eq!(group.lateness().map(|(_, most)| most), latest);
                        }
                    }
                }
                prop_assert_eq!(rest.next(), None);
            }
            for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
                let (from, to) = (trace.place(range.start.min(trace.len() - 1)).on(axis), trace.place(range.end.min(trace.len() - 1)).on(axis));
                let inside = (0..trace.len()).filter(|pos| trace.get(*pos).lane == lane && (from..=to).contains(&trace.place(*pos).on(axis)));
                let found = trace.find(lane, trace.lane_range(lane, axis, from, to), Kinds::ALL).map(|(pos, _)| pos);
                prop_assert_eq!(found.collect::<Vec<_>>(), inside.collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn every_record_gets_a_sentence(text in generate::scenario(Actions::All), clock in generate::clock(), changes in changes()) {
        let run = run_with_changes(&text, clock, &changes);
        for pos in 0..run.trace.len() {
            let why = why(&run.trace, pos);
            prop_assert!(!why.title.is_empty() && why.text.ends_with('.'), "{:?}", why);
        }
    }
}

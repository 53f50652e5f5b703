//! A trace gives back what went in, and its indexes agree with a plain scan, also after a fork.

use clockscope_trace::time::WallTime;
use clockscope_trace::{
    Axis, Batch, Item, JournalEntry, Kind, Kinds, Lane, LaneState, Origin, Pending, Place, Pos, Record, Search,
    Summary, Trace, Traits, Word, check_room,
};
use proptest::prelude::*;

use super::made_up::MadeUp;
use crate::generate::config;
use crate::support::assert_says;

fn positions(records: &[Record], is_wanted: impl Fn(Pos, &Record) -> bool) -> Vec<Pos> {
    (0..records.len()).filter(|pos| is_wanted(*pos, &records[*pos])).collect()
}

fn assert_lane_agrees(trace: &Trace, records: &[Record], lane: Lane, random: &mut MadeUp) {
    let (mut state, mut wall) = (LaneState::default(), WallTime::ZERO);
    let own = positions(records, |_, record| record.lane == lane).into_iter().map(|pos| {
        state.fold(&records[pos], records[pos].wall - std::mem::replace(&mut wall, records[pos].wall));
        Summary::of(pos, &records[pos], state)
    });
    let own: Vec<Summary> = own.collect();
    assert_eq!(trace.lane_kinds(lane), own.iter().fold(Kinds::default(), |kinds, one| kinds.union(one.kinds)));

    let (start, widest) = (random.below(records.len() / 2 + 1), random.below(records.len() + 1));
    let skipped = own.partition_point(|one| one.first().pos < start);
    assert_eq!(trace.lane_len(lane, start..records.len()), own.len() - skipped);
    assert_eq!(trace.state_before(lane, start), own[..skipped].last().map_or_else(Default::default, |one| one.after));
    let mut rest = own[skipped..].iter().peekable();
    for item in trace.sweep(lane, start..records.len(), |group| group.last().pos - group.first().pos > widest) {
        let first = *rest.next().unwrap();
        match item {
            Item::One(pos, record) => assert_eq!((pos, record), (first.first().pos, records[pos])),
            Item::Group(group) => {
                let members = std::iter::from_fn(|| rest.next_if(|one| one.first().pos <= group.last().pos));
                assert_eq!(group, members.fold(first, |sum, one| sum.then(one)));
            }
        }
    }
    assert_eq!(rest.next(), None);

    let kind = Kind::ALL[random.below(Kind::ALL.len())];
    let mut found: Vec<_> = trace.find(lane, 0..start, kind).rev().map(|(pos, _)| pos).collect();
    found.reverse();
    assert_eq!(found, positions(&records[..start], |_, record| record.lane == lane && record.kind == kind));
}

fn assert_pending_agrees(trace: &Trace, records: &[Record], lane: Lane, cursor: Pos) {
    let kinds = [
        (Pending::Events, Kind::Schedule, Kind::Event),
        (Pending::Messages, Kind::Send, Kind::Recv),
        (Pending::Phases, Kind::PhaseStart, Kind::Phase),
        (Pending::Syncs, Kind::Sync, Kind::Synced),
        (Pending::Answers, Kind::Ask, Kind::Answer),
    ];
    for (what, opener, closer) in kinds {
        let so_far = &records[..=cursor];
        let closed: Vec<_> = so_far.iter().filter(|record| record.kind == closer).map(|record| record.cause).collect();
        let open = positions(so_far, |pos, record| {
            let owner = if matches!(opener, Kind::Send | Kind::Ask) { record.peer } else { record.lane };
            record.kind == opener && owner == lane && !closed.contains(&Some(pos))
        });
        let mut pending: Vec<_> = trace.pending(lane, cursor, what).collect();
        pending.sort();
        assert_eq!(pending, open);
    }
}

pub fn assert_agrees(trace: &Trace, source: &MadeUp) {
    source.assert_is(trace);
    let (records, mut random) = (&source.records[..], source.fork(7));
    assert!((0..records.len()).all(|pos| trace.get(pos) == records[pos]));
    assert_eq!(trace.traits(), records.iter().fold(Traits::empty(), |traits, record| traits | record.shows()));
    let widened = |found: &[u32]| found.iter().map(|pos| *pos as Pos).collect::<Vec<_>>();
    assert_eq!(Vec::from_iter(trace.notables(0..trace.len())), positions(records, |_, record| record.is_notable()));

    let cursor = random.below(records.len());
    let (mut search, mut found) = (Search::new("ARRIVE -grant", Kinds::ALL), Vec::new());
    for range in [0..cursor, cursor..records.len()] {
        trace.search(&mut search, range, &mut found);
    }
    let arrivals = Kinds::of(&[Kind::Arrive, Kind::AskArrived, Kind::AnswerArrived]);
    assert_eq!(widened(&found), positions(records, |_, record| arrivals.has(record.kind)));

    for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
        let on = |pos: Pos| Place::of(pos, &records[pos]).on(axis);
        assert_eq!(Some(trace.extent(axis)), (0..records.len()).map(on).max());
        let beyond = (0..records.len()).find(|pos| on(*pos) > on(cursor));
        assert_eq!(trace.first_beyond(axis, on(cursor)), beyond.unwrap_or(records.len()));
    }
    let wall = records[random.below(records.len())].wall;
    let later = positions(records, |pos, record| record.is_notable() && pos > cursor && record.wall >= wall);
    assert_eq!(trace.next_notable(cursor, Axis::Wall, wall.0), later.first().copied());
    for lane in trace.all_lanes() {
        assert_lane_agrees(trace, records, lane, &mut random);
        assert_pending_agrees(trace, records, lane, cursor);
        assert_eq!(trace.names.find_lane(source.names.lane(lane)), lane.participant());
    }
    let mut words = (0..source.names.word_count() as u32).map(Word);
    assert!(words.all(|word| trace.names.find_word(source.names.word(word)) == Some(word)));
    let first = random.below(source.inputs.len() + 1);
    assert!(trace.inputs.iter_from(first).eq(source.inputs[first..].iter().cloned()));
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_fork_is_as_if_it_had_been_the_only_run(seed: u64, shared in prop_oneof![1..200_usize, 1..30_000_usize], more in 1..6000_usize) {
        let mut parent = MadeUp::new(seed);
        let mut whole = parent.trace(shared);
        let (mut child, cut) = (parent.fork(!seed), parent.cut());
        parent.grow(&mut whole, more);

        let mut fork = whole.prefix(cut);
        assert_agrees(&fork, &child);
        let later_word = parent.names.word(Word(parent.names.word_count() as u32 - 1));
        prop_assert_eq!(fork.names.find_word(later_word), child.names.find_word(later_word));
        child.grow(&mut fork, more);
        assert_agrees(&fork, &child);
        assert_agrees(&whole, &parent);

        let common = fork.common_with(&whole);
        prop_assert!(common.covers(cut) && common.records < shared + 3, "{:?} from {:?}", common, cut);
        let mut rebuilt = whole.prefix(common);
        fork.batches_after(common).for_each(|batch| rebuilt.append(&batch));
        child.assert_is(&rebuilt);
    }
}

#[test]
fn records_that_differ_only_in_a_name_or_a_field_are_not_common() {
    let batch = MadeUp::new(3).batch(500);
    let trace_of = |batch: &Batch| {
        let mut trace = Trace::new(Origin::default());
        trace.append(batch);
        trace
    };
    let (mut renamed, mut annotated) = (batch.clone(), batch.clone());
    renamed.names.words[20] = "another".into();
    annotated.fields[9].text = "another".into();
    let first_use = batch.records.iter().position(|record| record.name.max(record.note) > Word(20));
    assert_eq!(Some(trace_of(&batch).common_with(&trace_of(&renamed)).records), first_use);
    assert_eq!(trace_of(&batch).common_with(&trace_of(&annotated)).records, batch.fields[9].record);
}

#[test]
fn large_payloads_come_a_few_at_a_time() {
    let mut batch = MadeUp::new(1).batch(12);
    let text = "x".repeat(1 << 20).into();
    batch.inputs = (0..=12).map(|position| JournalEntry { position, text: Clone::clone(&text) }).collect();
    let mut trace = Trace::new(Origin::default());
    trace.append(&batch);
    assert_eq!(Vec::from_iter(trace.batches().map(|batch| batch.inputs.len())), [4, 4, 4, 1]);
    assert_eq!(Vec::from_iter(trace.batches().flat_map(|batch| batch.records)), batch.records);
}

#[test]
fn what_no_memory_could_hold_is_refused_in_words() {
    assert_eq!(check_room(1000), Ok(()));
    assert_says(&check_room(1 << 50).unwrap_err().to_string(), &["does not fit", "report"]);
}

//! A session that is opened by its index is the session, or says that it cannot be read.

use std::fs;

use clockscope_formats::session::{Analysis, Indexed, SessionError, SessionWriter, Wanted, read_run, write_index};
use clockscope_trace::paged::reading;
use clockscope_trace::{Axis, Batch, Item, Kind, Lane, Origin, Record, Trace};
use proptest::prelude::*;
use tempfile::NamedTempFile;

use super::formats::{assert_replays, sample};
use super::made_up::MadeUp;
use super::several_runs::{family, saved};
use super::traces::assert_agrees;
use crate::generate::config;
use crate::support::{assert_says, session_bytes};

/// Keeps the count of records.
struct Counting(usize);

impl Analysis for Counting {
    fn take(&mut self, batch: Batch) {
        self.0 += batch.records.len();
    }

    fn finish(self, _: &Origin) -> Vec<u8> {
        self.0.to_string().into_bytes()
    }
}

fn with_index(session: &[u8]) -> Vec<u8> {
    let mut bytes = session.to_vec();
    write_index(session, &mut bytes, Counting(0)).unwrap();
    bytes
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

fn in_place(file: &NamedTempFile) -> Option<Trace> {
    let runs = Indexed::open(file.path())?.read(Wanted::ShownRun, |_| Ok(())).ok()??;
    runs.traces.into_iter().flatten().next()
}

/// Everything that an index holds, as text.
fn indexes_of(trace: &Trace) -> Vec<String> {
    let all = 0..trace.len();
    let mut lines = vec![format!("{:?}", (trace.traits(), trace.kinds(), Vec::from_iter(trace.notables(all.clone()))))];
    for (lane, widest) in trace.all_lanes().flat_map(|lane| [0, 300, 3000, usize::MAX].map(|widest| (lane, widest))) {
        let items = trace.sweep(lane, all.clone(), move |group| group.last().pos - group.first().pos > widest);
        lines.extend(items.map(|item| match item {
            Item::Group(group) => format!("{group:?}"),
            Item::One(pos, record) => format!("{pos} {record:?}"),
        }));
    }
    lines
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn it_agrees_with_its_records_and_so_do_its_forks(seed: u64, batches in prop_oneof![1..4_usize, 30..120_usize]) {
        let (mut source, mut writer) = (MadeUp::new(seed), SessionWriter::new(Vec::new(), &Origin::default()).unwrap());
        let mut earlier = None;
        for round in 0..batches {
            let size = [1, 511, 512, 1 + source.below(900)][source.below(4)];
            writer.append(&source.batch(size)).unwrap();
            if source.below(3) == 0 {
                writer.flush().unwrap();
            }
            if round == batches / 2 {
                earlier = Some(source.fork(!seed));
            }
        }
        let file = file_of(&with_index(&writer.finish().unwrap()));
        let mut indexed = Indexed::open(file.path()).unwrap();
        prop_assert!(indexed.is_intact(|_| Ok(())).unwrap());
        prop_assert_eq!(indexed.take_analysis(), source.records.len().to_string().into_bytes());
        let mut whole = in_place(&file).unwrap();
        assert_agrees(&whole, &source);

        let mut child = earlier.unwrap();
        let (cut, mut fork) = (child.cut(), whole.prefix(child.cut()));
        assert_agrees(&fork, &child);
        child.grow(&mut fork, 5000);
        assert_agrees(&fork, &child);
        prop_assert!((cut.records..cut.records + 3).contains(&fork.common_with(&whole).records));
        source.grow(&mut whole, 700);
        assert_agrees(&whole, &source);
    }

    #[test]
    fn the_other_runs_of_a_session_build_on_the_one_that_is_in_place(seed: u64, shown in 0..4_usize) {
        let family = family(seed, 4, 900);
        let file = file_of(&with_index(&saved(&family, shown)));
        let all = Indexed::open(file.path()).unwrap().read(Wanted::AllRuns, |_| Ok(())).unwrap().unwrap();
        prop_assert!(!all.contents.flaws.any() && all.contents.shown == shown);
        for (member, trace) in family.iter().zip(&all.traces) {
            assert_agrees(trace.as_ref().unwrap(), &member.source);
            prop_assert_eq!(&trace.as_ref().unwrap().origin.format, &member.trace.origin.format);
        }
    }
}

#[test]
fn a_directory_of_several_levels_finds_every_page() {
    const RECORDS: usize = 512 * 64 * 64 + 700;
    let record = |pos: usize| {
        let mut record = Record::new(Kind::Work, Lane::CLOCK).valued(pos as i64 % 7);
        record.wall.0 = pos as i64 * 3;
        record
    };
    let mut writer = SessionWriter::new(Vec::new(), &Origin::default()).unwrap();
    for start in (0..RECORDS).step_by(1 << 16) {
        let records = (start..RECORDS.min(start + (1 << 16))).map(record).collect();
        writer.append(&Batch { records, ..Batch::default() }).unwrap();
    }
    let file = file_of(&with_index(&writer.finish().unwrap()));
    let trace = in_place(&file).unwrap();
    for pos in (0..RECORDS).step_by(509).chain([RECORDS - 1]) {
        let wall = record(pos).wall.0;
        assert_eq!((trace.get(pos), trace.first_beyond(Axis::Wall, wall)), (record(pos), pos + 1));
        assert_eq!(trace.lane_range(Lane::CLOCK, Axis::Wall, wall, wall + 2), pos..pos + 1);
    }
}

#[test]
fn damage_anywhere_is_found_by_a_check_and_never_gives_other_records() {
    let mut source = MadeUp::new(4);
    let whole = source.trace(3000);
    let (session, expected) = (session_bytes(&whole), indexes_of(&whole));
    let bytes = with_index(&session);
    let mut found_late = 0;
    for at in (0..bytes.len()).step_by(bytes.len() / 20).chain(bytes.len() - 26..bytes.len()) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x10;
        let file = file_of(&damaged);
        assert!(Indexed::open(file.path()).is_none_or(|indexed| !indexed.is_intact(|_| Ok(())).unwrap()), "{at}");
        if let Some(trace) = in_place(&file) {
            match reading(|| indexes_of(&trace)) {
                Ok(indexes) => assert!(indexes == expected && trace.fault().is_none(), "{at}"),
                Err(unreadable) => {
                    assert_eq!(trace.fault(), Some(&unreadable));
                    found_late += 1;
                }
            }
        }
        if at >= session.len() {
            let by_its_blocks = read_run(&damaged[..], None).unwrap();
            source.assert_is(&by_its_blocks.run);
            assert!(!by_its_blocks.flaws.any(), "an index holds nothing that could be lost");
        }
    }
    assert!(found_late > 5);
}

#[test]
fn a_file_that_is_cut_or_written_over_while_it_is_open_says_so() {
    let [bytes, other] =
        [4, 5].map(|seed| with_index(&session_bytes(&MadeUp::new(seed).trace(3000 + seed as usize * 500))));
    for (later, words) in [(&bytes[..100], "cut short"), (&other[..], "changed while it was open")] {
        let file = file_of(&bytes);
        let trace = in_place(&file).unwrap();
        fs::write(&file, later).unwrap();
        let message = reading(|| trace.iter().count() + trace.get(2000).lane.index()).unwrap_err().to_string();
        assert_says(&message, &[file.path().to_str().unwrap(), words]);
    }
}

#[test]
fn an_index_of_another_release_is_ignored_and_an_old_or_cut_session_gets_none() {
    let session = session_bytes(&MadeUp::new(4).trace(600));
    let mut bytes = with_index(&session);
    let version = bytes.len() - 4;
    bytes[version] += 1;
    assert!(Indexed::open(file_of(&bytes).path()).is_none());
    assert_eq!(read_run(&bytes[..], None).unwrap().run.len(), 600);
    for unfit in [&session[..session.len() - 5], &sample("format-2")] {
        assert!(matches!(write_index(unfit, Vec::new(), Counting(0)), Err(SessionError::NotIndexable)));
    }
}

/// If its second half fails, what an index holds has changed: raise `index::VERSION`.
#[test]
fn the_sample_of_format_3_replays_and_its_index_is_either_true_or_ignored() {
    let session = read_run(&sample("format-3")[..], None).unwrap();
    assert_eq!((session.run.len(), session.flaws.any()), (3001, false));
    assert_replays(&session.run);
    let file = file_of(&sample("format-3"));
    assert!(in_place(&file).is_none_or(|trace| indexes_of(&trace) == indexes_of(&session.run)));
}

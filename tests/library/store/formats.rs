//! Files of earlier and later releases, and files that are written as a run goes.

use clockscope_engine::Replay;
use clockscope_formats::session::{Flaws, MAGIC, SessionReader, SessionWriter, read_all, read_run};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Batch, Flags, Frame, Kind, Lane, LaneSnapshot, Origin, Record, Recorded, Snapshot, Trace};

use super::made_up::MadeUp;
use crate::support::*;

/// A session with each block's label and payload changed, and the checksums made good.
fn rewritten(bytes: &[u8], change: impl Fn(&mut [u8; 4], &mut Vec<u8>)) -> Vec<u8> {
    let (mut file, mut rest) = (MAGIC.to_vec(), &bytes[MAGIC.len()..]);
    for number in 0_u32.. {
        let Some((header, body)) = rest.split_at_checked(12) else { break };
        let length = u32::from_le_bytes(header[4..8].try_into().unwrap()) as usize;
        let (mut label, mut payload) = (header[..4].try_into().unwrap(), body[..length].to_vec());
        rest = &body[length..];
        change(&mut label, &mut payload);
        let checksum = crc32fast::hash(&[&number.to_le_bytes()[..], &label, &payload].concat());
        file.extend([&label[..], &(payload.len() as u32).to_le_bytes(), &checksum.to_le_bytes(), &payload].concat());
    }
    file
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(path(&format!("tests/sessions/{name}.clockscope"))).unwrap()
}

pub fn assert_replays(trace: &Trace) {
    let mut replay = Replay::new(trace, usize::MAX).unwrap();
    while replay.next_batch().unwrap().is_some() {}
    assert_eq!(replay.checked(), trace.len());
}

#[test]
fn format_1_saved_again_is_the_same_run_and_replays() {
    for (name, records) in [("format-1", 410), ("format-1-attached", 71)] {
        let old = read_run(&sample(name)[..], None).unwrap();
        assert!(old.run.len() == records && old.run.has_inputs() && !old.flaws.any());
        let new = read_run(&session_bytes(&old.run)[..], None).unwrap().run;
        assert_eq!((new.cut(), new.common_with(&old.run)), (old.run.cut(), old.run.cut()));
        assert_eq!(new.origin.source, old.run.origin.source);
        assert_replays(&new);
    }
}

#[test]
fn a_kind_or_a_flag_of_a_later_release_is_not_damage() {
    let records = [Kind::Join, Kind::Work, Kind::Leave].map(|kind| Record::new(kind, Lane::CLOCK).valued(5));
    let mut writer = SessionWriter::new(Vec::new(), &Origin::default()).unwrap();
    writer.append(&Batch { records: records.to_vec(), ..Batch::default() }).unwrap();
    let bytes = writer.finish().unwrap();
    // After the count of tags, each is six bytes here. This replaces the second one's kind and flags.
    let later_flag = [Kind::Work as u8, 0x81, 0x80, 0x80, 0x80, 0x04];
    for (later, kind) in [(&[60, 1][..], Kind::Other), (&later_flag, Kind::Work)] {
        let newer = rewritten(&bytes, |label, payload| {
            if label == b"RECS" {
                let columns = lz4_flex::decompress_size_prepended(payload).unwrap();
                *payload = lz4_flex::compress_prepend_size(&[&columns[..7], later, &columns[9..]].concat());
            }
        });
        let session = read_run(&newer[..], None).unwrap();
        assert_eq!(session.flaws, Flaws { damaged: false, newer: true });
        let middle = Record { kind, flags: Flags::FAILED, ..records[1] };
        assert_eq!(Vec::from_iter(session.run.iter()), [records[0], middle, records[2]]);
        assert_says(&session.run.origin.notices.concat(), &["newer Clockscope"]);
    }
}

#[test]
fn a_block_of_a_later_release_is_passed_over_and_noted() {
    let newer = rewritten(&sample("format-1"), |label, _| {
        if label == b"VIEW" {
            *label = *b"MORE";
        }
    });
    let session = read_run(&newer[..], None).unwrap();
    assert_eq!((session.run.len(), session.flaws), (410, Flaws { damaged: false, newer: true }));
}

#[test]
fn a_session_written_as_it_goes_keeps_what_came_last() {
    let mut source = MadeUp::new(9);
    let mut writer = SessionWriter::new(Vec::new(), &Origin::default()).unwrap();
    for round in 0..20 {
        writer.append(&source.batch(round * 13 % 50)).unwrap();
        if round % 3 == 0 {
            writer.view(&round.to_string()).unwrap();
        }
    }
    writer.origin(&Origin { notices: vec!["known at the end".to_owned()], ..Origin::default() }).unwrap();
    let session = writer.finish().unwrap();
    let all = read_all(&session[..], |_| {}).unwrap();
    let trace = all.traces[0].as_ref().unwrap();
    source.assert_is(trace);
    assert_eq!(trace.origin.notices, ["known at the end"]);
    assert_eq!(all.contents.runs[0].view.as_deref(), Some("18"));

    let with_documents = rewritten(&session, |label, _| {
        if label == b"VIEW" {
            *label = *b"DOCU";
        }
    });
    assert_eq!(read_all(&with_documents[..], |_| {}).unwrap().contents.document.as_deref(), Some("18"));
}

#[test]
fn a_recorded_command_is_kept_with_its_ending_and_its_snapshots() {
    let words = |text: &str| Vec::from_iter(text.split(' ').map(str::to_owned));
    let frame = Frame {
        function: "step".to_owned(),
        file: "plant.py".to_owned(),
        line: 12,
        is_library: true,
        variables: vec![("name".to_owned(), "'tank \"A\"'".to_owned())],
    };
    let lanes = vec![LaneSnapshot { who: "plant".to_owned(), frames: vec![frame, Frame::default()] }];
    let recorded = Recorded {
        command: words("python plant.py"),
        flags: words("--until 5s"),
        folder: "/models".to_owned(),
        exit: Some(130),
        output: "Traceback\n\x1b[31mKeyboardInterrupt\n".to_owned(),
        snapshots: vec![Snapshot { at: SimTime(7), lanes }],
    };
    let mut writer = SessionWriter::new(Vec::new(), &Origin::default()).unwrap();
    writer.append(&MadeUp::new(3).batch(5)).unwrap();
    writer.origin(&Origin { recording: Some(recorded.clone()), ..Origin::default() }).unwrap();
    let grown = read_run(&writer.finish().unwrap()[..], None).unwrap().run;
    let saved_again = read_run(&session_bytes(&grown)[..], None).unwrap().run;
    assert_eq!(saved_again.origin.recording, Some(recorded));
    assert_eq!(read_run(&sample("format-2")[..], None).unwrap().run.origin.recording, None);
}

#[test]
fn inputs_that_are_skipped_are_never_unpacked() {
    let bytes = rewritten(&sample("format-1-attached"), |label, payload| {
        if label == b"INPT" {
            *payload = b"cannot be unpacked".to_vec();
        }
    });
    let mut reader = SessionReader::new(&bytes[..]).unwrap();
    reader.only(None).unwrap();
    reader.skip_inputs();
    let records = std::iter::from_fn(|| reader.next_batch().unwrap()).flat_map(|batch| batch.records);
    assert!(records.eq(read_run(&sample("format-1-attached")[..], None).unwrap().run.iter()));
    assert!(!reader.finish().flaws.any());
}

#[test]
fn the_sample_log_of_format_2_keeps_its_side_tables() {
    let session = read_run(&sample("format-2-log")[..], None).unwrap();
    let (trace, kinds) =
        (&session.run, [Kind::Start, Kind::Join, Kind::Call, Kind::Return, Kind::Depends, Kind::Stack]);
    assert!(!session.flaws.any() && trace.iter().map(|record| record.kind).eq(kinds));
    assert_eq!((trace.names.lane(Lane(1)), &*trace.names.groups(Lane(1))[0]), ("plant", "rig"));
    assert_eq!(trace.names.word(trace.get(5).note), "in step()");
    assert_eq!(Vec::from_iter(trace.side.fields_in(0..6).map(|fields| &*fields.text)), ["solver=\"rk4\""]);
    assert_eq!(trace.origin.unread.lines, [(6, "not a line of JSON".to_owned())]);
}

//! A session is never misread, whatever has happened to it.

use clockscope_analysis::Run;
use clockscope_engine::Journalled;
use clockscope_engine::{Input, Replay};
use clockscope_formats::session::SessionWriter;
use clockscope_formats::{Opened, open};
use clockscope_trace::Recording;

use crate::support::*;

fn changed_run() -> Run {
    let (mut engine, trace) = begin(&example("key-press"), &setup(&[]));
    take_steps(&mut engine, 300);
    engine.apply(engine.wall(), Input::Change("answer=3ms".parse().unwrap())).unwrap();
    finish(engine, trace)
}

/// The run in several blocks, as one written while it goes.
fn streamed(run: &Run) -> Vec<u8> {
    let mut writer = SessionWriter::new(Vec::new(), &run.trace.origin).unwrap();
    let mut batch = run.trace.batches().next().unwrap();
    for records in std::mem::take(&mut batch.records).chunks(150) {
        batch.records = records.to_vec();
        writer.append(&std::mem::take(&mut batch)).unwrap();
        writer.flush().unwrap();
    }
    writer.finish().unwrap()
}

fn replay(recording: &Recording) -> Result<(), usize> {
    let mut replay = Replay::new(recording, usize::MAX).map_err(|mismatch| mismatch.record)?;
    while replay.next_batch().map_err(|mismatch| mismatch.record)?.is_some() {}
    Ok(())
}

#[test]
fn altered_inputs_are_caught_at_the_first_record_that_differs() {
    let run = changed_run();
    let mut batch = run.trace.batches().next().unwrap();
    let input = Input::Change("answer=4ms".parse().unwrap());
    batch.inputs[0] = Journalled { input, ..Journalled::of(&batch.inputs[0]).unwrap() }.entry();
    let mut altered = Recording::new(run.trace.origin.clone());
    altered.append(&batch);
    assert_eq!(replay(&run.trace), Ok(()));
    assert_eq!(replay(&open_session(&session_bytes(&altered)).unwrap().trace), Err(batch.inputs[0].position));
}

#[test]
fn cut_at_any_byte_or_with_any_byte_changed_it_shows_only_what_is_right() {
    let run = changed_run();
    let bytes = streamed(&run);
    let mut lengths = std::collections::BTreeSet::new();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        for damaged in [&bytes[..at], &changed] {
            let Ok(session) = open_session(damaged) else { continue };
            let trace = &session.trace;
            assert!(trace.iter().eq(run.trace.iter().take(trace.len())), "byte {at}");
            assert_says(&trace.origin.notices.concat(), &["last good block"]);
            if lengths.insert(trace.len()) {
                assert_eq!(replay(trace), Ok(()));
            }
        }
    }
    assert_eq!(lengths.len(), run.trace.len().div_ceil(150), "every block boundary is a place to open up to");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let mut bytes = streamed(&changed_run());
    let label = bytes.windows(4).position(|window| window == b"VERS").unwrap();
    bytes[label + 12] = b'7';
    bytes[label + 8..label + 12].copy_from_slice(&crc32fast::hash(b"\0\0\0\0VERS7").to_le_bytes());
    assert_says(&open_session(&bytes).err().unwrap(), &["format 7", "up to format 3"]);
}

#[test]
fn the_last_view_wins() {
    let run = changed_run();
    let mut writer = SessionWriter::new(Vec::new(), &run.trace.origin).unwrap();
    writer.view("(cursor: 1)").unwrap();
    run.trace.batches().for_each(|batch| writer.append(&batch).unwrap());
    writer.view("(cursor: 2)").unwrap();
    let Ok(Opened::Session(session)) = open(&writer.finish().unwrap()[..], None) else { panic!("not a session") };
    assert_eq!(session.view.unwrap(), "(cursor: 2)");
}

//! The reader gives the same however its bytes come.

use std::io::Write;

use clockscope_formats::{Follower, LogReader, Polled};
use clockscope_trace::time::Span;
use clockscope_trace::{Batch, Origin, Trace};

use super::*;

fn take_all(reader: &mut LogReader, trace: &mut Trace) {
    while let Some(batch) = reader.take().unwrap() {
        trace.append(&batch);
    }
}

fn grant(who: i64, step: i64) -> String {
    format!(
        "{{\"ev\":\"grant\",\"who\":\"lane {who}\",\"t\":{step},\"wall\":{},\"pad\":\"{step:064}\"}}\n",
        step * MS + who
    )
}

#[test]
fn bytes_may_be_cut_anywhere() {
    let in_utf16 = format!("\u{feff}{}", sample("pyactr/typing.txt").replace('\n', "\r\n"));
    let array = format!("[{}]", sample("faults/input-waits-for-step.jsonl").trim().replace('\n', ","));
    let names = ["helics/hang.txt", "ns3/resolution-ms.log", "ros2/two-clocks.mcap", "actr7-motor-high.txt"];
    let mut logs = Vec::from(names.map(sample_bytes));
    logs.extend([in_utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(), array.into_bytes()]);
    for (log, size) in logs.iter().flat_map(|log| [(log, 1), (log, 37)]) {
        let (mut reader, mut trace) = (LogReader::new(None), Trace::new(Origin::default()));
        for piece in log.chunks(size) {
            reader.feed(piece).unwrap();
            take_all(&mut reader, &mut trace);
        }
        reader.finish().unwrap();
        take_all(&mut reader, &mut trace);
        let whole = import_bytes(log);
        assert!(trace.len() > 20 && trace.iter().eq(whole.trace.iter()));
        assert_eq!(reader.origin().notices, whole.trace.origin.notices);
    }
}

#[test]
fn a_release_holds_back_the_newest_and_a_late_line_is_told_of() {
    let (mut reader, mut trace) = (LogReader::new(None), Trace::new(Origin::default()));
    let mut feed = |lines: String, older_than| {
        reader.feed(lines.as_bytes()).unwrap();
        reader.release(Span::millis(older_than)).unwrap();
        take_all(&mut reader, &mut trace);
        (trace.len() - 1, reader.misplaced())
    };
    assert_eq!(feed((0..10).map(|step| grant(0, step)).collect(), 3), (7, Span::ZERO));
    assert_eq!(feed(grant(1, 7), 0), (11, Span::ZERO));
    assert_eq!(feed(grant(0, 10) + &grant(2, 4), 0), (13, Span(5 * MS - 2)));
}

/// Enough of them that most wait on disk.
#[test]
fn long_files_joined_or_reversed_read_as_if_in_order() {
    let lines: Vec<_> = (0..20_000).flat_map(|step| (0..3).map(move |who| grant(who, step))).collect();
    let joined: String = (0..3).rev().flat_map(|who| lines.iter().skip(who).step_by(3).cloned()).collect();
    let expected = import(&lines.concat());
    for text in [joined, lines.iter().rev().cloned().collect()] {
        let run = import(&text);
        assert!(run.trace.len() == 60_001 && run.trace.iter().eq(expected.trace.iter()));
        assert_eq!(run.trace.side.fields_of(60_000).unwrap().to_string(), format!("pad=\"{:064}\"", 19_999));
    }
}

/// Polls until there is news: whether the trace starts again, and how many records came.
fn news(follower: &mut Follower) -> (bool, usize) {
    let records = |batches: Vec<Batch>| batches.iter().map(|batch| batch.records.len()).sum();
    for _ in 0..1_000 {
        match follower.poll().unwrap() {
            Polled::Quiet => std::thread::sleep(std::time::Duration::from_millis(20)),
            Polled::Grew(batches) => return (false, records(batches)),
            Polled::Restarted(batches) => return (true, records(batches)),
        }
    }
    panic!("the follower stayed quiet");
}

#[test]
fn a_follower_gives_only_what_is_new_unless_the_past_has_changed() {
    let path = format!("{}/followed-{}.jsonl", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let append =
        |text: &str| std::fs::File::options().append(true).open(&path).unwrap().write_all(text.as_bytes()).unwrap();
    let steps = |who, steps: std::ops::Range<i64>| steps.map(|step| grant(who, step)).collect::<String>();
    std::fs::write(&path, steps(0, 0..100)).unwrap();
    let mut follower = Follower::open(&path, None).unwrap();
    assert_eq!(news(&mut follower), (false, 101));

    let more = steps(0, 100..110);
    let (most, last_bytes) = more.split_at(more.len() - 9);
    append(most);
    assert_eq!(news(&mut follower), (false, 9));
    append(last_bytes);
    assert_eq!(news(&mut follower), (false, 1));

    append(&steps(1, 0..10));
    assert!(news(&mut follower).0, "lines that belong among the old");
    std::fs::write(&path, steps(0, 0..3)).unwrap();
    assert!(news(&mut follower).0, "cut");
    std::fs::write(&path, steps(2, 0..200)).unwrap();
    assert!(news(&mut follower).0, "replaced by a longer one");
    std::fs::remove_file(&path).unwrap();
    assert!(matches!(follower.poll().unwrap(), Polled::Quiet));
}

#[test]
fn a_file_of_another_kind_says_so() {
    for text in ["(1, 2, 3)\n", "{\"traceEvents\": []}", "\u{7f}ELF\0\0"] {
        assert_says(&import_run(text, None).err().unwrap(), &["not recognised", "pyactr", "OMNeT++", "ROS 2"]);
    }
    assert_says(&import_run("SQLite format 3\0", None).err().unwrap(), &["no ROS 2 bag"]);
}

//! JSON lines among a program's other output.

use super::*;

#[test]
fn a_loggers_prefix_changes_nothing() {
    let clean = sample("faults/input-waits-for-step.jsonl");
    for prefix in [
        "grid-1  | ",
        "\x1b[36mgrid-1  | \x1b[0m2026-03-01T10:00:00.123456789Z ",
        "Mar 01 10:00:00 rig python[4242]: ",
        "[ 1041.200000] rig python[4242]: ",
        "[pod/grid-7c9/main] ",
        "[INFO] {main} trace: ",
    ] {
        let prefixed: String = clean.lines().map(|line| format!("{prefix}{line}\n{prefix}solving {{x}}\n")).collect();
        let run = import(&prefixed);
        assert!(run.trace.iter().eq(import(&clean).trace.iter()), "{prefix}");
        let passed_over = format!("Passed over: {} lines of other output.", clean.lines().count());
        assert_eq!((run.trace.origin.unread.count, notices(&run)), (0, passed_over));
        let broken = import(&format!("{prefixed}{prefix}{{\"ev\":\"grant\",\"who\n"));
        assert_eq!(broken.trace.origin.unread.count, 1);
    }
}

#[test]
fn a_scenario_that_quotes_a_line_is_no_log() {
    let text = "// {\"ev\":\"grant\",\"t\":0}\n(participants: [(name: \"a\",\n every: {\"ev\": \"1ms\"}\n)])";
    assert_eq!(import_run(text, None).err().unwrap(), "not a log");
}

#[test]
fn a_programs_own_start_line_begins_no_run() {
    let clean = sample("faults/input-waits-for-step.jsonl");
    for start in [r#"{"ev":"start"}"#, r#"{"ev":"start","has":"gpu"}"#, r#"{"ev":"start","who":"a","has":["gpu"]}"#] {
        let run = import(&format!("{start}\n{clean}{start}\n"));
        assert_eq!((run.trace.origin.run, run.trace.origin.unread.count), (None, 0), "{start}");
        assert_eq!((records(&run, Kind::Other).len(), run.trace.traits()), (2, import(&clean).trace.traits()));
    }
}

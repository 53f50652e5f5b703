//! Each sample log gives its known truth.

use clockscope_analysis::{Run, first_difference};
use clockscope_core::FindingKind;
use clockscope_trace::{Flags, Kind};

use crate::logs::sample;
use crate::support::*;

fn bars(run: &Run, lane: &str) -> Vec<String> {
    let names = &run.trace.names;
    let phases = of_kind(run, Kind::Phase).into_iter().filter(|(_, phase)| names.lane(phase.lane) == lane);
    phases.map(|(_, phase)| format!("{} {}-{}", names.word(phase.name), phase.value / MS, phase.sim.0 / MS)).collect()
}

#[test]
fn helics_bottleneck_is_the_most_held_not_the_longest_step() {
    let (run, halved) = (import(&sample("multirate.txt")), import(&sample("multirate-physics-halved.txt")));
    let report = run.report();
    let rounded = |nanos: Option<i64>| (nanos.unwrap() + MS / 2) / MS;
    let totals: Vec<_> =
        report.participants.iter().map(|one| (one.name.as_str(), one.grants.unwrap(), rounded(one.held_ns))).collect();
    assert_eq!(totals, [("physics", 201, 612), ("camera", 21, 131), ("planner", 5, 200)]);
    assert_eq!((report.findings.len(), finding(&run, FindingKind::Bottleneck).who), (1, vec!["physics".to_owned()]));
    assert_eq!([rounded(report.wall_ns), rounded(halved.report().wall_ns)], [1111, 883]);
    assert_eq!(
        (first_difference(&run.trace, &halved.trace, ["a", "b"], false, &|_| true), report.fingerprint),
        (None, halved.report().fingerprint)
    );
}

#[test]
fn helics_bottleneck_that_moves() {
    let run = import(&sample("moving-bottleneck.txt"));
    assert!(run.report().participants.iter().all(|one| one.grants == Some(1201)));
    assert_says(&finding(&run, FindingKind::Bottleneck).text, &["grid-1 from 0 ms", "then ev charger"]);
}

#[test]
fn helics_killed_federate_in_file_and_log_mode() {
    for name in ["killed-federate.txt", "killed-log-mode.log"] {
        assert_eq!(finding(&import(&sample(name)), FindingKind::Stall).title, "sensor never came back from 10 s");
    }
}

#[test]
fn ns3_logs() {
    let echo = import(&sample("echo-scheduler.log"));
    let events = of_kind(&echo, Kind::Event);
    assert_eq!((of_kind(&echo, Kind::Schedule).len(), events.len(), echo.trace.origin.unread.count), (318, 318, 0));
    assert!(
        events
            .iter()
            .all(|(_, event)| event.cause.is_some_and(|schedule| echo.trace.get(schedule).value == event.sim.0))
    );
    assert_eq!((echo.report().wall_ns, echo.report().participants[0].grants), (None, None));

    let bug = import(&sample("bug376-realtime.log"));
    let order: Vec<_> = of_kind(&bug, Kind::Event)
        .iter()
        .map(|(_, event)| (bug.trace.names.word(event.name), event.sim.0, event.is(Flags::EXTERNAL)))
        .collect();
    assert_eq!(
        order,
        [
            ("uid 4", 0, false),
            ("uid 8", 0, false),
            ("uid 7", 50_218_161, true),
            ("uid 6", 100 * MS, false),
            ("stop", 300 * MS, false)
        ]
    );
}

#[test]
fn actr_movements_become_bars() {
    let run = import(&sample("actr7-motor-high.txt"));
    let motor = bars(&run, "MOTOR");
    assert_eq!(
        motor[..5],
        ["preparation 50-200", "initiation 200-250", "execution 250-350", "preparation 400-400", "initiation 400-450"]
    );
    assert_eq!((motor.len() % 3, bars(&run, "PROCEDURAL")[0].as_str()), (0, "P0 0-50"));
}

#[test]
fn actr_with_several_runs_models_and_other_text() {
    let log = "? (run 1)\n 0.000  A  PROCEDURAL  CONFLICT-RESOLUTION\n 0.050  A  PROCEDURAL  PRODUCTION-FIRED LOOK\n0.500 of the trials were right\n\
        0.050  B  VISION  Move-attention LOC0\n 0.135  B  VISION  Encoding-complete LOC0\n 0.135  -  ------  Stopped because time limit reached\n\
        0.000  GOAL  SET-BUFFER-CHUNK GOAL G\n 0.020  HOMEMADE  DOES SOMETHING\n";
    let first = import(log);
    assert_eq!([bars(&first, "A/PROCEDURAL"), bars(&first, "B/VISION")], [["LOOK 0-50"], ["encoding 50-135"]]);
    assert_eq!((first.trace.origin.run, first.trace.origin.unread.count), (Some((1, 2)), 2));
    assert_eq!(story(&import_run(log, Some(2)).unwrap(), "HOMEMADE"), "DOES SOMETHING@20");
    assert_says(&import_run(log, Some(3)).err().unwrap(), &["2 runs"]);
}

const BARE: &str = r#"{"ev":"grant","who":"sumo","t_s":0,"wall_s":1798211991.25}
{"ev":"request","who":"sumo","t_s":0.1,"wall_s":1798211991.28,"vehicles":12}
{"ev":"grant","who":"sumo","t_s":0.1,"wall_s":1798211991.28}
{"ev":"collision","who":"sumo","wall_s":1798211991.29,"with":"bus"}
{"ev":"request","who":"sumo","t_s":0.30000000000000004,"wall_s":1798211991.30}
"#;

#[test]
fn bare_request_and_grant_lines_in_any_order_are_enough() {
    let run = import(BARE);
    let report = run.report();
    assert_eq!(
        (report.sim_ns, report.participants[0].grants, report.participants[0].busy_ns),
        (100 * MS, Some(2), Some(50 * MS))
    );
    let fields: Vec<_> = run.trace.side.fields_in(0..run.trace.len()).map(|fields| fields.text.to_string()).collect();
    assert_eq!(fields, ["vehicles=12", "with=\"bus\""]);
    assert_eq!(import(&BARE.lines().rev().collect::<Vec<_>>().join("\n")).report(), report);
}

#[test]
fn a_log_cut_off_opens_with_a_notice_and_other_lines_are_counted() {
    for log in [BARE.to_owned(), sample("multirate.txt"), sample("echo-scheduler.log"), sample("actr7-motor-high.txt")]
    {
        let cut = log[..log.len() * 3 / 4].rfind('\n').unwrap() + 30;
        let origin =
            import(&format!("\u{feff}My third try\r\n\r\n{}", log[..cut].replace('\n', "\r\n"))).trace.origin.clone();
        assert_says(&origin.notices.concat(), &["cut off", "2 lines were not understood"]);
        assert_eq!(origin.unread.lines[0], (1, "My third try".to_owned()));
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    assert_says(
        &import_run("a,b\n1,2\n", None).err().unwrap(),
        &["HELICS", "ACT-R", "ns-3", "JSON", "scenario", "session"],
    );
    assert_says(&import_run(r#"{"ev":"grant","who":"a","t":0.5}"#, None).err().unwrap(), &["`t_s`"]);
    assert_says(&import_run(&format!("{BARE}{}", "x".repeat(2 << 20)), None).err().unwrap(), &["line 6", "1 MB"]);
}

#[test]
fn line_endings_colour_codes_and_no_break_spaces_change_nothing() {
    let traced = "{\"ev\":\"request\",\"t\":5}\n{\"ev\":\"grant\",\"t\":5}\n".to_owned();
    for clean in [sample("multirate.txt"), sample("actr7-motor-high.txt"), sample("bug376-realtime.log"), traced] {
        let coloured: String = clean.lines().map(|line| format!("\x1b[32m{line}\x1b[0m\n")).collect();
        for saved in [clean.replace('\n', "\r"), clean.replace('\n', "\r\n"), coloured, clean.replace("  ", "\u{a0} ")]
        {
            let (saved, clean) = (import(&saved), import(&clean));
            assert_eq!(
                (saved.report(), saved.trace.origin.unread.count),
                (clean.report(), clean.trace.origin.unread.count)
            );
        }
    }
}

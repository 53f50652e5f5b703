//! A run that finished, a run that hung and a log that was cut are never taken for each other.

use clockscope_analysis::{Compared, Comparison, Run, trade};
use clockscope_core::{Ending, FindingKind, Severity};

use super::samples::{assert_healthy, assert_parts_add_up};
use super::write::{Dice, Log};
use crate::support::*;

/// Lanes in lockstep at steps of 1 s, which leave after 30. With `hangs_at`, `arm` never comes back from that step.
fn federation(arm: i64, hangs_at: Option<i64>) -> Log {
    let (mut log, mut dice, mut wall) = (Log::default(), Dice(5), 0);
    for step in 0..=hangs_at.unwrap_or(30) {
        let (granted, time, next) =
            (wall + 100_000, step * 1000 * MS, Some((step + 1) * 1000 * MS).filter(|_| step < 30));
        for (who, usual) in [("grid", 40 * MS), ("arm", arm), ("market", 25 * MS)] {
            let work = dice.between(usual * 9 / 10, usual * 11 / 10);
            match hangs_at.filter(|at| (who, step) == ("arm", *at)) {
                Some(_) => log.line(granted, "grant", who, Some(time), ""),
                None => wall = wall.max(log.step(granted, who, time, work, next)),
            }
        }
    }
    log
}

#[test]
fn a_healthy_log_is_healthy_wherever_it_is_cut() {
    let (mut called, mut wall) = (Log::default(), 0);
    for step in 1..=20 {
        wall = called.call(wall + 30 * MS, "script", "sumo", step * 100 * MS, 50 * MS);
    }
    for text in [federation(5 * MS, None).text(), called.text()] {
        let mut cut_short = 0;
        for (end, _) in text.match_indices('\n').skip(1) {
            for cut in [&text[..=end], &text[..end - 10]] {
                let report = import(cut).report();
                assert_healthy(&report, cut);
                cut_short += u64::from(report.findings.iter().any(|finding| finding.kind == FindingKind::CutShort));
                assert!(report.ending != Ending::Finished || cut.len() == text.len(), "{cut}");
            }
        }
        assert!(cut_short >= 20);
    }
}

#[test]
fn a_profile_that_is_cut_in_the_middle_of_a_line_has_no_stall() {
    let text = read("tests/samples/helics/off-path.txt");
    for (end, _) in text.match_indices('\n').skip(12) {
        assert_healthy(&import(&text[..end - 20]).report(), &format!("cut at byte {end}"));
    }
}

#[test]
fn a_silence_longer_than_any_step_is_a_hang() {
    let report = federation(5 * MS, Some(12)).run().report();
    let found = report.findings.iter().map(|finding| (finding.kind, finding.severity, finding.who.concat()));
    assert_eq!(Vec::from_iter(found), [(FindingKind::Stall, Severity::Error, "arm".to_owned())]);
    assert_eq!((report.ending, report.passed), (Ending::Hung, false));
}

#[test]
fn a_run_that_another_follows_in_its_log_was_not_cut() {
    let hung = || federation(60 * MS, Some(12)).text();
    assert_eq!(finding(&import(&hung()), FindingKind::CutShort).who, ["arm"]);
    let followed = import_run(&(hung() + &federation(60 * MS, None).text()), Some(1)).unwrap();
    assert_eq!(finding(&followed, FindingKind::Stall).who, ["arm"]);
}

#[test]
fn a_log_that_is_mostly_unread_says_so() {
    let severity = |unread: usize| {
        let report =
            import(&(federation(MS, None).text() + &"{\"ev\":\"grant\",\"who\":\"grid\"}\n".repeat(unread))).report();
        assert_says(&report.cannot_tell.concat(), &["that it did not understand"]);
        report.findings.iter().find(|finding| finding.kind == FindingKind::Unread).map(|finding| finding.severity)
    };
    assert_eq!([5, 300, 5000].map(severity), [None, Some(Severity::Note), Some(Severity::Warning)]);
}

fn compare(first: &Run, second: &Run) -> Comparison {
    let sides = [("run 1", first), ("run 2", second)].map(|(label, run)| Compared { label, run, may_go_on: false });
    Comparison::of(sides, 3, &|_| true)
}

#[test]
fn a_run_that_hung_is_never_said_to_be_quicker() {
    let (finished, hung) = (federation(5 * MS, None).run(), federation(5 * MS, Some(12)).run());
    let comparison = compare(&finished, &hung);
    assert_eq!(comparison.headline, "Run 2 hangs at 12 s, but run 1 finishes at 30 s.");
    assert_eq!(comparison.details, ["Only run 2 has “arm never came back from 12 s”."]);
    assert_eq!(comparison.difference.unwrap().who.as_deref(), Some("arm"));
    assert_eq!(comparison.rows[0], ["outcome", "finished", "hung"]);
    let [label, first, second] = &comparison.rows[2];
    assert_eq!((label.as_str(), first), ("wall", second));
    assert!(!trade(&finished.report(), &hung.report()).contains("wall time"));

    // It hangs in its very last step, so that every grant is the same.
    let at_the_end = compare(&federation(5 * MS, Some(30)).run(), &finished);
    assert_eq!(at_the_end.difference.unwrap().text, "Run 2 finishes at 30 s, but run 1 hangs at 30 s.");
}

#[test]
fn a_log_that_was_cut_is_compared_as_far_as_it_goes() {
    let (finished, cut) = (federation(5 * MS, None).run(), federation(80 * MS, Some(12)).run());
    let headline = compare(&finished, &cut).headline;
    assert_says(
        &headline,
        &["Run 2 is unfinished at 12 s, but run 1 finishes at 30 s.", "simulates the same", "% more wall time"],
    );
}

#[test]
fn runs_that_both_finish_are_compared_whole() {
    let [loose, strict] = [&[][..], &["strict=on"]].map(|settings| run(&example("key-press"), settings));
    let headline = compare(&loose, &strict).headline;
    assert_eq!(headline, "Run 2 removes 350 ms of drift and takes 24% more wall time, compared with run 1.");
    assert_eq!(compare(&loose, &loose).headline, "Run 2 simulates the same as run 1, and takes the same wall time.");
}

#[test]
fn the_first_difference_is_the_earliest_of_any_kind() {
    let with = |read_age: i64, sends: bool, last_event: &str| {
        let mut log = Log::default();
        for step in 0..10 {
            let (wall, time) = (step * 10 * MS, step * 1000 * MS);
            log.step(wall, "pump", time, MS, Some(time + 1000 * MS));
            let event = if step == 9 { last_event } else { "go" };
            log.line(wall + 2, "event", "pump", Some(time), &format!(r#","name":"{event}""#));
            match step {
                2 => log.line(
                    wall + 1,
                    "recv",
                    "pump",
                    Some(time),
                    &format!(r#","from":"tank","name":"level","sent":{}"#, time - read_age),
                ),
                5 if sends => log.line(wall + 3, "send", "pump", Some(time), r#","to":"tank","name":"flow""#),
                _ => {}
            }
        }
        log.run()
    };
    let parts_at =
        |other: Run| compare(&with(0, true, "go"), &other).difference.map(|found| found.sim_ns / (1000 * MS));
    let others = [with(MS, false, "stop"), with(0, false, "stop"), with(0, true, "stop"), with(0, true, "go")];
    assert_eq!(others.map(parts_at), [Some(2), Some(5), Some(9), None]);
}

#[test]
fn work_after_the_last_step_is_closing_down() {
    let (mut called, mut granted, mut wall) = (Log::default(), Log::default(), 0);
    for step in 1..=50 {
        granted.step(
            wall,
            "plotter",
            step * MS,
            if step == 50 { 1501 * MS } else { MS },
            Some((step + 1) * MS).filter(|_| step < 50),
        );
        granted.step(wall, "pond", step * MS, 10 * MS, Some((step + 1) * MS).filter(|_| step < 50));
        wall = called.call(wall, "script", "pond", step * MS, 10 * MS) + 1000;
    }
    called.line(wall + 1500 * MS, "leave", "script", None, "");
    for run in [called.run(), granted.run()] {
        let report = run.report();
        assert_parts_add_up(&report, "plotting");
        assert!(report.closing_ns.unwrap().abs_diff(1500 * MS) <= 1000);
        assert_eq!(report.findings[0].who, ["pond"]);
        assert_says(&report.findings[0].title, &["Closing down takes 75% of the run"]);
    }
}

#[test]
fn a_death_is_placed_before_the_first_step_or_after_the_last() {
    let title = |mut log: Log| {
        log.line(5000 * MS, "leave", "arm", None, r#","flags":["failed"]"#);
        let report = log.run().report();
        assert_eq!(report.ending, Ending::Died);
        report.findings[0].title.clone()
    };
    assert_eq!(title(Log::default()), "arm died before its first step");
    assert_eq!(title(federation(MS, None)), "arm died after it had left the run at 30 s");
}

#[test]
fn a_loop_that_calls_first_has_one_more_round_after_its_last_call() {
    for (rest, work, closing) in [(330, 1200, 30), (40, 900, 40), (5000, 900, 5000)] {
        let (mut log, mut wall) = (Log::default(), -300 * MS);
        for step in 1..=4 {
            wall = log.call(wall + 300 * MS, "script", "pond", step * MS, MS);
        }
        log.line(wall + rest * MS, "leave", "script", None, "");
        let report = log.run().report();
        assert_parts_add_up(&report, "rounds");
        let script = report.participants.iter().find(|one| one.name == "script").unwrap();
        assert_eq!([script.critical_ns, script.busy_ns], [Some(work * MS); 2], "{rest}");
        assert_eq!(report.closing_ns, Some(closing * MS), "{rest}");
    }
}

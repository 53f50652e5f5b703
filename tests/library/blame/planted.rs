//! Trying to make it name the wrong one: scenarios with one planted fault, seen only as a foreign log would show them.

use super::write::{Dice, stripped};
use crate::support::{run, scenario};

const FAULTS: [&str; 6] = ["hang", "slow step", "slow throughout", "slow start", "overruns", "slow link"];

/// The scenario's text, and the culprit.
fn planted(dice: &mut Dice, fault: &str) -> (String, String) {
    let (lanes, base, steps) = (dice.between(2, 7), dice.pick(&[20, 50, 100]), dice.between(60, 160));
    let (culprit, latency) = (dice.between(0, lanes - 1), dice.pick(&[0, 20, 100]));
    let at = |step: i64| format!(r#"ScheduleAt("fault", "{}ms")"#, step / 4 * 4 * base);
    let participant = |lane: i64| {
        let (every, usual) = (dice.pick(&[1, 1, 2, 4]), dice.between(300, 2500));
        let (mut cost, mut link, mut start, mut on_fault) = (usual, latency, String::new(), String::new());
        let when = dice.between(steps / 4, steps * 3 / 4);
        match fault {
            _ if lane != culprit => {}
            "hang" => (start, on_fault) = (at(when), "Hang".to_owned()),
            "slow step" => (start, on_fault) = (at(when), format!(r#"Work("{}ms")"#, dice.between(60, 900))),
            "slow throughout" => cost = every * dice.between(6_000, 20_000),
            "slow start" => start = format!(r#"Work("{}ms")"#, dice.between(600, 5000)),
            "slow link" => link = every * dice.between(3_000, 10_000),
            _ => {
                start = [at(when - 12), at(when), at(when + 12)].join(", ");
                on_fault = format!(r#"Work("{}ms")"#, 4 * base + dice.between(12, 200));
            }
        }
        let cost = match dice.between(0, 2) {
            0 => format!("{cost}us"),
            1 => format!("normal({cost}us, {}us)", cost / 5),
            _ => format!("{}us..{}us", cost / 2, cost * 3 / 2),
        };
        format!(
            r#"(name: "p{lane}", cost: "{cost}", latency: "{link}us", start: [{start}], every: {{"step": "{}ms"}}, on: {{"step": [], "fault": [{on_fault}]}}),"#,
            every * base
        )
    };
    let cast: String = (0..lanes).map(participant).collect();
    let clock = if fault == "overruns" { r#"clock: RealTime(oversleep: "0..200us"),"# } else { "" };
    (scenario(&format!(r#"until: "{}ms", seed: {steps}, {clock}"#, steps * base), &cast), format!("p{culprit}"))
}

#[test]
fn the_first_finding_names_the_culprit_in_all_600() {
    const RUNS: u64 = 600;
    let first: u64 = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (mut named, mut wrong) = (0, Vec::new());
    for seed in first..first + RUNS {
        let (mut dice, fault) = (Dice(seed), FAULTS[seed as usize % FAULTS.len()]);
        let (text, culprit) = planted(&mut dice, fault);
        let report = stripped(&run(&text, &[]), dice.chance(0.5)).report();
        match report.findings.first() {
            Some(finding) if finding.who.first() == Some(&culprit) => named += 1,
            other => {
                wrong.push(format!("seed {seed}, {fault} of {culprit}: {:?}", other.map(|finding| finding.cause())))
            }
        }
    }
    assert!(named == RUNS, "{named} named; wrong:\n{}", wrong[..wrong.len().min(20)].join("\n"));
}

//! The truths of the sample logs, which come from the programs that wrote them.

use clockscope_analysis::{Blame, Run, twin};
use clockscope_core::{Basis, FindingKind, Report, Severity, Simulation};
use serde_json::Value;

use crate::support::*;

fn truths(folder: &str) -> Vec<(String, Value)> {
    let all: serde_json::Map<String, Value> =
        serde_json::from_str(&read(&format!("tests/samples/{folder}/expected.json"))).unwrap();
    all.into_iter().collect()
}

fn sample(name: &str) -> Run {
    import(&read(&format!("tests/samples/{name}")))
}

#[track_caller]
pub fn assert_parts_add_up(report: &Report, what: &str) {
    let work = report.participants.iter().map(|one| one.critical_ns);
    let parts: Option<i64> = work
        .chain([
            report.coordination_ns,
            report.pacing_ns,
            report.startup_ns,
            report.unexplained_ns,
            report.held_by_user_ns,
        ])
        .sum();
    assert_eq!(parts, report.wall_ns, "{what}");
}

#[track_caller]
pub fn assert_healthy(report: &Report, what: &str) {
    assert!(
        report.passed && report.findings.iter().all(|finding| finding.severity == Severity::Note),
        "{what}: {:#?}",
        report.findings
    );
}

#[test]
fn each_fault_is_found_first_and_its_healthy_twin_is_silent() {
    for (name, truth) in truths("faults") {
        let report = sample(&format!("faults/{name}.jsonl")).report();
        let first = serde_json::to_value(&report.findings[0]).unwrap();
        for (field, value) in truth.as_object().unwrap() {
            assert_eq!(&first[field], value, "{name}: {field}");
        }
        assert!(report.findings[0].severity < Severity::Note && !report.findings[0].remedies.is_empty(), "{name}");
        assert!(report.findings[1..].iter().all(|finding| finding.severity == Severity::Note), "{name}");
        let healthy = sample(&format!("faults/{name}-ok.jsonl")).report();
        assert_healthy(&healthy, &name);
        [report, healthy].iter().for_each(|report| assert_parts_add_up(report, &name));
    }
}

#[test]
fn each_sort_of_jump_and_of_divergence_is_named_as_such() {
    for (name, words) in [
        ("calendar-time-at-start", "calendar time"),
        ("clock-relayed-twice", "two sources"),
        ("jump-after-pause", "as long as the pause"),
        ("frames-counted-twice", "in whole steps"),
        ("rounded-step", "steadily"),
    ] {
        assert_says(sample(&format!("faults/{name}.jsonl")).report().findings[0].cause(), &[words]);
    }
}

#[test]
fn a_federate_that_never_came_back_is_named_alone() {
    let stuck: Vec<_> = truths("helics").into_iter().filter(|(_, truth)| truth.get("who").is_some()).collect();
    assert_eq!(stuck.len(), 4);
    for (name, truth) in stuck {
        let report = sample(&format!("helics/{name}")).report();
        let found: Vec<_> =
            report.findings.iter().map(|finding| (finding.kind, serde_json::json!(finding.who))).collect();
        assert_eq!((report.passed, found), (false, vec![(FindingKind::Stall, truth["who"].clone())]), "{name}");
    }
}

#[test]
fn halving_is_predicted_as_near_to_the_measured_rerun_as_the_manual_says() {
    let mut cases = [0, 0];
    for (name, truth) in truths("helics") {
        let run = sample(&format!("helics/{name}"));
        let (blame, report) = (Blame::of(&run.trace, &|_| true), run.report());
        assert_parts_add_up(&report, &name);
        for (names, measured) in truth["halved"].as_object().into_iter().flatten() {
            let faster: Vec<_> = names.split(',').map(|name| (run.trace.names.find_lane(name).unwrap(), 2.0)).collect();
            let prediction = blame.what_if(&run.trace, &faster);
            // Where no one works, the reruns differ by noise alone.
            let is_noise = name == "overhead.txt";
            cases[usize::from(is_noise)] += 1;
            let share = prediction.predicted.0 as f64 / prediction.wall.0 as f64;
            assert!(
                (share / measured.as_f64().unwrap() - 1.0).abs() < if is_noise { 0.13 } else { 0.017 },
                "{name}, {names}: {share} against {measured}"
            );
            assert_eq!(prediction.basis, Basis::Inferred);
            if !names.contains(',') {
                let one = report.participants.iter().find(|one| one.name == *names).unwrap();
                assert!(
                    one.gain_ns.unwrap().abs_diff((prediction.wall - prediction.predicted).0) < 1000,
                    "{name}, {names}"
                );
            }
        }
    }
    assert_eq!(cases, [15, 3]);
}

const BOTTLENECKS: [(&str, &[&str], &str); 7] = [
    ("helics/slow-sink.txt", &["logger"], "logger is the bottleneck"),
    ("helics/tie.txt", &["grid", "market"], "grid and market tie as the bottleneck"),
    ("helics/off-path.txt", &["power"], "power is the bottleneck"),
    ("helics/slow-init.txt", &["feeder"], "feeder is the bottleneck"),
    ("helics/realtime.txt", &[], "The real clock sets the pace"),
    ("helics/overhead.txt", &[], "Coordination takes 90% of the run"),
    ("multirate.txt", &["physics"], "physics is the bottleneck"),
];

#[test]
fn the_bottleneck_is_whoever_has_the_largest_gain() {
    for (name, who, title) in BOTTLENECKS {
        let run = sample(name);
        let bottleneck = finding(&run, FindingKind::Bottleneck);
        assert_eq!((bottleneck.who, bottleneck.title.as_str()), (who.iter().map(ToString::to_string).collect(), title));
        assert_healthy(&run.report(), name);
    }
    let moving = finding(&sample("moving-bottleneck.txt"), FindingKind::Bottleneck);
    assert_says(moving.cause(), &["grid-1 from 0 ms to ", ", then ev charger from "]);
}

#[test]
fn a_twin_takes_as_long_as_its_run_and_has_its_bottleneck() {
    for (name, who, _) in BOTTLENECKS {
        let run = sample(name);
        let try_out = |text: &str| Some(Simulation::new(text).unwrap_or_else(|error| panic!("{error}\n{text}")).run());
        let text = twin(&run.trace, &try_out).unwrap();
        let (real, twin) = (run.report(), try_out(&text).unwrap());
        let error = (twin.wall_ns.unwrap() as f64 / real.wall_ns.unwrap() as f64 - 1.0).abs();
        let most = match name {
            "helics/overhead.txt" => 0.05,
            "multirate.txt" => 0.08,
            _ => 0.01,
        };
        assert!(error < most, "{name}: {error}\n{text}");
        let mut named =
            twin.findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck).unwrap().who.clone();
        named.sort();
        assert_eq!(named, who, "{name}:\n{text}");
    }
}

#[test]
fn the_drawn_path_has_the_reports_figures() {
    use clockscope_analysis::Part;
    use clockscope_trace::time::WallTime;
    let examples = std::fs::read_dir(path("assets/examples"))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for run in examples.map(|text| run(&text, &[])).chain(["moving-bottleneck.txt", "helics/realtime.txt"].map(sample))
    {
        let (report, blame) = (run.report(), Blame::of(&run.trace, &|_| true));
        assert_parts_add_up(&report, run.trace.title());
        for (part, length) in blame.path().parts_of(WallTime::ZERO, WallTime::MAX) {
            let reported = match part {
                Part::Work(lane) => report.participants[lane.index() - 1].critical_ns,
                Part::Coordination => report.coordination_ns,
                Part::Pacing => report.pacing_ns,
                Part::Startup => report.startup_ns,
                Part::Unexplained => report.unexplained_ns,
                Part::Held => report.held_by_user_ns,
            };
            assert_eq!(Some(length.0), reported, "{}: {part:?}", run.trace.title());
        }
    }
}

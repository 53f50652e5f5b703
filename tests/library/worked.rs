//! The results that the manual gives for the examples, and ACT-R's own movement times.

use clockscope_core::{FindingKind, Outcome, Severity};
use clockscope_trace::Kind;

use crate::support::*;

fn presses(run: &clockscope_analysis::Run) -> Vec<i64> {
    events(run, "model").into_iter().filter(|(name, _)| name == "pressed").map(|(_, at)| at / MS).collect()
}

#[test]
fn two_models() {
    let fast = run(&example("two-models"), &[]);
    assert_eq!(advances(&fast), [1000 * MS, 2000 * MS, 3000 * MS]);
    assert_eq!(fast.report().wall_ns, Some(14 * MS));
    assert!(fast.report().findings.iter().all(|finding| finding.severity == Severity::Note));
    let real_time = run(&example("two-models"), &["clock=realtime"]).report();
    assert_eq!((real_time.wall_ns, real_time.pacing_ns), (Some(3002 * MS), Some(3000 * MS)));
}

#[test]
fn key_press_drifts() {
    let run = run(&example("key-press"), &[]);
    let extended: Vec<_> =
        of_kind(&run, Kind::Extend).iter().map(|(_, extend)| run.trace.names.word(extend.name)).collect();
    assert_eq!(extended, ["preparation"; 7]);
    assert_eq!(presses(&run), [350, 600, 850, 1100, 1350, 1600, 1850]);
    let report = run.report();
    assert_eq!((report.participants[0].drift_ns, report.wall_ns), (350 * MS, Some(86_400_000)));
    assert_eq!(finding(&run, FindingKind::Drift).who, ["model", "keyboard"]);
}

#[test]
fn key_press_under_strict_timing() {
    let run = run(&example("key-press"), &["strict=on"]);
    assert_eq!(of_kind(&run, Kind::Extend), []);
    assert_eq!(presses(&run), [350, 550, 750, 950, 1150, 1350, 1550, 1750, 1950]);
    assert_eq!(run.report().wall_ns, Some(107_400_000));
}

#[test]
fn key_press_with_a_slow_answer() {
    let run = run(&example("key-press"), &["answer=9ms"]);
    assert_eq!(of_kind(&run, Kind::Extend).len(), 22);
    assert_eq!(presses(&run), [650, 1150, 1650]);
}

#[test]
fn startup_race() {
    let lost = run(&example("startup-race"), &[]);
    assert_eq!(story(&lost, "model"), "give-up@0 letter@0");
    assert_says(&finding(&lost, FindingKind::Missing).text, &["letter", "22 ms", "Strict timing"]);
    for cure in ["strict=on", "parse=5ms"] {
        assert_eq!(story(&run(&example("startup-race"), &[cure]), "model"), "attend@0 letter@85 respond@85", "{cure}");
    }
}

#[test]
fn schedule_now() {
    for (settings, expected, passes) in [
        (&[][..], "A@0 C@0 D@50 B@100", true),
        (&["packet=150ms"], "A@0 C@0 B@100 D@150", true),
        (&["legacy=on"], "A@0 D@50 B@100 C@200", false),
        (&["legacy=on", "work=20ms"], "A@0 C@20 D@50 B@100", true),
    ] {
        let run = run(&example("schedule-now"), settings);
        assert_eq!((story(&run, "node").as_str(), run.report().passed), (expected, passes), "{settings:?}");
        assert_eq!(run.report().findings.iter().any(|finding| finding.kind == FindingKind::Reordered), !passes);
    }
}

#[test]
fn owned_clock() {
    let run = run(&example("owned-clock"), &[]);
    assert_eq!(story(&run, "model"), "step@100 step@200 step@300 step@400 step@500");
    let lateness: Vec<_> =
        of_kind(&run, Kind::Grant).iter().map(|(_, grant)| grant.value).filter(|late| *late > 0).collect();
    assert_eq!(lateness, [70 * MS; 5]);
    assert_eq!(finding(&run, FindingKind::LateFollower).count, 5);
}

#[test]
fn hung_sensor() {
    let run = run(&example("hung-sensor"), &[]);
    assert_eq!((run.report().outcome, run.report().sim_ns), (Outcome::Stalled, 300 * MS));
    assert_eq!(finding(&run, FindingKind::Stall).who, ["camera"]);
}

#[test]
fn strict_timing_costs_a_crowd_more_than_it_costs_one() {
    let [loose, strict] = [&[][..], &["strict=on"]].map(|settings| run(&example("crowd"), settings).report());
    assert!(loose.participants[1..].iter().all(|model| model.drift_ns > 0));
    assert!(strict.participants.iter().all(|participant| participant.drift_ns == 0));
    assert!(strict.wall_ns.unwrap() > loose.wall_ns.unwrap() * 3 / 2);
    assert_eq!(
        loose.findings.iter().filter(|finding| finding.kind == FindingKind::Drift).count(),
        1,
        "twelve alike fold into one"
    );
}

#[test]
fn movements_take_as_long_as_in_actr() {
    let table = [
        ("punch right index", 100, [150, 200, 300]),
        ("punch right index", 100, [0, 50, 150]),
        ("punch right middle", 100, [50, 100, 200]),
        ("punch left middle", 100, [100, 150, 250]),
        ("peck left middle 1 up", 250, [250, 300, 550]),
        ("peck left middle 1 up", 250, [0, 50, 300]),
        ("peck left middle 1 down", 250, [50, 100, 350]),
        ("peck left index 1 down", 250, [150, 200, 450]),
        ("peck right index 1 down", 250, [200, 250, 500]),
    ];
    let turns = table.map(|(features, execution, _)| {
        format!(
            r#"[Move(to: "hand", features: {:?}, execution: "{execution}ms")]"#,
            features.split(' ').collect::<Vec<_>>()
        )
    });
    let model = format!(
        r#"(name: "model", every: {{"go": "1s"}}, on: {{"go": [InTurn([{}])]}}), (name: "hand")"#,
        turns.join(",")
    );
    let run = run(&scenario(r#"until: "9999ms","#, &model), &[]);
    let ends: Vec<_> = of_kind(&run, Kind::Phase).iter().map(|(_, phase)| phase.sim.0 / MS % 1000).collect();
    assert_eq!(ends, table.map(|row| row.2).concat());
}

#[test]
fn an_embedder_can_change_a_setting_later_and_pick_a_seed() {
    let simulation = |name| clockscope_core::Simulation::new(&example(name)).unwrap();
    assert_eq!(simulation("key-press").set_at("500ms", "strict=on").unwrap().run().participants[0].extensions, 1);
    assert_ne!(simulation("crowd").seed(1).run().wall_ns, simulation("crowd").seed(2).run().wall_ns);
}

//! Waits that no one states, against the model that made the log, run again.

use clockscope_core::{Basis, Evidence, FindingKind, Report};

use super::logs::halved;
use super::samples::{assert_healthy, assert_parts_add_up};
use super::write::{Dice, Log};
use crate::support::*;

const HANDOVER: i64 = 20_000;

/// Lanes whose step `k` needs step `k - 1 - lead` of another lane to be done.
struct Model {
    /// By lane and step.
    costs: Vec<Vec<i64>>,
    /// The lane, the other, and the lead.
    needs: Vec<(usize, usize, usize)>,
}

impl Model {
    fn log(&self) -> Log {
        let mut log = Log::default();
        self.play(None, Some(&mut log));
        log
    }

    /// Its wall time, with the work of the lane `halved` halved.
    fn play(&self, halved: Option<usize>, mut log: Option<&mut Log>) -> i64 {
        let steps = self.costs[0].len();
        let mut ends = vec![Vec::<i64>::new(); self.costs.len()];
        for step in 0..steps {
            for (lane, costs) in self.costs.iter().enumerate() {
                let others = self.needs.iter().filter(|need| need.0 == lane).map(|(_, on, lead)| (*on, *lead));
                let needed =
                    others.chain([(lane, 0)]).filter_map(|(on, lead)| Some(ends[on][step.checked_sub(1 + lead)?]));
                let (granted, time) = (needed.max().unwrap_or(0) + HANDOVER, step as i64 * MS);
                let work = costs[step] / if halved == Some(lane) { 2 } else { 1 };
                if let Some(log) = &mut log {
                    log.step(granted, &format!("p{lane}"), time, work, Some(time + MS).filter(|_| step + 1 < steps));
                }
                ends[lane].push(granted + work);
            }
        }
        ends.iter().map(|ends| ends[steps - 1]).max().unwrap()
    }

    /// What halving a lane leaves of the wall time.
    fn truth(&self, lane: usize) -> f64 {
        self.play(Some(lane), None) as f64 / self.play(None, None) as f64
    }
}

/// What the report says that halving a lane leaves.
fn reported(report: &Report, who: &str) -> f64 {
    let gain = report.participants.iter().find(|one| one.name == who).unwrap().gain_ns.unwrap();
    1.0 - gain as f64 / report.wall_ns.unwrap() as f64
}

/// Each of a ring of lanes may run some steps ahead of its neighbours, and is slow for stretches of the run.
fn ring(dice: &mut Dice) -> (Model, usize) {
    let (lanes, lead, stretch) =
        (dice.between(2, 4) as usize, dice.between(1, 5) as usize, dice.between(25, 60) as usize);
    let mut cost = |lane: usize, step: usize| {
        dice.between(900_000, 1_100_000) * if step / stretch % lanes == lane { 10 } else { 1 }
    };
    let costs = (0..lanes).map(|lane| (0..300).map(|step| cost(lane, step)).collect()).collect();
    let needs = (0..lanes).flat_map(|lane| [(lane, (lane + 1) % lanes, lead), ((lane + 1) % lanes, lane, lead)]);
    (Model { costs, needs: needs.collect() }, lead)
}

#[test]
fn a_lookahead_is_found_and_predicts_the_rerun_within_two_points() {
    for seed in 0..60 {
        let (model, lead) = ring(&mut Dice(seed));
        let mut log = model.log();
        // To state who waits for whom is not to state the lookahead.
        for (lane, on, _) in model.needs.iter().filter(|_| seed % 2 == 1) {
            log.line(0, "depends", &format!("p{lane}"), None, &format!(r#","on":"p{on}""#));
        }
        let run = log.run();
        let report = run.report();
        assert_parts_add_up(&report, "a ring");
        assert_eq!((report.basis, report.evidence), (Some(Basis::Inferred), Some(Evidence::Order)), "{seed}");
        let is_true = |wait: &clockscope_core::InferredWait| wait.lookahead_ns == lead as i64 * MS;
        assert!(
            report.inferred_waits.len() >= 2 && report.inferred_waits.iter().all(is_true),
            "{seed}: {:?}",
            report.inferred_waits
        );
        for lane in 0..model.costs.len() {
            let (who, truth) = (format!("p{lane}"), model.truth(lane));
            let predicted = halved(&run, &who);
            assert!((predicted - truth).abs() < 0.02, "{seed}, {who}: {predicted} against {truth}");
            assert!((predicted - reported(&report, &who)).abs() < 1e-6, "{seed}, {who}");
        }
    }
}

#[test]
fn a_wait_that_keeps_ending_with_anothers_step_is_for_that_step() {
    // Each counts a time of its own, so the order says nothing. A third lane keeps them from seeming to share a thread.
    let (mut log, mut dice, mut wall) = (Log::default(), Dice(1), 0);
    for step in 0..50 {
        wall = log.step(wall + HANDOVER, "feeder", step * 100 * MS, 20 * MS, Some((step + 1) * 100 * MS));
        let work = dice.between(60 * MS, 100 * MS);
        wall = log.step(wall + HANDOVER, "store", step * 10 * MS, work, Some((step + 1) * 10 * MS));
    }
    log.step(0, "viewer", 0, 200 * MS, None);
    let run = log.run();
    let report = run.report();
    assert_eq!((report.unexplained_ns, report.evidence), (Some(0), Some(Evidence::Timing)));
    assert_eq!(report.findings[0].who, ["store"]);
    assert_says(report.findings[0].cause(), &["feeder's waits end with store's steps"]);
    assert!((halved(&run, "store") - 0.6).abs() < 0.02);
}

#[test]
fn waiting_that_nothing_explains_is_not_coordination_and_names_no_one() {
    let (mut log, mut dice, mut wall) = (Log::default(), Dice(2), 0);
    for step in 0..40 {
        wall += dice.between(30 * MS, 70 * MS);
        log.step(wall, "meter", step * MS, MS, Some((step + 1) * MS));
        wall = log.step(wall, "grid", step * MS, 20 * MS, Some((step + 1) * MS));
    }
    let report = log.run().report();
    assert_parts_add_up(&report, "a federate that is not recorded");
    assert_eq!((report.coordination_ns, report.unexplained_ns), (Some(0), Some(report.wall_ns.unwrap() - 800 * MS)));
    assert_eq!((report.findings[0].who.len(), report.inferred_waits.len()), (0, 0));
    assert_says(&report.findings[0].text, &["no bottleneck can be named", "halving grid's", "would settle this"]);
}

#[test]
fn dependencies_may_form_a_cycle() {
    let needs = vec![(0, 1, 0), (1, 0, 0), (1, 2, 0), (2, 1, 0)];
    let model = Model { costs: [MS, 2 * MS, 30 * MS].map(|cost| vec![cost; 50]).into(), needs };
    let mut log = model.log();
    for (lane, on, _) in &model.needs {
        log.line(0, "depends", &format!("p{lane}"), None, &format!(r#","on":"p{on}""#));
    }
    let run = log.run();
    assert_eq!(
        (run.report().basis, finding(&run, FindingKind::Bottleneck).who),
        (Some(Basis::Observed), vec!["p2".to_owned()])
    );
    assert!((halved(&run, "p2") - model.truth(2)).abs() < 0.001);
}

#[test]
fn a_long_run_has_one_gain_and_it_is_the_true_one() {
    // The source runs far ahead. It is nearly as slow as its sink all through, or only in the first half.
    const STEPS: usize = 80_000;
    for later_cost in [90_000, 10_000] {
        let source = (0..STEPS).map(|step| if step < STEPS / 2 { 90_000 } else { later_cost }).map(|cost| 10 * cost);
        let model = Model { costs: vec![source.collect(), vec![MS; STEPS]], needs: vec![(1, 0, 0)] };
        let run = model.log().run();
        let (predicted, truth) = (halved(&run, "p1"), model.truth(1));
        assert!((predicted - truth).abs() < 0.01, "{predicted} against {truth}");
        assert!((predicted - reported(&run.report(), "p1")).abs() < 1e-6);
    }
}

/// A script's calls of 1 ms come every 10 ms, give or take some jitter.
fn near_real_time(sleeps: bool) -> Report {
    let (mut log, mut dice, mut wall) = (Log::default(), Dice(3), 0);
    for step in 1..=300 {
        let jitter = dice.between(0, 400_000);
        let called = if sleeps { step * 10 * MS + jitter } else { wall + 8_800_000 + jitter };
        wall = log.call(called, "script", "physics", step * 10 * MS, MS);
    }
    log.run().report()
}

#[test]
fn a_script_at_real_time_gets_both_readings_with_the_likelier_first() {
    let (busy, paced) = (near_real_time(false), near_real_time(true));
    assert_says(&busy.findings[0].title, &["script is the bottleneck"]);
    assert_says(busy.findings[0].cause(), &["if it sleeps", "the real clock sets the pace"]);
    assert_says(&paced.findings[0].title, &["The real clock sets the pace"]);
    assert_says(paced.findings[0].cause(), &["If it is busy instead", "script is the bottleneck"]);
    [busy, paced].iter().for_each(|report| assert_healthy(report, "a script at real time"));
}
